"""The selectable strategies: the built-in ones, and those in the configured strategy directory."""

import os
from collections.abc import Container
from pathlib import Path

from dtrust_core import STRATEGIES, Strategy
from dtrust_core.strategies import resolve_strategy
from dtrust_core.strategies.directory import StrategyDirectory, read_strategy_directory
from dtrust_ui.controls import url_values
from dtrust_ui.controls.declarations import Choice
from dtrust_ui.paths import STRATEGIES_VARIABLE

_versions: dict[Strategy, int] = {}  # entries are never removed, so no version is reused


def load_strategy_directory() -> StrategyDirectory:
    path = os.environ.get(STRATEGIES_VARIABLE)
    return read_strategy_directory(Path(path)) if path else StrategyDirectory({}, [])


def get_strategy_titles() -> dict[str, str]:
    """Return the title of each selectable strategy, by name."""
    built_in_titles = {name: strategy_type.title for name, strategy_type in STRATEGIES.items()}
    return built_in_titles | {name: name for name in load_strategy_directory().strategies}


def get_strategy(name: str) -> Strategy:
    return load_strategy_directory().strategies.get(name) or resolve_strategy(name)


def build_strategy_choice(key: str, label: str, default: str) -> Choice:
    return Choice(key, label, default, get_strategy_titles(), url_values=url_values.STRATEGIES)


def get_strategy_versions(names: Container[str]) -> list[int]:
    """Return a number for each directory strategy in `names`, which changes with its file."""
    return [
        _versions.setdefault(strategy, len(_versions))
        for name, strategy in load_strategy_directory().strategies.items()
        if name in names
    ]
