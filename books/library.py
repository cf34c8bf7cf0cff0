"""The current books: the files imported so far, kept in the private store and logged by digest.

The books are read again from those files at each start, so they hold nothing that the log does
not account for. An import is proved whole before any of it is kept.
"""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypedDict

from books.ledger import Ledger, Source
from books.reading import File, Options, Read, Unreadable, files_at, read_imports
from gate.callers import SERVER, Caller
from gate.road import Gate
from protocol.catalog import ToolError

FILES = "books.files"  # by the SHA-256 of each file's content
IMPORTS = "books.imports"  # `count`, and `start`: the files that the server was last started with
LEFT_OUT = "{0} is left out of the books. {1} Import a new {0} to replace it."


class Kept(TypedDict):
    name: str
    item: str
    turn: int  # which import brought it
    spent: bool  # newer files cover all of it, so it is no longer read


class Imported(NamedTuple):
    sources: Sequence[Source]
    new: bool
    waiting: Sequence[str]  # what the books still need
    receipt: str


def has_books(gate: Gate) -> bool:
    return bool(gate.log.entry(IMPORTS, "count"))


class Library:
    """With `samples`, and until real files arrive, the books are the demo's."""

    def __init__(
        self, gate: Gate, samples: Sequence[Path] = (), options: Options | None = None
    ) -> None:
        self._gate, self._samples, self._options = gate, samples, options or Options()
        self._held: tuple[int, Read] | None = None
        self._loading, self._adding = threading.Lock(), threading.Lock()

    @property
    def demo(self) -> bool:
        return bool(self._samples) and not has_books(self._gate)

    def ledger(self) -> Ledger:
        return self._current().ledger

    def checklist(self) -> File | None:
        return self._current().checklist

    def add(self, by: Caller, files: Sequence[File]) -> Imported:
        """Import the files, all or none. Starting again with the same files changes nothing."""
        given = {hashlib.sha256(file.content).hexdigest(): file for file in files}
        log = self._gate.log
        with self._adding:
            count, kept = self._count(), log.table(FILES)
            started = log.entry(IMPORTS, "start") or []
            latest = [digest for digest, one in kept.items() if one["turn"] == count]
            stored, lost = self._stored({d: one for d, one in kept.items() if not one["spent"]})
            known = set(started if by == SERVER else latest) - lost.keys()
            fresh = {digest: file for digest, file in given.items() if digest not in known}
            if not fresh and not lost:
                return self._outcome(self._current(), files, False, [], str(log.state.head))
            earlier = {digest: file for digest, file in stored.items() if digest not in fresh}
            read = self._read(_in_turn(earlier, kept), list(fresh.values()))
            entries: dict[str, Kept | None] = dict.fromkeys(lost)
            for digest in (digest for digest, file in earlier.items() if file in read.spent):
                entries[digest] = kept[digest] | {"spent": True}
            for digest, file in fresh.items():
                item = (
                    kept[digest]["item"] if digest in stored else self._gate.items.put(file.content)
                )
                entries[digest] = Kept(
                    name=file.name, item=item, turn=count + 1, spent=file in read.spent
                )
            receipt = log.write(lambda: self._record(by, count, entries, list(given), read))
        gone = [one["name"] for digest, one in lost.items() if digest not in fresh]
        return self._outcome(read, files, True, gone, receipt)

    def _record(
        self,
        by: Caller,
        count: int,
        entries: Mapping[str, Kept | None],
        given: list[str],
        read: Read,
    ) -> str:
        log = self._gate.log
        if self._count() != count:
            raise ToolError("Another import finished first, so this one was not kept. Try again.")
        if desk := self._gate.desks.get("books"):  # no real accrual may meet the demo's rules
            self._gate.rules.declare(desk._replace(demo=False))
        for digest, entry in entries.items():
            event = (
                "imported" if entry and entry["turn"] > count else "replaced" if entry else "lost"
            )
            log.note(by, f"file.{event}", FILES, digest, entry)
        if by == SERVER:
            log.note(by, "files.named", IMPORTS, "start", given)
        receipt = log.note(by, "books.imported", IMPORTS, "count", count + 1)
        self._held = count + 1, read
        return receipt

    def _outcome(
        self, read: Read, files: Sequence[File], new: bool, gone: Sequence[str], receipt: str
    ) -> Imported:
        waiting = [f"The stored copy of {name} is gone. Import it again." for name in gone]
        if not read.ledger.months:
            waiting.append("There is no ledger yet. Add a general ledger or a journal.")
        sources = [source for file in files for source in read.sources.get(file, ())]
        return Imported(sources, new, waiting, receipt)

    def _count(self) -> int:
        return int(self._gate.log.entry(IMPORTS, "count") or 0)

    def _current(self) -> Read:
        held = self._held
        if held and held[0] == self._count():
            return held[1]
        with self._loading:
            count = self._count()
            if not (held := self._held) or held[0] != count:
                held = self._held = count, self._load(count)
            return held[1]

    def _load(self, count: int) -> Read:
        if not count:
            return read_imports([files_at(self._samples)], Options())
        kept = {d: one for d, one in self._gate.log.table(FILES).items() if not one["spent"]}
        stored, lost = self._stored(kept)
        if lost:
            names = ", ".join(one["name"] for one in lost.values())
            raise ToolError(f"The stored copy of {names} is gone or damaged. Import it again.")
        return self._read(_in_turn(stored, kept), [])

    def _read(self, earlier: list[list[File]], fresh: list[File]) -> Read:
        """A fresh file that cannot be read is refused. A stored one, which a newer reader or
        another setting may refuse, is left out of the books, and they say so."""
        try:
            return read_imports([*earlier, fresh], self._options)
        except Unreadable:
            readable, causes = _readable(earlier, self._options)
            if not causes:
                raise
        read = read_imports([*readable, fresh], self._options)
        replaced = {file.name for file in fresh}
        gone = {file for file in causes if file.name in replaced}
        left_out = [LEFT_OUT.format(f.name, why) for f, why in causes.items() if f not in gone]
        ledger = replace(
            read.ledger, left_out=left_out, warnings=[*left_out, *read.ledger.warnings]
        )
        return read._replace(ledger=ledger, spent=read.spent | gone)

    def _stored(self, kept: Mapping[str, Kept]) -> tuple[dict[str, File], dict[str, Kept]]:
        """The files that the private store still has, and the entries of those it has not."""
        contents = {digest: self._gate.items.get(one["item"]) for digest, one in kept.items()}
        stored = {d: File(kept[d]["name"], c) for d, c in contents.items() if c is not None}
        return stored, {digest: one for digest, one in kept.items() if digest not in stored}


def _in_turn(files: Mapping[str, File], kept: Mapping[str, Kept]) -> list[list[File]]:
    turns = defaultdict(list)
    for digest, file in files.items():
        turns[kept[digest]["turn"]].append(file)
    return [turns[turn] for turn in sorted(turns)]


def _readable(
    turns: list[list[File]], options: Options
) -> tuple[list[list[File]], dict[File, str]]:
    """The files that can be read together, and why each other cannot. Newer ones come first."""
    readable: list[list[File]] = [[] for _ in turns]
    causes: dict[File, str] = {}

    def admit(group: list[tuple[int, File]]) -> None:
        """Halving finds a bad file among many in a few readings."""
        tried = [
            [file for turn, file in group if turn == at] + files
            for at, files in enumerate(readable)
        ]
        try:
            read_imports(tried, options)
            readable[:] = tried
        except Unreadable as error:
            if len(group) == 1:
                causes[group[0][1]] = str(error)
            else:
                admit(group[len(group) // 2 :])
                admit(group[: len(group) // 2])

    waiting = [(at, file) for at, files in enumerate(turns) for file in files]
    while waiting:  # a file may need another, such as its account list, so it is tried again
        causes.clear()
        admit(waiting)
        failed = [(at, file) for at, file in waiting if file in causes]
        waiting = failed if len(failed) < len(waiting) else []
    return readable, causes
