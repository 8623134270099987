"""Convert a job of store format 1, which holds the uploaded file, to format 2.

Its answers index the rows that release 0.1.0 parsed, footnotes included. That release's parsing
rules are therefore frozen here, independent of `dtrust_core.tables`. They validate nothing,
because 0.1.0 stored only files that it had parsed.
"""

import csv
import gzip
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import batched, chain, islice, pairwise
from statistics import median
from typing import Any, NamedTuple

import chardet
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from python_calamine import CalamineWorkbook, SheetVisibleEnum

NUMBER = re.compile(r"\s*[-+−($€£]*[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?\s*[-)%€]?\s*")
MISSING_VALUE = re.compile(
    r"|na|n/a|n\.a\.|nan|<na>|null|none|missing|\?|--?|–|\.|[-+]?inf|-?infinity"
    r"|#(n/a|div/0!|value!|ref!|num!|name\?|null!)"
)
LABEL_HEADING = re.compile(r"labels?|class|target|category|species|outcome|diagnosis", re.I)
GIVEN_HEADING = re.compile(r"given label(?: \((.*)\))?", re.DOTALL)
TOTAL_CAPTION = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.I)
LIBSVM_LINE = re.compile(r"\s*([^\s:]+\s+)?(qid:\d+\s+)?-?\d+:[-+.\w]+(\s+\d+:|\s*#|\s*$)")
ESCAPED_FORMULA = re.compile(
    r"'(?! *[+-][\d.,]*(\d[eE][+-]?\d+)? *\Z)'*([\t\n\f\r ]*[=+\-@]|[\t\r])", re.ASCII
)
BOM_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")  # longest BOM first
BATCH_CELL_COUNT = 1_000_000


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled_cells(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


class ParsedTable(NamedTuple):
    header: list[str]
    columns: list[pa.ChunkedArray]  # int64 line numbers, then one string column per heading
    separator: str = ","
    continuation_lines: Sequence[int] = ()  # lines that continue a quoted cell


def convert_file(
    data: bytes, label: str | None, ignored: Sequence[str], options: dict[str, Any]
) -> tuple[bytes, str, int]:
    """Return `files.data` and `jobs.settings` of format 2, and the row count."""
    table = _parse_file(data, options)
    settings = {"kinds": dict.fromkeys(ignored, "ignored"), "decimal": options.get("decimal")}
    if label is not None:
        settings |= _find_label_settings(table, label)
    header, columns, separator, continuation_lines = table
    about = {"header": header, "separator": separator, "run_on": continuation_lines}
    names = list(map(str, range(len(columns))))
    arrow_table = pa.table(columns, names, metadata={"about": json.dumps(about)})
    sink, write_options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, arrow_table.schema, options=write_options) as writer:
        writer.write_table(arrow_table.combine_chunks())
    settings_json = json.dumps({key: value for key, value in settings.items() if value})
    return sink.getvalue().to_pybytes(), settings_json, len(arrow_table)


def _find_label_settings(table: ParsedTable, label: str) -> dict[str, Any]:
    """In 0.1.0 every spelling of a label was a class, "NA" included."""
    columns: dict[str, pa.ChunkedArray] = {}
    for number, heading in enumerate(table.header, 1):
        name = stem = _normalize_text(heading) or f"unnamed {number}"
        suffix = 1
        while name in columns:
            suffix += 1
            name = f"{stem} ({suffix})"
        columns[name] = table.columns[number]
    original = match[1] if (match := GIVEN_HEADING.fullmatch(label)) else label
    given = "given label" if original is None else f"given label ({original})"
    sources = [columns[name].to_pylist() for name in (given, original) if name in columns]
    classes = {
        next(filter(None, map(_normalize_text, cells)), "")
        for cells in set(zip(*sources, strict=True))
    }
    ordered = sorted(classes - {""}, key=lambda name: (len(name) * name.isdecimal(), name))
    return {"label": original, "classes": ordered}


def _normalize_text(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\0", "").strip()


def _parse_file(data: bytes, options: dict[str, Any]) -> ParsedTable:
    header_line, separator = options.get("header_line"), options.get("separator")
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    if data.startswith(b"PAR1") and b"\0" in data[-8:]:
        return _parse_parquet(data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _find_table(_read_sheet(data, options.get("sheet")), header_line)
    text = _decode_text(data, options.get("encoding"))
    if separator is None and _is_libsvm(text):
        return ParsedTable(["label", "index:value pairs"], _build_columns(_split_libsvm(text), 2))
    return _parse_delimited(text, separator, header_line)


def _decode_text(data: bytes, encoding: str | None) -> str:
    declared = next((name for name in BOM_ENCODINGS if data.startswith("\ufeff".encode(name))), "")
    if declared:
        data = data.removeprefix("\ufeff".encode(declared))
    for candidate in filter(None, (encoding, declared, "utf-8", "cp1252")):
        with suppress(UnicodeError):
            return data.decode(candidate)
    return data.decode(chardet.detect(data)["encoding"] or "utf-8", "replace")


def _parse_parquet(data: bytes) -> ParsedTable:
    table = pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
    columns = [pa.chunked_array([range(1, len(table) + 1)], pa.int64())]
    for column in table.columns:
        cells = column.cast(pa.string())
        if pa.types.is_floating(column.type):
            cells = pc.if_else(pc.is_nan(column), "", cells)
        columns.append(cells.fill_null(""))
    return ParsedTable(table.column_names, columns)


def _read_sheet(data: bytes, name: str | None) -> Iterator[Row]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    visible = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    for candidate in visible if name is None else [name]:
        sheet = workbook.get_sheet_by_name(candidate, load_merged_cells=False)
        if name is not None or (sheet.height > 1 and sheet.width > 1):
            break
    else:
        sheet = workbook.get_sheet_by_index(0, load_merged_cells=False)
    for line, values in enumerate(sheet.iter_rows(), 1):
        cells = [repr(v).removesuffix(".0") if isinstance(v, float) else str(v) for v in values]
        yield Row(line, cells[-sheet.width :])


def _split_lines(text: str) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")


def _is_libsvm(text: str) -> bool:
    lines = [line for line in text[:100_000].splitlines()[:50] if not line.startswith("#")]
    votes = [bool(LIBSVM_LINE.match(line)) for line in lines if re.search(r"[:,;]|\S\s+\S", line)]
    return sum(votes) * 2 > len(votes)


def _split_libsvm(text: str) -> Iterator[Row]:
    for number, line in enumerate(map(str.strip, _split_lines(text)), 1):
        if line and not line.startswith("#"):
            first_token = line.split(maxsplit=1)[0]
            label = "" if ":" in first_token else first_token
            yield Row(number, [label, line[len(label) :].lstrip()])


def _parse_delimited(text: str, separator: str | None, header_line: int | None) -> ParsedTable:
    sample = list(islice(filter(str.strip, _split_lines(text[: 2**22])), 100))

    def split_rows(lines: Iterable[str], delimiter: str, continued: list[int]) -> Iterator[Row]:
        if delimiter == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        is_padded = delimiter == " " or any(f'{delimiter} "' in line for line in sample)
        # The last record is dropped: it is the appended blank line, or has an unclosed quote.
        reader = csv.reader(chain(lines, ["\n"]), delimiter=delimiter, skipinitialspace=is_padded)
        start = 1
        for (end, cells), _ in pairwise((reader.line_num, cells) for cells in reader):
            continued += range(start + 1, end + 1)
            yield Row(start, cells)
            start = end + 1

    def score_separator(delimiter: str) -> tuple[int, int]:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            widths.update(len(row.cells) for row in split_rows(sample, delimiter, []))
        return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))

    if not separator:
        separator = max("\t;,|", key=lambda delimiter: score_separator(delimiter)[0])
        best_score, space_score = score_separator(separator), score_separator(" ")
        is_aligned = any("  " in line or "\t\t" in line for line in sample)
        if separator == "\t" and is_aligned and space_score > best_score:
            separator = " "
        elif best_score[0] * 3 <= space_score[0]:
            separator = " " if space_score[0] * 2 >= len(sample) else ","
    continuation_lines: list[int] = []
    table = _find_table(split_rows(_split_lines(text), separator, continuation_lines), header_line)
    return table._replace(separator=separator, continuation_lines=continuation_lines)


def _find_table(rows: Iterable[Row], header_line: int | None) -> ParsedTable:
    rows = (row for row in rows if any(map(str.strip, row.cells)))
    rows = (row for row in rows if row.line >= (header_line or 0))
    sample = list(islice(rows, 100))
    widths = Counter(len(row.cells) for row in sample)
    width = max(widths, key=lambda width: (width > 1, widths[width], width))
    start, has_header = (0, True) if header_line else _find_start(sample, width)
    has_header = has_header and header_line != 0
    body, header = sample[start + has_header :], [f"column {i + 1}" for i in range(width)]
    if has_header:
        header = _unescape_cells(sample[start].cells[:width])
        if len(header) < width:
            header = ["", *header] if any(row.cells[-1].strip() for row in body) else [*header, ""]
        if len(body) > 1 and _is_unit_row(body[0], body[1]):
            body = body[1:]
    data_rows = (
        Row(line, _unescape_cells(cells[:width]))
        for line, cells in chain(body, rows)
        if len(cells) >= width
    )
    columns = _build_columns(data_rows, width)
    if _has_total_row(columns[1:]):
        columns = [column[:-1] for column in columns]
    while not (has_header and header[-1].strip()) and _is_blank(columns[-1]):
        header, columns = header[:-1], columns[:-1]
    return ParsedTable(header, columns)


def _unescape_cells(cells: list[str]) -> list[str]:
    return [cell[1:] if cell[:1] == "'" and ESCAPED_FORMULA.match(cell) else cell for cell in cells]


def _build_columns(rows: Iterable[Row], width: int) -> list[pa.ChunkedArray]:
    schema = pa.schema([("", pa.int64()), *[("", pa.string())] * width])
    batches = (
        pa.record_batch(list(zip(*((line, *cells) for line, cells in batch), strict=True)), schema)
        for batch in batched(rows, BATCH_CELL_COUNT // width, strict=False)
    )
    return pa.Table.from_batches(batches, schema).columns


def _find_start(sample: list[Row], width: int) -> tuple[int, bool]:
    """Return the index in `sample` of the table's first row, and whether it is a header."""
    second_half = sample[len(sample) // 2 :]
    columns = zip(*(row.cells for row in second_half if len(row.cells) == width), strict=True)
    numeric_columns = [i for i, cells in enumerate(columns) if _is_mostly_numeric(cells)]
    median_filled = median(len(row.filled_cells) for row in second_half)
    candidates = [i for i, row in enumerate(sample) if len(row.filled_cells) > median_filled / 2]
    if not numeric_columns:
        start = next((i for i in candidates if len(sample[i].cells) == width), candidates[0])
        return start, not _has_repeated_word(sample, start)
    headers: list[int] = []
    for index in candidates:
        cells, has_repeat = sample[index].cells, _has_repeated_word(sample, index)
        values = [cells[i] for i in numeric_columns if i < len(cells) and not _is_missing(cells[i])]
        is_data = _is_mostly_numeric(values) or (any(map(_is_number, values)) and has_repeat)
        if is_data and len(cells) > width / 2:
            if not headers and not has_repeat and _is_numeric_header(sample, index):
                return index, True
            break
        if values and abs(len(cells) - width) <= 1:
            headers.append(index)
    if headers:
        return max(headers, key=lambda i: len(sample[i].filled_cells)), True
    for index, row in enumerate(sample):
        if _is_mostly_numeric(row.cells) or (len(row.cells) == width and len(row.filled_cells) > 1):
            return index, False
    return 0, False


def _is_number(cell: str) -> bool:
    return len(cell) < 100 and NUMBER.fullmatch(cell) is not None


def _is_missing(cell: str) -> bool:
    return MISSING_VALUE.fullmatch(cell.strip().lower()) is not None


def _is_blank(column: pa.ChunkedArray) -> bool:
    return not pc.any(pc.not_equal(pc.utf8_trim_whitespace(column), "")).as_py()


def _is_mostly_numeric(cells: Iterable[str]) -> bool:
    votes = [_is_number(cell) for cell in cells if not _is_missing(cell)]
    return sum(votes) * 2 > len(votes)


def _is_unit_row(row: Row, next_row: Row) -> bool:
    cells = row.filled_cells
    has_units = {*cells} == {"-"} or any(cell[0] + cell[-1] in ("()", "[]") for cell in cells)
    return has_units and not any(map(_is_number, cells)) and any(map(_is_number, next_row.cells))


def _has_repeated_word(sample: list[Row], index: int) -> bool:
    cells = enumerate(sample[index].cells)
    words = {(i, cell.strip()) for i, cell in cells if cell.strip() and not _is_number(cell)}
    later_rows = sample[index + 1 :]
    return any((i, cell.strip()) in words for row in later_rows for i, cell in enumerate(row.cells))


def _is_numeric_header(sample: list[Row], index: int) -> bool:
    row = sample[index]
    if any(LABEL_HEADING.fullmatch(cell) or "given label" in cell for cell in row.filled_cells):
        return True
    integers = [int(cell) for cell in row.filled_cells if cell.isdecimal() and len(cell) < 10]
    is_consecutive = all(after - before == 1 for before, after in pairwise(integers))
    has_fractions = any("." in cell for other in sample[index + 1 :][:1] for cell in other.cells)
    min_count = 2 if has_fractions and integers[:1] == [0] else 4
    return is_consecutive and min_count <= len(integers) == sum(map(_is_number, row.cells))


def _has_total_row(columns: list[pa.ChunkedArray]) -> bool:
    captioned = [c for c in columns if c[-1].as_py().strip() and not _is_number(c[-1].as_py())]
    if len(columns[0]) < 3 or len(captioned) != 1:
        return False
    *other_cells, caption = captioned[0].to_pylist()
    return bool(TOTAL_CAPTION.fullmatch(caption.strip())) and caption not in other_cells
