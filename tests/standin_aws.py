"""Stand-ins for Polly and Transcribe streaming, built from their documented wire formats.

They neither speak nor recognise. Their "audio" is a line of JSON whose bytes pass for mu-law, so
words reach the other end only if every step between carries and converts the samples faithfully.
"""

import json
import queue
import struct

from calls.phone import eventstream
from wire import websocket
from wire.messages import Response, json_response

SILENCE = b"\xff"
VOICES = ("Joanna", "Matthew", "Kazuha", "Takumi", "Zhiyu", "Lupe")


def to_audio(**words):
    return json.dumps(words).encode() + b"\n"


def from_audio(audio):
    return [json.loads(line) for line in audio.replace(SILENCE, b"").splitlines()]


def mu_law(sample):
    """G.711's encoder, which Remit itself has no use for."""
    magnitude = min(abs(sample), 32635) + 132
    exponent = magnitude.bit_length() - 8
    return ~((sample < 0) << 7 | exponent << 4 | magnitude >> (exponent + 3) & 0x0F) & 0xFF


class Signer:
    """In place of boto3."""

    def __init__(self, region):
        self.scope = f"AKID/20270102/{region}"

    def headers(self, service, method, url, headers, body=b""):
        return {**headers, "Authorization": f"AWS4-HMAC-SHA256 Credential={self.scope}/{service}/"}

    def presign(self, service, url, seconds=300):
        return f"{url}&X-Amz-Credential={self.scope}/{service}/&X-Amz-Signature=made-up"


class Polly:
    def __init__(self):
        self.requests, self.failures = [], 0
        self.bytes_per_character = 0  # of silence, to give the audio a length

    def __call__(self, request):
        if "/polly/" not in request.headers.get("authorization", ""):
            return self._error(403, "MissingAuthenticationTokenException")
        if request.path == "/v1/voices":
            return json_response({"Voices": [{"Id": name} for name in VOICES]})
        asked = json.loads(request.body)
        self.requests.append(asked)
        if self.failures:
            self.failures -= 1
            return self._error(500, "ServiceFailureException")
        if (asked["OutputFormat"], asked["SampleRate"]) != ("mulaw", "8000"):
            return self._error(400, "InvalidSampleRateException")
        if asked["VoiceId"] not in VOICES or len(asked["Text"]) > 3000:
            return self._error(400, "ValidationException")
        audio = to_audio(text=asked["Text"])
        return Response(200, audio.ljust(len(asked["Text"]) * self.bytes_per_character, SILENCE))

    def _error(self, status, name):
        return json_response({"message": name}, status, (("x-amzn-ErrorType", name),))


class Transcribe:
    def __init__(self):
        self.streams, self.down = queue.Queue(), False

    def __call__(self, request):
        return websocket.accept(request, Stream(self, request.parameters()).serve, 15)


class Stream:
    def __init__(self, service, query):
        self.service, self.query = service, query
        self.chunks = queue.Queue()  # the size of each, in bytes
        self.socket, self.unread = None, b""

    def serve(self, socket):
        self.socket, query = socket, self.query
        locales = query.get("language-options", "").split(",")
        if self.service.down:
            return self.throw("ServiceUnavailableException", "The service is unavailable.")
        if "/transcribe/" not in query.get("X-Amz-Credential", ""):
            return self.throw("BadRequestException", "The security token is invalid.\nGET /secret")
        if (query["media-encoding"], query["sample-rate"]) != ("pcm", "8000") or (
            query["identify-language"] != "true" or query["preferred-language"] not in locales
        ):
            return self.throw("BadRequestException", "The parameters are not valid.")
        self.service.streams.put(self)
        for frame in socket:
            headers, audio = eventstream.decode(frame)
            if headers[":event-type"] != "AudioEvent" or len(audio) > 16_000 or len(audio) % 2:
                return self.throw("BadRequestException", "That is not up to a second of audio.")
            if not audio:
                return None  # the end of the stream
            self.chunks.put(len(audio))
            if audio.strip(b"\0"):
                self._recognise(audio, locales)
        return None

    def _recognise(self, audio, locales):
        self.unread += bytes(mu_law(sample) for (sample,) in struct.iter_unpack("<h", audio))
        whole, _, self.unread = self.unread.rpartition(b"\n")
        for words in from_audio(whole):
            locale = next((each for each in locales if each[:2] == words["language"][:2]), "en-US")
            self.write()
            self.write(self.result(f"I agree to {words['text'][:5]}", locale, partial=True))
            self.write(self.result(words["text"], locale, confidence=words["confidence"]))

    def result(self, text, locale, partial=False, confidence=None):
        items = [{"Content": word, "Type": "pronunciation"} for word in text.split()]
        if not partial:
            items = [{**item, "Confidence": 1} for item in items]
            items[-1]["Confidence"] = confidence
            items.append({"Content": ".", "Type": "punctuation"})
        alternatives = [{"Transcript": text, "Items": items}]
        return {"IsPartial": partial, "LanguageCode": locale, "Alternatives": alternatives}

    def write(self, *results):
        headers = {":event-type": "TranscriptEvent", ":message-type": "event"}
        payload = json.dumps({"Transcript": {"Results": results}}).encode()
        self.socket.send(eventstream.encode(headers, payload))

    def throw(self, name, message):
        headers = {":message-type": "exception", ":exception-type": name}
        self.socket.send(eventstream.encode(headers, json.dumps({"Message": message}).encode()))
        self.socket.close()
