"""What Remit needs of a vendor, and the few things that a vendor's reply can prove.

An adapter lists the replies that it understands. Every other reply is `unclear`, which keeps the
money held and is never a reason to send again.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, ClassVar, Literal, NamedTuple
from urllib.parse import urlsplit

from money import Money
from payments.payment import Capability, Order, Plan, naira
from wire.fetch import Fetched, NoReply, NotSent
from wire.messages import Request

Fetch = Callable[[str, str, Mapping[str, str], bytes | None, float], Fetched]
Proof = Literal[
    "delivered",  # with our reference, amount and recipient
    "not_sent",  # the paying request never left
    "vendor_fault",  # finally refused for a reason of the vendor's own: another may succeed
    "refused",  # finally refused, and no other vendor should be asked
    "reversed",  # the money came back
    "pending",  # the vendor has it and has not finished
    "stuck",  # the vendor has it, and only a person can move it on
    "missing",  # a lookup found no such reference, which may yet be on its way
    "unclear",  # nothing is proved
]


class Outcome(NamedTuple):
    proof: Proof
    words: str = ""  # Remit's own: a vendor's message may quote a number, so it is never kept
    token: str = ""  # for a prepaid meter
    fee: Money | None = None


class Holder(NamedTuple):
    """Whose an account, meter or smartcard is."""

    name: str = ""
    invalid: bool = False  # the bank or biller says that there is no such number
    renewal: Money | None = None  # the price of the current TV package


class Reply(NamedTuple):
    status: int
    body: Any  # None unless it is JSON

    def at(self, *path: str) -> Any:
        return within(self.body, *path)

    @property
    def decisive(self) -> bool:
        """Redirects, timeouts, throttling and server errors say nothing, whatever their body."""
        return self.status // 100 in (2, 4) and self.status not in (408, 429)


class Unavailable(Exception):
    """A call that moves no money failed. The message is safe to show."""


@dataclass(frozen=True)
class Options:
    """A `[payments.vendors.NAME]` table."""

    kind: Literal["vtpass", "reloadly", "paystack"]
    url: str | None = None
    timeout_seconds: float = 30
    priority: int = 0  # lower goes first; equals go in the order of the file
    sandbox: bool = False
    keys: str | None = None  # what its keys' names start with, if not the kind
    bounds: Mapping[str, tuple[Decimal, ...]] = field(default_factory=dict)
    auth_url: str | None = None  # Reloadly
    phone: str | None = None  # VTpass: the contact number on bills

    def __post_init__(self) -> None:
        if not 0 < self.timeout_seconds <= 600:
            raise ValueError("timeout_seconds must be above 0 and at most 600")
        for url in filter(None, (self.url, self.auth_url)):
            parts = urlsplit(url)
            local = re.fullmatch(r"localhost|::1|127(\.\d+){3}", parts.hostname or "")
            if not parts.hostname or (
                parts.scheme != "https" and not (local and parts.scheme == "http")
            ):
                raise ValueError("a vendor's URL starts with https://, or http:// on this machine")
        for ends in self.bounds.values():
            if len(ends) != 2 or not 0 < naira(ends[0]).minor <= naira(ends[1]).minor:
                raise ValueError("each of bounds is [least, most], in naira")


class Vendor(ABC):
    URL: ClassVar[str]
    SANDBOX_URL: ClassVar[str]
    DOMAIN: ClassVar[str]
    KEYS: ClassVar[tuple[str, ...]]
    BOUNDS: ClassVar[Mapping[Capability, tuple[Decimal | int, Decimal | int]]]  # in naira

    def __init__(
        self,
        name: str,
        options: Options,
        environment: Mapping[str, str],
        fetch: Fetch,
        now: Callable[[], float],
    ) -> None:
        self.name, self.options, self._fetch, self._now = name, options, fetch, now
        self.url = (options.url or (self.SANDBOX_URL if options.sandbox else self.URL)).rstrip("/")
        self.host = (urlsplit(self.url).hostname or "").rstrip(".")
        self._environment, self._prefix = environment, options.keys or options.kind.upper()
        self.bounds: dict[str, tuple[Money, ...]] = {
            capability: tuple(map(naira, options.bounds.get(capability, ends)))
            for capability, ends in self.BOUNDS.items()
        }

    @property
    def sandbox(self) -> bool:
        return self.options.sandbox or (self.own_host and not self.is_live())

    @property
    def own_host(self) -> bool:
        return f".{self.host}".endswith(f".{self.DOMAIN}")

    def is_live(self) -> bool:
        """Whether it is known to move real money, whatever the settings call it."""
        return self.own_host and self.host != urlsplit(self.SANDBOX_URL).hostname

    def missing_keys(self) -> list[str]:
        return [f"{self._prefix}_{name}" for name in self.KEYS if not self._key(name)]

    def send(self, order: Order, reference: str) -> Outcome:
        """Make the one paying request."""
        try:
            return self._send(order, reference)
        except Unavailable as error:
            return Outcome("not_sent", str(error))
        except NotSent:
            return Outcome("not_sent", "it could not be reached")
        except NoReply:
            return Outcome("unclear", "no whole reply came in time")

    def look_up(self, order: Order, reference: str) -> Outcome:
        """Ask what became of a payment. A lookup that fails says nothing about it."""
        try:
            return self._look_up(order, reference)
        except Unavailable as error:
            return Outcome("unclear", str(error))

    def holder(self, order: Order) -> Holder:
        raise Unavailable("it does not look up names")

    def plans(self, capability: Capability, provider: str) -> list[Plan]:
        raise Unavailable("it has no plans")

    def fee(self, order: Order) -> Money:
        return naira(0)

    @abstractmethod
    def balance(self) -> str:
        """The wallet's balance in words, which proves the keys and spends nothing."""

    @abstractmethod
    def signed(self, webhook: Request) -> bool:
        """Whether a webhook has the signature that this vendor gives."""

    @abstractmethod
    def _send(self, order: Order, reference: str) -> Outcome:
        """Prepare with `_ask`, then pay with `_request`."""

    @abstractmethod
    def _look_up(self, order: Order, reference: str) -> Outcome: ...

    @abstractmethod
    def _headers(self, method: str, path: str) -> dict[str, str]: ...

    def _key(self, name: str) -> str:
        return self._environment.get(f"{self._prefix}_{name}", "").strip()

    def _request(self, method: str, path: str, body: object = None) -> Reply:
        headers = {"Accept": "application/json", "User-Agent": "Remit"}
        headers |= self._headers(method, path)
        content = None
        if body is not None:
            headers["Content-Type"], content = "application/json", json.dumps(body).encode()
        url = self.url + path if path.startswith("/") else path
        fetched = self._fetch(method, url, headers, content, self.options.timeout_seconds)
        try:
            return Reply(fetched.status, json.loads(fetched.body, parse_float=Decimal))
        except (ValueError, ArithmeticError, RecursionError):
            return Reply(fetched.status, None)

    def _ask(self, method: str, path: str, body: object = None) -> Reply:
        """A request that moves no money, so its failure is never mistaken for a lost payment."""
        try:
            return self._request(method, path, body)
        except NotSent:
            raise Unavailable("it could not be reached") from None
        except NoReply:
            raise Unavailable("it did not answer in time") from None


def within(value: Any, *path: str) -> Any:
    """A field of nested objects, or None however the shape differs."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def text(value: object) -> str:
    return str(value).strip() if type(value) in (str, int) else ""


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def money(value: object) -> Money | None:
    """Naira that a vendor wrote as text or as a number."""
    try:
        return naira(str(value).replace(",", ""))
    except (ValueError, ArithmeticError):
        return None


def figure(amount: Money) -> int | float:
    """Naira as a JSON number. At 15 digits or fewer, a float prints the very same digits."""
    return amount.minor // 100 if amount.minor % 100 == 0 else float(amount.major)


def is_other_number(stated: object, number: str) -> bool:
    """Whether a reply names another recipient. A phone may come back with its country code."""
    digits = re.sub("[^0-9]", "", text(stated)).lstrip("0")
    return bool(text(stated)) and digits not in (number.lstrip("0"), f"234{number[1:]}")


def unlisted(reply: Reply, code: object = None) -> Outcome:
    known = re.fullmatch("[0-9]{1,4}|[A-Za-z_]{1,60}", text(code))
    what = f"{known[0]}, with HTTP {reply.status}" if known else f"HTTP {reply.status}"
    return Outcome("unclear", f"its reply ({what}) proves nothing")


MISMATCH = Outcome("unclear", "its reply has another reference, amount or recipient")
PENDING = Outcome("pending", "it is still working on it")
MISSING = Outcome("missing", "it has no record of the payment")
