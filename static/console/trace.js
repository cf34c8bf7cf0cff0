// The trace: the MCP messages that each turn and click really sent, as the host masked them.
import { fill, h, redraw } from "../kit/dom.js";
import { badge, empty } from "../kit/pieces.js";
import { live, traced } from "./server.js";

export function view(page, signal) {
  const list = h("div.stack");
  const draw = () => {
    const entries = traced.map(entry).reverse();
    redraw(
      list,
      entries.length ? entries : empty("Ask something on Home, and its calls show here."),
    );
  };
  const about = "The MCP calls behind each turn and click, newest first. Numbers are masked.";
  page.classList.add("narrow");
  fill(page, h("header", h("h1", "Trace"), h("p.muted", about)), list);
  live.addEventListener("trace", draw, { signal });
  draw();
}

export function exchanges(calls) {
  return h("div.list", calls.map(exchange));
}

function entry({ words, planner, calls }) {
  const title = h("div.spread", h("h2", words), planner && h("span.muted", planner));
  return h(
    "section.panel.card",
    title,
    calls.length ? exchanges(calls) : empty("No call was needed."),
  );
}

function exchange({ as, request, reply, milliseconds }) {
  const failed = reply?.error || reply?.result?.isError;
  const name = h("code", request.method, " ", h("strong", request.params?.name));
  const time = h("span.muted", `${Math.max(1, Math.round(milliseconds))} ms`);
  const marks = h("span.marks", failed && badge("error"), badge(`as ${as}`, "plain"), time);
  const json = (label, value) => [
    h("h3", label),
    h("pre", { tabindex: 0 }, JSON.stringify(value, null, 2)),
  ];
  return h(
    "details.line",
    h("summary", name, marks),
    json("Request", request),
    json("Reply", reply),
  );
}
