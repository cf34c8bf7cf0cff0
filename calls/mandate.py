"""What a person lets the agent agree to on one errand, and the rules that say so to the gate.

An offer is allowed only if no rule objects. Whatever the mandate does not mention asks.
"""

import datetime
import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Literal, get_args

from money import Money
from policy import Commitment, Outcome, Rule

KIND = "offer"
COSTS = ("charge", "forfeit")

Goal = Literal["cancel", "return", "refund", "rebook", "delivery", "question"]
Option = Literal[
    "cancel",
    "return",
    "refund",
    "store_credit",
    "exchange",
    "repair",
    "rebook",
    "delivery",
    "discount",
    "pause",
    "downgrade",
    "upgrade",
    "renewal",
]
# `fee` is any cost past the limit, which without this red line is put to the person.
RedLine = Literal[Option, "fee", "recurring", "forfeit", "outside_windows"]
Fact = Literal["name", "account", "order", "phone", "email", "address", "date_of_birth"]
Secret = Literal["code", "card", "government_id"]  # never spoken, whatever the mandate says
SECRETS = frozenset(get_args(Secret))
# Whoever asks to cancel has answered these already.
RETENTION: tuple[Option, ...] = ("discount", "pause", "downgrade", "upgrade", "renewal")


@dataclass(frozen=True)
class Window:
    """Times that suit the person. A day left out is open; no weekdays means all seven."""

    first_day: datetime.date | None = None
    last_day: datetime.date | None = None
    start: str = "00:00"
    end: str = "24:00"
    weekdays: tuple[int, ...] = ()  # Monday is 0

    def __post_init__(self) -> None:
        if not all(re.fullmatch(r"([01]\d|2[0-3]):[0-5]\d|24:00", t) for t in self.hours):
            raise ValueError("start and end are times such as 09:00 or 17:30")
        if self.start > self.end:
            raise ValueError("start is after end; give a window over midnight as two")
        if self.first_day and self.last_day and self.first_day > self.last_day:
            raise ValueError("first_day is after last_day")
        if not set(self.weekdays) <= set(range(7)):
            raise ValueError("weekdays run from 0, Monday, to 6")

    @property
    def hours(self) -> tuple[str, str]:
        return self.start, self.end

    def holds(self, day: datetime.date | None, start: str, end: str) -> bool | None:
        """Whether a slot lies inside, or None if it leaves out something that would decide."""
        if day and not (self.first_day or day) <= day <= (self.last_day or day):
            return False
        if day and self.weekdays and day.weekday() not in self.weekdays:
            return False
        if start and not self.start <= start <= (end or start) <= self.end:
            return False
        lacks_day = not day and (self.first_day or self.last_day or self.weekdays)
        lacks_time = not start and self.hours != ("00:00", "24:00")
        return None if lacks_day or lacks_time else True


@dataclass(frozen=True)
class Offer:
    """One thing that the other side proposed."""

    type: Literal["charge", "forfeit", "credit", "option", "time", "unclear"]
    amount: Decimal | None = None
    currency: str = ""  # as said; empty if none was
    option: Option | None = None
    day: datetime.date | None = None
    start: str = ""
    end: str = ""
    recurrence: Literal["day", "week", "month", "year", "ongoing"] | None = None
    confidence: Literal["high", "low"] = "high"


@dataclass(frozen=True)
class Mandate:
    goal: Goal
    company: str
    request: str = ""  # the errand in the person's words
    language: str = "en"
    zone: str = "UTC"
    limit: Decimal = Decimal(0)  # for the whole call
    currency: str = "USD"
    options: tuple[Option, ...] = ()  # acceptable besides the goal
    red_lines: tuple[RedLine, ...] = ()
    windows: tuple[Window, ...] = ()
    refund_min: Decimal | None = None
    share: tuple[Fact, ...] = ()

    def __post_init__(self) -> None:
        if not re.fullmatch("[A-Z]{3}", self.currency):
            raise ValueError("currency is a code such as USD")
        for amount in (self.limit, self.refund_min or 0):
            if Money.of(amount, self.currency).minor < 0:
                raise ValueError("limit and refund_min must be zero or more")
        if both := set(self.red_lines) & set(self.acceptable):
            raise ValueError(f"{min(both)} is both acceptable and a red line")

    @property
    def acceptable(self) -> tuple[str, ...]:
        return self.options if self.goal == "question" else (self.goal, *self.options)

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """For `policy.decide`. The running total's scope is the same in every mandate."""

        def past(red_line: str) -> Outcome:
            return "deny" if red_line in self.red_lines else "ask"

        def rule(name: str, verdict: Outcome, reason: str, **when: tuple[str, ...]) -> Rule:
            return Rule(f"mandate.{name}", KIND, verdict, reason, when=when)

        limit = Money.of(self.limit, self.currency)
        unpriced = "ask" if self.limit else past("fee")
        return (
            rule("within", "allow", "It is within the mandate."),
            Rule(
                "mandate.limit",
                KIND,
                past("fee"),
                f"It takes the cost of this call past the limit of {limit}.",
                when={"type": COSTS},
                unless={"foreign": ("yes",), "priced": ("no",)},
                over=self.limit,
                per=("call",),
            ),
            rule("unpriced", unpriced, "It has a cost with no amount.", type=COSTS, priced=("no",)),
            rule("foreign", "ask", f"The amount is not in {self.currency}.", foreign=("yes",)),
            rule("recurring", past("recurring"), "The charge recurs.", recurs=("yes",)),
            rule("unsure", "ask", "It was not heard with confidence.", confidence=("low",)),
            rule("unclear", "ask", "The proposal was not understood.", type=("unclear",)),
            rule("red-line", "deny", "It crosses a red line.", option=self.red_lines),
            rule("no-forfeit", "deny", "It gives something up.", type=self._only("forfeit")),
            rule("unlisted", "ask", "The mandate does not list that option.", listed=("no",)),
            rule("short", "ask", "The refund may be less than was asked for.", short=("yes",)),
            rule("time", past("outside_windows"), "The time does not suit.", fits=("no",)),
            rule("any-time", "ask", "It is not clear that the time suits.", fits=("unknown",)),
        )

    def commitment(self, offer: Offer, call: str) -> Commitment:
        """An offer in the terms that the rules read. `call` names its running total."""
        currency = offer.currency or self.currency
        try:
            amount, confidence = Money.of(offer.amount or 0, currency), offer.confidence
        except ValueError:  # a fraction of a cent, or more digits than money has
            amount, confidence = Money(0, currency), "low"
        terms = {
            "call": call,
            "type": offer.type,
            "confidence": confidence,
            "option": offer.option or "",
            "day": offer.day.isoformat() if offer.day else "",
            "start": offer.start,
            "end": offer.end,
            "recurrence": offer.recurrence or "",
            "recurs": "yes" if offer.recurrence and offer.type in COSTS else "",
            "priced": "no" if offer.type in COSTS and offer.amount is None else "",
            "foreign": "yes" if currency != self.currency else "",
            "listed": "no" if self._is_unlisted(offer) else "",
            "short": "yes" if self._is_short(offer) else "",
            "fits": self._fit(offer) if offer.type == "time" else "",
        }
        return Commitment(KIND, amount, self.company, {k: v for k, v in terms.items() if v})

    def _only(self, red_line: str) -> tuple[str, ...]:
        return (red_line,) if red_line in self.red_lines else ()

    def _is_unlisted(self, offer: Offer) -> bool:
        return offer.type in ("option", "credit") and offer.option not in self.acceptable

    def _is_short(self, offer: Offer) -> bool:
        is_priced_credit = offer.type == "credit" and offer.amount is not None
        return is_priced_credit and (offer.amount or 0) < (self.refund_min or 0)

    def _fit(self, offer: Offer) -> str:
        answers = {window.holds(offer.day, offer.start, offer.end) for window in self.windows}
        return "yes" if True in answers else "no" if answers == {False} else "unknown"
