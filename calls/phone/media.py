"""Media Streams: the WebSocket carries 8 kHz mu-law audio, to Transcribe and from Polly."""

import base64
import json
import re
import time
from xml.etree.ElementTree import Element

from calls.phone.carrier import Mute, Speech, takes_the_floor
from calls.phone.leg import Leg
from calls.phone.messages import messages, text_in
from calls.phone.options import PhoneOptions
from calls.phone.polly import Polly
from calls.phone.transcribe import Listener, Transcript, stream_url
from calls.phone.twiml import verb
from wire.aws import Signer
from wire.websocket import BAD_CONTENT, WebSocket

SAMPLES_PER_SECOND = 8_000
# A sentence, or as much of an endless one as Polly takes comfortably.
SENTENCE = re.compile(r"\S.{0,999}?(?:[.!?](?=\s)|[。！？]|\Z)|\S.{0,999}", re.DOTALL)


class Media:
    def __init__(self, options: PhoneOptions, signer: Signer, leg: Leg) -> None:
        self._leg, self._polly = leg, Polly(options, signer)
        # It stays open while keys are pressed and streams reconnect.
        self._listener = Listener(
            lambda: stream_url(options, signer, leg.voice), self._hear, leg.missed_words, leg.fail
        )
        self._socket: WebSocket | None = None
        self._stream = ""
        self._speech: Speech | None = None

    def connect(self, socket_url: str, next_url: str) -> list[Element]:
        return [verb("Connect", verb("Stream", url=socket_url)), verb("Redirect", text=next_url)]

    def serve(self, socket: WebSocket) -> None:
        for message in messages(socket):
            event = message.get("event")
            if event == "start":
                self._socket, self._stream = socket, text_in(message, "streamSid")
                if not self._leg.connected(socket, text_in(message, "start", "callSid")):
                    return
                self._listener.start()
            elif socket is not self._socket:
                continue
            elif event == "media":
                try:
                    audio = base64.b64decode(text_in(message, "media", "payload"), validate=True)
                except ValueError:
                    return socket.close(BAD_CONTENT, "audio is base64")
                self._listener.hear(linear(audio))
            elif event == "mark" and (speech := self._speech):
                if text_in(message, "mark", "name") == str(speech.turn):
                    self._leg.played(speech)
            elif event == "stop":
                return

    def speak(self, socket: WebSocket, speech: Speech) -> float:
        """Twilio queues audio, so each sentence is made while the one before it plays."""
        self._speech, ends = speech, 0.0
        for sentence in SENTENCE.findall(speech.text):
            try:
                audio = self._polly.speak(sentence, speech.voice)
            except OSError as error:
                raise Mute(f"Speech failed: {error}.") from error
            if not self._leg.begins(speech):
                return 0
            ends = max(ends, time.monotonic()) + len(audio) / SAMPLES_PER_SECOND
            for start in range(0, len(audio), SAMPLES_PER_SECOND):
                payload = base64.b64encode(audio[start : start + SAMPLES_PER_SECOND]).decode()
                self._send(socket, "media", media={"payload": payload})
            if not self._leg.is_playing(speech):  # it was stopped while this went out
                self._send(socket, "clear")
                return 0
        self._send(socket, "mark", mark={"name": str(speech.turn)})
        return max(0, ends - time.monotonic())

    def press(self, socket: WebSocket, keys: str) -> bool:
        """The stream has no message for keys, and tones mixed into its audio are unreliable."""
        return False

    def close(self) -> None:
        self._listener.close()

    def _hear(self, transcript: Transcript) -> None:
        if takes_the_floor(transcript.text) and self._leg.talked_over() and self._socket:
            self._send(self._socket, "clear")
        if transcript.final:
            self._leg.heard(transcript.text, transcript.language, transcript.confidence)

    def _send(self, socket: WebSocket, event: str, **fields: object) -> None:
        socket.send(json.dumps({"event": event, "streamSid": self._stream, **fields}))


def linear(mu_law: bytes) -> bytes:
    """G.711 mu-law as signed 16-bit little-endian samples."""
    samples = bytearray(2 * len(mu_law))
    samples[0::2], samples[1::2] = mu_law.translate(LOW_BYTES), mu_law.translate(HIGH_BYTES)
    return bytes(samples)


def _sample(code: int) -> int:
    code ^= 0xFF
    magnitude = (((code & 0x0F) * 8 + 132) << (code >> 4 & 7)) - 132
    return -magnitude if code & 0x80 else magnitude


LOW_BYTES = bytes(_sample(code) & 0xFF for code in range(256))
HIGH_BYTES = bytes(_sample(code) >> 8 & 0xFF for code in range(256))
