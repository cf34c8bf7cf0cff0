"""Finds the intent that an utterance means, with no regard to the conversation.

A phrase settles it. Failing that, the phrases are tried again with typing slips mended, which
never makes an order. Failing that, the read whose words it has most of is taken. No write is
guessed in that way.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from planners.phrases import Intent, Phrases, Place, load
from planners.requests import WORD, asked_for, ordered

TOPIC_POINTS, CUE_POINTS = 3, 2
POINTS_MIN = 3  # a topic, or two cues
VOWELS = "aeiou"


class Match(NamedTuple):
    desk: str
    intent: Intent
    values: dict[str, str]
    place: Place  # "whole" for an order, "start" for a request
    text: str  # with any slips mended


def match(text: str) -> Match | None:
    if found := _by_phrase(text, ordered(text)):
        return found
    mended = WORD.sub(lambda word: _slips().get(word[0].casefold(), word[0]), text)
    return (mended != text and _by_phrase(mended, order="")) or _by_words(mended)


def is_order(text: str) -> bool:
    found = _by_phrase(text, ordered(text))
    return bool(found and found.place == "whole")


def _by_phrase(text: str, order: str) -> Match | None:
    requests = asked_for(text)
    for desk, phrases, intent in _intents():
        tries: list[tuple[str, str, Place]] = [(p, order, "whole") for p in intent.exact]
        tries += [(p, each, "start") for p in intent.asks for each in requests]
        tries += [(p, text, "anywhere") for p in intent.says]
        for pattern, words, place in tries:
            if (values := phrases.fit(pattern, words, place)) is None:
                continue
            if _ruled_out(phrases, intent, text):
                break
            return Match(desk, intent, values, place, text)
    return None


def _by_words(text: str) -> Match | None:
    best, most = None, POINTS_MIN - 1
    for desk, phrases, intent in _intents():
        if intent.writes:
            continue
        topics = [fit for p in intent.topics if (fit := phrases.fit(p, text)) is not None]
        cues = [fit for p in intent.cues if (fit := phrases.fit(p, text)) is not None]
        points = TOPIC_POINTS * bool(topics) + CUE_POINTS * len(cues)
        if points > most and not _ruled_out(phrases, intent, text):
            values = {name: value for fit in cues + topics for name, value in fit.items()}
            best, most = Match(desk, intent, values, "anywhere", text), points
    return best


def _ruled_out(phrases: Phrases, intent: Intent, text: str) -> bool:
    return any(phrases.fit(veto, text) is not None for veto in intent.unless)


@cache
def _intents() -> list[tuple[str, Phrases, Intent]]:
    found = [(desk, each, intent) for desk, each in load().items() for intent in each.intents]
    return sorted(found, key=lambda entry: entry[2].rank)


@cache
def _slips() -> dict[str, str]:
    """The desks' `spellings`, by each way to mistype them."""
    words = [word for phrases in load().values() for word in phrases.spellings.split()]
    return {slip: word for word in words for slip in _mistyped(word) if slip not in words}


def _mistyped(word: str) -> Iterator[str]:
    """Slips inside a word. Its ends are left alone, since "sent" and "accrued" are no slips."""
    for at in range(1, len(word) - 1):
        before, letter, after = word[:at], word[at], word[at + 1 :]
        yield before + after[0] + letter + after[1:]
        yield before + letter + letter + after
        if len(word) > 5 or letter in VOWELS:  # a short word is soon another word
            yield before + after
        if len(word) > 5 and letter in VOWELS:
            yield from (before + vowel + after for vowel in VOWELS)
