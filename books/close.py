"""The close of one set of books: the ledger in use, the month being closed and the lock.

The demo keeps its notes in tables of its own, so nothing done there reaches real books.
"""

import datetime
import re
from collections.abc import Iterator
from typing import Annotated, Any, NotRequired, TypedDict

from books import names
from books.index import Index
from books.ledger import add_months, first_day, last_day, month_of
from books.library import Library
from books.reading import dates
from books.rules import KIND
from books.words import month_words
from gate.callers import Caller
from gate.operations import Operation
from gate.road import Gate
from gate.zones import zone
from protocol.catalog import ToolError

ISO_MONTH = re.compile(r"[12][0-9]{3}-(?:0[1-9]|1[0-2])")
THIS_CLOSE = ("", "this month", "this period", "current", "current month", "latest")

Period = Annotated[str | None, "A month, such as 2026-12. By default, the month being closed"]


class Lock(TypedDict):
    closing: str  # the month being closed
    through: NotRequired[str]  # this month and all before it are locked
    figures: NotRequired[str]  # the item that holds the locked months' figures
    reason: NotRequired[str]  # for reopening


class Close:
    def __init__(self, gate: Gate, library: Library) -> None:
        self.gate, self.library = gate, library
        self._index: Index | None = None
        self._was_demo = True

    @property
    def demo(self) -> bool:
        self._was_demo = self._was_demo and self.library.demo  # real books never turn back
        return self._was_demo

    def index(self) -> Index:
        ledger, index = self.library.ledger(), self._index
        if index is None or index.ledger is not ledger:
            if not ledger.months:
                why = " ".join(ledger.left_out) or "No ledger is loaded yet."
                raise ToolError(f"{why} Import one at {self.gate.url}/books")
            index = self._index = Index(ledger, self.today())
        return index

    def accrued_account(self, index: Index) -> str:
        named: str = self.gate.settings.get("accrued_account")
        return index.paths.get(named.casefold(), named) or index.accrued_account

    def accruals(self, period: str) -> Iterator[Operation]:
        """A month's accruals, whatever became of them, newest first."""
        every = (one for one in self.gate.operations(KIND) if one.demo == self.demo)
        return (one for one in every if one.commitment.terms["period"] == period)

    def link(self, path: str) -> str:
        return f"{self.gate.url}/books/{path}"

    def today(self) -> datetime.date:
        here = zone(self.gate.settings.get("books_zone"))
        return datetime.datetime.fromtimestamp(self.gate.log.now(), here).date()

    # Notes in the log

    def entry(self, table: str, key: str) -> Any:
        return self.gate.log.entry(self._table(table), key)

    def table(self, table: str) -> dict[str, Any]:
        return self.gate.log.table(self._table(table))

    def note(self, by: Caller, event: str, table: str, key: str, value: object) -> str:
        return self.gate.log.note(by, event, self._table(table), key, value)

    def _table(self, name: str) -> str:
        return f"books.demo-{name}" if self.demo else f"books.{name}"

    # Periods

    def lock(self) -> Lock | None:
        lock: Lock | None = self.entry("lock", "months")
        return lock

    def locked_through(self) -> str:
        lock = self.lock()
        return lock.get("through", "") if lock else ""

    def is_locked(self, period: str) -> bool:
        return period <= self.locked_through()

    def closing(self, index: Index) -> str:
        lock = self.lock()
        return lock["closing"] if lock else index.latest

    def period(self, index: Index, said: str | None) -> str:
        """The month that someone means. With no year, it is the latest of that name."""
        if said and ISO_MONTH.fullmatch(said):
            return said
        closing = self.closing(index)
        if said is None or " ".join(said.casefold().split()) in THIS_CLOSE:
            return closing
        month = self._written(said) or self._spoken(said, max(closing, index.newest))
        several = sum(word in dates.MONTHS for word in names.words(said)) > 1
        if month is None or several or not ISO_MONTH.fullmatch(month):
            example = f"{month_words(closing)} or {closing}"
            raise ToolError(f"{said[:80]!r} is not one month. Give one such as {example}.")
        return month

    def day(self, said: str) -> datetime.date | None:
        """The day that someone means, or None if they name none."""
        if said.strip().casefold() in ("today", "now"):
            return self.today()
        if not dates.is_date(said) and len(re.findall(r"\d+", said)) < 3:
            return None
        try:
            return dates.date_reader([said])(said)
        except ValueError:
            why = "could be two dates" if dates.is_date(said) else "is not a date"
            raise ToolError(f"{said[:80]!r} {why}. Write it as 2026-12-31.") from None

    def _written(self, said: str) -> str | None:
        if day := self.day(said):
            return month_of(day)
        month = dates.month_named(said)
        # `Dec 31` is a day, and not a month of 2031.
        is_day = month and month[:4] not in said and int(month[:4]) > self.today().year + 1
        return None if is_day else month

    def _spoken(self, said: str, newest: str) -> str | None:
        from language.when import find_period  # its grammars are slow to load

        after, today = add_months(newest, 1), self.today()
        if month_of(today) <= after:
            return find_period(said, today)
        # Books that stopped long ago are spoken of as from their own end.
        month = find_period(said, first_day(after))
        return find_period(said, last_day(newest)) if month == after else month
