"""`dtrust grade`: marks for a directory of homework notebooks."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from threading import Event

import click
lazy import pandas as pd

from dtrust_ui.cli.output import OUTPUT_PATH, check_outputs, write_outputs
lazy from dtrust_core.tables import write_csv
lazy from dtrust_ui.homework.contest import draw_seed
lazy from dtrust_ui.homework.grading import FUNCTION_NAMES, grade_submission
lazy from dtrust_ui.homework.kernel import Limits
lazy from dtrust_ui.homework.submissions import find_submissions

JUPYTER_PACKAGES = ("nbformat", "jupyter_client", "ipykernel")
STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@click.command(context_settings={"show_default": True})
@click.argument("directory", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", type=OUTPUT_PATH, required=True, help="The CSV file to write.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=60,
    help="Seconds for each statement and each exercise. The contest gets five times as long.",
)
@click.option("--memory", type=click.IntRange(500), default=2000, help="MB for each notebook.")
@click.option("--seed", type=click.IntRange(0), help="Repeat a grading. By default it is random.")
def grade(directory: Path, output: Path, timeout: float, memory: int, seed: int | None) -> None:
    """Mark the homework notebooks in DIRECTORY and its subdirectories.

    This runs the students' code on this computer, with your permissions. It is not a sandbox.

    Each file with .ipynb in its name gets a row, unless it is hidden. An unreadable one, or a
    subdirectory with none, gets zeros and the reason. A notebook runs in its own kernel and
    temporary directory, with the .py files beside it and without your environment variables.

    Cells run in the order of their saved execution counts, and a statement that raises NameError
    is retried at the end. An error or input() fails its statement alone, and a syntax error its
    cell. If an exercise's function is missing, the one passed to check or contest is marked.
    Installations and bare calls of check, contest, watch and show are skipped.

    If a statement ends the kernel or exceeds a limit, the kernel restarts without it, which counts
    as one timeout. After 3 timeouts' worth only definitions, assignments and imports run, and after
    20 nothing does. Memory is sampled ten times a second, and includes descendant processes. Disk
    space and orphaned processes are not limited. Only Linux is tested.

    Ctrl-C, or SIGTERM or SIGHUP outside Windows, ends the notebook's processes and writes the
    finished rows. After SIGKILL no rows are written, and the kernel's children may survive.
    """
    if missing_packages := [name for name in JUPYTER_PACKAGES if not find_spec(name)]:
        raise click.ClickException(
            f"grading requires Jupyter: pip install {' '.join(missing_packages)}"
        )
    paths, ignored_paths = find_submissions(directory)
    if all(path.is_dir() for path in paths):
        raise click.ClickException(f"{directory} contains no .ipynb file")
    check_outputs(paths, [output])
    click.echo(
        "This runs the students' code on this computer, with your permissions. It is not a "
        "sandbox: the code can read your files and use the network. Ctrl-C stops it.",
        err=True,
    )
    for path in ignored_paths:
        if path.resolve() != output.resolve():
            click.echo(f"Ignored, as it is not a notebook: {path.name!r}", err=True)
    seed, rows = draw_seed() if seed is None else seed, []
    with _defer_stop_signals() as cancellation:
        limits = Limits(timeout, memory, cancellation)
        try:
            for number, path in enumerate(paths, 1):
                name = path.relative_to(directory).as_posix()
                click.echo(f"[{number}/{len(paths)}] {name!r}: ", nl=False, err=True)
                rows.append(grade_submission(path, name, seed, limits))
                click.echo(f"{rows[-1]['total']} of {len(FUNCTION_NAMES)}", err=True)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
        finally:
            if rows:
                write_outputs({output: write_csv(pd.DataFrame(rows))})
    click.echo(f"Wrote {len(rows)} of {len(paths)} rows to {output}.", err=True)
    if len(rows) < len(paths):
        raise SystemExit(130)


@contextmanager
def _defer_stop_signals() -> Iterator[Event]:
    """Yield an event that `STOP_SIGNALS` set, so that no signal interrupts a cleanup or a write."""
    event = Event()
    handlers = {
        each: signal.signal(each, lambda *_: event.set())
        for each in STOP_SIGNALS
        if signal.getsignal(each) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield event
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
