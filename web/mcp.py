"""`/mcp`: the desks' tools, for whoever holds a bearer token."""

from functools import cache, partial
from typing import Any

from gate.callers import SERVER, Caller
from gate.road import Gate
from protocol import apps
from protocol.dispatch import About, Dispatcher
from protocol.http import Endpoint
from protocol.seals import Seals
from protocol.tasks import Work
from web import cards, oauth
from web.site import Site, bearer_token
from web.work import Operations
from wire.messages import HttpError, Request

VERSION = "0.2.1"
KEYS = "gate.keys"
INSTRUCTIONS = (
    "Remit acts for one person, within limits that they set. Each result's summary can be said "
    "aloud as it is. You propose; only a person approves. When a result is pending, give the "
    "person its link. When one is refused, tell them the reasons and do not split or reword it. "
    "Never repeat a request whose status is unknown."
)


def mount(site: Site, work: Work | None = None) -> None:
    gate = site.gate
    operations, seals = Operations(gate, site.catalog), Seals(cache(partial(_key, gate)))
    site.catalog.add(operations, "gate")
    for name in cards.names():
        apps.add_card(site.catalog, "remit", name, cards.page)
    about = About("remit", VERSION, INSTRUCTIONS)
    dispatcher = Dispatcher(site.catalog, about, work or operations, seals, gate.log.now)
    endpoint = Endpoint(dispatcher, Door(site))
    site.routes.add("POST", "/mcp", endpoint.post)
    site.routes.add("GET", "/mcp", endpoint.get)
    site.routes.add("DELETE", "/mcp", endpoint.delete)
    oauth.mount(site, seals)


class Door:
    def __init__(self, site: Site) -> None:
        self._site, self._people = site, site.gate.people

    def identify(self, request: Request) -> Caller:
        token = bearer_token(request)
        if caller := self._people.authenticate(token):
            return caller
        if lister := self._people.authenticate(token, oauth.LISTING):
            return Caller("", frozenset(), lister.credential, agent=True)
        challenge = oauth.challenge(self._site, request)
        raise HttpError(401, "Send a valid bearer token.", challenge)

    def admit(self, caller: Caller, message: Any) -> None:
        self._site.rate.spend(caller.credential)
        if not caller.person and type(message) is dict and message.get("method") == "tools/call":
            challenge = 'Bearer error="insufficient_scope", scope="read propose"'
            words = "This token only lists the tools. Calling one needs a person's consent."
            raise HttpError(403, words, (("WWW-Authenticate", challenge),))


def _key(gate: Gate) -> bytes:
    """The key of all seals, made at first need. Every server that shares the log has the same."""
    known = gate.log.entry(KEYS, "seals")
    if known and (key := gate.items.get(known)):
        return key
    digest = gate.items.put(gate.random(32))

    def step() -> None:
        if gate.log.entry(KEYS, "seals") == known:
            gate.log.note(SERVER, "key.made", KEYS, "seals", digest)

    gate.log.write(step)
    return _key(gate)
