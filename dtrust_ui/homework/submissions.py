"""Finds students' notebooks, and splits each into the statements that grading executes."""

import ast
import re
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import nbformat
from IPython.core.inputtransformer2 import TransformerManager

from dtrust_core import InputError
from dtrust_core.strategies.function import format_exception

DISPLAY_FUNCTIONS = {"check", "contest", "show", "watch"}  # they only print and draw
DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign, ast.Import, ast.ImportFrom)
INSTALL_COMMAND = re.compile(
    r"get_ipython\(\)\..*(pip|uv|conda|mamba|apt|brew).*\b((un)?install|update|upgrade|remove) "
)


class Statement(NamedTuple):
    """A top-level statement. Executed alone, its failure does not stop the rest of its cell."""

    cell_number: int  # from 1, with Markdown cells
    source: str  # preceded by comment lines, so that errors have their cell's line numbers
    is_definition: bool


@dataclass
class Submission:
    """What grading needs of a notebook."""

    statements: list[Statement] = field(default_factory=list)
    checked_expressions: dict[str, str] = field(default_factory=dict)  # passed to `check`, by task
    errors: list[str] = field(default_factory=list)


def find_submissions(directory: Path) -> tuple[list[Path], list[Path]]:
    """Return the submissions in `directory`, and the files directly in it that are not notebooks.

    A submission is a notebook at any depth, or else a direct subdirectory that contains none.
    """
    submissions, ignored_paths = [], []
    for entry in sorted(directory.iterdir()):
        if _is_hidden(entry.name):
            continue
        notebooks = [
            path
            for path in (entry, *sorted(entry.rglob("*")))
            if ".ipynb" in path.name.lower()  # a download may append " (1)", ".json" or ".txt"
            and path.is_file()
            and not any(map(_is_hidden, path.relative_to(directory).parts))
        ]
        if notebooks or entry.is_dir():
            submissions += notebooks or [entry]
        else:
            ignored_paths.append(entry)
    return submissions, ignored_paths


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")


def read_submission(path: Path) -> Submission:
    """Parse the code cells at `path`, ordered by execution count, or raise InputError."""
    if path.is_dir():
        raise InputError("the directory contains no .ipynb file")
    submission = Submission()
    with warnings.catch_warnings(action="ignore"):  # of the student's JSON and Python
        try:
            notebook = nbformat.convert(nbformat.reader.reads(path.read_text("utf-8-sig")), 4)
            cells = sorted(
                (cell.get("execution_count") or 0, number, cell.source)
                for number, cell in enumerate(notebook.cells, 1)
                if cell.cell_type == "code"
            )
        except Exception as error:  # malformed JSON raises many types
            raise InputError(f"the file is not a notebook ({format_exception(error)})") from None
        for _, number, source in cells:
            try:
                _append_cell(submission, number, source)
            except Exception as error:  # besides SyntaxError, deep nesting exhausts the parser
                submission.errors.append(f"cell {number}: {format_exception(error)}")
    return submission


def _append_cell(submission: Submission, number: int, source: str) -> None:
    """Append the cell's statements, except stubs, displays and package installations."""
    source = TransformerManager().transform_cell(source)
    for node in ast.parse(source, "cell").body:
        if decorators := getattr(node, "decorator_list", None):
            node.lineno = decorators[0].lineno
        text = ast.get_source_segment(source, node) or ""
        match node:
            case ast.FunctionDef(body=[ast.Return(ast.Constant(value))]) if value is ...:
                continue
            case ast.Expr(ast.Call(ast.Name(name))) if name in DISPLAY_FUNCTIONS:
                submission.checked_expressions |= _find_checked_expressions(node)
                continue
        if not INSTALL_COMMAND.match(text):
            padded_text = "#\n" * (node.lineno - 1) + text
            submission.statements.append(
                Statement(number, padded_text, isinstance(node, DEFINITIONS))
            )


def _find_checked_expressions(statement: ast.stmt) -> dict[str, str]:
    expressions = {}
    for node in ast.walk(statement):
        match node:
            case ast.Call(ast.Name("check"), [ast.Constant(str(task)), function]):
                expressions[task] = ast.unparse(function)
            case ast.Call(ast.Name("contest"), [function, *_]):
                expressions["contest"] = ast.unparse(function)
    return expressions
