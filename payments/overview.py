"""The tools that look across payments: what can be bought, history, limits and recipients."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Annotated, NotRequired, TypedDict, get_args

from gate.callers import Caller
from gate.operations import DEMO
from gate.road import Gate
from money import Money
from payments import nigeria, orders, statement, telling
from payments.nigeria import BANKS, BILLERS, NETWORKS, TV
from payments.orders import DETAILS, Asked
from payments.payment import CURRENCY, KIND, Capability, Status, naira, said
from payments.registry import Registry
from payments.teller import Teller
from payments.tools import Bank, Biller, Meter, Network
from payments.vault import NAME_CHARACTERS_MAX, Saved, Vault
from policy import Commitment
from protocol.catalog import ToolError, tool

PAGE_PAYMENTS_MAX = 100
SCAN_PAYMENTS_MAX = 5_000

# For each capability: what it is called, whom it can pay, and the words that ask for it.
OFFERED = {
    "airtime": ("airtime", NETWORKS, r"airtime|credit|recharge|top ?-?up|load"),
    "data": ("data plans", NETWORKS, r"data|bundle|internet|\d ?[gm]b\b"),
    "bill": ("electricity and TV bills", BILLERS, r"bill|electric|light|power|meter|tv\b|cable"),
    "transfer": ("bank transfers", BANKS, r"transfer|bank|account|send money"),
}


class Offering(TypedDict):
    capability: str
    words: str
    least: str
    most: str
    currency: str
    needs: list[str]
    choices: list[str]
    demo: bool


class PricedPlan(TypedDict):
    plan: str
    name: str
    price: str
    provider: str


class Scene(TypedDict):
    scene: str
    title: str
    words: str


class Offerings(TypedDict):
    summary: str
    capabilities: list[Offering]
    plans: list[PricedPlan]
    scenes: list[Scene]


class History(TypedDict):
    summary: str
    payments: list[telling.Line]
    cursor: NotRequired[str]


class Limit(TypedDict):
    rule: str
    words: str
    limit: str
    used: NotRequired[str]  # absent from a limit on each payment
    left: NotRequired[str]
    currency: NotRequired[str]  # absent from a limit on the number of payments


class Spending(TypedDict):
    summary: str
    demo: bool
    held: str
    currency: str
    limits: list[Limit]


class Statement(TypedDict):
    summary: str
    period: str
    demo: bool
    rows: list[statement.Row]
    csv: str


class Listed(TypedDict):
    name: str
    capability: str
    recipient: str
    provider: str
    counterparty: str


class Recipients(TypedDict):
    summary: str
    demo: bool
    recipients: list[Listed]
    receipt: NotRequired[str]


class OverviewTools:
    def __init__(
        self, gate: Gate, registry: Registry, vault: Vault, teller: Teller, scenes: Sequence[Scene]
    ) -> None:
        self._gate, self._registry, self._vault = gate, registry, vault
        self._teller, self._scenes = teller, scenes

    @tool("read", card="payment-options", open_world=True)
    def find_transaction_capabilities(
        self, query: Annotated[str | None, "Such as airtime, mtn data or dstv"] = None
    ) -> Offerings:
        """What can be bought or paid, and within what bounds. Name a network's data or a TV
        company to get its plans and prices."""
        query = (query or "").casefold()
        served = [self._offering(c) for c in get_args(Capability) if self._registry.serving(c)]
        found = [
            o for o in served if re.search(rf"(?<![a-z])(?:{OFFERED[o['capability']][2]})", query)
        ]
        found = found or [
            o for o in served if nigeria.mentioned(query, OFFERED[o["capability"]][1])
        ]
        plans = self._plans(query, [offering["capability"] for offering in found])
        summary = f"I can pay for {_joined([o['words'] for o in found or served])}"
        if len(found) == 1:
            least, most = self._registry.bounds(found[0]["capability"])
            summary += f", from {said(least)} to {said(most)}, within your limits"
        if plans:
            first, price = plans[0], said(naira(plans[0]["price"]))
            summary = f"There are {len(plans)} plans, starting with {first['name']} at {price}"
        if all(offering["demo"] for offering in found or served):
            summary += ". This is a demo, so no real money moves"
        return {
            "summary": f"{summary}.",
            "capabilities": found or served,
            "plans": plans,
            "scenes": [] if found else list(self._scenes),
        }

    @tool("read", card="payment-history")
    def list_transactions(
        self,
        caller: Caller,
        status: Status | None = None,
        limit: int = 20,
        cursor: Annotated[str | None, "From the page before"] = None,
    ) -> History:
        """The person's payments, newest first."""
        if not 1 <= limit <= PAGE_PAYMENTS_MAX:
            raise ToolError(f"limit must be from 1 to {PAGE_PAYMENTS_MAX}.")
        before = self._gate.find(caller, cursor, KIND).id if cursor else None
        payments = self._gate.operations(KIND, caller.person, before)
        found, last = [], ""
        for payment in islice(payments, SCAN_PAYMENTS_MAX):
            last = payment.id
            found += [payment] if status in (None, payment.status) else []
            if len(found) == limit:
                break
        what = f"{status} payment" if status else "payment"
        summary = f"I found {len(found) or 'no'} {what}{'s' * (len(found) != 1)}."
        if found:
            latest = f"{telling.title(found[0])}{', in the demo' * found[0].demo}"
            summary += f" The latest is {latest}: {found[0].status}."
        history = History(summary=summary, payments=[telling.line(each) for each in found])
        if next(payments, None):
            history["cursor"] = last
        return history

    @tool("read", card="payment-spending")
    def get_spending(self, caller: Caller) -> Spending:
        """How much of each payment limit is used, counting what is pending or unknown."""
        demo, gate = self._registry.all_sandboxes(), self._gate
        limits = self._limits(caller, demo)
        mine = [
            p for p in gate.open_operations(KIND) if (p.person, p.demo) == (caller.person, demo)
        ]
        held = Money(sum(payment.commitment.amount.minor for payment in mine), CURRENCY)
        running = [limit for limit in limits if "left" in limit and "currency" in limit]
        summary = "No limit is set on your total."
        if running:
            tightest = min(running, key=lambda limit: naira(limit["left"]))
            used, most, left = (
                said(naira(figure))
                for figure in (tightest["used"], tightest["limit"], tightest["left"])
            )
            summary = f"{'In the demo, you' if demo else 'You'} have used {used} of {most},"
            summary += f" which leaves {left}."
        if held.minor:
            summary += f" {said(held)} is held for payments that are not settled."
        return Spending(
            summary=summary, demo=demo, held=held.text, currency=CURRENCY, limits=limits
        )

    @tool("read", card="payment-statement")
    def payment_statement(
        self,
        caller: Caller,
        period: Annotated[
            str | None, "2027, 2027-01-15, March, last month; or else this month"
        ] = None,
    ) -> Statement:
        """Requests and money for each assistant's credential in a period, also as CSV."""
        period, demo = statement.period_of(self._gate, period), self._registry.all_sandboxes()
        rows = statement.rows(self._gate, caller, period, demo)
        calls = sum(row["calls"] for row in rows)
        paid = Money(sum(naira(row["paid"]).minor for row in rows), CURRENCY)
        summary = f"For {period}{', in the demo' * demo}: {calls} request{'s' * (calls != 1)}"
        return {
            "summary": f"{summary}, and {said(paid)} paid.",
            "period": period,
            "demo": demo,
            "rows": rows,
            "csv": statement.as_csv(rows),
        }

    @tool("read", card="payment-recipients")
    def list_recipients(self, caller: Caller) -> Recipients:
        """The person's saved recipients. Any of their names can be a payment's recipient."""
        saved = self._vault.recipients(caller.person)
        names = [each.name for each in saved]
        names[5:] = [f"{len(names) - 5} more"] if names[5:] else []
        return {
            "summary": f"You have saved {_joined(names)}." if saved else "No recipient is saved.",
            "demo": self._registry.all_sandboxes(),
            "recipients": [self._listed(each) for each in saved],
        }

    @tool("propose", card="payment-recipients", idempotent=True)
    def save_recipient(
        self,
        caller: Caller,
        name: Annotated[str, "Such as Mum or home meter", {"maxLength": NAME_CHARACTERS_MAX}],
        capability: Capability,
        recipient: Annotated[str, "The phone, meter, smartcard or account number"],
        network: Network = None,
        biller: Biller = None,
        meter_type: Meter = None,
        bank: Bank = None,
    ) -> Recipients:
        """Save a recipient under a name. Only a person can change one that is saved already."""
        name = self._gate.log.redactor.text(" ".join(name.split()))
        if not any(map(str.isalpha, name)) or name != nigeria.without_numbers(name):
            raise ToolError("A recipient's name has letters, and no long number.")
        asked = Asked(capability, recipient, None, network, biller, meter_type, bank=bank)
        saved = Saved(name, capability, *orders.addressee(asked))
        receipt = self._vault.save(caller, saved)
        whose = f"{nigeria.shown(saved.provider)} number ending {saved.number[-4:]}"
        summary = self._written(f"{name} is saved as the {whose}.")
        return {**self.list_recipients(caller), "summary": summary, "receipt": receipt}

    @tool("settle", card="payment-recipients", destructive=True)
    def forget_recipient(self, caller: Caller, name: str) -> Recipients:
        """Erase a saved recipient. Only a person can."""
        receipt = self._vault.forget(caller, name)
        summary = self._written("The recipient is erased.")
        return {**self.list_recipients(caller), "summary": summary, "receipt": receipt}

    def _written(self, sentence: str) -> str:
        return DEMO * self._registry.all_sandboxes() + sentence

    def _offering(self, capability: Capability) -> Offering:
        (words, names, _), (least, most) = OFFERED[capability], self._registry.bounds(capability)
        return {
            "capability": capability,
            "words": words,
            "least": least.text,
            "most": most.text,
            "currency": CURRENCY,
            "needs": ["recipient", "amount", *DETAILS[capability]],
            "choices": [known[0] for known in names.values()],
            "demo": self._registry.serving(capability)[0].sandbox,
        }

    def _plans(self, query: str, capabilities: Sequence[str]) -> list[PricedPlan]:
        kinds: tuple[tuple[Capability, nigeria.Names], ...] = (("data", NETWORKS), ("bill", TV))
        for capability, names in kinds:
            if list(capabilities) == [capability] and (named := nigeria.mentioned(query, names)):
                plans = sorted(self._teller.plans(capability, named[0]), key=lambda p: p.price)
                return [
                    PricedPlan(plan=code, name=name, price=price.text, provider=named[0])
                    for code, name, price in plans
                ]
        return []

    def _limits(self, caller: Caller, demo: bool) -> list[Limit]:
        """The limits on any payment of this person's. One for each recipient has no one total."""
        found: dict[str, Limit] = {}
        for capability in get_args(Capability):
            sample = Commitment(KIND, naira(0), "", {"capability": capability}, caller.person)
            totals = {rule.id: total for rule, total in self._gate.totals(sample, demo=demo)}
            for rule in self._gate.rules.of_kind(KIND):
                shared = rule.per is not None and "person" not in (*rule.per, *rule.when)
                if rule.limit is None or not rule.covers(sample.all_terms()):
                    continue
                if shared and "owner" not in caller.roles:
                    continue  # its total would tell of other people's payments
                limit = found[rule.id] = Limit(
                    rule=rule.id, words=rule.words, limit=str(rule.limit)
                )
                total = totals.get(rule.id) if set(rule.per or ()) <= {"person"} else None
                if rule.over is not None:
                    most = Money(int(rule.over * 100), CURRENCY)
                    limit["limit"], limit["currency"] = most.text, CURRENCY
                    if total:
                        limit["used"] = Money(total.minor, CURRENCY).text
                        limit["left"] = Money(max(most.minor - total.minor, 0), CURRENCY).text
                elif total:
                    limit["used"] = str(total.operations)
                    limit["left"] = str(max(rule.limit - total.operations, 0))
        return list(found.values())

    def _listed(self, saved: Saved) -> Listed:
        return {
            "name": saved.name,
            "capability": saved.capability,
            "recipient": nigeria.masked(saved.number),
            "provider": nigeria.shown(saved.provider),
            "counterparty": self._vault.counterparty(
                saved.capability, saved.number, saved.provider
            ),
        }


def _joined(words: Sequence[str]) -> str:
    return ", ".join([*words[:-2], " and ".join(words[-2:])])
