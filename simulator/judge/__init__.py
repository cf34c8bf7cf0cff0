"""The promises, checked with none of the product's logic.

The judge sees what an outsider could: the lines that reach the disk, the replies that callers get,
the requests that leave for vendors, the vendors' ledger, and what is said on the phone. It keeps
its own small model.
"""

import hashlib
import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from payments.simulated.ledger import Ledger
from simulator.judge.accruals import Accruals
from simulator.judge.calls import Calls
from simulator.judge.payments import Payments
from simulator.judge.stories import DAY_SECONDS, Record, Story, by_agent, require

DECISION_SECONDS = {
    "payment": 900,
    "accrual": 7 * DAY_SECONDS,
    "mandate": 3600,
    "offer": 120,
    "disclosure": 120,
}
ANSWERS = ("accepted", "countersigned", "declined", "countered")


class Judge:
    def __init__(self, ledger: Ledger) -> None:
        self.stories: dict[str, Story] = {}
        self._hashes = ["0" * 64]
        self._limits: dict[str, int] = {}  # of the rules that are on, in minor units
        self._latest = 0  # time that the server's clock has shown
        self.payments, self._accruals = Payments(ledger, self._limits), Accruals(self._limits)
        self.calls = Calls(self.stories, self._limits)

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
        elif record["event"] in ("period.locked", "period.reopened"):
            self._accruals.lock_changed(record)
        elif "id" in record:
            self._moved(record["event"].partition(".")[2], record)

    def replied(self, person: str, tool: str, asked: Mapping[str, Any], reply: Record) -> None:
        if "receipt" in reply:
            seq, _, claimed = reply["receipt"].partition(":")
            durable = self._hashes[int(seq) : int(seq) + 1] == [claimed]
            require(durable, "Nothing answered is lost", f"{tool} gave a receipt for line {seq}")
        if tool in ("execute_transaction", "accrual_propose"):
            story = self.stories[reply["id"]]
            same = (story["person"], story["minor"]) == (person, asked["amount"] * 100)
            if "recipient" in asked:
                same = same and story["counterparty"][3:7] == asked["recipient"][-4:]
            require(same, "What is recorded is what was asked", story)
        if tool in ("draft_task", "call_again"):
            self.calls.drafted(reply["id"], asked.get("changes", {}), asked.get("id"))

    def settled(self) -> None:
        """The faults have stopped, and enough time has passed."""
        for story in self.stories.values():
            require(not story.is_open, "Everything settles", story)
            if story["kind"] == "payment":
                self.payments.settled(story)
        self.calls.settled()

    def _limit_changed(self, record: Record) -> None:
        id, limit = record["key"], int(Decimal(record["value"]["over"]) * 100)
        before = self._limits.get(id, self._limits.get(id.partition("@")[0], limit))
        enabled = record["value"].get("enabled", True)
        require(
            (enabled and limit <= before) or not by_agent(record), "No agent loosens a limit", id
        )
        self._limits[id] = limit
        if not enabled:
            del self._limits[id]

    def _moved(self, event: str, record: Record) -> None:
        if event == "proposed":
            self.stories[record["id"]] = Story(record, "new")
        story, status = self.stories[record["id"]], record["status"]
        if event in ANSWERS or event.startswith("settled"):
            require(not by_agent(record), "No agent answers a decision", story)
        if event in ANSWERS:
            require(story.status == "pending", "A decision is answered once", story)
            in_time = record["at"] < story["at"] + DECISION_SECONDS[story["kind"]]
            require(in_time, "Silence is no", story)
        if event in ("accepted", "countersigned"):
            story.accepted_by.append(record["by"])
        if story["kind"] == "payment":
            self.payments.moved(event, story, record, self._latest)
        elif story["kind"] == "accrual":
            self._accruals.moved(event, story, record, self._latest)
        else:
            self.calls.moved(event, story, record)
        story.status = status
        if story.is_spent and story.spent_at is None:
            story.spent_at = record["at"]
