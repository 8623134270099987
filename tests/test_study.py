"""Statistics over several data sets, and their LaTeX."""

import numpy as np
import pytest
from scipy import stats

from dtrust_core import InputError
from dtrust_core.experiments import (
    Experiment,
    Results,
    Study,
    Summary,
    against_random,
    named_source,
)
from dtrust_core.experiments.experiment import Task, Trial
from dtrust_core.experiments.scoring import Scores
from dtrust_core.experiments.study import adjust_p_values
from dtrust_ui.comparison.study_report import escape_latex, format_latex_table

NOISE = np.array([0.0, 1.0, -1.0, 2.0, -2.0])
AREAS = [  # Random, Margin and Entropy, by seed
    [70 + NOISE, 80 + 2 * NOISE, 72.3 + 2 * NOISE],
    [70 + NOISE, 70 + NOISE, 60 + 1.5 * NOISE],
]


def build_summary(areas, baseline=None):
    variants = against_random(["margin", "entropy"][: len(areas) - 1])
    experiment = Experiment(named_source("iris"), variants, budget=1, seeds=len(areas[0]))
    trials = [
        Trial(Task(seed, name), np.arange(4), np.arange(2), Scores(*np.full((3, 2), area)), None, 1)
        for name, by_seed in zip(variants, areas, strict=True)
        for seed, area in enumerate(np.divide(by_seed, 100))
    ]
    return Summary(Results(experiment, trials), baseline=baseline)


def test_holm_correction_equals_a_hand_computed_case():
    adjusted = adjust_p_values(np.array([0.04, np.nan, 0.01, 0.03, 0.005, 0.6, 0.7]))
    assert adjusted == pytest.approx([0.12, np.nan, 0.05, 0.12, 0.03, 1, 1], nan_ok=True)


def test_p_values_and_ranks_equal_those_of_scipy():
    study = Study(list(map(build_summary, AREAS)))
    names = ["Random", "Margin", "Entropy"]
    assert study.tests.p_value["Iris"][names[1:]].tolist() == pytest.approx(
        [stats.ttest_rel(areas, AREAS[0][0]).pvalue for areas in AREAS[0][1:]]
    )
    expected_ranks = stats.rankdata(-np.mean(AREAS, axis=2), axis=1).mean(axis=0)
    assert study.totals.mean_rank[names].tolist() == expected_ranks.tolist() == [2.25, 1.25, 2.5]


def test_a_difference_that_is_significant_only_before_correction_is_a_tie():
    study = Study(list(map(build_summary, AREAS)))
    test = study.tests.loc["Iris", "Entropy"]
    assert test.p_value < 0.05 < test.p_holm == 2 * test.p_value
    counts = study.totals[["wins", "ties", "losses"]].T.to_dict("list")
    assert counts == {"Margin": [1, 1, 0], "Random": [0, 0, 0], "Entropy": [0, 1, 1]}
    assert study.table.dataset.tolist() == ["Iris"] * 3 + ["Iris (2)"] * 3


def test_another_baseline_reverses_a_win_and_one_seed_gives_ties():
    assert Study([build_summary(AREAS[0], "Margin")]).totals.losses["Random"] == 1
    study = Study([build_summary([[50], [90]])])
    assert study.totals.ties["Margin"] == 1
    assert "One seed allows no test" in format_latex_table(study, {})


def test_summaries_with_different_baselines_raise():
    with pytest.raises(InputError, match="same baseline and variants"):
        Study([build_summary(AREAS[0]), build_summary(AREAS[0], "Margin")])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("5% a_b & $#", r"5\% a\_b \& \$\#"),
        ("[a]--^^M", r"{[}a{]}-{}-\textasciicircum{}\textasciicircum{}M"),
        ("a\nb", r"a\textbackslash{}nb"),
    ],
)
def test_latex_special_characters_are_escaped(text, expected):
    assert escape_latex(text) == expected


def test_latex_table_marks_results_and_keeps_the_record_in_comments():
    latex = format_latex_table(Study(list(map(build_summary, AREAS))), {"command": "a\n\\bye"})
    assert r"Iris & \textbf{80.0\,$\pm$\,3.9}\rlap{$^\uparrow$} & 70.0\,$\pm$\,2.0 & 72.3" in latex
    assert r"Win/tie/loss & 1/1/0 & baseline & 0/1/1 \\" in latex
    assert all(line.startswith("% ") for line in latex.split("\\begin{table}")[0].splitlines())
