"""Marks a notebook. Its kernel only computes answers, and this process verifies them."""

import json
import pickle
import shutil
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dtrust_core import InputError
from dtrust_core.strategies.function import format_exception
from dtrust_ui.homework.checks import TASKS, IncorrectAnswerError, verify_answers
from dtrust_ui.homework.contest import build_contest_cases, compute_queries, verify_queries
from dtrust_ui.homework.kernel import (
    ExecutionError,
    Kernel,
    KernelAbortedError,
    Limits,
    start_kernel,
)
from dtrust_ui.homework.submissions import Statement, Submission, read_submission

FUNCTION_NAMES = {name: task.function_name for name, task in TASKS.items()} | {"contest": "mine"}
MAX_TEXT_LENGTH = 1000
STARTUP_TIMEOUT = 600  # seconds, which may include compiling the solver
# In units of `Limits.timeout`: the contest's timeout, the time after which only definitions are
# executed, and the time after which nothing is.
CONTEST_TIMEOUT, STATEMENTS_TIMEOUT, TOTAL_TIMEOUT = 5, 3, 20
ANSWER_FILES = "import dtrust_ui.homework.answer_files as _dtrust_answer_files"


class NotebookRunner:
    """Executes code after a submission's statements, and restarts the kernel when it aborts."""

    def __init__(
        self, submission: Submission, directory: Path, limits: Limits, stack: ExitStack
    ) -> None:
        self.submission, self.directory = submission, directory
        self.errors: dict[Statement, str] = {}
        self._limits, self._stack = limits, stack  # `stack` owns the current kernel
        self._kernel: Kernel | None = None
        self._used_timeouts = 0.0

    def execute(self, source: str, timeout_factor: float = 1) -> None:
        """Execute `source` in the notebook's namespace, or raise ExecutionError."""
        while self._kernel is None:
            if self._used_timeouts >= TOTAL_TIMEOUT:
                raise KernelAbortedError("the notebook exceeded its total time limit")
            self._stack.close()
            kernel = self._stack.enter_context(start_kernel(self.directory, self._limits))
            kernel.execute("import numpy as np", STARTUP_TIMEOUT)  # the first cell may be broken
            if self._execute_statements(kernel):
                kernel.execute(
                    f"{ANSWER_FILES}; _dtrust_answer_files.load_engine()", STARTUP_TIMEOUT
                )
                self._kernel = kernel
        self._execute_timed(self._kernel, source, timeout_factor)

    def _execute_statements(self, kernel: Kernel) -> bool:
        """Return whether `kernel` survives. A statement that aborts it is removed."""
        pending = list(self.submission.statements)
        for statement in pending:
            max_timeouts = TOTAL_TIMEOUT if statement.is_definition else STATEMENTS_TIMEOUT
            if self._used_timeouts >= max_timeouts:
                self.errors.setdefault(statement, "skipped, as the notebook took too long")
                continue
            try:
                self._execute_timed(kernel, statement.source)
                self.errors.pop(statement, None)
            except ExecutionError as error:
                self.errors[statement] = str(error)
                if isinstance(error, KernelAbortedError):
                    self.submission.statements.remove(statement)
                    return False
                if str(error).startswith("NameError") and pending.count(statement) == 1:
                    pending.append(statement)  # a later cell may define the name
        return True

    def _execute_timed(self, kernel: Kernel, source: str, timeout_factor: float = 1) -> None:
        start_time, min_cost = time.monotonic(), 0
        try:
            kernel.execute(source, timeout_factor * self._limits.timeout)
        except KernelAbortedError:
            self._kernel, min_cost = None, 1  # which bounds the number of restarts
            raise
        finally:
            cost = (time.monotonic() - start_time) / self._limits.timeout
            self._used_timeouts += max(cost, min_cost)


def grade_submission(path: Path, name: str, seed: int, limits: Limits) -> dict[str, Any]:
    """Return the spreadsheet row of the submission at `path`, tested on the cases of `seed`."""
    try:
        submission = read_submission(path)
    except InputError as error:
        return _build_row(name, dict.fromkeys(FUNCTION_NAMES, (False, f"{error}.")), [], seed)
    with (
        TemporaryDirectory(prefix="dtrust-", ignore_cleanup_errors=True) as directory,
        ExitStack() as stack,
    ):
        for module_path in path.parent.glob("*.py"):
            with suppress(OSError):
                shutil.copy(module_path, directory)
        runner = NotebookRunner(submission, Path(directory), limits, stack)
        results = {exercise: _grade_exercise(runner, exercise, seed) for exercise in FUNCTION_NAMES}
    errors = [f"cell {each.cell_number}: {error}" for each, error in runner.errors.items()]
    return _build_row(name, results, submission.errors + errors, seed)


def _grade_exercise(runner: NotebookRunner, exercise: str, seed: int) -> tuple[bool, str]:
    """Return whether `exercise` is solved, and the reason."""
    task = TASKS.get(exercise)
    try:
        _select_function(runner, exercise)
        if task:
            cases = task.build_cases(seed)
            answers = _request_answers(runner, exercise, task.compute_answer, cases, 1)
            return True, verify_answers(task, cases, answers)
        cases = build_contest_cases(seed)
        return verify_queries(
            seed, _request_answers(runner, exercise, compute_queries, cases, CONTEST_TIMEOUT)
        )
    except (ExecutionError, IncorrectAnswerError) as error:
        return False, str(error)
    except (OSError, ValueError, TypeError) as error:  # the notebook interfered with the files
        return False, f"its answers are unreadable ({format_exception(error)})."


def _select_function(runner: NotebookRunner, exercise: str) -> None:
    """Bind `_dtrust_function` to the exercise's function, or else to what the student checked."""
    name = FUNCTION_NAMES[exercise]
    for expression in (name, runner.submission.checked_expressions.get(exercise, name)):
        try:
            return runner.execute(f"_dtrust_function = {expression}")
        except ExecutionError as error:
            if not str(error).startswith("NameError"):
                raise
    raise IncorrectAnswerError(f"the function {name} is not written, or its definition failed.")


def _request_answers(
    runner: NotebookRunner,
    exercise: str,
    compute_answer: Any,
    cases: list[Any],
    timeout_factor: float,
) -> list[Any]:
    """Return `collect_answers` of `_dtrust_function`, computed in the kernel."""
    cases_path, answers_path = (runner.directory / f".{exercise}.{end}" for end in ("pkl", "json"))
    cases_path.write_bytes(pickle.dumps((compute_answer, cases)))
    arguments = f"_dtrust_function, {str(cases_path)!r}, {str(answers_path)!r}"
    runner.execute(f"_dtrust_answer_files.write_answers({arguments})", timeout_factor)
    answers = json.loads(answers_path.read_bytes())
    if isinstance(answers, str):
        raise IncorrectAnswerError(answers)
    return answers


def _build_row(
    name: str, results: dict[str, tuple[bool, str]], errors: list[str], seed: int
) -> dict[str, Any]:
    return {
        "submission": _sanitise_text(name),
        "total": sum(is_solved for is_solved, _ in results.values()),
        **{exercise: int(is_solved) for exercise, (is_solved, _) in results.items()},
        **{
            f"{exercise} reason": _sanitise_text(reason)
            for exercise, (_, reason) in results.items()
        },
        "cell errors": _sanitise_text(" | ".join(dict.fromkeys(errors))),
        "seed": seed,
    }


def _sanitise_text(text: str) -> str:
    """Truncate `text`, and replace line breaks, control characters and surrogates by spaces."""
    return "".join(each if each.isprintable() else " " for each in text[:MAX_TEXT_LENGTH])
