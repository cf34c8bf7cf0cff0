"""Takes a request as far as a decision.

Policy is asked before any vendor hears of the recipient. Vendors are asked on other threads and
waited for only briefly, so a slow one never holds up the answer.
"""

import contextlib
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from gate.callers import Caller
from gate.road import Gate, Proposal
from payments import nigeria, orders
from payments.nigeria import Question
from payments.orders import UNPRICED, Asked
from payments.payment import KIND, UNSETTLED, Capability, Order, Plan, Spawn, said
from payments.registry import Registry
from payments.sender import advance
from payments.vault import Private, Vault
from payments.vendors.vendor import Holder, Unavailable, Vendor
from policy import Commitment
from protocol.catalog import ToolError
from storage import Unwritable

T = TypeVar("T")
PATIENCE_SECONDS = 0.35  # for vendors, in all, within one tool call
PRICES_FRESH_SECONDS = 600
RECENT_PAYMENTS = 100


class PriceList(NamedTuple):
    asked_at: int
    plans: Future[list[Plan]]
    earlier: list[Plan]  # serves while the new one is on its way


class Teller:
    def __init__(self, gate: Gate, registry: Registry, vault: Vault, spawn: Spawn) -> None:
        self._gate, self._registry, self._vault, self._spawn = gate, registry, vault, spawn
        self._prices: dict[tuple[str, str], PriceList] = {}

    def propose(self, caller: Caller, asked: Asked, repeat_of: str | None = None) -> Proposal:
        deadline = time.monotonic() + PATIENCE_SECONDS
        demo = self._vendors(asked.capability)[0].sandbox
        saved = self._vault.recipient(caller.person, asked.recipient)
        order = orders.read(asked, saved)
        if memo := order.memo:
            order = order._replace(memo=self._gate.log.redactor.text(memo))
        submit = partial(self._submit, caller, demo, repeat_of)
        detail: dict[str, Any] = {}
        if orders.needs_plan(order):
            # With no amount there is nothing to decide until the plan has given one.
            if order.amount != UNPRICED:
                earlier = self._as_before(caller, order, asked.plan)
                if refused := submit(earlier, None):
                    return refused
            plans = self.plans(order.capability, order.provider, deadline)
            plan = orders.choose_plan(plans, asked.plan, order.amount)
            order = order._replace(product=plan.code, amount=plan.price)
            detail["plan"] = plan.name
        if refused := submit(order, None):
            return refused
        vendor = self._within_bounds(order)
        private = Private(number=order.number, memo=order.memo)
        if saved:
            private["saved_as"] = saved.name
        if asked.preference:
            private["preference"] = self._gate.log.redactor.text(asked.preference)
            detail["preference_noted"] = True
        late = self._name(vendor, order, private, deadline)
        detail |= {"fee": vendor.fee(order).minor, "order_item": self._vault.keep(private)}
        proposal = None
        try:
            proposal = submit(order, detail)
        finally:
            if not proposal or proposal.repeated:
                self._gate.items.delete(detail["order_item"])
        if proposal is None:
            raise RuntimeError("a request with its details is always recorded")
        if late and not proposal.repeated:
            late.add_done_callback(partial(self._named_late, proposal.operation.id, order))
        return proposal

    def plans(self, capability: Capability, provider: str, deadline: float = 0) -> list[Plan]:
        """A price list. It only guides the choice: the price is checked again before sending."""
        now, known = self._gate.log.now(), self._prices.get((capability, provider))
        if not known or not 0 <= now - known.asked_at < PRICES_FRESH_SECONDS:
            came = known and known.plans.done() and not known.plans.exception()
            earlier = known.plans.result() if known and came else []
            promised = self._started(partial(self._read_plans, capability, provider))
            known = self._prices[capability, provider] = PriceList(now, promised, earlier)
        try:
            return known.plans.result(_left(deadline or time.monotonic() + PATIENCE_SECONDS))
        except TimeoutError:
            if known.earlier:
                return known.earlier
            raise ToolError("The price list is on its way. Ask again in a moment.") from None
        except Unavailable as error:
            self._prices.pop((capability, provider), None)
            raise ToolError(f"No vendor has the prices just now: {error}.") from None

    def objection(self, commitment: Commitment) -> str | None:
        """Another memo, network or plan does not make an unsettled payment a different one."""
        for other in self._gate.open_operations(KIND):
            alike = other.status in UNSETTLED and _essence(other.commitment) == _essence(commitment)
            if alike and self._registry.is_current(other):
                return "A payment of that amount to that recipient is still unsettled."
        return None

    def _submit(
        self,
        caller: Caller,
        demo: bool,
        repeat_of: str | None,
        order: Order,
        detail: dict[str, Any] | None,
    ) -> Proposal | None:
        """Record the request. Without `detail`, do so only if policy would not let it through."""
        gate, commitment = self._gate, self._commitment(order)

        def step() -> Proposal | None:
            gate.expire()
            if detail is None and gate.preview(caller, commitment, demo=demo).outcome != "deny":
                return None
            names = [c["name"] for c in gate.people.credentials() if c["id"] == caller.credential]
            facts = {**(detail or {}), "through": names[0] if names else ""}
            return gate.propose(caller, commitment, demo=demo, detail=facts, repeat_of=repeat_of)

        return gate.log.write(step)

    def _commitment(self, order: Order) -> Commitment:
        terms = {
            "capability": order.capability,
            "provider": order.provider,
            "product": order.product,
            "memo": order.memo and self._vault.pseudonym("memo", order.memo.casefold()),
        }
        counterparty = self._vault.counterparty(order.capability, order.number, order.provider)
        return Commitment(KIND, order.amount, counterparty, terms)

    def _as_before(self, caller: Caller, order: Order, named: str | None) -> Order:
        """The order with the plan of a recent one like it, so that a repeat is known as one."""
        wanted = _essence(self._commitment(order)._replace(person=caller.person))
        for earlier in islice(self._gate.operations(KIND, caller.person), RECENT_PAYMENTS):
            alike = "plan" in earlier.detail and _essence(earlier.commitment) == wanted
            if alike and self._registry.is_current(earlier):
                plan = Plan(
                    earlier.commitment.terms["product"], earlier.detail["plan"], order.amount
                )
                if not named or orders.matching([plan], named):
                    return order._replace(product=plan.code)
        return order

    def _vendors(self, capability: Capability) -> list[Vendor]:
        vendors = self._registry.serving(capability)
        if not vendors:
            raise ToolError(f"No vendor is set up for {capability} payments on this server.")
        return vendors

    def _within_bounds(self, order: Order) -> Vendor:
        choice = self._registry.choose(order, self._vendors(order.capability)[0].sandbox)
        if not choice:
            least, most = map(said, self._registry.bounds(order.capability))
            words = f"No vendor takes that amount: {order.capability} is from {least} to {most}."
            raise Question(f"{words} How much?", "amount")
        return choice.vendor

    def _read_plans(self, capability: Capability, provider: str) -> list[Plan]:
        *earlier, last = self._vendors(capability)
        for vendor in earlier:
            with contextlib.suppress(Unavailable):
                return vendor.plans(capability, provider)
        return last.plans(capability, provider)

    def _name(
        self, vendor: Vendor, order: Order, private: Private, deadline: float
    ) -> Future[Holder] | None:
        """Add the holder's name if it comes in time. If it does not, return its promise."""
        if order.capability not in ("bill", "transfer"):
            return None
        promised = self._started(partial(vendor.holder, order))
        try:
            holder = promised.result(_left(deadline))
        except TimeoutError:
            return promised
        except Unavailable:
            return None  # the person is told that the name is not confirmed
        if fault := _fault(order, holder):
            if holder.invalid:
                raise Question(f"{fault}. What is the right number?", "recipient")
            raise Question(f"{fault}. Give that amount, or name another plan.", "amount")
        private["name"] = holder.name
        return None

    def _named_late(self, id: str, order: Order, promised: Future[Holder]) -> None:
        with contextlib.suppress(Unavailable, Unwritable):
            holder = promised.result()
            if fault := _fault(order, holder):
                advance(self._gate, id, "unpayable", {"words": fault})
            elif holder.name:
                item = self._vault.keep({"name": holder.name})
                if not advance(self._gate, id, "named", {"name_item": item}):
                    self._gate.items.delete(item)

    def _started(self, ask: Callable[[], T]) -> Future[T]:
        promised: Future[T] = Future()

        def run() -> None:
            try:
                promised.set_result(ask())
            except Exception as error:
                promised.set_exception(error)

        self._spawn(run)
        return promised


def _fault(order: Order, holder: Holder) -> str:
    if holder.invalid:
        return f"{nigeria.shown(order.provider)} does not know that number"
    if order.product == "renew" and holder.renewal and holder.renewal != order.amount:
        return (
            f"Renewing the current package costs {said(holder.renewal)}, not {said(order.amount)}"
        )
    return ""


def _essence(commitment: Commitment) -> tuple[object, ...]:
    _, amount, counterparty, terms, person = commitment
    return person, amount, counterparty, terms["capability"]


def _left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0)
