"""What a demo's player shows for a page's URL, for a script run and a tab's socket alike."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from dtrust_core import InputError
from dtrust_ui.animation.serialization import compute_digest
from dtrust_ui.controls.declarations import USER_DATA, ControlValues
from dtrust_ui.controls.player_controls import build_control_specs
from dtrust_ui.controls.url import build_query_params
from dtrust_ui.demo_page import undo
from dtrust_ui.demo_page.animation_provider import AnimationProvider
from dtrust_ui.demo_page.page_state import PageState
from dtrust_ui.demo_page.player_events import apply_event
from dtrust_ui.demos.common.base import Demo, DemoResult, ResultTransform
from dtrust_ui.shell import session
from dtrust_ui.shell.endpoints import register_endpoint
from dtrust_ui.shell.hooks import HOOKS

# A game's link omits the picks, so that others can play the same board.
UNSHARED_PARAMS = ("picks", "embed", "embed_options")


@dataclass(frozen=True, eq=False)
class PlayerContent:
    """It refers to no session, so tabs with the same URL and no user data can share it.

    Attributes:
        options: The `PlayerOptions` of frontend/player.js that do not depend on the session.
        warning: Why a part of the URL, such as the pinned run, is not shown; or "".
        on_message: Called with the detail of each `dt-send` event on the player's root.
    """

    state: PageState
    provider: AnimationProvider
    result: DemoResult
    options: Mapping[str, Any]
    uses_user_data: bool
    warning: str
    on_message: Callable[[Any], None]

    @cached_property
    def payload_digest(self) -> str:
        return compute_digest(self.result.packed)

    @cached_property
    def _input_digest(self) -> str:
        return self.provider.compute_digest()

    def build_session_options(self) -> dict[str, Any]:
        """Return `options` with those of the current session, for which it registers previews."""
        provider = self.provider
        return {
            **self.options,
            "can_undo": bool(undo.find_undo_values(provider.demo, provider.values)),
            "token": register_endpoint(self._input_digest, provider.handle_request),
        }

    def handle_event(self, event: dict[str, Any]) -> None:
        """Apply a `PlayerEvent` of frontend/event_queue.js to the current page's URL."""
        if "message" in event:
            self.on_message(event["message"])
            return
        demo, state = self.provider.demo, self.state
        before = state.read_values()
        if "undo" in event:
            state.update_values(undo.pop_undo_values(demo, before))
            return
        after = apply_event(demo, state.user_data, before, event)
        state.write_values(after)
        if event.get("is_undoable") and any(each.handles for each in self.result.animation.panels):
            undo.record_change(demo, before, after)


def build_player_content(
    demo: Demo,
    state: PageState,
    values: ControlValues,
    step: int,
    cue: str = "",
    transform: ResultTransform | None = None,
    control_keys: Collection[str] | None = None,
    on_message: Callable[[Any], None] = lambda message: None,
    **player_options: Any,
) -> PlayerContent:
    """Run `demo` for `values`, or raise an InputError.

    The player seeks to `step` initially, and again whenever `cue` changes. `transform`
    selects the parts of the result that a lesson's screen shows. `control_keys`
    replaces the default set of visible controls.
    """
    page_name, pinned_values = session.get_session().page_name, state.read_pinned_values()
    uses_user_data = USER_DATA in (values.get("data"), pinned_values and pinned_values.get("data"))
    is_figure, pin_error = player_options.get("is_figure", False), ""
    provider = AnimationProvider(
        demo, page_name, values, state.user_data, pinned_values, transform, is_figure
    )
    try:
        result = provider.get_result()
    except InputError as error:
        if pinned_values is None:
            raise
        provider = replace(provider, pinned_values=None)  # perhaps only that run is invalid
        result, pin_error = provider.get_result(), f"The pinned run is not shown, as {error}"
    handles = [handle for panel in result.animation.panels for handle in panel.handles]
    handle_keys = [key for handle in handles for key in (handle.x_key, handle.y_key)]
    specs = build_control_specs(state.form, values, control_keys, handle_keys)
    slider_keys = [spec["key"] for spec in specs if spec["kind"] == "slider"]
    options = {
        "key": f"player:{page_name}",
        "step": step,
        "cue": cue,
        "link": None if uses_user_data else _build_link_options(state, values),
        "syncs_url": True,
        "prefetches": bool(result.query_counts),  # each preview replays a run
        "controls": specs,
        "files": provider.list_downloads(result),
        "context": provider.compute_digest(slider_keys),
        **player_options,
    }
    return PlayerContent(state, provider, result, options, uses_user_data, pin_error, on_message)


def _build_link_options(state: PageState, values: ControlValues) -> dict[str, object]:
    """Return the `LinkOptions` of frontend/share_link.js."""
    initial_params = build_query_params(values, state.form) if state.initial_values else {}
    return {
        **HOOKS.build_share_link(),
        "omitted_keys": UNSHARED_PARAMS,
        "initial_query": urlencode(initial_params, doseq=True),
    }
