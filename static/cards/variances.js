// top_variances: a bar for each account, to the right when it is above its base.
import { card, follow, host, show } from "../kit/card.js";
import { h, svg } from "../kit/dom.js";
import { button, chart, demoMark, empty, fold, heading, money, month, table } from "../kit/pieces.js";
import { accountName, chartWidth, effectTone, notes, scale, signed } from "./_books.js";

card((result) => {
  const { period, against, variances, unbudgeted, currency, materiality } = result;
  follow("top_variances", { period, against, limit: host.arguments.limit }, 60);
  const width = chartWidth();
  const x = scale(variances.map((each) => Number(each.variance)), 1, width - 1);
  const limits = `Material is over ${money(materiality.amount, currency)} and ${materiality.percent}%.`;
  const left = unbudgeted.map((each) => [each.account, money(each.actual, currency)]);
  return [
    heading("Largest variances", `${month(period)} against ${result.base_name}`, demoMark(result.demo)),
    variances.length === 0 && empty(result.summary),
    variances.map((each) => line(each, result, x, width)),
    variances.length > 0 && fold("Month and year to date", figuresTable(variances, currency)),
    left.length > 0 && fold("Not in the budget", table(["Account", ">Actual"], left)),
    notes([...result.notes, limits]),
  ];
});

function line(each, { period, against, currency }, x, width) {
  const { account, variance, effect, material } = each;
  const explain = () => show("variance_explain", { account, period, against }, `Explain ${account}`);
  const [from, to] = [x(0), x(Number(variance))];
  const tone = material ? effectTone(effect) : "plain";
  const words = [material && "material", effect !== "neither" && effect].filter(Boolean).join(", ");
  return h(
    "div",
    h(
      "div.spread",
      button(accountName(account), explain, "quiet"),
      h("div.right", h(`strong.${tone}`, signed(variance, currency)), h("div.muted", words)),
    ),
    chart(
      `${account}: ${signed(variance, currency)} ${words}`,
      width,
      12,
      svg(`rect.${tone}`, { x: Math.min(from, to), y: 1, width: Math.abs(to - from), height: 10, rx: 2 }),
      svg("line", { x1: from, x2: from, y1: 0, y2: 12 }),
    ),
  );
}

function figuresTable(variances, currency) {
  const cells = ({ account, actual, base, percent, year_to_date: year }) => [
    accountName(account),
    money(actual, currency),
    money(base, currency),
    percent ? `${percent}%` : "No base",
    money(year.actual, currency),
    year.variance && signed(year.variance, currency),
  ];
  return table(["Account", ">Actual", ">Base", ">Change", ">Year", ">Year's variance"], variances.map(cells));
}
