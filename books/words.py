"""The small turns of phrase that the desk's spoken answers share."""

from collections.abc import Sequence
from functools import lru_cache

from gate.operations import DEMO

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)


@lru_cache(256)
def month_words(month: str) -> str:
    return f"{MONTHS[int(month[5:]) - 1]} {month[:4]}"


def day_words(iso: str) -> str:
    return f"{int(iso[8:])} {month_words(iso[:7])}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(names: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def written(demo: bool, sentence: str) -> str:
    """What a write says first. `sentence` starts as it would after a colon."""
    return DEMO + sentence if demo else sentence[0].upper() + sentence[1:]
