"""Amazon Transcribe streaming, over its WebSocket, with language identification.

A stream dies after 15 seconds without audio, so silence fills every gap. One that dies anyway is
opened again, and the audio that came meanwhile is sent first.
"""

import threading
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import urlencode

from calls.phone import eventstream
from calls.phone.messages import json_object, list_in, text_in, value_in
from calls.phone.options import PhoneOptions, Voice
from wire import websocket
from wire.aws import Signer
from wire.fetch import FetchError

BYTES_PER_SECOND = 16_000  # 8 kHz, 16 bits
CHUNK_BYTES = BYTES_PER_SECOND // 10
GAP_SECONDS_MAX = 0.5
BACKLOG_SECONDS_MAX = 10
CONNECT_SECONDS_MAX = 5
FAILURES_MAX = 3  # streams in a row that end with nothing heard,
STEADY_SECONDS = 30  # unless they lasted this long
RETRY_SECONDS = 0.25
LAST_WORDS_SECONDS_MAX = 2.5
AUDIO = {
    ":content-type": "application/octet-stream",
    ":event-type": "AudioEvent",
    ":message-type": "event",
}


class Transcript(NamedTuple):
    text: str
    final: bool  # any other may yet be rewritten
    language: str
    confidence: float | None  # of the least certain word, which may be the amount or the "not"


class Listener:
    """Hears one call, on two threads of its own."""

    def __init__(
        self,
        url: Callable[[], str],
        heard: Callable[[Transcript], None],
        missed_words: Callable[[], None],
        failed: Callable[[str], None],
    ) -> None:
        self._url, self._heard, self._missed_words, self._failed = url, heard, missed_words, failed
        self._changed = threading.Condition()
        self._audio = bytearray()
        self._socket: websocket.WebSocket | None = None
        self._started = self._closed = False

    def start(self) -> None:
        if not self._started:
            self._started = True
            threading.Thread(target=self._listen, daemon=True).start()
            threading.Thread(target=self._send, daemon=True).start()

    def hear(self, samples: bytes) -> None:
        with self._changed:
            overflowing = len(self._audio) > BACKLOG_SECONDS_MAX * BYTES_PER_SECOND
            if not overflowing:
                self._audio += samples
            if len(self._audio) >= CHUNK_BYTES:
                self._changed.notify_all()
        if overflowing:
            self._missed_words()

    def close(self) -> None:
        """End the audio, and give Transcribe a moment to write down the last of it."""
        with self._changed:
            # A stream that is still opening has not yet been sent what was said.
            self._changed.wait_for(
                lambda: self._socket or self._closed or not self._audio, LAST_WORDS_SECONDS_MAX
            )
            self._closed, socket = True, self._socket
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._socket, LAST_WORDS_SECONDS_MAX)
        if socket:
            socket.close()

    def _listen(self) -> None:
        failures = 0
        while not self._closed:
            began, why = time.monotonic(), "Transcribe closed the stream"
            try:
                for transcript in self._stream():
                    failures = 0
                    self._heard(transcript)
            except (OSError, ValueError) as error:
                why = str(error)
            failures = 0 if time.monotonic() - began > STEADY_SECONDS else failures + 1
            if failures >= FAILURES_MAX and not self._closed:
                self._closed = True
                self._failed(f"Speech recognition failed: {why}.")
                return self.close()
            time.sleep(RETRY_SECONDS * max(0, failures - 1))

    def _stream(self) -> Iterator[Transcript]:
        socket = websocket.connect(self._url(), CONNECT_SECONDS_MAX, None)
        try:
            with self._changed:
                if self._closed:
                    return
                self._socket = socket
                self._changed.notify_all()
            yield from transcripts(socket)
        finally:
            with self._changed:
                self._socket = None
                self._changed.notify_all()
            self._missed_words()  # what the stream had taken and not yet written down
            socket.release()

    def _send(self) -> None:
        def is_ready() -> bool:
            return self._closed or bool(self._socket and len(self._audio) >= CHUNK_BYTES)

        while True:
            with self._changed:
                ready = self._changed.wait_for(is_ready, GAP_SECONDS_MAX)
                socket, size = self._socket, BYTES_PER_SECOND if self._socket else 0
                chunk, self._audio = bytes(self._audio[:size]), self._audio[size:]
            if not ready:
                chunk = chunk.ljust(2 * int(GAP_SECONDS_MAX * BYTES_PER_SECOND / 2), b"\0")
            if socket:
                socket.send(eventstream.encode(AUDIO, chunk))  # an empty one ends the stream
            if not chunk:
                return


def stream_url(options: PhoneOptions, signer: Signer, preferred: Voice) -> str:
    base = (
        options.transcribe_url or f"wss://transcribestreaming.{options.region}.amazonaws.com:8443"
    )
    query = {
        "identify-language": "true",
        "language-options": ",".join(voice.locale for voice in options.voices.values()),
        "preferred-language": preferred.locale,
        "media-encoding": "pcm",
        "sample-rate": "8000",
    }
    url = f"{base.rstrip('/')}/stream-transcription-websocket?{urlencode(query)}"
    return signer.presign("transcribe", url)


def transcripts(socket: websocket.WebSocket) -> Iterator[Transcript]:
    for frame in socket:
        if isinstance(frame, str):
            raise ValueError("Transcribe sent text in place of a frame")
        headers, payload = eventstream.decode(frame)
        if headers.get(":message-type") != "event":
            # After its first line, a message can quote the signed request.
            words = text_in(json_object(payload), "Message").partition("\n")[0][:200].rstrip(".")
            name = headers.get(":exception-type", "an error")[:80]
            raise FetchError(f"Transcribe answered {name}: {words}")
        for result in list_in(json_object(payload), "Transcript", "Results"):
            best = next(iter(list_in(result, "Alternatives")), None)
            scores = [value_in(item, "Confidence") for item in list_in(best, "Items")]
            confidence = min((s for s in scores if isinstance(s, int | float)), default=None)
            if text := text_in(best, "Transcript").strip():
                final = value_in(result, "IsPartial") is False
                yield Transcript(text, final, text_in(result, "LanguageCode"), confidence)
