"""The state of one browser tab: its URL's query parameters, and all that a URL cannot hold."""

import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import RLock
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st

from dtrust_core import InputError
from dtrust_core.quota import RoomBusyError
from dtrust_ui.controls.url import QueryParams
from dtrust_ui.shell import internals

IN_FLIGHT_SECONDS = 2  # how long a request may still carry superseded query parameters
MAX_SUPERSEDED_COUNT = 200


@dataclass
class Session:
    """The shell's state for one tab, and the container of each feature's state.

    Attributes:
        page_name: The name of the current page.
        query_params_by_page: Each page's latest query parameters, for the navigation's links.
        superseded_query_params: The current page's earlier query parameters, each with the
            `time.monotonic()` at which it was replaced.
        widget_options: The options that each select box was last rendered with, by widget key.
        cache: The (inputs, result, error message) of `get_or_compute`, by key.
        last_event_id: The id of the last event from a player that was applied.
        endpoints: The current page's latest `endpoints.Endpoint`s, by token.
        script_run_count: The number of script runs that have begun.
        last_completed_script_run: The number of the last script run that reached its end.
        lock: Serialises callbacks. A tab's next script run can begin before its last has ended.
        feature_states: The instances that `get_state` has created, by class.
        token: A secret that only this tab knows, with which it names the session to a route.
    """

    page_name: str = ""
    query_params_by_page: dict[str, QueryParams] = field(default_factory=dict)
    superseded_query_params: list[tuple[float, QueryParams]] = field(default_factory=list)
    widget_options: dict[str, Mapping[Any, str]] = field(default_factory=dict)
    cache: dict[str, tuple[object, Any, str | None]] = field(default_factory=dict)
    last_event_id: int = 0
    endpoints: dict[str, object] = field(default_factory=dict)
    script_run_count: int = 0
    last_completed_script_run: int = 0
    lock: RLock = field(default_factory=RLock)
    feature_states: dict[type, Any] = field(default_factory=dict)
    token: str = field(default_factory=lambda: secrets.token_hex(16))

    def get_state[T](self, state_class: type[T]) -> T:
        """Return this session's instance of `state_class`, which is created on first use.

        A feature declares its state as a dataclass whose fields all have defaults.
        """
        return self.feature_states.setdefault(state_class, state_class())


@dataclass
class SocketContext:
    """What a script run would supply, for code that answers a tab's WebSocket instead.

    Attributes:
        redirect_url: A relative URL for the browser to open, if an event leaves the page.
    """

    session: Session
    cookies: Mapping[str, str]
    query_params: QueryParams
    redirect_url: str = ""


socket_context: ContextVar[SocketContext | None] = ContextVar("socket_context", default=None)
_shared_sessions: WeakValueDictionary[str, Session] = WeakValueDictionary()


def get_session() -> Session:
    if context := socket_context.get():
        return context.session
    return st.session_state.setdefault("session", Session())


def get_cookies() -> Mapping[str, str]:
    return context.cookies if (context := socket_context.get()) else st.context.cookies


def share_session() -> str:
    """Return the token for which `find_session` returns the current session, while that lives."""
    session = get_session()
    _shared_sessions[session.token] = session
    return session.token


def find_session(token: str) -> Session | None:
    return _shared_sessions.get(token)


@contextmanager
def lock_session() -> Iterator[None]:
    """Hold the session lock and defer script interruption."""
    with internals.defer_interruption(), get_session().lock:
        yield


def begin_script_run(page_name: str) -> int:
    """Record that a script run of page `page_name` begins, and return its number, from 1."""
    session = get_session()
    with session.lock:
        session.script_run_count += 1
        if page_name != session.page_name:
            session.endpoints = {}
        is_navigation = (
            page_name != session.page_name
            or get_query_params() != session.query_params_by_page[page_name]
        )
        if is_navigation or internals.is_history_navigation():
            session.page_name, session.superseded_query_params = page_name, []
        session.query_params_by_page[page_name] = get_query_params()
        # Parameters that an interrupted script run has set never reach the browser.
        if _get_browser_query_params() != get_query_params():
            st.query_params.from_dict(get_query_params())
        return session.script_run_count


def get_query_params() -> QueryParams:
    """Return the page's current query parameters, without `step`.

    The browser can send a second request before it receives the parameters that the first has
    set. Such a request carries superseded parameters, so the latest ones are returned instead.
    """
    if context := socket_context.get():
        return context.query_params
    session, now, received = get_session(), time.monotonic(), _get_browser_query_params()
    if any(
        received == superseded and now - timestamp < IN_FLIGHT_SECONDS
        for timestamp, superseded in session.superseded_query_params
    ):
        return session.query_params_by_page[session.page_name]
    return received


def restore_query_params() -> None:
    """Replace the request's parameters by the latest if they are superseded, however long ago.

    Call it for a request that cannot be a navigation, which may ask for earlier parameters.
    """
    session, received = get_session(), _get_browser_query_params()
    if any(received == superseded for _, superseded in session.superseded_query_params):
        st.query_params.from_dict(session.query_params_by_page[session.page_name])


def _get_browser_query_params() -> QueryParams:
    """Return the request's parameters without `step`, which only the player reads and writes."""
    return {
        name: values
        for name, values in internals.get_script_run_query_params().items()
        if name != "step"
    }


def get_query_param(name: str) -> str:
    """Return the last value of query parameter `name`, or "" if it is absent."""
    return get_query_params().get(name, [""])[-1]


def set_query_params(query_params: QueryParams) -> None:
    """Replace all of the page's query parameters."""
    if context := socket_context.get():
        context.query_params = query_params
        return
    session = get_session()
    session.superseded_query_params = [
        *session.superseded_query_params[-MAX_SUPERSEDED_COUNT:],
        (time.monotonic(), get_query_params()),
    ]
    session.query_params_by_page[session.page_name] = query_params
    st.query_params.from_dict(query_params)


def set_query_param(name: str, value: str | None) -> None:
    """Set query parameter `name`, or remove it if `value` is None. Keep the others."""
    others = {key: values for key, values in get_query_params().items() if key != name}
    set_query_params(others if value is None else others | {name: [value]})


def redirect(url: str) -> None:
    """Make the browser of the current `SocketContext` open the relative `url`."""
    context = socket_context.get()
    assert context
    context.redirect_url = url


def has_widget(key: str) -> bool:
    """Return whether this session has rendered widget `key`. It has none after a restart."""
    return key in st.session_state


def get_widget_value(key: str) -> Any:
    return st.session_state[key]


def set_widget_value(key: str, value: Any) -> None:
    st.session_state[key] = value


def update_widget_options(key: str, options: Mapping[Any, str]) -> bool:
    """Record the `options` (value to label) of widget `key`, and return whether they changed.

    The browser stores a selection by its label, so the value must be set again after a change.
    """
    widget_options = get_session().widget_options
    previous, widget_options[key] = widget_options.get(key), options
    return previous != options


def get_or_compute[T](
    key: str, inputs: object, compute: Callable[[], T], spinner_text: str = "Working …"
) -> T:
    """Return `compute()`, cached under `key` in this session until `inputs` compare unequal.

    An InputError from `compute` is cached too, and raised again, unless it is a RoomBusyError.
    """
    cache = get_session().cache
    placeholder = st.empty()  # also on a cache hit, so that later elements keep their positions
    if key not in cache or cache[key][0] != inputs:
        cache.pop(key, None)
        with placeholder, st.spinner(spinner_text):
            try:
                cache[key] = inputs, compute(), None
            except RoomBusyError:
                raise
            except InputError as error:
                cache[key] = inputs, None, str(error)
    _, result, error_message = cache[key]
    if error_message is not None:
        raise InputError(error_message)
    return result
