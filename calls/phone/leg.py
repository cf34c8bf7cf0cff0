"""One Twilio call as a `Line`. It outlives each WebSocket that carries its speech.

Whenever a WebSocket closes, Twilio asks for the call's next script. That is how a dropped stream
comes back to the same errand, and how keys, a transfer and the hang-up take their turn after the
speech. One thread carries out orders and another reports events, so neither blocks a socket.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from queue import SimpleQueue
from typing import NamedTuple, Protocol
from xml.etree.ElementTree import Element

from calls import line
from calls.phone import twiml
from calls.phone.carrier import Carrier, Mute, Speech, takes_the_floor
from calls.phone.options import PhoneOptions, Voice
from protocol.catalog import ToolError
from storage import Unwritable
from wire.websocket import WebSocket

RECONNECTS_MAX = 3  # in a row, with nothing heard or played between them
SCRIPT_WAIT_SECONDS_MAX = 5  # Twilio gives a webhook 15 in all
SILENT_SECONDS = 10  # with no WebSocket for this long, Twilio is asked what became of the call
SILENCES_MAX = 9
PLAYBACK_SLACK_SECONDS = 2
LAST_WORDS_SECONDS_MAX = 1
NOBODY_REACHED = {
    "busy": "The line was busy.",
    "no-answer": "Nobody answered.",
    "failed": "The call could not be connected. Check the number.",
    "canceled": "The call was cancelled before it was answered.",
}
FINAL = ("completed", *NOBODY_REACHED)

log = logging.getLogger("remit")


class Press(NamedTuple):
    keys: str


class Finish(NamedTuple):
    transfer_to: str = ""


class Office(Protocol):
    """What a leg asks of the exchange. Each may take as long as Twilio does."""

    options: PhoneOptions

    def url(self, leg: "Leg", what: str, step: int) -> str: ...
    def look_up(self, leg: "Leg") -> None: ...
    def hang_up(self, sid: str) -> None: ...
    def transfer_verb(self, leg: "Leg", number: str) -> Element: ...
    def forget(self, leg: "Leg") -> None: ...


class Leg:
    def __init__(
        self,
        office: Office,
        id: str,
        voice: Voice,
        carrier: Callable[["Leg"], Carrier],
        opening: Iterable[Element] = (),
    ) -> None:
        self.id, self.voice = id, voice
        self.sid = ""  # Twilio's name for the call, once it is known
        self._office, self._carrier = office, carrier(self)
        self._events: SimpleQueue[line.Event] = SimpleQueue()
        self._changed = threading.Condition()  # guards all below
        self._orders: deque[Speech | Press | Finish] = deque()
        self._playing: Speech | None = None
        self._socket: WebSocket | None = None
        self._scripts: list[list[Element]] = []  # by step, so a repeated request gets the same
        self._verbs = list(opening)  # to run before the next WebSocket
        self._goodbye: list[Speech] = []  # for Twilio's own voice, once speech has failed
        self._last_verbs: list[Element] | None = None
        self._why_ended = "The other side hung up."
        self._socket_step = -1
        self._reconnects = 0
        self._rung = self._answered = self._greeted = self._dropped = self._missed_words = False
        self._broken = self._finishing = self._last_served = self._over = False

    def start(self, report: line.Report, first: Callable[[], None] = lambda: None) -> None:
        threading.Thread(target=self._deliver, args=(report,), daemon=True).start()
        threading.Thread(target=self._work, args=(first,), daemon=True).start()

    # Orders, from the errand

    def say(self, turn: int, text: str, language: str) -> None:
        self._order(Speech(turn, text, self._office.options.voice(language) or self.voice))

    def press(self, keys: str) -> None:
        self._order(Press("".join(key for key in keys if key in "0123456789*#")))

    def transfer(self, number: str) -> None:
        self._order(Finish(number))

    def hang_up(self) -> None:
        self._order(Finish())

    def _order(self, order: Speech | Press | Finish) -> None:
        with self._changed:
            if not (self._finishing or self._over):
                self._finishing = isinstance(order, Finish)
                if self._finishing and not self._answered and not self._broken:
                    self._drop_queued()  # a call that is cancelled does not ring on for them
                self._orders.append(order)
                self._changed.notify_all()

    # News from Twilio's webhooks

    def status(self, status: str) -> None:
        """Follow the call's status. These come in any order, so none leads out of a final one."""
        if status in FINAL and not self._finishing:
            # The last words before a hang-up, often the confirmation, may still be on their way.
            self._wait(lambda: not self._socket, LAST_WORDS_SECONDS_MAX)
            self._carrier.close()
        with self._changed:
            if status in NOBODY_REACHED and not (self._answered or self._finishing):
                self.end(line.Failed(NOBODY_REACHED[status]))
            elif status in FINAL:
                self.end(line.Ended(self._why_ended))
            elif not (self._rung or self._answered):
                self._rung = True
                self.tell(line.Ringing())

    def script(self, step: int) -> list[Element]:
        with self._changed:
            if step == len(self._scripts) and self._reconnects > RECONNECTS_MAX:
                self.fail("The audio connection to Twilio keeps dropping.")
            if self._broken:
                self._changed.wait_for(self._is_closing, SCRIPT_WAIT_SECONDS_MAX)
            if step == len(self._scripts):
                self._scripts.append(self._next_script(step))
                self._changed.notify_all()
            return self._scripts[step] if step < len(self._scripts) else [twiml.verb("Hangup")]

    def _next_script(self, step: int) -> list[Element]:
        self._unplug()
        if self._is_closing() or self._broken:
            self._last_served = True
            if self._last_verbs:
                self._why_ended = "The call was handed over to your phone."
            for speech in self._goodbye:  # Twilio does not say when its own voice has finished
                self.tell(line.Spoken(speech.turn))
            goodbye = [twiml.say(speech.text, speech.voice) for speech in self._goodbye]
            return [*goodbye, *(self._last_verbs or ()), twiml.verb("Hangup")]
        verbs, self._verbs = self._verbs, []
        self._reconnects += 1
        urls = self._office.url(self, "stream", step), self._office.url(self, "script", step + 1)
        return [*verbs, *self._carrier.connect(*urls)]

    def admit(self, step: int) -> Callable[[WebSocket], None] | None:
        """What serves the latest script's WebSocket. It opens once, so a replay gets None."""
        with self._changed:
            if self._over or not self._socket_step < step == len(self._scripts) - 1:
                return None
            self._socket_step = step
        return self._serve

    def _serve(self, socket: WebSocket) -> None:
        try:
            self._carrier.serve(socket)
        finally:
            with self._changed:
                if was_dropped := socket is self._socket:
                    self._unplug()
        if was_dropped:  # perhaps by a hang-up, of which an incoming call may get no callback
            self._office.look_up(self)

    # News from the carrier

    def connected(self, socket: WebSocket, sid: object) -> bool:
        with self._changed:
            if sid != self.sid or self._socket or self._broken or self._is_closing():
                return False
            self._socket = socket
            self._missed_words, self._dropped = self._missed_words or self._dropped, False
            if not self._answered:
                self._answered = True
                self.tell(line.Answered())
            self._changed.notify_all()
            return True

    def heard(self, text: str, language: str, confidence: float | None) -> None:
        with self._changed:
            if takes_the_floor(text) and not self._finishing:
                self._drop_queued()  # a yes to the old terms must not follow the new ones
            # Words may have been lost while Remit was deaf, and a fee among them.
            self.tell(line.Heard(text, language, 0.0 if self._missed_words else confidence))
            self._missed_words, self._reconnects = False, 0

    def missed_words(self) -> None:
        with self._changed:
            self._missed_words = True

    def is_playing(self, speech: Speech) -> bool:
        return speech is self._playing

    def begins(self, speech: Speech) -> bool:
        """Whether its sound may go out. Speech that was reported as unheard never does."""
        with self._changed:
            speech.began = speech.began or time.monotonic()
            return self.is_playing(speech)

    def played(self, speech: Speech) -> None:
        with self._changed:
            if speech is self._playing:
                self._playing, self._reconnects = None, 0
                self.tell(line.Spoken(speech.turn))
                self._changed.notify_all()

    def talked_over(self, played: str | None = None) -> bool:
        """The other side spoke: what was meant for the moment before is not said after it.

        With `played`, the speech has stopped already. Returns whether it is to be stopped.
        """
        with self._changed:
            speech = self._playing
            if speech is None or (played is None and (speech.firm or self._finishing)):
                return False
            self._cut_off(played, and_queued=not self._finishing)
            return True

    def fail(self, why: str) -> None:
        with self._changed:
            if not (self._broken or self._over):
                self._broken = True
                self._cut_off(None, and_queued=True)
                self.tell(line.Broken(why))

    def end(self, event: line.Ended | line.Failed) -> None:
        with self._changed:
            self._cut_off(None, and_queued=True)
            self.tell(event)
            self._over = True

    def tell(self, event: line.Event) -> None:
        with self._changed:
            if not self._over:
                self._events.put(event)

    def _cut_off(self, played: str | None, and_queued: bool) -> None:
        if speech := self._playing:
            self._playing = None
            heard = speech.played_so_far() if played is None else played
            self.tell(line.Interrupted(speech.turn, heard))
        if and_queued:
            self._drop_queued()
        self._changed.notify_all()

    def _drop_queued(self) -> None:
        for order in list(self._orders):
            if isinstance(order, Speech):
                self._orders.remove(order)
                self.tell(line.Interrupted(order.turn))

    def _unplug(self, on_purpose: bool = False) -> None:
        socket, self._socket = self._socket, None
        if socket:
            self._dropped = not on_purpose
            if self._playing:
                self._cut_off(None, and_queued=not self._finishing)
            threading.Thread(
                target=socket.close, daemon=True
            ).start()  # a stalled peer can delay it
        self._changed.notify_all()

    def _is_closing(self) -> bool:
        return self._over or self._last_verbs is not None

    # The two threads

    def _deliver(self, report: line.Report) -> None:
        event: line.Event | None = None
        while not isinstance(event, line.Ended | line.Failed):
            event = self._events.get()
            try:
                report(event)
            except Exception:
                log.exception("A call could not follow its line")
                self._order(Finish())

    def _work(self, first: Callable[[], None]) -> None:
        try:
            first()
            while order := self._next_order():
                if isinstance(order, Speech):
                    self._speak(order)
                elif isinstance(order, Press):
                    self._press(order.keys)
                else:
                    self._finish(order.transfer_to)
        except Exception:
            log.exception("A phone line failed")
            self.end(line.Ended("Remit failed; its log says why."))
            self._office.hang_up(self.sid)
        finally:
            with self._changed:
                self._unplug()
            self._carrier.close()
            self._office.forget(self)

    def _next_order(self) -> Speech | Press | Finish | None:
        def is_ready() -> bool:
            if self._over or not self._orders:
                return self._over
            if isinstance(self._orders[0], Finish) and (self._dropped or not self._answered):
                return True
            return bool(self._socket) or self._broken

        silences = 0
        while True:
            with self._changed:
                if self._changed.wait_for(is_ready, SILENT_SECONDS):
                    return None if self._over else self._take_order()
                socket = self._socket
                silences = silences + 1 if self.sid and not socket else 0
            if socket:
                socket.ping()
            elif silences > SILENCES_MAX:
                self._office.hang_up(self.sid)
                self.end(line.Ended("Remit lost touch with the call, and hung up."))
            elif silences:
                self._office.look_up(self)

    def _take_order(self) -> Speech | Press | Finish:
        order = self._orders.popleft()
        if isinstance(order, Speech) and self._broken:
            self._goodbye.append(order)
        elif isinstance(order, Speech):
            # The first words say that this is an AI, and the last are the goodbye.
            order.firm, self._greeted = self._finishing or not self._greeted, True
            self._playing, self.voice = order, order.voice
        return order

    def _speak(self, speech: Speech) -> None:
        socket = self._socket
        if not (socket and self.is_playing(speech)):
            return
        try:
            seconds = self._carrier.speak(socket, speech)
        except Mute as error:
            return self.fail(str(error))
        self._wait(lambda: not self.is_playing(speech), seconds + PLAYBACK_SLACK_SECONDS)
        self.played(speech)

    def _press(self, keys: str) -> None:
        socket = self._socket
        if keys and not (socket and self._carrier.press(socket, keys)):
            with self._changed:
                self._verbs.append(twiml.verb("Play", digits=keys))
                self._reconnects = 0
                self._unplug(on_purpose=True)

    def _finish(self, transfer_to: str) -> None:
        verbs, why = [], ""
        if transfer_to:
            why = "The call could not be handed over, so Remit hung up."
            try:
                verbs = [self._office.transfer_verb(self, transfer_to)]
            except (ToolError, Unwritable) as error:
                why += f" {error}"
        with self._changed:
            self._last_verbs, self._why_ended = verbs, why
            self._unplug(on_purpose=True)
        if verbs or self._goodbye:
            self._wait(lambda: self._last_served, SCRIPT_WAIT_SECONDS_MAX)
        if not (verbs and self._last_served):
            if self._goodbye:
                seconds = sum(speech.seconds for speech in self._goodbye)
                self._wait(lambda: False, seconds + PLAYBACK_SLACK_SECONDS)
            if not self._over:
                self._office.hang_up(self.sid)
        self.end(line.Ended(self._why_ended))

    def _wait(self, done: Callable[[], bool], seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._over or done(), seconds)
