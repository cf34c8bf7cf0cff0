"""The check of a sentence before the agent says it, whoever wrote the sentence.

It is read with the grammar that reads the other side. It may agree only to what was allowed,
propose only what the mandate allows, and hold no fact that may not be shared.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime

from calls.gatekeeper import rule_on
from calls.hearing import LINE_CHARACTERS_MAX, without_hidden
from calls.mandate import COSTS, SECRETS, Mandate, Offer
from calls.offers import find_offers
from language.clauses import Clause, positions, read_clauses
from language.grammar import Grammar, base_code, codes, detect, fold, load
from language.numbers import find_numbers, in_figures
from language.when import find_when

DIGIT_RUN = re.compile(r"\d(?:[ ,、./-]{0,2}\d){3,}")
PIECE = re.compile(r"[a-z]{4,}|\d{4,}|[^\x00-\x7f\W]{2,}")


def vet(
    sentence: str,
    mandate: Mandate,
    facts: Mapping[str, str],
    agreed: Sequence[Offer] = (),
    shared: Collection[str] = (),
    lang: str | None = None,
    now: datetime | None = None,
    spent: int = 0,
) -> tuple[str, ...]:
    """Why the sentence may not be spoken; nothing if it may.

    `agreed` are the offers that it may accept, `shared` the facts released during the call, and
    `spent` what the call has cost so far, in minor units.
    """
    expected, now = base_code(lang or mandate.language), now or datetime.now(UTC)
    if expected not in codes():
        return ("Remit cannot check a sentence in this language.",)
    if len(sentence) > LINE_CHARACTERS_MAX:
        return (f"It is longer than {LINE_CHARACTERS_MAX:,} characters.",)
    may_share = {*mandate.share, *shared} - SECRETS
    public = [mandate.company, *(value for name, value in facts.items() if name in may_share)]
    private = {name: value for name, value in facts.items() if name not in may_share}
    text, reasons = _without(without_hidden(sentence), public), list[str]()
    for code in dict.fromkeys((expected, detect(text, expected))):
        clauses = read_clauses(text, now.date(), load(code))
        reasons += _leaks(text, clauses, private, public, load(code))
        reasons += _birthday(clauses, private.get("date_of_birth", ""), mandate, agreed)
        reasons += _commitments(clauses, mandate, agreed, spent)
    return tuple(dict.fromkeys(reasons))


def says_yes(sentence: str, lang: str) -> bool:
    clauses = read_clauses(without_hidden(sentence), date.today(), load(lang))
    return any(map(_agrees, clauses))


def _without(text: str, values: list[str]) -> str:
    """Blanks what may be said, so that its figures and words are not taken for terms."""
    for value in sorted(values, key=len, reverse=True):
        if characters := [re.escape(c) for c in fold(value) if c.isalnum()]:
            spelled = rf"(?<![a-z0-9$€£¥]){'[^a-z0-9$]{0,2}?'.join(characters)}(?![a-z0-9])"
            for found in re.finditer(spelled, fold(text)):
                text = text[: found.start()] + "_" * len(found[0]) + text[found.end() :]
    return text


def _commitments(
    clauses: list[Clause], mandate: Mandate, agreed: Sequence[Offer], spent: int
) -> Iterator[str]:
    agrees = [clause for clause in clauses if _agrees(clause)]
    if agrees and not agreed:
        yield "It agrees to something that has not been allowed."
    meant = [c for c in clauses if _agrees(c) or not _only_declines(c)]
    offers = [o for o in find_offers(meant, mandate.currency) if not _is_among(o, agreed, mandate)]
    if not agrees:  # asking whether there is a fee binds nobody; remarking on one may
        stated = find_offers([clause for clause in meant if not clause.is_question], "")
        offers = [o for o in offers if o.type not in COSTS or o.amount or o in stated]
    elif any(offer.type in COSTS for offer in offers):
        yield "It accepts a cost other than the one allowed."
    ruling = rule_on([o for o in offers if o.type != "unclear"], mandate, spent=spent)
    if ruling.verdict in ("ask", "deny"):
        yield from (f"It proposes what the mandate does not allow. {r}" for r in ruling.reasons)


def _agrees(clause: Clause) -> bool:
    refused = clause.covered("cues.declines")
    found = clause.found("cues.agrees", "acts.yes")
    nots = clause.covered("cues.not")  # "can't refuse" opens with one, and agrees
    meant = (each for each in found if clause.is_affirmed(each) or each.start in nots)
    return any(each.end - 1 not in refused for each in meant)


def _only_declines(clause: Clause) -> bool:
    """Whether a clause refuses or puts off its terms, and goes on to propose no others."""
    refusals = clause.found("cues.declines", "cues.defers")
    refusing = {clause.stretch_of(each.start) for each in refusals}
    proposals = clause.found("cues.proposes", "cues.will")
    return bool(refusals) and all(clause.stretch_of(each.start) in refusing for each in proposals)


def _is_among(offer: Offer, agreed: Sequence[Offer], mandate: Mandate) -> bool:
    """Whether an offer only reads back one that was agreed, or their total."""
    if offer.type == "time":
        return any(
            each.type == "time"
            and offer.day in (None, each.day)
            and {offer.start, offer.end} <= {"", each.start, each.end}
            for each in agreed
        )
    if offer.type == "option":
        return offer.option in [each.option for each in agreed]
    currency = offer.currency or mandate.currency
    alike = [
        each
        for each in agreed
        if each.type in (*COSTS, "credit")
        and (each.type in COSTS) == (offer.type in COSTS)
        and (offer.amount is None or (each.currency or mandate.currency) == currency)
        and (each.recurrence or not offer.recurrence)
    ]
    amounts = [each.amount for each in alike]
    return bool(alike) and offer.amount in (*amounts, sum(a or 0 for a in amounts))


def _leaks(
    text: str,
    clauses: list[Clause],
    private: Mapping[str, str],
    public: list[str],
    grammar: Grammar,
) -> Iterator[str]:
    folded = grammar.fold(text)
    figures, origins = in_figures(folded, find_numbers(folded, grammar))
    known = _squeezed(" ".join(public))
    for name, value in private.items():
        pieces = {_squeezed(value), *_pieces(name, grammar.fold(value))}
        said = (_is_said(piece, folded) or _is_said(piece, figures) for piece in pieces)
        if any(is_said and piece not in known for piece, is_said in zip(pieces, said, strict=True)):
            yield f"It gives the {name.replace('_', ' ')}, which may not be shared."
    terms = positions(amount for clause in clauses for amount in clause.amounts)
    terms |= positions(mention for clause in clauses for mention in clause.mentions)
    for run in DIGIT_RUN.finditer(figures):
        loose = [c for at, c in enumerate(run[0], run.start()) if origins[at] not in terms]
        if sum(map(str.isdigit, loose)) > 3 and _squeezed(run[0]) not in known:
            yield "It holds a number that could be a code, a card or an account."
    if any(c.has("facts.code", "facts.card") and (c.numbers or c.amounts) for c in clauses):
        yield "Codes and card numbers are never spoken."


def _pieces(name: str, value: str) -> list[str]:
    """The parts of a fact that give it away by themselves."""
    digits = re.sub(r"\D", "", value)
    if name == "name":
        return [word for word in re.findall(r"\w+", value) if len(word) > 2 or not word.isascii()]
    if name == "email":
        aloud = value.replace("@", "at").replace(".", "dot")
        return [_squeezed(value.partition("@")[0]), _squeezed(aloud)]
    if name == "address":
        return [_squeezed(" ".join(value.split()[:2])), *PIECE.findall(value)[:1]]
    return [digits[-4:]] if len(digits) >= 4 and name != "date_of_birth" else []


def _is_said(piece: str, text: str) -> bool:
    """Whether the piece is there as whole words, or spelled out a character at a time."""
    spelled = r"[\W_]{0,3}".join(map(re.escape, piece))
    return bool(piece) and re.search(f"(?<![a-z]){spelled}(?![a-z])", text) is not None


def _squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _birthday(
    clauses: list[Clause], value: str, mandate: Mandate, agreed: Sequence[Offer]
) -> Iterator[str]:
    """A birthday gives the date away in any wording, unless the errand itself falls on it."""
    born = find_when(value, datetime(2000, 1, 1)).day if value else None
    for clause in clauses if born else ():
        for day in filter(None, (mention.when.day for mention in clause.mentions)):
            is_errand = day in [offer.day for offer in agreed] or any(
                window.holds(day, "", "") is not False for window in mandate.windows
            )
            if f"{day:%m%d}" == f"{born:%m%d}" and (clause.has("cues.past") or not is_errand):
                yield "It gives the date of birth, which may not be shared."
