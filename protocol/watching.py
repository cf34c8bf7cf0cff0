"""Subscriptions. Nobody publishes: after any change, each watched thing is read and compared.

So a notice is sent only if the subscriber could have seen the difference, and no tool has to
remember to send one.
"""

import time
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

from protocol import tasks
from protocol.catalog import ToolError
from protocol.exchange import META, Exchange, Peer, Stream
from protocol.listing import Listing
from protocol.messages import INVALID_PARAMS, Json, ProtocolError, members, notification
from protocol.schema import Invalid, parse
from protocol.sessions import Session

SUBSCRIPTIONS_MAX = 100  # of each kind, on one stream or session
QUIET_SECONDS = 5  # between keep-alives, which are how a vanished client is noticed
LOOK_SECONDS_MIN = 0.1  # between looks, however fast things change
LIST_FILTERS = {f"{sort}ListChanged": sort for sort in ("tools", "prompts", "resources")}

Look = Callable[[], Any]


class Watching:
    def __init__(self, listing: Listing, work: tasks.Work) -> None:
        self._listing, self._work = listing, work

    def listen(self, exchange: Exchange) -> Stream:
        """The modern way: one request, whose reply never ends, names all that it wants."""
        if not exchange.streams:
            raise ProtocolError(INVALID_PARAMS, "To listen, accept text/event-stream.")
        wanted, caller = exchange.mapping("notifications"), exchange.caller
        meta = {META + "subscriptionId": exchange.id}
        honoured: Json = {}
        watches: list[tuple[Look, Callable[[Any], str]]] = []

        def fixed(method: str, **params: str) -> Callable[[Any], str]:
            return lambda seen: notification(f"notifications/{method}", params | {"_meta": meta})

        def task_notice(seen: str) -> str:
            params = f"{seen},{members({'_meta': meta})}"
            return f'{{"jsonrpc":"2.0","method":"notifications/tasks","params":{{{params}}}}}'

        for name, sort in LIST_FILTERS.items():
            if wanted.get(name) is True:
                honoured[name] = True
                look: Look = partial(self._listing.shown, sort, caller)
                watches.append((look, fixed(f"{sort}/list_changed")))
        for uri in _names(wanted, "resourceSubscriptions"):
            if (look := partial(self._resource, caller, uri))() is not None:
                honoured.setdefault("resourceSubscriptions", []).append(uri)
                watches.append((look, fixed("resources/updated", uri=uri)))
        for id in _names(wanted, "taskIds"):
            exchange.require("extensions", tasks.EXTENSION)
            if (look := partial(self._task, caller, id))() is not None:
                honoured.setdefault("taskIds", []).append(id)
                watches.append((look, task_notice))
        params = {"notifications": honoured, "_meta": meta}
        return self._watch(
            notification("notifications/subscriptions/acknowledged", params), watches
        )

    def _watch(self, first: str, watches: list[tuple[Look, Callable[[Any], str]]]) -> Stream:
        changes = self._changes(self._work.wait(0, 0))
        seen = [hash(look()) for look, _ in watches]
        yield first
        for changed in changes:
            for index, (look, notice) in enumerate(watches if changed else ()):
                if (now := look()) is not None and hash(now) != seen[index]:
                    seen[index] = hash(now)
                    yield notice(now)
            yield ""
        return ""

    def subscribe(self, exchange: Exchange) -> str:
        """The legacy way: the session keeps the list, and its GET stream carries the notices."""
        subscriptions = _session(exchange).subscriptions
        if len(subscriptions) >= SUBSCRIPTIONS_MAX:
            raise ProtocolError(INVALID_PARAMS, f"A session may watch {SUBSCRIPTIONS_MAX} things.")
        subscriptions[exchange.text("uri")] = hash(self._listing.read(exchange))
        return ""

    def unsubscribe(self, exchange: Exchange) -> str:
        _session(exchange).subscriptions.pop(exchange.text("uri"), None)
        return ""

    def notices(self, peer: Peer, session: Session) -> Generator[str, None, None]:
        session.listener = this = object()
        for changed in self._changes(-1):
            if session.ended or session.listener is not this:
                return
            for uri, seen in session.subscriptions.copy().items() if changed else ():
                now = self._resource(peer.caller, uri)
                if now is not None and now != seen and uri in session.subscriptions:
                    session.subscriptions[uri] = now
                    yield notification("notifications/resources/updated", {"uri": uri})
            yield ""

    def _changes(self, mark: int) -> Iterator[bool]:
        while True:
            before, mark = mark, self._work.wait(mark, QUIET_SECONDS)
            yield mark != before
            if mark != before:
                time.sleep(LOOK_SECONDS_MIN)
                yield False  # a client that has left meanwhile is noticed before the next look

    def _resource(self, caller: Any, uri: str) -> int | None:
        try:
            return hash(self._listing.contents(caller, uri))
        except (ToolError, Invalid):
            return None

    def _task(self, caller: Any, id: str) -> str | None:
        try:
            return tasks.detailed(self._work.task(caller, id))
        except ToolError:
            return None


def _names(wanted: Json, kind: str) -> list[str]:
    names = list(dict.fromkeys(parse(list[str], wanted.get(kind) or [], kind)))
    if len(names) > SUBSCRIPTIONS_MAX:
        raise ProtocolError(INVALID_PARAMS, f"{kind} may have {SUBSCRIPTIONS_MAX} entries.")
    return names


def _session(exchange: Exchange) -> Session:
    if exchange.peer.session is None:
        raise ProtocolError(INVALID_PARAMS, "Subscriptions need the session that initialize gave.")
    return exchange.peer.session
