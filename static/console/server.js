// Everything that the console asks of the server, and the signal that something has changed.
import { key } from "./key.js";

const RETRY_MS = 1500;
const CHANGES_MS_MIN = 1000; // a burst of records is one change
const TRACED_MAX = 200;
const SAVING_MS = 60_000; // that a download is kept for the browser to save

/** The turns and clicks of this page, oldest first, each with the MCP calls that it made. */
export const traced = [];
/** Events: `change` when the log has grown, `connection` with a boolean, `trace` and `session`. */
export const live = new EventTarget();
export const session = await get("/console/session");

/** Read the session again, as when a demo desk has become real. */
export async function renewSession() {
  Object.assign(session, await get("/console/session"));
  live.dispatchEvent(new Event("session"));
}

export function get(path) {
  return request(path, {});
}

export function post(path, body = {}) {
  if (body instanceof FormData) return request(path, { method: "POST", body });
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(body) });
}

/** One MCP call with the person's token. The whole answer: `result`, `cards` and `trace`. */
export async function callTool(name, args = {}, words = "", kept = false) {
  const background = !words && session.reads.includes(name);
  const answer = await post("/console/call", { name, arguments: args, background, kept });
  if (!background) trace(words || `Your click: ${name}`, answer);
  return answer;
}

/** A tool's structured result. Its failure is thrown. */
export async function tool(name, args = {}) {
  const { result } = await callTool(name, args);
  if (result.isError) throw new Error(result.content[0].text);
  return result.structuredContent;
}

export function trace(words, { planner, trace: calls }) {
  traced.push({ words, planner, calls });
  traced.splice(0, traced.length - TRACED_MAX);
  live.dispatchEvent(new Event("trace"));
}

/** Run `update` after each change until `signal` aborts. If it fails, the next change retries. */
export function onChange(update, signal) {
  live.addEventListener("change", () => Promise.resolve(update()).catch(() => {}), { signal });
}

/** Save what this server has at a path, under the name that it gives. */
export async function download(path) {
  const reply = await send(path, {});
  const name = /filename="([^"]*)"/.exec(reply.headers.get("Content-Disposition"))?.[1] ?? "";
  const href = URL.createObjectURL(await reply.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}

async function request(path, options) {
  return (await send(path, options)).json();
}

async function send(path, options) {
  const headers = { ...options.headers, "Remit-Key": key() };
  const reply = await fetch(path, { ...options, headers, mode: "same-origin" }).catch(() => {
    throw new Error("Remit cannot be reached. Is the server running?");
  });
  if (reply.ok) return reply;
  const next = location.pathname + location.search;
  if (reply.status === 401) location.replace(`/signin?${new URLSearchParams({ next })}`);
  const body = await reply.json().catch(() => ({ error: `The server answered ${reply.status}.` }));
  throw new Error(body.error);
}

let source, retry, pause, missed;

// A browser allows six connections to a server, so only a tab that is showing holds one open.
function listen() {
  source?.close();
  clearTimeout(retry);
  if (document.hidden) return;
  source = new EventSource("/console/events");
  source.onopen = () => live.dispatchEvent(new CustomEvent("connection", { detail: true }));
  source.onmessage = changed;
  source.onerror = () => {
    source.close();
    live.dispatchEvent(new CustomEvent("connection", { detail: false }));
    retry = setTimeout(reconnect, RETRY_MS);
  };
}

async function reconnect() {
  try {
    await renewSession();
    listen();
  } catch {
    retry = setTimeout(reconnect, RETRY_MS);
  }
}

function changed() {
  missed = Boolean(pause);
  if (missed) return;
  live.dispatchEvent(new Event("change"));
  pause = setTimeout(() => {
    pause = undefined;
    if (missed) changed();
  }, CHANGES_MS_MIN);
}

document.addEventListener("visibilitychange", listen);
listen();
