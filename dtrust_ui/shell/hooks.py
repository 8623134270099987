"""Extension points, through which features affect every page without the shell importing them.

`dashboard.py` registers the features' hooks when the server starts, so they are in effect on
whichever page a link opens first.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dtrust_core.quota import Quota
from dtrust_ui.shell.pages import Page

# The player's `link` option: "origin" is a base URL, or None for the browser's own, and "query" is
# a query string to which the player adds the parameters of the page's URL.
type ShareLink = dict[str, str | None]


@dataclass(slots=True)
class Hooks:
    """Callbacks for a script run or a `SocketContext`. The defaults describe one user, no room.

    Attributes:
        build_quota: Returns a new quota for the current user's script run or callback.
        list_extra_pages: Returns the pages that the navigation lists before its menus.
        render_status: Renders the row below the navigation.
        build_share_link: Returns the base of the player's "Copy link".
        refresh_user_datasets: Updates the session's user data sets, before a page uses one.
    """

    build_quota: Callable[[], Quota] = Quota
    list_extra_pages: Callable[[], Sequence[Page]] = tuple
    render_status: Callable[[], None] = lambda: None
    build_share_link: Callable[[], ShareLink] = lambda: {"origin": None, "query": ""}
    refresh_user_datasets: Callable[[], None] = lambda: None


HOOKS = Hooks()
