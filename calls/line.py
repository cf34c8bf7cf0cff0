"""All that a call knows of a telephone. A persona, a person typing and Twilio are each a line.

A line reports events and takes orders, and neither ever blocks: an order is queued and carried out
in turn, and `report` may be called from any thread. A line decides nothing, and voices only the
words that it is given.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from gate.callers import Caller

NUMBER_DIGITS_MIN = 7


@dataclass
class Ringing:
    """The far end rings."""


@dataclass
class Answered:
    """Someone or something is on the line. After a reconnection, a repeat is ignored."""


@dataclass
class Heard:
    """One final stretch of the other side's speech."""

    text: str
    language: str = ""  # a code such as `ja` or `ja-JP`, if the line knows it
    confidence: float | None = None  # of the recognition, from 0 to 1, if the line knows it
    gloss: str = ""  # a persona's own English for the text: it is shown, and never acted on


@dataclass
class Spoken:
    """A sentence has been played to its end."""

    turn: int


@dataclass
class Interrupted:
    """A sentence was cut off, or dropped unplayed."""

    turn: int
    played: str = ""  # as much of it as the other side is known to have heard


@dataclass
class Broken:
    """Hearing or speech has failed for good. The call says goodbye if it can, and hangs up."""

    why: str


@dataclass
class Unknown:
    """The dial may or may not have gone out. Any later event settles it; nothing dials again."""

    why: str


@dataclass
class Failed:
    """Nobody was reached: the dial was refused, or the number was busy or rang out. Final."""

    why: str


@dataclass
class Ended:
    """The line is closed, by either side or by a transfer. Final."""

    why: str = ""


Event = Ringing | Answered | Heard | Spoken | Interrupted | Broken | Unknown | Failed | Ended
Report = Callable[[Event], None]


class Line(Protocol):
    def say(self, turn: int, text: str, language: str) -> None:
        """Voice checked words, then report `Spoken` or `Interrupted` with this `turn`."""

    def press(self, keys: str) -> None:
        """Send keys from 0-9, * and #."""

    def transfer(self, number: str) -> None:
        """Once all that is queued has played, hand the call to this number, and report `Ended`."""

    def hang_up(self) -> None:
        """Once all that is queued has played, close the line, ringing or not; report `Ended`."""


class Dial(NamedTuple):
    """A call to place, under a mandate that its person has confirmed."""

    call: str  # the errand's id
    by: Caller
    company: str
    number: str  # E.164
    language: str
    seconds_max: int  # talk and hold together


class Dialler(Protocol):
    """A telephone service."""

    number: str  # its own, which a company can call back
    recording: bool  # whether it keeps audio, which the greeting then announces

    def screen(self, number: str) -> str:
        """The number in E.164, or `ToolError` saying why it would never be dialled."""

    def dial(self, dial: Dial, report: Report) -> Line:
        """Start one call and return at once. A refusal is reported as `Failed`."""


# Hands over an incoming call, given the number that it claims to be from (empty if withheld).
# The line reports `Answered` through the result once it can hear and speak.
Ring = Callable[[str, Line], Report]
