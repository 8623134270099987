"""The strategies' colours, measured in the perceptually uniform Oklab space."""

from itertools import combinations

import numpy as np
import pytest

from dtrust_core import STRATEGIES
from dtrust_ui.animation.theme import COLOURS, assign_line_styles, get_strategy_colour

TITLES = [strategy_class.title for strategy_class in STRATEGIES.values()]
RGB_TO_LMS = [[0.41222, 0.53633, 0.05145], [0.21190, 0.68070, 0.10740], [0.08830, 0.28172, 0.62998]]
LMS_TO_LAB = [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
parametrize_themes = pytest.mark.parametrize("is_dark", [False, True], ids=["light", "dark"])


def to_linear_rgb(name, is_dark):
    values = np.array([*bytes.fromhex(COLOURS[name][is_dark][1:])]) / 255
    return np.where(values > 0.04045, ((values + 0.055) / 1.055) ** 2.4, values / 12.92)


def compute_distance(first, second, is_dark):
    first, second = (
        LMS_TO_LAB @ np.cbrt(RGB_TO_LMS @ to_linear_rgb(name, is_dark)) for name in (first, second)
    )
    return np.linalg.norm(first - second)


@parametrize_themes
def test_any_two_strategies_have_distinct_colours(is_dark):
    for titles in combinations([*TITLES, "custom", "other_custom"], 2):
        colours = [get_strategy_colour(title, titles) for title in titles]
        assert compute_distance(*colours, is_dark) > 0.12, titles


@parametrize_themes
def test_strategy_colours_contrast_with_the_background(is_dark):
    for title in TITLES:
        luminances = [
            0.05 + to_linear_rgb(name, is_dark) @ [0.2126, 0.7152, 0.0722]
            for name in (get_strategy_colour(title), "paper")
        ]
        assert max(luminances) / min(luminances) > 3, title


def test_styles_do_not_depend_on_the_order_of_the_registry(monkeypatch):
    expected = assign_line_styles(TITLES)
    monkeypatch.setattr("dtrust_ui.animation.theme.STRATEGIES", dict(reversed(STRATEGIES.items())))
    assert assign_line_styles(TITLES) == expected
