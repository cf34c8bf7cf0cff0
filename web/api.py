"""The JSON routes under `/console/`. They take a browser's sign-in, and never a bearer token."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gate.callers import Caller
from gate.tools import guard
from protocol.catalog import ToolError
from protocol.messages import ProtocolError, decode
from protocol.schema import Invalid, parse
from web import pages
from web.site import Site
from wire.messages import HttpError, Request, Response, json_response

Handle = Callable[[Caller, Request], object]


def add(site: Site, method: str, path: str, handle: Handle, counted: bool = True) -> None:
    """Answer with what `handle` returns, or with its `ToolError` as status 400."""

    def serve(request: Request) -> Response:
        caller = site.signed_in(request, counted)
        try:
            found = guard(site.gate, caller, "gate", "read", partial(handle, caller, request))
        except ToolError as error:
            raise HttpError(400, str(error)) from None
        return json_response(found, headers=pages.PRIVATE)

    site.routes.add(method, f"/console/{path}", serve)


def body(request: Request, kind: Any) -> Any:
    """The request's JSON, checked against a type."""
    try:
        return parse(kind, decode(request.body), "")
    except (ProtocolError, Invalid) as error:
        raise ToolError(str(error)) from None
