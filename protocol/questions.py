"""Asking the client something in the middle of a call: a form, a link to open, a sample.

A method returns `Questions`, and is called again with `exchange.answers` and `exchange.state`. A
modern client gets them as a result and sends the call again; a legacy one gets requests on the open
stream. No answer proves that a person gave it, so none is ever an approval.
"""

import contextlib
import os
from collections.abc import Callable, Generator, Mapping, Sequence
from queue import Empty, SimpleQueue

from protocol.exchange import Exchange, Questions
from protocol.messages import INVALID_PARAMS, Json, ProtocolError, encode, members
from protocol.schema import Schema
from protocol.seals import Seals

ANSWER_SECONDS_MAX = 600
ELICIT = "elicitation/create"
FORM_KEYWORDS = ("type", "description", "enum", "format")


def form(message: str, fields: Mapping[str, Schema]) -> Json:
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    return {"method": ELICIT, "params": {"message": message, "requestedSchema": schema}}


def field(name: str, schema: Schema, choices: Sequence[object] = ()) -> Schema | None:
    """An argument as a form's field, or None if forms have no such type."""
    plain = {"type": "string"} | {key: schema[key] for key in FORM_KEYWORDS if key in schema}
    if plain["type"] in ("object", "array"):
        return None
    listed = choices and plain["type"] == "string" and all(type(c) is str for c in choices)
    title = name.replace("_", " ").capitalize()
    return plain | {"title": title} | ({"enum": list(choices)} if listed else {})


def link(message: str, url: str) -> Json:
    return {"method": ELICIT, "params": {"mode": "url", "message": message, "url": url}}


def answers(exchange: Exchange) -> dict[str, Json]:
    given = exchange.mapping("inputResponses")
    if not all(type(answer) is dict for answer in given.values()):
        raise ProtocolError(INVALID_PARAMS, "Each of params.inputResponses must be an object.")
    return given


class Rounds:
    """The modern way. The server remembers nothing: its state travels sealed to this very call."""

    def __init__(self, seals: Seals, clock: Callable[[], float]) -> None:
        self._seals, self._clock = seals, clock

    def ask(self, exchange: Exchange, questions: Questions) -> str:
        exchange.result_type = "input_required"
        expiring = [int(self._clock()) + ANSWER_SECONDS_MAX, questions.state]
        sealed = self._seals.seal(_purpose(exchange), expiring)
        return members({"inputRequests": questions.requests, "requestState": sealed})

    def resume(self, exchange: Exchange) -> None:
        exchange.answers = answers(exchange)
        if "requestState" in exchange.params:
            opened = self._seals.unseal(_purpose(exchange), exchange.text("requestState"))
            if opened is None or opened[0] < self._clock():
                words = "That requestState has expired, or is not from this call."
                raise ProtocolError(INVALID_PARAMS, words)
            exchange.state = opened[1]


def _purpose(exchange: Exchange) -> str:
    subject = exchange.params.get("name", exchange.params.get("uri"))
    arguments = _in_order(exchange.mapping("arguments"))
    return repr(("round", exchange.peer.credential, exchange.method, subject, arguments))


def _in_order(value: object) -> object:
    if isinstance(value, dict):
        return {name: _in_order(value[name]) for name in sorted(value)}
    return list(map(_in_order, value)) if isinstance(value, list) else value


def ask_in_session(exchange: Exchange, questions: Questions) -> Generator[str, None, None]:
    """The legacy way. Each answer comes as a POST of its own; none in time counts as `cancel`."""
    session, given = exchange.peer.session, {}
    if not (session and exchange.streams):
        raise ProtocolError(INVALID_PARAMS, "That call asks questions, so it needs a session.")
    for key, request in questions.requests.items():
        id = os.urandom(12).hex()
        if request["params"].get("mode") == "url":
            request = request | {"params": request["params"] | {"elicitationId": id}}
        session.asked[id] = SimpleQueue()
        try:
            yield encode({"jsonrpc": "2.0", "id": id, **request})
            reply = yield from _awaited(session.asked[id])
        finally:
            del session.asked[id]
        given[key] = reply if type(reply) is dict else {"action": "cancel"}
    exchange.answers, exchange.state = given, questions.state


def _awaited(replies: SimpleQueue[Json]) -> Generator[str, None, object]:
    for _ in range(ANSWER_SECONDS_MAX):
        with contextlib.suppress(Empty):
            return replies.get(timeout=1).get("result")
        yield ""
    return None
