"""Every built-in strategy, by what it looks at, with a scene on which it fails.

tests/test_strategy_map.py runs each failure over `SEED_COUNT` seeds.
"""

from typing import Any, NamedTuple

from dtrust_core import STRATEGIES

SEED_COUNT, MIN_LOSS_COUNT = 20, 15
INTRODUCTION = (
    f"Each one fails somewhere. Every failure here holds on at least {MIN_LOSS_COUNT} of "
    f"{SEED_COUNT} seeds, and its link opens one of those runs."
)


class Failure(NamedTuple):
    """A setting in which a strategy's accuracy after `budget` queries is below its `rival`'s."""

    description: str
    data: str
    kernel: str = "rbf"
    budget: int = 40
    rival: str = "random"
    seed: int = 0  # of the run that the page links to

    def format_sentence(self) -> str:
        rival = STRATEGIES[self.rival].title
        return f"{self.description}: behind {rival} after {self.budget} queries"

    def build_values(self, strategy_name: str) -> dict[str, Any]:
        """Return the control values of Side by side that show it."""
        values = self._asdict() | {"left": strategy_name, "right": self.rival}
        del values["description"], values["rival"]
        return values | {"background": "class"}


MISSES_SQUARES = Failure("It polishes known boundaries, and misses whole squares", "checkerboard")
MISSES_FAR_CLUSTER = Failure("A linear SVM is sure of the far cluster", "far-cluster", "linear")
MISSES_RARE_CLUSTERS = Failure("Rare clusters are sparse, so it passes them by", "figure-1", seed=3)
CHASES_OUTLIERS = Failure("Outliers look unexplored, and draw its queries", "outliers")
CHASES_DECOYS = Failure("It labels clusters that a linear SVM cannot fit", "decoys", "linear")

# By what the family looks at: each strategy's name, what it queries, and its failure.
FAMILIES: dict[str, list[tuple[str, str, Failure]]] = {
    "Nothing": [
        (
            "random",
            "any point",
            Failure("It is slow to meet rare clusters", "figure-1", budget=10, rival="dtrust"),
        ),
    ],
    "The model's doubt": [
        ("least-confident", "the weakest prediction", MISSES_SQUARES),
        ("margin", "the closest two classes", MISSES_SQUARES),
        ("entropy", "the most even probabilities", MISSES_SQUARES),
        ("committee", "the closest vote", MISSES_FAR_CLUSTER),
    ],
    "Where the data lies": [
        ("graph-density", "the densest place not yet labelled", MISSES_RARE_CLUSTERS),
        ("max-herding", "the most new coverage", CHASES_DECOYS),
    ],
    "Doubt, and where the data lies": [
        ("density-weighted", "doubt × density", MISSES_RARE_CLUSTERS),
        ("herded-margin", "the most new coverage of doubt", MISSES_FAR_CLUSTER),
        (
            "alhs",
            "the point nearest a boundary that hints pull",
            CHASES_DECOYS._replace(budget=10, rival="margin"),
        ),
    ],
    "The support vectors": [
        ("dtrust", "the least evidence, then the most conflict", CHASES_OUTLIERS),
        (
            "dtrust-plus",
            "the same two, by coverage",
            Failure("It trails with a linear SVM", "far-cluster", "linear", seed=1),
        ),
        ("mc-ch", "doubt + distance from a class's support vectors", CHASES_OUTLIERS),
    ],
    "The model after the label": [
        ("quire", "the best fit under its worst label", CHASES_DECOYS),
        ("expected-error", "the lowest expected error", CHASES_DECOYS._replace(budget=10)),
    ],
}
