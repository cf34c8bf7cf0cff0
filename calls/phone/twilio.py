"""Twilio's REST API, and the signatures on what Twilio sends."""

import base64
import hmac
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from calls.phone.messages import json_object
from calls.phone.options import Account
from wire.fetch import Fetched, NoReply, fetch
from wire.messages import Request

Fields = Sequence[tuple[str, str]]
RING_SECONDS = 60
CALL_SECONDS_MAX = 4 * 3600  # Twilio's own limit
STATUS_EVENTS = ("initiated", "ringing", "answered", "completed")
HASHES = {"HMAC_SHA1": "sha1", "HMAC_SHA256": "sha256"}


class Refusal(OSError):
    """Twilio said no, so nothing happened."""


class Twilio:
    """Every method raises `Refusal`, `NotSent` or `NoReply`, and sends its request once."""

    def __init__(self, account: Account) -> None:
        self._options = account.options
        self._url = f"{account.options.url.rstrip('/')}/2010-04-01/Accounts/{account.sid}"
        basic = base64.b64encode(f"{account.sid}:{account.token}".encode()).decode()
        self._headers = {
            "Authorization": f"Basic {basic}",
            "Content-Type": "application/x-www-form-urlencoded",
        }

    def create_call(self, to: str, script_url: str, status_url: str, seconds_max: int) -> str:
        """The new call's SID. There is no idempotency key: after `NoReply` it may be ringing."""
        fields = [("To", to), ("From", self._options.number), ("Url", script_url)]
        fields += [("Timeout", str(RING_SECONDS)), ("StatusCallback", status_url)]
        fields += [("TimeLimit", str(min(seconds_max, CALL_SECONDS_MAX)))]
        fields += [("StatusCallbackEvent", event) for event in STATUS_EVENTS]  # one field each
        sid = self._json("POST", "/Calls.json", fields).get("sid")
        if not isinstance(sid, str) or not sid:
            raise NoReply("Twilio's reply names no call")
        return sid

    def hang_up(self, sid: str) -> None:
        """`completed` ends a call whether it rings or has been answered."""
        self._json("POST", f"/Calls/{quote(sid, '')}.json", [("Status", "completed")])

    def status(self, sid: str) -> str:
        return str(self._json("GET", f"/Calls/{quote(sid, '')}.json").get("status"))

    def calls_to(self, to: str) -> list[dict[str, Any]]:
        """The latest calls from Remit's number to this one."""
        fields = [("To", to), ("From", self._options.number)]
        return self._list("/Calls.json", "calls", fields)

    def account(self) -> dict[str, Any]:
        return self._json("GET", ".json")

    def own_numbers(self) -> list[dict[str, Any]]:
        fields = [("PhoneNumber", self._options.number)]
        return self._list("/IncomingPhoneNumbers.json", "incoming_phone_numbers", fields)

    def verified_numbers(self) -> list[dict[str, Any]]:
        fields = [("PhoneNumber", self._options.number)]
        return self._list("/OutgoingCallerIds.json", "outgoing_caller_ids", fields)

    def recording(self, sid: str) -> bytes:
        return self._send("GET", f"/Recordings/{quote(sid, '')}.mp3").body

    def delete_recording(self, sid: str) -> None:
        self._send("DELETE", f"/Recordings/{quote(sid, '')}.json")

    def _list(self, path: str, name: str, fields: Fields) -> list[dict[str, Any]]:
        found = self._json("GET", path, fields).get(name)
        if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
            raise NoReply(f"Twilio's reply has no list of {name}")
        return found

    def _json(self, method: str, path: str, fields: Fields = ()) -> dict[str, Any]:
        return json_object(self._send(method, path, fields).body)

    def _send(self, method: str, path: str, fields: Fields = ()) -> Fetched:
        url, form, body = self._url + path, urlencode(fields), None
        if method == "POST":
            body = form.encode()
        elif form:
            url += f"?{form}"
        reply = fetch(method, url, self._headers, body, self._options.timeout_seconds)
        if reply.status == 401:
            raise Refusal("Twilio does not accept TWILIO_ACCOUNT_SID and TWILIO_AUTH_TOKEN")
        if 400 <= reply.status < 500 and reply.status != 408:
            error = json_object(reply.body)
            words = str(error.get("message") or f"HTTP {reply.status}")[:300].rstrip(".")
            code = f" (error {error['code']})" if isinstance(error.get("code"), int) else ""
            raise Refusal("Twilio said: " + re.sub(r"\+?\d{4,}(\d{4})\b", r"…\1", words) + code)
        if not 200 <= reply.status < 300:
            raise NoReply(f"Twilio answered HTTP {reply.status}")
        return reply


def is_signed(request: Request, url: str, account: Account) -> bool:
    """Whether Twilio signed this request for `url`, which comes from settings, never a header."""
    secret, algorithm = account.token, "HMAC_SHA1"
    if settings := request.headers.get("x-twilio-webhooks-signature-settings"):
        named = re.search(r"(?:^|,)\s*algorithm\s*=\s*([^,\s]+)", settings)
        secret, algorithm = account.webhook_key, named[1].upper() if named else algorithm
    if not secret or algorithm not in HASHES:
        return False
    given = request.headers.get("x-twilio-signature", "").encode()
    fields = request.form()
    return any(
        hmac.compare_digest(given, signature(secret, spelling, fields, HASHES[algorithm]).encode())
        for spelling in _spellings(url)
    )


def signature(secret: str, url: str, fields: Iterable[tuple[str, str]], hash: str = "sha1") -> str:
    signed = url + "".join(name + value for name, value in sorted(set(fields)))
    return base64.b64encode(hmac.digest(secret.encode(), signed.encode(), hash)).decode()


def _spellings(url: str) -> Iterator[str]:
    """Twilio signs a URL with or without its port, and a WebSocket's perhaps with a last slash."""
    parts = urlsplit(url)
    port = parts.port or (443 if parts.scheme in ("https", "wss") else 80)
    host = parts.netloc.removesuffix(f":{port}")
    for netloc in (host, f"{host}:{port}"):
        spelling = parts._replace(netloc=netloc).geturl()
        yield spelling
        if parts.scheme.startswith("ws"):
            yield spelling + "/"
