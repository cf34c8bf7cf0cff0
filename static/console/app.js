// The console's frame: navigation, the connection, and where an opened card goes.
import { fill, h } from "../kit/dom.js";
import { failure, sentence } from "../kit/pieces.js";
import { cardFrame, wishes } from "./frames.js";
import { addOpened, arrive, home, say } from "./home.js";
import { icon } from "./icons.js";
import { needsCount } from "./needs.js";
import { callTool, download, live, session } from "./server.js";
import { soundButton } from "./speech.js";

// Each view is a module whose `view(page, signal)` fills the page, and is loaded when first shown.
const MODULES = {
  books: "desks",
  payments: "desks",
  calls: "desks",
  log: "log",
  trace: "trace",
  settings: "settings",
  decisions: "decision",
};

const main = document.querySelector("main");
const nav = document.querySelector("nav");
const dialog = h("dialog", { "aria-label": "Details", onclose: () => dialog.open || fill(dialog) });
let leaving = new AbortController();

const tab = (name) => {
  const href = name === "home" ? "/" : `/${name}`;
  return h("a", { href }, icon(name), h("span", sentence(name)), name === "home" && needsCount);
};
fill(nav, ["home", ...Object.keys(session.desks), "log", "trace", "settings"].map(tab));
fill(document.querySelector(".corner"), h("span.muted", sentence(session.person)), soundButton);
fill(main, home);
document.body.append(dialog);

wishes.say = (text) => {
  go("/");
  say(text);
};
wishes.go = go;
wishes.show = async (name, args, words) => {
  const answer = await callTool(name, args, words, !home.hidden);
  if (answer.result.isError) throw new Error(answer.speech);
  if (!home.hidden) return addOpened(answer);
  show(answer.speech, answer.cards.map((card) => cardFrame(card)));
};

addEventListener("popstate", route);
addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.metaKey || event.ctrlKey || event.shiftKey || !isView(link)) return;
  event.preventDefault();
  go(link.href);
});
dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
live.addEventListener("connection", ({ detail: connected }) => {
  fill(document.querySelector(".offline"), !connected && "Remit cannot be reached. Trying again…");
});
const wanted = new URLSearchParams(location.search).get("download"); // a link opened from outside
if (wanted) history.replaceState(null, "", "/");
route();
if (wanted) go(wanted);
performance.mark("usable");

function show(words, content) {
  const close = h(
    "button.round",
    { "aria-label": "Close", onclick: () => dialog.close() },
    icon("close"),
  );
  fill(dialog, h("div.spread", h("p.speech", words), close), content);
  if (!dialog.open) dialog.showModal();
}

/** Open a view or a download. Links name the public address, so only their path is used. */
function go(address) {
  const { pathname, search } = new URL(address, location);
  const url = Object.assign(new URL(location.origin), { pathname, search });
  if (!isView(url)) return download(url).catch((error) => show("", failure(error)));
  if (url.href !== location.href) history.pushState(null, "", url);
  route();
  if (home.hidden) main.focus();
}

function isView({ pathname }) {
  const [, name, more] = pathname.split("/");
  return name === "" || (Object.hasOwn(MODULES, name) && Boolean(more) === (name === "decisions"));
}

async function route() {
  const name = location.pathname.split("/")[1];
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  dialog.close();
  document.title = name ? `${sentence(name)} · Remit` : "Remit";
  for (const link of nav.children) link.ariaCurrent = link.pathname === `/${name}` ? "page" : null;
  main.querySelector(".page")?.remove();
  home.hidden = name !== ""; // kept, so that a call in progress is still heard
  if (!name) return arrive();
  const page = main.appendChild(h("div.page"));
  try {
    const { view } = await import(`./${MODULES[name]}.js`);
    if (!signal.aborted) await view(page, signal);
  } catch (error) {
    fill(page, h("h1", "That cannot be shown"), failure(error));
  }
}
