"""The drawing board, its tools and its undo history."""

from typing import NamedTuple

import numpy as np
import streamlit as st

from dtrust_core.scenes import CLASS_NAMES
from dtrust_ui.animation import theme
from dtrust_ui.animation.events import parse_gesture
from dtrust_ui.animation.model import PointerGesture
from dtrust_ui.demos.common.user_dataset import MAX_ANIMATED_ROWS, UserDataset
from dtrust_ui.shell import player_component
from dtrust_ui.shell.page_layout import render_button, render_download_button
from dtrust_ui.shell.session import get_session
from dtrust_ui.user_data import scatter_plots
from dtrust_ui.user_data.drawing import BOARD_HALF_WIDTH, Drawing

TOOL_HINTS = {
    "Spray": "Drag to spray points of class {}.",
    "Click": "Click to place one point of class {}.",
    "Erase": "Click or drag to erase points of any class.",
}
MAX_UNDO_DEPTH = 100


class DrawingHistory:
    """A session's undo and redo stacks. The last of `drawings` is the current one."""

    def __init__(self) -> None:
        self.drawings = [Drawing()]
        self.undone_drawings: list[Drawing] = []

    def push(self, drawing: Drawing) -> None:
        """Make `drawing` current and clear the redo stack, unless the edit had no effect."""
        if len(drawing) != len(self.drawings[-1]):
            self.drawings = [*self.drawings[-MAX_UNDO_DEPTH:], drawing]
            self.undone_drawings.clear()

    def undo(self) -> None:
        if len(self.drawings) > 1:
            self.undone_drawings.append(self.drawings.pop())

    def redo(self) -> None:
        if self.undone_drawings:
            self.drawings.append(self.undone_drawings.pop())


class Brush(NamedTuple):
    """A key of TOOL_HINTS, an index into CLASS_NAMES, and a radius in unzoomed board units."""

    tool: str
    code: int
    radius: float

    def apply_gesture(self, gesture: PointerGesture) -> None:
        """Edit the current drawing along `gesture.path`."""
        history = get_session().get_state(DrawingHistory)
        drawing = history.drawings[-1]
        # Scale the radius, so that its size on screen is independent of the zoom.
        radius = self.radius * gesture.view_width / (2 * BOARD_HALF_WIDTH)
        if self.tool == "Erase":
            history.push(drawing.erase_points(gesture.path, radius))
        elif self.tool == "Spray":
            history.push(drawing.spray_points(gesture.path, radius, self.code))
        else:
            history.push(drawing.add_points(gesture.path[:1], self.code))


def render_drawing_tools() -> Brush:
    """Render the brush settings and the history buttons, and return the selected brush."""

    def render_selector(label: str, options: list[str]) -> str:
        return st.segmented_control(
            label, options, default=options[0], required=True, key=f"brush-{label}",
            persist_state="session", width="stretch",
        )  # fmt: skip

    name, tool = (
        render_selector("Class", list(CLASS_NAMES)),
        render_selector("Tool", list(TOOL_HINTS)),
    )
    radius = st.slider(
        "Brush size", 0.2, 2.0, 0.8, 0.1, "%g", key="brush-size", persist_state="session",
        disabled=tool == "Click",
    )  # fmt: skip
    history = get_session().get_state(DrawingHistory)
    depth, drawing = len(history.drawings), history.drawings[-1]
    with st.container(horizontal=True):
        # Each click changes the keys, which signals to presses.js that it may send the next.
        render_button("Undo", history.undo, f"undo-{depth}", disabled=depth < 2, shortcut="Z")
        if history.undone_drawings:
            render_button("Redo", history.redo, f"redo-{depth}", shortcut="Y")
        render_button("Clear", lambda: history.push(Drawing()), disabled=not drawing)
        render_download_button("Drawing (CSV)", drawing.to_csv, "drawing.csv", disabled=not drawing)
    return Brush(tool, CLASS_NAMES.index(name), radius)


def render_board(brush: Brush) -> UserDataset | None:
    """Render the current drawing, which `brush` edits, and return its data set."""
    drawing = get_session().get_state(DrawingHistory).drawings[-1]
    layers = scatter_plots.build_class_layers(
        drawing.xy, drawing.codes, CLASS_NAMES, lambda code: theme.build_labelled_style(code, 3.4)
    )
    counts = np.bincount(drawing.codes, minlength=len(CLASS_NAMES))
    caption = f"<b>{TOOL_HINTS[brush.tool].format(CLASS_NAMES[brush.code])}</b>"
    if len(drawing) == MAX_ANIMATED_ROWS:
        caption = f"<b>The board is full at {len(drawing):,} points.</b>"
    payload = scatter_plots.build_payload(
        "Your drawing",
        (-BOARD_HALF_WIDTH, BOARD_HALF_WIDTH, -BOARD_HALF_WIDTH, BOARD_HALF_WIDTH),
        layers,
        f"{caption} By keyboard: Tab to the board, aim with the arrows and press Enter.",
        legend=scatter_plots.build_class_legend(
            [f"{name}: {count}" for name, count in zip(CLASS_NAMES, counts, strict=True)]
        ),
        pointer_mode="click" if brush.tool == "Click" else "spray",
    )
    player_component.render_player(
        payload,
        "player:board",
        on_event=lambda event: brush.apply_gesture(parse_gesture(event.get("gesture"))),
    )
    return drawing.dataset
