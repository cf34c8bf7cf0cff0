"""Dialling is a gated write: decided, on disk, and only then sent, once.

The person has confirmed the number with the mandate, so a dial is allowed or refused and never
waits. Twilio has no idempotency key. A dial whose reply is lost stays `unknown` until a callback
or Twilio's own list of calls settles it, and until then that number is not dialled again.

The log holds a number's country and last four digits, so limits take two numbers that share those
for one. The whole number is in the private store, and only until the dial is settled.
"""

from collections.abc import Iterable
from email.utils import parsedate_to_datetime
from typing import Any

from calls.phone.numbers import Number
from calls.phone.twilio import Twilio
from gate.callers import SERVER, Caller
from gate.desk import Setting
from gate.operations import Lifecycle, Operation, Shown, opening_moves
from gate.road import Gate
from money import Money
from policy import Commitment, Rule
from protocol.catalog import ToolError

KIND = "dial"
COUNTRIES = "call_countries"
LISTING_DELAY_SECONDS_MAX = 300  # a call that Twilio has not listed by then was never made
CLOCK_SKEW_SECONDS_MAX = 60

MOVES = {
    **opening_moves("dialling"),
    ("dialling", "placed"): "placed",
    ("dialling", "rejected"): "failed",
    ("dialling", "lost"): "unknown",
    ("dialling", "orphaned"): "unknown",
    ("unknown", "placed"): "placed",
    ("unknown", "rejected"): "failed",
    ("placed", "ended"): "ended",
}
ERRANDS = {"purpose": ("errand",)}  # a person can take a call over even at the cap
RULES = (
    Rule("dial.allow", KIND, "allow", "The person confirmed this number."),
    Rule(
        "dial.daily", KIND, "deny", "Your limit on calls is {limit} in 24 hours.",
        when=ERRANDS, count_over=20, per=("person",), hours=24,
    ),
    Rule(
        "dial.daily-all", KIND, "deny", "This server's limit on calls is {limit} in 24 hours.",
        when=ERRANDS, count_over=100, per=(), hours=24,
    ),
    Rule(
        "dial.same-number", KIND, "deny", "The limit for one number is {limit} in 24 hours.",
        when=ERRANDS, count_over=5, per=("counterparty",), hours=24,
    ),
)  # fmt: skip


def countries_setting(home: str) -> Setting:
    words = "The countries that may be called, as two-letter codes such as US and JP."
    return Setting(COUNTRIES, list[str], [home], words)


def authorise(gate: Gate, by: Caller, call: str, number: Number, purpose: str) -> Operation:
    """The attempt, on disk, or `ToolError` with the reason that there is none."""
    terms = {"call": call, "country": number.country, "purpose": purpose}
    commitment = Commitment(KIND, Money(0, "USD"), f"{number.country} •••{number.e164[-4:]}", terms)
    item = gate.items.put(number.e164.encode())
    try:
        dial, repeated = gate.propose(by, commitment, demo=False, detail={"number_item": item})
        if repeated:
            raise ToolError("That call was dialled already.")
        if dial.status != "dialling":
            raise ToolError(" ".join(dial.verdict.reasons))
    except ToolError:
        gate.items.delete(item)
        raise
    return dial


def lifecycle(gate: Gate) -> Lifecycle:
    def countries(dial: Commitment) -> Iterable[Rule]:
        allowed = tuple(gate.settings.get(COUNTRIES))
        reason = f"Calls to {dial.terms['country']} are off. The owner can add it to {COUNTRIES}."
        return [Rule("dial.countries", KIND, "deny", reason, unless={"country": allowed})]

    def objection(dial: Commitment) -> str | None:
        if any(op.commitment.counterparty == dial.counterparty for op in unknown_dials(gate)):
            return "An earlier call to that number may be ringing. Try again in a few minutes."
        return None

    def describe(operation: Operation) -> Shown:
        return Shown(f"a call to the number ending {operation.commitment.counterparty[-4:]}")

    moving, kept = frozenset({"dialling", "unknown"}), frozenset({"placed", "ended"})
    # A rule can make a dial ask. It then expires at once, since no line waits for the answer.
    terms = ("call", "country", "purpose")
    return Lifecycle(
        KIND, KIND, MOVES, moving, kept, 0, countries, objection, describe=describe, terms=terms
    )


def advance(gate: Gate, id: str, event: str, **detail: str) -> bool:
    """Make the move if it is still open: replies and callbacks come late, twice, in any order."""

    def step() -> Operation | None:
        is_possible = (gate.operation(id).status, event) in MOVES
        return gate.move(id, event, detail=detail) if is_possible else None

    dial = gate.log.write(step)
    if dial and event in ("placed", "rejected"):
        gate.erase(SERVER, "calls", dial.detail["number_item"])
    return dial is not None


def unknown_dials(gate: Gate) -> list[Operation]:
    return [dial for dial in gate.open_operations(KIND) if dial.status == "unknown"]


def listed_call(gate: Gate, dial: Operation, twilio: Twilio) -> dict[str, Any] | None:
    """The call in Twilio's list that was made at this dial's time and belongs to no other."""
    number = gate.items.get(dial.detail["number_item"])
    if number is None:
        raise LookupError("its number is not in the private store")
    calls = twilio.calls_to(number.decode())
    since, taken = dial.at - CLOCK_SKEW_SECONDS_MAX, set()
    for other in gate.operations(KIND):
        if other.at < since - LISTING_DELAY_SECONDS_MAX:
            break
        taken.add(other.detail.get("sid"))
    for call in reversed(calls):  # oldest first
        made = parsedate_to_datetime(call["date_created"]).timestamp()
        if since <= made <= dial.at + LISTING_DELAY_SECONDS_MAX and call["sid"] not in taken:
            return dict(call)
    return None
