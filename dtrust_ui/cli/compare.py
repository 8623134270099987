"""`dtrust compare`: the Compare page's experiment, without its limits."""

import shlex
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from dtrust_ui.cli.output import CSV_FORMAT, OUTPUT_PATH, check_outputs, write_outputs
from dtrust_ui.cli.reading import COLUMN_OPTIONS, FORMAT_OPTIONS, add_options
from dtrust_ui.comparison import defaults
lazy from dtrust_core import STRATEGIES, SVM, Strategy
lazy from dtrust_core.experiments import (
    Experiment,
    Study,
    Summary,
    against_random,
    format_selection_bias_note,
    verdict,
)
lazy from dtrust_core.strategies import resolve_strategy
lazy from dtrust_core.strategies.directory import read_strategy_directory
lazy from dtrust_core.tables import write_csv
lazy from dtrust_core.validation import check_number, sanitise_text
lazy from dtrust_ui.cli.compare_runner import ComparisonRunner
lazy from dtrust_ui.cli.compare_sources import build_experiments
lazy from dtrust_ui.comparison import study_report
lazy from dtrust_ui.comparison.report import format_conditions, format_table
lazy from dtrust_ui.comparison.study_figure import encode_study_figure

POSITIVE_INTEGER = click.IntRange(min=1)
OUTPUT_FORMATS = {
    "output": CSV_FORMAT,
    "curves": CSV_FORMAT,
    "latex": ("LaTeX", (".tex",)),
    "figure": ("an image", (".pdf", ".svg", ".png")),
}
READING_OPTIONS = COLUMN_OPTIONS | FORMAT_OPTIONS
READING_OPTIONS["label"] = {
    "metavar": "COLUMN",
    "multiple": True,
    "help": "The labels. Guessed if left out. Repeat it if the files name them differently.",
}
READING_OPTIONS["unscaled"] = {
    "metavar": "FILE",
    "multiple": True,
    "help": "Use the numbers of this SOURCE as written, not standardised.",
}


@click.command(context_settings={"show_default": True})
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--shape",
    metavar="KEY=VALUE",
    multiple=True,
    help="Change a scene's classes, majority, minority, overlap, distance, label_noise or "
    "outliers: overlap=2. Repeatable.",
)
@click.option(
    "--strategies",
    metavar="NAMES|FOLDER",
    multiple=True,
    help="Names separated by commas, 'all', or a folder of strategy files. Repeatable. "
    f"Random always runs.  [default: {','.join(defaults.STRATEGIES)}]",
)
@click.option("--baseline", default="random", help="The strategy to test the others against.")
@click.option("--budget", type=POSITIVE_INTEGER, default=defaults.BUDGET, help="Queries per run.")
@click.option("--batch-size", type=POSITIVE_INTEGER, default=1, help="Queries per step.")
@click.option("--seeds", type=POSITIVE_INTEGER, default=defaults.SEEDS, help="Runs per strategy.")
@click.option("--first-seed", type=click.IntRange(min=0), default=0, help="Seeds count up from it.")
@click.option("-C", "--C", "C", default=10.0, help="The SVM's cost of a margin error.")
@click.option("--kernel", type=click.Choice(["rbf", "linear"]), default="rbf")
@click.option("--length-scale", type=float, help="Of the RBF kernel. Automatic if left out.")
@click.option("--no-offset", is_flag=True, help="Train the SVM without the offset b.")
@click.option(
    "--scorer",
    type=click.Choice(["svm", "logistic", "knn"]),
    default="svm",
    help="The classifier that learns from the picks and is tested.",
)
@click.option(
    "--target", type=float, help="Accuracy to reach, in %. The baseline's last if left out."
)
@click.option(
    "--workers",
    type=POSITIVE_INTEGER,
    help="Processes. If left out, up to 4 for a long job, as memory allows.",
)
@click.option(
    "--dask",
    metavar="ADDRESS",
    help="Run on this Dask scheduler's cluster. Needs the dask extra, and this package on workers.",
)
@click.option("--no-resume", is_flag=True, help="Repeat the runs that are already saved.")
@click.option("-o", "--output", "--csv", type=OUTPUT_PATH, help="Write the table as CSV.")
@click.option("--curves", type=OUTPUT_PATH, help="Write every step of every run as CSV.")
@click.option("--figure", type=OUTPUT_PATH, help="Draw the learning curves as PDF, SVG or PNG.")
@click.option(
    "--latex",
    type=OUTPUT_PATH,
    help="Write a booktabs table. Names in non-Latin scripts need XeLaTeX or LuaLaTeX.",
)
@add_options(READING_OPTIONS)
def compare(
    sources: Sequence[str],
    shape: Sequence[str],
    strategies: Sequence[str],
    baseline: str,
    C: float,
    kernel: str,
    length_scale: float | None,
    no_offset: bool,
    target: float | None,
    workers: int | None,
    dask: str | None,
    no_resume: bool,
    **options: Any,
) -> None:
    """Compare strategies on one data set or several.

    A SOURCE is a file, a scene (such as figure-1), iris, wine, breast-cancer, digits, or yeast or
    usps, which are downloaded from OpenML. Ctrl-C stops early and reports what has finished, and
    the same command then resumes.

    With several files, each takes the first --label that it has, and --column and --ignore apply
    to the files that have the column.
    """
    paths = {name: path for name in OUTPUT_FORMATS if (path := options.pop(name))}
    formats = {path: OUTPUT_FORMATS[name] for name, path in paths.items()}
    check_outputs(list(map(Path, sources)), list(paths.values()), formats)
    if target is not None:
        check_number("--target", target, minimum=0, maximum=100)
    svm = SVM(C, kernel, length_scale, fit_intercept=not no_offset)
    *selected_strategies, baseline_strategy = _resolve_strategies(strategies, baseline)
    variants = against_random([*selected_strategies, baseline_strategy], svm)
    baseline = next(name for name in variants if variants[name].strategy == baseline_strategy)
    reading_options = {name: options.pop(name) for name in READING_OPTIONS}
    sources = list(dict.fromkeys(sources))
    experiments = build_experiments(
        sources, shape, reading_options, partial(Experiment, variants=variants, **options)
    )
    runner = ComparisonRunner(experiments, workers, dask, resume=not no_resume)
    summaries = [
        Summary(results, target, baseline)
        for results in runner.run_experiments(baseline)
        if results.has_all_variants
        or (len(sources) == 1 and results.seeds and baseline in results.trials)
    ]
    if summaries:
        study, command = Study(summaries), shlex.join(["dtrust", *sys.argv[1:]])
        record = study_report.build_record(study, command, runner.versions)
        _write_report(study, record, paths, has_several_sources=len(sources) > 1)
    if runner.exit_status:
        click.echo(
            f"Stopped early, with results for {len(summaries)} of {len(sources)} data sets. "
            "Run the command again to resume.",
            err=True,
        )
        raise SystemExit(runner.exit_status)


def _resolve_strategies(option_values: Sequence[str], baseline: str) -> list[Strategy]:
    """Return the strategies that the values of --strategies select, and then `baseline`.

    With no names, the defaults are used. The functions of the directories are all added, unless
    some of them are named.
    """

    def is_directory(token: str) -> bool:
        return token not in (*STRATEGIES, "all") and Path(token).is_dir()

    tokens = [
        token
        for value in filter(None, option_values)
        for token in ([value] if is_directory(value) else value.replace(",", " ").split())
    ]
    custom_strategies: dict[str, Any] = {}
    for path in filter(is_directory, tokens):
        functions, errors = read_strategy_directory(Path(path))
        for error in errors:
            click.echo(error, err=True)
        if not functions:
            raise click.ClickException(
                f"--strategies {path}: no file in it defines a function of one argument"
            )
        for name in custom_strategies.keys() & functions.keys():
            raise click.ClickException(
                f"--strategies: two folders define {name!r}; put the files in one"
            )
        custom_strategies |= functions
    names = [token for token in tokens if token in custom_strategies or not is_directory(token)]
    names = list(STRATEGIES) if names == ["all"] else names or list(defaults.STRATEGIES)
    for name in {*names, baseline} - {*STRATEGIES, *custom_strategies}:
        raise click.ClickException(
            f"unknown strategy {name!r}: "
            f"choose from {', '.join([*STRATEGIES, *custom_strategies])}, or a folder"
        )
    names += custom_strategies if custom_strategies.keys().isdisjoint(names) else ()
    return [resolve_strategy(custom_strategies.get(name, name)) for name in [*names, baseline]]


def _write_report(
    study: Study, record: dict[str, str], paths: dict[str, Path], has_several_sources: bool
) -> None:
    """Write `paths`, by key of `OUTPUT_FORMATS`, and print the results even if a write fails."""
    summary = next(iter(study.summaries.values()))
    suffix = paths["figure"].suffix.lower() if "figure" in paths else ""
    figure_format = suffix[1:] if suffix in OUTPUT_FORMATS["figure"][1] else "pdf"
    builders: dict[str, Callable[[], bytes]] = {
        "output": lambda: write_csv(summary.table),
        "curves": lambda: write_csv(summary.build_curves_table()),
        "latex": lambda: study_report.format_latex_table(study, record).encode(),
        "figure": lambda: encode_study_figure(study, record, figure_format),
    }
    paragraphs = ["\n".join(map(format_conditions, study.summaries.values()))]
    if has_several_sources:
        builders["output"] = lambda: study_report.build_study_csv(study, record)
        builders["curves"] = lambda: write_csv(study.build_curves_table())
        table = study_report.format_study_table(study, sanitise_text)
        conclusion = study_report.format_study_caption(study)
    else:
        table = format_table(summary)
        conclusion = f"{verdict(summary)}\n{format_selection_bias_note(summary)}".rstrip()
    paragraphs += [table.to_string(index=False), conclusion]
    paragraphs.append("\n".join(study_report.format_record_lines(record)))
    try:
        write_outputs({path: builders[name]() for name, path in paths.items()})
    finally:
        click.echo("\n\n".join(paragraphs).replace("−", "-"))  # not every console has a minus sign
