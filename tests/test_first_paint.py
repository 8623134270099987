"""What shortens the time to a page's first picture."""

import re

from playwright.sync_api import expect

from benchmarks.browser import wait_for_player

RESOURCES_SCRIPT = "performance.getEntriesByType('resource').map(({ name }) => name)"


def test_the_html_names_every_module_and_the_server(open_page):
    page = open_page("D-TRUST")
    wait_for_player(page)
    html, urls = page.request.get(page.url).text(), page.evaluate(RESOURCES_SCRIPT)
    module_names = {url.rpartition("/")[2] for url in urls if "/static/js/" in url}
    assert any(name.startswith("Selectbox.") for name in module_names)
    assert module_names == set(re.findall(r'static/js/([^"]+)"', html))
    expect(page.get_by_role("heading", name="How it chooses")).to_be_visible()
    assert not [url for url in urls if "D-TRUST/_stcore" in url]
