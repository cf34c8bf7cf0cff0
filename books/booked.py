"""Remit's own entries, found again in an import, so that none is counted twice."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from books.accruals import vendor_of
from books.exports import seen_entries
from books.index import Index
from books.ledger import Posting, add_months, first_day, last_day, month_of
from books.rules import KIND
from gate.operations import Operation
from gate.road import Gate

UNDO = "_undo"  # ends the id of the entry that undoes an exported accrual


class Booked:
    """The accruals and reversals that the ledger already holds."""

    def __init__(self, gate: Gate, index: Index, exported: Iterable[Operation]) -> None:
        self.ids: set[str] = set()
        self.vendors: dict[Posting, str] = {}  # whose each row is: many systems drop the name
        # By month and account (in lower case), then by vendor: the amounts as Remit wrote them.
        self.amounts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for id, seen in index.once("seen", lambda: seen_entries(index.ledger)).items():
            with gate.log.lock:
                operation = gate.log.state.operation(id.removesuffix(UNDO))
            if operation and operation.commitment.kind == KIND:
                self._add(id, operation, seen.entry, seen.reversal)
        for operation in exported:
            if operation.id not in self.ids:
                self._add(operation.id, operation, *self._unmarked(index, operation))

    def _add(
        self, id: str, operation: Operation, entry: Sequence[Posting], reversal: Sequence[Posting]
    ) -> None:
        commitment, terms = operation.commitment, operation.commitment.terms
        minor = -commitment.amount.minor if id.endswith(UNDO) else commitment.amount.minor
        legs = (entry, terms["period"], minor), (reversal, add_months(terms["period"], 1), -minor)
        for rows, month, amount in legs:
            if rows:
                self.amounts[month, terms["account"].casefold()][terms["vendor"]] += amount
                self.vendors |= dict.fromkeys(rows, vendor_of(operation))
        if entry:
            self.ids.add(id)

    def _unmarked(self, index: Index, operation: Operation) -> Iterator[list[Posting]]:
        """Where an export drops the memo, an entry is known by its date, accounts and amount."""
        terms, minor = operation.commitment.terms, operation.commitment.amount.minor
        period, after = terms["period"], add_months(terms["period"], 1)
        for day, amount in (last_day(period), minor), (first_day(after), -minor):
            credit = self._unclaimed(index, terms["credit"], day, -amount)
            debit = credit and self._unclaimed(index, terms["account"], day, amount)
            yield debit and debit + credit

    def _unclaimed(self, index: Index, account: str, day: date, amount: int) -> list[Posting]:
        rows = index.rows(account, month_of(day))
        fitting = (row for row in rows if row.amount == amount and row.date == day)
        return [row for row in fitting if row not in self.vendors][:1]
