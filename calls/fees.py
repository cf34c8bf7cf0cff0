"""Which fee is meant, so that waiving or requoting one leaves any other standing.

A fee goes by the word that describes it: "late", "seat". One with no such word is the errand's own.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from calls.offers import waived
from language.clauses import Clause
from language.grammar import Grammar, fold_pattern
from language.spoken import Amount

ANOTHER = "+"  # the name of a cost that comes on top, and has no other


class Fee(NamedTuple):
    name: str  # a word, a goal such as `cancel`, or empty
    amount: Decimal | None


class Waiver(NamedTuple):
    names: frozenset[str]
    amounts: frozenset[Decimal]
    is_blanket: bool  # "no charge" speaks of every fee, and "that fee" of the last


class _Lexicon:
    def __init__(self, grammar: Grammar) -> None:
        table = grammar.tables["fees"]
        self.names = [re.compile(fold_pattern(pattern)) for pattern in table["names"]]
        self.vague, self.blanket = (
            re.compile(fold_pattern(table[k])) for k in ("vague", "blanket")
        )
        self.errands = grammar.words(table["errands"])


_lexicon = cache(_Lexicon)


def quoted_fees(text: str, clauses: list[Clause], grammar: Grammar) -> Iterator[Fee]:
    """Each name in a folded line, with the amount that stands nearest to it."""
    for clause in clauses:
        covered = waived(clause)
        owed = [amount for amount in clause.amounts if amount.start not in covered]
        excused = set() if owed else {clause.stretch_of(at) for at in covered}
        names = [
            (at, name)
            for at, name in _names(text, clause, grammar)
            if at not in covered and clause.stretch_of(at) not in excused
        ]
        yield from (Fee(name, _nearest(owed, at)) for at, name in names)
        if not names and clause.has("cues.extra"):
            yield from [Fee(ANOTHER, amount.value) for amount in owed] or [Fee(ANOTHER, None)]


def waivers(text: str, clauses: list[Clause], grammar: Grammar) -> Iterator[Waiver]:
    for clause in clauses:
        if covered := waived(clause):
            stretches = {clause.stretch_of(at) for at in covered}
            names = _names(text, clause, grammar)
            yield Waiver(
                frozenset(name for at, name in names if clause.stretch_of(at) in stretches),
                frozenset(amount.value for amount in clause.amounts if amount.start in covered),
                _lexicon(grammar).blanket.search(text, min(covered), max(covered) + 1) is not None,
            )


def _names(text: str, clause: Clause, grammar: Grammar) -> Iterator[tuple[int, str]]:
    lexicon = _lexicon(grammar)
    for pattern in lexicon.names:
        for found in pattern.finditer(text, clause.start, clause.end):
            if not lexicon.vague.fullmatch(found[1]):
                yield found.start(1), lexicon.errands.get(found[1], found[1])


def _nearest(amounts: list[Amount], at: int) -> Decimal | None:
    after = bisect(amounts, at, key=lambda amount: amount.start)
    beside = amounts[max(after - 1, 0) : after + 1]
    gaps = {min(abs(each.start - at), abs(each.end - at)): each.value for each in beside}
    return gaps[min(gaps)] if gaps else None
