"""The accuracy that a fixed number of labels gives, against the size of their batches."""

from functools import lru_cache

import numpy as np

from dtrust_core import SVM
from dtrust_core.array_types import Floats
from dtrust_core.scenes import make_scene
from dtrust_ui.animation.model import Axis
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures.run_plots import AccuracyCurve, build_accuracy_panel

BUDGET = 40
BATCH_SIZES = (1, 2, 5, 10, 20, 40)
CONTROLS = (
    Slider("batch", "Batch size", 20, 1, BUDGET, 1, has_widget=False),
    shared_controls.SEED,
)


@lru_cache(maxsize=256)
def get_accuracies(strategy: str, seed: int) -> Floats:
    """Return the test accuracy after `BUDGET` queries, for each of `BATCH_SIZES`."""
    data, svm = make_scene("rings", seed), SVM(10, length_scale=1.2)
    runs = (data.run(strategy, svm, BUDGET, size, seed) for size in BATCH_SIZES)
    return np.array([run.accuracy[-1] for run in runs])


def build_figure(batch: int, seed: int) -> DemoResult:
    batch_size = min(BATCH_SIZES, key=lambda size: abs(np.log(size / batch)))
    curves = [
        AccuracyCurve(name.replace("-", "_"), label, colour, get_accuracies(name, seed))
        for name, label, colour in (
            ("random", "random", "muted"),
            ("margin", "margin", "class2"),
            ("herded-margin", "herded margin", "accent"),
        )
    ]
    axis = Axis("batch size", "log", [(size, str(size)) for size in BATCH_SIZES])
    limits = min(0.8, *(curve.accuracy.min() - 0.05 for curve in curves)), 1.02
    panel, metrics = build_accuracy_panel(BATCH_SIZES, curves, axis, ("batch", batch_size), limits)
    summary = ", ".join(f"{curve.label} {metrics[curve.key]}%" for curve in curves)
    return build_figure_result(
        [panel],
        f"Accuracy after {BUDGET} queries in batches of {batch_size}: {summary}.",
        **metrics,
    )


FIGURE = declare_figure(
    "The price of a batch", "The same number of labels, in fewer rounds.", CONTROLS, build_figure
)
