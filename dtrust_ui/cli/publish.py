"""`dtrust publish`: the lessons and the animated pages as a static site."""

from pathlib import Path

import click

from dtrust_ui.cli.directories import lessons_option, strategies_option
lazy from dtrust_ui.static_site.site import write_site


@click.command()
@click.argument("directory", metavar="FOLDER", type=click.Path(file_okay=False, path_type=Path))
@lessons_option
@strategies_option
def publish(directory: Path) -> None:
    """Write a web site that needs no Python into FOLDER.

    It has every lesson, and the animated pages with sliders over runs computed now.
    """
    run_count, byte_count = write_site(directory)
    click.echo(f"Wrote {run_count:,} runs, {byte_count / 1e6:.0f} MB in all, to {directory}.")
    click.echo(f'To look at it: python -m http.server --bind 127.0.0.1 --directory "{directory}"')
