"""The calls desk's operations, each as a table.

An errand is a draft until its mandate, a decision of its own, is accepted. In a call, each line
that proposes something is an offer, and each request that only the person can meet a disclosure.
"""

from collections.abc import Callable

from calls.moves import ENDINGS
from gate.operations import opening_moves
from gate.road import Gate
from policy import Commitment, Outcome, Rule

MANDATE_SECONDS = 3_600
QUESTION_SECONDS = 120
AWAITING = ("waiting", "voicemail")  # a callback
OUTCOMES = frozenset(ending.status for ending in ENDINGS.values())

ERRAND_MOVES = {
    ("new", "allow"): "draft",
    ("new", "ask"): "refused",
    ("new", "deny"): "refused",
    ("draft", "replaced"): "replaced",
    ("draft", "cancelled"): "cancelled",
    ("draft", "lapsed"): "expired",
    ("draft", "started"): "calling",
    ("calling", "noted"): "calling",
    ("calling", "orphaned"): "unknown",
    ("calling", "joined"): "replaced",  # an unknown caller turned out to be a callback
    **{("calling", outcome): outcome for outcome in OUTCOMES},
    **{(status, "resumed"): "calling" for status in AWAITING},
    **{(status, "cancelled"): "cancelled" for status in AWAITING},
    **{(status, "lapsed"): "unresolved" for status in AWAITING},
}
MANDATE_MOVES = opening_moves("confirmed")
OFFER_MOVES = {
    **opening_moves("agreed"),  # on disk, and not yet said
    ("pending", "countered"): "countered",
    ("agreed", "spoken"): "spoken",
    ("agreed", "cancelled"): "unspoken",
    ("agreed", "interrupted"): "partly_spoken",  # and so possibly binding
    ("agreed", "orphaned"): "unknown",
    ("partly_spoken", "spoken"): "spoken",
}
BINDING = frozenset({"spoken", "partly_spoken", "unknown"})
DISCLOSURE_MOVES = opening_moves("allowed")  # no counter: its text would enter the log


def move_if_able(gate: Gate, id: str, event: str, detail: dict[str, str] | None = None) -> None:
    """Make a move, if the operation is still where that move starts."""
    tables = {"errand": ERRAND_MOVES, "mandate": MANDATE_MOVES, "disclosure": DISCLOSURE_MOVES}

    def step() -> None:
        operation = gate.operation(id)
        if (operation.status, event) in tables.get(operation.commitment.kind, OFFER_MOVES):
            gate.move(id, event, detail=detail)

    gate.log.write(step)


def always(kind: str, verdict: Outcome, reason: str) -> Callable[[Commitment], list[Rule]]:
    """A rule that no setting can change."""
    rules = [Rule(f"calls.{kind}", kind, verdict, reason)]
    return lambda commitment: rules
