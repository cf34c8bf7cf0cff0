// What the books' cards share.
import { call, host, openLink } from "../kit/card.js";
import { h } from "../kit/dom.js";
import { button, day, money, table } from "../kit/pieces.js";

const EFFECT_TONES = { favourable: "good", unfavourable: "bad", neither: "plain" };

export const STAGE_TONES = { exported: "good", in_books: "good" }; // the kit knows the others

export const effectTone = (effect) => EFFECT_TONES[effect];
export const chartWidth = () => Math.max(280, Math.min(innerWidth, 720) - 40);
export const signed = (amount, currency) => money(amount, currency, { signDisplay: "exceptZero" });
export const compact = (amount, currency) =>
  money(amount, currency, { notation: "compact", maximumSignificantDigits: 3 });

/** An account's path. Its last two levels are enough to tell repeated names apart. */
export const accountName = (path, levels = 2) => path.split(":").slice(-levels).join(" › ");

/** Text cut to fit a width in a chart, where nothing wraps. */
export function clipped(text, width) {
  const letters = [...text];
  const room = Math.floor(width / 6.6);
  return letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : text;
}

/** Turns values into positions from `start` to `end`. Zero is always on the scale. */
export function scale(values, start, end) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  return (value) => start + ((value - low) / (high - low || 1)) * (end - start);
}

export const notes = (lines) => lines.some(Boolean) && h("p.muted", lines.filter(Boolean).join(" "));

/** The ledger rows that a figure rests on. */
export function citedRows(cited, currency) {
  const line = ({ date, memo, file, row, amount }) => [
    [`${day(date)} ${memo}`, h("div.muted", `${file}, line ${row}`)],
    money(amount, currency),
  ];
  return cited.length > 0 && table(["Row", ">Amount"], cited.map(line));
}

/** Only the console's clicks are the person's own, so other hosts get no such button. */
export const personal = (label, action, kind) => host.console && button(label, action, kind);

export async function download(tool, args) {
  const result = await call(tool, args);
  if (!result.link) throw new Error(result.summary);
  await openLink(result.link);
}
