"""Strategies that are plain functions, passed directly or loaded from a directory."""

import os
import pickle
import subprocess
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner
from joblib.externals.loky.backend.reduction import dumps
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel
from streamlit.testing.v1 import AppTest

from benchmarks.server import DTRUST_COMMAND
from dtrust_core import SVM, ActiveLearner, DTrust, InputError, simulate
from dtrust_core.experiments import Experiment, Summary, Variant, against_random, named_source, run
from dtrust_core.scenes import make_scene
from dtrust_core.strategies.directory import read_strategy_directory
from dtrust_ui.cli import dtrust
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demos.common.runs import build_cache_key
from dtrust_ui.demos.side_by_side.demo import SIDE_BY_SIDE
from dtrust_ui.paths import APP_DIRECTORY, STRATEGIES_VARIABLE

DATA = make_scene(majority=40, minority=10)
VALID_SOURCE = """import numpy as np
from numpy import tanh

def _private(at): ...
def helper(one, other): ...
def least_confident(at):
    return -np.max(at.decision, axis=1)
"""


def margin(at):
    ordered = np.sort(at.decision, axis=1)
    return ordered[:, -2] - ordered[:, -1]


@pytest.mark.parametrize("batch_size", [1, 3])
def test_margin_function_matches_the_built_in_strategy(batch_size):
    function_run, built_in_run = (
        DATA.run(strategy, budget=20, batch_size=batch_size) for strategy in (margin, "margin")
    )
    assert function_run.queries.tolist() == built_in_run.queries.tolist()


@pytest.mark.parametrize("make_matrix", [np.asarray, sparse.csr_array])
def test_scoring_context_matches_the_model(make_matrix):
    contexts, X, rows = [], DATA.X + 50, [0, 45, 90, 1, 46]
    learner = ActiveLearner(
        make_matrix(X), lambda at: contexts.append(at) or margin(at), SVM(length_scale=2)
    )
    learner.teach(rows[:3], DATA.y[rows[:3]])
    first = learner.model.duals.T
    learner.teach(rows[3:], DATA.y[rows[3:]])
    learner.query()
    [at], similarity = contexts, rbf_kernel(X, X[rows], gamma=1 / 8)
    assert sparse.csr_array(at.points).toarray() == pytest.approx(X)
    assert at.similarity == pytest.approx(similarity)
    assert at.decision == pytest.approx(learner.decision_function())
    assert at.evidence == pytest.approx(similarity @ (at.duals * np.eye(3)[at.labels]))
    assert (at.step, at.first_duals.tolist()) == (2, first.tolist())


def test_mutating_the_scoring_context_does_not_affect_the_run():
    def overwrite_inputs(at):
        scores = margin(at)
        for array in (at.decision, at.evidence, at.similarity, at.points, at.duals, at.labels):
            array[:] = 0
        return scores

    assert (
        DATA.run(overwrite_inputs, budget=15).accuracy.tolist()
        == DATA.run(margin, budget=15).accuracy.tolist()
    )


@pytest.mark.parametrize(
    ("body", "message", "line"),
    [
        ("x = 1\n    return x / 0", "raised ZeroDivisionError: division by zero", 4),
        ("return np.max(at.decision, axis=5)", "raised AxisError", 3),
        ("raise SystemExit", "raised SystemExit", 3),
        ("return at.decision", r"returned shape \(90, 3\), and must return one number for each", 2),
        ("return at.decision.max()", "returned one float64", 2),
        ("at.decision", "returned nothing", 2),
        ("return ...", "returned nothing yet", 2),
        ("return ['1'] * len(at)", "must return one number .* not", 2),
        ("return [[1], 2] * 45", "must return one number", 2),
        ("return np.where(np.arange(90) < 2, np.nan, 1)", "returned NaN for 2 of the 90", 2),
        ("return np.full(90, -np.inf)", "returned infinity", 2),
    ],
)
def test_error_names_the_file_and_the_line(body, message, line, tmp_path):
    (tmp_path / "ann.py").write_text(f"import numpy as np\ndef mine(at):\n    {body}\n")
    with pytest.raises(InputError, match=rf"mine {message}.*\(line {line} of ann.py\)"):
        DATA.run(read_strategy_directory(tmp_path).strategies["mine"], budget=2)


def test_error_in_a_worker_process_names_the_file_and_the_line(tmp_path):
    (tmp_path / "ann.py").write_text("def _f():\n    1 / 0\ndef mine(at):\n    return _f()\n")
    variants = against_random(read_strategy_directory(tmp_path).strategies.values())
    with pytest.raises(InputError, match=r"ZeroDivisionError.*\(line 2 of ann.py\)"):
        run(Experiment(named_source("iris"), variants, budget=2, seeds=1), workers=2)


def test_boolean_lists_are_valid_scores_but_a_class_is_rejected():
    assert len(DATA.run(lambda at: (margin(at) > -1).tolist(), budget=3).queries) == 3
    with pytest.raises(InputError, match=r"pass DTrust\(\)"):
        DATA.run(DTrust)


def test_functions_get_unique_variant_names():
    def scaled(at, by):
        return by * margin(at)

    variants = against_random([margin, margin, partial(scaled, by=1), partial(scaled, by=-1)])
    assert list(variants) == ["Random", "margin", "scaled", "scaled (2)"]
    variants["bare"] = Variant(lambda at: at.points[:, 12], SVM())
    summary = Summary(run(Experiment(named_source("wine"), variants, budget=5, seeds=2)))
    assert summary.compute_areas("scaled").tolist() == summary.compute_areas("margin").tolist()
    assert summary.compute_areas("scaled (2)").tolist() != summary.compute_areas("margin").tolist()


def test_directory_provides_the_public_functions_of_each_file(tmp_path):
    files = {
        "ann": VALID_SOURCE,
        "bo b": VALID_SOURCE + "def margin(at): ...\ndef só(at): ...",
        "_notes": "1 / 0",
    }
    files |= {"cut": "x = 1\ndef f(at:\n", "raises": "\nimport no_such_module"}
    for name, text in files.items():
        (tmp_path / f"{name}.py").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    strategies, errors = read_strategy_directory(tmp_path)
    assert list(strategies) == ["ann.least_confident", "bo-b.least_confident", "bo-b.margin", "só"]
    assert [error.split()[0] for error in errors] == ["cut.py", "raises.py"]
    assert all(error.endswith("(line 2)") for error in errors)
    unpickled = pickle.loads(dumps(strategies["ann.least_confident"]))
    assert len(DATA.run(unpickled, budget=2).queries) == 2


def test_an_edit_gives_a_new_run_and_leaves_other_runs_cached(tmp_path, monkeypatch):
    monkeypatch.setenv(STRATEGIES_VARIABLE, str(tmp_path))
    states = []
    for text in (VALID_SOURCE, VALID_SOURCE, VALID_SOURCE.replace("-np.max", "np.max")):
        if not states or text != VALID_SOURCE:
            (tmp_path / "ann.py").write_text(text)
        settings = resolve_values(SIDE_BY_SIDE.form, {"left": "least_confident", "budget": 4})
        picks = SIDE_BY_SIDE.build(settings).table["left: next rows"]
        states.append(
            (
                build_cache_key(settings),
                picks,
                build_cache_key(resolve_values(SIDE_BY_SIDE.form, {})),
            )
        )
    first, same, edited = states
    assert first == same
    assert [old == new for old, new in zip(first, edited, strict=True)] == [False, False, True]


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ("Side_by_side", {"left": "mine"}),
        ("Compare", {"strategies": "mine", "seeds": "1"}),
        ("Beat_the_sampler", {"rival": "mine", "budget": "3", "picks": "1 2 3"}),
    ],
)
def test_each_page_runs_a_function_or_shows_its_error(page, query, tmp_path, monkeypatch):
    def get_error_text():
        app = AppTest.from_file(APP_DIRECTORY / "dashboard.py", default_timeout=120)
        app.switch_page(f"pages/{page}.py").query_params.update(query)
        assert not app.run().exception
        return (
            " ".join(error.value for error in app.error).replace("\\", "").replace(":small[]", "")
        )

    monkeypatch.setenv(STRATEGIES_VARIABLE, str(tmp_path))
    for text, expected in [
        ("def mine(at):\n    return at.nothing", "(line 2 of ann.py)"),
        ("def mine(at)", "ann.py was left out"),
    ]:
        (tmp_path / "ann.py").write_text(text)
        assert expected in get_error_text()
    (tmp_path / "ann.py").write_text("def mine(at):\n    return at.evidence[:, 0]")
    assert get_error_text() == ""


def test_compare_command_passes_directory_strategies_to_workers(tmp_path):
    (directory := tmp_path / "our work").mkdir()
    (directory / "ann.py").write_text(f"{VALID_SOURCE}def 先(at): return at.points[:, 0]", "utf-8")
    command = [*DTRUST_COMMAND, "compare", "iris", "--budget=3", "--seeds=2", "--workers=2"]
    command += ["--strategies", directory, "--strategies", "entropy"]
    output = subprocess.run(
        command,
        capture_output=True,
        encoding="utf-8",
        check=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    ).stdout
    assert {"least_confident", "Entropy", "Random"} <= set(output.split())
    assert "D-TRUST" not in output and "先" in output


def test_reprs_are_short_summaries():
    simulation = simulate(DATA.X, DATA.y, "dtrust")
    results = run(Experiment(named_source("iris"), against_random([margin]), budget=3, seeds=2))
    learner = ActiveLearner(DATA.X)
    learner.teach([0, 50], ["a", "b"])
    assert f"{simulation.accuracy[-1]:.1%}" in repr(simulation) and "D-TRUST: 100 queries" in repr(
        simulation
    )
    assert repr(learner) == "ActiveLearner(Herded margin: 2 of 150 rows labelled, 2 classes)"
    assert f"{Summary(results).compute_areas('margin').mean():.1f}" in repr(Summary(results))
    for value in (
        simulation,
        simulation.steps[-1],
        DATA,
        results,
        results.experiment,
        Summary(results),
    ):
        assert len(repr(value)) < 200 and "array" not in repr(value)


def test_failing_function_does_not_break_the_menus_or_other_functions(tmp_path, monkeypatch):
    (tmp_path / "ann.py").write_text(
        VALID_SOURCE + "def late(at):\n    return 1 / (2 - at.step) + at.points[:, 0]"
    )
    monkeypatch.setenv(STRATEGIES_VARIABLE, str(tmp_path))
    app = AppTest.from_file(APP_DIRECTORY / "dashboard.py", default_timeout=120)
    app.switch_page("pages/Side_by_side.py").query_params["left"] = "late"
    assert app.run().error and not app.selectbox("left").select("margin").run().error
    arguments = ["compare", "iris", "--budget=3", "--seeds=2", "--strategies", str(tmp_path)]
    output = CliRunner().invoke(dtrust, arguments).output
    assert "late was left out" in output and "least_confident" in output
