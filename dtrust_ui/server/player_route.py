"""The HTTP route that serves a player's previews and downloads, without a script run."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from dtrust_core import InputError
from dtrust_core.quota import Quota, RoomBusyError, apply_quota
from dtrust_ui.security import is_same_secret
from dtrust_ui.server.credentials import parse_user_token
from dtrust_ui.server.urls import get_base_path
from dtrust_ui.shell.endpoints import ROUTE_PATH, Endpoint, ResponseBody, find_endpoint

MAX_REQUEST_BYTES = 2**16
TOKEN_HEADER = "X-Player-Token"  # not a query parameter, which a proxy would log
PROGRESS_MEDIA_TYPE = "application/x-dtrust-progress"
ERROR_TAG, RESULT_TAG = b"\xfe", b"\xff"
MAX_STUDENT_REQUESTS_PER_SECOND = 80  # in total: even a cached preview takes the GIL
STUDENT_THREAD_COUNT = 48  # more than the workers' queue holds, so that a refusal is prompt


@dataclass
class RateLimiter:
    """Spaces events by at least `interval_seconds`, in the order of their arrival."""

    interval_seconds: float
    next_time: float = 0.0

    def reserve_delay(self) -> float:
        """Return the seconds for which the caller must wait."""
        now = time.monotonic()
        start_time = max(now, self.next_time)
        self.next_time = start_time + self.interval_seconds
        return start_time - now


_student_rate_limiter = RateLimiter(1 / MAX_STUDENT_REQUESTS_PER_SECOND)
_student_executor = ThreadPoolExecutor(STUDENT_THREAD_COUNT, "student-request")


def build_player_route() -> Route:
    """Return the route. `AuthMiddleware` guards it like every other."""
    path = f"{get_base_path()}/{ROUTE_PATH}"
    return Route(path, _respond, methods=["POST"], max_body_size=MAX_REQUEST_BYTES)


async def _respond(request: Request) -> Response:
    body = await request.body()
    endpoint = find_endpoint(request.headers.get(TOKEN_HEADER, ""))
    if endpoint is None or not _is_same_user(request, endpoint):
        return PlainTextResponse("This page's session has ended. Reload the page.", 404)
    quota = replace(endpoint.quota)  # a copy, as a quota counts the time used
    try:
        content = await _run_in_thread(endpoint, quota, lambda: _call_endpoint(endpoint, body))
    except InputError as error:
        return PlainTextResponse(str(error), 503 if isinstance(error, RoomBusyError) else 400)
    # An explicit encoding makes Streamlit's gzip middleware skip the response.
    headers = {"Cache-Control": "no-store", "Content-Encoding": "identity"}
    if isinstance(content, bytes):
        return Response(content, headers=headers, media_type="application/octet-stream")
    chunks = _stream_progress(endpoint, quota, content)
    return StreamingResponse(chunks, headers=headers, media_type=PROGRESS_MEDIA_TYPE)


async def _run_in_thread[T](endpoint: Endpoint, quota: Quota, function: Callable[[], T]) -> T:
    async with endpoint.lock:
        if quota.is_limited:
            await asyncio.sleep(_student_rate_limiter.reserve_delay())
        executor = _student_executor if quota.is_limited else None
        with apply_quota(quota):
            context = copy_context()
        return await asyncio.get_running_loop().run_in_executor(executor, context.run, function)


async def _stream_progress(
    endpoint: Endpoint, quota: Quota, items: Iterator[float | bytes]
) -> AsyncIterator[bytes]:
    """Yield one byte per percentage, then a tag and the result or the error message.

    The lock is free between items, so previews are served meanwhile. A disconnect ends the work.
    """
    try:
        while not isinstance(item := await _run_in_thread(endpoint, quota, items.__next__), bytes):
            yield bytes([int(100 * item)])
        yield RESULT_TAG + item
    except InputError as error:
        yield ERROR_TAG + str(error).encode()


def _is_same_user(request: Request, endpoint: Endpoint) -> bool:
    """Compare user cookies. A session without one, as in a cross-site frame, has only its token."""
    expected = parse_user_token(endpoint.cookies)
    return expected is None or is_same_secret(parse_user_token(request.cookies) or "", expected)


def _call_endpoint(endpoint: Endpoint, body: bytes) -> ResponseBody:
    try:
        request = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the request body must be JSON: {error}") from None
    if not isinstance(request, dict):
        raise InputError(f"the request body must be a JSON object, got {request!r:.60}")
    return endpoint.handle_request(request)
