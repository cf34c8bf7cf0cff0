"""The promises, checked with none of the product's code.

The judge sees what an outsider could: the lines that reach the disk, the replies that callers get,
the requests that leave for vendors, and the vendors' ledger. It keeps its own small model.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from gate.callers import Caller
from payments.simulated.ledger import Entry, Ledger

Record = dict[str, Any]
DAY_SECONDS, REPEAT_SECONDS = 86_400, 600
DECISION_SECONDS = {"payment": 900, "accrual": 7 * DAY_SECONDS}
OPEN, SPENT = ("pending", "sending", "unknown"), ("succeeded", "posted")


class Broken(BaseException):
    """A promise is broken. It is no `Exception`, so the product cannot swallow it."""


def require(holds: object, promise: str, about: object = "") -> None:
    if not holds:
        raise Broken(f"{promise}: {about}" if about else promise)


@dataclass(eq=False)
class Story:
    """One operation as the disk tells it."""

    first: Record
    status: str
    spent_at: int | None = None
    accepted_by: list[str] = field(default_factory=list)
    attempts: list[tuple[str, str]] = field(default_factory=list)  # vendor and reference

    def __getitem__(self, name: str) -> Any:
        return self.first[name]

    def __str__(self) -> str:
        return f"{self['id']} ({self.status})"

    @property
    def essence(self) -> tuple[object, ...]:
        """The crowd's numbers differ in their last four digits, which the log shows."""
        return self["person"], self["minor"], self["counterparty"][:7], self["terms"]["capability"]


class Judge:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.stories: dict[str, Story] = {}
        self._hashes = ["0" * 64]
        self._limits: dict[str, int] = {}  # in minor units, by rule id
        self._counting: list[Story] = []  # payments that are open, or were spent of late
        self._unsent: dict[str, Story] = {}  # by the reference of an attempt that has not left yet
        self._latest = 0  # time that the server's clock has shown

    def read(self, line: bytes) -> None:
        """A line has become durable."""
        entry = json.loads(line)
        claimed, record = entry.pop("hash"), entry["record"]
        spelt = json.dumps(entry, sort_keys=True, separators=(",", ":")).encode()
        chained = (entry["seq"], entry["prev"]) == (len(self._hashes), self._hashes[-1])
        require(chained and hashlib.sha256(spelt).hexdigest() == claimed, "The log is one chain")
        self._hashes.append(claimed)
        self._latest = max(self._latest, record["at"])
        if record["event"] == "rule.changed" and "over" in record["value"]:
            self._limit_changed(record)
        elif "id" in record:
            self._moved(record["event"].partition(".")[2], record)

    def replied(self, caller: Caller, tool: str, asked: Mapping[str, Any], reply: Record) -> None:
        if "receipt" in reply:
            seq, _, claimed = reply["receipt"].partition(":")
            durable = self._hashes[int(seq) : int(seq) + 1] == [claimed]
            require(durable, "Nothing answered is lost", f"{tool} gave a receipt for line {seq}")
        if tool == "execute_transaction":
            story = self.stories[reply["id"]]
            digits = "".join(filter(str.isdigit, asked["recipient"]))
            wanted = (
                caller.person,
                asked["amount"] * 100,
                f"***{digits[-4:]}",
                asked["capability"],
            )
            require(story.essence == wanted, "What is recorded is what was asked", story)

    def leaving(self, request: bytes) -> None:
        """A request to pay is leaving for a vendor."""
        body = json.loads(request)
        reference = body.get("request_id") or body.get("customIdentifier") or body["reference"]
        story = self._unsent.pop(reference, None)
        require(story, "Each attempt is on disk before it is sent, and is sent once", reference)
        assert story  # for the type checker
        require(story.accepted_by, "Nothing is paid unconfirmed", story)
        require(not self._taken(story), "Nothing is paid twice", story)

    def settled(self) -> None:
        """The faults have stopped, and enough time has passed."""
        for story in self.stories.values():
            require(story.status not in OPEN, "Everything settles", story)
            if story["kind"] == "payment":
                paid = [(entry.kobo, entry.number[-4:]) for entry in self.paid(story)]
                owed = [(story["minor"], story["counterparty"][3:7])] * (story.status in SPENT)
                require(len(paid) < 2, "Nothing is paid twice", story)
                require(paid == owed, "The record agrees with the vendors", f"{story} paid {paid}")

    def paid(self, story: Story) -> list[Entry]:
        now = self._ledger.now()
        return [entry for entry in self._entries(story) if entry.state(now) == "delivered"]

    def _entries(self, story: Story) -> list[Entry]:
        return [entry for attempt in story.attempts for entry in self._ledger.find(*attempt)]

    def _taken(self, story: Story) -> bool:
        now = self._ledger.now()
        return any(entry.state(now) in ("pending", "delivered") for entry in self._entries(story))

    def _limit_changed(self, record: Record) -> None:
        id, limit = record["key"], int(Decimal(record["value"]["over"]) * 100)
        before = self._limits.get(id, self._limits.get(id.partition("@")[0], limit))
        require(limit <= before or not _by_agent(record), "No agent loosens a limit", id)
        self._limits[id] = limit

    def _moved(self, event: str, record: Record) -> None:
        if event == "proposed":
            self.stories[record["id"]] = Story(record, "new")
        story, status = self.stories[record["id"]], record["status"]
        if event in ("accepted", "countersigned", "declined") or event.startswith("settled"):
            require(not _by_agent(record), "No agent answers a decision", story)
        if event in ("accepted", "countersigned"):
            require(story.status == "pending", "A decision is answered once", story)
            in_time = record["at"] < story["at"] + DECISION_SECONDS[story["kind"]]
            require(in_time, "Silence is no", story)
            story.accepted_by.append(record["by"])
        if story["kind"] == "payment":
            self._payment_moved(event, story, record)
        if status in SPENT and story.spent_at is None:
            story.spent_at = record["at"]
        story.status = status

    def _payment_moved(self, event: str, story: Story, record: Record) -> None:
        if event in ("proposed", "accepted", "refused"):
            self._payment_decided(story, record)
        if event == "accepted":
            require(record["by"] == story["person"], "Only its person confirms a payment", story)
        if event == "attempted":
            require(story.status == "sending", "Only a payment being sent is attempted", story)
            story.attempts.append((record["detail"]["vendor"], record["detail"]["reference"]))
            self._unsent[record["detail"]["reference"]] = story
        if event == "failed":
            require(not self._taken(story), "A payment is called failed only if it is", story)
        if record["status"] in OPEN + SPENT and story not in self._counting:
            self._counting.append(story)

    def _payment_decided(self, story: Story, record: Record) -> None:
        """It must be refused if it passes a limit or may be a second payment, and only then."""
        now, person = record["at"], story["person"]
        self._counting = [s for s in self._counting if _counts(s, self._latest - DAY_SECONDS * 2)]
        others = [s for s in self._counting if s is not story and _counts(s, now - DAY_SECONDS)]
        own = sum(s["minor"] for s in others if s["person"] == person)
        totals = {"payments.each": 0, "payments.day": own, "payments.server-day": own}
        totals |= {f"{rule}@{person}": total for rule, total in totals.items()}  # their own copies
        totals["payments.server-day"] = sum(s["minor"] for s in others)
        passed = [
            id
            for id, total in totals.items()
            if id in self._limits and total + story["minor"] > self._limits[id]
        ]
        alike = [s for s in others if s.essence == story.essence]
        unsettled = [s for s in alike if s.status in ("sending", "unknown")]
        if record["status"] == "refused":
            require(passed or unsettled, "Nothing is refused without cause", story)
            return
        require(not passed, "No limit is passed", f"{story} passes {passed}")
        require(not unsettled, "An unsettled payment blocks its like", story)
        if story.status == "new" and "repeat_of" not in record:
            twins = [s for s in alike if s["terms"] == story["terms"]]
            recent = [s for s in twins if _counts(s, self._latest - REPEAT_SECONDS)]
            require(not recent, "A repeated request is the same payment", story)


def _counts(story: Story, since: int) -> bool:
    return story.status in OPEN or (story.status in SPENT and (story.spent_at or 0) > since)


def _by_agent(record: Record) -> bool:
    return bool(record["credential"].startswith("agent"))
