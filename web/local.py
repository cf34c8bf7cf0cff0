"""What the shell asks of Remit: a token or a sign-in link, with or without a running server.

A running server writes its port and a per-run secret to a private file in the data folder.
Whoever can read that file can read the log too, and so is in effect the owner. The file outlasts
its server, and any program can then take the port, so a listener must first prove the secret.
"""

import contextlib
import hmac
import http.client
import json
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import NotRequired, TypedDict

from gate.callers import Caller
from gate.desk import Config
from gate.people import person_name
from gate.road import Gate
from protocol.catalog import ToolError
from protocol.schema import nearest
from storage import InUse
from storage.folder import write_whole
from web import api, signin
from web.site import Site
from wire.fetch import NotSent, connect, fetch_on
from wire.messages import HttpError, Request, Response, json_response

RUNNING = "running.json"
STARTING_SECONDS_MAX = ANSWER_SECONDS_MAX = 30
BORROWED_SECONDS = 12 * 3_600
STDIO_SECONDS = 90 * 86_400  # in case the program is killed before it can revoke its token
SHELL = Caller("", frozenset(), "shell")
Serving = Callable[[Config, int | None], AbstractContextManager[object]]


class Errand(TypedDict):
    command: str
    name: NotRequired[str]
    role: NotRequired[str]
    person: NotRequired[str]


def perform(gate: Gate, errand: Errand) -> str:
    """Do what the shell asked, and return what it prints."""
    people, name = gate.people, errand.get("name", "")
    if errand["command"] == "token":
        return _token(gate, name, errand["role"], errand.get("person"))
    if errand["command"] == "borrow":
        issue = partial(people.issue, SHELL, "terminal", people.owner(), seconds=BORROWED_SECONDS)
        return json.dumps({role: issue(role) for role in ("agent", "person")})
    if errand["command"] == "stdio":
        return people.issue(SHELL, "stdio", people.owner(), "agent", seconds=STDIO_SECONDS)
    if errand["command"] == "signin":
        person = person_name(name or people.owner())
        if person not in people.everyone():
            raise ToolError(f"Nobody is named {person}.{nearest(person, people.everyone())}")
        return signin.link(gate, SHELL, person)
    named = [c["id"] for c in people.credentials() if name in (c["id"], c["name"])]
    if not named:
        names = {credential["name"] for credential in people.credentials()}
        raise ToolError(f"No credential is named {name}.{nearest(name, names)}")
    for id in named:
        people.revoke(SHELL, id)
    return f"Revoked {', '.join(named)}."


def _token(gate: Gate, name: str, role: str, person: str | None) -> str:
    people = gate.people
    holder = person_name(person or (people.owner() if role == "agent" else name))

    def step() -> str:
        held = people.everyone().get(holder, [])
        people.set_roles(SHELL, holder, (held or ["member"]) if role == "agent" else [*held, role])
        return people.issue(SHELL, name, holder, role)

    return gate.log.write(step)


def mount(site: Site) -> None:
    secret = site.gate.random(32).hex()
    site.routes.add("GET", "/local", lambda request: Response(200, _proof(secret, request.query)))
    site.routes.add("POST", "/local", partial(_serve, site.gate, secret))
    running = {"url": site.local_url, "secret": secret}
    write_whole(site.config.data / RUNNING, json.dumps(running).encode())


def server_url(data: Path) -> str:
    return str(json.loads((data / RUNNING).read_bytes())["url"])


@contextlib.contextmanager
def attached(config: Config, port: int | None, serving: Serving, errand: Errand) -> Iterator[str]:
    """The folder's server's answer to an errand. If none runs, one does until the block ends."""
    with contextlib.ExitStack() as stack:
        for attempts_left in reversed(range(STARTING_SECONDS_MAX * 10)):
            with contextlib.suppress(InUse):
                stack.enter_context(serving(config, port))
            try:
                answer = ask_server(config.data, errand)
                break
            except (OSError, ValueError, KeyError, ToolError):  # it is starting, or just left
                if not attempts_left:
                    raise
                time.sleep(0.1)
        yield answer


def reach_server(data: Path, seconds: float) -> tuple[http.client.HTTPConnection, str]:
    """A connection on which the folder's server has proved itself, and its secret."""
    running, challenge = json.loads((data / RUNNING).read_bytes()), secrets.token_hex(16)
    connection, proof = connect(running["url"], seconds), _proof(running["secret"], challenge)
    with contextlib.suppress(OSError, http.client.HTTPException):
        connection.request("GET", f"/local?{challenge}")
        if connection.getresponse().read(len(proof)) == proof:
            return connection, running["secret"]
    connection.close()
    raise NotSent(f"the server for {data} does not answer at {running['url']}")


def ask_server(data: Path, errand: Errand) -> str:
    connection, secret = reach_server(data, ANSWER_SECONDS_MAX)
    headers, body = {"Authorization": f"Bearer {secret}"}, json.dumps(errand).encode()
    reply = fetch_on(connection, "POST", "/local", headers, body, ANSWER_SECONDS_MAX)
    answer = json.loads(reply.body)
    if reply.status != 200:
        raise ToolError(answer["error"])
    return str(answer["printed"])


def _proof(secret: str, challenge: str) -> bytes:
    return hmac.digest(secret.encode(), challenge.encode(), "sha256")


def _serve(gate: Gate, secret: str, request: Request) -> Response:
    shown = request.headers.get("authorization", "").encode()
    if not hmac.compare_digest(shown, f"Bearer {secret}".encode()):
        raise HttpError(401, "This path is for Remit's own commands.")
    try:
        return json_response({"printed": perform(gate, api.body(request, Errand))})
    except ToolError as error:
        raise HttpError(400, str(error)) from None
