import os
import subprocess
import sys
from dataclasses import replace
from urllib.error import URLError

import numpy as np
import pandas as pd
import psutil
import pytest
from conftest import suspend_plotly_request
from streamlit.testing.v1 import AppTest
from waits import has_exited, wait_until

from benchmarks.browser import follow_link
from dtrust_core import SVM
from dtrust_core.experiments import Summary, run
from dtrust_core.labelling.job_table import serialise_table
from dtrust_core.labelling.store import JobStore
from dtrust_core.tables import prepare, read_table
from dtrust_ui.comparison import compare_page, presets
from dtrust_ui.comparison.demo_differences import format_demo_differences
from dtrust_ui.comparison.report import format_table
from dtrust_ui.comparison.worker import QueuedExperiment
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demo_page.user_datasets import UserDatasets
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.labelling.hooks import register_labelling_hooks
from dtrust_ui.labelling.job_access import LabellingState
from dtrust_ui.paths import APP_DIRECTORY
from dtrust_ui.shell.hooks import HOOKS
from dtrust_ui.shell.markdown import escape_markdown
from dtrust_ui.shell.session import Session
from dtrust_ui.user_data.file_panel import FILE_SOURCE
from dtrust_ui.user_data.file_plot import project_file
from dtrust_ui.user_data.state import Upload, UserDataState


def run_page(user_data=None, session=None, **query_params):
    app = AppTest.from_file(APP_DIRECTORY / "dashboard.py", default_timeout=120)
    app.switch_page("pages/Compare.py")
    if session is None:
        session = Session()
        session.get_state(UserDatasets).activate("file", user_data)
    app.session_state["session"] = session
    app.query_params.update({key: str(value) for key, value in query_params.items()})
    return app.run()


def build_experiment(**values):
    return compare_page.build_experiment(
        compare_page.CompareSettings.from_values(
            resolve_values(compare_page.declare_controls, values)
        )
    )


def test_default_request_runs_inline_with_every_column():
    page = run_page()
    table = page.table[0].value
    assert "λ₀ is 1 (there 2)" in page.caption[0].value
    assert "length scale is automatic (there 1.2)" in page.caption[0].value
    assert table.shape == (5, 11)
    assert "Random" in set(table["Strategy"])


def test_only_settings_that_differ_from_the_demos_are_listed():
    assert format_demo_differences(["margin"], "iris", SVM()) == ""
    assert format_demo_differences(["margin"], "moons", SVM(length_scale=1.2)) == ""
    assert "η is 1.5 (there 1.2)" in format_demo_differences(["dtrust-plus"], "iris", SVM())
    assert "Cₗ ≥ C is off (there on)" in format_demo_differences(["alhs"], "moons", SVM())


def test_missed_far_cluster_scores_zero_although_the_smaller_class_is_learned():
    experiment = build_experiment(
        data="far-cluster", kernel="linear", strategies=["margin"], queries=10, seeds=1
    )
    table = format_table(Summary(run(experiment))).set_index("Strategy")
    assert table.loc["Margin", ["All clusters", "Worst rare cluster"]].tolist() == ["over 10", "0%"]
    assert "Rarest class" not in table


@pytest.mark.parametrize(
    ("data", "strategy_name"), [("checkerboard", "margin"), ("digits", "quire")]
)
def test_strategies_lose_to_random_where_the_page_says(data, strategy_name):
    summary = Summary(run(build_experiment(data=data, strategies=[strategy_name])))
    assert (
        summary.compute_difference(
            compare_page.get_strategy_options()[strategy_name], "Random"
        ).sign
        == -1
    )


def test_random_overtakes_dtrust_on_digits_as_the_page_says():
    summary = Summary(run(build_experiment(data="digits", strategies=["dtrust"], queries=300)))
    lead = summary.compute_mean_curve("D-TRUST").mean - summary.compute_mean_curve("Random").mean
    assert lead[30] > 0 > lead[300]


def test_request_over_the_limits_shows_its_command():
    app = run_page(data="digits", queries=500, seeds=30, scorer="logistic")
    assert "too large" in app.warning[0].value
    assert app.code[0].value.startswith("dtrust compare digits --strategies dtrust,")
    assert not app.main.button


def test_user_data_keeps_all_features_and_is_isolated_between_users():
    tables = []
    for seed in (0, 1):
        X = np.random.default_rng(seed).normal(size=(60, 7))
        data = UserDataset(
            "mine.csv", X, np.array(["a", "b"] * 30), X[:, :2], "", column_kinds={"a b": "id"}
        )
        app = run_page(data, data="own", queries=10)
        assert any("7 features" in caption.value for caption in app.main.caption)
        assert "FILE --label COLUMN --column 'a b=id' " in app.code[0].value
        tables.append(app.table[0].value["Area"].tolist())
    assert tables[0] != tables[1]


def test_user_data_includes_new_answers_from_the_job_store(tmp_path, monkeypatch):
    monkeypatch.setenv("DTRUST_DATA_DIR", str(tmp_path))
    data = ("x,y,kind\n" + "".join(f"{n / 7},{n % 3},{'ab '[n % 3]}\n" for n in range(60))).encode()
    store, table = JobStore(), read_table(data)
    prepared = prepare(table, "kind")
    job = store.create_job("ann", "f", table_data=serialise_table(table), label_column="kind").id
    user_data = {FILE_SOURCE: project_file("f", prepared)[1]}
    session = Session()
    session.get_state(UserDataState).upload = Upload("f", data, job_id=job)
    session.get_state(UserDatasets).by_source = user_data
    session.get_state(LabellingState).user_token = "ann"
    store.add_answer("ann", job, 2, "c")
    register_labelling_hooks(HOOKS)  # AppTest runs the page without dashboard.py
    app = run_page(session=session, data="own", queries=5)
    assert not app.exception and not app.error
    assert list(user_data[FILE_SOURCE].labels[:4]) == ["a", "b", "c", "a"]


def test_several_data_sets_and_uploaded_files_share_one_table():
    app = run_page(data="iris", more_data="wine", strategies="margin", baseline="margin", queries=5)
    rows = "".join(f"{n / 7},{n % 5},{'ab'[n % 2]}\n" for n in range(40))
    app.file_uploader[0].upload("*a*.csv", f"x,y,kind\n{rows}".encode()).run()
    table = app.table[0].value.set_index("Strategy")
    assert list(table) == ["Iris", "Wine", escape_markdown("*a*.csv"), "Win/tie/loss", "Mean rank"]
    assert table["Win/tie/loss"]["Margin"] == "baseline"
    assert app.code[0].value.startswith(
        "dtrust compare iris wine '*a*.csv' --strategies margin --b"
    )
    app.file_uploader[0].upload("bad.csv", b"x,y\n1.5,2.5\n2.5,3.25\n").run()
    assert "bad" in app.error[0].value and not app.table


def test_only_the_button_downloads_and_offline_is_explained(monkeypatch):
    calls = []

    def raise_offline(**options):
        calls.append(options["data_id"])
        raise URLError("offline")

    monkeypatch.setattr("sklearn.datasets.fetch_openml", raise_offline)
    app = run_page(data="usps")
    assert not calls
    assert "needs the internet" in app.main.button[0].click().run().error[0].value
    assert calls == [41082]


def test_unexpected_exception_is_not_shown_as_an_input_error(monkeypatch):
    monkeypatch.setattr(compare_page, "build_experiment", lambda *_: np.ones(2) + np.ones(3))
    app = run_page()
    assert app.exception
    assert not app.error


def test_a_job_stopped_and_continued_equals_a_plain_run():
    experiment = build_experiment(queries=20, seeds=8)
    job = QueuedExperiment(experiment)
    job.start()
    wait_until(lambda: job.finished_count >= 6)
    job.stop()
    assert job.get_results()[0].seeds
    job.start()
    wait_until(lambda: not job.is_running)
    pd.testing.assert_frame_equal(
        Summary(job.get_results()[0]).build_curves_table(),
        Summary(run(experiment)).build_curves_table(),
    )
    assert job.finished_count == len(job.tasks)


def test_a_worker_that_dies_is_reported_and_replaced():
    experiment, parent_pid = build_experiment(queries=5, seeds=1), os.getpid()
    crashing_experiment = replace(
        experiment,
        source=lambda seed: experiment.data if os.getpid() == parent_pid else os._exit(1),
    )
    jobs = QueuedExperiment(crashing_experiment), QueuedExperiment(experiment)
    for job in jobs:
        job.start()
    wait_until(lambda: not any(job.is_running for job in jobs))
    assert "more time or memory" in jobs[0].error
    assert (jobs[1].error, jobs[1].finished_count) == ("", len(jobs[1].tasks))


@pytest.mark.skipif(not hasattr(os, "nice"), reason="priorities are numbered differently")
def test_the_worker_has_low_priority_and_dies_with_a_killed_server():
    script = (
        "import os; from dtrust_ui.comparison.worker import _get_worker;"
        "print(_get_worker().call(os.getpid, 10), flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as server:
        worker = psutil.Process(int(server.stdout.readline()))
        priority = worker.nice()
        server.kill()
    assert priority >= 19

    wait_until(lambda: has_exited(worker))


def test_long_comparison_renders_partial_results_and_keeps_them_after_stop(open_page):
    page = open_page("Compare?data=Digits&seeds=30&queries=300")
    page.get_by_role("button", name="Run the comparison").click()
    page.locator(".st-key-curves .scatterlayer .js-line").first.wait_for(state="attached")
    page.get_by_role("button", name="Stop").last.click()
    page.get_by_role("button", name="Continue").wait_for()
    suspend_plotly_request(page)
    page.reload()
    page.get_by_role("button", name="Continue").wait_for()
    follow_link(page, "Margins")
    page.wait_for_selector("[data-run]")
    page.go_back()
    with page.expect_download() as download:
        page.get_by_role("button", name="Curves (CSV)").click()
    curves = pd.read_csv(download.value.path())
    assert 1 <= curves.groupby(["name", "seed"]).ngroups < 150
    assert curves.queries.max() == 300


def test_preset_winners_match_their_titles():
    signs = []
    for settings in presets.PRESETS.values():
        experiment = compare_page.build_experiment(
            compare_page.CompareSettings.from_values(
                resolve_values(compare_page.declare_controls, presets.SHARED_VALUES | settings)
            )
        )
        signs.append(Summary(run(experiment)).compute_difference("QUIRE", "Margin").sign)
    assert signs == [1, -1]
