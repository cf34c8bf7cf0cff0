"""OAuth 2.1, so that a hosted assistant can link to a person's account.

A link is a grant: a credential of its own in the log, from which every code and token descends, so
revoking it ends them all. It is an agent's, for the desks, the access and the time that the person
chose. This file is discovery; the rest loads at first use. Remit fetches no URL from a client.
"""

import importlib
from functools import partial
from typing import NamedTuple

from protocol.schema import Invalid
from protocol.seals import Seals
from web.site import Site
from wire.messages import Headers, Request, Response, json_response

LISTING = "listing"  # the use of a client's own token, which lists the tools and calls none
SCOPES = ("read", "propose")
AUTH_METHODS = ("none", "client_secret_basic", "client_secret_post")
SECRET_CHARACTERS_MIN = 32
RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
ENDPOINTS = (
    ("GET", "authorize", "consent", "ask"),
    ("POST", "authorize", "consent", "answer"),
    ("POST", "register", "clients", "register"),
    ("POST", "token", "tokens", "exchange"),
    ("POST", "revoke", "tokens", "revoke"),
)


class Issuer(NamedTuple):
    site: Site
    seals: Seals

    def require_own(self, resource: str | None) -> None:
        """A client's `resource` (RFC 8707) must be this server, by any of its names."""
        if resource and resource.lower().rstrip("/").removesuffix("/mcp") not in self.site.origins:
            raise Refused("invalid_target", "That resource is not this server.")


class Refused(Exception):
    def __init__(self, code: str, words: str) -> None:
        super().__init__(words)
        self.fields = {"error": code, "error_description": words}


def mount(site: Site, seals: Seals) -> None:
    for id, client in site.options.clients.items():
        secret = site.config.environment.get(client.secret_from or "", "")
        if client.secret_from and len(secret) < SECRET_CHARACTERS_MIN:
            least = f"a secret of {SECRET_CHARACTERS_MIN} or more characters"
            raise Invalid(f"server.clients.{id}: set {client.secret_from} to {least}.")
    issuer = Issuer(site, seals)
    for path in (RESOURCE_METADATA, f"{RESOURCE_METADATA}/mcp"):
        site.routes.add("GET", path, partial(_resource_metadata, issuer))
    site.routes.add("GET", "/.well-known/oauth-authorization-server", partial(_metadata, issuer))
    for method, path, module, function in ENDPOINTS:
        site.routes.add(method, f"/oauth/{path}", partial(_serve, issuer, module, function))


def challenge(site: Site, request: Request) -> Headers:
    metadata = f"{_base(site, request)}{RESOURCE_METADATA}/mcp"
    error = 'error="invalid_token", ' if "authorization" in request.headers else ""
    value = f'Bearer {error}resource_metadata="{metadata}", scope="{" ".join(SCOPES)}"'
    return (("WWW-Authenticate", value),) if site.options.challenge else ()


def private(value: object, status: int = 200, headers: Headers = ()) -> Response:
    return json_response(value, status, (("Cache-Control", "no-store"), *headers))


def unique(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """A parameter that is empty counts as absent, and none may come twice (RFC 6749, 3.1)."""
    if len(dict(pairs)) < len(pairs):
        raise Refused("invalid_request", "A parameter is given twice.")
    return {name: value for name, value in pairs if value}


def required(given: dict[str, str], name: str) -> str:
    if name not in given:
        raise Refused("invalid_request", f"{name} is missing.")
    return given[name]


def _serve(issuer: Issuer, module: str, function: str, request: Request) -> Response:
    handle = getattr(importlib.import_module(f"{__name__}.{module}"), function)
    try:
        response: Response = handle(issuer, request)
    except Refused as refused:
        if refused.fields["error"] == "invalid_client":
            return private(refused.fields, 401, (("WWW-Authenticate", 'Basic realm="remit"'),))
        return private(refused.fields, 400)
    return response


def _base(site: Site, request: Request) -> str:
    """A client checks that the resource is the URL that it called. The door has checked Host."""
    return site.gate.url if site.options.public_url else f"http://{request.headers['host']}"


def _resource_metadata(issuer: Issuer, request: Request) -> Response:
    return json_response(
        {
            "resource": f"{_base(issuer.site, request)}/mcp",
            "resource_name": "Remit",
            "authorization_servers": [issuer.site.gate.url],
            "scopes_supported": SCOPES,
            "bearer_methods_supported": ["header"],
        }
    )


def _metadata(issuer: Issuer, request: Request) -> Response:
    url = issuer.site.gate.url
    return json_response(
        {
            "issuer": url,
            "authorization_endpoint": f"{url}/oauth/authorize",
            "token_endpoint": f"{url}/oauth/token",
            "registration_endpoint": f"{url}/oauth/register",
            "revocation_endpoint": f"{url}/oauth/revoke",
            "scopes_supported": SCOPES,
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token", "client_credentials"],
            "token_endpoint_auth_methods_supported": AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
            "code_challenge_methods_supported": ["S256"],
            "authorization_response_iss_parameter_supported": True,
        }
    )
