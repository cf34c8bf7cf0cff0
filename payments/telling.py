"""A payment in words. Everything said here is read from the record."""

from collections.abc import Iterator, Mapping
from typing import Any, NotRequired, TypedDict

from gate.callers import Caller
from gate.operations import DEMO, Operation, Shown, first_seq, iso
from gate.road import Gate
from gate.tools import Standing, standing
from money import Money
from payments import nigeria
from payments.nigeria import ELECTRICITY, TV
from payments.payment import CURRENCY, fee_of, said
from payments.vault import Private, Vault

# What is said of a payment, by its status. `{why}` is the last thing that the record holds.
SENTENCES = {
    "pending": "{title} waits for you{fee}. Nothing is sent until you press Confirm.",
    "refused": "{title} is refused. {reason}",
    "declined": "{title} was cancelled, and nothing was sent.",
    "expired": "{title} was not confirmed in time, so nothing was sent.",
    "sending": "{title} is being sent. There is no answer yet.",
    "succeeded": "{title} was delivered.{token}",
    "failed": "{title} failed, and no money was taken. {why}",
    "unknown": "It is not known whether {title} went through."
    " The money stays held while I check, so do not send it again.",
    "reversed": "{title} was reversed, and the money came back. It no longer counts as spent.",
    # And by how it got there, where that proves less.
    "flagged": "It is still not known whether {title} went through."
    " Please check with the vendor, then settle it in Remit.",
    "settled_paid": "{title} was marked as paid by a person, not by the vendor.",
    "settled_unpaid": "{title} was marked as not paid by a person, not by the vendor.",
    "presumed": "{title} is taken as not paid. Hours later, the vendor has no record of it.",
}
# One line of the timeline, by its event or, for the first, by its verdict.
STEPS = {
    "ask": "Asked for",
    "allow": "Asked for, and allowed by a rule",
    "deny": "Asked for and refused. No vendor was told",
    "named": "The holder's name was confirmed",
    "unpayable": "Stopped before sending. {why}",
    "countersigned": "Confirmed by {by}, and waiting for another",
    "accepted": "Confirmed by {by}",
    "declined": "Cancelled by {by}",
    "cancelled": "Cancelled for {by}",
    "expired": "Not confirmed in time",
    "refused": "Refused when it was confirmed: {reason}",
    "attempted": "Sending through {vendor}, as {choice}",
    "turned_down": "No money was taken. {why}",
    "delivered": "Delivered, says {vendor}",
    "failed": "Failed, and the hold is released. {why}",
    "lost": "Unknown, so the money stays held. {why}",
    "orphaned": "Unknown, because Remit stopped while it was sending",
    "checked": "Looked up. {why}",
    "flagged": "Needs a person. {why}",
    "settled_paid": "Marked as paid by {by}: {note}",
    "settled_unpaid": "Marked as not paid by {by}: {note}",
    "token_kept": "The meter token arrived",
    "reversed": "Reversed, and the amount is released. {why}",
}


class Step(TypedDict):
    at: str
    event: str
    words: str


class Line(TypedDict):
    id: str
    status: str
    at: str
    title: str
    amount: str
    currency: str
    demo: bool


class Told(Standing):
    summary: str
    title: str
    capability: str
    amount: str
    fee: str
    currency: str
    recipient: str
    provider: str
    counterparty: str  # what a rule names this recipient by
    warnings: list[str]
    timeline: list[Step]
    name: NotRequired[str]
    vendor: NotRequired[str]
    reference: NotRequired[str]
    meter_token: NotRequired[str]
    needs_person: NotRequired[bool]
    repeated: NotRequired[bool]
    rows: NotRequired[list[list[str]]]


class Telling:
    def __init__(self, gate: Gate, vault: Vault) -> None:
        self._gate, self._vault = gate, vault

    def tell(self, caller: Caller, payment: Operation, repeated: bool = False) -> Told:
        private, (_, amount, counterparty, terms, _) = self._vault.read(payment), payment.commitment
        told: Told = {
            "summary": summary(payment, repeated),
            **standing(self._gate, payment),  # type: ignore[typeddict-item]
            "title": title(payment),
            "capability": terms["capability"],
            "amount": amount.text,
            "fee": fee_of(payment).text,
            "currency": amount.currency,
            "recipient": counterparty.partition("/")[0],
            "provider": nigeria.shown(terms["provider"]),
            "counterparty": counterparty,
            "warnings": list(_warnings(payment, private)),
            "timeline": list(self._timeline(payment)),
        }
        if name := private.get("name"):
            told["name"] = _initials(name) if caller.agent else name
        if token := private.get("token"):
            told["meter_token"] = nigeria.masked(token) if caller.agent else token
            told["link"] = self._gate.link(payment.id)
        if payment.detail.get("reference"):
            told["vendor"], told["reference"] = (
                payment.detail["vendor"],
                payment.detail["reference"],
            )
        if payment.status == "unknown":
            told["needs_person"] = bool(payment.detail.get("flagged"))
        if repeated:
            told["repeated"] = True
        return told

    def describe(self, payment: Operation) -> Shown:
        """The exact terms, whole, for the person alone."""
        private, (_, amount, counterparty, terms, _) = self._vault.read(payment), payment.commitment
        provider, fee = terms["provider"], fee_of(payment)
        number_label, provider_label = _labels(terms)
        rows = [
            (number_label, private.get("number", counterparty.partition("/")[0])),
            (provider_label, nigeria.shown(provider)),
            ("Name", private.get("name", "")),
            ("Saved as", private.get("saved_as", "")),
            ("Plan", payment.detail.get("plan", "")),
            ("Type", terms["product"].capitalize() if "plan" not in payment.detail else ""),
            ("Memo", private.get("memo", "")),
            ("Amount", str(amount)),
            ("Fee", str(fee) if fee.minor else "None"),
            ("Total", str(Money(amount.minor + fee.minor, CURRENCY)) if fee.minor else ""),
            ("Meter token", private.get("token", "")),
            ("Your preference", private.get("preference", "")),
            *(("Note", warning) for warning in _warnings(payment, private)),
        ]
        kept = [row for row in rows if row[1]]
        return Shown(title(payment), kept, "payment", "get_transaction_status")

    def _timeline(self, payment: Operation) -> Iterator[Step]:
        log, vendor = self._gate.log, ""
        with log.lock:
            story = log.state.story(first_seq(payment.id))
        for seq in story:
            head, record = log.record(seq)
            event, detail = record["event"].partition(".")[2], record.get("detail", {})
            vendor = detail.get("vendor", vendor)
            reason = " ".join(record.get("reasons", ()))
            words = STEPS[record["verdict"] if event == "proposed" else event].format(
                by=record["by"],
                vendor=vendor,
                choice=detail.get("why"),
                note=detail.get("note"),
                reason=reason,
                why=_why(detail, vendor),
            )
            yield Step(at=iso(record["at"]), event=event, words=words.strip(" ."))
            if str(head) == payment.receipt:  # later records are newer than the status being told
                return


def summary(payment: Operation, repeated: bool = False) -> str:
    detail, status, fee = payment.detail, payment.status, fee_of(payment)
    how = {
        "unknown": "flagged" if detail.get("flagged") else "",
        "succeeded": "settled_paid" if detail.get("presumed") else "",
        "failed": ("settled_unpaid" if "note" in detail else "presumed")
        * detail.get("presumed", 0),
    }
    words = SENTENCES[how.get(status) or status].format(
        title=title(payment),
        fee=f", with a fee of {said(fee)}" if fee.minor else "",
        reason=payment.verdict.reasons[0],
        why=_why(detail, detail.get("vendor", "")) or "Every vendor turned it down.",
        token=" The meter token is on its page in Remit." if "token_item" in detail else "",
    )
    if repeated:
        words = f"You asked for this already, so nothing new happened. {words.partition('. ')[0]}"
    words = words.rstrip(".") + "."
    if payment.demo:
        return DEMO + words[0].lower() + words[1:]
    return words


def title(payment: Operation) -> str:
    _, amount, counterparty, terms, _ = payment.commitment
    ending, provider = f"ending {counterparty.partition('/')[0][-4:]}", terms["provider"]
    whose, plan = nigeria.shown(provider), payment.detail.get("plan")
    if terms["capability"] == "transfer":
        return f"{said(amount)} to the {whose} account {ending}"
    if provider in ELECTRICITY:
        return f"{said(amount)} for the {whose} meter {ending}"
    if provider in TV:
        return f"{said(amount)} for {plan or whose} on the smartcard {ending}"
    what = f"{whose} {terms['capability']}" + (f" ({plan})" if plan else "")
    return f"{said(amount)} of {what} for the number {ending}"


def line(payment: Operation) -> Line:
    amount = payment.commitment.amount
    return {
        "id": payment.id,
        "status": payment.status,
        "at": iso(payment.at),
        "title": title(payment),
        "amount": amount.text,
        "currency": amount.currency,
        "demo": payment.demo,
    }


def _why(detail: Mapping[str, Any], vendor: str) -> str:
    """An outcome's words as a sentence. An adapter calls its vendor "it"."""
    words: str = detail.get("words", "")
    first, _, rest = words.partition(" ")
    if first in ("it", "its"):
        words = f"{vendor} {rest}" if first == "it" else f"{vendor}'s {rest}"
    elif first.islower():
        words = f"At {vendor}, {words.removesuffix(' there')}"
    return words and f"{words[0].upper()}{words[1:]}."


def _labels(terms: Mapping[str, str]) -> tuple[str, str]:
    if terms["capability"] == "bill":
        return "Smartcard" if terms["provider"] in TV else "Meter", "Biller"
    return ("Account", "Bank") if terms["capability"] == "transfer" else ("Phone", "Network")


def _warnings(payment: Operation, private: Private) -> Iterator[str]:
    terms, number = payment.commitment.terms, private.get("number")
    if payment.status != "pending" or not number:
        return
    if terms["capability"] in ("airtime", "data"):
        usual = nigeria.usual_network(number)
        if usual and usual != terms["provider"]:
            yield f"Numbers like this are usually on {nigeria.shown(usual)}, unless ported."
    elif not private.get("name"):
        yield f"{nigeria.shown(terms['provider'])} has not confirmed whose number this is."
        if terms["capability"] == "transfer" and nigeria.fails_check_digit(
            number, terms["provider"]
        ):
            yield "The account number fails its check digit, so it may be mistyped."
    if payment.detail.get("preference_noted"):
        yield "Your preference is noted. It changes nothing: the settings choose the vendor."


def _initials(name: str) -> str:
    return " ".join(f"{word[0]}***" for word in name.split())
