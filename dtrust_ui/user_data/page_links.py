"""Buttons from the Your data page to the pages that accept a user's data set."""

import streamlit as st

from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.shell.page_layout import navigate_to
from dtrust_ui.shell.pages import PAGES

PROJECTION_NOTE = "Margins uses this picture, and the others every feature."
TWO_COLUMNS_NOTE = "Compare uses every feature, and the others start from this picture."


def render_page_links(dataset: UserDataset | None, disabled_caption: str) -> None:
    """Render the buttons. If `dataset` is None, disable them and show `disabled_caption`."""
    st.markdown("**Run a page on it**")
    with st.container(horizontal=True):
        pages = [page for page in PAGES if page.accepts_user_data]
        clicked_pages = [page for page in pages if st.button(page.name, disabled=dataset is None)]
    if dataset is None:
        st.caption(disabled_caption)
    else:
        st.caption(
            f"Its {len(dataset.xy):,} labelled rows are “Your data” in every Data menu until you "
            "reload or close this tab. "
            + (PROJECTION_NOTE if dataset.is_projected else TWO_COLUMNS_NOTE)
        )
    for page in clicked_pages:
        navigate_to(page, {"data": ["Your data"]})
