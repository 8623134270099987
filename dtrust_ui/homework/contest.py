"""Compares a student's strategy with D-TRUST on random seeds, which prevents tuning to them."""

import secrets
from functools import cache, partial

import numpy as np

from dtrust_core import SVM, DTrust
from dtrust_core.array_types import Indices
from dtrust_core.experiments import Experiment, Results, Summary, Variant, named_source, run
from dtrust_core.simulation import Dataset
from dtrust_core.strategies import StrategyLike, resolve_strategy
from dtrust_core.strategies.function import ScoringContext
from dtrust_ui.homework.cases import Case
from dtrust_ui.homework.library_calls import record_library_calls

SCENE, BUDGET, SEED_COUNT = "figure-1", 60, 40
CONTEST_SVM = SVM(length_scale=1.2)
BASELINE = DTrust(lambda0=2, turning_point=5)  # the D-TRUST page's defaults
VERDICTS = {  # by the sign of the difference
    1: "You beat D-TRUST",
    0: "No clear winner: the interval includes 0",
    -1: "D-TRUST wins",
}


def contest(strategy: StrategyLike, first_seed: int | None = None) -> Summary:
    """Compare `strategy` with D-TRUST and random sampling, print the verdict, return the summary.

    The seeds are `SEED_COUNT` consecutive integers from `first_seed`, which is random by default.
    A built-in strategy, or one that calls the library's own scores, is compared but cannot win.
    """
    first_seed = draw_seed() if first_seed is None else first_seed
    experiment = _build_experiment(
        first_seed, {"D-TRUST": BASELINE, "Yours": strategy, "Random": "random"}
    )
    with record_library_calls() as library_calls:
        experiment.data.run(strategy, CONTEST_SVM, BUDGET, seed=first_seed)
    summary = Summary(run(experiment))
    print(_format_verdict(summary, library_calls[0] if library_calls else None))
    return summary


def draw_seed() -> int:
    """Return a random seed, above those that the lessons and the notebook use."""
    return 1000 + secrets.randbelow(10**9)


def build_contest_cases(first_seed: int) -> list[Case]:
    """Return the arguments of `compute_queries` after the strategy, for each seed."""
    seeds = range(first_seed, first_seed + SEED_COUNT)
    return [(named_source(SCENE)(seed), CONTEST_SVM, BUDGET, seed) for seed in seeds]


def compute_queries(
    strategy: StrategyLike, data: Dataset, svm: SVM, budget: int, seed: int
) -> Indices:
    """Return the pool indices that `strategy` queries, in order."""
    return data.run(strategy, svm, budget, seed=seed).steps[-1].model.rows[-budget:]


def verify_queries(first_seed: int, queries_by_seed: list[list[int]]) -> tuple[bool, str]:
    """Replay the results of `compute_queries`. Return whether they win, and the verdict."""
    outcomes = list(_run_baseline(first_seed).outcomes)
    for seed, queries in enumerate(queries_by_seed, first_seed):
        experiment = _build_experiment(seed, {"Yours": partial(_score_recorded_query, queries)})
        outcomes.append(experiment.run_task(experiment.list_tasks()[0]))
    experiment = _build_experiment(
        first_seed, {"D-TRUST": BASELINE, "Yours": "random"}
    )  # names only
    summary = Summary(Results(experiment, outcomes))
    return summary.compute_difference("Yours", "D-TRUST").sign > 0, _format_verdict(summary)


def _score_recorded_query(queries: list[int], at: ScoringContext) -> np.ndarray:
    return np.isin(np.arange(len(at)), queries[at.step : at.step + 1])


@cache
def _run_baseline(first_seed: int) -> Results:
    return run(_build_experiment(first_seed, {"D-TRUST": BASELINE}))


def _build_experiment(first_seed: int, strategies: dict[str, StrategyLike]) -> Experiment:
    variants = {
        name: Variant(resolve_strategy(each), CONTEST_SVM) for name, each in strategies.items()
    }
    return Experiment(
        named_source(SCENE), variants, BUDGET, 1, SEED_COUNT, first_seed, max_support_pool_size=0
    )


def _format_verdict(summary: Summary, library_call: str | None = None) -> str:
    difference = summary.compute_difference("Yours", "D-TRUST")
    verdict = VERDICTS[difference.sign]
    if library_call:
        verdict = f"Not your own work, so it cannot win: it calls the library's {library_call}"
    return (
        f"{verdict}. Your mean {summary.metric_name} differs by {difference.mean:+z.2f} points "
        f"(95% interval {difference.low:+z.2f} to {difference.high:+z.2f}), "
        f"over {SEED_COUNT} seeds from first_seed={summary.experiment.first_seed}."
    )
