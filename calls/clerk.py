"""The calls desk's operations, and how a call records them through the gate.

An errand is a draft until its mandate, a decision of its own, is accepted. In a call, each line
that proposes something is an offer, and each request that only the person can meet a disclosure.
"""

from collections.abc import Callable, Iterable, Sequence

from calls import wording
from calls.deal import costs_of
from calls.gatekeeper import Ruling
from calls.mandate import KIND, Mandate
from calls.moves import ENDINGS
from gate.callers import Caller
from gate.operations import Operation, opening_moves
from gate.road import Gate
from money import Money
from policy import Commitment, Outcome, Rule

MANDATE_SECONDS = 3_600
QUESTION_SECONDS = 120
AWAITING = ("waiting", "voicemail")  # a callback
OUTCOMES = frozenset(ending.status for ending in ENDINGS.values())

ERRAND_MOVES = {
    ("new", "allow"): "draft",
    ("new", "ask"): "refused",
    ("new", "deny"): "refused",
    ("draft", "replaced"): "replaced",
    ("draft", "cancelled"): "cancelled",
    ("draft", "lapsed"): "expired",
    ("draft", "started"): "calling",
    ("calling", "noted"): "calling",
    ("calling", "orphaned"): "unknown",
    ("calling", "joined"): "replaced",  # an unknown caller turned out to be a callback
    **{("calling", outcome): outcome for outcome in OUTCOMES},
    **{(status, "resumed"): "calling" for status in AWAITING},
    **{(status, "cancelled"): "cancelled" for status in AWAITING},
    **{(status, "lapsed"): "unresolved" for status in AWAITING},
}
MANDATE_MOVES = opening_moves("confirmed")
OFFER_MOVES = {
    **opening_moves("agreed"),  # on disk, and not yet said
    ("pending", "countered"): "countered",
    ("agreed", "spoken"): "spoken",
    ("agreed", "cancelled"): "unspoken",
    ("agreed", "interrupted"): "partly_spoken",  # and so possibly binding
    ("agreed", "orphaned"): "unknown",
    ("partly_spoken", "spoken"): "spoken",
}
BINDING = frozenset({"spoken", "partly_spoken", "unknown"})
DISCLOSURE_MOVES = opening_moves("allowed")  # no counter: its text would enter the log


class Clerk:
    """One call's way to the gate. Each method returns once its record is on disk."""

    def __init__(self, gate: Gate, caller: Caller, errand: Operation) -> None:
        self._gate, self._caller, self._errand = gate, caller, errand
        self.rules: Sequence[Rule] = ()  # those of the mandate that settled the latest offer

    def offer(self, ruling: Ruling, mandate: Mandate, turn: int) -> Operation:
        """Record all of a line's terms as one offer, since one answer settles them all.

        The gate decides it under the mandate's settling rules and the server's own.
        """
        self.rules = list(_settling_rules(ruling))
        amounts = [amount for amount in costs_of(ruling) if amount.minor > 0]
        currency = amounts[0].currency if amounts else mandate.currency
        cost = Money(sum(each.minor for each in amounts if each.currency == currency), currency)
        words = wording.render(wording.terms(ruling.offers, mandate.currency), "en")
        return self._propose(KIND, cost, turn, terms=words)

    def disclosure(self, wanted: Iterable[str], turn: int) -> Operation:
        nothing = Money(0, self._errand.commitment.amount.currency)
        return self._propose("disclosure", nothing, turn, wanted=",".join(wanted))

    def look(self, id: str) -> Operation:
        self._gate.expire()
        return self._gate.log.read(lambda: self._gate.operation(id))

    def move(self, id: str, event: str) -> None:
        """Make a move, if the operation is still where that move starts."""
        move_if_able(self._gate, id, event)

    def _propose(self, kind: str, amount: Money, turn: int, **terms: str) -> Operation:
        errand = self._errand
        terms |= {"call": errand.id, "turn": str(turn)}
        commitment = Commitment(kind, amount, errand.commitment.counterparty, terms)
        return self._gate.propose(self._caller, commitment, demo=errand.demo).operation


def move_if_able(gate: Gate, id: str, event: str) -> None:
    tables = {"errand": ERRAND_MOVES, "mandate": MANDATE_MOVES, "disclosure": DISCLOSURE_MOVES}

    def step() -> None:
        operation = gate.operation(id)
        if (operation.status, event) in tables.get(operation.commitment.kind, OFFER_MOVES):
            gate.move(id, event)

    gate.log.write(step)


def always(kind: str, verdict: Outcome, reason: str) -> Callable[[Commitment], list[Rule]]:
    """A rule that no setting can change."""
    rules = [Rule(f"calls.{kind}", kind, verdict, reason)]
    return lambda commitment: rules


def _settling_rules(ruling: Ruling) -> Iterable[Rule]:
    ids = {
        reason: id
        for verdict in ruling.verdicts
        for id, reason in zip(verdict.rules, verdict.reasons, strict=False)
    }
    outcome: Outcome = "deny" if ruling.verdict == "none" else ruling.verdict
    for reason in ruling.reasons:
        yield Rule(ids.get(reason, "calls.gatekeeper"), KIND, outcome, reason)
