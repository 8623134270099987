"""The import graph of a source tree, read from the AST without running any module."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name


def build_import_graph(sources):
    """Return the set of modules in `sources` that each module imports, by module name.

    `sources` maps a relative POSIX path to its text. Lazy, relative and nested imports all count.
    """
    paths = {
        path.removesuffix(".py").removesuffix("/__init__").replace("/", "."): path
        for path in sources
        if path.endswith(".py")
    }
    graph = {}
    for module, path in paths.items():
        package = path.rpartition("/")[0].replace("/", ".")
        imported = set()
        for node in ast.walk(ast.parse(sources[path])):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                names = [f"{base}.{alias.name}" for alias in node.names]
                imported |= {name if name in paths else base for name in names}
        graph[module] = imported & paths.keys()
    return graph


def build_package_graph(graph, root):
    """Return the imports between the direct children of package `root`, by their short names."""
    packages = {module: module.split(".")[1] for module in graph if module.startswith(f"{root}.")}
    package_graph = {package: set() for package in packages.values()}
    for module, package in packages.items():
        package_graph[package] |= {packages[name] for name in graph[module] & packages.keys()}
    return {package: imported - {package} for package, imported in package_graph.items()}


def find_cycle(graph):
    """Return the nodes of one cycle, each importing the next, or an empty list."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []
