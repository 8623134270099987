"""The public surface of release 0.2.0 still works.

The files in tests/released/ were recorded from that release. Never edit them to follow a rename.
"""

import json
import shlex
from pathlib import Path
from urllib.parse import parse_qs

import pandas as pd
import pytest

from dtrust_ui.cli import dtrust
from dtrust_ui.comparison import compare_page, sweep
from dtrust_ui.controls.url import parse_query_params
from dtrust_ui.demos.common.base import ALL_STEPS
from dtrust_ui.demos.game.demo import GAME
from dtrust_ui.demos.registry import DEMOS
from dtrust_ui.lessons.loader import find_lesson_errors
from dtrust_ui.shell.pages import PAGES

RELEASED = Path(__file__).parent / "released"
URLS, DEMO_OUTPUTS, INTERFACE = (
    json.loads((RELEASED / f"{name}.json").read_text("utf-8"))
    for name in ("urls", "demos", "interface")
)
DEMO_BY_PATH = {page.path: DEMOS[page.name] for page in PAGES if page.name in DEMOS} | {
    "Beat_the_sampler": GAME
}
FORM_BY_PATH = {path: demo.form for path, demo in DEMO_BY_PATH.items()} | {
    "Compare": compare_page.declare_controls,
    "Parameters": sweep.declare_controls,
}


def parse_url(path, query_string):
    """Return the value of each control of the page at `path`, by control key."""
    return parse_query_params(parse_qs(query_string, keep_blank_values=True), FORM_BY_PATH[path])


def build_demo(path, query_string):
    return DEMO_BY_PATH[path].build(parse_url(path, query_string), ALL_STEPS)


def read_headings(path):
    return list(pd.read_csv(path))


@pytest.mark.parametrize("path", sorted(RELEASED.glob("programs/*.txt")), ids=lambda p: p.stem)
def test_program_runs(path, tmp_path, monkeypatch):
    """A program fails by raising: on a missing name, or on one of its own assertions."""
    monkeypatch.chdir(tmp_path)
    exec(compile(path.read_text("utf-8"), path.name, "exec"), {"__name__": __name__})


@pytest.mark.parametrize("path", sorted(RELEASED.rglob("*.toml")), ids=lambda path: path.stem)
def test_lesson_file_is_valid(path):
    assert list(find_lesson_errors(path)) == []


@pytest.mark.parametrize("path", DEMO_OUTPUTS)
def test_demo_keeps_its_metrics_and_csv_headings(path):
    expected = DEMO_OUTPUTS[path]
    result = build_demo(path, expected["query"])
    assert set(result.metrics) >= set(expected["metrics"])
    assert list(result.table) == expected["headings"]


@pytest.mark.parametrize("path", URLS)
def test_urls_select_the_same_values(path):
    for query_string, expected in URLS[path].items():
        values = parse_url(path, query_string)
        assert {key: values[key] for key in expected} == expected, query_string


def test_page_paths_exist():
    assert {page.path for page in PAGES} >= set(INTERFACE["page_paths"])


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_command_keeps_its_flags(command):
    flags = {flag for parameter in dtrust.commands[command].params for flag in parameter.opts}
    assert flags >= set(INTERFACE["flags"][command])


def test_commands_keep_their_csv_headings(tmp_path, monkeypatch):
    """The downloads of the Compare and Parameters pages are the tables of `dtrust compare`."""
    monkeypatch.chdir(tmp_path)
    Path("labelled.csv").write_text("height,species\n1.5,oak\n2.5,oak\n8.5,birch\n9.25,birch\n")
    Path("new.csv").write_text("height\n2.0\n9.0\n")
    for command_line in (
        "compare iris --budget 3 --seeds 2 --strategies margin -o table.csv --curves curves.csv",
        "predict new.csv --from labelled.csv --label species -o predictions.csv",
    ):
        dtrust(shlex.split(command_line), standalone_mode=False)
    assert {name: read_headings(name) for name in INTERFACE["headings"]} == INTERFACE["headings"]
