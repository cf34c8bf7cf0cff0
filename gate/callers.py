"""Who is calling, and what that lets them do. Identity comes from a credential alone."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from protocol.catalog import ToolError

Role = Literal["member", "controller", "cfo", "owner"]
ROLES: tuple[Role, ...] = get_args(Role)
OWNER = "owner"  # the first person's name


class Caller(NamedTuple):
    person: str
    roles: frozenset[str]
    credential: str = ""
    agent: bool = False
    desks: frozenset[str] | None = None  # None for every desk that the roles reach
    read_only: bool = False


# The author of what no request caused: an expiry, a vendor's answer, a changed settings file.
SERVER = Caller("", frozenset(), "server")


class NeedsPerson(ToolError):
    """An agent tried what only a person may do. The link leads there and signs nobody in."""

    def __init__(self, what: str, link: str) -> None:
        super().__init__(f"Only a person can {what}, so nothing changed. Open {link}", link=link)


def with_implied(roles: Iterable[str]) -> frozenset[str]:
    held = frozenset(roles)
    return held | {"member", "controller"} if "owner" in held else held
