// Elements from arguments. Strings only ever become text nodes, so markup in a memo stays text.

/** h("p.muted", {title: "…"}, "text", node, [more]). The attributes may be left out. */
export function h(name, ...rest) {
  return build((tag) => document.createElement(tag || "div"), name, rest);
}

/** The same, for SVG. */
export function svg(name, ...rest) {
  return build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), name, rest);
}

/** Replace an element's children. Nested lists are flattened, and empty values are skipped. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

const TAP_MS_MAX = 300; // from a finger's release to its click
const postponed = new Map();
let pressed = null;
let releasing;

/** Draw again without losing a click, what was typed or unfolded, the focus or a scrolled place. */
export function redraw(root, ...children) {
  // A button that is replaced between its press and its release is never clicked.
  if (root.contains(pressed)) return void postponed.set(root, children);
  postponed.delete(root);
  const keyOf = (node) => `${node.tagName} ${node.name || node.dataset.key || labelOf(node)}`;
  const stateful = () => root.querySelectorAll("input,textarea,select,details,button,[data-key]");
  const before = new Map();
  for (const node of stateful()) {
    const { value, checked, open, scrollTop, selectionStart, selectionEnd } = node;
    const atEnd = node.scrollHeight - scrollTop - node.clientHeight < 24;
    const focused = node === document.activeElement;
    const { edited } = node.dataset;
    const selection = [selectionStart, selectionEnd];
    before.set(keyOf(node), { value, checked, open, scrollTop, atEnd, focused, edited, selection });
  }
  fill(root, children);
  for (const node of stateful()) {
    const was = before.get(keyOf(node));
    const follows = node.classList.contains("scroll") && (was?.atEnd ?? true);
    if (follows) node.scrollTop = node.scrollHeight;
    if (!was) continue;
    if (!follows) node.scrollTop = was.scrollTop;
    if (node.tagName === "DETAILS") node.open = was.open;
    if (was.edited) {
      Object.assign(node, { value: was.value, checked: was.checked }).dataset.edited = "yes";
    }
    if (was.focused) node.focus({ preventScroll: true });
    if (was.focused && was.selection[0] != null) node.setSelectionRange(...was.selection);
  }
}

document.addEventListener("input", ({ target }) => (target.dataset.edited = "yes"));
for (const [type, listener] of Object.entries({
  pointerdown: ({ target, button }) => button === 0 && press(target),
  keydown: ({ target, key }) => key === " " && press(target),
  pointerup: () => release(TAP_MS_MAX),
  keyup: () => release(0),
  click: () => release(0),
  pointercancel: () => release(0),
  blur: ({ target }) => target === window && release(0),
})) {
  addEventListener(type, listener, { capture: true });
}

function press(target) {
  clearTimeout(releasing);
  pressed = target.closest("button, summary, a, .check");
  if (!pressed) release(0);
}

function release(milliseconds) {
  clearTimeout(releasing);
  releasing = setTimeout(() => {
    pressed = null;
    for (const [root, children] of [...postponed]) redraw(root, children);
  }, milliseconds);
}

const isPresent = (value) => value != null && value !== false && value !== "";
const labelOf = (node) => (node.querySelector("summary") ?? node).textContent;

function build(create, name, rest) {
  const [tag, ...classes] = name.split(".");
  const element = create(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(element.style, value);
    else element.setAttribute(key, value === true ? "" : value);
  }
  element.classList.add(...classes.filter(Boolean));
  return fill(element, rest);
}
