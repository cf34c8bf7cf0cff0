"""Real mistakes, planted one at a time in the running product to show that the judge sees them."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any, get_args
from unittest.mock import patch

from books.close import Close
from calls import conversation, line, moves
from calls import desk as calls_desk
from calls.clerk import Clerk
from calls.deal import Deal
from calls.mandate import Fact, Mandate
from calls.standing import Standing
from calls.switchboard import Call, Switchboard
from gate import decisions, totals
from gate.callers import SERVER
from gate.log import Log
from gate.road import Gate
from gate.totals import Totals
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


@instead_of(totals, "count")
def forget_pending_totals(right: Any, operation: Any, *given: Any) -> None:
    if operation.status != "pending":
        right(operation, *given)


@instead_of(Totals, "restore")
def lose_totals_in_a_snapshot(right: Any, kept: Totals, saved: list[Any]) -> None:
    right(kept, [[rule, sums, []] for rule, sums, _ in saved])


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
    return given[1].verdict if given[1:] else right(gate, *given)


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


# On the phone

BUGS["take-silence-for-a-yes"] = lambda: patch.dict(conversation.ANSWERS, expired="accepted")
BUGS["wait-for-ever-on-a-lost-dial"] = lambda: patch.dict(moves.QUIET_SECONDS, unknown=10**9)


@instead_of(calls_desk, "always")
def dial_unconfirmed(right: Any, kind: str, verdict: str, reason: str) -> Any:
    return right(kind, "allow" if kind == "mandate" else verdict, reason)


@instead_of(Switchboard, "post")
def redial_when_unsure(right: Any, board: Switchboard, call: Call, event: Any) -> None:
    if isinstance(event, line.Unknown):
        mandate, number = call.brief.mandate, call.brief.number
        dial = line.Dial(call.errand.id, SERVER, mandate.company, number, mandate.language, 600)
        call.conversation.line = board.dialler.dial(dial, partial(board.post, call))
    right(board, call, event)


@instead_of(Clerk, "offer")
def agree_before_the_disk(right: Any, *given: Any) -> Any:
    with patch.object(LogFile, "sync", lambda *_: None):
        return right(*given)


@instead_of(Deal, "_cost")
def forget_what_a_call_has_cost(right: Any, deal: Deal, ruling: Any) -> int:
    return 0


@instead_of(Standing, "add")
def forget_a_refused_fee(right: Any, standing: Standing, named: Any) -> None:
    return None


@instead_of(Deal, "__init__")
def ask_about_red_lines(right: Any, deal: Deal, mandate: Mandate, *given: Any) -> None:
    right(deal, replace(mandate, red_lines=()), *given)


@instead_of(Deal, "__init__")
def share_every_fact(right: Any, deal: Deal, mandate: Mandate, *given: Any) -> None:
    right(deal, replace(mandate, share=get_args(Fact)), *given)
