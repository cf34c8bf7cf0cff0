"""Sorts a ledger's rows into postings and everything else. A row that fits nothing stops it.

Postings are kept a column at a time, so that each distinct date or name is looked at once.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Literal, TypeVar

from books.ledger import Type
from books.reading.dates import is_date
from books.reading.layouts import FIGURES, FLAT, Table
from books.reading.names import stated_type
from books.reading.outline import TOTAL, total_in
from books.reading.table import Unreadable

T = TypeVar("T")
Kind = Literal["heading", "opening", "closing", "total", "movement", "note"]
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


class _Sorter:
    def __init__(self, table: Table, amounts: Sequence[str], figures: Sequence[str]) -> None:
        self._table, columns = table, table.columns
        self._amounts_at = [columns[role] for role in amounts]
        self._figures_at = [columns[role] for role in figures]
        self._accounts_at = {columns[r] for r in ("account", "title", "code") if r in columns}
        named = [at for at, heading in enumerate(table.header) if heading.strip()]
        self._unnamed = set(range(len(table.header))) - set(named)
        self._headings_at = {named[0], columns["date"], *self._accounts_at, *self._unnamed}
        numeric = {columns[role] for role in FIGURES if role in columns}
        self._texts_at = sorted({*self._headings_at, *columns.values()} - numeric)
        self._repeats = [table.header, *(cells for _, cells in table.above)]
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
        new = set(map(itemgetter(table.columns["date"]), rows)) - self._dates
        if "" in new or not all(map(is_date, new)):
            return ()
        self._dates |= new
        block = list(zip(*rows, strict=True))
        amounts = zip(*(block[at] for at in self._amounts_at), strict=True)
        return block if all(map(any, amounts)) else ()

    def _one_by_one(self, lines: Sequence[int], rows: list[list[str]]) -> Iterator[list[str]]:
        """The postings among the rows. The commonest kinds of row are known at a glance."""
        table, kept, marks = self._table, self.lines, self.marks
        width, date = len(table.header), table.columns["date"]
        one, other, last = self._amounts_at[0], self._amounts_at[-1], self._figures_at[-1]
        account = table.columns.get("account", date)
        dates = set() if table.layout.labelled else self._dates
        journal = self._headings_at is self._unnamed and 0 in self._unnamed and last == other != one
        for line, cells in zip(lines, rows, strict=True):
            whole = len(cells) == width
            moves = whole and bool(cells[one] or cells[other])
            if whole and cells[date] in dates and (moves or not cells[last]):
                pass
            elif moves and not cells[date] and cells[account] in self._carrying:
                self.undated.append(len(kept))
            elif not any(cells):
                continue
            elif journal and cells[0].isdigit() and cells.count("") + 1 == len(cells):
                marks.append(Mark("heading", cells[0], "", line, len(kept)))
                continue
            elif journal and moves and cells[0][:10] == "Total for " and not cells[date]:
                label, figures = cells[0].strip(), (cells[one], cells[other])
                marks.append(Mark("total", label[10:], label, line, len(kept), figures))
                continue
            elif line <= table.line or cells in self._repeats:
                continue
            elif mark := self._mark(line, cells := cells if whole else table.fitted(line, cells)):
                marks.append(mark)
                continue
            kept.append(line)
            yield cells

    def _mark(self, line: int, cells: list[str]) -> Mark | None:
        """What the row is, unless it is a posting."""
        figures = [cells[at].strip() for at in self._figures_at]
        texts = {at: text for at in self._texts_at if (text := cells[at]) and not text.isspace()}
        found = self._kind(line, cells, texts, figures)
        return found and Mark(*found, line, len(self.lines), figures if any(figures) else ())

    def _kind(
        self, line: int, cells: list[str], texts: dict[int, str], figures: list[str]
    ) -> tuple[Kind, str, str] | None:
        table, count = self._table, len(self._amounts_at)
        moves = any(figures[:count])
        if not texts:
            return "total" if moves else "opening" if any(figures) else "note", "", ""
        at = min(texts)
        first, date = texts[at].strip(), texts.get(table.columns["date"])
        dated = date is not None and (date in self._dates or is_date(date))
        named = not self._accounts_at.isdisjoint(texts)
        if table.layout.labelled and named:
            self._follow_account(line, cells)
        beside_account = named and at not in self._accounts_at
        # On a journal's line, `Opening balance` is only a memo.
        if table.layout.labelled or not (moves and (dated or beside_account)):
            for place, text in texts.items():
                if kind := LABELS.get(" ".join(text.lower().split()).rstrip(":.")):
                    own = place not in self._accounts_at
                    return kind, "", table.cell(cells, "account", "title") if own else ""
        if date and dated:
            self._dates.add(date)
            return None
        total = total_in(first) if at in self._headings_at or not beside_account else None
        # In a journal whose later lines have no date, `Total Rewards` is an account.
        if total and not (named and total[1] and self.undated):
            return "total", total[1], first
        if not moves or (len(texts) == 1 and NOTHING.fullmatch("".join(figures[:count]))):
            if at not in self._headings_at:
                return "opening" if any(figures[count:]) else "note", "", ""
            if at in self._unnamed:
                self._headings_at = self._unnamed
            return "heading", first, ""
        if date:
            raise table.fault(line, f"{date[:40]!r} is not a date")
        if not (named or (self._accounts_at and self.undated)):
            raise table.fault(line, NO_DATE)
        self.undated.append(len(self.lines))
        if not table.layout.labelled and table.columns.get("account") in texts:
            self._carrying.add(cells[table.columns["account"]])
        return None

    def _follow_account(self, line: int, cells: list[str]) -> None:
        """Where the account stands on each row, a change of account is a new section."""
        parts = (self._table.cell(cells, "code"), self._table.cell(cells, "title", "account"))
        account = " ".join(" - ".join(filter(None, parts)).split())
        if account != self._account and not TOTAL.match(parts[0]):
            self.marks.append(Mark("heading", account, "", line, len(self.lines)))
            self._account = account
