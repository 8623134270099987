"""The import graph and the exported names of `dtrust_core`."""

import ast
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

import dtrust_core

ROOT = Path(dtrust_core.__file__).parent.parent
PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.glob("dtrust_core/**/*.py")
}


def find_imported_modules(path):
    """Yield the modules that `path` imports, including lazily."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in PATHS else node.module


def test_core_has_no_import_cycle():
    graph = {name: PATHS.keys() & find_imported_modules(path) for name, path in PATHS.items()}
    order = list(TopologicalSorter(graph).static_order())  # raises CycleError
    assert order.index("dtrust_core.classifier") < order.index("dtrust_core.learner")


@pytest.mark.parametrize("suffix", ["", ".strategies", ".tables", ".experiments"])
def test_public_package_defines_every_name_in_its_all(suffix):
    package = import_module(f"dtrust_core{suffix}")
    assert [name for name in package.__all__ if not hasattr(package, name)] == []
