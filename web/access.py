"""People, invitations and credentials, as the console manages them.

These are not tools, so no assistant can reach them and no tool result carries a sign-in link.
The owner manages everyone's. Anyone else sees and revokes their own, and can add a browser.
"""

from typing import NotRequired, TypedDict

from gate.callers import ROLES, Caller, Role
from gate.people import Credential, person_name
from gate.road import Gate
from protocol.catalog import ToolError
from web import api, signin
from web.site import Site
from wire.messages import HttpError, Request

TOKEN_DAYS_MAX = 3_650
NAME_CHARACTERS_MAX = 64


class Roles(TypedDict):
    name: str
    roles: list[Role]  # with none, the person and their credentials are removed


class Invited(TypedDict):
    name: str
    roles: NotRequired[list[Role]]  # for someone new


class NewToken(TypedDict):
    name: str
    person: str
    days: int
    read_only: bool
    desks: NotRequired[list[str]]


class Revoked(TypedDict):
    id: str


class Access:
    def __init__(self, gate: Gate) -> None:
        self._gate, self._people = gate, gate.people

    def listed(self, caller: Caller, request: Request) -> object:
        everyone = self._people.everyone().items()
        return {
            "roles": ROLES,
            "people": {name: held for name, held in everyone if _manages(caller, name)},
            "credentials": self._credentials(caller),
            "this_browser": caller.credential,
        }

    def set_roles(self, caller: Caller, request: Request) -> object:
        given: Roles = api.body(request, Roles)
        _require_owner(caller)
        self._people.set_roles(caller, given["name"], given["roles"])
        return {}

    def invite(self, caller: Caller, request: Request) -> object:
        given: Invited = api.body(request, Invited)
        name, roles = person_name(given["name"]), given.get("roles")
        if name != caller.person:
            _require_owner(caller)

        def step() -> str:
            if name not in self._people.everyone():
                if not roles:
                    raise ToolError(f"Choose a role for {name}.")
                self._people.set_roles(caller, name, roles)
            elif roles:
                raise ToolError(f"Someone is named {name} already. Make them a new link instead.")
            return signin.invitation(self._gate, caller, name)

        return {"link": self._gate.log.write(step)}

    def issue(self, caller: Caller, request: Request) -> object:
        """A bearer token for an assistant. It never has a person's powers."""
        given: NewToken = api.body(request, NewToken)
        _require_owner(caller)
        name, person, desks = given["name"].strip(), given["person"], given.get("desks")
        if not 1 <= len(name) <= NAME_CHARACTERS_MAX:
            raise ToolError(f"A token's name is 1 to {NAME_CHARACTERS_MAX} characters.")
        if not 1 <= given["days"] <= TOKEN_DAYS_MAX:
            raise ToolError(f"A token lasts from 1 to {TOKEN_DAYS_MAX:,} days.")
        if person not in self._people.everyone():
            raise ToolError(f"Nobody is named {person}.")
        if unknown := set(desks or ()) - set(self._gate.desks):
            raise ToolError(f"There is no {min(unknown)} desk.")
        seconds, read_only = given["days"] * 86_400, given["read_only"]
        token = self._people.issue(
            caller, name, person, "agent", seconds=seconds, desks=desks, read_only=read_only
        )
        return {"token": token, "url": f"{self._gate.url}/mcp"}

    def revoke(self, caller: Caller, request: Request) -> object:
        id = api.body(request, Revoked)["id"]
        if not any(credential["id"] == id for credential in self._credentials(caller)):
            raise ToolError("There is no such credential, or it has ended already.")
        self._people.revoke(caller, id)
        return {}

    def _credentials(self, caller: Caller) -> list[Credential]:
        return [
            credential
            for credential in self._people.credentials()
            if _manages(caller, credential["person"]) and "parent" not in credential
        ]


def mount(site: Site) -> None:
    access = Access(site.gate)
    api.add(site, "GET", "people", access.listed)
    api.add(site, "POST", "people", access.set_roles)
    api.add(site, "POST", "invitations", access.invite)
    api.add(site, "POST", "tokens", access.issue)
    api.add(site, "POST", "revoke", access.revoke)


def _manages(caller: Caller, person: str) -> bool:
    return person == caller.person or "owner" in caller.roles


def _require_owner(caller: Caller) -> None:
    if "owner" not in caller.roles:
        raise HttpError(403, "Only the owner can do that.")
