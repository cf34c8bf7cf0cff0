"""Reads what accounting systems export, and proves each import.

table, workbook, formulas                          any file as rows of text
layouts, recognise                                 which row is the header, and what the file is
amounts, dates, names                              cells
transactions, rows, movements, totals, outline     ledgers and journals
budgets, balances, charts, iif                     budgets, reports by month and account lists
imports, merge, signs, kinds, reports              the files as one set of books
"""

from collections.abc import Sequence

from books.ledger import Ledger
from books.reading.extract import Options, Read
from books.reading.table import FILE_BYTES_MAX, File, Unreadable, files_at

__all__ = [
    "FILE_BYTES_MAX", "File", "Options", "Read", "Unreadable", "files_at", "read_books",
    "read_imports",
]  # fmt: skip


def read_books(files: Sequence[File], options: Options | None = None) -> Ledger:
    """The books that these files make, in whatever order they come."""
    return read_imports([files], options or Options()).ledger


def read_imports(imports: Sequence[Sequence[File]], options: Options) -> Read:
    """The books after several imports, the oldest first."""
    from books.reading.imports import read_all  # a start that reads no file need not load this

    return read_all(imports, options)
