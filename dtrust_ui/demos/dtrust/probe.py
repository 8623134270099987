"""The probe: one point's evidence per class, its sources, and both D-TRUST scores."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from typing import Literal

import numpy as np

from dtrust_core.array_types import Floats
from dtrust_core.strategies.dtrust import compute_f_rank, compute_mean_balance, compute_mean_dual
from dtrust_core.strategies.uncertainty import compute_un_all, compute_un_pair
from dtrust_ui.animation import theme
from dtrust_ui.animation.model import BarChart, Handle, ScatterLayer, Style, format_number
from dtrust_ui.demos.common.layer_builder import LayerBuilder
from dtrust_ui.demos.common.legend import Legend
from dtrust_ui.demos.common.thumbnails import ThumbnailCollector
from dtrust_ui.demos.dtrust.criteria import get_criterion, is_repaired

F_HAT_HTML, F_RANK_HTML = "F̂<sub>disc</sub>", "F<sub>rank</sub>"
WEAK_EVIDENCE_RATIO = 1 / 3  # of the initial mean dual, about one label's evidence at its point
CONFLICT_RATIO = 1 / 3  # of the strongest evidence; Bal is then ½
MIN_LINE_FRACTION = 0.02  # of the bar scale
MAX_IMAGES, MAX_LINES = 5, 40
CATEGORY_LABELS = {
    "none": "Little evidence",
    "one-sided": "One-sided evidence",
    "conflict": "Conflicting evidence",
}
PROBE_STYLE = Style("square", stroke="ink", width=2.4, radius=8, halo=True)
LINE_STYLE = Style(stroke="muted", width=3, radius=5, opacity=0.85)


@dataclass(frozen=True)
class PointScores:
    """The scores of one point at one step."""

    evidence: list[float]  # D_m, by class code
    rank_terms: list[float]  # D_m times its balance with the other classes: the terms of eq. 18
    un_pair: float
    un_all: float
    discovery_score: float  # F̂_disc
    rank_score: float  # F_rank
    repair_score: float  # 0 unless this step is repaired
    initial_mean_dual: float

    @property
    def class_order(self) -> list[int]:
        """The class codes, by decreasing evidence."""
        return sorted(range(len(self.evidence)), key=lambda m: -self.evidence[m])

    @property
    def bar_scale(self) -> float:
        """The evidence that fills a bar."""
        return max(self.initial_mean_dual, *self.evidence)

    @property
    def category(self) -> Literal["none", "one-sided", "conflict"]:
        *_, second, first = sorted(self.evidence)
        if first < WEAK_EVIDENCE_RATIO * self.initial_mean_dual:
            return "none"
        return "conflict" if second >= CONFLICT_RATIO * first else "one-sided"


class Probe:
    """Evaluates the point at `pool_index` at every step, or by default each step's next query.

    Attributes:
        has_point: Per step, whether there is a point. The last step has no next query.
        dataset_indices: The point's row of the data set, shape (steps,).
        view: A view whose point k is the probed point at step k.
        scores: The point's scores at each step.
    """

    def __init__(self, builder: LayerBuilder, pool_index: int | None = None) -> None:
        self.builder, self.pool_index = builder, pool_index
        self.has_point = [pool_index is not None or len(step.picks) > 0 for step in builder.steps]
        self.dataset_indices = builder.run.pool[
            [
                [*step.picks[:1], 0][0] if pool_index is None else pool_index
                for step in builder.steps
            ]
        ]
        self.view = builder.run.view(builder.data.X[self.dataset_indices])
        self.scores = self._compute_scores()

    def _compute_scores(self) -> list[PointScores]:
        view, steps = self.view, self.builder.steps
        evidence, decision, discovery_scores, repair_scores = (
            np.array([evaluate(step)[..., k] for k, step in enumerate(steps)]).T.copy()
            for evaluate in (
                lambda step: view.evidence(step.model),
                lambda step: view.decision(step.model),
                lambda step: get_criterion(step).compute_augmented_f_disc(view),
                lambda step: (
                    step.criterion.score(view) if is_repaired(step) else np.zeros(len(view))
                ),
            )
        )
        columns = (
            evidence.T,
            (evidence * compute_mean_balance(evidence)).T,
            compute_un_pair(decision),
            compute_un_all(decision),
            discovery_scores,
            compute_f_rank(evidence),
            repair_scores,
            np.full(len(steps), compute_mean_dual(self.builder.run.steps[0].model.duals)),
        )
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [PointScores(*row) for row in rows]

    @cached_property
    def _evidence_terms(self) -> Floats:
        """The terms of eq. 11, shape (steps, labelled points)."""
        y = self.builder.data.y[self.builder.labelled_indices]
        kernel_values = self.view.columns(self.builder.steps[-1].model.rows).T
        return self.builder.compute_duals()[:, y, np.arange(len(y))] * kernel_values

    def collect_values(self, get_value: Callable[[PointScores], float]) -> list[float]:
        """Return `get_value` of each step's scores, or NaN where there is no point."""
        return np.where(self.has_point, [*map(get_value, self.scores)], np.nan).tolist()

    def build_layers(self) -> list[ScatterLayer]:
        """Return a line to each support vector, wider for a larger term, and the point's marker."""
        builder, y = self.builder, self.builder.data.y[self.builder.labelled_indices]
        fractions = self._evidence_terms / np.array([[scores.bar_scale] for scores in self.scores])
        ranks = (-fractions).argsort(axis=1).argsort(axis=1)
        is_drawn = (
            (ranks < (MAX_IMAGES if builder.is_projected else MAX_LINES))
            & (fractions >= MIN_LINE_FRACTION)
            & np.c_[self.has_point]
        )
        widths, xy = np.sqrt(fractions.clip(0, 1)) * is_drawn, builder.xy[self.dataset_indices]
        layers = [
            replace(
                ScatterLayer.from_points(
                    builder.xy[builder.labelled_indices[y == m]],
                    replace(LINE_STYLE, stroke=theme.get_class_colour(builder.style_indices[m])),
                    widths[:, y == m],
                ),
                line_origin=xy.astype(np.float32),
                substeps=("ask",),
                key="evidence_lines",
            )
            for m in range(len(builder.data.class_names))
        ]
        if self.pool_index is not None:
            layers.append(ScatterLayer.from_points(xy[:1], PROBE_STYLE, key="probe"))
        return layers

    def build_handle(self) -> Handle:
        xy = np.where(np.c_[self.has_point], self.builder.xy[self.dataset_indices], np.nan)
        return Handle(xy[:, None].astype(np.float32), "the probe", key="probe")

    def build_legend(self) -> Legend:
        return [] if self.pool_index is None else [("your point", replace(PROBE_STYLE, radius=5))]

    def build_bar_chart(self) -> BarChart:
        """Return each class's evidence, of which its term of F_rank is solid."""
        evidence, rank_terms = np.array(
            [(scores.evidence, scores.rank_terms) for scores in self.scores]
        ).swapaxes(0, 1)
        scales = np.where(self.has_point, [scores.bar_scale for scores in self.scores], np.inf)
        point_name = "Next query" if self.pool_index is None else "Your point"
        return BarChart(
            f"{point_name}'s evidence (solid: contested)",
            self.builder.data.class_names,
            list(map(theme.get_class_colour, self.builder.style_indices)),
            (evidence.clip(0) / scales[:, None]).astype(np.float32),
            (rank_terms.clip(0) / scales[:, None]).astype(np.float32),
            [
                [format_number(value) if has_point else "" for value in values]
                for values, has_point in zip(evidence, self.has_point, strict=True)
            ],
        )

    def format_cards(self, query_probe: Probe, thumbnails: ThumbnailCollector) -> list[str]:
        """Return one HTML card per step. A selected point is compared with `query_probe`."""
        cards = []
        for step_index, has_point in enumerate(self.has_point):
            if not has_point:
                cards.append(
                    "<header><b>No query is left.</b></header>"
                    "<span class=dt-live>Click any point to probe it.</span>"
                )
                continue
            is_compared = self.pool_index is not None and query_probe.has_point[step_index]
            query_scores = query_probe.scores[step_index] if is_compared else None
            images = self._format_images(step_index, thumbnails) if thumbnails.has_images else ""
            cards.append(self._format_card(step_index, query_scores, images))
        return cards

    def _format_images(self, step_index: int, thumbnails: ThumbnailCollector) -> str:
        """Show the point, and the support vectors that contribute most evidence to it."""
        dataset, terms = self.builder.data, self._evidence_terms[step_index]
        image_index = thumbnails.add_image(self.dataset_indices[step_index])
        html = f"<canvas data-image={image_index}></canvas><small>most evidence from</small>"
        largest = (-terms).argsort()[: min(MAX_IMAGES, int((terms > 0).sum()))]
        for dataset_index in self.builder.labelled_indices[largest]:
            m = dataset.y[dataset_index]
            html += (
                f'<span style="color:{self._format_colour(m)}">'
                f"<canvas data-image={thumbnails.add_image(dataset_index)}></canvas>"
                f"{escape(dataset.class_names[m][:5])}</span>"
            )
        return f"<div class=dt-images>{html}</div>"

    def _format_card(self, step_index: int, query_scores: PointScores | None, images: str) -> str:
        scores, step = self.scores[step_index], self.builder.steps[step_index]
        criterion = get_criterion(step)
        title = (
            "<b>Why this point?</b> <small class=dt-live>or click any</small>"
            if self.pool_index is None
            else '<b>Your point</b> <button data-sets="probe" data-to="">Next query</button>'
        )

        def format_line(html: str, is_active: bool, query_value: str) -> str:
            comparison = f" <small>(next query {query_value})</small>" if query_value else ""
            return f"<p class=dt-on>{html}{comparison}</p>" if is_active else f"<p>{html}</p>"

        f_disc = format_number(max(scores.evidence))
        if criterion.evidence_scale != 1:
            f_disc += f" ÷ {format_number(criterion.evidence_scale)}"
        rank_terms = " + ".join(map(format_number, scores.rank_terms))
        lines = format_line(
            f"{F_HAT_HTML} = longest bar {f_disc}"
            f" + λ·gap {format_number(criterion.lam * scores.un_pair)}"
            f" − γ·entropy {format_number(criterion.gamma * scores.un_all)}"
            f" = <b>{format_number(scores.discovery_score)}</b>",
            not criterion.is_ranking and not is_repaired(step),
            format_number(query_scores.discovery_score) if query_scores else "",
        ) + format_line(
            f"{F_RANK_HTML} = contested (solid) parts {rank_terms}"
            f" = <b>{format_number(scores.rank_score)}</b>",
            criterion.is_ranking and not is_repaired(step),
            format_number(query_scores.rank_score) if query_scores else "",
        )
        if is_repaired(step):
            lines += format_line(
                f"A label here would meet <b>{format_number(100 * scores.repair_score)}%</b> of "
                "the pool's need",
                True,
                f"{format_number(100 * query_scores.repair_score)}%" if query_scores else "",
            )
        if self.pool_index is not None and self.pool_index in step.model.rows:
            data = self.builder.data
            name = escape(data.class_names[data.y[self.dataset_indices[step_index]]])
            lines += f"<p class=dt-on><b>Already labelled</b> as class {name}: it is not asked.</p>"
        badge = f"<mark data-case={scores.category}>{CATEGORY_LABELS[scores.category]}</mark>"
        return f"<header>{title}{badge}</header>{images}<div class=dt-bars></div>{lines}"

    def _format_colour(self, m: int) -> str:
        return f"var(--{theme.get_class_colour(self.builder.style_indices[m])})"
