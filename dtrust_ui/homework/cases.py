"""The arguments that each task's function is tested on. Every call returns new objects."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from dtrust_core import SVM, DTrust, Run
from dtrust_core.scenes import make_scene
from dtrust_core.strategies.dtrust import compute_mean_dual
from dtrust_core.strategies.function import ScoringContext

type Case = tuple[Any, ...]

ETAS = (1.0, 1.2, 1.5, 3.0)
REFERENCE_SVM = SVM(length_scale=1.2)
DISTANT_POINT = (1000.0, 0.0)  # where every class's evidence underflows to exactly 0


def build_score_cases(seed: int) -> list[Case]:
    """Return (at,) for SVMs of 2, 3 and 5 classes, in that order."""
    return [(at,) for at in _iterate_contexts(seed, stride=20)]


def build_transition_cases(seed: int) -> list[Case]:
    """Return (duals, first_duals, eta), starting with the farthest from the threshold."""
    cases = [
        (distance, at.duals, at.first_duals, eta)
        for at in _iterate_contexts(seed, stride=2)
        for eta in ETAS
        for ratio in [compute_mean_dual(at.duals) / compute_mean_dual(at.first_duals)]
        if (distance := abs(np.log(ratio / eta))) > 1e-6 or at.step == 0  # else rounding decides
    ]
    return [case[1:] for case in sorted(cases, key=lambda case: -case[0])]


def build_bound_cases(seed: int) -> list[Case]:
    """Return (y, t, C)."""
    rng = np.random.default_rng(seed)
    return [
        (rng.uniform(-2, 2, 50).round(2), rng.choice([-1.0, 1.0], 50), C) for C in (10.0, 1.0, 0.1)
    ]


def build_objective_cases(seed: int) -> list[Case]:
    """Return (w, b, X, t, hints, C_l, C_h, epsilon), starting with the fewest rows."""
    rng = np.random.default_rng(seed)
    return [
        (
            rng.normal(size=feature_count).round(1),
            round(rng.normal(), 1),
            rng.normal(size=(row_count, feature_count)).round(1),
            rng.choice([-1.0, 1.0], row_count),
            rng.normal(size=(2 * row_count, feature_count)).round(1),
            *rng.uniform([2, 0.5, 0.1], [5, 1.5, 0.5]).round(1).tolist(),
        )
        for row_count, feature_count in [(1, 2), (3, 2), (10, 2), (20, 3), (40, 5)]
    ]


def build_committee_cases(seed: int) -> list[Case]:
    """Return (at, resamples). Each resample keeps the initial labels, so it has every class."""
    rng, cases = np.random.default_rng(seed), list[Case]()
    for index, at in enumerate(_iterate_contexts(seed, stride=20)):
        label_count, initial_count = len(at.labels), len(at.first_duals)
        resamples = rng.integers(label_count, size=(3 + index % 5, label_count))
        resamples[:, :initial_count] = np.arange(initial_count)
        cases.append((at.pool, resamples))
    return cases


def _iterate_contexts(seed: int, stride: int) -> Iterator[ScoringContext]:
    for run in _build_reference_runs(seed):
        view = run.view(np.vstack([run.data.X, DISTANT_POINT]))
        for step in run.steps[::stride]:
            yield ScoringContext(view, step.model, run.steps[0].model, REFERENCE_SVM)


@cache
def _build_reference_runs(seed: int) -> list[Run]:
    scenes = [make_scene(seed=seed, classes=count, majority=60, minority=15) for count in (2, 3, 5)]
    return [scene.run(DTrust(1, phases="discover"), REFERENCE_SVM, 40) for scene in scenes]
