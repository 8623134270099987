"""D-TRUST's failure in each phase, and D-TRUST+ on the same scene."""

from dataclasses import asdict, replace
from functools import lru_cache

import numpy as np

from dtrust_core import DTrustPlus, Run
from dtrust_core.array_types import Floats
from dtrust_core.strategies.dtrust import compute_f_rank
from dtrust_core.strategies.uncertainty import Margin
from dtrust_ui.animation import layers, theme
from dtrust_ui.animation.model import Layer
from dtrust_ui.controls.declarations import Choice, Control
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.figures import scene_run

MIN_TOP = 20.0  # of the plot's y axis
TITLES = {
    "f_rank": "The highest ranking score",
    "outliers": "Queries spent on outliers",
    "errors": "Test error, in percent",
}
CONTROLS = (
    Choice("curve", "Curve", "f_rank", TITLES),
    Control("repair", "D-TRUST+", False),
    replace(scene_run.QUERIES, default=scene_run.BUDGET),
    scene_run.SEED,
)


def _compute_highest_f_rank(run: Run) -> Floats:
    """Return the largest F_rank of an unlabelled pool point, (steps,)."""
    view = run.view(run.data.X[run.pool])
    scores = (np.delete(compute_f_rank(view.evidence(s.model)), s.model.rows) for s in run.steps)
    return np.array([score.max() for score in scores])


def _count_outlier_queries(run: Run) -> Floats:
    """Return the number of queries that were outliers, (steps,)."""
    assert run.data.clusters is not None
    return np.cumsum([0, *(run.data.clusters[run.queries] < 0)], dtype=float)


@lru_cache(maxsize=128)
def get_run_and_values(curve: str, name: str, seed: int) -> tuple[Run, Floats]:
    """Return the run of the strategy `name`, and its values of `curve`, (steps,).

    Among outliers only discovery runs, so that every query is due to that score.
    """
    dtrust = replace(scene_run.DTRUST, phases="discover" if curve == "outliers" else "both")
    strategy = {"dtrust": dtrust, "plus": DTrustPlus(**asdict(dtrust)), "margin": Margin()}[name]
    run = scene_run.get_run(strategy, seed, "outliers" if curve == "outliers" else "figure-1")
    if curve == "errors":
        return run, 100 * (1 - run.accuracy)
    return run, (_count_outlier_queries if curve == "outliers" else _compute_highest_f_rank)(run)


def _count_densest_queries(run: Run, queries: int) -> int:
    """Return the most of the first `queries` queries that lie within l of one of them."""
    xy = run.data.X[run.queries[:queries]]
    distances = np.linalg.norm(xy[:, None] - xy, axis=2)
    return int((distances < run.kernel.length_scale).sum(axis=1).max(initial=0))


def build_figure(curve: str, repair: bool, queries: int, seed: int) -> DemoResult:
    marks: list[Layer] = []
    metrics: dict[str, float] = {}
    top = MIN_TOP
    for name in ["margin"] * (curve == "errors") + ["dtrust"] + ["plus"] * repair:
        run, values = get_run_and_values(curve, name, seed)
        colour = theme.get_strategy_colour(run.strategy.title)
        marks += scene_run.build_curve(name, values, queries, colour, run.strategy.title)
        metrics |= {
            name: values[queries].round(1),
            f"{name}_densest": _count_densest_queries(run, queries),
        }
        top = max(top, 1.15 * values[: queries + 1].max())  # later values would reveal the answer
    # The map shows the loop's last run.
    query_xy = run.data.X[run.pool[run.steps[queries].picks]]
    query = layers.build_points("query", query_xy, theme.NEXT_QUERY)
    title = f"{run.strategy.title}, at query {queries}"
    return build_figure_result(
        [
            scene_run.build_map(run, [queries], [query], title),
            scene_run.build_query_plot(marks, queries, top, TITLES[curve]),
        ],
        f"{TITLES[curve]}, for {title}: {values[queries]:.0f}.",
        queries=queries,
        **metrics,
    )


FIGURE = declare_figure(
    "The stall", "Where each phase wastes its queries, and a repair.", CONTROLS, build_figure
)
