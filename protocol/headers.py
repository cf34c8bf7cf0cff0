"""The headers in which a modern request repeats its body, so that a proxy can route by them.

If the two could differ, a proxy would judge one request and the server run another.
"""

import base64
import contextlib
from collections.abc import Mapping
from decimal import Decimal

from protocol.messages import HEADER_MISMATCH, Json, ProtocolError

NAMED_BY = {
    "tools/call": "name",
    "prompts/get": "name",
    "resources/read": "uri",
    **dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId"),
}
OPENING, CLOSING = "=?base64?", "?="


def check(sent: Mapping[str, str], version: str, method: str, params: Json) -> None:
    if sent.get("mcp-protocol-version") != version:
        raise _mismatch("MCP-Protocol-Version")
    if sent.get("mcp-method") != method:
        raise _mismatch("Mcp-Method")
    if method in NAMED_BY and _unwrap(sent.get("mcp-name")) != params.get(NAMED_BY[method]):
        raise _mismatch("Mcp-Name")


def check_arguments(sent: Mapping[str, str], mirrored: Mapping[str, str], arguments: Json) -> None:
    """The arguments whose schemas say `x-mcp-header`."""
    for name, header in mirrored.items():
        value = arguments.get(name)
        if isinstance(value, int | Decimal):
            value = str(value).lower().removesuffix(".0")
        if _unwrap(sent.get(f"mcp-param-{header.lower()}")) != value:
            raise _mismatch(f"Mcp-Param-{header}")


def repeating(version: str, method: str, params: Json) -> dict[str, str]:
    """The headers that `check` expects."""
    headers = {"MCP-Protocol-Version": _wrap(version), "Mcp-Method": _wrap(method)}
    if isinstance(name := params.get(NAMED_BY.get(method, "")), str):
        headers["Mcp-Name"] = _wrap(name)
    return headers


def _wrap(text: str) -> str:
    if text.isascii() and text.isprintable() and text == text.strip() and OPENING not in text:
        return text
    return OPENING + base64.b64encode(text.encode(errors="replace")).decode() + CLOSING


def _unwrap(value: str | None) -> str | None:
    if value is None or not (value.startswith(OPENING) and value.endswith(CLOSING)):
        return value
    with contextlib.suppress(ValueError):
        return base64.b64decode(value[len(OPENING) : -len(CLOSING)], validate=True).decode()
    raise ProtocolError(HEADER_MISMATCH, "A header's Base64 is malformed.")


def _mismatch(name: str) -> ProtocolError:
    return ProtocolError(HEADER_MISMATCH, f"The {name} header must repeat what the body says.")
