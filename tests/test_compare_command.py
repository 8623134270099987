import os
import shlex
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import psutil
import pytest
from waits import has_exited, wait_until

from dtrust_core import SVM, experiments
from dtrust_core.experiments import checkpoint, execution
from dtrust_core.scenes import make_scene
from dtrust_ui.cli import compare_runner, main
from dtrust_ui.comparison import compare_page
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.user_data.drawing import Drawing

COMMAND = "dtrust compare plants.csv --label kind --budget 3 --seeds 2 --strategies margin"


@pytest.fixture
def run_dtrust(monkeypatch, capsys, tmp_path):
    """Return a function that runs a command line beside plants.csv and returns its stdout.

    Its `status` is the expected exit status, or a substring of the expected error message.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DTRUST_DATA_DIR", str(tmp_path / "data"))
    kinds = ["fern", "moss"] * 20 + ["cactus", "", ""]
    X = np.random.default_rng(0).normal(size=(43, 2)) + 2 * (np.arange(43) % 2)[:, None]
    pd.DataFrame(X, columns=["x", "y"]).assign(kind=kinds).to_csv("plants.csv", index=False)

    def run_command(command_line, status=0):
        monkeypatch.setattr(sys, "argv", shlex.split(command_line))
        with pytest.raises(SystemExit) as exit_info:
            main()
        stdout, stderr = capsys.readouterr()
        assert exit_info.value.code == (1 if isinstance(status, str) else status)
        assert not isinstance(status, str) or status in stderr
        return stdout

    return run_command


def test_a_file_gives_a_table_a_verdict_and_csv(run_dtrust):
    stdout = run_dtrust("dtrust compare plants.csv --label kind --budget 8 -o t.csv --curves c.csv")
    assert "Rows left out for having no label: 2." in stdout
    assert "Picking the best of 5" in stdout
    table, curves = pd.read_csv("t.csv", index_col="name"), pd.read_csv("c.csv")
    assert len(curves) == 5 * 5 * 9
    assert curves.groupby("name").accuracy.mean().to_dict() == pytest.approx(table.area.to_dict())
    assert f"Margin {table.area['Margin']:.1f}" in stdout


def test_command_shown_on_the_page_reproduces_its_table(run_dtrust):
    values = {"data": "moons", "overlap": 2.0, "majority": 50, "strategies": ["alhs", "quire"]}
    values |= {"queries": 10, "batch": 3, "seeds": 2, "seed": 4, "C": 0.5, "l": 2.0}
    values |= {"scorer": "knn", "target": 80, "fit_intercept": False}
    settings = compare_page.CompareSettings.from_values(
        resolve_values(compare_page.declare_controls, values)
    )
    run_dtrust(f"{compare_page.format_command(settings)} -o table.csv")
    expected = experiments.Summary(
        experiments.run(compare_page.build_experiment(settings)), 80
    ).table
    pd.testing.assert_frame_equal(
        *(table.drop(columns="ms_per_query") for table in (pd.read_csv("table.csv"), expected)),
        check_dtype=False,
    )


@pytest.fixture
def executed_tasks(monkeypatch):
    """Return the list of the tasks that have finished in this process."""
    tasks, run_task = [], experiments.Experiment.run_task

    def record_task(experiment, task):
        outcome = run_task(experiment, task)
        tasks.append(task)
        return outcome

    monkeypatch.setattr(experiments.Experiment, "run_task", record_task)
    return tasks


def test_several_sources_give_one_row_per_data_set_and_strategy(run_dtrust, tmp_path):
    pd.read_csv("plants.csv").rename(columns={"kind": "genus"}).to_csv("a_b.csv", index=False)
    arguments = "a_b.csv moons --label genus --shape overlap=2 --baseline entropy --latex t.tex"
    stdout = run_dtrust(f"{COMMAND} {arguments} -o all.csv --curves c.csv --figure f.svg")
    run_dtrust(f"{COMMAND} --baseline entropy --no-resume -o one.csv")
    table, expected = pd.read_csv("all.csv"), pd.read_csv("one.csv").drop(columns="ms_per_query")
    assert table.dataset.tolist() == ["plants.csv"] * 3 + ["a_b.csv"] * 3 + ["Moons"] * 3
    for start in (0, 3):
        assert table[start : start + 3][expected.columns].reset_index(drop=True).equals(expected)
    assert set(table.name[table.result.isna()]) == {"Entropy"}
    assert pd.read_csv("c.csv").groupby(["dataset", "name", "seed"]).ngroups == 18
    latex = (tmp_path / "t.tex").read_text("utf-8")
    assert "\na\\_b.csv & " in latex
    svg_texts = list(ElementTree.parse("f.svg").getroot().itertext())
    assert {"plants.csv", "a_b.csv", "Moons", "Entropy"} <= set(svg_texts)
    assert np.__version__ in "".join(svg_texts)
    for text in (stdout, latex, (tmp_path / "all.csv").read_text("utf-8")):
        assert all(part in text for part in ("overlap=2", "seeds 0 to 1", np.__version__))


def test_command_shown_for_a_drawing_reproduces_the_page(run_dtrust, tmp_path):
    drawing = Drawing()
    for code, y in enumerate((0, 0.4)):
        drawing = drawing.spray_points(np.array([[-5, y], [5, y]]), 0.8, code)
    (tmp_path / "drawing.csv").write_bytes(drawing.to_csv())
    values = {"data": "own", "more_data": ["iris"], "queries": 10, "seeds": 2}
    settings = compare_page.CompareSettings.from_values(
        resolve_values(compare_page.declare_controls, values)
    )
    run_dtrust(f"{compare_page.format_command(settings, drawing.dataset)} -o table.csv")
    results = experiments.run(compare_page.build_experiment(settings, drawing.dataset))
    expected = experiments.Summary(results).table.area.tolist()
    assert pd.read_csv("table.csv").area[:5].tolist() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reports_the_finished_runs_and_the_command_resumes(
    run_dtrust, executed_tasks, monkeypatch, signal_number
):
    def interrupt_after_four_tasks(experiment, workers, dask, tasks):
        yield from map(experiment.run_task, tasks[:4])
        try:
            signal.raise_signal(signal_number)
        except KeyboardInterrupt as error:
            raise SystemError from error  # as Numba does

    with monkeypatch.context() as patch:
        patch.setattr(compare_runner, "generate_outcomes", interrupt_after_four_tasks)
        assert "Seeds finished: 1 of 2." in run_dtrust(COMMAND, status=128 + signal_number)
    run_dtrust(f"{COMMAND} -o resumed.csv")
    assert len(executed_tasks) == len(set(executed_tasks)) == 6
    run_dtrust(f"{COMMAND} --no-resume -o repeated.csv")
    assert len(executed_tasks) == 12
    pd.testing.assert_frame_equal(
        *(
            pd.read_csv(name).drop(columns="ms_per_query")
            for name in ("resumed.csv", "repeated.csv")
        )
    )


@pytest.mark.parametrize(
    ("arguments", "expected_count"),
    [
        ("--target 80 --baseline margin", 0),
        ("--seeds 3", 3),
        ("--strategies entropy", 2),
        *((option, 4) for option in ("--budget 4", "--batch-size 2", "--scorer knn")),
        *((option, 6) for option in ("-C 1", "--no-offset", "--ignore x", "--first-seed 2")),
    ],
)
def test_only_runs_with_other_inputs_are_repeated(
    run_dtrust, executed_tasks, arguments, expected_count
):
    run_dtrust(COMMAND)
    run_dtrust(f"{COMMAND} {arguments}")
    assert len(executed_tasks) == 6 + expected_count


def test_changed_data_or_versions_and_damaged_files_are_not_reused(
    run_dtrust, executed_tasks, monkeypatch, tmp_path
):
    run_dtrust(COMMAND)
    next((tmp_path / "data/runs").iterdir()).write_text("[[1, 2")
    run_dtrust(COMMAND)
    assert len(executed_tasks) == 7
    Path("plants.csv").write_text(Path("plants.csv").read_text().replace("fern", "moss", 1))
    run_dtrust(COMMAND)
    assert len(executed_tasks) == 13
    monkeypatch.setitem(execution.get_versions(), "numpy", "0")
    run_dtrust(COMMAND)
    assert len(executed_tasks) == 19


@pytest.mark.parametrize("edited_name", ["ours/f.py", "strategy_helper.py", "weight.txt"])
def test_a_function_is_repeated_once_a_file_that_it_uses_changes(
    run_dtrust, executed_tasks, monkeypatch, tmp_path, edited_name
):
    Path("ours").mkdir()
    Path("ours/f.py").write_text(
        "import numpy, strategy_helper\n"
        "def f(at): return at.points[:, 0] * numpy.loadtxt('weight.txt')\n1"
    )
    for name in ("strategy_helper.py", "weight.txt"):
        Path(name).write_text("1")
    monkeypatch.syspath_prepend(tmp_path)
    for _ in range(2):
        run_dtrust(f"{COMMAND} --strategies ours")
    Path(edited_name).write_text(f"{Path(edited_name).read_text()}0")
    run_dtrust(f"{COMMAND} --strategies ours")
    del sys.modules["strategy_helper"]
    assert executed_tasks[8:] == [(0, "f"), (1, "f")]


def test_expired_outcomes_are_deleted_and_an_unwritable_directory_is_no_error(run_dtrust, tmp_path):
    run_dtrust(COMMAND)
    expired_path, *other_paths = checkpoint.get_checkpoint_directory().iterdir()
    os.utime(expired_path, (0, 0))
    checkpoint.delete_expired_outcomes()
    assert set(expired_path.parent.iterdir()) == set(other_paths)
    (tmp_path / "data").rename("moved")
    (tmp_path / "data").touch()
    assert "Margin" in run_dtrust(COMMAND)


def test_a_dead_worker_is_replaced_without_repeating_finished_tasks(tmp_path):
    source, marker_path = experiments.named_source("iris"), tmp_path / "marker"

    def exit_once(seed):
        if seed == 3 and not marker_path.exists():
            marker_path.touch()
            os._exit(1)
        return source(seed)

    experiment = experiments.Experiment(exit_once, experiments.against_random([]), budget=2)
    outcomes = experiments.run(experiment, workers=2).outcomes
    assert marker_path.exists()
    assert sorted(str(each.task) for each in outcomes) == sorted(map(str, experiment.list_tasks()))


def test_repeated_worker_deaths_report_the_finished_runs(run_dtrust, monkeypatch):
    def fail_on_second_seed(experiment, tasks, workers, dask):
        yield from (experiment.run_task(task) for task in tasks if task.seed == 0)
        raise execution.BrokenExecutor

    monkeypatch.setattr(execution, "_submit_tasks", fail_on_second_seed)
    assert "Seeds finished: 1 of 2." in run_dtrust(COMMAND, status="a worker died in 3")


def test_workers_exit_when_their_parent_is_killed():
    script = (
        "import os, joblib; from dtrust_core.experiments.processes import create_parallel;"
        "print(*create_parallel(2, 'list')([joblib.delayed(os.getpid)()]), flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    wait_until(lambda: has_exited(worker))


def test_worker_count_is_limited_by_memory(monkeypatch):
    """Each process peaked at 3.3 GB on 1,000,000 × 6."""
    iris = experiments.named_source("iris")(0)
    data = replace(iris, X=np.broadcast_to(0.0, (10**6, 6)), y=np.broadcast_to(0, 10**6))
    variants = experiments.against_random(["max-herding"])
    experiment = experiments.Experiment(lambda seed: data, variants, budget=60)
    monkeypatch.setattr(execution, "cpu_count", lambda: 8)
    memory, counts = psutil.virtual_memory(), []
    for available in (2e9, 6e9, 13e9, 64e9):
        monkeypatch.setattr(psutil, "virtual_memory", partial(memory._replace, available=available))
        counts.append(execution.choose_worker_count(experiment))
    assert counts == [1, 1, 2, 4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("plants.csv --label kind -o ./plants.csv", "is the input file"),
        ("plants.csv --label kind --curves plants.csv", "is the input file"),
        ("iris -o nowhere/t.csv", "there is no directory"),
        ("iris -o plants.csv/t.csv", "there is no directory"),
        pytest.param(f"iris -o {'t' * 300}.csv", "cannot write", id="name too long"),
        ("iris -o t.xlsx", "must be .csv or .txt, got .xlsx"),
        ("iris --curves t.csv.gz", "got .gz"),
        ("iris -o t.csv --curves t.csv", "a file each"),
        ("plants.csv --label colour", "There is no column"),
        ("missing.csv", "there is no file missing.csv"),
        ("iris --label kind", "are for files"),
        ("iris --strategies margin,best", "unknown strategy 'best'"),
        ("iris -C nan", "C must be a finite number"),
        ("iris --target 150", "at most 100"),
        ("iris --latex t.pdf", "must be .tex, got .pdf"),
        ("iris --figure f.gif", "must be .pdf or .svg or .png, got .gif"),
        ("iris --baseline best", "unknown strategy 'best'"),
        ("iris plants.csv missing.csv", "missing.csv: there is no file"),
        ("iris plants.csv --label colour", "plants.csv: There is no column"),
        ("iris plants.csv --unscaled iris", "--unscaled must be one of the files"),
        ("plants.csv --column y=category --unscaled plants.csv", "unlike column “y”"),
        ("plants.csv ./plants.csv --label kind --ignore z", "no file has the column of 'z'"),
        ("iris --shape overlap=2", "is for scenes"),
        ("moons --shape distance=2", "has no setting 'distance'"),
        ("moons --shape classes=many", "takes a number"),
    ],
)
def test_invalid_arguments_fail_before_the_run(
    run_dtrust, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.setattr(experiments.Experiment, "run_task", pytest.fail)
    original = (tmp_path / "plants.csv").read_bytes()
    run_dtrust(f"dtrust compare {arguments}", status=message)
    assert (tmp_path / "plants.csv").read_bytes() == original


@pytest.mark.parametrize("has_temporary_directory", [True, False])
def test_results_survive_a_failed_write(run_dtrust, tmp_path, monkeypatch, has_temporary_directory):
    def remove_directory_and_run(experiment, workers, dask, tasks):
        (tmp_path / "removed").rmdir()
        yield from map(experiment.run_task, tasks)

    (tmp_path / "removed").mkdir()
    if has_temporary_directory:
        (tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    monkeypatch.setattr(compare_runner, "generate_outcomes", remove_directory_and_run)
    command = "dtrust compare iris --budget 3 --seeds 1 -o removed/t.csv --curves c.csv"
    location = str(tmp_path / "temporary") if has_temporary_directory else "standard output"
    stdout = run_dtrust(command, status=f"The results are in {location}")
    assert "Herded margin" in stdout
    assert len(pd.read_csv("c.csv")) == 5 * 4
    if has_temporary_directory:
        (recovery_copy,) = (tmp_path / "temporary").iterdir()
        assert len(pd.read_csv(recovery_copy)) == 5
        assert recovery_copy.stat().st_mode & 0o077 == 0
    else:
        assert "\r\nHerded margin," in stdout


def test_the_command_imports_nothing_heavy_until_it_runs():
    script = "import sys, dtrust_ui.cli.compare; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_decimal_option_resolves_an_ambiguous_file(run_dtrust, tmp_path):
    rows = [f"{1 + n % 2},{101 + 7 * n}\t{'ab'[n % 2]}" for n in range(20)]
    (tmp_path / "sizes.csv").write_text("\n".join(["size\tkind", *rows]))
    command_line = "dtrust compare sizes.csv --label kind --budget 3 --seeds 1"
    run_dtrust(command_line, "decimal")
    assert "Herded margin" in run_dtrust(f"{command_line} --decimal ,")


def test_no_offset_trains_the_svm_without_an_offset(run_dtrust):
    run_dtrust("dtrust compare figure-1 --budget 6 --seeds 1 --no-offset --curves c.csv")
    run = make_scene().run("margin", SVM(fit_intercept=False), budget=6)
    curve = pd.read_csv("c.csv").query("name == 'Margin'").accuracy
    assert curve.tolist() == pytest.approx(100 * run.accuracy, abs=0.01)
