"""Sorts a ledger's rows into postings and everything else. A row that fits nothing stops it."""

import re
from collections.abc import Sequence
from operator import itemgetter
from typing import Literal, NamedTuple

from books.reading.dates import is_date
from books.reading.layouts import FIGURES, Table
from books.reading.outline import TOTAL

ROWS_MAX = 10_000_000
Kind = Literal["heading", "opening", "closing", "total", "movement", "note"]
LABELS: dict[str, Kind] = {
    **dict.fromkeys(("beginning balance", "opening balance", "starting balance"), "opening"),
    **dict.fromkeys(("balance forward", "balance brought forward"), "opening"),
    **dict.fromkeys(("ending balance", "closing balance", "balance carried forward"), "closing"),
    **dict.fromkeys(("net movement", "net change", "current period change"), "movement"),
    "fiscal year end balance": "note",
}
NOTHING = re.compile(r"[^1-9]*")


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
        self._pick = itemgetter(*(columns[role] for role in roles))
        self._figures_at = [columns[role] for role in self.figures]
        numeric = {columns[role] for role in FIGURES if role in columns}
        self._texts_at = [at for at in range(len(table.header)) if at not in numeric]
        self._accounts_at = [columns[r] for r in ("account", "title", "code") if r in columns]
        named = [at for at, heading in enumerate(table.header) if heading.strip()]
        self._unnamed = set(range(len(table.header))) - set(named)
        self._headings_at = {named[0], columns["date"], *self._unnamed}
        self._repeats = [table.header, *(cells for _, cells in table.above)]
        self._dates: set[str] = set()
        self._account = ""
        self._picked: list[tuple[str, ...]] = []

        self.lines: list[int] = []
        self.marks: list[Mark] = []
        self.undated: list[int] = []  # postings that carry on the entry above
        self._sort()
        self.columns = {
            role: list(map(itemgetter(at), self._picked)) for at, role in enumerate(roles)
        }
        self._picked.clear()

    def _sort(self) -> None:
        table, pick, picked, lines = self._table, self._pick, self._picked, self.lines
        width, date = len(table.header), table.columns["date"]
        one, other = (table.columns[role] for role in (self.amounts[0], self.amounts[-1]))
        dates = set() if table.layout.labelled else self._dates
        for line, cells in table.body():
            usual = len(cells) == width and cells[date] in dates and (cells[one] or cells[other])
            if not usual:
                if not "".join(cells).strip() or cells in self._repeats:
                    continue
                cells = cells if len(cells) == width else table.fitted(line, cells)
                if not self._is_posting(line, cells):
                    continue
            picked.append(pick(cells))
            lines.append(line)
            if line > ROWS_MAX:
                raise table.fault(line, f"a file has at most {ROWS_MAX:,} rows")

    def _is_posting(self, line: int, cells: list[str]) -> bool:
        """Whether the row is a posting. If it is not, what it is goes into the marks."""
        date = cells[self._table.columns["date"]]
        dated = date in self._dates or (bool(date) and is_date(date))
        figures = [cells[at].strip() for at in self._figures_at]
        moves = any(figures[: len(self.amounts)])
        texts = [at for at in self._texts_at if cells[at].strip()]
        first = cells[texts[0]].strip() if texts else ""
        named = any(at in texts for at in self._accounts_at)
        labelled = self._table.layout.labelled
        if labelled and named:
            self._follow_account(line, cells)

        def mark(kind: Kind, label: str, text: str = "") -> bool:
            self.marks.append(Mark(kind, label, line, len(self.lines), figures, text))
            return False

        if labelled or not (moves and (dated or (named and texts[0] not in self._accounts_at))):
            for at in texts:
                if kind := LABELS.get(cells[at].strip().rstrip(":").lower()):
                    account = self._table.cell(cells, "account", "title")
                    return mark(kind, "", "" if at in self._accounts_at else account)
        if dated:
            self._dates.add(date)
            return True
        leads = bool(texts) and (texts[0] in self._headings_at or texts[0] in self._accounts_at)
        total = TOTAL.match(first) if leads or not named else None
        # In a journal whose later lines have no date, `Total Rewards` is an account.
        if total and not (named and total[1] and self.undated):
            return mark("total", total[1], first)
        if not texts:
            return mark("total" if moves else "opening", "")
        if not moves or (len(texts) == 1 and all(map(NOTHING.fullmatch, figures[:2]))):
            if texts[0] not in self._headings_at:
                return mark("opening" if any(figures[len(self.amounts) :]) else "note", "")
            if texts[0] in self._unnamed:
                self._headings_at = self._unnamed
            return mark("heading", first)
        if date.strip():
            raise self._table.fault(line, f"{date[:40]!r} is not a date")
        if named or (self._accounts_at and self.undated):
            self.undated.append(len(self.lines))
            return True
        raise self._table.fault(line, "the row has an amount, but no date")

    def _follow_account(self, line: int, cells: list[str]) -> None:
        """Where the account stands on each row, a change of account is a new section."""
        parts = (self._table.cell(cells, "code"), self._table.cell(cells, "title", "account"))
        account = " - ".join(filter(None, parts))
        if account != self._account and not TOTAL.match(parts[0]):
            blanks = [""] * len(self.figures)
            self.marks.append(Mark("heading", account, line, len(self.lines), blanks))
            self._account = account
