"""stdio: one message a line, relayed to an HTTP endpoint. So both transports run the same server.

The relay adds what HTTP says in headers, and turns a cancellation into a dropped connection.
"""

import contextlib
import http.client
import json
import socket
import threading
from collections.abc import Callable, Iterator
from typing import IO, Any

from protocol import headers, messages
from protocol.exchange import VERSION
from protocol.messages import INTERNAL_ERROR, INVALID_REQUEST, Json, ProtocolError

LINE_BYTES_MAX = 1 << 20
REQUESTS_MAX = 64  # in flight
TURN_SECONDS = 1  # that the next line waits for this one's first reply, which keeps their order
LEAVING_SECONDS = 10  # that calls in flight get at the end of input

# An open connection to the endpoint, and its bearer token.
Connect = Callable[[], tuple[http.client.HTTPConnection, str]]


class Relay:
    def __init__(self, connect: Connect, path: str, output: IO[bytes]) -> None:
        self._connect, self._path, self._output = connect, path, output
        self._writing = threading.Lock()
        self._session, self._listening = "", False
        self._flying: dict[str | int, socket.socket | None] = {}

    def run(self, lines: IO[bytes]) -> None:
        calls: list[threading.Thread] = []
        while line := lines.readline(LINE_BYTES_MAX):
            try:
                if len(line) == LINE_BYTES_MAX and not line.endswith(b"\n"):
                    while lines.readline(LINE_BYTES_MAX)[-1:] not in (b"", b"\n"):
                        pass
                    raise ProtocolError(
                        INVALID_REQUEST, f"A line is over {LINE_BYTES_MAX:,} bytes."
                    )
                if line.strip():
                    calls = [call for call in calls if call.is_alive()] + self._start(line)
            except ProtocolError as error:
                self._write(messages.failure(None, error).encode())
        for call in calls:
            call.join(LEAVING_SECONDS / len(calls))

    def _start(self, line: bytes) -> list[threading.Thread]:
        """Send a line on its way, and return its thread if its end is worth waiting for."""
        decoded = messages.decode(line)
        message, heard = _object(decoded), threading.Event()
        method, params = message.get("method"), _object(message.get("params"))
        id = message.get("id") if method and type(message.get("id")) in (str, int) else None
        if method == "notifications/cancelled":
            self._cancel(params.get("requestId"))
        if id is not None and len(self._flying) >= REQUESTS_MAX:
            self._fail(id, f"{REQUESTS_MAX} requests are in flight already.")
            return []
        if id is not None:
            self._flying[id] = None
        version = _object(params.get("_meta")).get(VERSION)
        modern = version is not None
        said = headers.repeating(str(version), str(method), params) if modern else {}
        call = threading.Thread(target=self._forward, args=(line, said, id, heard), daemon=True)
        call.start()
        heard.wait(TURN_SECONDS if id is not None and method != "initialize" else None)
        if method == "resources/subscribe" and self._session and not self._listening:
            self._listening = True
            notices: tuple[Any, ...] = (None, {}, None, threading.Event())
            threading.Thread(target=self._forward, args=notices, daemon=True).start()
        return [] if method == "subscriptions/listen" else [call]

    def _forward(
        self, line: bytes | None, said: dict[str, str], id: str | int | None, heard: threading.Event
    ) -> None:
        """Whatever goes wrong, a request that was not cancelled gets exactly one response."""
        why = "The server closed the stream."
        try:
            for text in self._replies(line, said, id):
                if id is not None and id not in self._flying:
                    break  # cancelled
                reply = json.loads(text)
                if isinstance(reply, dict) and "jsonrpc" not in reply:
                    why = reply["error"]  # a refusal by HTTP, such as for rate
                    break
                wanted = id is not None or line is None or type(reply) is list or _faulty(reply)
                if id is not None and "method" not in reply:
                    self._flying.pop(id, None)
                    id = None  # once it is answered, the client may use it again
                if wanted:
                    self._write(text)
                heard.set()
        except (OSError, ValueError, http.client.HTTPException) as error:
            why = f"The server gave no reply, so the request may or may not have run: {error}"
        finally:
            if id is not None and self._flying.pop(id, False) is not False:
                self._fail(id, why)
            self._listening &= line is not None
            heard.set()

    def _replies(
        self, line: bytes | None, said: dict[str, str], id: str | int | None
    ) -> Iterator[bytes]:
        connection, token = self._connect()
        with contextlib.closing(connection):
            if id is not None and id in self._flying:
                self._flying[id] = connection.sock
            accept = "application/json, text/event-stream"
            said = said | {"Authorization": f"Bearer {token}", "Accept": accept}
            said |= {"Mcp-Session-Id": self._session} if self._session else {}
            connection.request("GET" if line is None else "POST", self._path, line, said)
            with connection.getresponse() as reply:
                self._session = reply.getheader("Mcp-Session-Id", self._session)
                if reply.headers.get_content_type() == "text/event-stream":
                    yield from (data[6:].strip() for data in reply if data.startswith(b"data: "))
                elif content := reply.read():
                    yield content

    def _cancel(self, id: object) -> None:
        if isinstance(id, str | int) and (connection := self._flying.pop(id, None)):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _fail(self, id: str | int, why: str) -> None:
        self._write(messages.failure(id, ProtocolError(INTERNAL_ERROR, why)).encode())

    def _write(self, text: bytes) -> None:
        with self._writing, contextlib.suppress(OSError, ValueError):  # the client has gone
            self._output.write(text + b"\n")
            self._output.flush()


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _faulty(reply: Any) -> bool:
    return bool(_object(_object(reply).get("error")).get("code") == INVALID_REQUEST)
