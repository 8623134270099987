"""`dtrust serve --room`: configure the server for a classroom."""

import sys
from collections.abc import Sequence
from urllib.parse import urlsplit
lazy import resource

import click

from dtrust_core.labelling.store import JobStore
from dtrust_ui.classroom import room, room_store
from dtrust_ui.lessons.loader import BUILTIN_DIRECTORY, find_lesson_errors, find_lesson_paths
from dtrust_ui.server.urls import list_network_addresses, list_own_hostnames
from dtrust_ui.shell.internals.server import read_user_option
from dtrust_ui.shell.warmup import compile_engine
from dtrust_ui.workers import WORKER_POOL

MIN_OPEN_FILES = 10_240  # each tab has a few sockets, and macOS allows 256 files by default


def raise_open_file_limit() -> None:
    """Allow `MIN_OPEN_FILES`, or as many as the hard limit does. Windows has no such limit."""
    if sys.platform != "win32":
        soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        limit = MIN_OPEN_FILES
        if hard_limit != resource.RLIM_INFINITY:
            limit = min(limit, hard_limit)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limit, soft_limit), hard_limit))


def open_room(arguments: Sequence[str]) -> list[str]:
    """Load or create the room, and return the Streamlit flags to put before `arguments`."""
    address = read_user_option("server.address", arguments) or "0.0.0.0"
    flags = [
        f"--server.address={address}",
        "--server.headless=true",  # a tab opened at startup would have no key
        "--logger.hideWelcomeMessage=true",  # it would look up this computer on the internet
    ]
    if allowed_hosts := read_user_option("server.allowedHosts", arguments):
        # Streamlit accepts only these, so add the hosts of the printed links.
        public_address = read_user_option("browser.serverAddress", arguments) or "localhost"
        public_host = urlsplit(f"//{public_address.rpartition('//')[2]}").hostname
        own_hosts = ["127.0.0.1", address, *list_own_hostnames(), *list_network_addresses()]
        hosts = [*allowed_hosts, public_host, *own_hosts]
        flags += [f"--server.allowedHosts={host}" for host in hosts]
    raise_open_file_limit()
    click.echo("Getting ready (the first start takes some seconds) ...")
    compile_engine()
    WORKER_POOL.start()  # after compiling, so that the worker loads the loops from the disk cache
    for path in find_lesson_paths().values():
        if path.parent != BUILTIN_DIRECTORY:
            for error in find_lesson_errors(path):
                click.echo(error, err=True)
    room_store.active_store = room_store.RoomStore(JobStore().path.parent)
    if stored_room := room_store.active_store.load_room():
        click.echo("The last room continues. To start afresh, end it on the Class page.")
    room.active_room = stored_room or room.Room()
    return flags
