"""XLSX and SpreadsheetML (NetSuite's `.xls`) as rows of text. A date cell becomes ISO text."""

import datetime
import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from books.reading.dates import SERIAL_ZERO
from books.reading.formulas import Place, column_index, evaluate
from books.reading.table import COLUMNS_MAX, File, Sheet, Unreadable

UNPACKED_BYTES_MAX = 512 * 2**20
UNPACKED_RATIO_MAX = 100  # real workbooks unpack to 10 or 20 times their size
WORKBOOK_CELLS_MAX = 30_000_000
CHUNK_BYTES = 2**16
DATE_FORMATS = {*range(14, 18), 22, *range(27, 37), *range(50, 59)}  # ECMA-376 part 1, 18.8.30
OFFICE = "{urn:schemas-microsoft-com:office:spreadsheet}"
DAMAGE = (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, EOFError, RuntimeError, OSError)

Rows = dict[int, list[str]]


def sheets(file: File) -> list[Sheet]:
    try:
        found = list(_Xlsx(file).sheets() if file.content.startswith(b"PK") else _xml_sheets(file))
    except Unreadable:
        raise
    except (*DAMAGE, LookupError, ValueError, OverflowError) as error:
        raise Unreadable(
            f"{file.name} is not a whole XLSX or Excel XML workbook ({str(error)[:100]})."
        ) from None
    found = [(name, rows) for name, rows in found if rows]
    for _, rows in found:
        width = max(map(len, rows.values()))
        for cells in rows.values() if width * len(rows) <= WORKBOOK_CELLS_MAX else ():
            cells += [""] * (width - len(cells))  # a workbook leaves out a row's last empty cells
    return [
        Sheet.holding(f"{file.name} ({name})" if len(found) > 1 else file.name, [*rows.items()])
        for name, rows in found
    ]


class _Grid:
    """Puts cells in their places, and counts the empty ones between them against the limit."""

    def __init__(self, name: str) -> None:
        self._name, self._cells = name, 0

    def put(self, cells: list[str], column: int, text: str) -> None:
        self._cells += max(1, column + 1 - len(cells))
        if not 0 <= column < COLUMNS_MAX or self._cells > WORKBOOK_CELLS_MAX:
            raise Unreadable(
                f"{self._name} has over {COLUMNS_MAX:,} columns or {WORKBOOK_CELLS_MAX:,} cells."
            )
        if column != len(cells):
            cells += [""] * (column + 1 - len(cells))
            cells[column] = text
        else:
            cells.append(text)


class _Xlsx:
    def __init__(self, file: File) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(file.content))
        limit = min(UNPACKED_BYTES_MAX, UNPACKED_RATIO_MAX * max(len(file.content), 2**17))
        if sum(part.file_size for part in self._archive.infolist()) > limit:
            raise Unreadable(f"{file.name} unpacks to over {limit >> 20} MB. Export it as CSV.")
        self._grid = _Grid(file.name)
        self._paths = {
            key: posixpath.normpath(posixpath.join("/xl", link.attrib["Target"]))[1:]
            for link in self._part("xl/_rels/workbook.xml.rels", "Relationship")
            for key in (link.attrib["Id"], posixpath.basename(link.get("Type", "")))
        }
        self._strings = [_text(s) for s in self._optional("sharedStrings", "si")]
        self._date_styles = self._find_date_styles()
        settings = self._part("xl/workbook.xml", "workbookPr")
        in_1904 = any(setting.get("date1904") in ("1", "true") for setting in settings)
        self._day_zero = datetime.date(1904, 1, 1) if in_1904 else SERIAL_ZERO

    def sheets(self) -> Iterator[tuple[str, Rows]]:
        links = {
            self._paths[value]: sheet.get("name", "")
            for sheet in self._part("xl/workbook.xml", "sheet")
            for key, value in sheet.items()
            if key.endswith("}id") and sheet.get("state", "visible") == "visible"
        }
        return ((name, self._rows(path)) for path, name in links.items())

    def _part(self, path: str, *tags: str) -> Iterator[Element]:
        with self._archive.open(path) as stream:
            yield from _elements(stream, *tags)

    def _optional(self, kind: str, *tags: str) -> Iterator[Element]:
        path = self._paths.get(kind, f"xl/{kind}.xml")
        return self._part(path, *tags) if path in self._archive.namelist() else iter(())

    def _find_date_styles(self) -> set[str]:
        dates, styles = set(DATE_FORMATS), []
        for element in self._optional("styles", "numFmt", "cellXfs"):
            code = re.sub(r'"[^"]*"|\[[^\]]*\]|[\\_*].', "", element.get("formatCode", "")[:255])
            if re.search("[dy]|mmm", code.lower()):
                dates.add(int(element.attrib["numFmtId"]))
            styles += [int(style.get("numFmtId", 0)) for style in element]
        return {str(index) for index, number in enumerate(styles) if number in dates}

    def _rows(self, path: str) -> Rows:
        rows: Rows = {}
        doubtful: dict[Place, str] = {}  # formulas whose cached value is zero or missing
        calculated, line = False, 0
        for row in self._part(path, "row"):
            space = row.tag.removesuffix("row")
            line, column = int(row.get("r", line + 1)), -1
            cells: list[str] = []
            for cell in row:
                letters = cell.get("r", "").rstrip("0123456789")
                column = column_index(letters[:4]) if letters else column + 1
                if not len(cell):
                    continue
                value, formula = cell.findtext(space + "v") or "", cell.findtext(space + "f")
                if formula is not None and cell.get("t", "n") == "n":
                    if value.strip("-0."):
                        calculated = True
                    else:
                        doubtful[line, column] = formula
                self._grid.put(cells, column, self._shown(cell, value))
            if cells:
                rows[line] = cells
        _calculate(rows, doubtful, calculated)
        return rows

    def _shown(self, cell: Element, value: str) -> str:
        kind = cell.get("t", "n")
        if kind == "s":
            return self._strings[int(value)] if value else ""
        if kind == "inlineStr":
            return "".join(map(_text, cell))
        if kind == "b":
            return "TRUE" if value == "1" else "FALSE"
        if kind == "n" and value and cell.get("s") in self._date_styles and 1 <= float(value) < 1e6:
            return (self._day_zero + datetime.timedelta(int(float(value)))).isoformat()
        return _number(value) if kind == "n" else value


def _calculate(rows: Rows, formulas: dict[Place, str], calculated: bool) -> None:
    """Replace cached zeros. One that cannot be worked out shows its formula, and so is no amount,
    unless the sheet's other formulas have values: then a spreadsheet has calculated it."""

    def text_at(place: Place) -> str:
        cells = rows.get(place[0], [])
        return cells[place[1]] if place[1] < len(cells) else ""

    for (line, column), value in evaluate(formulas, text_at).items():
        if value is not None:
            rows[line][column] = _number(f"{value:f}")
        elif not (calculated and rows[line][column]):
            rows[line][column] = f"={formulas[line, column]}"


def _number(value: str) -> str:
    """A stored number, spelled so that its point cannot be taken for a thousands mark."""
    return value + "0" if value[-4:-3] == "." and value[-3:].isdigit() else value


def _text(string: Element) -> str:
    """A string's runs, without the phonetic guides."""
    runs = [string, *(run for run in string if run.tag.endswith("}r"))]
    text = "".join(t.text or "" for run in runs for t in run if t.tag.endswith("}t"))
    return text.replace("_x000D_", "")


def _xml_sheets(file: File) -> Iterator[tuple[str, Rows]]:
    grid, line = _Grid(file.name), 0
    rows: Rows = {}
    for element in _elements(io.BytesIO(file.content.lstrip()), "Row", "Worksheet"):
        if element.tag.endswith("Worksheet"):
            yield element.get(OFFICE + "Name", ""), rows
            rows, line = {}, 0
            continue
        line, column = int(element.get(OFFICE + "Index", line + 1)), 0
        cells: list[str] = []
        for cell in element:
            column = int(cell.get(OFFICE + "Index", column + 1))
            for data in cell:
                if data.tag.endswith("Data"):
                    text, kind = "".join(data.itertext()), data.get(OFFICE + "Type")
                    grid.put(cells, column - 1, _number(text) if kind == "Number" else text)
            column += int(cell.get(OFFICE + "MergeAcross", 0))
        if cells:
            rows[line] = cells


def _elements(stream: IO[bytes], *tags: str) -> Iterator[Element]:
    """Each whole element with one of these names, in any namespace, forgotten once it is used."""
    parser: ElementTree.XMLPullParser[Element] = ElementTree.XMLPullParser(["end"])
    endings, tail = tuple(f"}}{tag}" for tag in tags), b""
    while chunk := stream.read(CHUNK_BYTES):
        if b"<!DOCTYPE" in tail + chunk or b"\0" in chunk:  # entities can expand without end
            raise ValueError("it has a document type or is not UTF-8")
        tail = chunk[-8:]
        parser.feed(chunk)
        for event in parser.read_events():
            element = event[-1]
            if isinstance(element, Element) and element.tag.endswith(endings):
                yield element
                element.clear()
    parser.close()
