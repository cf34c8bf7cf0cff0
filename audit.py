"""The hash-chained log: append, read, verify.

A line is canonical JSON (sorted keys, ASCII, no spaces, no floats) and a line feed:

    {"hash":H,"prev":P,"record":{...},"seq":N}

H is the hex SHA-256 of that same object without its `hash` member. P is the hash of the line
before, or 64 zeros on line 1. N is the line's number. Verifying needs only the lines.
"""

import argparse
import contextlib
import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from storage import HeadMoved, InUse, Unwritable
from storage.aws import Service
from storage.bucket import BucketShelf
from storage.dynamo import DynamoLines
from storage.folder import LOG_NAME, default_folder
from storage.items import DIGEST
from storage.logfile import whole_lines
from storage.places import Place, Shared, in_aws, in_folder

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


def follow(head: Head, lines: Iterable[bytes]) -> Iterator[tuple[Head, bytes]]:
    """Each line after `head`, once its bytes are proved to continue the chain."""
    members_at = len('{"hash":"",') + 64
    for line in lines:
        seq = head.seq + 1
        if not line.endswith(b"\n"):
            raise Damaged(f"line {seq} is torn: it stops before its end")
        digest = hashlib.sha256(b"{" + line[members_at:-1]).hexdigest()
        if not line.startswith(f'{{"hash":"{digest}",'.encode()):
            raise Damaged(f"line {seq} does not match its hash")
        follows = line.startswith(f'"prev":"{head.hash}","record":{{'.encode(), members_at)
        if not (follows and line.endswith(b'},"seq":%d}\n' % seq)):
            raise Damaged(f"line {seq} does not follow line {seq - 1}")
        if seq == 1 and (named := record_in(seq, line).get("format")) != FORMAT:
            raise Damaged(f"line 1 names format {named}; this Remit reads {FORMAT}")
        head = Head(seq, digest)
        yield head, line


def record_in(seq: int, line: bytes) -> Record:
    try:
        return unseal(line)[1]
    except (ValueError, RecursionError):
        raise Damaged(f"line {seq} is not JSON") from None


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


def copy(source: Place, target: Place) -> Head:
    """Carry a log and its private items to another place, hashes unchanged. It can be run again."""
    heads = verify(target.lines.read(1)) if any(target.lines.read(1)) else ()
    there = max(heads, default=Head())
    head = max(verify(source.lines.read(1), [there] if there.seq else []))
    for name in filter(DIGEST.fullmatch, source.items.names()):
        if (content := source.items.read(name)) is not None:
            target.items.write(name, content)
    for seq, line in zip(range(there.seq + 1, head.seq + 1), source.lines.read(there.seq + 1)):  # noqa: B905
        target.lines.append(seq, line)
        if seq % PROGRESS_LINES == 0 or seq == head.seq:
            target.lines.sync(seq)
    return head


def command_line() -> argparse.ArgumentParser:
    where = argparse.ArgumentParser(add_help=False)
    where.add_argument("--data", type=Path, default=default_folder(), help="the data folder")
    where.add_argument("--table", help="the DynamoDB table, if the log is there")
    where.add_argument("--region", help="the AWS region")
    parser = argparse.ArgumentParser(description="Check or move Remit's log. No server is needed.")
    commands = parser.add_subparsers(required=True, dest="command")

    def command(name: str, words: str) -> Callable[..., object]:
        return commands.add_parser(
            name, parents=[where], help=words, description=words
        ).add_argument

    option = command("verify", "exit 0 if the log holds, else 1 and the first bad line")
    option("--receipt", type=receipt, action="append", default=[], help="a write's SEQUENCE:HASH")
    option("--witness", metavar="BUCKET", help="also check every head published to this bucket")
    option = command("publish", "verify the log, then put its head in S3 as an outside witness")
    option("--witness", metavar="BUCKET", required=True)
    option = command("copy", "copy the log and private items between a folder and AWS")
    option("--to", choices=("aws", "folder"), required=True)
    option("--bucket", required=True, help="the S3 bucket of the private items")
    parser.set_defaults(receipt=[])
    return parser


def run(options: argparse.Namespace) -> str:
    if options.command == "copy":
        shared = Shared(options.table or "", options.bucket, options.region)
        with in_folder(options.data) as folder, in_aws(shared) as aws:
            head = copy(folder, aws) if options.to == "aws" else copy(aws, folder)
        return f"Copied: {head.seq:,} records, head {head}"
    witness, receipts = None, options.receipt
    if options.witness:
        witness = BucketShelf(Service("s3", options.region), options.witness, "heads/")
        receipts = [*receipts, *map(receipt, witness.names())]
    with contextlib.ExitStack() as stack:
        if options.table:
            lines = DynamoLines(Service("dynamodb", options.region), options.table).read(1)
        else:
            lines = whole_lines(stack.enter_context((options.data / LOG_NAME).open("rb")))
        for head in verify(lines, receipts):
            if head.seq % PROGRESS_LINES == 0:
                print(f"{head.seq:,} records checked", file=sys.stderr)
    if witness and options.command == "publish":
        witness.write(str(head), b"")
    return f"The log holds: {head.seq:,} records, head {head}"


def main(arguments: list[str] | None = None) -> int:
    try:
        print(run(command_line().parse_args(arguments)))
    except Damaged as error:
        print(f"The log does not hold: {error}")
    except (OSError, InUse, Unwritable, HeadMoved) as error:
        print(f"That cannot be done: {error}", file=sys.stderr)
    else:
        return 0
    return 1


if __name__ == "__main__":
    sys.exit(main())
