"""The log's lines in a DynamoDB table, so that several servers share one chain.

An item is a line. Its key is (`chain` = "log", `seq`), and it is put only if that key is free: the
line names the hash before it, so winning the key means that it was decided on the latest head.
Every read is strongly consistent. The same table holds each server's heartbeat.
"""

import hashlib
import logging
import os
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from storage import HeadMoved, Unwritable
from storage.aws import AwsError, Service

LINE_BYTES_MAX = 399_000  # an item holds 400 KB, names and keys included
HEARTBEAT_SECONDS = 2


class DynamoLines:
    shared = True

    def __init__(self, dynamo: Service, table: str) -> None:
        self._dynamo, self._table = dynamo, table
        self.failure = ""
        self._line = lru_cache(maxsize=4096)(self._stored_line)

    def read(self, first: int) -> Iterator[bytes]:
        seq, doubted = first, 0
        while True:
            page = self._page(seq)
            more = "LastEvaluatedKey" in page  # a page ends at 1 MB
            for item in page["Items"]:
                if int(item["seq"]["N"]) != seq and doubted != seq:
                    # A query can pass a key just before it is put. A gap seen twice is damage.
                    doubted, more = seq, True
                    break
                seq = int(item["seq"]["N"]) + 1
                yield item["line"]["B"]
            if not more:
                return

    def line(self, seq: int) -> bytes:
        return self._line(seq)

    def append(self, seq: int, line: bytes) -> None:
        if self.failure or len(line) > LINE_BYTES_MAX:
            raise Unwritable(self.failure or f"a record is over {LINE_BYTES_MAX:,} bytes")
        attempt = {"S": os.urandom(8).hex()}
        try:
            self._dynamo(
                "put_item",
                TableName=self._table,
                Item={**_key("log", seq), "line": {"B": line}, "attempt": attempt},
                # boto3 sends again when a reply is lost, and then finds this very attempt there.
                ConditionExpression="attribute_not_exists(#seq) OR #attempt = :attempt",
                ExpressionAttributeNames={"#seq": "seq", "#attempt": "attempt"},
                ExpressionAttributeValues={":attempt": attempt},
            )
        except AwsError as error:
            if error.code == "ConditionalCheckFailedException":
                raise HeadMoved from None
            # The line may yet land, with nobody to act on it. This server stops writing and its
            # heart stops, so another takes over whatever it began.
            self.failure = f"the log cannot be written ({error}); fix that and restart"
            logging.getLogger("remit").error("Writes have stopped: %s", self.failure)
            raise Unwritable(self.failure) from None

    def sync(self, seq: int) -> None:
        """A put that succeeded is durable already."""

    def bookmark(self, seq: int) -> dict[str, Any]:
        return {"seq": seq, "last": hashlib.sha256(self.line(seq)).hexdigest()}

    def resume(self, bookmark: dict[str, Any]) -> bool:
        return "last" in bookmark and self.bookmark(bookmark["seq"]) == bookmark

    def close(self) -> None:
        self.failure = "Remit is stopping"

    def _page(self, first: int) -> dict[str, Any]:
        return self._dynamo(
            "query",
            TableName=self._table,
            KeyConditionExpression="#chain = :log AND #seq >= :first",
            ExpressionAttributeNames={"#chain": "chain", "#seq": "seq"},
            ExpressionAttributeValues={":log": {"S": "log"}, ":first": {"N": str(first)}},
            ConsistentRead=True,
        )

    def _stored_line(self, seq: int) -> bytes:
        return bytes(_get(self._dynamo, self._table, "log", seq).get("line", {}).get("B", b""))


class Heartbeats:
    """Which servers are alive. One that wakes after being taken for dead sends nothing again."""

    def __init__(
        self, dynamo: Service, table: str, silence: int, clock: Callable[[], float] = time.time
    ) -> None:
        self._dynamo, self._table, self._silence, self._clock = dynamo, table, silence, clock
        self._beaten_at = 0.0

    def beat(self, server: str) -> None:
        now = self._clock()
        if abs(now - self._beaten_at) >= HEARTBEAT_SECONDS:
            item = {**_key("servers", int(server, 16)), "at": {"N": str(int(now))}}
            self._dynamo("put_item", TableName=self._table, Item=item)
            self._beaten_at = now

    def has_died(self, server: str) -> bool:
        item = _get(self._dynamo, self._table, "servers", int(server, 16))
        return not item or self._clock() - int(item["at"]["N"]) > self._silence


def _key(chain: str, seq: int) -> dict[str, Any]:
    return {"chain": {"S": chain}, "seq": {"N": str(seq)}}


def _get(dynamo: Service, table: str, chain: str, seq: int) -> Any:
    reply = dynamo("get_item", TableName=table, Key=_key(chain, seq), ConsistentRead=True)
    return reply.get("Item", {})
