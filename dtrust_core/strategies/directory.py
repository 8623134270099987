"""Loading of strategies from the functions in a directory of Python files."""

import inspect
import re
from collections import Counter
from functools import lru_cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any, NamedTuple

from dtrust_core.strategies import STRATEGIES
from dtrust_core.strategies.function import (
    FunctionStrategy,
    ScoreFunction,
    find_error_line,
    format_exception,
)


class StrategyDirectory(NamedTuple):
    strategies: dict[str, FunctionStrategy]
    errors: list[str]  # one message per file that failed to run


def read_strategy_directory(directory: Path) -> StrategyDirectory:
    """Load each `.py` file in `directory`. A function whose name is not unique becomes `file.name`.

    A file is executed again only after it has changed.
    """
    paths = sorted(path for path in directory.glob("*.py") if path.name[0] not in "._")
    files = {path: _read_file(path, _get_file_version(path)) for path in paths}
    name_counts = Counter(name for functions, _ in files.values() for name in functions)
    name_counts.update(
        [*STRATEGIES, *(strategy_class.title for strategy_class in STRATEGIES.values())]
    )
    strategies: dict[str, FunctionStrategy] = {}
    for path, (functions, _) in files.items():
        for function_name, function in functions.items():
            name = (
                function_name
                if name_counts[function_name] == 1
                else re.sub(r"\W", "-", path.stem) + f".{function_name}"
            )
            while name in strategies:  # two file names may differ only in punctuation
                name += "-2"
            strategies[name] = FunctionStrategy(function, name)
    return StrategyDirectory(strategies, [error for _, error in files.values() if error])


def _get_file_version(path: Path) -> tuple[int, int] | None:
    try:
        stat = path.stat()
    except OSError:  # an editor is replacing it, or it is a broken link
        return None
    return stat.st_mtime_ns, stat.st_size


@lru_cache(maxsize=1024)
def _read_file(path: Path, version: object) -> tuple[dict[str, ScoreFunction], str]:
    """Return the file's strategies by name, and any error message. `version` keys the cache."""
    # Not added to sys.modules, so its functions pickle by value and reach workers unchanged.
    # Python formats a traceback through the module's loader, and warns if there is none.
    loader = SourceFileLoader("__strategies__", str(path))
    module = module_from_spec(ModuleSpec(loader.name, loader))
    module.__file__ = str(path)
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        return {}, f"{path.name} was left out: {error.msg} (line {error.lineno})"
    except (Exception, SystemExit) as error:
        line_number = find_error_line(str(path), error)
        return (
            {},
            f"{path.name} was left out: "
            f"{format_exception(error)}{f' (line {line_number})' if line_number else ''}",
        )
    return {name: value for name, value in vars(module).items() if _is_strategy(name, value)}, ""


def _is_strategy(name: str, value: Any) -> bool:
    """Return whether `value` is a public function of this file that accepts one argument."""
    if name.startswith("_") or not inspect.isfunction(value):
        return False
    try:
        inspect.signature(value).bind("at")
    except TypeError:
        return False
    return value.__module__ == "__strategies__"
