"""The gate's own tools, and the guard that stands before every tool of every desk."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated, Any, NotRequired, TypedDict, TypeVar

from audit import Record
from gate import decisions
from gate.callers import ROLES, Caller
from gate.desk import Desk, Notice
from gate.operations import DEMO, Operation, first_seq, iso
from gate.road import Answer, Gate
from gate.rulebook import RULES
from gate.settings import SETTINGS
from gate.settings_tools import SETTINGS_OF_THE_GATE, SettingsTools
from money import Money
from protocol.catalog import Catalog, Effect, ToolError, tool
from protocol.schema import Invalid
from storage import Unwritable

T = TypeVar("T")
PAGE_RECORDS_MAX = 500
SCAN_RECORDS_MAX = 5_000
LISTED_DECISIONS_MAX = 50


class Standing(TypedDict):
    """Where an operation stands. Every desk's results about one start from this."""

    id: str
    status: str
    receipt: str
    reasons: list[str]
    rules: list[str]
    demo: bool
    expires_at: NotRequired[str]
    link: NotRequired[str]
    digest: NotRequired[str]
    waits_for: NotRequired[list[str]]
    nobody_holds: NotRequired[list[str]]


class Answered(Standing):
    summary: str


class Decision(Standing):
    desk: str
    kind: str
    title: str
    person: str
    yours: bool  # whether the caller's person can accept it
    why_not: NotRequired[str]
    rows: NotRequired[list[list[str]]]
    card: NotRequired[str]
    tool: NotRequired[str]


class Waiting(TypedDict):
    summary: str
    decisions: list[Decision]
    notices: list[Notice]


class Trail(TypedDict):
    summary: str
    records: list[dict[str, Any]]
    head: str
    cursor: NotRequired[str]


def open_desk(gate: Gate) -> Desk:
    return Desk(
        "gate",
        frozenset(ROLES),
        offers=[GateTools(gate), SettingsTools(gate)],
        settings=SETTINGS_OF_THE_GATE,
    )


def catalog_of(gate: Gate) -> Catalog:
    """What the installed desks offer, each behind the guard."""

    def lists(caller: Caller, desk: str, effect: Effect) -> bool:
        if not caller.person:  # a platform that reads the whole list, and may call nothing
            return True
        return gate.reaches(caller, desk) and (effect == "read" or not caller.read_only)

    catalog = Catalog(partial(guard, gate), lists)
    for desk in gate.desks.values():
        for offers in desk.offers:
            catalog.add(offers, desk.name)
    return catalog


def guard(gate: Gate, caller: Caller, desk: str, effect: Effect, run: Callable[[], T]) -> T:
    """Admit the caller, run their request, and reply only with what is on disk."""
    try:
        # `Gate.answer` turns an agent away itself, with the link to that very decision.
        gate.admit(caller, desk, "read" if effect == "answer" else effect)
        gate.expire()
        return gate.log.read(run)
    except (ToolError, Invalid) as error:
        fields = error.fields if isinstance(error, ToolError) else {}
        raise ToolError(gate.log.redactor.text(str(error)), **fields) from None
    except Unwritable as error:
        raise ToolError(
            f"That was perhaps not recorded, and nothing acts unrecorded: {error}."
        ) from None


def standing(gate: Gate, operation: Operation) -> Standing:
    result: Standing = {
        "id": operation.id,
        "status": operation.status,
        "receipt": operation.receipt,
        "reasons": list(operation.verdict.reasons),
        "rules": list(operation.verdict.rules),
        "demo": operation.demo,
    }
    if operation.status == "pending":
        result["expires_at"] = iso(operation.expires_at or 0)
        result["link"], result["digest"] = gate.link(operation.id), operation.digest
        if waiting := decisions.unfilled(operation.verdict.approvers, operation.approvals):
            result["waits_for"] = waiting
            if vacant := _vacant(gate, operation, waiting):
                result["nobody_holds"] = vacant
    return result


def decision(gate: Gate, caller: Caller, operation: Operation) -> Decision:
    """An operation as its decision page shows it. An agent does not get the unmasked terms."""
    title, rows, card, tool, _ = gate.describe(operation)
    why_not = gate.bar(caller, operation) if operation.status == "pending" else None
    shown: Decision = {
        **standing(gate, operation),  # type: ignore[typeddict-item]
        "desk": operation.desk,
        "kind": operation.commitment.kind,
        "title": title,
        "person": operation.person,
        "yours": operation.status == "pending" and not why_not,
    }
    if why_not:
        shown["why_not"] = why_not
    if not caller.agent:
        shown["rows"] = [list(row) for row in rows]
    if card and tool:
        shown["card"], shown["tool"] = card, tool
    return shown


def _vacant(gate: Gate, operation: Operation, roles: list[str]) -> list[str]:
    """The approving roles that no person could fill for this operation."""
    people = [Caller(name, gate.people.roles(name)) for name in gate.people.everyone()]
    able = [person.roles for person in people if not gate.bar(person, operation)]
    return [role for role in roles if not any(role in held for held in able)]


class GateTools:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    @tool("answer", destructive=True)
    def answer_decision(
        self,
        caller: Caller,
        id: Annotated[str, "The id of the operation, or of a call's decision"],
        answer: Answer,
        counter: Annotated[str | None, "On a call: what to offer instead"] = None,
        digest: Annotated[str | None, "The digest of the terms that were shown"] = None,
    ) -> Answered:
        """Answer a waiting decision. Only a person can: an assistant gets the link to give them."""
        if (answer == "counter") != bool(counter):
            raise ToolError("Give counter with the answer counter, and with no other.")
        detail = {"counter": counter} if counter else None
        operation = self._gate.answer(caller, id, answer, digest=digest, detail=detail)
        result = standing(self._gate, operation)
        outcome = f"the {operation.commitment.kind} is now {operation.status}"
        if operation.status == "refused":
            outcome += f": {operation.verdict.reasons[0].rstrip('.')}"
        elif "waits_for" in result:
            outcome = f"it still waits for {decisions.titles(result['waits_for'])}"
        opening = f"{DEMO}your" if operation.demo else "Your"
        return {"summary": f"{opening} answer is recorded, and {outcome}.", **result}

    @tool("read", card="waiting")
    def list_waiting(self, caller: Caller) -> Waiting:
        """What needs the person now: decisions, incoming calls, reminders, unknown payments."""
        gate = self._gate
        pending = [
            operation
            for operation in gate.open_operations()
            if operation.status == "pending" and gate.sees(caller, operation.desk, operation.person)
        ]
        pending.sort(key=lambda operation: operation.expires_at or 0)
        listed = [decision(gate, caller, op) for op in pending[:LISTED_DECISIONS_MAX]]
        desks = [desk for desk in gate.desks.values() if gate.reaches(caller, desk.name)]
        notices = [notice for desk in desks for notice in desk.notices(caller)]
        count = len(pending) + len(notices)
        summary = "Nothing is waiting."
        if count:
            first = (listed[0]["title"] if listed else notices[0]["words"]).rstrip(".")
            lead = "One thing is waiting:" if count == 1 else f"{count} things are waiting. First:"
            summary = f"{lead} {first}."
        return {"summary": summary, "decisions": listed, "notices": notices}

    @tool("read", card="trail")
    def audit_trail(
        self,
        caller: Caller,
        id: Annotated[str | None, "One operation's whole story, oldest record first"] = None,
        limit: int = 20,
        cursor: Annotated[str | None, "From the page before"] = None,
        query: Annotated[str | None, "Only records that contain this text"] = None,
    ) -> Trail:
        """Read the log: who asked for what, which rules decided, and what came of it."""
        log = self._gate.log
        head = log.state.head
        if not 1 <= limit <= PAGE_RECORDS_MAX:
            raise ToolError(f"limit must be from 1 to {PAGE_RECORDS_MAX}.")
        if cursor and not (cursor.isdecimal() and len(cursor) < 20 and int(cursor) <= head.seq):
            raise ToolError("That cursor did not come from this log.")
        newest = int(cursor) if cursor else head.seq
        seqs: Iterable[int] = range(newest, max(newest - SCAN_RECORDS_MAX, 0), -1)
        if id:
            seqs = log.state.story(first_seq(self._gate.find(caller, id).id))
            limit = PAGE_RECORDS_MAX
        records, seq = [], 1
        for seq in seqs:
            at, record = log.record(seq)
            if self._shows(caller, record) and (query or "").casefold() in str(record).casefold():
                records.append({**_readable(record), "seq": seq, "receipt": str(at)})
                if len(records) == limit:
                    break
        count = f"{len(records)} record{'s' * (len(records) != 1)}"
        trail = Trail(summary=f"I found {count} in the log.", records=records, head=str(head))
        if not id and seq > 1:
            trail["cursor"] = str(seq - 1)
            trail["summary"] += " The log goes further back."
        return trail

    def _shows(self, caller: Caller, record: Record) -> bool:
        person, table = record.get("person", ""), record.get("table")
        if record["desk"] != "gate":
            return self._gate.sees(caller, record["desk"], person)
        if table == RULES and record["value"]:
            desk = self._gate.rules.desk_of_kind.get(record["value"]["kind"], "")
            if not self._gate.reaches(caller, desk):
                return False
        if table == SETTINGS:
            return person in ("", caller.person)
        everyones = table == RULES and not person
        return everyones or person == caller.person or "owner" in caller.roles


def _readable(record: Record) -> Record:
    record |= {name: iso(record[name]) for name in ("at", "expires_at") if name in record}
    if "minor" in record:
        record["amount"] = Money(record.pop("minor"), record["currency"]).text
    return record
