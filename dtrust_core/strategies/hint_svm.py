"""HintSVM (Li, Ferng and Lin, ACML 2012): an SVM whose boundary is drawn towards unlabelled hints.

With labelled rows x_n, targets t_n = ±1, hints x̃_j and h(x) = w·φ(x) + b, the primal problem is

    minimise  ½‖w‖² + C_l Σ_n max(0, 1 − t_n h(x_n)) + C_h Σ_j max(0, |h(x̃_j)| − ε)

Its dual has one variable a_n per label, and two per hint: u_j for h(x̃_j) ≥ −ε and v_j for
h(x̃_j) ≤ ε.

    maximise    Σ_n a_n − ε Σ_j (u_j + v_j) − ½‖w‖²
    where       w = Σ_n a_n t_n φ(x_n) + Σ_j (u_j − v_j) φ(x̃_j)
    subject to  0 ≤ a_n ≤ C_l,   0 ≤ u_j, v_j ≤ C_h,   Σ_n a_n t_n + Σ_j (u_j − v_j) = 0

With `SVM(fit_intercept=False)`, h has no b and the dual has no equality constraint.
"""

from typing import Any

import numpy as np

from dtrust_core.array_types import Floats


def compute_label_slack(h: Any, t: Any) -> Any:
    """The hinge loss of labels `t` = ±1 with the values `h`. Arguments broadcast."""
    return np.maximum(0.0, 1 - t * h)


def compute_hint_slack(h: Any, epsilon: float) -> Any:
    """The ε-insensitive loss of hints with the values `h`."""
    return np.maximum(0.0, np.abs(h) - epsilon)


def build_hint_svm_dual(
    t: Floats, hint_count: int, c_label: float, c_hint: float, epsilon: float
) -> tuple[Floats, Floats, Floats]:
    """Return the dual in the form of `solver`: maximise pᵀβ − ½βᵀKβ with lower ≤ β ≤ upper.

    β = (a·t, u, −v), so `p`, `lower` and `upper` are each (len(t) + 2 × hint_count,).
    """
    zeros, ones = np.zeros(hint_count), np.ones(hint_count)
    p = np.concatenate([t, -epsilon * ones, epsilon * ones])
    lower = np.concatenate([np.minimum(c_label * t, 0.0), zeros, -c_hint * ones])
    upper = np.concatenate([np.maximum(c_label * t, 0.0), c_hint * ones, zeros])
    return p, lower, upper
