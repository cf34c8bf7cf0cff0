"""Where bytes are kept: the log's lines and the private items. Knows nothing of their meaning."""

from collections.abc import Iterator
from typing import Any, Protocol


class HeadMoved(Exception):
    """Another server appended first. Catch up and decide again."""


class Unwritable(Exception):
    """A write could not be made durable, so nothing may act on it."""


class InUse(Exception):
    """Another process holds the data folder."""


class Lines(Protocol):
    """Where the lines are kept: a file, or a table that several servers share."""

    shared: bool
    failure: str  # why writes have stopped, once they have

    def read(self, first: int) -> Iterator[bytes]:
        """The lines from number `first` on."""

    def line(self, seq: int) -> bytes:
        """One line that was read or appended before."""

    def append(self, seq: int, line: bytes) -> None:
        """Take line number `seq`, or raise `HeadMoved` if another writer has."""

    def sync(self, seq: int) -> None:
        """Return once the lines up to `seq` are durable, or raise `Unwritable`."""

    def bookmark(self, seq: int) -> dict[str, Any]:
        """What lets `resume` skip the lines up to the latest, `seq`, bound to their content."""

    def resume(self, bookmark: dict[str, Any]) -> bool:
        """Skip the bookmarked lines, if they are still exactly the same."""

    def close(self) -> None: ...
