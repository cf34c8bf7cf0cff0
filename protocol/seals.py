"""State that a client carries for the server. The client can read it, and cannot change it."""

import hmac
import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable
from typing import Any

from protocol.messages import encode


class Seals:
    def __init__(self, key: Callable[[], bytes]) -> None:
        self._key = key

    def seal(self, purpose: str, value: object) -> str:
        """`purpose` names all that the value is bound to. It does not travel."""
        body = spell(encode(value).encode())
        return f"{body}.{self.mark(purpose, body)}"

    def unseal(self, purpose: str, sealed: str) -> Any:
        """The value, or None unless it was sealed here, for this purpose."""
        body, _, mark = sealed.partition(".")
        if not (sealed.isascii() and hmac.compare_digest(mark, self.mark(purpose, body))):
            return None
        return json.loads(urlsafe_b64decode(body + "=="))

    def mark(self, purpose: str, text: str) -> str:
        return spell(hmac.digest(self._key(), encode([purpose, text]).encode(), "sha256"))


def spell(content: bytes) -> str:
    """Base64 for URLs, with no padding."""
    return urlsafe_b64encode(content).decode().rstrip("=")
