"""Cash, and how long it lasts. Burn comes from bank movements, never from profit.

Loans, equity and transfers between the company's own accounts are not operating cash. That goes
for money put aside in restricted accounts and deposits too, which is not counted as cash.
"""

import datetime
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from decimal import ROUND_HALF_UP, Decimal
from itertools import chain, combinations
from operator import attrgetter
from typing import Annotated, NamedTuple, NotRequired, TypedDict

from books.index import Index
from books.ledger import Posting, Type, add_months, last_day, month_of, total
from books.words import day_words, month_words
from protocol.catalog import ToolError

BURN_MONTHS, CHECK_MONTHS, CHART_MONTHS = 3, 6, 12
RESTRICTED = r"\b(?:restricted|escrow|in trust|client money)\b"
INVESTED = r"(?:term|time|fixed|certificates? of) deposit|investment|treasur"
AMOUNT = attrgetter("amount")
NO_OPENING = "The books have no opening balances, so cash cannot be known from them"


class Flow(NamedTuple):
    month: str
    received: int
    paid: int
    financing: int
    largest: Sequence[Posting]  # the month's largest operating receipt and payment


class Month(TypedDict):
    month: str
    received: str
    paid: str
    net_burn: str
    financing: str
    cash: NotRequired[str]


class Balance(TypedDict):
    account: str
    balance: NotRequired[str]


class OneOff(TypedDict):
    name: str
    date: str
    amount: str
    file: str
    row: int


class Runway(TypedDict):
    summary: str
    as_of: str
    period: str
    currency: str
    demo: bool
    cash: Annotated[str | None, {"type": ["string", "null"]}, "Null if the books cannot tell"]
    net_burn: Annotated[
        str | None,
        {"type": ["string", "null"]},
        "A month's average. Below zero, cash is growing. Null before the first complete month",
    ]
    months: Annotated[float | None, {"type": ["number", "null"]}, "Null if growing or not known"]
    gross_burn: NotRequired[str]
    burn_months: list[str]
    net_burn_six_months: NotRequired[str]
    months_at_six_month_burn: NotRequired[float]
    accounts: list[Balance]
    history: list[Month]
    one_offs: list[OneOff]
    notes: list[str]


def runway(index: Index, day: datetime.date, demo: bool) -> Runway:
    every = [path for path in index.of_type(Type.BANK) if _is_used(index, path)]
    banks = [path for path in every if path not in index.named(RESTRICTED)]
    if not banks:
        raise ToolError("The books name no bank account. Import an account list that has types.")
    if not index.covers(month_of(day)):
        raise ToolError(index.lacks(month_of(day)))
    known = index.ledger.opening is not None
    flows = [_flow(index, banks, month) for month in _complete_months(index, day)]
    recent = flows[-BURN_MONTHS:]
    balances = {path: index.balance(path, day) for path in banks}
    cash = sum(balances.values()) if known else None
    result: Runway = {
        "summary": _spoken(index, day, cash, flows),
        "as_of": day.isoformat(),
        "period": month_of(day),
        "currency": index.ledger.currency,
        "demo": demo,
        "cash": None if cash is None else index.text(cash),
        "net_burn": index.text(_net_burn(recent)) if recent else None,
        "months": _months(cash, recent),
        "burn_months": [flow.month for flow in recent],
        "accounts": [
            Balance(account=path, balance=index.text(minor)) if known else Balance(account=path)
            for path, minor in balances.items()
        ],
        "history": [_shown(index, banks, flow) for flow in flows],
        "one_offs": _one_offs(index, flows) if flows else [],
        "notes": index.cautions(),
    }
    result["notes"] += [f"{p} is restricted, so it is left out." for p in every if p not in banks]
    if index.ledger.opening == {}:
        result["notes"].append(f"Cash is counted from nothing, starting on {index.ledger.first}.")
    if recent:
        result["gross_burn"] = index.text(_mean([flow.paid for flow in recent]))
    if any(index.ledger.accounts[path].guessed for path in banks):
        result["notes"].append("No file says which accounts are cash, so their names decided.")
    if len(flows) >= CHECK_MONTHS:
        result["net_burn_six_months"] = index.text(_net_burn(flows[-CHECK_MONTHS:]))
        if (months := _months(cash, flows[-CHECK_MONTHS:])) is not None:
            result["months_at_six_month_burn"] = months
    return result


def _is_used(index: Index, path: str) -> bool:
    return path in index.ledger.change or path in (index.ledger.opening or ())


def _complete_months(index: Index, day: datetime.date) -> list[str]:
    ended = day == last_day(month_of(day)) or day == index.ledger.last
    last = min(month_of(day) if ended else add_months(month_of(day), -1), index.latest)
    months = [each for each in index.ledger.months if each <= last and not index.ends_early(each)]
    if months[1:] and index.starts_late(months[0]):
        del months[0]
    return months[-CHART_MONTHS:]


def _flow(index: Index, banks: Sequence[str], month: str) -> Flow:
    def work() -> Flow:
        rows = _without_transfers([index.rows(path, month) for path in banks])
        rows, financing = _without_financing(rows, _financing_rows(index, month))
        amounts = [row.amount for row in rows]
        received = sum([amount for amount in amounts if amount > 0])
        ends = {amounts.index(end(amounts)) for end in (min, max)} if rows else ()
        return Flow(month, received, received - sum(amounts), financing, [rows[i] for i in ends])

    return index.once(("flow", month), work)


def _without_transfers(banks: Sequence[Sequence[Posting]]) -> list[Posting]:
    """Nets what one transaction took from one account and put in another. Any fee stays."""
    # With no ids, the two sides are known by being called a transfer, or by their size.
    links = [[r.entry or r.kind == "Transfer" or abs(r.amount) for r in rows] for rows in banks]
    shared = set[Hashable]().union(*(a & b for a, b in combinations(map(set, links), 2)))
    kept, paired = [], dict[Hashable, list[Posting]]()
    for link, row in zip(chain(*links), chain(*banks), strict=True):
        if link in shared:
            paired.setdefault((_transaction(row), link), []).append(row)
        else:
            kept.append(row)
    for sides in paired.values():
        sides.sort(key=AMOUNT)
        low, high = sides[0], sides[-1]
        if not (low.amount < 0 < high.amount and low.account != high.account):
            kept += sides
        elif fee := sum(map(AMOUNT, sides)):
            kept.append(low._replace(amount=fee))
    return kept


def _financing_rows(index: Index, month: str) -> list[Posting]:
    aside = {*index.named(RESTRICTED, Type.BANK, Type.ASSET), *index.named(INVESTED, Type.ASSET)}
    accounts = [*index.of_type(Type.LOAN, Type.EQUITY), *sorted(aside)]
    return [row for path in accounts for row in index.rows(path, month)]


def _without_financing(rows: list[Posting], others: list[Posting]) -> tuple[list[Posting], int]:
    """Takes out of each bank row the part whose other side is among `others`. Interest stays."""
    raised = defaultdict[Hashable, dict[str, int]](Counter)
    for other in others:
        raised[_transaction(other)]["" if other.entry else other.name] -= other.amount
    if not raised:
        return rows, 0
    days = {other.date for other in others}
    kept = [row for row in rows if row.date not in days]
    for row in sorted((row for row in rows if row.date in days), key=lambda row: -abs(row.amount)):
        by_name = raised.get(_transaction(row), {})
        for name, left in by_name.items():
            if left * row.amount > 0 and _is_other_side(row, name, left):
                part = min(left, row.amount, key=abs)
                by_name[name] -= part
                row = row._replace(amount=row.amount - part)
        kept.append(row)
    return kept, total(rows) - total(kept)


def _is_other_side(row: Posting, name: str, amount: int) -> bool:
    """With no ids, a van bought on a loan must not claim a customer's payment of the same day."""
    unnamed = bool(row.kind) and not (name and row.name)
    return bool(row.entry) or name == row.name or amount == row.amount or unnamed


def _transaction(row: Posting) -> Hashable:
    return row.date, row.source, row.entry or (row.kind, row.number)


def _mean(amounts: Sequence[int]) -> int:
    return int((Decimal(sum(amounts)) / len(amounts)).to_integral_value(ROUND_HALF_UP))


def _net_burn(flows: Sequence[Flow]) -> int:
    return _mean([flow.paid - flow.received for flow in flows])


def _months(cash: int | None, flows: Sequence[Flow]) -> float | None:
    burn = _net_burn(flows) if flows else 0
    return None if cash is None or burn <= 0 else round(max(cash, 0) / burn, 1)


def _shown(index: Index, banks: Sequence[str], flow: Flow) -> Month:
    shown: Month = {
        "month": flow.month,
        "received": index.text(flow.received),
        "paid": index.text(flow.paid),
        "net_burn": index.text(flow.paid - flow.received),
        "financing": index.text(flow.financing),
    }
    if index.ledger.opening is not None:
        shown["cash"] = index.text(sum(index.balance(p, last_day(flow.month)) for p in banks))
    return shown


def _one_offs(index: Index, flows: Sequence[Flow]) -> list[OneOff]:
    """Movements in the burn's months that are large, and twice any other month's largest."""
    floor, found = _mean([flow.paid for flow in flows[-BURN_MONTHS:]]) // 4, []
    for flow in flows[-BURN_MONTHS:]:
        others = [row for other in flows[-CHECK_MONTHS:] if other != flow for row in other.largest]
        for row in flow.largest:
            rivals = [abs(other.amount) for other in others if other.amount * row.amount > 0]
            if others and abs(row.amount) > max([floor, *(2 * rival for rival in rivals)]):
                name, amount = index.party(row), index.text(row.amount)
                day = row.date.isoformat()
                found.append(
                    OneOff(name=name, date=day, amount=amount, file=row.source, row=row.row)
                )
    return found


def _spoken(index: Index, day: datetime.date, cash: int | None, year: Sequence[Flow]) -> str:
    trend = (
        _trend(index, cash, year) if year else "Burn needs a complete month, and none has passed"
    )
    if cash is None:
        return f"{NO_OPENING}. {trend}."
    return f"Cash on {day_words(day.isoformat())} is {index.money(cash)}. {trend}."


def _trend(index: Index, cash: int | None, year: Sequence[Flow]) -> str:
    flows, check = year[-BURN_MONTHS:], _months(cash, year[-CHECK_MONTHS:])
    burn, months = _net_burn(flows), _months(cash, flows)
    over = f"over the {len(flows)} months to" if flows[1:] else "in"
    over += f" {month_words(flows[-1].month)}"
    if burn <= 0:
        moving = f"growing by {index.money(-burn)} a month" if burn else "level"
        return f"Cash from operations was {moving} {over}, so there is no runway to count"
    trend = f"Net burn averaged {index.money(burn)} a month {over}"
    if months is not None:
        trend += f", which gives {months} months of runway"
        if len(year) >= CHECK_MONTHS and check not in (None, months):
            trend += f", or {check} at the six-month average"
    return trend
