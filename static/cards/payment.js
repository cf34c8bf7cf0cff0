// One payment: its exact terms with Confirm and Cancel, then what really happened to it.
import { call, card, decision, follow, host, openLink, refresh, update } from "../kit/card.js";
import { h } from "../kit/dom.js";
import {
  actions,
  badge,
  button,
  demoMark,
  field,
  figures,
  fold,
  form,
  heading,
  money,
  note,
  rows,
  section,
  sentence,
  timeline,
} from "../kit/pieces.js";

const TONES = {
  good: "accepted delivered settled_paid token_kept",
  warn: "turned_down lost orphaned flagged reversed",
  bad: "failed refused unpayable settled_unpaid",
};
const SECONDS_BETWEEN_READS = { pending: 5, sending: 1, unknown: 2 };
const IN_THE_FIGURES = ["Amount", "Fee", "Total", "Meter token", "Note"];

let revealing;

card((payment) => {
  const { id, status, currency } = payment;
  const seconds = SECONDS_BETWEEN_READS[status];
  // A paid one can still be reversed, so the console, which hears of changes, keeps following it.
  if (seconds || (status === "succeeded" && host.console)) {
    follow("get_transaction_status", { id, reveal: host.console }, seconds ?? 300);
  }
  // Only the person's own console is given whole numbers, and nobody confirms without them.
  const unrevealed = host.console && status === "pending" && !payment.rows;
  if (unrevealed && revealing !== id) {
    revealing = id;
    refresh().catch(() => {}); // `follow` tries again
  }
  const charged =
    Number(payment.fee) > 0 && ["pending", "sending", "unknown", "succeeded"].includes(status);
  return [
    heading(sentence(payment.capability), payment.provider, badge(status), demoMark(payment.demo)),
    figures(
      ["Amount", money(payment.amount, currency)],
      (charged || status === "pending") && ["Fee", charged ? money(payment.fee, currency) : "None"],
    ),
    rows(terms(payment)),
    meterToken(payment),
    payment.warnings.map((words) => note(words, "warn")),
    !unrevealed && decision(payment, { accept: "Confirm", decline: "Cancel" }),
    status === "unknown" &&
      note("It may have been paid. The money stays held, and nothing is sent again.", "warn"),
    status !== "pending" && section("What happened", timeline(payment.timeline.map(step))),
    status === "unknown" && host.console && settling(id),
    fold(
      "Record",
      rows([
        ["Id", id],
        ["Vendor's reference", payment.reference],
        ["Recipient in rules", payment.counterparty],
        ["Receipt", payment.receipt],
      ]),
      host.console && !seconds && status !== "refused" && erasing(id),
    ),
  ];
});

function terms({ rows: whole, recipient, name }) {
  return (
    whole?.filter(([label]) => !IN_THE_FIGURES.includes(label)) ?? [
      ["To", recipient],
      ["Name", name],
    ]
  );
}

function meterToken({ meter_token: token, link }) {
  if (!token) return null;
  if (token.includes("*"))
    return actions(button("See the meter token in Remit", () => openLink(link), "primary"));
  const grouped = /^\d+$/.test(token) ? token.match(/.{1,4}/g).join(" ") : token;
  return note(["Meter token: ", h("strong", grouped)], "good");
}

function step({ at, event, words }) {
  const [first, ...rest] = words.split(". ");
  return {
    at,
    words: first,
    detail: rest.join(". "),
    tone: Object.keys(TONES).find((tone) => TONES[tone].split(" ").includes(event)),
  };
}

function settling(id) {
  const options = [
    ["", "Choose"],
    ["succeeded", "It was paid"],
    ["failed", "It was not paid"],
  ];
  const fields = [
    field("What happened", "outcome", "", { options, required: true }),
    field("How you know", "note", "", { required: true, maxlength: 500 }),
  ];
  const settle = async (given) => update(await call("settle_transaction", { id, ...given }));
  return fold("Settle it yourself", form(fields, "Settle", settle));
}

function erasing(id) {
  const erase = async () => update(await call("erase_transaction", { id }));
  const warning = h("p.muted", "The number, name, memo and any meter token are lost for good.");
  return fold("Erase its private details", warning, actions(button("Erase", erase, "danger")));
}
