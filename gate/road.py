"""The one road to a write: decide, record, then act.

Deciding and reserving are one atomic step, so neither splitting nor racing passes a limit. A
decision is answered once, by a person, on the exact terms, and policy is asked again at that time.
"""

import contextlib
import hashlib
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

import policy
from audit import Record
from gate import decisions
from gate.callers import SERVER, Caller, NeedsPerson
from gate.cases import Case, case_of
from gate.desk import Desk
from gate.log import Log
from gate.operations import Lifecycle, Operation, Shown, first_seq
from gate.people import People
from gate.rulebook import Rulebook
from gate.settings import Settings
from gate.state import NEVER
from gate.twins import REPEAT_SECONDS
from policy import Commitment, Rule, Total, Verdict
from protocol.catalog import Effect, ToolError
from storage import Unwritable
from storage.items import Items

OPEN_DECISIONS_MAX = 1_000  # for each person
Answer = Literal["accept", "decline", "counter"]


class Proposal(NamedTuple):
    operation: Operation
    repeated: bool  # the same request was made before, and nothing new happened


class Gate:
    def __init__(self, log: Log, items: Items, random: Callable[[int], bytes], url: str) -> None:
        self.log, self.items, self.random, self.url = log, items, random, url
        self.people = People(log, random)
        self.settings = Settings(log, items)
        self.rules = Rulebook(log)
        self.server = random(6).hex()  # names this run in the attempts that it makes
        self.desks: dict[str, Desk] = {}
        self._lifecycles: dict[str, tuple[str, Lifecycle]] = {}
        self._id_key = random(32)
        self.notify: Callable[[str], None] | None = None  # given each new decision's link

    def install(self, desk: Desk) -> None:
        self.desks[desk.name] = desk
        self._lifecycles |= {life.kind: (desk.name, life) for life in desk.lifecycles}
        self.settings.declare(desk)
        self.rules.declare(desk)
        self.log.state.memos = {}  # some say which desks there are

    def propose(
        self,
        caller: Caller,
        commitment: Commitment,
        *,
        demo: bool,
        detail: Mapping[str, Any] | None = None,
        repeat_of: str | None = None,
        reply_only: bool = False,
    ) -> Proposal:
        """Decide a commitment and record the verdict, be it a yes, a question or a refusal.

        `reply_only` is for a tool that then does nothing but reply: see `Log.write`.
        """
        desk, life = self._lifecycles[commitment.kind]
        self.admit(caller, desk, "propose")
        case = self._case(caller, commitment, demo)
        kind, (minor, currency), counterparty, terms, person = case.commitment

        def step() -> Proposal:
            self.expire()
            twin = self._twin(case.digest, repeat_of)
            if twin and twin.id != repeat_of:
                return Proposal(twin, repeated=True)
            verdict, now = self._judge(case), self.log.now()
            record = {
                "id": self._mint(life),
                "at": now,
                "kind": kind,
                "person": person,
                "minor": minor,
                "currency": currency,
                "counterparty": counterparty,
                "terms": terms,
                "digest": case.digest,
                "demo": demo,
                **_fields(verdict),
            }
            if verdict.outcome == "ask":
                if self.log.state.pending.get(person, 0) >= OPEN_DECISIONS_MAX:
                    raise ToolError(f"{OPEN_DECISIONS_MAX:,} decisions wait already. Answer some.")
                record["expires_at"] = now + life.decision_seconds
            if repeat_of:
                record["repeat_of"] = repeat_of
            status = life.moves["new", verdict.outcome]
            return Proposal(self._record(caller, life, "proposed", status, record, detail), False)

        return self.log.write(step, reply_only)

    def answer(
        self,
        caller: Caller,
        id: str,
        answer: Answer,
        *,
        digest: str | None = None,
        detail: Mapping[str, Any] | None = None,
    ) -> Operation:
        """A person's answer to a decision. `digest` is that of the terms which they were shown."""

        def step() -> Operation:
            self.expire()
            operation = self.find(caller, id)
            operation = self.operation(self._life(operation).decision(operation) or id)
            link = self.link(operation.id)
            self.admit(caller, operation.desk, "settle", "answer a decision", link)
            if operation.status != "pending":
                raise ToolError(f"That decision is closed: it is {operation.status}.")
            if digest not in (None, operation.digest):
                raise ToolError("Those are not the terms that wait for an answer.")
            if why := self.bar(caller, operation, answer == "accept"):
                raise ToolError(why)
            if answer == "accept":
                return self._accept(caller, operation, detail)
            event = "declined" if answer == "decline" else "countered"
            return self._move(operation, event, caller, {}, detail)

        return self.log.write(step)

    def move(
        self, id: str, event: str, by: Caller = SERVER, detail: Mapping[str, Any] | None = None
    ) -> Operation:
        """Record what happened to an operation, if its lifecycle has that move."""
        if event in ("accepted", "countersigned"):
            raise ValueError("only `answer` accepts a decision")
        return self.log.write(lambda: self._move(self.operation(id), event, by, {}, detail))

    def preview(self, caller: Caller, commitment: Commitment, *, demo: bool) -> Verdict:
        """The verdict that `propose` would reach now. Nothing is held or recorded."""
        case = self._case(caller, commitment, demo)
        with self.log.lock:
            return self._judge(case)

    def totals(self, commitment: Commitment, *, demo: bool) -> list[tuple[Rule, Total]]:
        """The running totals that a commitment like this would be added to."""
        rules, case = self._rules(commitment), case_of(commitment, demo)
        with self.log.lock:
            totals = self.log.state.totals.facing(case, rules, self.log.now())
        return [(r, Total(*totals[r.id])) for r in rules if r.id in totals and r.covers(case.terms)]

    def expire(self) -> None:
        """Silence is no: close the decisions whose time is up, and free their holds."""

        def step() -> None:
            pending = [op for op in self.log.state.open.values() if op.status == "pending"]
            soonest = NEVER
            for operation in pending:
                if (operation.expires_at or NEVER) > self.log.now():
                    soonest = min(soonest, operation.expires_at or NEVER)
                elif operation.commitment.kind in self._lifecycles:
                    self.move(operation.id, "expired")
            self.log.state.next_expiry = soonest

        if self.log.state.next_expiry <= self.log.now():
            with contextlib.suppress(Unwritable):  # reads go on, and no answer can be recorded
                self.log.write(step)

    def adopt(self, has_died: Callable[[str], bool]) -> None:
        """Take over the attempts of dead servers. What became of them is not known."""

        def attempts() -> list[Operation]:
            return [
                operation
                for operation in self.open_operations()
                if (operation.status, "orphaned") in self._life(operation).moves
                and operation.server != self.server
            ]

        def step() -> None:
            for operation in attempts():
                if operation.server in dead:
                    self.move(operation.id, "orphaned")

        if dead := set(filter(has_died, {operation.server for operation in attempts()})):
            self.log.write(step)

    def erase(self, caller: Caller, desk: str, digest: str) -> str:
        """Erase a private item, on the record. No total changes."""
        receipt = self.log.note(caller, "item.erased", f"{desk}.erased", digest, True)
        self.items.delete(digest)
        return receipt

    # Who may do what

    def reaches(self, caller: Caller, desk: str) -> bool:
        if desk not in self.desks or caller.roles.isdisjoint(self.desks[desk].roles):
            return False
        return caller.desks is None or desk in caller.desks or desk == "gate"

    def admit(
        self, caller: Caller, desk: str, effect: Effect, what: str = "do that", link: str = ""
    ) -> None:
        if not self.reaches(caller, desk):
            raise ToolError(f"This credential may not use the {desk} desk.")
        if effect == "settle" and caller.agent:
            raise NeedsPerson(what, link or f"{self.url}/{'settings' if desk == 'gate' else desk}")
        if effect != "read" and caller.read_only:
            raise ToolError("This credential may only read.")

    def sees(self, caller: Caller, desk: str, person: str) -> bool:
        return self.reaches(caller, desk) and (self.desks[desk].shared or person == caller.person)

    def bar(self, caller: Caller, operation: Operation, accepting: bool = True) -> str | None:
        """Why the caller's person may not answer this decision, or None if they may."""
        return decisions.bar(operation, caller, accepting, self.settings.get("self_approval"))

    def describe(self, operation: Operation) -> Shown:
        return self._life(operation).describe(operation)

    def link(self, id: str) -> str:
        return f"{self.url}/decisions/{id}"

    # Reading

    def operation(self, id: str) -> Operation:
        with self.log.lock:
            operation = self.log.state.operation(id)
        if operation is None:
            raise ToolError("There is nothing with that id.")
        return operation

    def find(self, caller: Caller, id: str, kind: str | None = None) -> Operation:
        """An operation that the caller may see. Any other looks like one that does not exist."""
        operation = self.operation(id)
        right_kind = kind in (None, operation.commitment.kind)
        if not (right_kind and self.sees(caller, operation.desk, operation.person)):
            raise ToolError("There is nothing with that id.")
        return operation

    def operations(
        self, kind: str, person: str | None = None, before: str | None = None
    ) -> Iterator[Operation]:
        """A kind's operations, newest first, starting after the one with id `before`."""
        firsts = self.log.state.firsts(kind, person)
        end = bisect_left(firsts, first_seq(before)) if before else len(firsts)
        for index in reversed(range(end)):
            yield self.starting_at(firsts[index])

    def starting_at(self, first: int) -> Operation:
        with self.log.lock:
            return self.log.state.starting_at(first)

    def open_operations(self, kind: str | None = None) -> list[Operation]:
        kinds = self._lifecycles if kind is None else (kind,)
        return [op for op in self.log.state.open.copy().values() if op.commitment.kind in kinds]

    # The steps of the road, all under the log's lock

    def _twin(self, digest: str, repeat_of: str | None) -> Operation | None:
        """The latest operation with these terms that is open or was kept in the last minutes."""
        state = self.log.state
        if repeat_of and getattr(state.operation(repeat_of), "digest", None) != digest:
            raise ToolError("repeat_of must be the id of your own request with the same terms.")
        for first in reversed(state.twins.candidates(digest)):
            twin = state.starting_at(first)
            recent = twin.phase == "kept" and self.log.now() < (twin.kept_at or 0) + REPEAT_SECONDS
            if twin.digest == digest and (twin.phase == "open" or recent):
                return twin
        return None

    def _judge(self, case: Case, itself: Operation | None = None) -> Verdict:
        commitment, state = case.commitment, self.log.state
        life = self._lifecycles[commitment.kind][1]
        for first in state.twins.open.get(case.digest, ()):
            if state.starting_at(first).status in life.open:
                reason = "The same request is still unsettled, so it cannot be repeated yet."
                return Verdict("deny", ("gate.unsettled",), (reason,))
        if life.objection and (objection := life.objection(commitment)):
            return Verdict("deny", (f"{life.kind}.objection",), (objection,))
        rules = self._rules(commitment)
        totals = state.totals.facing(case, rules, self.log.now(), itself)
        return policy.decide(commitment, rules, totals)

    def _accept(
        self, caller: Caller, operation: Operation, detail: Mapping[str, Any] | None
    ) -> Operation:
        again = self._judge(case_of(operation.commitment, operation.demo), operation)
        if again.outcome == "deny":
            return self._move(operation, "refused", caller, _fields(again), detail)
        # A rule changed since the question can add an approver. It never removes one.
        approvers = tuple(dict.fromkeys(operation.verdict.approvers + again.approvers))
        operation = operation._replace(verdict=operation.verdict._replace(approvers=approvers))
        barred = self.bar(caller, operation)
        approvals = operation.approvals if barred else decisions.with_approval(operation, caller)
        event = "countersigned" if decisions.unfilled(approvers, approvals) else "accepted"
        record = {**_fields(operation.verdict), "approvals": approvals, "digest": operation.digest}
        return self._move(operation, event, caller, record, detail)

    def _move(
        self,
        operation: Operation,
        event: str,
        by: Caller,
        record: Record,
        detail: Mapping[str, Any] | None,
    ) -> Operation:
        life = self._life(operation)
        status = life.moves.get((operation.status, event))
        if status is None:
            raise ToolError(f"That {life.kind} is {operation.status}, so it cannot be {event}.")
        record |= {"id": operation.id, "kind": life.kind, "person": operation.person}
        return self._record(by, life, event, status, record, detail)

    def _record(
        self,
        by: Caller,
        life: Lifecycle,
        event: str,
        status: str,
        record: Record,
        detail: Mapping[str, Any] | None,
    ) -> Operation:
        record["status"], record["phase"] = status, life.phase(status)
        if detail:
            record["detail"] = self.log.redactor.value(dict(detail))
        if (status, "orphaned") in life.moves:
            record["server"] = self.server
        desk = self._lifecycles[life.kind][0]
        operation = self.log.append(by, f"{life.kind}.{event}", desk, record)
        if operation is None:
            raise RuntimeError("an operation's record has an id")
        if life.act and event in ("proposed", "accepted") and status == life.moves["new", "allow"]:
            self.log.afterwards(partial(life.act, operation))
        if self.notify and status == "pending":
            self.log.afterwards(partial(self.notify, self.link(operation.id)))
        return operation

    def _life(self, operation: Operation) -> Lifecycle:
        return self._lifecycles[operation.commitment.kind][1]

    def _rules(self, commitment: Commitment) -> list[Rule]:
        life = self._lifecycles[commitment.kind][1]
        rules = self.rules.of_kind(commitment.kind)
        return [*rules, *life.extra_rules(commitment)] if life.extra_rules else rules

    def _case(self, caller: Caller, commitment: Commitment, demo: bool) -> Case:
        """What is judged is what the log will hold: the caller's own, with secrets removed."""
        kind, amount, counterparty, terms, _ = commitment
        clean = self.log.redactor.term
        terms = {name: clean(value) for name, value in terms.items()}
        return case_of(Commitment(kind, amount, clean(counterparty), terms, caller.person), demo)

    def _mint(self, life: Lifecycle) -> str:
        seq = self.log.state.head.seq + 1
        secret = hashlib.blake2s(b"%d" % seq, key=self._id_key, digest_size=8).hexdigest()
        return f"{life.prefix}_{seq}_x{secret}"


def _fields(verdict: Verdict) -> Record:
    record: Record = {
        "verdict": verdict.outcome,
        "rules": verdict.rules,
        "reasons": verdict.reasons,
    }
    if verdict.approvers:
        record["approvers"] = verdict.approvers
    return record
