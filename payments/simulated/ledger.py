"""What the simulated vendors really did with each payment, whatever they said about it."""

import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from storage.folder import flush, private

SETTLE_SECONDS = 4  # how long a slow or lost payment stays in progress
REVERSE_SECONDS = 6

Fault = Literal[
    "",
    "refuse",  # says that it cannot, and takes nothing
    "fail",  # takes the order, which fails at once
    "slow",  # says that it is in progress, and delivers later
    "drop",  # never receives the request
    "lose_paid",  # delivers, and never replies
    "lose_failed",  # fails, and never replies
    "nonsense",  # delivers, and replies with something that no document lists
    "reverse",  # delivers, and later gives the money back
]
State = Literal["pending", "delivered", "failed", "reversed"]


class Silence(Exception):
    """The request gets no reply."""


class Entry(NamedTuple):
    vendor: str
    reference: str
    number: str
    kobo: int
    service: str
    fault: Fault
    at: int

    def state(self, now: float) -> State:
        if self.fault in ("slow", "lose_paid", "lose_failed") and now < self.at + SETTLE_SECONDS:
            return "pending"
        if self.fault == "reverse" and now >= self.at + REVERSE_SECONDS:
            return "reversed"
        return "failed" if self.fault in ("fail", "lose_failed") else "delivered"


class Ledger:
    def __init__(
        self,
        now: Callable[[], float],
        fault: Callable[[str, str], Fault] = lambda vendor, number: "",
        path: Path | None = None,
    ) -> None:
        """`fault` chooses, by vendor and recipient, what goes wrong with each paying request."""
        self.now, self.fault, self._path = now, fault, path
        self.entries: list[Entry] = []
        self._by_reference: dict[tuple[str, str], list[Entry]] = {}
        self._lock = threading.Lock()
        for line in path.read_bytes().splitlines() if path and path.exists() else ():
            if line.endswith(b"]"):  # or else it was torn, and so never answered
                self._add(Entry(*json.loads(line)))

    def pay(
        self, vendor: str, reference: str, number: str, kobo: int, service: str
    ) -> Entry | None:
        """Take a payment, even under a reference that was seen before. None if it is refused."""
        fault = self.fault(vendor, number)
        if fault == "refuse":
            return None
        entry = Entry(vendor, reference, number, kobo, service, fault, int(self.now()))
        if fault != "drop":
            with self._lock:
                self._write(entry)
                self._add(entry)
        if fault in ("drop", "lose_paid", "lose_failed"):
            raise Silence
        return entry

    def find(self, vendor: str, reference: str) -> list[Entry]:
        return self._by_reference.get((vendor, reference.casefold()), [])

    def delivered(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.state(self.now()) == "delivered"]

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._by_reference.setdefault((entry.vendor, entry.reference.casefold()), []).append(entry)

    def _write(self, entry: Entry) -> None:
        if self._path:
            with open(self._path, "ab", buffering=0, opener=private) as file:
                file.write(b"\n" + json.dumps(entry).encode())
                flush(file.fileno())
