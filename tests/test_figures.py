"""What every small figure must satisfy, at its defaults and at random extremes of its controls."""

import random
import re

import numpy as np
import pytest
from demo_helpers import assert_no_raw_notation

from dtrust_ui.animation.theme import COLOURS
from dtrust_ui.controls.declarations import Choice, HiddenControl, resolve_values
from dtrust_ui.demos.registry import FIGURES


def list_extreme_values(controls):
    """Yield settings in which each slider is at one end. Seeds and scenes stay, to reuse runs."""
    rng = random.Random(0)
    varied = [
        control
        for control in controls
        if control.key != "seed" and type(control) not in (Choice, HiddenControl)
    ]
    yield {}
    for pick in (lambda: 0, lambda: -1, *[lambda: rng.choice([0, -1])] * 2):
        yield {control.key: control.list_values()[pick()] for control in varied}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FIGURES)
def test_figure_is_well_formed(name):
    figure = FIGURES[name]
    defaults = resolve_values(figure.form, {})
    for given in list_extreme_values(figure.form(defaults)):
        result = figure.build(resolve_values(figure.form, given))
        animation = result.animation
        assert result.packed and not re.search(r"\b(nan|inf)\b", " ".join(animation.captions))
        assert_no_raw_notation(figure, defaults, animation)
        handles = [handle for panel in animation.panels for handle in panel.handles]
        assert handles or animation.pointer_mode
        assert {key for h in handles for key in (h.x_key, h.y_key)} <= {"", *defaults}
        for panel in animation.panels:
            styles = [layer.style for layer in (*panel.lines, *panel.scatters)]
            assert {c for style in styles for c in (style.fill, style.stroke)} <= {"", *COLOURS}
            low, high = np.sort(np.reshape(panel.extent, (2, 2))).T
            for handle in panel.handles:  # outside its panel, it could not be dragged back
                is_outside = (handle.xy < low - 1e-4) | (handle.xy > high + 1e-4)
                assert not is_outside.any(), (given, handle.label)
