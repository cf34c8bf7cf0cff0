"""The assistant in a terminal: finds a server or starts one, then a line in and an answer out."""

import argparse
import contextlib
import json
import sys
from collections.abc import Iterator

import config as configuration
import models
import server
from gate.desk import Config
from gate.people import credential_id
from gate.redact import Redactor
from host import Conversation
from web import local


def run(options: argparse.Namespace) -> int:
    with (
        server.reporting(),
        contextlib.ExitStack() as stack,
        contextlib.suppress(KeyboardInterrupt),
    ):
        config = configuration.read(options.config, options.data, (), server.DESKS)
        url, tokens = options.url, (options.token, options.person_token or options.token)
        if not url:
            url, tokens = stack.enter_context(as_the_owner(config))
        model = models.configured(config.sections, config.environment)
        redactor = Redactor(configuration.secrets_in(config.environment))
        conversation = Conversation(url, lambda: tokens, model, redactor)
        converse(stack.enter_context(contextlib.closing(conversation)), options.trace)
    return 0


@contextlib.contextmanager
def as_the_owner(config: Config) -> Iterator[tuple[str, tuple[str, str]]]:
    with local.attached(config, 0, server.serving, {"command": "borrow"}) as printed:
        tokens = json.loads(printed)
        if sys.stdin.isatty():
            link = local.ask_server(config.data, {"command": "signin"})
            print(f"A payment takes a click. To sign in to the console: {link}")
        try:
            yield f"{local.server_url(config.data)}/mcp", (tokens["agent"], tokens["person"])
        finally:
            for token in tokens.values():
                local.ask_server(config.data, {"command": "revoke", "name": credential_id(token)})


def converse(conversation: Conversation, trace: bool) -> None:
    prompt = "> " if sys.stdin.isatty() else ""
    print(prompt, end="", flush=True)
    for line in sys.stdin:
        if line.strip():
            answer = conversation.say(line.strip())
            for exchange in answer["trace"] if trace else ():
                print(json.dumps(exchange), file=sys.stderr)
            results = [card["result"]["structuredContent"] for card in answer["cards"]]
            link = answer.get("link") or next((r["link"] for r in results if "link" in r), "")
            speech = "".join(filter(str.isprintable, answer["speech"]))
            print(f"[{answer['planner']}] {speech}" + f"\n  {link}" * bool(link))
        print(prompt, end="", flush=True)
