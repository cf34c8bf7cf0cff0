"""Signing in: a one-time link becomes a cookie, and a key that the browser's pages keep.

The link that the shell prints signs in as it is opened. An invitation travels through chat apps,
which open links to preview them, so it shows a button and only the button spends it.
"""

import re
from functools import partial
from html import escape

from gate.callers import SERVER, Caller
from gate.road import Gate
from web import pages
from web.rate import Rate
from web.site import Site, cookie_for
from wire.messages import HttpError, Request, Response, json_response

LINK_SECONDS = 86_400
INVITATION_SECONDS = 7 * 86_400
SIGNED_IN_SECONDS = 30 * 86_400
FAILURES_PER_MINUTE_MAX = 10  # from one address
LOCAL_PATH = r"/(?![/\\])[!-~]*"

HOW = """
<p>Remit has no passwords. You sign in with a link that works once.</p>
<ul class="stack">
<li><strong>If you run this server,</strong> print a link with
<code>python server.py signin</code> or <code>remit signin</code></li>
<li><strong>If someone else does,</strong> ask them to invite you from Settings.</li>
</ul>
<form class="stack" method="post" action="/signin">
<label class="field"><span>Open your link, or paste it here</span>
<input name="code" required autocomplete="off" spellcheck="false"></label>
<input type="hidden" name="next" value="{next}">
<button class="primary">Sign in</button>
</form>"""
SPENT = '<p class="note warn" role="alert">That link was used already, or has expired.</p>'
INVITED = """
<p>Remit lets an assistant act for you within limits that you set. This link signs you in on this
browser, and it works once.</p>
<form class="stack" method="post" action="/signin">
<input type="hidden" name="code" value="{code}">
<button class="primary">Sign in as {person}</button>
</form>"""
ADMITTED = '<p><a class="button" href="{next}" data-key="{key}">Continue</a></p>'


def link(gate: Gate, by: Caller, person: str) -> str:
    code = gate.people.issue(by, "sign-in link", person, "person", use="link", seconds=LINK_SECONDS)
    return f"{gate.url}/signin?code={code}"


def invitation(gate: Gate, by: Caller, person: str) -> str:
    code = gate.people.issue(
        by, "invitation", person, "person", use="invitation", seconds=INVITATION_SECONDS
    )
    return f"{gate.url}/invitation?code={code}"


def new_browser(gate: Gate, person: str) -> str:
    """Sign a person in, and return the key."""
    key = gate.people.new_token()
    issue = partial(gate.people.issue, use="cookie", seconds=SIGNED_IN_SECONDS)
    issue(SERVER, "browser", person, "person", token=cookie_for(key))
    return key


def asked(site: Site, request: Request) -> Response:
    """The page for a signed-out visitor. It reveals nothing, and returns here afterwards."""
    here = f"{request.path}?{request.query}".removesuffix("?")
    return pages.plain("Sign in to Remit", HOW.format(next=escape(here)), 401)


def mount(site: Site) -> None:
    failures = Rate(FAILURES_PER_MINUTE_MAX)
    site.routes.add("GET", "/signin", partial(_open_link, site, failures))
    site.routes.add("GET", "/invitation", partial(_show_invitation, site, failures))
    site.routes.add("POST", "/signin", partial(_submit, site, failures))
    site.routes.add("POST", "/signout", partial(_sign_out, site))


def _open_link(site: Site, failures: Rate, request: Request) -> Response:
    if request.method == "HEAD":
        return Response(200, headers=pages.PRIVATE)
    given = request.parameters()
    if "code" not in given:  # the console sends here a browser that has lost its sign-in
        return pages.plain("Sign in to Remit", HOW.format(next=escape(given.get("next", ""))), 401)
    invited = site.gate.people.redeem(given["code"], "link")
    if invited:
        return _admit(site, request, invited["person"], "/")
    if site.visitor(request):  # the same link, opened again from the terminal
        return Response(303, headers=(("Location", "/"),))
    return _refuse(failures, request, "/")


def _show_invitation(site: Site, failures: Rate, request: Request) -> Response:
    code = request.parameters().get("code", "")
    invited = site.gate.people.authenticate(code, "invitation")
    if not invited:
        return _refuse(failures, request, "/")
    markup = INVITED.format(code=escape(code), person=escape(invited.person))
    return pages.plain("You are invited to Remit", markup)


def _submit(site: Site, failures: Rate, request: Request) -> Response:
    if "origin" not in request.headers:  # the site has checked any that is named
        raise HttpError(403, "Signing in takes a browser's request, which names its Origin.")
    form, people = dict(request.form()), site.gate.people
    code = form.get("code", "").strip().rpartition("code=")[2]
    after = form["next"] if re.fullmatch(LOCAL_PATH, form.get("next", "")) else "/"
    invited = people.redeem(code, "invitation") or people.redeem(code, "link")
    if not invited:
        return _refuse(failures, request, after)
    return _admit(site, request, invited["person"], after)


def _admit(site: Site, request: Request, person: str, after: str) -> Response:
    if earlier := site.visitor(request):
        site.gate.people.revoke(earlier, earlier.credential)  # its cookie is about to be replaced
    key = new_browser(site.gate, person)
    page = pages.plain("You are signed in", ADMITTED.format(next=escape(after), key=key))
    return page._replace(headers=(*page.headers, _cookie(site, cookie_for(key), SIGNED_IN_SECONDS)))


def _refuse(failures: Rate, request: Request, after: str) -> Response:
    # Only failures count, so a stranger behind the same proxy cannot lock out a good link.
    failures.spend(request.address)
    return pages.plain("Sign in to Remit", SPENT + HOW.format(next=escape(after)), 401)


def _sign_out(site: Site, request: Request) -> Response:
    caller = site.signed_in(request)
    site.gate.people.revoke(caller, caller.credential)
    return json_response({}, headers=(_cookie(site, "", 0),))


def _cookie(site: Site, token: str, seconds: int) -> tuple[str, str]:
    secure = "; Secure" if site.gate.url.startswith("https:") else ""
    attributes = f"Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}"
    return "Set-Cookie", f"{site.cookie_name}={token}; {attributes}"
