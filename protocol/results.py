"""What a tool, a resource or a prompt returned, as the encoded members of its result."""

import base64
from typing import Any

from protocol.catalog import Offer, ToolError, Unchanging
from protocol.messages import Json, encode, members


def of_tool(found: Any) -> str:
    if type(found) is Unchanging:
        found.encoded = found.encoded or _structured(found)
        return found.encoded
    if isinstance(found, Exception):
        fields = found.fields if isinstance(found, ToolError) else {}
        return _structured({"summary": str(found), **fields}) + ',"isError":true'
    return members({"content": found}) if type(found) is list else _structured(found)


def of_resource(offer: Offer, uri: str, found: str | bytes) -> str:
    item = {"uri": uri, "mimeType": offer.options["mime_type"]}
    item |= (
        {"text": found} if isinstance(found, str) else {"blob": base64.b64encode(found).decode()}
    )
    if "meta" in offer.options:
        item["_meta"] = offer.options["meta"]
    return members({"contents": [item]})


def of_prompt(found: str | list[Json]) -> str:
    blocks = [{"type": "text", "text": found}] if isinstance(found, str) else found
    return members({"messages": [{"role": "user", "content": block} for block in blocks]})


def _structured(found: Json) -> str:
    """Speech first, then the same JSON twice: some clients pass on only the text."""
    structured = encode(found)
    speech, text = encode(found["summary"]), encode(structured)
    blocks = f'{{"type":"text","text":{speech}}},{{"type":"text","text":{text}}}'
    return f'"content":[{blocks}],"structuredContent":{structured}'
