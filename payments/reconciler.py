"""Asks vendors what became of payments. It never sends one.

An unknown payment is looked up until evidence or a person settles it, and a paid one for a few
days more, in case it is reversed. The gap between lookups grows with the payment's age, which is
in the log, so a restart neither forgets a payment nor begins the backoff again.
"""

import contextlib
import threading
from dataclasses import dataclass
from functools import partial
from typing import Any

from gate.operations import Operation
from gate.road import Gate
from gate.state import NEVER
from payments.payment import KIND, Spawn
from payments.registry import Registry
from payments.sender import REFERENCE, advance, evidence
from payments.vault import Vault
from payments.vendors.vendor import Outcome
from storage import Unwritable

GAP_SECONDS_MIN, GAP_SECONDS_MAX = 2, 3600
SETTLED_GAP_SECONDS_MIN, SETTLED_GAP_SECONDS_MAX = 10, 86_400
FLAG_SECONDS = 15 * 60  # unknown for this long, it needs a person
# "Not found" may mean "still on its way". It counts only this long after sending, and then only
# when the vendor says so again, this much later.
GRACE_SECONDS, REPEAT_SECONDS = 2 * 3600, 30 * 60
WATCH_SECONDS = 3 * 86_400
LOOKUPS_AT_ONCE_MAX = 4  # for each vendor, so that a hung one holds up no other


@dataclass
class Watch:
    due: int
    asked_at: int = 0
    wanted_at: int = NEVER  # sooner than `due`, because of a webhook or a person's question
    queued_for: str = ""  # the vendor that was too busy to be asked


class Reconciler:
    def __init__(self, gate: Gate, registry: Registry, vault: Vault, spawn: Spawn) -> None:
        self._gate, self._registry, self._vault, self._spawn = gate, registry, vault, spawn
        self._watched: dict[str, Watch] = {}
        self._running: dict[str, str] = {}  # the vendor being asked, by payment
        self._newest = ""  # the last payment that `_discover` has seen
        self._lock = threading.Lock()

    def tick(self) -> None:
        if not self._gate.log.writable:
            return  # no answer could be recorded
        now = self._gate.log.now()
        self._discover(now)
        for id, watch in self._watched.copy().items():
            clock_went_back = now < watch.asked_at
            is_due = min(watch.due, watch.wanted_at) <= now or clock_went_back
            if is_due and not self._is_busy(watch.queued_for):  # reading it may take the disk
                self._consider(self._gate.operation(id), watch, now)

    def hurry(self, payment: Operation, seconds_apart: int = GAP_SECONDS_MIN) -> None:
        """Look a payment up soon. However often this is called, a vendor is asked at a set pace."""
        with self._lock:
            watch = self._watch(payment, self._gate.log.now())
            last = watch.asked_at or payment.detail.get("sent_at", 0)
            watch.wanted_at = min(watch.wanted_at, last + seconds_apart)

    def notified(self, vendor: str, webhook: str) -> None:
        """A webhook is believed about nothing but which payment to look up."""
        log, found = self._gate.log, REFERENCE.search(webhook.lower())
        if found and 0 < int(found[1]) <= log.state.head.seq:
            id = log.record(int(found[1]))[1].get("id", "")
            detail = self._gate.operation(id).detail if id else {}
            if (detail.get("vendor"), detail.get("reference")) == (vendor, found[0]):
                self.hurry(self._gate.operation(id))

    def _discover(self, now: int) -> None:
        """Watch what is open or new. Just after a start, that includes the last few days."""
        found = self._gate.open_operations(KIND)
        newest = ""
        for payment in self._gate.operations(KIND):
            newest = newest or payment.id
            if payment.id == self._newest or payment.at < now - WATCH_SECONDS:
                break
            found.append(payment)
        self._newest = newest
        with self._lock:
            for payment in found:
                self._watch(payment, now)

    def _watch(self, payment: Operation, now: int) -> Watch:
        # A settled payment is in no hurry, so a start does not ask about all of them at once.
        wait = 0 if payment.phase == "open" else _gap(payment, now) // 3
        return self._watched.setdefault(payment.id, Watch(now + wait))

    def _consider(self, payment: Operation, watch: Watch, now: int) -> None:
        vendor, wanted = payment.detail.get("vendor", ""), watch.wanted_at <= now
        with self._lock:
            if payment.status in ("pending", "sending") or payment.id in self._running:
                return
            if payment.status != "unknown":
                may_change = payment.status == "succeeded" or payment.detail.get("presumed")
                if not may_change or (now > payment.moved_at + WATCH_SECONDS and not wanted):
                    del self._watched[payment.id]
                    return
                if 0 <= now - payment.moved_at < SETTLED_GAP_SECONDS_MIN and not wanted:
                    return
            if self._is_busy(vendor):
                watch.queued_for = vendor
                return
            self._running[payment.id] = vendor
            watch.asked_at, watch.due, watch.wanted_at = now, now + _gap(payment, now), NEVER
        self._spawn(partial(self._reconcile, payment))

    def _is_busy(self, vendor: str) -> bool:
        return list(self._running.values()).count(vendor) >= LOOKUPS_AT_ONCE_MAX

    def _reconcile(self, payment: Operation) -> None:
        try:
            with contextlib.suppress(Unwritable):  # it is looked up again
                self._record(payment, self._ask(payment))
        finally:
            with self._lock:
                del self._running[payment.id]

    def _ask(self, payment: Operation) -> Outcome:
        if not payment.detail.get("reference"):
            return Outcome("not_sent", "Remit stopped while no vendor had it")
        vendor, order = self._registry.holding(payment), self._vault.order(payment)
        if not vendor:
            return Outcome("stuck", "it is no longer in the settings, so it cannot be asked")
        if not order:
            return Outcome("stuck", "the payment's details are no longer kept")
        return vendor.look_up(order, payment.detail["reference"])

    def _record(self, payment: Operation, outcome: Outcome) -> None:
        if "token_item" in payment.detail:
            outcome = outcome._replace(token="")
        detail = evidence(self._vault, outcome)

        def step() -> None:
            current, now = self._gate.operation(payment.id), self._gate.log.now()
            if current.receipt == payment.receipt:
                if move := conclude(current, outcome, now):
                    advance(self._gate, payment.id, move[0], detail | move[1])
            else:  # it moved while the vendor was asked, so the answer may be stale
                self.hurry(current)

        self._gate.log.write(step)


def conclude(payment: Operation, outcome: Outcome, now: int) -> tuple[str, dict[str, Any]] | None:
    """The move that a lookup's outcome justifies, if any, with what to record besides it."""
    proof, detail = outcome.proof, payment.detail
    unpaid = proof in ("vendor_fault", "refused", "not_sent")
    if payment.status == "succeeded":
        if proof == "reversed" or (unpaid and proof != "not_sent"):
            return "reversed", {}
        return ("token_kept", {}) if outcome.token else None
    if proof == "delivered":
        return "delivered", {"presumed": False}
    if payment.status != "unknown":
        return None
    if unpaid or proof == "reversed":
        return "failed" if unpaid else "reversed", {}
    age = now - detail["sent_at"]
    if proof == "missing" and age >= GRACE_SECONDS and not detail.get("acknowledged"):
        if not detail.get("missing_at"):
            return "checked", {"missing_at": now}
        if now >= detail["missing_at"] + REPEAT_SECONDS:
            return "failed", {"presumed": True}
    if not detail.get("flagged") and (proof == "stuck" or age >= FLAG_SECONDS):
        return "flagged", {"flagged": True}
    # Each kind of answer is recorded once, so a long outage does not fill the log.
    heard = detail.get("heard", [])
    return None if proof in heard else ("checked", {"heard": [*heard, proof]})


def _gap(payment: Operation, now: int) -> int:
    if payment.status == "unknown":
        age = now - payment.detail.get("sent_at", payment.moved_at)
        return int(min(max(age // 2, GAP_SECONDS_MIN), GAP_SECONDS_MAX))
    return min(3 * max(now - payment.moved_at, SETTLED_GAP_SECONDS_MIN), SETTLED_GAP_SECONDS_MAX)
