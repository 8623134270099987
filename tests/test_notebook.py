"""`show`, for any run and in a real JupyterLab."""

import json
import os
import re
import socket
import subprocess
import sys
import zlib
from contextlib import contextmanager

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.manifold import TSNE

from benchmarks.browser import PLAYER_SELECTOR
from benchmarks.client import split_payload
from benchmarks.server import ROOT, wait_for_port
from dtrust_core import InputError, simulate
from dtrust_core.datasets import load_bundled
from dtrust_core.experiments import Experiment, Summary, against_random, named_source, run
from dtrust_core.scenes import make_scene
from dtrust_ui import notebook, show
from dtrust_ui.demos.common.caches import LruCaches
from dtrust_ui.demos.common.layer_builder import LayerBuilder

DATA = make_scene(majority=40, minority=10)
X, Y = DATA.X, np.array(["<b>", "elm", "oak"])[DATA.y]
CELLS = [
    "from dtrust_core.scenes import make_scene\nfrom dtrust_ui import show\ndata = make_scene()",
    "show(data.run('dtrust', budget=12))",
    "show(data.run('margin', budget=8), data.run(lambda at: at.points[:, 0], budget=8))",
]


def decode_animation(animation):
    return split_payload(zlib.decompress(animation.payload))[0]["animations"][0]


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"X": sparse.csr_array(X)},
        {"X": X[:, :1]},
        {"X": load_wine().data, "y": load_wine().target, "strategy": "alhs"},
        {"test": []},
        {"initial": []},
        {"initial": [0], "strategy": "dtrust"},
        {"budget": 0},
        {"budget": 500, "batch_size": 40},
    ],
    ids=lambda arguments: "-".join(arguments),
)
def test_any_run_has_escaped_captions_without_nan(arguments):
    recorded_run = simulate(**{"X": X, "y": Y, "budget": 6, **arguments})
    animation = decode_animation(show(recorded_run))
    assert len(animation["captions"]) == len(recorded_run.steps) - (not len(recorded_run.initial))
    text = json.dumps([animation["captions"], animation["substep_captions"]])
    assert "nan" not in text and "class <b>" not in text


def test_class_colour_is_correct_while_other_classes_are_unlabelled():
    recorded_run = simulate(X, Y, initial=[np.flatnonzero(Y == "oak")[0]], budget=3)
    heatmap = LayerBuilder(recorded_run.data, recorded_run).build_class_heatmap()
    assert {heatmap.class_names[int(code) * 3 // 256] for code in heatmap.codes[0]} == {"oak"}


def test_runs_are_aligned_by_query_count():
    animation = decode_animation(
        show(simulate(X, Y, budget=3), simulate(X, Y, budget=6, batch_size=2))
    )
    assert animation["step_labels"] == [
        "0 queries",
        "1 query",
        *(f"{n} queries" for n in (2, 3, 4, 6)),
    ]
    assert "The budget is spent. 3 queries" in animation["captions"][4]


def test_invalid_arguments_raise_input_error():
    with pytest.raises(InputError, match="different data"):
        show(simulate(X, Y, budget=1), simulate(-X, Y, budget=1))
    with pytest.raises(InputError, match="not Dataset"):
        show(DATA)


def test_a_figure_or_a_demo_is_shown_by_name():
    animation = decode_animation(show("kernel_bump", length_scale=np.int64(2), x=2))
    assert f"{np.exp(-0.5):.2f}" in animation["captions"][0]
    assert show("D-TRUST", budget=3, lambda_=1).step_count == 3


@pytest.mark.parametrize(
    ("first", "settings", "message"),
    [
        ("bump", {}, "no figure 'bump': choose from .*kernel_bump"),
        ("kernel_bump", {"length_scale": 0}, "'length_scale' cannot be 0"),
        ("kernel_bump", {"width": 1}, "no setting 'width'"),
        (DATA, {"C": 1}, "takes settings, got C"),
    ],
)
def test_invalid_names_and_settings_raise_input_error(first, settings, message):
    with pytest.raises(InputError, match=message):
        show(first, **settings)


def test_the_default_dtrust_run_saves_in_under_one_megabyte(tmp_path):
    show("D-TRUST").save(tmp_path / "run.html")
    assert (tmp_path / "run.html").stat().st_size < 1_000_000


def test_summary_gives_a_learning_curve_figure(tmp_path, monkeypatch):
    experiment = Experiment(named_source("iris"), against_random(["margin"]), budget=3, seeds=2)
    summary = Summary(run(experiment))
    curves = {trace.name: list(trace.y) for trace in show(summary).data if trace.mode == "lines"}
    assert curves == {
        name: list(summary.compute_mean_curve(name).mean) for name in ("Margin", "Random")
    }
    show(summary).write_html(tmp_path / "curves.html", include_plotlyjs=False)
    assert '"name":"Margin"' in (tmp_path / "curves.html").read_text("utf-8")
    outputs = []
    monkeypatch.setattr("IPython.display.display", lambda data, raw: outputs.append(data))
    monkeypatch.setattr("IPython.display.display_html", lambda data, raw: None)
    show(summary)._ipython_display_()
    assert "Plotly.newPlot" in outputs[0]["text/html"]  # the type that nbconvert keeps


def test_show_does_not_import_streamlit():
    program = "import sys; from dtrust_ui import show; sys.exit('streamlit' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)


def test_saved_animation_plays_offline(open_page, tmp_path):
    show(simulate(X, Y, budget=4)).save(tmp_path / "animation.html")
    page = open_page("animation.html", tmp_path.as_uri(), offline=True)
    expect(page.locator(".dt-chart .dt-stage")).to_have_accessible_name(re.compile(r"\d%$"))
    page.keyboard.press("End")
    expect(page.locator(PLAYER_SELECTOR)).to_have_attribute("data-step", "4")
    expect(page.locator(".dt-legend")).to_contain_text("<b>")


@contextmanager
def start_jupyterlab(directory):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", f"--port={port}"]
    command += ["--ip=127.0.0.1", "--IdentityProvider.token=test", "--expose-app-in-browser"]
    command += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    directory_variables = {
        f"JUPYTER_{kind}_DIR": str(directory / kind) for kind in ("CONFIG", "DATA", "RUNTIME")
    }
    with subprocess.Popen(command, cwd=directory, env=os.environ | directory_variables) as process:
        try:
            wait_for_port(port, process)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def test_animations_play_in_jupyterlab(open_page, tmp_path):
    path, notebook = tmp_path / "animations.ipynb", nbformat.v4.new_notebook()
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    notebook.cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    nbformat.write(notebook, path)
    with start_jupyterlab(tmp_path) as url:
        page = open_page(
            "lab/tree/animations.ipynb?token=test", url, viewport={"width": 1366, "height": 2000}
        )
        expect(page.get_by_text("| Idle")).to_be_visible(timeout=60_000)
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        frame = page.frame_locator(".jp-OutputArea iframe").nth(1)
        expect(frame.locator(".dt-chart")).to_have_count(2, timeout=60_000)
        frame.locator(".dt-stage").first.click()
        page.keyboard.press("Space")
        expect(frame.locator(PLAYER_SELECTOR)).to_have_attribute("data-step", "8")


@pytest.fixture
def embedded_row_counts(monkeypatch, tmp_path):
    """Return the row count of each t-SNE fit, with empty caches."""
    row_counts, fit_transform = [], TSNE.fit_transform

    def record_fit(tsne, Z):
        row_counts.append(len(Z))
        return fit_transform(tsne, Z)

    monkeypatch.setenv("DTRUST_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(notebook, "_caches", LruCaches())
    monkeypatch.setattr(TSNE, "fit_transform", record_fit)
    return row_counts


def test_runs_on_equal_data_share_a_map_that_is_not_stored(embedded_row_counts, tmp_path):
    X, y = np.random.default_rng(0).normal(size=(40, 4)), np.arange(40) % 2
    for features in (X, X.copy(), X[:30]):
        show(simulate(features, y[: len(features)], "margin", budget=2))
    assert embedded_row_counts == [40, 30]
    assert not list(tmp_path.iterdir())


def test_a_bundled_map_is_stored_and_a_damaged_one_replaced(embedded_row_counts, tmp_path):
    def show_in_new_process():
        notebook._caches = LruCaches()
        return show(load_bundled("iris").run("margin", budget=2)).payload

    payloads = {show_in_new_process(), show_in_new_process()}
    assert embedded_row_counts == [150]
    [path] = (tmp_path / "maps").iterdir()
    path.write_bytes(path.read_bytes()[:200])
    assert payloads == {show_in_new_process()}
    assert embedded_row_counts == [150, 150]
