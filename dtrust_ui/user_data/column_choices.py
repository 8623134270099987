"""The user's choices for a file's columns: the label column, and the kind of each other one."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from uuid import uuid4

import streamlit as st

from dtrust_core.tables import Column, Kind, Table, guess_label
from dtrust_core.tables.features.labels import list_label_choices
from dtrust_core.tables.limits import MAX_CLASSES
from dtrust_core.validation import sanitise_text
from dtrust_ui.shell import internals, session
from dtrust_ui.shell.markdown import remove_command_flags
from dtrust_ui.shell.page_layout import build_change_callback, run_callback
from dtrust_ui.user_data.table_html import shorten_heading

KINDS_SCRIPT = Path(__file__).with_name("kinds.js")
NO_LABEL = ""  # no column has this name


class ColumnChoices:
    """The choices for one table, and their widgets. The session caches it across pages.

    Attributes:
        label_column: The selected label column, or None.
        is_guess: Whether `label_column` is still the initial guess.
        kinds: The kinds that the user has overridden, by column name.
    """

    def __init__(self, table: Table) -> None:
        self.label_column, self.is_guess = guess_label(table), True
        self.kinds: dict[str, Kind] = {}
        self._table, self._id = table, uuid4().hex

    def render_label_selector(self) -> None:
        """Render the selector of the label column."""
        names, key = [NO_LABEL, *list_label_choices(self._table)], f"label-{self._id}"
        session.set_widget_value(key, self.label_column if self.label_column in names else NO_LABEL)
        st.selectbox(
            "Label column",
            names,
            format_func=lambda name: sanitise_text(name) or "(none: nothing is labelled yet)",
            key=key,
            on_change=build_change_callback(key, lambda name: self._set_label_column(name or None)),
        )

    def render_label_options(self) -> dict[str, list[str]]:
        """Render the selectors of `classes` and `unlabelled`, and return them for `prepare`."""
        if (column := self.label_column) is None:
            return {}
        frequent_values = session.get_or_compute(
            "label-values",
            (self._table, column),
            lambda: sorted(dict(self._table.count_values(column).most_common(2 * MAX_CLASSES))),
        )
        widget_labels = {
            "unlabelled": "Labels that mean none, such as −1",
            "classes": "Labels that are classes, such as NA",
        }
        with st.expander("How to read the labels"):
            return {
                name: st.multiselect(
                    widget_label,
                    frequent_values,
                    format_func=sanitise_text,
                    placeholder="Automatic",
                    key=f"{name}-{self._id}-{column}",
                    persist_state="session",
                )
                for name, widget_label in widget_labels.items()
            }

    def render_kinds_table(self, columns: Sequence[Column]) -> None:
        """Render a table of `columns` with a selector for each kind."""

        def on_change() -> None:
            if selection := session.get_widget_value("kinds").get("chosen"):
                self._set_kind(columns[selection["at"]], Kind(selection["kind"]))

        table_rows = [
            (
                sanitise_text(shorten_heading(name), 60),
                kind,
                sanitise_text(remove_command_flags(reason)),
            )
            for name, kind, reason in columns
        ]
        internals.add_component(
            KINDS_SCRIPT,
            "kinds",
            data={"columns": table_rows, "kinds": list(Kind)},
            on_chosen_change=partial(run_callback, on_change),
        )
        st.caption(
            "Dates and ids are only shown. Numbers, categories, text and vectors are learned from."
        )

    def _set_label_column(self, label_column: str | None) -> None:
        self.label_column, self.is_guess = label_column, False
        self.kinds = {
            name: kind
            for name, kind in self.kinds.items()
            if kind != Kind.LABEL and name != label_column
        }

    def _set_kind(self, column: Column, kind: Kind) -> None:
        if kind == Kind.LABEL:
            self._set_label_column(column.name)
        elif column.kind == Kind.LABEL or column.name == self.label_column:
            self._set_label_column(None)
        self.kinds[column.name] = kind
