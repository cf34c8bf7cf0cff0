"""The agent's own sentences, from each language's `[say]` table.

A `Phrase` is a sentence before it has a language, so one phrase gives both what is spoken and its
translation. Terms are worded from parsed offers, never from the other side's text.
"""

from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from calls.mandate import COSTS, Offer, Window
from language import grammar

WHOLE_DAY = ("00:00", "24:00")
STOCK_SUBJECTS = {
    "cancel": "subscription",
    "return": "purchase",
    "refund": "order",
    "rebook": "booking",
    "delivery": "parcel",
    "question": "account",
}


class Phrase(NamedTuple):
    key: str  # its place under `[say]`, with dots
    values: Mapping[str, Any] = {}  # text, phrases, or lists of them


def phrase(key: str, **values: object) -> Phrase:
    return Phrase(key, values)


def render(value: object, language: str) -> str:
    if isinstance(value, list):
        return _template("and", language).join(render(item, language) for item in value)
    if not isinstance(value, Phrase):
        return str(value)
    values = {name: render(item, language) for name, item in value.values.items()}
    return _template(value.key, language).format_map(values)


def has(key: str, language: str) -> bool:
    return key in _table(language)


def speaks(language: str) -> bool:
    """Whether Remit can check what is said in this language."""
    return language in grammar.codes()


def terms(offers: Iterable[Offer], currency: str) -> list[Phrase]:
    """Offers in words. `currency` is that of an amount which was said without one."""
    phrases: list[Phrase] = []
    for offer in sorted(offers, key=lambda offer: offer.type in COSTS):
        # Two equal fees are two fees. Anything else is said once.
        if (words := _term(offer, currency)) not in phrases or offer.type in COSTS:
            phrases.append(words)
    return phrases


def money(amount: Decimal, currency: str) -> Phrase:
    figure = f"{amount:.0f}" if amount == amount.to_integral() else f"{amount:f}"
    key = f"money.{currency}" if has(f"money.{currency}", "en") else "money.other"
    return phrase(key, figure=figure, currency=currency)


def day(when: date) -> Phrase:
    weekday, month = phrase(f"weekday.{when.weekday()}"), phrase(f"month.{when.month}")
    return phrase("when.day", weekday=weekday, month=month, day=when.day)


def slot(when: date | None, start: str = "", end: str = "") -> Phrase:
    return _day_and_hours(day(when) if when else None, _hours(start, end))


def windows(wanted: Iterable[Window]) -> Phrase:
    return _either([_window(window) for window in wanted])


def _window(window: Window) -> Phrase:
    first, last, days = window.first_day, window.last_day, None
    if first and last:
        days = day(first) if first == last else phrase("when.days", a=day(first), b=day(last))
    elif edge := first or last:
        days = phrase("when.from_day" if first else "when.until_day", day=day(edge))
    if window.weekdays:
        names = _either([phrase(f"weekday.{number}") for number in window.weekdays])
        days = phrase("when.both", day=days, hours=names) if days else names
    if window.hours == WHOLE_DAY:
        return _day_and_hours(days, None)
    if window.end == WHOLE_DAY[1]:
        return _day_and_hours(days, phrase("when.after", time=_time(window.start)))
    if window.start == WHOLE_DAY[0]:
        return _day_and_hours(days, phrase("when.before", time=_time(window.end)))
    return _day_and_hours(days, _hours(*window.hours))


def _term(offer: Offer, currency: str) -> Phrase:
    if offer.type == "time":
        return slot(offer.day, offer.start, offer.end)
    amount = None if offer.amount is None else money(offer.amount, offer.currency or currency)
    if amount and offer.recurrence:
        amount = phrase(f"every.{offer.recurrence}", amount=amount)
    if offer.type in COSTS:
        return phrase(f"term.{offer.type}{'' if amount else '_unpriced'}", amount=amount)
    if offer.type == "unclear":
        return phrase("term.unclear")
    option = phrase(f"option.{offer.option or 'credit'}")
    return phrase("term.credit", option=option, amount=amount) if amount else option


def _either(phrases: list[Phrase]) -> Phrase:
    first, *others = phrases
    return phrase("either", a=first, b=_either(others)) if others else first


def _day_and_hours(days: Phrase | None, hours: Phrase | None) -> Phrase:
    if days and hours:
        return phrase("when.both", day=days, hours=hours)
    return days or hours or phrase("when.any")


def _hours(start: str, end: str) -> Phrase | None:
    if start and end not in ("", start):
        return phrase("when.between", a=_time(start), b=_time(end))
    return phrase("when.at", time=_time(start)) if start else None


def _time(clock: str) -> Phrase:
    hour, minutes = int(clock[:2]), clock[3:]
    half = "AM" if hour % 24 < 12 else "PM"
    key = "when.hour" if minutes == "00" else "when.time"
    return phrase(key, h24=hour, h12=hour % 12 or 12, mm=minutes, half=half)


def _template(key: str, language: str) -> str:
    """What a language lacks is given in English."""
    table = _table(language)
    return table[key] if key in table else _table("en")[key]


@cache
def _table(language: str) -> dict[str, str]:
    if not speaks(language):
        return {}
    flat = {}
    for name, value in grammar.load(language).tables["say"].items():
        if isinstance(value, str):
            flat[name] = value
        else:
            flat |= {f"{name}.{key}": text for key, text in value.items()}
    return flat
