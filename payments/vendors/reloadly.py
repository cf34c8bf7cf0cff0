"""Reloadly: airtime. https://docs.reloadly.com/airtime"""

import contextlib
import hmac
from collections.abc import Mapping
from typing import Any, ClassVar

from payments import nigeria
from payments.payment import CURRENCY, Capability, Order
from payments.vendors.vendor import (
    MISMATCH,
    MISSING,
    PENDING,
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

AUTH_URL = "https://auth.reloadly.com/oauth/token"
TOKEN_MARGIN_SECONDS = 60
OPERATORS = {"9mobile": 340, "mtn": 341, "airtel": 342, "glo": 344}  # if their list cannot be read

STALE_TOKEN = ("TOKEN_EXPIRED", "INVALID_TOKEN")
ERRORS = {
    **dict.fromkeys(STALE_TOKEN, Outcome("vendor_fault", "it rejected its own access token")),
    "INSUFFICIENT_BALANCE": Outcome("vendor_fault", "the wallet is too low"),
    **dict.fromkeys(
        ("OPERATOR_NOT_IN_SERVICE", "OPERATOR_UNAVAILABLE_OR_CURRENTLY_INACTIVE"),
        Outcome("vendor_fault", "it cannot reach the network"),
    ),
    "COUNTRY_NOT_SUPPORTED": Outcome("vendor_fault", "it does not serve Nigeria"),
    **dict.fromkeys(
        ("INACTIVE_ACCOUNT", "ACCOUNT_NOT_FOUND"),
        Outcome("vendor_fault", "the account is not active"),
    ),
    **dict.fromkeys(
        ("MAX_DAILY_TRANSACTION_AMOUNT_REACHED", "MAX_DAILY_TRANSACTION_COUNT_REACHED"),
        Outcome("vendor_fault", "the account's daily limit is reached"),
    ),
    **dict.fromkeys(
        ("INVALID_RECIPIENT_PHONE", "INVALID_SENDER_PHONE", "INVALID_PHONE_NUMBER"),
        Outcome("refused", "the phone number is not valid on that network"),
    ),
    **dict.fromkeys(
        ("INVALID_AMOUNT", "INVALID_AMOUNT_FOR_OPERATOR"),
        Outcome("refused", "the network does not take that amount"),
    ),
    "COULD_NOT_AUTO_DETECT_OPERATOR": Outcome("refused", "it cannot tell the network"),
    "PHONE_RECENTLY_RECHARGED": Outcome("refused", "it topped that phone up in the last 2 minutes"),
    "CUSTOM_IDENTIFIER_ALREADY_USED": Outcome("pending", "it has seen this reference before"),
}
STATUSES = {
    "PROCESSING": PENDING,
    "REFUNDED": Outcome("vendor_fault", "the top-up failed there and was refunded"),
    "FAILED": Outcome("vendor_fault", "the top-up failed there"),
}


class Reloadly(Vendor):
    URL = "https://topups.reloadly.com"
    SANDBOX_URL = "https://topups-sandbox.reloadly.com"
    DOMAIN = "reloadly.com"
    KEYS = ("CLIENT_ID", "CLIENT_SECRET")
    BOUNDS: ClassVar[Mapping[Capability, tuple[int, int]]] = {"airtime": (50, 50_000)}

    _token: tuple[str, float] = ("", 0)  # and when it ends
    _operators: Mapping[str, int] = {}

    def _send(self, order: Order, reference: str) -> Outcome:
        self._access_token()
        body = {
            "operatorId": self._operator(order.provider),
            "amount": figure(order.amount),
            "useLocalAmount": True,  # or 500 would mean 500 of the account's own currency
            "customIdentifier": reference,
            "recipientPhone": {"countryCode": "NG", "number": f"234{order.number[1:]}"},
        }
        reply = self._request("POST", "/topups", body)
        if reply.status == 401 and reply.at("errorCode") in STALE_TOKEN:
            self._token = ("", 0)  # nothing ran, so one new token and one new request is safe
            reply = self._request("POST", "/topups", body)
        if reply.status // 100 == 2:
            return _outcome(reply, reply.body, order, reference)
        code = text(reply.at("errorCode"))
        return ERRORS[code] if reply.decisive and code in ERRORS else unlisted(reply, code)

    def _look_up(self, order: Order, reference: str) -> Outcome:
        reply = self._read(f"/topups/reports/transactions?customIdentifier={reference}")
        if reply.at("content") == []:
            return MISSING
        rows = [row for row in listed(reply.at("content")) if _is_ours(row, reference)]
        outcomes = {_outcome(reply, self._with_status(row), order, reference) for row in rows}
        # One reference can have two rows. It is unpaid only if every one of them is.
        ranked = sorted(outcomes, key=lambda o: (o.proof != "delivered", o.proof == "vendor_fault"))
        return ranked[0] if ranked else unlisted(reply)

    def balance(self) -> str:
        self._access_token()  # which proves the keys, whether or not the balance can be read
        reply = self._ask("GET", "/accounts/balance")
        if reply.status == 404:
            return "not known"
        if reply.status != 200:
            raise Unavailable(f"it answered HTTP {reply.status}")
        return f"{reply.at('balance')} {text(reply.at('currencyCode'))}"[:40]

    def signed(self, webhook: Request) -> bool:
        secret, headers = self._key("WEBHOOK_SECRET"), webhook.headers
        message = webhook.body + f":{headers.get('x-reloadly-request-timestamp', '')}".encode()
        expected = hmac.new(secret.encode(), message, "sha256").hexdigest()
        given = headers.get("x-reloadly-signature", "")
        return bool(secret) and hmac.compare_digest(expected.encode(), given.encode())

    def _headers(self, method: str, path: str) -> dict[str, str]:
        if not path.startswith("/"):
            return {}
        accept = "application/com.reloadly.topups-v1+json"
        return {"Authorization": f"Bearer {self._access_token()}", "Accept": accept}

    def _access_token(self) -> str:
        token, ends = self._token
        if token and self._now() < ends:
            return token
        # Keys that were set for some other host are never sent to Reloadly's own.
        url = self.options.auth_url or (AUTH_URL if self.own_host else f"{self.url}/oauth/token")
        grant = {
            "client_id": self._key("CLIENT_ID"),
            "client_secret": self._key("CLIENT_SECRET"),
            "grant_type": "client_credentials",
            "audience": self.url,
        }
        reply = self._ask("POST", url, grant)
        token, seconds = text(reply.at("access_token")), reply.at("expires_in")
        if reply.status != 200 or not token:
            raise Unavailable(f"it gave no access token (HTTP {reply.status})")
        lasts = seconds if isinstance(seconds, int) else 3600
        self._token = (token, self._now() + lasts - TOKEN_MARGIN_SECONDS)
        return token

    def _operator(self, network: str) -> int:
        if not self._operators:
            with contextlib.suppress(Unavailable):
                self._operators = {
                    id: row["operatorId"]
                    for row in reversed(listed(self._read("/operators/countries/NG").body))
                    if isinstance(within(row, "operatorId"), int)
                    and not any(row.get(other) for other in ("data", "bundle", "pin"))
                    for id in nigeria.mentioned(text(row.get("name")), nigeria.NETWORKS)
                }
        return self._operators.get(network, OPERATORS[network])

    def _with_status(self, row: dict[str, Any]) -> dict[str, Any]:
        if row.get("status") or not isinstance(row.get("transactionId"), int):
            return row
        return row | {"status": self._read(f"/topups/{row['transactionId']}/status").at("status")}

    def _read(self, path: str) -> Reply:
        reply = self._ask("GET", path)
        if reply.status == 401:
            self._token = ("", 0)
        if reply.status != 200:
            raise Unavailable(unlisted(reply, reply.at("errorCode")).words)
        return reply


def _is_ours(record: object, reference: str) -> bool:
    return text(within(record, "customIdentifier")).casefold() == reference


def _outcome(reply: Reply, record: object, order: Order, reference: str) -> Outcome:
    status = text(within(record, "status"))
    if within(record, "customIdentifier") and not _is_ours(record, reference):
        return MISMATCH
    if status != "SUCCESSFUL":
        return STATUSES.get(status) or unlisted(reply, status)
    amounts = [
        money(within(record, name))
        for name in ("requestedAmount", "deliveredAmount")
        if within(record, f"{name}CurrencyCode") in (CURRENCY, None)
    ]
    ours = _is_ours(record, reference) and order.amount in amounts
    if not ours or is_other_number(within(record, "recipientPhone"), order.number):
        return MISMATCH
    return Outcome("delivered")
