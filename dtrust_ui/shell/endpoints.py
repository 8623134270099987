"""Lets the player's HTTP route, which has no session, call what a script run has registered."""

from asyncio import Lock
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from dtrust_core.quota import Quota
from dtrust_ui.shell.hooks import HOOKS
from dtrust_ui.shell.session import get_cookies, get_session

ROUTE_PATH = "api/player"  # relative to the base URL
MAX_SESSION_ENDPOINTS = 4  # the browser can be a few script runs behind the server

# Slow work yields its progress, from 0 to 1, and at last its result.
type ResponseBody = bytes | Iterator[float | bytes]
type RequestHandler = Callable[[dict[str, Any]], ResponseBody]


@dataclass(frozen=True, eq=False)
class Endpoint:
    """The handler of one player's requests, with the context of the script run that rendered it.

    Attributes:
        cookies: The session's cookies, which identify its user.
        quota: The limits on each request.
        lock: Shared by a session's endpoints, so that a session occupies one thread at most.
    """

    handle_request: RequestHandler
    cookies: Mapping[str, str]
    quota: Quota
    lock: Lock


@dataclass
class EndpointState:
    """The `Endpoint.lock` of a session."""

    lock: Lock = field(default_factory=Lock)


# Only a session has strong references, so an endpoint and its data are freed with the session.
_endpoints: WeakValueDictionary[str, Endpoint] = WeakValueDictionary()


def register_endpoint(digest: str, handle_request: RequestHandler) -> str:
    """Serve `handle_request` until the tab leaves the page, and return the token that selects it.

    `digest` identifies the handler's inputs. Equal inputs give an equal token, so that the
    browser can take an unchanged player from its cache.
    """
    session = get_session()
    state = session.get_state(EndpointState)
    token = session.token + digest
    endpoint = Endpoint(handle_request, dict(get_cookies()), HOOKS.build_quota(), state.lock)
    with session.lock:
        _endpoints[token] = endpoint
        others = [item for item in session.endpoints.items() if item[0] != token]
        session.endpoints = dict([*others, (token, endpoint)][-MAX_SESSION_ENDPOINTS:])
    return token


def find_endpoint(token: str) -> Endpoint | None:
    """Return the endpoint for `token`, or None if it is unknown or has expired."""
    return _endpoints.get(token)
