"""The manual's examples run, and its links resolve."""

import re

import pytest

from benchmarks.server import ROOT
from dtrust_core import STRATEGIES
from dtrust_ui.lessons.loader import find_lesson_errors, find_lesson_path

MANUAL_PATHS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read_code_blocks(path, language):
    return re.findall(rf"^```{language}\n(.*?)^```", path.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "path",
    [path for path in MANUAL_PATHS if read_code_blocks(path, "python")],
    ids=lambda path: path.name,
)
def test_examples_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    registered, namespace = dict(STRATEGIES), {"__name__": __name__}
    try:
        for example in read_code_blocks(path, "python"):
            exec(compile(example, path.name, "exec"), namespace)
    finally:
        STRATEGIES.clear()
        STRATEGIES.update(registered)


def test_the_example_lesson_holds(tmp_path):
    [example] = read_code_blocks(ROOT / "docs/lesson-files.md", "toml")
    (tmp_path / "example.toml").write_text(example, "utf-8")
    assert list(find_lesson_errors(tmp_path / "example.toml")) == []


def read_anchors(path):
    """Return the fragment identifiers that GitHub gives the headings of the file at `path`."""
    prose = re.sub(r"^```.*?^```", "", path.read_text("utf-8"), flags=re.M | re.S)
    anchors = []
    for heading in re.findall(r"^#+ (.*)", prose, re.M):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        anchors.append(f"{anchor}-1" if anchor in anchors else anchor)
    return anchors


@pytest.mark.parametrize("path", [*MANUAL_PATHS, ROOT / "CHANGELOG.md"], ids=lambda path: path.name)
def test_links_lead_to_files_and_headings(path):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", path.read_text("utf-8"), flags=re.M | re.S)
    for filename, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = path.parent / filename if filename else path
        assert target.exists()
        assert not anchor or anchor in read_anchors(target), f"{filename}#{anchor}"


def test_renamed_lessons_open_by_their_old_names():
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8")
    new_names = dict(re.findall(r"^\| `(\d+-[a-z-]+)` \| `(\d+-[a-z-]+)` \|$", changelog, re.M))
    released_names = {path.stem for path in (ROOT / "tests/released/lessons").glob("*.toml")}
    assert new_names
    for name in released_names | new_names.keys():
        assert find_lesson_path(name).stem == new_names.get(name, name)
