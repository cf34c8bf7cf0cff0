"""What a leg has still to say and do, in turn. The leg's lock guards it.

Every sentence that enters is reported once: as spoken, or as cut off with what was heard of it.
"""

from collections import deque
from typing import NamedTuple

from calls import line
from calls.phone.carrier import Speech


class Press(NamedTuple):
    keys: str


class Finish(NamedTuple):
    transfer_to: str = ""


Order = Speech | Press | Finish


class Orders:
    def __init__(self, tell: line.Report) -> None:
        self._tell = tell
        self.queued: deque[Order] = deque()
        self.playing: Speech | None = None
        self._greeted = False

    def play(self, speech: Speech) -> None:
        """The first words say that this is an AI and the last are the goodbye, so both are firm."""
        is_last = bool(self.queued) and isinstance(self.queued[-1], Finish)
        speech.firm, self._greeted, self.playing = is_last or not self._greeted, True, speech

    def played(self) -> None:
        if self.playing:
            self._tell(line.Spoken(self.playing.turn))
        self.playing = None

    def cut_off(self, played: str | None = None) -> None:
        """`played` is what the carrier knows to have been heard. Without it, the clock decides."""
        if speech := self.playing:
            heard = speech.played_so_far() if played is None else played
            self._tell(line.Interrupted(speech.turn, heard))
        self.playing = None

    def drop_speech(self) -> None:
        for order in list(self.queued):
            if isinstance(order, Speech):
                self.queued.remove(order)
                self._tell(line.Interrupted(order.turn))
