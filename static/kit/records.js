// The log's records and the rules, in a person's words. The console and the gate's cards share it.
import { h } from "./dom.js";
import { badge, demoMark, money, sentence, when } from "./pieces.js";

/** A record as one line, which unfolds to exactly what was logged. */
export function recordLine(record, ...more) {
  const { seq, at, event, by, status, demo } = record;
  const what = h("span", h("strong", sentence(event.replaceAll(".", " "))), " ", subject(record));
  const who = h("span.muted", `${seq} · ${by || "the server"} · `, when(at));
  const marks = h("span.marks", status && badge(status), demoMark(Boolean(demo)));
  const whole = h("pre", { tabindex: 0 }, JSON.stringify(record, null, 2));
  return h("details.line", h("summary", h("span.stack", what, who), marks), more, whole);
}

function subject({ amount, currency, counterparty, table, key, value }) {
  const name = counterparty?.replace(/\/x?[0-9a-z]{16}$/, ""); // a masked number's digest
  if (name) return Number(amount) ? `${money(amount, currency)} · ${name}` : name;
  return table === "gate.credentials" ? value?.name : key;
}

export const isOn = (rule) => rule.enabled !== false;
export const limitOf = (rule) => rule.over ?? rule.count_over;

/** A rule as `policy.Rule.words` says it. */
export function ruleWords(rule) {
  const limit =
    limitOf(rule) == null ? "" : `${money(limitOf(rule))} ${rule.currency ?? ""}`.trim();
  return (rule.reason || `Rule ${rule.id} says ${rule.verdict}.`).replaceAll("{limit}", limit);
}

export function verdictBadge(verdict) {
  const [words, tone] = {
    allow: ["Allows", "good"],
    ask: ["Asks", "warn"],
    deny: ["Refuses", "bad"],
  }[verdict];
  return badge(words, tone);
}
