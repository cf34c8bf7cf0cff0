"""Keeps numbers, names, memos and meter tokens out of the log.

They go to the private store. The log holds a number's last four digits and a keyed pseudonym, by
which limits and the check for repeats know a recipient. A plain hash would not do: there are few
enough phone numbers to try them all.
"""

import hmac
from typing import Any, NamedTuple, TypedDict

from gate.callers import SERVER, Caller, NeedsPerson
from gate.operations import Operation
from gate.road import Gate
from payments import nigeria
from payments.payment import DESK, Capability, Order
from protocol.catalog import ToolError

KEYS = f"{DESK}.keys"
LETTERS = str.maketrans("0123456789", "ghjkmnpqrs")  # so that no pseudonym looks like a number
ITEMS = ("order_item", "name_item", "token_item")  # digests, in a payment's detail
SAVED_RECIPIENTS_MAX = 200  # for each person
NAME_CHARACTERS_MAX = 60


class Private(TypedDict, total=False):
    number: str
    memo: str
    preference: str
    saved_as: str
    name: str
    token: str


class Saved(NamedTuple):
    name: str
    capability: Capability
    number: str
    provider: str
    product: str


class Vault:
    def __init__(self, gate: Gate, demo: bool) -> None:
        self._gate, self._key = gate, b""
        self._names = f"{DESK}.{'demo-' * demo}recipients"  # a made-up number gets no real money

    def pseudonym(self, *parts: str) -> str:
        keyed = hmac.new(self._secret(), ascii(parts).encode(), "sha256").hexdigest()
        return keyed[:16].translate(LETTERS)

    def counterparty(self, capability: Capability, number: str, provider: str) -> str:
        """A phone is one recipient on any network. Other numbers are their bank's or biller's."""
        issuer = "phone" if capability in ("airtime", "data") else provider
        return f"{nigeria.masked(number)}/{self.pseudonym(issuer, number)}"

    def keep(self, private: Private) -> str:
        return self._gate.items.put_json(private)

    def read(self, payment: Operation) -> Private:
        """All that is kept about a payment. What was erased is absent."""
        private = Private()
        for item in ITEMS:
            private.update(self._gate.items.get_json(payment.detail.get(item, "")) or Private())
        return private

    def erase(self, caller: Caller, payment: Operation) -> str:
        if payment.phase == "open":
            raise ToolError(f"That payment is {payment.status}, so its details are still needed.")
        digests = [payment.detail[item] for item in ITEMS if item in payment.detail]
        receipts = [self._gate.erase(caller, DESK, digest) for digest in digests]
        return receipts[-1] if receipts else payment.receipt

    def order(self, payment: Operation) -> Order | None:
        private, (_, amount, _, terms, _) = self.read(payment), payment.commitment
        if "number" not in private:
            return None
        capability: Any = terms["capability"]
        details = (terms.get("product", ""), private.get("memo", ""), private.get("name", ""))
        return Order(capability, private["number"], terms["provider"], amount, *details)

    # Saved recipients

    def recipient(self, person: str, name: str) -> Saved | None:
        return self._saved(self._gate.log.entry(self._names, self._place(person, name)) or "")

    def recipients(self, person: str) -> list[Saved]:
        found = map(self._saved, self._items_of(person))
        return sorted(filter(None, found), key=lambda saved: saved.name.casefold())

    def save(self, caller: Caller, saved: Saved) -> str:
        """An assistant may add a name, but only a person may point one at another number."""
        log, place = self._gate.log, self._place(caller.person, saved.name)
        if self.recipient(caller.person, saved.name) == saved:
            return str(log.state.head)
        item = self._gate.items.put_json(saved)

        def step() -> tuple[str, str | None]:
            old = log.entry(self._names, place)
            if old and caller.agent:
                raise NeedsPerson("change a saved recipient", f"{self._gate.url}/{DESK}")
            if not old and len(self._items_of(caller.person)) >= SAVED_RECIPIENTS_MAX:
                raise ToolError(f"{SAVED_RECIPIENTS_MAX} recipients are saved already.")
            return log.note(caller, "recipient.saved", self._names, place, item), old

        try:
            receipt, old = log.write(step)
        except ToolError:
            self._gate.items.delete(item)
            raise
        self._gate.items.delete(old or "")
        return receipt

    def forget(self, caller: Caller, name: str) -> str:
        log, place = self._gate.log, self._place(caller.person, name)

        def step() -> tuple[str, str]:
            if not (item := log.entry(self._names, place)):
                raise ToolError("No recipient is saved under that name.")
            return log.note(caller, "recipient.erased", self._names, place, None), item

        receipt, item = log.write(step)
        self._gate.items.delete(item)
        return receipt

    def _saved(self, item: str) -> Saved | None:
        fields = self._gate.items.get_json(item)
        return Saved(*fields) if fields else None

    def _place(self, person: str, name: str) -> str:
        words = name.casefold().split()
        return f"{person}/{self.pseudonym('name', *words[words[:1] == ['my'] :])}"

    def _items_of(self, person: str) -> list[str]:
        entries = self._gate.log.table(self._names).items()
        return [item for place, item in entries if place.partition("/")[0] == person]

    def _secret(self) -> bytes:
        if self._key:
            return self._key
        gate = self._gate
        if not gate.log.entry(KEYS, "pseudonyms"):
            item = gate.items.put(gate.random(32))

            def step() -> None:
                if not gate.log.entry(KEYS, "pseudonyms"):
                    gate.log.note(SERVER, "key.made", KEYS, "pseudonyms", item)

            gate.log.write(step)
        key = gate.items.get(gate.log.read(lambda: gate.log.entry(KEYS, "pseudonyms")))
        if key is None:  # a new key would hide every earlier payment from limits and repeats
            raise ToolError("The private store has lost the payments key. Restore it to go on.")
        self._key = key
        return key
