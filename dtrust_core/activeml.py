"""Any strategy as a scikit-activeml query strategy. Needs the `activeml` extra.

In that library's loop, where `y` holds `missing_label` for each unknown label:

    strategy = QueryStrategy("dtrust", SVM(length_scale=1.2), budget=100, random_state=0)
    rows = strategy.query(X, y)
"""

from collections import defaultdict
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from dtrust_core.array_types import Floats, Indices, Matrix, PoolIndex, PoolIndices
from dtrust_core.learner import ActiveLearner, NothingLeftToLabel
from dtrust_core.strategies import DEFAULT_STRATEGY, StrategyLike
from dtrust_core.svm import SVM
from dtrust_core.validation import to_matrix
from dtrust_core.view import View

try:
    from skactiveml.base import SingleAnnotatorPoolQueryStrategy
    from skactiveml.utils import MISSING_LABEL, labeled_indices, simple_batch
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "this adapter needs scikit-activeml: pip install scikit-activeml"
    ) from error

STATE_PARAMETERS = ("strategy", "svm", "budget", "random_state")


class QueryStrategy(SingleAnnotatorPoolQueryStrategy):
    """A query strategy that trains its own SVM, so `query` takes no classifier.

    One `ActiveLearner`, `learner_`, persists between calls, so schedules advance and training is
    warm-started. Changing a parameter or removing a label resets it. The schedule continues in a
    different `X` that contains all the labelled points, such as a wrapper's subsample.
    """

    def __init__(
        self,
        strategy: StrategyLike = DEFAULT_STRATEGY,
        svm: SVM | None = None,
        budget: int = 100,
        missing_label: Any = MISSING_LABEL,
        random_state: Any = None,
    ) -> None:
        super().__init__(missing_label=missing_label, random_state=random_state)
        self.strategy, self.svm, self.budget = strategy, svm, budget

    def query(
        self,
        X: Any,
        y: Any,
        candidates: Any = None,
        batch_size: int = 1,
        return_utilities: bool = False,
    ) -> Indices | tuple[Indices, Floats]:
        """Return the `batch_size` best candidates, and with `return_utilities` their utilities.

        If `candidates` is None or indices into `X`, the result indexes `X`, and the utilities are
        (batch_size, rows). If it is points, (candidates, features), the result indexes those; they
        are scored independently, so a batch is the top `batch_size`.
        """
        X, y, candidates, batch_size, return_utilities = self._validate_data(
            X, y, candidates, batch_size, return_utilities
        )
        points, indices = self._transform_candidates(candidates, X, y)
        learner = self._synchronise_learner(to_matrix(X), y)
        if indices is None:
            kernel = learner.pool.kernel
            scores = learner.criterion.score(View(kernel, kernel.transform(to_matrix(points))))
            return simple_batch(scores, self.random_state_, batch_size, return_utilities)
        if not len(indices):
            raise NothingLeftToLabel("there is nothing left to label: no candidate remains")
        is_allowed = np.isin(np.arange(len(y)), indices)
        self._last_picks = picks = learner.criterion.pick(learner.pool, is_allowed, batch_size)
        if not return_utilities:
            return picks
        scores = np.where(is_allowed, learner.criterion.score(learner.pool.view), np.nan)
        return picks, _build_utilities(scores, picks)

    def _synchronise_learner(self, X: Matrix, y: Any) -> ActiveLearner:
        """Return `learner_`, with the pool `X` and all the labels in `y`."""
        labelled = labeled_indices(y, self.missing_label_)
        taught_indices = self._locate_taught_rows(X, labelled)
        if taught_indices is None:
            has_integer_seed = isinstance(self.random_state, Integral)
            seed = self.random_state if has_integer_seed else self.random_state_.randint(2**31 - 1)
            self._reset_learner(X, self.svm, int(seed))
            self._initial_label_count = 0
        elif not np.array_equal(self._X, X):
            pool = self.learner_.pool
            self._reset_learner(
                X, replace(pool.svm, length_scale=pool.kernel.length_scale), pool.seed
            )
            # A schedule counts from the first model with two classes, so retrain that first.
            for indices in np.split(taught_indices, [self._initial_label_count]):
                self.learner_.teach(indices, y[indices])
        # Teach the last batch in the order queried: graph density depends on the order.
        answered = self._last_picks[np.isin(self._last_picks, labelled)]
        indices = np.concatenate([answered, np.setdiff1d(labelled, answered)])
        self.learner_.teach(indices, y[indices])
        if not self._initial_label_count and len(self.learner_.classes) > 1:
            self._initial_label_count = len(labelled)
        return self.learner_

    def _reset_learner(self, X: Matrix, svm: SVM | None, seed: int) -> None:
        self.learner_ = ActiveLearner(X, self.strategy, svm or SVM(), self.budget, seed)
        self._X, self._parameters, self._last_picks = (
            X.copy(),
            self.get_params(),
            np.empty(0, PoolIndex),
        )

    def _locate_taught_rows(self, X: Matrix, labelled: Indices) -> Indices | None:
        """Return the indices in `X` of the points taught so far; None if the learner must reset."""
        if not hasattr(self, "learner_") or any(
            self._parameters[name] != getattr(self, name) for name in STATE_PARAMETERS
        ):
            return None
        taught_indices = self.learner_.model.rows
        if np.array_equal(self._X, X):
            return taught_indices if np.isin(taught_indices, labelled).all() else None
        if not len(taught_indices):
            return None
        indices_by_point = defaultdict(list)
        for index in labelled[::-1]:
            indices_by_point[X[index].tobytes()].append(index)
        try:
            return np.array(
                [indices_by_point[self._X[index].tobytes()].pop() for index in taught_indices],
                np.intp,
            )
        except IndexError:
            return None


def _build_utilities(scores: Floats, picks: PoolIndices) -> Floats:
    """Return (picks, rows): each pick is its row's maximum, and earlier picks are NaN.

    A higher score that the batch skipped for diversity is clipped to just below the pick's.
    """
    utilities = np.minimum(scores, np.nextafter(scores[picks], -np.inf)[:, None])
    for pick_index, index in enumerate(picks):
        utilities[pick_index, index], utilities[pick_index + 1 :, index] = scores[index], np.nan
    return utilities
