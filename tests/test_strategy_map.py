"""Each failure on the Strategies page holds over seeds, and in the run that it links to."""

import numpy as np
import pytest

from dtrust_core import STRATEGIES
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demos.common.runs import get_baseline_accuracy
from dtrust_ui.demos.side_by_side.demo import SIDE_BY_SIDE, build_default_strategy
from dtrust_ui.lessons.strategy_map import FAMILIES, MIN_LOSS_COUNT, SEED_COUNT

FAILURES = {name: failure for members in FAMILIES.values() for name, _, failure in members}


def test_every_strategy_is_on_the_map():
    assert FAILURES.keys() == STRATEGIES.keys()


@pytest.mark.parametrize("name", FAILURES)
def test_failure_holds(name):
    def compute_lead(seed):
        values = resolve_values(
            SIDE_BY_SIDE.form, FAILURES[name].build_values(name) | {"seed": seed}
        )
        settings = SIDE_BY_SIDE.settings_type.from_values(values)
        left, right = (
            get_baseline_accuracy(build_default_strategy(values[side], settings), settings, None)
            for side in ("left", "right")
        )
        return left[-1] - right[-1]

    leads = np.array([compute_lead(seed) for seed in range(SEED_COUNT)])
    assert (leads < 0).sum() >= MIN_LOSS_COUNT
    assert leads[FAILURES[name].seed] < -0.02, leads.round(2)
