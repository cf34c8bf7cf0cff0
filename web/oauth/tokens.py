"""Codes and tokens. A code or a refresh token works once; a second use ends its whole grant.

Both travel sealed to their client, with their grant's id. So one that unseals and yet cannot be
redeemed is known for a replay, and nothing spent has to be kept.
"""

import hashlib
from typing import Any

from gate.callers import SERVER, Caller
from gate.people import Credential, credential_id
from protocol.seals import spell
from web.oauth import LISTING, Issuer, Refused, clients, private, unique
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
    proof = _proof(asked["code_challenge"], asked["redirect_uri"])
    return issuer.seals.seal(f"code {client.id}", [id, token, proof])


def exchange(issuer: Issuer, request: Request) -> Response:
    form = _form(request)
    client = clients.authenticate(issuer, request, form)
    if not issuer.serves(form.get("resource")):
        raise Refused("invalid_target", "That resource is not this server.")
    match form.get("grant_type"):
        case "authorization_code":
            challenge = spell(hashlib.sha256(form.get("code_verifier", "").encode()).digest())
            only = client.redirect_uris[0] if len(client.redirect_uris) == 1 else ""
            proof = _proof(challenge, form.get("redirect_uri", only))
            return _redeem(issuer, client, "code", form.get("code", ""), proof)
        case "refresh_token":
            return _redeem(issuer, client, "refresh", form.get("refresh_token", ""), "")
        case "client_credentials":
            return _listing(issuer, client)
    raise Refused("unsupported_grant_type", "The server's metadata lists its grant types.")


def revoke(issuer: Issuer, request: Request) -> Response:
    """Either token ends the whole link. An unknown one is no error (RFC 7009)."""
    form, people = _form(request), issuer.site.gate.people
    client, token = clients.authenticate(issuer, request, form), form.get("token", "")
    if sealed := issuer.seals.unseal(f"refresh {client.id}", token):
        people.revoke(SERVER, sealed[0])
    elif caller := people.authenticate(token) or people.authenticate(token, LISTING):
        # Any other bearer token is the person's to revoke, in the console.
        issued = {c["id"]: c["use"] for c in people.credentials(caller.person)}
        if issued.get(caller.credential) in ("grant", LISTING):
            people.revoke(SERVER, caller.credential)
    return private({})


def _redeem(issuer: Issuer, client: Client, use: str, given: str, proof: str) -> Response:
    gate = issuer.site.gate
    sealed = issuer.seals.unseal(f"{use} {client.id}", given)
    if sealed is None:
        raise Refused("invalid_grant", SPENT)
    id, token, expected = sealed
    if proof != expected:
        raise Refused("invalid_grant", "code_verifier or redirect_uri is not the request's own.")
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


def _proof(challenge: str, redirect_uri: str) -> str:
    return spell(hashlib.sha256(f"{challenge} {redirect_uri}".encode()).digest())


def _form(request: Request) -> dict[str, str]:
    if len(request.body) > FORM_BYTES_MAX:
        raise Refused("invalid_request", f"The form is over {FORM_BYTES_MAX:,} bytes.")
    return unique(request.form())
