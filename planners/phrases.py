"""Each desk's `phrases.toml`: what people say for its tools, and how to find the details in it.

Patterns are regular expressions that ignore letter case. `{name}` in one stands for an entry of
`[words]`, and a named group gives the argument of that name.
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from protocol.schema import parse

ROOT = Path(__file__).parent.parent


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
    exact: tuple[str, ...] = ()  # is the whole request, which then counts as the person's own act
    unless: tuple[str, ...] = ()
    rank: int = 5  # the lowest that matches wins
    arguments: Mapping[str, Any] = field(default_factory=dict)
    slots: tuple[str, ...] = ()  # read in this order, each from what the others left
    needs: tuple[str, ...] = ()  # asked for in this order
    refers: Mapping[str, str] = field(default_factory=dict)  # details that memory can supply
    carries: str = ""  # remembered arguments to start from; a group `about` must be among them
    otherwise: str = ""  # what is taken to be said when there are none
    writes: bool = False
    undo: str = ""  # the tool that withdraws it, so that a correction can replace it
    revises: bool = False  # a correction is the same tool again, on the result's id
    confirm: str = ""  # the tool that the person's yes then calls, with the result's id
    next: tuple[str, ...] = ()  # suggestions to follow it


@dataclass(frozen=True)
class Phrases:
    can: str = ""  # completes "I can ..."
    suggestions: tuple[str, ...] = ()
    scenes: tuple[str, ...] = ()  # suggested instead, in the demo
    spoken_decisions: tuple[str, ...] = ()  # the kinds that words may accept; others take a click
    words: Mapping[str, str] = field(default_factory=dict)
    slots: Mapping[str, Slot] = field(default_factory=dict)
    # By tool: what to remember from its result, as a path such as `variances.*.account`.
    remember: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    intents: tuple[Intent, ...] = ()

    @cached_property
    def _compiled(self) -> dict[tuple[str, ...], list[re.Pattern[str]]]:
        return {}

    def compiled(self, *patterns: str) -> list[re.Pattern[str]]:
        if patterns not in self._compiled:
            self._compiled[patterns] = [re.compile(self._expand(p), re.I) for p in patterns]
        return self._compiled[patterns]

    def _expand(self, pattern: str) -> str:
        return re.sub(r"\{([a-z_]+)\}", lambda m: f"(?:{self._expand(self.words[m[1]])})", pattern)


@cache
def load() -> dict[str, Phrases]:
    """Every desk's phrases, by desk. No desk is imported to find them."""
    return {
        path.parent.name: parse(Phrases, tomllib.loads(path.read_text("utf-8")), path.parent.name)
        for path in sorted(ROOT.glob("*/phrases.toml"))
    }
