"""The links of homework/lab.md open as written, and give the answers in teacher/answers.md."""

import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest

from benchmarks.server import ROOT
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.controls.url import find_query_errors, parse_query_params
from dtrust_ui.demos.common import runs
from dtrust_ui.demos.common.base import BuildOptions
from dtrust_ui.demos.dtrust.settings import build_strategy
from dtrust_ui.demos.registry import DEMOS, FIGURES

SHEET = (ROOT / "homework/lab.md").read_text("utf-8")
URLS = {int(number): url for number, url in re.findall(r"^(\d+)\. \[.*?\]\((.*?)\)", SHEET, re.M)}


def open_task(number, **changes):
    """Return the demo, the control values and the step of a task's link."""
    url = urlsplit(URLS[number])
    params = parse_qs(url.query)
    [step], [figure] = params.pop("step", [0]), params.pop("figure", [""])
    demo = FIGURES[figure] if figure else DEMOS[url.path[1:].replace("_", " ")]
    assert find_query_errors(params, demo.form) == []
    values = parse_query_params(params, demo.form)
    if "data" in changes:  # another scene has other sliders
        values = {key: values[key] for key in params}
    return demo, resolve_values(demo.form, values | changes), int(step)


def compute_metrics(number, **changes):
    demo, values, step = open_task(number, **changes)
    return {name: row[-1] for name, row in demo.build(values, BuildOptions(step)).metrics.items()}


def run_dtrust(number, **changes):
    demo, values, _ = open_task(number, **changes)
    settings = demo.settings_type.from_values(values)
    return runs.run_strategy(runs.load_dataset(settings), build_strategy(settings), settings)


def holds_on_most_seeds(predicate):
    successes = (seed for seed in range(20) if predicate(seed))
    return len(list(zip(range(11), successes, strict=False))) == 11


def test_every_task_has_a_link_and_an_answer():
    answers = re.findall(r"^\| (\d+) \|", (ROOT / "teacher/answers.md").read_text("utf-8"), re.M)
    assert list(URLS) == list(map(int, answers)) == list(range(1, 13))


def test_support_vectors():
    demo, values, step = open_task(1)
    effects = [
        demo.build(values | {"edits": e}).metrics["edit_effect"][step] for e in ("-72", "-3")
    ]
    assert effects[0] < 1e-3 and effects[1] > 0.1
    metrics = compute_metrics(2)
    assert metrics["support_vectors"] == metrics["at_C"] == 96
    best_duals = [compute_metrics(3, C=C)["best_first"] for C in (1.0, 1.6, 1.7)]
    assert best_duals[:2] == [1, 1.6] and best_duals[2] < 1.7


def test_theorem_1():
    metrics = compute_metrics(4)
    actual = [metrics[name] for name in ("d", "printed_lower", "lower", "change")]
    assert actual == pytest.approx([1, 0.5, 0.375, 0.375], abs=1e-4)
    gains = [compute_metrics(5, x=x)["either"] for x in np.linspace(-5, 6, 23).tolist()]
    assert max(gains) == pytest.approx(0.5, abs=1e-3)


def test_dtrust():
    assert compute_metrics(6)["f_rank"] == pytest.approx(4 / 3 + 14 / 9)

    def never_ranks(number, seed):
        return not any(step.criterion.is_ranking for step in run_dtrust(number, seed=seed).steps)

    def compute_lead(seed):
        high, default = (run_dtrust(8, seed=seed, eta=eta).accuracy[-1] for eta in (4.0, 1.5))
        return high - default

    assert holds_on_most_seeds(lambda seed: never_ranks(7, seed))
    assert holds_on_most_seeds(lambda seed: never_ranks(8, seed))
    assert compute_lead(0) > 0 and holds_on_most_seeds(lambda seed: compute_lead(seed) < 0)
    assert holds_on_most_seeds(
        lambda seed: (
            compute_metrics(9, seed=seed)["left_rare_found"]
            == 3
            > compute_metrics(9, seed=seed, fit_intercept=True)["left_rare_found"]
        )
    )


def test_hints():
    demo, values, _ = open_task(10)
    table = demo.build(values).table
    assert table["left: next rows"] == table["right: next rows"]
    assert holds_on_most_seeds(
        lambda seed: (
            compute_metrics(11, seed=seed, stop_after=15)["right_accuracy"]
            > compute_metrics(11, seed=seed)["right_accuracy"]
        )
    )


def test_judging_a_strategy():
    def compute_lead(**changes):
        metrics = compute_metrics(12, **changes)
        return metrics["left_accuracy"] - metrics["right_accuracy"]

    assert holds_on_most_seeds(lambda seed: compute_lead(seed=seed) < 0)
    assert holds_on_most_seeds(lambda seed: compute_lead(seed=seed, data="moons") >= 0)
