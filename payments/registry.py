"""Which vendors there are, what each serves, and the order in which to try them."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gate.operations import Operation
from money import Money
from payments.payment import Order
from payments.vendors.paystack import Paystack
from payments.vendors.reloadly import Reloadly
from payments.vendors.vendor import Fetch, Options, Outcome, Vendor
from payments.vendors.vtpass import VTpass
from protocol.schema import Invalid

ADAPTERS: Mapping[str, type[Vendor]] = {
    "vtpass": VTpass,
    "reloadly": Reloadly,
    "paystack": Paystack,
}
# After this many faults in a row a vendor goes to the back of the line for a while.
FAULTS_MAX, REST_SECONDS = 3, 60


@dataclass(frozen=True)
class Section:
    """The `[payments]` table."""

    vendors: Mapping[str, Options] = field(default_factory=dict)


class Choice(NamedTuple):
    vendor: Vendor
    why: str


def open_vendors(
    section: Section, environment: Mapping[str, str], fetch: Fetch, now: Callable[[], float]
) -> list[Vendor]:
    vendors = []
    for name, options in section.vendors.items():
        vendor = ADAPTERS[options.kind](name, options, environment, fetch, now)
        if unserved := set(options.bounds) - set(vendor.bounds):
            raise Invalid(f"payments.vendors.{name}: {options.kind} has no {min(unserved)}.")
        if options.sandbox and vendor.is_live():
            raise Invalid(f"payments.vendors.{name} says sandbox, but its URL or key is live.")
        vendors.append(vendor)
    return vendors


class Registry:
    def __init__(self, vendors: Sequence[Vendor], now: Callable[[], float]) -> None:
        self.vendors = {v.name: v for v in sorted(vendors, key=lambda v: v.options.priority)}
        self._now = now
        self._faults: dict[str, tuple[int, float]] = {}  # in a row, and when the last was
        self._lock = threading.Lock()

    def serving(self, capability: str) -> list[Vendor]:
        """By priority. Where any is live the sandboxes are left out, so the two never mix."""
        able = [vendor for vendor in self.vendors.values() if capability in vendor.bounds]
        return [vendor for vendor in able if not vendor.sandbox] or able

    def is_current(self, payment: Operation) -> bool:
        """False for a demo payment once its capability is real, and the other way round."""
        vendors = self.serving(payment.commitment.terms["capability"])
        return not vendors or vendors[0].sandbox == payment.demo

    def all_sandboxes(self) -> bool:
        return all(vendor.sandbox for vendor in self.vendors.values())

    def bounds(self, capability: str) -> tuple[Money, Money]:
        ends = [end for vendor in self.serving(capability) for end in vendor.bounds[capability]]
        return min(ends), max(ends)

    def eligible(self, order: Order) -> list[Vendor]:
        return [
            vendor
            for vendor in self.serving(order.capability)
            if vendor.bounds[order.capability][0] <= order.amount
            and order.amount <= vendor.bounds[order.capability][1]
        ]

    def choose(self, order: Order, demo: bool, tried: Collection[str] = ()) -> Choice | None:
        """The next vendor to try: eligible, then healthy, then first by priority."""
        left = [v for v in self.eligible(order) if v.sandbox == demo and v.name not in tried]
        if not left:
            return None
        chosen = min(left, key=self._is_resting)
        if chosen is not left[0]:
            return Choice(chosen, f"{left[0].name} has been failing")
        if tried:
            return Choice(chosen, "it is next in line")
        first = "it is first in line" if left[1:] else "no other vendor serves this payment"
        return Choice(chosen, first)

    def report(self, vendor: Vendor, outcome: Outcome) -> None:
        """Health is only a hint about order, so it is not kept across a restart."""
        with self._lock:
            if outcome.proof in ("not_sent", "vendor_fault", "unclear"):
                faults = self._faults.get(vendor.name, (0, 0))[0]
                self._faults[vendor.name] = (faults + 1, self._now())
            else:
                self._faults.pop(vendor.name, None)

    def holding(self, payment: Operation) -> Vendor | None:
        """The vendor that a payment went to, unless the settings now give its name to another."""
        vendor = self.vendors.get(payment.detail.get("vendor", ""))
        recorded = (payment.detail.get("vendor_kind"), payment.demo)
        return vendor if vendor and (vendor.options.kind, vendor.sandbox) == recorded else None

    def _is_resting(self, vendor: Vendor) -> bool:
        faults, last = self._faults.get(vendor.name, (0, 0))
        return faults >= FAULTS_MAX and self._now() < last + REST_SECONDS
