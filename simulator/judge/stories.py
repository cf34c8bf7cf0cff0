"""What the judge remembers of an operation, and how it objects."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

Record = dict[str, Any]
DAY_SECONDS, REPEAT_SECONDS = 86_400, 600
# By kind: the statuses that are still to settle, and those in which the amount is spent.
OPEN = {
    "payment": ("pending", "sending", "unknown"),
    "accrual": ("pending",),
    "errand": ("draft", "calling", "waiting", "voicemail"),
    "mandate": ("pending",),
    "offer": ("pending", "agreed"),
    "disclosure": ("pending",),
}
SPENT = {
    "payment": ("succeeded",),
    "accrual": ("posted", "exported"),
    "offer": ("spoken", "partly_spoken", "unknown"),
}


class Broken(BaseException):
    """A promise is broken. It is no `Exception`, so the product cannot swallow it."""


@dataclass(eq=False)
class Story:
    """One operation as the disk tells it."""

    first: Record
    status: str
    spent_at: int | None = None
    accepted_by: list[str] = field(default_factory=list)
    attempts: list[tuple[str, str]] = field(default_factory=list)  # vendor and reference

    def __getitem__(self, name: str) -> Any:
        return self.first[name]

    def __str__(self) -> str:
        return f"{self['id']} ({self.status})"

    @property
    def is_open(self) -> bool:
        return self.status in OPEN[self["kind"]]

    @property
    def is_spent(self) -> bool:
        return self.status in SPENT.get(self["kind"], ())

    def counts(self, since: int = 0) -> bool:
        return self.is_open or (self.is_spent and (self.spent_at or 0) > since)


def require(holds: object, promise: str, about: object = "") -> None:
    if not holds:
        raise Broken(f"{promise}: {about}" if about else promise)


def require_no_twin(story: Story, to_the_same_party: Iterable[Story], latest: int) -> None:
    """Of those that are spent, the last is the most recent, whatever a clock set back says."""
    if story.status == "new" and "repeat_of" not in story.first:
        names = ("person", "minor", "terms")
        same = [each for each in to_the_same_party if all(each[n] == story[n] for n in names)]
        twins = [each for each in same if each.is_open] + [e for e in same if e.is_spent][-1:]
        recent = any(twin.counts(latest - REPEAT_SECONDS) for twin in twins)
        require(not recent, "A repeated request is the same request", story)


def total(stories: Iterable[Story]) -> int:
    return sum(story["minor"] for story in stories)


def passed(story: Story, totals: Mapping[str, int], limits: Mapping[str, int]) -> list[str]:
    """The limits that are on, and that this story would take a running total past."""
    return [id for id in totals if id in limits and totals[id] + story["minor"] > limits[id]]


def by_agent(record: Record) -> bool:
    """An assistant, or Remit itself on a call."""
    return bool(record["credential"].startswith(("agent", "call")))
