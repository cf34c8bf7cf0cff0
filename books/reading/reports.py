"""Sets budgets and reports by month against the books' accounts."""

import datetime
from collections import Counter
from collections.abc import Mapping, Sequence

from books.ledger import Account, Posting, Type, last_day, month_of
from books.reading import kinds, names
from books.reading.extract import Extract, some_of
from books.reading.table import Unreadable
from books.words import counted
from money import Money


def place(report: Extract, accounts: dict[str, Account], currency: str) -> None:
    """Give a report's rows the books' names and debit-positive signs. Add any new account."""
    if report.currency not in ("", currency):
        raise Unreadable(f"{report.name} is in {report.currency}, and the books in {currency}.")
    found = names.matched(report.accounts.values(), accounts, by_ending=True)
    for path, others in found.items():
        if len(others) > 1:
            report.monthly.pop(path, None)
            del report.accounts[path]
            report.warnings.append(
                f"{path} is left out, since it could be {some_of(others)}. Write its full name."
            )
    report.rename({path: others[0] for path, others in found.items() if len(others) == 1})
    new = {path: one for path, one in report.accounts.items() if path not in accounts}
    if new and accounts and report.holds == "budget":
        report.warnings.append(f"The books have no account named {some_of(list(new))}.")
    known = {path: one for path, one in accounts.items() if not one.guessed}
    accounts |= kinds.typed(known | new, (), {}) | accounts
    for path, account in report.accounts.items():
        if accounts[path].guessed and account.type is not Type.UNKNOWN:
            accounts[path] = accounts[path]._replace(type=account.type, guessed=False)
        elif accounts[path].type is Type.UNKNOWN and report.holds == "budget":
            accounts[path] = accounts[path]._replace(type=Type.EXPENSE)
    if not report.sided:
        _take_sides(report, accounts)


def _take_sides(report: Extract, accounts: Mapping[str, Account]) -> None:
    """A budget may write its income, and its costs, as positive or as negative."""
    sums: Counter[int] = Counter()
    for path, months in report.monthly.items():
        sums[accounts[path].type.sign] += sum(months.values())
    for path, months in report.monthly.items():
        sign = accounts[path].type.sign
        sign *= -1 if sums[sign] < 0 and report.holds == "budget" else 1
        report.monthly[path] = {month: sign * figure for month, figure in months.items()}


def budget_of(plans: Sequence[Extract]) -> dict[str, dict[str, int]]:
    """A new version of a budget replaces its months. Another team's budget only adds to them."""
    budget: dict[str, dict[str, int]] = {}
    for plan in plans:
        covered = {month for months in plan.monthly.values() for month in months}
        if 2 * len(plan.monthly.keys() & budget.keys()) > max(len(plan.monthly), len(budget)):
            for path, months in budget.items():
                budget[path] = {m: figure for m, figure in months.items() if m not in covered}
        for path, months in plan.monthly.items():
            budget.setdefault(path, {}).update(months)
    return {path: dict(sorted(months.items())) for path, months in budget.items() if months}


def post_totals(report: Extract, accounts: Mapping[str, Account], currency: str) -> None:
    """With no ledger, a report by month stands in for one: a posting an account a month."""
    for path, months in report.monthly.items():
        sign = 1 if report.sided else accounts[path].type.sign
        for month, figure in months.items():
            date = min(last_day(month), report.last or datetime.date.max)
            fields = (path, sign * figure, currency, "", "", "Month's total", "", "")
            report.postings += [Posting(date, month, *fields, report.name, 0)] * bool(figure)
    report.warnings.append("It has only each month's totals. A ledger would show what moved.")


def compare(report: Extract, books: Sequence[Extract], currency: str) -> None:
    """Beside a ledger, a report by month is one more proof."""
    sums: Counter[tuple[str, str]] = Counter()
    for posting in (p for book in books for p in book.postings if p.currency == currency):
        sums[posting.account, posting.month] += posting.amount
    covered = [[month_of(day) for day in book.span] for book in books]
    figures = [
        (path, month, abs(figure - sums[path, month]))
        for path, months in report.monthly.items()
        for month, figure in months.items()
        if any(first <= month <= last for first, last in covered)
    ]
    gaps = [f"{path} in {month} by {Money(gap, currency)}" for path, month, gap in figures if gap]
    if gaps:
        report.warnings.append(f"It differs from the ledger, which is used: {some_of(gaps)}.")
    elif figures:
        report.proved.append(f"{counted(len(figures), 'figure')} matched the ledger.")
    else:
        report.warnings.append("It shares no month with the ledger, and is not used.")
