"""The figures of the threshold and the version space, against closed forms and sampling."""

import numpy as np
import pytest
from demo_helpers import build_result

from dtrust_ui.animation.model import PointerGesture
from dtrust_ui.demos.figures import threshold_hunt, version_space
from dtrust_ui.demos.registry import FIGURES


@pytest.mark.parametrize("seed", range(5))
def test_six_clicks_in_the_middle_find_the_threshold(seed):
    picks, doubt_counts = "", []
    for _ in range(6):
        [panel] = build_result(FIGURES["threshold_hunt"], picks=picks, seed=seed).animation.panels
        middle = (np.nanmin(panel.lines[0].xy, 0) + np.nanmax(panel.lines[0].xy, 0)) / 2
        click = PointerGesture(middle[None], 70)
        picks = threshold_hunt.handle_click({"picks": picks}, None, click)["picks"]
        result = build_result(FIGURES["threshold_hunt"], picks=picks, seed=seed)
        doubt_counts.append(result.metrics["doubt"][0])
    assert doubt_counts == [31, 15, 7, 3, 1, 0]


@pytest.mark.parametrize("threshold", [0.05, 0.37, 0.81])
def test_random_labels_leave_the_expected_width(threshold):
    metrics = build_result(FIGURES["threshold_race"], threshold=threshold).metrics
    expected = (2 - threshold**11 - (1 - threshold) ** 11) / 11
    assert metrics["random_width"][0] == pytest.approx(expected, abs=0.015)
    assert metrics["middle_width"][0] == 2**-10


@pytest.mark.parametrize(("seed", "step"), [(0, 0), (1, 3), (12, 2)])
def test_share_of_the_version_space_matches_sampled_lines(seed, step):
    run, rng = version_space.get_run(seed), np.random.default_rng(0)
    rows = np.append(run.initial, run.queries)[: step + 3]  # the last is the next query
    angles, offsets = rng.uniform(0, 2 * np.pi, 400_000), rng.uniform(-3, 3, 400_000)
    is_b = run.data.X[rows] @ [np.cos(angles), np.sin(angles)] + offsets < 0
    fits = (is_b[:-1] == run.data.y[rows[:-1], None]).all(axis=0)
    share = 100 * is_b[-1, fits].mean()
    metrics = build_result(FIGURES["version_space"], seed=seed).metrics
    assert metrics["query_share"][step] == pytest.approx(min(share, 100 - share), abs=2.5)
