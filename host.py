"""The assistant: utterance, planner, MCP client, then speech and cards.

It reaches the desks only over MCP, as any outside host would. A planner's calls carry the agent's
token. The person's token is used by this file alone, on their click or their exact words.
"""

import argparse
import json
import re
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from gate.redact import Redactor
from planners import answers, phrases
from planners.matching import is_order
from planners.requests import tidy
from planners.router import Plan, Router
from planners.trace import masked

if TYPE_CHECKING:  # loaded at first use: `--plan` needs no HTTP, and the router needs no model
    from client import Exchange
    from models.chat import Model
    from planners.model import ModelPlanner

Json = dict[str, Any]
UTTERANCE_CHARACTERS_MAX = 2_000
SHOWN_MAX = 1_000
CHOICES_MAX = 3  # that are read out, and so can be chosen
LINK = re.compile(r"\s*Open (https?://\S+)")


class Answer(TypedDict):
    speech: str
    planner: str
    cards: list[Json]
    suggestions: list[str]
    trace: list[Json]
    link: NotRequired[str]
    result: NotRequired[Json]


def suggestions(desks: Mapping[str, str]) -> list[str]:
    """Things to say first, for desks that are `demo` or `real`. A demo's play its scenes."""
    known = {desk: each for desk, each in phrases.load().items() if desk in desks}
    return [
        words
        for desk, each in known.items()
        for words in (each.scenes if desks[desk] == "demo" else each.suggestions)
    ]


class Conversation:
    """One person's conversation. `tokens` gives the agent's token and the person's, and
    `redactor` knows the keys to keep out of the trace."""

    def __init__(
        self,
        url: str,
        tokens: Callable[[], tuple[str, str]],
        model: "Model | None" = None,
        redactor: Redactor | None = None,
    ) -> None:
        import client

        self._failures = (client.McpError, OSError)
        self._tokens, self._model, self._redactor = tokens, model, redactor or Redactor()
        self._turn = threading.local()  # the answer that this thread is putting together
        self._clients = {
            who: client.Client(url, version=client.MODERN, trace=self._tracer(who))
            for who in ("agent", "person")
        }
        self._router: Router | None = None
        self._planner: ModelPlanner | None = None
        self._shown: dict[str, None] = {}  # the decisions that the person has had before them
        self._latest = ""  # the operation that "it" would mean
        self._choosing: tuple[answers.Said, list[Json]] | None = None

    def say(self, utterance: str) -> Answer:
        answer = self._begin()
        try:
            answer["speech"] = self._reply(utterance, answer)
        except self._failures as error:
            answer["speech"] = f"That did not get an answer: {error}"
        if link := LINK.search(answer["speech"]):
            answer["speech"], answer["link"] = LINK.sub("", answer["speech"]), link[1]
        return answer

    def call(self, tool: str, arguments: Mapping[str, Any], background: bool = False) -> Answer:
        """One call as the person: their click, or a view's own refresh, which never moves "it"."""
        answer = self._begin(traced=not background)
        answer["result"] = self._call(tool, arguments, "person", background)
        answer["speech"] = answer["result"]["content"][0]["text"]
        if not background:
            self.router.forget(unless=answer["result"]["structuredContent"].get("id"))
        return answer

    def tools(self) -> list[Json]:
        self._begin()
        return self._clients["agent"].list_tools()

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    @property
    def router(self) -> Router:
        if self._router is None:
            settings = self._clients["agent"].call("get_settings")["structuredContent"]
            self._router = Router(settings["desks"])
        return self._router

    def _begin(self, traced: bool = True) -> Answer:
        self._clients["agent"].token, self._clients["person"].token = self._tokens()
        answer = Answer(speech="", planner="router", cards=[], suggestions=[], trace=[])
        self._turn.answer, self._turn.traced = answer, traced
        return answer

    def _reply(self, utterance: str, answer: Answer) -> str:
        if len(utterance) > UTTERANCE_CHARACTERS_MAX:
            return f"That is over {UTTERANCE_CHARACTERS_MAX:,} characters. Please say less at once."
        if confirmation := self.router.confirmation(utterance):
            return self._follow(confirmation, answer)
        if speech := self._answer_decision(tidy(utterance), answer):
            self.router.forget()
            return speech
        model = self._model if self._model and not self.router.keeps(utterance) else None
        if model and (speech := self._ask_model(model, utterance, answer)):
            self.router.forget()
            return speech
        plan = self.router.plan(utterance)
        if not (plan.tool or self.router.asking):
            answer["suggestions"] = self.router.openings()
        return self._follow(plan, answer)

    def _ask_model(self, model: "Model", utterance: str, answer: Answer) -> str | None:
        import logging

        from models.chat import ModelError
        from planners.model import ModelPlanner

        self._planner = self._planner or ModelPlanner(model, self._clients["agent"].list_tools())
        try:
            speech = self._planner.answer(self._redactor.text(utterance), self._call)
        except ModelError as error:
            logging.getLogger("remit").warning("The router answers instead: %s", error)
            answer["cards"].clear()
            return None
        answer["planner"] = model.name
        return speech

    def _follow(self, plan: Plan, answer: Answer) -> str:
        if plan.say or not plan.tool:
            return plan.say
        if plan.undo:
            undone = self._call(*plan.undo)
            if undone.get("isError"):
                return f"I could not change it. {undone['content'][0]['text']}"
            answer["cards"].clear()
        result = self._call(plan.tool, plan.arguments, "person" if plan.exact else "agent")
        failed = bool(result.get("isError"))
        answer["suggestions"] = self.router.conclude(result["structuredContent"], failed)
        if result["structuredContent"].get("waits_for"):
            answer["suggestions"] = ["Approve it", "Decline it"]
        return str(result["content"][0]["text"])

    def _answer_decision(self, text: str, answer: Answer) -> str | None:
        choosing, self._choosing = self._choosing, None
        said = answers.hear(text)
        if choosing and (not said or said.which):
            which = said.which if said else text
            said, fitting = said or choosing[0], answers.meant(choosing[1], which)
            if not answers.hear(text) and len(fitting) != 1:
                return None  # another subject
            seen = {decision["id"] for decision in fitting}
        elif said:
            seen = set(self._shown)
            listed = self._clients["agent"].call("list_waiting")  # for the host, so not "shown"
            waiting = listed["structuredContent"].get("decisions", [])
            fitting = answers.meant(waiting, said.which)
            if not said.which and self._latest and self._latest not in (d["id"] for d in waiting):
                seen.clear()  # "it" is most likely the thing just done, which needs no answer
        else:
            return None
        if not fitting:  # "reject the call" may be about one that is ringing
            return None if is_order(text) else "Nothing like that is waiting for an answer."
        if len(fitting) > 1:
            self._choosing = (said, fitting[:CHOICES_MAX])
            answer["suggestions"] = ["The first one", "The second one"]
            titles = ", or ".join(decision["title"] for decision in fitting[:CHOICES_MAX])
            return f"{len(fitting)} decisions are waiting. Which do you mean: {titles}?"
        return self._decide(said, fitting[0], fitting[0]["id"] in seen, answer)

    def _decide(self, said: answers.Said, chosen: Json, seen: bool, answer: Answer) -> str:
        spoken = [kind for desk in phrases.load().values() for kind in desk.spoken_decisions]
        self._latest, self._shown[chosen["id"]] = chosen["id"], None
        if not (speech := answers.obstacle(said, chosen, spoken, seen)):
            arguments = {"id": chosen["id"], "answer": said.answer, "digest": chosen["digest"]}
            arguments |= {"counter": said.counter} if said.counter else {}
            speech = self._call("answer_decision", arguments, "person")["content"][0]["text"]
        else:
            answer["link"] = chosen["link"]
        if "tool" in chosen:
            self._call(chosen["tool"], {"id": chosen["id"]})
        return str(speech)

    def _call(
        self, tool: str, arguments: Mapping[str, Any], who: str = "agent", background: bool = False
    ) -> Json:
        result = self._clients[who].call(tool, arguments)
        if result.get("isError"):
            return result
        content = result["structuredContent"]
        if not background:
            self.router.observe(tool, content)
        self._shown |= dict.fromkeys(_pending(content))
        self._shown = dict.fromkeys(list(self._shown)[-SHOWN_MAX:])
        if who == "agent" and "receipt" in content:
            self._latest = content.get("id", "")
        if uri := result.get("_meta", {}).get("ui", {}).get("resourceUri"):
            card = {"card": Path(uri).stem, "tool": tool, "arguments": arguments, "result": result}
            self._turn.answer["cards"].append(card)
        return result

    def _tracer(self, who: str) -> "Callable[[Exchange], None]":
        def trace(exchange: "Exchange") -> None:
            if not self._turn.traced:
                return
            shown: Json = {"as": who, "request": exchange.request, "reply": exchange.reply}
            shown |= {"milliseconds": round(exchange.seconds * 1000, 1)}
            self._turn.answer["trace"].append(masked(shown, self._redactor))

        return trace


def _pending(value: Any) -> list[str]:
    """The ids of the open decisions anywhere in a result."""
    if isinstance(value, dict):
        found = [value["id"]] if value.get("status") == "pending" and "id" in value else []
        return found + _pending(list(value.values()))
    return [id for item in value for id in _pending(item)] if isinstance(value, list) else []


def plan_only(utterance: str) -> Json:
    utterance = utterance[:UTTERANCE_CHARACTERS_MAX]
    text = tidy(utterance)
    if not (said := answers.hear(text)) or is_order(text):
        plan = Router().plan(utterance)
        return {"tool": plan.tool, "arguments": plan.arguments}
    if said.counter or answers.kinds(said.which) & {"offer", "mandate", "payment"}:
        counter = {"counter": said.counter} if said.counter else {}
        return {"tool": "answer_decision", "arguments": {"answer": said.answer} | counter}
    return {"tool": "approve_entry", "arguments": {"approve": said.answer == "accept"}}


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Remit's assistant, in a terminal.")
    option = parser.add_argument
    option("--plan", action="store_true", help="print each line's plan, and run nothing")
    option("--data", type=Path, metavar="DIR", help="the data folder; Remit starts if it is not up")
    option("--config", type=Path, metavar="FILE.toml", help="the settings file")
    option("--url", help="a server's /mcp address, instead of --data")
    option("--token", default="", help="with --url: an agent's token")
    option("--person-token", default="", help='with --url: your own token, for "approve it"')
    option("--trace", action="store_true", help="print the MCP calls on stderr")
    options = parser.parse_args(arguments)
    for stream in (sys.stdin, sys.stdout):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    if not options.plan:
        import terminal  # it can start a server, which `--plan` has no need to load

        return terminal.run(options)
    for line in sys.stdin:
        print(json.dumps(plan_only(line)), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
