// payment_statement: requests and money for each credential.
import { card, follow, host, openLink } from "../kit/card.js";
import { actions, button, demoMark, empty, heading, money, month, table } from "../kit/pieces.js";

card(({ period, rows, demo }) => {
  follow("payment_statement", { period }, 60);
  const line = ({ person, name, credential, calls, paid, fees, currency }) => [
    `${name || credential} (${person})`,
    String(calls),
    money(paid, currency),
    money(fees, currency),
  ];
  const download = () => openLink(`/payments/statement.csv?period=${period}`);
  return [
    heading("Statement", period.length === 7 ? month(period) : period, demoMark(demo)),
    rows.length === 0
      ? empty("Nothing was asked for in this period.")
      : table(["Credential", ">Requests", ">Paid", ">Fees"], rows.map(line)),
    rows.length > 0 && host.console && actions(button("Download CSV", download)),
  ];
});
