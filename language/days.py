"""From the parts of a date that were said to the day that was meant.

A date with no year is its next occurrence, today included, and "next Friday" is next week's.
"""

import calendar
from collections.abc import Iterator, Mapping
from datetime import date, timedelta

YEARS_AHEAD_MAX = 8  # the longest wait for a 29 February


def resolve(parts: Mapping[str, int], today: date) -> date | None:
    """The day, or None if there is no such day. docs/languages.md lists the parts."""
    try:
        return _resolve(parts, today)
    except (ValueError, OverflowError):
        return None


def _resolve(parts: Mapping[str, int], today: date) -> date | None:
    if "count" in parts or "unit" in parts:
        start = today + timedelta(parts.get("relative", 0))
        if "weekday" in parts and parts["unit"] == 1:  # "three days from Tuesday"
            start = _resolve({"weekday": parts["weekday"]}, today) or today
            return start + timedelta(parts.get("count", 1))
        then = _after(start, parts.get("count", 1) * parts.get("direction", 1), parts["unit"])
        return _in_week(then, parts["weekday"]) if "weekday" in parts else then
    if "day" in parts or "nth" in parts:
        days = [day for first in _months(parts, today) if (day := _in_month(first, parts))]
        is_fixed = "year" in parts or "year_shift" in parts or "month_shift" in parts
        days = [day for day in days if is_fixed or day >= today]
        on_weekday = [day for day in days if day.weekday() == parts.get("weekday")]
        return next(iter(days if "month" in parts else on_weekday or days), None)
    if "relative" in parts:
        return today + timedelta(parts["relative"])
    if "week_shift" in parts:
        return _in_week(today + timedelta(weeks=parts["week_shift"]), parts["weekday"])
    return today + timedelta((parts["weekday"] - today.weekday()) % 7)


def add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _after(day: date, count: int, unit: int) -> date:
    """`unit` is a length in days, where 30 is a month, 365 a year and 0 a working day."""
    if unit >= 30:
        return add_months(day, count * (unit // 30))
    if unit:
        return day + timedelta(count * unit)
    weeks, rest = divmod(count - 1, 5)
    day = day - timedelta(max(0, day.weekday() - 4)) + timedelta(weeks=weeks)
    return day + timedelta(rest + 1 + (2 if day.weekday() + rest >= 4 else 0))


def _in_week(day: date, weekday: int) -> date:
    return day + timedelta(weekday - day.weekday())


def _months(parts: Mapping[str, int], today: date) -> Iterator[date]:
    """The first of each month that could be meant, soonest first."""
    if "month" not in parts:
        shifts = [parts["month_shift"]] if "month_shift" in parts else range(15)
        return (add_months(today.replace(day=1), shift) for shift in shifts)
    if "year" in parts or "year_shift" in parts:
        return iter([date(full_year(parts, today), parts["month"], 1)])
    return (date(today.year + ahead, parts["month"], 1) for ahead in range(YEARS_AHEAD_MAX + 1))


def full_year(parts: Mapping[str, int], today: date) -> int:
    year = parts.get("year", today.year + parts.get("year_shift", 0)) + parts.get("era", 0)
    return year if year >= 100 else year + (2000 if year < 60 else 1900)


def _in_month(first: date, parts: Mapping[str, int]) -> date | None:
    length = calendar.monthrange(first.year, first.month)[1]
    if "nth" not in parts:
        return first.replace(day=parts["day"]) if 1 <= parts["day"] <= length else None
    days = range(1, length + 1)
    if "weekday" in parts:
        days = days[(parts["weekday"] - first.weekday()) % 7 :: 7]
    nth = parts["nth"]
    return first.replace(day=days[nth - (nth > 0)]) if nth <= len(days) else None
