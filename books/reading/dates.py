"""Dates, months and report periods as exports spell them. Day and month order is never guessed."""

import contextlib
import datetime
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from books import words
from books.ledger import last_day

YEARS = range(1900, 2200)
DATE_CHARACTERS_MAX = 80
MONTHS = {name[:size].lower(): n for n, name in enumerate(words.MONTHS, 1) for size in (3, 4, 9)}
SERIAL_ZERO = datetime.date(1899, 12, 30)  # a spreadsheet counts days from here
SERIALS = range(25_569, 73_051)  # 1970 to 2099

NOISE = (
    r"(?:(?<=\d)t|\s)\d{1,2}:\d\d.*"  # a time of day
    r"|\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|[年月日]"
)
LEAD = r"(?i).*?\b(?:period(?: from)?|from|dates?(?: range)?|as (?:of|at)|end(?:ed|ing))\b:?"
THROUGH = r"(?i)\s(?:to|through|thru|-)\s|[–—]"

Span = tuple[datetime.date | None, datetime.date]
Parts = Sequence[str]


def date_reader(
    samples: Iterable[str], span: Span | None = None, day_first: bool | None = None
) -> Callable[[str], datetime.date]:
    """A reader for a file's dates, with day and month order settled once.

    A day above 12 settles it; failing that the report's own period, dots, or `day_first`.
    """
    open_to_both = {text: parts for text in set(samples) if _either_order(parts := _parts(text))}
    fits = {
        order: [date for parts in open_to_both.values() if (date := _date(parts, order))]
        for order in (False, True)
    }
    if span and len(fits[False]) == len(fits[True]):
        first, last = span[0] or datetime.date.min, span[1]
        fits = {order: [d for d in dates if first <= d <= last] for order, dates in fits.items()}
    if len(fits[False]) != len(fits[True]):
        day_first = len(fits[True]) > len(fits[False])
    elif day_first is None and all(text.count(".") >= 2 for text in open_to_both):
        day_first = True

    def read(text: str) -> datetime.date:
        parts = _parts(text)
        date, swapped = _date(parts, bool(day_first)), _date(parts, not day_first)
        if date and swapped and date != swapped and day_first is None:
            raise ValueError(
                f"{text!r} could be {date.day} {date:%B} or {swapped.day} {swapped:%B}, and nothing"
                " in the file says which. Save its dates as 2026-12-31, or set `dates` to"
                " day-first or month-first"
            )
        if date is None and swapped:
            raise ValueError(f"{text!r} has its day and month in the other order from the rest")
        if date is None:
            raise ValueError(f"{text[:40]!r} is not a date")
        return date

    return read


def is_date(text: str) -> bool:
    parts = _parts(text)
    return bool(_date(parts, False) or _date(parts, True))


def month_named(text: str) -> str | None:
    """The month of `Jul-2026`, `July 26`, `2026-07`, `07/2026` or `Dec 1-15, 2026`."""
    parts = [part for part in _parts(text) if part not in ("fy", "budget", "m")]
    if len(parts) == 1 and len(parts[0]) == 6 and parts[0].isdigit():
        parts = [parts[0][:4], parts[0][4:]]
    if len(parts) == 4 and sum(part in MONTHS for part in parts) == 1:
        parts = [next(part for part in parts if part in MONTHS), parts[-1]]
    if len(parts) != 2:
        return None
    month, year = parts[::-1] if parts[1] in MONTHS or _is_year(parts[0]) else parts
    date = _built(year, month, "1") if month in MONTHS or _is_year(year) else None
    return date.isoformat()[:7] if date else None


def months_named(texts: Sequence[str], year: int | None = None) -> dict[str, str]:
    """The month that each text stands for, leaving out those that name none.

    A spreadsheet turns `Jul-2026` into a whole date, and then the order is the one that gives
    more months. A bare `Jul` takes `year`, which moves on where the months wrap round.
    """
    found = {text: month for text in texts if (month := month_named(text))}
    dated = {text: _parts(text) for text in texts if text not in found and is_date(text)}
    readings = [
        {text: d.isoformat()[:7] for text, parts in dated.items() if (d := _date(parts, order))}
        for order in (False, True)
    ]
    found |= max(readings, key=lambda months: (len(months), len(set(months.values()))))
    previous = 0
    for text in texts:
        if year and (number := MONTHS.get(text.strip(" .").lower())):
            year += number < previous
            found[text], previous = f"{year}-{number:02}", number
    return found


def span_named(title: str) -> Span | None:
    """The dates that a title covers: `July 1-December 31, 2026`, `From Jan 2026 to Aug 2026`."""
    if len(title) > 2 * DATE_CHARACTERS_MAX:
        return None
    lead = re.match(LEAD, title)
    text = title[lead.end() :] if lead else title
    halves = re.split(THROUGH if re.search(THROUGH, text) else "-", text)
    if len(halves) != 2 or (month_named(text) and len(_parts(text)) == 2):
        month = month_named(text)
        if month and not lead:
            return _ends([month[5:], month[:4]], False)
        single = _ends(_parts(text), False)
        sure = single == _ends(_parts(text), True) or not _ends(_parts(text), True)
        single = single if sure else None if single else _ends(_parts(text), True)
        return (None, single[1]) if single and lead else None
    start, end = _completed(_parts(halves[0]), _parts(halves[1]))
    spans = set()
    for order in (False, True):
        opens, closes = _ends(start, order), _ends(end, order)
        if opens and closes and opens[0] <= closes[1]:
            spans.add((opens[0], closes[1]))
    return spans.pop() if len(spans) == 1 else None


def date_within(text: str) -> datetime.date | None:
    """The day in a footer such as `Accrual Basis Saturday, January 02, 2027 09:15 AM`."""
    parts = _parts(text[:DATE_CHARACTERS_MAX])[-3:]
    return _date(parts, False) if any(part in MONTHS for part in parts) else None


def _completed(start: Parts, end: Parts) -> tuple[Parts, Parts]:
    """Each end of a range, with the month and year that it leaves to the other."""
    if not start or not end or not _is_year(end[-1]):
        return start, end
    names = [part for part in (*start, *end) if part in MONTHS]
    if len(names) == 1:
        start, end = (p if names[0] in p else [names[0], *p] for p in (start, end))
    return (start if any(map(_is_year, start)) else [*start, end[-1]]), end


def _ends(parts: Parts, day_first: bool) -> tuple[datetime.date, datetime.date] | None:
    """The first and last day of a date or a month."""
    if len(parts) == 2 and (month := month_named(" ".join(parts))):
        return last_day(month).replace(day=1), last_day(month)
    date = _date(parts, day_first) if len(parts) == 3 else None
    return (date, date) if date else None


def _parts(text: str) -> Parts:
    if len(text) > DATE_CHARACTERS_MAX:
        return []
    text = unicodedata.normalize("NFKC", text).strip().lower()
    if re.fullmatch(r"[0-9]{5}\.[0-9]+", text):
        return [text[:5]]
    return re.findall(r"[0-9]+|[^\W0-9]+", re.sub(NOISE, " ", text))


def _is_year(part: str) -> bool:
    return len(part) == 4 and part.isdigit()


def _either_order(parts: Parts) -> bool:
    return len(parts) == 3 and all(map(str.isdigit, parts)) and not _is_year(parts[0])


def _date(parts: Parts, day_first: bool) -> datetime.date | None:
    if len(parts) == 1 and parts[0].isascii() and parts[0].isdigit():
        digits = parts[0]
        if int(digits) in SERIALS:
            return SERIAL_ZERO + datetime.timedelta(int(digits))
        return _built(digits[:4], digits[4:6], digits[6:]) if len(digits) == 8 else None
    if len(parts) != 3:
        return None
    one, two, three = parts
    if _is_year(one):
        return _built(one, two, three)
    if two in MONTHS or (day_first and one not in MONTHS):
        return _built(three, two, one)
    return _built(three, one, two)


def _built(year: str, month: str, day: str) -> datetime.date | None:
    with contextlib.suppress(ValueError, OverflowError):
        number = int(year) + (len(year) == 2) * (2000 if int(year) < 70 else 1900)
        padded = len(day) > 2 or (len(month) > 2 and month.isdigit())  # `3,012.26` is an amount
        if number in YEARS and not padded:
            return datetime.date(number, MONTHS.get(month) or int(month), int(day))
    return None
