"""From files to proved books."""

import contextlib
import datetime
import gc
from collections import Counter
from collections.abc import Iterator, Sequence

from books import checklist_file
from books.reading import CURRENCY_ASSUMED, Options, Read
from books.reading.extract import Extract
from books.reading.merge import Merge
from books.reading.recognise import extracts
from books.reading.table import File

FREEZE_OBJECTS_MIN = 50_000


def read_all(imports: Sequence[Sequence[File]], options: Options) -> Read:
    """The books after these imports, the oldest first. Within one, order does not matter."""
    with _collector_paused():
        read = {file: _read(file, options) for files in imports for file in files}
        currency = options.currency or _main_currency([e for own in read.values() for e in own])
        if currency != options.assumed:  # files that name none are in it
            for file, own in read.items():
                if not all(extract.currency == currency for extract in own):
                    read[file] = _read(file, options._replace(currency=currency))
        ordered: dict[Extract, None] = {}
        for files in imports:
            for extract in sorted((e for file in files for e in read[file]), key=_age):
                ordered.pop(extract, None)
                ordered[extract] = None
        merge = Merge(list(ordered), currency)
        merge.ledger.change  # noqa: B018 (built now, so that no question waits for it)
    lists = [f for files in imports for f in files if _has_checklist(read[f])]
    sources = {file: [extract.source for extract in own] for file, own in read.items()}
    replaced = set(merge.spent)
    spent = {file for file, own in read.items() if replaced.issuperset(own)}
    return Read(merge.ledger, lists[-1] if lists else None, sources, spent)


def _read(file: File, options: Options) -> list[Extract]:
    found = extracts(file, options, checklist_file.is_checklist)
    if _has_checklist(found):
        checklist_file.read_checklist(file)  # a faulty one fails the import
    return found


def _has_checklist(found: Sequence[Extract]) -> bool:
    return any(extract.holds == "checklist" for extract in found)


def _main_currency(found: Sequence[Extract]) -> str:
    weights: Counter[str] = Counter()
    for extract in found:
        weights[extract.currency] += len(extract.postings) + 1
    del weights[""]
    return weights.most_common(1)[0][0] if weights else CURRENCY_ASSUMED


def _age(extract: Extract) -> tuple[datetime.date, bool, int, str]:
    """Of files given together, the one that reaches later counts as newer; then the fuller."""
    has_ids = bool(extract.postings and extract.postings[0].entry)
    return extract.last or datetime.date.min, has_ids, len(extract.postings), extract.name


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Postings hold no cycles, and searching them for one would double the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > FREEZE_OBJECTS_MIN:
            gc.freeze()  # or every full collection would hold up an answer to look them over
        if enabled:
            gc.enable()
