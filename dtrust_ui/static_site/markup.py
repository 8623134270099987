"""The HTML of the static site's pages. Every URL in it is relative."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from html import escape
from typing import Any, NamedTuple
from urllib.parse import quote

from dtrust_ui.demos.explanations import read_explanation
from dtrust_ui.demos.registry import DEMOS, FIGURES, get_demo_page
from dtrust_ui.lessons.loader import Lesson
from dtrust_ui.lessons.typesetting import PLAIN_TYPESETTER
from dtrust_ui.shell.pages import FIGURE_GALLERY, PRODUCT_NAME, STRATEGY_MAP

GENERATOR_TAG = f'<meta name="generator" content="{PRODUCT_NAME}">'
PLAYER_HTML = '<p id="status" role="status">Loading …</p><div id="player"></div>'
INDEX_FILENAME = "index.html"
_typesetter = replace(PLAIN_TYPESETTER, loads_images=False)


class Link(NamedTuple):
    """A page of the site, as other pages link to it. `summary` is HTML, and `title` plain text."""

    filename: str
    title: str
    summary: str = ""

    def format_anchor(self, text: str = "", attributes: str = "") -> str:
        """Return an `a` element with the plain `text`, by default the title, and `attributes`."""
        return f'<a href="{quote(self.filename)}" {attributes}>{escape(text or self.title)}</a>'


INDEX_LINK = Link(INDEX_FILENAME, PRODUCT_NAME)
GALLERY_LINK = Link(f"{FIGURE_GALLERY.path}.html", FIGURE_GALLERY.name, "The lessons' figures.")
STRATEGY_MAP_LINK = Link(f"{STRATEGY_MAP.path}.html", STRATEGY_MAP.title)


def build_page_link(page_name: str) -> Link:
    """Return the link to the page of `page_name`, a key of `DEMOS` or `FIGURES`."""
    if figure := FIGURES.get(page_name):
        summary = _typesetter.format_markdown(figure.description, is_inline=True)
        return Link(f"figure-{page_name}.html", figure.title, summary)
    page = get_demo_page(DEMOS[page_name])
    summary = page.description and f"{page.description[0].upper()}{page.description[1:]}."
    return Link(f"{page.path}.html", page.name, escape(summary))


def format_lesson_filename(lesson_name: str) -> str:
    return f"lesson-{lesson_name}.html"


def build_lesson_link(lesson: Lesson) -> Link:
    return Link(format_lesson_filename(lesson.name), lesson.title, escape(lesson.summary))


def _list_navigation_links() -> list[Link]:
    return [GALLERY_LINK, *map(build_page_link, DEMOS)]


def format_document(link: Link, body: str, manifest: Mapping[str, Any]) -> str:
    """Return the page `link`, with the HTML `body`, the navigation and `manifest` for site.js."""
    anchors = (
        other.format_anchor(attributes="aria-current=page" if other == link else "")
        for other in _list_navigation_links()
    )
    manifest_json = json.dumps(manifest, separators=(",", ":")).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
{GENERATOR_TAG}
<title>{escape(link.title if link == INDEX_LINK else f"{link.title} · {PRODUCT_NAME}")}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="dtrust/site.css">
<nav><a href="{INDEX_FILENAME}"><b>{PRODUCT_NAME}</b></a>{"".join(anchors)}</nav>
<main>{body}</main>
<script type="application/json" id="manifest">{manifest_json}</script>
<script type="module" src="dtrust/site.js"></script>
<script>if (location.protocol === "file:") document.getElementById("status").textContent =
  "This site needs a web server. To try it, run python -m http.server in its folder."</script>
</html>
"""


def _format_list(tag: str, links: Iterable[Link]) -> str:
    items = "".join(f"<li>{link.format_anchor()} {link.summary}</li>" for link in links)
    return f'<{tag} class="site-list">{items}</{tag}>'


def format_index_body(lessons: Sequence[Lesson]) -> str:
    """Return the home page's body: a player, and the lists of lessons and demos."""
    main_links, optional_links = (
        [build_lesson_link(lesson) for lesson in lessons if lesson.is_optional == is_optional]
        for is_optional in (False, True)
    )
    start_anchor = "".join(
        link.format_anchor("Start the first lesson", 'class="button"') for link in main_links[:1]
    )
    optional_list = f"<h2>Optional lessons</h2>{_format_list('ul', optional_links)}"
    return f"""<h1>Active learning with support vector machines</h1>
<p>An <b>active learner</b> trains on the few labels it has, <i>queries</i> the one point whose
label should teach it most, and repeats. Here one SVM gets its labels by chance and by choice.</p>
<div class="site-index"><div>{start_anchor}<h2>The course</h2>{_format_list("ol", main_links)}
<p>To end: {STRATEGY_MAP_LINK.format_anchor("every strategy, and where it fails")}</p></div>
<div>{PLAYER_HTML}</div></div>
<div class="site-columns">{f"<div>{optional_list}</div>" if optional_links else ""}
<div><h2>Explore</h2>{_format_list("ul", _list_navigation_links())}</div></div>"""


def format_gallery_body() -> str:
    return f"<h1>The lessons' figures</h1>{_format_list('ul', map(build_page_link, FIGURES))}"


def format_page_body(page_name: str) -> str:
    """Return the body of a demo's or a figure's page: a header, the player and the explanation."""
    link = build_page_link(page_name)
    note = "Every run here was computed beforehand, so the sliders stop at a few values."
    explanation = read_explanation(link.filename.removesuffix(".html"), is_static=True)
    return (
        f"<header><h1>{escape(link.title)}</h1> {link.summary} {note}</header>"
        f'<p id="url-errors" role="alert" hidden></p>{PLAYER_HTML}'
        f"<article>{_typesetter.format_markdown(explanation)}</article>"
    )


def format_lesson_body(slides: Iterable[str]) -> str:
    """Return the player, and a template for the HTML of each of `slides`."""
    return PLAYER_HTML + "".join(f"\n<template>{html}</template>" for html in slides)
