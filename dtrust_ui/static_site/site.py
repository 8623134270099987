"""Lists the static site's pages, computes their animations and writes the files."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

from joblib import cpu_count, delayed
from tqdm import tqdm

from dtrust_core import InputError
from dtrust_core.experiments.processes import create_parallel
from dtrust_ui.animation.serialization import compute_digest
from dtrust_ui.controls import strategies
from dtrust_ui.controls.declarations import resolve_values
from dtrust_ui.demos.common.site_grids import SiteGrid
from dtrust_ui.demos.registry import DEMOS, FIGURES
from dtrust_ui.demos.side_by_side.demo import EXAMPLE_VALUES
from dtrust_ui.files import write_atomically
from dtrust_ui.lessons.loader import (
    BUILTIN_DIRECTORY,
    Lesson,
    find_lesson_errors,
    find_lesson_paths,
)
from dtrust_ui.lessons.markup import FONT_DIRECTORY, FONT_FILENAME
from dtrust_ui.renderers.canvas.bundle import CSS, bundle_script
from dtrust_ui.static_site import documents, markup
from dtrust_ui.static_site.animations import AnimationSpec, RunSpec
from dtrust_ui.static_site.documents import Document

SOURCE_DIRECTORY = Path(__file__).parent
ASSET_DIRECTORY_NAME = "dtrust"  # the subdirectory for every file except the HTML pages
MAX_WORKERS = 4
EXAMPLE_PAGE_NAME = "Side by side"


def write_site(output_directory: Path) -> tuple[int, int]:
    """Write the site, and return its animation count and its size in bytes.

    An earlier site in `output_directory` is replaced, and other files are kept. Raise `InputError`
    before writing if a lesson or a strategy file is invalid, or another file would be overwritten.
    """
    pages = _build_documents()
    _prepare_directory(output_directory, [page.link.filename for page in pages])
    asset_directory = output_directory / ASSET_DIRECTORY_NAME
    digests = _write_animations(asset_directory, [spec for page in pages for spec in page.specs])
    contents = {
        asset_directory / "site.js": bundle_script(SOURCE_DIRECTORY / "site.js").encode(),
        asset_directory / FONT_FILENAME: (FONT_DIRECTORY / FONT_FILENAME).read_bytes(),
        asset_directory / "math-font-licence.txt": (FONT_DIRECTORY / "LICENSE.txt").read_bytes(),
        output_directory / ".nojekyll": b"",  # stops GitHub Pages from running Jekyll
    }
    for page in pages:
        manifest = page.manifest | {"animations": [digests[spec.key] for spec in page.specs]}
        html = markup.format_document(page.link, page.body, manifest)
        contents[output_directory / page.link.filename] = html.encode()
    for path, content in contents.items():
        write_atomically(path, content)
    written_paths = {*contents, *(asset_directory / f"{each}.bin" for each in digests.values())}
    page_paths = (*output_directory.glob("lesson-*.html"), *output_directory.glob("figure-*.html"))
    generated_paths = {*asset_directory.glob("*.bin"), *filter(_is_generated, page_paths)}
    for stale_path in generated_paths - written_paths:
        stale_path.unlink()
    return len(set(digests.values())), sum(path.stat().st_size for path in written_paths)


def _map_in_parallel[T, R](
    function: Callable[[T], R], items: Collection[T], description: str
) -> list[R]:
    results = create_parallel(min(cpu_count(), MAX_WORKERS), "generator")(
        delayed(function)(item) for item in items
    )
    return list(tqdm(results, description, len(items), leave=False, disable=None))


def _build_documents() -> list[Document]:
    """Validate the lessons and the strategy directory, and return all pages."""
    user_strategies, strategy_errors = strategies.load_strategy_directory()
    paths = find_lesson_paths().values()
    outcomes = _map_in_parallel(_prepare_lesson, paths, "Preparing lessons")
    if errors := [*strategy_errors, *(error for _, each in outcomes for error in each)]:
        raise InputError("\n".join(["nothing was written. Fix these errors first:", *errors]))
    lessons = [document for document, _ in outcomes if document]

    grids = {name: [*demo.get_site_grids()] for name, demo in DEMOS.items()}
    figure_grids = _map_in_parallel(
        documents.build_figure_grid, FIGURES.keys(), "Preparing figures"
    )
    grids |= {name: [grid] for name, grid in zip(FIGURES, figure_grids, strict=True)}
    if names := list(user_strategies):
        user_grid = SiteGrid("Our own strategies", {"right": names}, {"right": names[0]})
        grids[EXAMPLE_PAGE_NAME].append(user_grid)
    lessons.append(documents.build_strategy_map_document())
    links = [link for lesson in lessons for link in lesson.linked_grids]
    example_values = resolve_values(DEMOS[EXAMPLE_PAGE_NAME].form, EXAMPLE_VALUES)
    example = AnimationSpec(RunSpec(EXAMPLE_PAGE_NAME, example_values))
    index_body = markup.format_index_body([Lesson.read(path) for path in paths])
    return [
        *(
            documents.build_page_document(name, each, [grid for key, grid in links if key == name])
            for name, each in grids.items()
        ),
        *lessons,
        Document(markup.GALLERY_LINK, markup.format_gallery_body(), {}),
        Document(markup.INDEX_LINK, index_body, {}, [example]),
    ]


def _prepare_lesson(path: Path) -> tuple[Document | None, list[str]]:
    """Return the lesson's page, or None and its errors. Tests check built-in general claims."""
    errors = list(find_lesson_errors(path, checks_generality=path.parent != BUILTIN_DIRECTORY))
    return None if errors else documents.build_lesson_document(path), errors


def _prepare_directory(output_directory: Path, page_filenames: list[str]) -> None:
    """Check that only an earlier site would be overwritten, and write the style sheet.

    The style sheet comes first because it identifies the asset directory as generated.
    """
    asset_directory = output_directory / ASSET_DIRECTORY_NAME
    page_paths = (output_directory / filename for filename in page_filenames)
    conflicts = [path for path in page_paths if path.exists() and not _is_generated(path)]
    if any(asset_directory.glob("*")) and not (asset_directory / "site.css").exists():
        conflicts.append(asset_directory)
    if conflicts:
        raise InputError(
            f"{conflicts[0]} is not from an earlier site and would be overwritten: "
            "choose another output directory"
        )
    asset_directory.mkdir(parents=True, exist_ok=True)
    write_atomically(
        asset_directory / "site.css", (SOURCE_DIRECTORY / "site.css").read_bytes() + CSS.encode()
    )


def _is_generated(page_path: Path) -> bool:
    return page_path.is_file() and markup.GENERATOR_TAG.encode() in page_path.read_bytes()


def _write_animations(asset_directory: Path, specs: Sequence[AnimationSpec]) -> dict[str, str]:
    """Compute each distinct run once, and return the files' digests by `AnimationSpec.key`."""
    specs_by_run: dict[str, dict[str, AnimationSpec]] = {}
    for spec in specs:
        specs_by_run.setdefault(spec.run.key, {})[spec.key] = spec
    write_run = partial(_write_run, asset_directory)
    digests = _map_in_parallel(write_run, specs_by_run.values(), "Computing runs")
    return {key: digest for each in digests for key, digest in each.items()}


def _write_run(asset_directory: Path, specs: dict[str, AnimationSpec]) -> dict[str, str]:
    """Write the animations `specs` of one run. Names are digests, so no cache is stale."""
    result, digests = next(iter(specs.values())).run.build_result(), {}
    for key, spec in specs.items():
        payload = spec.serialize(result)
        digests[key] = compute_digest(payload)
        write_atomically(asset_directory / f"{digests[key]}.bin", payload)
    return digests
