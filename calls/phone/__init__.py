"""Real phone lines, through Twilio. They are off until the settings have `[calls.phone]`.

    exchange.py   places and receives calls, and answers Twilio's signed requests
    dialling.py   dialling as a gated write;  numbers.py   what is never dialled
    leg.py        one call as a `Line`, outliving each WebSocket that carries it
                  (states.py is its table; it holds orders.py and scripts.py)
    relay.py      ConversationRelay: text in and out
    media.py      Media Streams: audio in to transcribe.py, and out from polly.py

Nothing below this module is imported while no phone is configured.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from calls.line import Ring
from gate.desk import Config, Finding
from gate.road import Gate

if TYPE_CHECKING:
    from calls.phone.exchange import Phone


def is_configured(config: Config) -> bool:
    """Anything under `[calls]` counts, so that a misspelt section is an error and not a demo."""
    return bool(config.sections.get("calls"))


def open_phone(gate: Gate, config: Config, ring: Ring) -> "Phone":
    from calls.phone.exchange import Phone
    from calls.phone.options import read_account

    return Phone(gate, read_account(config), ring)


def check(config: Config) -> Iterable[Finding]:
    if not is_configured(config):
        return ()
    from calls.phone.checkup import findings

    return findings(config)
