"""What a browser is sent: static files, the cards' frames and plain pages, each under a strict CSP.

None of it holds anyone's data. The console's script fetches that, with the sign-in's key.
"""

import gzip
import hashlib
import html
from base64 import b64encode
from functools import cache, partial

from web import cards
from web.site import Site
from wire.messages import Headers, HttpError, Request, Response

TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
LOCKED = "default-src 'none'; base-uri 'none'"
PAGE = f"{LOCKED}; script-src 'self'; style-src 'self'; img-src 'self'; frame-ancestors 'none'"
CONSOLE = f"{PAGE}; connect-src 'self'; frame-src 'self'; form-action 'none'"
PRIVATE: Headers = (("Cache-Control", "no-store"),)


def mount(site: Site) -> None:
    site.routes.add("GET", "/cards/{name}", _card)
    for folder in ("kit", "console"):
        site.routes.add("GET", f"/static/{folder}/{{name}}", partial(_static, folder))


def console(request: Request) -> Response:
    return _cacheable(request, _files("console")["index.html"], ".html", CONSOLE)


def plain(title: str, markup: str, status: int = 200, form_action: str = "'self'") -> Response:
    """A page outside the console. `markup` is trusted: the caller has escaped what it quotes."""
    frame = _files("console")["plain.html"].decode()
    body = frame.format(title=html.escape(title), markup=markup).encode()
    return Response(status, body, _headers(".html", f"{PAGE}; form-action {form_action}") + PRIVATE)


def _static(folder: str, request: Request) -> Response:
    name = request.parts["name"]
    if name not in _files(folder) or name.endswith(".html"):
        raise HttpError(404, "There is no such file.")
    return _cacheable(request, _files(folder)[name], name[name.rindex(".") :], PAGE)


def _card(request: Request) -> Response:
    """A card runs its own script alone, in an origin of its own, and can reach no network."""
    if request.parts["name"] not in cards.names():
        raise HttpError(404, "There is no such card.")
    page, style, script = cards.assemble(request.parts["name"])
    policy = (
        f"{LOCKED}; script-src {_source(script)}; style-src {_source(style)}; "
        "form-action 'none'; frame-ancestors 'self'; sandbox allow-scripts"
    )
    return _cacheable(request, page.encode(), ".html", policy)


@cache
def _files(folder: str) -> dict[str, bytes]:
    paths = (cards.STATIC / folder).iterdir()
    return {path.name: path.read_bytes() for path in paths if path.suffix in TYPES}


def _cacheable(request: Request, content: bytes, suffix: str, policy: str) -> Response:
    tag = f'W/"{hashlib.sha256(content).hexdigest()[:16]}"'
    headers = (("ETag", tag), ("Cache-Control", "no-cache"), ("Vary", "Accept-Encoding"))
    if request.headers.get("if-none-match") == tag:
        return Response(304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        packed = (*headers, ("Content-Encoding", "gzip"))
        return Response(200, _packed(content), _headers(suffix, policy) + packed)
    return Response(200, content, _headers(suffix, policy) + headers)


@cache
def _packed(content: bytes) -> bytes:
    return gzip.compress(content, 6)


def _headers(suffix: str, policy: str) -> Headers:
    return (
        ("Content-Type", TYPES[suffix]),
        ("Content-Security-Policy", policy),
        ("X-Content-Type-Options", "nosniff"),
        ("Referrer-Policy", "same-origin"),  # with no-referrer, a form's Origin would be null
    )


def _source(inline: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
