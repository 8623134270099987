"""`dtrust suggest`: the rows of a file to label next."""

from pathlib import Path
from typing import Any

import click

from dtrust_ui.cli.reading import add_reading_options, align_rows, open_file
lazy from dtrust_core.labelling.job import Answer
lazy from dtrust_core.labelling.table_learner import TableLearner, resolve_strategy
lazy from dtrust_core.tables.features.labels import find_declared_label
lazy from dtrust_core.validation import quote_text, sanitise_text


@click.command()
@click.argument("path", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-n", "query_count", type=click.IntRange(1), default=10, help="Rows to print; 10 by default."
)
@click.option("--strategy", metavar="NAME", help="A download's own, or the recommended one.")
@click.option("--seed", type=click.IntRange(0), default=0, help="For random choices and ties.")
@add_reading_options
def suggest(
    path: Path, query_count: int, strategy: str | None, seed: int, **reading_options: Any
) -> None:
    """Print the rows of FILE to label next. The file is never changed.

    Rows are numbered as a spreadsheet shows them.
    """
    table, data = open_file(path, reading_options)
    if None not in data.labels:
        click.echo("There is nothing left to label: every row has a label.")
        if reading_options["label"] is None and find_declared_label(table) is None:
            click.echo(
                f"If {quote_text(data.settings.label or '')} is not the label column, name the "
                "right one with --label, or add an empty column headed “label” to type them into."
            )
        return

    learner = TableLearner(
        data.X, data.labels, strategy or resolve_strategy(data), seed, query_count, data.blocks
    )
    state = learner.sync_answers([Answer(row_index, None) for row_index in data.skipped_rows])
    row_indices, notes = state.query_rows.tolist(), learner.notes
    if not row_indices:
        click.echo("There is nothing left to label: every blank row was skipped.")
        return
    if len(row_indices) < query_count:
        notes.append(f"Only {len(row_indices)} of the {query_count} rows asked for are unlabelled.")
    click.echo(
        "\n".join([*notes, f"The first row is next because {state.query_reason}.\n"]), err=True
    )
    columns = {
        "row": [str(table.get_row_number(row_index)) for row_index in row_indices],
        "name": [sanitise_text(data.row_names[row_index]) for row_index in row_indices],
        "model's guess": list(map(sanitise_text, state.predict_labels(data.X[row_indices]))),
    }
    nonempty_columns = ([heading, *cells] for heading, cells in columns.items() if any(cells))
    click.echo("\n".join(align_rows(list(zip(*nonempty_columns, strict=True)))))
