"""The console's routes: one page for every view, and what it reads that no tool gives."""

from collections.abc import Iterator
from functools import partial

from audit import Damaged
from gate.callers import Caller
from gate.road import Gate
from gate.tools import decision
from protocol.schema import shape
from web import access, api, pages, signin, talk
from web.site import Site
from wire.messages import EVENTS, HttpError, Request, Response, event

VIEWS = ("/", "/books", "/payments", "/calls", "/log", "/trace", "/settings", "/decisions/{id}")
HEARTBEAT_SECONDS = 15


def mount(site: Site) -> None:
    for part in (pages, signin, talk, access):
        part.mount(site)
    for path in VIEWS:
        site.routes.add("GET", path, partial(_view, site))
    site.routes.add("GET", "/console/events", partial(_events, site))
    api.add(site, "GET", "session", partial(_session, site))
    api.add(site, "GET", "decisions/{id}", partial(_decision, site.gate))
    api.add(site, "GET", "settings", partial(_settings, site.gate))
    api.add(site, "POST", "verify", partial(_verify, site.gate))


def _view(site: Site, request: Request) -> Response:
    return pages.console(request) if site.visitor(request) else signin.asked(site, request)


def _session(site: Site, caller: Caller, request: Request) -> object:
    gate, tools = site.gate, site.catalog.offers["tools"]
    return {
        "person": caller.person,
        "roles": sorted(caller.roles),
        "language": gate.settings.get("language", caller.person),
        "desks": {
            name: {"demo": desk.demo}
            for name, desk in gate.desks.items()
            if name != "gate" and gate.reaches(caller, name)
        },
        "reads": [name for name, tool in tools.items() if tool.effect == "read"],
    }


def _events(site: Site, request: Request) -> Response:
    """The number of the log's last record: at once, whenever it grows, and as a heartbeat."""
    visitor = site.visitor(request)  # a browser sends no key with a stream, so it tells no more
    if not visitor:
        raise HttpError(401, "Sign in first.")
    site.rate.spend(visitor.credential)

    def heads() -> Iterator[bytes]:
        seq = 0
        while site.visitor(request):
            seq = site.gate.log.wait(seq, HEARTBEAT_SECONDS)
            yield event(str(seq))

    return Response(200, headers=EVENTS, stream=heads())


def _decision(gate: Gate, caller: Caller, request: Request) -> object:
    operation = gate.find(caller, request.parts["id"])
    may_decline = not gate.bar(caller, operation, accepting=False)
    return {**decision(gate, caller, operation), "may_decline": may_decline}


def _settings(gate: Gate, caller: Caller, request: Request) -> object:
    """What a form needs beside the values that `get_settings` gives."""
    return {
        "kinds": {
            kind: desk
            for kind, desk in gate.rules.desk_of_kind.items()
            if gate.reaches(caller, desk)
        },
        "settings": [
            {
                "name": name,
                "desk": desk,
                "words": setting.words,
                "schema": shape(setting.type).schema,
            }
            for name, (desk, setting) in gate.settings.declared.items()
            if gate.reaches(caller, desk) and (setting.set_by != "owner" or "owner" in caller.roles)
        ],
    }


def _verify(gate: Gate, caller: Caller, request: Request) -> object:
    try:
        head = gate.log.verify()
    except Damaged as error:
        return {"holds": False, "cause": str(error)}
    return {"holds": True, "records": head.seq, "head": str(head)}
