"""The consent page: a signed-in person chooses what an app may do for them, and for how long.

The form posts to its own URL, so the request is checked afresh and nothing is kept meanwhile.
It carries the sign-in's key, which keeps any other site or program from posting it.
"""

import re
from html import escape
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from gate.callers import Caller
from web import pages, signin
from web.oauth import Issuer, Refused, clients, required, tokens, unique
from web.oauth.clients import Client
from web.options import LOOPBACK_HOSTS
from wire.messages import Request, Response

DAYS = {"1": "One day", "30": "30 days", "90": "90 days", "365": "One year"}
ACCESS = {"read": "Only read", "propose": "Read, and propose within your limits"}


def ask(issuer: Issuer, request: Request) -> Response:
    return _authorize(issuer, request, None)


def answer(issuer: Issuer, request: Request) -> Response:
    return _authorize(issuer, request, request.form())


def _authorize(issuer: Issuer, request: Request, form: list[tuple[str, str]] | None) -> Response:
    try:
        client, asked = _request(issuer, request)
    except Refused as refused:  # there is nowhere safe to send this
        return _cannot_link(refused)
    site, key = issuer.site, dict(form or ()).get("key", "")
    person = site.visitor(request)
    if not (person and (form is None or site.proves(key, request))):
        return signin.asked(site, request)
    try:
        _check(issuer, asked)
    except Refused as refused:
        # Anyone can register an address, so a fault alone sends nobody there (RFC 9700, 4.11.2).
        trusted = client.by_hand or urlsplit(asked["redirect_uri"]).hostname in LOOPBACK_HOSTS
        return _back(issuer, asked, refused.fields) if trusted else _cannot_link(refused)
    if form is None:
        return _page(issuer, person, client, asked)
    if dict(form).get("answer") != "allow":
        return _back(issuer, asked, Refused("access_denied", "The person said no.").fields)
    if (terms := _terms(issuer, person, form)) is None:
        return _page(issuer, person, client, asked, "Choose at least one desk.")
    return _back(issuer, asked, {"code": tokens.grant(issuer, person, client, terms, asked)})


def _cannot_link(refused: Refused) -> Response:
    return pages.plain("This app cannot be linked", f"<p>{escape(str(refused))}</p>", 400)


def _request(issuer: Issuer, request: Request) -> tuple[Client, dict[str, str]]:
    asked = unique(parse_qsl(request.query, keep_blank_values=True))
    client = clients.find(issuer, asked.get("client_id", ""))
    if len(client.redirect_uris) == 1:
        asked.setdefault("redirect_uri", client.redirect_uris[0])
    if not client.returns_to(asked.get("redirect_uri", "")):
        raise Refused(
            "invalid_request", "It wants to return to an address that it did not register."
        )
    return client, asked


def _check(issuer: Issuer, asked: dict[str, str]) -> None:
    if required(asked, "response_type") != "code":
        raise Refused("unsupported_response_type", "response_type must be code.")
    challenged = re.fullmatch(r"[A-Za-z0-9_-]{43}", asked.get("code_challenge", ""))
    if not challenged or asked.get("code_challenge_method") != "S256":
        raise Refused("invalid_request", "PKCE with S256 is required.")
    issuer.require_own(asked.get("resource"))


def _desks(issuer: Issuer, person: Caller) -> list[str]:
    gate = issuer.site.gate
    return [name for name in gate.desks if name != "gate" and gate.reaches(person, name)]


def _terms(issuer: Issuer, person: Caller, form: list[tuple[str, str]]) -> dict[str, Any] | None:
    chosen = dict(form)
    desks = [name for name in _desks(issuer, person) if ("desk", name) in form]
    if not desks or chosen.get("days") not in DAYS:
        return None
    read_only = chosen.get("access") != "propose"
    return {"desks": desks, "read_only": read_only, "seconds": int(chosen["days"]) * 86_400}


def _page(
    issuer: Issuer, person: Caller, client: Client, asked: dict[str, str], fault: str = ""
) -> Response:
    url, name = urlsplit(asked["redirect_uri"]), escape(client.name)
    desks = "".join(
        f'<label class="check"><input type="checkbox" name="desk" value="{desk}" checked>'
        f" {desk.capitalize()}{' (demo)' * issuer.site.gate.desks[desk].demo}</label>"
        for desk in _desks(issuer, person)
    )
    scopes = set(asked.get("scope", "").split())
    access = "read" if "read" in scopes and "propose" not in scopes else "propose"
    unchecked = "" if client.by_hand else " The app chose its own name, so check that address."
    warning = f'<p class="note warn" role="alert">{fault}</p>' if fault else ""
    body = f"""<form method="post" class="stack"><input type="hidden" name="key">
<p><strong>{name}</strong> asks to act as the assistant of {escape(person.person)}.
It can never approve anything or loosen a limit.</p>
<p class="note">You will be sent to <strong>{escape(url.netloc)}</strong>.{unchecked}</p>{warning}
<fieldset class="stack"><legend>Desks</legend>{desks}</fieldset>
{_select("It may", "access", ACCESS, access)}{_select("For", "days", DAYS, "30")}
<div class="actions"><button class="primary" name="answer" value="allow">Allow</button>
<button name="answer" value="deny">Deny</button></div>
<p class="muted">You can end this at any time in Settings.</p></form>"""
    # A browser holds the redirect to `form-action` too, which cannot spell an IPv6 address.
    target = f"{url.scheme}:" if "[" in url.netloc else f"{url.scheme}://{url.netloc}"
    return pages.plain("Link an app", body, 400 if fault else 200, f"'self' {target}")


def _select(label: str, name: str, choices: dict[str, str], chosen: str) -> str:
    options = "".join(
        f'<option value="{value}"{" selected" * (value == chosen)}>{words}</option>'
        for value, words in choices.items()
    )
    return (
        f'<label class="field"><span>{label}</span><select name="{name}">{options}</select></label>'
    )


def _back(issuer: Issuer, asked: dict[str, str], fields: dict[str, str]) -> Response:
    state = {"state": asked["state"]} if "state" in asked else {}
    query, uri = urlencode(fields | state | {"iss": issuer.site.gate.url}), asked["redirect_uri"]
    location = f"{uri}{'&' if '?' in uri else '?'}{query}"
    return Response(303, headers=(("Location", location), ("Cache-Control", "no-store")))
