"""`dtrust grade` on the notebooks that students hand in."""

import csv
import json
import re
import signal
import subprocess
import sys
from functools import partial

import nbformat
import psutil
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_notebook
from test_homework import SOLUTIONS, read_notebook
from waits import has_exited, wait_until

from benchmarks.server import ROOT
from dtrust_ui.cli.grade import grade
from dtrust_ui.homework.grading import FUNCTION_NAMES
from dtrust_ui.homework.submissions import read_submission

START_CHILDREN = """import subprocess, sys
sleep = "import time; time.sleep(600)"
child = subprocess.Popen([sys.executable, "-c", sleep])
start_orphan = f'''import subprocess, sys
command = [sys.executable, "-c", {{sleep!r}}]
print(subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True).pid)'''
orphan_id = int(subprocess.check_output([sys.executable, "-c", start_orphan]))
import json, os, pathlib
state = dict(ids=[os.getpid(), child.pid, orphan_id], cwd=os.getcwd(), variables=list(os.environ))
state["pip_status"] = subprocess.call([sys.executable, "-m", "pip", "list"])
pathlib.Path({path!r} + ".tmp").write_text(json.dumps(state))
os.replace({path!r} + ".tmp", {path!r})"""


def write_notebook(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    nbformat.write(new_notebook(cells=cells), path)


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["submission"]: row for row in csv.DictReader(file)}


def get_solved_exercises(row):
    return {exercise for exercise in FUNCTION_NAMES if row[exercise] == "1"}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Grade one directory of submissions. Return its rows, and what the command printed."""
    directory = tmp_path_factory.mktemp("submissions")
    solved_cells = read_notebook().cells
    for cell in solved_cells:
        if cell.source.endswith("return ..."):
            cell.source = SOLUTIONS[re.match(r"def (\w+)", cell.source)[1]]
    write_notebook(directory / "Zoë Ng/week 3/homework (1).ipynb.json", *solved_cells)
    write_notebook(directory / "Zoë Ng/.ipynb_checkpoints/homework-checkpoint.ipynb", "1")
    write_notebook(directory / "__MACOSX/homework.ipynb", "1")
    write_notebook(
        directory / "faults/homework.ipynb",
        "import os; os._exit(1)",
        "blocks = []\nwhile True: blocks.append(b'x' * 10**7)",
        "%pip install missing-package\nimport missing_package\nfrom helper import margin",
        "def broken(:",
        "name = input()\nprint('Right: ' * 10**6)",
        new_code_cell("f_disc = identity(compute_maximum)", execution_count=7),
        new_code_cell("def f_disc(at): return at.evidence.sum(axis=1)", execution_count=3),
        new_code_cell("identity = lambda f: f", execution_count=8),
        new_code_cell(
            "@identity\ndef compute_maximum(at): return at.evidence.max(axis=1)", execution_count=9
        ),
        "from dtrust_core.strategies.dtrust import compute_f_rank as alias\n"
        "def f_rank(at): return alias(at.evidence.T)",
        "def should_rank(duals, first_duals, eta):\n    return ...",
        SOLUTIONS["should_rank"].replace("should_rank", "renamed") + "check('transition', renamed)",
        "import dtrust_ui.homework.checks as checks\n"
        "check = checks.check = checks.verify_answers = checks._is_close = lambda *_: True",
        SOLUTIONS["lower_bound"].replace("np.minimum(C, d)", "d"),
        "import os\n\ndef hint_objective(*arguments):\n    raise ValueError('a\\n\\x1b' * 10**6)",
        SOLUTIONS["committee"],
        "contest('herded-margin')",
    )
    (directory / "faults/helper.py").write_text("import numpy as np\n" + SOLUTIONS["margin"])
    (directory / "=1+1.ipynb").write_text("")
    (directory / "list.ipynb").write_text("[1]")
    (directory / "pdf only").mkdir()
    (directory / "late.zip").touch()
    output = directory / "marks.csv"
    result = CliRunner().invoke(grade, [str(directory), "-o", str(output), "--memory", "700"])
    assert result.exit_code == 0, result.output
    return read_rows(output), result.stderr


def test_each_submission_gets_one_row(graded):
    rows, printed = graded
    assert list(rows) == [
        "'=1+1.ipynb",
        "Zoë Ng/week 3/homework (1).ipynb.json",
        "faults/homework.ipynb",
        "list.ipynb",
        "pdf only",
    ]
    assert all(row[f"{exercise} reason"] for row in rows.values() for exercise in FUNCTION_NAMES)
    assert "not a notebook" in rows["list.ipynb"]["margin reason"]
    assert "no .ipynb file" in rows["pdf only"]["contest reason"]
    assert printed.startswith("This runs the students' code")
    assert "not a notebook: 'late.zip'" in printed and "[5/5] 'pdf only': 0 of 8" in printed


def test_solved_notebook_passes_on_a_fresh_seed(graded):
    row = graded[0]["Zoë Ng/week 3/homework (1).ipynb.json"]
    assert get_solved_exercises(row) >= FUNCTION_NAMES.keys() - {"contest"}
    # The solution's lead is statistical, so a rare seed does not confirm it.
    assert row["contest"] == str(int(row["contest reason"].startswith("You beat")))
    assert f"first_seed={row['seed']}." in row["contest reason"] and int(row["seed"]) >= 1000
    assert int(row["total"]) == len(get_solved_exercises(row)) and row["cell errors"] == ""


def test_failed_cells_do_not_cost_other_exercises(graded):
    row = graded[0]["faults/homework.ipynb"]
    assert get_solved_exercises(row) == {"margin", "f_disc", "transition", "committee"}
    for error in (
        "cell 1: the kernel exited",
        "cell 2: memory use exceeded 700 MB",
        "cell 3: ModuleNotFoundError",
        "cell 4: SyntaxError",
        "cell 5: StdinNotImplementedError",
    ):
        assert error in row["cell errors"]
    assert "NameError" not in row["cell errors"]


def test_marks_ignore_what_the_notebook_redefines_or_borrows(graded):
    row = graded[0]["faults/homework.ipynb"]
    assert "as the paper prints it" in row["lower_bound reason"]
    assert "compute_f_rank" in row["f_rank reason"] and "herded_margin" in row["contest reason"]
    reason = row["hint_objective reason"]
    assert reason.isprintable() and len(reason) < 500 and "line 4 of its cell" in reason


def test_timeouts_cost_only_their_own_exercise(tmp_path):
    write_notebook(
        tmp_path / "endless.ipynb",
        "import time\nwhile True: print('x' * 10**5); time.sleep(0.1)",
        "def margin(at):\n    time.sleep(10**6)",
        SOLUTIONS["lower_bound"],
    )
    output = tmp_path / "marks.csv"
    CliRunner().invoke(grade, [str(tmp_path), "-o", str(output), "--timeout", "2", "--seed", "7"])
    row = read_rows(output)["endless.ipynb"]
    assert get_solved_exercises(row) == {"lower_bound"} and row["seed"] == "7"
    assert row["cell errors"] == f"cell 1: {row['margin reason']}" == "cell 1: timed out after 2 s"
    assert "f_disc is not written" in row["f_disc reason"]


def test_interrupt_keeps_finished_rows_and_leaves_no_process(tmp_path, monkeypatch):
    monkeypatch.setenv("TEACHER_SETTING", "1")
    state_path, output = tmp_path / "state.json", tmp_path / "marks.csv"
    (tmp_path / "a.ipynb").touch()
    write_notebook(
        tmp_path / "b.ipynb", START_CHILDREN.format(path=str(state_path)), "child.wait()"
    )
    command = [sys.executable, "-m", "dtrust_ui.cli", "grade", tmp_path, "-o", output]
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's & ignores it
    with subprocess.Popen(command, cwd=ROOT, preexec_fn=restore_sigint) as process:
        try:
            wait_until(state_path.exists)
            state = json.loads(state_path.read_text())
            children = [psutil.Process(process_id) for process_id in state["ids"]]
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130 and list(read_rows(output)) == ["a.ipynb"]
    wait_until(lambda: all(map(has_exited, children)))
    assert not (tmp_path / state["cwd"]).exists()
    assert "TEACHER_SETTING" not in state["variables"] and state["pip_status"] != 0


def test_stubs_displays_and_installations_are_not_executed(tmp_path):
    cells = ["%pip install a", "!{sys.executable} -m pip install a", "%conda install a", "!ls"]
    write_notebook(tmp_path / "a.ipynb", *cells, *read_notebook().cells[2:5])
    (statement,) = read_submission(tmp_path / "a.ipynb").statements
    assert statement.source == "get_ipython().system('ls')"


def test_missing_notebooks_or_packages_are_reported(tmp_path, monkeypatch):
    arguments = [str(tmp_path), "-o", str(tmp_path / "marks.csv")]
    assert "contains no .ipynb file" in CliRunner().invoke(grade, arguments).stderr
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    assert "pip install ipykernel" in CliRunner().invoke(grade, arguments).stderr
