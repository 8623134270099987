"""The animation of one run, or of two side by side, for any strategy."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from html import escape

import numpy as np

from dtrust_core.strategies.dtrust import DTrustCriterion
from dtrust_ui.animation.model import Animation, Panel
from dtrust_ui.demos.common import caption_text
from dtrust_ui.demos.common.layer_builder import PHASE_BADGES, LayerBuilder
from dtrust_ui.demos.common.side_by_side import (
    SIDES,
    add_thumbnail_rows,
    build_side_by_side_captions,
    build_side_by_side_charts,
)


def build_run_animation(
    builders: Mapping[str, LayerBuilder], background: str = "score"
) -> tuple[Animation, list[list[str]]]:
    """Return the animation, and each run's own caption at each step.

    `builders` has the key "left" and optionally "right", with equal step counts. The heatmap is
    the strategy's score if `background` is "score", and otherwise the predicted class.
    """
    titles = {side: builder.run.strategy.title for side, builder in builders.items()}
    left = builders["left"]
    panels = [_build_panel(builder, background) for builder in builders.values()]
    if len(builders) == 1:
        panels.append(left.build_panel("Its SVM's predictions", left.build_class_heatmap()))
    panels = [replace(panel, key=side) for side, panel in zip(SIDES, panels, strict=True)]
    run_captions = [[*_format_captions(builder)] for builder in builders.values()]
    note = caption_text.format_note(left.data.note)
    always_queries = all(np.diff(builder.query_counts).all() for builder in builders.values())
    animation = Animation(
        panels,
        ["<br>".join(lines) + note for lines in zip(*run_captions, strict=True)],
        left.format_step_labels(),
        build_side_by_side_charts(builders, titles),
        left.build_legend(),
        substep_captions=build_side_by_side_captions(builders, titles) if always_queries else {},
    )
    return add_thumbnail_rows(animation, builders, titles), run_captions


def _build_panel(builder: LayerBuilder, background: str) -> Panel:
    heatmap = (
        builder.build_score_heatmap() if background == "score" else builder.build_class_heatmap()
    )
    badges = [
        PHASE_BADGES[criterion.is_ranking] if isinstance(criterion, DTrustCriterion) else ""
        for criterion in (step.criterion for step in builder.steps)
    ]
    panel = builder.build_panel(builder.run.strategy.title, heatmap)
    return replace(panel, badges=badges if any(badges) else ())


def _format_captions(builder: LayerBuilder) -> Iterator[str]:
    """Yield, for each step, why the strategy selects its query; at the end, the run's summary."""
    strategy = builder.run.strategy
    title = f"<b>{escape(strategy.title)}</b>"
    for step in builder.steps:
        if len(step.picks):
            reason = escape(getattr(step.criterion, "reason", strategy.reason), quote=False)
            yield (
                f"{title} asks for {caption_text.format_marked_point(step)} because {reason}."
                f"{caption_text.format_answer_in_advance(builder, step)}"
            )
        else:
            yield f"{title}: {caption_text.format_run_summary(builder)}"
