"""Checks a screen's claims: comparisons of metrics, such as "after.accuracy > 90"."""

import operator
import re
from collections.abc import Iterator, Sequence
from math import isnan
from typing import Any

import numpy as np

from dtrust_core import InputError
from dtrust_ui.controls.declarations import HiddenControl, MultiSelect
from dtrust_ui.lessons.demo_state import STEP_KEY, DemoState

COMPARISON_OPERATORS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
NUMBER = r"\d+(?:\.\d+)?(?:e-?\d+)?"
TERM = rf"(?:before|after)\.\w+|-?{NUMBER}"
CLAIM = re.compile(
    rf"\s*({TERM})\s*({'|'.join(COMPARISON_OPERATORS)})\s*({TERM})\s*(?:([+-])\s*({NUMBER}))?\s*"
)
SEED_KEY = "seed"
SEED_COUNT = 20
SAMPLE_COUNT = 5  # of the values of each control in `holds_for`


def evaluate_term(term: str, before: DemoState, after: DemoState) -> float:
    """Return the value of a numeric literal, or of a metric reference such as "after.accuracy".

    Raise InputError if the metric is unknown, or NaN at that state's step.
    """
    state_name, _, metric_name = term.partition(".")
    if not (state := {"before": before, "after": after}.get(state_name)):
        return float(term)
    if isnan(value := state.compute_metric(metric_name)):
        raise InputError(f"{term} has no value at step {state.step} of this run")
    return value


def parse_claim(claim: str) -> tuple[str, str, str, float]:
    """Return the left term, the operator, the right term and the offset that is added to it."""
    if not (match := CLAIM.fullmatch(claim)):
        raise InputError(
            f"a claim must have the form 'after.accuracy > before.accuracy + 5', got '{claim}'"
        )
    left, symbol, right, sign, offset = match.groups("")
    return left, symbol, right, float(sign + offset or 0)


def check_claim_names(claim: str, before: DemoState, after: DemoState) -> None:
    """Raise InputError if `claim` is malformed or names an unknown metric. It may be false."""
    left, _, right, _ = parse_claim(claim)
    for state_name, state in (("before.", before), ("after.", after)):
        for term in (left, right):
            if term.startswith(state_name):
                state.compute_metric(term.removeprefix(state_name))


def find_claim_error(claim: str, before: DemoState, after: DemoState) -> str:
    """Return why `claim` is invalid or false for these states, or "" if it holds."""
    try:
        left, symbol, right, offset = parse_claim(claim)
        values = evaluate_term(left, before, after), evaluate_term(right, before, after) + offset
    except InputError as error:
        return str(error)
    if COMPARISON_OPERATORS[symbol](*values):
        return ""
    return f"the claim '{claim}' is false: it compares {values[0]:g} with {values[1]:g}"


def find_range_errors(
    claims: Sequence[str], keys: Sequence[str], before: DemoState, after: DemoState
) -> Iterator[str]:
    """Yield a message for each of `claims` that fails at a sampled value of one of `keys`.

    A control that `after` changes is not varied, because the claims compare its two values.
    """
    for key in keys if claims else ():
        if before.get_value(key) != after.get_value(key):
            continue
        states = {
            value: (before.replace_value(key, value), after.replace_value(key, value))
            for value in _sample_values(before, key)
        }
        for claim in claims:
            errors = ((value, find_claim_error(claim, *pair)) for value, pair in states.items())
            if failure := next((item for item in errors if item[1]), None):
                yield f"'holds_for' names '{key}', but with {key} = {failure[0]!r} {failure[1]}"


def _sample_values(state: DemoState, key: str) -> list[Any]:
    """Return evenly spaced values of the control `key`, including its first and last."""
    if key == STEP_KEY:
        return list(range(state.compute_summary().step_count))  # all, as they need no other run
    control = state.controls[key]
    if isinstance(control, HiddenControl | MultiSelect):
        return []
    values = control.list_values()
    return [values[round(index)] for index in np.linspace(0, len(values) - 1, SAMPLE_COUNT)]


def find_seed_errors(claims: Sequence[str], before: DemoState, after: DemoState) -> Iterator[str]:
    """Yield a message for each of `claims` that does not hold on most of `SEED_COUNT` seeds."""
    for claim in claims:
        success_count = 0
        for seed in before.controls[SEED_KEY].list_values()[:SEED_COUNT]:
            states = (state.replace_value(SEED_KEY, seed) for state in (before, after))
            success_count += not find_claim_error(claim, *states)
            if success_count > SEED_COUNT // 2:  # the other seeds cannot change the result
                break
        else:
            yield f"the general claim '{claim}' holds on only {success_count} of {SEED_COUNT} seeds"
