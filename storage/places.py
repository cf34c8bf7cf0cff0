"""The two places where a Remit's records can live: its data folder, or a table and a bucket."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from storage import Lines
from storage.aws import Service
from storage.bucket import BucketShelf
from storage.dynamo import DynamoLines, Heartbeats
from storage.folder import LOG_NAME, claim
from storage.items import FolderShelf, Shelf
from storage.logfile import LogFile


@dataclass(frozen=True)
class Shared:
    """The `[storage]` section of the settings file."""

    table: str
    bucket: str
    region: str | None = None
    takeover_seconds: int = 30  # of silence, before a server is taken for dead


class Place(NamedTuple):
    lines: Lines
    items: Shelf
    beat: Callable[[str], None] = lambda server: None
    has_died: Callable[[str], bool] = lambda server: True  # a folder has one server at a time


@contextlib.contextmanager
def in_folder(data: Path) -> Iterator[Place]:
    with claim(data), contextlib.closing(LogFile(data / LOG_NAME)) as lines:
        yield Place(lines, FolderShelf(data / "private"))


@contextlib.contextmanager
def in_aws(shared: Shared) -> Iterator[Place]:
    dynamo = Service("dynamodb", shared.region)
    hearts = Heartbeats(dynamo, shared.table, shared.takeover_seconds)
    items = BucketShelf(Service("s3", shared.region), shared.bucket, "private/")
    with contextlib.closing(DynamoLines(dynamo, shared.table)) as lines:

        def beat(server: str) -> None:
            if not lines.failure:
                hearts.beat(server)

        yield Place(lines, items, beat, hearts.has_died)
