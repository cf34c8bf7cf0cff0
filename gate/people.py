"""People and their credentials. Only a credential's hash is ever stored."""

import hashlib
import re
from base64 import urlsafe_b64encode
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple, NotRequired, TypedDict

from gate.callers import OWNER, ROLES, SERVER, Caller, with_implied
from gate.log import Log
from gate.state import NEVER
from protocol.catalog import ToolError

PEOPLE, CREDENTIALS = "gate.people", "gate.credentials"
NAME = re.compile(r"\w[\w .@'+-]{0,63}")
DERIVED_SECONDS = 900


class Credential(TypedDict):
    id: str
    name: str
    person: str
    # `agent` acts for the person, `person` has all of their roles, and a role has that one alone.
    role: str
    # What it is good for. `bearer` and `cookie` authenticate requests; others are redeemed once.
    use: str
    issued_at: int
    expires_at: NotRequired[int]
    desks: NotRequired[list[str]]
    read_only: NotRequired[bool]
    parent: NotRequired[str]  # the id of the grant that it came from; revoking that revokes this


class Derived(NamedTuple):
    parent: str  # the hash of a stored credential
    agent: bool
    expires_at: int


class People:
    def __init__(self, log: Log, random: Callable[[int], bytes]) -> None:
        self._log, self._random = log, random
        self._derived: dict[str, Derived] = {}

        def first_person() -> None:
            if not self.everyone():
                self.set_roles(SERVER, OWNER, ("owner", "cfo"))

        log.write(first_person)

    def everyone(self) -> dict[str, list[str]]:
        return self._log.table(PEOPLE)

    def roles(self, person: str) -> frozenset[str]:
        return with_implied(self._log.entry(PEOPLE, person) or ())

    def owner(self) -> str:
        return next(name for name, roles in self.everyone().items() if "owner" in roles)

    def set_roles(self, by: Caller, person: str, roles: Iterable[str]) -> None:
        """Add a person or change their roles. With no role they and their credentials go."""
        person, held = person_name(person), sorted(set(roles))
        if unknown := set(held) - set(ROLES):
            raise ToolError(f"{min(unknown)} is not a role. The roles are {', '.join(ROLES)}.")

        def step() -> None:
            others = [roles for name, roles in self.everyone().items() if name != person]
            if not any("owner" in roles for roles in [held, *others]):
                raise ToolError("Someone must remain the owner.")
            for credential in () if held else self.credentials(person):
                self.revoke(by, credential["id"])
            if (held or None) != self._log.entry(PEOPLE, person):
                self._log.note(by, "person.changed", PEOPLE, person, held or None, person)

        self._log.write(step)

    def issue(
        self,
        by: Caller,
        name: str,
        person: str,
        role: str,
        *,
        use: str = "bearer",
        seconds: int | None = None,
        desks: Iterable[str] | None = None,
        read_only: bool = False,
        parent: str | None = None,
        token: str = "",
    ) -> str:
        """Mint a credential and return its token, which is never seen again."""
        token, now = token or self.new_token(), self._log.now()
        credential = Credential(
            id=credential_id(token), name=name, person=person, role=role, use=use, issued_at=now
        )
        if seconds is not None:
            credential["expires_at"] = now + seconds
        if desks is not None:
            credential["desks"] = sorted(desks)
        if read_only:
            credential["read_only"] = True
        if parent:
            credential["parent"] = parent
        self._log.note(by, "credential.issued", CREDENTIALS, _hash(token), credential, person)
        return token

    def credentials(self, person: str | None = None) -> list[Credential]:
        """Those that still work."""
        return [
            credential
            for credential in self._log.table(CREDENTIALS).values()
            if person in (None, credential["person"])
            and credential.get("expires_at", NEVER) > self._log.now()
        ]

    def revoke(self, by: Caller, id: str) -> bool:
        """Revoke a credential and those that came from it. False if there was none."""
        return self._remove(by, "credential.revoked", lambda c: id in (c["id"], c.get("parent")))

    def forget_expired(self) -> None:
        now = self._log.now()
        self._remove(SERVER, "credential.expired", lambda c: c.get("expires_at", NEVER) <= now)

    def redeem(self, token: str, use: str) -> Credential | None:
        """Spend a single-use credential, such as a sign-in link."""

        def step() -> Credential | None:
            credential = self._live(_hash(token))
            if not credential or credential["use"] != use:
                return None
            person = credential["person"]
            self._log.note(SERVER, "credential.redeemed", CREDENTIALS, _hash(token), None, person)
            return credential

        return self._log.write(step)

    def derive(self, cookie: str, *, agent: bool) -> str:
        """A short-lived bearer token, kept in memory, that dies with the sign-in it came from."""
        token, now = self.new_token(), self._log.now()
        with self._log.lock:
            self._derived = {key: d for key, d in self._derived.items() if d.expires_at > now}
            self._derived[_hash(token)] = Derived(_hash(cookie), agent, now + DERIVED_SECONDS)
        return token

    def authenticate(self, token: str, use: str = "bearer") -> Caller | None:
        key, agent = _hash(token), False
        derived = self._derived.get(key)
        if derived and use == "bearer" and derived.expires_at > self._log.now():
            key, agent, use = derived.parent, derived.agent, "cookie"
        credential = self._live(key)
        if not credential or credential["use"] != use:
            return None
        held = self._log.entry(PEOPLE, credential["person"]) or ()
        role = credential["role"]
        return Caller(
            credential["person"],
            _usable(role, *held),
            credential.get("parent") or credential["id"],
            agent or role == "agent",
            frozenset(credential["desks"]) if "desks" in credential else None,
            credential.get("read_only", False),
        )

    def _live(self, key: str) -> Credential | None:
        credential: Credential | None = self._log.entry(CREDENTIALS, key)
        live = credential and credential.get("expires_at", NEVER) > self._log.now()
        return credential if live else None

    def _remove(self, by: Caller, event: str, chosen: Callable[[Credential], bool]) -> bool:
        def step() -> bool:
            found = {key: c for key, c in self._log.table(CREDENTIALS).items() if chosen(c)}
            for key, credential in found.items():
                self._log.note(by, event, CREDENTIALS, key, None, credential["person"])
            return bool(found)

        return self._log.write(step)

    def new_token(self) -> str:
        return "rmt_" + urlsafe_b64encode(self._random(30)).decode()


@cache
def _usable(role: str, *held: str) -> frozenset[str]:
    """The roles that a credential gives to a person who holds these."""
    return with_implied(held) & with_implied([role] if role in ROLES else held)


def person_name(name: str) -> str:
    """One spelling for each person, so that nobody approves their own request as `ANA`."""
    name = " ".join(name.casefold().split())
    if not NAME.fullmatch(name):
        raise ToolError("A person's name is 1 to 64 letters, digits, spaces and . @ ' + - _")
    return name


def credential_id(token: str) -> str:
    return f"key_x{_hash(token)[:12]}"


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
