"""What one sheet holds, before it is joined with the others."""

import datetime
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from books.ledger import Account, Ledger, Posting, Source
from books.reading.table import File

Holds = Literal["ledger", "accounts", "budget", "summary", "balances", "checklist"]


class Options(NamedTuple):
    """What to assume where a file does not say."""

    currency: str = ""
    day_first: bool | None = None

    @classmethod
    def of(cls, currency: str = "", dates: str | None = None) -> "Options":
        """From the settings `currency` and `dates`."""
        if currency and not (len(currency) == 3 and currency.isascii() and currency.isalpha()):
            raise ValueError(f"currency is a code such as EUR, not {currency!r}")
        if dates not in (None, "", "day-first", "month-first"):
            raise ValueError(f"dates is day-first or month-first, not {dates!r}")
        return cls(currency.upper(), dates == "day-first" if dates else None)


class Read(NamedTuple):
    ledger: Ledger
    checklist: File | None  # the newest
    sources: dict[File, list[Source]]
    spent: set[File]  # wholly replaced by newer files


@dataclass(eq=False)
class Extract:
    name: str
    layout: str
    holds: Holds
    accounts: dict[str, Account] = field(default_factory=dict)  # typed only where the file says
    postings: list[Posting] = field(default_factory=list)
    monthly: dict[str, dict[str, int]] = field(default_factory=dict)  # a budget's or a summary's
    opening: dict[str, int] | None = None  # balances on the morning of `first`
    first: datetime.date | None = None
    last: datetime.date | None = None
    currency: str = ""  # "" if the file does not say
    companies: tuple[str, ...] = ()  # the title rows that may name the company
    basis: str = ""
    sided: bool = True  # whether amounts are known to be debit positive
    sectioned: bool = False  # whether it lists one account after another
    grown: set[str] = field(default_factory=set)  # accounts whose opening has their own sign
    signs: dict[str, int] = field(default_factory=dict)  # where the file shows an account's side
    partial: bool = False  # it leaves out accounts on purpose, so it need not balance
    replaced: int = 0  # postings that newer files have taken the place of
    proved: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def source(self) -> Source:
        rows = len(self.postings) + self.replaced or len(self.monthly or self.accounts)
        proved, warnings = tuple(self.proved), tuple(self.warnings)
        return Source(self.name, self.layout, self.holds, rows, proved, warnings)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: list[str], most: int = 4) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(name[:80] for name in names[:most]) + rest
