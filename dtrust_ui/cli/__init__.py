"""The `dtrust` command. Subcommands import heavy modules lazily, so that --help is fast."""

import sys
from io import TextIOWrapper

import click

from dtrust_ui.cli.compare import compare
from dtrust_ui.cli.figure import figure
from dtrust_ui.cli.grade import grade
from dtrust_ui.cli.predict import predict
from dtrust_ui.cli.publish import publish
from dtrust_ui.cli.serve import serve
from dtrust_ui.cli.suggest import suggest
lazy from dtrust_core import InputError

GROUP_OPTIONS = ("-h", "--help", "--version")  # any other option belongs to `serve`


@click.group(
    commands=[serve, compare, suggest, predict, figure, publish, grade],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="dtrust-lab")
def dtrust() -> None:
    """Active learning with support vector machines.

    With no command, `dtrust` runs the dashboard, and takes the options of `dtrust serve`.
    """


def main() -> None:
    """Run the command in `sys.argv`. An InputError or OSError is printed, with exit status 1."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="replace")  # override Windows' default
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in GROUP_OPTIONS):
        arguments.insert(0, "serve")
    try:
        dtrust(arguments, prog_name="dtrust")
    except (ValueError, OSError) as error:
        if not isinstance(error, InputError | OSError):
            raise  # a bug: keep its traceback
        click.ClickException(str(error)).show()
        sys.exit(1)
