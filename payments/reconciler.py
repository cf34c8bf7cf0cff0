"""Asks vendors what became of payments. It never sends one.

An unknown payment is looked up until evidence or a person settles it, and a paid one for a few
days more, in case it is reversed. The gap between lookups grows with the payment's age, which is
in the log, so a restart neither forgets a payment nor begins the backoff again.
"""

import contextlib
import heapq
import threading
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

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
DISCOVERED_AT_ONCE_MAX = 500  # each may be read from the disk, while other timers wait


@dataclass(slots=True)
class Watch:
    due: int
    asked_at: int = 0
    wanted_at: int = NEVER  # sooner than `due`, because of a webhook or a person's question


class Lane(NamedTuple):
    """Lanes are served in their order, so what is open goes first, and then what is asked for."""

    settled: bool
    routine: bool
    vendor: str


class Reconciler:
    def __init__(self, gate: Gate, registry: Registry, vault: Vault, spawn: Spawn) -> None:
        self._gate, self._registry, self._vault, self._spawn = gate, registry, vault, spawn
        self._watched: dict[str, Watch] = {}
        # Heaps of when to consider which payment. An entry whose watch has moved on is skipped.
        self._lanes: dict[Lane, list[tuple[int, str]]] = defaultdict(list)
        self._running: dict[str, str] = {}  # the vendor being asked, by payment
        self._seen: int | None = None  # how many of all payments `_discover` has passed
        self._ticked_at = 0
        self._lock = threading.Lock()

    def tick(self) -> None:
        if not self._gate.log.writable:
            return  # no answer could be recorded
        now = self._gate.log.now()
        if now < self._ticked_at:
            self._set_back(self._ticked_at - now)
        self._ticked_at = now
        self._discover(now)
        for lane in sorted(self._lanes):
            while id := self._next_due(lane, now):
                try:
                    payment = self._gate.operation(id)
                except Exception:  # the log could not be read, and the next tick tries again
                    with self._lock:
                        heapq.heappush(self._lanes[lane], (now + 1, id))
                    raise
                self._consider(payment, now)

    def hurry(self, payment: Operation, seconds_apart: int = GAP_SECONDS_MIN) -> None:
        """Look a payment up soon. However often this is called, a vendor is asked at a set pace."""
        with self._lock:
            watch = self._watch(payment, self._gate.log.now())
            soon = (watch.asked_at or payment.detail.get("sent_at", 0)) + seconds_apart
            if soon < watch.wanted_at:
                watch.wanted_at = soon
                self._book(payment, soon)

    def notified(self, vendor: str, webhook: str) -> None:
        """A webhook is believed about nothing but which payment to look up."""
        log, found = self._gate.log, REFERENCE.search(webhook.lower())
        if found and 0 < int(found[1]) <= log.state.head.seq:
            id = log.record(int(found[1]))[1].get("id", "")
            detail = self._gate.operation(id).detail if id else {}
            if (detail.get("vendor"), detail.get("reference")) == (vendor, found[0]):
                self.hurry(self._gate.operation(id))

    def _set_back(self, seconds: int) -> None:
        """The clock was set back, which must not make any wait longer."""
        with self._lock:
            for watch in self._watched.values():
                watch.due, watch.wanted_at = watch.due - seconds, watch.wanted_at - seconds
                watch.asked_at = max(watch.asked_at - seconds, 0)
            for booked in self._lanes.values():
                booked[:] = [(at - seconds, id) for at, id in booked]

    def _discover(self, now: int) -> None:
        """Watch what is open or new. After a start, the last few days are read a part at a time."""
        firsts, read = self._gate.log.state.firsts(KIND), self._gate.starting_at
        if self._seen is None:
            self._seen = bisect_left(firsts, now - WATCH_SECONDS, key=lambda first: read(first).at)
        new = [*map(read, firsts[self._seen : self._seen + DISCOVERED_AT_ONCE_MAX])]
        self._seen += len(new)
        with self._lock:
            for payment in self._gate.open_operations(KIND) + new:
                self._watch(payment, now)

    def _watch(self, payment: Operation, now: int) -> Watch:
        if payment.id not in self._watched:
            # A settled payment is in no hurry, so a start does not ask about all of them at once.
            due = now if payment.phase == "open" else now + _gap(payment, now) // 3
            self._watched[payment.id] = Watch(due)
            self._book(payment, due)
        return self._watched[payment.id]

    def _book(self, payment: Operation, at: int) -> None:
        routine = at < self._watched[payment.id].wanted_at
        lane = Lane(payment.phase != "open", routine, payment.detail.get("vendor", ""))
        heapq.heappush(self._lanes[lane], (at, payment.id))

    def _next_due(self, lane: Lane, now: int) -> str | None:
        with self._lock:
            booked = self._lanes[lane]
            while booked and booked[0][0] <= now and not self._is_busy(lane.vendor):
                id = heapq.heappop(booked)[1]
                if (watch := self._watched.get(id)) and min(watch.due, watch.wanted_at) <= now:
                    return id
        return None

    def _consider(self, payment: Operation, now: int) -> None:
        with self._lock:
            vendor, watch = payment.detail.get("vendor", ""), self._watched[payment.id]
            wanted = watch.wanted_at <= now
            if payment.status in ("pending", "sending") or payment.id in self._running:
                return self._book(payment, now + 1)
            if payment.status != "unknown":
                may_change = payment.status == "succeeded" or payment.detail.get("presumed")
                if not may_change or (now > payment.moved_at + WATCH_SECONDS and not wanted):
                    del self._watched[payment.id]
                    return
                if 0 <= now - payment.moved_at < SETTLED_GAP_SECONDS_MIN and not wanted:
                    return self._book(payment, payment.moved_at + SETTLED_GAP_SECONDS_MIN)
            if self._is_busy(vendor):  # it was booked before it had this vendor
                return self._book(payment, now + 1)
            self._running[payment.id] = vendor
            watch.asked_at, watch.due, watch.wanted_at = now, now + _gap(payment, now), NEVER
            self._book(payment, watch.due)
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
