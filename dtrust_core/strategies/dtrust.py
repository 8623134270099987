"""D-TRUST: discover, then rank, unlabelled support vectors (Yu, Shi and Yu, ICML 2023).

The functions are the paper's equations. `D` is the evidence and `y` the decision values, both
(classes, points); a score is (points,). UN_pair (eq. 13) and UN_all are in `uncertainty`.
"""

from dataclasses import dataclass

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_core.engine import loops
from dtrust_core.strategies.base import Criterion, Pool, Strategy
from dtrust_core.strategies.uncertainty import compute_un_all, compute_un_pair
from dtrust_core.svm import Model
from dtrust_core.validation import InputError, declare_parameter
from dtrust_core.view import View

PHASES = ("both", "discover", "rank")
TINY = 1e-300  # the smallest denominator, so that 0/0 is 0 where the evidence underflows


def compute_evidence(a: Floats, t: Floats, K: Floats) -> Floats:
    """Eq. 11: D_m(x) = Σ_n a_nm k(x_n, x), over the rows n of class m.

    The duals `a` and the ±1 targets `t` are (classes, labelled), and `K` is (labelled, points).
    `View.evidence` returns the same, but recomputes only the classes whose duals have changed.
    """
    return (a * (t > 0)) @ K


def compute_f_disc(D: Floats) -> Floats:
    """Eq. 12: F_disc = max_m D_m. It is small where no class has evidence."""
    return D.max(axis=0)


def compute_augmented_f_disc(f_disc: Floats, y: Floats, lam: float, gamma: float) -> Floats:
    """Eq. 14: F̂_disc = F_disc + λ·UN_pair − γ·UN_all. The smallest is queried."""
    un_pair = compute_un_pair(y) if lam else 0.0
    un_all = compute_un_all(y) if gamma else 0.0
    return f_disc + lam * un_pair - gamma * un_all


def compute_lambda(i: int, T: int, lambda0: float, step: float, late_step: float) -> float:
    """Eq. 15: λ at query i falls by `step` up to query T, then by `late_step`, and stops at 0."""
    return max(lambda0 - min(i, T) * step - max(i - T, 0) * late_step, 0.0)


def compute_gamma(i: int, T: int, gamma0: float, step: float) -> float:
    """Eq. 16: γ at query i is 0 up to query T, and then γ₀ + i·Δγ."""
    return 0.0 if i <= T else gamma0 + i * step


def compute_balance(a: Floats, b: Floats) -> Floats:
    """Bal(a, b) = 2·min(a, b) / (a + b): 1 for equal evidence, and 0 if either is 0."""
    return 2 * np.minimum(a, b) / np.maximum(a + b, TINY)


def compute_mean_balance(D: Floats) -> Floats:
    """The fraction in eq. 18, for each class t: Σ D_m·Bal(D_m, D_t) / Σ D_m, both over m ≠ t."""
    D = np.maximum(D, 0.0)  # the linear kernel's evidence can be negative, which counts as none
    mean_balance = np.empty_like(D)
    for t, D_t in enumerate(D):
        D_m = np.delete(D, t, axis=0)
        numerator = (D_m * compute_balance(D_m, D_t)).sum(axis=0)
        mean_balance[t] = numerator / np.maximum(D_m.sum(axis=0), TINY)
    return mean_balance


def compute_f_rank(D: Floats) -> Floats:
    """Eq. 18: F_rank = Σ_t D_t · (mean balance)_t. It is large where strong evidence conflicts."""
    return (D * compute_mean_balance(D)).sum(axis=0)


def compute_mean_dual(a: Floats) -> float:
    """The mean of the non-zero duals `a`, (classes, labelled): either side of eq. 19."""
    return float(a.sum() / (np.count_nonzero(a.astype(bool)) or 1))


def should_rank(mean_dual: float, threshold: float) -> bool:
    """Eq. 19: the mean dual exceeds `threshold`, η × the first model's, by more than rounding."""
    return mean_dual > threshold * (1 + 1e-12)


@dataclass(slots=True, eq=False)
class DTrustCriterion(Criterion):
    """D-TRUST at one step."""

    model: Model
    initial_label_count: int  # of the first model
    lam: float
    gamma: float
    mean_dual: float
    threshold: float  # η × the first model's mean dual
    evidence_scale: float  # divides F_disc; 1 unless `DTrust.normalise`
    phases: str

    @property
    def is_ranking(self) -> bool:
        """Whether this step ranks rather than discovers."""
        if self.phases != "both":
            return self.phases == "rank"
        return should_rank(self.mean_dual, self.threshold)

    def can_rank(self, C: float) -> bool:
        """Return whether eq. 19 can ever hold, given that no dual exceeds `C`."""
        return self.threshold * (1 + 1e-9) < C

    def compute_f_disc(self, view: View) -> Floats:
        return compute_f_disc(view.evidence(self.model, copy=False)) / self.evidence_scale

    def compute_augmented_f_disc(self, view: View) -> Floats:
        return compute_augmented_f_disc(
            self.compute_f_disc(view), view.decision(self.model), self.lam, self.gamma
        )

    def compute_f_rank(self, view: View) -> Floats:
        return compute_f_rank(view.evidence(self.model))

    def score(self, view: View) -> Floats:
        """F_rank or −F̂_disc: the two methods above, compiled, as they dominate a run's time."""
        if self.is_ranking:
            return loops.compute_f_rank(view.evidence(self.model, copy=False))
        f_disc = self.compute_f_disc(view)
        if not (self.lam or self.gamma):  # the decision values are then not needed
            return -f_disc
        y = view.decision(self.model, copy=False)
        return -loops.compute_augmented_f_disc(f_disc, y, float(self.lam), float(self.gamma))


@dataclass(frozen=True)
class DTrust(Strategy):
    """Query where evidence is scarce until the mean dual has grown η-fold, then where it conflicts.

    Args:
        eta: η of eq. 19.
        lambda0, lambda_step, lambda_late_step: λ₀, and Δλ before and after T (eq. 15).
        gamma0, gamma_step: γ₀ and Δγ (eq. 16).
        turning_point: T, in queries. None is a tenth of the budget.
        normalise: Divide F_disc by the mean number of support vectors per class, as the authors'
            code does.
        phases: "both", or "discover" or "rank" to run that phase alone.
    """

    eta: float = declare_parameter(1.5, greater_than=0)
    lambda0: float = declare_parameter(1.0, minimum=0)
    gamma0: float = declare_parameter(0.0, minimum=0)
    lambda_step: float = declare_parameter(0.01, minimum=0)
    lambda_late_step: float = declare_parameter(0.02, minimum=0)
    gamma_step: float = declare_parameter(0.001, minimum=0)
    turning_point: int | None = declare_parameter(None, minimum=0, is_integer=True)
    normalise: bool = False
    phases: str = "both"

    title = "D-TRUST"
    reason = "evidence is scarcest there (discovery) or most in conflict (ranking)"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.phases not in PHASES:
            raise InputError(f"phases must be 'both', 'discover' or 'rank', got {self.phases!r}")

    def compute_schedule(self, query_index: int, budget: int) -> tuple[float, float]:
        """Return λ and γ at `query_index`, which counts from 0."""
        T = budget // 10 if self.turning_point is None else self.turning_point
        return (
            compute_lambda(query_index, T, self.lambda0, self.lambda_step, self.lambda_late_step),
            compute_gamma(query_index, T, self.gamma0, self.gamma_step),
        )

    def criterion(
        self, pool: Pool, model: Model, previous: DTrustCriterion | None
    ) -> DTrustCriterion:
        mean_dual = compute_mean_dual(model.duals)
        initial_label_count = previous.initial_label_count if previous else len(model.rows)
        threshold = previous.threshold if previous else self.eta * mean_dual
        lam, gamma = self.compute_schedule(len(model.rows) - initial_label_count, pool.budget)
        scale = np.count_nonzero(model.weights) / len(model.weights) if self.normalise else 1.0
        return DTrustCriterion(
            model, initial_label_count, lam, gamma, mean_dual, threshold, scale or 1.0, self.phases
        )
