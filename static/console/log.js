// The log: search it, read one operation's story, and verify the chain.
import { fill, h, redraw } from "../kit/dom.js";
import { actions, button, empty, failure, note } from "../kit/pieces.js";
import { recordLine } from "../kit/records.js";
import { onChange, post, tool } from "./server.js";

const PAGE_RECORDS = 40;

export async function view(page, signal) {
  const id = new URLSearchParams(location.search).get("id") ?? undefined;
  const list = h("div.panel.card");
  const verdict = h("div", { role: "status" });
  const input = h("input", {
    type: "search",
    "aria-label": "Search the log",
    placeholder: "A vendor, person, amount or rule",
  });
  let records = [];
  let query, paged;

  const load = async (cursor) => {
    const found = await tool("audit_trail", { id, query, cursor, limit: PAGE_RECORDS });
    records = cursor ? [...records, ...found.records] : found.records;
    paged = Boolean(cursor);
    const story = (record) =>
      !id &&
      record.id &&
      h("p", h("a", { href: `/log?id=${record.id}` }, "This operation's whole story"));
    const none = found.cursor ? "No match so far." : "No record matches.";
    redraw(
      list,
      records.length
        ? h(
            "div.list",
            records.map((record) => recordLine(record, story(record))),
          )
        : empty(none),
      found.cursor && actions(button("Look further back", () => load(found.cursor))),
    );
  };
  const search = (event) => {
    event.preventDefault();
    query = input.value.trim() || undefined;
    load().catch((error) => fill(list, failure(error)));
  };
  const about = id
    ? ["One operation, oldest record first. ", h("a", { href: "/log" }, "Show the whole log")]
    : "Every request, verdict and outcome, each record chained to the one before.";
  const title = h("div", h("h1", "Log"), h("p.muted", about));
  page.classList.add("narrow");
  fill(
    page,
    h("header.spread", title, actions(button("Verify", () => verify(verdict)))),
    verdict,
    !id && h("form.composer", { role: "search", onsubmit: search }, input, h("button", "Search")),
    list,
  );
  await load();
  onChange(() => paged || load(), signal);
}

async function verify(place) {
  fill(place, note("Checking every record…"));
  const { holds, records, head, cause } = await post("/console/verify").finally(() => fill(place));
  if (!holds)
    return fill(place, note([h("strong", "The log does not hold: "), `${cause}.`], "bad"));
  const words = ` All ${records.toLocaleString("en")} records match their hashes. Keep this receipt to prove later that none was cut or rewritten: `;
  fill(place, note([h("strong", "The log holds."), words, h("code", head)], "good"));
}
