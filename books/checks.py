"""All the checks of one month as one answer, with the most pressing first."""

from decimal import Decimal
from typing import Annotated, NamedTuple, NotRequired, TypedDict

from books.figures import CITED_ROWS_MAX, Figures, Row
from books.findings import Finding, Kind, findings
from books.ledger import add_months, leaf
from books.locks import Moved, moved_since_lock, moved_words
from books.missing import SEEN_MONTHS_MIN, Gap, gaps
from books.words import counted, month_words

LISTED_MAX = 20


class Proposal(TypedDict):
    amount: str
    account: str
    vendor: str
    period: str
    memo: str


class Past(TypedDict):
    month: str
    amount: str


class MissingBill(TypedDict):
    account: str
    vendor: str
    estimate: str
    words: str
    history: list[Past]
    propose: NotRequired[Annotated[Proposal, "The arguments for accrual_propose"]]


class Found(TypedDict):
    kind: Kind
    account: str
    amount: str
    words: str
    rows: list[Row]


class Checks(TypedDict):
    summary: str
    period: str
    currency: str
    demo: bool
    count: Annotated[int, "All that need a look. Each list holds the largest"]
    missing_bills: list[MissingBill]
    not_suggested: Annotated[list[MissingBill], "Absent too, but for a reason"]
    findings: list[Found]
    locked_months_changed: list[Moved]
    propose: NotRequired[Annotated[Proposal, "For accrual_propose, when one bill is missing"]]
    notes: list[str]


class Pressing(NamedTuple):
    size: Decimal
    kind: str
    words: str


def checks(figures: Figures, period: str) -> Checks:
    covered, name = figures.index.covers(period), month_words(period)
    absent = gaps(figures, period, figures.ledger.accounts) if covered else []
    found = findings(figures, period) if covered else []
    missing, moved = [gap for gap in absent if not gap.excuse], moved_since_lock(figures)
    result: Checks = {
        "summary": f"The checks found nothing in {name}.",
        "period": period,
        "currency": figures.ledger.currency,
        "demo": figures.close.demo,
        "count": len(missing) + len(found) + bool(moved),
        "missing_bills": [_bill(figures, period, gap) for gap in missing[:LISTED_MAX]],
        "not_suggested": [_bill(figures, period, gap) for gap in absent if gap.excuse][:LISTED_MAX],
        "findings": [_found(figures, finding) for finding in found[:LISTED_MAX]],
        "locked_months_changed": moved[:LISTED_MAX],
        "notes": figures.cautions(period),
    }
    if not figures.index.covers(add_months(period, -SEEN_MONTHS_MIN)):
        result["notes"].append("Missing bills can be found only after four months of books.")
    if figures.ledger.opening is None:
        result["notes"].append("With no opening balances, wrong-side balances cannot be found.")
    if len(missing) == 1:
        result["propose"] = result["missing_bills"][0]["propose"]
    if not covered:
        result["summary"] = figures.index.lacks(period)
    if result["count"]:
        first = pressing(result)[0].words
        result["summary"] = f"{name} has {counted(result['count'], 'thing')} to look at. {first}"
    return result


def pressing(result: Checks) -> list[Pressing]:
    """A locked month that moved comes first, and the rest go by size."""
    bills, moved = result["missing_bills"], result["locked_months_changed"]
    found = [Pressing(Decimal(bill["estimate"]), "missing_bill", bill["words"]) for bill in bills]
    found += [
        Pressing(abs(Decimal(f["amount"])), f["kind"], f["words"]) for f in result["findings"]
    ]
    if moved:
        found.append(Pressing(Decimal("Infinity"), "locked_month_changed", moved_words(moved)))
    return sorted(found, reverse=True)


def _bill(figures: Figures, period: str, gap: Gap) -> MissingBill:
    index = figures.index
    whose = f"The {index.spoken(gap.account)} bill" + (f" from {gap.vendor}" if gap.vendor else "")
    state = "is missing" if gap.estimate >= gap.usual else "is far below its usual amount"
    words = f"{whose} {state}, and about {index.money(gap.estimate)} should be accrued."
    bill: MissingBill = {
        "account": gap.account,
        "vendor": gap.vendor,
        "estimate": index.text(gap.estimate),
        "words": f"{whose} is absent, but {gap.excuse}." if gap.excuse else words,
        "history": [Past(month=month, amount=index.text(minor)) for month, minor in gap.history],
    }
    if not gap.excuse:
        bill["propose"] = {
            "amount": bill["estimate"],
            "account": gap.account,
            "vendor": gap.vendor or leaf(gap.account),
            "period": period,
            "memo": f"Bill not received. The median of recent months is {index.money(gap.usual)}.",
        }
    return bill


def _found(figures: Figures, finding: Finding) -> Found:
    return {
        "kind": finding.kind,
        "account": finding.account,
        "amount": figures.index.text(finding.amount),
        "words": finding.words,
        "rows": [figures.cite(row) for row in finding.rows[:CITED_ROWS_MAX]],
    }
