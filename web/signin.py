"""Signing in: a one-time link becomes a cookie."""

from functools import partial

from gate.callers import SERVER, Caller
from gate.road import Gate
from web.site import Site
from wire.messages import HttpError, Request, Response

LINK_SECONDS = 86_400
SIGNED_IN_SECONDS = 30 * 86_400


def link(gate: Gate, by: Caller, person: str) -> str:
    code = gate.people.issue(by, "sign-in link", person, "person", use="link", seconds=LINK_SECONDS)
    return f"{gate.url}/signin?code={code}"


def mount(site: Site) -> None:
    site.routes.add("GET", "/signin", partial(_sign_in, site))


def _sign_in(site: Site, request: Request) -> Response:
    people = site.gate.people
    invited = people.redeem(request.parameters().get("code", ""), "link")
    if not invited:
        raise HttpError(401, "That sign-in link was used already, or has expired.")
    token = people.issue(
        SERVER, "browser", invited["person"], "person", use="cookie", seconds=SIGNED_IN_SECONDS
    )
    cookie = f"{site.cookie_name}={token}; Max-Age={SIGNED_IN_SECONDS}; Path=/; HttpOnly"
    cookie += "; SameSite=Lax" + ("; Secure" if site.gate.url.startswith("https:") else "")
    return Response(303, headers=(("Location", "/"), ("Set-Cookie", cookie)))
