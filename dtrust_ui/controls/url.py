"""Conversion between control values and URL query parameters, which omit default values."""

from typing import Any

from dtrust_ui.controls.declarations import Control, ControlValues, Form, resolve_with_errors

type QueryParams = dict[str, list[str]]

# With the path, these identify a history entry.
DEFAULT_PIN = "defaults"  # the value of `pin` for a run with default values
HISTORY_PARAMS = ("lesson", "stop", "build", "guess", "figure", "run")


def parse_query_params(query_params: QueryParams, form: Form) -> dict[str, Any]:
    """Return a value for every control of `form`; the default for a missing or invalid one."""
    values: dict[str, Any] = {}
    for control in form(values):
        texts = query_params.get(control.key)
        value = control.parse_url_values(texts) if texts else control.default
        values[control.key] = value if control.is_valid(value) else control.default
    return values


def find_query_errors(query_params: QueryParams, form: Form) -> list[str]:
    """Return a message for each parameter that `parse_query_params` cannot use."""
    controls = {control.key: control for control in form(parse_query_params(query_params, form))}
    errors = []
    for key, texts in query_params.items():
        if not (control := controls.get(key)):
            errors.append(f"{key!r:.60} is not a setting here, so it is ignored.")
        elif not control.is_valid(control.parse_url_values(texts)):
            errors.append(
                f"'{key}' cannot be {', '.join(texts)!r:.60}, so it is at its default. "
                f"It takes {control.format_constraint()}."
            )
    return errors


def build_query_params(given: ControlValues, form: Form) -> QueryParams:
    """Return the parameters for those values in `given` that are valid and not the default."""
    values, _ = resolve_with_errors(form, given)
    return {
        control.key: control.format_url_values(values[control.key])
        for control in form(values)
        if values[control.key] != control.default
    }


def apply_change(form: Form, values: ControlValues, control: Control, value: Any) -> dict[str, Any]:
    """Return `values` with `control` set to `value`.

    Another control that was at its default takes its new default, which may depend on `value`.
    """
    new_values = dict(control.adjust_values({**values, control.key: value}))
    for other in form(values):
        is_unchanged = other.key != control.key and new_values.get(other.key) == values[other.key]
        if is_unchanged and values[other.key] == other.default:
            new_values.pop(other.key, None)
    return resolve_with_errors(form, new_values)[0]


def parse_index(text: str, count: int) -> int | None:
    """Return `text` as an index in `range(count)`, or None if it is not one."""
    is_number = text.isascii() and text.isdigit() and len(text) < 9
    return int(text) if is_number and int(text) < count else None
