"""Tests a student's function against its equation, and diagnoses errors.

`collect_answers` runs the function and `verify_answers` does not, so that `dtrust grade` can call
them in different processes.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dtrust_core import InputError
from dtrust_core.array_types import Floats
from dtrust_core.bounds import compute_lower_bound
from dtrust_core.strategies import dtrust
from dtrust_core.strategies.committee import compute_vote_entropy
from dtrust_core.strategies.function import (
    ScoringContext,
    call_user_function,
    compute_validated_scores,
)
from dtrust_core.strategies.uncertainty import compute_margin_score
from dtrust_ui.homework import cases, incorrect_answers
from dtrust_ui.homework.cases import Case
from dtrust_ui.homework.incorrect_answers import Formula, compute_objective, compute_votes
from dtrust_ui.homework.library_calls import record_library_calls


class IncorrectAnswerError(Exception):
    """A student's function disagrees with the equation. The message is the feedback."""

    def _render_traceback_(self) -> list[str]:
        """Make IPython show the message without the traceback."""
        return [f"Not yet: {self}"]


class Task(NamedTuple):
    """A function that the student must write."""

    function_name: str  # in the notebook
    build_cases: Callable[[int], list[Case]]  # of a seed
    compute_answer: Callable[..., Any]  # of the student's function and a case's arguments
    solution: Formula
    incorrect_formulas: Mapping[str, Formula]  # by feedback message
    format_input: Callable[..., str]  # of an index into the answer and a case's arguments


def _compute_scores(function: Callable[..., Any], at: ScoringContext) -> Floats:
    """Call `function`, and append a hint to an error about NaN or about the result's shape."""
    try:
        return compute_validated_scores(function, at)
    except InputError as error:
        hint = ""
        if "returned NaN" in str(error):
            hint = ". Far from every label all evidence is 0, and 0/0 must count as 0"
        if f"returned shape ({len(at)}, 1)" in str(error):
            hint = ". Take its one column, with [:, 0]"
        elif "returned shape" in str(error):
            hint = f". Rows are points and the {at.duals.shape[1]} columns are classes: axis=1"
        raise InputError(f"{error}{hint}") from None


def _compute_bool(function: Callable[..., Any], *arguments: Any) -> bool:
    answer = call_user_function(function, *arguments)
    if not isinstance(answer, bool | np.bool_):
        raise InputError(f"it must return one True or False, and returned {_format_type(answer)}")
    return bool(answer)


def _compute_numbers(function: Callable[..., Any], *arguments: Any) -> Floats:
    answer = call_user_function(function, *arguments)
    try:
        return np.asarray(answer).astype(float, casting="same_kind")
    except TypeError, ValueError:
        raise InputError(f"it must return numbers, and returned {_format_type(answer)}") from None


def _format_type(answer: Any) -> str:
    is_missing = answer is None or answer is ...
    return "nothing yet" if is_missing else f"something of type {type(answer).__name__}"


def _format_row(input_name: str, index: int, at: ScoringContext) -> str:
    row = ", ".join(f"{value:.4g}" for value in getattr(at, input_name)[index])
    location, class_count = f"a row of at.{input_name} is [{row}]", at.duals.shape[1]
    if class_count == 2:
        return f"where {location}"
    return f"it is right with fewer classes, but not with {class_count}. Where {location}"


def _format_objective_input(index: int, *arguments: Any) -> str:
    names = ("w", "b", "X", "t", "hints", "C_l", "C_h", "epsilon")
    return "with " + ", ".join(
        f"{name} = {np.array(value).tolist()}"
        if np.size(value) <= 12
        else f"{name} of shape {value.shape}"
        for name, value in zip(names, arguments, strict=True)
    )


TASKS = {
    "margin": Task(
        "margin",
        cases.build_score_cases,
        _compute_scores,
        lambda at: compute_margin_score(at.decision.T),
        incorrect_answers.MARGIN,
        partial(_format_row, "decision"),
    ),
    "f_disc": Task(
        "f_disc",
        cases.build_score_cases,
        _compute_scores,
        lambda at: dtrust.compute_f_disc(at.evidence.T),
        incorrect_answers.DISCOVERY,
        partial(_format_row, "evidence"),
    ),
    "f_rank": Task(
        "f_rank",
        cases.build_score_cases,
        _compute_scores,
        lambda at: dtrust.compute_f_rank(at.evidence.T),
        incorrect_answers.RANKING,
        partial(_format_row, "evidence"),
    ),
    "transition": Task(
        "should_rank",
        cases.build_transition_cases,
        _compute_bool,
        lambda duals, first_duals, eta: dtrust.should_rank(
            dtrust.compute_mean_dual(duals), eta * dtrust.compute_mean_dual(first_duals)
        ),
        incorrect_answers.TRANSITION,
        lambda index, duals, first_duals, eta: (
            f"with η = {eta:g} and a mean non-zero dual of {dtrust.compute_mean_dual(duals):.4g}, "
            f"which was {dtrust.compute_mean_dual(first_duals):.4g} at first"
        ),
    ),
    "lower_bound": Task(
        "lower_bound",
        cases.build_bound_cases,
        _compute_numbers,
        lambda y, t, C: compute_lower_bound(t * y, 1.0, C),
        incorrect_answers.LOWER_BOUND,
        lambda index, y, t, C: f"with y = {y[index]:g}, t = {t[index]:g} and C = {C:g}",
    ),
    "hint_objective": Task(
        "hint_objective",
        cases.build_objective_cases,
        _compute_numbers,
        compute_objective,
        incorrect_answers.HINT_OBJECTIVE,
        _format_objective_input,
    ),
    "committee": Task(
        "committee",
        cases.build_committee_cases,
        _compute_numbers,
        lambda at, resamples: compute_vote_entropy(compute_votes(at, resamples)),
        incorrect_answers.COMMITTEE,
        lambda index, at, resamples: (
            f"where the members vote for classes {compute_votes(at, resamples)[:, index].tolist()}"
        ),
    ),
}


def check(task: str, function: Callable[..., Any]) -> None:
    """Print a confirmation if `function` solves `task`, or raise `IncorrectAnswerError`.

    `task` is a key of `TASKS`, and homework/homework.ipynb gives the signature of each. A function
    that calls the library's own solution is rejected.
    """
    if task not in TASKS:
        raise InputError(f"task must be one of {', '.join(TASKS)}, got {task!r}")
    definition = TASKS[task]
    answers = collect_answers(definition.compute_answer, function, definition.build_cases(0))
    # The cases are built again, because `function` may have mutated them.
    print(verify_answers(definition, definition.build_cases(0), answers))


def collect_answers(compute_answer: Callable[..., Any], function: Any, inputs: list[Case]) -> Any:
    """Return `compute_answer(function, *case)` for each case, or raise `IncorrectAnswerError`."""
    try:
        with np.errstate(all="ignore"), record_library_calls() as library_calls:
            answers = [compute_answer(function, *case) for case in inputs]
    except InputError as error:
        raise IncorrectAnswerError(f"{error}.") from None
    if library_calls:
        raise IncorrectAnswerError(
            f"it calls the library's own {library_calls[0]}. Write it yourself, with NumPy."
        )
    return answers


def verify_answers(task: Task, inputs: list[Case], answers: list[Any]) -> str:
    """Return a confirmation if `answers` solve `inputs`, or raise `IncorrectAnswerError`."""
    for case, answer in zip(inputs, answers, strict=True):
        expected = np.asarray(task.solution(*case))
        if np.shape(answer) != expected.shape:
            shape = f"shape {expected.shape}" if expected.ndim else "one number"
            raise IncorrectAnswerError(
                f"it must return {shape}, and returned shape {np.shape(answer)}."
            )
        if not _is_close(answer, expected):
            for feedback, formula in task.incorrect_formulas.items():
                with np.errstate(all="ignore"):
                    if all(
                        map(_is_close, answers, (formula(*each) for each in inputs), strict=True)
                    ):
                        raise IncorrectAnswerError(feedback)
            raise IncorrectAnswerError(_format_counterexample(task, case, answer, expected))
    return f"Right: it agrees with the equation in all {sum(map(np.size, answers)):,} cases."


def _format_counterexample(task: Task, case: Case, answer: Any, expected: np.ndarray) -> str:
    """Describe the element of `answer` with the largest error."""
    index = np.abs(np.subtract(answer, expected, dtype=float)).argmax()
    location = task.format_input(index, *case)
    actual, correct = np.ravel(answer)[index], expected.flat[index]
    if expected.dtype == bool:
        return f"{location}, it should give {correct}."
    digit_count = 4 if f"{actual:.4g}" != f"{correct:.4g}" else 8
    return (
        f"{location}, yours gives {actual:.{digit_count}g} and "
        f"the equation gives {correct:.{digit_count}g}. Work that case out by hand."
    )


def _is_close(actual: Any, expected: Any) -> bool:
    """Compare with a tolerance that accepts an epsilon added to a denominator or a logarithm."""
    return np.shape(actual) == np.shape(expected) and np.allclose(actual, expected, 1e-4, 1e-5)
