// get_job_status: a call as it happens, with each verdict, any decision, and ways to step in.
import { call, card, decision, follow, host, openLink, refresh, show, speak, update } from "../kit/card.js";
import { h } from "../kit/dom.js";
import {
  actions, badge, button, day, demoMark, empty, field, fold, form, heading, money, note, rows,
  sentence, toneOf,
} from "../kit/pieces.js";
import { errandBadge, mandateRows } from "./_calls.js";

const VERDICTS = { allow: "Within the mandate", ask: "Needs your yes", deny: "Not allowed" };
const SOURCES = {
  model: "Translated by a model",
  summary: "A summary, not a translation",
};
const LABELS = {
  mandate: { accept: "Confirm and call" },
  offer: { counter: true },
  disclosure: { accept: "Share", decline: "Refuse" },
};
const UNKNOWN_CALLER = ["screening", "ringing"];
const AWAITED = ["draft", "pending", "waiting"];
let voiced; // how many lines have been read aloud

card((job) => {
  const { id, status, mandate, transcript } = job;
  const live = status === "calling";
  if (live || AWAITED.includes(status)) follow("get_job_status", { id }, live ? 1 : 3);
  readAloud(transcript, live);
  const started = transcript.length > 0 || live;
  return [
    heading(sentence(job.company), null, errandBadge(job), demoMark(job.demo)),
    !job.decision && h(live ? "p.muted" : "p", job.words),
    job.reasons && note(job.reasons.join(" "), "bad"),
    started ? lines(job) : mandate && mandateRows(mandate),
    job.decision && question(job),
    live ? controls(job) : outcome(job),
    started && mandate && job.direction === "out" && fold("The mandate", mandateRows(mandate)),
  ];
});

function readAloud(transcript, live) {
  const fresh = transcript.slice(voiced ?? (live ? 0 : transcript.length));
  voiced = transcript.length;
  for (const line of fresh) if (line.language) speak(line.text, line.language);
}

function lines({ transcript, company }) {
  const names = { them: sentence(company), agent: "Remit", you: "You, relayed" };
  const place = { "data-key": "transcript", tabindex: 0, role: "log", "aria-label": "Transcript" };
  const all = transcript.map((each) => line(each, names[each.who]));
  const scripted = transcript.some((each) => each.translated_by === "script");
  return [
    h("div.scroll", place, all.length > 0 ? h("div.stack", all) : empty("Ringing…")),
    scripted && h("small.muted", "Their lines are translated by the persona's own script."),
  ];
}

function line({ who, text, language, translation, translated_by: source, ...checks }, name) {
  if (who === "note") return h("p.muted", text);
  const { verdict, terms, reasons = [], delivery } = checks;
  const translated = source && source !== "same";
  const flagged = ["blocked", "partly_spoken", "unspoken"].includes(delivery);
  return h(
    "div",
    { "data-who": who },
    h(who === "them" ? "small.muted" : "small.accent", name),
    h(
      translated ? "div.pair" : "div",
      h(delivery === "blocked" ? "s" : "p", { lang: language }, text),
      translated && h("p.muted", translation, SOURCES[source] && h("small", ` (${SOURCES[source]})`)),
    ),
    verdict && marked(VERDICTS[verdict], toneOf(verdict), [`${sentence(terms)}.`, ...reasons]),
    flagged && marked(delivery, "warn", reasons),
  );
}

function marked(words, tone, reasons) {
  return h("p", badge(words, tone), " ", h("small.muted", reasons.join(" ")));
}

function question({ id, decision: asked }) {
  const handover = asked.title.includes("your phone");
  const unknown = asked.rows?.some(([, value]) => value === "Not on file");
  const beyondTranscript = (asked.rows ?? []).filter(([label]) => !/said|translation/i.test(label));
  const labels = handover ? { accept: "Take the call", decline: "End it" } : LABELS[asked.kind];
  return h(
    "div.stack",
    asked.kind !== "mandate" && [h("strong", asked.title), rows(beyondTranscript)],
    decision(asked, unknown ? { ...labels, accept: "Take over" } : labels),
    unknown && host.console && relay(id, "Or type it, to share it this once", "Share"),
  );
}

function controls({ id, stage, demo, mandate, direction }) {
  const act = (tool, args) => async () => update(await call(tool, { id, ...args }));
  if (stage === "closing") return null;
  if (UNKNOWN_CALLER.includes(stage)) {
    return actions(
      button("Answer", act("answer_inbound", { action: "answer" }), "primary"),
      button("Take a message", act("answer_inbound", { action: "message" })),
      button("Turn away", act("answer_inbound", { action: "reject" }), "quiet"),
    );
  }
  const relaying = stage === "relaying";
  const hasMandate = direction === "out" || mandate?.goal !== "question";
  const company = field("Say a line as the company", "text", "", { required: true });
  const play = form(company, "Say it", async ({ text }) => act("play_other_side", { text })());
  return [
    relaying && relay(id, "Your words, passed on as they are", "Tell them"),
    demo && (mandate?.other_side === "me" ? play : fold("Play the other side", play)),
    actions(
      !relaying && button("Let me talk", act("set_mode", { mode: "relay" })),
      relaying && hasMandate && button("Hand back", act("set_mode", { mode: "agent" })),
      !demo && host.console && button("Transfer to my phone", act("set_mode", { mode: "transfer" })),
      button("Hang up", act("cancel_job"), "danger"),
    ),
  ];
}

function relay(id, label, verb) {
  return form(field(label, "message", "", { required: true }), verb, async ({ message }) => {
    const { status, reasons } = await call("relay_message", { id, message });
    if (status === "refused") throw new Error(reasons.join(" "));
    await refresh();
  });
}

function outcome(job) {
  const { id, status, mandate, agreed, spent } = job;
  const act = (tool) => async () => update(await call(tool, { id }));
  if (status === "pending") return null;
  if (["draft", "declined"].includes(status)) {
    return actions(button(host.console ? "Confirm and call" : "Ask to confirm", act("start_task"), "primary"));
  }
  const binding = ({ terms, status }) => (status === "spoken" ? terms : `${terms} (may be binding)`);
  const again = () => show("call_again", { id }, `Call ${job.company} again`);
  const noticed = job.follow_up || ["message", "needs_you"].includes(status);
  return [
    rows([
      ["Agreed", agreed.map(binding).join("; ") || "Nothing"],
      Number(spent) > 0 && ["Cost", money(spent, mandate.currency)],
      ["Reference", job.reference],
      ["Follow up", job.follow_up && day(job.follow_up)],
    ]),
    mandate &&
      actions(
        job.direction === "out" && status !== "succeeded" && button("Call again", again),
        job.direction === "out" && status === "succeeded" && job.follow_up && button("Chase it", again),
        job.recording && button("Recording", () => openLink(job.recording), "quiet"),
        noticed && button(job.follow_up ? "Drop the reminder" : "Mark as read", act("cancel_job"), "quiet"),
        host.console && fold("Erase", button("Erase the transcript for good", act("erase_call"), "danger")),
      ),
  ];
}
