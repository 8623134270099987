"""`dtrust figure`: the animation of a link, as a figure or a video."""

from pathlib import Path

import click

from dtrust_ui.cli.directories import lessons_option, strategies_option
from dtrust_ui.cli.output import OUTPUT_PATH
lazy from dtrust_ui.cli.links import build_link_content
lazy from dtrust_ui.figure_files import get_file_format, write_figure
lazy from dtrust_ui.renderers.matplotlib.content import IMAGE_FORMATS, join_contents


@click.command()
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=OUTPUT_PATH,
    required=True,
    help="A .pdf, .svg or .png of the link's step, or a .mp4, .gif or .html of all steps.",
)
@click.option("--panel", help="Only this panel or chart: its number from 1, or its key.")
@click.option(
    "--size",
    type=click.Choice(["column", "page", "slide"]),
    help="A paper's column (the default for PDF and SVG), its full width, or a 16:9 slide.",
)
@click.option("--footer/--no-footer", default=True, help="The caption, data, settings and step.")
@lessons_option
@strategies_option
def figure(
    urls: tuple[str, ...], output: Path, panel: str | None, size: str | None, footer: bool
) -> None:
    """Draw what a link of the dashboard shows, without a server or a browser.

    Quote each URL. Its host may be omitted, as in "D-TRUST?step=40". Several URLs give one image,
    with lettered panels.
    """
    if get_file_format(output) not in IMAGE_FORMATS and len(urls) > 1:
        raise click.UsageError(f"several URLs need a .pdf, .svg or .png --output, got {output}")
    titles, contents = zip(*map(build_link_content, urls), strict=True)
    content = join_contents([content.select_panel(panel) for content in contents])
    write_figure(content if footer else content.remove_footer(), titles[0], output, size)
