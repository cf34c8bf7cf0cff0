"""A tool call. Most run and return. A client that declares more gets more, with no tool's help:

- a form, if arguments are missing;
- a link, if the result waits for the caller's own person;
- a task, if the work goes on.
"""

import contextlib
import time
from collections.abc import Generator
from types import GeneratorType
from typing import Any

from protocol import headers, questions, results, tasks
from protocol.catalog import Catalog, Offer, ToolError
from protocol.exchange import Exchange, Outcome, Questions, Stream
from protocol.messages import INVALID_PARAMS, Json, ProtocolError, members
from protocol.schema import Invalid, nearest, plain

APPROVAL_SECONDS_MAX = 30  # that a call stays open while its person is on the decision's page


class Tools:
    def __init__(self, catalog: Catalog, work: tasks.Work) -> None:
        self._catalog, self._offers, self._work = catalog, catalog.offers["tools"], work
        self._metas: dict[Offer, str] = {}

    def call(self, exchange: Exchange) -> Outcome:
        name, arguments = exchange.text("name"), exchange.mapping("arguments")
        offer = self._offers.get(name)
        if offer is None:
            words = f"There is no tool {name[:80]}.{nearest(name, self._offers)}"
            raise ProtocolError(INVALID_PARAMS, words)
        if offer.mirrored and exchange.modern:
            headers.check_arguments(exchange.peer.headers, offer.mirrored, arguments)
        if "meta" in offer.options:
            exchange.result_meta = self._meta(offer)
        if exchange.state and "exchange" not in offer.hints:
            return self._resume(exchange, offer, arguments)
        return self._run(exchange, offer, arguments, {})

    def _run(self, exchange: Exchange, offer: Offer, arguments: Json, filled: Json) -> Outcome:
        arguments = arguments | filled if filled else arguments
        try:
            found = offer.run(exchange.caller, arguments, exchange)
        except (ToolError, Invalid) as error:
            return self._form(exchange, offer, arguments, filled, error) or results.of_tool(error)
        if type(found) is GeneratorType:
            return self._steps(exchange, offer, found)
        return self._finish(exchange, offer, found)

    def _finish(self, exchange: Exchange, offer: Offer, found: Any) -> Outcome:
        if type(found) is Questions:
            return found
        task = exchange.capabilities and offer.effect == "propose" and self._task(exchange, found)
        if task and task.link and exchange.declares("elicitation", "url"):
            return Questions({"open": questions.link(found["summary"], task.link)}, {"held": found})
        if task and _takes_tasks(exchange):
            return tasks.created(exchange, task)
        return results.of_tool(found)

    def _form(
        self, exchange: Exchange, offer: Offer, arguments: Json, filled: Json, error: Exception
    ) -> Questions | None:
        """Ask for what is missing. Never for an id, and never on the way to a person's decision."""
        askable = offer.effect in ("read", "propose") and exchange.declares("elicitation", "form")
        if not (askable and self._catalog.lists(exchange.caller, offer.group, offer.effect)):
            return None
        schema, said = offer.arguments.schema, getattr(error, "fields", {})
        missing = [name for name in schema.get("required", ()) if arguments.get(name) is None]
        message = f"Some details are missing. {offer.description}" if missing else str(error)
        if str(said.get("missing")) in schema["properties"].keys() - filled.keys():
            missing = [said["missing"]]
        fields = {
            name: field
            for name in missing
            if (field := questions.field(name, schema["properties"][name], said.get("choices", ())))
        }
        if not missing or len(fields) < len(missing) or "id" in fields:
            return None
        state = {"filled": plain(filled), "asked": missing, "else": [str(error), said]}
        return Questions({"details": questions.form(message, fields)}, state)

    def _resume(self, exchange: Exchange, offer: Offer, arguments: Json) -> Outcome:
        state = exchange.state
        if "held" in state:
            return self._after_link(exchange, state["held"])
        answer = exchange.answers.get("details")
        if answer is None:
            return self._run(exchange, offer, arguments, state["filled"])
        content = answer.get("content") if answer.get("action") == "accept" else None
        if type(content) is not dict or any(content.get(name) is None for name in state["asked"]):
            message, fields = state["else"]
            return results.of_tool(ToolError(message, **fields))
        given = {name: content[name] for name in state["asked"]}
        return self._run(exchange, offer, arguments, state["filled"] | given)

    def _after_link(self, exchange: Exchange, held: Json) -> Outcome:
        """The tool is not run again. `accept` says that a page was opened; the record says more."""
        task = self._task(exchange, held)
        opened = exchange.answers.get("open", {}).get("action") == "accept"
        if task and opened and _takes_tasks(exchange):
            return tasks.created(exchange, task)
        if task and opened and exchange.wants_progress:
            return self._await_person(exchange, held, task.id)
        return results.of_tool(self._work.refreshed(exchange.caller, held))

    def _await_person(self, exchange: Exchange, held: Json, id: str) -> Stream:
        mark = self._work.wait(0, 0)
        for second in range(APPROVAL_SECONDS_MAX):
            until = time.monotonic() + 1
            yield exchange.progress(second, APPROVAL_SECONDS_MAX, "Waiting for your answer.")
            while (seconds := until - time.monotonic()) > 0:
                if not self._work.task(exchange.caller, id).link:
                    return results.of_tool(self._work.refreshed(exchange.caller, held))
                mark = self._work.wait(mark, seconds)
        return results.of_tool(self._work.refreshed(exchange.caller, held))

    def _steps(self, exchange: Exchange, offer: Offer, steps: Generator[str, None, Any]) -> Stream:
        """A tool that reports as it goes. When the client leaves, a read stops and a write ends."""
        try:
            while True:
                yield offer.guarded(exchange.caller, steps.__next__)
        except StopIteration as end:
            return self._finish(exchange, offer, end.value)
        except (ToolError, Invalid) as error:
            return results.of_tool(error)
        finally:
            if offer.effect != "read":
                with contextlib.suppress(ToolError, Invalid):
                    offer.guarded(exchange.caller, lambda: list(steps))

    def _task(self, exchange: Exchange, found: Any) -> tasks.Task | None:
        id = self._work.behind(exchange.caller, found) if isinstance(found, dict) else None
        return self._work.task(exchange.caller, id) if id else None

    def _meta(self, offer: Offer) -> str:
        if offer not in self._metas:
            self._metas[offer] = members(offer.options["meta"])
        return self._metas[offer]


def _takes_tasks(exchange: Exchange) -> bool:
    return exchange.modern and exchange.declares("extensions", tasks.EXTENSION)
