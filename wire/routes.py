"""Finds the handler for a method and a path."""

import re
from collections.abc import Callable
from functools import cache
from urllib.parse import unquote

from wire.messages import HttpError, Request, Response

Handle = Callable[[Request], Response]


class Routes:
    def __init__(self) -> None:
        self.handlers: dict[str, dict[str, Handle]] = {}  # by path, then by method

    def add(self, method: str, path: str, handle: Handle) -> None:
        """`{name}` in the path matches one segment, which the handler finds in `request.parts`."""
        self.handlers.setdefault(path, {})[method] = handle

    def __call__(self, request: Request) -> Response:
        methods = None if "{" in request.path else self.handlers.get(request.path)
        if methods is None:
            methods, request = self._match(request)
        handle = methods.get("GET" if request.method == "HEAD" else request.method)
        if handle is None:
            allowed = ", ".join(methods)
            raise HttpError(405, f"This path takes {allowed}.", (("Allow", allowed),))
        return handle(request)

    def _match(self, request: Request) -> tuple[dict[str, Handle], Request]:
        for path, methods in self.handlers.items():
            if "{" in path and (parts := parts_of(request.path, path)):
                return methods, request._replace(parts=parts)
        raise HttpError(404, "There is nothing at this path.")


def parts_of(path: str, template: str) -> dict[str, str]:
    """The segments of a path that stand for the template's `{names}`; none if it does not fit."""
    match = _pattern(template).fullmatch(path)
    return {name: unquote(part) for name, part in match.groupdict().items()} if match else {}


@cache
def _pattern(template: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+)", re.escape(template)))
