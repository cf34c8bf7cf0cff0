"""What a payment is, the moves that it can make, and the limits that it starts under."""

from collections.abc import Callable
from decimal import Decimal
from typing import Literal, NamedTuple

from gate.operations import Operation, opening_moves
from money import Money
from policy import Rule

DESK, KIND, CURRENCY = "payments", "payment", "NGN"
DECISION_SECONDS = 15 * 60

Capability = Literal["airtime", "data", "bill", "transfer"]
MeterType = Literal["prepaid", "postpaid"]
Status = Literal[
    "pending", "refused", "declined", "expired",
    "sending", "succeeded", "failed", "unknown", "reversed",
]  # fmt: skip
Spawn = Callable[[Callable[[], None]], None]  # starts slow work, and does not wait for it

# Only `attempted` lets a request leave for a vendor, and nothing leads back to `sending`.
MOVES = {
    **opening_moves("sending"),
    ("pending", "named"): "pending",
    ("pending", "unpayable"): "failed",  # the bank or biller answered late, and against it
    ("sending", "attempted"): "sending",
    ("sending", "turned_down"): "sending",  # provably unpaid, so another vendor may be tried
    ("sending", "delivered"): "succeeded",
    ("sending", "failed"): "failed",
    ("sending", "reversed"): "reversed",
    ("sending", "lost"): "unknown",
    ("sending", "orphaned"): "unknown",
    ("unknown", "checked"): "unknown",
    ("unknown", "flagged"): "unknown",
    ("unknown", "delivered"): "succeeded",
    ("unknown", "failed"): "failed",
    ("unknown", "reversed"): "reversed",
    ("unknown", "settled_paid"): "succeeded",
    ("unknown", "settled_unpaid"): "failed",
    ("succeeded", "token_kept"): "succeeded",
    ("succeeded", "reversed"): "reversed",
    ("failed", "delivered"): "succeeded",  # it was taken for unpaid without the vendor's word
}
UNSETTLED = frozenset({"sending", "unknown"})

RULES = (
    Rule("payments.confirm", KIND, "ask", "Every payment needs your confirmation."),
    Rule(
        "payments.each", KIND, "deny", "One payment may be at most {limit}.",
        over=Decimal(50_000), currency=CURRENCY,
    ),
    Rule(
        "payments.day", KIND, "deny", "Your payments may total at most {limit} in any 24 hours.",
        over=Decimal(100_000), currency=CURRENCY, per=("person",), hours=24,
    ),
    Rule(
        "payments.server-day", KIND, "deny",
        "Everyone's payments together may total at most {limit} in any 24 hours.",
        over=Decimal(1_000_000), currency=CURRENCY, per=(), hours=24,
    ),
)  # fmt: skip


class Order(NamedTuple):
    """A payment as a vendor needs it. Its number, name and memo never enter the log."""

    capability: Capability
    number: str  # a phone as 0803..., or a meter, a smartcard or an account
    provider: str  # a network, a biller or a bank's code
    amount: Money
    product: str = ""  # a plan's code, `prepaid`, `postpaid` or `renew`
    memo: str = ""
    name: str = ""  # the holder, as the bank or biller has it


class Plan(NamedTuple):
    code: str
    name: str
    price: Money


def naira(major: Decimal | int | str) -> Money:
    return Money.of(major, CURRENCY)


def said(amount: Money) -> str:
    """An amount as it is spoken: `1,500 naira`."""
    return f"{amount.major:,}".removesuffix(".00") + " naira"


def fee_of(payment: Operation) -> Money:
    """What the vendor charged if it has said, or else the fee that was shown."""
    return Money(payment.detail.get("fee_charged", payment.detail.get("fee", 0)), CURRENCY)
