// Home: the conversation, things to try, and what needs the person.
import { fill, h } from "../kit/dom.js";
import { button, demoMark, failure, fold, sentence } from "../kit/pieces.js";
import { cardFrame } from "./frames.js";
import { icon } from "./icons.js";
import { needs } from "./needs.js";
import { get, live, post, session, trace } from "./server.js";
import { hush, microphone, speak } from "./speech.js";
import { exchanges } from "./trace.js";

const SHOWN_TURNS_MAX = 30;
const PITCHES = {
  books: "Close the month",
  payments: "Make a payment",
  calls: "Hand over a call",
};

const scenes = h("div.scenes");
const welcome = h(
  "div.welcome",
  h("h1", greeting()),
  h("p", "I act for you within the limits that you set, and ask you about the rest."),
  scenes,
);
const turns = h("div.turns", { role: "log", "aria-label": "Conversation" });
const thread = h("div.thread", welcome, turns);
const scroller = h("div.scroller", thread);
const ideas = h("section.ideas", { "aria-label": "Things to try" });
const chips = h("div.chips");
const problem = h("div");
const input = h("input", {
  name: "text",
  "aria-label": "Ask Remit",
  placeholder: "Ask, or say what you need",
  autocomplete: "off",
  maxlength: 2000,
});
const composer = h(
  "form.composer",
  { onsubmit: submit },
  input,
  microphone({ hearing: (text) => (input.value = text), heard: () => submit(), failed }),
  h("button.round.primary", { "aria-label": "Send" }, icon("send")),
);

export const home = h(
  "div.home",
  h("div.talk", scroller, h("div.dock", problem, chips, composer)),
  h("aside.side", { "aria-label": "Now" }, needs, ideas),
);

let queue = get("/console/conversation").then(resume, failed);
live.addEventListener("session", () => get("/console/conversation").then(suggest, failed));
let pinned = true;
let followedTo;

/** Say something as the person, after whatever was said before it. */
export function say(text) {
  hush();
  fill(problem);
  const reply = h("div.reply", h("p.thinking", h("span.unseen", "Working")));
  const turn = addTurn(text, reply);
  const said = queue.then(async () => {
    try {
      const answer = await post("/console/say", { text });
      trace(answer.text, answer);
      turn.querySelector(".said").textContent = answer.text; // with any card number removed
      showAnswer(reply, answer);
      speak(answer.speech);
    } catch (error) {
      turn.remove();
      input.value ||= text;
      failed(error);
    }
  });
  return (queue = said);
}

/** Add a card that the person opened with a click. */
export function addOpened(answer) {
  const reply = h("div.reply");
  addTurn("", reply);
  showAnswer(reply, answer);
}

export function arrive() {
  if (matchMedia("(pointer: fine)").matches) input.focus({ preventScroll: true });
  follow();
}

function submit(event) {
  event?.preventDefault();
  const text = input.value.trim();
  input.value = "";
  if (text) say(text);
}

function failed(error) {
  fill(problem, failure(error));
}

function suggest({ suggestions }) {
  const groups = Object.entries(suggestions).filter(([, lines]) => lines.length);
  const lines = (texts) => texts.map((text) => button(text, () => say(text), "idea"));
  const scene = ([desk, texts]) => {
    const name = h("h2", icon(desk), PITCHES[desk] ?? sentence(desk));
    return h(
      "section.panel",
      h("div.spread", name, demoMark(session.desks[desk].demo)),
      lines(texts),
    );
  };
  const idea = ([desk, texts]) => h("div", h("h3", icon(desk), sentence(desk)), lines(texts));
  fill(scenes, groups.map(scene));
  fill(ideas, h("h2.label", "Things to try"), groups.map(idea));
}

function resume(conversation) {
  suggest(conversation);
  const typedMeanwhile = [...turns.children];
  for (const answer of conversation.turns) {
    const reply = h("div.reply");
    addTurn(answer.text, reply);
    showAnswer(reply, answer, { quiet: true });
    trace(answer.text || "Your click", answer);
  }
  turns.append(...typedMeanwhile);
}

function addTurn(text, reply) {
  const turn = h("div.turn", text && h("p.said", text), reply);
  turns.append(turn);
  if (turns.children.length > SHOWN_TURNS_MAX) turns.firstChild.remove();
  home.classList.add("started");
  fill(chips);
  pinned = true;
  follow();
  return turn;
}

function showAnswer(reply, answer, options) {
  const { text, speech, planner, cards, suggestions, trace: calls, link } = answer;
  const planned = planner === "router" ? "Offline router" : `Planned by ${planner}`;
  const by = text ? planned : "Opened by you";
  const count = `${calls.length || "No"} MCP call${calls.length === 1 ? "" : "s"}`;
  fill(
    reply,
    h("p.speech", speech),
    cards.map((card) => cardFrame(card, options)),
    link && cards.length === 0 && h("p", h("a.button", { href: link }, "Open the page")),
    calls.length ? fold(`${by} · ${count}`, exchanges(calls)) : h("p.by", by),
  );
  fill(
    chips,
    suggestions.map((text) => button(text, () => say(text), "chip")),
  );
}

// Keep the newest turn in view as its card grows, until the person scrolls for themselves.
function follow() {
  if (!pinned || !turns.lastChild) return;
  scroller.scrollTop = Math.max(scroller.scrollTop, turns.lastChild.offsetTop - 16);
  followedTo = scroller.scrollTop;
}

new ResizeObserver(follow).observe(thread);
scroller.addEventListener("scroll", () => {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8;
  pinned = atEnd || scroller.scrollTop === followedTo;
});

function greeting() {
  const hour = new Date().getHours();
  const part = hour < 12 ? "morning" : hour < 18 ? "afternoon" : "evening";
  return `Good ${part}${session.person === "owner" ? "" : `, ${sentence(session.person)}`}.`;
}
