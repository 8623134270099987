"""The line that names the data and the settings of a saved figure."""

from dtrust_ui.controls.declarations import USER_DATA, Control, ControlValues, HiddenControl
from dtrust_ui.demos.common.base import Demo
from dtrust_ui.demos.common.user_dataset import UserDataset


def format_source(
    demo: Demo,
    page_name: str,
    values: ControlValues,
    pinned_values: ControlValues | None = None,
    user_data: UserDataset | None = None,
) -> str:
    """Name the data, the seed, each setting with a symbol, and any other that is not default."""

    def format_setting(control: Control, value: object) -> str:
        if control.key == "data" and value == USER_DATA and user_data:
            return f"Data = {user_data.source}"
        if isinstance(control, HiddenControl) and len(str(value).split()) == 1:
            return f"{control.description} = {value}"
        return control.format_assignment(value)

    def format_settings(run_values: ControlValues) -> str:
        return ", ".join(
            format_setting(control, run_values[control.key])
            for control in demo.form(run_values, user_data)
            if control.symbol
            or control.key in ("data", "seed")
            or (run_values[control.key] != control.default and not _is_display_option(control))
        )

    source = f"{demo.title or page_name}: {format_settings(values)}".removesuffix(": ")
    return f"Pinned: {format_settings(pinned_values)}\n{source}" if pinned_values else source


def _is_display_option(control: Control) -> bool:
    """Return whether the figure itself shows the value, as in a panel's title."""
    return control.is_view and control.has_widget
