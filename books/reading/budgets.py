"""Reports with a figure an account a month: budgets, wide or long, and profit and loss."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import add, sub
from typing import NamedTuple

from books.ledger import Account, Type, first_day, last_day, parents
from books.reading import Options, names
from books.reading.amounts import is_blank, read_amounts
from books.reading.dates import month_named, months_named, span_named
from books.reading.extract import Extract, Holds
from books.reading.layouts import DOTTED, Table, key
from books.reading.outline import TOTAL, Outline, Section, total_in
from books.words import counted

BUDGET_CELLS_MAX = 5_000_000
NUMBERING = (DOTTED,)
COMPUTED = re.compile(
    r"(total )?(gross|net|operating)( operating| other| ordinary)?"
    r" (profit|income|loss|revenue|earnings|margin|surplus)\b.{0,20}|ebitda|ordinary income/expense"
    r"|(total )?(net|(profit|surplus)(\W+(or )?(loss|deficit)\W?)?)",
    re.I,
)
ACTUALS = r"profit ?(and|&)? ?loss|income ?statement|statement of activit|\bp ?(&|and|n) ?l\b"
PLANS = r"\b(plan|forecast|target|projection)s?(?![a-z])"
SCENARIOS = ("actual", "actuals", "forecast")


class Line(NamedTuple):
    line: int
    account: Account
    indent: int
    figures: list[int | None]  # a blank is None


def month_columns(table: Table) -> dict[int, str]:
    """The month over each column that is headed by one."""
    years = re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", " ".join(table.titles) or table.name)
    start = table.span and table.span[0]
    year = start.year if start else int(years[0]) if len(set(years)) == 1 else None
    months = months_named([text for text in table.header if not text.strip().isdigit()], year)
    if table.header[0] in months and not table.has("account", "title", "code"):
        return {}  # no column is left for the accounts
    return {at: months[text] for at, text in enumerate(table.header) if text in months}


def measures(table: Table, months: dict[int, str]) -> dict[str, dict[int, str]]:
    """Under a second header row, each month has several columns: `Actual`, `Budget`, `Debit`."""
    _, below = next(table.filled(), (0, []))
    found: dict[str, dict[int, str]] = {}
    month = None
    for at, text in enumerate(below):
        month = months.get(at) if table.header[at].strip() else month
        if month and key(text) in ("actual", "budget", "debit", "credit"):
            found.setdefault(key(text), {})[at] = month
    return found


def _budgets_beside(table: Table, months: dict[int, str]) -> dict[int, str]:
    """In one header row, Desktop heads the actuals with their month, and then comes `Budget`."""
    headed = pairwise(at for at, text in enumerate(table.header) if text.strip())
    return {b: months[a] for a, b in headed if a in months and key(table.header[b]) == "budget"}


def read_wide(table: Table, options: Options) -> Iterator[Extract]:
    months = month_columns(table)
    if parts := measures(table, months):
        kinds: dict[str, Holds] = {"budget": "budget", "actual": "summary"}
        for part in sorted(parts.keys() & kinds.keys(), reverse=True):
            yield _read(table, options, parts[part], "Budget vs. Actuals", kinds[part], skip=1)
    elif beside := _budgets_beside(table, months):
        yield _read(table, options, beside, "Budget vs. Actuals", "budget")
    elif table.says("balance sheet|cash flow"):
        raise table.fault(1, "this is a statement of balances. Export the General Ledger instead")
    elif _is_actuals(table):
        yield _read(table, options, months, "Profit and Loss by Month", "summary")
    else:
        yield _read(table, options, months, "budget by month", "budget")


def is_budget(table: Table) -> bool:
    return table.says("budget") or "budget" in table.name.lower()


def _is_actuals(table: Table) -> bool:
    name = re.sub("[-_+]", " ", table.name)
    named = re.search(rf"\bprofit|{ACTUALS}", name, re.I) and not re.search(PLANS, name, re.I)
    return bool(named or table.says(ACTUALS)) and not is_budget(table)


def read_lines(
    table: Table, options: Options, columns: Sequence[int], skip: int, rounded: bool
) -> tuple[list[Line], str]:
    """Each row's account and figures, and their currency."""
    rows = list(table.filled())[skip:]
    if len(rows) * len(columns) > BUDGET_CELLS_MAX:
        raise table.fault(table.line, f"a report has at most {BUDGET_CELLS_MAX:,} figures")
    texts = [cells[at] for _, cells in rows for at in columns]
    places = [line for line, _ in rows for _ in columns]
    values, currency = read_amounts(table, texts, places, options.assumed, rounded)
    figures = [None if is_blank(t) else value for t, value in zip(texts, values, strict=True)]
    named = [table.columns[role] for role in ("title", "account", "name") if table.has(role)][:1]
    unnamed = [at for at in range(min(columns)) if not table.header[at].strip()]
    lines = []
    for count, (line, cells) in enumerate(rows):
        at = next((at for at in (*named, *unnamed, 0) if cells[at].strip()), 0)
        indent = 100 * unnamed.index(at) if at in unnamed else 0
        indent += len(cells[at]) - len(cells[at].lstrip())
        with table.reading(line):
            account = names.account_named(cells[at], NUMBERING, table.cell(cells, "code"))
        type = names.stated_type(table.cell(cells, "type", "kind"))
        own = figures[count * len(columns) : (count + 1) * len(columns)]
        lines.append(Line(line, account._replace(type=_broad(type)), indent, own))
    return lines, currency


def _read(
    table: Table, options: Options, months: dict[int, str], layout: str, holds: Holds, skip: int = 0
) -> Extract:
    if len(set(months.values())) < len(months):
        raise table.fault(table.line, "two columns are headed by the same month")
    lines, currency = read_lines(table, options, list(months), skip, rounded=holds == "budget")
    book = Extract(table.name, layout, holds, currency=currency, sided=False)
    spelled: dict[str, str] = {}
    for account, figures in _Tree(table, book, lines).accounts():
        stated = zip(months.values(), figures, strict=True)
        _add(book, spelled, account, {month: n for month, n in stated if n is not None})
    if not any(any(figures.values()) for figures in book.monthly.values()) and not skip:
        raise table.fault(table.line, "every amount is zero or blank")
    if not book.proved:
        _drop_subtotals(book)
    book.first, book.last = first_day(min(months.values())), last_day(max(months.values()))
    if span := span_named(table.header[max(months)]) or table.span:
        book.last = min(book.last, span[1]) if holds == "summary" else book.last
    return book


def _drop_subtotals(book: Extract) -> None:
    """With no printed totals, a parent's row that is the sum of its children's is their total."""
    below: dict[str, list[dict[str, int]]] = defaultdict(list)
    for path in sorted(book.monthly, key=lambda path: -path.count(":")):
        own, under = book.monthly[path], below[path]
        months = set(own).union(*under)
        if under[1:] and all(own.get(m, 0) == sum(u.get(m, 0) for u in under) for m in months):
            del book.monthly[path]
        else:
            for parent in parents(path):
                below[parent].append(own)


class _Tree:
    """Gives each row its whole path, by indentation or else by the report's totals."""

    def __init__(self, table: Table, book: Extract, lines: list[Line]) -> None:
        self._table, self._book, self._outline = table, book, Outline(table)
        self._rows: dict[Section, Line] = {}
        self._sums = [[0] * len(lines[0].figures)] if lines else []
        self._breaks = {tuple(self._sums[0])} if lines else set()
        self._checked = 0
        for line in lines:
            with table.reading(line.line):
                self._take(line)
        if self._checked:
            book.proved.append(f"{counted(self._checked, 'printed total')} matched.")

    def _take(self, line: Line) -> None:
        label = line.account.path
        total = total_in(label)
        figures = [figure or 0 for figure in line.figures]
        before = tuple(map(sub, self._sums[-1], figures))
        name = re.sub("^less ", "", total[1], flags=re.I) if total else ""

        def fits(section: Section) -> bool:  # each row of a budget may have been rounded
            slack = (len(self._sums) - section.start) * 50 * (self._book.holds == "budget")
            gaps = zip(before, self._sums[section.start], line.figures, strict=True)
            return all(figure is None or abs(a - b) <= slack for a, b, figure in gaps)

        if total and self._outline.candidates(name):
            if not self._outline.close(name, fits):
                raise ValueError(f"{label!r} is not the sum of its rows")
            self._checked += 1
        elif (total or not label) and before in self._breaks:
            self._checked += any(figures)
        elif not label and any(figures):
            raise ValueError("the row has amounts, but no account")
        elif COMPUTED.fullmatch(label) or (total and (not name or _class_of(name))):
            pass
        else:
            account = line.account._replace(path=re.sub("^less ", "", label, flags=re.I))
            section = self._outline.open(account, line.line, len(self._sums) - 1)
            self._rows[section], section.totalled = line, True  # the row is its own total
            self._sums.append(list(map(add, self._sums[-1], figures)))
            if any(figures):
                return
        self._breaks.add(tuple(self._sums[-1]))

    def accounts(self) -> Iterator[tuple[Account, list[int | None]]]:
        sections = self._outline.sections()
        indented = len({line.indent for line in self._rows.values()}) > 1
        by_indent = indented and not any(section.is_parent for section in sections)
        above: list[tuple[int, str]] = []
        headings: set[str] = set()
        type = Type.UNKNOWN
        for section in sections:
            line, path = self._rows[section], section.account.path
            blank = all(figure is None for figure in line.figures)
            if by_indent:
                above = [step for step in above if step[0] < line.indent]
                path = ":".join(filter(None, (above[-1][1] if above else "", path)))
                above.append((line.indent, path))
                if len(above) > names.ACCOUNT_LEVELS_MAX:
                    raise self._table.fault(line.line, "the account is indented too many levels")
            heading = next((p for p in parents(path) if p in headings), "")
            inner = path.removeprefix(heading + ":") if heading else path
            if blank and (found := _class_of(inner)):
                headings.add(path)
                type = found
            elif not blank:
                typed = line.account.type if line.account.type is not Type.UNKNOWN else type
                yield section.account._replace(path=inner, type=typed), line.figures


def read_long(table: Table, options: Options) -> Extract:
    """A budget with a row for each account and month. Rows for classes or teams are added up."""
    amount = "budget" if table.has("budget") else "amount"
    table.require_single(amount, "account")
    rows = [
        (line, cells)
        for line, cells in table.filled()
        if table.cell(cells, amount)
        and (table.cell(cells, "period", "date") or not any(map(TOTAL.match, cells)))
        and not TOTAL.fullmatch(table.cell(cells, "period", "date"))
    ]
    if any("budget" in map(key, cells) for _, cells in rows):  # a column names each row's scenario
        rows = [(line, cells) for line, cells in rows if set(map(key, cells)).isdisjoint(SCENARIOS)]
    texts, lines = [table.cell(cells, amount) for _, cells in rows], [line for line, _ in rows]
    values, currency = read_amounts(table, texts, lines, options.assumed, rounded=True)
    if not any(values):
        raise table.fault(table.line, "every amount is zero or blank")
    periods = [_period(table, cells) for _, cells in rows]
    months = months_named(list(dict.fromkeys(periods)))
    book = Extract(table.name, "budget, a row a month", "budget", currency=currency, sided=False)
    spelled: dict[str, str] = {}
    for (line, cells), period, value in zip(rows, periods, values, strict=True):
        with table.reading(line):
            text, code = table.cell(cells, "title", "account"), table.cell(cells, "code")
            account = names.account_named(text, NUMBERING, code)
            if not account.path or period not in months:
                raise ValueError(f"{period[:40]!r} is not a month" if text else "it has no account")
        _add(book, spelled, account, {months[period]: value})
    book.first, book.last = first_day(min(months.values())), last_day(max(months.values()))
    return book


def _period(table: Table, cells: Sequence[str]) -> str:
    period, year = table.cell(cells, "period", "date"), table.cell(cells, "year")
    return f"{year} {period}" if year and month_named(f"{year} {period}") else period


def _add(book: Extract, spelled: dict[str, str], account: Account, figures: dict[str, int]) -> None:
    account = account._replace(path=spelled.setdefault(names.spelling(account.path), account.path))
    known = book.accounts.get(account.path)
    if known and (known.type, known.code) != (account.type, account.code):  # `Freight`, in and out
        account = account._replace(path=f"{account.path} ({account.code or 2})")
    book.accounts[account.path] = account
    monthly = book.monthly.setdefault(account.path, {})
    for month, figure in figures.items():
        monthly[month] = monthly.get(month, 0) + figure


def _class_of(name: str) -> Type | None:
    found = names.class_named(name)
    return found if found in (Type.INCOME, Type.EXPENSE) else None


def _broad(type: Type) -> Type:
    return type if type in (Type.INCOME, Type.EXPENSE) else Type.UNKNOWN
