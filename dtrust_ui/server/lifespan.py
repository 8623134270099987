"""Startup and background work. It runs once the socket is bound, so the port is final."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import click
import streamlit as st
from threadpoolctl import threadpool_limits

from dtrust_ui.classroom import room, room_store
from dtrust_ui.classroom.changes import ChangeTimes
from dtrust_ui.server.credentials import get_owner_token
from dtrust_ui.server.memory import free_memory_periodically
from dtrust_ui.server.room_changes import notify_subscribers
from dtrust_ui.server.urls import build_base_url, get_configured_host, list_network_addresses
from dtrust_ui.shell.internals.server import filter_download_errors, open_browser

ROOM_SYNC_SECONDS = 0.1  # the changes within this interval make one write and one message


@asynccontextmanager
async def run_lifespan(app: st.App) -> AsyncIterator[None]:
    # Sessions run in parallel threads, which BLAS threads would compete with. threadpoolctl keeps a
    # reference to the calling thread, so a script thread's session would never be freed.
    threadpool_limits(1)
    filter_download_errors()
    _save_room()
    announce_urls()
    tasks = [*map(asyncio.create_task, (free_memory_periodically(), _sync_room()))]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        _save_room()


def announce_urls() -> None:
    """Print the links, and open a browser unless `server.headless` is set."""
    host = get_configured_host()
    local_url = build_base_url(host or "localhost")
    if room.active_room:
        hosts = [host] if host else list_network_addresses()
        if not hosts:
            click.echo(
                "This computer is on no network. Connect it and restart, so others can join."
            )
        room.active_room.base_urls = [build_base_url(name) for name in hosts] or [local_url]
        click.echo(
            "Students open: "
            f"{' or '.join(map(room.active_room.build_join_url, room.active_room.base_urls))}"
        )
        click.secho(f"You open: {local_url}/Class?key={room.active_room.teacher_key}", bold=True)
    if not st.get_option("server.headless"):
        open_browser(local_url)  # without the token: other accounts can read a command line
    owner_url = f"{local_url}/Label?token={get_owner_token().value}"
    click.echo(f"Owner's link, which opens all labelling jobs (keep it private): {owner_url}")


async def _sync_room() -> None:
    """Store each change of the room, and then tell the browsers. Print a new room's links."""
    synced_room, synced_times = room.active_room, ChangeTimes().copy()
    while active_room := room.active_room:
        times = active_room.change_times.copy()
        if (active_room, times) != (synced_room, synced_times):
            await asyncio.to_thread(_save_room)
            if active_room is synced_room:
                notify_subscribers([topic for topic, _ in times.items() - synced_times.items()])
            else:
                notify_subscribers()
                announce_urls()
            synced_room, synced_times = active_room, times
        await asyncio.sleep(ROOM_SYNC_SECONDS)


def _save_room() -> None:
    if room.active_room and (store := room_store.active_store):
        try:
            store.save_room(room.active_room)
        except sqlite3.DatabaseError as error:  # the class can go on, and the next change retries
            logging.getLogger(__name__).error("Cannot save the room to %s: %s", store.path, error)
