"""JSON-RPC 2.0 messages: bytes in, text out."""

import json
from decimal import Decimal
from typing import Any, NoReturn

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND = -32700, -32600, -32601
INVALID_PARAMS, INTERNAL_ERROR, RESOURCE_NOT_FOUND = -32602, -32603, -32002
HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION = -32020, -32021, -32022
NESTING_LEVELS_MAX = 64

Json = dict[str, Any]

encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self.code, self.data = code, data


def decode(content: bytes) -> Any:
    """Strict JSON: no NaN and no repeated key. A fraction is read exactly, as a Decimal."""
    try:
        value = _decode(content.decode())
        if content.count(b"{") + content.count(b"[") > NESTING_LEVELS_MAX:
            _check_nesting(value)
    except RecursionError:
        raise ProtocolError(PARSE_ERROR, f"JSON may nest {NESTING_LEVELS_MAX} deep.") from None
    except (ValueError, ArithmeticError) as error:
        raise ProtocolError(PARSE_ERROR, f"The body is not JSON: {error}") from None
    return value


def members(value: Json) -> str:
    """An object without its braces. Results travel this way, so parts are joined unparsed."""
    return encode(value)[1:-1]


def result(id: str | int, members: str) -> str:
    """A response around a result's encoded members."""
    spelt = id if type(id) is int else encode(id)
    return f'{{"jsonrpc":"2.0","id":{spelt},"result":{{{members}}}}}'


def notification(method: str, params: Json) -> str:
    return encode({"jsonrpc": "2.0", "method": method, "params": params})


def failure(id: str | int | None, error: ProtocolError) -> str:
    detail: dict[str, object] = {"code": error.code, "message": str(error)}
    if error.data is not None:
        detail["data"] = error.data
    return encode({"jsonrpc": "2.0", **({} if id is None else {"id": id}), "error": detail})


def _check_nesting(value: object) -> None:
    level = [value]
    for _ in range(NESTING_LEVELS_MAX):
        insides = (
            v.values() if type(v) is dict else v for v in level if isinstance(v, dict | list)
        )
        level = [item for inside in insides for item in inside if isinstance(item, dict | list)]
    if level:
        raise RecursionError


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("an object repeats a key")
    return members


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")


_decode = json.JSONDecoder(
    parse_float=Decimal, parse_constant=_no_constant, object_pairs_hook=_unique
).decode
