"""Reads a table of postings: a general ledger, a journal or a flat list."""

import datetime
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress, pairwise, repeat
from operator import sub
from typing import TypeVar

from books.ledger import Account, Posting, Type, leaf, month_of, total
from books.reading import names
from books.reading.dates import date_reader, date_within, month_named
from books.reading.extract import Extract, Options
from books.reading.figures import CURRENCY_ASSUMED, Figures
from books.reading.layouts import FLAT, Table
from books.reading.rows import Rows
from books.reading.table import Unreadable
from books.reading.totals import Printed, Sections, Sums
from books.words import counted
from money import places

T = TypeVar("T")
NO_ACCOUNT = "Not Specified"  # QuickBooks' own name for it
SIDES = {"debit": 1, "dr": 1, "d": 1, "credit": -1, "cr": -1, "c": -1}
OPENING = re.compile(r"(opening|beginning|starting)[ -]bal|brought forward", re.I)


def read_transactions(table: Table, options: Options) -> Extract:
    return _Reader(table, options).book


def _opening_entry(book: Extract) -> list[Posting]:
    """The first day's postings that bring in balances, as a year's first journal entry does."""
    day = [p for p in book.postings[:1000] + book.postings[1000:][-1000:] if p.date == book.first]
    named = {p for p in day if OPENING.search(f"{p.account} {p.name} {p.memo}")}
    entries = {p.entry for p in named} - {""}
    found = [p for p in day if p in named or p.entry in entries]
    return next((group for group in (found, day) if named and not total(group)), [])


class _Reader:
    """Works a column at a time, so that each distinct date or name is looked at once."""

    def __init__(self, table: Table, options: Options) -> None:
        self._table, self._rows = table, Rows(table)
        self._columns, self._size = self._rows.columns, len(self._rows.lines)
        self._assumed = options.currency or CURRENCY_ASSUMED
        if not self._size:
            raise table.fault(table.line, "there is a header, but no posting under it")
        self.book = book = Extract(table.name, table.layout.name, "ledger")
        book.sided = len(self._rows.amounts) == 2 or table.layout.signed
        self._settle_roles()
        self._carry_on()
        self._read_figures()
        book.sectioned = self._has_sections()
        accounts = self._by_section() if book.sectioned else self._by_row()
        if self._sums.checked:
            book.proved.insert(0, f"{counted(self._sums.checked, 'printed total')} matched.")
        reader = date_reader(self._columns["date"], table.span, options.day_first)
        self._post(self._each("date", reader), accounts)
        self._describe()

    def _each(self, role: str, read: Callable[[str], T]) -> list[T]:
        cells = self._columns.get(role)
        return self._convert(cells, read) if cells else [read("")] * self._size

    def _stripped(self, role: str) -> list[str]:
        cells = self._columns.get(role)
        return list(map(str.strip, cells)) if cells else [""] * self._size

    def _convert(self, cells: Sequence[str], read: Callable[[str], T]) -> list[T]:
        return list(map(self._distinct(cells, read).__getitem__, cells))

    def _distinct(self, cells: Sequence[str], read: Callable[[str], T]) -> dict[str, T]:
        known = {}
        for cell in dict.fromkeys(cells):
            try:
                known[cell] = read(cell)
            except ValueError as error:
                raise self._table.fault(self._rows.lines[cells.index(cell)], error) from None
        return known

    def _settle_roles(self) -> None:
        """Where a heading can mean two things, the cells under it say which."""
        columns = self._columns
        if "title" in columns:
            sample = columns.get("account", ())[:50]
            if all(re.fullmatch(r"[\d\s.-]*", text) for text in sample):
                columns.update({"code": columns["account"]} if sample else {})
                columns["account"] = columns["title"]
        if "kind" in columns and self._table.layout is FLAT:
            words = {text.strip().lower() for text in set(columns["kind"])}
            types = set(map(names.stated_type, words)) if len(words) < 30 else set()
            if words <= SIDES.keys():
                columns["side"] = columns.pop("kind")
            elif len(types) > 1 and not types & {Type.UNKNOWN, Type.RECEIVABLE, Type.CARD}:
                columns.setdefault("type", columns.pop("kind"))

    def _carry_on(self) -> None:
        """An entry's later lines take what only its first line gives."""
        undated, columns = self._rows.undated, self._columns
        ids, self.book.carried = columns.get("entry"), bool(undated)
        for at in undated:
            if not at or (ids and ids[at].strip() not in ("", ids[at - 1].strip())):
                raise self._table.fault(self._rows.lines[at], "the row has an amount, but no date")
            for role in ("date", "entry", "kind", "number", "name", "description", "currency"):
                if role in columns and not columns[role][at].strip():
                    columns[role][at] = columns[role][at - 1]

    def _read_figures(self) -> None:
        rows, size, book = self._rows, self._size, self.book
        roles = rows.figures if rows.marks else rows.amounts
        marked = [at for at, mark in enumerate(rows.marks) if any(mark.figures)]
        texts = list(chain.from_iterable(self._columns.pop(role) for role in roles))
        texts += [text for at in marked for text in rows.marks[at].figures]

        def line_of(index: int) -> int:
            mark = index // len(roles) - size
            return rows.lines[index % size] if mark < 0 else rows.marks[marked[mark]].line

        figures = Figures(self._table, texts, line_of, self._assumed)
        self._currencies = self._read_currencies(figures)
        decimals = {code: places(code) for code in set(self._currencies)}
        self._decimals, self._mixed = max(decimals.values()), len(decimals) > 1
        values = figures.read(self._decimals)
        debits, *others = (values[at * size : (at + 1) * size] for at in range(len(roles)))
        credits = others[0] if len(rows.amounts) == 2 else []
        if credits and max(credits) <= 0 <= min(debits) and sum(debits) == -sum(credits):
            credits = [-credit for credit in credits]  # a credit column in brackets
        self._amounts = list(map(sub, debits, credits)) if credits else debits
        self._sums = Sums(self._table, debits, credits, book.currency)
        end = len(roles) * size
        self._balances = figures.stated(values, end - size, end) if "balance" in roles else []
        self._marks = [Printed(mark, None, None, None) for mark in rows.marks]
        after = figures.stated(values, end, len(texts))
        for count, at in enumerate(marked):
            own = after[count * len(roles) : (count + 1) * len(roles)]
            balance = own[-1] if "balance" in roles else None
            self._marks[at] = Printed(rows.marks[at], own[0], own[1] if credits else None, balance)
        if "side" in self._columns and not credits:
            self._take_sides()
        if len(set(decimals.values())) > 1:
            self._rescale(decimals)

    def _read_currencies(self, figures: Figures) -> list[str]:
        table, size = self._table, self._size
        each = [""]
        if "currency" in self._columns and not table.currency:
            each = self._each("currency", figures.currency_of)
            each = [""] if table.layout.converted and len(set(each)) > 1 else each
        if not any(each) and len(figures.currencies) > 1:
            marked = figures.each_currency()
            sides = (marked[at * size : (at + 1) * size] for at in range(len(self._rows.amounts)))
            each = list(map(max, zip(*sides, strict=True)))
        named = set(each) - {""} or figures.currencies
        main = max(sorted(named), key=each.count) if len(named) > 1 else max(named, default="")
        self.book.currency = main
        main = main or self._assumed
        return [code or main for code in each] if len(named) > 1 else [main] * size

    def _take_sides(self) -> None:
        def sign(text: str) -> int:
            if text.strip().lower() not in SIDES:
                raise ValueError(f"{text[:40]!r} is neither debit nor credit")
            return SIDES[text.strip().lower()]

        signs = self._each("side", sign)
        pairs = list(zip(self._amounts, signs, strict=True))
        if any(amount > 0 > sign for amount, sign in pairs):  # or the amounts have signs already
            self._amounts = [amount * sign for amount, sign in pairs]
        self.book.sided = True

    def _rescale(self, decimals: dict[str, int]) -> None:
        for at, code in enumerate(self._currencies):
            self._amounts[at], rest = divmod(
                self._amounts[at], 10 ** (self._decimals - decimals[code])
            )
            if rest:
                cause = f"an amount in {code} has at most {decimals[code]} decimal places"
                raise self._table.fault(self._rows.lines[at], cause)

    def _headed(self) -> Iterable[tuple[str, int, int]]:
        """Each heading that has postings right under it, and which those are."""
        headings = [mark for mark in self._rows.marks if mark.kind == "heading"]
        starts = [*(mark.position for mark in headings), self._size]
        for mark, (start, end) in zip(headings, pairwise(starts), strict=True):
            if start < end:
                yield mark.label, start, end

    def _has_sections(self) -> bool:
        """Whether headings name accounts, rather than transactions or nothing."""
        cells = self._columns.get("account") or self._columns.get("code")
        agree = []
        for _, (label, start, end) in zip(range(100), self._headed(), strict=False):
            heading = names.spelling(names.unnumbered(leaf(label)))
            own = [text for text in set((cells or [])[start:end][:20]) if text.strip()]
            paths = [names.spelling(names.unnumbered(text)).split(":") for text in own]
            by_code = "account" not in self._columns and len(own) == 1
            agree.append(by_code or all(heading in path for path in paths))
        if not agree and not cells:
            raise self._table.fault(self._table.line, "the header has no column for the account")
        return self._table.layout.labelled or 2 * sum(agree) > len(agree)

    def _by_section(self) -> list[str]:
        sections = Sections(self._table, self._marks, self._sums, self._size)
        cells, codes, types = (self._columns.get(role) for role in ("account", "code", "type"))
        used = [section for section in sections.all if section.end != section.start]
        for section in used:
            account, own = section.account, set((cells or [])[section.start : section.end])
            if len(own) == 1 and ":" in (only := own.pop()):
                account = self._account_at(section.line, only, account.code)
            code = account.code or (codes[section.start].strip() if codes else "")
            section.account = account._replace(code=code)
        apart = names.kept_apart(section.account for section in sections.all)
        for section in sections.all:
            section.account = apart[section.account]
        sections.read_balances(self.book, self._balances)
        paths = [""] * self._size
        seen: set[tuple[object, ...]] = set()
        for section in sections.all:
            path, own_rows = section.account.path, slice(section.start, section.end)
            amounts = self._amounts[own_rows]
            paths[own_rows] = [path] * len(amounts)
            if amounts and (mark := (path, *amounts, *self._columns["date"][own_rows])) in seen:
                raise self._table.fault(section.line, f"{path} is listed twice, with the same rows")
            seen.update([mark] if amounts else ())
            if amounts or section.children or path in (self.book.opening or ()):
                stated = types[section.start] if types and amounts else ""
                self._note(section.account, stated)
        if cells and any(":" in cell for cell in set(cells)):
            named = self._convert(
                cells, lambda cell: self._note(self._account(cell)) if ":" in cell else ""
            )
            paths = [whole or path for whole, path in zip(named, paths, strict=True)]
        grand = sections.grand_total
        self.book.partial = bool(grand and grand.net and self.book.sided)
        return paths

    def _by_row(self) -> list[str]:
        for printed in self._marks:
            if printed.mark.kind == "total" and not self._mixed:
                self._sums.check(printed)
            elif printed.mark.kind == "heading":
                self._sums.begin(printed.mark.position)
        columns = self._columns
        cells = columns.get("account") or [""] * self._size
        if extra := [
            columns.get(r) or repeat("")
            for r in ("code", "type")
            if columns.keys() & {"code", "type"}
        ]:
            cells = list(map("\0".join, zip(cells, *extra, strict=False)))

        def split(cell: str) -> list[str]:
            return cell.rsplit("\0", 2) if extra else [cell, "", ""]

        accounts = self._distinct(cells, lambda cell: self._account(*split(cell)[:2]))
        apart = names.kept_apart(accounts.values())
        spelled: dict[str, str] = {}
        paths = {}
        for cell, account in accounts.items():
            account = apart[account]
            if not self._table.layout.signed:  # plain-text books tell `food` from `Food`
                path = spelled.setdefault(names.spelling(account.path), account.path)
                account = account._replace(path=path)
            paths[cell] = self._note(account, split(cell)[2])
        self._open_by_row()
        return list(map(paths.__getitem__, cells))

    def _open_by_row(self) -> None:
        for printed in self._marks:
            if printed.mark.kind == "opening" and printed.mark.text:
                path = self._note(self._account_at(printed.mark.line, printed.mark.text))
                self.book.opening = self.book.opening or {}
                self.book.opening.setdefault(path, printed.level(1) or 0)

    def _account_at(self, line: int, text: str, code: str = "") -> Account:
        try:
            return self._account(text, code)
        except ValueError as error:
            raise self._table.fault(line, error) from None

    def _account(self, text: str, code: str = "") -> Account:
        if self._table.layout.whole and text[:1] + text[-1:] in ("()", "[]"):
            self.book.partial |= text[0] == "("  # hledger's virtual postings need not balance
            text = text[1:-1]
        return names.account_named(text, self._table.layout.numbering, code)

    def _note(self, account: Account, stated: str = "") -> str:
        known = self.book.accounts.get(account.path)
        if len(self.book.accounts) > names.ACCOUNTS_MAX:
            raise Unreadable(f"{self.book.name} has over {names.ACCOUNTS_MAX:,} accounts.")
        if account.path and not (known and known.code):
            type = names.stated_type(stated, account.path) if stated.strip() else Type.UNKNOWN
            self.book.accounts[account.path] = account._replace(type=type)
        return account.path

    def _post(self, dates: list[datetime.date], accounts: list[str]) -> None:
        months = {date: month_of(date) for date in set(dates)}
        self.book.first, self.book.last = min(months), max(months)
        periods = list(map(months.__getitem__, dates))
        if "period" in self._columns:
            # Only a month's name is sure: `2026-07` may be the seventh month of a financial year.
            named = self._each("period", lambda text: text.lower().islower() and month_named(text))
            periods = [period or month for period, month in zip(named, periods, strict=True)]
        if "" in accounts:
            self._place_strays(accounts)
        fields = zip(
            *(dates, periods, accounts, self._amounts, self._currencies, *self._words()),
            *(self._stripped("kind"), self._stripped("number"), self._entries()),
            *(repeat(self._table.name), self._rows.lines),
            strict=False,
        )
        moved = compress(fields, self._amounts)
        self.book.postings = list(map(tuple.__new__, repeat(Posting), moved))
        if not self.book.postings:
            raise self._table.fault(self._rows.lines[0], "every amount is zero or blank")

    def _place_strays(self, accounts: list[str]) -> None:
        strays = [at for at, path in enumerate(accounts) if not path and self._amounts[at]]
        if strays and (self.book.sectioned or "QuickBooks" not in self.book.layout):
            raise self._table.fault(self._rows.lines[strays[0]], "the row has no account")
        for at in strays:
            accounts[at] = self._note(Account(NO_ACCOUNT))
        if strays:
            lines = f"{counted(len(strays), 'line')}, from line {self._rows.lines[strays[0]]}"
            self.book.warnings.append(f"No account is named in {lines}: see {NO_ACCOUNT}.")

    def _words(self) -> tuple[list[str], list[str]]:
        """Each posting's name and memo."""
        columns, end = self._columns, self._table.layout.name_ends or "\0"
        texts = [self._stripped(role) for role in ("description", "memo") if role in columns]
        memos = texts[0] if texts else [""] * self._size
        if "name" in columns:
            who = self._stripped("name")
        else:
            who = self._convert(memos, lambda text: text.partition(end)[0].strip())
        if len(texts) == 2 and any(texts[1]):
            memos = [
                f"{a}; {b}" if a and b and a != b else a or b for a, b in zip(*texts, strict=True)
            ]
        return who, memos

    def _entries(self) -> list[str]:
        if "entry" in self._columns:
            return self._stripped("entry")
        entries = [""] * self._size
        if self._rows.undated and not self.book.sectioned:
            entries = list(map(str, self._rows.lines))
            for at in self._rows.undated:
                entries[at] = entries[at - 1]
        elif self._rows.undated:
            line = self._rows.lines[self._rows.undated[0]]
            raise self._table.fault(line, "the row has an amount, but no date")
        elif not self.book.sectioned and self._sums.checked:
            for label, start, end in self._headed():
                entries[start:end] = [label] * (end - start)
        return entries

    def _describe(self) -> None:
        book, table = self.book, self._table
        if book.first is None or book.last is None:
            return
        notes = [m.label for m in self._rows.marks[-5:] if m.position == self._size and m.label]
        if book.opening is None:
            book.brought_in = _opening_entry(book)
            from_nothing = table.layout.whole or table.says("all dates") or book.brought_in
            book.opening = {} if from_nothing else None
        if table.span:
            exported = min(filter(None, map(date_within, notes)), default=table.span[1])
            book.first = min(book.first, table.span[0] or book.first)
            book.last = max(book.last, min(table.span[1], exported))
        basis = re.search(r"\b(cash|accrual) basis", " ".join([*table.titles, *notes]), re.I)
        book.basis = basis[1].lower() if basis else ""
        book.companies = () if table.layout is FLAT or table.layout.whole else table.companies
