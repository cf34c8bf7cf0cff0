// variance_explain: a waterfall of the drivers, which ends at the variance.
import { card, follow } from "../kit/card.js";
import { h, svg } from "../kit/dom.js";
import { badge, chart, demoMark, figures, fold, heading, money, month } from "../kit/pieces.js";
import { accountName, chartWidth, citedRows, clipped, effectTone, notes, scale, signed } from "./_books.js";

const STEP = 38;

card((result) => {
  const { account, period, against, currency, effect, drivers, year_to_date: year } = result;
  follow("variance_explain", { account, period, against }, 60);
  const verdict = effect !== "neither" && badge(effect);
  return [
    heading(accountName(account), `${month(period)} against ${result.base_name}`, verdict, demoMark(result.demo)),
    figures(
      ["Variance", signed(result.variance, currency), result.percent && `${result.percent}%`],
      ["Actual", money(result.actual, currency), `against ${money(result.base, currency)}`],
    ),
    drivers.length > 0 && waterfall(result),
    drivers.length > 0 && fold("The rows behind each driver", drivers.map((each) => evidence(each, currency))),
    notes([
      result.accrued && `The actual holds ${money(result.accrued, currency)} that only Remit has so far.`,
      `Since ${month(year.first)}: ${money(year.actual, currency)}` +
        (year.base ? ` against ${money(year.base, currency)}.` : "."),
      ...result.notes,
    ]),
  ];
});

function waterfall({ drivers, variance, effect, currency }) {
  let reached = 0;
  const steps = drivers.map(({ name, kind, amount }) => {
    const from = reached;
    reached += Number(amount);
    const sameWay = Number(amount) > 0 === Number(variance) > 0;
    const tone = effect === "neither" ? "accent" : sameWay === (effect === "favourable") ? "good" : "bad";
    const vendor = kind !== "base" && kind !== "remainder";
    const label = vendor ? `${name} · ${kind.replace("_", "-")}` : name;
    return { label, amount, from, to: reached, tone: vendor ? tone : "plain" };
  });
  steps.push({ label: "Variance", amount: variance, from: 0, to: Number(variance), tone: effectTone(effect) });
  const width = chartWidth();
  const x = scale(steps.map((step) => step.to), 1, width - 2);
  const draw = ({ label, amount, from, to, tone }, index) => {
    const [y, figure] = [index * STEP, signed(amount, currency)];
    const bar = { x: x(Math.min(from, to)), y: y + 20, width: Math.max(2, Math.abs(x(to) - x(from))), height: 12 };
    return [
      svg("text", { x: 0, y: y + 14 }, clipped(label, width - 8 * figure.length)),
      svg("text", { x: width, y: y + 14, "text-anchor": "end" }, figure),
      svg(`rect.${tone}`, { ...bar, rx: 2 }),
    ];
  };
  const spoken = steps.map((step) => `${step.label} ${signed(step.amount, currency)}`).join(", ");
  return chart(spoken, width, steps.length * STEP, steps.map(draw));
}

function evidence({ name, words, rows, row_count: count }, currency) {
  const more = count > rows.length ? ` These are the largest ${rows.length} of ${count} rows.` : "";
  return h("div.stack", h("p", h("strong", name), `: ${words}.${more}`), citedRows(rows, currency));
}
