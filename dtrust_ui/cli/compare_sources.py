"""Opens the SOURCE arguments of `dtrust compare`: scenes, bundled data and files."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from dtrust_core import InputError
from dtrust_core.array_types import Floats
from dtrust_core.experiments import Experiment
from dtrust_core.experiments.sources import SOURCE_NAMES, Source, named_source, table_source
from dtrust_core.scenes import SCENES
from dtrust_core.tables import Kind, Prepared, Table, read_table
from dtrust_core.tables.numeric import NumberParser
from dtrust_core.validation import quote_text
from dtrust_ui.cli.reading import get_format_options, prepare_table


def build_experiments(
    names: Sequence[str],
    shape: Sequence[str],
    options: dict[str, Any],
    build_experiment: Callable[[Source], Experiment],
) -> list[Experiment]:
    """Return an experiment for each of `names`, or raise an error that lists every invalid one.

    `shape` holds the values of --shape, and `options` the reading options.
    """
    has_column_options = any(options[key] for key in ("label", "column", "ignore"))
    file_names = [
        name
        for name in names
        if name not in SOURCE_NAMES or (has_column_options and Path(name).is_file())
    ]
    if has_column_options and not file_names:
        raise InputError(
            f"--label, --column and --ignore are for files, got only {', '.join(names)}"
        )
    for name in set(options["unscaled"]) - set(file_names):
        raise InputError(f"--unscaled must be one of the files {file_names}, got {name!r}")
    scene_names = [name for name in names if name in SCENES and name not in file_names]
    scene_parameters = _parse_scene_parameters(scene_names, shape)
    base_names = [Path(name).name for name in file_names]
    experiments, errors, used_options = [], [], set[str]()
    for name in names:
        try:
            if name not in file_names:
                source = named_source(name, **scene_parameters.get(name, {}))
            elif not Path(name).exists():
                raise InputError(
                    f"there is no file {name}, and the built-in data is {', '.join(SOURCE_NAMES)}"
                )
            else:
                table = read_table(name, **get_format_options(options))
                file_options = _select_options(table, options, is_only_file=len(file_names) == 1)
                used_options |= {*file_options["column"], *file_options["ignore"]}
                if len(names) > 1:
                    click.echo(f"\n{name}", err=True)
                title = name if base_names.count(Path(name).name) > 1 else table.name
                source = _build_file_source(title, table, file_options, name in options["unscaled"])
            experiments.append(build_experiment(source))
        except (InputError, OSError) as error:
            errors.append(f"{name}: {error}" if len(names) > 1 else str(error))
    unused_options = {*options["column"], *options["ignore"]} - used_options
    if errors := errors or [f"no file has the column of {each!r}" for each in unused_options]:
        raise InputError("\n".join(errors))
    return experiments


def _select_options(table: Table, options: dict[str, Any], is_only_file: bool) -> dict[str, Any]:
    """Return `options` with one label and, of several files, only the columns that `table` has."""
    headings = {heading.casefold() for heading in table.columns}

    def has_column(name: str) -> bool:
        return name.strip().casefold() in headings

    labels = options["label"]
    return options | {
        # A file with none of the labels gets the first, so that the error lists its columns.
        "label": next(filter(has_column, labels), labels[0]) if labels else None,
        "ignore": [name for name in options["ignore"] if is_only_file or has_column(name)],
        "column": [
            pair
            for pair in options["column"]
            if is_only_file or "=" not in pair or has_column(pair.rpartition("=")[0])
        ],
    }


def _build_file_source(
    title: str, table: Table, options: dict[str, Any], is_unscaled: bool
) -> Source:
    prepared = prepare_table(table, options)
    if not any(column.kind == Kind.LABEL for column in prepared.columns):
        raise InputError(f"no column of {title} looks like labels: name one with --label")
    X = _parse_unscaled_features(table, prepared) if is_unscaled else prepared.X
    return table_source(title, X, prepared.labels)


def _parse_unscaled_features(table: Table, prepared: Prepared) -> Floats:
    parser, columns = NumberParser(table), []
    kinds = {column.name: column.kind for column in prepared.columns}
    for name in prepared.preparation.sources:
        is_number = kinds[name] == Kind.NUMBER and table.sparse is None
        columns.append(parser.parse_column(name).values if is_number else np.nan)
        if np.isnan(columns[-1]).any():
            raise InputError(
                f"--unscaled requires a number in every cell, unlike column {quote_text(name)}"
            )
    click.echo("--unscaled: the numbers are used as written instead.", err=True)
    return np.column_stack(columns)


def _parse_scene_parameters(
    scene_names: Sequence[str], pairs: Sequence[str]
) -> dict[str, dict[str, float]]:
    """Return, by scene, those of the KEY=VALUE `pairs` that it has."""
    if pairs and not scene_names:
        raise InputError(f"--shape is for scenes ({', '.join(SCENES)}), and no source is one")
    defaults = {name: SCENES[name].adjustable_parameters for name in scene_names}
    all_defaults = {key: value for each in defaults.values() for key, value in each.items()}
    parameters = {}
    for key, _, text in (pair.partition("=") for pair in pairs):
        if key not in all_defaults:
            raise InputError(
                f"{' or '.join(scene_names)} has no setting {key!r}: "
                f"choose from {', '.join(all_defaults)}"
            )
        try:
            parameters[key] = type(all_defaults[key])(text)
        except ValueError:
            raise InputError(
                f"--shape {key} takes a number like {all_defaults[key]}, not {text!r}"
            ) from None
    return {
        name: {key: value for key, value in parameters.items() if key in defaults[name]}
        for name in scene_names
    }
