"""The label-efficiency protocol and the paper's Tables 4 to 6, reproduced.

Run `python -m benchmarks.reproduce --data DIR`; docs/reproduction.md explains the output.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.real_data import (
    PROTOCOL,
    load_features_and_labels,
    load_paper_split,
    load_protocol_split,
    make_capped_split,
)
from benchmarks.timing import measure_best_time, print_table
from dtrust_core import STRATEGIES, SVM, DTrust, DTrustPlus, Run, Strategy
from dtrust_core.array_types import Floats
from dtrust_core.recovery import compute_precision_recall, find_pool_support_vectors
from dtrust_core.scenes import make_scene
from dtrust_core.simulation import Dataset
from dtrust_core.strategies import DEFAULT_STRATEGY, resolve_strategy
from dtrust_core.strategies.dtrust import PHASES

type Row = tuple[str, ...]
PAPER_DATASETS = ("dermatology1", "dermatology2", "yeast", "usps")
PAPER_SEEDS, PAPER_BUDGET = range(5), 500
VARIANTS: dict[str, Strategy] = {
    "Discovery repaired": DTrustPlus(repair_ranking=False),
    "Ranking repaired": DTrustPlus(repair_discovery=False),
}
REPAIRS = ("dtrust", *VARIANTS, "dtrust-plus", "max-herding", "margin")
REPAIR_SCENES, SCENE_SEEDS = ("figure-1", "outliers", "checkerboard", "moons", "rings"), range(30)

# As printed by Yu, Shi and Yu (ICML 2023).
TABLE_4 = {  # (set, C, the paper's l): accuracy of D-TRUST and of BvSB after 100, … 500 queries
    ("dermatology1", 100, 1): ("77.0 87.0 91.0 93.0 92.5", "76.0 84.0 86.0 88.0 87.5"),
    ("dermatology1", 1, 1): ("78.0 87.0 88.5 89.5 89.0", "73.5 86.5 88.0 88.0 88.0"),
    ("dermatology1", 10, 0.001): ("72.5 81.5 86.0 88.0 88.5", "67.5 80.0 86.0 86.0 86.5"),
    ("usps", 100, 0.01): ("90.0 92.0 94.0 95.2 95.3", "87.3 90.7 92.6 94.3 94.7"),
    ("usps", 1, 0.01): ("88.9 92.3 93.9 94.8 94.8", "88.8 91.6 93.7 94.4 94.6"),
}
TABLE_5 = {  # pool size, share of the pool that are support vectors, recall, precision
    "yeast": (751, 0.90, 0.71, 0.94),
    "usps": (4010, 0.39, 0.31, 0.96),
}
TIMED_STRATEGIES = ("dtrust", "quire", "margin", "graph-density", "entropy", "mc-ch")
TABLE_6 = {  # sampling times, in the order of TIMED_STRATEGIES
    "dermatology1": (14.18, 8.52, 8.97, 0.02, 9.33, 126.76),
    "dermatology2": (13.07, 7.29, 6.83, 0.03, 7.04, 156.84),
    "yeast": (0.13, 11.93, 0.06, 0.03, 0.06, 317.86),
    "usps": (0.89, 8.32, 0.88, 0.03, 0.66, 643.65),
}


def build_strategy(name: str, data: Dataset, eta: float = 1.5) -> Strategy:
    """The defaults, but with the paper's larger λ₀ where there are many classes."""
    strategy = VARIANTS.get(name) or resolve_strategy(name)
    if not isinstance(strategy, DTrust):
        return strategy
    return replace(strategy, eta=eta, lambda0=5 if len(data.class_names) >= 25 else 1)


def build_paper_strategy(name: str, data: Dataset) -> Strategy:
    """With the η of the paper's Appendix D.3."""
    return build_strategy(name, data, eta={"usps": 2, "dermatology2": 1.2}.get(data.title, 1.5))


class Protocol:
    def __init__(self, directory: Path, seeds: range) -> None:
        self.directory, self.seeds = directory, seeds
        self.get_areas = cache(self._compute_areas)

    def _compute_areas(self, data_name: str, name: str, batch_size: int = 1) -> Floats:
        """The area under the learning curve in percent, for each seed."""
        length_scale, budget = PROTOCOL[data_name]
        svm, areas = SVM(length_scale=length_scale), []
        for seed in self.seeds:
            data = load_protocol_split(self.directory, data_name, seed)
            run = data.run(build_strategy(name, data), svm, budget, batch_size, seed)
            areas.append(100 * run.accuracy.mean())
        return np.array(areas)

    def compute_gains(self, name: str, batch_size: int = 1) -> Floats:
        """Points above random with the same split and batch size, (sets, seeds)."""
        get_areas = (
            partial(self.get_areas, batch_size=batch_size) if batch_size > 1 else self.get_areas
        )
        return np.array(
            [get_areas(data_name, name) - get_areas(data_name, "random") for data_name in PROTOCOL]
        )

    def generate_rows(self) -> Iterator[Row]:
        for data_name in PROTOCOL:
            yield (
                data_name,
                *(f"{self.get_areas(data_name, name).mean():.1f}" for name in STRATEGIES),
            )
        means = (
            np.mean([self.get_areas(data_name, name) for data_name in PROTOCOL])
            for name in STRATEGIES
        )
        yield "**mean**", *(f"{value:.1f}" for value in means)
        yield "**gain**", *(f"{self.compute_gains(name).mean():+.2f}" for name in STRATEGIES)

    def generate_conclusion_rows(self) -> Iterator[Row]:
        gains, baseline_gains = (
            self.compute_gains(DEFAULT_STRATEGY),
            max(self.compute_gains("margin"), self.compute_gains("max-herding"), key=np.mean),
        )
        bootstrap_indices = np.random.default_rng(0).integers(
            len(self.seeds), size=(2000, len(self.seeds))
        )
        ratios = np.divide(
            *(
                values.mean(axis=0)[bootstrap_indices].mean(axis=1)
                for values in (gains, baseline_gains)
            )
        )
        low, high = np.quantile(ratios, [0.025, 0.975])
        yield (
            "Gain, over the better of margin's and MaxHerding's",
            f"{gains.mean() / baseline_gains.mean():.2f}× "
            f"(95% of resampled seeds: {low:.2f} to {high:.2f})",
        )
        min_gain, weakest_name = min(zip(gains.mean(axis=1), PROTOCOL, strict=True))
        yield "Smallest gain on any set", f"{min_gain:+.1f} ({weakest_name})"
        batch_ratio = self.compute_gains(DEFAULT_STRATEGY, 10).mean() / gains.mean()
        yield "Gain kept with batches of 10", f"{batch_ratio:.0%}"


def generate_repair_rows(protocol: Protocol) -> Iterator[Row]:
    """Points of area over random. Scenes run as on the D-TRUST page: l = 1.2, 100 queries."""
    svm = SVM(length_scale=1.2)

    @cache
    def get_runs(scene: str, name: str) -> list[tuple[Dataset, Run]]:
        datasets = [make_scene(scene, seed) for seed in SCENE_SEEDS]
        return [
            (data, data.run(build_strategy(name, data), svm, seed=seed))
            for seed, data in enumerate(datasets)
        ]

    def compute_area(scene: str, name: str) -> float:
        return 100 * float(np.mean([run.accuracy for _, run in get_runs(scene, name)]))

    for name in REPAIRS:
        gains = protocol.compute_gains(name).mean(axis=1)
        scene_gains = [
            compute_area(scene, name) - compute_area(scene, "random") for scene in REPAIR_SCENES
        ]
        cluster_query_counts = [
            data.count_queries_to_clusters(run.queries) or np.inf
            for data, run in get_runs("figure-1", name)
        ]
        values = gains.mean(), gains[list(PROTOCOL).index("yeast")], *scene_gains
        title = STRATEGIES[name].title if name in STRATEGIES else name
        yield title, *(f"{value:+z.1f}" for value in values), f"{np.median(cluster_query_counts):g}"


def generate_phase_rows() -> Iterator[Row]:
    """With the D-TRUST page's settings."""
    for scene in ("figure-1", "both-phases"):
        datasets, row = [make_scene(scene, seed) for seed in SCENE_SEEDS], []
        variants = [DTrust(lambda0=2, turning_point=5, phases=phase) for phase in PHASES]
        for strategy in (*variants, resolve_strategy("margin"), resolve_strategy("random")):
            svm = SVM(length_scale=1.2)
            curves = np.array(
                [data.run(strategy, svm, seed=seed).accuracy for seed, data in enumerate(datasets)]
            )
            row.append(f"{100 * curves.mean():.1f}, {100 * curves[:, -1].mean():.1f}")
        yield scene, *row


def generate_table_4_rows(directory: Path) -> Iterator[Row]:
    """The paper's l is read as scikit-learn's gamma, which is how the authors' code passes it."""
    for (data_name, C, gamma), published in TABLE_4.items():
        svm = SVM(C, length_scale=(2 * gamma) ** -0.5)
        splits = {seed: load_paper_split(directory, data_name, seed) for seed in PAPER_SEEDS}
        names = ("dtrust", "margin", "random", DEFAULT_STRATEGY)
        for name, paper_cell in zip(names, (*published, "", ""), strict=True):
            curves = [
                data.run(build_paper_strategy(name, data), svm, PAPER_BUDGET, seed=seed).accuracy
                for seed, data in splits.items()
            ]
            measured_cell = " ".join(
                f"{100 * value:.1f}" for value in np.mean(curves, axis=0)[100::100]
            )
            yield f"{data_name}, {C}, {gamma}", STRATEGIES[name].title, paper_cell, measured_cell


def measure_recovery(data: Dataset, svm: SVM, seed: int) -> tuple[float, ...]:
    """Return the pool size, its share of support vectors, and D-TRUST's recall and precision."""
    run = data.run(build_paper_strategy("dtrust", data), svm, PAPER_BUDGET, seed=seed)
    support = find_pool_support_vectors(data, svm)
    precision, recall = compute_precision_recall(
        np.concatenate([run.initial, run.queries]), support
    )
    return len(run.pool), len(support) / len(run.pool), recall, precision


def generate_table_5_rows(directory: Path) -> Iterator[Row]:
    for name in PAPER_DATASETS:
        svm, pool_size = SVM(length_scale=PROTOCOL[name][0]), TABLE_5.get(name, (4000,))[0]
        measurements = [
            measure_recovery(
                make_capped_split(
                    name,
                    *load_features_and_labels(directory, name),
                    seed,
                    0.25,
                    int(pool_size),
                    2500,
                ),
                svm,
                seed,
            )
            for seed in PAPER_SEEDS
        ]
        for source, row in (("Paper", TABLE_5.get(name)), ("Ours", np.mean(measurements, axis=0))):
            if row is not None:
                yield name, source, f"{row[0]:,.0f}", *(f"{share:.2f}" for share in row[1:])


def generate_table_6_rows(directory: Path) -> Iterator[Row]:
    """The paper gives no unit, so both sides are shown as multiples of D-TRUST's time."""
    for name, published in TABLE_6.items():
        data, svm = load_paper_split(directory, name), SVM(length_scale=PROTOCOL[name][0])
        runs = (
            partial(data.run, build_paper_strategy(strategy_name, data), svm, PAPER_BUDGET)
            for strategy_name in TIMED_STRATEGIES
        )
        measured = [
            1000 * measure_best_time(run, min_total_seconds=1) / PAPER_BUDGET for run in runs
        ]
        for source, times, unit in (("Paper", published, ""), ("Ours", measured, " ms")):
            ratios = (f"{float(f'{value / times[0]:.2g}'):g}×" for value in times[1:])
            yield name, source, f"{times[0]:.2f}{unit}", *ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="directory of the data sets")
    parser.add_argument("--seeds", type=int, default=10, help="number of seeds for the protocol")
    options = parser.parse_args()
    directory, titles = (
        options.data,
        {name: strategy_class.title for name, strategy_class in STRATEGIES.items()},
    )
    protocol = Protocol(directory, range(options.seeds))
    with threadpool_limits(1):
        print_table(("Area under the curve, %", *titles.values()), protocol.generate_rows())
        print_table((titles[DEFAULT_STRATEGY], "Result"), protocol.generate_conclusion_rows())
        columns = "Over random", "Protocol", "Yeast", *REPAIR_SCENES, "All clusters"
        print_table(columns, generate_repair_rows(protocol))
        header = (
            "Area, final accuracy",
            "Both",
            "Discovery only",
            "Ranking only",
            "Margin",
            "Random",
        )
        print_table(header, generate_phase_rows())
        print_table(
            ("Table 4: set, C, l", "Strategy", "Paper", "Ours"), generate_table_4_rows(directory)
        )
        shares = ("Support vectors", "Recall", "Precision")
        print_table(("Table 5", "Source", "Pool", *shares), generate_table_5_rows(directory))
        print_table(
            ("Table 6", "Source", *map(titles.__getitem__, TIMED_STRATEGIES)),
            generate_table_6_rows(directory),
        )


if __name__ == "__main__":
    main()
