"""A summary's conclusion as text, which claims only what the confidence intervals support."""

from dtrust_core.experiments.summary import CONFIDENCE_LEVEL, TIE_TOLERANCE, Summary

MAX_LISTED_NAMES = 3


def verdict(summary: Summary) -> str:
    """Return one sentence: the best variant, whether it is significant, and the worse ones."""
    baseline = summary.baseline
    variant_names = [name for name in summary.ranking if name != baseline]
    if not variant_names:
        return f"Only {baseline} has run, so there is nothing to compare it with."
    if all(
        abs(summary.compute_areas(name) - summary.compute_areas(baseline)).max() < TIE_TOLERANCE
        for name in variant_names
    ):
        return f"All tie with {baseline}: the choice makes no difference in these runs."

    best_name, difference = variant_names[0], summary.compute_difference(variant_names[0], baseline)
    is_ahead = difference.mean > TIE_TOLERANCE
    margin_text = f"{_format_points(abs(difference.mean))} points" + (
        " of balanced accuracy" if summary.uses_balanced_accuracy else ""
    )
    sentence = (
        f"{best_name} leads {baseline} by {margin_text}"
        if is_ahead
        else f"Nothing beats {baseline}: the nearest, {best_name}, is {margin_text} behind"
    )
    if len(summary.seeds) == 1:
        return f"{sentence}, but one seed gives no interval, so this may be noise."

    low, high = (
        (difference.low, difference.high) if is_ahead else (-difference.high, -difference.low)
    )
    sentence += (
        f" ({CONFIDENCE_LEVEL:.0%} interval {_format_points(low)} to {_format_points(high)})"
    )
    if not difference.sign:
        sentence += ", which is within noise"
    elif is_ahead and variant_names[1:]:
        tied_names = [
            name
            for name in variant_names[1:]
            if not summary.compute_difference(best_name, name).sign
        ]
        sentence += (
            f", but its lead over {_format_names(tied_names)} is within noise"
            if tied_names
            else ", and is clear of all the others"
        )
    if worse_names := [
        name for name in variant_names[1:] if summary.compute_difference(name, baseline).sign < 0
    ]:
        sentence += (
            f"; {_format_names(worse_names)} "
            f"{'do' if worse_names[1:] else 'does'} worse than {baseline}"
        )
    return f"{sentence}."


def format_selection_bias_note(summary: Summary) -> str:
    """Warn that the best of three or more variants is overestimated. Return "" for fewer."""
    if len(summary.ranking) < 3:
        return ""
    return (
        f"Picking the best of {len(summary.ranking)} on the same runs flatters it: "
        f"confirm it on fresh seeds, from seed {summary.seeds[-1] + 1} on."
    )


def _format_points(value: float) -> str:
    """Format percentage points with one decimal, or with two if below 0.1 in magnitude."""
    return f"{value:z.{2 if abs(value) < 0.1 else 1}f}".replace("-", "−")


def _format_names(names: list[str]) -> str:
    if len(names) > MAX_LISTED_NAMES:
        names = [*names[: MAX_LISTED_NAMES - 1], f"{len(names) - MAX_LISTED_NAMES + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
