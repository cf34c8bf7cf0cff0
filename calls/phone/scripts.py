"""The scripts that Twilio runs on one call, by step. The leg's lock guards them.

Whenever a WebSocket closes, Twilio asks for the next. That is how a dropped stream comes back to
the same errand, and how keys, a transfer and the hang-up take their turn after the speech.
"""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from calls.phone import twiml
from calls.phone.carrier import Speech

RECONNECTS_MAX = 3  # in a row, with nothing heard, played or pressed between them


class Scripts:
    def __init__(self, opening: Iterable[Element]) -> None:
        self.first = list(opening)  # verbs to run before the next WebSocket
        self.goodbye: list[Speech] = []  # for Twilio's own voice, once speech has failed
        self.transfer: list[Element] = []
        self.reconnects = 0
        self.has_last = False
        self._served: list[list[Element]] = []
        self._admitted = -1

    def is_next(self, step: int) -> bool:
        return step == len(self._served)

    def at(self, step: int) -> list[Element]:
        """A repeated request gets the same script."""
        return self._served[step] if step < len(self._served) else [twiml.verb("Hangup")]

    def add(self, connect: list[Element]) -> None:
        self._served.append([*self.first, *connect])
        self.first, self.reconnects = [], self.reconnects + 1

    def add_last(self) -> None:
        goodbye = [twiml.say(speech.text, speech.voice) for speech in self.goodbye]
        self._served.append([*goodbye, *self.transfer, twiml.verb("Hangup")])
        self.has_last = True

    def admit(self, step: int) -> bool:
        """Whether a WebSocket is the latest script's. It opens once, so a replay is not."""
        is_awaited = self._admitted < step == len(self._served) - 1
        self._admitted = step if is_awaited else self._admitted
        return is_awaited
