"""One Twilio call as a `Line`. It outlives each WebSocket that carries its speech.

One thread carries out orders and another reports events, so neither blocks a socket.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from queue import SimpleQueue
from typing import Literal, Protocol
from xml.etree.ElementTree import Element

from calls import line
from calls.phone import twiml
from calls.phone.carrier import Carrier, Mute, Speech, takes_the_floor
from calls.phone.options import PhoneOptions, Voice
from calls.phone.orders import Finish, Order, Orders, Press
from calls.phone.scripts import RECONNECTS_MAX, Scripts
from calls.phone.states import FINAL, LINK_MOVES, NOBODY_REACHED, UNANSWERED, Link, Stage
from protocol.catalog import ToolError
from storage import Unwritable
from wire.websocket import WebSocket

SCRIPT_WAIT_SECONDS_MAX = 5  # Twilio gives a webhook 15 in all
SILENT_SECONDS = 10  # with no WebSocket for this long, Twilio is asked what became of the call
SILENCES_MAX = 9
PLAYBACK_SLACK_SECONDS = 2
LAST_WORDS_SECONDS_MAX = 1

log = logging.getLogger("remit")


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
        self._threads: list[threading.Thread] = []
        self._changed = threading.Condition()  # guards all below
        self._link: Link = "dialling"
        self._stage = Stage.OPEN
        self._orders, self._scripts = Orders(self.tell), Scripts(opening)
        self._socket: WebSocket | None = None
        self._broken = False  # hearing or speech has failed for good
        self._missed_words = False  # some may have been lost since the last that were heard
        self._why_ended = "The other side hung up."

    def start(self, report: line.Report, first: Callable[[], None] = lambda: None) -> None:
        for work, argument in ((self._deliver, report), (self._work, first)):
            thread = threading.Thread(target=work, args=(argument,), daemon=True)
            thread.start()
            self._threads.append(thread)

    def join(self, seconds: float) -> None:
        """Wait until a leg that has ended can touch nothing more."""
        for thread in self._threads:
            thread.join(seconds)

    @property
    def is_over(self) -> bool:
        return self._stage is Stage.OVER

    # Orders, from the errand

    def say(self, turn: int, text: str, language: str) -> None:
        self._order(Speech(turn, text, self._office.options.voice(language) or self.voice))

    def press(self, keys: str) -> None:
        self._order(Press("".join(key for key in keys if key in "0123456789*#")))

    def transfer(self, number: str) -> None:
        self._order(Finish(number))

    def hang_up(self) -> None:
        self._order(Finish())

    def _order(self, order: Order) -> None:
        with self._changed:
            if self._stage is not Stage.OPEN:
                return
            if isinstance(order, Finish):
                self._stage = Stage.FINISHING
                if self._link in UNANSWERED and not self._broken:
                    self._orders.drop_speech()  # a call that is cancelled does not ring on for it
            self._orders.queued.append(order)
            self._changed.notify_all()

    # News from Twilio's webhooks

    def status(self, status: str) -> None:
        """Follow the call's status. These come in any order, so none leads out of a final one."""
        if status in FINAL and self._stage is Stage.OPEN:
            # The last words before a hang-up, often the confirmation, may still be on their way.
            self._wait(lambda: not self._socket, LAST_WORDS_SECONDS_MAX)
            self._carrier.close()
        with self._changed:
            if status not in FINAL:
                self._move("rang")
            elif status != "completed" and self._link in UNANSWERED and self._stage is Stage.OPEN:
                self.end(line.Failed(NOBODY_REACHED[status]))
            else:
                self.end(line.Ended(self._why_ended))

    def script(self, step: int) -> list[Element]:
        with self._changed:
            if self._scripts.is_next(step) and self._scripts.reconnects > RECONNECTS_MAX:
                self.fail("The audio connection to Twilio keeps dropping.")
            if self._broken:
                self._wait(lambda: self._stage >= Stage.CLOSING, SCRIPT_WAIT_SECONDS_MAX)
            if self._scripts.is_next(step):
                self._write_script(step)
            return self._scripts.at(step)

    def _write_script(self, step: int) -> None:
        self._unplug("dropped")
        if self._can_connect:
            url = self._office.url
            connect = self._carrier.connect(
                url(self, "stream", step), url(self, "script", step + 1)
            )
            return self._scripts.add(connect)
        self._scripts.add_last()
        if self._scripts.transfer:
            self._why_ended = "The call was handed over to your phone."
        for speech in self._scripts.goodbye:  # Twilio does not say when its own voice has finished
            self.tell(line.Spoken(speech.turn))

    def admit(self, step: int) -> Callable[[WebSocket], None] | None:
        """What serves this step's WebSocket, if one is awaited."""
        with self._changed:
            return self._serve if not self.is_over and self._scripts.admit(step) else None

    def _serve(self, socket: WebSocket) -> None:
        try:
            self._carrier.serve(socket)
        finally:
            with self._changed:
                if was_dropped := socket is self._socket:
                    self._unplug("dropped")
        if was_dropped:  # perhaps by a hang-up, of which an incoming call may get no callback
            self._office.look_up(self)

    # News from the carrier

    def connected(self, socket: WebSocket, sid: object) -> bool:
        with self._changed:
            if sid != self.sid or self._socket or not self._can_connect:
                return False
            self._missed_words |= self._link not in UNANSWERED  # between two streams
            self._socket = socket
            self._move("connected")
            return True

    def heard(self, text: str, language: str, confidence: float | None) -> None:
        with self._changed:
            if takes_the_floor(text):
                self._drop_stale_speech()
            # A fee may have been among the words that were lost.
            self.tell(line.Heard(text, language, 0.0 if self._missed_words else confidence))
            self._missed_words, self._scripts.reconnects = False, 0

    def missed_words(self) -> None:
        with self._changed:
            self._missed_words = True

    def is_playing(self, speech: Speech) -> bool:
        return speech is self._orders.playing

    def begins(self, speech: Speech) -> bool:
        """Whether its sound may go out. Speech that was reported as unheard never does."""
        with self._changed:
            speech.began = speech.began or time.monotonic()
            return self.is_playing(speech)

    def played(self, speech: Speech) -> None:
        with self._changed:
            if self.is_playing(speech):
                self._orders.played()
                self._scripts.reconnects = 0
                self._changed.notify_all()

    def talked_over(self, played: str | None = None) -> bool:
        """The other side spoke. Returns whether the speech in hand is to be stopped.

        With `played`, it has stopped already.
        """
        with self._changed:
            speech = self._orders.playing
            if speech is None or (played is None and (speech.firm or self._stage > Stage.OPEN)):
                return False
            self._orders.cut_off(played)
            self._drop_stale_speech()
            self._changed.notify_all()
            return True

    def fail(self, why: str) -> None:
        with self._changed:
            if not self._broken:
                self._broken = True
                self._fall_silent(line.Broken(why))

    def end(self, event: line.Ended | line.Failed) -> None:
        with self._changed:
            self._fall_silent(event)
            self._stage = Stage.OVER

    def tell(self, event: line.Event) -> None:
        with self._changed:
            if not self.is_over:
                self._events.put(event)

    # Under the lock

    @property
    def _can_connect(self) -> bool:
        return self._stage < Stage.CLOSING and not self._broken

    def _move(self, news: str) -> None:
        self._link, event = LINK_MOVES.get((self._link, news), (self._link, None))
        if event:
            self.tell(event)
        self._changed.notify_all()

    def _unplug(self, how: Literal["dropped", "released"]) -> None:
        socket, self._socket = self._socket, None
        if self._orders.playing:
            self._orders.cut_off()
            self._drop_stale_speech()
        if socket:  # a stalled peer can delay its closing
            threading.Thread(target=socket.close, daemon=True).start()
        self._move(how)

    def _drop_stale_speech(self) -> None:
        """A yes to the old terms must not follow the new ones. A goodbye is still said."""
        if self._stage is Stage.OPEN:
            self._orders.drop_speech()

    def _fall_silent(self, why: line.Event) -> None:
        self._orders.cut_off()
        self._orders.drop_speech()
        self.tell(why)
        self._changed.notify_all()

    def _is_ready(self) -> bool:
        """Whether the next order can be carried out, or the call is over."""
        if self.is_over or not self._orders.queued:
            return self.is_over
        if isinstance(self._orders.queued[0], Finish):
            return self._link != "released" or self._broken  # else keys are still to be pressed
        return self._link == "live" or self._broken

    # The two threads

    def _deliver(self, report: line.Report) -> None:
        event: line.Event | None = None
        while not isinstance(event, line.Ended | line.Failed):
            event = self._events.get()
            try:
                report(event)
            except Exception:
                log.exception("A call could not follow its line")
                self.hang_up()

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
        except Exception as error:
            log.error("A phone line failed: %s", error, exc_info=not isinstance(error, Unwritable))
            self.end(line.Ended("Remit failed; its log says why."))
            self._office.hang_up(self.sid)
        finally:
            with self._changed:
                self._unplug("released")
            self._carrier.close()
            self._office.forget(self)

    def _next_order(self) -> Order | None:
        silences = 0
        while True:
            with self._changed:
                if self._changed.wait_for(self._is_ready, SILENT_SECONDS):
                    return None if self.is_over else self._take_order()
                socket = self._socket
                silences = silences + 1 if self.sid and not socket else 0
            if socket:
                socket.ping()
            elif silences > SILENCES_MAX:
                self._office.hang_up(self.sid)
                self.end(line.Ended("Remit lost touch with the call, and hung up."))
            elif silences:
                self._office.look_up(self)

    def _take_order(self) -> Order:
        order = self._orders.queued.popleft()
        if isinstance(order, Speech) and self._broken:
            self._scripts.goodbye.append(order)
        elif isinstance(order, Speech):
            self._orders.play(order)
            self.voice = order.voice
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
                self._scripts.first.append(twiml.verb("Play", digits=keys))
                self._scripts.reconnects = 0
                self._unplug("released")

    def _finish(self, transfer_to: str) -> None:
        scripts, transfer, why = self._scripts, [], ""
        if transfer_to:
            why = "The call could not be handed over, so Remit hung up."
            try:
                transfer = [self._office.transfer_verb(self, transfer_to)]
            except (ToolError, Unwritable) as error:
                why += f" {error}"
        with self._changed:
            self._stage = max(self._stage, Stage.CLOSING)
            scripts.transfer, self._why_ended = transfer, why
            self._unplug("released")
        if transfer or scripts.goodbye:
            self._wait(lambda: scripts.has_last, SCRIPT_WAIT_SECONDS_MAX)
        if not (transfer and scripts.has_last):
            if seconds := sum(speech.seconds for speech in scripts.goodbye):
                self._wait(lambda: False, seconds + PLAYBACK_SLACK_SECONDS)
            if not self.is_over:
                self._office.hang_up(self.sid)
        self.end(line.Ended(self._why_ended))

    def _wait(self, done: Callable[[], bool], seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.is_over or done(), seconds)
