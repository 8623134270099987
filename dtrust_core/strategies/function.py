"""A plain function as a strategy: it takes a `ScoringContext`, and returns a score per point."""

import inspect
import re
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np

from dtrust_core.array_types import ClassCodes, Floats, Matrix
from dtrust_core.engine.points import Points
from dtrust_core.strategies.base import Criterion, Pool, Strategy
from dtrust_core.strategies.retraining import gather_points, train_on_points
from dtrust_core.svm import SVM, Model
from dtrust_core.validation import InputError, check_number, to_row_indices
from dtrust_core.view import View


class StrategyError(InputError):
    """An error in a user's function."""

    def _render_traceback_(self) -> list[str]:
        """IPython's hook: show the user's line, and none of the library's frames."""
        cause = self.__cause__
        stack = traceback.extract_tb(cause.__traceback__)[1:2] if cause else []
        return [f"StrategyError: {self}", *(f"    {entry.line}" for entry in stack)]


class ScoringContext:
    """The argument `at` of a user's function: the SVM evaluated at the pool or at a grid.

    `svm` is the hyperparameters of `model`, and `first_model` is the first of its run.
    """

    def __init__(self, view: View, model: Model, first_model: Model, svm: SVM) -> None:
        self._view, self._model, self._first_model, self._svm = view, model, first_model, svm

    def __len__(self) -> int:
        return len(self._view)

    def __repr__(self) -> str:
        class_count, label_count = self._model.weights.shape
        return (
            f"ScoringContext({len(self):,} points, {class_count} classes, {label_count:,} labelled)"
        )

    @cached_property
    def decision(self) -> Floats:
        """y_m(x) (eq. 1), (points, classes)."""
        return self._view.decision(self._model).T

    @cached_property
    def evidence(self) -> Floats:
        """D_m(x) (eq. 11), (points, classes)."""
        return self._view.evidence(self._model).T

    @cached_property
    def similarity(self) -> Floats:
        """k(x, x_n), (points, labelled)."""
        return self._view.columns(self._model.rows).copy().T

    @cached_property
    def points(self) -> Matrix:
        """x, (points, features)."""
        return self._view.points.original_X.copy()

    @cached_property
    def labelled_points(self) -> Matrix:
        """x_n, (labelled, features), in the order of `labels`."""
        return self._model.kernel.pool.original_X[self._model.rows]

    @cached_property
    def pool(self) -> ScoringContext:
        """The same SVM evaluated at the pool's rows, whichever points this context has."""
        view, pool_points = self._view, self._first_model.kernel.pool
        if view.points is not pool_points:
            view = view.get_or_build("pool", lambda view: View(view.kernel, pool_points))
        return ScoringContext(view, self._model, self._first_model, self._svm)

    @property
    def duals(self) -> Floats:
        """a_nm, (labelled, classes)."""
        return self._model.duals.T

    @property
    def first_duals(self) -> Floats:
        """a_nm of the first SVM, (its labelled rows, classes)."""
        return self._first_model.duals.T

    @property
    def labels(self) -> ClassCodes:
        """Each labelled row's class code, which indexes the columns of `decision`."""
        return self._model.class_codes.copy()

    @property
    def step(self) -> int:
        """The number of labels added since the first SVM."""
        return len(self._model.rows) - len(self._first_model.rows)

    def train_with_label(self, point_index: int, label: int) -> ScoringContext:
        """Return the context of the SVM that also has `label`, a class code, at `point_index`."""
        model = self._model
        check_number("point_index", point_index, minimum=0, maximum=len(self) - 1, is_integer=True)
        check_number("label", label, minimum=0, maximum=len(model.offsets) - 1, is_integer=True)
        points = gather_points(
            (model.kernel.pool, model.rows), (self._view.points, np.array([point_index], int))
        )
        return self._train_context(points, np.append(model.class_codes, int(label)))

    def train_on_labels(self, label_indices: Any) -> ScoringContext:
        """Return the context of the SVM that has only these entries of `labels`, with repeats."""
        model = self._model
        indices = to_row_indices(label_indices, len(model.rows), "label_indices")
        if not indices:
            raise InputError("label_indices must select at least one label, got none")
        points = gather_points((model.kernel.pool, model.rows[indices]))
        return self._train_context(points, model.class_codes[indices])

    def _train_context(self, labelled: Points, class_codes: ClassCodes) -> ScoringContext:
        model = train_on_points(self._svm, self._model, labelled, class_codes)
        view = View(model.kernel, self._view.points, len(labelled))
        return ScoringContext(view, model, self._first_model, self._svm)


type ScoreFunction = Callable[[ScoringContext], Any]


@dataclass(frozen=True, repr=False)
class FunctionStrategy(Strategy):
    function: ScoreFunction
    name: str = ""  # overrides the function's name

    def __repr__(self) -> str:
        return self.title

    @property
    def title(self) -> str:  # type: ignore[override]
        function_name = getattr(
            _unwrap_function(self.function), "__name__", type(self.function).__name__
        )
        return self.name or re.sub(r"\W", "", function_name)

    def criterion(
        self, pool: Pool, model: Model, previous: FunctionCriterion | None
    ) -> FunctionCriterion:
        first_model = previous.first_model if previous else model
        return FunctionCriterion(self.function, model, first_model, pool.svm)


@dataclass(frozen=True, eq=False)
class FunctionCriterion(Criterion):
    function: ScoreFunction
    model: Model
    first_model: Model
    svm: SVM

    def score(self, view: View) -> Floats:
        return compute_validated_scores(
            self.function, ScoringContext(view, self.model, self.first_model, self.svm)
        )


def compute_validated_scores(function: ScoreFunction, context: ScoringContext) -> Floats:
    """Call `function`, and raise StrategyError unless it returns one finite number per point."""
    result, expected = (
        call_user_function(function, context),
        f"one number for each of the {len(context):,} points",
    )
    scores = np.asarray(result if isinstance(result, np.ndarray) else np.array(result, object))
    if result is None or result is Ellipsis:
        raise build_strategy_error(function, f"returned nothing yet, and must return {expected}")
    if scores.shape != (len(context),):
        actual = f"shape {scores.shape}" if scores.ndim else f"one {type(result).__name__}"
        raise build_strategy_error(function, f"returned {actual}, and must return {expected}")
    try:
        scores = np.array(scores.tolist() if scores.dtype == object else scores)
        scores = scores.astype(np.float64, casting="same_kind")
    except TypeError, ValueError:
        raise build_strategy_error(
            function, f"must return {expected}, not {scores.flat[0]!r:.40}"
        ) from None
    if not np.isfinite(scores).all():
        value_name, is_invalid = (
            ("NaN", np.isnan) if np.isnan(scores).any() else ("infinity", np.isinf)
        )
        extent = f"{is_invalid(scores).sum():,} of the {len(context):,} points"
        raise build_strategy_error(
            function, f"returned {value_name} for {extent}: look for a division by 0"
        )
    return scores


def call_user_function(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function`, and convert any exception to a StrategyError with its location."""
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        line_number = find_error_line(_locate_definition(function)[0], error)
        raise build_strategy_error(
            function, f"raised {format_exception(error)}", line_number
        ) from error


def build_strategy_error(
    function: Callable[..., Any], description: str, line_number: int | None = None
) -> StrategyError:
    """Return an error that names `function` and `line_number`, by default its first line."""
    path, first_line = _locate_definition(function)
    is_cell = "ipykernel" in path or path.startswith("<ipython")
    location = (
        f"line {line_number or first_line} of {'its cell' if is_cell else PurePath(path).name}"
    )
    title = FunctionStrategy(function).title
    return StrategyError(f"the function {title} {description}" + (f" ({location})" if path else ""))


def find_error_line(path: str, error: BaseException) -> int | None:
    """Return the line number of the innermost frame of `error` in the file `path`."""
    stack = traceback.extract_tb(error.__traceback__)
    return next((entry.lineno for entry in reversed(stack) if entry.filename == path), None)


def format_exception(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")[:300]


def _locate_definition(function: Callable[..., Any]) -> tuple[str, int]:
    code = getattr(_unwrap_function(function), "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else ("", 0)


def _unwrap_function(function: Any) -> Any:
    """Strip `functools.partial` and decorators from `function`."""
    return inspect.unwrap(getattr(function, "func", function))
