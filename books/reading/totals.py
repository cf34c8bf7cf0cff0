"""Checks a ledger's printed totals and balances, and finds which account each section is."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from books.ledger import leaf
from books.reading.extract import Extract
from books.reading.layouts import Table
from books.reading.names import account_named, spelling
from books.reading.outline import Outline, Section
from books.reading.rows import Mark
from books.reading.table import Unreadable
from books.words import counted
from money import Money


class Reading(NamedTuple):
    opening: int
    closing: int | None
    support: float  # from 1 up, opening plus movement is the closing balance


class Sums:
    """The postings' running sums, against which any printed total is one subtraction."""

    def __init__(self, table: Table, debits: list[int], credits: list[int], currency: str) -> None:
        self._table, self._currency = table, currency
        self._debits = [0, *accumulate(debits)]
        self._credits = [0, *accumulate(credits)] if credits else [0] * len(self._debits)
        self._breaks = {(0, 0)}
        self.checked = 0

    def net(self, start: int, end: int) -> int:
        return self._debits[end] - self._debits[start] - self._credits[end] + self._credits[start]

    def fits(self, start: int, total: Mark) -> bool:
        end = total.position
        if total.debit is not None and total.credit is not None:
            gross = self._debits[end] - self._debits[start]
            if total.debit and total.credit and gross != total.debit:
                return False
        return total.net in (None, self.net(start, end))

    def begin(self, position: int) -> None:
        self._breaks.add((self._debits[position], self._credits[position]))

    def check(self, total: Mark) -> None:
        """A total that names no account must add up the rows since some heading or total."""
        debits, credits = self._debits[total.position], self._credits[total.position]
        self._breaks.add((debits, credits))
        before = debits - (total.debit or 0), credits - (total.credit or 0)
        if before not in self._breaks and not self.fits(0, total):
            raise self.mismatch(total)
        self.checked += total.debit is not None or total.credit is not None

    def mismatch(self, total: Mark, start: int | None = None) -> Unreadable:
        printed = " and ".join(self.shown(n) for n in (total.debit, total.credit) if n is not None)
        cause = f"the printed total, {printed}, is not the sum of its rows"
        if start is not None:
            cause += f", which come to {self.shown(self.net(start, total.position))}"
        return self._table.fault(total.line, f"{cause}. A row was changed, added or lost")

    def shown(self, minor: int) -> str:
        return f"{Money(minor, self._currency).major:,}"


class Sections:
    """A ledger that lists one account after another."""

    def __init__(self, table: Table, marks: Sequence[Mark], sums: Sums, rows: int) -> None:
        self._table, self._sums, self._outline = table, sums, Outline(table)
        self._current: Section | None = None
        self._openings: dict[Section, Mark] = {}
        self._closings: dict[Section, Mark] = {}
        self._headings: dict[Section, Mark] = {}
        self.grand_total: Mark | None = None
        for mark in marks:
            with table.reading(mark.line):
                self._take(mark)
        self._end(rows)
        self.all = self._outline.sections()
        if any(section.totalled for section in self.all):
            for section in self.all:
                if not section.totalled and section.end != section.start:
                    cause = f"{section.account.path!r} has no total. The file may be cut short"
                    raise table.fault(section.line, cause)

    def _take(self, mark: Mark) -> None:
        section = self._current
        blank = mark.net is None
        if mark.kind == "total" and (candidates := self._outline.candidates(mark.label)):
            self._end(mark.position)
            if not self._outline.close(mark.label, lambda one: self._sums.fits(one.start, mark)):
                raise self._sums.mismatch(mark, candidates[0].start)
            self._sums.checked += not blank
        elif mark.kind == "heading" or (mark.kind == "total" and mark.label and blank):
            self._end(mark.position)
            account = account_named(mark.text or mark.label, self._table.layout.numbering)
            self._current = self._outline.open(account, mark.line, mark.position)
            self._headings[self._current] = mark
        elif mark.kind == "total" or (mark.kind == "movement" and self._table.layout.labelled):
            self._sums.check(mark)
            if mark.kind == "total" and self._sums.fits(0, mark) and not blank:
                self.grand_total = mark
        elif mark.kind == "opening" and section and section.start == mark.position:
            self._openings.setdefault(section, mark)
        elif mark.kind == "closing" and section:
            self._closings[section] = mark
        self._sums.begin(mark.position)

    def _end(self, position: int) -> None:
        if self._current and self._current.end is None:
            self._current.end = position

    def read_balances(self, book: Extract, balances: Sequence[int | None]) -> None:
        """Fill in the opening balances, proving that each leads to its closing one."""
        opening: dict[str, int] = {}
        proved = 0
        for section in self.all:
            path, running = section.account.path, balances[section.start : section.end]
            stated = self._openings.get(section)
            if not stated and (running or not section.is_parent):  # a parent's has its children's
                stated = self._headings[section]
            readings = [self._read(section, stated, running, s) for s in (1, -1)[: 1 + book.sided]]
            best = max(readings, key=lambda reading: reading.support)
            if best.closing is not None and best.support < 1:
                self._require_restart(section, readings)
            proved += best.support >= 1
            if readings[-1].support > readings[0].support:
                book.signs[path] = -1
            elif readings[-1].support == readings[0].support and best != readings[-1]:
                book.grown.add(path)
            if best.opening:
                opening.setdefault(path, best.opening)
        if not book.signs:  # no balance rose with a credit, so the column is debit positive
            book.grown.clear()
        if proved:
            accounts = counted(proved, "account")
            book.proved.append(f"Opening plus movement equals closing in {accounts}.")
        # These leave out an opening balance of zero. Xero's running balance may start from nothing.
        opens = self._table.says("general ledger") and "Xero" not in book.layout
        if opening or self._openings or (balances and opens):
            book.opening = opening

    def _read(
        self, section: Section, stated: Mark | None, running: Sequence[int | None], sign: int
    ) -> Reading:
        """The section's balances if its balance column is the amounts' running sum times `sign`."""
        first, end, net = section.start, section.end or 0, self._sums.net
        shown = {
            at: sign * figure for at, figure in enumerate(running, first) if figure is not None
        }
        start = stated.level(sign) if stated else None
        closing = self._closings[section].level(sign) if section in self._closings else None
        ends = list(shown.values()) if closing is None else [closing]
        if not ends:
            return Reading(start or 0, None, 0)
        # With no opening row, the first running balance implies one. Rows may be newest first.
        implied = [shown[at] - net(at, at + 1) for at in (first, end - 1) if at in shown]

        def reading(opening: int) -> Reading:
            final = opening + net(first, end)
            support = (final in ends) * (1 + (final == ends[-1]) + (opening in implied[:1]))
            return Reading(opening, ends[-1], support + (not opening) / 2)

        openings = [0, *implied] if start is None else [start]
        return max(map(reading, openings), key=lambda reading: reading.support)

    def _require_restart(self, section: Section, readings: Sequence[Reading]) -> None:
        """Income and expenses start each year from nothing, and retained earnings take them up."""
        end, shown = section.end or 0, self._sums.shown
        tails = {self._sums.net(at, end) for at in range(section.start, end)}
        tails |= {0} if section in self._closings and self._table.layout.labelled else set()
        restarted = any(reading.closing in tails for reading in readings)
        if not restarted and "retained" not in spelling(leaf(section.account.path)):
            opening, closing, _ = readings[0]
            raise self._table.fault(
                section.line,
                f"{section.account.path} opens at {shown(opening)} and moves by"
                f" {shown(self._sums.net(section.start, end))},"
                f" but closes at {shown(closing or 0)}",
            )
