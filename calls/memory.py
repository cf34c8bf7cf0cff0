"""What outlives a call: each errand's brief and story, reminders, and notes on companies.

Notes are read out of the stories rather than kept apart, so erasing a call erases what it taught.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time
from itertools import islice
from typing import Any, NamedTuple

from calls.errand import Brief, Story, local
from gate.callers import SERVER, Caller
from gate.operations import Operation
from gate.road import Gate
from money import Money
from policy import Commitment
from protocol.catalog import ToolError
from protocol.schema import parse, plain

NOTICES = "calls.notices"
NOTICES_MAX = 100  # of messages, for each person; the oldest go, and stay in the history
RECALLED_ERRANDS_MAX = 200
NOTED_CALLS_MAX = 10  # for each company
REMINDER_HOUR = 9


class Past(NamedTuple):
    errand: Operation
    brief: Brief
    story: Story


class Memory:
    def __init__(self, gate: Gate, demo: bool) -> None:
        self._gate, self._demo = gate, demo

    def open(self, caller: Caller, brief: Brief, *, incoming: bool = False) -> Operation:
        """Record a new errand. The log gets its company, goal and limit, and the brief's digest."""
        mandate, digest = brief.mandate, self._gate.items.put_json(plain(brief))
        terms = {"brief": digest, "goal": mandate.goal, "direction": "in" if incoming else "out"}
        limit = Money.of(mandate.limit, mandate.currency)
        commitment = Commitment("errand", limit, mandate.company, terms)
        errand = self._gate.propose(caller, commitment, demo=self._demo).operation
        if errand.status != "draft":
            self._gate.items.delete(digest)
        return errand

    def recall(self, id: str) -> Past | None:
        """An errand as it stands, or None if it was erased."""
        while True:
            errand = self._gate.operation(id)
            brief = self._gate.items.get_json(errand.commitment.terms["brief"])
            digest = errand.detail.get("story")
            story = self._gate.items.get_json(digest) if digest else {}
            if brief is not None and story is not None:
                return Past(errand, parse(Brief, brief, "brief"), parse(Story, story, "story"))
            if self._gate.operation(id).receipt == errand.receipt:  # else a newer story replaced it
                return None

    def require(self, id: str) -> Past:
        if past := self.recall(id):
            return past
        raise ToolError("That errand was erased.")

    def save(self, id: str, story: Story, event: str, detail: dict[str, Any]) -> None:
        """Keep the story so far in place of the last one."""
        gate = self._gate
        old = gate.operation(id).detail.get("story")
        digest = gate.items.put_json(gate.log.redactor.value(plain(story)))
        gate.move(id, event, detail={**detail, "story": digest})
        if old:
            gate.items.delete(old)

    def erase(self, caller: Caller, errand: Operation) -> None:
        self.dismiss(caller, errand.id)
        for digest in (errand.commitment.terms["brief"], errand.detail.get("story")):
            if digest:
                self._gate.erase(caller, "calls", digest)

    def errands(self, person: str, company: str = "") -> Iterator[Operation]:
        """Newest first. The demo and real calls never mix."""
        recent = islice(self._gate.operations("errand", person), RECALLED_ERRANDS_MAX)
        for errand in recent:
            named = company.casefold() in errand.commitment.counterparty.casefold()
            if named and errand.demo == self._demo and errand.status != "replaced":
                yield errand

    def calls_with(self, person: str, company: str) -> list[Past]:
        """The latest calls made to exactly this company, newest first."""
        calls = (
            errand
            for errand in self.errands(person, company)
            if errand.commitment.terms["direction"] == "out"  # a caller's number can be faked
            if "story" in errand.detail and len(errand.commitment.counterparty) == len(company)
        )
        return [past for e in islice(calls, NOTED_CALLS_MAX) if (past := self.recall(e.id))]

    def follow_up(self, past: Past) -> Brief:
        """The same errand again, with what the last call taught."""
        mandate = past.brief.mandate
        if past.story.follow_up and mandate.goal != "refund" and "refund" not in mandate.red_lines:
            mandate = replace(mandate, goal="refund", request="Chase the promised refund.")
        reference = past.story.reference or past.brief.reference
        return replace(past.brief, mandate=mandate, follows=past.errand.id, reference=reference)

    # Reminders and messages

    def remind(self, errand: Operation, brief: Brief, story: Story) -> None:
        if story.confirmation:
            self.dismiss(SERVER._replace(person=errand.person), brief.follows)
        if story.follow_up:
            zone = local(errand.at, brief.mandate.zone).tzinfo
            due = datetime.combine(story.follow_up, time(REMINDER_HOUR), zone)
            self.notice(errand, "reminder", int(due.timestamp()))

    def notice(self, errand: Operation, kind: str, due: int) -> None:
        log, person = self._gate.log, errand.person

        def step() -> None:
            value = {"person": person, "kind": kind, "due": due, "demo": self._demo}
            log.note(SERVER, f"{kind}.set", NOTICES, errand.id, value, person)
            messages = [id for id, each in self.notices(person) if each["kind"] != "reminder"]
            for id in messages[:-NOTICES_MAX]:
                log.note(SERVER, "notice.dropped", NOTICES, id, None, person)

        log.write(step)

    def notices(self, person: str) -> list[tuple[str, Any]]:
        table, whose = self._gate.log.table(NOTICES), (person, self._demo)
        return [(id, each) for id, each in table.items() if (each["person"], each["demo"]) == whose]

    def latest_reminder(self, person: str) -> str | None:
        return next((id for id, n in self.notices(person)[::-1] if n["kind"] == "reminder"), None)

    def dismiss(self, caller: Caller, id: str) -> None:
        if self._gate.log.entry(NOTICES, id) is not None:
            self._gate.log.note(caller, "notice.dismissed", NOTICES, id, None)
