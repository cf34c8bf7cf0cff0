"""MCP Apps: a tool names a card, which is a `ui://` resource that the host shows in a frame."""

from collections.abc import Callable

from protocol.catalog import Catalog, Offer, resource
from protocol.exchange import META
from protocol.messages import Json

EXTENSION, MIME_TYPE = META + "ui", "text/html;profile=mcp-app"


def add_card(catalog: Catalog, server: str, name: str, page: Callable[[str], str]) -> None:
    """Serve a card, and attach it to the tools that name it.

    A card holds no data until a host gives it a result, so no guard stands before it.
    """
    uri = f"ui://{server}/{name}.html"

    @resource(uri, MIME_TYPE)
    def card() -> str:
        """A card, which a host shows with a tool's result."""
        return page(name)

    offer = Offer(card, "", lambda caller, group, effect, run: run())
    offer.name, offer.options["meta"] = f"{name} card", {"ui": {"prefersBorder": True}}
    catalog.put(offer)
    for tool in catalog.offers["tools"].values():
        if tool.options["card"] == name:
            tool.options = tool.options | {"meta": _showing(uri)}


def _showing(uri: str) -> Json:
    """It goes on the definition and on each result too, since some hosts look only there."""
    return {"ui": {"resourceUri": uri}}
