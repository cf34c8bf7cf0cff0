"""The one dispatcher: a message in, a reply out. It touches no socket."""

import logging
from collections.abc import Callable
from typing import Any, NamedTuple

from protocol import messages
from protocol.catalog import Catalog, Offer, ToolError, Unchanging
from protocol.messages import INVALID_PARAMS, INVALID_REQUEST, ProtocolError, encode
from protocol.schema import Invalid, shape

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26")
Params = dict[str, Any]


class Reply(NamedTuple):
    text: str
    code: int = 0  # of the error, if it is one


class Dispatcher:
    def __init__(self, catalog: Catalog, name: str, version: str) -> None:
        self._offers, self._info = catalog.offers, {"name": name, "version": version}
        self._methods: dict[str, Callable[[Params, Any], Params | str]] = {
            "initialize": self._initialize,
            "ping": lambda params, caller: {},
            "tools/list": self._list_tools,
            "tools/call": self._call_tool,
            "resources/list": self._list_resources,
            "resources/read": self._read_resource,
            "prompts/list": self._list_prompts,
            "prompts/get": self._get_prompt,
        }

    def handle(self, message: Any, caller: Any) -> Reply | None:
        """The reply to a request, or None for a notification."""
        id = message.get("id") if isinstance(message, dict) else None
        id = id if type(id) in (str, int) else None
        try:
            if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
                raise ProtocolError(INVALID_REQUEST, 'A message is an object with "jsonrpc":"2.0".')
            method, params = message.get("method"), message.get("params", {})
            if not isinstance(method, str) or (id is None and "id" in message):
                raise ProtocolError(
                    INVALID_REQUEST, "A request has a method and a text or whole id."
                )
            if id is None:
                return None
            if method not in self._methods:
                raise ProtocolError(messages.METHOD_NOT_FOUND, f"There is no method {method[:80]}.")
            if not isinstance(params, dict):
                raise ProtocolError(INVALID_PARAMS, "params must be an object.")
            found = self._methods[method](params, caller)
            return Reply(
                messages.result(id, found if isinstance(found, str) else encode(found)[1:-1])
            )
        except (ToolError, Invalid) as error:
            failed = ProtocolError(INVALID_PARAMS, str(error))
        except ProtocolError as error:
            failed = error
        except Exception:
            logging.getLogger("remit").exception("A request failed")
            failed = ProtocolError(messages.INTERNAL_ERROR, "The server failed; its log says why.")
        return Reply(messages.failure(id, failed), failed.code)

    def _initialize(self, params: Params, caller: Any) -> Params:
        asked = params.get("protocolVersion")
        return {
            "protocolVersion": asked if asked in VERSIONS else VERSIONS[0],
            "capabilities": {sort: {} for sort in self._offers},
            "serverInfo": self._info,
        }

    def _list_tools(self, params: Params, caller: Any) -> Params:
        return {"tools": [_definition(offer) for offer in self._offers["tools"].values()]}

    def _call_tool(self, params: Params, caller: Any) -> str:
        offer = self._named("tools", params.get("name"))
        try:
            found = offer.run(caller, params.get("arguments") or {})
        except (ToolError, Invalid) as error:
            fields = error.fields if isinstance(error, ToolError) else {}
            return _members({"summary": str(error), **fields}) + ',"isError":true'
        if isinstance(found, Unchanging):
            found.encoded = found.encoded or _members(found)
            return found.encoded
        return _members(found)

    def _list_resources(self, params: Params, caller: Any) -> Params:
        return {
            "resources": [
                {**_described(offer), "uri": uri, "mimeType": offer.options["mime_type"]}
                for uri, offer in self._offers["resources"].items()
            ]
        }

    def _read_resource(self, params: Params, caller: Any) -> Params:
        uri = params.get("uri")
        offer = self._named("resources", uri, messages.RESOURCE_NOT_FOUND)
        text = offer.run(caller, {})
        return {"contents": [{"uri": uri, "mimeType": offer.options["mime_type"], "text": text}]}

    def _list_prompts(self, params: Params, caller: Any) -> Params:
        return {"prompts": [_described(offer) for offer in self._offers["prompts"].values()]}

    def _get_prompt(self, params: Params, caller: Any) -> Params:
        text = self._named("prompts", params.get("name")).run(caller, params.get("arguments") or {})
        return {"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}

    def _named(self, sort: str, name: object, code: int = INVALID_PARAMS) -> Offer:
        if not isinstance(name, str) or name not in self._offers[sort]:
            raise ProtocolError(code, f"None of the {sort} is named {str(name)[:80]}.")
        return self._offers[sort][name]


def _described(offer: Offer) -> Params:
    return {"name": offer.name, "description": offer.description}


def _definition(offer: Offer) -> Params:
    # Errors carry `structuredContent` too, and some clients check that against the schema.
    output = {"type": "object", "properties": shape(offer.hints["return"]).schema["properties"]}
    return {
        **_described(offer),
        "inputSchema": offer.arguments.schema,
        "outputSchema": output | {"required": ["summary"]},
        "annotations": offer.options["annotations"],
    }


def _members(found: Params) -> str:
    """Speech first, then the same JSON twice: some clients pass on only the text."""
    structured = encode(found)
    speech, text = encode(found["summary"]), encode(structured)
    blocks = f'{{"type":"text","text":{speech}}},{{"type":"text","text":{text}}}'
    return f'"content":[{blocks}],"structuredContent":{structured}'
