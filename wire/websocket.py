"""WebSocket (RFC 6455), for both ends: `accept` answers an upgrade and `connect` makes one.

One thread receives and any thread may send. A peer that breaks the protocol, sends too much or
stalls loses that one connection, and the close frame says why.
"""

import base64
import contextlib
import hashlib
import http.client
import os
import socket
import struct
import threading
from collections.abc import Callable, Iterator, Mapping
from io import BufferedIOBase
from urllib.parse import urlsplit

from wire import fetch
from wire.messages import HttpError, Request, Response

MESSAGE_BYTES_MAX = 256 << 10
FRAGMENTS_MAX = 1_024
CONTROL_BYTES_MAX = 125  # section 5.5
CLOSING_SECONDS_MAX = 2

CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10
NORMAL, PROTOCOL_ERROR, BAD_CONTENT, TOO_BIG = 1000, 1002, 1007, 1009
FINAL, RESERVED, MASKED = 0x80, 0x70, 0x80


class Violation(ValueError):
    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason)
        self.code = code


class Refused(fetch.FetchError):
    """The server answered the upgrade with something else."""


class WebSocket:
    def __init__(self, connection: socket.socket, reader: BufferedIOBase, client: bool) -> None:
        self._connection, self._reader, self._client = connection, reader, client
        self._sending = threading.Lock()
        self._closing = False

    def __iter__(self) -> Iterator[str | bytes]:
        """Each message, until the connection ends for whatever reason."""
        try:
            while (message := self._read_message()) is not None:
                yield message
        except Violation as violation:
            self.close(violation.code, str(violation))
        except (OSError, EOFError):
            pass
        self.close()

    def send(self, message: str | bytes) -> bool:
        """False if the connection is closed. The receiving thread then finds that out too."""
        if isinstance(message, str):
            return self._send_frame(TEXT, message.encode())
        return self._send_frame(BINARY, message)

    def ping(self) -> None:
        """Keeps a proxy from closing a quiet connection."""
        self._send_frame(PING, b"")

    def close(self, code: int = NORMAL, reason: str = "") -> None:
        """Say goodbye and wake the receiving thread. Messages that are still to come are lost."""
        self._send_frame(CLOSE, struct.pack("!H", code) + reason.encode()[: CONTROL_BYTES_MAX - 2])
        self._cut()

    def release(self) -> None:
        """Free the socket, once nothing is receiving."""
        self.close()
        self._reader.close()
        self._connection.close()

    def _read_message(self) -> str | bytes | None:
        kind, content, fragments = None, bytearray(), 0
        while True:
            final, opcode, payload = self._read_frame(MESSAGE_BYTES_MAX - len(content))
            if opcode == CLOSE:
                _check_close(payload)
                return None
            if opcode == PING:
                self._send_frame(PONG, payload)
            if opcode in (PING, PONG):
                continue
            if (opcode == CONTINUATION) != (kind is not None):
                raise Violation(PROTOCOL_ERROR, "a fragment is out of place")
            kind, fragments = kind or opcode, fragments + 1
            content += payload
            if final:
                return _text(content) if kind == TEXT else bytes(content)
            if fragments >= FRAGMENTS_MAX:
                raise Violation(TOO_BIG, f"a message has over {FRAGMENTS_MAX} fragments")

    def _read_frame(self, room: int) -> tuple[bool, int, bytes]:
        """Section 5.2. The length is judged before any of the payload is read."""
        first, second = self._read(2)
        final, opcode, length = bool(first & FINAL), first & 0x0F, second & 0x7F
        if first & RESERVED or opcode not in (CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG):
            raise Violation(PROTOCOL_ERROR, "a frame has a reserved bit or opcode")
        if bool(second & MASKED) == self._client:
            raise Violation(PROTOCOL_ERROR, "a client masks its frames, and a server does not")
        if opcode >= CLOSE and (length > CONTROL_BYTES_MAX or not final):
            raise Violation(PROTOCOL_ERROR, "a control frame is long or fragmented")
        if length > CONTROL_BYTES_MAX:
            length = int.from_bytes(self._read(2 if length == 126 else 8))
        if opcode < CLOSE and length > room:
            raise Violation(TOO_BIG, f"a message is over {MESSAGE_BYTES_MAX} bytes")
        if self._client:
            return final, opcode, self._read(length)
        masked = self._read(4 + length)
        return final, opcode, _mask(masked[:4], masked[4:])

    def _read(self, size: int) -> bytes:
        content = self._reader.read(size)
        if len(content) < size:
            raise EOFError
        return content

    def _send_frame(self, opcode: int, payload: bytes) -> bool:
        size, masked = len(payload), MASKED * self._client
        if size <= CONTROL_BYTES_MAX:
            head = struct.pack("!BB", FINAL | opcode, masked | size)
        elif size < 1 << 16:
            head = struct.pack("!BBH", FINAL | opcode, masked | 126, size)
        else:
            head = struct.pack("!BBQ", FINAL | opcode, masked | 127, size)
        if self._client:
            key = os.urandom(4)
            payload = key + _mask(key, payload)
        # Closing does not wait for a sender that a stalled peer holds up.
        if not self._sending.acquire(timeout=CLOSING_SECONDS_MAX if opcode == CLOSE else -1):
            return False
        try:
            if self._closing:
                return False
            self._closing = opcode == CLOSE
            self._connection.sendall(head + payload)
            return True
        except OSError:
            self._closing = True
            self._cut()
            return False
        finally:
            self._sending.release()

    def _cut(self) -> None:
        with contextlib.suppress(OSError):
            socket.socket.shutdown(self._connection, socket.SHUT_RDWR)  # beneath TLS, if any


def accept(request: Request, serve: Callable[[WebSocket], None], quiet_seconds: float) -> Response:
    """The answer to an upgrade. `serve` has the connection, until it is quiet for that long."""
    key = request.headers.get("sec-websocket-key", "")
    if request.method != "GET" or request.headers.get("upgrade", "").lower() != "websocket":
        raise HttpError(426, "This path takes a WebSocket.", (("Upgrade", "websocket"),))
    if request.headers.get("sec-websocket-version") != "13" or len(key) != 24:
        version = (("Sec-WebSocket-Version", "13"),)
        raise HttpError(400, "A WebSocket needs version 13 and a key of 16 bytes.", version)

    def upgrade(connection: socket.socket, reader: BufferedIOBase) -> None:
        connection.settimeout(quiet_seconds)
        with contextlib.closing(WebSocket(connection, reader, client=False)) as websocket:
            serve(websocket)

    headers = (("Upgrade", "websocket"), ("Connection", "Upgrade"))
    return Response(101, headers=(*headers, ("Sec-WebSocket-Accept", _proof(key))), upgrade=upgrade)


def connect(
    url: str, seconds: float, quiet_seconds: float | None, headers: Mapping[str, str] | None = None
) -> WebSocket:
    """Open a `ws://` or `wss://` URL, and `release` it afterwards. No error quotes the URL."""
    parts, key = urlsplit(url), base64.b64encode(os.urandom(16)).decode()
    asking = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    connection = fetch.connect(f"http{url.removeprefix('ws')}", seconds)
    with contextlib.ExitStack() as undo:
        undo.enter_context(contextlib.closing(connection))
        try:
            connection.request(
                "GET", target, None, {**asking, **(headers or {}), "Sec-WebSocket-Key": key}
            )
            # `getresponse` would keep the first frames in a buffer of its own.
            reader = undo.enter_context(connection.sock.makefile("rb"))
            status = reader.readline(256).split()[1:2]
            answer = http.client.parse_headers(reader)
        except (OSError, http.client.HTTPException) as error:
            cause = type(error).__name__
            raise fetch.NoReply(f"{parts.hostname} did not answer the upgrade ({cause})") from None
        if status != [b"101"] or answer["Sec-WebSocket-Accept"] != _proof(key):
            code = b"".join(status).decode(errors="replace")
            raise Refused(f"{parts.hostname} refused the WebSocket (HTTP {code})")
        connection.sock.settimeout(quiet_seconds)
        undo.pop_all()
        return WebSocket(connection.sock, reader, client=True)


def _proof(key: str) -> str:
    """Section 4.2.2."""
    digest = hashlib.sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest()
    return base64.b64encode(digest).decode()


def _mask(key: bytes, payload: bytes) -> bytes:
    """Section 5.3, as one XOR of two big numbers."""
    size = len(payload)
    keys = (key * (size // 4 + 1))[:size]
    return (int.from_bytes(payload) ^ int.from_bytes(keys)).to_bytes(size)


def _text(content: bytes | bytearray) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise Violation(BAD_CONTENT, "text is not UTF-8") from None


def _check_close(payload: bytes) -> None:
    """Section 7.4."""
    code = int.from_bytes(payload[:2])
    known = 1000 <= code <= 1003 or 1007 <= code <= 1014 or 3000 <= code <= 4999
    if payload and (len(payload) < 2 or not known):
        raise Violation(PROTOCOL_ERROR, "a close frame has a bad code")
    _text(payload[2:])
