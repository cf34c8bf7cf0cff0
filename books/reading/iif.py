"""QuickBooks Desktop's IIF, which may hold accounts, a budget and postings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from books.ledger import Account, add_months, first_day, last_day, month_of
from books.reading import Options, names
from books.reading.amounts import read_amounts
from books.reading.charts import read_chart
from books.reading.dates import date_reader
from books.reading.extract import Extract
from books.reading.layouts import DOTTED, Table, key
from books.reading.table import Row, Sheet, Unreadable
from books.reading.transactions import read_transactions

IIF = "QuickBooks Desktop IIF"
IIF_POSTING = {
    "TRNSTYPE": "Type",
    "DATE": "Date",
    "ACCNT": "Account",
    "NAME": "Name",
    "AMOUNT": "Amount",
    "DOCNUM": "Num",
    "MEMO": "Memo",
}
NON_POSTING = ("estimate", "estimates", "purchord", "salesord", "salesorder")


def is_iif(tables: Sequence[Table]) -> bool:
    """It opens with any `!TAG`. Below a title only a known one counts: `!Old` may be an account."""
    tags = [table.header[0].strip().upper() for table in tables]
    opens = any(re.fullmatch("![A-Z]+", tag) for tag in tags[:1])
    return opens or not {"!HDR", "!ACCNT", "!BUD", "!TRNS"}.isdisjoint(tags)


def read_iif(sheet: Sheet, options: Options) -> Iterator[Extract]:
    """A `!TAG` row names the columns of the `TAG` rows."""
    headers: dict[str, Row] = {}
    rows: dict[str, list[Row]] = defaultdict(list)
    entry, posts = 0, True
    for line, cells in sheet.rows():
        tag = cells[0].strip().upper() if cells else ""
        if tag.startswith("!"):
            headers[tag[1:]] = line, [cell.strip().upper() for cell in cells]
        elif tag in ("TRNS", "SPL") and tag in headers:
            named = dict(zip(headers[tag][1], cells, strict=False))
            if tag == "TRNS":
                entry, posts = entry + 1, key(named.get("TRNSTYPE", "")) not in NON_POSTING
            if posts:
                rows["TRNS"].append((line, [str(entry), *(named.get(c, "") for c in IIF_POSTING)]))
        elif tag in headers:
            rows[tag].append((line, cells))
        elif tag in ("ACCNT", "BUD", "TRNS", "SPL"):
            raise Unreadable.at(sheet.name, line, f"no !{tag} row names this row's columns")

    def table(tag: str, header: list[str]) -> Table:
        return Table(Sheet.holding(sheet.name, rows[tag]), (), 0, header)

    if not (rows["ACCNT"] or rows["BUD"] or rows["TRNS"]):
        raise Unreadable(f"{sheet.name} is an IIF file with no account, budget or posting.")
    if rows["ACCNT"]:
        accounts = table("ACCNT", headers["ACCNT"][1])
        yield _with_balances(read_chart(accounts, IIF), accounts, options)
    if rows["BUD"]:
        yield _read_budget(table("BUD", headers["BUD"][1]), options)
    if rows["TRNS"]:
        book = read_transactions(table("TRNS", ["Trans #", *IIF_POSTING.values()]), options)
        book.layout, book.sided = IIF, True
        yield book


def _with_balances(book: Extract, table: Table, options: Options) -> Extract:
    if "OBAMOUNT" in table.header:
        rows, at = list(table.filled()), table.header.index("OBAMOUNT")
        texts, lines = [cells[at] for _, cells in rows], [line for line, _ in rows]
        values, _ = read_amounts(table, texts, lines, options.assumed)
        paths = (" ".join(table.cell(cells, "name").split()) for _, cells in rows)
        stated = zip(paths, values, strict=True)
        book.opening = {p: value for p, value in stated if value and p in book.accounts} or None
    return book


def _read_budget(table: Table, options: Options) -> Extract:
    rows, header = list(table.filled()), table.header
    columns = [at for at, heading in enumerate(header) if heading == "AMOUNT"]
    if not columns or not {"ACCNT", "STARTDATE"} <= set(header):
        raise table.fault(rows[0][0], "a budget needs ACCNT, AMOUNT and STARTDATE columns")
    texts = [cells[at] for _, cells in rows for at in columns]
    lines = [line for line, _ in rows for _ in columns]
    values = iter(read_amounts(table, texts, lines, options.assumed)[0])
    starts = [cells[header.index("STARTDATE")] for _, cells in rows]
    # IIF puts the month first. But a budget starts on a first, so `01/07/26` is a British July.
    day_first = all(re.match(r"\s*0?1\D", start) for start in starts)
    read_date = date_reader(starts, day_first=day_first)
    book = Extract(table.name, IIF, "budget")
    for (line, cells), start in zip(rows, starts, strict=True):
        with table.reading(line):
            path = names.account_named(cells[header.index("ACCNT")], (DOTTED,)).path
            first = month_of(read_date(start))
            if not path or table.cell(cells, "period").upper() not in ("", "MONTH"):
                raise ValueError("a budget row needs an account, and the period MONTH")
        book.accounts[path] = Account(path)
        monthly = book.monthly.setdefault(path, {})
        for count, (at, value) in enumerate(zip(columns, values, strict=False)):
            if cells[at].strip():
                month = add_months(first, count)
                monthly[month] = monthly.get(month, 0) + value
    if months := {month for monthly in book.monthly.values() for month in monthly}:
        book.first, book.last = first_day(min(months)), last_day(max(months))
    return book
