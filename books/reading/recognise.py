"""Tells what a file is by its content, and hands it to the reader for that."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from books.exports import csv_text
from books.reading import Options, budgets
from books.reading.balances import balance_columns, read_trial_balance
from books.reading.charts import read_chart
from books.reading.dates import MONTHS, is_date, month_named, months_named
from books.reading.extract import Extract, some_of
from books.reading.iif import is_iif, read_iif
from books.reading.layouts import FLAT, Table
from books.reading.names import ACCOUNT_CHARACTERS_MAX, FLOWS, suggested_type
from books.reading.table import COLUMNS_MAX, File, Row, Sheet, Unreadable, sheets
from books.reading.transactions import read_transactions

HEADER_ROWS_MAX = 50  # the header is among this many rows that are not empty
BUDGET_SAMPLE_ROWS = 200
ACCOUNT = ("account", "title", "code")


def extracts(file: File, options: Options, is_checklist: Callable[[File], bool]) -> list[Extract]:
    """All that the file holds. A workbook may also have sheets of notes."""
    found: list[Extract] = []
    unknown: list[tuple[Sheet, list[Table]]] = []
    checklist = Extract(file.name, "close checklist", "checklist")
    try:
        heads = [(sheet, _candidates(sheet)) for sheet in sheets(file)]
    except Unreadable:
        if is_checklist(file):  # TOML is no table
            return [checklist]
        raise
    for sheet, tables in heads:
        found += (read := list(_read(sheet, tables, options)))
        unknown += [] if read else [(sheet, tables)]
    skipped = []
    for sheet, tables in unknown:
        if tables and is_checklist(file if len(heads) == 1 else _head_of(file, tables)):
            found.append(checklist)
        elif read := list(_read_loosely(tables, options)):
            found += read
        else:
            skipped.append(sheet.name)
    if not found:
        raise _unrecognised(file, unknown[0][1] if unknown else [])
    if skipped:
        found[0].warnings.append(f"Nothing was read from {some_of(skipped)}.")
    return found


def _candidates(sheet: Sheet) -> list[Table]:
    """The sheet with each of its first rows taken as the header."""
    head: list[Row] = []
    for line, cells in islice((r for r in sheet.rows() if "".join(r[1]).strip()), HEADER_ROWS_MAX):
        if len(cells) > COLUMNS_MAX:
            raise Unreadable.at(sheet.name, line, f"a row has at most {COLUMNS_MAX:,} cells")
        head.append((line, cells))
    return [Table(sheet, head[:at], *row) for at, row in enumerate(head)]


def _head_of(file: File, tables: Sequence[Table]) -> File:
    """One sheet's first rows as a file, to ask about that sheet alone."""
    return File(file.name, csv_text(table.header for table in tables).encode())


def _read(sheet: Sheet, tables: Sequence[Table], options: Options) -> Iterator[Extract]:
    """Layouts whose header leaves no doubt."""
    if is_iif(tables):
        yield from read_iif(sheet, options)
        return
    for table in tables:
        sided = table.has("debit") and table.has("credit")
        if _is_long_budget(table):
            yield budgets.read_long(table, options)
        elif table.has("date") and (sided or table.has("amount")):
            yield read_transactions(table, options)
        else:
            continue
        return


def _is_long_budget(table: Table) -> bool:
    if not (table.has(*ACCOUNT) and table.has("period", "date") and table.has("budget", "amount")):
        return False
    if not table.has("date") or not table.has("amount", "debit"):
        return True
    if table.layout is not FLAT or table.has(
        "debit", "side", "kind", "entry", "name", "description", "memo"
    ):
        return False
    rows = [cells for _, cells in islice(table.filled(), BUDGET_SAMPLE_ROWS)]
    dates = list({table.cell(cells, "date") for cells in rows})
    if budgets.is_budget(table) or all(month_named(t) and not is_date(t) for t in dates):
        return True
    # With one date a month, no amount below zero and no bank or the like, it is no ledger.
    paths = {table.cell(cells, "account", "title")[:ACCOUNT_CHARACTERS_MAX] for cells in rows}
    return (
        1 < len(dates) == len(set(months_named(dates).values()))
        and not any(set(table.cell(cells, "amount")) & set("-−(") for cells in rows)
        and all(suggested_type(path.replace(":", " "))[0] in FLOWS for path in paths)
    )


def _read_loosely(tables: Sequence[Table], options: Options) -> Iterator[Extract]:
    """Layouts that a checklist or a stray row could be taken for."""
    for table in tables:
        months = budgets.month_columns(table)
        headed = table.has(*ACCOUNT) or not table.header[0].strip()
        if sides := balance_columns(table):  # its other columns may be headed by earlier dates
            yield read_trial_balance(table, options, {sides[0]: ""}, {sides[1]: ""})
        elif len(months) > 1 + (not headed) or (months and headed):
            parts = budgets.measures(table, months)
            if "debit" in parts:
                yield read_trial_balance(table, options, parts["debit"], parts.get("credit", {}))
            else:
                yield from budgets.read_wide(table, options)
        elif sum(text.strip().lower() in MONTHS for text in table.header) > 2:
            raise table.fault(table.line, "the months have no year. Head them as Jan-2026")
        elif table.has("account", "title", "name") and table.has("type", "kind"):
            if table.has("date", "debit", "credit", "amount"):
                return
            yield read_chart(table)
        else:
            continue
        return


def _unrecognised(file: File, tables: Sequence[Table]) -> Unreadable:
    if not tables:
        return Unreadable(f"{file.name} is empty.")
    table = max(tables, key=lambda table: len(table.columns))
    needs = {"the date": ("date",), "the account": ACCOUNT, "the amount": ("amount", "credit")}
    missing = [words for words, roles in needs.items() if not table.has(*roles)]
    headings = some_of([text.strip() for text in table.header if text.strip()], 12)
    return table.fault(
        table.line,
        f"no column is headed as {' or '.join(missing) or 'expected'} (the row has {headings})."
        " A ledger needs Date, Account, and Amount or both Debit and Credit. Account lists,"
        " budgets and checklists are read too",
    )
