"""Errands as results: what a card shows and what the assistant says.

An agent sees numbers and personal details masked. The person, who has to confirm them, does not.
"""

import re
from collections.abc import Iterable
from typing import Any, NotRequired, TypedDict

from calls import wording
from calls.errand import Brief, Entry, Story, fact_words
from calls.mandate import RETENTION, Mandate, Offer
from calls.memory import Past
from calls.moves import ENDINGS
from calls.request_words import language_name
from gate.operations import Operation, iso
from gate.tools import Decision
from money import Money
from protocol.schema import plain

DEMO = "Demo only, no real call is made:"
QUOTE_CHARACTERS_MAX = 240
GOALS = {
    "cancel": "cancel your {}",
    "return": "return your {}",
    "refund": "chase the refund for your {}",
    "rebook": "rebook your {}",
    "delivery": "arrange the delivery of your {}",
    "question": "put your question",
}
RED_LINES = {
    "fee": "any cost past the limit",
    "recurring": "a recurring charge",
    "forfeit": "giving anything up",
    "outside_windows": "any other time",
}
STAGES = {
    "dialling": "I am calling {}.",
    "unknown": "It is not yet known whether the call to {} went out. I will not dial again.",
    "holding": "I am on hold with {}.",
    "relaying": "I am passing your words to {}.",
    "screening": "I am asking {} who they are.",
    "ringing": "There is {} on the line. Answer, take a message or turn them away.",
    "noting": "I am taking a message from {}.",
    "closing": "I am ending the call with {}.",
}
NOT_CALLED = {
    "draft": "The call to {} is drafted and has not started.",
    "replaced": "That errand for {} was replaced by a newer one.",
    "expired": "The draft for {} lapsed without a call.",
    "cancelled": "The errand for {} is cancelled.",
    "unresolved": "{} never called back.",
    "unknown": "Remit stopped during the call with {}, so how it ended is not known.",
}


class ShownMandate(TypedDict):
    goal: str
    company: str
    number: str
    language: str
    zone: str
    request: str
    subject: str
    words: str
    limit: str
    currency: str
    refund_min: NotRequired[str]
    options: list[str]
    red_lines: list[str]
    windows: list[dict[str, Any]]
    when: str
    share: list[str]
    facts: dict[str, str]
    other_side: str
    rows: list[list[str]]


class Agreed(TypedDict):
    terms: str
    status: str
    receipt: str


class Outcome(TypedDict):
    id: str
    status: str
    company: str
    goal: str
    direction: str
    at: str
    demo: bool
    words: str
    reference: NotRequired[str]
    follow_up: NotRequired[str]
    confirmation: NotRequired[str]
    message: NotRequired[str]


class Job(Outcome):
    summary: str
    receipt: str
    link: str
    stage: NotRequired[str]
    mandate: NotRequired[ShownMandate]
    transcript: list[Entry]
    agreed: list[Agreed]
    spent: NotRequired[str]
    decision: NotRequired[Decision]
    recording: NotRequired[str]
    reasons: NotRequired[list[str]]


class Notes(TypedDict):
    company: str
    notes: list[str]


class Mask:
    """Hides a brief's personal details in any text, unless the reader is the person."""

    def __init__(self, brief: Brief, hide: bool) -> None:
        values = {value for fact, value in brief.facts.items() if fact != "name"} | {brief.number}
        self._values = sorted(filter(None, values), key=len, reverse=True) if hide else []
        self._hide = hide

    def __call__(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, _masked(value))
        if self._hide:
            text = re.sub(r"\+?\d(?:[ ()-]{0,2}\d){8,}", lambda found: _masked(found[0]), text)
        return text


def errand_words(brief: Brief) -> str:
    mandate = brief.mandate
    if brief.words and mandate.goal != "question":
        return "make your request"
    return GOALS[mandate.goal].format(brief.subject or wording.STOCK_SUBJECTS[mandate.goal])


def title(brief: Brief) -> str:
    mandate = brief.mandate
    language = f" in {language_name(mandate.language)}" * (mandate.language != "en")
    paying = f"at most {_limit(mandate)}" if mandate.limit else "nothing"
    company = Mask(brief, True)(mandate.company)
    when = f" for {_when(mandate)}" if mandate.windows else ""
    barred = [_option(line) for line in mandate.red_lines if line not in (*RED_LINES, *RETENTION)]
    declining = f" and declining {' or '.join(barred)}" * bool(barred)
    return f"Call {company}{language} to {errand_words(brief)}{when}, paying {paying}{declining}"


def mandate_rows(brief: Brief) -> list[tuple[str, str]]:
    """Every term that the person confirms."""
    mandate = brief.mandate
    past = "declined" if "fee" in mandate.red_lines else "put to you"
    barred = [RED_LINES.get(line) or _option(line) for line in mandate.red_lines]
    facts = [f"{fact_words([fact])} {brief.facts[fact]}" for fact in mandate.share]
    least = mandate.refund_min and str(Money.of(mandate.refund_min, mandate.currency))
    rows = [
        ("Calls", f"{mandate.company} {brief.number}".strip()),
        ("Language", language_name(mandate.language)),
        ("To", errand_words(brief)),
        ("Says", brief.words),
        ("May pay", f"{_limit(mandate)} in all; more is {past}"),
        ("May accept", ", ".join(map(_option, mandate.acceptable))),
        ("Refund of at least", least or ""),
        ("Times", f"{_when(mandate)} ({mandate.zone})" if mandate.windows else ""),
        ("Declines", ", ".join(barred)),
        ("May share", "; ".join(facts) or "nothing"),
        ("Quotes", brief.reference),
    ]
    return [(label, value) for label, value in rows if value]


def shown_mandate(brief: Brief, mask: Mask) -> ShownMandate:
    mandate = brief.mandate
    shown: ShownMandate = {
        "goal": mandate.goal,
        "company": mask(mandate.company),
        "number": mask(brief.number),
        "language": mandate.language,
        "zone": mandate.zone,
        "request": mask(mandate.request),
        "subject": brief.subject,
        "words": mask(brief.words),
        "limit": _limit(mandate).text,
        "currency": mandate.currency,
        "options": list(mandate.options),
        "red_lines": list(mandate.red_lines),
        "windows": plain(mandate.windows),
        "when": _when(mandate) if mandate.windows else "",
        "share": list(mandate.share),
        "facts": {fact: mask(value) for fact, value in brief.facts.items()},
        "other_side": brief.other_side,
        "rows": [[label, mask(value)] for label, value in mandate_rows(brief)],
    }
    if mandate.refund_min:
        shown["refund_min"] = Money.of(mandate.refund_min, mandate.currency).text
    return shown


def shown_transcript(story: Story, mask: Mask) -> list[Entry]:
    entries = [entry.copy() for entry in story.transcript]
    for entry in entries:
        entry["text"] = mask(entry["text"])
        if "translation" in entry:
            entry["translation"] = mask(entry["translation"])
    return entries


def outcome(errand: Operation, past: Past | None, hide: bool) -> Outcome:
    terms = errand.commitment.terms
    shown: Outcome = {
        "id": errand.id,
        "status": errand.status,
        "company": errand.commitment.counterparty,
        "goal": terms["goal"],
        "direction": terms["direction"],
        "at": iso(errand.moved_at),
        "demo": errand.demo,
        "words": "Its transcript and details were erased.",
    }
    if past:
        story, mask = past.story, Mask(past.brief, hide)
        shown["company"], shown["words"] = mask(shown["company"]), mask(_words(past))
        for name in ("confirmation", "message"):
            if text := getattr(story, name):
                shown[name] = mask(text)
        if story.reference:
            shown["reference"] = story.reference
        if story.follow_up:
            shown["follow_up"] = story.follow_up.isoformat()
    return shown


def notes(calls: list[Past]) -> Notes:
    """What the latest calls with one company taught, newest first."""
    latest = calls[0]
    lines = [
        f"Last time: {ENDINGS[end].words}" for end in [latest.errand.detail.get("ending")] if end
    ]
    if wanted := dict.fromkeys(fact for past in calls for fact in past.story.wanted):
        lines.append(f"They ask for your {fact_words(wanted)}.")
    quoted = [cost for past in calls for cost in past.story.quoted if cost.amount]
    if quoted:
        lines.append(f"They have quoted {terms_words(quoted[:3], latest.brief.mandate)}.")
    if reference := next((past.story.reference for past in calls if past.story.reference), ""):
        lines.append(f"The latest reference is {reference}.")
    return {"company": latest.brief.mandate.company, "notes": lines}


def terms_words(offers: Iterable[Offer], mandate: Mandate) -> str:
    return wording.render(wording.terms(offers, mandate.currency), "en")


def _words(past: Past) -> str:
    errand, brief, story = past
    company, ending = brief.mandate.company, errand.detail.get("ending")
    if errand.status == "calling":
        return STAGES.get(errand.detail["stage"], "I am talking with {}.").format(company)
    if not ending or ENDINGS[ending].status != errand.status:
        return NOT_CALLED[errand.status].format(company)
    first = ENDINGS[ending].words
    if first.startswith("They "):
        first = company[0].upper() + company[1:] + first.removeprefix("They")
    if story.why and story.agreed:
        return f"{first} I agreed to {terms_words(story.agreed, brief.mandate)}. {story.why}"
    if story.why:
        return f"{first} {story.why}"
    if ending in ("answered", "message"):
        return f"{first} “{(story.message or story.confirmation)[:QUOTE_CHARACTERS_MAX]}”"
    if ending == "done" and not story.agreed and not story.follow_up:
        return f"{first} “{story.confirmation[:QUOTE_CHARACTERS_MAX]}”"
    parts = [f"I agreed to {terms_words(story.agreed, brief.mandate)}"] if story.agreed else []
    if not story.spent and not any(offer.type == "charge" for offer in story.agreed):
        parts = (
            [f"{parts[0]}, at no cost"]
            if parts
            else ["I agreed to nothing"] * (not story.follow_up)
        )
    if story.follow_up:
        parts.append(f"I will remind you on {wording.render(wording.day(story.follow_up), 'en')}")
    return f"{first} {', and '.join(parts)}."


def _limit(mandate: Mandate) -> Money:
    return Money.of(mandate.limit, mandate.currency)


def _when(mandate: Mandate) -> str:
    return wording.render(wording.windows(mandate.windows), "en")


def _option(option: str) -> str:
    return wording.render(wording.phrase(f"option.{option}"), "en")


def _masked(value: str) -> str:
    return "•••" + (value[-3:] if len(value) > 6 and value[-1].isdigit() else "")
