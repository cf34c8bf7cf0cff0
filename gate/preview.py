"""How past requests would have been decided under other rules. Nothing is recorded."""

from collections.abc import Iterable, Sequence

import policy
from gate.cases import case_of
from gate.operations import Operation
from gate.totals import Totals
from policy import Rule, Verdict

PREVIEWED_OPERATIONS_MAX = 200


def verdicts(operations: Iterable[Operation], rules: Sequence[Rule]) -> list[Verdict]:
    """Decide the operations again, oldest first, each against the totals of those before it."""
    totals, found = Totals(lambda kind: ()), []
    for operation in operations:
        commitment = operation.commitment
        facing = totals.facing(case_of(commitment, operation.demo), rules, operation.at)
        verdict = policy.decide(commitment, rules, facing)
        # What a person declined, or a vendor failed, would have been freed under any rules.
        stands = operation.phase != "freed" or operation.status == "refused"
        if stands and verdict.outcome != "deny":
            kept = operation._replace(verdict=verdict, phase="kept", kept_at=operation.at)
            totals.update(None, kept)
        found.append(verdict)
    return found
