// The host's side of MCP Apps: each card is a sandboxed frame that can only post messages here.
import { h } from "../kit/dom.js";
import { sentence } from "../kit/pieces.js";
import { callTool, get, onChange } from "./server.js";
import { speak } from "./speech.js";

/** What cards can ask of the rest of the console. The app fills these in. */
export const wishes = { say: null, show: null, go: null };

const hosted = new WeakMap();
const dark = matchMedia("(prefers-color-scheme: dark)");
const theme = () => (dark.matches ? "dark" : "light");

/**
 * A frame that shows a tool's result on its card. A `quiet` one is not read aloud, and a `fed` one
 * is given its newer results by `deliver`.
 */
export function cardFrame({ card, arguments: args, result }, { quiet, fed } = {}) {
  const src = `/cards/${encodeURIComponent(card)}`;
  const title = `${sentence(card.replaceAll("-", " "))} card`;
  const frame = h("iframe.panel", { src, title, sandbox: "allow-scripts", "data-card": card });
  hosted.set(frame, { args, result, quiet, fed });
  return frame;
}

/** Give a frame a newer result, if it differs from the last one given. */
export function deliver(frame, result) {
  const state = hosted.get(frame);
  if (JSON.stringify(result) === JSON.stringify(state.result)) return;
  state.result = result;
  notify(frame, "ui/notifications/tool-result", result);
}

const METHODS = {
  "ui/initialize": () => ({
    protocolVersion: "2026-01-26",
    hostInfo: { name: "Remit console", version: "1" },
    hostCapabilities: { openLinks: {}, serverTools: {}, message: { text: {} } },
    hostContext: { theme: theme(), displayMode: "inline", locale: navigator.language },
  }),
  "ui/notifications/initialized": (params, frame) => {
    const { args, result } = hosted.get(frame);
    notify(frame, "ui/notifications/tool-input", { arguments: args });
    notify(frame, "ui/notifications/tool-result", result);
    if (hosted.get(frame).quiet) notify(frame, "remit/changed"); // it may be from long ago
  },
  "ui/notifications/size-changed": ({ height }, frame) => {
    if (height > 40) frame.style.height = `${height}px`; // less is a card not yet drawn
  },
  "tools/call": async ({ name, arguments: args }) => (await callTool(name, args)).result,
  "ui/message": ({ content }) => wishes.say(content.map((block) => block.text ?? "").join(" ")),
  "ui/open-link": ({ url }) => wishes.go(url),
  "remit/show": ({ name, arguments: args, words }) => wishes.show(name, args, words),
  "remit/why-not": async ({ id }) => {
    const { why_not, may_decline } = await get(`/console/decisions/${encodeURIComponent(id)}`);
    return { why_not, may_decline };
  },
  "remit/speak": ({ text, lang }, frame) => {
    if (!hosted.get(frame).quiet && isFirstToSay(text, frame)) speak(text, lang);
  },
};

addEventListener("message", async ({ source, data }) => {
  const frame = frames().find((each) => each.contentWindow === source);
  if (!frame || data?.jsonrpc !== "2.0" || !data.method) return;
  const reply = (members) => data.id !== undefined && send(frame, { id: data.id, ...members });
  if (!Object.hasOwn(METHODS, data.method)) {
    return reply({ error: { code: -32601, message: "The console has no such method." } });
  }
  try {
    reply({ result: (await METHODS[data.method](data.params ?? {}, frame)) ?? {} });
  } catch (error) {
    reply({ error: { code: -32603, message: error.message } });
  }
});

// Each read counts toward the person's rate limit, so cards far out of view are left to poll.
onChange(() => {
  for (const frame of frames()) {
    const { top, bottom, height } = frame.getBoundingClientRect();
    const near = height > 0 && bottom > -innerHeight && top < 2 * innerHeight;
    if (near && !hosted.get(frame).fed) notify(frame, "remit/changed");
  }
});

dark.addEventListener("change", () => {
  const context = { theme: theme() };
  for (const frame of frames()) notify(frame, "ui/notifications/host-context-changed", context);
});

// Several cards may be following one call, and each of its lines should be heard once.
const speakers = new Map();

function isFirstToSay(text, frame) {
  if (!speakers.has(text)) {
    speakers.set(text, frame);
    setTimeout(() => speakers.delete(text), 5000);
  }
  return speakers.get(text) === frame;
}

function frames() {
  return [...document.querySelectorAll("iframe")].filter((frame) => hosted.has(frame));
}

function notify(frame, method, params = {}) {
  send(frame, { method, params });
}

// A sandboxed frame's origin has no name, so there is none to address it by.
function send(frame, message) {
  frame.contentWindow?.postMessage({ jsonrpc: "2.0", ...message }, "*");
}
