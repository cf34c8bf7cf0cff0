"""The gate's own tools, and the guard that stands before every tool of every desk."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Annotated, Any, NotRequired, TypedDict, TypeVar

from audit import Record
from gate import decisions
from gate.callers import ROLES, Caller
from gate.desk import Desk, Notice, Setting
from gate.operations import Operation, first_seq, iso
from gate.road import Answer, Gate
from gate.settings import RULES, SETTINGS
from money import Money
from policy import Rule
from protocol.catalog import Effect, ToolError, tool, unchanging
from protocol.schema import Invalid, plain
from storage import Unwritable

T = TypeVar("T")
PAGE_RECORDS_MAX = 500
SCAN_RECORDS_MAX = 5_000
LISTED_DECISIONS_MAX = 50

SETTINGS_OF_THE_GATE = (
    Setting("self_approval", bool, False, "Whoever asked for something may also approve it."),
    Setting("language", str, "en", "The language that you are spoken to in.", "agent"),
    Setting("zone", str, "UTC", "Your time zone, such as Africa/Lagos.", "person"),
)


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


class CurrentSettings(TypedDict):
    summary: str
    person: str
    roles: list[str]
    agent: bool
    desks: dict[str, str]
    rules: list[dict[str, Any]]
    settings: dict[str, Any]


class Updated(TypedDict):
    summary: str
    status: str
    changed: list[str]
    receipt: str


def open_desk(gate: Gate) -> Desk:
    return Desk("gate", frozenset(ROLES), offers=[GateTools(gate)], settings=SETTINGS_OF_THE_GATE)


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
        raise ToolError(f"That was not recorded, and nothing acted on it: {error}.") from None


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
    title, rows, card, tool = gate.describe(operation)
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
        self._shown: tuple[int, dict[Caller, CurrentSettings]] = (0, {})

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
        opening = "Demo only, nothing real happened: your" if operation.demo else "Your"
        return {"summary": f"{opening} answer is recorded, and {outcome}.", **result}

    @tool("read")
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

    @tool("read")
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

    @tool("read")
    def get_settings(self, caller: Caller) -> CurrentSettings:
        """Who you are acting as, the rules and limits in force, and the settings."""
        seq = self._gate.log.state.tables_seq
        if self._shown[0] != seq:
            self._shown = (seq, {})
        shown = self._shown[1]
        return shown.get(caller) or shown.setdefault(caller, unchanging(self._settings(caller)))

    @tool("propose", idempotent=True)
    def update_settings(
        self,
        caller: Caller,
        limits: Annotated[dict[str, Decimal] | None, "New limits, by rule id"] = None,
        rules: Annotated[list[Rule] | None, "Rules to add or replace whole"] = None,
        settings: Annotated[dict[str, Any] | None, "New values, by setting name"] = None,
    ) -> Updated:
        """Change limits, rules or settings. An assistant can only tighten a limit."""
        gate, link = self._gate, f"{self._gate.url}/settings"
        if not (limits or rules or settings):
            raise ToolError("Give limits, rules or settings to change.")

        def step() -> Updated:
            # Everything is checked before anything is logged, so a request is all or nothing.
            new = [gate.settings.with_limit(caller, *limit) for limit in (limits or {}).items()]
            new += rules or ()
            for rule in new:
                gate.settings.allow_change(caller, rule, link)
                gate.admit(caller, gate.settings.desk_of_kind[rule.kind], "propose")
            values = [
                gate.settings.checked(caller, *item, link) for item in (settings or {}).items()
            ]
            for rule in new:
                gate.settings.put(caller, rule)
            for setting, value in values:
                gate.settings.set(caller, setting, value)
            changed = [*(rule.id for rule in new), *(settings or ())]
            summary = f"That is changed. {new[0].words}" if len(new) == 1 else "That is changed."
            receipt = str(gate.log.state.head)
            return Updated(summary=summary, status="changed", changed=changed, receipt=receipt)

        return gate.log.write(step)

    def _settings(self, caller: Caller) -> CurrentSettings:
        gate = self._gate
        rules = [rule for rule in gate.settings.rules().values() if self._shows_rule(caller, rule)]
        limits = sum(rule.enabled and rule.limit is not None for rule in rules)
        who = f"{caller.person}'s assistant" if caller.agent else caller.person
        return {
            "summary": f"You are acting as {who}, under {limits} limit{'s' * (limits != 1)}.",
            "person": caller.person,
            "roles": sorted(caller.roles),
            "agent": caller.agent,
            "desks": {
                name: "demo" if desk.demo else "real"
                for name, desk in gate.desks.items()
                if name != "gate" and gate.reaches(caller, name)
            },
            "rules": [plain(rule) for rule in rules],
            "settings": {
                name: plain(gate.settings.get(name, caller.person))
                for name, (desk, _) in gate.settings.declared.items()
                if gate.reaches(caller, desk)
            },
        }

    def _shows_rule(self, caller: Caller, rule: Rule) -> bool:
        theirs = caller.person in rule.when.get("person", (caller.person,))
        desk = self._gate.settings.desk_of_kind.get(rule.kind, "")
        return self._gate.reaches(caller, desk) and (theirs or "owner" in caller.roles)

    def _shows(self, caller: Caller, record: Record) -> bool:
        person, table = record.get("person", ""), record.get("table")
        if record["desk"] != "gate":
            return self._gate.sees(caller, record["desk"], person)
        if table == RULES and record["value"]:
            desk = self._gate.settings.desk_of_kind.get(record["value"]["kind"], "")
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
