"""What moves a call on: news from its line, the clock, or an order from its person."""

from typing import NamedTuple

from calls import line


class Words(NamedTuple):
    spoken: str
    original: str
    agrees: bool  # a person's own yes to what is on the table


class Tick:
    """Time has passed, and the person may have answered."""


class Order(NamedTuple):
    """From the person or their agent: a cue, with the words if it is `words`."""

    cue: str
    words: Words | None = None
    lines_heard: int = 0  # when the words were checked: they answer no later line


Event = line.Event | Tick | Order
