"""The heatmap layers of the D-TRUST demo. `LAYERS` holds all that is known about each."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple, cast

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_core.simulation import Step
from dtrust_core.strategies.dtrust_plus import DTrustPlusCriterion
from dtrust_core.strategies.uncertainty import compute_un_all, compute_un_pair
from dtrust_core.view import View
from dtrust_ui.animation.model import HeatmapLayer, Panel, ScatterLayer
from dtrust_ui.demos.common.heatmaps import build_decision_heatmap
from dtrust_ui.demos.common.layer_builder import PHASE_BADGES, FieldFunction, LayerBuilder
from dtrust_ui.demos.dtrust.criteria import get_criterion, is_ranking, score_phase

DISCOVERY, RANKING = 0, 1  # phase indices

type HeatmapFunction = Callable[[LayerBuilder, int], HeatmapLayer]  # the int is a class code


class LayerOption(NamedTuple):
    """One option of a panel's layer menu.

    Attributes:
        label: The menu's text, and by default the panel's title.
        build_heatmap: Builds the heatmap from the run and the selected class code. Without
            it, the panel shows only the pool.
        symbol: Follows `label` in the title. A menu cannot show its subscript.
        badges: The panel's badge in each phase, if it has one.
        repaired_phase: The phase whose repair replaces this layer when enabled, if any.
        class_title: For a per-class layer, the title, with {} for the class name.
        allows_inset: Whether the magnified inset may cover a corner.
    """

    label: str
    build_heatmap: HeatmapFunction | None
    symbol: str = ""
    badges: tuple[str, str] | None = None
    repaired_phase: int | None = None
    class_title: str = ""
    allows_inset: bool = True


def _declare_score(
    name: str, favoured: Literal["low", "high"], field: FieldFunction
) -> HeatmapFunction:
    return lambda builder, _: builder.build_heatmap(name, field, favoured, f"{favoured} = favoured")


def _build_evidence_heatmap(builder: LayerBuilder, m: int) -> HeatmapLayer:
    return builder.build_heatmap(
        "D_m", lambda step, view: view.evidence(step.model)[m], "low", "low"
    )


def _build_decision_heatmap(builder: LayerBuilder, m: int) -> HeatmapLayer:
    def compute_decision(step: Step, view: View) -> Floats:
        return view.decision(step.model)[m]

    fields = builder.evaluate_field(compute_decision)
    heatmap = build_decision_heatmap("y_m", fields, builder.style_indices[m])
    return builder.attach_pool_points(heatmap, compute_decision)


def _build_active_heatmap(builder: LayerBuilder, m: int) -> HeatmapLayer:
    """Show the discovery score or the ranking score, by the phase of each step."""
    discovery, ranking = (
        _build_repair_heatmap(builder, layer, use_coarse_grid=False)
        or cast(HeatmapFunction, layer.build_heatmap)(builder, m)
        for layer in (LAYERS["discover"], LAYERS["rank"])
    )
    ranking_mask = [is_ranking(step) for step in builder.steps]

    def select_by_phase[T: np.ndarray | None](while_ranking: T, while_discovering: T) -> T:
        if while_ranking is None or while_discovering is None:
            return while_ranking
        return cast(T, np.where(ranking_mask, while_ranking.T, while_discovering.T).T)

    return replace(
        ranking,
        name="active score",
        colourbar_label=ranking.colourbar_label.replace("high = favoured", "favoured"),
        codes=select_by_phase(ranking.codes, discovery.codes),
        levels=select_by_phase(ranking.levels, discovery.levels),
        point_values=select_by_phase(ranking.point_values, discovery.point_values),
    )


LAYERS: dict[str, LayerOption] = {
    "discover": LayerOption(
        "Discovery score",
        _declare_score("F̂_disc", "low", lambda step, view: -score_phase(step, view, "discover")),
        symbol="F̂_disc",
        badges=("active", ""),
        repaired_phase=DISCOVERY,
        allows_inset=False,  # discovery favours the corners
    ),
    "rank": LayerOption(
        "Ranking score",
        _declare_score("F_rank", "high", lambda step, view: score_phase(step, view, "rank")),
        symbol="F_rank",
        badges=("", "active"),
        repaired_phase=RANKING,
    ),
    "active": LayerOption("Active score", _build_active_heatmap, badges=PHASE_BADGES),
    "evidence": LayerOption(
        "Strongest evidence",
        _declare_score(
            "F_disc", "low", lambda step, view: get_criterion(step).compute_f_disc(view)
        ),
        symbol="F_disc",
    ),
    "pair": LayerOption(
        "Class gap",
        _declare_score(
            "UN_pair", "low", lambda step, view: compute_un_pair(view.decision(step.model))
        ),
        symbol="UN_pair",
    ),
    "entropy": LayerOption(
        "Entropy",
        _declare_score(
            "UN_all", "high", lambda step, view: compute_un_all(view.decision(step.model))
        ),
        symbol="UN_all",
    ),
    "class": LayerOption("Predicted class", lambda builder, _: builder.build_class_heatmap()),
    "D": LayerOption(
        "One class's evidence", _build_evidence_heatmap, class_title="Class {}: evidence D_m"
    ),
    "y": LayerOption(
        "One class's decision value",
        _build_decision_heatmap,
        class_title="Class {}: decision value y_m",
    ),
    "data": LayerOption("The data alone", None, allows_inset=False),
}


def build_panel(
    builder: LayerBuilder, layer: LayerOption, m: int, scatters: list[ScatterLayer]
) -> Panel:
    """Build a panel with `scatters` over the heatmap of `layer`, for class code `m`."""
    title = layer.class_title.format(builder.data.class_names[m])
    title = title or f"{layer.label} {layer.symbol}".strip()
    if layer.build_heatmap is None:
        pool, texts = builder.build_pool_layers(), builder.build_class_name_layers()
        return Panel(title, builder.grid.extent, scatters=pool, texts=texts)
    if heatmap := _build_repair_heatmap(builder, layer, use_coarse_grid=True):
        phase_name = "ranking" if layer.repaired_phase == RANKING else "discovery"
        title = f"Repaired {phase_name} (ours, not the paper's)"
    return Panel(
        title,
        builder.grid.extent,
        heatmap or layer.build_heatmap(builder, m),
        builder.boundary_layers,
        scatters,
        builder.build_class_name_layers(),
        badges=[layer.badges[is_ranking(step)] for step in builder.steps] if layer.badges else [],
    )


def _build_repair_heatmap(
    builder: LayerBuilder, layer: LayerOption, use_coarse_grid: bool
) -> HeatmapLayer | None:
    """Return the D-TRUST+ score that replaces `layer` in this run, or None."""
    criterion, phase = builder.steps[0].criterion, layer.repaired_phase
    if phase is None or not (
        isinstance(criterion, DTrustPlusCriterion) and criterion.is_enabled[phase]
    ):
        return None
    return builder.build_heatmap(
        "% of need met",
        lambda step, view: (
            100 * cast(DTrustPlusCriterion, step.criterion).repairs[phase].score(view)
        ),
        "high",
        "high = favoured",
        view=builder.build_coarse_view() if use_coarse_grid else None,
    )
