"""The tools that make, follow and settle one payment."""

from collections.abc import Collection
from itertools import islice
from typing import Annotated, Any, Literal

from gate.callers import Caller, NeedsPerson
from gate.operations import DEMO, Operation
from gate.road import Gate
from payments import nigeria
from payments.orders import Asked
from payments.payment import KIND, Capability, MeterType
from payments.reconciler import Reconciler
from payments.teller import RECENT_PAYMENTS, Teller
from payments.telling import Telling, Told
from payments.vault import Vault
from protocol.catalog import ToolError, tool

NOTE_CHARACTERS_MAX = 500
# Asking for a status has the vendor asked too, but an open card must not keep it busy.
LOOKUP_SECONDS_MIN, LOOKUP_SECONDS_MAX = 5, 600

Amount = Annotated[
    Any,
    {"anyOf": [{"type": "string"}, {"type": "number"}]},
    "In naira: 500, or as typed: 5k, N1,500. Leave it out only when a plan sets the price",
]
Recipient = Annotated[str, "A phone, meter, smartcard or account number, or a saved name"]
Network = Annotated[str | None, "Airtime, data: mtn, glo, airtel or 9mobile, if the person said"]
Biller = Annotated[str | None, "Bills: an electricity company such as ikeja, or dstv, gotv..."]
Meter = Annotated[MeterType | None, "Electricity: prepaid unless given"]
Bank = Annotated[str | None, "Transfers: the bank's name or code"]
Latest = Annotated[str | None, "The latest payment if left out"]


class PaymentTools:
    def __init__(
        self, gate: Gate, vault: Vault, teller: Teller, telling: Telling, reconciler: Reconciler
    ) -> None:
        self._gate, self._vault, self._teller = gate, vault, teller
        self._telling, self._reconciler = telling, reconciler

    @tool("propose", card="payment", destructive=True, open_world=True)
    def execute_transaction(
        self,
        caller: Caller,
        capability: Capability,
        recipient: Recipient,
        amount: Amount = None,
        network: Network = None,
        biller: Biller = None,
        meter_type: Meter = None,
        plan: Annotated[
            str | None, "Data, TV: a plan's name or code. TV without one renews"
        ] = None,
        bank: Bank = None,
        memo: str | None = None,
        preference: Annotated[str | None, "A wish about how it is sent. Only noted"] = None,
        repeat_of: Annotated[str | None, "An earlier payment's id, to pay again on purpose"] = None,
    ) -> Told:
        """Ask to buy airtime or data, pay a bill or make a bank transfer in Nigeria. It waits as
        `pending` until the person confirms it in Remit; give them the link. Asking again returns
        the same payment. If a detail is missing, the error is the question to ask."""
        details = (network, biller, meter_type, plan, bank, memo, preference)
        asked = Asked(capability, recipient, amount, *details)
        return self._telling.tell(caller, *self._teller.propose(caller, asked, repeat_of))

    @tool("read", card="payment")
    def get_transaction_status(
        self,
        caller: Caller,
        id: Latest = None,
        reveal: Annotated[bool, "For the person alone: the terms with whole numbers"] = False,
    ) -> Told:
        """Where a payment stands, and what really happened. `unknown` means that it may have been
        paid: never ask for it again."""
        payment = self._find(caller, id)
        if payment.status in ("unknown", "succeeded"):
            age = self._gate.log.now() - payment.at
            apart = min(max(age // 10, LOOKUP_SECONDS_MIN), LOOKUP_SECONDS_MAX)
            self._reconciler.hurry(payment, apart)
        told = self._telling.tell(caller, payment)
        if reveal and caller.agent:
            raise NeedsPerson("see whole numbers", self._gate.link(payment.id))
        if reveal:
            told["rows"] = [list(row) for row in self._telling.describe(payment).rows]
        return told

    @tool("propose", card="payment", idempotent=True)
    def cancel_transaction(self, caller: Caller, id: Latest = None) -> Told:
        """Cancel a payment that is not yet confirmed. One that was sent cannot be taken back."""
        payment = self._find(caller, id, preferring=["pending"])
        if payment.status != "declined":
            payment = self._gate.move(payment.id, "cancelled", caller)
        return self._telling.tell(caller, payment)

    @tool("settle", card="payment", destructive=True)
    def settle_transaction(
        self,
        caller: Caller,
        id: str,
        outcome: Literal["succeeded", "failed"],
        note: Annotated[str, "How you know", {"maxLength": NOTE_CHARACTERS_MAX}],
    ) -> Told:
        """Record what became of an unknown payment, after checking with the vendor or the
        recipient. Only a person can."""
        if not note.strip():
            raise ToolError("Say in note how you know.")
        event = "settled_paid" if outcome == "succeeded" else "settled_unpaid"
        detail = {
            "note": nigeria.without_numbers(self._gate.log.redactor.text(note.strip())),
            "presumed": True,
        }

        def step() -> Operation:
            if (status := self._find(caller, id).status) != "unknown":
                raise ToolError(f"Only an unknown payment is settled by hand. This one: {status}.")
            return self._gate.move(id, event, caller, detail)

        return self._telling.tell(caller, self._gate.log.write(step))

    @tool("settle", card="payment", destructive=True, idempotent=True)
    def erase_transaction(self, caller: Caller, id: str) -> Told:
        """Erase a finished payment's number, name, memo and meter token. Its amount stays on
        record. Only a person can."""
        payment = self._find(caller, id)
        receipt = self._vault.erase(caller, payment)
        summary = "That payment's private details are erased. Its amount stays on record."
        summary = DEMO + summary.replace("That", "that") if payment.demo else summary
        return self._telling.tell(caller, payment) | {"summary": summary, "receipt": receipt}

    def _find(self, caller: Caller, id: str | None, preferring: Collection[str] = ()) -> Operation:
        if id is not None:
            return self._gate.find(caller, id, KIND)
        recent = self._gate.operations(KIND, caller.person)
        looked = list(islice(recent, RECENT_PAYMENTS if preferring else 1))
        if not looked:
            raise ToolError("You have made no payments yet.")
        return next((payment for payment in looked if payment.status in preferring), looked[0])
