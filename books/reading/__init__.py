"""Reads what accounting systems export, and proves each import.

table, workbook, formulas                          any file as rows of text
layouts, recognise                                 which row is the header, and what the file is
amounts, dates, names                              cells
transactions, rows, movements, totals, outline     ledgers and journals
budgets, balances, charts, iif                     budgets, reports by month and account lists
imports, merge, signs, kinds, reports              the files as one set of books
"""

from collections.abc import Sequence
from typing import NamedTuple

from books.ledger import Ledger, Source
from books.reading.table import FILE_BYTES_MAX, File, Unreadable, files_at

__all__ = [
    "FILE_BYTES_MAX", "File", "Options", "Read", "Unreadable", "files_at", "read_books",
    "read_imports",
]  # fmt: skip

CURRENCY_ASSUMED = "USD"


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

    @property
    def assumed(self) -> str:
        return self.currency or CURRENCY_ASSUMED


class Read(NamedTuple):
    ledger: Ledger
    checklist: File | None  # the newest
    sources: dict[File, list[Source]]
    spent: set[File]  # wholly replaced by newer files


def read_books(files: Sequence[File], options: Options | None = None) -> Ledger:
    """The books that these files make, in whatever order they come."""
    return read_imports([files], options or Options()).ledger


def read_imports(imports: Sequence[Sequence[File]], options: Options) -> Read:
    """The books after several imports, the oldest first."""
    from books.reading.imports import read_all  # a start that reads no file need not load this

    return read_all(imports, options)
