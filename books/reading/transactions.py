"""Reads a table of postings: a general ledger, a journal or a flat list."""

import datetime
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain, compress, count, islice, pairwise, repeat

from books.ledger import (
    Account,
    Posting,
    Type,
    add_months,
    first_day,
    last_day,
    leaf,
    month_of,
    total,
)
from books.reading import Options, names
from books.reading.dates import date_reader, date_within, month_named
from books.reading.extract import Extract
from books.reading.layouts import FLAT, Table, key
from books.reading.movements import Movements
from books.reading.rows import NO_DATE, Rows
from books.reading.table import Unreadable
from books.reading.totals import Sections
from books.words import counted

NO_ACCOUNT = "Not Specified"  # QuickBooks' own name for it
OWN_DATE = (  # in an hledger posting's comment: `date:6/1`, `[2026-06-01]` or `[6/1=6/3]`
    r"(?:(?<![^\s,])date: *|\[(?=[\d/.=-]{3,21}\]))"
    r"(?:(?P<year>\d{4})[-/.])?(?P<month>\d\d?)[-/.](?P<day>\d\d?)\b"
)
OPENING = re.compile(r"(opening|beginning|starting)[ -]bal|brought forward", re.I)


def read_transactions(table: Table, options: Options) -> Extract:
    rows = Rows(table)
    moves = Movements(rows, options.assumed)
    book = Extract(table.name, table.layout.name, "ledger", currency=moves.currency)
    book.sided, book.carried = moves.sided, bool(rows.undated)
    book.sectioned = _has_sections(rows)
    accounts = _Accounts(book, rows, moves).of_postings()
    if moves.sums.checked:
        book.proved.insert(0, f"{counted(moves.sums.checked, 'printed total')} matched.")
    dates = _dates(rows, options)
    first, last = min(dates), max(dates)
    _take_own_dates(book, rows, dates)
    fields = zip(
        *(dates, map(cache(month_of), dates), accounts, moves.amounts, moves.currencies),
        *(*_names_and_memos(rows), rows.stripped("kind"), rows.stripped("number")),
        *(_entries(rows, book.sectioned, moves.sums.checked > 0), repeat(table.name), rows.lines),
        strict=False,
    )
    book.postings = list(map(tuple.__new__, repeat(Posting), compress(fields, moves.amounts)))
    if not book.postings:
        raise rows.fault(0, "every amount is zero or blank")
    _describe(book, rows, first, last)
    return book


def _dates(rows: Rows, options: Options) -> list[datetime.date]:
    table, columns = rows.table, rows.columns
    dates = rows.each(columns["date"], date_reader(columns["date"], table.span, options.day_first))
    if "period" in columns and "period" in key(table.header[table.columns["period"]]):
        return _in_periods(columns["period"], dates)
    return dates


def _in_periods(periods: list[str], dates: list[datetime.date]) -> list[datetime.date]:
    """A posting dated outside its accounting period counts from the nearest day inside it."""
    dated = Counter(zip(periods, map(cache(month_of), dates), strict=True))

    @cache
    def ends(text: str) -> tuple[datetime.date, datetime.date]:
        # `2026-07` may be a financial year's seventh month. A workbook has `Jul 2026` as a date.
        sure = text.lower().islower() or re.fullmatch(r"\d{4}-\d\d-01", text)
        if not (sure and (named := month_named(text) or month_named(text.removesuffix("-01")))):
            return datetime.date.min, datetime.date.max
        # NetSuite can name a period for the year in which its financial year ends.
        month = max(named, add_months(named, -12), key=lambda month: dated[text, month])
        return first_day(month), last_day(month)

    spans = zip(dates, map(ends, periods), strict=True)
    return [min(max(date, first), last) for date, (first, last) in spans]


def _take_own_dates(book: Extract, rows: Rows, dates: list[datetime.date]) -> None:
    """hledger can date one posting apart from its transaction."""
    for at in compress(count(), rows.columns.get("tags", ())):
        if own := re.search(OWN_DATE, rows.columns["tags"][at]):
            year = int(own["year"] or dates[at].year)
            book.entered[rows.lines[at]] = dates[at]
            with rows.table.reading(rows.lines[at]):
                dates[at] = datetime.date(year, int(own["month"]), int(own["day"]))


def _names_and_memos(rows: Rows) -> tuple[list[str], list[str]]:
    end = rows.table.layout.name_ends or "\0"
    texts = [rows.stripped(role) for role in ("description", "memo") if role in rows.columns]
    memos = texts[0] if texts else [""] * rows.size
    if "name" in rows.columns:
        who = rows.stripped("name")
    else:
        who = rows.each(memos, lambda text: text.partition(end)[0].strip())
    if len(texts) == 2 and any(texts[1]):
        memos = [f"{a}; {b}" if a and b and a != b else a or b for a, b in zip(*texts, strict=True)]
    return who, memos


def _entries(rows: Rows, sectioned: bool, totalled: bool) -> list[str]:
    """Each posting's transaction: by its id, by the dated line above it, or by its heading."""
    if "entry" in rows.columns:
        return rows.stripped("entry")
    entries = [""] * rows.size
    if rows.undated and sectioned:
        raise rows.fault(rows.undated[0], NO_DATE)
    if rows.undated:
        entries = list(map(str, rows.lines))
        for at in rows.undated:
            entries[at] = entries[at - 1]
    elif totalled and not sectioned:
        for label, start, end in _headed(rows):
            entries[start:end] = [label] * (end - start)
    return entries


def _describe(book: Extract, rows: Rows, first: datetime.date, last: datetime.date) -> None:
    table = rows.table
    notes = [mark.label for mark in rows.marks[-5:] if mark.position == rows.size and mark.label]
    if book.opening is None:
        book.brought_in = _opening_entry(book.postings, first)
        from_nothing = table.layout.whole or table.says("all dates") or book.brought_in
        book.opening = {} if from_nothing else None
    if table.span:
        exported = min(filter(None, map(date_within, notes)), default=table.span[1])
        first, last = min(first, table.span[0] or first), max(last, min(table.span[1], exported))
    book.first, book.last = first, last
    basis = re.search(r"\b(cash|accrual) basis", " ".join([*table.titles, *notes]), re.I)
    book.basis = basis[1].lower() if basis else ""
    book.companies = () if table.layout is FLAT or table.layout.whole else table.companies


def _opening_entry(postings: list[Posting], first: datetime.date) -> list[Posting]:
    """The first day's postings that bring in balances, as a year's first journal entry does."""
    day = [p for p in postings[:1000] + postings[1000:][-1000:] if p.date == first]
    named = {p for p in day if OPENING.search(f"{p.account} {p.name} {p.memo}")}
    entries = {p.entry for p in named} - {""}
    found = [p for p in day if p in named or p.entry in entries]
    return next((group for group in (found, day) if named and not total(group)), [])


def _headed(rows: Rows) -> Iterator[tuple[str, int, int]]:
    """Each heading that has postings right under it, and which those are."""
    headings = (
        (mark.text or mark.label, mark.position)
        for mark in rows.marks
        if mark.kind == "heading" or (mark.kind == "total" and not mark.figures)  # `Total Care`
    )
    for (label, start), (_, end) in pairwise(chain(headings, [("", rows.size)])):
        if start < end:
            yield label, start, end


def _has_sections(rows: Rows) -> bool:
    """Whether headings name accounts, rather than transactions or nothing."""
    cells = rows.columns.get("account") or rows.columns.get("code") or []
    agree = []
    for label, start, end in islice(_headed(rows), 100):
        heading = names.spelling(names.unnumbered(leaf(label)))
        own = [text for text in set(cells[start:end][:20]) if text.strip()]
        paths = [names.spelling(names.unnumbered(text)).split(":") for text in own]
        by_code = "account" not in rows.columns and len(own) == 1
        agree.append(by_code or all(heading in path for path in paths))
    if not agree and not cells:
        raise rows.table.fault(rows.table.line, "the header has no column for the account")
    return rows.table.layout.labelled or 2 * sum(agree) > len(agree)


class _Accounts:
    """Finds each posting's account, and gives the book its accounts and opening balances."""

    def __init__(self, book: Extract, rows: Rows, moves: Movements) -> None:
        self._book, self._rows, self._moves, self._table = book, rows, moves, rows.table

    def of_postings(self) -> list[str]:
        book, rows, amounts = self._book, self._rows, self._moves.amounts
        paths = self._by_section() if book.sectioned else self._by_row()
        strays = [at for at, path in enumerate(paths) if not path and amounts[at]]
        if strays and (book.sectioned or "QuickBooks" not in book.layout):
            raise rows.fault(strays[0], "the row has no account")
        for at in strays:
            paths[at] = self._note(Account(NO_ACCOUNT))
        if strays:
            lines = f"{counted(len(strays), 'line')}, from line {rows.lines[strays[0]]}"
            book.warnings.append(f"No account is named in {lines}: see {NO_ACCOUNT}.")
        return paths

    def _by_section(self) -> list[str]:
        book, rows, sections = self._book, self._rows, self._sections()
        self._require_accounts(sections)
        sections.read_balances(book, self._moves.balances)
        cells, types = rows.columns.get("account", []), rows.columns.get("type")
        paths, amounts, dates = [""] * rows.size, self._moves.amounts, rows.columns["date"]
        seen: set[tuple[object, ...]] = set()
        for section in sections.all:
            path, own = section.account.path, slice(section.start, section.end)
            size = len(paths[own])
            paths[own] = [path] * size
            if size and (content := (path, *amounts[own], *dates[own])) in seen:
                raise self._table.fault(section.line, f"{path} is listed twice, with the same rows")
            seen.update([content] if size else ())
            if size or section.is_parent or path in (book.opening or ()):
                self._note(section.account, types[section.start] if types and size else "")
        if any(":" in cell for cell in set(cells)):
            named = rows.each(cells, lambda c: self._note(self._account(c)) if ":" in c else "")
            paths = [whole or path for whole, path in zip(named, paths, strict=True)]
        grand = sections.grand_total
        book.partial = bool(grand and grand.net and book.sided)
        return paths

    def _require_accounts(self, sections: Sections) -> None:
        """Sections that each balance on one day are a journal's transactions."""
        amounts, dates = self._moves.amounts, self._rows.columns["date"]
        own = (slice(section.start, section.end) for section in sections.all)
        if any(amounts) and not any(sum(amounts[rows]) or len({*dates[rows]}) > 1 for rows in own):
            cause = "each heading is a transaction, and no column names the accounts"
            raise self._table.fault(self._table.line, cause)

    def _sections(self) -> Sections:
        """With the full names and the codes that their rows give."""
        rows = self._rows
        sections = Sections(self._table, rows.marks, self._moves.sums, rows.size)
        cells, codes = rows.columns.get("account", []), rows.columns.get("code")
        for section in (section for section in sections.all if section.end != section.start):
            account, own = section.account, set(cells[section.start : section.end])
            if len(own) == 1 and ":" in (only := own.pop()):
                account = self._account_at(section.line, only, account.code)
            code = account.code or (names.code_in(codes[section.start]) if codes else "")
            section.account = account._replace(code=code)
        apart = names.kept_apart(section.account for section in sections.all)
        for section in sections.all:
            section.account = apart[section.account]
        return sections

    def _by_row(self) -> list[str]:
        rows, columns = self._rows, self._rows.columns
        cells = columns.get("account") or [""] * rows.size
        if joined := "code" in columns or "type" in columns:
            others = (columns.get(role) or repeat("") for role in ("code", "type"))
            cells = list(map("\0".join, zip(cells, *others, strict=False)))

        def split(cell: str) -> list[str]:
            return cell.rsplit("\0", 2) if joined else [cell, "", ""]

        accounts = rows.distinct(cells, lambda cell: self._account(*split(cell)[:2]))
        apart = names.kept_apart(accounts.values())
        spelled: dict[str, str] = {}
        paths = {}
        for cell, account in accounts.items():
            account = apart[account]
            if not self._table.layout.signed:  # plain-text books tell `food` from `Food`
                path = spelled.setdefault(names.spelling(account.path), account.path)
                account = account._replace(path=path)
            paths[cell] = self._note(account, split(cell)[2])
        self._take_marks()
        return list(map(paths.__getitem__, cells))

    def _take_marks(self) -> None:
        book, sums = self._book, self._moves.sums
        for mark in self._rows.marks:
            if mark.kind == "total" and not self._moves.mixed:
                sums.check(mark)
            elif mark.kind == "heading":
                sums.begin(mark.position)
            elif mark.kind == "opening" and mark.text and mark.figures:
                path = self._note(self._account_at(mark.line, mark.text))
                book.opening = book.opening or {}
                book.opening.setdefault(path, mark.level(1) or 0)

    def _account_at(self, line: int, text: str, code: str = "") -> Account:
        with self._table.reading(line):
            return self._account(text, code)

    def _account(self, text: str, code: str = "") -> Account:
        if self._table.layout.whole and text[:1] + text[-1:] in ("()", "[]"):
            self._book.partial |= text[0] == "("  # hledger's virtual postings need not balance
            text = text[1:-1]
        return names.account_named(text, self._table.layout.numbering, code)

    def _note(self, account: Account, stated: str = "") -> str:
        accounts = self._book.accounts
        known = accounts.get(account.path)
        if len(accounts) > names.ACCOUNTS_MAX:
            raise Unreadable(f"{self._book.name} has over {names.ACCOUNTS_MAX:,} accounts.")
        if account.path and not (known and known.code):
            type = names.stated_type(stated, account.path) if stated.strip() else Type.UNKNOWN
            accounts[account.path] = account._replace(type=type)
        return account.path
