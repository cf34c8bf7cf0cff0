"""What is on offer: the four lists in pages, reading and getting by name, and completion."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, is_typeddict

from protocol import results
from protocol.catalog import Catalog, Offer, ToolError
from protocol.exchange import Exchange, Outcome, Questions
from protocol.messages import INVALID_PARAMS, RESOURCE_NOT_FOUND, Json, ProtocolError, members
from protocol.schema import Invalid, nearest, shape

PAGE_ITEMS_MAX = 100  # some clients read only the first page, so it is a long one
COMPLETIONS_MAX = 100


class Listing:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._page = lru_cache(maxsize=128)(_page)  # so that each distinct page is encoded once

    def page(self, sort: str, exchange: Exchange) -> str:
        offers, cursor = self.shown(sort, exchange.caller), exchange.params.get("cursor")
        starts = range(PAGE_ITEMS_MAX, len(offers), PAGE_ITEMS_MAX)
        if cursor is not None and cursor not in map(str, starts):
            raise ProtocolError(INVALID_PARAMS, "That cursor did not come from this list.")
        return self._page(sort, offers, int(cursor or 0))

    def shown(self, sort: str, caller: Any) -> tuple[Offer, ...]:
        offers, lists = tuple(self._catalog.offers[sort].values()), self._catalog.lists
        kinds = {(offer.group, offer.effect) for offer in offers}
        listed = {kind for kind in kinds if not kind[0] or lists(caller, *kind)}
        return tuple([offer for offer in offers if (offer.group, offer.effect) in listed])

    def read(self, exchange: Exchange) -> str:
        uri = exchange.text("uri")
        try:
            return self.contents(exchange.caller, uri)
        except (ToolError, Invalid) as error:
            code = INVALID_PARAMS if exchange.modern else RESOURCE_NOT_FOUND
            raise ProtocolError(code, str(error), {"uri": uri}) from None

    def contents(self, caller: Any, uri: str) -> str:
        found = self._catalog.resource_at(uri)
        if found is None:
            raise ToolError(f"There is no resource {uri[:200]}.")
        offer, arguments = found
        return results.of_resource(offer, uri, offer.run(caller, arguments))

    def prompt(self, exchange: Exchange) -> Outcome:
        offer = self._named("prompts", exchange.text("name"))
        given = {
            name: value for name, value in exchange.mapping("arguments").items() if value != ""
        }
        found = offer.run(exchange.caller, given, exchange)
        return found if type(found) is Questions else results.of_prompt(found)

    def complete(self, exchange: Exchange) -> str:
        """The values of a prompt's or a template's argument that start with what was typed."""
        ref, argument = exchange.mapping("ref"), exchange.mapping("argument")
        of_prompt = ref.get("type") == "ref/prompt"
        key, name = ref.get("name" if of_prompt else "uri"), argument.get("name")
        typed = argument.get("value")
        if not (isinstance(key, str) and isinstance(name, str) and isinstance(typed, str)):
            raise ProtocolError(INVALID_PARAMS, "Give a ref, and an argument's name and value.")
        offer = self._named("prompts" if of_prompt else "templates", key)
        values = offer.arguments.schema["properties"].get(name, {}).get("enum", [])
        if suggest := offer.options["suggest"]:
            caller, holder = exchange.caller, offer.function.__self__
            values = offer.guarded(caller, lambda: list(suggest(holder, caller, name)))
        values = [value for value in values if value.casefold().startswith(typed.casefold())]
        counts = {"total": len(values), "hasMore": len(values) > COMPLETIONS_MAX}
        return members({"completion": {"values": values[:COMPLETIONS_MAX], **counts}})

    def _named(self, sort: str, name: str) -> Offer:
        offers = self._catalog.offers[sort]
        if name not in offers:
            words = f"None of the {sort} is {name[:80]}.{nearest(name, offers)}"
            raise ProtocolError(INVALID_PARAMS, words)
        return offers[name]


def _page(sort: str, offers: tuple[Offer, ...], start: int) -> str:
    (name, define), end = LISTS[sort], start + PAGE_ITEMS_MAX
    page: Json = {name: [_described(offer) | define(offer) for offer in offers[start:end]]}
    return members(page | {"nextCursor": str(end)} if end < len(offers) else page)


def _described(offer: Offer) -> Json:
    title = offer.name.replace("_", " ").capitalize()
    described = {"name": offer.name, "title": title, "description": offer.description}
    return described | ({"_meta": offer.options["meta"]} if "meta" in offer.options else {})


def _tool(offer: Offer) -> Json:
    tool = {"inputSchema": offer.arguments.schema, "annotations": offer.options["annotations"]}
    if is_typeddict(offer.hints.get("return")):
        # Errors carry `structuredContent` too, and some clients check that against the schema.
        fields = shape(offer.hints["return"]).schema["properties"]
        tool["outputSchema"] = {"type": "object", "properties": fields, "required": ["summary"]}
    return tool


def _resource(offer: Offer) -> Json:
    name = "uriTemplate" if offer.sort == "templates" else "uri"
    return {name: offer.options["uri"], "mimeType": offer.options["mime_type"]}


def _prompt(offer: Offer) -> Json:
    fields, required = offer.arguments.schema["properties"], offer.arguments.schema.get("required")
    return {
        "arguments": [
            {"name": name, "required": name in (required or ())}
            | ({"description": field["description"]} if "description" in field else {})
            for name, field in fields.items()
        ]
    }


LISTS: Mapping[str, tuple[str, Callable[[Offer], Json]]] = {
    "tools": ("tools", _tool),
    "resources": ("resources", _resource),
    "templates": ("resourceTemplates", _resource),
    "prompts": ("prompts", _prompt),
}
