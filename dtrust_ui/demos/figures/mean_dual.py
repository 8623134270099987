"""The mean dual over a run of D-TRUST, against the threshold that starts ranking (eq. 19)."""

from dataclasses import replace

import numpy as np

from dtrust_ui.animation import layers, theme
from dtrust_ui.demos.common.base import DemoResult
from dtrust_ui.demos.common.figure import build_figure_result, declare_figure
from dtrust_ui.demos.dtrust.criteria import get_criterion
from dtrust_ui.demos.figures import scene_run

CONTROLS = (
    replace(scene_run.ETA, has_widget=False),
    replace(scene_run.QUERIES, default=12),
    scene_run.SEED,
)


def build_figure(eta: float, queries: int, seed: int) -> DemoResult:
    run = scene_run.get_run(replace(scene_run.DTRUST, eta=eta), seed)
    criteria, step = [get_criterion(step) for step in run.steps], run.steps[queries]
    ratios = np.array([criterion.mean_dual for criterion in criteria]) / criteria[0].mean_dual
    is_ranking = np.array([criterion.is_ranking for criterion in criteria])
    xy, handle_x = run.data.X[run.pool], 1.12 * scene_run.BUDGET
    ring_scales = np.sqrt(step.model.duals.max(axis=0) / scene_run.SCENE_SVM.C)
    map_marks = [
        layers.build_points("duals", xy[step.model.rows], theme.SUPPORT_VECTOR, 1.3 * ring_scales),
        layers.build_points("query", xy[step.picks], theme.NEXT_QUERY),
    ]
    plot_marks = [
        *scene_run.build_curve("mean_dual", ratios, queries, "ink", ""),
        layers.build_curves("eta", [0, handle_x], eta, "accent", 2, dashed=True),
        layers.build_labels("eta", [handle_x, eta], "η", "accent", size=1.3),
        layers.build_labels("eta", [50, eta], "rank", "accent", "above"),
        layers.build_labels("eta", [50, eta], "discover", theme.DISCOVERY_COLOUR, "below"),
        layers.build_handle("eta", [handle_x, eta], "η", y_key="eta"),
    ]
    phase = "Ranking" if is_ranking[queries] else "Discovery"
    top = max(6, 1.05 * ratios.max())
    return build_figure_result(
        [
            scene_run.build_map(run, [queries], map_marks, f"{phase}, at query {queries}"),
            scene_run.build_query_plot(plot_marks, queries, top, "Mean dual ÷ its first value"),
        ],
        f"{phase}: at query {queries} the mean dual is {ratios[queries]:.2f} × its first value.",
        ratio=ratios[queries].round(2),
        is_ranking=int(is_ranking[queries]),
        transition=is_ranking.argmax() if is_ranking.any() else np.inf,
    )


FIGURE = declare_figure(
    "When to rank", "Ranking starts once the mean dual has grown η-fold.", CONTROLS, build_figure
)
