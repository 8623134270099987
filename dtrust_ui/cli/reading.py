"""The options of every command that reads a file, and the report that it prints on the file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import click

lazy from dtrust_core.tables import Column, Prepared, Table, guess_label, prepare, read_table
lazy from dtrust_core.validation import sanitise_text
lazy from dtrust_ui.user_data.label_report import describe_labels

type Command = Callable[..., Any]

KIND_NAMES = "number, category, text, vector, date, id, label or ignored"
COLUMN_OPTIONS: dict[str, dict[str, Any]] = {
    "label": {"metavar": "COLUMN", "help": "The labels. Guessed if left out."},
    "column": {
        "metavar": "NAME=KIND",
        "multiple": True,
        "help": f"Take a column for: {KIND_NAMES}.",
    },
    "ignore": {"metavar": "COLUMN", "multiple": True, "help": "Short for --column NAME=ignored."},
    "class": {"metavar": "WORD", "multiple": True, "help": "A label that is a class, such as NA."},
    "unlabelled": {"metavar": "WORD", "multiple": True, "help": "A label that means none: -1."},
}
FORMAT_OPTIONS: dict[str, dict[str, Any]] = {  # the keywords of `read_table`
    "header_line": {"type": int, "help": "The header's line, or 0 for none."},
    "last_line": {"type": int, "help": "The last line of data."},
    "separator": {"help": "One character; a space for aligned columns."},
    "decimal": {"help": "The decimal mark, . or ,"},
    "encoding": {"help": "Such as cp1250."},
    "sheet": {"help": "The Excel sheet."},
}
MAX_REPORT_LINES = 60  # with more columns, adjacent ones that are alike share a line


def add_options(
    options: dict[str, dict[str, Any]], prefix: str = ""
) -> Callable[[Command], Command]:
    """Return a decorator that adds `options`. With `prefix`, such as "new-", they are hidden."""

    def decorate(command: Command) -> Command:
        for name, attributes in reversed(options.items()):
            flag = f"--{prefix}{name.replace('_', '-')}"
            command = click.option(flag, hidden=bool(prefix), **attributes)(command)
        return command

    return decorate


add_reading_options = add_options(COLUMN_OPTIONS | FORMAT_OPTIONS)


def get_format_options(options: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return the keywords of `read_table`. An option with `prefix` overrides the plain one."""
    overrides = {name: options.get(f"{prefix}_{name}") for name in FORMAT_OPTIONS}
    return {name: options[name] if value is None else value for name, value in overrides.items()}


def open_file(
    file: Path | str, options: Mapping[str, Any], prefix: str = ""
) -> tuple[Table, Prepared]:
    """Read and prepare `file`, and report on standard error what was done."""
    table = read_table(file, **get_format_options(options, prefix))
    return table, prepare_table(table, options)


def prepare_table(table: Table, options: Mapping[str, Any]) -> Prepared:
    """Prepare `table` by the `COLUMN_OPTIONS` in `options`, and report on standard error."""
    label, pairs, ignore, classes, unlabelled = (options[name] for name in COLUMN_OPTIONS)
    kinds = _parse_kinds(pairs)
    is_guess = label is None and "label" not in kinds.values()
    if is_guess:
        label = guess_label(table, list(map(table.find_column, [*kinds, *ignore])))
    data = prepare(table, label, ignore, kinds=kinds, classes=classes, unlabelled=unlabelled)
    lines = [
        *_format_columns(data.columns),
        "",
        describe_labels(table, data, is_guess),
        *data.notes,
    ]
    click.echo("\n".join(sanitise_text(line, 1000) for line in lines), err=True)
    return data


def align_rows(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Return one line per row, with the cells padded to their column's width."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, cells, widths, strict=True)).rstrip() for cells in rows)


def _parse_kinds(pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.ClickException(
                f"--column takes NAME=KIND, got {pair!r}. The kinds are {KIND_NAMES}."
            )
    return {
        name: kind.strip().lower() for name, _, kind in (pair.rpartition("=") for pair in pairs)
    }


def _format_columns(columns: Sequence[Column]) -> Iterator[str]:
    rows = [("column", "kind", "why")]
    is_long = len(columns) > MAX_REPORT_LINES
    for _, group in groupby(columns, lambda column: column[1:] if is_long else column):
        first_column, *other_columns = group
        name = sanitise_text(first_column.name, 40)
        if other_columns:
            name += (
                f" to {sanitise_text(other_columns[-1].name, 40)}"
                f" ({len(other_columns) + 1:,} columns)"
            )
        rows.append((name, first_column.kind, first_column.why))
    return align_rows(rows)
