"""The tools that read the books. Every figure is computed from the ledger and the log."""

import datetime
from typing import Annotated, TypedDict

from books import variances
from books.checks import Checks, checks
from books.close import Close, Period
from books.drivers import Driver, drivers
from books.figures import Figures
from books.index import Index, ambiguous
from books.ledger import Type, add_months, last_day, parents
from books.runway import Runway, runway
from books.variances import NO_BUDGET, Against, Comparison, Line, Variance, compared_with
from books.words import day_words, listed, month_words
from money import Money
from protocol.catalog import ToolError, tool

VARIANCES_MAX = 500
NAMED_ACCOUNTS_MAX = 5
AgainstArgument = Annotated[Against | None, "By default the budget, or with none the month before"]


class Report(TypedDict):
    summary: str
    period: str
    against: Against
    base_name: str
    currency: str
    demo: bool
    notes: list[str]


class Unbudgeted(TypedDict):
    account: str
    actual: str


class Variances(Report):
    variances: Annotated[list[Variance], "Largest first. Each takes in its sub-accounts"]
    count: Annotated[int, "How many there are in all"]
    unbudgeted: Annotated[list[Unbudgeted], "Accounts that the budget leaves out"]
    materiality: dict[str, str]


class Explained(Report, Variance):
    drivers: Annotated[list[Driver], "They add up to the variance exactly"]
    other_accounts: Annotated[list[str], "Others that go by the same name"]


class ReportTools:
    def __init__(self, close: Close) -> None:
        self._close = close

    @tool("read", card="variances")
    def top_variances(
        self, period: Period = None, against: AgainstArgument = None, limit: int = 5
    ) -> Variances:
        """The income and costs that are furthest from budget or from an earlier time, each
        called favourable or unfavourable, for the month and the year to date."""
        if limit < 1:
            raise ToolError("limit must be at least 1.")
        figures, limit = Figures(self._close), min(limit, VARIANCES_MAX)
        return top(figures, self._close.period(figures.index, period), against, limit)

    @tool("read", card="drivers")
    def variance_explain(
        self,
        account: Annotated[str, {"maxLength": 500}, "As people say it, or its full path"],
        period: Period = None,
        against: AgainstArgument = None,
    ) -> Explained:
        """What makes up one account's variance: drivers by vendor that add up to it, with the
        ledger rows behind each. It shows what moved, so do not invent a cause."""
        figures = Figures(self._close)
        month = self._close.period(figures.index, period)
        named = figures.index.candidates(account)
        choices = [_compared(figures, path, month, against) for path in named[:VARIANCES_MAX]]
        # Someone who asks why `freight` is out means the one that is, or else the cost.
        choices = [c for c in choices if variances.is_material(figures, c[1])] or choices
        costs = figures.index.of_type(Type.EXPENSE)
        choices = [c for c in choices if c[1].account in costs] or choices
        if len(choices) != 1:
            raise ambiguous(account, named)
        comparison, line, caveat = choices[0]
        if lacking := _lacking(figures.index, comparison):
            raise ToolError(lacking)
        result = explained(figures, comparison, line, caveat)
        if others := [path for path in named if path != line.account]:
            result["other_accounts"] = others
            result["notes"].append(f"That name also fits {listed(others[:NAMED_ACCOUNTS_MAX])}.")
        return result

    @tool("read", card="runway")
    def cash_runway(
        self, as_of: Annotated[str | None, "A date. By default, the month's end"] = None
    ) -> Runway:
        """Cash in the bank, the average net burn of the last three complete months, and how many
        months the cash lasts."""
        index = self._close.index()
        day, last = self._day(index, as_of), index.reach
        result = runway(index, min(day, last), self._close.demo)
        if day > last:
            result["notes"].append(f"The books stop on {day_words(last.isoformat())}.")
        return result

    @tool("read", card="checks")
    def check_books(self, period: Period = None) -> Checks:
        """What is missing or wrong in a month: recurring bills that have not come, with an
        estimate to accrue; likely duplicates; suspense, stale and wrong-side balances; accruals
        never reversed; and locked months that changed."""
        figures = Figures(self._close)
        return checks(figures, self._close.period(figures.index, period))

    def _day(self, index: Index, said: str | None) -> datetime.date:
        day = said and self._close.day(said)
        return day or last_day(self._close.period(index, said))


def top(figures: Figures, period: str, against: Against | None, limit: int) -> Variances:
    index, text = figures.index, figures.index.text
    comparison, caveat = compared_with(figures, period, against)
    lines, apart = variances.lines(figures, comparison)
    summary = _lacking(index, comparison) or _top_words(figures, comparison, lines, apart, caveat)
    report = _report(figures, comparison, summary, caveat)
    if apart and comparison.against != "budget":
        strays = listed([each.account for each in apart[:NAMED_ACCOUNTS_MAX]])
        report["notes"].append(f"Small amounts posted straight to {strays} are in no line.")
        apart = []
    if len(lines) > limit:
        report["notes"].append(f"These are the largest {limit:,} of {len(lines):,}.")
    return {
        **report,
        "variances": [variances.shown(figures, comparison, line) for line in lines[:limit]],
        "count": len(lines),
        "unbudgeted": [Unbudgeted(account=a.account, actual=text(a.actual)) for a in apart[:limit]],
        "materiality": {"amount": text(figures.threshold), "percent": f"{figures.percent:f}"},
    }


def _top_words(
    figures: Figures, comparison: Comparison, lines: list[Line], apart: list[Line], caveat: str
) -> str:
    unplanned = apart[:1] if comparison.against == "budget" else []
    moved = [line for line in (*lines[:2], *unplanned) if line.variance]
    if not moved:
        return (
            f"{_opening(figures, comparison, caveat)} nothing differs from {comparison.base_words}."
        )
    largest = sorted(moved, key=lambda line: -abs(line.variance))[:2]
    said = [f"{variances.spoken(figures, comparison, line)}." for line in largest]
    return f"{_opening(figures, comparison, caveat)} {' Next, '.join(said)}"


def explained(figures: Figures, comparison: Comparison, line: Line, caveat: str = "") -> Explained:
    found = drivers(figures, comparison, line)
    summary = (
        f"{_opening(figures, comparison, caveat)} {variances.spoken(figures, comparison, line)}."
    )
    if found:
        summary += f" {_largest(figures, comparison, line, found)}"
    report = _report(figures, comparison, summary, caveat)
    if len(line.scope) < len(figures.ledger.branch(line.account)):
        report["notes"].append("Sub-accounts that have a budget of their own are left out.")
    if comparison.against == "budget":
        unbudgeted = variances.unbudgeted(figures, line.scope, report["period"])
        for path in unbudgeted[:NAMED_ACCOUNTS_MAX]:
            report["notes"].append(f"{path} has no budget, so all of it counts as variance.")
    shown = variances.shown(figures, comparison, line)
    return {**report, **shown, "drivers": found, "other_accounts": []}


def _opening(figures: Figures, comparison: Comparison, caveat: str) -> str:
    stop = figures.index.ends_early(comparison.months[-1])
    part = f" a part month to day {stop.day}," if stop else ""
    return f"{'With no budget, in' if caveat == NO_BUDGET else 'In'} {comparison.words},{part}"


def _largest(figures: Figures, comparison: Comparison, line: Line, found: list[Driver]) -> str:
    sized = [(Money.of(each["amount"], figures.ledger.currency).minor, each) for each in found]
    money, before = figures.index.money, add_months(comparison.months[0], -1)
    for minor, driver in sorted(sized, key=lambda each: -abs(each[0])):
        size, name = money(abs(minor)), driver["name"]
        if driver["kind"] == "base":
            if minor * line.variance > 0 and figures.index.covers(before):
                way = "above" if minor > 0 else "below"
                return f"{month_words(before)} was already {size} {way} this budget."
        elif not figures.index.covers(before):
            return f"The largest part of its {money(line.actual)} is {name}, at {money(minor)}."
        else:
            way = "up" if minor > 0 else "down"
            return f"The largest driver is {name}, {way} {size}: {driver['words']}."
    return "Nothing was posted to it."


def _compared(
    figures: Figures, account: str, period: str, against: Against | None
) -> tuple[Comparison, Line, str]:
    comparison, caveat = compared_with(figures, period, against, figures.ledger.branch(account))
    above = [path for path in parents(account) if variances.is_budgeted(figures, path, period)]
    if caveat and above:
        caveat = f"Its budget is set on {above[0]}."
    scope = variances.scope_of(figures, comparison, account)
    return comparison, variances.line(figures, comparison, account, scope), caveat


def _lacking(index: Index, comparison: Comparison) -> str:
    months = (*reversed(comparison.months), *comparison.base_months)
    return next((index.lacks(month) for month in months if not index.covers(month)), "")


def _report(figures: Figures, comparison: Comparison, summary: str, caveat: str) -> Report:
    period = comparison.months[-1]
    return {
        "summary": summary,
        "period": period,
        "against": comparison.against,
        "base_name": comparison.base_words,
        "currency": figures.ledger.currency,
        "demo": figures.close.demo,
        "notes": [caveat] * bool(caveat) + figures.cautions(period, *comparison.base_months),
    }
