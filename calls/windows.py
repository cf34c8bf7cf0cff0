"""The times that suit a person, from their own words."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta

from calls.mandate import Window
from calls.request_words import pattern
from language.when import find_when

WINDOWS_MAX = 20
PARTS_OF_DAY = {
    "morning": ("08:00", "12:00"),
    "afternoon": ("12:00", "18:00"),
    "evening": ("17:00", "21:00"),
}


def read_windows(text: str, now: datetime) -> list[Window]:
    """The times that suit: "tomorrow between 2 and 4", "Friday or Monday after 3"."""
    if moved := pattern("from_to").search(text):
        text = text[moved.end() :]
    windows: list[Window] = []
    barred: set[int] = set()
    for clause in pattern("clause").split(text):
        negation = pattern("negation").search(clause)
        if negation and not re.match(r" (?:before|after|earlier|later)", clause[negation.end() :]):
            unwanted = _alternatives(clause[negation.end() :], now)
            barred |= {each.first_day.weekday() for each in unwanted if each.first_day}
            barred |= {5, 6} if pattern("weekend").search(clause, negation.end()) else set()
            clause = clause[: negation.start()]
        found = list(_alternatives(clause, now))
        if len(found) == 1 and windows and (joined := [_join(w, found[0]) for w in windows])[-1]:
            windows = [new or old for new, old in zip(joined, windows, strict=True)]
        else:
            windows = (windows + found)[:WINDOWS_MAX]
    if barred:
        allowed = [day for day in range(7) if day not in barred]
        windows = [
            replace(window, weekdays=days)
            for window in windows or [Window()]
            if (days := tuple(d for d in allowed if d in (window.weekdays or allowed)))
        ]
    if not windows and pattern("any_time").search(text):
        return [Window()]
    return windows


def _alternatives(clause: str, now: datetime) -> Iterator[Window]:
    """In "Monday or Tuesday after 3", each alternative borrows what it lacks from the others."""
    parts = pattern("alternative").split(clause)[:WINDOWS_MAX]
    found = [window for part in parts if (window := _window(part, now))]
    for window in found:
        yield _join(window, found[-1]) or _join(window, found[0]) or window


def _window(text: str, now: datetime) -> Window | None:
    # The parser takes "after 3" for no time at all, and "at 3" for one.
    when = find_when(re.sub(r"\b(after|before|by|until) (?=\d)", r"\1 at ", text), now)
    first = last = when.day
    start, end = when.start or "00:00", when.end or when.start or "24:00"
    after, before = pattern("after").search(text), pattern("before").search(text)
    if when.start and not when.end and (after or before):
        start, end = (start, "24:00") if after else ("00:00", start)
    elif when.day and not when.start and (after or before):
        gap = timedelta((after or before)[0].lower() in ("after", "before"))  # type: ignore[index]
        first, last = (when.day + gap, None) if after else (None, when.day - gap)
    elif not when.start and (part := pattern("part_of_day").search(text)):
        start, end = PARTS_OF_DAY[part["part"].lower()]
    if week := pattern("week").search(text):
        first, last = _week(week["which"].lower(), now.date(), text, when.day)
    weekdays: tuple[int, ...] = (5, 6) if pattern("weekend").search(text) and not when.day else ()
    weekdays = tuple(range(5)) if pattern("weekdays").search(text) else weekdays
    window = Window(first, last, start, end if end >= start else "24:00", weekdays)
    return None if window == Window() else window


def _week(which: str, today: date, text: str, day: date | None) -> tuple[date, date]:
    if day and re.search(r"[a-z]{3}day\b", re.sub("weekday", "", text, flags=re.I), re.I):
        return day, day
    monday = today + timedelta((7 if which == "next" else 0) - today.weekday())
    return max(monday, today), monday + timedelta(6)


def _join(first: Window, second: Window) -> Window | None:
    """The days of one with the hours of the other, if each lacks what the other has."""
    for days, hours in ((first, second), (second, first)):
        if days.hours == Window().hours and hours.hours != Window().hours:
            names_days = hours.first_day or hours.last_day or hours.weekdays
            if days is first or not names_days:
                return replace(days, start=hours.start, end=hours.end)
    return None
