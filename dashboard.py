"""The ASGI application. Run it with `streamlit run dashboard.py`."""

import os

# OpenMP reads this when scikit-learn is imported. A later limit would hold only in its own thread.
os.environ["OMP_NUM_THREADS"] = "1"

import streamlit as st
from starlette.middleware import Middleware

from dtrust_ui.classroom.hooks import register_classroom_hooks
from dtrust_ui.labelling.hooks import register_labelling_hooks
from dtrust_ui.server.index_route import build_index_routes
from dtrust_ui.server.lifespan import run_lifespan
from dtrust_ui.server.middleware import AuthMiddleware
from dtrust_ui.server.player_route import build_player_route
from dtrust_ui.server.room_route import build_room_route
from dtrust_ui.server.student_page import StudentPageMiddleware
from dtrust_ui.server.tab_route import build_tab_routes
from dtrust_ui.shell.hooks import HOOKS
from dtrust_ui.shell.pages import PAGES, START


def run_page() -> None:
    """Run the script of the page that the URL's path selects."""
    pages = [st.Page(page.script, default=page is START) for page in PAGES]
    st.navigation(pages, position="hidden").run()


register_classroom_hooks(HOOKS)
register_labelling_hooks(HOOKS)
app = st.App(
    run_page,
    routes=[*build_index_routes(), build_player_route(), build_room_route(), *build_tab_routes()],
    middleware=[Middleware(AuthMiddleware), Middleware(StudentPageMiddleware)],
    lifespan=run_lifespan,
)
