"""What a line from the other side amounts to: its offers, and everything else that it does.

Pure, and the same for a phone line, a persona and `python -m calls.rehearse`.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple, cast, get_args

from calls.fees import Fee, Waiver, quoted_fees, waivers
from calls.mandate import COSTS, SECRETS, Fact, Goal, Offer, Option, Secret
from calls.offers import NOT_UNDERSTOOD, find_offers, named_options, waived
from calls.unread import has_unread, may_hide_a_cost
from language.clauses import Clause, read_clauses
from language.grammar import Grammar, base_code, codes, detect, load
from language.spoken import Amount
from language.when import When, main_when

LINE_CHARACTERS_MAX = 4_000
CONFIDENCE_MIN = 0.7  # of the speech recogniser

# What a caller says makes a scam. Being a recording that asks for a key only tips the balance.
SCAM_POINTS = {"odd_payment": 3, "pressure": 1, "prompt": 1, "brand": 1, "safeguard": -2}
SCAM_POINTS_OTHERWISE, SCAM_POINTS_MIN = 2, 3
# Acts that a "not" turns into something else.
DENIABLE = ("done", "callback", "refund_promised", "transfer", "yes")
REFERENCE = re.compile(
    r"[^.?!。]{0,24}?(?<![a-z0-9])((?:[a-z0-9][ -]){3,}[a-z0-9]\b|(?=[a-z-]{0,12}\d)"
    r"[a-z0-9]+(?:-[a-z0-9]+| \d{3,}\b)*)"
)


class Choice(NamedTuple):
    key: str
    label: str
    topic: str  # a Goal, "billing", "agent" or empty


class Heard(NamedTuple):
    text: str
    lang: str
    offers: tuple[Offer, ...] = ()
    acts: frozenset[str] = frozenset()  # those of a language file, "menu" and "refund_possible"
    wants: tuple[Fact | Secret, ...] = ()
    menu: tuple[Choice, ...] = ()
    reference: str = ""
    when: When = When()
    amounts: tuple[Amount, ...] = ()
    options: tuple[Option, ...] = ()  # named at all, be it offered or reported done
    scam: tuple[str, ...] = ()  # the signs, if together they make it one
    fees: tuple[Fee, ...] = ()  # what its costs are called
    waivers: tuple[Waiver, ...] = ()
    is_unread: bool = False  # it states something, proposes nothing, and was not understood


def hear(
    text: str,
    lang: str | None = None,
    now: datetime | None = None,
    confidence: float = 1.0,
    currency: str = "",
) -> Heard:
    """`lang` is the language expected, `now` the time in the mandate's zone."""
    expected = base_code(lang or "en")
    if expected not in codes() or len(text) > LINE_CHARACTERS_MAX:
        return Heard(text, expected, (NOT_UNDERSTOOD,))
    visible, today = without_hidden(text), (now or datetime.now(UTC)).date()
    # A line may be in another language than expected, or in two. The fuller reading leads.
    likely = detect(visible, expected)
    grammars = map(load, dict.fromkeys((likely, expected if lang else likely)))
    readings = [(read_clauses(visible, today, grammar), grammar) for grammar in grammars]
    readings.sort(key=lambda reading: -sum(clause.weight for clause in reading[0]))
    clauses, grammar = readings[0]
    offers = next(filter(None, (find_offers(each, currency) for each, _ in readings)), ())
    has_cost = any(offer.type in COSTS for offer in offers)
    is_unclear = _is_unreadable(visible, clauses) or may_hide_a_cost(clauses, grammar, has_cost)
    if is_unclear and NOT_UNDERSTOOD not in offers:
        offers += (NOT_UNDERSTOOD,)
    if confidence < CONFIDENCE_MIN:
        offers = tuple(replace(offer, confidence="low") for offer in offers)
    menu = tuple(_menu(visible, clauses, grammar))
    acts, folded = _line_acts(clauses) | ({"menu"} if menu else set()), grammar.fold(visible)
    return Heard(
        text,
        grammar.code,
        offers,
        frozenset(acts),
        _wants(clauses),
        menu,
        _reference(folded, clauses),
        main_when([mention for clause in clauses for mention in clause.mentions]),
        tuple(amount for clause in clauses for amount in clause.amounts),
        tuple({option: None for clause in clauses for option in named_options(clause)}),
        _scam(clauses),
        tuple(quoted_fees(folded, clauses, grammar)) if has_cost else (),
        tuple(waivers(folded, clauses, grammar)),
        not (offers or acts) and has_unread(clauses, grammar),
    )


@cache
def warm_up(lang: str) -> None:
    """Compile the phrases that everyday sentences need, by hearing a few of the agent's own."""
    for name in ("greet", "call_back", "bye") if lang in codes() else ():
        hear(load(lang).tables["say"][name].format(number=1), lang)


def without_hidden(text: str) -> str:
    """The text as it sounds: a zero-width mark inside a word or a figure is not there."""
    text = unicodedata.normalize("NFC", text)
    return (
        text if text.isprintable() else "".join(c for c in text if unicodedata.category(c) != "Cf")
    )


def _is_unreadable(text: str, clauses: list[Clause]) -> bool:
    """Whether it has words, none of them in a script that the language files use."""
    if text.isascii() or any(clause.cues for clause in clauses):
        return False
    return detect(text, default="") == "" and sum(c.isalpha() and c > "\u024f" for c in text) > 1


def _line_acts(clauses: list[Clause]) -> set[str]:
    """Words anywhere in a line can take back what one clause of it confirms or promises."""
    acts = {act for clause in clauses for act in _acts(clause)}
    is_unsettled = any(
        clause.has("cues.unsettled") or (clause.has("cues.but") and clause.has("cues.condition"))
        for clause in clauses
    )
    if is_unsettled and "refund_promised" in acts:  # the doubt is about the refund
        acts = acts - {"refund_promised"} | {"refund_possible"}
    elif any(clause.has("cues.unsettled") for clause in clauses):
        acts -= {"done"}
    return acts - {"done"} if acts & {"voicemail", "retracts"} else acts


def _acts(clause: Clause) -> Iterator[str]:
    if clause.is_question:
        yield "question"
    if clause.has("cues.key"):
        return
    for act in clause.named("acts"):
        if act in DENIABLE and not clause.affirms(f"acts.{act}"):
            continue
        is_open = clause.is_question or clause.has("cues.condition", "cues.maybe", "cues.unsettled")
        if act == "done" and (is_open or clause.has("cues.pending")):
            continue
        if act == "callback" and clause.has("cues.maybe", "cues.unsettled"):
            continue
        if act == "recaps" and clause.has("cues.extra"):
            continue
        if act == "waives" and not waived(clause):
            continue
        if act == "yes" and clause.has("acts.no", "acts.refuses"):
            continue
        if act in ("refuses", "no") and clause.covered(f"acts.{act}") <= waived(clause):
            continue
        yield "refund_possible" if act == "refund_promised" and is_open else act


def _wants(clauses: list[Clause]) -> tuple[Fact | Secret, ...]:
    """A secret counts wherever it is named: "We sent a code. Read it to me." """
    asking = [clause.is_question or clause.has("cues.requests") for clause in clauses]
    wanted = {
        fact: None
        for clause, asks in zip(clauses, asking, strict=True)
        for fact in clause.named("facts")
        if asks or (fact in SECRETS and any(asking) and clause.affirms(f"facts.{fact}"))
    }
    return cast(tuple[Fact | Secret, ...], tuple(wanted))


def _menu(text: str, clauses: list[Clause], grammar: Grammar) -> Iterator[Choice]:
    """Each key with the words before it ("for billing, press 1") or after ("press 1 for...")."""
    for clause in clauses:
        if not clause.has("cues.key"):
            continue
        by_place = {key.start_of("key"): key for key in clause.found("cues.next_key", "cues.key")}
        keys = [by_place[at] for at in sorted(by_place)]
        names = grammar.words(grammar.tables["keys"])
        topics = {
            each.start: topic
            for topic in ("agent", "billing", *reversed(get_args(Goal)))
            for each in clause.found(f"options.{topic}", f"cues.{topic}")
        }
        if "leads" in keys[-1].groups:
            spans = zip(
                [k.end for k in keys], [*(k.start for k in keys[1:]), clause.end], strict=True
            )
        else:
            ends = [k.start_of("leads") if "leads" in k.groups else k.end for k in keys[:-1]]
            spans = zip([clause.start, *ends], [k.start for k in keys], strict=True)
        for key, (start, end) in zip(keys, spans, strict=True):
            said = [topics[at] for at in range(start, end) if at in topics]
            topic = min(said, key=lambda topic: topic not in get_args(Goal), default="")
            digit = names.get(key.groups["key"], key.groups["key"])
            yield Choice(digit, text[start:end].strip(" ,.;、。，；"), topic)


def _reference(folded: str, clauses: list[Clause]) -> str:
    for label in (label for clause in clauses for label in clause.found("cues.reference")):
        if (code := REFERENCE.match(folded, label.end, label.end + 80)) and len(code[1]) > 2:
            return code[1].replace(" ", "").upper()
    return ""


def _scam(clauses: list[Clause]) -> tuple[str, ...]:
    signs = {sign for c in clauses for sign in c.named("scam")}
    signs |= {
        "prompt" for clause in clauses if clause.has("cues.key") and not clause.has("cues.routine")
    }
    points = {sign: SCAM_POINTS.get(sign, SCAM_POINTS_OTHERWISE) for sign in signs}
    if max(points.values(), default=0) < SCAM_POINTS_OTHERWISE:
        return ()
    is_scam = sum(points.values()) >= SCAM_POINTS_MIN or "odd_payment" in signs
    return tuple(sorted(sign for sign in signs if points[sign] > 0)) if is_scam else ()
