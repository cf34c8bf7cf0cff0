// list_waiting: the decisions and notices that need the person now.
import { card, decision, follow, show } from "../kit/card.js";
import { h } from "../kit/dom.js";
import { button, demoMark, empty, heading, rows } from "../kit/pieces.js";

card(({ decisions, notices }) => {
  follow("list_waiting", {}, 15);
  return [
    heading("Waiting for you"),
    decisions.length + notices.length === 0 && empty("Nothing is waiting."),
    decisions.map(waitingDecision),
    notices.map(notice),
  ];
});

function waitingDecision(each) {
  const title = h("div.spread", h("strong", each.title), demoMark(each.demo));
  return h("div.stack", title, rows(each.rows ?? []), decision(each));
}

function notice({ words, tool, id }) {
  const open = () => show(tool, { id }, `Tell me more: ${words}`);
  return h("div.spread", h("p", words), tool && button("Open", open, "quiet"));
}
