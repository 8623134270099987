"""Weka's ARFF, dense or sparse. Cells stay as they are written."""

import re
from collections.abc import Iterator
from itertools import takewhile

from dtrust_core.tables.formats import delimited, unsupported
from dtrust_core.tables.literals import normalise_cell
from dtrust_core.tables.structure.rows import Row, collect_columns
from dtrust_core.tables.table import Kind, Table
from dtrust_core.validation import InputError, quote_text

RELATION = re.compile(r"(?:\s*+%[^\r\n]*+)*+\s*+@relation\b", re.IGNORECASE)
QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}]"""  # or a comment, or a brace
DECLARATIONS = {
    "{": (Kind.CATEGORY, "the file declares its values"),
    "date": (Kind.DATE, "the file declares it a date"),
}


def read_arff(text: str) -> Table:
    lines = _tokenise_lines(text)
    attributes = list(_parse_attributes(lines))
    rows = (_parse_row(row, attributes) for row in lines)
    return Table(
        [name for name, _, _ in attributes],
        *collect_columns(rows, len(attributes)),
        declarations={
            i: DECLARATIONS[t] for i, (_, t, _) in enumerate(attributes) if t in DECLARATIONS
        },
        declared_classes={
            normalise_cell(name): list(map(normalise_cell, values))
            for name, _, values in attributes
        },
    )


def _tokenise_lines(text: str) -> Iterator[Row]:
    """Spaces separate tokens, except among dense values that commas separate."""
    for line, content in enumerate(map(str.strip, delimited.iter_lines(text)), 1):
        _, head, rest = re.split(r"^(@[^{]*|\{.*|[^,]*$|)", content, maxsplit=1)
        tokens = re.findall(rf"{QUOTED}|[^\s,{{}}%]+", head)
        tokens += map(str.strip, re.findall(rf"{QUOTED}|[^\s,{{}}%][^,{{}}%]*", rest))
        if tokens := list(takewhile(lambda token: token[0] != "%", tokens)):
            yield Row(line, tokens)


def _parse_attributes(lines: Iterator[Row]) -> Iterator[tuple[str, str, dict[str, None]]]:
    """Consume the header. Yield each name, its type ("{" for nominal) and its nominal values."""
    for line, (keyword, *tokens) in takewhile(lambda row: row.cells[0].lower() != "@data", lines):
        if keyword.lower().startswith(("@input", "@output")):
            unsupported.reject_format("in KEEL's format, a relative of ARFF")
        if "".join(tokens[1:2]).lower() == "relational":
            unsupported.reject_format("multi-instance ARFF, with a relational attribute")
        if keyword.lower() == "@attribute" and len(tokens) > 1:
            values = map(_unquote_token, tokens[2:-1] if tokens[1] == "{" else ())
            yield _unquote_token(tokens[0]), tokens[1].lower(), dict.fromkeys(values)
        elif keyword.lower() != "@relation":
            raise InputError(f"Line {line} must be @attribute NAME TYPE, or @data.")


def _unquote_token(token: str) -> str:
    """A bare ? is a missing value."""
    if token[0] not in "'\"" or token[-1] != token[0]:
        return "" if token == "?" else token
    return re.sub(r"\\(.)", lambda m: m[1].translate(str.maketrans("nrt", "\n\r\t")), token[1:-1])


def _parse_row(row: Row, attributes: list[tuple[str, str, dict[str, None]]]) -> Row:
    has_weight = row.cells[-3:-2] == ["{"] and len(row.cells) > 3
    cells = list(map(_unquote_token, row.cells[: -3 if has_weight else None]))
    if row.cells[0] == "{":  # index and value pairs; the others are 0, or the first nominal value
        given = dict(zip(cells[1:-1:2], cells[2::2], strict=False))
        cells = [given.pop(str(i), next(iter(v), "0")) for i, (_, _, v) in enumerate(attributes)]
        cells += given
    if len(cells) != len(attributes):
        raise InputError(
            f"Line {row.line} has {len(cells)} values, not the {len(attributes)} declared."
        )
    for cell, (name, _, values) in zip(cells, attributes, strict=True):
        if values and cell and cell not in values:
            raise InputError(
                f"Line {row.line} has the value {quote_text(cell)}, which the attribute "
                f"{quote_text(name)} does not declare."
            )
    return Row(row.line, cells)
