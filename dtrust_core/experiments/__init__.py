"""Paired comparisons of strategies or settings over several seeds.

Build an `Experiment`, `run` it, and pass the `Results` to `Summary` and `verdict`.
A `Study` combines the summaries of several data sets.
"""

from dtrust_core.experiments.cost import estimate_cost
from dtrust_core.experiments.execution import generate_outcomes, run
from dtrust_core.experiments.experiment import Experiment, Results, Variant, against_random
from dtrust_core.experiments.scoring import SCORERS
from dtrust_core.experiments.sources import OPENML_DATASETS, load_openml, named_source, table_source
from dtrust_core.experiments.study import Study
from dtrust_core.experiments.summary import Summary
from dtrust_core.experiments.verdict import format_selection_bias_note, verdict

__all__ = [
    "OPENML_DATASETS",
    "SCORERS",
    "Experiment",
    "Results",
    "Study",
    "Summary",
    "Variant",
    "against_random",
    "estimate_cost",
    "format_selection_bias_note",
    "generate_outcomes",
    "load_openml",
    "named_source",
    "run",
    "table_source",
    "verdict",
]
