// draft_task and call_again: a mandate to read, edit and confirm.
import { call, card, follow, host, openLink, refresh, show, update } from "../kit/card.js";
import { h } from "../kit/dom.js";
import { actions, badge, button, demoMark, field, fold, form, heading, note } from "../kit/pieces.js";
import { mandateRows } from "./_calls.js";

// What a company is likely to offer in place of each goal.
const OPTIONS = {
  cancel: ["refund", "discount", "pause", "downgrade"],
  return: ["refund", "store_credit", "exchange", "repair"],
  refund: ["store_credit", "exchange", "repair"],
  rebook: ["refund", "store_credit"],
};
const LANGUAGES = [["en", "English"], ["ja", "Japanese"], ["zh", "Chinese"], ["es", "Spanish"]];
const FACTS = {
  name: "Name",
  account: "Account number",
  order: "Order number",
  phone: "Phone number",
  email: "Email address",
  address: "Address",
  date_of_birth: "Date of birth",
};
const STANCES = [["ask", "Ask me"], ["accept", "Accept"], ["decline", "Decline"]];
const PAST = [["ask", "Ask me"], ["decline", "Decline"]];
let drafted; // the last result of drafting, whose questions and notes a job's status lacks

card((result) => {
  const isJob = "transcript" in result;
  if (!isJob) drafted = result;
  const draft = isJob ? { ...drafted, mandate: result.mandate, status: draftStatus(result) } : result;
  if (isJob && !draft.mandate) return heading("An earlier draft", null, badge(draft.status));
  if (!draft.mandate) return incomplete(draft);
  const { mandate, status, notes = [], reasons = [] } = draft;
  const questions = (status === "draft" && draft.questions) || [];
  // An assistant's draft arrives masked, and later words can replace it or start it.
  if (host.console && status === "draft") {
    follow("get_job_status", { id: draft.id }, 10);
    if (!isJob) refresh().catch(() => {}); // `follow` tries again
  }
  return [
    heading(`Call ${mandate.company}`, "What the agent may do", badge(status), demoMark(draft.demo)),
    mandateRows(mandate),
    reasons.length > 0 && note(reasons.join(" "), "bad"),
    questions.map((question) => note(question, "warn")),
    notes.length > 0 && fold("From earlier calls", h("ul", notes.map((each) => h("li", each)))),
    status === "draft" && choices(draft),
  ];
});

function incomplete({ questions, request = "" }) {
  const errand = field("The errand", "request", request, { lines: 3, required: true });
  const redraft = async (given) => update(await call("draft_task", given));
  return [heading("A phone errand"), note(questions.join(" "), "warn"), form(errand, "Draft it", redraft)];
}

function draftStatus({ status }) {
  return { pending: "draft", calling: "confirmed" }[status] ?? status;
}

function choices(draft) {
  const editing = editor(draft);
  const values = () => JSON.stringify([...editing.querySelectorAll("[name]")].map((input) => input.value));
  const saved = values();
  // Until a save has come back and been drawn, the draft holds other terms than the fields show.
  const ifSaved = (action) => () => {
    if (values() !== saved) throw new Error("Save your edits first.");
    return action();
  };
  const start = async (shown) => {
    const job = await call("start_task", { id: shown.id });
    if (job.status === "refused") throw new Error(job.reasons.join(" "));
    if (job.decision && job.status === "pending") return openLink(job.decision.link);
    update({ ...shown, status: "confirmed", questions: [] });
    await show("get_job_status", { id: shown.id }, "How is the call going?");
  };
  const playMyself = async () =>
    start(await call("draft_task", { id: draft.id, changes: { other_side: "me" } }));
  const discard = async () => {
    await call("cancel_job", { id: draft.id });
    update({ ...draft, status: "cancelled", questions: [] });
  };
  return [
    fold("Edit", editing),
    actions(
      button(host.console ? "Confirm and call" : "Confirm in Remit", ifSaved(() => start(draft)), "primary"),
      draft.demo && host.console && button("Play the other side", ifSaved(playMyself)),
      button("Discard", discard, "quiet"),
    ),
  ];
}

function editor({ id, mandate }) {
  const barred = (name) => (mandate.red_lines.includes(name) ? "decline" : "ask");
  const stance = (name) => (mandate.options.includes(name) ? "accept" : barred(name));
  const options = OPTIONS[mandate.goal] ?? [];
  const timed = ["rebook", "delivery"].includes(mandate.goal);
  const known = LANGUAGES.some(([code]) => code === mandate.language);
  const languages = known ? LANGUAGES : [...LANGUAGES, [mandate.language, mandate.language]];
  const shared = (fact) => (mandate.share.includes(fact) ? mandate.facts[fact] : "");
  const { company, number, when, words } = mandate;
  const text = { company, number, when, words };
  const fields = [
    mandate.words && field("What to say", "words", text.words, { required: true }),
    field("Company", "company", text.company, { required: true }),
    field("Number", "number", text.number, { type: "tel" }),
    field("Language", "language", mandate.language, { options: languages }),
    field("Most to pay", "limit", mandate.limit, { inputmode: "decimal", required: true }),
    field("Currency", "currency", mandate.currency, { required: true, pattern: "[A-Z]{3}" }),
    field("A cost past that", "fee", barred("fee"), { options: PAST }),
    timed && field("Times that suit", "when", text.when, { placeholder: "Tomorrow between 2 and 4" }),
    timed && field("Any other time", "outside_windows", barred("outside_windows"), { options: PAST }),
    options.map((name) => field(`If offered ${name.replace("_", " ")}`, name, stance(name), { options: STANCES })),
    Object.entries(FACTS).map(([fact, label]) => field(`May share: ${label}`, fact, shared(fact))),
  ];
  const save = async (given) => {
    const edited = ["fee", "outside_windows", ...options].filter((name) => name in given);
    const listed = (list, choice) => [
      ...list.filter((name) => !edited.includes(name)),
      ...edited.filter((name) => given[name] === choice),
    ];
    // What was shown masked, or in words, is sent back only if it was changed.
    const changed = (names, before) =>
      Object.fromEntries(names.filter((n) => n in given && given[n] !== before(n)).map((n) => [n, given[n]]));
    const changes = {
      ...changed(Object.keys(text), (name) => text[name]),
      language: given.language,
      limit: given.limit,
      currency: given.currency,
      options: listed(mandate.options, "accept"),
      red_lines: listed(mandate.red_lines, "decline"),
      facts: changed(Object.keys(FACTS), shared),
    };
    const revised = await call("draft_task", { id, changes });
    if (!revised.mandate) throw new Error(revised.summary);
    update(revised);
  };
  return form(fields, "Save", save);
}
