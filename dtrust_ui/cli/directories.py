"""The options that name a directory of lesson files or strategy files."""

import os
from collections.abc import Callable
from typing import Any

import click

from dtrust_ui.paths import LESSONS_VARIABLE, STRATEGIES_VARIABLE


def _make_directory_option(flag: str, variable: str, help: str) -> Callable[[Any], Any]:
    """Return an option that stores its absolute path in the environment variable `variable`."""

    def set_variable(context: object, option: object, directory: str | None) -> None:
        if directory:
            os.environ[variable] = directory

    path_type = click.Path(exists=True, file_okay=False, resolve_path=True)
    return click.option(flag, type=path_type, callback=set_variable, expose_value=False, help=help)


lessons_option = _make_directory_option(
    "--lessons", LESSONS_VARIABLE, "A folder of your own lesson files."
)
strategies_option = _make_directory_option(
    "--strategies", STRATEGIES_VARIABLE, "A folder of Python files, whose functions are strategies."
)
