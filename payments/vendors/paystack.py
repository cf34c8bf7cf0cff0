"""Paystack: bank transfers. https://paystack.com/docs/transfers/"""

import hmac
import re
from collections.abc import Mapping
from typing import ClassVar

from money import Money
from payments.payment import CURRENCY, Capability, Order, naira, said
from payments.vendors.vendor import (
    MISMATCH,
    MISSING,
    PENDING,
    Holder,
    Outcome,
    Reply,
    Unavailable,
    Vendor,
    is_other_number,
    listed,
    text,
    unlisted,
    within,
)
from wire.messages import Request

FEES = ((5_000, 10), (50_000, 25))  # up to this many naira, this fee
TOP_FEE = 50
STAMP_DUTY_FROM, STAMP_DUTY = 10_000, 50

STATUSES = {
    "pending": PENDING,
    "received": Outcome("pending", "it waits for the business's approval there"),
    "otp": Outcome("stuck", "it waits for a one-time code, to be entered in its dashboard"),
    "failed": Outcome("refused", "the transfer failed there"),
    "abandoned": Outcome("refused", "its one-time code was never entered"),
    "blocked": Outcome("refused", "the transfer was blocked there"),
    "rejected": Outcome("refused", "the transfer was rejected there"),
    "reversed": Outcome("refused", "the bank returned the money"),
}
# A 400 is final only if its code or message is one of these. The first that matches counts.
REFUSALS = {
    "duplicate|already|exists|unique": Outcome("pending", "it has seen this reference before"),
    "invalid_transfer_recipient": Outcome("refused", "it rejected the recipient"),
    "insufficient.(balance|funds)|balance is (not enough|insufficient|too low)": Outcome(
        "vendor_fault", "the balance is too low"
    ),
    "invalid.(transfer.)?reference|reference (is invalid|must)": Outcome(
        "refused", "it rejected the reference"
    ),
}


class Paystack(Vendor):
    URL = SANDBOX_URL = "https://api.paystack.co"
    DOMAIN = "paystack.co"
    KEYS = ("SECRET_KEY",)
    BOUNDS: ClassVar[Mapping[Capability, tuple[int, int]]] = {"transfer": (100, 10_000_000)}

    def is_live(self) -> bool:
        """Paystack has one host, where the key chooses test mode."""
        key = self._key("SECRET_KEY")
        testing = not key or key.startswith("sk_test_")
        return key.startswith("sk_live_") or (self.own_host and not testing)

    def _send(self, order: Order, reference: str) -> Outcome:
        account = {
            "type": "nuban",
            "name": order.name or "Recipient",
            "account_number": order.number,
            "bank_code": order.provider,
            "currency": CURRENCY,
        }
        reply = self._ask("POST", "/transferrecipient", account)
        recipient = text(reply.at("data", "recipient_code"))
        if not recipient:
            raise Unavailable(f"it did not accept the account (HTTP {reply.status})")
        transfer = {
            "source": "balance",
            "amount": order.amount.minor,
            "recipient": recipient,
            "reference": reference,
            "reason": order.memo or "Transfer",
        }
        reply = self._request("POST", "/transfer", transfer)
        if reply.status == 401 and reply.at("status") is False:
            return Outcome("vendor_fault", "the key is wrong")
        if reply.status == 400 and reply.at("status") is False:
            why = f"{text(reply.at('code'))} {text(reply.at('message'))}".casefold()
            known = (outcome for pattern, outcome in REFUSALS.items() if re.search(pattern, why))
            return next(known, unlisted(reply, reply.at("code")))
        return _outcome(reply, order, reference)

    def _look_up(self, order: Order, reference: str) -> Outcome:
        reply = self._ask("GET", f"/transfer/verify/{reference}")
        if reply.status == 404 and "transfer not found" in text(reply.at("message")).casefold():
            return MISSING
        return _outcome(reply, order, reference)

    def holder(self, order: Order) -> Holder:
        query = f"account_number={order.number}&bank_code={order.provider}"
        reply = self._ask("GET", f"/bank/resolve?{query}")
        if reply.status == 422 and reply.at("status") is False:
            return Holder(invalid=True)
        if reply.status != 200:
            raise Unavailable(unlisted(reply, reply.at("code")).words)
        return Holder(text(reply.at("data", "account_name")))

    def fee(self, order: Order) -> Money:
        amount = order.amount.major
        fee = next((fee for most, fee in FEES if amount <= most), TOP_FEE)
        return naira(fee + (STAMP_DUTY if amount >= STAMP_DUTY_FROM else 0))

    def balance(self) -> str:
        reply = self._ask("GET", "/balance")
        for row in listed(reply.at("data")):
            if within(row, "currency") == CURRENCY and isinstance(row.get("balance"), int):
                return said(Money(row["balance"], CURRENCY))
        wrong_key = reply.status == 401
        raise Unavailable("the key is wrong" if wrong_key else "it gave no balance in naira")

    def signed(self, webhook: Request) -> bool:
        expected = hmac.new(self._key("SECRET_KEY").encode(), webhook.body, "sha512").hexdigest()
        given = webhook.headers.get("x-paystack-signature", "")
        return hmac.compare_digest(expected.encode(), given.encode())

    def _headers(self, method: str, path: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._key('SECRET_KEY')}"}


def _outcome(reply: Reply, order: Order, reference: str) -> Outcome:
    """The outer `status` describes the call, and `data.status` the money."""
    status = text(reply.at("data", "status"))
    if reply.status // 100 != 2 or reply.at("status") is not True or not status:
        return unlisted(reply, reply.at("code"))
    if reply.at("data", "reference") != reference:
        return MISMATCH
    if status != "success":
        return STATUSES.get(status) or unlisted(reply, status)
    paid = (reply.at("data", "amount"), reply.at("data", "currency") or CURRENCY)
    account = reply.at("data", "recipient", "details", "account_number")
    if paid != order.amount or is_other_number(account, order.number):
        return MISMATCH
    fee = reply.at("data", "fee_charged")
    return Outcome("delivered", fee=Money(fee, CURRENCY) if type(fee) is int and fee >= 0 else None)
