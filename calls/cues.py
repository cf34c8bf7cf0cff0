"""The cue that a line heard gives to the table in `calls.moves`."""

from collections.abc import Mapping

from calls.hearing import Heard
from calls.mandate import SECRETS

# The first of these that a line holds is its cue.
_BEFORE_OFFERS = {"asks_stop": "stop", "voicemail": "voicemail", "screener": "screener"}
_AFTER_OFFERS = {
    "done": "done",
    "refund_promised": "promise",
    "callback": "callback",
    "transfer": "hold",
    "hold": "hold",
    "asks_ai": "asks_ai",
    "refuses": "refusal",
    "asks_confirm": "confirm",
    "waives": "confirm",
    "asks_repeat": "repeat",
    "asks_reason": "reason",
    "anything_else": "leaving",
    "asks_purpose": "purpose",
    "goodbye": "leaving",
    "greeting": "greeting",
    "returning_call": "greeting",
    "question": "question",
}


def cue_of(heard: Heard, proposes: bool) -> str:
    """What a line amounts to. `proposes` is whether it holds terms that need an answer."""
    if heard.scam:
        return "scam"
    if cue := _first(_BEFORE_OFFERS, heard):
        return cue
    if heard.menu:
        return "menu"
    if "asks_person" in heard.acts or not SECRETS.isdisjoint(heard.wants):
        return "secret"
    if proposes:
        return "offer"
    return "fact" if heard.wants else _first(_AFTER_OFFERS, heard) or "other"


def _first(cues: Mapping[str, str], heard: Heard) -> str:
    return next((cue for act, cue in cues.items() if act in heard.acts), "")
