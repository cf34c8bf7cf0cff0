"""Sorts a ledger's rows into postings and everything else. A row that fits nothing stops it.

Postings are kept a column at a time, so that each distinct date or name is looked at once.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from typing import Literal, TypeVar

from books.ledger import Type
from books.reading.dates import is_date
from books.reading.layouts import FIGURES, FLAT, Table
from books.reading.names import code_in, stated_type
from books.reading.outline import TOTAL, total_in
from books.reading.table import Unreadable

T = TypeVar("T")
Kind = Literal["heading", "opening", "closing", "total", "movement", "note"]
Found = tuple[Kind, str, str]  # a mark's kind, label and text
LABELS: dict[str, Kind] = {
    **dict.fromkeys(("beginning balance", "opening balance", "starting balance"), "opening"),
    **dict.fromkeys(("balance forward", "balance brought forward"), "opening"),
    **dict.fromkeys(("ending balance", "closing balance", "balance carried forward"), "closing"),
    **dict.fromkeys(("net movement", "net change", "current period change"), "movement"),
    **dict.fromkeys(("fiscal year end balance", "no transactions within this period"), "note"),
}
SIDES = {"debit": 1, "dr": 1, "d": 1, "credit": -1, "cr": -1, "c": -1}
NOTHING = re.compile(r"[\W0]*")
NO_DATE = "the row has an amount, but no date"


@dataclass(slots=True)
class Mark:
    """A heading, a balance or a total."""

    kind: Kind
    label: str  # a heading's text, or what a total is the total of
    text: str  # a total's whole label, or the account that a balance's row names
    line: int
    position: int  # how many postings come before it
    figures: Sequence[str] = ()  # in the order of `Rows.figures`, unless all are blank
    # Those figures, once they are read. None is a blank.
    debit: int | None = None  # or the amount, where there is one column
    credit: int | None = None
    balance: int | None = None

    @property
    def net(self) -> int | None:
        blank = self.debit is None and self.credit is None
        return None if blank else (self.debit or 0) - (self.credit or 0)

    def level(self, sign: int) -> int | None:
        """The balance that the row states, given the sign of the balance column."""
        return self.net if self.net or self.balance is None else sign * self.balance


class Rows:
    """A table's postings, as a column of text for each role, and the marks between them."""

    def __init__(self, table: Table) -> None:
        self.table = table
        sided = table.has("debit") and table.has("credit")
        by_amount = not sided or (table.layout.signed and table.has("amount"))
        self.amounts = ["amount"] if by_amount else ["debit", "credit"]
        self.figures = self.amounts + ["balance"] * table.has("balance")
        table.require_single("date", "account", *self.amounts)
        roles = [role for role in table.columns if role in self.figures or role not in FIGURES]
        self.columns: dict[str, list[str]] = {role: [] for role in roles}
        sorter, distinct = _Sorter(table, self.amounts, self.figures), dict[str, str]()
        for block in sorter.postings():
            for role, kept in self.columns.items():
                cells = block[table.columns[role]]
                # A text that repeats is kept once, which halves the memory.
                alike = role not in FIGURES and role != "entry" and any(cells)
                kept += map(distinct.setdefault, cells, cells) if alike else cells
        self.lines, self.marks, self.undated = sorter.lines, sorter.marks, sorter.undated
        self.size = len(self.lines)
        if not self.size:
            raise table.fault(table.line, "there is a header, but no posting under it")
        self._settle_roles()
        self._carry_on()

    def stripped(self, role: str) -> list[str]:
        cells = self.columns.get(role)
        return list(map(str.strip, cells)) if cells else [""] * self.size

    def each(self, cells: Sequence[str], read: Callable[[str], T]) -> list[T]:
        return list(map(self.distinct(cells, read).__getitem__, cells))

    def distinct(self, cells: Sequence[str], read: Callable[[str], T]) -> dict[str, T]:
        known = {}
        for cell in dict.fromkeys(cells):
            try:
                known[cell] = read(cell)
            except ValueError as error:
                raise self.fault(cells.index(cell), error) from None
        return known

    def fault(self, position: int, cause: object) -> Unreadable:
        return self.table.fault(self.lines[position], cause)

    def _settle_roles(self) -> None:
        """Where a heading can mean two things, the cells under it say which."""
        columns = self.columns
        if "title" in columns:
            sample = columns.get("account", ())[:50]
            if all(re.fullmatch(r"[\d\s.-]*", text) for text in sample):
                columns.update({"code": columns["account"]} if sample else {})
                columns["account"] = columns["title"]
        if "kind" in columns and self.table.layout is FLAT:
            words = {text.strip().lower() for text in set(columns["kind"])}
            types = set(map(stated_type, words)) if len(words) < 30 else set()
            if words <= SIDES.keys():
                columns["side"] = columns.pop("kind")
            elif len(types) > 1 and not types & {Type.UNKNOWN, Type.RECEIVABLE, Type.CARD}:
                columns.setdefault("type", columns.pop("kind"))

    def _carry_on(self) -> None:
        """An entry's later lines take what only its first line gives."""
        if self.undated[:1] == [0]:
            raise self.fault(0, NO_DATE)
        for role in ("entry", "date", "kind", "number", "name", "description", "currency"):
            cells = self.columns.get(role, [])
            for at in self.undated if cells else ():
                if not cells[at].strip():
                    cells[at] = cells[at - 1]
                elif role == "entry" and cells[at].strip() != cells[at - 1].strip():
                    raise self.fault(at, NO_DATE)


@dataclass(slots=True)
class _Row:
    texts: dict[int, str]  # by column, leaving out figures and blanks
    first: int  # the first of those columns, or -1
    figures: Sequence[str]  # unless all are blank
    amounts: str  # its debit and credit, or its amount
    dated: bool
    named: bool  # whether it names an account


class _Sorter:
    def __init__(self, table: Table, amounts: Sequence[str], figures: Sequence[str]) -> None:
        self._table, columns = table, table.columns
        self._date_at = columns["date"]
        self._account_at = columns.get("account", self._date_at)
        self._amounts_at = [columns[role] for role in amounts]
        self._figures_at = [columns[role] for role in figures]
        self._accounts_at = {columns[r] for r in ("account", "title", "code") if r in columns}
        named = [at for at, heading in enumerate(table.header) if heading.strip()]
        self._unnamed = set(range(len(table.header))) - set(named)
        self._headings_at = {named[0], self._date_at, *self._accounts_at, *self._unnamed}
        numeric = {columns[role] for role in FIGURES if role in columns}
        self._texts_at = sorted({*self._headings_at, *columns.values()} - numeric)
        self._repeats = [table.header, *(cells for _, cells in table.above)]
        self._is_date = cache(is_date)
        self._dates: set[str] = set()  # those seen on postings
        self._carrying: set[str] = set()  # the accounts seen on undated postings
        self._account = ""

        self.lines: list[int] = []
        self.marks: list[Mark] = []
        self.undated: list[int] = []  # postings that carry on the entry above

    def postings(self) -> Iterator[Sequence[Sequence[str]]]:
        """The postings' columns, a block of rows at a time."""
        for lines, rows in self._table.sheet.blocks():
            if block := lines[0] > self._table.line and self._all_postings(rows):
                self.lines += lines
                yield block
            elif block := list(zip(*self._one_by_one(lines, rows), strict=True)):
                yield block

    def _all_postings(self, rows: list[list[str]]) -> Sequence[Sequence[str]]:
        """The block's columns, if every row plainly has a date and an amount, as most have."""
        table = self._table
        if table.layout.labelled or set(map(len, rows)) != {len(table.header)}:
            return ()
        new = set(map(itemgetter(self._date_at), rows)) - self._dates
        if "" in new or not all(map(is_date, new)):
            return ()
        self._dates |= new
        block = list(zip(*rows, strict=True))
        amounts = zip(*(block[at] for at in self._amounts_at), strict=True)
        return block if all(map(any, amounts)) else ()

    def _one_by_one(self, lines: Sequence[int], rows: list[list[str]]) -> Iterator[list[str]]:
        """The postings among the rows. Any other row that says something becomes a mark."""
        table, width, date = self._table, len(self._table.header), self._date_at
        for line, cells in zip(lines, rows, strict=True):
            if len(cells) != width or not self._is_like_a_posting_above(cells):
                if line <= table.line or not any(cells) or cells in self._repeats:
                    continue
                cells = cells if len(cells) == width else table.fitted(line, cells)
                if mark := self._journal_mark(line, cells) or self._mark(line, cells):
                    self.marks.append(mark)
                    continue
            if not cells[date].strip():
                self.undated.append(len(self.lines))
            self.lines.append(line)
            yield cells

    def _is_like_a_posting_above(self, cells: list[str]) -> bool:
        """For speed: a known date or, on an entry's later line, a known account is enough."""
        moves = cells[self._amounts_at[0]] or cells[self._amounts_at[-1]]
        if date := cells[self._date_at]:
            return date in self._dates and bool(moves or not cells[self._figures_at[-1]])
        return bool(moves) and cells[self._account_at] in self._carrying

    def _journal_mark(self, line: int, cells: list[str]) -> Mark | None:
        """For speed: QuickBooks Online puts `7` above each transaction and `Total for 7` below."""
        label = cells[0]
        if self._headings_at is not self._unnamed or 0 not in self._unnamed or cells[self._date_at]:
            return None
        if label.isdigit() and cells.count("") == len(cells) - 1:
            return Mark("heading", label, "", line, len(self.lines))
        if label.startswith("Total for ") and (id := label[10:]).isdigit():
            return Mark("total", id, label, line, len(self.lines), self._figures(cells))
        return None

    def _mark(self, line: int, cells: list[str]) -> Mark | None:
        """What the row is, unless it is a posting."""
        row = self._look_at(cells)
        if self._table.layout.labelled and row.named:
            self._follow_account(line, cells)
        found = self._as_balance(row, cells)
        if not found and not row.dated:
            found = self._as_total(row) or self._as_heading(row)
        if not found:
            self._accept(line, row, cells)
            return None
        return Mark(*found, line, len(self.lines), row.figures)

    def _look_at(self, cells: list[str]) -> _Row:
        texts = {at: text for at in self._texts_at if (text := cells[at].strip())}
        figures = self._figures(cells)
        amounts, date = "".join(figures[: len(self._amounts_at)]), cells[self._date_at]
        dated = self._date_at in texts and self._is_date(date)
        named = not self._accounts_at.isdisjoint(texts)
        return _Row(texts, min(texts, default=-1), figures, amounts, dated, named)

    def _figures(self, cells: list[str]) -> Sequence[str]:
        figures = [cells[at].strip() for at in self._figures_at]
        return tuple(figures) if any(figures) else ()

    def _as_balance(self, row: _Row, cells: list[str]) -> Found | None:
        """A row with one of the `LABELS`. On a journal's line, `Opening balance` is only a memo."""
        is_line = row.amounts and (row.dated or (row.named and row.first not in self._accounts_at))
        if is_line and not self._table.layout.labelled:
            return None
        for at, text in row.texts.items():
            if kind := LABELS.get(" ".join(text.lower().split()).rstrip(":.")):
                account = self._table.cell(cells, "account", "title")
                return kind, "", "" if at in self._accounts_at else account
        return None

    def _as_total(self, row: _Row) -> Found | None:
        if not row.texts:
            return ("total", "", "") if row.amounts else None
        if row.named and row.first not in self._accounts_at | self._headings_at:
            return None  # `Total Energies` before an account is a payee
        total = total_in(text := row.texts[row.first])
        if not total or (row.named and total[1] and self.undated):
            return None  # where an entry's later lines have no date, `Total Rewards` is an account
        return "total", total[1], text

    def _as_heading(self, row: _Row) -> Found | None:
        """A row that moves nothing: a heading, or outside their columns a balance or a note."""
        if row.amounts and not (len(row.texts) == 1 and NOTHING.fullmatch(row.amounts)):
            return None
        if row.first not in self._headings_at:
            return "opening" if any(row.figures[len(self._amounts_at) :]) else "note", "", ""
        if row.first in self._unnamed:  # then this report keeps its headings in such columns
            self._headings_at = self._unnamed
        return "heading", row.texts[row.first], ""

    def _accept(self, line: int, row: _Row, cells: list[str]) -> None:
        """A posting has a date, or else carries on the entry above. Its like is known from now."""
        if not row.dated and (date := row.texts.get(self._date_at)):
            raise self._table.fault(line, f"{date[:40]!r} is not a date")
        if not (row.dated or row.named or (self._accounts_at and self.undated)):
            raise self._table.fault(line, NO_DATE)
        if self._table.layout.labelled:
            return  # there, only its label tells a balance from a posting
        if row.dated:
            self._dates.add(cells[self._date_at])
        elif self._account_at in row.texts:
            self._carrying.add(cells[self._account_at])

    def _follow_account(self, line: int, cells: list[str]) -> None:
        """Where the account stands on each row, a change of account is a new section."""
        code = code_in(self._table.cell(cells, "code"))
        parts = (code, self._table.cell(cells, "title", "account"))
        account = " ".join(" - ".join(filter(None, parts)).split())
        if account != self._account and not TOTAL.match(code):
            self.marks.append(Mark("heading", account, "", line, len(self.lines)))
            self._account = account
