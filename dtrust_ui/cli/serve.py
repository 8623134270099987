"""`dtrust serve`: the dashboard."""

import os
from contextlib import suppress

import click
lazy from streamlit.web.cli import main as streamlit

from dtrust_ui.cli.directories import lessons_option, strategies_option
from dtrust_ui.paths import APP_DIRECTORY
lazy from dtrust_ui.cli.room import open_room


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--room", is_flag=True, help="Let a class on your network join, with a code.")
@lessons_option
@strategies_option
@click.argument("streamlit_options", nargs=-1, type=click.UNPROCESSED)
def serve(room: bool, streamlit_options: tuple[str, ...]) -> None:
    """Run the dashboard.

    Every option of `streamlit run` also applies, such as --server.port (8501 by default) and
    --server.address.
    """
    os.environ["OMP_NUM_THREADS"] = "1"  # as in dashboard.py, but a room loads OpenMP before that
    # Uvicorn raises the signal again after its shutdown, and Click would print "Aborted!".
    with suppress(KeyboardInterrupt, click.Abort):
        room_flags = open_room(streamlit_options) if room else []
        arguments = ["run", str(APP_DIRECTORY / "dashboard.py"), *room_flags, *streamlit_options]
        streamlit(arguments, "streamlit", standalone_mode=False)
