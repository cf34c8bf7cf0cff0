"""Who a client is. One is registered by hand in the settings file, or registers itself.

Anyone may register (RFC 7591), so registering stores nothing: the client's id is its own details,
sealed. A stranger can therefore fill no table, and push no real client out of one.
"""

import contextlib
import hmac
import json
from base64 import b64decode
from typing import Any, NamedTuple
from urllib.parse import unquote_plus, urlsplit

from protocol.schema import Invalid, parse
from web.oauth import AUTH_METHODS, Issuer, Refused, private
from web.options import LOOPBACK_HOSTS, ClientOptions
from wire.messages import Request, Response

NAME_CHARACTERS_MAX = 60
REDIRECTS_CHARACTERS_MAX = 1_000  # all of one client's URIs together
REGISTRATION_BYTES_MAX = 16 << 10


class Client(NamedTuple):
    id: str
    name: str
    redirect_uris: tuple[str, ...]
    secret: str  # empty for a public client
    by_hand: bool

    def returns_to(self, uri: str) -> bool:
        """An exact match, but a program on the person's computer may take any port (RFC 8252)."""
        with contextlib.suppress(ValueError):
            ClientOptions(self.name, (uri,))
            return _portless(uri) in map(_portless, self.redirect_uris)
        return False


def register(issuer: Issuer, request: Request) -> Response:
    asked: Any = None
    with contextlib.suppress(ValueError, RecursionError):
        asked = json.loads(request.body[:REGISTRATION_BYTES_MAX])
    if not isinstance(asked, dict):
        raise Refused("invalid_client_metadata", "Send a JSON object of at most 16 KiB.")
    words = "".join(filter(str.isprintable, str(asked.get("client_name") or ""))).split()
    name = " ".join(words)[:NAME_CHARACTERS_MAX] or "An unnamed app"
    try:
        given = {"name": name, "redirect_uris": asked.get("redirect_uris")}
        uris = parse(ClientOptions, given, "client").redirect_uris
    except Invalid as error:
        raise Refused("invalid_redirect_uri", str(error)) from None
    if not 0 < sum(map(len, uris)) <= REDIRECTS_CHARACTERS_MAX:
        size = f"Give redirect_uris, of at most {REDIRECTS_CHARACTERS_MAX:,} characters in all."
        raise Refused("invalid_redirect_uri", size)
    method = asked.get("token_endpoint_auth_method") or "client_secret_basic"
    if method not in AUTH_METHODS:
        raise Refused("invalid_client_metadata", f"Authenticate by {', '.join(AUTH_METHODS)}.")
    id = issuer.seals.seal(
        "client", [name, uris, method != "none", issuer.site.gate.random(9).hex()]
    )
    registered = {
        "client_id": id,
        "client_id_issued_at": issuer.site.gate.log.now(),
        "client_name": name,
        "redirect_uris": uris,
        "token_endpoint_auth_method": method,
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
    }
    if secret := find(issuer, id).secret:
        registered |= {"client_secret": secret, "client_secret_expires_at": 0}
    return private(registered, 201)


def find(issuer: Issuer, id: str) -> Client:
    if known := issuer.site.options.clients.get(id):
        secret = issuer.site.config.environment.get(known.secret_from or "", "")
        return Client(id, known.name, known.redirect_uris, secret, by_hand=True)
    if (sealed := issuer.seals.unseal("client", id)) is None:
        raise Refused("invalid_client", "That client is not registered.")
    name, uris, confidential, _ = sealed
    secret = issuer.seals.mark("client secret", id) if confidential else ""
    return Client(id, name, tuple(uris), secret, by_hand=False)


def authenticate(issuer: Issuer, request: Request, form: dict[str, str]) -> Client:
    id, secrets = form.get("client_id", ""), [form.get("client_secret", "")]
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with contextlib.suppress(ValueError):
            name, _, secret = b64decode(encoded).decode().partition(":")
            # RFC 6749 has both form-encoded first, and many clients do not.
            id, secrets = unquote_plus(name), [secret, unquote_plus(secret)]
    client = find(issuer, id)
    right = (hmac.compare_digest(secret.encode(), client.secret.encode()) for secret in secrets)
    if client.secret and not any(right):
        raise Refused("invalid_client", "That is not the client's secret.")
    return client


def _portless(uri: str) -> str:
    url = urlsplit(uri)
    local = url.scheme == "http" and url.hostname in LOOPBACK_HOSTS
    return url._replace(netloc=str(url.hostname)).geturl() if local else uri
