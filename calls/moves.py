"""A call as a table: in each state, what each cue makes the agent do.

A cue is what a line heard amounts to, or comes from the clock, the line, the person or an earlier
move. A cue that a state does not list is written in the transcript and changes nothing, which is
why the agent does not chat with hold music, and why an ended call stays ended.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

State = Literal[
    "dialling",
    "unknown",  # the dial may or may not have gone out
    "listening",  # for someone to come to the phone
    "talking",
    "holding",
    "asking",  # the person, about an offer or a fact
    "relaying",
    "screening",  # an unknown caller
    "ringing",  # the person, about that caller
    "noting",  # a message
    "closing",
    "ended",
]


class Move(NamedTuple):
    to: State
    do: str = ""  # a method of `Conversation` or `Agent`, which may return a further cue
    say: str = ""  # a phrase
    ending: str = ""


class Ending(NamedTuple):
    status: str  # of the errand
    words: str  # for the person
    goodbye: str = ""


ENDINGS = {
    "done": Ending("succeeded", "They confirmed it.", "bye"),
    "answered": Ending("succeeded", "They answered.", "bye_question"),
    "promised": Ending("promised", "They promised the refund.", "bye"),
    "callback": Ending("waiting", "They promised to call back.", "bye"),
    "voicemail": Ending("voicemail", "It went to voicemail, so I left a short message."),
    "disputed": Ending(
        "needs_you", "They reported something that you had not agreed to.", "bye_needs_you"
    ),
    "secret": Ending(
        "needs_you", "They asked for a code, a card number or you yourself.", "bye_needs_you"
    ),
    "unverified": Ending(
        "needs_you", "They asked for a detail that I may not give.", "bye_needs_you"
    ),
    "unspeakable": Ending("needs_you", "I could not word the acceptance safely.", "bye_needs_you"),
    "suspect": Ending("needs_you", "It sounded like a scam, so I hung up.", "bye_stop"),
    "transferred": Ending("transferred", "I passed the call to your phone."),
    "stop": Ending("needs_you", "They asked not to talk to an AI.", "bye_stop"),
    "no_deal": Ending("unresolved", "They offered nothing that you allow.", "bye_unchanged"),
    "refused": Ending("unresolved", "They said that it cannot be done.", "bye_unchanged"),
    "no_answer": Ending(
        "unresolved", "You did not answer in time, so I left things as they were.", "bye_no_answer"
    ),
    "stalled": Ending("unresolved", "They did not confirm anything.", "bye_unchanged"),
    "silence": Ending("unresolved", "The line went quiet.", "bye_stop"),
    "menu": Ending("unresolved", "The same menu played three times, so I gave up."),
    "hold_cap": Ending("unresolved", "I reached the limit on time on hold."),
    "talk_cap": Ending("unresolved", "I reached the limit on talking.", "bye_unchanged"),
    "hung_up": Ending("unresolved", "The call ended before they confirmed anything."),
    "broken": Ending("failed", "The line failed in mid-call.", "bye_broken"),
    "failed": Ending("failed", "The call did not go through."),
    "unknown": Ending("unknown", "It is not known whether the call went out."),
    "cancelled": Ending("cancelled", "You ended the call.", "bye_stop"),
    "message": Ending("message", "They left a message.", "bye_message"),
    "scam": Ending("message", "It sounded like a scam, so I only took a message.", "bye_stop"),
    "missed": Ending("missed", "They hung up."),
    "rejected": Ending("rejected", "I turned the call away.", "bye_stop"),
}


def _end(ending: str) -> Move:
    return Move("closing", "close", ending=ending)


_ON_THE_LINE = {
    "ended": Move("ended", ending="hung_up"),
    "failed": Move("ended", ending="failed"),
    "broken": _end("broken"),
    "cancel": _end("cancelled"),
    "stop": _end("stop"),
    "scam": _end("scam"),
    "suspect": _end("suspect"),
    "talk_cap": _end("talk_cap"),
    "transfer": Move("closing", "transfer", ending="transferred"),
    "relay": Move("relaying", "begin_relay"),
}
_WITH_A_PERSON = {
    **_ON_THE_LINE,
    "voicemail": Move("closing", "leave_message", ending="voicemail"),
    "screener": Move("listening", "tell_machine"),
    "menu": Move("listening", "choose"),
    "hold": Move("holding", "hold"),
    "secret": Move("talking", "hand_over"),
    "offer": Move("talking", "negotiate"),
    "recap": Move("talking", "recap"),
    "fact": Move("talking", "identify"),
    "answer": Move("talking", "take_answer"),
    "done": Move("talking", "take_confirmation"),
    "promise": Move("talking", "take_confirmation"),
    "callback": Move("talking", "take_callback"),
    "refusal": Move("talking", "persist"),
    "confirm": Move("talking", "confirm"),
    "purpose": Move("talking", "state_purpose"),
    "leaving": Move("talking", "check_status"),
    "asks_ai": Move("talking", say="is_ai"),
    "reason": Move("talking", say="reason"),
    "menu_loops": _end("menu"),
    "words": Move("talking", "pass_on"),
}
_DIALLING = {
    "answered": Move("listening", "answered"),
    "failed": Move("ended", ending="failed"),
    "broken": _end("failed"),
    "ended": Move("ended", ending="failed"),
    "cancel": _end("cancelled"),
    "quiet": _end("unknown"),
}
_UNKNOWN_CALLER = {
    **_ON_THE_LINE,
    "ended": Move("ended", ending="missed"),
    "message": Move("noting", say="take_message"),
    "reject": _end("rejected"),
}

MOVES: Mapping[State, Mapping[str, Move]] = {
    "dialling": {**_DIALLING, "unknown": Move("unknown")},
    "unknown": {**_DIALLING, "ringing": Move("dialling")},
    "listening": {
        **_WITH_A_PERSON,
        "greeting": Move("talking", "state_purpose"),
        "question": Move("talking", "state_purpose"),
        "other": Move("talking", "state_purpose"),
        "quiet": Move("talking", "state_purpose"),
        "incoming_agent": Move("talking"),
        "incoming_screen": Move("screening", say="who_calls"),
        "incoming_message": Move("noting", say="take_message"),
        "incoming_reject": _end("rejected"),
    },
    "talking": {
        **_WITH_A_PERSON,
        "greeting": Move("talking", "state_purpose"),
        "repeat": Move("talking", "repeat"),
        "question": Move("talking", "demur"),
        "other": Move("talking", "check_status"),
        "quiet": Move("talking", "prompt"),
        "asked": Move("asking", say="ask_hold"),
        "settled": _end("hung_up"),  # what they confirmed then gives the ending
        **{
            name: _end(name)
            for name in ("no_deal", "refused", "stalled", "silence", "unverified", "unspeakable")
        },
        "needs_you": _end("secret"),
    },
    "holding": {
        **_WITH_A_PERSON,
        "greeting": Move("holding", "state_purpose"),
        "hold_cap": _end("hold_cap"),
    },
    "asking": {
        **_ON_THE_LINE,
        "accepted": Move("talking", "take_yes"),
        "declined": Move("talking", "take_no"),
        "countered": Move("talking", "take_counter"),
        "expired": _end("no_answer"),
        "offer": Move("talking", "negotiate"),
        "done": Move("talking", "take_confirmation"),
        "words": Move("talking", "pass_on"),
        **dict.fromkeys(
            ("quiet", "question", "confirm", "greeting"), Move("asking", say="still_waiting")
        ),
        "asks_ai": Move("asking", say="is_ai"),
    },
    "relaying": {
        **_ON_THE_LINE,
        "words": Move("relaying", "pass_on"),
        "agent": Move("talking", "state_purpose"),
        "done": Move("relaying", "note_confirmation"),
        "promise": Move("relaying", "note_confirmation"),
        "asks_ai": Move("relaying", say="is_ai"),
        "quiet": Move("relaying", say="still_waiting"),
    },
    "screening": {
        **_UNKNOWN_CALLER,
        "speech": Move("ringing", "note_message", say="ask_hold"),
        "quiet": _end("missed"),
    },
    "ringing": {
        **_UNKNOWN_CALLER,
        "speech": Move("ringing", "note_message"),
        "quiet": Move("noting", say="take_message"),
    },
    "noting": {
        **_UNKNOWN_CALLER,
        "speech": Move("closing", "close_with_message", ending="message"),
        "quiet": _end("missed"),
    },
    "closing": {"ended": Move("ended"), "failed": Move("ended"), "quiet": Move("ended")},
    "ended": {},
}

# How long a state waits for something to happen before its `quiet` cue.
QUIET_SECONDS: Mapping[State, int] = {
    "dialling": 180,
    "unknown": 600,
    "listening": 8,
    "talking": 20,
    "asking": 40,
    "relaying": 60,
    "screening": 30,
    "ringing": 45,
    "noting": 30,
    "closing": 20,
}
