"""What one sheet holds, before it is joined with the others."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from books.ledger import Account, Posting, Source

T = TypeVar("T")
Holds = Literal["ledger", "accounts", "budget", "summary", "balances", "checklist"]


@dataclass(eq=False)
class Extract:
    name: str
    layout: str
    holds: Holds
    accounts: dict[str, Account] = field(default_factory=dict)  # typed only where the file says
    postings: list[Posting] = field(default_factory=list)
    monthly: dict[str, dict[str, int]] = field(default_factory=dict)  # a budget's or a summary's
    opening: dict[str, int] | None = None  # balances on the morning of `first`
    brought_in: list[Posting] = field(default_factory=list)  # an entry of opening balances
    # Exports go by the transaction's date. This keeps it, by row, where a posting has its own.
    entered: dict[int, datetime.date] = field(default_factory=dict)
    first: datetime.date | None = None
    last: datetime.date | None = None
    currency: str = ""  # "" if the file does not say
    companies: tuple[str, ...] = ()  # the title rows that may name the company
    basis: str = ""
    sided: bool = True  # whether amounts are known to be debit positive
    sectioned: bool = False  # whether it lists one account after another
    carried: bool = False  # whether some rows took their date from the row above
    grown: set[str] = field(default_factory=set)  # accounts whose opening has their own sign
    signs: dict[str, int] = field(default_factory=dict)  # where the file shows an account's side
    partial: bool = False  # it leaves out accounts on purpose, so it need not balance
    one_sided: bool = False  # a list of income and costs
    replaced: int = 0  # postings that newer files have taken the place of
    proved: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def source(self) -> Source:
        rows = len(self.postings) + self.replaced or len(self.monthly or self.accounts)
        proved, warnings = tuple(self.proved), tuple(self.warnings)
        return Source(self.name, self.layout, self.holds, rows, proved, warnings)

    @property
    def span(self) -> tuple[datetime.date, datetime.date]:
        return self.first or datetime.date.max, self.last or datetime.date.min

    def rename(self, paths: Mapping[str, str]) -> None:
        new = {old: path for old, path in paths.items() if old != path}
        if not new:
            return

        def keyed(figures: Mapping[str, T]) -> dict[str, T]:
            return {new.get(path, path): value for path, value in figures.items()}

        self.accounts = {
            path: one._replace(path=path) for path, one in keyed(self.accounts).items()
        }
        self.monthly, self.signs = keyed(self.monthly), keyed(self.signs)
        self.opening = self.opening and keyed(self.opening)
        self.grown = {new.get(path, path) for path in self.grown}
        self.postings = [
            p._replace(account=new[p.account]) if p.account in new else p for p in self.postings
        ]


def some_of(names: list[str], most: int = 4) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(name[:80] for name in names[:most]) + rest
