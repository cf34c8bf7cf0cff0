"""Amazon Polly: plain text in, and audio out in the form that Twilio plays."""

import json

from calls.phone.messages import json_object, list_in, text_in
from calls.phone.options import PhoneOptions, Voice
from wire.aws import Signer
from wire.fetch import FetchError, fetch

REPLY_SECONDS_MAX = 3  # the other side waits in silence meanwhile


class Polly:
    def __init__(self, options: PhoneOptions, signer: Signer) -> None:
        self._url = options.polly_url.rstrip("/") or f"https://polly.{options.region}.amazonaws.com"
        self._signer = signer

    def speak(self, text: str, voice: Voice) -> bytes:
        """8 kHz mu-law. The text is never read as SSML. A failure is tried once more."""
        request = {"Text": text, "TextType": "text", "VoiceId": voice.name, "Engine": "neural"}
        body = json.dumps({**request, "OutputFormat": "mulaw", "SampleRate": "8000"}).encode()
        try:
            return self._send("POST", "/v1/speech", body)
        except FetchError:
            return self._send("POST", "/v1/speech", body)

    def voices(self) -> set[str]:
        """The names of the region's neural voices. Asking costs nothing."""
        listing = json_object(self._send("GET", "/v1/voices?Engine=neural", b""))
        return {text_in(voice, "Id") for voice in list_in(listing, "Voices")}

    def _send(self, method: str, path: str, body: bytes) -> bytes:
        url, headers = self._url + path, {"Content-Type": "application/json"}
        signed = self._signer.headers("polly", method, url, headers, body)
        reply = fetch(method, url, signed, body or None, REPLY_SECONDS_MAX)
        if reply.status != 200 or not reply.body:
            # Its message can quote the signed request, so only the error's name is passed on.
            name = reply.headers.get("x-amzn-errortype", "").partition(":")[0][:80]
            raise FetchError(f"Polly answered HTTP {reply.status} {name}".rstrip())
        return reply.body
