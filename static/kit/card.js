// A card's side of MCP Apps (2026-01-26): JSON-RPC with the host, through postMessage.
// Methods under `remit/` are the console's own, and no card needs them in order to work.
import { h, redraw } from "./dom.js";
import { actions, button, choices, countdown, failure, note } from "./pieces.js";

/** `console` is true in Remit's console, where a click is the person's own. */
export const host = { console: false, arguments: {} };

const root = document.querySelector("main");
const awaited = new Map();
const barred = new Map(); // by receipt: why this person cannot accept a decision, if they cannot
let lastId = 0;
let render, shown, following, timer, drawnWidth;

/** Start the card. `draw(structuredContent)` returns its nodes, and runs for each new result. */
export async function card(draw) {
  render = draw;
  const { hostInfo, hostContext } = await request("ui/initialize", {
    appInfo: { name: `Remit ${document.title}`, version: "1" },
    appCapabilities: {},
    protocolVersion: "2026-01-26",
  });
  host.console = hostInfo?.name === "Remit console";
  adopt(hostContext);
  send({ method: "ui/notifications/initialized" });
  new ResizeObserver(reportSize).observe(root);
}

/** A tool's structured result. Its failure is thrown, which `button` and `form` then show. */
export async function call(name, args = {}) {
  return structured(await request("tools/call", { name, arguments: args }));
}

/** Draw this result, or the same one again after the card's own state has changed. */
export function update(result = shown) {
  shown = result;
  following = undefined;
  drawnWidth = innerWidth;
  clearTimeout(timer);
  redraw(root, render(result));
  reportSize(); // a frame that is out of view is not observed, and would jump when scrolled to
  poll();
}

/** While drawing: keep the card up to date from a reading tool, until a drawing stops asking. */
export function follow(name, args = {}, seconds = 5) {
  following = { name, args, seconds };
}

/** Read the followed tool now. */
export async function refresh() {
  const asked = following;
  const result = asked && (await call(asked.name, asked.args));
  const stale = following !== asked;
  if (result && !stale && JSON.stringify(result) !== JSON.stringify(shown)) update(result);
}

/** Put words into the conversation as the person's. */
export function ask(text) {
  return request("ui/message", { role: "user", content: [{ type: "text", text }] });
}

/** Show another tool's card. An outside host is asked for it in `words`. */
export function show(name, args, words) {
  return host.console ? request("remit/show", { name, arguments: args, words }) : ask(words);
}

/** Have the console say a line in a language's voice, in turn, if its sound is on. */
export function speak(text, lang = "en") {
  if (host.console) send({ method: "remit/speak", params: { text, lang } });
}

export const openLink = (url) => request("ui/open-link", { url });

/** Where an operation stands: its reasons and, while it is pending, the way to answer it. */
export function decision(standing, labels = {}) {
  const { id, status, digest, link, reasons = [], nobody_holds: vacant } = standing;
  if (status === "refused") return note(reasons.join(" "), "bad");
  if (status !== "pending") return null;
  if (host.console && standing.waits_for) askWhyNot(standing);
  const answer = async (answer, counter) => {
    const result = await call("answer_decision", { id, answer, counter, digest });
    if (following) await refresh();
    else if (shown.id === id) update({ ...shown, ...result });
  };
  const elsewhere = () =>
    actions(
      button("Decide in Remit", () => openLink(link), "primary"),
      countdown(standing.expires_at),
    );
  return h(
    "div.decision",
    reasons.length > 0 && h("p", reasons.join(" ")),
    vacant &&
      h("p.muted", `Nobody else holds the role ${vacant.join(" or ")}. Invite them in Settings.`),
    host.console
      ? choices({ ...standing, ...barred.get(standing.receipt) }, answer, labels)
      : elsewhere(),
  );
}

// A desk's result says which roles a decision waits for, but not whether the viewer can fill one.
async function askWhyNot({ id, receipt }) {
  if (barred.has(receipt)) return;
  barred.set(receipt, {});
  barred.set(receipt, await request("remit/why-not", { id }).catch(() => ({})));
  if (barred.get(receipt).why_not) update();
}

const NOTIFICATIONS = {
  "ui/notifications/tool-input": (params) => (host.arguments = params.arguments ?? {}),
  "ui/notifications/tool-cancelled": () => redraw(root, note("That was cancelled.")),
  "ui/notifications/host-context-changed": adopt,
  "ui/notifications/tool-result": (result) =>
    result.isError ? redraw(root, failure(errorOf(result))) : update(result.structuredContent),
  "remit/changed": () => refresh().catch(() => {}), // the next poll tries again
};

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== "2.0") return;
  if (!data.method) {
    const [resolve, reject] = awaited.get(data.id) ?? [];
    awaited.delete(data.id);
    data.error ? reject?.(new Error(data.error.message)) : resolve?.(data.result);
  } else if (data.id === undefined) {
    NOTIFICATIONS[data.method]?.(data.params ?? {});
  } else if (["ping", "ui/resource-teardown"].includes(data.method)) {
    send({ id: data.id, result: {} });
  } else {
    send({ id: data.id, error: { code: -32601, message: "A card has no such method." } });
  }
});
addEventListener("resize", () => {
  if (shown && innerWidth && innerWidth !== drawnWidth) update(); // charts are drawn to the width
});

function send(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

function request(method, params) {
  return new Promise((resolve, reject) => {
    awaited.set(++lastId, [resolve, reject]);
    send({ id: lastId, method, params });
  });
}

function poll() {
  clearTimeout(timer);
  const again = () => refresh().then(poll, poll);
  if (following) timer = setTimeout(again, following.seconds * 1000);
}

function structured(result) {
  if (result.isError) throw errorOf(result);
  return result.structuredContent;
}

function errorOf(result) {
  return new Error(result.content?.[0]?.text ?? "That failed.");
}

function adopt(context) {
  if (context?.theme) document.documentElement.style.colorScheme = context.theme;
}

function reportSize() {
  const height = Math.ceil(root.getBoundingClientRect().height);
  document.documentElement.style.height = `${height}px`; // some hosts measure this instead
  send({ method: "ui/notifications/size-changed", params: { height } });
}
