"""Formats the HTML caption text that several demos share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape
from itertools import pairwise
from math import isnan

from dtrust_core.simulation import Step
from dtrust_ui.animation.model import Substep
from dtrust_ui.demos.common.layer_builder import LayerBuilder


def format_note(text: str) -> str:
    """Escape the plain `text` and italicise it, to be appended to a caption."""
    return f" <i>{escape(text)}</i>" if text else ""


def format_detail(html: str) -> str:
    """Mark `html` as a part of a caption that a page shows only under More."""
    return html and f"<span class=dt-detail>{html}</span>"


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Return `count` and its noun. `plural` defaults to `singular` with an "s"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def format_list(items: Sequence[str]) -> str:
    """Join one or more `items` as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def format_marked_point(step: Step) -> str:
    """Return a noun phrase for the highest-scoring query of `step`."""
    count = len(step.picks)
    return "the marked point" if count == 1 else f"the boldest of the {count} marked points"


def format_answer(builder: LayerBuilder, step: Step) -> str:
    """Return a sentence with the true labels of the queries of `step`."""
    data, indices = builder.data, builder.run.pool[step.picks]
    labels = [escape(data.class_names[code]) for code in data.y[indices]]
    if len(indices) > 1:
        counts = [f"{count} of class {label}" for label, count in sorted(Counter(labels).items())]
        return f"Their labels: {format_list(counts)}."
    suffix = ""
    if data.clusters is not None and data.clusters[indices[0]] in (-1, *data.rare_clusters):
        suffix = ", an outlier" if data.clusters[indices[0]] < 0 else ", in a rare cluster"
    return f"Its label: class {labels[0]}{suffix}."


def format_answer_in_advance(builder: LayerBuilder, step: Step) -> str:
    """Return `format_answer` to append to the "ask" caption, or "" if true classes are hidden."""
    return "" if builder.hides_true_classes else f" {format_answer(builder, step)}"


def format_run_summary(builder: LayerBuilder) -> str:
    """Return the last step's caption: why the run ended, and its first and last test accuracy."""
    first, last = builder.run.accuracy[[0, -1]]
    is_exhausted = len(builder.labelled_indices) == len(builder.run.pool)
    reason = "pool is used up" if is_exhausted else "budget is spent"
    queries = format_count(builder.query_counts[-1], "query", "queries")
    if not len(builder.run.test):
        return f"The {reason}, after {queries}."
    return f"The {reason}. {queries} took test accuracy from {first:.0%} to <b>{last:.0%}</b>."


def build_substep_captions(builders: Mapping[str, LayerBuilder]) -> dict[Substep, list[str]]:
    """Return the "answer" and "retrain" captions of each step, with one line per run.

    Each key of `builders` is the HTML prefix of that run's line.
    """
    answers = [
        [f"{prefix}{format_answer(builder, step)}" for step in builder.steps[:-1]]
        for prefix, builder in builders.items()
    ]
    changes = [
        [f"{prefix}{_format_accuracy_change(*pair)}" for pair in pairwise(builder.accuracy)]
        for prefix, builder in builders.items()
    ]
    is_projected = any(builder.is_projected for builder in builders.values())
    boundary_clause = "" if is_projected else "; its old boundary is left faint"
    retrain = f"<b>Retrain.</b> The SVM learns from the answer{boundary_clause}."
    return {
        "answer": [
            "<br>".join(["<b>Answer.</b> An expert gives the truth.", *lines])
            for lines in zip(*answers, strict=True)
        ],
        "retrain": ["", *("<br>".join([retrain, *lines]) for lines in zip(*changes, strict=True))],
    }


def _format_accuracy_change(before: float, after: float) -> str:
    if isnan(before):
        return "There are no test rows."
    old, new = f"{before:.0%}", f"{after:.0%}"
    verb = "stays at" if old == new else f"{'rises' if after > before else 'falls'} from {old} to"
    return f"Test accuracy {verb} <b>{new}</b>."
