"""A person's own words that answer a decision. No planner and no model ever sees this path.

The words must be the whole utterance, they reach only a decision that the person was shown, they
ask which when two wait, and a kind that its desk does not list as spoken takes a click.
"""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from planners.requests import ENDING, ordered, ordinal

Json = dict[str, Any]

WHICH = (
    r"(?: (?:it|that|this|them)| (?:the|that|this|their) (?P<which>\S{1,30}?(?: \S{1,30}?){0,5}?))?"
)
THE_OFFER = "(?:the|that|their) (?P<offer>offer|deal)"
ACCEPTING = (
    rf"(?:approved?|accept(?:ed)?|confirm|(?:sign off(?: on)?|agree to)(?= th| it)){WHICH}"
    rf"|sign (?:it|that) off|(?:will )?take {THE_OFFER}"
)
DECLINING = (
    r"(?:declined?|reject(?:ed)?|refuse|deny|turn down|say no to"
    rf"|(?:do not|don't) (?:approve|accept)|(?:will not|won't) (?:approve|accept|pay)){WHICH}"
    "|turn (?:it|that|them) down"
)
WORDS = {
    "accept": re.compile(rf"(?:i )?(?:{ACCEPTING}){ENDING}", re.I),
    "decline": re.compile(rf"(?:no[\s,]+)?(?:i )?(?:{DECLINING}){ENDING}", re.I),
    "counter": re.compile(r"(?:counter(?: with)?|offer them)[\s:,]+(?P<counter>.+)", re.I),
}
# Words that point at a decision without telling one from another.
GENERAL = {"the", "one", "please", "for", "of", "entry", "request", "decision", "pending"}
ONLY_AN_ORDINAL = re.compile(rf"(?:the )?\w+(?: one)?{ENDING}", re.I)
CONTRARY = re.compile(r"\b(?:no|not|don't|neither|none|wait|stop|cancel|except)\b|\?", re.I)
NAMES_OF_KINDS = {
    "fee": "offer", "charge": "offer", "deal": "offer", "call": "mandate", "transfer": "payment",
    "journal": "accrual", "je": "accrual",
}  # fmt: skip


class Said(NamedTuple):
    answer: str
    which: str = ""
    counter: str = ""


def hear(text: str) -> Said | None:
    if text.endswith("?"):
        return None
    for answer, pattern in WORDS.items():
        if found := pattern.fullmatch(ordered(text)):
            parts = found.groupdict()
            which = parts.get("which") or parts.get("offer") or ""
            return Said(answer, which, parts.get("counter") or "")
    return None


def kinds(which: str) -> set[str]:
    """The kinds of decision that the words could be naming."""
    return {NAMES_OF_KINDS.get(word, word) for word in _words(which)}


def meant(decisions: Sequence[Json], which: str) -> list[Json]:
    """The decisions that a few words fit: "the second one", "the Northway accrual"."""
    if CONTRARY.search(which):
        return []
    index = ordinal(which) if ONLY_AN_ORDINAL.fullmatch(which) else None
    if index is not None:
        return [decisions[index]] if -len(decisions) <= index < len(decisions) else []
    wanted = _words(which) - GENERAL
    return [
        decision
        for decision in decisions
        if all(
            word in _words(decision["title"]) or NAMES_OF_KINDS.get(word, word) == decision["kind"]
            for word in wanted
        )
    ]


def obstacle(said: Said, chosen: Json, spoken: Collection[str], seen: bool) -> str | None:
    """What to say instead of answering, if these words may not answer this decision."""
    if said.answer == "accept" and not chosen["yours"]:
        return str(chosen["why_not"])
    if said.answer == "accept" and chosen["kind"] not in spoken:
        return f"A {chosen['kind']} takes a click, never words. Press Confirm on its card."
    if not seen:
        return f"This is what waits: {chosen['title']}. Say that again if it is the one you mean."
    return None


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", re.sub(r",|\.00\b", "", text.casefold())))
