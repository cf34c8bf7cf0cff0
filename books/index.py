"""What the reports ask of one ledger again and again, worked out once for each import."""

import datetime
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

from books import names
from books.ledger import Ledger, Posting, Type, add_months, last_day, leaf, month_of, total
from books.words import MONTHS, listed, month_words
from money import Money
from protocol.catalog import ToolError

T = TypeVar("T")
COST_TYPES = Type.EXPENSE, Type.UNKNOWN  # what an accrual can debit
QUIET_DAYS_MAX = 6  # a month whose postings come this close to each end is taken as whole
ACCRUED = re.compile(r"\baccru(?:ed|als?)\b", re.I)
# These build up over many months, so they neither take a vendor's accrual nor reverse.
STANDING = r"(?i)vacation|holiday|leave|pto|bonus|interest|tax|payroll|wage|salar"
MONTH = "|".join(f"{month}|{month[:3]}" for month in MONTHS)
DATED = rf"(?i)\d+|\b(?:{MONTH})\b"
# What tells one month's description from the next: `Rent for May 2026`, `Hosting, invoice 77`.
SERIAL = (
    rf"(?i)[ ,(-]{{1,3}}(?:for )?(?:(?:{MONTH})(?:[ -]\d{{2,4}})?|\d+[-/][\d/-]+"
    r"|(?:inv(?:oice)?\W{0,2}|#)\d[\w-]*)\)?$"
)


class Index:
    def __init__(self, ledger: Ledger, today: datetime.date) -> None:
        self.ledger, self._today = ledger, today
        self._kept: dict[Hashable, Any] = {}
        self.vendors_meant = lru_cache(names.REMEMBERED_NAMES_MAX)(self._vendors_meant)
        self.cost_account = lru_cache(names.REMEMBERED_NAMES_MAX)(self._cost_account)

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        return self.latest_only(key, None, work)

    def latest_only(self, key: Hashable, version: object, work: Callable[[], T]) -> T:
        """For work that depends on more than the ledger: a new version replaces the old."""
        kept: tuple[object, T] | None = self._kept.get(key)
        if kept is None or kept[0] != version:
            kept = self._kept[key] = version, work()
        return kept[1]

    def money(self, minor: int) -> Money:
        return Money(minor, self.ledger.currency)

    def text(self, minor: int) -> str:
        return self.money(minor).text

    # Months

    @cached_property
    def latest(self) -> str:
        """The latest complete month. Books that hold only part of one month have just that."""
        month = self._written_up
        if self._is_complete(month) or month == self.ledger.months[0]:
            return month
        return add_months(month, -1)

    @cached_property
    def newest(self) -> str:
        """The last month with a posting."""
        return max(self.ledger.by_month, default=self.ledger.months[-1])

    @cached_property
    def _written_up(self) -> str:
        """The last month that holds more than schedules and reversals posted ahead of time."""
        by_month, month = self.ledger.by_month, self.newest
        sizes = {each: sum(map(len, own.values())) for each, own in by_month.items()}
        banked = [each for each in by_month if self._bank_rows(each)]
        usual = sum(sizes[each] for each in banked) / (len(banked) or 1)
        while banked and month > banked[-1] and 2 * sizes.get(month, 0) < usual:
            month = add_months(month, -1)
        return month

    def covers(self, month: str) -> bool:
        return self.ledger.months[0] <= month <= self.newest

    def lacks(self, month: str) -> str:
        first, last = month_words(self.ledger.months[0]), month_words(self.newest)
        span = f"cover only {first}" if first == last else f"run from {first} to {last}"
        return f"The books hold nothing for {month_words(month)}: they {span}."

    @property
    def reach(self) -> datetime.date:
        """The last day that the books can speak for."""
        return self.ends_early(self._written_up) or last_day(self._written_up)

    def cautions(self, *months: str) -> list[str]:
        """What a reader of these months' figures should know."""
        cautions = []
        for month in dict.fromkeys(months):
            for verb, day in ("start", self.starts_late(month)), ("stop", self.ends_early(month)):
                if day:
                    part = f"{month_words(month)} is a part month"
                    cautions.append(f"{part}: the books {verb} on day {day.day}.")
        cautions += self.ledger.left_out
        if self.ledger.basis == "cash":
            cautions.append("The books are on a cash basis, so unpaid bills are not in them.")
        if self.ledger.foreign:
            cautions.append(f"Postings that are not in {self.ledger.currency} are left out.")
        if not self.of_type(Type.EXPENSE):
            cautions.append("No account is known to be a cost. Import an account list with types.")
        return cautions

    def starts_late(self, month: str) -> datetime.date | None:
        first = self.ledger.first
        late = first and month == month_of(first) and first.day - 1 > QUIET_DAYS_MAX
        return first if late else None

    def ends_early(self, month: str) -> datetime.date | None:
        """The day on which the books stop, if that is part of the way through this month."""
        if month < self._written_up or (month == self._written_up and self._is_complete(month)):
            return None
        return self._last_posting(month)

    def _is_complete(self, month: str) -> bool:
        end, stop, stated = last_day(month), self._last_posting(month), self.ledger.last
        if stop is None:
            return True
        if month_of(self._today) == month and stop <= self._today < end:
            return False
        # A report for the whole year says nothing of how far its last used month has got.
        is_telling = stated and month_of(stated) <= add_months(month, 1)
        reached = max(stop, stated or stop) if is_telling else stop
        if (end - reached).days <= QUIET_DAYS_MAX:
            return True
        # Some books are written up on one day of each month.
        earlier = [self._last_posting(add_months(month, -back)) for back in (1, 2, 3)]
        return stop.day >= max((day.day for day in earlier if day), default=32)

    def _last_posting(self, month: str) -> datetime.date | None:
        def work() -> datetime.date | None:
            own = self.ledger.by_month.get(month, {}).values()
            # While a month runs, its bank rows tell the date: others may be posted ahead.
            rows = (month == month_of(self._today) and self._bank_rows(month)) or own
            return max(map(attrgetter("date"), chain.from_iterable(rows)), default=None)

        return self.once(("last", month), work)

    def _bank_rows(self, month: str) -> list[Sequence[Posting]]:
        return [rows for path in self.of_type(Type.BANK) if (rows := self.rows(path, month))]

    # Accounts

    def of_type(self, *types: Type) -> list[str]:
        accounts = self.ledger.accounts.values()
        return self.once(types, lambda: [each.path for each in accounts if each.type in types])

    def named(self, pattern: str, *types: Type) -> list[str]:
        """The accounts, of these types or of any, whose names hold the pattern in any case."""
        paths, wanted = self.of_type(*types or Type), re.compile(pattern, re.I)
        return self.once((pattern, types), lambda: [*filter(wanted.search, paths)])

    @cached_property
    def paths(self) -> Mapping[str, str]:
        """By the lower-case form that the gate's totals use."""
        return {path.casefold(): path for path in self.ledger.accounts}

    def spoken(self, path: str) -> str:
        return self.once(("spoken", path), lambda: names.spoken_account(path, self.ledger.accounts))

    def candidates(self, said: str) -> list[str]:
        """The accounts that the words could mean: at least one, or an error with the nearest."""
        accounts = self.ledger.accounts
        if found := names.matching_accounts(said, accounts):
            return found
        whole_type = names.accounts_of_type(said, accounts)
        if whole_type[1:]:
            raise ambiguous(said, whole_type)
        if not whole_type:
            raise _not_found(f"No account is named {said[:80]!r}.", said, accounts)
        return whole_type

    def _cost_account(self, said: str) -> str:
        """The one account, of those that an accrual can debit, that the words name."""
        accounts = self.ledger.accounts
        costs = {path: accounts[path] for path in self.of_type(*COST_TYPES)}
        found = [] if said in accounts.keys() - costs else names.matching_accounts(said, costs)
        if found[1:]:
            raise ambiguous(said, found)
        if found:
            return found[0]
        why = f"No account is named {said[:80]!r}."
        for path in names.matching_accounts(said, accounts)[:1]:
            why = f"An accrual debits an expense, and the type of {path} is {accounts[path].type}."
        raise _not_found(why, said, costs)

    @cached_property
    def accrued_accounts(self) -> list[str]:
        """The liabilities that hold accruals of ordinary bills."""
        paths = self.of_type(Type.LIABILITY, Type.PAYABLE, Type.UNKNOWN)
        found = [path for path in paths if ACCRUED.search(path) and not re.search(STANDING, path)]
        return [path for path in found if ACCRUED.search(leaf(path))] or found

    @cached_property
    def accrued_account(self) -> str:
        """The account that accruals credit. Where the books lack one, a name in their style."""
        if self.accrued_accounts:
            general = re.compile(r"accrued (?:liab|exp)|accruals|accrued$", re.I)
            return max(self.accrued_accounts, key=lambda path: bool(general.search(path)))
        roots = [path for path in self.ledger.accounts if path.casefold() == "liabilities"]
        return f"{roots[0]}:Accrued" if roots else "Accrued Liabilities"

    def balance(self, account: str, day: datetime.date) -> int:
        """The account's own balance on the evening of `day`, counted from nothing if need be."""
        month, changes = month_of(day), self.ledger.change.get(account, {})
        balance = (self.ledger.opening or {}).get(account, 0)
        balance += sum(change for earlier, change in changes.items() if earlier < month)
        if day == last_day(month):
            return balance + changes.get(month, 0)
        return balance + total(p for p in self.rows(account, month) if p.date <= day)

    def rows(self, account: str, month: str) -> Sequence[Posting]:
        return self.ledger.by_month.get(month, {}).get(account, ())

    @cached_property
    def monthly_costs(self) -> int:
        """An average month's costs, which materiality is scaled to."""
        months = [month for month in self.ledger.months if month <= self.latest][-6:]
        costs = self.of_type(Type.EXPENSE) or self.of_type(Type.UNKNOWN)
        changes = [self.ledger.change.get(path, {}) for path in costs]
        return sum(abs(own.get(month, 0)) for own in changes for month in months) // len(months)

    # Vendors

    def _vendors_meant(self, said: names.Vendor) -> tuple[str, ...]:
        """The keys of the books' vendors that a name may mean."""
        known = self._vendors.get(said.key[:2], {}).items()
        return tuple(
            sorted(key for key, one in known if key == said.key or names.may_mean(said, one))
        )

    @cached_property
    def _vendors(self) -> Mapping[str, Mapping[str, names.Vendor]]:
        """Those with a cost in the last year, by the start of their key and then by all of it."""
        found: dict[str, dict[str, names.Vendor]] = {}
        for path in self.of_type(*COST_TYPES):
            months = (self.rows(path, add_months(self.newest, -ago)) for ago in range(12))
            for name in set(map(attrgetter("name"), chain.from_iterable(months))):
                vendor = names.vendor(self.series(path, name))
                found.setdefault(vendor.key[:2], {})[vendor.key] = vendor
        return found

    def party(self, posting: Posting) -> str:
        """Whom a row is with: its name, or where it has none, its memo without dates."""
        return posting.name or _undated(posting.memo)

    def series(self, account: str, name: str) -> str:
        """The name without its month or invoice number, if others in the account differ only so."""

        def stems() -> Counter[str]:
            used = {row.name for month in self.ledger.by_month for row in self.rows(account, month)}
            return Counter(map(_stem, used))

        stem = _stem(name)
        return stem if stem != name and self.once(("series", account), stems)[stem] > 1 else name


@lru_cache(names.REMEMBERED_NAMES_MAX)
def _stem(name: str) -> str:
    return re.sub(SERIAL, "", name)


@lru_cache(names.REMEMBERED_NAMES_MAX)
def _undated(memo: str) -> str:
    return " ".join(re.sub(DATED, " ", memo).split())


def _not_found(why: str, said: str, paths: Iterable[str]) -> ToolError:
    near = names.nearest_names(said, paths)
    hint = f" The nearest {'are' if near[1:] else 'is'} {listed(near)}." if near else ""
    return ToolError(why + hint, candidates=near, missing="account")


def ambiguous(said: str, paths: list[str]) -> ToolError:
    shown = paths[: names.CANDIDATES_MAX]
    more = f", among {len(paths):,} accounts" if len(paths) > len(shown) else ""
    message = f"{said[:80]!r} could be {listed(shown, 'or')}{more}. Which do you mean?"
    return ToolError(message, candidates=shown, missing="account")
