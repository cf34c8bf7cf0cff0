// describe_books: the files in use, and what was proved of each.
import { card, follow, host } from "../kit/card.js";
import { h } from "../kit/dom.js";
import { badge, demoMark, empty, fold, heading, month, note, sentence, table } from "../kit/pieces.js";
import { accountName } from "./_books.js";

card((result) => {
  const { company, first, last, currency, files, accounts, account_count: count } = result;
  follow("describe_books", host.arguments, 60);
  const account = (each) => [accountName(each.account, Infinity), sentence(each.type), each.code];
  return [
    heading(company || "The books", first && `${month(first)} to ${month(last)} · ${currency}`, demoMark(result.demo)),
    !first && empty(result.summary),
    result.warnings.map((words) => note(words, "warn")),
    files.map(file),
    count > 0 && fold(`${count} accounts`, table(["Account", "Type", "Number"], accounts.map(account))),
  ];
});

function file({ name, layout, holds, rows, proved, warnings }) {
  const facts = [`${sentence(layout)}${rows ? `, ${rows.toLocaleString("en")} rows` : ""}.`, ...proved];
  const words = h("div", h("strong", name), h("div.muted", facts.join(" ")));
  return [h("div.spread", words, badge(holds)), warnings.map((each) => note(each, "warn"))];
}
