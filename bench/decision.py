"""One policy decision on the accrual tiers, by Remit and by Cedar with its policies parsed once."""

import timeit
from decimal import Decimal

import cedarpy

from money import Money
from policy import Commitment, Rule, Total, decide

RULES = [
    Rule("post", "accrual", "allow"),
    Rule("vendor", "accrual", "ask", over=Decimal(5000), per=("counterparty",)),
    Rule("account", "accrual", "ask", over=Decimal(5000), per=("account",)),
    Rule("automatic", "accrual", "ask", over=Decimal(25000), per=()),
    Rule("ceiling", "accrual", "deny", over=Decimal(50000), per=("counterparty",)),
]
# Cedar has no third verdict, so it is spared the difference between ask and deny.
POLICIES = "permit(principal, action, resource);" + "".join(
    f"forbid(principal, action, resource) when {{ context.amount + context.{rule.id} > "
    f"{rule.over * 100} }};"
    for rule in RULES[1:]
)


def contenders(minor):
    commitment = Commitment("accrual", Money(minor, "USD"), "Acme", {"account": "Rent"}, "ana")
    totals = {rule.id: Total(10_000, 1) for rule in RULES[1:]}
    request = {
        "principal": 'User::"ana"',
        "action": 'Action::"accrue"',
        "resource": 'Account::"Rent"',
        "context": {"amount": minor, **dict.fromkeys(totals, 10_000)},
    }
    policies, entities = cedarpy.PolicySet.from_str(POLICIES), cedarpy.Entities.from_json_str("[]")
    return (
        lambda: decide(commitment, RULES, totals).outcome == "allow",
        lambda: cedarpy.is_authorized(request, policies, entities).allowed,
    )


if __name__ == "__main__":
    if [run() for minor in (490_000, 490_001) for run in contenders(minor)] != [1, 1, 0, 0]:
        raise SystemExit("Remit and Cedar do not agree on the limit")
    ours, cedar = (min(timeit.repeat(run, number=5000)) / 5000 * 1e6 for run in contenders(100))
    print(f"One decision: Remit {ours:.1f} µs, Cedar {cedar:.1f} µs, {cedar / ours:.1f}x")
