"""TwiML, the script that Twilio runs on a call. Text is escaped, so no words become markup."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, tostring

from calls.phone.options import Voice
from wire.messages import Response

NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
TRANSFER_RING_SECONDS = 30


def response(verbs: Iterable[Element]) -> Response:
    body = tostring(verb("Response", *verbs), "utf-8", xml_declaration=True)
    return Response(200, body, (("Content-Type", "text/xml; charset=utf-8"),))


def verb(name: str, /, *inner: Element, text: str = "", **attributes: str) -> Element:
    element = Element(name, attributes)
    element.text = NOT_XML.sub(" ", text)
    element.extend(inner)
    return element


def say(text: str, voice: Voice) -> Element:
    language = voice.speaking or voice.locale
    return verb("Say", text=text, language=language, voice=f"Polly.{voice.name}-Neural")


def transfer(number: str, caller_id: str, seconds_max: int) -> Element:
    limits = {"timeout": str(TRANSFER_RING_SECONDS), "timeLimit": str(seconds_max)}
    return verb("Dial", verb("Number", text=number), callerId=caller_id, **limits)


def record(callback_url: str) -> Element:
    return verb("Start", verb("Recording", recordingStatusCallback=callback_url))
