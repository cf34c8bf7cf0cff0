"""HTTP/1.1 in, on `http.server`: a thread for each connection and one write for each response.

The stock handler parses headers as e-mail, which costs more than a whole tool call, and does not
read chunked bodies. This one reads requests itself, and bounds their size and their time.
"""

import _thread
import contextlib
import logging
import queue
import re
import socket
import socketserver
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BufferedReader
from typing import Any

from wire.messages import Headers, HttpError, Request, Response

HEAD_BYTES_MAX = 32 << 10
BODY_BYTES_MAX = 1 << 20
CONNECTIONS_MAX = 1_000
IDLE_SECONDS_MAX = 75
SENDING_SECONDS_MAX = 30  # for a request's head or a write; a body gets more by its size
BODY_BYTES_PER_SECOND_MIN = 100_000
DRAIN_SECONDS_MAX = 10
SPARE_THREAD_SECONDS = 2
POLL_SECONDS = 0.05
WORKING = float("inf")

REQUEST_LINE = re.compile(r"([A-Z]{1,16}) (/[!-~]*) HTTP/1\.([01])")
HEADER_LINE = re.compile(r"([!#$%&'*+.^_`|~0-9A-Za-z-]+):([^\0\r\n]*)")
CHUNK_LINE = re.compile(rb"([0-9A-Fa-f]{1,8})(?:;[^\r\n]*)?\r\n")


class Server(ThreadingHTTPServer):
    """Binds at once, so that its port is known. Set `handle` before `serve_forever`."""

    request_queue_size = 1024
    allow_reuse_address = sys.platform != "win32"  # there it would let two servers share a port
    handle: Callable[[Request], Response]

    def __init__(self, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        # When each connection is cut off. One clock here spares every read a timeout of its own.
        self.deadlines: dict[socket.socket, float] = {}
        # Given a request without its body, the size that the body may have.
        self.body_bytes_max: Callable[[Request], int] = lambda request: BODY_BYTES_MAX
        self.answering: set[Connection] = set()
        self.stopping, self._next_sweep = False, 0.0
        self._spare = threading.Semaphore(0)  # counts the threads that wait for a connection
        self._accepted: queue.SimpleQueue[tuple[Any, Any]] = queue.SimpleQueue()
        _allow_open_files(2 * CONNECTIONS_MAX)
        super().__init__((host, port), Connection)

    def server_bind(self) -> None:
        socketserver.TCPServer.server_bind(self)  # the stock one also asks DNS for a name
        self.server_port = self.socket.getsockname()[1]

    def verify_request(self, request: object, client_address: object) -> bool:
        """At the limit, the connection that has been quiet longest makes room for the new one."""
        if len(self.deadlines) < CONNECTIONS_MAX:
            return True
        quietest, deadline = min(self.deadlines.copy().items(), key=lambda item: item[1])
        if deadline < WORKING:
            self._cut(quietest)
        return deadline < WORKING

    def process_request(self, request: Any, client_address: Any) -> None:
        """Starting a thread costs more than a request, so one that has finished takes the next."""
        if self._spare.acquire(blocking=False):
            self._accepted.put((request, client_address))
        else:
            thread = threading.Thread(
                target=self._work, args=(request, client_address), daemon=True
            )
            # `start` waits for the thread's first turn, which on a busy server is a long way off.
            _thread.start_new_thread(thread.start, ())

    def _work(self, *accepted: Any) -> None:
        while True:
            self.process_request_thread(*accepted)
            self._spare.release()
            while True:
                try:
                    accepted = self._accepted.get(timeout=SPARE_THREAD_SECONDS)
                    break
                except queue.Empty:
                    if self._spare.acquire(blocking=False):  # or else a connection is on its way
                        return

    def service_actions(self) -> None:
        now = time.monotonic()
        if now < self._next_sweep:  # this runs after every accepted connection
            return
        self._next_sweep = now + POLL_SECONDS
        for connection, deadline in self.deadlines.copy().items():
            if deadline < now:
                self._cut(connection)

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, args=(POLL_SECONDS,), daemon=True).start()

    def stop(self) -> None:
        """Take no more requests, let those under way be answered, then close every connection."""
        self.shutdown()
        self.server_close()
        self.stopping = True
        until = time.monotonic() + DRAIN_SECONDS_MAX
        while self.answering and time.monotonic() < until:
            time.sleep(0.005)
        for connection in self.deadlines.copy():
            self._cut(connection)

    def _cut(self, connection: socket.socket) -> None:
        self.deadlines.pop(connection, None)
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)


class Connection(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True
    server: Server
    rfile: BufferedReader

    def handle(self) -> None:
        try:
            with contextlib.suppress(OSError):
                super().handle()
        finally:
            self.server.deadlines.pop(self.connection, None)
            self.server.answering.discard(self)

    def handle_one_request(self) -> None:
        self.close_connection = True
        self._allow(IDLE_SECONDS_MAX)
        try:
            head = self._read_head()
            if not head:
                return
            method, path, query, headers, lasting = _parse_head(head)
            body = self._read_body(method, path, query, headers)
        except HttpError as error:
            return self._refuse(error.response)
        self._allow(WORKING)
        self.server.answering.add(self)
        try:
            if self.server.stopping:
                raise HttpError(503, "The server is stopping. Nothing was done.")
            request = Request(method, path, query, headers, body, {}, self.client_address[0])
            response = self.server.handle(request)
        except HttpError as error:
            response = error.response
        except Exception:
            logging.getLogger("remit").exception("%s %s failed", method, path)
            response = HttpError(500, "The server failed; its log says why.").response
        self.close_connection = not lasting or self.server.stopping
        if response.upgrade or response.stream is not None:
            self.server.answering.discard(self)  # these may never end
        self._send(response, method == "HEAD")
        self.server.answering.discard(self)

    def _read_head(self) -> bytes:
        head = b""
        while seen := self.rfile.peek():
            end = (head[-3:] + seen).find(b"\r\n\r\n")
            if end >= 0:
                return head + self.rfile.read(end + 4 - len(head[-3:]))
            if not head:
                self._allow(SENDING_SECONDS_MAX)
            head += self.rfile.read(len(seen))
            if len(head) > HEAD_BYTES_MAX:
                raise HttpError(431, f"The headers are over {HEAD_BYTES_MAX:,} bytes.")
        return b""

    def _read_body(self, method: str, path: str, query: str, headers: Mapping[str, str]) -> bytes:
        length, coding = headers.get("content-length", "0"), headers.get("transfer-encoding")
        if coding and (coding.lower() != "chunked" or "content-length" in headers):
            raise HttpError(400, "A body has either a Content-Length or chunks.")
        if not (length.isdecimal() and len(length) < 20):
            raise HttpError(400, "Content-Length is not a number.")
        most = size = int(length)
        if coding or size > BODY_BYTES_MAX:
            most = self.server.body_bytes_max(Request(method, path, query, headers))
        if size > most:
            raise HttpError(413, f"The body is over {most:,} bytes.")
        self._allow(SENDING_SECONDS_MAX + most / BODY_BYTES_PER_SECOND_MIN)
        if "expect" in headers:
            self.connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        return self._read_chunks(most) if coding else self._read(size)

    def _read_chunks(self, most: int) -> bytes:
        body = bytearray()
        while line := CHUNK_LINE.fullmatch(self.rfile.readline(256)):
            size = int(line[1], 16)
            if len(body) + size > most:
                raise HttpError(413, f"The body is over {most:,} bytes.")
            if not size:
                while self.rfile.readline(HEAD_BYTES_MAX).strip():
                    pass  # trailers, for as long as the deadline allows
                return bytes(body)
            body += self._read(size)
            if self._read(2) != b"\r\n":
                break
        raise HttpError(400, "A chunk of the body is malformed.")

    def _read(self, size: int) -> bytes:
        content = self.rfile.read(size)
        if len(content) < size:
            raise HttpError(400, "The body stops before its end.")
        return content

    def _send(self, response: Response, head_only: bool = False) -> None:
        status, body, headers, stream, upgrade = response
        head = _response_head(status, headers, self.close_connection)
        self._allow(SENDING_SECONDS_MAX + len(body) / BODY_BYTES_PER_SECOND_MIN)
        if upgrade:
            self.connection.sendall(head + b"\r\n")
            self.close_connection = True
            self._allow(WORKING)
            upgrade(self.connection, self.rfile)
        elif stream is not None:
            self._stream(head, () if head_only else stream, head_only)
        else:
            sent = b"" if head_only else body
            self.connection.sendall(b"%sContent-Length: %d\r\n\r\n%s" % (head, len(body), sent))

    def _stream(self, head: bytes, chunks: Iterable[bytes], head_only: bool) -> None:
        self.connection.sendall(head + b"Transfer-Encoding: chunked\r\n\r\n")
        self._allow(WORKING)
        for chunk in filter(None, chunks):
            self._allow(SENDING_SECONDS_MAX)
            self.connection.sendall(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            self._allow(WORKING)
        if not head_only:
            self.connection.sendall(b"0\r\n\r\n")

    def _refuse(self, response: Response) -> None:
        """Answer and close. Closing on unread bytes would send a reset, losing the answer."""
        self._send(response)
        self.connection.shutdown(socket.SHUT_WR)
        self._allow(2)
        while self.rfile.read1():
            pass

    def _allow(self, seconds: float) -> None:
        self.server.deadlines[self.connection] = time.monotonic() + seconds


def _allow_open_files(count: int) -> None:
    """A shell's usual limit, 256 on macOS, would let idle connections shut everyone else out."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:  # no limit at all is -1
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(count, hard) if hard > 0 else count, hard)
            )


@lru_cache(maxsize=256)  # a client sends the same few heads again and again
def _parse_head(head: bytes) -> tuple[str, str, str, Mapping[str, str], bool]:
    if len(head) > HEAD_BYTES_MAX:
        raise HttpError(431, f"The headers are over {HEAD_BYTES_MAX:,} bytes.")
    first, *lines = head.decode("latin-1").strip("\r\n").split("\r\n")
    start = REQUEST_LINE.fullmatch(first)
    if not start:
        raise HttpError(400, "That is not an HTTP/1.1 request.")
    headers: dict[str, str] = {}
    for line in lines:
        header = HEADER_LINE.fullmatch(line)
        if not header:
            raise HttpError(400, "A header is malformed.")
        name, value = header[1].lower(), header[2].strip(" \t")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    path, _, query = start[2].partition("?")
    lasting = start[3] == "1" and "close" not in headers.get("connection", "").lower()
    return start[1], path, query, headers, lasting


@lru_cache(maxsize=256)
def _response_head(status: int, headers: Headers, closing: bool) -> bytes:
    lines = [f"{name}: {value}" for name, value in headers]
    if not all(HEADER_LINE.fullmatch(line) for line in lines):
        raise ValueError("a response header holds a line break")
    lines += ["Connection: close"] if closing else []
    return "\r\n".join([f"HTTP/1.1 {status} {HTTPStatus(status).phrase}", *lines, ""]).encode()
