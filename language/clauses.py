"""A line cut into clauses, each with its amounts, times and the cue phrases that it holds.

Cues are matched with every amount blanked to `$`, so a phrase can say where one stands.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import cache

from language.grammar import Grammar
from language.numbers import find_numbers
from language.phrases import Found, Phrases
from language.spoken import Amount, amounts_among
from language.when import Mention, find_mentions

TABLES = ("acts", "cues", "options", "facts", "recurrence", "scam")
SENTENCE_END = re.compile(r"[?!;。]+|(?<!\b[ap]\.m)(?<!\b[ap])(?<!\b[md][rs])(?<!\bmrs)\.(?!\w)")
LOOSE_FIGURE = re.compile(r"(?<![\w.,:/-])([1-9]\d{1,5})(?:[-/]\d{2,6}|[a-z]{3,})(?![\w/-])")
PAUSE = re.compile(r"[,、:]")
NEGATION_CHARACTERS = {True: 32, False: 10}  # how far a "not" reaches, with spaces and without


@dataclass
class Clause:
    start: int
    end: int
    is_question: bool
    cues: dict[str, list[Found]] = field(default_factory=dict)  # by `table.name`
    amounts: list[Amount] = field(default_factory=list)
    numbers: list[Amount] = field(default_factory=list)  # with no currency, and part of no time
    mentions: list[Mention] = field(default_factory=list)
    pauses: list[int] = field(default_factory=list)
    negated: set[int] = field(default_factory=set)
    _covered: dict[tuple[str, ...], set[int]] = field(default_factory=dict)

    @property
    def weight(self) -> int:
        """How much of it was understood."""
        return len(self.cues) + 2 * (len(self.amounts) + len(self.mentions))

    def has(self, *names: str) -> bool:
        return not self.cues.keys().isdisjoint(names)

    def found(self, *names: str) -> list[Found]:
        return [each for name in names for each in self.cues.get(name, ())]

    def affirms(self, *names: str) -> bool:
        """Whether one of these cues is there with no "not" upon it."""
        return any(map(self.is_affirmed, self.found(*names)))

    def is_affirmed(self, found: Found) -> bool:
        return found.start not in self.negated and found.end - 1 not in self.negated

    def covered(self, *names: str) -> set[int]:
        """The positions that these cues take up."""
        if names not in self._covered:
            self._covered[names] = positions(self.found(*names))
        return self._covered[names]

    def stretch_of(self, position: int) -> int:
        """Which of the clause's stretches between pauses a position is in."""
        return bisect_right(self.pauses, position)

    def named(self, table: str) -> list[str]:
        return [name.partition(".")[2] for name in self.cues if name.startswith(table + ".")]


def read_clauses(text: str, today: date, grammar: Grammar) -> list[Clause]:
    folded = grammar.fold(text)
    numbers = find_numbers(folded, grammar)
    amounts = amounts_among(folded, numbers, grammar)
    amounts += _loose(folded, positions(amounts))
    priced = [amount for amount in amounts if amount.currency]
    in_amount = positions(priced)
    letters = list(folded)
    for amount in priced:
        letters[amount.start : amount.end] = "$" * (amount.end - amount.start)
    blanked = "".join(letters)
    unpriced = [number for number in numbers if number.start not in in_amount]
    mentions = find_mentions(blanked, unpriced, today, grammar)
    found = _outside_idioms(_phrases(grammar).find(blanked))

    clauses = _cut(blanked, [each.start for each in found if each.name == "cues.but"])
    starts, in_time = [clause.start for clause in clauses], positions(mentions)
    for each in found:
        clauses[bisect_right(starts, each.start) - 1].cues.setdefault(each.name, []).append(each)
    for mention in mentions:
        clauses[bisect_right(starts, mention.start) - 1].mentions.append(mention)
    for amount in amounts:
        clause = clauses[bisect_right(starts, amount.start) - 1]
        if amount.currency or amount.start not in in_time:
            (clause.amounts if amount.currency else clause.numbers).append(amount)
    for clause in clauses:
        clause.is_question |= clause.has("acts.question")
        clause.pauses = [at.start() for at in PAUSE.finditer(blanked, clause.start, clause.end)]
        clause.negated = _negated(clause, blanked, grammar)
    return clauses


def positions(spans: Iterable[Found | Amount | Mention]) -> set[int]:
    return {at for span in spans for at in range(span.start, span.end)}


def _loose(text: str, taken: set[int]) -> list[Amount]:
    """Figures that are no one amount but may still be a price: "150-160", "40ish"."""
    figures = (figure for figure in LOOSE_FIGURE.finditer(text) if figure.start() not in taken)
    return [Amount(Decimal(figure[1]), "", *figure.span(1)) for figure in figures]


@cache
def _phrases(grammar: Grammar) -> Phrases:
    tables = grammar.tables
    named = {f"{table}.{k}": phrases for table in TABLES for k, phrases in tables[table].items()}
    return Phrases(named, {"sum": r"\$+(?!\$)", **tables["pieces"]})


def _outside_idioms(found: list[Found]) -> list[Found]:
    """The "free" of "feel free" is no cue, nor the "not" of "why not"."""
    idioms = {at: f for f in found if f.name == "cues.idiom" for at in range(f.start, f.end)}
    return [
        each
        for each in found
        if not (idiom := idioms.get(each.start)) or each.end > idiom.end or each[:2] == idiom[:2]
    ]


def _cut(text: str, turns: list[int]) -> list[Clause]:
    ends = {stop.end(): "?" in stop[0] for stop in SENTENCE_END.finditer(text)}
    cuts = sorted({*ends, *turns, len(text)} - {0}) or [0]
    return [Clause(a, b, ends.get(b, False)) for a, b in zip([0, *cuts], cuts, strict=False)]


def _negated(clause: Clause, text: str, grammar: Grammar) -> set[int]:
    """A "not" reaches a few words, as far as a pause: onward, or in Japanese, back."""
    reach, negated = NEGATION_CHARACTERS[grammar.spaced], set[int]()
    for start, end, *_ in clause.found("cues.not"):
        if grammar.tables.get("negation_follows"):
            first = max(clause.start, start - reach)
            negated.update(range(start - len(PAUSE.split(text[first:start])[-1]), start + 1))
        else:
            negated.update(range(end, end + len(PAUSE.split(text[end : end + reach])[0])))
    return negated
