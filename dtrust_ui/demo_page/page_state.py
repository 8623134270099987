"""A page's control values, which are stored in its URL."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs, urlencode

from dtrust_ui.controls import url
from dtrust_ui.controls.declarations import USER_DATA, Control, ControlValues, HiddenControl
from dtrust_ui.demo_page.user_datasets import get_user_datasets
from dtrust_ui.demos.common.base import DataForm
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.shell import session
from dtrust_ui.shell.hooks import HOOKS

NON_CONTROL_PARAMS = (*url.HISTORY_PARAMS, "pin")


@dataclass(frozen=True)
class PageState:
    """Reads and writes the current page's query parameters.

    Attributes:
        data_form: The page's controls.
        initial_values: A lesson screen's values, which apply while the URL names no control.
    """

    data_form: DataForm
    initial_values: ControlValues | None = None

    @property
    def user_data(self) -> UserDataset | None:
        """The session's data set, whether or not it is selected."""
        return get_user_datasets().active

    def form(self, values: ControlValues) -> Iterable[Control]:
        """The `Form` of this page for the session's data set."""
        return self.data_form(values, self.user_data)

    def read_values(self) -> dict[str, Any]:
        """Return the value of every control."""
        query_params = session.get_query_params()
        values = url.parse_query_params(query_params, self.form)
        if USER_DATA in (values.get("data"), *values.get("more_data", ())) or "pin" in query_params:
            HOOKS.refresh_user_datasets()
            values = url.parse_query_params(query_params, self.form)
        if self.initial_values is not None and not query_params.keys() & values.keys():
            return dict(self.initial_values)
        token = get_user_datasets().token_by_page.get(session.get_session().page_name)
        if values.get("data") == USER_DATA and self.user_data and token != self.user_data.token:
            # Hidden controls refer to points of a data set that has since been replaced.
            values |= {
                control.key: control.default
                for control in self.form(values)
                if isinstance(control, HiddenControl)
            }
        return values

    def read_pinned_values(self) -> dict[str, Any] | None:
        """Return the control values of the pinned run, if there is one."""
        pin = session.get_query_param("pin")
        return url.parse_query_params(parse_qs(pin), self.form) if pin else None

    def format_pin(self, values: ControlValues) -> str:
        """Return the value of the `pin` parameter for a run with `values`."""
        return urlencode(url.build_query_params(values, self.form), doseq=True) or url.DEFAULT_PIN

    def find_url_errors(self) -> list[str]:
        """Return a message for each parameter of the URL that the page cannot use."""
        query_params = {
            key: texts
            for key, texts in session.get_query_params().items()
            if key not in NON_CONTROL_PARAMS
        }
        pin_errors = url.find_query_errors(parse_qs(session.get_query_param("pin")), self.form)
        return [
            *(f"In this link, {error}" for error in url.find_query_errors(query_params, self.form)),
            *(f"In this link's pinned run, {error}" for error in pin_errors),
        ]

    def update_values(self, changes: ControlValues) -> None:
        self.write_values(self.read_values() | dict(changes))

    def reset_values(self) -> None:
        self.write_values(self.initial_values or {})

    def write_values(self, values: ControlValues) -> None:
        """Replace the URL's control parameters with those for `values`."""
        query_params = url.build_query_params(values, self.form)
        if self.initial_values is not None:
            is_initial = query_params == url.build_query_params(self.initial_values, self.form)
            # Name the first control even at its default: naming none selects `initial_values`.
            first = next(iter(self.form(values)))
            first_param = {first.key: first.format_url_values(values[first.key])}
            query_params = {} if is_initial else first_param | query_params
        if user_data := self.user_data:
            get_user_datasets().token_by_page[session.get_session().page_name] = user_data.token
        other_params = {
            key: texts
            for key, texts in session.get_query_params().items()
            if key in NON_CONTROL_PARAMS
        }
        session.set_query_params(other_params | query_params)
