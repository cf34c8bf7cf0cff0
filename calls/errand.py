"""An errand: what the person asked for, and the story of how it went.

Both are personal, so both live in the private store. The log holds their digests.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Literal, NotRequired, TypedDict

from calls.mandate import Fact, Goal, Mandate, Offer, Option, RedLine, Window
from gate import zones
from gate.redact import Redactor

TIMED_GOALS = ("rebook", "delivery")
FACT_WORDS = {
    "account": "account number",
    "order": "order or booking number",
    "phone": "phone number",
    "email": "email address",
    "date_of_birth": "date of birth",
    "you": "presence",
}
Short = Annotated[str, {"maxLength": 120}]
OtherSide = Literal["phone", "persona", "me"]


@dataclass(frozen=True)
class Brief:
    """All that a person confirms. It never changes: an edit is a new errand."""

    mandate: Mandate
    number: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)  # the mandate says which may be said
    subject: str = ""  # "subscription", "rice cooker"
    words: str = ""  # the person's own, to be said in place of the goal's stock sentence
    follows: str = ""  # an earlier errand,
    reference: str = ""  # and the reference given in it
    other_side: OtherSide = "phone"


class Changes(TypedDict, total=False):
    """Exact terms for a draft."""

    company: Short
    number: Annotated[Short, "Only as the person gave it, with its country code"]
    language: Annotated[Short, "A code such as ja"]
    goal: Goal
    subject: Annotated[Short, "What it is about: subscription, flight"]
    words: Annotated[str, "What to ask or say, in place of the goal's stock sentence"]
    limit: Annotated[Decimal, "The most that may be paid in the whole call"]
    currency: Short
    refund_min: Decimal
    options: Annotated[list[Option], "Acceptable besides the goal"]
    red_lines: Annotated[list[RedLine], "Declined without asking. fee is any cost past the limit"]
    windows: list[Window]
    when: Annotated[str, "Times that suit, in words, in place of windows"]
    facts: Annotated[dict[str, Short], "name, account, order, phone, email, address, date_of_birth"]
    share: Annotated[list[Fact], "Which facts may be said. By default, those just given"]
    other_side: Annotated[Literal["persona", "me"], "In the demo: who plays the company"]


class Entry(TypedDict):
    """One line of a transcript."""

    at: str
    who: Literal["them", "agent", "you", "note"]
    text: str
    language: NotRequired[str]
    translation: NotRequired[str]
    # Who made it: nobody, as none was needed; Remit's own wording; a persona's script; a model; or
    # it is no translation, only a summary of what was understood.
    translated_by: NotRequired[Literal["same", "wording", "script", "model", "summary"]]
    terms: NotRequired[str]
    verdict: NotRequired[str]
    reasons: NotRequired[list[str]]
    delivery: NotRequired[Literal["queued", "spoken", "partly_spoken", "unspoken", "blocked"]]


@dataclass(frozen=True)
class Unsettled:
    """A cost that was neither agreed nor withdrawn, and what they called it."""

    cost: Offer
    names: tuple[str, ...] = ()


@dataclass
class Story:
    """What has happened so far, across every call of one errand."""

    transcript: list[Entry] = field(default_factory=list)
    agreed: list[Offer] = field(default_factory=list)
    spent: int = 0  # in minor units of the mandate's currency
    quoted: list[Offer] = field(default_factory=list)  # costs named, agreed or not
    standing: list[Unsettled] = field(default_factory=list)  # for a callback to begin with
    wanted: list[str] = field(default_factory=list)  # facts asked for
    confirmation: str = ""  # the other side's words, without which nothing is a success
    reference: str = ""
    follow_up: date | None = None
    message: str = ""
    why: str = ""  # the line's own words for a failure


def fact_words(facts: Iterable[str]) -> str:
    return " and ".join(FACT_WORDS.get(fact, fact) for fact in facts)


def holds_secret(text: str) -> bool:
    return Redactor().text(text) != text


def is_named_in(text: str, name: str) -> bool:
    """Whether a company or a reference stands whole in a line, and not inside a word or number."""
    whole = rf"(?<![a-z0-9]){re.escape(name.casefold())}(?![a-z0-9])"
    return bool(name) and re.search(whole, text.casefold()) is not None


def local(at: int, zone: str) -> datetime:
    return datetime.fromtimestamp(at, zones.zone(zone))
