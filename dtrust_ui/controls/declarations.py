"""Control declarations: each gives a widget, a URL parameter and the constraint on its value."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from dtrust_core import InputError

# Values by control key, for code that handles any form: URLs, widgets, lessons and the site.
# Code that knows its form reads a settings dataclass instead (demos/common/settings.py).
type ControlValues = Mapping[str, Any]

# A page's controls. The caller adds each control's value to the mapping as the control is yielded,
# so later controls can depend on earlier values: a scene's sliders default to that scene's shape.
type Form = Callable[[ControlValues], Iterable[Control]]

USER_DATA = "own"  # the value of the `data` control that selects the user's data set


@dataclass(frozen=True)
class Control:
    """A boolean switch, and the base class of the other controls.

    Attributes:
        key: The parameter's name in URLs and lesson files.
        description: The label, without the symbol.
        default: The value when a URL does not give one.
        symbol: The mathematical symbol that precedes the description, if any.
        help: The tooltip or caption.
        expander_label: The expander that contains the widget; "" for an always visible one.
        has_widget: False if only a handle, a click or a URL sets it.
        is_view: Whether it changes only the display of a run, and so applies to a pinned run too.
        panel_index: The only panel that it affects, or None for all.
        adjust_values: Maps all values, just after this one was changed, to those to use.
    """

    key: str
    description: str
    default: Any
    _: KW_ONLY
    symbol: str = ""
    help: str = ""
    expander_label: str = ""
    has_widget: bool = True
    is_view: bool = False
    panel_index: int | None = None
    adjust_values: Callable[[ControlValues], ControlValues] = dict

    @property
    def label(self) -> str:
        return f"{self.symbol} · {self.description}" if self.symbol else self.description

    def is_valid(self, value: Any) -> bool:
        return isinstance(value, bool)

    def list_values(self) -> list[Any]:
        """Return the values that the widget offers."""
        return [False, True]

    def format_constraint(self) -> str:
        """Describe the valid values, for an error message."""
        return "true or false"

    def format_value(self, value: Any) -> str:
        """Return the text that is displayed for `value`."""
        return self.format_url_value(value)

    def format_assignment(self, value: Any) -> str:
        """Return text such as "C = 10", for a title."""
        if isinstance(value, bool):
            return f"{self.description} {'on' if value else 'off'}"
        return f"{self.symbol or self.description} = {self.format_value(value)}"

    def format_url_value(self, value: Any) -> str:
        """Return the text that identifies `value` in a URL and in the player's messages."""
        return str(value).lower()

    def format_url_values(self, value: Any) -> list[str]:
        """Return one text per occurrence of the URL parameter."""
        return [self.format_url_value(value)]

    def parse_url_values(self, texts: Sequence[str]) -> Any:
        """Invert `format_url_values`. Unparsable `texts` give a value that fails `is_valid`."""
        return {"true": True, "false": False}.get(texts[-1].lower())


@dataclass(frozen=True)
class Slider(Control):
    """A number from `minimum` to `maximum`, which is an integer if `step` is."""

    minimum: float
    maximum: float
    step: float
    widget_range: tuple[float, float] | None = None  # if narrower than the valid range

    def is_valid(self, value: Any) -> bool:
        return type(value) in (int, type(self.step)) and self.minimum <= value <= self.maximum

    def list_values(self) -> list[Any]:
        start, end = self.widget_range or (self.minimum, self.maximum)
        value_count = round((end - start) / self.step) + 1
        return [round(start + index * self.step, 6) for index in range(value_count)]

    def format_constraint(self) -> str:
        number_type = "a whole number" if isinstance(self.step, int) else "a number"
        return f"{number_type} from {self.minimum:g} to {self.maximum:g}"

    def format_url_value(self, value: Any) -> str:
        return f"{value:zg}" if isinstance(value, float) else str(value)

    def parse_url_values(self, texts: Sequence[str]) -> Any:
        try:
            return type(self.step)(texts[-1])
        except ValueError:
            return None


@dataclass(frozen=True)
class Choice(Control):
    """One of several options.

    Attributes:
        options: The label of each value. Labels never appear in a URL, so they can be reworded.
        unlisted_options: Further valid values, which the menu shows only while they are selected.
        url_values: The URL value of each option whose URL value is not the value itself.
    """

    options: Mapping[Any, str]
    unlisted_options: Mapping[Any, str] = field(default_factory=dict)
    url_values: Mapping[Any, str] = field(default_factory=dict)

    def is_valid(self, value: Any) -> bool:
        return value in [*self.options, *self.unlisted_options]

    def list_values(self) -> list[Any]:
        return list(self.options)

    def format_constraint(self) -> str:
        return ", ".join(map(repr, self.options))

    def format_value(self, value: Any) -> str:
        return self.options.get(value) or self.unlisted_options.get(value, "")

    def format_url_value(self, value: Any) -> str:
        text = "auto" if value is None else value if isinstance(value, str) else f"{value:g}"
        return self.url_values.get(value, text)

    def parse_url_values(self, texts: Sequence[str]) -> Any:
        matches = (
            value
            for value in [*self.unlisted_options, *self.options]
            if texts[-1] in (self.format_url_value(value), str(value))
        )
        return next(matches, texts)


@dataclass(frozen=True)
class SelectSlider(Choice):
    """A slider over the options that `build_number_options` returns."""

    def format_constraint(self) -> str:
        return ", ".join(map(self.format_url_value, self.options))


@dataclass(frozen=True)
class MultiSelect(Choice):
    """A list of up to `max_selections` options."""

    max_selections: int | None = None

    def is_valid(self, value: Any) -> bool:
        return (
            isinstance(value, list)
            and all(item in list(self.options) for item in value)
            and len(value) <= (self.max_selections or len(self.options))
        )

    def format_constraint(self) -> str:
        return f"up to {self.max_selections or len(self.options)} of {super().format_constraint()}"

    def format_url_values(self, value: Any) -> list[str]:
        return [self.format_url_value(item) for item in value] or [""]

    def parse_url_values(self, texts: Sequence[str]) -> Any:
        return [Choice.parse_url_values(self, [text]) for text in dict.fromkeys(texts) if text]


@dataclass(frozen=True)
class HiddenControl(Control):
    """Space-separated text that pointer gestures write. It has a URL parameter, but no widget."""

    has_widget: bool = field(default=False, kw_only=True)

    def is_valid(self, value: Any) -> bool:
        return isinstance(value, str)

    def format_constraint(self) -> str:
        return "text"

    def format_assignment(self, value: Any) -> str:
        return f"{self.description}: {len(value.split()) or 'none'}"

    def format_url_value(self, value: Any) -> str:
        return value

    def parse_url_values(self, texts: Sequence[str]) -> Any:
        return texts[-1]


def build_log_series(minimum: float, maximum: float) -> tuple[float, ...]:
    """Return round numbers in the closed range, six per decade."""
    numbers = (
        float(f"{mantissa}e{exponent}")
        for exponent in range(-4, 6)
        for mantissa in (1, 1.5, 2, 3, 5, 7)
    )
    return tuple(number for number in numbers if minimum <= number <= maximum)


def build_number_options(*values: float | None) -> dict[float | None, str]:
    """Return a label for each of `values`, where None means automatic."""
    return {value: "auto" if value is None else f"{value:g}" for value in values}


def resolve_values(form: Form, given: ControlValues) -> dict[str, Any]:
    """Return a value for every control of `form`: the one in `given`, or else its default.

    Raises:
        InputError: If `given` has an unknown key or an invalid value.
    """
    values, errors = resolve_with_errors(form, given)
    if errors:
        raise InputError(errors[0])
    return values


def resolve_with_errors(form: Form, given: ControlValues) -> tuple[dict[str, Any], list[str]]:
    """Like `resolve_values`, but use defaults for invalid values and return the error messages."""
    values: dict[str, Any] = {}
    errors = []
    for control in form(values):
        value = given.get(control.key, control.default)
        values[control.key] = value if control.is_valid(value) else control.default
        if not control.is_valid(value):
            errors.append(
                f"'{control.key}' cannot be {value!r}: it takes {control.format_constraint()}"
            )
    return values, errors + [
        f"there is no setting '{key}' here: choose from {', '.join(values)}"
        for key in given
        if key not in values
    ]
