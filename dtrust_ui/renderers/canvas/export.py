"""The player and an animation as one HTML page that needs no server."""

import base64
import html

from dtrust_ui.animation.serialization import build_envelope
from dtrust_ui.renderers.canvas.bundle import (
    CSS,
    FRONTEND_DIRECTORY,
    bundle_script,
)


def build_standalone_html(payload: bytes, title: str, step: int = 0) -> str:
    """Return a page that plays `payload` from index `step`, below its `title`."""
    return build_player_html(payload, title, step, f"<h2>{html.escape(title)}</h2>")


def build_player_html(payload: bytes, title: str, step: int = 0, header: str = "") -> str:
    """Return a page that plays `payload` from index `step`, below the HTML `header`."""
    envelope = _encode_base64(build_envelope(payload, key="file", step=step, cue="", link=None))
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{html.escape(title)}</title>
<style>:root {{ color-scheme: light dark; font-family: sans-serif }} {CSS}</style>
{header}
<main class="dt-static"></main>
<script type="module">
{bundle_script(FRONTEND_DIRECTORY / "alone.js")}
play("{envelope}");
</script>
</html>
"""


def _encode_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
