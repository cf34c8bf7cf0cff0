"""The books as plain records, whichever system they came from.

An amount is whole minor units, and a debit is positive. An account is its full colon path. A month
is `2026-12`, so months sort as text. Nothing here changes once it is built.
"""

import calendar
import datetime
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple


class Type(StrEnum):
    BANK = "bank"  # cash: never a card or a receivable
    RECEIVABLE = "receivable"
    ASSET = "asset"
    PAYABLE = "payable"
    CARD = "card"
    LOAN = "loan"
    LIABILITY = "liability"
    EQUITY = "equity"
    INCOME = "income"
    EXPENSE = "expense"  # cost of sales too
    UNKNOWN = "unknown"

    @property
    def sign(self) -> int:
        """What turns a debit-positive amount into one that is positive when the account grows."""
        return -1 if self in CREDIT_TYPES else 1


CREDIT_TYPES = {Type.PAYABLE, Type.CARD, Type.LOAN, Type.LIABILITY, Type.EQUITY, Type.INCOME}


class Account(NamedTuple):
    path: str
    type: Type = Type.UNKNOWN
    code: str = ""  # its number, as text: `090`
    guessed: bool = False  # no file states the type, so it comes from the account's name


class Posting(NamedTuple):
    date: datetime.date  # moved into its accounting period, where the file names another
    month: str
    account: str
    amount: int
    currency: str
    name: str  # the vendor or customer; where a file has only a description, that
    memo: str
    kind: str  # the system's word for the transaction: `Bill`, `Transfer`
    number: str  # the document's number or reference
    entry: str  # the transaction's id within its file, or "" where the file has none
    source: str  # the file's name
    row: int  # its line there, from 1


class Source(NamedTuple):
    """One file that the books were read from."""

    name: str
    layout: str  # `QuickBooks Online General Ledger`
    holds: str  # `ledger`, `accounts`, `budget`, `summary` or `checklist`
    rows: int  # how many postings, accounts or budget lines
    proved: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


Monthly = Mapping[str, Mapping[str, int]]  # account, then month


@dataclass(frozen=True, eq=False, repr=False)
class Ledger:
    currency: str = "USD"
    postings: Sequence[Posting] = ()  # all in `currency`
    foreign: Sequence[Posting] = ()  # in other currencies, or fractions of shares: in no total
    accounts: Mapping[str, Account] = field(default_factory=dict)  # with every parent
    # Balances on the morning of `first`. None if no file gives them and the books do not start
    # from nothing: balances, cash among them, cannot then be known.
    opening: Mapping[str, int] | None = None
    # Debit positive like all else, so an income budget is negative. Absent is not zero.
    budget: Monthly = field(default_factory=dict)
    first: datetime.date | None = None  # the dates covered; None when there is no ledger yet
    last: datetime.date | None = None
    company: str = ""
    basis: str = ""  # `accrual` or `cash`, where a file says
    sources: Sequence[Source] = ()
    warnings: Sequence[str] = ()  # about the books as a whole; each source has its own too
    left_out: Sequence[str] = ()  # the warnings that name a stored file which cannot be read now

    @cached_property
    def by_month(self) -> Mapping[str, Mapping[str, Sequence[Posting]]]:
        """Month, then account: its own postings, in the order of the file."""
        index: dict[str, dict[str, list[Posting]]] = defaultdict(lambda: defaultdict(list))
        for posting in self.postings:
            index[posting.month][posting.account].append(posting)
        return {month: dict(index[month]) for month in sorted(index)}

    @cached_property
    def change(self) -> Monthly:
        """Account, then month: the sum of its own postings, without its sub-accounts'."""
        sums: dict[str, dict[str, int]] = defaultdict(dict)
        for month, accounts in self.by_month.items():
            for account, postings in accounts.items():
                sums[account][month] = total(postings)
        return dict(sums)

    @cached_property
    def months(self) -> Sequence[str]:
        """Every month from the first covered to the last, with or without postings."""
        if self.first is None or self.last is None:
            return []
        ends = [month_of(self.first), month_of(self.last), *self.by_month]
        months, last = [min(ends)], max(ends)
        while months[-1] < last:
            months.append(add_months(months[-1], 1))
        return months

    def branch(self, account: str) -> list[str]:
        """The account and all that lie under it."""
        return [path for path in self.accounts if within(path, account)]


def total(postings: Iterable[Posting]) -> int:
    return sum(map(attrgetter("amount"), postings))


def within(path: str, parent: str) -> bool:
    return path == parent or path.startswith(parent + ":")


def leaf(path: str) -> str:
    return path.rpartition(":")[2]


def parents(path: str) -> list[str]:
    """From the nearest to the root."""
    names = path.split(":")
    return [":".join(names[:depth]) for depth in range(len(names) - 1, 0, -1)]


def month_of(date: datetime.date) -> str:
    return date.isoformat()[:7]


@lru_cache(4096)
def add_months(month: str, count: int) -> str:
    year, index = divmod(int(month[:4]) * 12 + int(month[5:]) - 1 + count, 12)
    return f"{year:04}-{index + 1:02}"


def first_day(month: str) -> datetime.date:
    return datetime.date(int(month[:4]), int(month[5:]), 1)


def last_day(month: str) -> datetime.date:
    first = first_day(month)
    return first.replace(day=calendar.monthrange(first.year, first.month)[1])
