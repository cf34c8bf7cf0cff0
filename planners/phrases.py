"""Each desk's `phrases.toml`: what people say for its tools, and how to find the details in it.

Patterns are regular expressions that ignore letter case, and never start or end inside a word.

    {name}          an entry of `[words]`: a pattern, or a list of alternatives
    (?P<name>...)   gives the argument of that name
    A & B           in an intent: A fits, and B stands anywhere in the same words
    A & not B       in an intent: A fits, and B stands nowhere in them
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from planners.requests import ENDING
from protocol.schema import parse

ROOT = Path(__file__).parent.parent
NAME = re.compile(r"\{([a-z_]+)\}")
EDGE = r"(?!\B\w)"  # anywhere but between two letters

Place = Literal["anywhere", "start", "whole"]


@dataclass(frozen=True)
class Slot:
    """One detail of a request."""

    ask: str = ""  # the question, when it is needed and missing
    argument: str = ""  # unless it is the slot's own name; `a/b` nests
    patterns: tuple[str, ...] = ()  # the value is the group `value`, or else the whole match
    choices: Mapping[str, str] = field(default_factory=dict)  # each value, and its pattern
    reader: Literal["amount", "utterance"] | None = None
    currency: str = ""  # the only one that an amount may be in
    free: bool = False  # whatever is said in reply to `ask` is the value


@dataclass(frozen=True)
class Intent:
    tool: str
    asks: tuple[str, ...] = ()  # starts a request, once courtesies are gone
    says: tuple[str, ...] = ()  # stands anywhere in the utterance
    exact: tuple[str, ...] = ()  # is the whole of an order, which counts as the person's own act
    topics: tuple[str, ...] = ()  # for a read, when no phrase fits: any one of them is enough
    cues: tuple[str, ...] = ()  # as are any two of these; the read with the most wins
    unless: tuple[str, ...] = ()  # stands anywhere, and rules the intent out
    rank: int = 5  # the lowest wins, of those that fit equally
    arguments: Mapping[str, Any] = field(default_factory=dict)
    slots: tuple[str, ...] = ()  # read in this order, each from what the others left
    needs: tuple[str, ...] = ()  # asked for in this order
    refers: Mapping[str, str] = field(default_factory=dict)  # details that memory can supply
    carries: str = ""  # remembered arguments to start from; a group `about` must be among them
    otherwise: str = ""  # what is taken to be said when there are none
    writes: bool = False
    undo: str = ""  # the tool that withdraws it, for "cancel that" or a correction
    revises: bool = False  # a correction is the same tool again, on the result's id
    confirm: str = ""  # the tool that the person's yes then calls, with the result's id
    next: tuple[str, ...] = ()  # suggestions to follow it


@dataclass(frozen=True)
class Phrases:
    can: str = ""  # completes "I can ..."
    suggestions: tuple[str, ...] = ()
    scenes: tuple[str, ...] = ()  # suggested instead, in the demo
    spoken_decisions: tuple[str, ...] = ()  # the kinds that words may accept; others take a click
    spellings: str = ""  # words to recognise when mistyped; no slip of one may be another word
    words: Mapping[str, Any] = field(default_factory=dict)
    slots: Mapping[str, Slot] = field(default_factory=dict)
    # By tool: what to remember from its result, as a path such as `variances.*.account`.
    remember: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    intents: tuple[Intent, ...] = ()

    def fit(self, pattern: str, text: str, place: Place = "anywhere") -> dict[str, str] | None:
        """The arguments that the text gives, if an intent's pattern fits it."""
        first, _, others = pattern.partition(" & ")
        compiled = self.compiled(first, place)
        if not (found := compiled.search(text) if place == "anywhere" else compiled.match(text)):
            return None
        groups = found.groupdict()
        for part in filter(None, others.split(" & ")):
            found = self.compiled(part.removeprefix("not ")).search(text)
            if bool(found) == part.startswith("not "):
                return None
            groups |= found.groupdict() if found else {}
        return {name: value.strip(" ,.?!\"'") for name, value in groups.items() if value}

    def compiled(self, pattern: str, place: Place = "anywhere") -> re.Pattern[str]:
        if not (known := self._compiled.get((pattern, place))):
            end = f"{ENDING}$" if place == "whole" else EDGE
            known = re.compile(EDGE + self._expand(pattern) + end, re.I)
            self._compiled[pattern, place] = known
        return known

    @cached_property
    def _compiled(self) -> dict[tuple[str, Place], re.Pattern[str]]:
        return {}

    def _expand(self, entry: str | list[str]) -> str:
        pattern = entry if isinstance(entry, str) else "|".join(entry)
        return "(?:" + NAME.sub(lambda name: self._expand(self.words[name[1]]), pattern) + ")"


@cache
def load() -> dict[str, Phrases]:
    """Every desk's phrases, by desk. No desk is imported to find them."""
    return {
        path.parent.name: parse(Phrases, tomllib.loads(path.read_text("utf-8")), path.parent.name)
        for path in sorted(ROOT.glob("*/phrases.toml"))
    }
