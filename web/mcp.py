"""`/mcp`: the desks' tools, for whoever holds a bearer token."""

from protocol import http
from protocol.dispatch import Dispatcher
from web.site import Site

VERSION = "0.1.0"


def mount(site: Site) -> None:
    dispatcher = Dispatcher(site.catalog, "remit", VERSION)
    site.routes.add("POST", "/mcp", lambda r: http.serve(dispatcher, r, site.bearer(r)))
