"""The one-versus-rest SVM: its hyperparameters, and a trained model."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from dtrust_core.array_types import ClassCodes, Floats, Matrix, PoolIndices
from dtrust_core.kernels import KERNELS, Kernel
from dtrust_core.validation import InputError, ValidatedParameters, declare_parameter


@dataclass(frozen=True)
class SVM(ValidatedParameters):
    """The hyperparameters of the SVM.

    `C` bounds each dual. `kernel` is "rbf" or "linear". `length_scale` is the RBF kernel's l, in
    the features' units; None chooses it from the data. `tol` is the solver's tolerance.
    With `fit_intercept=False` there is no offset b, and so no constraint Σ a_n t_n = 0.
    """

    C: float = declare_parameter(10.0, greater_than=0, maximum=1e12)
    kernel: str = "rbf"
    length_scale: float | None = declare_parameter(
        None, greater_than=0, minimum=1e-100, maximum=1e100
    )
    tol: float = declare_parameter(1e-3, greater_than=0, maximum=1)
    fit_intercept: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kernel not in KERNELS:
            raise InputError(f"kernel must be 'rbf' or 'linear', got {self.kernel!r}")
        if not isinstance(self.fit_intercept, bool | np.bool_):
            raise InputError(f"fit_intercept must be True or False, got {self.fit_intercept!r}")

    def build_kernel(self, X: Matrix, factors: Floats | None = None) -> Kernel:
        """Return the kernel on the pool `X`, with each feature multiplied by its factor."""
        # With no offset to absorb it, moving the linear kernel's origin would change the model.
        keep_origin = self.kernel == "linear" and not self.fit_intercept
        return Kernel(X, self.kernel, self.length_scale, keep_origin, factors)


class EnsembleScorer(Protocol):
    """What a strategy uses of an `ensemble.Ensemble`."""

    def compute_scores(self, decision: Floats, X: Floats) -> Floats:
        """Combine the SVM's `decision` at `X` with other models'. Both are (points, classes)."""


class Model(NamedTuple):
    """One trained SVM per class: y_m(x) = Σ_n weights[m, n] · k(x_n, x) + offsets[m] (eq. 1)."""

    rows: PoolIndices  # of the labelled rows x_n, in the order taught
    class_codes: ClassCodes  # (labelled,)
    weights: Floats  # a_nm · t_nm, (classes, labelled)
    offsets: Floats  # b_m, (classes,); zeros if not `SVM.fit_intercept`
    kernel: Kernel  # on the pool that `rows` indexes
    ensemble: EnsembleScorer | None = None  # only in a learner that is given no SVM

    def __repr__(self) -> str:
        counts = len(self.rows), len(self.offsets), len(self.support_pool_indices)
        return "Model({:,} labels, {} classes, {:,} support vectors)".format(*counts)

    @property
    def duals(self) -> Floats:
        """a_nm, (classes, labelled)."""
        return np.abs(self.weights)

    @property
    def support_pool_indices(self) -> PoolIndices:
        """The rows that are a support vector in any class's problem."""
        return self.rows[self.weights.any(axis=0)]
