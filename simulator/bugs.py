"""Real mistakes, planted one at a time in the running product to show that the judge sees them."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from unittest.mock import patch

from books.close import Close
from gate import decisions
from gate.log import Log
from gate.road import Gate
from gate.totals import Tally, Totals
from payments import reconciler, sender
from payments.teller import Teller
from storage.logfile import LogFile

Plant = Callable[[], AbstractContextManager[Any]]
BUGS: dict[str, Plant] = {}


def instead_of(owner: object, name: str) -> Callable[[Callable[..., Any]], None]:
    """The bug replaces a function, and is given the right one as its first argument."""

    def declare(bug: Callable[..., Any]) -> None:
        def plant() -> AbstractContextManager[Any]:
            right = getattr(owner, name)
            return patch.object(owner, name, lambda *given, **named: bug(right, *given, **named))

        BUGS[bug.__name__.replace("_", "-")] = plant

    return declare


BUGS["fail-over-after-a-timeout"] = lambda: patch.dict(sender.EVENTS, unclear="turned_down")


@instead_of(LogFile, "_write")
def skip_the_fsync(right: Any, file: LogFile, content: bytes) -> None:
    os.write(file._file.fileno(), content)


@instead_of(Log, "afterwards")
def act_before_the_disk(right: Any, log: Log, effect: Callable[[], None]) -> None:
    effect()


@instead_of(reconciler.Reconciler, "_ask")
def retry_an_unknown(right: Any, self: reconciler.Reconciler, payment: Any) -> Any:
    outcome, vendor = right(self, payment), self._registry.holding(payment)
    if outcome.proof == "missing" and vendor and (order := self._vault.order(payment)):
        return vendor.send(order, payment.detail["reference"])
    return outcome


@instead_of(reconciler, "conclude")
def believe_not_found(right: Any, payment: Any, outcome: Any, now: int) -> Any:
    missing = outcome.proof == "missing" and payment.status == "unknown"
    return ("failed", {}) if missing else right(payment, outcome, now)


@instead_of(Tally, "counts")
def forget_pending_totals(right: Any, tally: Tally, operation: Any, terms: Any) -> Any:
    return operation.status != "pending" and right(tally, operation, terms)


@instead_of(Totals, "restore")
def lose_totals_in_a_snapshot(right: Any, totals: Totals, saved: list[Any]) -> None:
    right(totals, [[rule, sums, {}] for rule, sums, _ in saved])


@instead_of(Teller, "_submit")
def decide_outside_the_lock(right: Any, teller: Teller, *given: Any) -> Any:
    (caller, demo, _, order, detail), gate = given, teller._gate
    if detail is None:
        return right(teller, *given)
    verdict = gate.preview(caller, teller._commitment(order), demo=demo)

    def step() -> Any:
        with patch.object(gate, "_judge", lambda *_: verdict):
            return right(teller, *given)

    return gate.log.write(step)


@instead_of(Gate, "answer")
def reuse_a_decision(
    right: Any, gate: Gate, caller: Any, id: str, *given: Any, **named: Any
) -> Any:
    operation = gate.find(caller, id)
    if operation.status == "succeeded" and (act := gate._life(operation).act):
        with patch.dict(gate._life(operation).moves, {("succeeded", "attempted"): "sending"}):
            act(operation)
    return right(gate, caller, id, *given, **named)


@instead_of(Gate, "admit")
def let_an_agent_approve(right: Any, gate: Gate, caller: Any, *given: Any) -> None:
    right(gate, caller._replace(agent=False), *given)


@instead_of(Gate, "_judge")
def skip_the_second_check(right: Any, gate: Gate, *given: Any) -> Any:
    return given[3].verdict if given[3:] else right(gate, *given)


@instead_of(Gate, "expire")
def never_expire(right: Any, gate: Gate) -> None:
    return None


@instead_of(Gate, "_twin")
def miss_a_repeat(right: Any, gate: Gate, digest: str, repeat_of: str | None) -> Any:
    twin = right(gate, digest, repeat_of)
    return twin if twin and twin.phase == "open" else None


@instead_of(decisions, "bar")
def allow_self_approval(right: Any, operation: Any, caller: Any, accepting: bool, _: bool) -> Any:
    return right(operation, caller, accepting, True)


@instead_of(Close, "is_locked")
def leave_the_last_locked_month_open(right: Any, close: Close, period: str) -> bool:
    return period < close.locked_through()
