"""The console's conversations: one for each sign-in, each an MCP client of this same server.

The two tokens that a conversation uses are derived from the cookie and never leave this process.
The planner gets the agent's. The person's is for their own clicks, on the console and its cards.
"""

import contextlib
import threading
import weakref
from collections import deque
from collections.abc import Iterator
from typing import Any, NotRequired, TypedDict

from gate.callers import Caller
from gate.people import DERIVED_SECONDS
from protocol.catalog import ToolError
from web import api
from web.site import Site
from wire.messages import HttpError, Request

CONVERSATIONS_MAX = 200
KEPT_TURNS_MAX = 30


class Said(TypedDict):
    text: str


class Clicked(TypedDict):
    name: str
    arguments: dict[str, Any]
    background: NotRequired[bool]  # a view's own refresh, which never changes what "it" means
    kept: NotRequired[bool]  # its card joins the conversation


class Talk:
    def __init__(self, site: Site, cookie: str) -> None:
        import host  # with its planners, it would slow every start
        import models

        self._gate, self._cookie = site.gate, cookie
        self._tokens, self._renew_at = ("", ""), 0
        model = models.configured(site.config.sections, site.config.environment)
        url, redactor = f"{site.local_url}/mcp", site.gate.log.redactor
        self.conversation = host.Conversation(url, self.tokens, model, redactor)
        self.turns: deque[dict[str, Any]] = deque(maxlen=KEPT_TURNS_MAX)
        self.speaking = threading.Lock()

    def tokens(self) -> tuple[str, str]:
        people, now = self._gate.people, self._gate.log.now()
        if now >= self._renew_at:
            agent = people.derive(self._cookie, agent=True)
            self._tokens = agent, people.derive(self._cookie, agent=False)
            self._renew_at = now + DERIVED_SECONDS // 2
        return self._tokens


class Talks:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._talks: dict[str, Talk] = {}  # by credential, the least recently used first
        self._lock = threading.Lock()
        weakref.finalize(site, _hang_up, self._talks)

    def so_far(self, caller: Caller, request: Request) -> object:
        import host

        gate = self._site.gate
        desks = {
            name: "demo" if desk.demo else "real"
            for name, desk in gate.desks.items()
            if name != "gate" and gate.reaches(caller, name)
        }
        return {
            "turns": list(self._talk(caller, request).turns),
            "suggestions": {name: host.suggestions({name: desks[name]}) for name in desks},
        }

    def say(self, caller: Caller, request: Request) -> object:
        text = api.body(request, Said)["text"].strip()
        if not text:
            raise ToolError("Say or type something first.")
        talk = self._talk(caller, request)
        with talk.speaking, _reaching_mcp():
            answer = talk.conversation.say(text)
            talk.turns.append({"text": self._site.gate.log.redactor.text(text), **answer})
            return talk.turns[-1]

    def call(self, caller: Caller, request: Request) -> object:
        clicked = api.body(request, Clicked)
        talk = self._talk(caller, request)
        with _reaching_mcp():
            answer = talk.conversation.call(
                clicked["name"], clicked["arguments"], clicked.get("background", False)
            )
        if clicked.get("kept") and answer["cards"]:
            talk.turns.append({"text": "", **answer})
        return answer

    def _talk(self, caller: Caller, request: Request) -> Talk:
        with self._lock:
            talk = self._talks.pop(caller.credential, None)
            talk = self._talks[caller.credential] = talk or Talk(
                self._site, self._site.cookie(request)
            )
            if len(self._talks) > CONVERSATIONS_MAX:
                self._talks.pop(next(iter(self._talks))).conversation.close()
            return talk


def mount(site: Site) -> None:
    talks = Talks(site)
    api.add(site, "GET", "conversation", talks.so_far)
    api.add(site, "POST", "say", talks.say)
    api.add(site, "POST", "call", talks.call, counted=False)  # `/mcp` counts it


def _hang_up(talks: dict[str, Talk]) -> None:
    for talk in talks.values():
        talk.conversation.close()


@contextlib.contextmanager
def _reaching_mcp() -> Iterator[None]:
    from client import McpError

    try:
        yield
    except McpError as error:
        raise HttpError(429 if error.status == 429 else 400, str(error)) from None
    except OSError as error:
        raise HttpError(502, f"The assistant could not reach Remit's tools: {error}") from None
