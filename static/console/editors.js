// A form for any setting, built from its JSON Schema, so that a desk's new setting needs no page.
import { fill, h } from "../kit/dom.js";
import { actions, button, field, sentence } from "../kit/pieces.js";

/** The inputs for a value as `node`, and `read()`, which gives what they hold now. */
export function editor(label, schema, value) {
  if (schema.items?.enum) return ticks(label, schema.items.enum, value ?? []);
  if (schema.items) return list(label, schema.items, value ?? []);
  if (schema.properties) return record(label, schema, value ?? {});
  if (schema.type === "object") return mapping(label, schema.additionalProperties, value ?? {});
  return single(label, schema, value);
}

const group = (label, ...children) => h("fieldset.stack", h("legend", label), children);

function single(label, schema, value) {
  const type = { boolean: "checkbox", integer: "number" }[schema.type] ?? schema.format;
  const options = schema.enum && (value ? schema.enum : [["", "The default"], ...schema.enum]);
  const node = field(label, "value", value ?? "", { type, options });
  const input = node.querySelector("[name]");
  const read = () => {
    if (type === "checkbox") return input.checked;
    return type === "number" && input.value ? Number(input.value) : input.value.trim();
  };
  return { node, read };
}

function ticks(label, names, chosen) {
  const boxes = names.map((name) =>
    single(sentence(name), { type: "boolean" }, chosen.includes(name)),
  );
  const node = group(
    label,
    h(
      "div.marks",
      boxes.map((box) => box.node),
    ),
  );
  return { node, read: () => names.filter((name, index) => boxes[index].read()) };
}

function list(label, schema, values) {
  const items = new Set();
  const place = h("div.stack");
  const add = (value) => {
    const item = editor(schema.properties ? "" : label, schema, value);
    const remove = () => {
      items.delete(item);
      line.remove();
    };
    const line = h("div.item", item.node, button("Remove", remove, "danger"));
    items.add(item);
    place.append(line);
  };
  values.forEach(add);
  const node = group(label, place, actions(button("Add one", () => add())));
  return { node, read: () => [...items].map((item) => item.read()) };
}

/** Empty fields are left out, and so take their defaults. */
function record(label, { properties, required = [] }, value) {
  const parts = Object.entries(properties).map(([name, schema]) => {
    const make = schema.properties && !required.includes(name) ? optional : editor;
    return [name, make(sentence(name), schema, value[name])];
  });
  const fields = h(
    "div.fields",
    parts.map(([, part]) => part.node),
  );
  const read = () => {
    const given = parts.map(([name, part]) => [name, part.read()]);
    return Object.fromEntries(given.filter(([, each]) => each !== ""));
  };
  return { node: label ? group(label, fields) : fields, read };
}

function optional(label, schema, value) {
  const used = single(label, { type: "boolean" }, Boolean(value));
  const inner = editor("", schema, value);
  const place = h("div", value && inner.node);
  used.node.addEventListener("change", () => fill(place, used.read() && inner.node));
  return {
    node: h("fieldset.stack", used.node, place),
    read: () => (used.read() ? inner.read() : ""),
  };
}

function mapping(label, schema, values) {
  const pair = { properties: { name: { type: "string" }, value: schema } };
  const pairs = list(
    label,
    pair,
    Object.entries(values).map(([name, value]) => ({ name, value })),
  );
  const entry = ({ name = "", value = "" }) => [name, value];
  return { node: pairs.node, read: () => Object.fromEntries(pairs.read().map(entry)) };
}
