"""Places and receives calls, and answers Twilio's requests. One that is not signed changes nothing.

A call's id and the step of its script are in each URL, and so under the signature. A repeated
request gets the same answer, and a repeated WebSocket is refused.
"""

import contextlib
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from xml.etree.ElementTree import Element

from calls import line
from calls.phone import dialling, numbers, recordings, twiml
from calls.phone.carrier import Carrier
from calls.phone.leg import Leg
from calls.phone.media import Media
from calls.phone.options import Account
from calls.phone.relay import Relay
from calls.phone.states import FINAL
from calls.phone.twilio import CALL_SECONDS_MAX, Refusal, Twilio, is_signed
from gate.callers import SERVER, Caller
from gate.desk import OpenRoute, Route
from gate.operations import Operation
from gate.road import Gate
from protocol.catalog import ToolError
from storage import Unwritable
from wire import aws, websocket
from wire.fetch import NotSent
from wire.messages import HttpError, Request, Response

INCOMING_CALLS_MAX = 20  # at once; the next hears the busy tone
SIDS_REMEMBERED_MAX = 1_000
GOODBYE_SECONDS = 60  # past the errand's own cap, before Twilio cuts the call
RECONCILE_SECONDS = 15
LOOK_UP_TRIES_MAX = 3
INCOMING_PATH = "/phone/incoming"
STATUS_PATH = "/phone/status"
# An incoming call is transferred in nobody's name, under the same rules.
EXCHANGE = SERVER._replace(roles=frozenset({"member"}))

Handle = Callable[[Request, dict[str, str]], Response]
log = logging.getLogger("remit")


class Phone:
    """A `Dialler`, with the parts that the desk hands on to the server."""

    def __init__(self, gate: Gate, account: Account, ring: line.Ring) -> None:
        self._gate, self._account, self._ring = gate, account, ring
        self._twilio, self.options = Twilio(account), account.options
        self.number, self.recording = self.options.number, self.options.record
        self.recordings = recordings.Recordings(gate, self._twilio)
        self._carrier: Callable[[Leg], Carrier] = partial(Relay, self.options)
        if self.options.line == "media":
            self._carrier = partial(Media, self.options, aws.BotoSigner(self.options.region))
        self._lock = threading.Lock()
        self._legs: dict[str, Leg] = {}  # by the dial's id, or an incoming call's SID
        self._dials: dict[str, line.Dial] = {}
        self._rung: dict[str, None] = {}  # incoming SIDs, so that a replay rings nobody
        self._reconciling, self._reconciled_at = threading.Lock(), 0

        self.lifecycles, self.rules = [dialling.lifecycle(gate)], dialling.RULES
        self.settings = [dialling.countries_setting(numbers.screen(self.number).country)]
        self.timers, self.closers = [self._reconcile_soon], [self._close]
        self.routes: list[Route | OpenRoute] = [
            self._webhook(INCOMING_PATH, self._incoming),
            self._webhook(STATUS_PATH, self._status),
            self._webhook(STATUS_PATH + "/{id}", self._status),
            self._webhook("/phone/script/{id}/{step}", self._script),
            self._webhook("/phone/recorded/{id}", self._recorded),
            OpenRoute("GET", "/phone/stream/{id}/{step}", self._stream),
            Route("GET", recordings.PATH, "settle", self.recordings.download),
        ]

    # Calling out

    def screen(self, number: str) -> str:
        screened = numbers.screen(number).e164
        if screened == self.number:
            raise ToolError("That is Remit's own number.")
        return screened

    def dial(self, dial: line.Dial, report: line.Report) -> line.Line:
        voice = self.options.voice(dial.language)
        try:
            if voice is None:
                raise ToolError(
                    f"No voice is set for {dial.language}. Add it to calls.phone.voices."
                )
            id = self._authorise(dial.by, dial.call, dial.number, "errand").id
        except (ToolError, Unwritable) as error:
            leg = Leg(self, "", self.options.voices[self.options.language], self._carrier)
            leg.end(line.Failed(str(error)))
            leg.start(report)
            return leg
        opening = [twiml.record(f"{self._gate.url}/phone/recorded/{id}")] * self.recording
        leg = Leg(self, id, voice, self._carrier, opening)
        self._legs[id], self._dials[id] = leg, dial
        leg.start(report, partial(self._place, leg, self.screen(dial.number), dial.seconds_max))
        return leg

    def _authorise(self, by: Caller, call: str, number: str, purpose: str) -> Operation:
        return dialling.authorise(
            self._gate, by, call, numbers.screen(self.screen(number)), purpose
        )

    def _place(self, leg: Leg, number: str, seconds_max: int) -> None:
        urls = self.url(leg, "script", 0), f"{self._gate.url}{STATUS_PATH}/{leg.id}"
        try:
            sid = self._twilio.create_call(number, *urls, seconds_max + GOODBYE_SECONDS)
        except (Refusal, NotSent) as error:
            self._reject(leg.id, f"The call was not placed. {error}.")
        except OSError as error:
            self._lose(leg, f"It is not known whether the call went out: {error}.")
        else:
            leg.sid = leg.sid or sid  # first, so that a call which cannot be recorded is hung up
            self._claim(leg.id, sid)

    def _lose(self, leg: Leg, why: str) -> None:
        def step() -> None:  # one step, so that a callback's news cannot come in between
            if dialling.advance(self._gate, leg.id, "lost", why=why):
                leg.tell(line.Unknown(why))

        self._gate.log.write(step)

    def _reject(self, id: str, why: str) -> None:
        if dialling.advance(self._gate, id, "rejected", why=why) and (leg := self._legs.get(id)):
            leg.end(line.Failed(why))

    def _claim(self, id: str, sid: str) -> bool:
        """Whether the dial is this call. The first SID that Twilio gives for it holds."""
        is_news = bool(sid) and dialling.advance(self._gate, id, "placed", sid=sid)
        if self._gate.operation(id).detail.get("sid") != sid:
            return False
        if leg := self._legs.get(id):
            leg.sid = sid
        elif is_news:  # it rings for an errand that was cancelled, or lost in a restart
            threading.Thread(target=self.hang_up, args=(sid,), daemon=True).start()
        return True

    def _follow(self, id: str, sid: str, status: str) -> Leg | None:
        """Take in what Twilio says of a call, and return its leg if that is still live."""
        if self._find_dial(id):
            if not self._claim(id, sid):
                return None
            if status in FINAL:
                dialling.advance(self._gate, id, "ended", outcome=status)
        leg = self._legs.get(id)
        if leg is None or leg.sid != sid:
            return None
        leg.status(status)
        return leg

    def _find_dial(self, id: str) -> Operation | None:
        with contextlib.suppress(ToolError):
            operation = self._gate.operation(id)
            return operation if operation.commitment.kind == dialling.KIND else None
        return None

    def _reconcile_soon(self) -> None:
        is_due = abs(self._gate.log.now() - self._reconciled_at) >= RECONCILE_SECONDS
        if is_due and dialling.unknown_dials(self._gate) and not self._reconciling.locked():
            threading.Thread(target=self.reconcile, daemon=True).start()

    def reconcile(self) -> None:
        """Settle the dials whose replies were lost, from Twilio's list of calls."""
        with self._reconciling:
            self._reconciled_at = now = self._gate.log.now()
            for dial in dialling.unknown_dials(self._gate):
                try:
                    if call := dialling.listed_call(self._gate, dial, self._twilio):
                        self._follow(dial.id, str(call["sid"]), str(call["status"]))
                    elif now > dial.at + dialling.LISTING_DELAY_SECONDS_MAX:
                        self._reject(dial.id, "Twilio has no record of the call, so none was made.")
                except (OSError, Unwritable, LookupError, TypeError, ValueError) as error:
                    log.warning("A call's fate is still unknown: %s", error)

    # Twilio's requests

    def _webhook(self, path: str, handle: Handle) -> OpenRoute:
        def signed(request: Request) -> Response:
            self._verify(request, self._gate.url)
            try:
                return handle(request, dict(request.form()))
            except Unwritable:
                return twiml.response([twiml.verb("Hangup")])  # nothing happens off the record

        return OpenRoute("POST", path, signed)

    def _verify(self, request: Request, base: str) -> None:
        url = base + request.path + (f"?{request.query}" if request.query else "")
        if not is_signed(request, url, self._account):
            raise HttpError(403, "The request lacks Twilio's signature for server.public_url.")

    def _incoming(self, request: Request, form: dict[str, str]) -> Response:
        sid = form.get("CallSid", "")
        with self._lock:
            leg, is_new = self._legs.get(sid), sid.isalnum() and sid not in self._rung
            if is_new and len(self._legs) - len(self._dials) < INCOMING_CALLS_MAX:
                leg = Leg(self, sid, self.options.voices[self.options.language], self._carrier)
                leg.sid, self._legs[sid], self._rung[sid] = sid, leg, None
                if len(self._rung) > SIDS_REMEMBERED_MAX:
                    del self._rung[next(iter(self._rung))]
        if leg and is_new:
            caller = form.get("From", "")
            try:
                leg.start(self._ring(caller if caller.startswith("+") else "", leg))
            except BaseException:
                self.forget(leg)
                raise
        return twiml.response(leg.script(0) if leg else [twiml.verb("Reject", reason="busy")])

    def _status(self, request: Request, form: dict[str, str]) -> Response:
        sid = form.get("CallSid", "")
        self._follow(request.parts.get("id", sid), sid, form.get("CallStatus", ""))
        return twiml.response([])

    def _script(self, request: Request, form: dict[str, str]) -> Response:
        """A call with no leg, as after a restart or a cancellation, is hung up."""
        sid, status = form.get("CallSid", ""), form.get("CallStatus", "")
        if problem := form.get("ErrorMessage"):
            log.warning("Twilio reports a fault in a call: %r", problem[:300])
        leg = self._follow(request.parts["id"], sid, status)
        return twiml.response(leg.script(_step(request)) if leg else [twiml.verb("Hangup")])

    def _stream(self, request: Request) -> Response:
        self._verify(request, self._socket_base())
        leg = self._legs.get(request.parts["id"])
        serve = leg.admit(_step(request)) if leg else None
        if serve is None:
            raise HttpError(404, "No call is waiting for this stream.")
        # Audio never pauses, but text can for as long as a call is on hold.
        quiet_seconds = 30 if self.options.line == "media" else CALL_SECONDS_MAX
        return websocket.accept(request, serve, quiet_seconds)

    def _recorded(self, request: Request, form: dict[str, str]) -> Response:
        dial, sid = self._find_dial(request.parts["id"]), form.get("RecordingSid")
        if dial and sid and form.get("RecordingStatus") == "completed":
            threading.Thread(target=self.recordings.keep, args=(dial, sid), daemon=True).start()
        return twiml.response([])

    # What a leg asks for

    def url(self, leg: Leg, what: str, step: int) -> str:
        base = self._socket_base() if what == "stream" else self._gate.url
        return f"{base}/phone/{what}/{leg.id}/{step}"

    def _socket_base(self) -> str:
        return "ws" + self._gate.url.removeprefix("http")

    def look_up(self, leg: Leg) -> None:
        """Only this tells of an incoming caller's hang-up, so one lost reply must not hide it."""
        for _ in range(LOOK_UP_TRIES_MAX):
            # The leg asks again later, and in the end gives up.
            with contextlib.suppress(OSError, Unwritable):
                status = self._twilio.status(leg.sid)
                if not leg.is_over:  # else Remit may have stopped meanwhile
                    self._follow(leg.id, leg.sid, status)
                return

    def hang_up(self, sid: str) -> None:
        try:
            if sid:
                self._twilio.hang_up(sid)
        except Refusal:
            pass  # it has ended already
        except OSError as error:
            log.warning("Twilio did not confirm a hang-up; its next script will: %s", error)

    def transfer_verb(self, leg: Leg, number: str) -> Element:
        """A transfer is a dial too, so the gate may refuse it."""
        dial = self._dials.get(leg.id)
        by, call = (dial.by, dial.call) if dial else (EXCHANGE, leg.id)
        operation = self._authorise(by, call, number, "transfer")
        dialling.advance(self._gate, operation.id, "placed")
        return twiml.transfer(self.screen(number), self.number, CALL_SECONDS_MAX)

    def forget(self, leg: Leg) -> None:
        with self._lock:
            self._legs.pop(leg.id, None)
            self._dials.pop(leg.id, None)

    def _close(self) -> None:
        """No call is left open and silent when Remit stops."""
        with ThreadPoolExecutor(max(1, len(self._legs))) as pool:
            list(pool.map(self._stop, list(self._legs.values())))

    def _stop(self, leg: Leg) -> None:
        sid = leg.sid
        leg.end(line.Ended("Remit was stopped."))
        self.hang_up(sid)
        leg.join(self.options.timeout_seconds)
        if not sid:  # its dial was still on its way
            self.hang_up(leg.sid)


def _step(request: Request) -> int:
    step = request.parts["step"]
    if not (step.isdecimal() and len(step) < 10):
        raise HttpError(404, "There is nothing at this path.")
    return int(step)
