"""Remit's own entries, found again in an import, so that none is counted twice."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import date

from books.accruals import vendor_of
from books.exports import Seen, seen_entries
from books.index import COST_TYPES, Index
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
        # By month and account as the ledger has them, but each once and with no later edit.
        self.written: Counter[tuple[str, str]] = Counter()
        self._index = index
        tagged, sought = index.once("seen", lambda: seen_entries(index.ledger)), {}
        for id, seen in tagged.items():
            with gate.log.lock:
                operation = gate.log.state.operation(id.removesuffix(UNDO))
            if operation and operation.commitment.kind == KIND:
                sought[id] = operation
                self.vendors |= dict.fromkeys([*seen.entry, *seen.reversal], vendor_of(operation))
        for operation in exported:
            sought[operation.id] = operation
            if operation.status == "reversed":
                sought[operation.id + UNDO] = operation
        for id, operation in sought.items():
            self._add(id, operation, tagged.get(id) or Seen([], []))

    def _add(self, id: str, operation: Operation, seen: Seen) -> None:
        terms, size = operation.commitment.terms, operation.commitment.amount.minor
        minor, period = -size if id.endswith(UNDO) else size, terms["period"]

        def is_copy(row: Posting) -> bool:
            """A system's own `Reverse` button copies the memo, so only the side tells."""
            is_cost = self._index.ledger.accounts[row.account].type in COST_TYPES
            return row.month > period and (row.amount * minor < 0) == is_cost

        entry = [row for row in seen.entry if not is_copy(row)]
        reversal = [*seen.reversal, *filter(is_copy, seen.entry)]
        legs = (
            (entry, last_day(period), minor),
            (reversal, first_day(add_months(period, 1)), -minor),
        )
        for marked, day, amount in legs:
            rows = marked or self._unmarked(terms, day, amount)
            if not rows:
                continue
            self.amounts[month_of(day), terms["account"].casefold()][terms["vendor"]] += amount
            self.vendors |= dict.fromkeys(rows, vendor_of(operation))
            for is_debit, row in {row.amount > 0: row for row in rows}.items():
                self.written[row.month, row.account] += size if is_debit else -size
            if amount == minor:
                self.ids.add(id)

    def _unmarked(self, terms: Mapping[str, str], day: date, amount: int) -> list[Posting]:
        """Where the memo is lost, an entry is known by its date, accounts and amount."""
        credit = self._unclaimed(terms["credit"], day, -amount)
        debit = credit and self._unclaimed(terms["account"], day, amount)
        return debit and debit + credit

    def _unclaimed(self, account: str, day: date, amount: int) -> list[Posting]:
        rows = self._index.rows(account, month_of(day))
        fitting = (row for row in rows if row.amount == amount and row.date == day)
        return [row for row in fitting if row not in self.vendors][:1]
