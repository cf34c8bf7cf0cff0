// list_transactions: the person's payments, newest first.
import { call, card, follow, host, show, update } from "../kit/card.js";
import { h } from "../kit/dom.js";
import { actions, badge, button, demoMark, empty, heading, when } from "../kit/pieces.js";

card((history) => {
  const { payments, cursor, paged } = history;
  if (!paged) follow("list_transactions", host.arguments, 30);
  const older = async () => {
    const page = await call("list_transactions", { ...host.arguments, cursor });
    update({ ...page, payments: [...payments, ...page.payments], paged: true });
  };
  const allDemo = payments.length > 0 && payments.every((payment) => payment.demo);
  return [
    heading("Payments", null, demoMark(allDemo)),
    payments.length === 0 && empty("There are no payments to show."),
    payments.map((payment) => line(payment, !allDemo && payment.demo)),
    cursor && actions(button("Show older", older, "quiet")),
  ];
});

function line({ id, title, at, status }, marked) {
  const open = () => show("get_transaction_status", { id }, `What happened to payment ${id}?`);
  const facts = h("div", h("p", title), badge(status), " ", demoMark(marked), " ", when(at));
  return h("div.spread", facts, button("Open", open, "quiet"));
}
