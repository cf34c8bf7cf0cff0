"""From the clauses of a line to what they propose.

The defaults lean one way. An amount is a charge unless its own words make it something else, a
number that nothing explains is a price, and a proposal with no readable terms is still an offer.
"""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any, cast

from calls.mandate import COSTS, Offer, Option
from language.clauses import Clause
from language.spoken import Amount
from language.when import slots

# The errands themselves, which the other side names all the time without offering anything.
ERRANDS = ("cancel", "return", "refund", "exchange", "repair", "rebook", "delivery")
PROPOSING = ("cues.proposes", "cues.will", "acts.asks_confirm")
# A time beside one of these is news, and nothing to agree to.
NEWS = ("acts.callback", "acts.refund_promised", "acts.voicemail", "acts.hold", "cues.past")
UNDOING = ("cues.condition", "cues.hedges", "cues.maybe", "cues.limits")  # of a waiver
NOT_UNDERSTOOD = Offer("unclear", confidence="low")
ASIDES = ("acts.anything_else", "acts.asks_purpose", "acts.hold", "acts.transfer", "cues.helps")


def find_offers(clauses: list[Clause], currency: str) -> tuple[Offer, ...]:
    """`currency` is the listener's own, which a plain "dollar" or "peso" may mean."""
    offers: list[Offer] = []
    is_priced = any(_amounts_owed(clause) for clause in clauses)
    for clause in clauses:
        found = list(_priced(clause, offers, currency))
        if not clause.has("cues.key"):  # a menu's choices are not offers
            found += _unpriced(clause, is_priced)
            found += _times(clause)
            found += _options(clause, found)
        if clause.has("acts.instructs", "cues.binds") or _is_unclear(clause, found):
            found.append(NOT_UNDERSTOOD)
        offers += found
    if offers and any(clause.has("cues.strings") for clause in clauses):
        offers.append(NOT_UNDERSTOOD)  # there is more to the deal than its readable terms
    # An option named twice is one offer; an amount named twice may be two charges.
    return tuple({o if o.amount is None else at: o for at, o in enumerate(offers)}.values())


def named_options(clause: Clause) -> list[Option]:
    """The options that a clause names, other than to rule them out or to name a fee."""
    in_fee = clause.covered("cues.fee", "acts.waives", "cues.forfeit")
    in_credit = clause.covered("options.store_credit")
    is_conditional = clause.has("cues.condition")
    return [
        cast(Option, name)
        for name in clause.named("options")
        if any(
            (is_conditional or clause.is_affirmed(each))
            and (each.start not in in_fee or name not in ERRANDS)
            and (each.start not in in_credit or name == "store_credit")
            for each in clause.cues[f"options.{name}"]
        )
    ]


def waived(clause: Clause) -> set[int]:
    """Where a clause says that something costs nothing, with no "not", "if" or doubt to undo it."""
    covered = clause.covered("acts.waives")
    if not covered or clause.is_question or clause.has(*UNDOING):
        return set()
    return covered if clause.covered("cues.not") <= covered else set()


def _amounts_owed(clause: Clause) -> list[Amount]:
    if not clause.amounts:
        return []
    excused = waived(clause) | clause.covered("cues.credit", "cues.paid")
    return [amount for amount in clause.amounts if amount.start not in excused]


def _priced(clause: Clause, earlier: list[Offer], currency: str) -> Iterator[Offer]:
    if not (clause.amounts or clause.numbers):
        return
    owed, credited = _amounts_owed(clause), clause.covered("cues.credit")
    for amount in clause.amounts:
        if amount.start in credited:
            kind: Any = "credit" if clause.affirms("cues.credit") else "forfeit"
            yield _offer(kind, amount, clause, currency)
    superseded, restated = clause.covered("cues.was"), clause.covered("cues.same")
    owed = [amount for amount in owed if amount.start not in superseded] or owed
    values = [offer.amount for offer in earlier[-20:] if offer.type in COSTS and offer.amount]
    kind = "forfeit" if clause.has("cues.forfeit") else "charge"
    total = sum(values, Decimal(0))
    for amount in owed:
        is_repeat = amount.start in restated and amount.value in values
        is_total = clause.has("cues.total") and amount.value == total and amount is owed[-1]
        if (amount.value or amount.doubt) and not (is_repeat or is_total):
            yield _offer(kind, amount, clause, currency)
            total += amount.value
    yield from (Offer(kind, number.value, confidence="low") for number in _unexplained(clause))


def _unexplained(clause: Clause) -> list[Amount]:
    """Numbers that count nothing and name nothing. A lone "one" is nearly always just a word."""
    keys = ("cues.key", "cues.next_key") if clause.has("cues.key") else ()
    explained = clause.covered("cues.counted", "cues.idiom", "cues.hours", *keys)
    return [n for n in clause.numbers if n.value > 1 and explained.isdisjoint((n.start, n.end - 1))]


def _offer(kind: Any, amount: Amount, clause: Clause, currency: str) -> Offer:
    is_loose = clause.has("cues.each") or amount.start in clause.covered("cues.roughly")
    is_unsure = amount.doubt or (is_loose and kind != "credit")
    offer = Offer(kind, amount.value, amount.currency_for(currency), recurrence=_recurrence(clause))
    if kind == "credit":
        options = [o for o in ("store_credit", "discount") if clause.has(f"options.{o}")]
        offer = replace(offer, option=cast(Option, (*options, "refund")[0]))
    return replace(offer, confidence="low") if is_unsure else offer


def _recurrence(clause: Clause) -> Any:
    return next(iter(clause.named("recurrence")), None)


def _unpriced(clause: Clause, is_line_priced: bool) -> Iterator[Offer]:
    """Costs with no amount: "a small fee", "plus tax", "you would lose the deposit"."""
    if clause.has("cues.included") and not is_line_priced and _is_left_out(clause):
        yield Offer("charge")
    if not clause.has("cues.fee", "cues.forfeit", "acts.waives", "cues.partial", "cues.share"):
        return
    excused = waived(clause) | clause.covered("cues.paid")
    fees = [each.end - 1 for each in clause.found("cues.fee") if each.end - 1 not in excused]
    if clause.has("acts.waives") and not waived(clause) and not clause.amounts:
        is_open = clause.is_question or clause.has(*UNDOING)
        yield Offer("unclear" if is_open else "charge", confidence="low")
    elif fees:
        numbers = _unexplained(clause)
        last_amount = max((each.start for each in clause.amounts + numbers), default=-1)
        extras = [each.start for each in clause.found("cues.extra")]
        is_extra = min(max(extras, default=-1), fees[-1]) > last_amount
        if is_extra or not (is_line_priced or numbers or _is_credited(clause, fees)):
            yield Offer("charge", recurrence=_recurrence(clause))
    if clause.has("cues.share") and not clause.has("options.discount", "cues.partial"):
        yield Offer("charge")  # a percentage of something
    loses = not clause.covered("cues.forfeit") <= excused and not _amounts_owed(clause)
    if loses or (clause.has("cues.partial") and not clause.amounts):
        yield Offer("forfeit")


def _is_left_out(clause: Clause) -> bool:
    """As in "that is not included", or "only the first is"."""
    return not clause.affirms("cues.included") or clause.has("cues.limits")


def _is_credited(clause: Clause, fees: list[int]) -> bool:
    """Whether the only fee named is the one being paid back."""
    return clause.covered("cues.credit").issuperset(fees)


def _times(clause: Clause) -> Iterator[Offer]:
    is_scheduling = clause.has("cues.schedules", "options.rebook", "options.delivery")
    if not (clause.mentions or is_scheduling) or clause.has(*NEWS, "cues.hours"):
        return
    is_about_money = clause.has("options.cancel", "options.refund", "cues.effective")
    if is_about_money and not clause.has("options.rebook", "options.delivery"):
        return
    old = clause.covered("cues.ruled_out")
    mentions = [
        mention
        for mention in clause.mentions
        if mention.start not in old and (mention.start not in clause.negated or clause.is_question)
    ]
    for day, start, end, is_guess in slots(mentions):
        is_small_talk = clause.has("cues.today") and not is_scheduling
        if start or not (is_small_talk or clause.has(*ASIDES)):
            yield Offer(
                "time", None, "", None, day, start, end, None, "low" if is_guess else "high"
            )
    if is_scheduling and not mentions and clause.affirms("cues.sometime"):
        yield Offer("time")


def _options(clause: Clause, found: list[Offer]) -> Iterator[Offer]:
    is_proposal = clause.has(*PROPOSING) and not clause.has("cues.helps", "acts.asks_reason")
    reported = set() if clause.is_question else clause.covered("acts.done", "acts.refund_promised")
    for option in named_options(clause):
        # Moving a booking or a delivery is an offer of a time, and is judged as one.
        if option in ("rebook", "delivery") or any(o.option == option for o in found):
            continue
        is_news = clause.covered(f"options.{option}") <= reported
        if option not in ERRANDS or (not is_news and (is_proposal or clause.has("cues.instead"))):
            yield Offer("option", option=option)


def _is_unclear(clause: Clause, found: list[Offer]) -> bool:
    """Whether something is proposed, or added to the deal, that none of the offers accounts for."""
    if clause.has("cues.key"):
        return False
    if clause.affirms("cues.adds"):
        return all(offer.option in (None, *ERRANDS) and offer.type != "time" for offer in found)
    if found or not clause.affirms("cues.proposes") or clause.has(*ASIDES, *NEWS):
        return False
    return not (
        clause.has("cues.open_question", "cues.requests", "acts.asks_reason") or waived(clause)
    )
