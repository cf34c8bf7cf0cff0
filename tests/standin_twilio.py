"""A stand-in for Twilio, built from its documented wire formats: the Calls API, signed webhooks,
a TwiML interpreter, ConversationRelay and Media Streams. A test plays the other side of a `Call`.
"""

import base64
import hashlib
import hmac
import json
import queue
import re
import threading
import time
from email.utils import formatdate
from urllib.parse import urlencode
from xml.etree import ElementTree

from tests.standin_aws import SILENCE, from_audio, to_audio
from wire import websocket
from wire.fetch import FetchError, fetch
from wire.messages import Response, json_response

SID, TOKEN, NUMBER = "AC" + "0" * 32, "made-up-auth-token", "+14155550100"
KEYS = {"TWILIO_ACCOUNT_SID": SID, "TWILIO_AUTH_TOKEN": TOKEN}
FINAL = ("completed", "busy", "no-answer", "failed", "canceled")
PATIENCE_SECONDS = 10  # only a failing test waits this long
FRAME_BYTES = 160


def sign(url, fields=(), token=TOKEN):
    text = url + "".join(name + value for name, value in sorted(fields))
    return base64.b64encode(hmac.new(token.encode(), text.encode(), hashlib.sha1).digest()).decode()


def refusal(status, code, message):
    return json_response({"code": code, "message": message, "status": status}, status)


class Twilio:
    def __init__(self, clock=time.time, sign=sign, connect=websocket.connect):
        self.clock, self.sign, self.connect = clock, sign, connect
        self.calls, self.placed, self.requests = {}, queue.Queue(), []
        self.recordings = {}
        self.voice_url = ""
        self.fault = None  # for the next creation: a reply in place of the true one
        self.creates = True
        self.proxy = lambda url: url  # where a public URL really leads

    def __call__(self, request):
        self.requests.append((request.method, request.path))
        basic = base64.b64encode(f"{SID}:{TOKEN}".encode()).decode()
        if request.headers.get("authorization") != f"Basic {basic}":
            return refusal(401, 20003, "Authenticate")
        path, asked = request.path.removeprefix(f"/2010-04-01/Accounts/{SID}"), request.parameters()
        match request.method, re.split(r"[/.]", path)[1:]:
            case "GET", ["json"]:
                return json_response({"sid": SID, "status": "active", "type": "Full"})
            case "GET", ["IncomingPhoneNumbers", "json"]:
                owned = [{"voice_url": self.voice_url}] * (asked["PhoneNumber"] == NUMBER)
                return json_response({"incoming_phone_numbers": owned})
            case "GET", ["OutgoingCallerIds", "json"]:
                return json_response({"outgoing_caller_ids": []})
            case "POST", ["Calls", "json"]:
                return self._create(request.form())
            case "GET", ["Calls", "json"]:
                calls = [c.resource() for c in self.calls.values() if c.to == asked["To"]]
                return json_response({"calls": calls[::-1]})
            case _, ["Calls", sid, "json"] if sid in self.calls:
                if dict(request.form()).get("Status") == "completed":
                    call = self.calls[sid]
                    call.end("completed" if call.status == "in-progress" else "canceled")
                return json_response(self.calls[sid].resource())
            case "GET", ["Recordings", sid, "mp3"] if sid in self.recordings:
                return Response(200, self.recordings[sid])
            case "DELETE", ["Recordings", sid, "json"] if self.recordings.pop(sid, None):
                return Response(204)
        return refusal(404, 20404, "The requested resource was not found")

    def _create(self, form):
        fields, fault, self.fault = dict(form), self.fault, None
        if self.creates:
            call = Call(self, fields["From"], fields["To"], fields["Url"], fields["StatusCallback"])
            # A field that joins several events with spaces names none of them.
            call.events = [value for name, value in form if name == "StatusCallbackEvent"]
            call.time_limit = int(fields["TimeLimit"])
            self.placed.put(call)
        return fault or json_response(call.resource(), 201)

    def next_call(self):
        return self.placed.get(timeout=PATIENCE_SECONDS)

    def call_in(self, caller):
        call = Call(self, caller, NUMBER, self.voice_url, None)
        call.answer()
        return call

    def post(self, url, fields):
        headers = {"X-Twilio-Signature": self.sign(url, list(fields.items()))}
        return fetch("POST", self.proxy(url), headers, urlencode(fields).encode())


class Call:
    def __init__(self, twilio, caller, to, url, status_url):
        self.twilio, self.caller, self.to = twilio, caller, to
        self.url, self.status_url, self.events = url, status_url, []
        self.sid, self.made = f"CA{id(self):032x}", twilio.clock()
        twilio.calls[self.sid] = self
        self.status, self.lock = "queued", threading.RLock()
        self.noticed = queue.Queue()  # by the other side: (said | keys | transfer | ended, what)
        self.sessions, self.session = queue.Queue(), None
        self.plays_at_once = True  # or else each sentence waits for `session.play`
        self.recording_url, self.scripts = None, []

    def resource(self):
        made = formatdate(self.made)
        return {"sid": self.sid, "status": self.status, "to": self.to, "date_created": made}

    def fields(self, status=None):
        return {
            "AccountSid": SID, "CallSid": self.sid, "From": self.caller, "To": self.to,
            "CallStatus": status or self.status, "CallerName": "",
        }  # fmt: skip

    def notify(self, status):
        event = {"in-progress": "answered"}.get(status, "completed" if status in FINAL else status)
        if event in self.events:
            self.twilio.post(self.status_url, self.fields(status))

    def answer(self):
        self.status = "in-progress"
        threading.Thread(target=self._run, daemon=True).start()

    def end(self, status="completed"):
        with self.lock:
            if self.status in FINAL:
                return
            self.status, session = status, self.session
        if session:
            session.stop()
        try:
            self.notify(status)
            if self.recording_url:
                self.twilio.recordings["RE1"] = b"ID3 made-up audio"
                done = {"RecordingSid": "RE1", "RecordingStatus": "completed"}
                self.twilio.post(self.recording_url, {**self.fields(), **done})
        except FetchError:
            pass  # Remit has stopped
        self.noticed.put(("ended", status))

    def next(self):
        return self.noticed.get(timeout=PATIENCE_SECONDS)

    def next_session(self):
        return self.sessions.get(timeout=PATIENCE_SECONDS)

    def _run(self):
        url = self.url
        try:
            self.notify("in-progress")
            while url and self.status not in FINAL:
                self.scripts.append(self.twilio.post(url, self.fields()).body)
                url = self._follow(ElementTree.fromstring(self.scripts[-1]))
            if url and self.session and isinstance(self.session, RelaySession):
                self.twilio.post(url, self.fields())  # `action` is told of the hang-up too
        except FetchError:
            pass
        self.end("busy" if self.scripts and b"<Reject" in self.scripts[0] else "completed")

    def _follow(self, script):
        """Run the verbs, and return the URL of the next script if there is one."""
        for verb in script:
            if self.status in FINAL or verb.tag in ("Hangup", "Reject"):
                return None
            match verb.tag:
                case "Say":
                    self.noticed.put(("said", verb.text))
                case "Play":
                    self.noticed.put(("keys", verb.get("digits")))
                case "Dial":
                    self.noticed.put(("transfer", verb[0].text))
                case "Start":
                    self.recording_url = verb.find("Recording").get("recordingStatusCallback")
                case "Redirect":
                    return verb.text
                case "Connect":
                    self._connect(verb[0])
                    if verb.get("action"):
                        return verb.get("action")
        return None

    def _connect(self, noun):
        url = noun.get("url")
        headers = {"X-Twilio-Signature": self.twilio.sign(url, [])}
        try:
            socket = self.twilio.connect(self.twilio.proxy(url), 5, None, headers)
        except FetchError:
            return
        kind = {"ConversationRelay": RelaySession, "Stream": MediaSession}[noun.tag]
        with self.lock:
            self.session = session = kind(self, socket, noun)
            if self.status in FINAL:
                session.stop()
        self.sessions.put(session)
        for message in socket:
            session.receive(json.loads(message))
        with self.lock:  # after any `play` that is under way
            session.closed.set()
        socket.release()


class Session:
    def __init__(self, call, socket, noun):
        self.call, self.socket, self.url = call, socket, noun.get("url")
        self.closed = threading.Event()
        self.unplayed = queue.Queue()
        self.playing = None

    def send(self, **message):
        self.socket.send(json.dumps(message))

    def queued(self, *speech):
        self.unplayed.put(speech)
        if self.call.plays_at_once:
            self.play()

    def await_speech(self):
        """The words that have begun to play."""
        self.playing = self.playing or self.unplayed.get(timeout=PATIENCE_SECONDS)
        return self.playing[0]

    def play(self):
        self.await_speech()
        (text, how), self.playing = self.playing, None
        with self.call.lock:  # Remit learns of it first, and nothing ends the call in between
            self.played(text, how)
            self.call.noticed.put(("said", text))

    def stop(self):
        self.socket.close()


class RelaySession(Session):
    def __init__(self, call, socket, noun):
        super().__init__(call, socket, noun)
        self.language = noun.get("transcriptionLanguage")
        self.send(type="setup", sessionId="VX1", callSid=call.sid, customParameters={})

    def receive(self, message):
        match message:
            case {"type": "text", "token": text, "last": True}:
                self.send(type="info", name="agentSpeaking", value="on")
                self.queued(text, message.get("interruptible", True))
            case {"type": "sendDigits", "digits": digits}:
                self.call.noticed.put(("keys", digits))
            case {"type": "language", "transcriptionLanguage": language}:
                self.language = language
            case _:
                self.send(type="error", description="Invalid message received")

    def played(self, text, interruptible):
        self.send(type="info", name="tokensPlayed", value=text)
        self.send(type="info", name="agentSpeaking", value="off")

    def speak(self, text, language="en", confidence=None):
        if self.playing and self.playing[1]:
            half, self.playing = self.playing[0][: len(self.playing[0]) // 2], None
            self.send(type="info", name="agentSpeaking", value="off")
            self.send(type="interrupt", utteranceUntilInterrupt=half, durationUntilInterruptMs="9")
        self.send(type="prompt", voicePrompt=text[:5], lang=self.language, last=False)
        self.send(type="prompt", voicePrompt=text, lang=self.language, last=True)


class MediaSession(Session):
    def __init__(self, call, socket, noun):
        super().__init__(call, socket, noun)
        self.stream, self.audio = f"MZ{id(self):032x}", b""
        self.cleared, self.sending = threading.Event(), threading.Lock()
        self.send(event="connected", protocol="Call", version="1.0.0")
        form = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}
        start = {"callSid": call.sid, "customParameters": {}, "mediaFormat": form}
        self.send(event="start", streamSid=self.stream, start=start)

    def receive(self, message):
        if message["streamSid"] != self.stream:
            return
        if message["event"] == "media":
            self.audio += base64.b64decode(message["media"]["payload"])
        elif message["event"] == "mark":
            sentences, self.audio = [each["text"] for each in from_audio(self.audio)], b""
            self.queued(" ".join(sentences), message["mark"])
        elif message["event"] == "clear":
            playing, self.playing, self.audio = self.playing, None, b""
            if playing:
                self.played(*playing)  # the mark comes back although nothing was heard
            self.cleared.set()

    def played(self, text, mark):
        self.send(event="mark", streamSid=self.stream, mark=mark)

    def speak(self, text, language="en", confidence=0.99):
        self.sound(to_audio(text=text, language=language, confidence=confidence) + SILENCE * 800)

    def sound(self, audio):
        with self.sending:
            for start in range(0, len(audio), FRAME_BYTES):
                payload = base64.b64encode(audio[start : start + FRAME_BYTES]).decode()
                self.send(event="media", media={"track": "inbound", "payload": payload})

    def stop(self):
        self.send(event="stop", streamSid=self.stream)
        super().stop()
