"""ConversationRelay: Twilio recognises and speaks, and the WebSocket carries JSON text."""

import json
from typing import Any
from xml.etree.ElementTree import Element

from calls.phone.carrier import Speech
from calls.phone.leg import Leg
from calls.phone.messages import messages, text_in
from calls.phone.options import PhoneOptions, Voice
from calls.phone.twiml import verb
from wire.websocket import WebSocket


class Relay:
    def __init__(self, options: PhoneOptions, leg: Leg) -> None:
        self._voices, self._leg = options.voices.values(), leg
        self._voice = leg.voice  # the one that the session hears and speaks with
        self._speech: Speech | None = None
        self._letters_left = 0  # of the speech, that Twilio has not yet reported as played

    def connect(self, socket_url: str, next_url: str) -> list[Element]:
        self._voice = self._leg.voice
        languages = [
            verb("Language", code=_speaking(v), ttsProvider="Amazon", voice=f"{v.name}-Neural")
            for v in self._voices
        ]
        languages += [
            verb("Language", code=voice.hearing, transcriptionProvider="Google")
            for voice in self._voices
            if voice.hearing
        ]
        relay = verb(
            "ConversationRelay",
            *languages,
            url=socket_url,
            **_languages(self._voice),
            interruptible="speech",
            reportInputDuringAgentSpeech="speech",
            events="speaker-events tokens-played",
        )
        return [verb("Connect", relay, action=next_url)]

    def serve(self, socket: WebSocket) -> None:
        incoming = messages(socket)
        setup = next(incoming, {})
        if setup.get("type") != "setup" or not self._leg.connected(socket, setup.get("callSid")):
            return
        for message in incoming:
            kind = message.get("type")
            if kind == "prompt" and message.get("last", True):
                if text := text_in(message, "voicePrompt").strip():
                    self._leg.heard(text, self._language_of(text_in(message, "lang")), None)
            elif kind == "interrupt":
                self._leg.talked_over(self._played(text_in(message, "utteranceUntilInterrupt")))
            elif kind == "info":
                self._follow_playback(message)
            elif kind == "error":
                self._leg.fail(f"Twilio's speech failed: {text_in(message, 'description')[:200]}")

    def speak(self, socket: WebSocket, speech: Speech) -> float:
        if speech.voice != self._voice:
            self._voice = speech.voice
            _send(socket, "language", **_languages(speech.voice))
        self._speech, self._letters_left = speech, _letters(speech.text)
        if self._leg.begins(speech):
            _send(socket, "text", token=speech.text, last=True, interruptible=not speech.firm)
        return speech.seconds

    def press(self, socket: WebSocket, keys: str) -> bool:
        return _send(socket, "sendDigits", digits=keys)

    def close(self) -> None:
        """A session holds nothing but its socket."""

    def _follow_playback(self, info: dict[str, Any]) -> None:
        """Twilio does not publish these messages' shape. Without them, the clock decides."""
        if info.get("name") == "tokensPlayed":
            self._letters_left -= _letters(text_in(info, "value"))
        quiet = info.get("name") == "agentSpeaking" and info.get("value") == "off"
        if self._speech and quiet and self._letters_left <= 0:
            self._leg.played(self._speech)

    def _played(self, reported: str) -> str:
        """What Twilio says was played, or else what the clock says, since some of it was."""
        return reported.strip() or (self._speech.played_so_far() if self._speech else "")

    def _language_of(self, code: str) -> str:
        return next(
            (voice.locale for voice in self._voices if code and voice.hearing == code), code
        )


def _languages(voice: Voice) -> dict[str, str]:
    return {"ttsLanguage": _speaking(voice), "transcriptionLanguage": voice.hearing or voice.locale}


def _speaking(voice: Voice) -> str:
    return voice.speaking or voice.locale


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def _send(socket: WebSocket, kind: str, **fields: object) -> bool:
    return socket.send(json.dumps({"type": kind, **fields}))
