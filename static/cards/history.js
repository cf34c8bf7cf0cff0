// list_history: every call with its outcome, and what is known of each company.
import { card, follow, host, show } from "../kit/card.js";
import { h } from "../kit/dom.js";
import { button, day, demoMark, empty, fold, heading, section, sentence, when } from "../kit/pieces.js";
import { errandBadge } from "./_calls.js";

card(({ calls, companies, demo }) => {
  follow("list_history", host.arguments, 15);
  return [
    heading("Calls", null, demoMark(demo)),
    calls.length === 0 && empty("No calls yet. Say whom to call, and what for."),
    calls.length > 0 && h("div.scroll", { tabindex: 0 }, h("div.stack", calls.map(errand))),
    companies.length > 0 && section("Notes on companies", companies.map(notes)),
  ];
});

function errand(each) {
  const { id, company, words, reference, follow_up: followUp } = each;
  const open = () => show("get_job_status", { id }, `Show me the call with ${company}`);
  const facts = [reference && `Reference ${reference}`, followUp && `follow up ${day(followUp)}`];
  return h(
    "div",
    h("div.spread", h("strong", sentence(company)), h("span", errandBadge(each), " ", button("Open", open, "quiet"))),
    h("p", words),
    h("small.muted", when(each.at), facts.filter(Boolean).map((fact) => ` · ${fact}`)),
  );
}

function notes({ company, notes }) {
  return fold(company, h("ul", notes.map((each) => h("li", each))));
}
