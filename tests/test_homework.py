"""The homework can be solved, and its checks distinguish the incorrect answers."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from benchmarks.server import ROOT
from dtrust_core import SVM, DTrust
from dtrust_core.bounds import compute_lower_bound
from dtrust_core.engine import loops
from dtrust_core.scenes import make_scene
from dtrust_core.strategies import HerdedMargin, dtrust
from dtrust_core.strategies.base import Criterion, Strategy
from dtrust_core.strategies.committee import compute_vote_entropy
from dtrust_core.strategies.uncertainty import compute_margin_score, compute_un_pair
from dtrust_ui.homework import IncorrectAnswerError, check, contest
from dtrust_ui.homework.checks import TASKS, collect_answers, verify_answers
from dtrust_ui.homework.contest import build_contest_cases, compute_queries, verify_queries
from dtrust_ui.homework.incorrect_answers import compute_votes

ANSWERS = (ROOT / "teacher/answers.md").read_text("utf-8")
SOLUTIONS = {
    name: block for block, name in re.findall(r"```python\n(def (\w+).*?)```", ANSWERS, re.S)
}
FUNCTION_NAMES = {name: task.function_name for name, task in TASKS.items()}


def read_notebook():
    return nbformat.read(ROOT / "homework/homework.ipynb", 4)


def execute_solutions(name="", original="", replacement=""):
    """Return the solutions' namespace, with `original` replaced in the function `name`."""
    namespace = {"np": np}
    for function_name, source in SOLUTIONS.items():
        assert function_name != name or original in source
        exec(source.replace(original, replacement) if function_name == name else source, namespace)
    return namespace


def test_the_solved_notebook_runs():
    notebook = read_notebook()
    stub_cells = [cell for cell in notebook.cells if cell.source.endswith("return ...")]
    assert len(stub_cells) == len(SOLUTIONS) and not any(
        cell.get("outputs") for cell in notebook.cells
    )
    for cell in stub_cells:
        cell.source = SOLUTIONS[re.match(r"def (\w+)", cell.source)[1]]
    notebook.cells[1].source = (
        f"import sys, {contest.__module__}\nsys.modules[{contest.__module__!r}].SEED_COUNT = 2\n"
        + notebook.cells[1].source
    )
    NotebookClient(notebook, timeout=300).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert printed.count("Right: ") == 7 and "first_seed=" in printed and "Warning" not in printed
    distances = re.findall(r"centre is (\S+) from", printed)
    assert "its distance falls from {} to {},".format(*distances) in ANSWERS
    animations = [
        function_name["data"]["text/html"]
        for function_name in outputs
        if "Animation(" in str(function_name.get("data"))
    ]
    assert len(animations) == 8 and not any("plotly" in html.lower() for html in animations)


@pytest.mark.parametrize("task", FUNCTION_NAMES)
def test_stub_function_is_rejected(task):
    with pytest.raises(IncorrectAnswerError, match="nothing yet"):
        check(task, lambda *_: ...)


@pytest.mark.parametrize(
    ("task", "original", "replacement", "message"),
    [
        ("margin", "-(ordered", "(ordered", "change the sign"),
        ("margin", "[:, -1] - ordered[:, -2]", "[:, 1] - ordered[:, 0]", "two smallest"),
        ("margin", "[:, -2]", "[:, 0]", "not the second largest"),
        ("margin", "axis=1", "axis=0", r"at.decision is \[.*\], yours gives"),
        ("f_disc", "max", "sum", "added up"),
        ("f_disc", "evidence", "decision", "uses at.evidence"),
        ("f_disc", "axis=1", "axis=0", r"shape \(2,\).*axis=1"),
        ("f_disc", "at.evidence", "at.evidense", "AttributeError.*line 2"),
        ("f_rank", "2 * ", "", "half"),
        ("f_rank", "np.delete(at.evidence, t, axis=1)", "at.evidence", "m = t"),
        ("f_rank", "own * ratio", "ratio", "multiplied by D_t"),
        ("f_rank", "np.zeros_like(top)", "np.full_like(top, np.nan)", "0/0 must count as 0"),
        ("f_rank", "t, axis=1).T", "t, axis=1).T[:1]", "right with fewer classes, but not with 3"),
        ("transition", "() > eta", "() < eta", "wrong way round"),
        ("transition", "() > eta", "() >= eta", "equal is not enough"),
        ("transition", "duals > 0]", "duals >= 0]", "include the duals that are 0"),
        ("transition", "mean", "sum", "sums"),
        ("transition", "eta * ", "eta + ", "it should give"),
        ("transition", "duals[duals > 0].mean() >", "duals >", "one True or False"),
        ("lower_bound", "np.minimum(C, d)", "d", "as the paper prints it"),
        ("lower_bound", "np.maximum(0, 1 - t * y)", "1 - t * y", "negative outside"),
        ("lower_bound", "/ 2", "", r"with y = .*, t = .* and C = 10, yours gives"),
        ("lower_bound", "beta * d - beta**2 / 2", "d.sum()", r"must return shape \(50,\)"),
        ("hint_objective", "w @ w / 2", "w @ w", "½ before"),
        ("hint_objective", "np.abs", "", "both sides"),
        ("hint_objective", "C_h * ", "", r"with w = \[.*epsilon = .*, yours gives"),
        ("hint_objective", "hint_slack.sum()", "hint_slack", "must return one number"),
        ("hint_objective", "return w", "return 'loss', w", "type tuple"),
        ("committee", "np.log(", "np.log2(", "in bits"),
        ("committee", "at.train_on_labels(row)", "at", "always agree"),
        ("committee", "np.where(shares > 0, shares, 1)", "shares", r"vote for .*yours gives nan"),
    ],
)
def test_incorrect_answer_gets_specific_feedback(task, original, replacement, message):
    with pytest.raises(IncorrectAnswerError, match=message):
        check(
            task,
            execute_solutions(FUNCTION_NAMES[task], original, replacement)[FUNCTION_NAMES[task]],
        )


@pytest.mark.parametrize("seed", [0, 123_456_789])
@pytest.mark.parametrize("name", TASKS)
def test_each_known_incorrect_answer_gets_its_own_feedback(name, seed):
    task = TASKS[name]
    cases, solution = task.build_cases(seed), execute_solutions()[task.function_name]
    answers = collect_answers(task.compute_answer, solution, cases)
    assert verify_answers(task, cases, answers).startswith("Right")
    for feedback, formula in task.incorrect_formulas.items():
        with pytest.raises(IncorrectAnswerError, match=re.escape(feedback)):
            verify_answers(task, cases, [formula(*case) for case in cases])


def call_in_thread(at):
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(compute_margin_score, at.decision.T).result()


@pytest.mark.parametrize(
    ("task", "function"),
    [
        *((name, task.solution) for name, task in TASKS.items()),
        ("margin", lambda at, alias=compute_un_pair: -alias(at.decision.T)),
        ("margin", call_in_thread),
        ("margin", lambda at: -np.subtract(*loops.find_top_two(at.decision.T.copy())[:2])),
        ("f_disc", lambda at: np.apply_along_axis(dtrust.compute_f_disc, 1, at.evidence)),
        ("f_rank", lambda at: eval("dtrust.compute_f_rank")(at.evidence.T)),
        ("f_rank", lambda at: partial(loops.compute_f_rank, at.evidence.T.copy())()),
        ("lower_bound", lambda y, t, C: compute_lower_bound(t * y, 1, C)),
        ("committee", lambda at, rows: compute_vote_entropy(compute_votes(at, rows))),
    ],
)
def test_call_of_the_library_solution_is_rejected(task, function):
    with pytest.raises(IncorrectAnswerError, match="calls the library's own"):
        check(task, function)


def test_function_that_mutates_its_arguments_is_accepted(capsys):
    def compute_margin_in_place(at):
        at.decision.sort(axis=1)
        at.decision[:, -2] -= at.decision[:, -1]
        return at.decision[:, -2]

    check("margin", compute_margin_in_place)
    assert capsys.readouterr().out.startswith("Right")


class DelegatingStrategy(Strategy):
    def criterion(self, pool, model, previous):
        return HerdedMargin().criterion(pool, model, previous)


class OriginalStrategy(Strategy, Criterion):
    def criterion(self, pool, model, previous):
        self.model = model
        return self

    def score(self, view):
        return -view.decision(self.model).max(axis=0)


@pytest.mark.parametrize(
    ("strategy", "is_original"),
    [
        ("herded-margin", False),
        (DTrust(), False),
        (type("Subclass", (HerdedMargin,), {})(), False),
        (DelegatingStrategy(), False),
        (
            lambda at: at.points[:, 0] if at.step < 50 else compute_margin_score(at.decision.T),
            False,
        ),
        (lambda at: -at.train_with_label(0, 0).pool.similarity.max(axis=1), True),
        (OriginalStrategy(), True),
    ],
)
def test_only_original_work_can_win_the_contest(strategy, is_original, capsys, monkeypatch):
    monkeypatch.setattr(sys.modules[contest.__module__], "SEED_COUNT", 2)
    assert len(contest(strategy, 5000).seeds) == 2
    assert capsys.readouterr().out.startswith("Not your own work") != is_original


def test_the_contest_can_be_won_and_lost_and_draws_new_seeds(capsys, monkeypatch):
    namespace = execute_solutions()
    monkeypatch.setattr(sys.modules[contest.__module__], "SEED_COUNT", 12)
    contest(namespace["mine"], 5000), contest(namespace["f_rank"], 5000)
    won, lost = capsys.readouterr().out.splitlines()
    assert won.startswith("You beat D-TRUST") and lost.startswith("D-TRUST wins")
    queries = collect_answers(compute_queries, namespace["mine"], build_contest_cases(5000))
    assert verify_queries(5000, queries) == (True, won)
    monkeypatch.setattr(sys.modules[contest.__module__], "SEED_COUNT", 2)
    assert contest("random").seeds != contest("random").seeds


def test_teachers_answers_match_the_simulations():
    namespace, data = execute_solutions(), make_scene()

    def run_strategy(strategy, data=data):
        return data.run(strategy, SVM(length_scale=1.2), 60)

    def my_dtrust(at):
        is_ranking.append(namespace["should_rank"](at.duals, at.first_duals, 1.5))
        return (
            namespace["f_rank"](at)
            if is_ranking[-1]
            else 2 * namespace["margin"](at) - namespace["f_disc"](at)
        )

    margin_queries = run_strategy(namespace["margin"]).queries
    assert f"{data.count_queries_to_clusters(margin_queries)} queries. Until" in ANSWERS
    discovered = run_strategy(lambda at: -namespace["f_disc"](at)).queries
    assert f"clusters in {data.count_queries_to_clusters(discovered)} queries" in ANSWERS
    assert set(data.clusters[run_strategy(namespace["f_rank"]).queries]).isdisjoint(
        data.rare_clusters
    )
    is_ranking = []
    run_strategy(my_dtrust)
    assert f"At step {is_ranking.index(True)}," in ANSWERS

    def compute_sure_gain(at):
        return np.minimum(*(namespace["lower_bound"](at.decision[:, 1], t, 10) for t in (1, -1)))

    two_classes, no_offset = make_scene(classes=2), SVM(length_scale=1.2, fit_intercept=False)
    np.testing.assert_array_equal(
        *(two_classes.run(each, no_offset, 20).queries for each in ("margin", compute_sure_gain))
    )
    checkerboard = make_scene("checkerboard")
    assert (
        run_strategy(namespace["mine"], checkerboard).accuracy.mean()
        < run_strategy("random", checkerboard).accuracy.mean()
    )
