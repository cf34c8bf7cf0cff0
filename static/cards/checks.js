// check_books: missing bills, each one click from an accrual, and the other findings.
import { card, follow, show } from "../kit/card.js";
import { h, svg } from "../kit/dom.js";
import { actions, badge, button, chart, demoMark, empty, fold, heading, money, month, note, table } from "../kit/pieces.js";
import { accountName, chartWidth, citedRows, compact, notes, scale, signed } from "./_books.js";

const HEIGHT = 84;

card((result) => {
  const { period, currency, count, not_suggested: excused, locked_months_changed: moved } = result;
  follow("check_books", { period }, 60);
  const change = (each) => [month(each.period), each.account, signed(each.difference, currency)];
  return [
    heading("Checks", month(period), count > 0 && badge(`${count} to look at`, "warn"), demoMark(result.demo)),
    count === 0 && empty(result.summary),
    moved.length > 0 && [
      note("Figures have changed in a locked month.", "bad"),
      table(["Month", "Account", ">Debit"], moved.map(change)),
    ],
    result.missing_bills.map((bill, index) => missing(bill, result, index === 0)),
    result.findings.map((each) => finding(each, currency)),
    excused.length > 0 && fold("Absent, with a reason", excused.map((bill) => h("p", bill.words))),
    notes(result.notes),
  ];
});

function missing(bill, { period, currency }, first) {
  const { vendor, account, estimate, propose } = bill;
  const amount = money(estimate, currency);
  const accrue = () => show("accrual_propose", propose, `Accrue ${amount} of ${account} from ${propose.vendor} for ${period}`);
  const title = h("div", h("strong", vendor || accountName(account)), h("div.muted", accountName(account)));
  return h(
    "div.stack",
    h("div.spread", title, badge("missing bill", "warn")),
    history([...bill.history, { month: period, amount: estimate }], currency),
    actions(button(`Accrue ${amount}`, accrue, first ? "primary" : "")),
  );
}

/** The months before as bars, and the estimate as an outline. */
function history(months, currency) {
  const width = chartWidth();
  const [slot, y] = [width / months.length, scale(months.map((m) => Number(m.amount)), HEIGHT - 18, 16)];
  const bar = (each, index) => {
    const [middle, top] = [(index + 0.5) * slot, y(Math.max(0, each.amount))];
    const shape = { x: middle - slot * 0.3, y: top, width: slot * 0.6, height: y(0) - top, rx: 2 };
    return [
      svg(index === months.length - 1 ? "rect.warn.area.dashed" : "rect.plain", shape),
      svg("text.muted", { x: middle, y: top - 4, "text-anchor": "middle" }, compact(each.amount, currency)),
      svg("text.muted", { x: middle, y: HEIGHT - 3, "text-anchor": "middle" }, month(each.month, true)),
    ];
  };
  const spoken = months.slice(0, -1).map((each) => `${month(each.month)} ${money(each.amount, currency)}`);
  return chart(spoken.join(", "), width, HEIGHT, months.map(bar));
}

function finding({ kind, words, rows }, currency) {
  const evidence = rows.length > 0 && fold("Rows", citedRows(rows, currency));
  return h("div.stack", h("p", badge(kind, "warn"), " ", words), evidence);
}
