"""A disk that fills, fails to sync, tears writes and loses whatever was not synced."""

import contextlib
import errno
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from types import SimpleNamespace
from unittest.mock import patch

# Asked before each step of I/O whether that step fails. It may raise `Crash` instead.
Fails = Callable[[str], bool]


class Crash(BaseException):
    """The power is gone. Nothing that catches an `Exception` can survive it."""


class Disk:
    """Lies under the real `LogFile`, whose file is real but never really synced."""

    def __init__(
        self, path: Path, chance: Random, fails: Fails, on_durable: Callable[[bytes], None]
    ) -> None:
        self.path, self._chance, self._fails, self._on_durable = path, chance, fails, on_durable
        self._synced = 0  # bytes
        self._told = 0  # bytes of whole lines that `on_durable` was given

    @contextlib.contextmanager
    def mounted(self) -> Iterator[None]:
        with (
            patch("storage.logfile.os", SimpleNamespace(write=self._write)),
            patch("storage.logfile.flush", self._sync),
            patch("storage.logfile.flush_names", lambda folder: None),
            patch("storage.logfile.write_whole", lambda path, content: None),
            patch("storage.items.os", SimpleNamespace(urandom=self._chance.randbytes)),
        ):
            yield

    def lose_power(self) -> None:
        """Any part of what was written and not synced may have reached the disk."""
        size = self.path.stat().st_size
        os.truncate(self.path, self._chance.randint(min(self._synced, size), size))

    def _write(self, descriptor: int, content: bytes) -> int:
        if self._fails("full disk"):
            raise OSError(errno.ENOSPC, "No space left on device")
        short = self._chance.random() < 0.05
        return os.write(descriptor, content[: len(content) // 2 + 1] if short else content)

    def _sync(self, descriptor: int) -> None:
        if self._fails("failed fsync"):
            raise OSError(errno.EIO, "Input/output error")
        with self.path.open("rb") as file:
            file.seek(self._told)
            for line in file:
                if line.endswith(b"\n"):
                    self._told += len(line)
                    self._on_durable(line)
            self._synced = file.tell()
        self._fails("")  # the power can also go just after a sync


class Shelf(dict[str, bytes]):
    """A `storage.items.Shelf` in memory."""

    def __init__(self, fails: Fails) -> None:
        self._fails = fails

    def write(self, name: str, content: bytes) -> None:
        if self._fails("full store"):
            raise OSError(errno.ENOSPC, "No space left on device")
        self[name] = content

    def read(self, name: str) -> bytes | None:
        return self.get(name)

    def names(self) -> list[str]:
        return list(self)

    def delete(self, name: str) -> None:
        self._fails("")
        self.pop(name, None)
