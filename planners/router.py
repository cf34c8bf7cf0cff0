"""The offline planner: the same words in the same conversation always give the same plan.

It knows no desk. It matches the desks' phrases, asks for missing details one at a time, takes
corrections, and follows "it" and "that one" through what earlier results held.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from planners import phrases as phrasebook
from planners import slots
from planners.matching import Match, is_order, match
from planners.phrases import Intent, Phrases
from planners.requests import ENDING, ordered, ordinal, tidy

Json = dict[str, Any]

SHORT_WORDS_MAX = 3
UNDOING = re.compile(rf"(?:no[\s,]+)?(?:cancel|undo|abort|scrap) (?:it|that){ENDING}$", re.I)
RETRACTING = re.compile(
    rf"(?:cancel|stop|never ?mind|(?:forget|drop)(?: it| that)?){ENDING}$", re.I
)
GIVING_UP = re.compile(rf"(?:no|nope|leave(?: it| that)?){ENDING}$", re.I)  # when asked
CORRECTION = re.compile(
    r"(?:(?:no|nope|sorry|oops|wait|actually|i meant?|(?:make|change) (?:it|that)(?: to)?"
    r"|it should be|that should be)\b[\s,.!]*)+|(?=.*\binstead\W*$)",
    re.I,
)
REPLACED = re.compile(r"\b(?:not|instead of|rather than)\s+\S+(?:\s+naira|\s+dollars)?", re.I)
FOLLOW_UP = re.compile(r"(?:and|(?:and )?(?:what|how) about|same for|now)\b\s*", re.I)
QUESTION = re.compile(
    r"(?:what|why|how|who|when|where|which|is|are|did|do|does|show)\b|.*\?$", re.I
)
WRITTEN_AS_A_NAME = re.compile(r" [A-Z]\w")
GREETING = re.compile(r"(?:hi|hello|hey|help|good \w+|what (?:can|do) you do|who are you)\b", re.I)
YES = re.compile(
    r"(?:(?:ok(?:ay)?|looks good)[\s,.!]+)?"
    r"(?:(?:yes|yeah|yep|go ahead|do it|confirm(?: it)?)(?: please)?\b[\s,.!]*)+$",
    re.I,
)
THANKS = re.compile(r"(?:(?:ok(?:ay)?|great|good|cool|thanks?(?: you)?|cheers|bye)\W*)+$", re.I)


class Plan(NamedTuple):
    tool: str | None = None
    arguments: Mapping[str, Any] = {}
    say: str = ""  # instead of calling anything: a question, or what can be done
    undo: tuple[str, Json] | None = None  # must succeed first
    exact: bool = False  # the person's own exact words asked for it


@dataclass
class Request:
    """What is being asked for, as far as it is known."""

    phrases: Phrases
    intent: Intent
    exact: bool = False
    values: Json = field(default_factory=dict)  # by slot name or argument name
    asking: str = ""  # the slot that was last asked for
    result: Json | None = None  # once it has run without error


class Router:
    def __init__(self, desks: Collection[str] | None = None) -> None:
        """`desks` are those that are on. A request to another gets a plain no."""
        self._desks = phrasebook.load()
        self._on = {d for d in self._desks if desks is None or d in desks or d == "gate"}
        self._memory: Json = {}
        self._request: Request | None = None

    @property
    def asking(self) -> bool:
        return bool(self._request and self._request.asking)

    def keeps(self, utterance: str) -> bool:
        """Whether no other planner may have these words: they answer the router or are an order."""
        return self.asking or is_order(tidy(utterance))

    def openings(self) -> list[str]:
        """One thing to say for each desk that is on."""
        return [words for desk in sorted(self._on) for words in self._desks[desk].suggestions[:1]]

    def plan(self, utterance: str) -> Plan:
        text, current = tidy(utterance), self._request
        if withdrawal := self._withdrawal(ordered(text)):
            return withdrawal
        found = match(text)
        if current and (not found or _may_be_answer(current, found)):
            details = _added(current, text, utterance, rival=bool(found))
            if details:
                return self._continue(current, details)
        if not found:
            return Plan(say=self._lost(text))
        if found.desk not in self._on:
            self._request = None
            return Plan(say=f"The {found.desk} desk is not on for you here. {self._abilities()}")
        return self._start(found, utterance)

    def confirmation(self, utterance: str) -> Plan | None:
        """The person's yes to a draft that was the very last thing asked for."""
        request = self._request
        id = request and request.intent.confirm and (request.result or {}).get("id")
        if not (request and id and YES.match(tidy(utterance))):
            return None
        self._request = None
        return Plan(request.intent.confirm, {"id": id}, exact=True)

    def observe(self, tool: str, result: Json) -> None:
        """Remember what a result holds for "it" and "that one", whoever made the call."""
        for phrases in self._desks.values():
            for name, path in phrases.remember.get(tool, {}).items():
                if value := _at(result, path.split(".")):
                    self._memory[name] = value
                else:
                    self._memory.pop(name, None)

    def conclude(self, result: Json, failed: bool) -> list[str]:
        """Learn how the planned call went, and return what the person might say next."""
        request = self._request
        if request is None:
            return []
        request.result, request.asking = None if failed else result, ""
        intent = request.intent
        names = {self._argument(request, name): name for name in (*intent.slots, *intent.needs)}
        if intent.revises and result.get("questions"):
            request.asking = intent.slots[0]
        if not failed:
            return list(intent.next) if "id" in result or not intent.revises else []
        choices = result.get("choices") or result.get("candidates") or []
        request.asking = names.get(result.get("missing", ""), "")
        return [choice for choice in choices if isinstance(choice, str)][:6]

    def forget(self, unless: str | None = None) -> None:
        """The conversation has moved on by another way, so nothing is left to correct, unless that
        was about the same operation."""
        if not (unless and self._request and (self._request.result or {}).get("id") == unless):
            self._request = None

    def _withdrawal(self, order: str) -> Plan | None:
        """Takes back what was just asked for. Only "undo that" and its like are an order."""
        request, plainly = self._request, bool(UNDOING.match(order))
        if not (plainly or RETRACTING.match(order) or (self.asking and GIVING_UP.match(order))):
            return None
        if self.asking:
            self._request = None
            return Plan(say="All right, I have dropped that.")
        if not (request and request.intent.undo and (id := (request.result or {}).get("id"))):
            return Plan(say="I am not sure what to stop. Please name it.")
        self._request = None
        return Plan(request.intent.undo, {"id": id}, exact=plainly)

    def _start(self, found: Match, utterance: str) -> Plan:
        phrases, intent, values = self._desks[found.desk], found.intent, dict(found.values)
        carried = self._memory.get(intent.carries, {})
        about = values.pop("about", "").casefold()
        if intent.carries and not (carried and about in str(carried).casefold()):
            self._request = None
            return self.plan(intent.otherwise)
        details = slots.read(phrases, intent.slots, found.text, utterance)
        values = carried | details.values | values
        for name, remembered in intent.refers.items():
            if name not in values and (value := self._referred(remembered, found.text)):
                values[name] = value
        self._request = Request(phrases, intent, found.place == "whole", values)
        return self._next_step(self._request, details.doubts)

    def _continue(self, request: Request, details: slots.Details) -> Plan:
        """The request again with more details. A write that ran is revised or replaced."""
        intent, values, undo = request.intent, details.values, None
        ran = request.result if intent.writes else None
        if ran and intent.revises and "id" in ran:
            values = values | {"id": ran["id"]}
        elif ran and intent.revises:  # too vague to have been kept, so it is said again with more
            values = {name: f"{request.values[name]}. {more}" for name, more in values.items()}
        elif ran and ran.get("status") != "refused":
            if not intent.undo:
                return Plan(say="That is done already, so I cannot change it now.")
            undo = (intent.undo, {"id": ran["id"]})
        request.values |= values
        return self._next_step(request, details.doubts, undo)

    def _next_step(
        self, request: Request, doubts: Mapping[str, str], undo: tuple[str, Json] | None = None
    ) -> Plan:
        intent, request.asking = request.intent, ""
        arguments: Json = dict(intent.arguments)
        for name, value in request.values.items():
            outer, _, inner = self._argument(request, name).partition("/")
            arguments[outer] = {**arguments.get(outer, {}), inner: value} if inner else value
        missing = [
            n for n in intent.needs if self._argument(request, n) not in self._given(request)
        ]
        if wanted := [*doubts, *missing]:
            request.asking = wanted[0]
            question = f"{doubts.get(wanted[0], '')} {request.phrases.slots[wanted[0]].ask}"
            return Plan(intent.tool, arguments, question.strip())
        return Plan(intent.tool, arguments, undo=undo, exact=request.exact)

    def _given(self, request: Request) -> set[str]:
        return {self._argument(request, name) for name in request.values}

    def _argument(self, request: Request, name: str) -> str:
        slot = request.phrases.slots.get(name)
        return slot.argument or name if slot else name

    def _referred(self, name: str, text: str) -> Any:
        value = self._memory.get(name)
        if not isinstance(value, list):
            return value
        index = ordinal(text) or 0
        return value[index] if index < len(value) else None

    def _lost(self, text: str) -> str:
        result = self._request.result if self._request else None
        if YES.match(text) and result and result.get("status") == "pending":
            return "Saying yes does nothing. It waits for the button on its card."
        if THANKS.match(text):
            return "You are welcome."
        if self._request and self._request.asking:
            return f"I did not catch that. {self._request.phrases.slots[self._request.asking].ask}"
        opening = "" if GREETING.match(text) else "I cannot help with that. "
        return opening + self._abilities()

    def _abilities(self) -> str:
        able = [self._desks[desk].can for desk in (*sorted(self._on - {"gate"}), "gate")]
        return f"I can {', '.join(able[:-1])}{', or ' * (len(able) > 1)}{able[-1]}."


def _may_be_answer(request: Request, rival: Match) -> bool:
    """Whether words that fit another intent may be meant for this one: "Cash Express"."""
    if request.intent.revises:  # only more words for a request that was too vague to keep
        unkept = request.asking and "id" not in (request.result or {})
        return bool(unkept) and rival.intent is not request.intent and rival.intent.revises
    if QUESTION.match(rival.text):
        return False
    return rival.place == "anywhere" or (bool(request.asking) and len(rival.text.split()) == 1)


def _added(request: Request, text: str, utterance: str, rival: bool) -> slots.Details:
    """What the words add to a request, as an answer, a correction or "what about ...?"."""
    intent, corrected = request.intent, CORRECTION.match(text)
    lead = corrected or FOLLOW_UP.match(text)
    over = request.result is not None and not request.asking
    if over and not (corrected if intent.writes else lead):  # a write changes only if corrected
        return slots.Details({}, {})
    if not lead:
        return _answer(request, text, utterance, rival)
    words = REPLACED.sub(slots.TAKEN, text[lead.end() :])
    details = slots.read(request.phrases, intent.slots, words, utterance)
    if details or rival or intent.writes or not intent.needs:
        return details
    return _named(request.phrases, request.asking or intent.needs[0], words)  # "and travel?"


def _answer(request: Request, words: str, utterance: str, rival: bool) -> slots.Details:
    """A short reply is to the question alone. A longer one may give other details too."""
    phrases, asked, length = request.phrases, request.asking, len(words.split())
    alone = asked and (length <= SHORT_WORDS_MAX or phrases.slots[asked].reader == "utterance")
    if alone and (details := slots.read(phrases, [asked], words, utterance)):
        return details
    details = slots.read(phrases, request.intent.slots, words, utterance)
    if not asked or asked in details.values | details.doubts:
        return details
    if length == 1 and details.values.keys() - request.values.keys():
        return details  # another detail that was still missing: "500", when asked for whom
    if rival and not WRITTEN_AS_A_NAME.search(words):
        return slots.Details({}, {})  # "top variances" changes the subject; "Runway Media" does not
    return _named(phrases, asked, words) or details


def _named(phrases: Phrases, slot: str, words: str) -> slots.Details:
    """The words themselves as the slot's value, if it takes any and they could be a name."""
    talk = QUESTION.match(words.rstrip("?")) or GREETING.fullmatch(words.rstrip(".!?"))
    value = slots.free_answer(words) if phrases.slots[slot].free and not talk else ""
    return slots.Details({slot: value} if value else {}, {})


def _at(value: Any, path: list[str]) -> Any:
    if not path or value is None:
        return value
    if path[0] == "*":
        return [_at(each, path[1:]) for each in value]
    return _at(value.get(path[0]), path[1:])
