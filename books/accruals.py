"""An accrual's life, and what all of them add up to.

One approval covers an accrual, dated its month's last day, and its reversal on the next day.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice

from books.close import Close
from books.ledger import add_months, first_day, last_day, leaf
from books.rules import KIND, TERMS
from books.words import month_words
from gate.operations import Lifecycle, Operation, Shown, opening_moves
from gate.road import Gate
from gate.totals import Tally
from policy import Commitment, Rule

DECISION_SECONDS = 7 * 86_400
RECENT_ENTRIES_MAX = 1_000  # how far back a report looks for entries to cite

MOVES = {
    **opening_moves("posted"),
    ("posted", "voided"): "voided",
    ("posted", "exported"): "exported",
    ("exported", "reversed"): "reversed",
    ("reversed", "exported"): "reversed",  # the entry that undoes it
}
LIVE = frozenset({"posted", "exported"})

# Not limits: naming these makes the gate keep their sums up to date, and in its snapshots.
BY_ACCOUNT = Rule("sums.account", KIND, "ask", per=("period", "account"))
BY_VENDOR = Rule("sums.vendor", KIND, "ask", per=("period", "account", "vendor"))
BY_NAME = Rule("sums.name", KIND, "ask", per=("counterparty", "vendor"))


def lifecycle(close: Close) -> Lifecycle:
    def objection(commitment: Commitment) -> str | None:
        period = commitment.terms["period"]
        return f"{month_words(period)} is locked." if close.is_locked(period) else None

    def shown(operation: Operation) -> Shown:
        return describe(operation, close.gate.settings.get("books_zone"))

    with close.gate.log.lock:
        close.gate.log.state.totals.want(BY_ACCOUNT, BY_VENDOR, BY_NAME)
    return Lifecycle(
        KIND,
        "acc",
        MOVES,
        frozenset(),
        LIVE,
        DECISION_SECONDS,
        objection=objection,
        describe=shown,
        terms=TERMS,
    )


def vendor_of(operation: Operation) -> str:
    """As the proposer spelt it."""
    return str(operation.detail.get("vendor") or operation.commitment.counterparty)


def title(operation: Operation) -> str:
    _, amount, _, terms, _ = operation.commitment
    account, month = leaf(terms["account"]), month_words(terms["period"])
    return f"{amount} for {account} from {vendor_of(operation)} in {month}"


def describe(operation: Operation, zone: str) -> Shown:
    commitment, terms = operation.commitment, operation.commitment.terms
    rows = [
        ("Amount", str(commitment.amount)),
        ("Vendor", vendor_of(operation)),
        ("Debit", terms["account"]),
        ("Credit", terms["credit"]),
        ("Dated", f"{last_day(terms['period'])} ({zone})"),
        ("Reverses", first_day(add_months(terms["period"], 1)).isoformat()),
        ("Basis", terms["memo"] or "None given"),
    ]
    return Shown(f"Accrue {title(operation)}", rows, "accrual", "list_entries")


class Sums:
    """Posted accruals by month, as they stood when this was made. Accounts are in lower case."""

    def __init__(self, gate: Gate, currency: str, demo: bool) -> None:
        self._gate, self._currency, self._demo = gate, currency.casefold(), demo
        with gate.log.lock:
            self.pending = [op for op in gate.open_operations(KIND) if op.demo == demo]
            self._accounts = gate.log.state.totals.tally(BY_ACCOUNT)
            self._vendors = gate.log.state.totals.tally(BY_VENDOR)
            self._held = self._accounts.sums.copy()
        self._by_account: dict[str, Mapping[str, int]] = {}
        # The gate's totals count what waits, and the books must not.
        self._waiting: Counter[str] = Counter()
        for operation in self.pending:
            terms = operation.commitment.all_terms()
            for tally in (self._accounts, self._vendors):
                self._waiting[tally.key(terms, demo)] += operation.commitment.amount.minor

    def by_account(self, period: str) -> Mapping[str, int]:
        if period not in self._by_account:
            self._by_account[period] = self._under(self._key(self._accounts, period), self._held)
        return self._by_account[period]

    def by_vendor(self, period: str, account: str) -> dict[str, int]:
        if not self.by_account(period).get(account):
            return {}
        return self._under(self._key(self._vendors, period, account), self._vendors.sums.copy())

    def touch(self, account: str) -> bool:
        """Whether any accrual, of any month, is posted or waits in the account."""
        return account.casefold() in self._touched

    @cached_property
    def _touched(self) -> set[str]:
        cut = len(self._key(self._accounts, "2026-12"))
        return {key[cut:] for key in self._held}

    def held(self, period: str, account: str) -> int:
        """What is posted or waits, for all vendors."""
        return self._held.get(self._key(self._accounts, period, account), (0,))[0]

    def of_vendor(self, period: str, account: str, vendor: str) -> tuple[int, int]:
        """What is posted, and what waits."""
        key = self._key(self._vendors, period, account, vendor)
        return self._vendors.total(key, 0)[0] - self._waiting[key], self._waiting[key]

    @cached_property
    def counts(self) -> Counter[str]:
        """How many are posted, by month."""
        start, counts = self._key(self._accounts, "")[:-1], Counter[str]()
        for key, (_, count) in self._held.items():
            if key.startswith(start):
                counts[key.removeprefix(start)[: len("2026-12")]] += count
        return counts - Counter(op.commitment.terms["period"] for op in self.pending)

    def waiting_in(self, period: str) -> list[Operation]:
        return [op for op in self.pending if op.commitment.terms["period"] == period]

    def recent(self) -> Iterator[Operation]:
        newest = islice(self._gate.operations(KIND), RECENT_ENTRIES_MAX)
        return (operation for operation in newest if operation.demo == self._demo)

    def _key(self, tally: Tally, period: str, account: str = "", vendor: str = "") -> str:
        """With its last term empty, a key is the start of all keys that share the others."""
        terms = {"currency": self._currency, "period": period, "account": account, "vendor": vendor}
        return tally.key(terms, self._demo)

    def _under(self, prefix: str, sums: Mapping[str, tuple[int, int]]) -> dict[str, int]:
        cut, waiting = len(prefix), self._waiting.get
        return {k[cut:]: own[0] - waiting(k, 0) for k, own in sums.items() if k.startswith(prefix)}
