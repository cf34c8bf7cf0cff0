"""The log's lines in one file. Writers that wait together share one fsync."""

import contextlib
import hashlib
import logging
import os
import threading
import time
from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from storage import Unwritable
from storage.folder import flush, flush_names, private, write_whole

CHUNK_BYTES = 1 << 20

log = logging.getLogger("remit")


class LogFile:
    """`storage.Lines` on a local disk. The caller has claimed the folder, and appends in turn."""

    shared = False

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = open(path, "a+b", buffering=0, opener=private)  # noqa: SIM115
        self._reader = open(path, "rb", buffering=0)  # noqa: SIM115
        self._reading, self._writing = threading.Lock(), threading.Lock()
        self._turn = threading.Lock()  # guards the batch, and both queues of sleepers
        self._in_batch = threading.Condition(self._turn)
        self._in_next = threading.Condition(self._turn)
        self._ends = array("Q", [0])  # where each durable line ends; line 0 is empty
        self._digest = hashlib.sha256()  # of the durable lines
        self._waiting: dict[int, bytes] = {}
        self._batch: dict[int, bytes] = {}  # those of them that are being written
        self.failure = ""
        # What a killed writer left in the page cache is about to be believed.
        flush(self._file.fileno())
        flush_names(path.parent)

    def read(self, first: int) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            file.seek(self._ends[first - 1])
            for seq, line in enumerate(file, first):
                if seq == len(self._ends):
                    if self.failure:
                        return
                    # A whole record and one other byte is an edited line feed, which is damage.
                    if not line.endswith(b"\n") and not line[:-1].endswith(b'"seq":%d}' % seq):
                        return self._set_aside(seq, line)
                    self._ends.append(self._ends[-1] + len(line))
                    self._digest.update(line)
                yield line

    def line(self, seq: int) -> bytes:
        if waiting := self._waiting.get(seq):
            return waiting
        with self._reading:
            self._reader.seek(self._ends[seq - 1])
            return self._reader.read(self._ends[seq] - self._ends[seq - 1])

    def append(self, seq: int, line: bytes) -> None:
        if self.failure:
            raise Unwritable(self.failure)
        self._waiting[seq] = line

    def sync(self, seq: int) -> None:
        """Whoever finds the disk idle writes for everyone. The rest sleep through it."""
        while seq >= len(self._ends):
            with self._turn:
                while self._batch and seq >= len(self._ends):
                    (self._in_batch if seq in self._batch else self._in_next).wait()
                if seq < len(self._ends):
                    return
                if self.failure:
                    self._in_next.notify_all()
                    raise Unwritable(self.failure)
                self._batch = self._waiting.copy()
                self._in_batch, self._in_next = self._in_next, self._in_batch
            try:
                with self._writing:
                    self._write_batch()
            finally:
                with self._turn:
                    self._batch = {}
                    self._in_batch.notify_all()
                    self._in_next.notify()  # just one, to write for the others

    def bookmark(self, seq: int) -> dict[str, Any]:
        with self._writing:
            return {"sha256": self._digest.hexdigest(), "ends": b64encode(self._ends).decode()}

    def resume(self, bookmark: dict[str, Any]) -> bool:
        if "ends" not in bookmark:
            return False
        ends, digest = array("Q", b64decode(bookmark["ends"])), hashlib.sha256()
        with self._path.open("rb") as file:
            while chunk := file.read(min(CHUNK_BYTES, ends[-1] - file.tell())):
                digest.update(chunk)
        if digest.hexdigest() != bookmark["sha256"]:
            return False
        if len(ends) > len(self._ends):
            self._ends, self._digest = ends, digest
        return True

    def close(self) -> None:
        with self._writing, self._reading:
            self.failure = "Remit is stopping"
            self._file.close()
            self._reader.close()

    def _write_batch(self) -> None:
        if self.failure:
            return
        content = b"".join(self._batch.values())
        try:
            self._write(content)
        except OSError as error:
            # After a failed fsync the kernel may have dropped the pages, and a later fsync would
            # succeed without them. The only safe course is to write no more.
            self.failure = f"the log cannot be written ({error.strerror}); fix that and restart"
            log.error("Writes have stopped: %s", self.failure)
            with contextlib.suppress(OSError):
                self._file.truncate(self._ends[-1])
            return
        self._digest.update(content)
        for seq, line in self._batch.items():
            self._ends.append(self._ends[-1] + len(line))
            del self._waiting[seq]

    def _write(self, content: bytes) -> None:
        while content:
            content = content[os.write(self._file.fileno(), content) :]
        flush(self._file.fileno())

    def _set_aside(self, seq: int, torn: bytes) -> None:
        """A line with no end was never synced, so it was never answered or acted on."""
        aside = self._path.with_name(f"torn-{seq}-{hashlib.sha256(torn).hexdigest()[:8]}.txt")
        write_whole(aside, torn)
        self._file.truncate(self._ends[-1])
        flush(self._file.fileno())
        log.warning("Line %d of the log was torn by a crash. It is set aside in %s", seq, aside)


def whole_lines(file: BinaryIO) -> Iterator[bytes]:
    """A log's lines, for a reader beside a running server: one being written gets time to end."""
    for line in file:
        if not line.endswith(b"\n"):
            time.sleep(0.1)
            line += file.readline()
        yield line
