"""The `[calls.phone]` section of the settings file, and the keys that go with it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypedDict
from urllib.parse import urlsplit

from calls.phone.numbers import Undiallable, screen
from gate.desk import Config
from protocol.schema import Invalid, parse

TWILIO_URL = "https://api.twilio.com"
LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Voice:
    locale: str  # as Transcribe writes it
    name: str  # one of Polly's neural voices
    speaking: str = ""  # the locale as Twilio writes it for speech, where that differs
    hearing: str = ""  # and for recognition


VOICES = {
    "en": Voice("en-US", "Joanna"),
    "ja": Voice("ja-JP", "Kazuha"),
    "zh": Voice("zh-CN", "Zhiyu", speaking="cmn-CN", hearing="cmn-Hans-CN"),
    "es": Voice("es-US", "Lupe"),
}


@dataclass(frozen=True)
class PhoneOptions:
    number: str  # the Twilio number that calls come from and go to
    line: Literal["relay", "media"] = "relay"
    record: bool = False
    language: str = "en"  # in which an incoming call is first heard
    voices: Mapping[str, Voice] = field(default_factory=dict)  # by language; adds to VOICES
    region: str = "us-east-1"  # of Transcribe and Polly
    timeout_seconds: float = 15  # for an answer from Twilio
    url: str = TWILIO_URL
    transcribe_url: str = ""
    polly_url: str = ""

    def __post_init__(self) -> None:
        try:
            object.__setattr__(self, "number", screen(self.number).e164)
        except Undiallable as error:
            raise ValueError(f"number: {str(error).rstrip('.')}") from None
        object.__setattr__(self, "voices", {**VOICES, **self.voices})
        if self.language not in self.voices:
            raise ValueError(f"language is one of {', '.join(self.voices)}")
        if not re.fullmatch(r"[a-z]{2}(-[a-z]+)+-\d", self.region):
            raise ValueError("region is an AWS region, such as us-east-1")
        if not 0 < self.timeout_seconds <= 120:
            raise ValueError("timeout_seconds is above 0 and at most 120")
        for name, scheme in (("url", "http"), ("polly_url", "http"), ("transcribe_url", "ws")):
            url = urlsplit(getattr(self, name) or f"{scheme}s://default")
            if url.scheme != f"{scheme}s" and (
                url.scheme != scheme or url.hostname not in LOOPBACK
            ):
                raise ValueError(f"{name} starts with {scheme}s://, unless it is on this machine")

    def voice(self, language: str) -> Voice | None:
        return self.voices.get(language.partition("-")[0].lower())


class Section(TypedDict):
    phone: PhoneOptions


class Account(NamedTuple):
    options: PhoneOptions
    sid: str
    token: str
    webhook_key: str  # if the account signs its webhooks with a shared key instead of the token
    public_url: str


def read_account(config: Config) -> Account:
    options: PhoneOptions = parse(Section, config.sections.get("calls", {}), "calls")["phone"]
    sid, token, key = (
        config.environment.get(f"TWILIO_{name}", "").strip()
        for name in ("ACCOUNT_SID", "AUTH_TOKEN", "WEBHOOK_KEY")
    )
    if not (sid and token):
        raise Invalid("calls.phone needs TWILIO_ACCOUNT_SID and TWILIO_AUTH_TOKEN to be set.")
    if not re.fullmatch(r"AC\w{1,64}", sid, re.ASCII):
        raise Invalid("TWILIO_ACCOUNT_SID is the account's SID, which starts with AC.")
    public_url = str(config.sections.get("server", {}).get("public_url", "")).rstrip("/")
    if urlsplit(options.url).hostname not in LOOPBACK and not public_url.startswith("https://"):
        raise Invalid(
            "calls.phone needs server.public_url: an https:// address for Twilio to call."
        )
    return Account(options, sid, token, key, public_url)
