// get_spending: how much of each limit is taken.
import { card, follow } from "../kit/card.js";
import { h } from "../kit/dom.js";
import { demoMark, empty, figures, heading, meter, money } from "../kit/pieces.js";

card(({ limits, held, currency, demo }) => {
  follow("get_spending", {}, 30);
  const running = limits.filter((limit) => limit.used !== undefined);
  const lefts = running.filter((limit) => limit.currency).map((limit) => limit.left);
  const least = lefts.sort((a, b) => a - b)[0];
  return [
    heading("Spending", "Pending and unknown payments count", demoMark(demo)),
    figures(least && ["Left to spend", money(least, currency)], ["Held", money(held, currency)]),
    running.map(gauge),
    limits.filter((limit) => !running.includes(limit)).map(({ words }) => h("p.muted", words)),
    limits.length === 0 && empty("No limit is set."),
  ];
});

function gauge({ words, used, limit, currency }) {
  return meter(words, used, limit, `${currency ? money(used, currency) : used} used`);
}
