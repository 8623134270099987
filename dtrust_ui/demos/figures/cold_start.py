"""Margin sampling against coverage, from few labels to many."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from dtrust_core import SVM
from dtrust_core.array_types import Floats
from dtrust_core.datasets import load_bundled
from dtrust_core.scenes import make_scene
from dtrust_core.simulation import Dataset
from dtrust_ui.animation.model import Axis
from dtrust_ui.controls.declarations import Choice, Slider
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures.run_plots import AccuracyCurve, build_accuracy_panel

BUDGET, DIGITS_POOL_SIZE = 200, 600
COUNTS = range(1, BUDGET + 1)
CONTROLS = (
    Choice("data", "Data", "digits", {"digits": "Digits", "moons": "Moons"}),
    Slider("queries", "Queries", 10, 1, BUDGET, 1, has_widget=False),
    shared_controls.SEED,
)


def load_digits(seed: int) -> Dataset:
    """Keep `DIGITS_POOL_SIZE` rows in the pool: MaxHerding's cost grows with its square."""
    data = load_bundled("digits", seed)
    rows = np.random.default_rng(seed).permutation(np.setdiff1d(data.pool, data.initial))
    test = np.union1d(data.test, rows[DIGITS_POOL_SIZE - len(data.initial) :])
    return replace(data, test=test)


@lru_cache(maxsize=256)
def get_accuracies(data: str, strategy: str, seed: int) -> Floats:
    """Return the test accuracy after each of `COUNTS` queries."""
    is_digits = data == "digits"
    dataset = load_digits(seed) if is_digits else make_scene(data, seed)
    svm = SVM(10, length_scale=None if is_digits else 1.2)
    return dataset.run(strategy, svm, BUDGET, seed=seed).accuracy[1:]


def build_figure(data: str, queries: int, seed: int) -> DemoResult:
    curves = [
        AccuracyCurve("margin", "margin", "class2", get_accuracies(data, "margin", seed)),
        AccuracyCurve("coverage", "coverage", "accent", get_accuracies(data, "max-herding", seed)),
    ]
    axis = Axis("number of queries", "log", [(n, str(n)) for n in (1, 3, 10, 30, 100, BUDGET)])
    limits = min(curve.accuracy.min() for curve in curves) - 0.04, 1.02
    # The curves end at the cursor, so that they do not reveal the later steps.
    curves = [curve._replace(accuracy=curve.accuracy[:queries]) for curve in curves]
    panel, metrics = build_accuracy_panel(COUNTS, curves, axis, ("queries", queries), limits)
    caption = "At query {queries}, margin sampling has {margin}% and coverage {coverage}%."
    lead = 100 * (curves[1].accuracy - curves[0].accuracy)[-1]
    return build_figure_result(
        [panel], caption.format(queries=queries, **metrics), coverage_lead=lead, **metrics
    )


FIGURE = declare_figure(
    "The cold start", "The best strategy depends on the number of labels.", CONTROLS, build_figure
)
