"""How a call records its offers and questions through the gate."""

from collections.abc import Iterable, Sequence

from calls import wording
from calls.deal import costs_of
from calls.gatekeeper import Ruling
from calls.lifecycles import move_if_able
from calls.mandate import KIND, Mandate
from gate.callers import Caller
from gate.operations import Operation
from gate.road import Gate
from money import Money
from policy import Commitment, Outcome, Rule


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
        move_if_able(self._gate, id, event)

    def _propose(self, kind: str, amount: Money, turn: int, **terms: str) -> Operation:
        errand = self._errand
        terms |= {"call": errand.id, "turn": str(turn)}
        commitment = Commitment(kind, amount, errand.commitment.counterparty, terms)
        return self._gate.propose(self._caller, commitment, demo=errand.demo).operation


def _settling_rules(ruling: Ruling) -> Iterable[Rule]:
    ids = {
        reason: id
        for verdict in ruling.verdicts
        for id, reason in zip(verdict.rules, verdict.reasons, strict=False)
    }
    outcome: Outcome = "deny" if ruling.verdict == "none" else ruling.verdict
    for reason in ruling.reasons:
        yield Rule(ids.get(reason, "calls.gatekeeper"), KIND, outcome, reason)
