// A desk's page: its reading tools, each on its card, kept up to date.
import { fill, h } from "../kit/dom.js";
import { actions, button, demoMark, failure, note, section } from "../kit/pieces.js";
import { cardFrame, deliver, wishes } from "./frames.js";
import { icon } from "./icons.js";
import { callTool, onChange, post, renewSession, session } from "./server.js";

const PAGES = {
  books: {
    title: "Books",
    about: "The month being closed, computed from your ledger.",
    columns: [
      ["close_status", "check_books", "list_entries"],
      ["top_variances", "cash_runway", "describe_books"],
    ],
    top: dropZone,
  },
  payments: {
    title: "Payments",
    about: "Nothing is sent until you confirm it, and nothing is sent twice.",
    columns: [
      ["get_spending", "list_transactions", "payment_statement"],
      ["find_transaction_capabilities", "list_recipients"],
    ],
    top: paymentBox,
  },
  calls: {
    title: "Calls",
    about: "The assistant agrees to nothing outside the mandate that you confirm.",
    columns: [["list_history"]],
    top: errandBox,
    opens: "get_job_status",
  },
};

// In the demo: a sentence to draft a call from, or the scene of a call that comes in.
const CALL_SCENES = {
  "A return in Japanese":
    "Call Sakura Denki in Japanese and return my rice cooker for a full refund, no store credit",
  "A cancellation fee": "Call Streamly Plus and cancel my subscription",
  "A flight in Spanish":
    "Call Aerolinea Condor in Spanish and move my flight to Friday, up to 80 dollars",
  "A delivery window": "Call Parcel Hop and move my delivery to tomorrow between 2 and 4",
  "A late refund": "Call Northwind Outfitters and chase my refund",
  "A scam rings you": { scene: "scam" },
  "A stranger rings you": { scene: "unknown" },
};

export function view(page, signal) {
  const desk = location.pathname.slice(1);
  if (!session.desks[desk])
    throw new Error(`The ${desk} desk is off, or your role does not reach it.`);
  const { title, about, columns, top, opens } = PAGES[desk];
  const id = new URLSearchParams(location.search).get("id");
  const mark = h("span", demoMark(session.desks[desk].demo));
  const column = (tools) =>
    h(
      "div.column",
      tools.map((name) => slot(name, {}, signal)),
    );
  fill(
    page,
    h("header", h("div.marks", h("h1", title), mark), h("p.muted", about)),
    id && opens ? slot(opens, { id }, signal) : top?.(mark),
    h("div.columns", columns.map(column)),
  );
  page.classList.toggle("narrow", columns.length === 1);
}

function slot(name, args, signal) {
  const place = h("div.slot");
  const load = async () => {
    const { cards, result, speech } = await callTool(name, args);
    const frame = place.querySelector("iframe");
    if (result.isError || !cards.length) fill(place, h("p.panel.card.muted", speech));
    else if (frame) deliver(frame, result);
    else fill(place, cardFrame(cards[0], { fed: true }));
  };
  load().catch((error) => fill(place, failure(error)));
  onChange(load, signal);
  return place;
}

function dropZone(mark) {
  const outcome = h("div.stack", { role: "status" });
  const upload = async (files) => {
    if (!files.length) return;
    const body = new FormData();
    for (const file of files) body.append("file", file);
    fill(outcome, note(`Reading ${[...files].map((file) => file.name).join(", ")}…`));
    try {
      const { summary, proved = [], warnings = [] } = await post("/books/import", body);
      const proofs = h(
        "ul",
        proved.map((words) => h("li", words)),
      );
      fill(
        outcome,
        note([h("strong", summary), proofs], "good"),
        warnings.map((words) => note(words, "warn")),
      );
      await renewSession();
      fill(mark, demoMark(session.desks.books.demo));
    } catch (error) {
      fill(outcome, failure(error));
    }
    chooser.value = "";
  };
  const chooser = h("input.unseen", {
    type: "file",
    multiple: true,
    onchange: () => upload(chooser.files),
  });
  const hover = (over) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", over);
    if (event.type === "drop") upload(event.dataTransfer.files);
  };
  const zone = h(
    "label.drop",
    { ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) },
    icon("upload"),
    h("strong", "Drop your exports here, or choose files"),
    h("span.muted", "Ledger, account list, budget and checklist, in any order"),
    chooser,
  );
  return h("div.stack", zone, outcome);
}

/** One line to type in. If `act` fails, its cause shows and the words stay. */
function composer(label, placeholder, verb, act) {
  const input = h("input", { "aria-label": label, placeholder, required: true });
  const problem = h("div");
  const onsubmit = async (event) => {
    event.preventDefault();
    fill(problem);
    try {
      await act(input.value);
    } catch (error) {
      fill(problem, failure(error));
    }
  };
  return [h("form.composer", { onsubmit }, input, h("button.primary", verb)), problem];
}

function paymentBox() {
  const example = "Send 500 naira airtime to 0803 000 0001";
  return composer("What to pay, and whom", example, "Prepare it", wishes.say);
}

function errandBox() {
  const example = "Call my gym and cancel my membership. No fees.";
  const draft = (request) => wishes.show("draft_task", { request }, "Draft a call");
  const play = (label, scene) =>
    typeof scene === "string"
      ? wishes.show("draft_task", { request: scene }, label)
      : wishes.show("simulate_call", scene, label);
  const scenes = Object.entries(CALL_SCENES).map(([label, scene]) =>
    button(label, () => play(label, scene), "chip"),
  );
  return [
    composer("What the call should do", example, "Draft the call", draft),
    session.desks.calls.demo && section("Try a scene", actions(scenes)),
  ];
}
