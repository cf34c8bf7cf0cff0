"""Whether a line may hide a cost in words that the grammar could not read.

No list holds every way to hint at a cost. So where one is likely to hide, the burden is turned
round: words must be known to be harmless, and any others make the line unclear. Those places are
after word that something is free, before a request for consent, and in a duty laid on the customer.
"""

from collections.abc import Iterator
from typing import NamedTuple

from calls.offers import waived
from language.clauses import Clause
from language.grammar import Grammar

STATEMENT_CHARACTERS_MIN = {True: 13, False: 4}  # with spaces and without; less is an interjection
# A stretch is accounted for by any cue in these tables, or by one of these cues.
TELLING_TABLES = ("acts.", "options.", "facts.")
TELLING = (
    *("cues.small_talk", "cues.chat", "cues.idiom", "cues.helps", "cues.requests"),
    *("cues.effective", "cues.past", "cues.hours", "cues.reference", "cues.key"),
)
# After a "but" or with a "not", only the business of the call itself accounts for one.
BUSINESS = frozenset({"cues.requests", "cues.chat", "cues.effective", "acts.hold", "acts.waives"})


class Stretch(NamedTuple):
    """A statement's words between two pauses."""

    cues: frozenset[str]
    has_terms: bool  # an amount or a time, which is judged as an offer
    is_short: bool

    @property
    def is_unread(self) -> bool:
        is_told = any(c.startswith(TELLING_TABLES) or c in TELLING for c in self.cues)
        return not (is_told or self.has_terms or self.is_short)

    @property
    def contrasts(self) -> bool:
        turns = "cues.not" in self.cues or ("cues.but" in self.cues and not self.is_short)
        return turns and not self.has_terms and self.cues.isdisjoint(BUSINESS)


def may_hide_a_cost(clauses: list[Clause], grammar: Grammar, has_cost: bool) -> bool:
    """`has_cost` is whether the line names one, which is then what any consent is asked for."""
    is_duty = any(map(_lays_a_duty, clauses))
    asks_consent = not has_cost and any(clause.has("acts.asks_confirm") for clause in clauses)
    frees = next((at for at, clause in enumerate(clauses) if _free_at(clause)), None)
    if is_duty or (asks_consent and has_unread(clauses, grammar)):
        return True
    if frees is None:
        return False
    is_report = any(clause.has("acts.done") for clause in clauses)  # which goes on to other news
    following = _stretches(clauses[frees:], grammar, after=min(_free_at(clauses[frees])))
    return any(each.contrasts or (each.is_unread and not is_report) for each in following)


def has_unread(clauses: list[Clause], grammar: Grammar) -> bool:
    return any(stretch.is_unread for stretch in _stretches(clauses, grammar))


def _free_at(clause: Clause) -> set[int]:
    return waived(clause) | clause.covered("cues.included")


def _lays_a_duty(clause: Clause) -> bool:
    """Whether the customer must do something other than tell, wait or see to the errand."""
    if clause.is_question or not clause.affirms("cues.obliges"):
        return False
    ordinary = ("cues.requests", "cues.chat", "cues.hours", "cues.key", "cues.fee", "acts.hold")
    is_named = clause.named("facts") or clause.named("options") or clause.amounts
    return not (is_named or clause.has(*ordinary, "acts.asks_person"))


def _stretches(clauses: list[Clause], grammar: Grammar, after: int = -1) -> Iterator[Stretch]:
    for clause in clauses:
        starts = [clause.start, *(pause + 1 for pause in clause.pauses)]
        cues: list[set[str]] = [set() for _ in starts]
        for found in clause.found(*clause.cues):
            for at in range(clause.stretch_of(found.start), clause.stretch_of(found.end - 1) + 1):
                cues[min(at, len(starts) - 1)].add(found.name)
        terms = {clause.stretch_of(each.start) for each in clause.amounts}
        terms |= {clause.stretch_of(each.start) for each in clause.mentions}
        for at, (start, end) in enumerate(zip(starts, [*clause.pauses, clause.end], strict=True)):
            is_asked = clause.is_question and at == len(starts) - 1
            if start > after and not is_asked:
                is_short = end - start < STATEMENT_CHARACTERS_MIN[grammar.spaced]
                yield Stretch(frozenset(cues[at]), at in terms, is_short)
