"""Recovery of the pool's support vectors by the queries (the paper's section D.5 and Table 5)."""

import numpy as np

from dtrust_core.array_types import RowIndices
from dtrust_core.learner import ActiveLearner
from dtrust_core.simulation import Dataset
from dtrust_core.svm import SVM


def find_pool_support_vectors(data: Dataset, svm: SVM | None = None) -> RowIndices:
    """Return the sorted row indices of the support vectors of a model of the whole pool."""
    pool = data.pool
    learner = ActiveLearner(data.X[pool], "random", svm, budget=0)
    learner.teach(np.arange(len(pool)), data.y[pool])
    return pool[learner.model.support_pool_indices]


def compute_precision_recall(labelled: RowIndices, support: RowIndices) -> tuple[float, float]:
    """Return the share of `labelled` that is in `support`, and of `support` that is labelled."""
    labelled, support = np.unique(labelled), np.unique(support)
    common_count = len(np.intersect1d(labelled, support))
    return common_count / max(len(labelled), 1), common_count / max(len(support), 1)
