"""Builds and caches what a demo's player requests: its animation, previews and downloads."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

from dtrust_core import InputError
from dtrust_core.quota import QuotaExceededError, get_current_quota
from dtrust_core.worker_pool import Priority
from dtrust_ui.animation.events import get_field, parse_extent
from dtrust_ui.animation.serialization import compute_digest
from dtrust_ui.cleanup import CLEANUP_FUNCTIONS
from dtrust_ui.controls.declarations import USER_DATA, ControlValues
from dtrust_ui.demo_page.player_events import apply_event
from dtrust_ui.demo_page.worker_tasks import BuildTask
from dtrust_ui.demos.common.base import ALL_STEPS, BuildOptions, Demo, DemoResult, ResultTransform
from dtrust_ui.demos.common.pinned import build_pinned_result
from dtrust_ui.demos.common.result_cache import ResultCache
from dtrust_ui.demos.common.runs import build_cache_key
from dtrust_ui.demos.common.source_text import format_source
from dtrust_ui.demos.common.user_dataset import UserDataset, require_user_data
from dtrust_ui.renderers.canvas.export import build_standalone_html
from dtrust_ui.renderers.matplotlib.content import DEFAULT_SIZES, IMAGE_FORMATS, FigureContent
from dtrust_ui.renderers.matplotlib.encoding import encode_file, encode_video, get_page_size
from dtrust_ui.shell.endpoints import ResponseBody
from dtrust_ui.shell.page_layout import build_csv
from dtrust_ui.workers import FIGURE_SECONDS, run_within_quota

MAX_STEP, MAX_EVENTS = 99_999, 100
MAX_USER_BYTES = 32 * 2**20  # of animations, and again of previews, for each user data set
_public_animations, _public_previews = ResultCache(128 * 2**20), ResultCache(32 * 2**20)
_quota_errors: dict[str, str] = {}  # messages by cache key, as a whole class may open one link


def get_demo_result(
    demo: Demo,
    values: ControlValues,
    options: BuildOptions = ALL_STEPS,
    user_data: UserDataset | None = None,
) -> DemoResult:
    """Return `demo.build(...)`, cached globally for public data and on `user_data` otherwise.

    Any thread can call it, with or without a script run. Under a limited quota a miss waits for a
    worker process, and can raise QuotaExceededError or RoomBusyError.
    """
    task = BuildTask(demo, values, options, user_data)
    if options.step is None and options != ALL_STEPS:  # a download: large, and rarely repeated
        return task.build_result()
    return _get_or_build(task, "result", task.build_result)


def expire_results(max_age_seconds: float) -> None:
    """Remove public results that only students used, and not for that long, and all errors."""
    _public_animations.expire(max_age_seconds)
    _public_previews.expire(max_age_seconds)
    _quota_errors.clear()


CLEANUP_FUNCTIONS.append(expire_results)


def _get_or_build[T](task: BuildTask, variant: str, build: Callable[[], T]) -> T:
    """Return `build()`, cached under `task` and `variant`."""
    key = f"{id(task.demo)} {build_cache_key(task.values, task.user_data)} {task.options} {variant}"
    is_preview = task.options != ALL_STEPS
    if task.values.get("data") == USER_DATA:
        cache = require_user_data(task.user_data).caches.get_or_build(
            "demo results", is_preview, partial(ResultCache, MAX_USER_BYTES), 2
        )
    else:
        cache = _public_previews if is_preview else _public_animations
    return cache.get_or_build(key, partial(_build_unless_over_quota, key, build))


def _build_unless_over_quota[T](key: str, build: Callable[[], T]) -> T:
    quota = get_current_quota()
    if quota.is_limited and (message := _quota_errors.get(key)):
        raise QuotaExceededError(message)
    had_full_quota = not quota.used_seconds
    try:
        return build()
    except QuotaExceededError as error:
        if had_full_quota:
            _quota_errors[key] = str(error)
        raise


@dataclass(frozen=True)
class AnimationProvider:
    """Serves one player, for the control values of one script run."""

    demo: Demo
    title: str
    values: ControlValues
    user_data: UserDataset | None = None
    pinned_values: ControlValues | None = None
    transform: ResultTransform | None = None
    is_figure: bool = False  # a lesson's figure, which has no legend or caption

    def get_result(self, options: BuildOptions = ALL_STEPS) -> DemoResult:
        build = partial(get_demo_result, self.demo, user_data=self.user_data)
        result = (
            build(self.values, options)
            if self.pinned_values is None
            else build_pinned_result(
                self.demo, self.pinned_values, self.values, build, options, self.user_data
            )
        )
        return result.apply_transform(self.transform) if self.transform else result

    def compute_digest(self, ignored_keys: Collection[str] = ()) -> str:
        """Return a digest of all inputs, except the values of the controls in `ignored_keys`."""
        key = build_cache_key({**self.values, **dict.fromkeys(ignored_keys)}, self.user_data)
        pinned_key = self.pinned_values and build_cache_key(self.pinned_values, self.user_data)
        return compute_digest(f"{id(self.demo)} {key} {pinned_key} {self.transform}".encode())

    def list_downloads(self, result: DemoResult) -> dict[str, str]:
        """Return the file name of each available download, by its label."""
        stem = (
            re.sub(r"\W+", "_", (self.demo.title or self.title).lower().replace("-", "")) + "_run"
        )
        has_steps = len(result.animation.captions) > 1
        downloads = (
            ("Picture (PNG)", "png", True),
            ("Figure (PDF)", "pdf", True),
            ("Figure (SVG)", "svg", True),
            ("Video (MP4)", "mp4", has_steps),
            ("Video (GIF)", "gif", has_steps),
            ("Animation (HTML)", "html", True),
            ("Steps (CSV)", "csv", result.table),
            ("Script (Python)", "py", result.script),
        )
        return {label: f"{stem}.{extension}" for label, extension, content in downloads if content}

    def handle_request(self, request: dict[str, Any]) -> ResponseBody:
        """Return the download or the preview for a `PlayerRequest` of frontend/requests.js.

        It runs outside any script run, so it must not use the session.
        """
        step = get_field(request, "step", int)
        if not 0 <= step <= MAX_STEP:
            raise InputError(f"step must be from 0 to {MAX_STEP}, got {step}")
        events = get_field(request, "events", list)
        if len(events) > MAX_EVENTS:
            raise InputError(f"events must hold at most {MAX_EVENTS} events, got {len(events)}")
        # The input since the script run that made this provider, including a drag in progress.
        provider = reduce(AnimationProvider._apply_event, events, self)
        if "file" in request:
            return provider._build_download(request, step)
        options = BuildOptions(
            step,
            get_field(request, "include_point_values", bool),
            get_field(request, "include_details", bool),
        )
        return provider._build_preview(options)

    def _apply_event(self, event: Any) -> AnimationProvider:
        return replace(self, values=apply_event(self.demo, self.user_data, self.values, event))

    def _build_figure(self, request: dict[str, Any], file_format: str, step: int) -> ResponseBody:
        animation = self.get_result().animation
        source = format_source(
            self.demo, self.title, self.values, self.pinned_values, self.user_data
        )
        zoom = parse_extent(request["zoom"]) if request.get("zoom") else None
        # A pending event can shorten the run.
        content = FigureContent(animation, source, min(step, len(animation.captions) - 1), zoom)
        content = content.remove_explanations() if self.is_figure else content
        content = content.select_panel(request.get("panel"))
        size = get_page_size(request.get("size"), file_format)
        if file_format in IMAGE_FORMATS or get_current_quota().is_limited:
            encode = partial(encode_file, content, file_format, size)
            return run_within_quota(encode, Priority.LOW, FIGURE_SECONDS)
        return encode_video(content, file_format, size)

    def _build_download(self, request: dict[str, Any], step: int) -> ResponseBody:
        file_name = get_field(request, "file", str)
        if (file_format := file_name.rpartition(".")[2]) in DEFAULT_SIZES:
            return self._build_figure(request, file_format, step)
        if file_name.endswith(".html"):
            packed = self.get_result(BuildOptions(include_point_values=True)).packed
            return build_standalone_html(packed, self.title, step).encode()
        if file_name.endswith(".csv"):
            return build_csv(self.get_result().table)
        return (self.get_result().script or "").encode()

    def _build_preview(self, options: BuildOptions) -> bytes:
        task = BuildTask(self.demo, self.values, options, self.user_data)
        if self.pinned_values is None:
            build = partial(task.build_payload, self.transform)
            return _get_or_build(task, repr(self.transform), build)
        if self.pinned_values.get("data") == USER_DATA:  # it must not enter a public cache
            return self.get_result(options).packed
        return _get_or_build(task, self.compute_digest(), lambda: self.get_result(options).packed)
