"""Checks from the books: what a controller looks for before signing off a month."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from books.accruals import LIVE, vendor_of
from books.figures import Figures
from books.index import COST_TYPES
from books.ledger import Posting, Type, add_months, last_day, total
from books.words import month_words

DUPLICATE_DAYS_MAX = 7
DEPOSIT_DAYS_MAX = 7
SMALL_SHARE = 50  # below this fraction of materiality, an oddity is a fare or a rounding
SUSPENSE = (
    r"suspense|uncategori[sz]ed|ask my accountant|imbalance|\borphan\b|opening balance equity"
)
UNDEPOSITED = r"undeposited|payments to deposit"
CONTRA = r"accum|allowance|provision|depreciation|amorti[sz]ation|reserve for"
ONE_SIDED = (Type.BANK, Type.RECEIVABLE, Type.ASSET, Type.PAYABLE, Type.CARD, Type.LOAN)

Kind = Literal[
    "duplicate", "accrued_and_billed", "unreversed_accrual", "suspense", "undeposited", "wrong_side"
]


class Finding(NamedTuple):
    kind: Kind
    account: str
    amount: int
    words: str
    rows: Sequence[Posting] = ()


def findings(figures: Figures, period: str) -> list[Finding]:
    """Largest first."""

    def in_ledger() -> list[Finding]:
        checks = (_duplicates, _unreversed, _suspense, _undeposited, _wrong_side)
        return [finding for check in checks for finding in check(figures, period)]

    version = figures.booked, figures.threshold
    found = figures.index.latest_only(("findings", period), version, in_ledger)
    return sorted([*found, *_accrued_and_billed(figures, period)], key=lambda f: -abs(f.amount))


def _duplicates(figures: Figures, period: str) -> Iterator[Finding]:
    months, floor = [add_months(period, -ago) for ago in range(4)], figures.threshold // SMALL_SHARE
    marked = figures.booked.vendors
    for account in figures.index.of_type(*COST_TYPES):
        now, *past = (figures.parties(account, month) for month in months)
        for key, party in now.items():
            earlier = [parties[key].rows if key in parties else () for parties in past]
            for first, second in _repeats([*earlier[0], *party.rows], floor):
                # Two licences or a weekly cleaner repeat every month, and are no mistake.
                usual = sum(sum(r.amount == first.amount for r in rows) > 1 for rows in earlier) > 1
                # Remit's own entries count only as a journal file that was imported twice.
                ours = (first in marked or second in marked) and first.memo != second.memo
                if second.month == period and not ours and _look_alike(first, second, usual):
                    amount, name = figures.index.money(first.amount), party.name or account
                    words = f"{name} may be in the books twice for {amount}."
                    yield Finding("duplicate", account, first.amount, words, (first, second))


def _repeats(rows: Sequence[Posting], floor: int) -> Iterator[tuple[Posting, Posting]]:
    """Each row with the next of the same amount, unless a credit has cancelled one of them."""
    if len({row.amount for row in rows}) == len(rows):
        return
    alike: dict[int, list[Posting]] = defaultdict(list)
    for row in rows:
        alike[row.amount].append(row)
    for amount, same in alike.items():
        if amount > floor and len(same) - len(alike.get(-amount, ())) > 1:
            yield from pairwise(sorted(same))


def _look_alike(first: Posting, second: Posting, usual: bool) -> bool:
    if first.entry and (first.source, first.entry) == (second.source, second.entry):
        return False
    days = (second.date - first.date).days
    one, other = (re.sub(r"\D", "", row.number).lstrip("0") for row in (first, second))
    if one and one == other:  # on one day, these may be two lines of one bill
        return not usual or 0 < days <= DUPLICATE_DAYS_MAX
    if one and other and first.kind == second.kind:
        return False
    return days <= DUPLICATE_DAYS_MAX and not usual


def _accrued_and_billed(figures: Figures, period: str) -> Iterator[Finding]:
    if not figures.sums.counts[period]:
        return
    for operation in figures.sums.recent():
        amount, terms = operation.commitment.amount, operation.commitment.terms
        if terms["period"] != period or operation.status not in LIVE:
            continue
        party = figures.parties(terms["account"], period).get(terms["vendor"])
        rows = (row for row in party.rows if row not in figures.booked.vendors) if party else ()
        if bills := [row for row in rows if abs(row.amount - amount.minor) * 50 <= amount.minor]:
            words = f"{vendor_of(operation)} has both an accrual and a bill for about {amount}."
            yield Finding("accrued_and_billed", terms["account"], amount.minor, words, bills)


def _unreversed(figures: Figures, period: str) -> Iterator[Finding]:
    index, before = figures.index, add_months(period, -1)
    for account in index.accrued_accounts:
        released = total(row for row in index.rows(account, period) if row.amount > 0)
        left = -index.balance(account, last_day(before)) - released
        if left > 0:
            rows = [row for row in index.rows(account, before) if row.amount < 0]
            words = f"{index.money(left)} accrued by {month_words(before)} has not been reversed."
            yield Finding("unreversed_accrual", account, left, words, rows)


def _suspense(figures: Figures, period: str) -> Iterator[Finding]:
    index = figures.index
    for account in index.named(SUSPENSE):
        if balance := index.balance(account, last_day(period)):
            words = f"{index.spoken(account)} holds {index.money(abs(balance))} to be cleared."
            yield Finding("suspense", account, balance, words, index.rows(account, period))


def _undeposited(figures: Figures, period: str) -> Iterator[Finding]:
    index, end = figures.index, figures.index.ends_early(period) or last_day(period)
    for account in index.named(UNDEPOSITED):
        taken = [row for row in index.rows(account, period) if row.amount > 0]
        fresh = total(row for row in taken if (end - row.date).days < DEPOSIT_DAYS_MAX)
        if (stale := index.balance(account, end) - fresh) > 0:
            words = f"{index.money(stale)} has waited over a week to be deposited."
            yield Finding("undeposited", account, stale, words)


def _wrong_side(figures: Figures, period: str) -> Iterator[Finding]:
    index, ledger = figures.index, figures.ledger
    if ledger.opening is None:
        return
    for account in index.of_type(*ONE_SIDED, Type.LIABILITY):
        if account in index.named(CONTRA) or account in index.named(SUSPENSE):
            continue
        # A card is often paid in the parent account and spent in those under it.
        parent = account.rpartition(":")[0]
        if parent in ledger.change or not (account in ledger.change or account in ledger.opening):
            continue
        balance = sum(index.balance(path, last_day(period)) for path in ledger.branch(account))
        if balance * ledger.accounts[account].type.sign < -(figures.threshold // SMALL_SHARE):
            side, amount = "debit" if balance > 0 else "credit", index.money(abs(balance))
            words = f"{index.spoken(account)} has a {side} balance of {amount}, the wrong side."
            yield Finding("wrong_side", account, balance, words)
