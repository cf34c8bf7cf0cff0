// The pieces that the cards and the console share. None of them talks to a host or a server.
import { fill, h, svg } from "./dom.js";

const TONES = {
  good: "allow posted succeeded done approved accepted confirmed favourable completed changed",
  warn: "ask pending unknown waiting reversed hold on_hold needs_you",
  bad: "deny refused failed blocked unfavourable scam error",
  live: "sending calling dialing ringing talking running live",
};

/** A card's first line: a title, quiet words under it, and badges to its right. */
export function heading(title, subtitle, ...marks) {
  const words = h("div", h("h2", title), subtitle && h("p.muted", subtitle));
  return h("div.heading", words, h("div.marks", marks));
}

export const section = (title, ...children) => h("div.section", h("h3", title), children);
export const fold = (title, ...children) => h("details", h("summary", title), children);
export const empty = (words) => h("p.empty", words);
export const actions = (...buttons) => h("div.actions", buttons);

/** A tinted paragraph. A tone is good, warn, bad, live or plain. */
export const note = (words, tone = "plain") => h(`div.note.${tone}`, words);

/** A status as a pill. Known statuses choose their own tone. */
export function badge(status, tone = toneOf(status)) {
  return h(`span.badge.${tone}`, sentence(status));
}

export function toneOf(status) {
  return Object.keys(TONES).find((tone) => TONES[tone].split(" ").includes(status)) ?? "plain";
}

export function demoMark(demo = true) {
  return demo && h("span.badge.demo", { title: "Made-up data. Nothing real happens." }, "Demo");
}

/** "on_hold" as "On hold". */
export function sentence(name) {
  const words = String(name).replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Labels and values, from pairs. A pair without a value is left out. */
export function rows(pairs) {
  const present = pairs.filter((pair) => pair && pair[1] != null && pair[1] !== "");
  return h(
    "dl.rows",
    present.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
}

/** A few large numbers side by side, from [label, value, quiet words?]. */
export function figures(...items) {
  const figure = ([label, value, under]) =>
    h("div", h("dt", label), h("dd", value), under && h("dd.muted", under));
  return h("dl.figures", items.filter(Boolean).map(figure));
}

/** A column named ">Amount" is aligned right. */
export function table(columns, lines) {
  const side = (index) => (columns[index].startsWith(">") ? ".right" : "");
  const head = columns.map((name, i) => h(`th${side(i)}`, { scope: "col" }, name.replace(">", "")));
  const body = lines.map((cells) =>
    h(
      "tr",
      cells.map((cell, i) => h(`td${side(i)}`, cell)),
    ),
  );
  const whole = h("table", h("thead", h("tr", head)), h("tbody", body));
  return h("div.table", { tabindex: 0 }, whole);
}

/** What happened, in order, from {words, at?, detail?, tone?}. */
export function timeline(steps) {
  const step = ({ words, at, detail, tone = "plain" }) =>
    h(`li.${tone}`, h("div", words, detail && h("div.muted", detail)), at && when(at));
  return h("ol.timeline", steps.map(step));
}

/** How much of a limit is taken. */
export function meter(label, used, limit, words) {
  const share = Math.min(1, Number(used) / Number(limit) || 0);
  const tone = share >= 1 ? "bad" : share >= 0.8 ? "warn" : "good";
  const bar = h("div.bar", h(`i.${tone}`, { style: { width: `${share * 100}%` } }));
  return h("div.meter", h("div.spread", h("span", label), h("span.muted", words)), bar);
}

/** An SVG picture that scales to its card, and that a screen reader hears as `label`. */
export function chart(label, width, height, ...children) {
  const attributes = { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label };
  return svg("svg.chart", attributes, children);
}

/** A decimal string as money, exactly. `options` are Intl's, such as {signDisplay: "always"}. */
export function money(amount, currency, options = {}) {
  const places = String(amount).split(".")[1]?.length ?? 0;
  const exact = { minimumFractionDigits: places, maximumFractionDigits: places };
  const coded = /^[A-Z]{3}$/.test(currency ?? "");
  const symbol = coded && { style: "currency", currency, currencyDisplay: "narrowSymbol" };
  const rounded = options.notation || "maximumFractionDigits" in options;
  const format = { ...symbol, ...(rounded ? { minimumFractionDigits: 0 } : exact), ...options };
  return new Intl.NumberFormat("en", format).format(amount).replace("-", "−");
}

/** "2026-12" as "December 2026", or with `short` as "Dec". */
export function month(period, short = false) {
  const parts = short ? { month: "short" } : { month: "long", year: "numeric" };
  return new Date(`${period.slice(0, 7)}-01`).toLocaleString("en", { ...parts, timeZone: "UTC" });
}

/** "2027-01-05" as "Jan 5, 2027". */
export function day(date) {
  return new Date(date.slice(0, 10)).toLocaleString("en", { dateStyle: "medium", timeZone: "UTC" });
}

/** An instant in the reader's zone: the time alone if it is today. */
export function when(instant) {
  const date = new Date(instant);
  const today = date.toDateString() === new Date().toDateString();
  const shown = today ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" };
  return h("time.muted", { datetime: instant }, date.toLocaleString("en", shown));
}

/** The time left until an instant. It keeps itself up to date. */
export function countdown(instant) {
  return h("time.countdown", { datetime: instant, role: "timer" }, timeLeft(instant));
}

function timeLeft(instant) {
  const seconds = Math.ceil((new Date(instant) - Date.now()) / 1000);
  if (seconds <= 0) return "Time is up";
  if (seconds >= 172_800) return `${Math.round(seconds / 86_400)} days left`;
  if (seconds >= 5_400) return `${Math.round(seconds / 3_600)} hours left`;
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} left`;
}

setInterval(() => {
  for (const clock of document.querySelectorAll(".countdown")) {
    clock.textContent = timeLeft(clock.dateTime);
  }
}, 1000);

/** A button that waits for its action and shows why it failed. Kinds: primary, danger, quiet. */
export function button(label, action, kind = "") {
  const element = h(`button.${kind}`, { type: "button" }, label);
  element.addEventListener("click", async () => {
    if (element.ariaDisabled) return;
    const place = element.closest(".actions") ?? element;
    if (place.nextElementSibling?.role === "alert") place.nextElementSibling.remove();
    element.ariaDisabled = "true"; // not `disabled`, which would drop the keyboard's focus
    try {
      await action();
    } catch (error) {
      place.after(failure(error));
    } finally {
      element.ariaDisabled = null;
    }
  });
  return element;
}

export const failure = (error) => h("div.note.bad", { role: "alert" }, error.message);

/** A labelled input. `options` makes it a choice, from values or [value, label] pairs. */
export function field(label, name, value = "", { options, lines, hint, ...attributes } = {}) {
  let input = h(lines ? "textarea" : "input", { name, rows: lines, ...attributes });
  if (options) {
    const pairs = options.map((each) => (Array.isArray(each) ? each : [each, sentence(each)]));
    const choices = pairs.map(([value, words]) => h("option", { value }, words));
    input = h("select", { name, ...attributes }, choices);
  }
  if (input.type === "checkbox") {
    input.checked = Boolean(value);
    return h("label.check", input, h("span", label));
  }
  if (value !== "" || !options) input.value = value;
  return h("label.field", h("span", label), input, hint && h("small.muted", hint));
}

/** Fields and a button that gives `submit` their values by name. A sandbox may forbid <form>. */
export function form(fields, label, submit, ...otherButtons) {
  const root = h("div.form");
  const send = async () => {
    const inputs = [...root.querySelectorAll("[name]")];
    if (!inputs.every((input) => input.reportValidity())) return;
    const valueOf = (input) => (input.type === "checkbox" ? input.checked : input.value.trim());
    const edited = inputs.filter((input) => input.dataset.edited);
    for (const input of edited) delete input.dataset.edited; // so that the next drawing is fresh
    try {
      await submit(Object.fromEntries(inputs.map((input) => [input.name, valueOf(input)])));
    } catch (error) {
      for (const input of edited) input.dataset.edited = "yes";
      throw error;
    }
  };
  const main = button(label, send, "primary");
  root.addEventListener("keydown", ({ key, target, isComposing }) => {
    if (key === "Enter" && target.tagName === "INPUT" && !isComposing) main.click();
  });
  return fill(root, h("div.fields", fields), actions(main, otherButtons));
}

/** A waiting decision's buttons. `answer(answer, counter?)` gives the person's answer. */
export function choices(standing, answer, labels = {}) {
  const { accept = "Accept", decline = "Decline", counter } = labels;
  const offer = field("What to offer instead", "counter", "", { required: true });
  return [
    standing.why_not && h("p", h("strong", standing.why_not)),
    actions(
      !standing.why_not && button(accept, () => answer("accept"), "primary"),
      standing.may_decline !== false && button(decline, () => answer("decline")),
      countdown(standing.expires_at),
    ),
    counter &&
      fold(
        "Counter",
        form(offer, "Offer it", (given) => answer("counter", given.counter)),
      ),
  ];
}
