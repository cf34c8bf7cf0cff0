"""Reads the JSON that Twilio and AWS send, whatever shape it turns out to have."""

import json
from collections.abc import Iterator
from typing import Any

from wire.websocket import BAD_CONTENT, WebSocket


def messages(socket: WebSocket) -> Iterator[dict[str, Any]]:
    """Each message. One that is not a JSON object closes the connection."""
    for content in socket:
        message = json_object(content)
        if not message:
            return socket.close(BAD_CONTENT, "a message is a JSON object")
        yield message


def json_object(content: str | bytes) -> dict[str, Any]:
    """A JSON object, or an empty one in place of anything else."""
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def value_in(message: object, *path: str) -> object:
    for name in path:
        message = message.get(name) if isinstance(message, dict) else None
    return message


def text_in(message: object, *path: str) -> str:
    value = value_in(message, *path)
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def list_in(message: object, *path: str) -> list[object]:
    value = value_in(message, *path)
    return value if isinstance(value, list) else []
