"""Detect suspected wrong labels by leave-one-out prediction.

The SVM fits nearly all of its training labels, so its training errors cannot reveal them.
"""

from typing import NamedTuple

import numpy as np

from dtrust_core.feature_weighting import compute_leave_one_out_errors
from dtrust_core.learner import ActiveLearner

MAX_SCORED_LABELS = 1500


class LabelIssue(NamedTuple):
    """The evidence against one row's label.

    Attributes:
        score: The leave-one-out score of `suggested_label` minus that of the row's label. If it
            is positive, the other labels contradict the row's.
        suggested_label: The highest-scoring other class.
    """

    score: float
    suggested_label: str


def find_label_issues(
    learner: ActiveLearner, class_names: tuple[str, ...]
) -> dict[int, LabelIssue]:
    """Score the latest MAX_SCORED_LABELS labels of `learner`, and return them by pool index.

    The labels that `learner` was taught must be indices into `class_names`.
    """
    pool_indices = learner.model.rows[-MAX_SCORED_LABELS:]
    codes = learner.model.class_codes[-MAX_SCORED_LABELS:]
    kernel, one_hot = learner.pool.kernel, np.eye(len(learner.classes), dtype=bool)[codes]
    gram = kernel(pool_indices, kernel.select_points(pool_indices))
    class_scores = one_hot - compute_leave_one_out_errors(gram, one_hot.astype(float))
    other_scores = np.where(one_hot, -np.inf, class_scores)
    scores = other_scores.max(axis=1) - class_scores[one_hot]
    suggestions = [class_names[code] for code in learner.classes[other_scores.argmax(axis=1)]]
    issues = map(LabelIssue, scores.tolist(), suggestions, strict=True)
    return dict(zip(pool_indices.tolist(), issues, strict=True))
