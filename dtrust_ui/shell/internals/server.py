"""Streamlit's undocumented configuration and server interfaces."""

import logging
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from streamlit import cli_util, config, runtime, url_util
from streamlit.runtime import backend_operation_handler
from streamlit.runtime.state import SessionState
from streamlit.web.cli import main_run
from streamlit.web.server.starlette.starlette_routes import ROUTE_HEALTH
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from dtrust_core import InputError
from dtrust_ui.paths import APP_DIRECTORY

HEALTH_ROUTE = f"/{ROUTE_HEALTH}"
is_option_set = config.is_manually_set
open_browser = cli_util.open_browser


def get_public_host() -> str | None:
    """Return the host name in `browser.serverAddress`, or None if that option is not set."""
    if not is_option_set("browser.serverAddress"):
        return None
    return url_util.get_hostname(config.get_option("browser.serverAddress"))


def is_in_allowed_hosts(host: str) -> bool:
    return bool(config.get_option("server.allowedHosts")) and is_host_allowed(host)


def read_user_option(name: str, arguments: Sequence[str]) -> Any:
    """Return the value that the user gave option `name`, or None, before Streamlit starts.

    The sources and their order are Streamlit's: `arguments`, the environment, then config files.
    The dashboard's own `server.address = "localhost"` is a default, so it is skipped.
    """
    parameters = main_run.make_context("dtrust", list(arguments)).params
    if value := parameters[name.replace(".", "_")]:
        return value
    section, key = name.split(".")
    bundled_path = (APP_DIRECTORY / ".streamlit/config.toml").resolve()
    for path in (bundled_path, *map(Path, reversed(config.get_config_files("config.toml")))):
        if not path.exists():
            continue
        try:
            value = tomllib.loads(path.read_text("utf-8")).get(section, {}).get(key)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path} is not valid TOML: {error}") from error
        if value and (path.resolve(), value) != (bundled_path, "localhost"):
            return config._maybe_read_env_variable(value)
    return None


def filter_download_errors() -> None:
    """Keep a download's InputError out of the log. The button still reports its failure."""

    def is_unexpected(record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        return not (error and isinstance(error.__cause__, InputError))

    logging.getLogger(backend_operation_handler.__name__).addFilter(is_unexpected)


def expire_sessions() -> set[str]:
    """Drop sessions that are past `server.disconnectedSessionTTL`. Return the others' ids."""
    manager: Any = runtime.get_instance()._session_mgr
    with manager._storage_lock:
        expired = manager._session_storage._cache.expire()
    for _, info in expired:
        info.session.shutdown()
        # The runtime's message loop still refers to the last session that it served.
        info.session._session_state = SessionState()  # `clear` would keep the widgets' callbacks
        info.session._fragment_storage.clear()
    return {info.session.id for info in manager.list_sessions()}
