"""Finds the handler for a method and a path."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from wire.messages import HttpError, Request, Response

Handle = Callable[[Request], Response]


class Routes:
    def __init__(self) -> None:
        self.handlers: dict[str, dict[str, Handle]] = {}  # by path, then by method
        self._patterns: dict[str, re.Pattern[str]] = {}

    def add(self, method: str, path: str, handle: Handle) -> None:
        """`{name}` in the path matches one segment, which the handler finds in `request.parts`."""
        self.handlers.setdefault(path, {})[method] = handle
        if "{" in path:
            pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+)", re.escape(path))
            self._patterns[path] = re.compile(pattern)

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
        for path, pattern in self._patterns.items():
            if match := pattern.fullmatch(request.path):
                parts = {name: unquote(part) for name, part in match.groupdict().items()}
                return self.handlers[path], request._replace(parts=parts)
        raise HttpError(404, "There is nothing at this path.")
