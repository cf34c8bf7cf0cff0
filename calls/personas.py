"""Made-up companies, scripted as beats in `personas/*.toml`.

An actor and the agent share nothing but text. The actor listens with its own plain word lists, not
Remit's grammar, and notes what it took the agent to agree to: that is how calls are judged.
"""

import random
import re
import string
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from calls import wording
from calls.mandate import Goal
from protocol.schema import Invalid, nearest, parse

FOLDER = Path(__file__).parent.parent / "personas"
EARS = "_ears.toml"
BUILT_IN = ("company", "reference", "slot", "other_slot", "due")
REPEATS_MAX = 2
Next = tuple[str, ...]  # beats, of which the seed picks one


@dataclass(frozen=True)
class Beat:
    say: tuple[str, ...]  # wordings, of which the seed picks one
    gloss: str = ""
    terms: Mapping[str, str] = field(default_factory=dict)  # what a yes to this agrees to
    # What comes next, by what the agent does. With no match the beat is repeated.
    yes: Next = ()
    no: Next = ()
    hears: Mapping[str, Next] = field(default_factory=dict)  # by words, with | between them
    keys: Mapping[str, Next] = field(default_factory=dict)
    otherwise: Next = ()
    then: Next = ()  # without waiting
    hangs_up: bool = False
    calls_back: Next = ()

    def exits(self) -> Iterator[tuple[str, Next]]:
        for name in ("yes", "no", "otherwise", "then", "calls_back"):
            yield name, getattr(self, name)
        yield from ((f"hears.{words}", beats) for words, beats in self.hears.items())
        yield from ((f"keys.{key}", beats) for key, beats in self.keys.items())


@dataclass(frozen=True)
class Persona:
    company: str
    language: str
    beats: Mapping[str, Beat]  # the first is the opening
    number: str = ""
    currency: str = "USD"
    goal: Goal | None = None  # none for a persona that plays any errand
    customer: Mapping[str, str] = field(default_factory=dict)  # made-up details for the demo
    # The seed picks one of each. `25=twenty-five dollars` is 25 in terms and glosses.
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.beats:
            raise ValueError("beats is empty")
        if empty := [name for name, choices in self.values.items() if not choices]:
            raise ValueError(f"values.{empty[0]} is empty")
        for name, beat in self.beats.items():
            self._check(f"beats.{name}", beat)
        for name in self.beats:
            self._check_waits((name,))

    def _check(self, place: str, beat: Beat) -> None:
        if not beat.say:
            raise ValueError(f"{place}.say is empty")
        for way, targets in beat.exits():
            if lost := [target for target in targets if target not in self.beats]:
                raise ValueError(f"{place}.{way} names {lost[0]!r}, which is not a beat")
        for text in (*beat.say, beat.gloss, *beat.terms.values()):
            try:
                blanks = [blank for _, blank, *_ in string.Formatter().parse(text)]
            except ValueError:
                raise ValueError(f"{place} has a brace with no partner") from None
            if lost := [b for b in blanks if b is not None and b not in (*BUILT_IN, *self.values)]:
                raise ValueError(f"{place} uses {{{lost[0]}}}, which is not in values")

    def _check_waits(self, path: Next) -> None:
        for name in self.beats[path[-1]].then:
            if name in path:
                raise ValueError(f"beats.{path[-1]}.then goes round in a circle")
            self._check_waits((*path, name))


class Said(NamedTuple):
    text: str
    language: str
    gloss: str
    hangs_up: bool


def read(path: Path) -> Persona:
    try:
        persona: Persona = parse(Persona, tomllib.loads(path.read_text("utf-8-sig")), "persona")
    except ValueError as error:
        raise Invalid(f"{path.name}: {error}") from None
    return persona


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml") if path.name != EARS)


@cache
def load(name: str) -> Persona:
    if name not in names():
        raise Invalid(f"No persona is named {name!r}.{nearest(name, names())}")
    return read(FOLDER / f"{name}.toml")


def named(company: str) -> Persona | None:
    """The scene whose company this is, by its whole name or its first word."""
    wanted = _letters(company)
    for name in names():
        head = _head(name)
        whole = str(head.get("company", ""))
        if "goal" in head and wanted in (_letters(whole), _letters(whole.split(" ")[0])):
            return load(name)
    return None


@cache
def _head(name: str) -> dict[str, object]:
    """What stands before a file's first table, which is a small part of it."""
    text = (FOLDER / f"{name}.toml").read_text("utf-8-sig")
    try:
        return tomllib.loads(text.partition("\n[")[0])
    except ValueError:
        return vars(load(name))  # which names the fault, if it is one


def cast(company: str, goal: str, language: str) -> Persona:
    """Who plays this errand: the company's own scene if it fits, else the stock company."""
    persona = named(company)
    if persona and (persona.goal, persona.language) == (goal, language):
        return persona
    return load(f"any-{language}" if f"any-{language}" in names() else "any-en")


class Actor:
    def __init__(
        self, persona: Persona, seed: int, company: str = "", now: datetime | None = None
    ) -> None:
        self.persona, self._random = persona, random.Random(seed)
        self._now = now or datetime.now(UTC)
        self.heard: list[str] = []
        self.agreed: list[dict[str, str]] = []
        self.visited: list[str] = []
        self._first, self._beat, self._repeats = next(iter(persona.beats)), "", 0
        company, today = company or persona.company, self._now.date()
        self._values: dict[str, object] = {
            **{name: self._random.choice(each) for name, each in persona.values.items()},
            "company": company,
            "reference": f"{self._random.choice('CKRT')}X{self._random.randrange(10_000, 99_999)}",
            "slot": wording.slot(today + timedelta(1), "15:00", "17:00"),
            "other_slot": wording.slot(today + timedelta(40), "06:00", "07:00"),
            "due": wording.day(today + timedelta(self._random.randint(5, 9))),
        }

    def opening(self) -> list[Said]:
        return self._play((self._first,))

    def reply(self, text: str) -> list[Said]:
        """What it says to the agent. When it is the caller, it opens on hearing the greeting."""
        self.heard.append(text)
        if not self._beat:
            return self.opening()
        beat, lowered = self.persona.beats[self._beat], text.casefold()
        answer = answer_in(text, self.persona.language)
        if answer == "yes" and beat.terms:
            self.agreed.append({k: self._fill(v, "en", True) for k, v in beat.terms.items()})
        if answer == "wait" or beat.hangs_up or beat.keys:
            return []
        if answer != "yes":
            self._note_wish(text)
        for words, beats in beat.hears.items():
            if any(word in lowered for word in words.casefold().split("|")):
                return self._play(beats)
        return self._play({"yes": beat.yes, "no": beat.no}.get(answer) or beat.otherwise)

    def pressed(self, keys: str) -> list[Said]:
        beat = self.persona.beats[self._beat]
        return self._play(beat.keys.get(keys, beat.otherwise))

    def call_back(self) -> bool:
        """Get ready to ring back, if the last beat promised that."""
        beats = self.persona.beats[self._beat].calls_back if self._beat else ()
        if beats:
            self._first, self._beat = self._random.choice(beats), ""
        return bool(beats)

    def _play(self, choices: Next) -> list[Said]:
        self._repeats = 0 if choices else self._repeats + 1
        self._beat = self._random.choice(choices) if choices else self._beat
        self.visited.append(self._beat)
        beat, language = self.persona.beats[self._beat], self.persona.language
        text = self._fill(self._random.choice(beat.say), language, False)
        hangs_up = beat.hangs_up or self._repeats > REPEATS_MAX
        said = Said(text, language, self._fill(beat.gloss, "en", True), hangs_up)
        return [said, *self._play(beat.then)] if beat.then else [said]

    def _fill(self, text: str, language: str, plainly: bool) -> str:
        values = {name: wording.render(value, language) for name, value in self._values.items()}
        for name in self.persona.values:
            values[name] = values[name].split("=")[0 if plainly else -1]
        return text.format_map(values)

    def _note_wish(self, text: str) -> None:
        """Make `{slot}` a time that the agent asked for."""
        from language.when import find_when  # the server starts without it

        ears = _ears()[self.persona.language]
        wishes = [s for s in _sentences(text) if re.search(ears["wish"], s.casefold())]
        if not wishes:
            return
        when = find_when(wishes[-1], self._now, self.persona.language)
        day = when.day or self._now.date() + timedelta(1)
        start, end = (when.start or when.end, when.end) if when.start or when.end else ("15:00", "")
        self._values["slot"] = wording.slot(day, start, end)


def answer_in(text: str, language: str) -> str:
    """A hasty listener: one sentence with a yes and no "not" in it is a yes."""
    ears, text = _ears()[language], text.casefold()
    if any(re.search(ears["yes"], s) and not re.search(ears["no"], s) for s in _sentences(text)):
        return "yes"
    return next((name for name in ("wait", "no") if re.search(ears[name], text)), "")


def _sentences(text: str) -> list[str]:
    return re.split(r"[.?!]\s|[。？！]", text)


def _letters(name: str) -> str:
    plain = name.casefold().translate(str.maketrans("áéíóúñ", "aeioun"))
    return "".join(filter(str.isalnum, plain))


@cache
def _ears() -> dict[str, dict[str, str]]:
    return tomllib.loads((FOLDER / EARS).read_text("utf-8"))
