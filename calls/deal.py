"""The state of the bargaining: what was agreed, what was refused, and what still stands.

The gatekeeper rules on one line. This gives it the lines before, so that a fee which was declined
is not slipped back in by a bare "shall I go ahead?".
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import cast

from calls.errand import TIMED_GOALS, Story
from calls.gatekeeper import Ruling, judge, rule_on
from calls.hearing import Heard
from calls.mandate import COSTS, Mandate, Offer, Option, Window
from calls.offers import NOT_UNDERSTOOD
from calls.standing import Standing
from money import Money

NOTHING = Ruling("none")
INCIDENTAL = ("rebook", "delivery", "return", "refund")  # words that any report may use
REPORTS = frozenset({"done", "refund_promised"})


class Deal:
    def __init__(self, mandate: Mandate, call: str, story: Story) -> None:
        self.mandate, self._call, self._story = mandate, call, story
        self.turned_down: list[tuple[Offer, ...]] = []  # by the person, who is not asked again
        self._countered: tuple[Offer, ...] = ()  # the person's terms, which a bare yes takes up
        self._day: date | None = None  # the last that they named
        self._time_refused = self._follows_unread = False
        self.standing = Standing(mandate.goal, story.standing)

    def weigh(self, heard: Heard, reading: Sequence[Offer] = ()) -> Ruling:
        """The ruling on what is new in a line."""
        self.standing.follow(heard)
        self._day = heard.when.day or self._day
        offers = tuple(map(self._dated, heard.offers))
        if not offers and "yes" in heard.acts and "waives" not in heard.acts:
            offers = self._countered
            self.standing.settle(self.turned_down[-1] if costs(offers) else ())
        if self._follows_unread and "asks_confirm" in heard.acts and not costs(offers):
            offers = tuple(dict.fromkeys((*offers, NOT_UNDERSTOOD)))
        self._countered, self._follows_unread = (), heard.is_unread
        if heard.acts & REPORTS:
            offers, reading = self._new(offers), self._new(reading)
        if "asks_confirm" not in heard.acts and all(map(self._is_goal, (*offers, *reading))):
            return self.judge(heard, ())  # "I can help you cancel" proposes nothing yet
        if offers and not reading and all(map(self._lacks_hour, offers)):
            return self.judge(heard, ())  # the agent says which hours suit
        if offers and all(self._is_goal(o) or o.type not in ("option", "credit") for o in offers):
            offers += tuple(self.standing)  # a yes to these lets the errand go ahead
        return self.judge(heard, self._with_one_time(offers), reading)

    def go_ahead(self, heard: Heard) -> Ruling:
        """The ruling on "shall I go ahead?": the goal, with any cost that still stands."""
        goal = Offer("option", option=cast(Option, self.mandate.goal))
        return self.judge(heard, (goal, *self.standing))

    def judge(self, heard: Heard, offers: Iterable[Offer], reading: Sequence[Offer] = ()) -> Ruling:
        agreed = [offer.option for offer in self._story.agreed]
        options = tuple(option for option in heard.options if option not in agreed)
        heard = heard._replace(offers=tuple(offers), options=options)
        return judge(heard, self.mandate, self._call, self._story.spent, reading)

    def agree(self, ruling: Ruling) -> None:
        self._story.agreed += ruling.offers
        self._story.spent += self._cost(ruling)
        self.standing.settle(ruling.offers)

    def retract(self, ruling: Ruling) -> None:
        """The acceptance was dropped before a word of it played, so the offer is open again."""
        for offer in ruling.offers:
            self._story.agreed.remove(offer)
        self._story.spent -= self._cost(ruling)
        self.refuse(ruling)

    def refuse(self, ruling: Ruling) -> None:
        self.standing.add(ruling.offers)
        self._time_refused |= any(offer.type == "time" for offer in ruling.offers)

    def widen(self, offers: tuple[Offer, ...]) -> None:
        """The person proposed these themselves, so the other side's yes to them is allowed."""
        self._countered = offers
        for offer in offers:
            mandate = self.mandate
            if offer.type == "time":
                hours = (offer.start, offer.end or offer.start) if offer.start else ()
                window = Window(offer.day, offer.day, *hours)
                self.mandate = replace(mandate, windows=(*mandate.windows, window))
            elif offer.type == "charge" and offer.currency in ("", mandate.currency):
                spent = Money(self._story.spent, mandate.currency).major
                limit = max(mandate.limit, spent + (offer.amount or 0))
                self.mandate = replace(mandate, limit=limit)
            elif offer.option and offer.option not in mandate.red_lines:
                self.mandate = replace(mandate, options=(*mandate.options, offer.option))

    def restates(self, ruling: Ruling) -> bool:
        return bool(self._story.agreed) and all(
            self._expects(offer) if offer.type in COSTS else offer in self._story.agreed
            for offer in ruling.offers
        )

    def lacks_time(self) -> bool:
        agreed = self._story.agreed
        return self.mandate.goal in TIMED_GOALS and all(offer.type != "time" for offer in agreed)

    def unagreed(self, report: Heard) -> bool:
        """Whether a report is of an option or a time that nobody agreed to."""
        if self._time_refused and self.lacks_time() and not (report.when.day or report.when.start):
            return True
        agreed = [offer.option for offer in self._story.agreed]
        return not {*self.mandate.acceptable, *agreed, *INCIDENTAL}.issuperset(report.options)

    def _cost(self, ruling: Ruling) -> int:
        return sum(a.minor for a in costs_of(ruling) if a.currency == self.mandate.currency)

    def _dated(self, offer: Offer) -> Offer:
        """A time with no day is on the day under discussion. The acceptance reads that back."""
        if offer.type != "time" or offer.day:
            return offer
        days = {day for each in self.mandate.windows for day in (each.first_day, each.last_day)}
        return replace(offer, day=self._day or (days.pop() if len(days) == 1 else None))

    def _lacks_hour(self, offer: Offer) -> bool:
        if offer.type != "time" or not offer.day or offer.start or self._allows(offer):
            return False
        return any(window.holds(offer.day, "", "") is None for window in self.mandate.windows)

    def _allows(self, offer: Offer) -> bool:
        return rule_on([offer], self.mandate).verdict == "allow"

    def _is_goal(self, offer: Offer) -> bool:
        return offer == Offer("option", option=offer.option) and offer.option == self.mandate.goal

    def _with_one_time(self, offers: tuple[Offer, ...]) -> tuple[Offer, ...]:
        """Of several times on offer, the first that suits."""
        times = [offer for offer in offers if offer.type == "time"]
        if len(times) < 2:
            return offers
        best = next((t for t in times if self._allows(t)), times[-1])
        return tuple(offer for offer in offers if offer.type != "time" or offer is best)

    def _new(self, offers: Iterable[Offer]) -> tuple[Offer, ...]:
        """Those of a report's terms that are neither agreed already nor what was asked for."""
        return tuple(offer for offer in offers if not self._expects(offer))

    def _expects(self, offer: Offer) -> bool:
        agreed = self._story.agreed
        if offer.type in COSTS:
            total = Money(self._story.spent, self.mandate.currency).major
            same = offer.currency in ("", self.mandate.currency) and not offer.recurrence
            is_total = same and total > 0 and offer.amount in (total, None)
            return is_total or any(_price(offer) == _price(cost) for cost in costs(agreed))
        if offer.type == "time" and self.mandate.goal not in TIMED_GOALS:
            return True  # when it takes effect, or when the money arrives
        if offer.type == "time":
            agreed_times = (each for each in agreed if each.type == "time")
            if any(_restates(offer, each) for each in agreed_times):
                return True
        return offer in agreed or self._allows(offer)


def costs(offers: Iterable[Offer]) -> list[Offer]:
    return [offer for offer in offers if offer.type in COSTS]


def costs_of(ruling: Ruling) -> list[Money]:
    pairs = zip(ruling.offers, ruling.commitments, strict=True)
    return [commitment.amount for offer, commitment in pairs if offer.type in COSTS]


def _price(offer: Offer) -> tuple[Decimal | None, str, str | None]:
    return offer.amount, offer.currency, offer.recurrence


def _restates(said: Offer, agreed: Offer) -> bool:
    parts = ((said.day, agreed.day), (said.start, agreed.start), (said.end, agreed.end))
    return all(not part or part == whole for part, whole in parts)
