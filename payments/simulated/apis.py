"""The HTTP APIs of VTpass, Reloadly and Paystack, each under its own name. All data is made up."""

import json
import re
import zlib
from decimal import Decimal
from typing import Any

from payments.simulated.ledger import Entry, Ledger
from wire.messages import Request, Response, json_response
from wire.routes import Routes

NAMES = ("ADAEZE OKAFOR", "TUNDE BELLO", "AMINA YUSUF", "EMEKA NWOSU", "FOLAKE ADEYEMI")
DATA = (("500MB for 7 days", 500), ("1GB for 30 days", 1000), ("5GB for 30 days", 3500))
PLANS = {
    **{f"{network}-data": DATA for network in ("mtn", "glo", "airtel", "etisalat")},
    "dstv": (("DStv Padi", 4400), ("DStv Compact", 19000), ("DStv Compact Plus", 30000)),
    "gotv": (("GOtv Smallie", 1900), ("GOtv Jolli", 5800), ("GOtv Max", 8500)),
    "startimes": (("Nova", 2100), ("Basic", 4000), ("Classic", 6000)),
}
OPERATORS = {341: "MTN Nigeria", 342: "Airtel Nigeria", 344: "Glo Nigeria", 340: "9Mobile Nigeria"}
NONSENSE = Response(200, b"<html>Bad gateway</html>", (("Content-Type", "text/html"),))


def routes(ledger: Ledger) -> Routes:
    table = Routes()
    vtpass, reloadly, paystack = VTpass(ledger), Reloadly(ledger), Paystack(ledger)
    for method, path, handle in (
        ("POST", "/vtpass/pay", vtpass.pay),
        ("POST", "/vtpass/requery", vtpass.requery),
        ("POST", "/vtpass/merchant-verify", vtpass.verify),
        ("GET", "/vtpass/service-variations", vtpass.variations),
        ("GET", "/vtpass/balance", vtpass.balance),
        ("POST", "/reloadly/oauth/token", reloadly.token),
        ("GET", "/reloadly/operators/countries/NG", reloadly.operators),
        ("POST", "/reloadly/topups", reloadly.top_up),
        ("GET", "/reloadly/topups/reports/transactions", reloadly.report),
        ("GET", "/reloadly/accounts/balance", reloadly.balance),
        ("GET", "/paystack/bank/resolve", paystack.resolve),
        ("POST", "/paystack/transferrecipient", paystack.recipient),
        ("POST", "/paystack/transfer", paystack.transfer),
        ("GET", "/paystack/transfer/verify/{reference}", paystack.verify),
        ("GET", "/paystack/balance", paystack.balance),
    ):
        table.add(method, path, handle)
    return table


def holder(number: str) -> str | None:
    """Every number has a holder, but for those that end in 0000."""
    return None if number.endswith("0000") else NAMES[zlib.crc32(number.encode()) % len(NAMES)]


class VTpass:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def pay(self, request: Request) -> Response:
        body = _body(request)
        reference, service = body["request_id"], body["serviceID"]
        if not (request.headers.get("api-key") and request.headers.get("secret-key")):
            return json_response({"code": "087"}, 401)
        if not re.match("[0-9]{12}", reference):
            return json_response({"code": "085"})
        if self._ledger.find("vtpass", reference):
            return json_response({"code": "014"})
        amount, variation = body["amount"], body.get("variation_code", "")
        if service in PLANS and body.get("subscription_type") != "renew":
            amount = {code: price for code, _, price in _plans(service)}.get(variation)
        if amount is None:
            return json_response({"code": "010"})
        number, product = body.get("billersCode", body["phone"]), f"{service} {variation}".strip()
        entry = self._ledger.pay("vtpass", reference, number, int(amount * 100), product)
        if entry is None:
            return json_response({"code": "030", "response_description": "BILLER NOT REACHABLE"})
        return json_response({"code": "777"}) if entry.fault == "nonsense" else self._reply(entry)

    def requery(self, request: Request) -> Response:
        entries = self._ledger.find("vtpass", _body(request)["request_id"])
        return self._reply(entries[0]) if entries else json_response({"code": "015"})

    def verify(self, request: Request) -> Response:
        body = _body(request)
        name = holder(body["billersCode"])
        content: dict[str, object] = {"Customer_Name": name} if name else {"error": "Not valid"}
        if name and body["serviceID"] in PLANS:
            content["Renewal_Amount"] = PLANS[body["serviceID"]][1][1]
        return json_response({"code": "000", "content": content})

    def variations(self, request: Request) -> Response:
        variations = [
            {"variation_code": code, "name": name, "variation_amount": f"{price}.00"}
            for code, name, price in _plans(request.parameters()["serviceID"])
        ]
        return json_response({"response_description": "000", "content": {"variations": variations}})

    def balance(self, request: Request) -> Response:
        return json_response({"code": 1, "contents": {"balance": 1_000_000}})

    def _reply(self, entry: Entry) -> Response:
        state, token = entry.state(self._ledger.now()), ""
        if state == "delivered" and entry.service.endswith(" prepaid"):
            token = f"Token : {zlib.crc32(entry.reference.encode()) ** 3 % 10**20:020}"
        record = {"status": state, "unique_element": entry.number, "amount": entry.kobo / 100}
        return json_response(
            {
                "code": {"failed": "016", "reversed": "040"}.get(state, "000"),
                "requestId": entry.reference,
                "amount": f"{entry.kobo / 100:.2f}",
                "purchased_code": token,
                "content": {"transactions": record},
            }
        )


class Reloadly:
    """As an integrator reports of the real one, it delivers twice under one identifier."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def token(self, request: Request) -> Response:
        return json_response({"access_token": "simulated", "expires_in": 86_400})

    def operators(self, request: Request) -> Response:
        return json_response([{"operatorId": id, "name": name} for id, name in OPERATORS.items()])

    def top_up(self, request: Request) -> Response:
        body = _body(request)
        if request.headers.get("authorization") != "Bearer simulated":
            return json_response({"errorCode": "INVALID_TOKEN"}, 401)
        kobo = int(body["amount"] * 100) * (1 if body.get("useLocalAmount") else 1500)  # dollars
        number = "0" + body["recipientPhone"]["number"].removeprefix("234")
        operator = OPERATORS[body["operatorId"]]
        entry = self._ledger.pay("reloadly", body["customIdentifier"], number, kobo, operator)
        if entry is None:
            return json_response({"errorCode": "INSUFFICIENT_BALANCE"}, 400)
        return NONSENSE if entry.fault == "nonsense" else json_response(self._record(entry))

    def report(self, request: Request) -> Response:
        entries = self._ledger.find("reloadly", request.parameters()["customIdentifier"])
        return json_response({"content": list(map(self._record, entries)), "last": True})

    def balance(self, request: Request) -> Response:
        return json_response({"balance": 1000, "currencyCode": "USD"})

    def _record(self, entry: Entry) -> dict[str, object]:
        words = {"pending": "PROCESSING", "delivered": "SUCCESSFUL", "failed": "FAILED"}
        return {
            "transactionId": zlib.crc32(entry.reference.encode()),
            "status": words.get(entry.state(self._ledger.now()), "REFUNDED"),
            "customIdentifier": entry.reference,
            "recipientPhone": f"234{entry.number[1:]}",
            "requestedAmount": entry.kobo / 100,
            "requestedAmountCurrencyCode": "NGN",
        }


class Paystack:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def resolve(self, request: Request) -> Response:
        if name := holder(request.parameters()["account_number"]):
            return _done({"account_name": name})
        return _refused(422, "Could not resolve account name")

    def recipient(self, request: Request) -> Response:
        body = _body(request)
        return _done({"recipient_code": f"RCP_{body['bank_code']}_{body['account_number']}"})

    def transfer(self, request: Request) -> Response:
        body = _body(request)
        if not request.headers.get("authorization", "").startswith("Bearer "):
            return _refused(401, "Invalid key")
        if not re.fullmatch("[a-z0-9_-]{16,50}", body["reference"]):
            return _refused(400, "Invalid reference")
        if self._ledger.find("paystack", body["reference"]):
            return _refused(400, "Reference already exists on a transfer")
        _, bank, number = body["recipient"].split("_")
        entry = self._ledger.pay("paystack", body["reference"], number, body["amount"], bank)
        if entry is None:
            return _refused(400, "Your balance is not enough to fulfil this request")
        return NONSENSE if entry.fault == "nonsense" else _done(self._record(entry, 1))

    def verify(self, request: Request) -> Response:
        entries = self._ledger.find("paystack", request.parts["reference"])
        if not entries:
            return _refused(404, "Transfer not found")
        return _done(self._record(entries[0], {"details": {"account_number": entries[0].number}}))

    def balance(self, request: Request) -> Response:
        return _done([{"currency": "NGN", "balance": 100_000_000}])

    def _record(self, entry: Entry, recipient: object) -> dict[str, object]:
        return {
            "reference": entry.reference,
            "status": entry.state(self._ledger.now()).replace("delivered", "success"),
            "amount": entry.kobo,
            "currency": "NGN",
            "recipient": recipient,
        }


def _plans(service: str) -> list[tuple[str, str, int]]:
    return [(f"{service}-{price}", name, price) for name, price in PLANS.get(service, ())]


def _body(request: Request) -> Any:
    return json.loads(request.body, parse_float=Decimal)


def _done(data: object) -> Response:
    return json_response({"status": True, "message": "Done", "data": data})


def _refused(status: int, message: str) -> Response:
    return json_response({"status": False, "message": message}, status)
