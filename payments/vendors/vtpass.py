"""VTpass: airtime, data, electricity and TV. https://vtpass.com/documentation/"""

import re
from collections.abc import Mapping
from typing import ClassVar

from payments.nigeria import ELECTRICITY
from payments.payment import Capability, Order, Plan, said
from payments.vendors.vendor import (
    MISMATCH,
    MISSING,
    PENDING,
    Holder,
    Outcome,
    Reply,
    Unavailable,
    Vendor,
    figure,
    is_other_number,
    listed,
    money,
    text,
    unlisted,
    within,
)
from wire.messages import Request

# A bill needs a contact phone, and a token may be texted to it. This is in no mobile range.
NO_PHONE = "08000000000"

# Codes that tell of the payment itself, whether it is being made or looked up.
OF_THE_PAYMENT = {
    "016": Outcome("vendor_fault", "the payment failed there"),
    "091": Outcome("vendor_fault", "it did not process or charge the payment"),
    "040": Outcome("reversed", "it returned the money to the wallet"),
    "099": PENDING,
    "044": Outcome("stuck", "its staff resolved the payment without saying which way"),
}
# Codes that tell of the request. In answer to a lookup, they say nothing about the payment.
OF_THE_REQUEST = {
    "014": Outcome("pending", "it has seen this reference before"),
    "089": Outcome("unclear", "an earlier request is still running there"),
    "083": Outcome("unclear", "it had a system error"),
    "019": Outcome("refused", "it took a like payment to this recipient in the last 30 seconds"),
    "010": Outcome("refused", "it does not know the plan"),
    "011": Outcome("refused", "a detail is missing or wrong"),
    "012": Outcome("refused", "it has no such product"),
    "013": Outcome("refused", "the amount is too low"),
    "017": Outcome("refused", "the amount is too high"),
    "025": Outcome("refused", "the bank is not valid"),
    "026": Outcome("refused", "the account could not be verified"),
    "031": Outcome("refused", "the quantity is too low"),
    "032": Outcome("refused", "the quantity is too high"),
    "085": Outcome("refused", "it rejected the reference's date, so check this server's clock"),
    "018": Outcome("vendor_fault", "the wallet is too low"),
    "020": Outcome("vendor_fault", "it only confirmed the biller"),
    "021": Outcome("vendor_fault", "the account is locked"),
    "022": Outcome("vendor_fault", "the account is suspended"),
    "023": Outcome("vendor_fault", "API access is off"),
    "024": Outcome("vendor_fault", "the account is inactive"),
    "027": Outcome("vendor_fault", "this server's address is not allowed"),
    "028": Outcome("vendor_fault", "the product is not enabled"),
    "087": Outcome("vendor_fault", "the keys are wrong"),
    "030": Outcome("vendor_fault", "it cannot reach the network or biller"),
    "034": Outcome("vendor_fault", "the service is suspended"),
    "035": Outcome("vendor_fault", "the service is switched off"),
}
STATUSES = {
    "initiated": PENDING,
    "pending": PENDING,
    "failed": OF_THE_PAYMENT["016"],
    "reversed": OF_THE_PAYMENT["040"],
}


class VTpass(Vendor):
    URL = "https://vtpass.com/api"
    SANDBOX_URL = "https://sandbox.vtpass.com/api"
    DOMAIN = "vtpass.com"
    KEYS = ("API_KEY", "SECRET_KEY", "PUBLIC_KEY")
    BOUNDS: ClassVar[Mapping[Capability, tuple[int, int]]] = {
        "airtime": (50, 50_000),
        "data": (1, 500_000),
        "bill": (100, 500_000),
    }

    def _send(self, order: Order, reference: str) -> Outcome:
        body = {
            "request_id": reference,
            "serviceID": service(order.capability, order.provider),
            "amount": figure(order.amount),
            "phone": (self.options.phone or NO_PHONE)
            if order.capability == "bill"
            else order.number,
        }
        if order.capability != "airtime":
            body["billersCode"] = order.number
        if order.provider in ("dstv", "gotv"):
            body["subscription_type"] = "renew" if order.product == "renew" else "change"
        if order.product not in ("", "renew"):
            body["variation_code"] = order.product
            # A plan sets its own price and `amount` is ignored, so the confirmed price must hold.
            if order.provider not in ELECTRICITY:
                prices = {p.code: p.price for p in self.plans(order.capability, order.provider)}
                if prices.get(order.product) != order.amount:
                    raise Unavailable("the plan is gone or its price has changed")
        reply = self._request("POST", "/pay", body)
        return _outcome(reply, order, reference, OF_THE_REQUEST)

    def _look_up(self, order: Order, reference: str) -> Outcome:
        reply = self._ask("POST", "/requery", {"request_id": reference})
        return _outcome(reply, order, reference, {"015": MISSING})

    def holder(self, order: Order) -> Holder:
        body = {"billersCode": order.number, "serviceID": service(order.capability, order.provider)}
        if order.provider in ELECTRICITY:
            body["type"] = order.product
        reply = self._ask("POST", "/merchant-verify", body)
        if not reply.decisive or reply.at("code") not in ("000", "020"):
            raise Unavailable(unlisted(reply, reply.at("code")).words)
        if reply.at("content", "error") or reply.at("content", "WrongBillersCode") is True:
            return Holder(invalid=True)
        renewal = money(reply.at("content", "Renewal_Amount"))
        name = text(reply.at("content", "Customer_Name"))
        return Holder(name, renewal=renewal if renewal and renewal.minor > 0 else None)

    def plans(self, capability: Capability, provider: str) -> list[Plan]:
        reply = self._ask("GET", f"/service-variations?serviceID={service(capability, provider)}")
        rows = listed(reply.at("content", "variations") or reply.at("content", "varations"))
        plans = [
            Plan(code, text(within(row, "name")) or code, price)
            for row in rows
            if (code := text(within(row, "variation_code")))
            and (price := money(within(row, "variation_amount")))
            and price.minor > 0
        ]
        if reply.status != 200 or not plans:
            raise Unavailable("it gave no price list")
        return plans

    def balance(self) -> str:
        reply = self._ask("GET", "/balance")
        balance = money(reply.at("contents", "balance"))
        if reply.status != 200 or balance is None:
            known = OF_THE_REQUEST.get(text(reply.at("code")))
            raise Unavailable(known.words if known else f"it answered HTTP {reply.status}")
        return said(balance)

    def signed(self, webhook: Request) -> bool:
        return True  # VTpass documents no signature

    def _headers(self, method: str, path: str) -> dict[str, str]:
        if method == "GET":
            return {"api-key": self._key("API_KEY"), "public-key": self._key("PUBLIC_KEY")}
        return {"api-key": self._key("API_KEY"), "secret-key": self._key("SECRET_KEY")}


def service(capability: Capability, provider: str) -> str:
    if provider in ELECTRICITY:
        return f"{provider}-electric"
    return provider.replace("9mobile", "etisalat") + ("-data" if capability == "data" else "")


def _outcome(reply: Reply, order: Order, reference: str, also: Mapping[str, Outcome]) -> Outcome:
    code, record = text(reply.at("code")), reply.at("content", "transactions")
    if not reply.decisive:
        return unlisted(reply)
    if text(reply.at("requestId")) not in ("", reference):
        return MISMATCH
    status = text(within(record, "status"))
    if code not in ("000", "001"):
        known = OF_THE_PAYMENT.get(code) or also.get(code)
        contradicted = (
            known and status == "delivered" and known.proof in ("vendor_fault", "refused")
        )
        return known if known and not contradicted else unlisted(reply, code)
    if status != "delivered" or reply.status >= 400:
        return STATUSES.get(status) or unlisted(reply, status or code)
    paid = money(within(record, "amount") or reply.at("amount"))
    ours = reply.at("requestId") == reference and paid == order.amount
    if not ours or is_other_number(within(record, "unique_element"), order.number):
        return MISMATCH
    return Outcome("delivered", token=_token(reply) if order.product == "prepaid" else "")


def _token(reply: Reply) -> str:
    """The whole field without its label: a new meter's holds several tokens."""
    fields = (text(reply.at(name)) for name in ("purchased_code", "token", "Token"))
    found = next((field for field in fields if re.search("[0-9]", field)), "")
    return re.sub(r"(?i)^token\s*:\s*", "", found)
