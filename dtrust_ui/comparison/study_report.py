"""A `Study` as a table: plain text for a page or a terminal, and LaTeX."""

import re
from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from dtrust_core.experiments import Study
from dtrust_core.experiments.study import SIGNIFICANCE_LEVEL
from dtrust_core.experiments.summary import CONFIDENCE_LEVEL, compute_t_interval
from dtrust_core.strategies import resolve_strategy
from dtrust_core.tables import write_csv
from dtrust_core.validation import sanitise_text
from dtrust_ui.comparison.report import format_conditions

RESULT_MARKS = {"win": " ▲", "loss": " ▼"}
MAX_STRATEGY_COLUMNS = 5  # more exceed the text width of LaTeX's article class
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    # Without braces, these could be arguments of the preceding row's \\.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "±": r"$\pm$",
    }
)
LATEX_MARKS = {"win": r"\rlap{$^\uparrow$}", "loss": r"\rlap{$^\downarrow$}"}


def escape_latex(text: str) -> str:
    """Return LaTeX that typesets `text` literally, on one line."""
    escaped = sanitise_text(text, 1000).translate(LATEX_ESCAPES)
    return re.sub(r"([-,'])(?=\1)", r"\1{}", escaped)  # prevent ligatures


def format_study_table(study: Study, escape: Callable[[str], str] = str) -> pd.DataFrame:
    """Return one row per strategy, by rank. `escape` is applied to each name and title."""
    heading, *rows = _build_cells(
        study, escape, lambda text, result, is_best: text + RESULT_MARKS.get(result, "")
    )
    return pd.DataFrame(rows, columns=heading)


def _build_cells(
    study: Study, escape: Callable[[str], str], format_area: Callable[[str, str, bool], str]
) -> list[list[str]]:
    """Return the heading and the rows. `format_area` takes (text, result, is_best)."""
    titles = [
        title + " (balanced)" * summary.uses_balanced_accuracy
        for title, summary in study.summaries.items()
    ]
    rows = [["Strategy", *map(escape, titles), "Win/tie/loss", "Mean rank"]]
    for name, wins, ties, losses, mean_rank in study.totals.itertuples():
        rows.append([escape(name)])
        for title, summary in study.summaries.items():
            area = compute_t_interval(summary.compute_areas(name))
            text = f"{area.mean:.1f}" + f" ± {area.high - area.mean:.1f}" * (len(summary.seeds) > 1)
            tests = study.tests.xs(title)
            is_best = tests.loc[name, "rank"] == tests["rank"].min()
            rows[-1].append(format_area(text, tests.loc[name, "result"], is_best))
        counts = "baseline" if name == study.baseline else f"{wins}/{ties}/{losses}"
        rows[-1] += [counts, f"{mean_rank:.2f}"]
    return rows


def format_study_caption(
    study: Study, marks: str = "▲ and ▼", escape: Callable[[str], str] = str
) -> str:
    """Explain the table. `marks` names the symbols of a win and a loss, and is not escaped."""
    summaries = study.summaries.values()
    seed_counts = sorted({len(summary.seeds) for summary in summaries})
    test_count = study.tests["p_value"].count()
    text = "Area under the learning curve: test accuracy in percent, averaged over the steps"
    if any(summary.uses_balanced_accuracy for summary in summaries):
        text += " (balanced accuracy where marked)"
    if seed_counts == [1]:
        return escape(f"{text}. One seed allows no test, so every result counts as a tie.")
    text += (
        f"; mean ± half of its {CONFIDENCE_LEVEL:.0%} interval "
        f"over {' or '.join(map(str, seed_counts))} seeds. "
    )
    tests_text = (
        f" mark wins and losses against {study.baseline}: paired t-tests at the "
        f"{SIGNIFICANCE_LEVEL:.0%} level, with Holm's correction for "
        f"{test_count} test{'s' * int(test_count != 1)}. Rank 1 is the highest mean."
    )
    return escape(text) + marks + escape(tests_text)


def build_record(study: Study, command: str, versions: Mapping[str, str]) -> dict[str, str]:
    """Return what is needed to repeat `study`, by CSV heading."""
    experiment = next(iter(study.summaries.values())).experiment
    settings = [
        *(f"{name}={getattr(experiment, name)}" for name in ("budget", "batch_size", "scorer")),
        f"seeds {experiment.first_seed} to {experiment.first_seed + experiment.seeds - 1}",
        repr(experiment.variants[study.baseline].svm),
    ]
    strategies = (resolve_strategy(variant.strategy) for variant in experiment.variants.values())
    return {
        "command": command,
        "settings": "; ".join(settings),
        "strategies": "; ".join(map(repr, strategies)),
        "versions": ", ".join(f"{name} {version}" for name, version in versions.items()),
    }


def format_record_lines(record: Mapping[str, str]) -> list[str]:
    return [sanitise_text(f"{key.title()}: {text}", 100_000) for key, text in record.items()]


def build_study_csv(study: Study, record: Mapping[str, str]) -> bytes:
    return write_csv(study.table.assign(**record))


def format_latex_table(study: Study, record: Mapping[str, str]) -> str:
    """Return a `table` environment that requires only booktabs, after `record` as comments."""

    def format_area(text: str, result: str, is_best: bool) -> str:
        text = text.replace(" ± ", r"\,$\pm$\,")
        return (rf"\textbf{{{text}}}" if is_best else text) + LATEX_MARKS.get(result, "")

    def format_rows(rows: Sequence[Sequence[str]]) -> list[str]:
        return [" & ".join(cells) + r" \\" for cells in rows]

    cells = _build_cells(study, escape_latex, format_area)
    if len(study.totals) <= max(MAX_STRATEGY_COLUMNS, len(study.summaries) + 2):
        cells = [list(column) for column in zip(*cells, strict=True)]
        cells[0][0] = "Data set"
        body = [*format_rows(cells[1:-2]), r"\midrule", *format_rows(cells[-2:])]
    else:
        body = format_rows(cells[1:])
    conditions = (sanitise_text(format_conditions(each), 2000) for each in study.summaries.values())
    caption = format_study_caption(study, r"$\uparrow$ and $\downarrow$", escape_latex)
    lines = [
        r"% Requires \usepackage{booktabs}.",
        *(f"% {line}" for line in [*format_record_lines(record), *conditions]),
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{caption} Each data set's best is in bold.}}\smallskip",
        rf"\begin{{tabular}}{{l{'c' * (len(cells[0]) - 1)}}}",
        r"\toprule",
        *format_rows(cells[:1]),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
