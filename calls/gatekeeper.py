"""The verdict on a line heard: its offers, put to `policy.decide` under the mandate's rules.

Costs add up, within a line and across the call. A model's reading can only add offers to the
deterministic one, so whatever it says, the verdict is no more lenient for it.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import policy
from calls.hearing import Heard
from calls.mandate import COSTS, Mandate, Offer
from policy import Commitment, Total, Verdict


class Ruling(NamedTuple):
    verdict: Literal["none", "allow", "ask", "deny"]
    reasons: tuple[str, ...] = ()
    offers: tuple[Offer, ...] = ()
    commitments: tuple[Commitment, ...] = ()  # one for each offer
    verdicts: tuple[Verdict, ...] = ()  # likewise


def judge(
    heard: Heard, mandate: Mandate, call: str = "", spent: int = 0, reading: Sequence[Offer] = ()
) -> Ruling:
    """`spent` is what the call has cost so far, in minor units; `reading` is a model's offers."""
    offers = heard.offers + _done_unasked(heard, mandate)
    ruling = rule_on(offers + _beyond(offers, reading, mandate), mandate, call, spent)
    if heard.scam:
        signs = ", ".join(sign.replace("_", " ") for sign in heard.scam)
        refusal = Verdict("deny", (), (f"It has the signs of a scam: {signs}.",))
        refusals = (refusal,) * len(ruling.offers)
        return ruling._replace(verdict="deny", reasons=refusal.reasons, verdicts=refusals)
    return ruling


def rule_on(offers: Sequence[Offer], mandate: Mandate, call: str = "", spent: int = 0) -> Ruling:
    """The strictest verdict on offers that would be taken together."""
    commitments, verdicts = [mandate.commitment(offer, call or "-") for offer in offers], []
    for commitment in commitments:
        verdicts.append(policy.decide(commitment, mandate.rules, {"mandate.limit": Total(spent)}))
        if commitment.terms["type"] in COSTS and commitment.amount.currency == mandate.currency:
            spent += max(0, commitment.amount.minor)
    if not verdicts:
        return Ruling("none")
    outcome = max((each.outcome for each in verdicts), key=policy.STRICTNESS.__getitem__)
    reasons = {reason: None for v in verdicts if v.outcome == outcome for reason in v.reasons}
    return Ruling(outcome, tuple(reasons), tuple(offers), tuple(commitments), tuple(verdicts))


def _done_unasked(heard: Heard, mandate: Mandate) -> tuple[Offer, ...]:
    """What the other side reports as done needs a verdict too, if the person is against it."""
    unwanted = {*mandate.red_lines, "cancel", "exchange"} - set(mandate.acceptable)
    unwanted -= {offer.option for offer in heard.offers}
    done = heard.options if "done" in heard.acts else ()
    return tuple(Offer("option", option=option) for option in done if option in unwanted)


def _beyond(
    offers: Sequence[Offer], reading: Sequence[Offer], mandate: Mandate
) -> tuple[Offer, ...]:
    """What a model heard besides. It may raise a question; its word alone accepts nothing."""

    def gist(offer: Offer) -> object:
        kind = "cost" if offer.type in COSTS else offer.type
        option = offer.option if kind in ("option", "credit") else None
        slot = (offer.day, offer.start) if kind == "time" else None
        recurs = kind == "cost" and offer.recurrence is not None
        return kind, offer.amount, offer.currency or mandate.currency, option, slot, recurs

    unmatched, extra = Counter(map(gist, offers)), []
    for offer in reading:
        if unmatched[gist(offer)]:
            unmatched[gist(offer)] -= 1
        elif offer.type in COSTS or rule_on([offer], mandate).verdict != "allow":
            extra.append(replace(offer, confidence="low"))
    return tuple(extra)
