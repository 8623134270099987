"""Two estimates of a model's accuracy: from its own queries, and from a random sample."""

import numpy as np

from dtrust_ui.animation.model import Axis
from dtrust_ui.controls.declarations import Slider
from dtrust_ui.demos.common import shared_controls
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures.run_plots import AccuracyCurve, build_accuracy_panel, predict_by_step
from dtrust_ui.demos.figures.sampling_bias import BUDGET, HIDDEN_X, STRATEGY, simulate_run

SAMPLE_SIZE = 50
CONTROLS = (
    STRATEGY,
    Slider("queries", "Queries", BUDGET, 1, BUDGET, 1, has_widget=False),
    shared_controls.SEED,
)


def build_figure(strategy: str, queries: int, seed: int) -> DemoResult:
    run, counts = simulate_run(strategy, HIDDEN_X.default, seed), range(1, BUDGET + 1)
    X, y = run.data.X, run.data.y
    sample = np.random.default_rng(seed).choice(run.test, SAMPLE_SIZE, replace=False)
    sample_accuracy = (predict_by_step(run, X[sample]) == y[sample]).mean(axis=1)
    # Query i is predicted by the model of step i, which has not seen its label.
    is_correct = predict_by_step(run, X[run.queries]).diagonal() == y[run.queries]
    curves = [
        AccuracyCurve("true", "on all new points", "ink", run.accuracy[1:]),
        AccuracyCurve("queried", "on its queries", "accent", is_correct.cumsum() / counts),
        AccuracyCurve("sample", f"on {SAMPLE_SIZE} random points", "class3", sample_accuracy[1:]),
    ]
    axis = Axis("number of queries")
    panel, metrics = build_accuracy_panel(counts, curves, axis, ("queries", queries), (0, 1.08))
    caption = "The model was right on {queried}% of its queries, and is on {true}% of new points."
    return build_figure_result([panel], caption.format_map(metrics), **metrics)


FIGURE = declare_figure(
    "How good is the model?", "The queried points are no fair test.", CONTROLS, build_figure
)
