"""Streamable HTTP: each message is a POST, answered with JSON, or SSE if more must be said."""

import contextlib
import threading
from collections import Counter
from collections.abc import Iterator
from typing import Any, Protocol

from protocol import messages
from protocol.dispatch import Dispatcher, Messages, Reply
from protocol.exchange import LEGACY, Peer
from protocol.messages import INVALID_REQUEST, ProtocolError
from protocol.sessions import Sessions
from wire.messages import EVENTS, JSON, HttpError, Request, Response, event

BATCH_MESSAGES_MAX = 50
STREAMS_MAX = 400  # each holds a connection and its thread
CREDENTIAL_STREAMS_MAX = 40
BATCHING = "2025-03-26"


class Door(Protocol):
    """The application's side of each request. Its refusals are `HttpError`."""

    def identify(self, request: Request) -> Any:
        """The caller, whose `credential` names the token that they showed."""

    def admit(self, caller: Any, message: Any) -> None:
        """Runs once for each request, and for each further message of a batch."""


class Endpoint:
    def __init__(self, dispatcher: Dispatcher, door: Door) -> None:
        self._dispatcher, self._door = dispatcher, door
        self._sessions = Sessions()
        self._streams: Counter[str] = Counter()
        self._lock = threading.Lock()

    def post(self, request: Request) -> Response:
        caller = self._door.identify(request)
        try:
            message = messages.decode(request.body)
        except ProtocolError as error:
            self._door.admit(caller, None)
            return _refusal(400, error)
        if type(message) is list:
            return self._batch(request, caller, message)
        self._door.admit(caller, message)
        peer = self._peer(request, caller, message)
        if peer is None:
            return _lost(message)
        if self._streams and self._full(peer):
            if _is(message, "subscriptions/listen"):
                raise HttpError(429, "Too many streams are open.", (("Retry-After", "5"),))
            peer = _without_streams(peer)  # a write must not run and then be refused its reply
        reply = self._dispatcher.handle(message, peer)
        if reply is None:
            return Response(202)
        if reply.stream:
            return self._stream(request, peer, reply.stream)
        headers = (*JSON, ("Mcp-Session-Id", reply.session_id)) if reply.session_id else JSON
        return Response(_status(reply) if reply.code else 200, reply.text.encode(), headers)

    def get(self, request: Request) -> Response:
        """A legacy session's stream of notices. Clients take 405, and only that, for "none"."""
        peer = self._in_session(request)
        if peer is None or peer.session is None:
            return _lost(None)
        if "text/event-stream" not in request.headers.get("accept", "") or self._full(peer):
            raise _post_only()
        return self._stream(request, peer, self._dispatcher.watching.notices(peer, peer.session))

    def delete(self, request: Request) -> Response:
        peer = self._in_session(request)
        if peer is None or peer.session is None:
            return _lost(None)
        peer.session.ended = True
        return Response(200)

    def _in_session(self, request: Request) -> Peer | None:
        if not _names_session(request):
            raise _post_only()
        caller = self._door.identify(request)
        self._door.admit(caller, None)
        return self._peer(request, caller, None)

    def _peer(self, request: Request, caller: Any, message: Any) -> Peer | None:
        """None if the request names a session that does not exist."""
        if not _names_session(request) or _is(message, "initialize"):
            return Peer(caller, caller.credential, request.headers)
        session = self._sessions.find(request.headers["mcp-session-id"], caller.credential)
        return Peer(caller, caller.credential, request.headers, session) if session else None

    def _batch(self, request: Request, caller: Any, batch: list[Any]) -> Response:
        for message in batch[:BATCH_MESSAGES_MAX] or [None]:
            self._door.admit(caller, message)
        peer = self._peer(request, caller, None)
        if peer is None:
            return _lost(None)
        agreed = peer.session.version if peer.session else BATCHING
        if request.headers.get("mcp-protocol-version", agreed) != BATCHING:
            return _refusal(400, ProtocolError(INVALID_REQUEST, f"Only {BATCHING} has batches."))
        if not 0 < len(batch) <= BATCH_MESSAGES_MAX or any(_is(m, "initialize") for m in batch):
            words = f"A batch has 1 to {BATCH_MESSAGES_MAX} messages, and none is initialize."
            return _refusal(400, ProtocolError(INVALID_REQUEST, words))
        peer = _without_streams(peer)
        replies = [self._dispatcher.handle(message, peer) for message in batch]
        texts = ",".join(reply.text for reply in replies if reply and reply.text)
        return Response(200, f"[{texts}]".encode(), JSON) if texts else Response(202)

    def _full(self, peer: Peer) -> bool:
        with self._lock:
            theirs, everyones = self._streams[peer.credential], self._streams.total()
        return theirs >= CREDENTIAL_STREAMS_MAX or everyones >= STREAMS_MAX

    def _stream(self, request: Request, peer: Peer, stream: Messages) -> Response:
        return Response(200, headers=EVENTS, stream=self._events(request, peer, stream))

    def _events(self, request: Request, peer: Peer, stream: Messages) -> Iterator[bytes]:
        """A stream ends as soon as its credential would no longer open it."""
        with self._lock:
            self._streams[peer.credential] += 1
        try:
            with contextlib.closing(stream), contextlib.suppress(HttpError):
                for text in stream:
                    if self._door.identify(request) != peer.caller:
                        return
                    yield event(text) if text else b":\n\n"
        finally:
            with self._lock:
                self._streams -= Counter([peer.credential])


def _names_session(request: Request) -> bool:
    headers = request.headers
    return "mcp-session-id" in headers and headers.get("mcp-protocol-version", BATCHING) in LEGACY


def _is(message: Any, method: str) -> bool:
    return type(message) is dict and message.get("method") == method


def _without_streams(peer: Peer) -> Peer:
    return peer._replace(headers={**peer.headers, "accept": "application/json"})


def _status(reply: Reply) -> int:
    """To a legacy client, 404 means that its session is lost, so its errors mostly come as 200."""
    if not reply.modern:
        return 400 if reply.code == INVALID_REQUEST else 200
    return {messages.METHOD_NOT_FOUND: 404, messages.INTERNAL_ERROR: 200}.get(reply.code, 400)


def _refusal(status: int, error: ProtocolError, id: str | int | None = None) -> Response:
    return Response(status, messages.failure(id, error).encode(), JSON)


def _lost(message: Any) -> Response:
    id = message.get("id") if type(message) is dict else None
    error = ProtocolError(
        INVALID_REQUEST, "That session is unknown or has ended. Initialize again."
    )
    return _refusal(404, error, id if type(id) in (str, int) else None)


def _post_only() -> HttpError:
    return HttpError(405, "Send messages with POST.", (("Allow", "POST"),))
