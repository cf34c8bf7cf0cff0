"""The books as they will be once Remit's entries are in them. Every report reads these.

a figure = the ledger + posted accruals and their reversals - those that the ledger holds already
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple, TypedDict

from books import names
from books.accruals import Sums
from books.booked import Booked
from books.close import Close
from books.ledger import Posting, add_months, parents, total
from money import places

CITED_ROWS_MAX = 6
COSTS_SHARE = 20  # by default the amount is a twentieth of a month's costs


class Party(NamedTuple):
    """One vendor's or customer's rows in one account and month."""

    name: str
    amount: int
    rows: Sequence[Posting]


class Row(TypedDict):
    """A row of an imported file, as a report cites it."""

    file: str
    row: int
    date: str
    account: str
    amount: str
    memo: str


class Figures:
    """Made for one answer, so that its parts agree with each other."""

    def __init__(self, close: Close) -> None:
        self.close, self.index = close, close.index()
        self.ledger = self.index.ledger
        self.sums = Sums(close.gate, self.ledger.currency, close.demo)
        self._exports = len(close.table("exports"))
        self._unbooked: dict[str, Mapping[str, int]] = {}

    @cached_property
    def booked(self) -> Booked:
        def find() -> Booked:
            recent = self.sums.recent() if self._exports else ()
            exported = [op for op in recent if op.status in ("exported", "reversed")]
            return Booked(self.close.gate, self.index, exported)

        return self.index.latest_only("booked", self._exports, find)

    def amount(self, accounts: Iterable[str], months: Sequence[str]) -> int:
        """The accounts' own movement over the months."""
        change = self.ledger.change
        return sum(
            change.get(account, {}).get(month, 0) + self.unbooked(month).get(account, 0)
            for account in accounts
            for month in months
        )

    def unbooked(self, month: str) -> Mapping[str, int]:
        """By account, what Remit's entries add to the ledger in this month."""
        if month not in self._unbooked:
            added = Counter(self.sums.by_account(month))
            added.subtract(self.sums.by_account(add_months(month, -1)))
            for (booked_month, account), vendors in self.booked.amounts.items():
                if booked_month == month:
                    added[account] -= vendors.total()
            paths = self.index.paths
            found = {paths.get(name, name): minor for name, minor in added.items() if minor}
            if found:
                found[self.close.accrued_account(self.index)] = -added.total()
            self._unbooked[month] = found
        return self._unbooked[month]

    def unbooked_by_vendor(self, account: str, month: str) -> Mapping[str, int]:
        name = account.casefold()
        added = self.sums.by_vendor(month, name)
        earlier = self.sums.by_vendor(add_months(month, -1), name)
        for taken in (earlier, self.booked.amounts.get((month, name), {})):
            for vendor, minor in taken.items():
                added[vendor] = added.get(vendor, 0) - minor
        return added

    def of_vendor(self, account: str, month: str, vendor: str) -> int:
        name, party = account.casefold(), self.parties(account, month).get(vendor)
        posted, _ = self.sums.of_vendor(month, name, vendor)
        reversal, _ = self.sums.of_vendor(add_months(month, -1), name, vendor)
        booked = self.booked.amounts.get((month, name), Counter())[vendor]
        return (party.amount if party else 0) + posted - reversal - booked

    def parties(self, account: str, month: str) -> Mapping[str, Party]:
        """The ledger's own rows, by vendor key."""
        index, marked = self.index, self.booked.vendors

        def group() -> Mapping[str, Party]:
            named: dict[str, list[Posting]] = defaultdict(list)
            for row in index.rows(account, month):
                named[(marked and marked.get(row)) or row.name or index.party(row)].append(row)
            found: dict[str, Party] = {}
            for given, rows in named.items():
                name = index.series(account, given)
                if spelt := found.get(key := names.vendor(name).key):
                    name, rows = spelt.name, [*spelt.rows, *rows]
                found[key] = Party(name, total(rows), rows)
            return found

        return index.latest_only((account, month), len(marked), group)

    def cautions(self, month: str, *others: str) -> list[str]:
        known = {*self.ledger.accounts, self.close.accrued_account(self.index)}
        lost = [account for account in self.unbooked(month) if account not in known]
        gone = "Accruals on {} are in no figure: the books no longer have that account."
        return [*self.index.cautions(month, *others), *map(gone.format, lost)]

    def cite(self, row: Posting) -> Row:
        amount = self.index.text(row.amount * self.ledger.accounts[row.account].type.sign)
        return {
            "file": row.source,
            "row": row.row,
            "date": row.date.isoformat(),
            "account": row.account,
            "amount": amount,
            "memo": row.memo[:200],
        }

    # Materiality

    @cached_property
    def threshold(self) -> int:
        if given := self._minor(self.close.gate.settings.get("materiality_amount")):
            return given
        share = max(self.index.monthly_costs // COSTS_SHARE, 1)
        return round(share, 1 - len(str(share)))

    @cached_property
    def percent(self) -> Decimal:
        return abs(Decimal(self.close.gate.settings.get("materiality_percent")))

    @cached_property
    def _overrides(self) -> Mapping[str, int]:
        given = self.close.gate.settings.get("materiality_by_account")
        return {path.casefold(): self._minor(amount) for path, amount in given.items()}

    def threshold_of(self, account: str) -> int:
        own = (self._overrides.get(path.casefold()) for path in (account, *parents(account)))
        return next((minor for minor in own if minor is not None), self.threshold)

    def _minor(self, major: Decimal) -> int:
        return int(abs(major).scaleb(places(self.ledger.currency)))
