"""The rules of docs/architecture.md."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass

import pytest
from import_graph import build_import_graph, build_package_graph, find_cycle

from benchmarks.server import ROOT
from dtrust_core import STRATEGIES
from dtrust_core.strategies.uncertainty import Margin
from dtrust_ui.animation.theme import assign_line_styles
from dtrust_ui.comparison import compare_page
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demos.registry import DEMOS
from dtrust_ui.shell.pages import PAGES

SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for pattern in ("dashboard.py", "pages/*", "dtrust_*/**/*")
    for path in ROOT.glob(pattern)
    if path.suffix in (".py", ".js", ".css")
}
IMPORT_GRAPH = build_import_graph(SOURCES)
UI_PACKAGE_GRAPH = build_package_graph(IMPORT_GRAPH, "dtrust_ui")
SHELL_DEPENDENCIES = {"animation", "controls", "paths", "renderers"}


def test_modules_have_no_import_cycle():
    assert "dtrust_ui.shell.session" in IMPORT_GRAPH["dtrust_ui.shell.page_layout"]
    assert find_cycle(IMPORT_GRAPH) == []


def test_ui_packages_have_no_import_cycle():
    assert "shell" in UI_PACKAGE_GRAPH["lessons"]
    assert find_cycle(UI_PACKAGE_GRAPH) == []


@pytest.mark.parametrize("package", ["shell", *sorted(SHELL_DEPENDENCIES)])
def test_shell_and_its_dependencies_import_no_feature(package):
    assert UI_PACKAGE_GRAPH[package] - SHELL_DEPENDENCIES == set()


@pytest.mark.parametrize(
    "statement",
    [
        "import app.feature.view",
        "from app.feature import view",
        "from app.feature import render",
        "lazy from app.feature.view import render",
        "lazy import app.feature.view as view",
        "from ..feature.view import render",
        "def load():\n    from app.feature.view import render",
    ],
)
def test_import_graph_detects_each_form_of_import(statement):
    sources = {
        "app/feature/__init__.py": "from .view import render",
        "app/feature/view.py": "import os\nfrom app.shell import session",
        "app/shell/__init__.py": "",
        "app/shell/session.py": "",
    }
    assert find_cycle(build_import_graph(sources)) == []
    graph = build_import_graph(sources | {"app/shell/session.py": statement})
    assert {"app.feature.view", "app.shell.session"} <= set(find_cycle(graph))
    assert build_package_graph(graph, "app") == {"feature": {"shell"}, "shell": {"feature"}}


def test_dashboard_registers_every_hook_and_defers_matplotlib():
    script = """import sys, dashboard, dtrust_ui.demo_page.demo_view, dtrust_ui.notebook
assert not {"matplotlib", "av", "fontTools"} & sys.modules.keys()
from dtrust_ui.shell.hooks import HOOKS, Hooks
unset = [name for name in Hooks.__slots__ if getattr(HOOKS, name) is getattr(Hooks(), name)]
assert Hooks.__slots__ and not unset, unset"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


START_ROOM = """from importlib import import_module
module = import_module("dtrust_ui.cli.serve")
module.open_room = lambda options: [import_module("sklearn.neighbors")]
module.streamlit = lambda *arguments, **options: None
module.serve(["--room"], standalone_mode=False)"""


@pytest.mark.parametrize("start", ["import dashboard", START_ROOM], ids=["dashboard", "room"])
def test_the_server_limits_openmp_in_every_thread(start):
    script = f"""{start}
import sklearn.neighbors
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info
pools = ThreadPoolExecutor().submit(threadpool_info).result()
assert [pool["num_threads"] for pool in pools if pool["user_api"] == "openmp"] == [1], pools"""
    environment = os.environ | {"OMP_NUM_THREADS": "4"}
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=environment, check=True)


@pytest.mark.parametrize(
    ("pattern", "allowed_prefixes"),
    [
        (r"@jit|(from|import) numba", "dtrust_core/engine/"),
        (r"\bst\.(session_state|query_params)", "dtrust_ui/shell/session.py"),
        (r'testid="st|\.st[A-Z]|streamlit\.runtime', "dtrust_ui/shell/internals/"),
        (r"PopStateEvent", "dtrust_ui/shell/internals/"),
        (r"(from|import) (streamlit|plotly|dtrust_ui)", ("dashboard", "pages/", "dtrust_ui/")),
    ],
)
def test_restricted_code_stays_in_its_package(pattern, allowed_prefixes):
    matching_paths = [path for path, text in SOURCES.items() if re.search(pattern, text)]
    assert matching_paths
    assert [path for path in matching_paths if not path.startswith(allowed_prefixes)] == []


def test_animations_are_built_and_exported_without_streamlit():
    script = """import sys
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demos.game.demo import GAME
from dtrust_ui.renderers.canvas.export import build_standalone_html
from dtrust_ui.static_site import site
from dtrust_ui.demos.registry import DEMOS
for demo in (GAME, *DEMOS.values()):
    build_standalone_html(demo.build(resolve_values(demo.form, {})).packed, "")
sys.exit("streamlit" in sys.modules)"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_every_page_is_registered():
    assert DEMOS.keys() <= {page.name for page in PAGES}
    assert {page.script for page in PAGES} == {
        path for path in SOURCES if path.startswith("pages/")
    }


def test_registered_strategy_reaches_every_page(monkeypatch):
    @dataclass(frozen=True)
    class Newcomer(Margin):
        title = "Newcomer"

    monkeypatch.setitem(STRATEGIES, "newcomer", Newcomer)
    line_styles = assign_line_styles(strategy_class.title for strategy_class in STRATEGIES.values())
    assert len(set(line_styles.values())) == len(STRATEGIES)
    demo = DEMOS["Side by side"]
    assert (
        demo.build(resolve_values(demo.form, {"left": "newcomer"})).animation.panels[0].title
        == "Newcomer"
    )
    settings = resolve_values(compare_page.declare_controls, {"strategies": ["newcomer"]})
    assert (
        "Newcomer"
        in compare_page.build_experiment(
            compare_page.CompareSettings.from_values(settings)
        ).variants
    )
