"""The wheel, and the `dtrust` command that it installs."""

import os
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version

import psutil

from benchmarks.browser import wait_for_player
from benchmarks.server import DTRUST_COMMAND, ROOT, start_dashboard

NUMBA_CACHE_PATH = "dtrust_core/engine/__pycache__"


def test_wheel_runs_the_dashboard_from_any_directory(open_page, tmp_path, monkeypatch):
    build_command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build_command, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    entry_points = next(tmp_path.glob("site/*.dist-info/entry_points.txt")).read_text()
    assert "dtrust = dtrust_ui.cli:main" in entry_points
    assert not list(tmp_path.glob("site/**/answers.md"))

    # Numba keys its cache by the source's content, so this saves the server a compilation.
    if (ROOT / NUMBA_CACHE_PATH).is_dir():
        shutil.copytree(ROOT / NUMBA_CACHE_PATH, tmp_path / "site" / NUMBA_CACHE_PATH)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    with start_dashboard([sys.executable, "-m", "dtrust_ui.cli"], tmp_path) as server:
        page = open_page("Lessons?lesson=1-why-choose", server.url)
        wait_for_player(page)
        assert page.evaluate("""document.fonts.load('1em "D-TRUST Math"').then(String)""")
        page.close()
        sockets = psutil.Process(server.process.pid).net_connections()
        assert {connection.laddr.ip for connection in sockets if connection.status == "LISTEN"} <= {
            "127.0.0.1",
            "::1",
        }


SIMULATION_SCRIPT = """
from dtrust_core import STRATEGIES, DTrust
from dtrust_core.scenes import make_scene
for strategy in (DTrust(eta=0.1), *STRATEGIES):
    print(make_scene(majority=10, minority=5).run(strategy, budget=2).accuracy.round(3))
"""


def test_engine_gives_the_same_result_without_jit():
    def capture_output(**variables):
        command, env = [sys.executable, "-c", SIMULATION_SCRIPT], os.environ | variables
        return subprocess.run(command, env=env, cwd=ROOT, check=True, capture_output=True).stdout

    assert capture_output(NUMBA_DISABLE_JIT="1") == capture_output()


def test_read_only_installation_runs(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "dtrust_core", tmp_path / "dtrust_core", ignore=ignore)
    # A file where a directory is expected blocks even the superuser, unlike permissions.
    for blocked_path in (NUMBA_CACHE_PATH, "home"):
        (tmp_path / blocked_path).touch()
    home_variables = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(tmp_path / "home")
    )
    script = """import numpy as np
from dtrust_core.engine.loops import find_best_index
assert find_best_index(np.array([0.0, 2.0, 1.0]), np.ones(3, bool), np.zeros(3)) == 1"""
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | home_variables, cwd=tmp_path, check=True
    )


def test_version_option_prints_the_installed_version():
    output = subprocess.check_output([*DTRUST_COMMAND, "--version"], cwd=ROOT, text=True)
    assert output == f"dtrust, version {version('dtrust-lab')}\n"


def test_cli_import_does_not_load_numpy():
    script = "import sys, dtrust_ui.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0
