"""One small interface to a chat model. Each call has a deadline, and no reply is trusted."""

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from wire.fetch import Fetched, FetchError, fetch

TOKENS_MAX = 2048
RETRIED = (408, 409, 429, 500, 502, 503, 529)
RETRY_SECONDS = 0.5

Json = dict[str, Any]


class ModelError(Exception):
    """The model was slow, down, or answered something unusable. Go on without it."""


class Tool(NamedTuple):
    name: str
    description: str
    schema: Json


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: Json


class ToolResult(NamedTuple):
    id: str
    text: str
    failed: bool = False


class Said(NamedTuple):
    """The model's turn. `raw` goes back unchanged, since it may hold signed reasoning."""

    text: str
    calls: Sequence[ToolCall] = ()
    raw: Any = None


# What the person said, what the model said, or what its tool calls returned.
Turn = str | Said | list[ToolResult]


class Model:
    """A provider supplies the four methods that are not implemented here."""

    def __init__(self, name: str, url: str, key: str, seconds: float) -> None:
        self.name, self.url, self.key, self.seconds = name, url.rstrip("/"), key, seconds

    def chat(
        self,
        system: str,
        turns: Sequence[Turn],
        tools: Sequence[Tool] = (),
        seconds: float | None = None,
    ) -> Said:
        return self._exchange(*self.request(system, turns, tools, None), seconds)

    def extract(self, system: str, text: str, schema: Json, seconds: float | None = None) -> Json:
        """A JSON object about `text`. The caller still checks it against the schema."""
        system += f"\nAnswer with one JSON object that fits this schema: {json.dumps(schema)}"
        said = self._exchange(*self.request(system, [text], (), schema), seconds)
        try:
            return as_object(said.calls[0].arguments if said.calls else json.loads(said.text))
        except (ValueError, RecursionError):
            raise ModelError(f"{self.name} did not answer with a JSON object") from None

    def request(
        self, system: str, turns: Sequence[Turn], tools: Sequence[Tool], schema: Json | None
    ) -> tuple[str, Json]:
        """The path and body to post."""
        raise NotImplementedError

    def headers(self, method: str, url: str, body: bytes) -> Mapping[str, str]:
        raise NotImplementedError

    def said(self, reply: Json) -> Said:
        raise NotImplementedError

    def probe_url(self) -> str:
        """Something to GET that proves the address and the key, and costs nothing."""
        raise NotImplementedError

    def probe(self) -> None:
        self._accepted(self._fetch("GET", self.probe_url(), b"", self.seconds))

    def _exchange(self, path: str, request: Json, seconds: float | None) -> Said:
        deadline = time.monotonic() + (seconds or self.seconds)
        body = json.dumps(request).encode()
        reply = self._fetch("POST", self.url + path, body, deadline - time.monotonic())
        if reply.status in RETRIED and deadline - time.monotonic() > 4 * RETRY_SECONDS:
            time.sleep(RETRY_SECONDS)
            reply = self._fetch("POST", self.url + path, body, deadline - time.monotonic())
        try:
            return self.said(json.loads(self._accepted(reply)))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelError(f"{self.name} sent a reply in a shape that is not known") from None

    def _fetch(self, method: str, url: str, body: bytes, seconds: float) -> Fetched:
        try:
            headers = {"Content-Type": "application/json", **self.headers(method, url, body)}
            return fetch(method, url, headers, body or None, seconds)
        except FetchError as error:
            raise ModelError(str(error)) from None

    def _accepted(self, reply: Fetched) -> bytes:
        if reply.status != 200:
            words = reply.body[:300].decode(errors="replace")
            words = words.replace(self.key, "[key]") if self.key else words
            raise ModelError(f"{self.name} answered {reply.status}: {words}")
        return reply.body


def as_object(value: object) -> Json:
    if not isinstance(value, dict):
        raise ValueError("not an object")
    return value


def require_finished(reason: object, *good: str) -> None:
    """A reply that was cut off or filtered arrives with status 200 too."""
    if reason not in good:
        raise ModelError(f"the model stopped early ({reason})")
