"""Tells Slack or ntfy that a decision waits. The message holds the link and nothing private."""

import contextlib
import json
import logging
import queue
import threading
from dataclasses import dataclass
from typing import Literal

from gate.desk import Config
from protocol.schema import Invalid, parse
from wire.fetch import FetchError, fetch

UNSENT_MAX = 100


@dataclass(frozen=True)
class NotifyOptions:
    kind: Literal["slack", "ntfy"]
    url: str | None = None  # or REMIT_NOTIFY_URL in the environment, since the URL is the secret


def configured(config: Config) -> "Notifier":
    options = parse(NotifyOptions, config.sections["notify"], "notify")
    url = options.url or config.environment.get("REMIT_NOTIFY_URL")
    if not url:
        raise Invalid("notify: give url, or set REMIT_NOTIFY_URL in the environment.")
    return Notifier(options.kind, url)


class Notifier:
    """Sends from its own thread, so a slow webhook delays no write. A message is tried once."""

    def __init__(self, kind: str, url: str) -> None:
        self._kind, self._url = kind, url
        self._links: queue.Queue[str] = queue.Queue(UNSENT_MAX)
        threading.Thread(target=self._send_all, daemon=True).start()

    def __call__(self, link: str) -> None:
        with contextlib.suppress(queue.Full):  # the console still lists every decision
            self._links.put_nowait(link)

    def _send_all(self) -> None:
        while link := self._links.get():
            words = f"A decision is waiting in Remit: {link}"
            headers, body = {"Title": "Remit", "Click": link}, words
            if self._kind == "slack":
                headers, body = {"Content-Type": "application/json"}, json.dumps({"text": words})
            try:
                status = fetch("POST", self._url, headers, body.encode(), seconds=10).status
                if status >= 300:
                    raise FetchError(f"the webhook answered {status}")
            except FetchError as error:
                logging.getLogger("remit").warning("A notification was not delivered: %s", error)
