"""The captions that explain each D-TRUST query."""

from html import escape

import numpy as np

from dtrust_core.strategies.dtrust import DTrustCriterion
from dtrust_ui.animation.model import format_number
from dtrust_ui.demos.common import caption_text
from dtrust_ui.demos.dtrust.criteria import get_criterion, is_ranking, is_repaired
from dtrust_ui.demos.dtrust.probe import F_HAT_HTML, F_RANK_HTML, PointScores, Probe

# By (is_ranking, is_repaired): the phase's objective, and what a better point would do.
OBJECTIVES = {
    (False, False): ("<b>Discovery</b> seeks weak evidence and doubt", f"has a lower {F_HAT_HTML}"),
    (True, False): ("<b>Ranking</b> seeks a clash of evidence", f"has a higher {F_RANK_HTML}"),
    (False, True): ("<b>Repaired discovery</b> seeks crowds with weak evidence", "covers more"),
    (True, True): ("<b>Repaired ranking</b> seeks clashes that no label covers", "covers more"),
}


def format_captions(query_probe: Probe, stall_notes: list[str], C: float) -> list[str]:
    """Return one HTML caption per step. A stall note replaces the sentence about the phase."""
    builder, captions = query_probe.builder, []
    for step, scores, note in zip(builder.steps, query_probe.scores, stall_notes, strict=True):
        if not len(step.picks):
            captions.append(caption_text.format_run_summary(builder) + note)
            continue
        objective, comparison = OBJECTIVES[is_ranking(step), is_repaired(step)]
        evidence = _format_evidence(scores, builder.data.class_names)
        # With many features every class has some evidence everywhere, so give a percentile.
        if builder.is_projected and not is_ranking(step):
            f_disc = get_criterion(step).compute_f_disc(builder.view)
            percentile = np.floor(100 * (f_disc > f_disc[step.picks[0]]).mean())
            evidence = f"the strongest evidence is weaker than at {percentile:.0f}% of the pool"
        captions.append(
            f"{objective}: at {caption_text.format_marked_point(step)} <b>{evidence}</b>, "
            f"and no unlabelled point {comparison}."
            + caption_text.format_detail(caption_text.format_answer_in_advance(builder, step))
            + (note or _format_phase(get_criterion(step), C))
        )
    return [caption + caption_text.format_note(builder.data.note) for caption in captions]


def _format_evidence(scores: PointScores, class_names: tuple[str, ...]) -> str:
    first, second = (escape(class_names[m]) for m in scores.class_order[:2])
    return {
        "none": "no class has much evidence",
        "one-sided": f"class {first} has by far the most evidence",
        "conflict": f"classes {first} and {second} have rival evidence",
    }[scores.category]


def _format_phase(criterion: DTrustCriterion, C: float) -> str:
    mean_dual, threshold = format_number(criterion.mean_dual), format_number(criterion.threshold)
    if criterion.phases != "both":
        verb = "ranks" if criterion.is_ranking else "discovers"
        return caption_text.format_detail(f" It only {verb}, whatever the mean dual.")
    if not criterion.can_rank(C):
        return (
            f" <b>Ranking can never start:</b> the mean dual cannot pass C = {format_number(C)}, "
            f"and the η threshold is {threshold}. Raise C or lower η."
        )
    threshold += ", which is η times its first value"
    return caption_text.format_detail(
        f" It ranks because the mean dual, {mean_dual}, is above {threshold}."
        if criterion.is_ranking
        else f" It will rank if the mean dual, now {mean_dual}, passes {threshold}."
    )
