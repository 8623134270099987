"""Statistics over several data sets: corrected tests against the baseline, and ranks."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtr

from dtrust_core.array_types import Floats
from dtrust_core.experiments.summary import CONFIDENCE_LEVEL, TIE_TOLERANCE, Summary
from dtrust_core.validation import InputError

SIGNIFICANCE_LEVEL = round(1 - CONFIDENCE_LEVEL, 6)
RESULT_COLUMNS = {"win": "wins", "tie": "ties", "loss": "losses"}


def compute_p_value(differences: Floats) -> float:
    """Return the two-sided p-value of a t-test that `differences`, (seeds,), have the mean 0."""
    sample_count, magnitude = len(differences), abs(differences.mean())
    if sample_count == 1:
        return np.nan
    if magnitude <= TIE_TOLERANCE:
        return 1.0
    with np.errstate(divide="ignore"):
        t = magnitude * sample_count**0.5 / differences.std(ddof=1)
    return 2 * stdtr(sample_count - 1, -t)


def adjust_p_values(p_values: Floats) -> Floats:
    """Return `p_values` with Holm's correction. NaN is not a test, and stays NaN."""
    order = np.argsort(p_values)  # NaN is last
    factors = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(p_values))
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(factors * p_values[order]).clip(max=1)
    return adjusted


class Study:
    """The same variants on several data sets, each tested against the baseline on each data set.

    Attributes:
        summaries: By data set title. A repeated title gets a number.
        tests: Indexed by (dataset, name), with the columns `p_value` (paired t-test on the areas),
            `p_holm` (corrected for all tests of the study), `result` ("win", "tie", "loss", or ""
            for the baseline) and `rank` (by mean area; 1 is best, and ties share their mean).
        totals: Indexed by name, in ascending `mean_rank`, with `wins`, `ties` and `losses`.
    """

    def __init__(self, summaries: Sequence[Summary]) -> None:
        designs = {(each.baseline, *sorted(each.ranking)) for each in summaries}
        if len(designs) != 1:
            raise InputError(
                f"summaries must have the same baseline and variants, got {sorted(designs)}"
            )
        self.baseline = summaries[0].baseline
        self.summaries: dict[str, Summary] = {}
        title_counts: Counter[str] = Counter()
        for summary in summaries:
            title_counts[title := summary.experiment.data.title] += 1
            suffix = f" ({title_counts[title]})" if title_counts[title] > 1 else ""
            self.summaries[title + suffix] = summary
        self.tests = self._build_tests()
        totals = pd.DataFrame(
            {
                column: self.tests["result"].eq(result).groupby("name").sum()
                for result, column in RESULT_COLUMNS.items()
            }
            | {"mean_rank": self.tests["rank"].groupby("name").mean()}
        )
        self.totals = totals.sort_values("mean_rank", kind="stable")

    def __repr__(self) -> str:
        return f"Study of {len(self.summaries)} data sets against {self.baseline}:\n{self.totals}"

    @property
    def table(self) -> pd.DataFrame:
        """One row per data set and variant: `dataset`, `Summary.table`, `tests` and `totals`."""
        table = self._concatenate([summary.table for summary in self.summaries.values()])
        return table.join(self.tests, ["dataset", "name"]).join(self.totals, "name")

    def build_curves_table(self) -> pd.DataFrame:
        """Return each `Summary.build_curves_table`, after the column `dataset`."""
        return self._concatenate([each.build_curves_table() for each in self.summaries.values()])

    def _concatenate(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        table = pd.concat(tables, keys=list(self.summaries), names=["dataset"])
        return table.reset_index("dataset").reset_index(drop=True)

    def _build_tests(self) -> pd.DataFrame:
        rows = []
        for title, summary in self.summaries.items():
            for name in summary.ranking:
                differences = summary.compute_areas(name) - summary.compute_areas(self.baseline)
                p_value = np.nan if name == self.baseline else compute_p_value(differences)
                rows.append((title, name, round(differences.mean(), 9), p_value))
        tests = pd.DataFrame(rows, columns=["dataset", "name", "difference", "p_value"])
        difference = tests.pop("difference")
        tests["p_holm"] = adjust_p_values(tests["p_value"].to_numpy())
        is_significant = tests["p_holm"] < SIGNIFICANCE_LEVEL
        tests["result"] = np.select(
            [tests["name"] == self.baseline, ~is_significant, difference > 0],
            ["", "tie", "win"],
            "loss",
        )
        tests["rank"] = difference.groupby(tests["dataset"]).rank(ascending=False)
        return tests.set_index(["dataset", "name"])
