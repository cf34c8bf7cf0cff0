"""What is never dialled, whatever the rules say: emergency, short and premium numbers."""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from protocol.catalog import ToolError

SHORT_DIGITS_MAX = 7
PUNCTUATION = re.compile(r"\(0\)|[\s().\-\u2010-\u2015\u2212\u30fc]")
# In North America, N11 is a service code and 988 the crisis line, whatever digits follow.
SERVICE_CODE = re.compile(r"[01]|\d11|988|\d{3}[01]")


class Undiallable(ToolError):
    """The message says why, and never repeats the number."""


class Number(NamedTuple):
    e164: str
    country: str  # ISO 3166, in capitals


def screen(text: str) -> Number:
    written = PUNCTUATION.sub("", unicodedata.normalize("NFKC", text))
    if not re.fullmatch(r"\+?[0-9]{1,20}", written):
        raise Undiallable("A phone number is a plus and digits, with no letters or extension.")
    digits = written.removeprefix("+")
    if len(digits) <= SHORT_DIGITS_MAX:
        raise Undiallable(
            "Remit never calls emergency or short numbers. In an emergency, call yourself, now."
        )
    if digits == written:
        raise Undiallable("Give the number with a plus and its country code, such as +1 or +81.")
    if digits.startswith(tuple(_plan()["costly_codes"]["starts"])):
        raise Undiallable("Remit never calls satellite or premium-rate numbers.")
    name, country = _country(digits)
    national, (least, most) = digits.removeprefix(country["code"]), country["digits"]
    if any(re.match(start, national) for start in country["costly"]):
        raise Undiallable("Remit never calls premium-rate or other costly numbers.")
    if national.startswith("0") and not country.get("zero"):
        raise Undiallable(f"Leave out the 0 after +{country['code']}.")
    if not least <= len(national) <= most:
        count = least if least == most else f"{least} to {most}"
        raise Undiallable(f"A number has {count} digits after +{country['code']}.")
    if country["code"] == "1" and SERVICE_CODE.match(national):
        raise Undiallable("That is not an ordinary number: it starts like a service code.")
    return Number(f"+{digits}", name)


def _country(digits: str) -> tuple[str, dict[str, Any]]:
    """The country with the longest calling code and area that the number starts with."""
    fits = [
        (len(area), name)
        for name, country in _plan()["countries"].items()
        for area in country.get("areas", "").split(" ")
        if digits.startswith(country["code"] + area)
    ]
    if not fits:
        raise Undiallable(
            "Remit does not know which of that country's numbers are premium, so it calls none."
        )
    name = max(fits)[1]
    return name, _plan()["countries"][name]


@cache
def _plan() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("numbering.toml").read_text("utf-8"))
