"""The hash-chained log: append, read, verify.

A line is canonical JSON (sorted keys, ASCII, no spaces, no floats) and a line feed:

    {"hash":H,"prev":P,"record":{...},"seq":N}

H is the hex SHA-256 of that same object without its `hash` member. P is the hash of the line
before, or 64 zeros on line 1. N is the line's number. Verifying needs only the lines.
"""

import argparse
import hashlib
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from storage.folder import LOG_NAME, default_folder

FORMAT = 1
PROGRESS_LINES = 100_000

Record = dict[str, Any]
canonical = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False
).encode


class Head(NamedTuple):
    """A place in the chain. Written as `seq:hash`, it is a receipt."""

    seq: int = 0
    hash: str = "0" * 64

    def __str__(self) -> str:
        return f"{self.seq}:{self.hash}"


class Damaged(Exception):
    """The log does not hold. The message names the first bad line."""


class Lines(Protocol):
    """Where the lines are kept: a file, or a table that several servers share."""

    shared: bool

    def read(self, first: int) -> Iterator[bytes]:
        """The lines from number `first` on."""

    def line(self, seq: int) -> bytes:
        """One line that was read or appended before."""

    def append(self, seq: int, line: bytes) -> None:
        """Take line number `seq`, or raise `storage.HeadMoved` if another writer has."""

    def sync(self, seq: int) -> None:
        """Return once the lines up to `seq` are durable, or raise `storage.Unwritable`."""

    def bookmark(self) -> Record:
        """What `resume` needs to skip the lines so far, bound to their content."""

    def resume(self, bookmark: Record) -> bool:
        """Skip the bookmarked lines, if they are still exactly the same."""

    def close(self) -> None: ...


def seal(head: Head, record: Record) -> tuple[Head, bytes]:
    """The line that puts `record` after `head`, and the new head."""
    seq = head.seq + 1
    members = f'"prev":"{head.hash}","record":{canonical(record)},"seq":{seq}}}'
    digest = hashlib.sha256(f"{{{members}".encode()).hexdigest()
    return Head(seq, digest), f'{{"hash":"{digest}",{members}\n'.encode()


def unseal(line: bytes) -> tuple[Head, Record]:
    """What a line holds, without checking the chain."""
    entry = json.loads(line.decode("ascii"))
    return Head(entry["seq"], entry["hash"]), entry["record"]


def follow(head: Head, lines: Iterable[bytes]) -> Iterator[tuple[Head, Record]]:
    """Each record after `head`, once its line is proved to continue the chain."""
    members_at = len('{"hash":"",') + 64
    for line in lines:
        seq = head.seq + 1
        if not line.endswith(b"\n"):
            raise Damaged(f"line {seq} is torn: it stops before its end")
        digest = hashlib.sha256(b"{" + line[members_at:-1]).hexdigest()
        if not line.startswith(f'{{"hash":"{digest}",'.encode()):
            raise Damaged(f"line {seq} does not match its hash")
        if not line.startswith(f'"prev":"{head.hash}",'.encode(), members_at):
            raise Damaged(f"line {seq} does not follow line {seq - 1}")
        try:
            head, record = unseal(line)
        except (ValueError, LookupError, RecursionError):
            raise Damaged(f"line {seq} is not a record") from None
        if head.seq != seq or not isinstance(record, dict):
            raise Damaged(f"line {seq} is not record {seq}")
        if seq == 1 and record.get("format") != FORMAT:
            raise Damaged(f"line 1 names format {record.get('format')}; this Remit reads {FORMAT}")
        yield head, record


def verify(lines: Iterable[bytes], receipts: Iterable[Head] = ()) -> Iterator[Head]:
    """Walk the whole chain, yielding each head. Receipts catch a cut tail or a full rewrite."""
    awaited = sorted(receipts, reverse=True)
    head = Head()
    for head, _ in follow(Head(), lines):
        while awaited and awaited[-1].seq == head.seq:
            if awaited.pop() != head:
                raise Damaged(f"line {head.seq} is not the line that the receipt was given for")
        yield head
    if awaited:
        raise Damaged(f"line {awaited[-1].seq} is missing: the log ends at line {head.seq}")
    if not head.seq:
        raise Damaged("line 1 is missing: the log is empty")


def receipt(text: str) -> Head:
    seq, _, digest = text.strip().lower().partition(":")
    if int(seq) < 1 or len(bytes.fromhex(digest)) != 32:
        raise ValueError(text)
    return Head(int(seq), digest)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Check Remit's log. No server is needed.")
    commands = parser.add_subparsers(required=True, dest="command")
    check = commands.add_parser("verify", help="exit 0 if the log holds, else name the bad line")
    check.add_argument("--data", type=Path, default=default_folder(), help="the data folder")
    check.add_argument(
        "--receipt", type=receipt, action="append", default=[], help="SEQUENCE:HASH of a write"
    )
    options = parser.parse_args(arguments)
    try:
        with (options.data / LOG_NAME).open("rb") as lines:
            for head in verify(lines, options.receipt):
                if head.seq % PROGRESS_LINES == 0:
                    print(f"{head.seq:,} records checked", file=sys.stderr)
    except (Damaged, OSError) as error:
        print(f"The log does not hold: {error}")
        return 1
    print(f"The log holds: {head.seq:,} records, head {head}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
