// morning_briefing: the day's points, the most pressing first. Each opens its own card.
import { card, follow, show } from "../kit/card.js";
import { h } from "../kit/dom.js";
import { button, demoMark, heading, month, timeline } from "../kit/pieces.js";

const TONES = { locked_month_changed: "bad", blocked: "bad", progress: "plain", cash: "plain", export: "live" };

card(({ period, company, demo, points }) => {
  follow("morning_briefing", { period }, 60);
  const point = ({ kind, words, tool, arguments: args }) => {
    const open = button("Open", () => show(tool, args, `Tell me more: ${words}`), "quiet");
    return { words: [words, " ", h("span.right", open)], tone: TONES[kind] ?? "warn" };
  };
  const subtitle = [company, month(period)].filter(Boolean).join(" · ");
  return [heading("Briefing", subtitle, demoMark(demo)), timeline(points.map(point))];
});
