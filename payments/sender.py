"""Sends a confirmed payment.

Each attempt's vendor and reference are on disk before its request leaves. Another vendor is tried
only when the last one provably took no money. Anything less than proof ends in `unknown`.
"""

import contextlib
import logging
import re
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from gate.operations import Operation, first_seq
from gate.road import Gate
from payments.payment import MOVES, Order, Spawn
from payments.registry import Choice, Registry
from payments.vault import Vault
from payments.vendors.vendor import Outcome, Proof
from storage import Unwritable

LAGOS_SECONDS = 3600  # ahead of UTC, all year
REFERENCE = re.compile(r"[0-9]{12}r([0-9]{1,15})x[0-9a-f]{12}")

EVENTS: Mapping[Proof, str] = {
    "delivered": "delivered",
    "not_sent": "turned_down",
    "vendor_fault": "turned_down",
    "refused": "failed",
    "reversed": "reversed",
}  # and any other outcome is `lost`


class Sender:
    def __init__(self, gate: Gate, registry: Registry, vault: Vault, spawn: Spawn) -> None:
        self._gate, self._registry, self._vault, self._spawn = gate, registry, vault, spawn

    def start(self, payment: Operation) -> None:
        self._spawn(partial(self._run, payment))

    def _run(self, payment: Operation) -> None:
        # With the log unwritable it stays `sending`, which the next start turns into `unknown`.
        with contextlib.suppress(Unwritable):
            try:
                self._send(payment)
            except Exception as error:
                if not isinstance(error, Unwritable):
                    logging.getLogger("remit").exception("An attempt at %s failed", payment.id)
                words = "Remit could not keep its answer"
                advance(self._gate, payment.id, "lost", {"proof": "unclear", "words": words})

    def _send(self, payment: Operation) -> None:
        order = self._vault.order(payment)
        tried: list[str] = []
        while order and (choice := self._registry.choose(order, payment.demo, tried)):
            if self._attempt(payment, order, choice) != "turned_down":
                return
            tried.append(choice.vendor.name)
        why = "No vendor serves it now" if order else "Its details are no longer kept"
        advance(self._gate, payment.id, "failed", {} if tried else {"words": why})

    def _attempt(self, payment: Operation, order: Order, choice: Choice) -> str:
        vendor, reference = choice.vendor, self._reference(payment)
        attempt = {
            "vendor": vendor.name,
            "vendor_kind": vendor.options.kind,
            "why": choice.why,
            "reference": reference,
            "sent_at": self._gate.log.now(),
        }
        if not advance(self._gate, payment.id, "attempted", attempt):
            return "orphaned"  # another server took this one for dead
        outcome = vendor.send(order, reference)
        self._registry.report(vendor, outcome)
        event, detail = EVENTS.get(outcome.proof, "lost"), evidence(self._vault, outcome)
        if event == "turned_down":
            detail["reference"] = ""  # none is outstanding
        return event if advance(self._gate, payment.id, event, detail) else "orphaned"

    def _reference(self, payment: Operation) -> str:
        """VTpass wants today's date in Lagos first, so it is minted at the time of sending."""
        minute = time.strftime("%Y%m%d%H%M", time.gmtime(self._gate.log.now() + LAGOS_SECONDS))
        return f"{minute}r{first_seq(payment.id)}x{self._gate.random(6).hex()}"


def evidence(vault: Vault, outcome: Outcome) -> dict[str, Any]:
    """What the log keeps of a vendor's answer. A meter token is stored privately first."""
    detail: dict[str, Any] = {"proof": outcome.proof, "words": outcome.words}
    if outcome.token:
        detail["token_item"] = vault.keep({"token": outcome.token})
    if outcome.fee:
        detail["fee_charged"] = outcome.fee.minor
    if outcome.proof in ("pending", "stuck"):
        detail["acknowledged"] = True
    return detail


def advance(gate: Gate, id: str, event: str, detail: Mapping[str, Any]) -> bool:
    """Make a move unless the payment has since gone where that move does not apply."""

    def step() -> bool:
        possible = (gate.operation(id).status, event) in MOVES
        return possible and bool(gate.move(id, event, detail=detail))

    return gate.log.write(step)
