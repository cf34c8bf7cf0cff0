"""An HTTP request and its response, as plain records."""

import json
import socket
from collections.abc import Callable, Iterable, Mapping
from io import BufferedIOBase
from typing import NamedTuple
from urllib.parse import parse_qsl

Headers = tuple[tuple[str, str], ...]
JSON: Headers = (("Content-Type", "application/json"),)
EVENTS: Headers = (
    ("Content-Type", "text/event-stream"),
    ("Cache-Control", "no-store"),
    ("X-Accel-Buffering", "no"),
)


class Request(NamedTuple):
    method: str
    path: str  # still percent-encoded
    query: str
    headers: Mapping[str, str]  # names in lower case
    body: bytes = b""
    parts: Mapping[str, str] = {}  # the `{names}` in the route's path
    address: str = ""

    def parameters(self) -> dict[str, str]:
        return dict(parse_qsl(self.query, keep_blank_values=True))

    def form(self) -> list[tuple[str, str]]:
        return parse_qsl(self.body.decode(errors="replace"), keep_blank_values=True)


class Response(NamedTuple):
    status: int
    body: bytes = b""
    headers: Headers = ()
    # Instead of a body: chunks that are sent as they come. It is closed if the client goes.
    stream: Iterable[bytes] | None = None
    # With status 101: takes over the connection and its buffered reader until it returns.
    upgrade: Callable[[socket.socket, BufferedIOBase], None] | None = None


class HttpError(Exception):
    """Ends a request with this status, and the message as JSON."""

    def __init__(self, status: int, message: str, headers: Headers = ()) -> None:
        super().__init__(message)
        self.response = json_response({"error": message}, status, headers)


def json_response(value: object, status: int = 200, headers: Headers = ()) -> Response:
    return Response(status, json.dumps(value).encode(), JSON + headers)


def event(text: str) -> bytes:
    """One server-sent event, around a single line such as JSON."""
    return f"data: {text}\n\n".encode()
