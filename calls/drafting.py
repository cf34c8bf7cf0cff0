"""From a request to a brief that a person can confirm, or to the questions that stand in the way.

A draft starts from what is safe: pay nothing, accept only the goal, share only what was given.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from datetime import datetime
from typing import Any, NamedTuple, get_args

from calls import personas, wording
from calls.errand import TIMED_GOALS, Brief, Changes, fact_words, holds_secret
from calls.interpreter import Interpreter
from calls.mandate import RETENTION, Fact, Mandate, Option
from calls.memory import Past
from calls.request import Asked
from calls.request_words import language_name
from calls.windows import read_windows
from protocol.catalog import ToolError
from protocol.schema import TEXT_CHARACTERS_MAX, nearest

FACTS: tuple[Fact, ...] = get_args(Fact)
LIKELY_FACTS = {"cancel": ("name", "account"), "question": ()}  # else a name and an order number
USUAL_OPTIONS: dict[str, tuple[Option, ...]] = {
    "cancel": ("refund",),
    "return": ("refund",),
    "refund": ("return",),
}
ERRANDS = "to cancel, return something, chase a refund, move a booking or ask a question"
CURRENCIES = {"ja": "JPY", "zh": "CNY"}


class Incomplete(Exception):
    """The request is too vague to act on. `args` are the questions."""


class Drafter(NamedTuple):
    now: datetime
    zone: str
    demo: bool
    calls_with: Callable[[str], list[Past]]
    screen: Callable[[str], str]
    interpreter: Interpreter

    def draft(self, asked: Asked, edits: Changes, base: Brief | None) -> Brief:
        """`asked` adds to the base, and `edits` then replace whatever they name."""
        try:
            brief = _with_request(base or self._fresh(asked.changes | edits), asked)
            brief = _edited(brief, self._with_windows(edits))
        except ValueError as error:
            raise ToolError(f"That mandate cannot be: {error}.") from None
        if brief.number:
            brief = replace(brief, number=self.screen(brief.number))
        elif not self.demo:
            company = brief.mandate.company
            raise Incomplete(f"What is the phone number of {company}, with its country code?")
        if brief.other_side != "phone" and not self.demo:
            raise ToolError("other_side is for the demo. This server makes real calls.")
        if any(map(holds_secret, (*brief.facts.values(), brief.words, brief.subject))):
            raise ToolError("Codes and card numbers are never spoken, so I do not keep them.")
        if brief.mandate.goal == "question" and not brief.words:
            raise Incomplete(f"What should I ask {brief.mandate.company}?")
        return self._sayable(brief)

    def questions(self, brief: Brief, doubts: Iterable[str] = ()) -> list[str]:
        """What is worth settling before the call, though it can go ahead without."""
        mandate = brief.mandate
        asks = [f"I left out {doubt}, which reads two ways, so how much is it?" for doubt in doubts]
        if not wording.speaks(mandate.language):
            name = language_name(mandate.language)
            asks.append(f"I cannot check {name} and can only relay your words, so is that enough?")
        if mandate.goal in TIMED_GOALS and not mandate.windows:
            asks.append("Which times suit you, or shall I ask you about each that they offer?")
        wanted = [fact for past in self.calls_with(mandate.company) for fact in past.story.wanted]
        likely = [*LIKELY_FACTS.get(mandate.goal, ("name", "order")), *wanted]
        made_up = self._made_up(mandate)
        lacking = [f for f in FACTS if f in likely and brief.facts.get(f) in (None, made_up.get(f))]
        if lacking:
            is_made_up = all(fact in brief.facts for fact in lacking)
            end = "will made-up details do for the demo?" if is_made_up else "what may I tell them?"
            asks.append(f"They will probably want your {fact_words(lacking)}, so {end}")
        return asks

    def _fresh(self, given: Changes) -> Brief:
        digits, goal = re.sub(r"\D", "", given.get("number", "")), given.get("goal")
        # The company is in the log, and a whole number never is.
        company = given.get("company") or (digits and f"the number ending {digits[-4:]}")
        if not company.strip():
            raise Incomplete("Whom should I call?" if goal else "Whom should I call, and what for?")
        if not goal:
            raise Incomplete(f"What do you want from {company}: {ERRANDS}?")
        persona = personas.named(company) if self.demo else None
        company = persona.company if persona else company
        earlier = next((past.brief for past in self.calls_with(company)), None)
        language = earlier.mandate.language if earlier else persona.language if persona else "en"
        language = given.get("language", language)
        mandate = Mandate(
            goal,
            company,
            language=language,
            zone=self.zone,
            currency=CURRENCIES.get(language, "USD"),
            options=USUAL_OPTIONS.get(goal, ()),
            red_lines=RETENTION if goal == "cancel" else (),
        )
        facts, number = self._made_up(mandate), persona.number if persona else ""
        # An order number belongs to one errand, and no fact follows a company to a new number.
        if earlier and digits in ("", re.sub(r"\D", "", earlier.number)):
            shared = {fact: earlier.facts[fact] for fact in earlier.mandate.share}
            facts |= {fact: value for fact, value in shared.items() if fact != "order"}
            number = earlier.number
        mandate = replace(mandate, share=tuple(fact for fact in FACTS if fact in facts))
        return Brief(mandate, number, facts, other_side="persona" if self.demo else "phone")

    def _made_up(self, mandate: Mandate) -> dict[str, str]:
        if not self.demo:
            return {}
        customer = personas.cast(mandate.company, mandate.goal, mandate.language).customer
        likely = ("name", *LIKELY_FACTS.get(mandate.goal, ("order",)))
        return {fact: value for fact, value in customer.items() if fact in likely}

    def _with_windows(self, edits: Changes) -> Changes:
        if "when" not in edits:
            return edits
        windows = read_windows(edits["when"], self.now)
        if edits["when"].strip() and not windows:
            raise ToolError("I found no day or time in that. Try: tomorrow between 2 and 4.")
        return edits | {"windows": windows}

    def _sayable(self, brief: Brief) -> Brief:
        """The person's own words are translated now, so that they confirm what will be said."""
        if not brief.words or not wording.speaks(brief.mandate.language):
            return brief
        from calls.relay import Unsayable, translated  # it loads all that hears a call

        try:
            words = translated(brief.words, brief.mandate.language, self.interpreter)
        except Unsayable as error:
            raise Incomplete(*error.args) from None
        return replace(brief, words=words)


def _with_request(brief: Brief, asked: Asked) -> Brief:
    """A request adds to the lists. Where it contradicts itself, the red line wins."""
    mandate, changes = brief.mandate, asked.changes.copy()
    barred, welcome = changes.get("red_lines", []), changes.get("options", [])
    lifted = [*asked.lifted, *welcome, *(["fee"] if changes.get("limit") else [])]
    red_lines = [line for line in mandate.red_lines if line not in lifted] + barred
    if changes.get("windows"):
        red_lines.append("outside_windows")
    changes["red_lines"] = red_lines
    changes["options"] = [o for o in (*mandate.options, *welcome) if o not in red_lines]
    shared = (*mandate.share, *changes.get("facts", ()))
    changes["share"] = [fact for fact in shared if fact not in asked.private]
    changes.pop("company", None)  # the brief has it, as the demo spells it
    changes.pop("goal", None)
    request = f"{mandate.request} {asked.text}".strip()[:TEXT_CHARACTERS_MAX]
    return _edited(replace(brief, mandate=replace(mandate, request=request)), changes)


def _edited(brief: Brief, edits: Changes) -> Brief:
    given: dict[str, Any] = dict(edits)
    for fact in edits.get("facts", ()):
        if fact not in FACTS:
            raise ValueError(f"{fact[:40]} is not a fact.{nearest(fact, FACTS)}".rstrip("."))
    facts = {
        f: v.strip() for f, v in {**brief.facts, **edits.get("facts", {})}.items() if v.strip()
    }
    share = edits.get("share", (*brief.mandate.share, *edits.get("facts", ())))
    given |= {"facts": facts, "share": [fact for fact in FACTS if fact in share and fact in facts]}
    given |= {name: tuple(dict.fromkeys(v)) for name, v in given.items() if isinstance(v, list)}
    if not re.fullmatch("[a-z]{2,3}", given.get("language", "en")):
        raise ValueError("language is a code such as ja")
    if not given.get("company", "?").strip():
        raise ValueError("company is empty")
    mandate = replace(brief.mandate, **_those_of(Mandate, given))
    return replace(brief, mandate=mandate, **_those_of(Brief, given))


def _those_of(record: type, given: dict[str, Any]) -> dict[str, Any]:
    return {each.name: given[each.name] for each in fields(record) if each.name in given}
