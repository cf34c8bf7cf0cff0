"""Finds the operation that a request repeats: one with the same terms, open or just kept."""

from array import array
from base64 import b64decode, b64encode
from collections.abc import Callable
from typing import Any

from gate.operations import Operation

REPEAT_SECONDS = 600


class Twins:
    def __init__(self, starting_at: Callable[[int], Operation]) -> None:
        self._starting_at = starting_at
        self.open: dict[str, dict[int, None]] = {}  # where each starts in the log, by digest
        # Kept operations by short digest, in two generations: the older is dropped whole.
        # Under an operation's own number is the twin that it displaced, in case it is undone.
        self._kept: list[dict[int, int]] = [{}, {}]
        self._turned_at = 0

    def candidates(self, digest: str) -> list[int]:
        """Where the possible twins start in the log, oldest first."""
        kept = self._under(int(digest[:15], 16))
        while kept and self._starting_at(kept).phase != "kept":
            kept = self._under(kept)
        found = list(self.open.get(digest, ()))
        return sorted([*found, kept]) if kept else found

    def update(self, seq: int, before: Operation | None, after: Operation) -> None:
        if after.phase == "open":
            self.open.setdefault(after.digest, {})[seq] = None
        elif before and before.phase == "open":
            del self.open[after.digest][seq]
            if not self.open[after.digest]:
                del self.open[after.digest]
        if after.phase == "kept" and not (before and before.kept_at):
            if after.moved_at >= self._turned_at + REPEAT_SECONDS:
                self._kept, self._turned_at = [{}, self._kept[0]], after.moved_at
            short = int(after.digest[:15], 16)
            if displaced := self._under(short):
                self._kept[0][seq] = displaced
            self._kept[0][short] = seq

    def _under(self, key: int) -> int | None:
        return self._kept[0].get(key) or self._kept[1].get(key)

    def save(self) -> list[Any]:
        """Open operations are left out: restoring them passes them through `update`."""
        return [self._turned_at, [[pack(kept), pack(kept.values())] for kept in self._kept]]

    def restore(self, saved: list[Any]) -> None:
        self._turned_at = saved[0]
        self._kept = [dict(zip(unpack(k), unpack(v), strict=True)) for k, v in saved[1]]


def pack(numbers: Any) -> str:
    return b64encode(array("Q", numbers)).decode()


def unpack(text: str) -> "array[int]":
    return array("Q", b64decode(text))
