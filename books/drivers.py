"""What makes up a variance, vendor by vendor. The drivers add up to it exactly.

A budget has no vendors, so against one the vendors are compared with the month before, and one
more driver is that month's own distance from the budget. The ledger shows what moved, never why.
"""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Literal, NotRequired, TypedDict

from books.accruals import LIVE, vendor_of
from books.figures import CITED_ROWS_MAX, Figures, Party, Row
from books.index import ACCRUED
from books.ledger import add_months
from books.missing import HISTORY_MONTHS
from books.variances import Comparison, Line
from books.words import counted, month_words
from gate.operations import Operation

DRIVERS_MAX = 8  # the rest are shown as one remainder

Kind = Literal["new", "stopped", "changed", "one_off", "timing", "base", "remainder"]


class Driver(TypedDict):
    name: str
    amount: str
    kind: Kind
    words: str
    rows: list[Row]  # the largest, from both sides
    row_count: int
    entries: NotRequired[list[str]]  # Remit's accruals that are part of it


def drivers(figures: Figures, comparison: Comparison, line: Line) -> list[Driver]:
    budget, base_months = comparison.against == "budget", comparison.base_months
    if budget:
        before = add_months(comparison.months[0], -1)
        base_months = [before] if figures.index.covers(before) else []
    vendors = _Vendors(figures, line, comparison.months, base_months)
    moved = vendors.moved()
    sizes = heapq.nlargest(DRIVERS_MAX, zip(map(abs, moved.values()), moved, strict=True))
    largest = {key: vendors.sign * moved[key] for size, key in sizes if size}
    found = [vendors.driver(key, minor) for key, minor in largest.items()]
    gap = vendors.sign * figures.amount(line.scope, base_months) - line.base
    if rest := line.variance - gap - sum(largest.values()):
        others = sum(map(bool, moved.values())) - len(largest)
        words = counted(others, "smaller movement") if others else "Remit's accruals"
        found.append(_plain(figures, "Everything else", rest, "remainder", words))
    if gap and base_months:
        name = f"Carried from {month_words(base_months[0])}"
        words = f"the month before was already {'above' if gap > 0 else 'below'} this budget"
        found.append(_plain(figures, name, gap, "base", words))
    elif gap:
        words = "the books have no earlier month to compare vendors with"
        found.append(_plain(figures, "Budget", gap, "base", words))
    return found


def _plain(figures: Figures, name: str, minor: int, kind: Kind, words: str) -> Driver:
    amount = figures.index.text(minor)
    return Driver(name=name, amount=amount, kind=kind, words=words, rows=[], row_count=0)


class _Vendors:
    def __init__(
        self, figures: Figures, line: Line, months: Sequence[str], base_months: Sequence[str]
    ) -> None:
        self._figures, self._scope = figures, line.scope
        self._months, self._base_months = months, base_months
        self.sign = figures.ledger.accounts[line.account].type.sign
        self._by_month: dict[str, list[Mapping[str, Party]]] = {}
        self._accrued_now, self._accrued_before = map(self._unbooked, (months, base_months))

    def moved(self) -> dict[str, int]:
        """By vendor key, with a debit positive."""
        moved = dict(self._accrued_now)
        for key, minor in self._accrued_before.items():
            moved[key] = moved.get(key, 0) - minor
        for months, side in (self._months, 1), (self._base_months, -1):
            for parties in self._parties(months):
                for key, party in parties.items():
                    moved[key] = moved.get(key, 0) + side * party.amount
        return moved

    def driver(self, key: str, minor: int) -> Driver:
        now, before = self._of(key, self._months), self._of(key, self._base_months)
        rows = [row for party in (*now, *before) for row in party.rows]
        cited = heapq.nlargest(CITED_ROWS_MAX, rows, key=lambda row: abs(row.amount))
        own = (op for op in self._entries if op.commitment.terms["vendor"] == key)
        entries = list(islice(own, CITED_ROWS_MAX))
        names = [party.name for party in (*now, *before)]
        names += [vendor_of(operation) for operation in entries]
        kind, words = self._kind(key, now, before)
        result: Driver = {
            "name": (names[0] if names else key) or "No name given",
            "amount": self._figures.index.text(minor),
            "kind": kind,
            "words": words,
            "rows": [self._figures.cite(row) for row in sorted(cited)],
            "row_count": len(rows),
        }
        if entries:
            result["entries"] = [operation.id for operation in entries]
        return result

    def _kind(self, key: str, now: list[Party], before: list[Party]) -> tuple[Kind, str]:
        accrued, earlier = self._accrued(key, now, self._accrued_now), self._accrued_before
        reversals = (row for party in now for row in party.rows if row.amount < 0)
        if accrued < 0 or any(ACCRUED.search(row.memo) for row in reversals):
            if self._accrued_now.get(key, 0) + sum(party.amount for party in now) >= 0:
                return "timing", "its bill came in against an accrual that reversed"
            return "timing", "an accrual reversed, which leaves a negative until the bill arrives"
        if accrued:
            return "timing", "an accrual for a bill that has not arrived"
        if self._accrued(key, before, earlier):
            return "timing", "the earlier figure holds an accrual or its reversal"
        if not self._base_months:
            return "new", "the books' first month"
        if now and before:
            return "changed", "a different amount"
        first, last = self._base_months[0], self._months[-1]
        history = [add_months(first, -ago) for ago in range(1, HISTORY_MONTHS + 1)]
        seen = [month for month in history if self._of(key, [month])]
        later = self._of(key, [add_months(last, 1), add_months(last, 2)])
        single = sum(len(party.rows) for party in (*now, *before)) == 1
        if single and not seen and not later:
            return "one_off", "a one-off" if now else "a one-off that did not repeat"
        if now and seen:
            return "timing", f"back after a gap, last seen in {month_words(seen[0])}"
        if now:
            return "new", "not seen before"
        if later:
            return "timing", "nothing this time, but more later"
        if 2 * len(seen) >= HISTORY_MONTHS:
            return "stopped", "it usually comes, so it has stopped or is late"
        return "stopped", "nothing this time"

    def _accrued(self, key: str, parties: list[Party], unbooked: Mapping[str, int]) -> int:
        marked = self._figures.booked.vendors
        rows = (row for party in parties for row in party.rows) if marked else ()
        return unbooked.get(key, 0) + sum(row.amount for row in rows if row in marked)

    @cached_property
    def _entries(self) -> list[Operation]:
        if not (self._accrued_now or self._accrued_before):
            return []
        months, scope = {*self._months, *self._base_months}, set(self._scope)
        months |= {add_months(month, -1) for month in months}
        live = (op for op in self._figures.sums.recent() if op.status in LIVE)
        within = (op for op in live if op.commitment.terms["account"] in scope)
        return [op for op in within if op.commitment.terms["period"] in months]

    def _unbooked(self, months: Sequence[str]) -> Mapping[str, int]:
        added = Counter[str]()
        for month in months:
            for account in self._scope:
                added.update(self._figures.unbooked_by_vendor(account, month))
        return added

    def _parties(self, months: Sequence[str]) -> list[Mapping[str, Party]]:
        for month in set(months) - self._by_month.keys():
            used = (path for path in self._scope if self._figures.index.rows(path, month))
            self._by_month[month] = [self._figures.parties(path, month) for path in used]
        return [parties for month in months for parties in self._by_month[month]]

    def _of(self, key: str, months: Sequence[str]) -> list[Party]:
        return [parties[key] for parties in self._parties(months) if key in parties]
