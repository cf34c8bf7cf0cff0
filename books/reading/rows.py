"""Sorts a ledger's rows into postings and everything else. A row that fits nothing stops it."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from books.reading.dates import is_date
from books.reading.layouts import FIGURES, Table
from books.reading.outline import TOTAL, total_in

Kind = Literal["heading", "opening", "closing", "total", "movement", "note"]
LABELS: dict[str, Kind] = {
    **dict.fromkeys(("beginning balance", "opening balance", "starting balance"), "opening"),
    **dict.fromkeys(("balance forward", "balance brought forward"), "opening"),
    **dict.fromkeys(("ending balance", "closing balance", "balance carried forward"), "closing"),
    **dict.fromkeys(("net movement", "net change", "current period change"), "movement"),
    "fiscal year end balance": "note",
}
NOTHING = re.compile(r"[\W0]*")


class Mark(NamedTuple):
    """A heading, a balance or a total."""

    kind: Kind
    label: str  # a heading's text, or what a total is the total of
    line: int
    position: int  # how many postings come before it
    figures: Sequence[str]  # in the order of `Rows.figures`
    text: str = ""  # a total's whole label, or the account that a balance's row names


class Rows:
    def __init__(self, table: Table) -> None:
        self._table, columns = table, table.columns
        sided = "debit" in columns and "credit" in columns
        by_amount = not sided or (table.layout.signed and "amount" in columns)
        self.amounts = ["amount"] if by_amount else ["debit", "credit"]
        self.figures = self.amounts + ["balance"] * table.has("balance")
        table.require_single("date", "account", *self.amounts)
        roles = [role for role in columns if role in self.figures or role not in FIGURES]
        self._figures_at = [columns[role] for role in self.figures]
        self._accounts_at = {columns[r] for r in ("account", "title", "code") if r in columns}
        named = [at for at, heading in enumerate(table.header) if heading.strip()]
        self._unnamed = set(range(len(table.header))) - set(named)
        self._headings_at = {named[0], columns["date"], *self._accounts_at, *self._unnamed}
        numeric = {columns[role] for role in FIGURES if role in columns}
        self._texts_at = sorted({*self._headings_at, *columns.values()} - numeric)
        self._repeats = [table.header, *(cells for _, cells in table.above)]
        self._dates: set[str] = set()
        self._account = ""
        self._distinct: dict[str, str] = {}

        self.lines: list[int] = []
        self.marks: list[Mark] = []
        self.undated: list[int] = []  # postings that carry on the entry above
        self.columns: dict[str, list[str]] = {role: [] for role in roles}
        for lines, rows in table.sheet.blocks():
            block = self._as_postings(rows) if lines[0] > table.line else None
            if block:
                self.lines += lines
            self._keep(block or list(zip(*self._sorted(lines, rows), strict=True)))

    def _as_postings(self, rows: list[list[str]]) -> Sequence[Sequence[str]] | None:
        """The block's columns, if every row plainly has a date and an amount, as most have."""
        table = self._table
        if table.layout.labelled or set(map(len, rows)) != {len(table.header)}:
            return None
        block = list(zip(*rows, strict=True))
        new = set(block[table.columns["date"]]) - self._dates
        amounts = (block[table.columns[role]] for role in self.amounts)
        if "" in new or not all(map(is_date, new)) or not all(map(any, zip(*amounts, strict=True))):
            return None
        self._dates |= new
        return block

    def _sorted(self, lines: Sequence[int], rows: list[list[str]]) -> Iterator[list[str]]:
        table = self._table
        width, date = len(table.header), table.columns["date"]
        one, other = (table.columns[role] for role in (self.amounts[0], self.amounts[-1]))
        dates = set() if table.layout.labelled else self._dates
        for line, cells in zip(lines, rows, strict=True):
            if not (len(cells) == width and cells[date] in dates and (cells[one] or cells[other])):
                if line <= table.line or not any(cells) or cells in self._repeats:
                    continue
                cells = cells if len(cells) == width else table.fitted(line, cells)
                if not self._is_posting(line, cells):
                    continue
            self.lines.append(line)
            yield cells

    def _keep(self, block: Sequence[Sequence[str]]) -> None:
        """A text that repeats is kept once, which halves the memory and speeds all that follows."""
        for role, kept in self.columns.items() if block else ():
            cells = block[self._table.columns[role]]
            alike = role not in FIGURES and role != "entry" and any(cells)
            kept += map(self._distinct.setdefault, cells, cells) if alike else cells

    def _is_posting(self, line: int, cells: list[str]) -> bool:
        """Whether the row is a posting. If it is not, what it is goes into the marks."""
        figures = [cells[at].strip() for at in self._figures_at]
        texts = {at: text for at in self._texts_at if (text := cells[at]) and not text.isspace()}
        found = self._kind(line, cells, texts, figures)
        if found:
            kind, label, text = found
            self.marks.append(Mark(kind, label, line, len(self.lines), figures, text))
        return not found

    def _kind(
        self, line: int, cells: list[str], texts: dict[int, str], figures: list[str]
    ) -> tuple[Kind, str, str] | None:
        table, count = self._table, len(self.amounts)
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
            raise table.fault(line, "the row has an amount, but no date")
        self.undated.append(len(self.lines))
        return None

    def _follow_account(self, line: int, cells: list[str]) -> None:
        """Where the account stands on each row, a change of account is a new section."""
        parts = (self._table.cell(cells, "code"), self._table.cell(cells, "title", "account"))
        account = " - ".join(filter(None, parts))
        if account != self._account and not TOTAL.match(parts[0]):
            blanks = [""] * len(self.figures)
            self.marks.append(Mark("heading", account, line, len(self.lines), blanks))
            self._account = account
