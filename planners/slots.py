"""Finds the details of a request in its words."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from language.spoken import find_amounts
from planners.phrases import Phrases, Slot
from planners.requests import ENDING, INTERJECTION, PAUSE

TAKEN = " | "  # stands where a detail was, so that no other slot reads it or reads across it
FILLER = f"{INTERJECTION}|it is|that is|its|to|for|from|the|use|try|on|with"
ANSWER = re.compile(rf"(?:(?:{FILLER})\b(?!-){PAUSE})*(?P<value>.*?){ENDING}$", re.I)


class Details(NamedTuple):
    values: dict[str, Any]  # by slot name
    doubts: dict[str, str]  # why a slot that was mentioned must be asked for

    def __bool__(self) -> bool:
        return bool(self.values or self.doubts)


def read(phrases: Phrases, names: Iterable[str], text: str, utterance: str) -> Details:
    details = Details({}, {})
    for name in names:
        slot = phrases.slots[name]
        if slot.reader == "utterance":
            details.values[name] = utterance.strip()
        elif slot.reader == "amount":
            text = _read_amount(name, slot, text, details)
        elif found := _find(phrases, slot, text):
            details.values[name], match = found
            text = text[: match.start()] + TAKEN + text[match.end() :]
    return details


def free_answer(text: str) -> str:
    """A reply such as "it's Northway Haulage, please" without what surrounds the answer."""
    return ANSWER.sub(r"\g<value>", text, count=1)


def _find(phrases: Phrases, slot: Slot, text: str) -> tuple[str, re.Match[str]] | None:
    for value, pattern in slot.choices.items():
        if match := phrases.compiled(pattern).search(text):
            return value, match
    for pattern in slot.patterns:
        if match := phrases.compiled(pattern).search(text):
            return (match.groupdict().get("value") or match[0]).strip(" ,.\"'"), match
    return None


def _read_amount(name: str, slot: Slot, text: str, details: Details) -> str:
    found = find_amounts(text, "en", bare=True)
    found = [amount for amount in found if amount.currency] or found
    if not found:
        return text
    amount = found[0]
    if amount.doubt or len({each.value for each in found}) > 1:
        details.doubts[name] = "I am not sure of the amount."
    elif slot.currency and amount.currency not in ("", slot.currency):
        details.doubts[name] = f"That is in {amount.currency}, and I can only use {slot.currency}."
    else:
        # Where the desk's currency is not fixed, the desk is told which one was said.
        said = "" if slot.currency or amount.unit == "dollar" else amount.currency
        details.values[name] = f"{amount.value:f} {said}".rstrip()
    return text[: amount.start] + TAKEN + text[amount.end :]
