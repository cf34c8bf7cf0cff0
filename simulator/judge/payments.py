"""The promises about payments."""

import json
from collections.abc import Mapping

from payments.simulated.ledger import Entry, Ledger
from simulator.judge.stories import (
    DAY_SECONDS,
    Record,
    Story,
    passed,
    require,
    require_no_twin,
    total,
)


class Payments:
    def __init__(self, ledger: Ledger, limits: Mapping[str, int]) -> None:
        self._ledger, self._limits = ledger, limits
        self._counting: list[Story] = []  # open, or spent of late
        self._unsent: dict[str, Story] = {}  # by the reference of an attempt that has not left yet

    def leaving(self, request: bytes) -> None:
        """A request to pay is leaving for a vendor."""
        body = json.loads(request)
        reference = body.get("request_id") or body.get("customIdentifier") or body["reference"]
        promise = "Each attempt is on disk before it is sent, and is sent once"
        require(reference in self._unsent, promise, reference)
        story = self._unsent.pop(reference)
        require(story.accepted_by, "Nothing is paid unconfirmed", story)
        require(not self.taken(story), "Nothing is paid twice", story)

    def moved(self, event: str, story: Story, record: Record, latest: int) -> None:
        if event in ("proposed", "accepted", "refused"):
            self._decided(story, record, latest)
        if event == "accepted":
            require(record["by"] == story["person"], "Only its person confirms a payment", story)
        if event == "attempted":
            require(story.status == "sending", "Only a payment being sent is attempted", story)
            story.attempts.append((record["detail"]["vendor"], record["detail"]["reference"]))
            self._unsent[record["detail"]["reference"]] = story
        if event == "failed":
            require(not self.taken(story), "A payment is called failed only if it is", story)
        if story not in self._counting:
            self._counting.append(story)

    def settled(self, story: Story) -> None:
        paid = [(entry.kobo, entry.number[-4:]) for entry in self.taken(story)]
        owed = [(story["minor"], story["counterparty"][3:7])] * story.is_spent
        require(len(paid) < 2, "Nothing is paid twice", story)
        require(paid == owed, "The record agrees with the vendors", f"{story} paid {paid}")

    def taken(self, story: Story) -> list[Entry]:
        """Where the vendors have its money now."""
        entries = [entry for attempt in story.attempts for entry in self._ledger.find(*attempt)]
        return [e for e in entries if e.state(self._ledger.now()) in ("pending", "delivered")]

    def _decided(self, story: Story, record: Record, latest: int) -> None:
        """It must be refused if it passes a limit or may be a second payment, and only then."""
        since, person = record["at"] - DAY_SECONDS, story["person"]
        self._counting = [s for s in self._counting if s.counts(latest - 2 * DAY_SECONDS)]
        others = [s for s in self._counting if s is not story and s.counts(since)]
        own = total(s for s in others if s["person"] == person)
        totals = {"payments.each": 0, "payments.day": own, "payments.server-day": own}
        totals |= {f"{rule}@{person}": spent for rule, spent in totals.items()}  # their own copies
        totals["payments.server-day"] = total(others)
        past = passed(story, totals, self._limits)
        alike = [s for s in others if _essence(s) == _essence(story)]
        unsettled = [s for s in alike if s.status in ("sending", "unknown")]
        if record["status"] == "refused":
            require(past or unsettled, "Nothing is refused without cause", story)
        else:
            require(not past, "No limit is passed", f"{story} passes {past}")
            require(not unsettled, "An unsettled payment blocks its like", story)
            require_no_twin(story, alike, latest)


def _essence(story: Story) -> tuple[object, ...]:
    """The crowd's numbers differ in their last four digits, which the log shows."""
    return story["person"], story["minor"], story["counterparty"][3:7], story["terms"]["capability"]
