"""An operation is one request to commit to something, and what has become of it."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from audit import Head, Record
from money import Money
from policy import Commitment, Rule, Verdict

# Open operations hold their amount and kept ones have spent it. Freed ones count for nothing.
Phase = Literal["open", "kept", "freed"]
Moves = Mapping[tuple[str, str], str]
DEMO = "Demo only, nothing real happened: "  # how every answer about a demo write starts


class Operation(NamedTuple):
    id: str
    desk: str
    commitment: Commitment
    digest: str  # of the exact terms
    demo: bool
    credential: str
    at: int  # seconds since 1970, UTC, like every time here
    verdict: Verdict
    status: str
    phase: Phase
    moved_at: int
    receipt: str  # of its latest record
    detail: Mapping[str, Any]  # the desk's own facts; policy never reads them
    kept_at: int | None = None
    expires_at: int | None = None
    approvals: Mapping[str, list[str]] = {}  # who has accepted, and the roles that they held
    server: str = ""  # the server that made the latest attempt

    @property
    def person(self) -> str:
        return self.commitment.person


class Shown(NamedTuple):
    """An operation in a person's words."""

    title: str  # one speakable phrase, with numbers masked
    rows: Sequence[tuple[str, str]] = ()  # its exact terms, whole: only a person is shown these
    card: str | None = None  # the card that shows it best,
    tool: str | None = None  # and the tool that fills that card when given its `id`
    stop: str | None = None  # the tool that stops it once it is under way


class Lifecycle(NamedTuple):
    """A desk's table for one kind of operation. A move that is not in it is an error.

    A status with an `orphaned` move is an attempt in flight. The gate makes that move when the
    server that held the attempt has died.
    """

    kind: str
    prefix: str  # of its ids: lower-case letters
    moves: Moves
    open: frozenset[str]  # besides `pending`
    kept: frozenset[str]
    decision_seconds: int
    # Each of these also runs when a decision is answered, under the gate's lock, so it does no I/O.
    extra_rules: Callable[[Commitment], Iterable[Rule]] | None = None
    objection: Callable[[Commitment], str | None] | None = (
        None  # a reason to refuse, such as a lock
    )
    # Runs once the move to the allowed status is on disk. Slow work belongs on its own thread.
    act: Callable[[Operation], None] | None = None

    describe: Callable[[Operation], Shown] = lambda operation: Shown(
        f"{operation.commitment.amount} for {operation.commitment.counterparty}"
    )

    terms: Collection[str] | None = None  # that rules may name, so that a misspelt one is refused
    # The id of another operation whose decision stands for this one's, and has the same terms.
    decision: Callable[[Operation], str | None] = lambda operation: None

    def phase(self, status: str) -> Phase:
        if status == "pending" or status in self.open:
            return "open"
        return "kept" if status in self.kept else "freed"


def opening_moves(allowed: str) -> Moves:
    """The moves that every lifecycle starts with. `allowed` is where a yes leads."""
    return {
        ("new", "allow"): allowed,
        ("new", "ask"): "pending",
        ("new", "deny"): "refused",
        ("pending", "accepted"): allowed,
        ("pending", "countersigned"): "pending",
        ("pending", "declined"): "declined",
        ("pending", "cancelled"): "declined",
        ("pending", "expired"): "expired",
        ("pending", "refused"): "refused",
    }


def first_seq(operation_id: str) -> int:
    """An id is `prefix_seq_secret`, so it says where in the log its story starts."""
    parts = operation_id.split("_")
    return int(parts[1]) if len(parts) == 3 and parts[1].isdecimal() and len(parts[1]) < 20 else 0


def proposed(head: Head, record: Record) -> Operation:
    at, phase = record["at"], record["phase"]
    amount = Money(record["minor"], record["currency"])
    return Operation(
        record["id"],
        record["desk"],
        Commitment(
            record["kind"], amount, record["counterparty"], record["terms"], record["person"]
        ),
        record["digest"],
        record["demo"],
        record["credential"],
        at,
        _verdict(record),
        record["status"],
        phase,
        at,
        str(head),
        record.get("detail", {}),
        at if phase == "kept" else None,
        record.get("expires_at"),
        {},
        record.get("server", ""),
    )


def moved(operation: Operation, head: Head, record: Record) -> Operation:
    at, phase = record["at"], record["phase"]
    return operation._replace(
        verdict=_verdict(record) if "verdict" in record else operation.verdict,
        status=record["status"],
        phase=phase,
        moved_at=at,
        receipt=str(head),
        detail={**operation.detail, **record.get("detail", {})},
        kept_at=at if phase == "kept" and operation.kept_at is None else operation.kept_at,
        approvals=record.get("approvals", operation.approvals),
        server=record.get("server", operation.server),
    )


def _verdict(record: Record) -> Verdict:
    approvers = tuple(record.get("approvers", ()))
    return Verdict(record["verdict"], tuple(record["rules"]), tuple(record["reasons"]), approvers)


def iso(at: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))
