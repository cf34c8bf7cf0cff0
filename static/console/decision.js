// One decision: its exact terms, whole, and the buttons that answer it.
import { fill, h, redraw } from "../kit/dom.js";
import { badge, demoMark, fold, heading, note, rows, sentence } from "../kit/pieces.js";
import { cardFrame } from "./frames.js";
import { answering } from "./needs.js";
import { callTool, get, onChange } from "./server.js";

export async function view(page, signal) {
  const id = location.pathname.split("/")[2];
  const terms = h("section.panel.card");
  const outcome = h("div", { role: "status" });
  const sequel = h("div.slot");
  let shown;

  const answered = ({ summary }) => {
    fill(outcome, note(summary));
    load();
  };
  const load = async () => {
    const decision = await get(`/console/decisions/${id}`);
    if (JSON.stringify(decision) === shown) return;
    shown = JSON.stringify(decision);
    redraw(terms, drawn(decision, answered));
    if (decision.status === "pending" || !decision.tool || sequel.firstChild) return;
    const { cards } = await callTool(decision.tool, { id });
    fill(
      sequel,
      cards.map((card) => cardFrame(card)),
    );
  };
  await load();
  onChange(load, signal);
  page.classList.add("narrow");
  fill(page, h("header", h("h1", "Decision")), terms, outcome, sequel);
}

function drawn(decision, answered) {
  const { id, title, desk, person, status, demo, reasons, rules, receipt } = decision;
  const pending = status === "pending";
  const why = reasons.length > 0 && h("p", reasons.join(" "));
  const story = h("a", { href: `/log?id=${id}` }, "Its whole story in the log");
  return [
    heading(sentence(title), `${sentence(desk)} · for ${person}`, badge(status), demoMark(demo)),
    rows(decision.rows),
    pending && h("div.decision", why, answering(decision, answered)),
    status === "refused" && note(why, "bad"),
    fold(
      "The record",
      rows([
        ["Rules", rules.join(", ")],
        ["Receipt", h("code", receipt)],
        ["Log", story],
      ]),
    ),
  ];
}
