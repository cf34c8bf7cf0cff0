"""A trial balance: at one date it gives balances, and by month each month's change as well."""

import datetime
from collections.abc import Sequence
from itertools import accumulate, pairwise

from books.ledger import Type, last_day
from books.reading import Options
from books.reading.budgets import Line, read_lines
from books.reading.extract import Extract
from books.reading.layouts import Table
from books.reading.outline import TOTAL
from books.words import counted

DAY = datetime.timedelta(1)


def balance_columns(table: Table) -> tuple[int, int] | None:
    """The debit and credit columns of a trial balance at one date.

    Xero's has a pair for the year to date, and beside that `Debit` is only the month's.
    """
    columns = table.columns
    if "debit to date" in columns and "credit to date" in columns:
        return columns["debit to date"], columns["credit to date"]
    if "debit" in columns and "credit" in columns and table.says("trial balance"):
        return columns["debit"], columns["credit"]
    return None


def read_trial_balance(
    table: Table, options: Options, debits: dict[int, str], credits: dict[int, str]
) -> Extract:
    """`debits` and `credits` give each column's month, or "" where the title gives the date."""
    months = list(debits.values())
    if months != list(credits.values()) or months != sorted(set(months)):
        raise table.fault(table.line, "each month needs a Debit and a Credit column, in order")
    if not months[0] and not table.span:
        raise table.fault(
            table.line, "there is no date column, and no title such as `As of` a date"
        )
    lines, currency = read_lines(table, options, [*debits, *credits], bool(months[0]), False)
    totals = [line for line in lines if (m := TOTAL.match(line.account.path)) and not m[1]]
    lines = [line for line in lines if any(line.figures) and line not in totals]
    sums = [sum(line.figures[at] or 0 for line in lines) for at in range(2 * len(months))]
    if not lines or sums[: len(months)] != sums[len(months) :]:
        raise table.fault(table.line, "the debit and credit columns are empty or do not agree")
    for total in totals:
        if [figure or 0 for figure in total.figures] != sums:
            raise table.fault(total.line, "the printed total is not the sum of its rows")
    book = Extract(table.name, "Trial Balance", "balances", currency=currency)
    book.accounts = {line.account.path: line.account for line in lines}
    if len(book.accounts) < len(lines) or "" in book.accounts:
        raise table.fault(table.line, "an account is listed twice, or has no name")
    book.proved.append(f"Debits equal credits at {counted(len(months), 'date')}.")
    columns = [_balances(lines, at, len(months)) for at in range(len(months))]
    book.opening = columns[0]
    ends = [last_day(month) for month in months if month]
    if table.span:
        ends[-1:] = [min([*ends[-1:], table.span[1]])]
    book.first, book.last = ends[0] + DAY, ends[-1]
    for month, (before, after) in zip(months[1:], pairwise(columns), strict=True):
        book.holds = "summary"
        before = _carried_over(table, book, before, after, month)
        for path in book.accounts:
            book.monthly.setdefault(path, {})[month] = after[path] - before[path]
    return book


def _balances(lines: Sequence[Line], at: int, months: int) -> dict[str, int]:
    return {
        line.account.path: (line.figures[at] or 0) - (line.figures[months + at] or 0)
        for line in lines
    }


def _carried_over(
    table: Table, book: Extract, before: dict[str, int], after: dict[str, int], month: str
) -> dict[str, int]:
    """What a month starts from. At a new year, income and expenses have moved into retained
    earnings with no posting: they are the last accounts, and the ones whose sum is its jump."""
    paths = list(before)
    retained = next((path for path in paths if "retained earnings" in path.lower()), None)
    jump = after[retained] - before[retained] if retained else 0
    if not retained or not jump:
        return before
    later = paths[paths.index(retained) + 1 :][::-1]
    tails = list(accumulate(before[path] for path in later))
    if jump in tails:
        # An account with no balance adds nothing to either side, so the shortest run will do.
        closed = later[: tails.index(jump) + 1]
        for path in closed:
            if before[path]:
                type = Type.EXPENSE if before[path] > 0 else Type.INCOME
                book.signs[path] = type.sign
        return before | dict.fromkeys(closed, 0) | {retained: after[retained]}
    if 2 * sum(abs(after[path]) < abs(before[path]) for path in later) > len(later):
        cause = f"a new year seems to start in {month}, but {retained} does not take up the old one"
        raise table.fault(table.line, f"{cause}. Export one financial year a file")
    return before
