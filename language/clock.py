"""From times as they were said to the 24-hour clock, in minutes after midnight."""

from typing import NamedTuple

DAY, NOON = 24 * 60, 12 * 60
# The hours that each part of the day covers when it is offered as a window.
PARTS = {"morning": (8, 12), "afternoon": (12, 17), "evening": (17, 21), "night": (18, 24)}
EARLIEST_PLAIN_HOUR = 7  # with no other sign, "at 3" is in the afternoon and "at 9" is not


class Clock(NamedTuple):
    hour: int
    minutes: int  # past the hour; negative in "ten to five"
    part: str  # am, pm, noon, midnight, a key of PARTS, or empty
    is_padded: bool  # written 05:00, as only the 24-hour clock is

    @property
    def certain(self) -> int | None:
        """The time, unless it could be twelve hours later."""
        hour = self.hour
        if 0 < hour <= 12 and self.part:
            hour = hour % 12 + (12 if self._is_after_noon else 0)
        elif hour == 0 and self.part in ("pm", "afternoon"):
            hour = 12
        elif 0 < hour <= 12 and not self.is_padded:
            return None
        return (hour * 60 + self.minutes) % DAY

    @property
    def likely(self) -> int:
        if self.certain is not None:
            return self.certain
        return (self.hour + (12 if self.hour < EARLIEST_PLAIN_HOUR else 0)) * 60 + self.minutes

    @property
    def readings(self) -> tuple[int, int]:
        early = (self.hour * 60 + self.minutes) % NOON
        return early, early + NOON

    @property
    def _is_after_noon(self) -> bool:
        if self.part in ("night", "evening"):
            return 4 < self.hour < 12
        if self.part == "midnight":
            return 9 < self.hour < 12
        if self.part == "noon":
            return self.hour not in (10, 11)
        return self.part in ("pm", "afternoon") or (self.part == "morning" and self.hour == 12)


def window(first: Clock, last: Clock) -> tuple[int, int]:
    """An end that could be read two ways is read to give the shorter window."""
    start, end = first.certain, last.certain
    if start is None and end is not None:
        if last.hour > 12 and not last.part:
            return first.hour * 60 + first.minutes, end  # both are on the 24-hour clock
        start = min(first.readings, key=lambda start: (last.likely - start - 1) % DAY)
        if last.is_padded and not last.part:
            start = first.hour * 60 + first.minutes
    opens = first.likely if start is None else start
    if end is None:
        end = min(last.readings, key=lambda end: (end - opens - 1) % DAY)
    return opens, end


def written(minutes: int) -> str:
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"
