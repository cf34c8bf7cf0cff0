"""Sessions, which only the legacy revisions have. Nothing that matters lives in one.

A session's id spells what `initialize` agreed, so it works after a restart and on any server; some
clients never recover from a lost one. It grants nothing: every request still shows a credential.
Memory holds only the conversation in progress, and the oldest is forgotten first.
"""

import hashlib
import os
import re
import threading
from collections import OrderedDict
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from protocol.messages import Json

SESSIONS_MAX = 10_000
FLAGS = {
    "f": ("elicitation", "form"),
    "u": ("elicitation", "url"),
    "s": ("sampling",),
    "r": ("roots",),
}
BODY = r"[0-9-]{10}\.f?u?s?r?\.[0-9a-f]{32}"  # the version, the flags and a random part


class Session:
    def __init__(self, id: str) -> None:
        self.version, flags, *_ = id.split(".")
        self.capabilities: Json = {}
        for flag in flags:
            inside = self.capabilities
            for name in FLAGS[flag]:
                inside = inside.setdefault(name, {})
        self.log_level: str | None = None
        self.ended = False
        self.subscriptions: dict[str, int] = {}  # by URI, a hash of the contents last announced
        self.listener: object = None  # the one GET stream that announces them
        self.streaming: dict[str | int, Any] = {}  # the exchanges that can be cancelled
        self.asked: dict[str | int, SimpleQueue[Json]] = {}  # the server's open requests


class Sessions:
    def __init__(self) -> None:
        self._live: OrderedDict[str, Session] = OrderedDict()
        self._lock = threading.Lock()

    def find(self, id: str, credential: str) -> Session | None:
        """None if the id was not given to this credential, or its session was ended."""
        body, _, checksum = id.rpartition(".")
        if not re.fullmatch(BODY, body) or checksum != _checksum(body, credential):
            return None
        with self._lock:
            if id in self._live:
                self._live.move_to_end(id)
            else:
                self._live[id] = Session(id)
                if len(self._live) > SESSIONS_MAX:
                    self._live.popitem(last=False)[1].ended = True
            session = self._live[id]
        return None if session.ended else session


def new_id(version: str, declares: Callable[..., bool], credential: str) -> str:
    flags = "".join(flag for flag, path in FLAGS.items() if declares(*path))
    body = f"{version}.{flags}.{os.urandom(16).hex()}"
    return f"{body}.{_checksum(body, credential)}"


def _checksum(body: str, credential: str) -> str:
    return hashlib.blake2s(f"{credential} {body}".encode(), digest_size=8).hexdigest()
