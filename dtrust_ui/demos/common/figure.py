"""The declaration of a small figure: a demo that is one function of a few controls."""

from collections.abc import Callable, Sequence
from keyword import iskeyword
from typing import Any, Self

import numpy as np

from dtrust_ui.animation.model import Animation, Panel
from dtrust_ui.controls.declarations import Control, ControlValues
from dtrust_ui.demos.common.base import Demo, DemoResult


class FigureSettings(dict[str, Any]):
    """Keyword arguments: each control's value by its key, with "lambda_" for "lambda"."""

    @classmethod
    def from_values(cls, values: ControlValues) -> Self:
        return cls({key + "_" * iskeyword(key): value for key, value in values.items()})


def declare_figure(
    title: str,
    description: str,
    controls: Sequence[Control],
    build: Callable[..., DemoResult],
    **options: Any,
) -> Demo[FigureSettings]:
    """Return the demo that calls `build` with one keyword argument per control.

    `options` are further attributes of `Demo`.
    """
    return Demo(
        lambda values, user_data=None: controls,
        FigureSettings,
        lambda settings, user_data, build_options: build(**settings),
        title=title,
        description=description,
        **options,
    )


def build_figure_result(
    panels: Sequence[Panel],
    captions: str | Sequence[str],
    step_labels: Sequence[str] = ("",),
    /,
    **metrics: Any,
) -> DemoResult:
    """Return a figure with one step per caption. Each metric is a number, or one per step."""
    captions = [captions] if isinstance(captions, str) else captions
    columns = {name: np.broadcast_to(values, len(captions)) for name, values in metrics.items()}
    return DemoResult(Animation(panels, captions, step_labels), columns, columns)
