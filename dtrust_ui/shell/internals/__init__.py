"""All code that relies on undocumented Streamlit behaviour. Review it when upgrading Streamlit."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state.query_params import EMBED_QUERY_PARAMS_KEYS

from dtrust_ui.renderers.canvas.bundle import bundle_script

DIRECTORY = Path(__file__).parent


def is_history_navigation() -> bool:
    """Return whether the browser's Back or Forward started this script run."""
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation


def get_script_run_query_params() -> dict[str, list[str]]:
    """Return the query parameters that this script run received or set, without the embed options.

    Streamlit's public `query_params` is unsuitable: a tab's overlapping script runs share it.
    """
    context = get_script_run_ctx()
    query_params = parse_qs(context.query_string if context else "", keep_blank_values=True)
    return {
        key: values
        for key, values in query_params.items()
        if key.lower() not in EMBED_QUERY_PARAMS_KEYS
    }


@contextmanager
def defer_interruption() -> Iterator[None]:
    """Keep Streamlit from stopping this script run within the block.

    A tab's next request otherwise stops the run at its next Streamlit call, even in a callback.
    """
    context: Any = get_script_run_ctx()
    runner = context.yield_check.__self__
    was_executing, runner._execing = runner._execing, False
    try:
        yield
    finally:
        runner._execing = was_executing


@st.fragment(run_every=24 * 3600)
def rerun_on_reconnect() -> None:
    """Make the page rerun when it reconnects to a restarted server, which needs a timer."""


def add_style(file: Path | str) -> None:
    """Add the style sheet `file`: an absolute path, or a file name in this directory."""
    st.html(f"<style>{read_text(file)}</style>")


def add_component(file: Path | str, key: str, style: str = "", **options: Any) -> None:
    """Mount the JavaScript module `file` here, with the optional style sheet `style`.

    Paths are resolved as in `add_style`. `options` are passed to the component.
    """
    name, css = Path(file).stem + Path(style).stem, read_text(style) if style else None
    component = st.components.v2.component(
        name, js=bundle_script(DIRECTORY / file), css=css, isolate_styles=False
    )
    component(key=key, **options)


def add_script(file: Path | str, key: str, **options: Any) -> None:
    """Mount the JavaScript module `file` as `add_component` does, in a hidden container."""
    with st.container(key=f"hidden-{key}"):
        add_component(file, key, **options)


@cache
def read_text(file: Path | str) -> str:
    """Return the content of `file`, whose path is resolved as in `add_style`."""
    return (DIRECTORY / file).read_text(encoding="utf-8")
