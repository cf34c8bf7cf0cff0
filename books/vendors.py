"""Which vendor an accrual counts toward: the `vendor` term that rules and totals go by."""

from books.accruals import BY_NAME
from books.close import Close
from books.index import Index
from books.names import Vendor
from books.rules import KIND
from policy import Rule


def counted_as(said: Vendor, close: Close, index: Index) -> str:
    """`Northway` counts as the books' `Northway Haulage`, if it can be no other.

    An import changes whom a name may mean. That must not get a name past a rule, nor part it from
    its earlier accruals and so from their total and their repeats.
    """
    own, meant = said.key, index.vendors_meant(said)
    if meant in ((), (own,)):
        return own
    rules = close.gate.rules.of_kind(KIND)
    if any(own in _named(rule, "when") + _named(rule, "unless") for rule in rules):
        return own
    key = _counted_before(said, (own, *meant), close, index) or (own if meant[1:] else meant[0])
    return own if any(key in _exempted(rule) for rule in rules) else key


def _counted_before(said: Vendor, keys: tuple[str, ...], close: Close, index: Index) -> str | None:
    terms = {"currency": index.ledger.currency.casefold(), "counterparty": said.plain.casefold()}
    with close.gate.log.lock:
        tally = close.gate.log.state.totals.tally(BY_NAME)
    used = (key for key in keys if tally.key(terms | {"vendor": key}, close.demo) in tally.sums)
    return next(used, None)


def _exempted(rule: Rule) -> list[str]:
    """The vendors whom a rule favours. No other name inherits that."""
    return _named(rule, "when" if rule.verdict == "allow" else "unless")


def _named(rule: Rule, part: str) -> list[str]:
    return [name.casefold() for name in getattr(rule, part).get("vendor", ())]
