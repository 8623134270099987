"""SVMs trained on hypothetical labels, for a strategy function's committee or look-ahead."""

from copy import copy

import numpy as np
from scipy import sparse

from dtrust_core.array_types import ClassCodes, Indices, Matrix, PoolIndex
from dtrust_core.engine.points import Points
from dtrust_core.engine.trainer import Trainer
from dtrust_core.svm import SVM, Model
from dtrust_core.view import View


def train_on_points(svm: SVM, model: Model, points: Points, class_codes: ClassCodes) -> Model:
    """Return an SVM with the kernel function and classes of `model`, whose pool is `points`."""
    kernel = copy(model.kernel)
    if kernel.is_rbf:  # an automatic one would be chosen again from `points`
        kernel.length_scale = model.kernel.length_scale
    kernel.pool, rows = points, np.arange(len(points), dtype=PoolIndex)
    gram = View(kernel, points, len(points)).cache.get_columns(rows)
    return Trainer(svm, kernel).train(rows, class_codes, len(model.offsets), gram)


def gather_points(*selections: tuple[Points, Indices]) -> Points:
    """Concatenate the points at the indices of each (points, indices), sparse if the first are."""
    return Points(
        _stack_rows([points.X[indices] for points, indices in selections]),
        _stack_rows([points.original_X[indices] for points, indices in selections]),
    )


def _stack_rows(blocks: list[Matrix]) -> Matrix:
    if sparse.issparse(blocks[0]):
        return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.vstack([block.toarray() if sparse.issparse(block) else block for block in blocks])
