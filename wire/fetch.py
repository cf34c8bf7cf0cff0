"""HTTP out: one request on a fresh connection, never repeated and never redirected.

Connecting is a step of its own, so a caller can tell a request that provably never left from one
whose fate is unknown.
"""

import contextlib
import http.client
import socket
import ssl
import threading
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

REPLY_BYTES_MAX = 16 << 20


class FetchError(OSError):
    """The message names the host and the cause, never the path or a header."""


class NotSent(FetchError):
    """No byte of the request was written."""


class NoReply(FetchError):
    """The request may have arrived, but no whole reply came back in time."""


class Fetched(NamedTuple):
    status: int
    headers: Mapping[str, str]  # names in lower case
    body: bytes


def connect(url: str, seconds: float) -> http.client.HTTPConnection:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise NotSent("a URL starts with http:// or https:// and a host")
    try:
        connection = http.client.HTTPConnection(parts.hostname, parts.port or 80, seconds)
        if parts.scheme == "https":
            connection = http.client.HTTPSConnection(
                parts.hostname, parts.port or 443, timeout=seconds, context=_trust()
            )
        connection.connect()
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise NotSent(f"{parts.hostname} cannot be reached: {error}") from error
    return connection


def fetch(
    method: str,
    url: str,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    seconds: float = 30,
) -> Fetched:
    """`seconds` bounds connecting, and then the whole exchange, however slowly bytes trickle."""
    connection, parts = connect(url, seconds), urlsplit(url)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return fetch_on(connection, method, target, headers, body, seconds)


def fetch_on(
    connection: http.client.HTTPConnection,
    method: str,
    target: str,
    headers: Mapping[str, str] | None,
    body: bytes | None,
    seconds: float,
) -> Fetched:
    """One exchange on an open connection, which is then closed."""
    deadline = threading.Timer(seconds, _cut, [connection.sock])
    deadline.daemon = True
    deadline.start()
    try:
        connection.request(method, target, body, dict(headers or {}))
        with connection.getresponse() as reply:
            content = reply.read(REPLY_BYTES_MAX + 1)
            if reply.length or len(content) > REPLY_BYTES_MAX or deadline.finished.is_set():
                raise NoReply("the reply was cut short or too long")
            return Fetched(reply.status, {k.lower(): v for k, v in reply.getheaders()}, content)
    except ValueError:  # its message would quote the header, which may be a key
        raise NotSent(
            f"a header for {connection.host} holds a character that is not allowed"
        ) from None
    except (OSError, http.client.HTTPException) as error:
        raise NoReply(f"{connection.host} gave no whole reply: {error}") from error
    finally:
        deadline.cancel()
        connection.close()


@cache
def _trust() -> ssl.SSLContext:
    """Loading the certificate authorities takes longer than most requests, so it is done once."""
    return ssl.create_default_context()


def _cut(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
