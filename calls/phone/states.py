"""Where a Twilio call stands: its `Link` to the far end, and its `Stage` on the way to the end."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Literal

from calls import line

NOBODY_REACHED = {
    "busy": "The line was busy.",
    "no-answer": "Nobody answered.",
    "failed": "The call could not be connected. Check the number.",
    "canceled": "The call was cancelled before it was answered.",
}
FINAL = ("completed", *NOBODY_REACHED)

Link = Literal["dialling", "ringing", "live", "dropped", "released"]
UNANSWERED = ("dialling", "ringing")
# Where each piece of news leads, and what the errand is told. News that is not here is stale.
LINK_MOVES: Mapping[tuple[Link, str], tuple[Link, line.Event | None]] = {
    ("dialling", "rang"): ("ringing", line.Ringing()),
    ("dialling", "connected"): ("live", line.Answered()),
    ("ringing", "connected"): ("live", line.Answered()),
    ("live", "dropped"): ("dropped", None),
    ("live", "released"): ("released", None),  # by Remit, so that Twilio asks for a script
    ("dropped", "connected"): ("live", None),
    ("released", "connected"): ("live", None),
}


class Stage(IntEnum):
    """It only ever rises."""

    OPEN = 0
    FINISHING = 1  # a hang-up or transfer is queued, and no order can follow it
    CLOSING = 2  # its turn has come, so the next script is the last
    OVER = 3
