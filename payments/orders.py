"""From what a person asked for to one exact order, or to the question that would make it one."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from language.amounts import parse_number
from money import Money
from payments import nigeria
from payments.nigeria import ELECTRICITY, TV, Question
from payments.payment import CURRENCY, Capability, MeterType, Order, Plan, naira, said
from payments.vault import Saved
from protocol.catalog import ToolError

AMOUNT_CHARACTERS_MAX = 100
MEMO_CHARACTERS_MAX = 100
SPOKEN_PLANS = 3
DETAILS = {
    "airtime": ("network",),
    "data": ("network", "plan"),
    "bill": ("biller", "meter_type", "plan"),
    "transfer": ("bank",),
}
UNPRICED = naira(0)  # the amount of an order whose plan is still to set it


class Asked(NamedTuple):
    """A request in the caller's own spelling."""

    capability: Capability
    recipient: str
    amount: object = None
    network: str | None = None
    biller: str | None = None
    meter_type: MeterType | None = None
    plan: str | None = None
    bank: str | None = None
    memo: str | None = None
    preference: str | None = None


def read(asked: Asked, saved: Saved | None) -> Order:
    """The order, but for its plan: see `needs_plan`."""
    number, provider, product = addressee(asked, saved)
    if (asked.plan and provider in ELECTRICITY) or (asked.meter_type and provider in TV):
        raise ToolError("plan is for TV, and meter_type is for electricity.")
    memo = " ".join((asked.memo or "").split())
    if len(memo) > MEMO_CHARACTERS_MAX:
        raise ToolError(f"memo is longer than {MEMO_CHARACTERS_MAX} characters.")
    if provider in ("dstv", "gotv") and not asked.plan:
        product = "renew"
    order = Order(asked.capability, number, provider, UNPRICED, product, memo)
    if asked.amount in (None, "") and needs_plan(order):
        return order
    return order._replace(amount=amount(asked.amount))


def addressee(asked: Asked, saved: Saved | None = None) -> tuple[str, str, str]:
    """The number, whose it is, and for a meter its type."""
    capability, recipient = asked.capability, asked.recipient
    for name in ("network", "biller", "meter_type", "plan", "bank"):
        if getattr(asked, name) and name not in DETAILS[capability]:
            takes = " and ".join(DETAILS[capability])
            raise ToolError(f"{name} does not apply to {capability}, which takes {takes}.")
    if saved and DETAILS[saved.capability][0] != DETAILS[capability][0]:
        words = f"That name is saved for {saved.capability}. What is the number for {capability}?"
        raise Question(words, "recipient")
    if not saved and not any(map(str.isdigit, recipient)):
        raise Question("No recipient is saved under that name. What is the number?", "recipient")
    recipient, usual, meter = saved[2:] if saved else (recipient, None, "")
    if capability == "transfer":
        return nigeria.account(recipient), nigeria.bank(asked.bank or usual), ""
    if capability != "bill":
        number = nigeria.phone(recipient)
        return number, nigeria.network(asked.network or usual, number), ""
    biller = nigeria.biller(asked.biller or usual)
    if biller in TV:
        return nigeria.customer_number(recipient, "smartcard"), biller, ""
    meter = asked.meter_type or meter or "prepaid"
    return nigeria.customer_number(recipient, "meter"), biller, meter


def amount(given: object) -> Money:
    if given in (None, ""):
        raise Question("How much, in naira?", "amount")
    try:
        money = naira(_number(given))
    except ValueError as error:
        raise Question(f"That amount cannot be paid: {error}. How much?", "amount") from None
    if money.minor <= 0:
        raise Question("An amount must be above zero. How much, in naira?", "amount")
    return money


def _number(given: object) -> Decimal:
    if isinstance(given, int | float | Decimal) and not isinstance(given, bool):
        return parse_number(given)
    if not isinstance(given, str) or len(given) > AMOUNT_CHARACTERS_MAX:
        raise ValueError("it is not a number or a few words")
    text = given.strip()
    if re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]{1,2})?", text):
        return parse_number(text)
    from language.spoken import find_amounts  # loads a grammar, which plain figures do not need

    found = find_amounts(text, "en", bare=True)
    if len(found) != 1 or ((found[0].start, found[0].end) != (0, len(text)) and not found[0].doubt):
        raise ValueError(f"{nigeria.without_numbers(text)!r} is not one amount, such as 500 or 5k")
    if found[0].doubt:
        raise ValueError(f"{text!r} is not clear, so give it in plain figures")
    if found[0].currency not in ("", CURRENCY):
        raise ValueError(f"payments are in naira, not {found[0].currency}")
    return found[0].value


def needs_plan(order: Order) -> bool:
    return not order.product and (order.capability == "data" or order.provider in TV)


def choose_plan(plans: Sequence[Plan], named: str | None, price: Money) -> Plan:
    """The one plan that fits both its name and its price, where each was given."""
    fitting = matching(plans, named) if named else list(plans)
    priced = [plan for plan in fitting if price in (plan.price, UNPRICED)]
    if len(priced) == 1 and (named or price != UNPRICED):
        return priced[0]
    nearest = sorted(priced or fitting or plans, key=lambda p: abs(p.price.minor - price.minor))
    examples = ", or ".join(f"{p.name} at {said(p.price)}" for p in nearest[:SPOKEN_PLANS])
    if priced or not fitting:
        opening = "" if priced else "No plan has that name. "
        raise Question(f"{opening}Which plan: {examples}?", "plan", [p.name for p in nearest])
    if named:
        raise Question(f"That plan is not {said(price)}. Do you want {examples}?", "amount")
    words = f"No plan costs {said(price)}. Do you want {examples}?"
    raise Question(words, "amount", [p.price.text for p in nearest])


def matching(plans: Sequence[Plan], named: str) -> list[Plan]:
    """The plans of exactly that code or name, or else those whose name has all of its words."""
    wanted = _words(named)
    exact = [p for p in plans if named == p.code or wanted == _words(p.name)]
    if exact or not wanted:
        return exact
    found = [plan for plan in plans if wanted <= _words(plan.name)]
    # "Compact" is the plan that it names with only the company added, not "Compact Plus".
    bare = [p for p in found if all(w in TV or w[-1].isdigit() for w in _words(p.name) - wanted)]
    return bare or found


def _words(text: str) -> set[str]:
    joined = re.sub(r"(?<=\d) ?(?:gigs?|gigabytes?|gb)\b", "gb", text.casefold().replace(",", ""))
    return set(re.findall(r"\w+(?:\.\d\w*)?", re.sub(r"(?<=\d) (?=[mt]b\b)", "", joined)))
