"""Query strategies, one paper per file. Every page and command offers those in `STRATEGIES`."""

from dtrust_core.strategies.alhs import ALHS
from dtrust_core.strategies.base import Strategy
from dtrust_core.strategies.committee import Committee
from dtrust_core.strategies.density_weighted import DensityWeighted
from dtrust_core.strategies.dtrust import DTrust
from dtrust_core.strategies.dtrust_plus import DTrustPlus
from dtrust_core.strategies.expected_error import ExpectedError
from dtrust_core.strategies.function import FunctionStrategy, ScoreFunction
from dtrust_core.strategies.graph_density import GraphDensity
from dtrust_core.strategies.herded_margin import HerdedMargin
from dtrust_core.strategies.least_confident import LeastConfident
from dtrust_core.strategies.max_herding import MaxHerding
from dtrust_core.strategies.mc_ch import MCCH
from dtrust_core.strategies.quire import Quire
from dtrust_core.strategies.random import Random
from dtrust_core.strategies.uncertainty import Entropy, Margin
from dtrust_core.validation import InputError

__all__ = [
    "ALHS",
    "DEFAULT_STRATEGY",
    "MCCH",
    "STRATEGIES",
    "Committee",
    "DTrust",
    "DTrustPlus",
    "DensityWeighted",
    "Entropy",
    "ExpectedError",
    "GraphDensity",
    "HerdedMargin",
    "LeastConfident",
    "Margin",
    "MaxHerding",
    "Quire",
    "Random",
    "Strategy",
    "StrategyLike",
    "resolve_strategy",
]

STRATEGIES: dict[str, type[Strategy]] = {
    "dtrust": DTrust,
    "dtrust-plus": DTrustPlus,
    "alhs": ALHS,
    "margin": Margin,
    "entropy": Entropy,
    "random": Random,
    "quire": Quire,
    "graph-density": GraphDensity,
    "mc-ch": MCCH,
    "max-herding": MaxHerding,
    "herded-margin": HerdedMargin,
    "least-confident": LeastConfident,
    "density-weighted": DensityWeighted,
    "committee": Committee,
    "expected-error": ExpectedError,
}
DEFAULT_STRATEGY = "herded-margin"
type StrategyLike = Strategy | ScoreFunction | str


def resolve_strategy(strategy: StrategyLike) -> Strategy:
    """Convert a `Strategy`, a score function or a key of `STRATEGIES` to a `Strategy`."""
    if isinstance(strategy, Strategy):
        return strategy
    if isinstance(strategy, type):
        raise InputError(f"{strategy.__name__} is a class: pass {strategy.__name__}()")
    if callable(strategy):
        return FunctionStrategy(strategy)
    if not isinstance(strategy, str) or strategy not in STRATEGIES:
        raise InputError(f"unknown strategy {strategy!r}: choose from {', '.join(STRATEGIES)}")
    return STRATEGIES[strategy]()
