"""Codes and tokens. A code or a refresh token works once; a second use ends its whole grant.

Both travel sealed to their client, with their grant's id. So one that unseals and yet cannot be
redeemed is known for a replay, and nothing spent has to be kept.
"""

import hashlib
import re
from typing import Any

from gate.callers import SERVER, Caller
from gate.people import Credential, credential_id
from protocol.seals import spell
from web.oauth import LISTING, Issuer, Refused, clients, private, required, unique
from web.oauth.clients import Client
from wire.messages import Request, Response

CODE_SECONDS, ACCESS_SECONDS = 300, 3_600
LISTING_TOKENS_MAX = 20  # live at once, for each client
FORM_BYTES_MAX = 16 << 10
SPENT = "That code or token has expired, was used already, or is not this client's."


def grant(
    issuer: Issuer, by: Caller, client: Client, terms: dict[str, Any], asked: dict[str, str]
) -> str:
    """Record a person's consent, and return the code that their browser carries to the client."""
    people = issuer.site.gate.people

    def step() -> tuple[str, str]:
        id = credential_id(people.issue(by, client.name, by.person, "agent", use="grant", **terms))
        return id, _issue(issuer, _live(issuer, id), "code", CODE_SECONDS)

    id, token = issuer.site.gate.log.write(step)
    bound = {"code_verifier": asked["code_challenge"], "redirect_uri": _s256(asked["redirect_uri"])}
    return issuer.seals.seal(f"bound code {client.id}", [id, token, bound])


def exchange(issuer: Issuer, request: Request) -> Response:
    form = _form(request)
    client = clients.authenticate(issuer, request, form)
    issuer.require_own(form.get("resource"))
    match required(form, "grant_type"):
        case "authorization_code":
            if not re.fullmatch(r"[A-Za-z0-9._~-]{43,128}", required(form, "code_verifier")):
                raise Refused("invalid_grant", "code_verifier is 43 to 128 characters (RFC 7636).")
            id, token, bound = _unsealed(issuer, client, "bound code", required(form, "code"))
            # OAuth 2.1 leaves redirect_uri out here. An OAuth 2.0 client sends it, and it must fit.
            if any(_s256(form[name]) != bound[name] for name in bound if name in form):
                raise Refused(
                    "invalid_grant", "code_verifier or redirect_uri is another request's."
                )
            return _redeem(issuer, id, token, "code", client)
        case "refresh_token":
            id, token, _ = _unsealed(issuer, client, "refresh", required(form, "refresh_token"))
            return _redeem(issuer, id, token, "refresh", client)
        case "client_credentials":
            return _listing(issuer, client)
    raise Refused("unsupported_grant_type", "The server's metadata lists its grant types.")


def revoke(issuer: Issuer, request: Request) -> Response:
    """Either token ends the whole link. An unknown one is no error (RFC 7009)."""
    form, people = _form(request), issuer.site.gate.people
    client, token = clients.authenticate(issuer, request, form), required(form, "token")
    if sealed := issuer.seals.unseal(f"refresh {client.id}", token):
        people.revoke(SERVER, sealed[0])
    elif caller := people.authenticate(token) or people.authenticate(token, LISTING):
        # Any other bearer token is the person's to revoke, in the console.
        issued = {c["id"]: c["use"] for c in people.credentials(caller.person)}
        if issued.get(caller.credential) in ("grant", LISTING):
            people.revoke(SERVER, caller.credential)
    return private({})


def _unsealed(issuer: Issuer, client: Client, use: str, given: str) -> Any:
    """A grant's id, the token that is spent, and the digests of what a code is bound to."""
    if (sealed := issuer.seals.unseal(f"{use} {client.id}", given)) is None:
        raise Refused("invalid_grant", SPENT)
    return sealed


def _redeem(issuer: Issuer, id: str, token: str, use: str, client: Client) -> Response:
    gate = issuer.site.gate
    issuer.site.rate.spend(id)

    def step() -> tuple[Credential, int, str, str]:
        if not gate.people.redeem(token, use):
            gate.people.revoke(SERVER, id)
            raise Refused("invalid_grant", SPENT)
        granted = _live(issuer, id)
        left = granted["expires_at"] - gate.log.now()
        seconds = min(left, ACCESS_SECONDS)
        access = _issue(issuer, granted, "bearer", seconds)
        return granted, seconds, access, _issue(issuer, granted, "refresh", left)

    granted, seconds, access, refresh = gate.log.write(step)
    return private(
        {
            "access_token": access,
            "token_type": "Bearer",
            "expires_in": seconds,
            "refresh_token": issuer.seals.seal(f"refresh {client.id}", [id, refresh, ""]),
            "scope": "read" if granted.get("read_only") else "read propose",
        }
    )


def _listing(issuer: Issuer, client: Client) -> Response:
    if not (client.by_hand and client.secret):
        raise Refused(
            "unauthorized_client", "That is for clients registered by hand, with a secret."
        )
    people, name = issuer.site.gate.people, f"{client.name} (lists tools)"
    issuer.site.rate.spend(f"client {client.id}")
    held = [c for c in people.credentials() if (c["use"], c["name"]) == (LISTING, name)]
    for oldest in held[: max(len(held) + 1 - LISTING_TOKENS_MAX, 0)]:
        people.revoke(SERVER, oldest["id"])
    token = people.issue(SERVER, name, people.owner(), "agent", use=LISTING, seconds=ACCESS_SECONDS)
    return private({"access_token": token, "token_type": "Bearer", "expires_in": ACCESS_SECONDS})


def _live(issuer: Issuer, id: str) -> Credential:
    for credential in issuer.site.gate.people.credentials():
        if credential["id"] == id:
            return credential
    raise Refused("invalid_grant", SPENT)


def _issue(issuer: Issuer, granted: Credential, use: str, seconds: int) -> str:
    return issuer.site.gate.people.issue(
        SERVER,
        granted["name"],
        granted["person"],
        "agent",
        use=use,
        seconds=seconds,
        desks=granted["desks"],
        read_only=granted.get("read_only", False),
        parent=granted["id"],
    )


def _s256(text: str) -> str:
    return spell(hashlib.sha256(text.encode()).digest())


def _form(request: Request) -> dict[str, str]:
    if len(request.body) > FORM_BYTES_MAX:
        raise Refused("invalid_request", f"The form is over {FORM_BYTES_MAX:,} bytes.")
    return unique(request.form())
