"""Bills that come every month and have not come in this one. These are suggestions only."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from books.figures import Figures, Party
from books.index import ACCRUED, COST_TYPES
from books.ledger import add_months

HISTORY_MONTHS, SEEN_MONTHS_MIN, ESTIMATE_MONTHS = 6, 4, 3
BILL_ROWS_MAX = 4  # more rows than this in a usual month are purchases, not a bill


class Gap(NamedTuple):
    account: str
    vendor: str
    usual: int
    estimate: int  # the usual amount, less what the month holds already
    history: Sequence[tuple[str, int]]  # oldest first
    excuse: str  # why no accrual is suggested, or ""


def gaps(figures: Figures, period: str, accounts: Iterable[str]) -> list[Gap]:
    """Largest first."""
    months = [add_months(period, -ago) for ago in range(HISTORY_MONTHS, 0, -1)]
    months = [month for month in months if figures.index.covers(month)]
    costs = (path for path in accounts if figures.ledger.accounts[path].type in COST_TYPES)
    found: list[Gap] = []
    for account in costs:
        work = partial(_gaps, figures, account, months, period)
        if figures.sums.touch(account):
            found += work()
        else:  # only an import can change the answer
            found += figures.index.latest_only(("gaps", account, period), figures.booked, work)
    return sorted(found, key=lambda gap: -gap.estimate)


def _gaps(figures: Figures, account: str, months: list[str], period: str) -> list[Gap]:
    found = []
    for key, bills in _regulars(figures, account, months, period):
        # A bill that is in, and that no accrual or reversal touches, needs no more thought.
        now = figures.parties(account, period).get(key)
        least = min(bill.amount for bill in bills)
        if now and 2 * now.amount >= least and not figures.unbooked(period).get(account):
            continue
        history = [(month, figures.of_vendor(account, month, key)) for month in months]
        amounts = [amount for _, amount in history if amount > 0] or [least]
        usual = _median(amounts[-ESTIMATE_MONTHS:])
        held = figures.of_vendor(account, period, key)
        if 2 * held < min(amounts):
            excuse = _excuse(figures, account, key, period, bills, [a for _, a in history])
            found.append(Gap(account, bills[-1].name, usual, usual - held, history, excuse))
    return found


def _regulars(
    figures: Figures, account: str, months: list[str], period: str
) -> list[tuple[str, list[Party]]]:
    """The vendors who billed this account in most of the months, with those months' bills."""

    def work() -> list[tuple[str, list[Party]]]:
        past = [figures.parties(account, month) for month in months]
        seen = Counter(key for parties in past for key in parties)
        found = []
        for key in (key for key, count in seen.items() if count >= SEEN_MONTHS_MIN):
            bills = [parties[key] for parties in past if key in parties and parties[key].amount > 0]
            few_rows = sum(len(bill.rows) <= BILL_ROWS_MAX for bill in bills)
            if few_rows >= SEEN_MONTHS_MIN:
                found.append((key, bills))
        return found

    return figures.index.latest_only(("regulars", account, period), figures.booked, work)


def _accrued(figures: Figures, account: str, period: str) -> Iterator[int]:
    """The account's accruals: Remit's as one sum, and each that a bookkeeper made."""
    yield figures.sums.held(period, account.casefold())
    for row in figures.index.rows(account, period):
        if ACCRUED.search(row.memo) and row not in figures.booked.vendors:
            yield row.amount


def _median(numbers: Sequence[int]) -> int:
    """The lower of the middle two, so that an estimate is an amount that was billed."""
    return sorted(numbers)[(len(numbers) - 1) // 2]


def _is_about(usual: int, amount: int) -> bool:
    return 10 * abs(amount - usual) <= usual


def _excuse(
    figures: Figures, account: str, key: str, period: str, bills: list[Party], amounts: list[int]
) -> str:
    *earlier, last = amounts
    usual = _median([amount for amount in earlier if amount > 0] or [last])
    notes = {word for row in bills[-1].rows for word in row.memo.casefold().split()}
    stop = figures.index.ends_early(period)
    posted, waiting = figures.sums.of_vendor(period, account.casefold(), key)
    if waiting:
        return "an accrual for it waits for approval"
    if posted:  # a gap remains, so the accrual is well short of the bill
        return f"{figures.index.money(posted)} is accrued for it already, which may be too little"
    if any(_is_about(usual, other) for other in _accrued(figures, account, period)):
        return "an accrual of that size is there under another name"
    if last <= 0 or "final" in notes:
        return "it seems to have ended"
    if 10 * last >= 18 * usual and earlier[-1] > 0:
        return "last month's was double or more, so it may have been billed ahead"
    if notes & {"prepaid", "prepayment"}:
        return "it is prepaid"
    if stop and stop.day <= _median([max(row.date.day for row in b.rows) for b in bills]):
        return "it is not due yet"
    return _elsewhere(figures, account, key, period, usual)


def _accounts_by_vendor(figures: Figures, period: str) -> Mapping[str, list[str]]:
    def work() -> Mapping[str, list[str]]:
        accounts = defaultdict(list)
        for account in figures.index.of_type(*COST_TYPES):
            for key in figures.parties(account, period):
                accounts[key].append(account)
        return accounts

    return figures.index.latest_only(("accounts by vendor", period), figures.booked, work)


def _elsewhere(figures: Figures, account: str, key: str, period: str, usual: int) -> str:
    """Where the bill may be after all: under a new name, or in another account."""
    before = add_months(period, -1)
    past = [figures.parties(account, add_months(before, -ago)) for ago in range(HISTORY_MONTHS)]
    for other, party in figures.parties(account, period).items():
        if _is_about(usual, party.amount) and not any(other in parties for parties in past):
            return f"{party.name or 'a row with no name'} is new and billed about as much"
    for other in _accounts_by_vendor(figures, period).get(key, ()) if key else ():
        moved = other != account and 2 * figures.parties(other, period)[key].amount >= usual
        if moved and key not in figures.parties(other, before):
            return f"this month it is in {other}"
    return ""
