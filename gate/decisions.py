"""Who may answer a decision. Duties are separated between people, not between credentials."""

from collections.abc import Mapping, Sequence

from gate.callers import Caller
from gate.operations import Operation


def unfilled(approvers: Sequence[str], approvals: Mapping[str, Sequence[str]]) -> list[str]:
    """The roles still to accept, when each person who has accepted fills at most one."""
    if not approvers:
        return []
    role, *others = approvers
    outcomes = [[role, *unfilled(others, approvals)]]
    for person, held in approvals.items():
        if role in held:
            rest = {name: roles for name, roles in approvals.items() if name != person}
            outcomes.append(unfilled(others, rest))
    return min(outcomes, key=len)


def with_approval(operation: Operation, caller: Caller) -> dict[str, list[str]]:
    return {**operation.approvals, caller.person: sorted(caller.roles)}


def bar(operation: Operation, caller: Caller, accepting: bool, self_approval: bool) -> str | None:
    """Why this person may not give this answer, or None if they may."""
    approvers, own = operation.verdict.approvers, caller.person == operation.person
    if not approvers:
        return None if own else "Only the person who asked can answer this."
    if not accepting and (own or not caller.roles.isdisjoint(approvers)):
        return None
    waiting = unfilled(approvers, operation.approvals)
    if len(unfilled(approvers, with_approval(operation, caller))) >= len(waiting):
        if caller.person in operation.approvals:
            return f"You have approved this already. It waits for {titles(waiting)}."
        return f"This waits for {titles(waiting)}."
    if own and not (self_approval or operation.demo):
        return f"You asked for this, so someone else must approve it as {titles(waiting)}."
    return None


def titles(roles: Sequence[str]) -> str:
    return " and ".join("the CFO" if role == "cfo" else f"the {role}" for role in roles)
