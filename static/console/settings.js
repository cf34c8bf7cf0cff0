// Settings: limits with a preview, standing rules, and preferences. Access is in people.js.
import { fill, h } from "../kit/dom.js";
import {
  actions,
  button,
  field,
  fold,
  form,
  note,
  section,
  sentence,
  table,
  when,
} from "../kit/pieces.js";
import { isOn, limitOf, ruleWords, verdictBadge } from "../kit/records.js";
import { editor } from "./editors.js";
import { accessPanels } from "./people.js";
import { get, session, tool } from "./server.js";

const isOwner = session.roles.includes("owner");

export async function view(page) {
  const [{ kinds, settings: declared }, current, access] = await Promise.all([
    get("/console/settings"),
    tool("get_settings"),
    accessPanels(),
  ]);
  const panel = (title, about, draw) => {
    const body = h("div.stack");
    const saved = h("div", { role: "status" });
    const save = async (change) => {
      const { summary } = await tool("update_settings", change);
      fill(body, draw(await tool("get_settings"), save));
      fill(saved, note(summary, "good")).scrollIntoView({ block: "nearest" });
    };
    fill(body, draw(current, save));
    return h("section.panel.card", h("div", h("h2", title), h("p.muted", about)), saved, body);
  };
  const byDesk = (rules, line) =>
    Object.keys(session.desks).map((desk) => {
      const lines = rules.filter((rule) => kinds[rule.kind] === desk).map(line);
      return lines.length > 0 && section(desk, h("div.list", lines));
    });
  const limits = ({ rules }, save) => {
    const limited = rules.filter((rule) => isOn(rule) && limitOf(rule) != null);
    return byDesk(limited, (rule) => ruleLine(rule, limitEditor(rule, save)));
  };
  const standing = ({ rules }, save) => [
    byDesk(
      rules.filter((rule) => !isOn(rule) || limitOf(rule) == null),
      (rule) =>
        ruleLine(rule, isOwner ? ruleEditor(rule, save) : h("pre", JSON.stringify(rule, null, 2))),
    ),
    isOwner && fold("Add a rule", newRule(Object.keys(kinds), save)),
  ];
  page.classList.add("narrow");
  fill(
    page,
    h("header", h("h1", "Settings"), h("p.muted", "Every change here is written to the log.")),
    panel(
      "Limits",
      "Open one to change it. An assistant can lower a limit, but never raise it.",
      limits,
    ),
    panel(
      "Standing rules",
      "Refusing beats asking, and asking beats allowing. With no rule, the answer is no.",
      standing,
    ),
    panel("Preferences", "", ({ settings }, save) => preferences(declared, settings, save)),
    access,
  );
}

function ruleLine(rule, inside) {
  const mark = isOn(rule) ? verdictBadge(rule.verdict) : h("span.badge.plain", "Off");
  return h("details.line", h("summary", h("span", ruleWords(rule)), h("span.marks", mark)), inside);
}

/** Fields whose change is tried on past requests first, and only then offered for saving. */
function previewed(fields, changeOf, save, ...otherButtons) {
  const outcome = h("div.stack", { role: "status" });
  const preview = async (given) => {
    fill(outcome);
    const change = changeOf(given);
    const { summary, differences = [] } = await tool("preview_settings", change);
    const line = ({ title, at, before, after }) => [
      title,
      when(at),
      verdictBadge(before),
      verdictBadge(after),
    ];
    fill(
      outcome,
      note(summary),
      differences.length > 0 &&
        table(["Request", "When", "Before", "After"], differences.map(line)),
      actions(button("Save this change", () => save(change), "primary")),
    );
  };
  const inputs = form(fields, "Preview", preview, otherButtons);
  inputs.querySelector(".primary").classList.remove("primary");
  return h("div.stack", { oninput: () => fill(outcome) }, inputs, outcome);
}

function limitEditor(rule, save) {
  const label =
    rule.over == null ? "How many" : `Limit${rule.currency ? ` in ${rule.currency}` : ""}`;
  const input = field(label, "limit", limitOf(rule), { required: true, inputmode: "decimal" });
  return [
    previewed(input, ({ limit }) => ({ limits: { [rule.id]: limit } }), save),
    isOwner && fold("Edit the whole rule", ruleEditor(rule, save)),
  ];
}

function ruleEditor(rule, save) {
  const input = field("The rule, as data", "rule", JSON.stringify(rule, null, 2), {
    lines: 9,
    spellcheck: "false",
  });
  const flipped = { rules: [{ ...rule, enabled: !isOn(rule) }] };
  const flip = button(isOn(rule) ? "Turn off" : "Turn on", () => save(flipped));
  return previewed(input, (given) => ({ rules: [JSON.parse(given.rule)] }), save, flip);
}

function newRule(kinds, save) {
  const fields = [
    field("Remit should", "verdict", "", {
      options: [
        ["deny", "Refuse"],
        ["ask", "Ask first"],
      ],
    }),
    field("For each", "kind", "", { options: kinds }),
    field("With", "counterparty", "", { placeholder: "Anyone", hint: "As the log names them" }),
    field("Over", "over", "", { placeholder: "Any amount", inputmode: "decimal" }),
  ];
  const changeOf = ({ verdict, kind, counterparty, over }) => {
    const scope = [kind, counterparty && `with ${counterparty}`, over && "over {limit}"];
    const reason = `Any ${scope.filter(Boolean).join(" ")} ${verdict === "deny" ? "is refused" : "waits for a person"}.`;
    const rule = { id: `own.${Date.now().toString(36)}`, kind, verdict, reason };
    if (counterparty) rule.when = { counterparty: [counterparty] };
    if (over) rule.over = over;
    return { rules: [rule] };
  };
  return previewed(fields, changeOf, save);
}

function preferences(declared, values, save) {
  const line = ({ name, words, schema }) => {
    const { node, read } = editor(sentence(name), schema, values[name]);
    const label = h("span.stack", h("span", sentence(name)), h("span.muted", words));
    const submit = () => save({ settings: { [name]: read() } });
    const summary = h("summary", label, h("span.marks", brief(values[name])));
    return h("details.line", summary, form(node, "Save", submit));
  };
  return [...new Set(declared.map(({ desk }) => desk))].map((desk) => {
    const lines = declared.filter((setting) => setting.desk === desk).map(line);
    return section(desk === "gate" ? "General" : desk, h("div.list", lines));
  });
}

function brief(value) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (value == null || value === "") return "Not set";
  return typeof value === "object" ? Object.keys(value).length || "None" : value;
}
