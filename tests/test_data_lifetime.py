"""No cache keeps a user's data once their session has ended."""

import gc
import sys
import weakref
from functools import partial

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest
from waits import wait_until

from benchmarks.browser import wait_for_player
from benchmarks.server import start_dashboard
from dtrust_core.simulation import Dataset
from dtrust_ui.controls.declarations import USER_DATA, resolve_with_errors
from dtrust_ui.demo_page.animation_provider import get_demo_result
from dtrust_ui.demo_page.user_datasets import UserDatasets
from dtrust_ui.demos.common import runs
from dtrust_ui.demos.common.base import ALL_STEPS, BuildOptions, DemoResult
from dtrust_ui.demos.common.settings import RunSettings
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.demos.registry import DEMOS
from dtrust_ui.paths import APP_DIRECTORY
from dtrust_ui.shell.pages import PAGES
from dtrust_ui.shell.session import Session

DEMO_PAGES = [page for page in PAGES if page.name in DEMOS and page.accepts_user_data]
CLASS_NAMES = ("private a", "private b")


def build_user_dataset():
    X = np.random.default_rng(0).normal(size=(40, 3))
    return UserDataset("mine.csv", X, np.array(CLASS_NAMES * 20), X[:, :2], "")


def build_settings(demo, user_data, **values):
    return resolve_with_errors(partial(demo.form, user_data=user_data), {"budget": 5, **values})[0]


def list_user_datasets():
    return [
        weakref.ref(item)
        for item in gc.get_objects()
        if issubclass(type(item), Dataset) and tuple(item.class_names) == CLASS_NAMES
    ]


def assert_freed(references):
    gc.collect()
    assert references
    assert [type(reference()) for reference in references if reference() is not None] == []


@pytest.mark.parametrize("page", DEMO_PAGES, ids=lambda page: page.name)
@pytest.mark.parametrize("space", ["plane", "full"])
@pytest.mark.parametrize(
    "build_options", [ALL_STEPS, BuildOptions(step=1)], ids=["animation", "preview"]
)
def test_results_are_cached_only_as_long_as_their_data(page, space, build_options):
    user_data = build_user_dataset()
    settings = build_settings(DEMOS[page.name], user_data, data=USER_DATA, space=space)
    assert settings["data"] == USER_DATA
    result = get_demo_result(DEMOS[page.name], settings, build_options, user_data)
    assert (
        isinstance(result, DemoResult)
        and get_demo_result(DEMOS[page.name], settings, build_options, user_data) is result
    )
    if "batch" in settings:
        runs.compute_mean_accuracy("margin", RunSettings.from_values(settings), user_data, 2)
    get_demo_result(
        DEMOS[page.name], build_settings(DEMOS[page.name], user_data), build_options, user_data
    )  # on public data
    references = [weakref.ref(user_data), weakref.ref(result), *list_user_datasets()]
    del user_data, settings, result
    assert_freed(references)


def test_a_small_comparison_is_freed_with_its_session():
    app = AppTest.from_file(APP_DIRECTORY / "dashboard.py", default_timeout=120)
    app.switch_page("pages/Compare.py")
    app.session_state["session"] = Session()
    app.session_state["session"].get_state(UserDatasets).activate("file", build_user_dataset())
    app.query_params.update(data="Your data", seeds="2", queries="10", strategies="margin")
    assert app.run().table
    references = list_user_datasets()
    del app
    assert_freed(references)


# Runs the dashboard, and logs the creation and finalization of the objects that hold user data.
TRACKED_SERVER = """
import os, weakref
from streamlit.runtime.uploaded_file_manager import UploadedFile
from dtrust_core.tables import Table
from dtrust_ui.cli import main
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.shell import page_layout, warmup

def track(cls):
    def init(self, *args, original=cls.__init__, **kwargs):
        original(self, *args, **kwargs)
        os.write(1, f"created:{cls.__name__} ".encode())
        weakref.finalize(self, os.write, 1, f"freed:{cls.__name__} ".encode())
    cls.__init__ = init

for cls in (UserDataset, Table, UploadedFile):
    track(cls)
page_layout.start_warmup_thread = warmup.gc.freeze  # its last step, while a session is open
main()
"""


def test_the_server_frees_a_closed_tabs_data_while_idle(open_page, tmp_path):
    log_path = tmp_path / "stdout"
    command = [sys.executable, "-c", TRACKED_SERVER, "--server.disconnectedSessionTTL=1"]
    rows = "".join(f"{index % 7},{index / 9:.2f},{'ab'[index % 2]}\n" for index in range(40))
    file = {"name": "mine.csv", "mimeType": "text/csv", "buffer": f"x,y,label\n{rows}".encode()}
    with log_path.open("w") as output, start_dashboard(command, output=output) as server:
        page = open_page("Your_data", server.url)
        page.set_input_files("input[type=file]", file)
        page.get_by_role("button", name="D-TRUST", exact=True).click()
        page.wait_for_url("**/D-TRUST*")
        wait_for_player(page)
        assert "created:UserDataset" in log_path.read_text()
        page.close()

        def is_all_freed():
            log = log_path.read_text()
            return log.count("created:") == log.count("freed:")

        wait_until(is_all_freed)
