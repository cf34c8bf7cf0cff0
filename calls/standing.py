"""The costs that were named, and neither agreed nor withdrawn.

A yes to the errand would be a yes to them.
"""

from collections.abc import Iterator, Sequence

from calls.errand import Unsettled
from calls.fees import ANOTHER, Waiver
from calls.hearing import Heard
from calls.mandate import COSTS, Offer

LINE_FEES_MAX = 20  # any more in one line withdraw nothing


class Standing:
    def __init__(self, goal: str, earlier: Sequence[Unsettled]) -> None:
        self._goal = goal
        self._costs = [each.cost for each in earlier]  # oldest first
        self._names = {each.cost: set(each.names) for each in earlier}  # what they call each cost

    def __iter__(self) -> Iterator[Offer]:
        return iter(self._costs)

    def __len__(self) -> int:
        return len(self._costs)

    def unsettled(self) -> list[Unsettled]:
        return [Unsettled(cost, tuple(sorted(self._names.get(cost, ())))) for cost in self._costs]

    def follow(self, heard: Heard) -> None:
        """Drop what a line waives, and what it quotes anew."""
        for waiver in heard.waivers[:LINE_FEES_MAX]:
            self.settle(self._waived_by(waiver))
        for cost in [offer for offer in heard.offers if offer.type in COSTS][:LINE_FEES_MAX]:
            names = {fee.name for fee in heard.fees if fee.amount == cost.amount}
            old = self._called(names - {ANOTHER}) if names else self._costs[-1:]
            if cost.recurrence or (cost.amount is None and any(each.amount for each in old)):
                old = []  # "the fee applies" and "$5 a month" take the place of no figure
            self._names[cost] = names or set().union(*(self._names.get(o, ()) for o in old))
            self.settle([cost, *old])

    def add(self, named: Sequence[Offer]) -> None:
        """A recurring charge belongs to the offer that it came with, and goes with it."""
        self.settle(named)
        self._costs += [offer for offer in named if offer.type in COSTS and not offer.recurrence]

    def settle(self, offers: Sequence[Offer]) -> None:
        gone = set(offers)
        self._costs = [cost for cost in self._costs if cost not in gone]

    def clear(self) -> None:
        self._costs = []

    def _waived_by(self, waiver: Waiver) -> list[Offer]:
        meant = self._called(waiver.names) if waiver.names else self._costs
        if waiver.amounts:
            priced = [cost for cost in meant if cost.amount in waiver.amounts]
            return priced or [cost for cost in meant if cost.amount is None][-1:]
        return meant if waiver.names or waiver.is_blanket else meant[-1:]

    def _called(self, names: frozenset[str] | set[str]) -> list[Offer]:
        return [cost for cost in self._costs if names & (self._names.get(cost) or {self._goal})]
