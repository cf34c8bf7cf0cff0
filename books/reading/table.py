"""Any export as rows of text: CSV with any separator, IIF, XLSX or SpreadsheetML."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

FILE_BYTES_MAX = 512 * 2**20
ROWS_MAX = 10_000_000
LINE_BYTES_MAX = 2**20
COLUMNS_MAX = 2_000
SEPARATORS = ",;\t|"
SAMPLE_BYTES = 32_768
BLOCK_ROWS = 256  # few enough to stay in the processor's cache

# Text is UTF-8, except in QuickBooks Desktop's formats, which are Windows-1252: IIF, and reports
# that are known by their header or by the dot between an account's number and name.
DESKTOP = rb'\A(?:!(?:HDR|ACCNT|TRNS)\t|,?"Trans #",|,"Type",)| \xb7 '

OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "is an Excel 97 workbook or has a password. Save it as XLSX or CSV",
    b"%PDF": "is a PDF. Export the report as XLSX or CSV",
}

Row = tuple[int, list[str]]  # its line, from 1, and its cells
Block = tuple[Sequence[int], list[list[str]]]  # some rows' lines, and their cells


class Unreadable(ValueError):
    """A file that cannot be read with certainty. The message names the file, line and cause."""

    @classmethod
    def at(cls, name: str, line: int, cause: object) -> "Unreadable":
        return cls(f"{name}, line {line}: {str(cause).rstrip('.')}.")


class File(NamedTuple):
    name: str
    content: bytes


class Sheet(NamedTuple):
    name: str  # the file's, with the sheet's where a workbook has several
    blocks: Callable[[], Iterator[Block]]  # from the top, each time it is called
    separator: str = ""

    @classmethod
    def holding(cls, name: str, rows: Sequence[Row]) -> "Sheet":
        def blocks() -> Iterator[Block]:
            for start in range(0, len(rows), BLOCK_ROWS):
                block = rows[start : start + BLOCK_ROWS]
                yield [line for line, _ in block], [cells for _, cells in block]

        return cls(name, blocks)

    def rows(self) -> Iterator[Row]:
        return (row for block in self.blocks() for row in zip(*block, strict=True))


def files_at(paths: Iterable[Path]) -> list[File]:
    files = []
    for path in paths:
        try:
            check_size(path.name, path.stat().st_size)
            files.append(File(path.name, path.read_bytes()))
        except OSError as error:
            raise Unreadable(f"{path} cannot be opened: {error.strerror}.") from None
    return files


def check_size(name: str, size: int) -> None:
    if size > FILE_BYTES_MAX:
        raise Unreadable(f"{name} is over {FILE_BYTES_MAX >> 20} MB. Export fewer months a file.")


def sheets(file: File) -> list[Sheet]:
    check_size(file.name, len(file.content))
    for start, words in OTHER_FORMATS.items():
        if file.content.startswith(start):
            raise Unreadable(f"{file.name} {words}.")
    sample = file.content[:SAMPLE_BYTES]
    if sample.startswith(b"PK\x03\x04") or b"<?xml" in sample[:16] or b"<Workbook" in sample[:16]:
        from books.reading import workbook  # zipfile and the XML parser are slow to import

        return workbook.sheets(file)
    _check_lines(file)
    # Quoted text and the commas inside numbers say nothing about the separator.
    bare = re.sub(rb"(?<=\d),(?=\d{1,3}\b(?![-/]))", b"", re.sub(rb'"[^"]*"', b'"', sample))
    separator = max(SEPARATORS, key=partial(_evidence, bare.splitlines()[:200]))
    spaced = f'{separator} "'.encode() in bare
    encoding = "cp1252" if re.search(DESKTOP, sample) else "utf-8-sig"
    blocks = partial(_text_blocks, file, encoding, separator, spaced)
    return [Sheet(file.name, blocks, separator)]


def _check_lines(file: File) -> None:
    content, step = file.content, LINE_BYTES_MAX
    ends = b"\n" if b"\n" in content[:step] else b"\r"
    if any(content.find(ends, at - step, at) < 0 for at in range(step, len(content), step)):
        raise Unreadable(f"{file.name} has a line of over {LINE_BYTES_MAX >> 20} MB.")
    if len(content) > ROWS_MAX and content.count(ends) > ROWS_MAX:
        raise Unreadable(f"{file.name} has over {ROWS_MAX:,} rows. Export fewer months a file.")


def _evidence(lines: list[bytes], separator: str) -> int:
    """How many cells the separator makes in lines that it cuts alike."""
    counts = Counter(line.count(separator.encode()) for line in lines)
    return max((cuts * (alike - 1) + bool(cuts) for cuts, alike in counts.items()), default=0)


def _text_blocks(file: File, encoding: str, separator: str, spaced: bool) -> Iterator[Block]:
    text = io.TextIOWrapper(io.BytesIO(file.content), encoding, newline="")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=spaced, strict=True)
    while True:
        first = reader.line_num + 1
        rows: list[list[str]] = []
        try:
            rows += islice(reader, BLOCK_ROWS)
        except csv.Error as error:
            cause = f"a quotation mark is out of place or never closed ({error})"
            raise Unreadable.at(file.name, _lines(first, rows)[-1], cause) from None
        except UnicodeDecodeError as error:
            line = reader.line_num + 1 + error.object.count(b"\n", 0, error.start)
            cause = "the text is not UTF-8. Save the file as CSV UTF-8, or as XLSX"
            raise Unreadable.at(file.name, line, cause) from None
        if not rows:
            return
        lines = range(first, reader.line_num + 1)
        yield lines if len(lines) == len(rows) else _lines(first, rows)[:-1], rows


def _lines(first: int, rows: list[list[str]]) -> list[int]:
    """Where each row starts, and then the next: a quoted cell may hold line breaks."""
    heights = (len(re.findall("\r\n?|\n", "\0".join(cells))) + 1 for cells in rows)
    return list(accumulate(heights, initial=first))
