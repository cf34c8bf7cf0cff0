// list_entries: a month's accruals, and the way back to the accounting system.
import { card, follow, host, openLink, refresh, show } from "../kit/card.js";
import { h } from "../kit/dom.js";
import { actions, badge, button, demoMark, empty, field, figures, fold, form, heading, money, month, table, when } from "../kit/pieces.js";
import { accrual } from "./_accrual.js";
import { STAGE_TONES, accountName, download } from "./_books.js";

const SYSTEMS = [["quickbooks", "QuickBooks Online"], ["xero", "Xero"], ["netsuite", "NetSuite"]];

card((result) => {
  const { period, entries, currency, exports, cursor, to_export: unsent } = result;
  if (host.arguments.id && entries.length) return accrual(entries[0]);
  follow("list_entries", { ...host.arguments, period }, 30);
  const send = ({ system }) => download("export_entries", { system, period }).then(refresh);
  const older = () => show("list_entries", { ...host.arguments, period, cursor }, "Show older entries");
  const file = ({ name, link, at }) => h("div.spread", button(name, () => openLink(link), "quiet"), when(at));
  return [
    heading("Accruals", month(period), demoMark(result.demo)),
    entries.length === 0 && empty("There are none to show."),
    entries.length > 0 && [
      figures(["Posted", money(result.posted_total, currency)], ["To export", String(unsent)]),
      table(["Entry", ">Amount", ">Stage"], entries.map(line)),
    ],
    cursor && actions(button("Older entries", older, "quiet")),
    host.console && unsent > 0 && form(field("Journal file for", "system", "", { options: SYSTEMS }), "Export", send),
    exports.length > 0 && fold("Exported files", exports.map(file)),
  ];
});

function line({ id, vendor, account, amount, currency, stage, automatic }) {
  const open = () => show("list_entries", { id }, `Show the entry ${id}`);
  const under = h("div.muted", accountName(account), automatic && " · automatic");
  return [[button(vendor, open, "quiet"), under], money(amount, currency), badge(stage, STAGE_TONES[stage])];
}
