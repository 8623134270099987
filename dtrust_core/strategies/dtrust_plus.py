"""D-TRUST+: two repairs to D-TRUST. They are this project's, and not in the D-TRUST paper.

D-TRUST scores each row independently, so discovery selects outliers, and ranking repeatedly
selects the same region. Here its scores become a weight w(u) for each pool row u, and the query is
the x with the largest weighted gain in coverage:

    Σ_u w(u) · max(k(x, u) − c(u), 0)

where c(u) is u's largest kernel value to a labelled row. The sum is MaxHerding's (Bae, Noh and
Sutherland 2024), and weighting it is Uncertainty Herding's idea (Bae, Oliveira and Sutherland
2025). The transition between the phases is D-TRUST's.
"""

from dataclasses import dataclass, fields

import numpy as np

from dtrust_core.array_types import Floats, Mask, PoolIndices
from dtrust_core.strategies.base import Pool
from dtrust_core.strategies.dtrust import TINY, DTrust, DTrustCriterion, compute_f_rank
from dtrust_core.strategies.max_herding import CoverageCriterion, CoverageTargets
from dtrust_core.strategies.uncertainty import compute_un_pair
from dtrust_core.svm import Model
from dtrust_core.view import View

MAX_KERNEL_VALUES = 2_250_000  # enough for all pairs of a pool of up to 1,500 rows


def compute_lowness(values: Floats) -> Floats:
    """Return exp(−(v − min v) / mean(v − min v)): 1 at the minimum, and 1/e at the mean."""
    excess = values - values.min()
    return np.exp(-excess / max(excess.mean(), TINY))


def compute_discovery_weights(augmented_f_disc: Floats, density: Floats) -> Floats:
    """Return w(u) for discovery: large where F̂_disc is low and the pool is dense."""
    return compute_lowness(augmented_f_disc) * np.sqrt(density)


def compute_ranking_weights(evidence: Floats, un_pair: Floats, density: Floats) -> Floats:
    """Return w(u) for ranking, from F_rank / Σ D_m, which does not grow with more labels."""
    share = compute_f_rank(evidence) / np.maximum(np.maximum(evidence, 0).sum(axis=0), TINY)
    return share * compute_lowness(un_pair) * np.sqrt(density)


@dataclass(slots=True, eq=False)
class DTrustPlusCriterion(DTrustCriterion):
    """A repair scores x by the share of the uncovered weight that a label at x would cover."""

    repairs: tuple[CoverageCriterion, CoverageCriterion]  # of discovery, and of ranking
    is_enabled: tuple[bool, bool]

    @property
    def active_repair(self) -> CoverageCriterion | None:
        """The current phase's repair, or None if it is disabled."""
        phase = int(self.is_ranking)
        return self.repairs[phase] if self.is_enabled[phase] else None

    def score(self, view: View) -> Floats:
        return (
            self.active_repair.score(view)
            if self.active_repair
            else DTrustCriterion.score(self, view)
        )

    def pick(self, pool: Pool, is_allowed: Mask, n: int) -> PoolIndices:
        if self.active_repair:
            return self.active_repair.pick(pool, is_allowed, n)
        return DTrustCriterion.pick(self, pool, is_allowed, n)


@dataclass(frozen=True)
class DTrustPlus(DTrust):
    """D-TRUST's parameters, and a flag for each repair. With both False it is D-TRUST."""

    repair_discovery: bool = True
    repair_ranking: bool = True

    title = "D-TRUST+"
    reason = "it is near the most rows whose evidence is scarce (discovery) or contested (ranking)"

    def criterion(
        self, pool: Pool, model: Model, previous: DTrustCriterion | None
    ) -> DTrustPlusCriterion:
        base, view = super().criterion(pool, model, previous), pool.view
        previous_repair = previous.repairs[0] if isinstance(previous, DTrustPlusCriterion) else None
        targets = (
            previous_repair.targets if previous_repair else CoverageTargets(pool, MAX_KERNEL_VALUES)
        )
        target_indices, coverage = (
            targets.pool_indices,
            targets.compute_coverage(pool, model, previous_repair),
        )
        density = view.get_or_build(
            (targets, "density"), lambda _: targets.get_similarity(view).mean(axis=1)
        )
        un_pair = compute_un_pair(view.decision(model))

        def build_repair(weights: Floats) -> CoverageCriterion:
            remaining_weight = float(weights @ (1 - coverage))
            return CoverageCriterion(
                targets, model, coverage, weights, max(remaining_weight, 1e-100)
            )

        f_disc = base.compute_augmented_f_disc(view)[target_indices]
        evidence = view.evidence(model).take(target_indices, axis=1)
        return DTrustPlusCriterion(
            **{field.name: getattr(base, field.name) for field in fields(base)},
            repairs=(
                build_repair(compute_discovery_weights(f_disc, density)),
                build_repair(compute_ranking_weights(evidence, un_pair[target_indices], density)),
            ),
            is_enabled=(self.repair_discovery, self.repair_ranking),
        )
