"""`dtrust predict`: a labelled file's model, applied to a new file."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from dtrust_ui.cli.output import OUTPUT_PATH, check_outputs, write_outputs
from dtrust_ui.cli.reading import (
    FORMAT_OPTIONS,
    add_options,
    add_reading_options,
    get_format_options,
    open_file,
)
lazy from dtrust_core.labelling.prediction import predict_table
lazy from dtrust_core.labelling.table_learner import TableLearner
lazy from dtrust_core.tables import read_table
lazy from dtrust_core.validation import InputError, sanitise_text

INPUT_PATH = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("new_path", metavar="NEW", type=INPUT_PATH)
@click.option(
    "--from", "labelled_path", type=INPUT_PATH, required=True, help="The file to learn from."
)
@click.option("-o", "--output", type=OUTPUT_PATH, required=True, help="The CSV file to write.")
@add_reading_options
@add_options(FORMAT_OPTIONS, "new-")
@add_options(FORMAT_OPTIONS, "from-")
def predict(new_path: Path, labelled_path: Path, output: Path, **reading_options: Any) -> None:
    """Write NEW with two more columns: each row's predicted label, and its confidence.

    Columns are matched by name. The options from --header-line to --sheet apply to both files.
    For one file alone, put new- or from- in front: --new-sheet, --from-encoding.
    """
    check_outputs([new_path, labelled_path], [output])
    labelled_table, data = open_file(labelled_path, reading_options, "from")
    learner = TableLearner(data.X, data.labels, "random", blocks=data.blocks)
    state = learner.sync_answers()
    if state.model is None:
        raise click.ClickException(f"{labelled_path} needs labels of two or more classes (--label)")
    try:
        new_table = read_table(
            new_path, keep_blank_rows=True, **get_format_options(reading_options, "new")
        )
        predictions = predict_table(new_table, labelled_table, data, state)
    except InputError as error:
        raise click.ClickException(f"in {new_path}: {error}") from None
    write_outputs({output: predictions.csv})
    class_counts = [
        f"{sanitise_text(name, 40)}: {count:,}"
        for name, count in Counter(predictions.labels).most_common(12)
    ]
    notes = [*learner.label_notes, *(f"In {new_path}: {note}" for note in predictions.notes)]
    lines = [*notes, f"Wrote {output}. Rows of each class: {', '.join(class_counts)}"]
    click.echo("\n".join(sanitise_text(line, 1000) for line in lines), err=True)
