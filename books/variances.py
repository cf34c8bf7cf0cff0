"""A month against its budget or an earlier time. A variance is actual less base, in the account's
natural sign: more income is favourable, more cost is not, and the balance sheet is neither.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple, NotRequired, TypedDict

from books.figures import Figures
from books.index import COST_TYPES
from books.ledger import Type, add_months, parents
from books.missing import gaps
from books.words import MONTHS, month_words

ALONE_TIMES = 5  # a variance this many times the threshold is material whatever its percentage
STRAY_SHARE = 10  # a parent with under this fraction of its branch is a heading, not a line
NO_BUDGET = "There is no budget for this."

Against = Literal["budget", "prior_month", "prior_quarter", "prior_year"]
Effect = Literal["favourable", "unfavourable", "neither"]
# How many months each side holds, and how far back the base lies.
SPANS: Mapping[Against, tuple[int, int]] = {
    "budget": (1, 0),
    "prior_month": (1, 1),
    "prior_quarter": (3, 3),
    "prior_year": (1, 12),
}


class Comparison(NamedTuple):
    against: Against
    months: Sequence[str]
    base_months: Sequence[str]

    @classmethod
    def of(cls, period: str, against: Against) -> "Comparison":
        length, back = SPANS[against]
        months = [add_months(period, -ago) for ago in reversed(range(length))]
        return cls(against, months, [add_months(month, -back) for month in months])

    @property
    def words(self) -> str:
        return _span_words(self.months)

    @property
    def base_words(self) -> str:
        return "budget" if self.against == "budget" else _span_words(self.base_months)


class Line(NamedTuple):
    """An account, and those under it whose figures it takes in. Amounts are in natural sign."""

    account: str
    scope: Sequence[str]
    actual: int
    base: int

    @property
    def variance(self) -> int:
        return self.actual - self.base


class ToDate(TypedDict):
    first: str
    actual: str
    base: NotRequired[str]
    variance: NotRequired[str]


class Variance(TypedDict):
    account: str
    actual: str
    base: str
    variance: str
    favourable: Annotated[bool | None, {"type": ["boolean", "null"]}, "Null if it is neither"]
    effect: Effect
    material: bool
    percent: NotRequired[str]  # absent when the base is zero
    accrued: NotRequired[str]  # the part of `actual` that Remit posted and the ledger lacks
    year_to_date: ToDate


def compared_with(
    figures: Figures, period: str, against: Against | None = None, accounts: Sequence[str] = ()
) -> tuple[Comparison, str]:
    """With a caveat, where the accounts (by default, all) have no budget. That is not a budget of
    zero, so the month before stands in for it."""
    if against not in (None, "budget"):
        return Comparison.of(period, against), ""
    if any(is_budgeted(figures, path, period) for path in accounts or figures.ledger.budget):
        return Comparison.of(period, "budget"), ""
    return Comparison.of(period, "prior_month"), NO_BUDGET


def is_budgeted(figures: Figures, account: str, month: str) -> bool:
    return month in figures.ledger.budget.get(account, ())


def lines(figures: Figures, comparison: Comparison) -> tuple[list[Line], list[Line]]:
    """Income and costs, largest variance first; and apart from them, what no line takes in."""
    period, months = comparison.months[-1], {*comparison.months, *comparison.base_months}
    if not all(map(figures.index.covers, months)):
        return [], []
    accounts = figures.index.of_type(Type.INCOME, *COST_TYPES)
    if comparison.against == "budget":
        heads = {path for path in accounts if is_budgeted(figures, path, period)}
    else:
        heads = _topmost_used(figures, accounts, months)
    scopes: dict[str, list[str]] = {}
    for path in accounts:
        head = next((above for above in (path, *parents(path)) if above in heads), path)
        scopes.setdefault(head, []).append(path)
    found = [line(figures, comparison, head, scope) for head, scope in scopes.items()]
    found.sort(key=lambda each: (-abs(each.variance), each.account))
    used = [each for each in found if each.actual or each.base]
    return [e for e in used if e.account in heads], [e for e in used if e.account not in heads]


def _topmost_used(figures: Figures, accounts: Sequence[str], months: set[str]) -> set[str]:
    """One small posting to `Expenses` itself must not fold the whole report into one line."""
    sizes = {path: sum(abs(figures.amount([path], [m])) for m in months) for path in accounts}
    below = Counter[str]()
    for path, size in sizes.items():
        below.update(dict.fromkeys(parents(path), size))
    used = {
        path
        for path, size in sizes.items()
        if size and (STRAY_SHARE * size >= below[path] or size > figures.threshold_of(path))
    }
    return {path for path in used if used.isdisjoint(parents(path))}


def scope_of(figures: Figures, comparison: Comparison, account: str) -> list[str]:
    """An account's branch. One with a budget leaves out sub-accounts that have their own."""
    branch, period = figures.ledger.branch(account), comparison.months[-1]
    if comparison.against != "budget" or not is_budgeted(figures, account, period):
        return branch
    apart = {path for path in branch if path != account and is_budgeted(figures, path, period)}
    return [path for path in branch if apart.isdisjoint((path, *parents(path)))]


def unbudgeted(figures: Figures, scope: Sequence[str], month: str) -> list[str]:
    """The accounts that moved, with no budget on them or above them."""
    moved = (path for path in scope if figures.amount([path], [month]))
    return [p for p in moved if not any(is_budgeted(figures, a, month) for a in (p, *parents(p)))]


def line(figures: Figures, comparison: Comparison, account: str, scope: Sequence[str]) -> Line:
    ledger = figures.ledger
    if comparison.against == "budget":
        budgets = [ledger.budget.get(path, {}) for path in scope]
        base = sum(budget.get(month, 0) for budget in budgets for month in comparison.months)
    else:
        base = figures.amount(scope, comparison.base_months)
    sign = ledger.accounts[account].type.sign
    return Line(account, scope, sign * figures.amount(scope, comparison.months), sign * base)


def is_material(figures: Figures, line: Line) -> bool:
    size, threshold = abs(line.variance), figures.threshold_of(line.account)
    both = size > threshold and size * 100 > figures.percent * abs(line.base)
    return both or size > ALONE_TIMES * threshold


def effect(figures: Figures, line: Line) -> Effect:
    type = figures.ledger.accounts[line.account].type
    if type not in (Type.INCOME, Type.EXPENSE) or not line.variance:
        return "neither"
    return "favourable" if (line.variance > 0) == (type is Type.INCOME) else "unfavourable"


def shown(figures: Figures, comparison: Comparison, line: Line) -> Variance:
    text, type = figures.index.text, figures.ledger.accounts[line.account].type
    judged = type in (Type.INCOME, Type.EXPENSE)
    result: Variance = {
        "account": line.account,
        "actual": text(line.actual),
        "base": text(line.base),
        "variance": text(line.variance),
        "favourable": effect(figures, line) == "favourable" if judged else None,
        "effect": effect(figures, line),
        "material": is_material(figures, line),
        "year_to_date": _to_date(figures, comparison, line),
    }
    if line.base:
        result["percent"] = f"{Decimal(100 * line.variance) / abs(line.base):.1f}"
    months = [figures.unbooked(month) for month in comparison.months]
    if accrued := sum(month.get(path, 0) for month in months for path in line.scope):
        result["accrued"] = text(type.sign * accrued)
    return result


def spoken(figures: Figures, comparison: Comparison, line: Line) -> str:
    """`Freight is $14,026.70 over budget, which is unfavourable`"""
    name, gap = figures.index.spoken(line.account), figures.index.money(abs(line.variance))
    budget = comparison.against == "budget"
    if figures.ledger.accounts[line.account].type not in (Type.INCOME, *COST_TYPES):
        name += "'s movement"
    if not line.variance:
        return f"{name} is {'on budget' if budget else f'level with {comparison.base_words}'}"
    more, less = ("over", "under") if budget else ("up on", "down on")
    stands = f"is {gap} {more if line.variance > 0 else less} {comparison.base_words}"
    if budget and not line.base:
        stands = f"has {figures.index.money(line.actual)} unbudgeted"
    judged = effect(figures, line)
    if judged == "neither":
        return f"{name} {stands}"
    but = _doubt(figures, comparison.months[-1], line) if line.variance < 0 else ""
    return f"{name} {stands}, which is {judged}{but}"


def _doubt(figures: Figures, month: str, line: Line) -> str:
    """Where half of a saving is only a bill that has not come, it says so."""
    late = sum(gap.estimate for gap in gaps(figures, month, line.scope) if not gap.excuse)
    if 2 * late >= -line.variance:
        return ", but a usual bill is missing"
    waiting = (op.commitment for op in figures.sums.waiting_in(month))
    held = sum(each.amount.minor for each in waiting if each.terms["account"] in line.scope)
    if 2 * held >= -line.variance:
        return ", but an accrual waits for approval"
    before, unbilled = add_months(month, -1), 0
    for path in line.scope:
        for vendor in figures.sums.by_vendor(before, path.casefold()):
            unbilled -= min(figures.of_vendor(path, month, vendor), 0)
    return ", but an accrual reversed before its bill came" * (2 * unbilled >= -line.variance)


def _to_date(figures: Figures, comparison: Comparison, month: Line) -> ToDate:
    """The fiscal year so far, over the months for which both sides are known."""
    period, covers, text = comparison.months[-1], figures.index.covers, figures.index.text
    start = MONTHS.index(figures.close.gate.settings.get("fiscal_year_start")) + 1
    year = [add_months(period, -ago) for ago in range((int(period[5:]) - start) % 12, -1, -1)]
    months = [each for each in year if covers(each)] or [period]
    if comparison.against == "budget":
        planned = [m for m in months if any(is_budgeted(figures, p, m) for p in month.scope)]
        months, comparable = planned or months, bool(planned)
    else:
        comparable = comparison.against == "prior_year" and covers(add_months(months[0], -12))
    span = Comparison(comparison.against, months, [add_months(each, -12) for each in months])
    whole = line(figures, span, month.account, month.scope)
    result: ToDate = {"first": months[0], "actual": text(whole.actual)}
    if comparable:
        result["base"], result["variance"] = text(whole.base), text(whole.variance)
    return result


def _span_words(months: Sequence[str]) -> str:
    return ("the three months to " if months[1:] else "") + month_words(months[-1])
