"""What a leg needs of ConversationRelay or Media Streams, and the speech that it hands them."""

import math
import time
from dataclasses import dataclass
from typing import Protocol
from xml.etree.ElementTree import Element

from calls.phone.options import Voice
from wire.websocket import WebSocket

SPOKEN_BYTES_PER_SECOND = 13  # of UTF-8; a slow reading in English, Japanese and Chinese alike
MURMUR_BYTES_MAX = 9


class Mute(Exception):
    """Words cannot be voiced. The message is for the person."""


@dataclass
class Speech:
    turn: int
    text: str
    voice: Voice
    firm: bool = False  # it plays to its end even if the other side talks
    began: float | None = None  # when its first sound went out

    @property
    def seconds(self) -> float:
        return len(self.text.encode()) / SPOKEN_BYTES_PER_SECOND

    def played_so_far(self) -> str:
        """By the clock, rounded up: words that may have been heard count as heard."""
        if self.began is None:
            return ""
        share = (time.monotonic() - self.began) / (self.seconds or 1)
        return self.text[: max(1, math.ceil(share * len(self.text)))]


class Carrier(Protocol):
    """A way to carry a leg's speech over WebSockets."""

    def connect(self, socket_url: str, next_url: str) -> list[Element]:
        """The verbs that open a WebSocket, and fetch `next_url` once it closes."""

    def serve(self, socket: WebSocket) -> None:
        """Read the socket to its end, telling the leg what happens."""

    def speak(self, socket: WebSocket, speech: Speech) -> float:
        """Send the speech, or raise `Mute`. Returns about how long it takes to play."""

    def press(self, socket: WebSocket, keys: str) -> bool:
        """False if keys cannot go over the socket."""

    def close(self) -> None:
        """Report any words that are still being recognised, and stop."""


def takes_the_floor(text: str) -> bool:
    """Whether these words stop a sentence. "Uh-huh" and はい do not, but "$5" does."""
    return len(text.encode()) > MURMUR_BYTES_MAX or any(map(str.isnumeric, text))
