"""The private store, for what is too bulky for the log or must be erasable.

An item is known by the SHA-256 of a random salt and its content. The log holds only that digest,
which proves the item while it exists and tells nothing once the item and its salt are erased.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

from storage import Unwritable
from storage.folder import flush_names, write_whole

SALT_BYTES = 16
DIGEST = re.compile(r"[0-9a-f]{64}")


class Shelf(Protocol):
    """Named bytes: a folder, or a bucket that several servers share. Failures are `OSError`."""

    def write(self, name: str, content: bytes) -> None: ...

    def read(self, name: str) -> bytes | None: ...

    def delete(self, name: str) -> None: ...

    def names(self) -> Iterable[str]: ...


class FolderShelf:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self._folder = folder

    def write(self, name: str, content: bytes) -> None:
        write_whole(self._folder / name, content)

    def read(self, name: str) -> bytes | None:
        try:
            return (self._folder / name).read_bytes()
        except FileNotFoundError:
            return None

    def delete(self, name: str) -> None:
        (self._folder / name).unlink(missing_ok=True)
        flush_names(self._folder)

    def names(self) -> Iterable[str]:
        return (path.name for path in self._folder.iterdir())


class Items:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def put(self, content: bytes) -> str:
        """Keep `content` durably and return its digest."""
        salted = os.urandom(SALT_BYTES) + content
        digest = hashlib.sha256(salted).hexdigest()
        try:
            self._shelf.write(digest, salted)
        except OSError as error:
            raise Unwritable(f"the private store cannot be written ({error.strerror})") from error
        return digest

    def get(self, digest: str) -> bytes | None:
        """The item, or None if it was erased or no longer matches its digest."""
        salted = self._shelf.read(digest) if DIGEST.fullmatch(digest) else None
        if salted is None or hashlib.sha256(salted).hexdigest() != digest:
            return None
        return salted[SALT_BYTES:]

    def put_json(self, value: object) -> str:
        return self.put(json.dumps(value).encode())

    def get_json(self, digest: str) -> Any:
        content = self.get(digest)
        return None if content is None else json.loads(content)

    def delete(self, digest: str) -> None:
        if DIGEST.fullmatch(digest):
            self._shelf.delete(digest)
