"""The one dispatcher, for every revision: a message in, a reply out. It touches no socket."""

import logging
import time
from collections.abc import Callable, Generator
from functools import partial
from typing import Any, NamedTuple

from protocol import apps, messages, questions, sessions, tasks
from protocol.catalog import Catalog, ToolError
from protocol.exchange import LEGACY, META, VERSIONS, Exchange, Outcome, Peer, Questions
from protocol.listing import Listing
from protocol.messages import INVALID_PARAMS, INVALID_REQUEST, Json, ProtocolError, members
from protocol.schema import Invalid
from protocol.seals import Seals
from protocol.tools import Tools
from protocol.watching import Watching

Method = Callable[[Exchange], Outcome]
Messages = Generator[str, None, None]

# How long a modern client may reuse a result. What is listed depends on the credential.
LISTS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
CACHING = {
    **dict.fromkeys(("server/discover", *LISTS), '"ttlMs":60000,"cacheScope":"private",'),
    "resources/read": '"ttlMs":0,"cacheScope":"private",',
}


class About(NamedTuple):
    name: str
    version: str
    instructions: str


class Reply(NamedTuple):
    text: str = ""
    code: int = 0  # of the error, if it is one
    modern: bool = False
    stream: Messages | None = None  # instead of `text`. Its last message is the response.
    session_id: str = ""


class Dispatcher:
    def __init__(
        self,
        catalog: Catalog,
        about: About,
        work: tasks.Work,
        seals: Seals,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._about, self._info = about, {"name": about.name, "version": about.version}
        self._signature = members({META + "serverInfo": self._info})
        self._rounds = questions.Rounds(seals, clock)
        listing, polling = Listing(catalog), tasks.Tasks(work)
        self.watching = Watching(listing, work)
        both: dict[str, Method] = {
            "tools/list": partial(listing.page, "tools"),
            "tools/call": Tools(catalog, work).call,
            "resources/list": partial(listing.page, "resources"),
            "resources/templates/list": partial(listing.page, "templates"),
            "resources/read": listing.read,
            "prompts/list": partial(listing.page, "prompts"),
            "prompts/get": listing.prompt,
            "completion/complete": listing.complete,
        }
        self._modern: dict[str, Method] = both | {
            "server/discover": self._discover,
            "subscriptions/listen": self.watching.listen,
            "tasks/get": polling.get,
            "tasks/update": polling.update,
            "tasks/cancel": polling.cancel,
        }
        self._legacy: dict[str, Method] = both | {
            "initialize": self._initialize,
            "ping": lambda exchange: "",
            "logging/setLevel": _set_level,
            "resources/subscribe": self.watching.subscribe,
            "resources/unsubscribe": self.watching.unsubscribe,
        }

    def handle(self, message: Any, peer: Peer) -> Reply | None:
        """The reply to a request. A notification or a response never gets one."""
        if type(message) is not dict:
            return _invalid(None, "A message is a JSON object.")
        id, name, params = message.get("id"), message.get("method"), message.get("params")
        readable = type(id) is int or type(id) is str
        if message.get("jsonrpc") != "2.0":
            return _invalid(id if readable else None, 'A message says "jsonrpc":"2.0".')
        if name is None and ("result" in message or "error" in message):
            return _take_response(id if readable else "", message, peer)
        if type(name) is not str or not (readable or "id" not in message):
            return _invalid(
                id if readable else None, "A request has a method and a text or whole id."
            )
        if id is None:
            return _take_notification(name, params, peer)
        exchange = Exchange(id, name, params if type(params) is dict else {}, peer)
        try:
            exchange.identify()
            if params is not None and type(params) is not dict:
                raise ProtocolError(INVALID_PARAMS, "params must be an object.")
            return self._answer(exchange)
        except Exception as error:
            failed = _as_protocol_error(error)
            return Reply(messages.failure(id, failed), failed.code, exchange.modern)

    def _answer(self, exchange: Exchange) -> Reply:
        method = (self._modern if exchange.modern else self._legacy).get(exchange.method)
        if method is None:
            words = f"There is no method {exchange.method[:80]} in {exchange.version}."
            raise ProtocolError(messages.METHOD_NOT_FOUND, words)
        params = exchange.params
        if exchange.modern and ("inputResponses" in params or "requestState" in params):
            self._rounds.resume(exchange)
        outcome = method(exchange)
        if exchange.modern and type(outcome) is Questions:
            outcome = self._rounds.ask(exchange, outcome)
        if type(outcome) is str:
            if exchange.method == "initialize":
                id = sessions.new_id(exchange.version, exchange.declares, exchange.peer.credential)
                return Reply(self._response(exchange, outcome), session_id=id)
            return Reply(self._response(exchange, outcome))
        stream = _cancellable(exchange, self._converse(exchange, method, outcome))
        return Reply(stream=stream) if exchange.streams else Reply(["", *stream][-1])

    def _converse(self, exchange: Exchange, method: Method, outcome: Outcome) -> Messages:
        """Send what comes before the response, and put questions, until there is a response."""
        try:
            while not isinstance(outcome, str):
                if not isinstance(outcome, Questions):
                    outcome = yield from outcome
                elif exchange.modern:
                    outcome = self._rounds.ask(exchange, outcome)
                else:
                    yield from questions.ask_in_session(exchange, outcome)
                    outcome = method(exchange)
            response = self._response(exchange, outcome)
        except Exception as error:
            response = messages.failure(exchange.id, _as_protocol_error(error))
        yield response

    def _response(self, exchange: Exchange, result: str) -> str:
        meta, comma = exchange.result_meta, "," if result else ""
        if exchange.modern:
            kind, caching = exchange.result_type, CACHING.get(exchange.method, "")
            meta = f"{self._signature},{meta}" if meta else self._signature
            result = f'"resultType":"{kind}",{caching}{result}{comma}"_meta":{{{meta}}}'
        elif meta:
            result = f'{result}{comma}"_meta":{{{meta}}}'
        return messages.result(exchange.id, result)

    def _discover(self, exchange: Exchange) -> str:
        return members({"supportedVersions": VERSIONS, **self._offering(modern=True)})

    def _initialize(self, exchange: Exchange) -> str:
        asked = exchange.params.get("protocolVersion")
        exchange.version = asked if asked in LEGACY else LEGACY[0]
        exchange.capabilities = exchange.mapping("capabilities")
        agreed = {"protocolVersion": exchange.version, "serverInfo": self._info}
        return members(agreed | self._offering(modern=False))

    def _offering(self, *, modern: bool) -> Json:
        changing: Json = {"listChanged": True} if modern else {}
        extensions: Json = {apps.EXTENSION: {"mimeTypes": [apps.MIME_TYPE]}}
        capabilities = {
            "tools": changing,
            "prompts": changing,
            "resources": changing | {"subscribe": True},
            "completions": {},
            "logging": {},
            "extensions": extensions | ({tasks.EXTENSION: {}} if modern else {}),
        }
        return {"capabilities": capabilities, "instructions": self._about.instructions}


def _cancellable(exchange: Exchange, stream: Messages) -> Messages:
    """A modern client cancels by closing the stream, and a legacy one with a notification."""
    streaming = exchange.peer.session.streaming if exchange.peer.session else {}
    streaming[exchange.id] = exchange
    try:
        for message in stream:
            if exchange.cancelled:
                return
            yield message
    finally:
        streaming.pop(exchange.id, None)
        stream.close()


def _take_notification(name: str, params: object, peer: Peer) -> Reply | None:
    id = params.get("requestId") if isinstance(params, dict) else None
    cancelling = name == "notifications/cancelled" and peer.session
    if cancelling and isinstance(id, str | int) and (exchange := cancelling.streaming.get(id)):
        exchange.cancelled = True
    return None


def _take_response(id: Any, message: Json, peer: Peer) -> Reply | None:
    if peer.session and (replies := peer.session.asked.get(id)):
        replies.put(message)
    return None


def _set_level(exchange: Exchange) -> str:
    level = exchange.level(exchange.params.get("level"))
    if exchange.peer.session:
        exchange.peer.session.log_level = level
    return ""


def _invalid(id: Any, words: str) -> Reply:
    return Reply(messages.failure(id, ProtocolError(INVALID_REQUEST, words)), INVALID_REQUEST)


def _as_protocol_error(error: Exception) -> ProtocolError:
    if isinstance(error, ProtocolError):
        return error
    if isinstance(error, ToolError | Invalid):
        return ProtocolError(INVALID_PARAMS, str(error))
    logging.getLogger("remit").error("A request failed", exc_info=error)
    return ProtocolError(messages.INTERNAL_ERROR, "The server failed; its log says why.")
