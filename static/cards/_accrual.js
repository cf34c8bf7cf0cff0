// One accrual: its journal lines, its approval, and how far it has got toward the books.
import { call, decision, follow, host, refresh } from "../kit/card.js";
import { badge, day, demoMark, field, figures, fold, form, heading, money, month, note, rows, table } from "../kit/pieces.js";
import { STAGE_TONES, accountName } from "./_books.js";

const UNDOING = { posted: ["Void", "void_entry"], exported: ["Reverse", "reverse_entry"] };

export function accrual(entry) {
  const { id, status, stage = status, period, vendor, account, credit } = entry;
  if (status === "pending" || status in UNDOING) follow("list_entries", { id }, 30);
  const amount = money(entry.amount, entry.currency);
  const lines = [[accountName(account, Infinity), amount, ""], [accountName(credit, Infinity), "", amount]];
  const next = new Date(`${period}-01`);
  next.setUTCMonth(next.getUTCMonth() + 1);
  return [
    heading(`Accrual for ${vendor}`, month(period), badge(stage, STAGE_TONES[stage]), demoMark(entry.demo)),
    entry.repeated && note("This was asked for before, so nothing new happened."),
    figures([accountName(account), amount, `Reverses on ${day(next.toISOString())}`]),
    table(["Account", ">Debit", ">Credit"], lines),
    rows([["Basis", entry.memo], ["Approved by", entry.approved_by?.join(", ")]]),
    decision(entry, { accept: "Approve" }),
    fold("Details", rows([["Id", id], ["Rules", entry.rules.join(", ")], ["Receipt", entry.receipt]]), undo(entry)),
  ];
}

function undo({ id, status }) {
  if (!(host.console && status in UNDOING)) return null;
  const [label, tool] = UNDOING[status];
  const why = field("Reason", "reason", "", { required: true });
  return form(why, label, ({ reason }) => call(tool, { id, reason }).then(refresh));
}
