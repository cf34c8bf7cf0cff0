// cash_runway: cash at each month's end, carried forward at the average burn.
import { card } from "../kit/card.js";
import { svg } from "../kit/dom.js";
import { chart, day, demoMark, figures, fold, heading, money, month, table } from "../kit/pieces.js";
import { accountName, chartWidth, compact, notes, scale, signed } from "./_books.js";

const HEIGHT = 170;
const AHEAD_MONTHS_MAX = 12;

card((result) => {
  const { cash, months, net_burn: burn, currency, history } = result;
  const growing = Number(burn) <= 0;
  const known = (amount) => (amount ? money(amount, currency) : "Not known");
  const six = result.months_at_six_month_burn;
  const oneOff = (each) => `One-off on ${day(each.date)}: ${each.name} ${signed(each.amount, currency)}.`;
  const flow = (each) => [month(each.month, true), ...["received", "paid", "financing"].map((n) => money(each[n], currency))];
  return [
    heading("Cash runway", `On ${day(result.as_of)}`, demoMark(result.demo)),
    figures(
      months !== null && ["Runway", `${months} months`, six !== undefined && `${six} at six months' burn`],
      ["Cash", known(cash), burn !== null && `${growing ? "growing by" : "burning"} ${known(burn.replace("-", ""))} a month`],
    ),
    cash !== null && history.length > 1 && cashChart(result),
    fold(
      "Accounts and monthly flows",
      table(["Account", ">Balance"], result.accounts.map((each) => [accountName(each.account), known(each.balance)])),
      table(["Month", ">Received", ">Paid", ">Loans, equity, deposits"], history.map(flow).reverse()),
    ),
    notes([...result.one_offs.map(oneOff), ...result.notes]),
  ];
});

function cashChart({ history, months, net_burn: burn, currency }) {
  const past = history.map((each) => Number(each.cash));
  const [now, width] = [past.length - 1, chartWidth()];
  const ahead = months ? Math.min(Math.max(past[now], 0) / burn, AHEAD_MONTHS_MAX) : 0;
  const x = scale([now + ahead], 52, width - 16);
  const y = scale(past, HEIGHT - 22, 10);
  const points = past.map((cash, index) => `${x(index)},${y(cash)}`).join(" ");
  const every = Math.ceil(40 / (x(1) - x(0)));
  const level = (value) => [
    svg("line.plain.dashed", { x1: x(0), x2: width - 16, y1: y(value), y2: y(value), opacity: 0.35 }),
    svg("text.muted", { x: x(0) - 6, y: y(value) + 4, "text-anchor": "end" }, compact(value, currency)),
  ];
  const label = (each, index) =>
    (now - index) % every === 0 &&
    svg("text.muted", { x: x(index), y: HEIGHT - 4, "text-anchor": "middle" }, month(each.month, true));
  const forecast = { x1: x(now), y1: y(past[now]), x2: x(now + ahead), y2: y(past[now] - ahead * burn) };
  return chart(
    `Cash went from ${compact(past[0], currency)} to ${compact(past[now], currency)}`,
    width,
    HEIGHT,
    [0, Math.max(...past)].map(level),
    svg("polygon.accent.area", { points: `${x(0)},${y(0)} ${points} ${x(now)},${y(0)}` }),
    svg("polyline.accent", { points }),
    ahead > 0 && svg("line.warn.dashed", forecast),
    svg("circle.accent", { cx: x(now), cy: y(past[now]), r: 3.5 }),
    history.map(label),
  );
}
