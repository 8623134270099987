"""Bound the memory of an .xlsx file before calamine reads it.

Calamine allocates a sheet's whole rectangle, and a copy of a shared string for each use.
"""

import io
import re
import zipfile
from itertools import pairwise
from xml.etree.ElementTree import fromstring

from dtrust_core.tables import limits
from dtrust_core.validation import InputError

CELL_START = rb'<(?:\w+:)?c [^>]*?r="%b"[^>/]*>'  # not self-closing, so the cell has a value
CELL = re.compile(CELL_START % rb"([A-Z]+)(\d+)" + rb".*?</(?:\w+:)?c>", re.DOTALL)
MARKUP_RATIO = 5  # a sheet's XML is about this many times longer than the same table as CSV
MAX_UNTRIMMED_CELLS, MAX_BLANK_ROWS, MAX_BLANK_COLUMNS = 1_000_000, 1000, 100


def check_archive(data: bytes) -> None:
    if data.startswith(b"PK"):
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        limits.check_size(
            sum(part.file_size for part in parts) // MARKUP_RATIO, "The decompressed workbook"
        )
        if not any(part.filename.startswith("xl/") for part in parts):
            raise InputError("The file is a zip archive, not an Excel workbook. Extract it first.")


def remove_stray_cells(data: bytes, sheet_name: str) -> tuple[bytes, list[str]]:
    """Return the workbook without a sheet's remote cells, and their references, such as ZZ9999.

    Cells are removed only if they stretch the sheet into a large and almost blank rectangle.
    """
    if not data.startswith(b"PK") or b"xl/workbook.xml" not in data:  # a binary workbook
        return data, []
    archive = zipfile.ZipFile(io.BytesIO(data))
    _check_shared_strings(
        archive, xml := archive.read(path := _find_sheet_path(archive, sheet_name))
    )
    columns = sorted(map(_parse_column, {*re.findall(CELL_START % rb"([A-Z]+)\d+", xml)})) or [1]
    rows = sorted(map(int, {*re.findall(CELL_START % rb"[A-Z]+(\d+)", xml)})) or [1]
    height, width = rows[-1], columns[-1]
    if height * width > max(MAX_UNTRIMMED_CELLS, len(xml)) or width > limits.MAX_COLUMNS:
        height, width = _find_edge(rows, MAX_BLANK_ROWS), _find_edge(columns, MAX_BLANK_COLUMNS)
    limits.check_size(2 * height * width, "A sheet, up to its last filled cell,")
    if (height, width) == (rows[-1], columns[-1]):
        return data, []
    strays = {
        c[0]: c[1] + c[2]
        for c in CELL.finditer(xml)
        if int(c[2]) > height or _parse_column(c[1]) > width
    }
    xml = CELL.sub(lambda cell: b"" if cell[0] in strays else cell[0], xml)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as trimmed:
        for name in archive.namelist():
            trimmed.writestr(name, xml if name == path else archive.read(name))
    return file.getvalue(), [reference.decode() for reference in strays.values()]


def _find_edge(numbers: list[int], max_gap: int) -> int:
    """Return the last of the sorted `numbers` before a gap wider than `max_gap`."""
    return next((a for a, b in pairwise(numbers) if b - a > max_gap), numbers[-1])


def _find_sheet_path(archive: zipfile.ZipFile, sheet_name: str) -> str:
    sheets = {
        s.get("name"): s
        for s in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    }
    ids = [value for key, value in sheets[sheet_name].items() if key.endswith("}id")]
    target = {
        relationship.get("Id"): relationship.attrib["Target"]
        for relationship in fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    }[ids[0]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _check_shared_strings(archive: zipfile.ZipFile, xml: bytes) -> None:
    paths = [name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml")]
    strings = re.split(rb"<(?:\w+:)?si[ />]", b"".join(map(archive.read, paths)))[1:]
    size = sum(
        len(strings[int(use[1])]) for use in re.finditer(rb't="s"[^>]*><(?:\w+:)?v>(\d+)<', xml)
    )
    limits.check_size(size, "The decompressed workbook")


def _parse_column(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))
