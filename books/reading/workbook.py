"""XLSX and SpreadsheetML (NetSuite's `.xls`) as rows of text. A date cell becomes ISO text."""

import datetime
import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import groupby, repeat
from operator import itemgetter
from string import digits
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from books.reading.dates import SERIAL_ZERO
from books.reading.formulas import Place, column_index, evaluate
from books.reading.table import COLUMNS_MAX, File, Sheet, Unreadable

UNPACKED_BYTES_MAX = 512 * 2**20
UNPACKED_RATIO_MAX = 100  # real workbooks unpack to 10 or 20 times their size
WORKBOOK_CELLS_MAX = 30_000_000
PARTS_MAX = 10_000  # sheets, and the sections in them other than rows
CHUNK_BYTES = 2**16
NOISE_PLACES = 6  # a workbook holds 4736.47 as 4736.469999999999
DATE_FORMATS = {*range(14, 18), 22, *range(27, 37), *range(50, 59)}  # ECMA-376 part 1, 18.8.30
LITERAL = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]+)?")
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
    return [
        Sheet.holding(f"{file.name} ({name})" if len(found) > 1 else file.name, [*rows.items()])
        for name, rows in found
    ]


class _Grid:
    """One sheet's rows, all of one width, since a workbook leaves out its empty cells."""

    def __init__(self, name: str, cells_left: int) -> None:
        self._name, self._cells_left = name, cells_left
        self._rows: Rows = {}
        self.width = 0

    def row(self, line: int) -> list[str]:
        cells = self._rows[line] = [""] * self.width
        self._check()
        return cells

    def widen(self, cells: list[str], width: int) -> None:
        self.width = width
        self._check()
        cells += [""] * (width - len(cells))

    def finish(self) -> Rows:
        for cells in self._rows.values():
            if len(cells) < self.width:
                self.widen(cells, self.width)
        return self._rows

    @property
    def cells_left(self) -> int:
        return self._cells_left - self.width * len(self._rows)

    def _check(self) -> None:
        if self.width > COLUMNS_MAX or self.cells_left < 0:
            raise Unreadable(
                f"{self._name} has over {COLUMNS_MAX:,} columns or {WORKBOOK_CELLS_MAX:,} cells."
            )


class _Xlsx:
    def __init__(self, file: File) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(file.content))
        limit = min(UNPACKED_BYTES_MAX, UNPACKED_RATIO_MAX * max(len(file.content), 2**17))
        if sum(part.file_size for part in self._archive.infolist()) > limit:
            raise Unreadable(f"{file.name} unpacks to over {limit >> 20} MB. Export it as CSV.")
        self._name, self._cells_left = file.name, WORKBOOK_CELLS_MAX
        self._paths = {
            key: posixpath.normpath(posixpath.join("/xl", link.attrib["Target"]))[1:]
            for link in self._part("xl/_rels/workbook.xml.rels", "Relationships")
            for key in (link.attrib["Id"], posixpath.basename(link.get("Type", "")))
        }
        self._strings = [_text(s) for s in self._optional("sharedStrings", "sst")]
        self._date_styles = self._find_date_styles()
        settings = self._part("xl/workbook.xml", "workbook")
        in_1904 = any(setting.get("date1904") in ("1", "true") for setting in settings)
        self._day_zero = datetime.date(1904, 1, 1) if in_1904 else SERIAL_ZERO

    def sheets(self) -> Iterator[tuple[str, Rows]]:
        links = {
            self._paths[value]: sheet.get("name", "")
            for sheet in self._part("xl/workbook.xml", "sheets")
            for key, value in sheet.items()
            if key.endswith("}id") and sheet.get("state", "visible") == "visible"
        }
        return ((name, self._rows(path)) for path, name in links.items())

    def _part(self, path: str, parent: str) -> Iterator[Element]:
        with self._archive.open(path) as stream:
            yield from (child for _, child in _children(stream, parent))

    def _optional(self, kind: str, parent: str) -> Iterator[Element]:
        path = self._paths.get(kind, f"xl/{kind}.xml")
        return self._part(path, parent) if path in self._archive.namelist() else iter(())

    def _find_date_styles(self) -> set[str]:
        dates = set(DATE_FORMATS)
        for format in self._optional("styles", "numFmts"):
            code = re.sub(r'"[^"]*"|\[[^\]]*\]|[\\_*].', "", format.get("formatCode", "")[:255])
            if re.search("[dy]|mmm", code.lower()):
                dates.add(int(format.attrib["numFmtId"]))
        styles = enumerate(self._optional("styles", "cellXfs"))
        return {str(at) for at, style in styles if int(style.get("numFmtId", 0)) in dates}

    def _rows(self, path: str) -> Rows:
        grid, strings = _Grid(self._name, self._cells_left), self._strings
        formulas: dict[Place, str] = {}
        line = 0
        for row in self._part(path, "sheetData"):
            line, column = int(row.get("r", line + 1)), -1
            cells, space = grid.row(line) if len(row) else [], row.tag.removesuffix("row")
            value_tag, formula_tag = space + "v", space + "f"
            for cell in row:
                place = cell.get("r")
                column = column_index(place.rstrip(digits)) if place else column + 1
                if not len(cell):
                    continue
                kind, value = cell.get("t", "n"), cell.findtext(value_tag) or ""
                if column >= len(cells):
                    grid.widen(cells, column + 1)
                if kind == "s":
                    cells[column] = value and strings[int(value)]
                    continue
                if kind == "n" and (formula := cell.findtext(formula_tag)) is not None:
                    if not value.strip("-0.") and LITERAL.fullmatch(formula):
                        value = formula
                    else:
                        formulas[line, column] = formula
                cells[column] = self._shown(cell, kind, value)
        rows, self._cells_left = grid.finish(), grid.cells_left
        _calculate(rows, formulas)
        return rows

    def _shown(self, cell: Element, kind: str, value: str) -> str:
        if kind == "n":
            if value and cell.get("s") in self._date_styles and 1 <= float(value) < 1e6:
                return (self._day_zero + datetime.timedelta(int(float(value)))).isoformat()
            return _number(value)
        if kind == "b":
            return "TRUE" if value == "1" else "FALSE"
        return "".join(map(_text, cell)) if kind == "inlineStr" else value


def _calculate(rows: Rows, formulas: dict[Place, str]) -> None:
    """Replace cached zeros. One that cannot be worked out shows its formula, and so is no amount,
    unless the sheet's other formulas have values: then a spreadsheet has calculated it."""

    def text_at(place: Place) -> str:
        cells = rows.get(place[0], [])
        return cells[place[1]] if place[1] < len(cells) else ""

    doubtful = {place: one for place, one in formulas.items() if not text_at(place).strip("-0.")}
    calculated = len(doubtful) < len(formulas)
    for (line, column), value in evaluate(doubtful, text_at).items():
        if value is not None:
            rows[line][column] = _number(f"{value:f}")
        elif not (calculated and rows[line][column]):
            rows[line][column] = f"={formulas[line, column]}"


def _number(value: str) -> str:
    """A stored number without its float noise, and with no point that looks like a group mark."""
    if len(value) > 14 and "." in value:
        value = repr(round(float(value), NOISE_PLACES))
    return value + "0" if value[-4:-3] == "." and value[-3:].isdigit() else value


def _text(string: Element) -> str:
    """A string's runs, without the phonetic guides."""
    runs = [string, *(run for run in string if run.tag.endswith("}r"))]
    text = "".join(t.text or "" for run in runs for t in run if t.tag.endswith("}t"))
    return text.replace("_x000D_", "")


def _xml_sheets(file: File) -> Iterator[tuple[str, Rows]]:
    index, merged, kind = (OFFICE + name for name in ("Index", "MergeAcross", "Type"))
    cells_left = WORKBOOK_CELLS_MAX
    children = _children(io.BytesIO(file.content.lstrip()), "Table")
    for sheet, table in groupby(children, itemgetter(0)):
        grid, line = _Grid(file.name, cells_left), 0
        for row in (child for _, child in table if child.tag.endswith("Row")):
            line, column = int(row.get(index, line + 1)), 0
            cells = grid.row(line) if len(row) else []
            for cell in row:
                column = max(int(cell.get(index, 0)), column + 1)
                if len(cell) and (data := cell[0]).tag.endswith("Data"):
                    if column > len(cells):
                        grid.widen(cells, column)
                    text = "".join(data.itertext()) if len(data) else data.text or ""
                    cells[column - 1] = _number(text) if data.get(kind) == "Number" else text
                column += abs(int(cell.get(merged, 0)))
        cells_left = grid.cells_left
        yield sheet.get(OFFICE + "Name", ""), grid.finish()


def _children(stream: IO[bytes], parent: str) -> Iterator[tuple[Element, Element]]:
    """The children of each element of this name, with what holds it. Each is then forgotten.

    The tree grows a chunk at a time. `iterparse` would stop at every cell, at twice the cost.
    """
    builder = ElementTree.TreeBuilder()
    document, parser = builder.start("document", {}), ElementTree.XMLParser(target=builder)
    chunk, tail = b"start", b""
    while chunk:
        chunk = stream.read(CHUNK_BYTES)
        if b"<!DOCTYPE" in tail + chunk or b"\0" in chunk:  # entities can expand without end
            raise ValueError("it has a document type or is not UTF-8")
        tail = chunk[-8:]
        parser.feed(chunk) if chunk else parser.close()
        holders = (document, *document, *document.iterfind("*/{*}Worksheet"))
        found = [(holder, one) for holder in holders for one in holder.findall("{*}" + parent)]
        for holder, one in found:
            whole = slice(-1 if chunk and one is found[-1][1] else None)
            yield from zip(repeat(holder), one[whole])
            del one[whole]
        if sum(map(len, holders)) > PARTS_MAX:
            raise ValueError(f"it has over {PARTS_MAX:,} parts")
