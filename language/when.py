"""Days, times, windows and months in a sentence.

The language file says how each is worded. Number words become figures first, so its phrases speak
only of figures; each named group in them is a part that `days` or `clock` works from.
"""

import re
from collections.abc import Iterator
from datetime import date, datetime
from functools import cache
from typing import NamedTuple

from language import clock, days
from language.clock import Clock
from language.grammar import Grammar, any_of, fold_pattern, grammar_for
from language.numbers import Number, find_numbers, in_figures
from language.phrases import Found, Phrases, longest

PART_DISTANCE_MAX = 20  # characters between "morning" and the time that it explains
FIGURES = {
    "dd": r"(?P<day>\d\d?)(?!\d)",
    "mm": r"(?P<month>\d\d?)(?!\d)",
    "yyyy": r"(?P<year>(?:19|20)\d\d)",
    "yy": r"(?P<year>(?:19|20)?\d\d)",
    "n": r"(?P<count>\d{1,3})",
    "h": r"(?<![$€£¥₦#])(?<!\d[:.,])(?P<hour>\d\d?)",
    "min": r"(?P<minutes>[012345]\d)",
    "m": r"(?P<minutes>[012345]?\d)",
}
EVERYWHERE = {
    "date": [
        r"{yyyy} ?[-/.] ?{mm} ?[-/.] ?{dd}(?:t(?=\d\d:))?",
        r"(?<!\d[-/.]){mm}(?P<mark>[-/.]){dd}[-/.]{yy}(?![-/]?\d)",
        r"(?<![/\d]){mm}(?P<mark>/){dd}(?!/)",
    ],
    "period": [r"{yyyy}[-/]{mm}", r"{mm}/{yyyy}"],
}
DAY_KINDS = ("date", "named_day", "day")  # the most exact first


class When(NamedTuple):
    day: date | None = None
    start: str = ""
    end: str = ""
    is_guess: bool = False  # a lone time that could as well be twelve hours off


class Mention(NamedTuple):
    """A day, or a time or window, and where it stands in the text."""

    start: int
    end: int
    when: When
    rank: int = 0


class _Lexicon:
    def __init__(self, grammar: Grammar) -> None:
        table = grammar.tables["when"]
        self.day_first: bool = table["day_first"]
        self.last_hour: int = table.get("last_hour", 24)
        self.words = {name: grammar.words(words) for name, words in table["words"].items()}
        pieces = {name: f"(?P<{name}>{any_of(words)})" for name, words in self.words.items()}
        named = {k: [*v, *EVERYWHERE.get(k, ())] for k, v in table["phrases"].items()}
        self.phrases = Phrases(named, FIGURES | pieces | table.get("pieces", {}))
        self.until = re.compile(fold_pattern(table["until"]))
        self.opens = re.compile(f"(?:{fold_pattern(table['opens'])})$")

    def parts(self, found: Found) -> dict[str, int]:
        groups = found.groups
        said = {k: v for k, v in groups.items() if k not in ("part", "mark")}
        parts = {
            k: int(self.words.get(k, {}).get(v) or v.replace(" ", "")) for k, v in said.items()
        }
        could_swap = "mark" in groups and parts["day"] <= 12
        if could_swap and (self.day_first or parts["month"] > 12):
            parts["month"], parts["day"] = parts["day"], parts["month"]
        return parts

    def part_of_day(self, found: Found | None) -> str:
        return self.words["part"].get(found.groups.get("part", ""), "") if found else ""


_lexicon = cache(_Lexicon)


def find_when(text: str, now: datetime, lang: str | None = None) -> When:
    """The most exact day that a sentence names, with its first time or window."""
    grammar = grammar_for(text, lang)
    folded = grammar.fold(text)
    return main_when(find_mentions(folded, find_numbers(folded, grammar), now.date(), grammar))


def find_period(text: str, today: date, lang: str | None = None) -> str | None:
    """The month that a sentence names, as `2026-12`. With no year, it is the latest such month."""
    grammar = grammar_for(text, lang)
    folded, lexicon = grammar.fold(text), _lexicon(grammar)
    figures, _ = in_figures(folded, find_numbers(folded, grammar))
    for found in longest(f for f in lexicon.phrases.find(figures) if f.name == "period"):
        parts = lexicon.parts(found)
        if "month_shift" in parts:
            return f"{days.add_months(today, parts['month_shift']):%Y-%m}"
        if 1 <= parts["month"] <= 12:
            is_ahead = parts.keys() == {"month"} and parts["month"] > today.month
            return f"{days.full_year(parts, today) - is_ahead}-{parts['month']:02}"
    return None


def main_when(mentions: list[Mention]) -> When:
    dated = min((m for m in mentions if m.when.day), key=lambda m: m.rank, default=None)
    timed = min((m for m in mentions if m.when.start), key=lambda m: m.rank, default=None)
    return (timed.when if timed else When())._replace(day=dated.when.day if dated else None)


def slots(mentions: list[Mention]) -> list[When]:
    """Each day with its time: "Monday at 9 or 11, or Friday" is three."""
    found: list[When] = []
    for _, _, when, _ in mentions:
        last = found[-1] if found else None
        if last and when.day and last.day in (None, when.day):
            if not last.day:  # the times so far were waiting for their day
                found = [each._replace(day=when.day) for each in found]
        elif last and when.start and not last.start:
            found[-1] = when._replace(day=last.day)
        else:
            found.append(when._replace(day=when.day or (last.day if last else None)))
    return found


def find_mentions(text: str, numbers: list[Number], today: date, grammar: Grammar) -> list[Mention]:
    """The days and times of a folded text, in order."""
    lexicon = _lexicon(grammar)
    figures, origins = in_figures(text, numbers)
    found = lexicon.phrases.find(figures)
    idioms = {at for f in found if f.name == "idiom" for at in range(f.start, f.end)}
    found = [each for each in found if each.start not in idioms]
    mentions, taken = [], set[int]()
    named = {f: days.resolve(lexicon.parts(f), today) for f in found if f.name in DAY_KINDS}
    for each in longest(f for f, day in named.items() if day):
        mentions.append(Mention(*each[:2], When(named[each]), DAY_KINDS.index(each.name)))
        taken.update(range(each.start, each.end))
    parts = longest(each for each in found if each.name == "part")
    clocks = [f for f in found if f.name in ("time", "hour") and f.start_of("hour") not in taken]
    times = list(_times(longest(clocks), parts, figures, lexicon))
    mentions += times or _parts_as_windows(parts, taken, lexicon)
    placed = (m._replace(start=origins[m.start], end=origins[m.end]) for m in mentions)
    return sorted(placed, key=lambda mention: mention.start)


def _times(
    found: list[Found], parts: list[Found], text: str, lexicon: _Lexicon
) -> Iterator[Mention]:
    """A bare number (an `hour`) is a time only in a window, or beside a part of the day."""
    starts = {at: part for part in parts for at in _near(part)}
    read = [(each, said) for each in found if (said := _clock(each, lexicon))]
    index = 0
    while index < len(read):
        (first, said), following = read[index], read[index + 1 : index + 2]
        index += 1
        nearby = starts.get(first.start) or starts.get(first.end)
        if following and _is_window(first, following[0][0], text, lexicon):
            last, ends = following[0]
            index += 1
            if not (said.part or ends.part):
                said = said._replace(part=lexicon.part_of_day(nearby or starts.get(last.end)))
            start, end = map(clock.written, clock.window(said, ends))
            yield Mention(first.start, last.end, When(None, start, end))
        elif first.name == "time" or (nearby and nearby.end + 1 == first.start):
            said = said._replace(part=said.part or lexicon.part_of_day(nearby))
            is_guess = said.certain is None and said.hour < 9
            when = When(None, clock.written(said.likely), "", is_guess)
            yield Mention(first.start, first.end, when, rank=int(said.certain is None))


def _near(part: Found) -> range:
    return range(part.start - PART_DISTANCE_MAX, part.end + PART_DISTANCE_MAX)


def _is_window(first: Found, last: Found, text: str, lexicon: _Lexicon) -> bool:
    link = lexicon.until.fullmatch(text, first.end, last.start)
    if not link:
        return False
    is_opened = (
        lexicon.opens.search(text, max(0, first.start - 12), first.start_of("hour")) is not None
    )
    return is_opened or (not link["and"] and "time" in (first.name, last.name))


def _clock(found: Found, lexicon: _Lexicon) -> Clock | None:
    parts, part = lexicon.parts(found), lexicon.part_of_day(found)
    hour = parts.get("hour", 12)
    minutes = (parts.get("minutes", 0) + parts.get("fraction", 0)) * parts.get("direction", 1)
    if hour > lexicon.last_hour:
        return None
    return Clock(hour, minutes, part, found.groups.get("hour", "").startswith("0"))


def _parts_as_windows(parts: list[Found], dated: set[int], lexicon: _Lexicon) -> list[Mention]:
    """The morning of a named day is a window; any other morning is only a word."""
    windows = []
    for part in parts:
        hours = clock.PARTS.get(lexicon.part_of_day(part))
        if hours and not dated.isdisjoint(range(part.start - 9, part.end + 1)):
            start, end = (clock.written(hour * 60) for hour in hours)
            windows.append(Mention(part.start, part.end, When(None, start, end), 2))
    return windows
