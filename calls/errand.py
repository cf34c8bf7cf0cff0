"""An errand: what the person asked for, and the story of how it went.

Both are personal, so both live in the private store. The log holds their digests.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal, NotRequired, TypedDict

from calls.mandate import Mandate, Offer
from gate import zones

TIMED_GOALS = ("rebook", "delivery")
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


@dataclass
class Story:
    """What has happened so far, across every call of one errand."""

    transcript: list[Entry] = field(default_factory=list)
    agreed: list[Offer] = field(default_factory=list)
    spent: int = 0  # in minor units of the mandate's currency
    quoted: list[Offer] = field(default_factory=list)  # costs named, agreed or not
    wanted: list[str] = field(default_factory=list)  # facts asked for
    confirmation: str = ""  # the other side's words, without which nothing is a success
    reference: str = ""
    follow_up: date | None = None
    message: str = ""
    why: str = ""  # the line's own words for a failure


def local(at: int, zone: str) -> datetime:
    return datetime.fromtimestamp(at, zones.zone(zone))
