// What needs the person now: decisions with their countdown, and the desks' notices.
import { fill, h, redraw } from "../kit/dom.js";
import { actions, button, choices, countdown, demoMark, failure, rows } from "../kit/pieces.js";
import { wishes } from "./frames.js";
import { onChange, tool } from "./server.js";

const ANSWERABLE_MAX = 3; // the rest are one line each
const BRIEF_ROWS_MAX = 7;
const SETTLING_MS = 400;
const LABELS = {
  accrual: { accept: "Approve" },
  payment: { accept: "Confirm", decline: "Cancel" },
  mandate: { accept: "Confirm and call" },
  offer: { counter: true },
};

const list = h("div.stack.needs");
const announcement = h("p.unseen", { role: "status" });
export const needs = h(
  "section.stack",
  { "aria-label": "Needs you" },
  h("h2.label", "Needs you"),
  list,
);
export const needsCount = h("span.count", { hidden: true });
document.body.append(announcement);

let shown, shownOrder;
onChange(refresh);

/** The buttons that answer a decision, bound to the digest of the terms that were shown. */
export function answering(decision, afterwards) {
  const { id, digest, kind } = decision;
  const answer = async (answer, counter) => {
    afterwards(await tool("answer_decision", { id, answer, counter, digest }));
  };
  return choices(decision, answer, LABELS[kind]);
}

async function refresh() {
  const waiting = await tool("list_waiting").catch((error) => {
    if (!shown) fill(list, failure(error));
    throw error;
  });
  if (JSON.stringify(waiting) === shown) return;
  shown = JSON.stringify(waiting);
  const { decisions, notices, summary } = waiting;
  const count = decisions.length + notices.length;
  needsCount.hidden = count === 0;
  needs.classList.toggle("idle", count === 0);
  fill(needsCount, count, h("span.unseen", " waiting"));
  fill(announcement, count > 0 && summary);
  // A click aimed at one decision must not land on another that has just taken its place.
  const order = [...notices, ...decisions].map(({ id }) => id).join();
  if (order !== shownOrder) {
    shownOrder = order;
    list.classList.add("settling");
    setTimeout(() => list.classList.remove("settling"), SETTLING_MS);
  }
  redraw(
    list,
    count === 0 && h("p.calm", "Nothing is waiting for you."),
    notices.map(notice),
    decisions.map((each, index) => decision(each, index < ANSWERABLE_MAX)),
  );
}

function decision(each, answerable) {
  const title = h("a.title", { href: `/decisions/${each.id}` }, each.title);
  // Nobody should accept what they cannot see, so long terms are answered on their own page.
  const brief = each.rows.length <= BRIEF_ROWS_MAX;
  const review = h("a.button", { href: `/decisions/${each.id}` }, "Review");
  const whole = answerable && brief && each.yours;
  return h(
    "article.need.panel.warn",
    h("div.spread", title, demoMark(each.demo)),
    whole && rows(each.rows),
    each.why_not && h("p.muted", each.why_not),
    whole ? answering(each, refresh) : actions(review, countdown(each.expires_at)),
  );
}

function notice({ id, words, tool: name }) {
  const open = name && button("Open", () => wishes.show(name, { id }, words));
  return h("article.need.panel.live", h("p", words), open && actions(open));
}
