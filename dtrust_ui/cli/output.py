"""The files that commands write: validated before the work, replaced atomically after it."""

import os
import secrets
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import gettempdir

import click

from dtrust_ui.files import check_extension, check_writable, write_atomically

OUTPUT_PATH = click.Path(dir_okay=False, readable=False, path_type=Path)
type OutputFormat = tuple[str, Sequence[str]]  # its name and extensions
CSV_FORMAT = "CSV", (".csv", ".txt")


def check_outputs(
    inputs: Sequence[Path],
    outputs: Sequence[Path],
    formats: Mapping[Path, OutputFormat] | None = None,
) -> None:
    """Raise unless `outputs` are distinct, writable, not `inputs`, and of `formats` or else CSV."""
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise click.ClickException(
            f"the outputs need a file each, got {', '.join(map(str, outputs))}"
        )
    for path in outputs:
        if path.exists() and any(
            input_path.exists() and path.samefile(input_path) for input_path in inputs
        ):
            raise click.ClickException(
                f"{path} is the input file: write the results somewhere else"
            )
        check_extension(path, *(formats or {}).get(path, CSV_FORMAT))
        if not (directory := path.resolve().parent).is_dir():
            raise click.ClickException(f"cannot write {path}: there is no directory {directory}")
        try:
            if not _is_stdout(path):
                check_writable(path)
        except OSError as error:
            raise click.ClickException(f"cannot write {path}: {error.strerror}") from error


def write_outputs(contents: dict[Path, bytes]) -> None:
    """Write each path's bytes. Save those that fail elsewhere, then raise ClickException."""
    errors = []
    for path, data in contents.items():
        try:
            if _is_stdout(path):
                click.echo(data, nl=False)
            else:
                write_atomically(path, data)
        except BrokenPipeError:
            pass  # the reader, such as `head`, needs no more
        except OSError as error:
            location = _save_recovery_copy(data, path.suffix or ".csv")
            errors.append(f"cannot write {path}: {error.strerror}. The results are in {location}")
    if errors:
        raise click.ClickException("\n".join(errors))


def _is_stdout(path: Path) -> bool:
    """Replacing the file behind a redirected /dev/stdout would drop everything else printed."""
    try:
        return os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    except OSError:
        return False


def _save_recovery_copy(data: bytes, suffix: str) -> str:
    """Write `data` to a private temporary file, or else print it. Return its location."""
    try:
        path = Path(gettempdir(), f"dtrust-{secrets.token_hex(8)}{suffix}")
        write_atomically(path, data, mode=0o600)
    except OSError:
        click.echo(data, nl=False)
        return "standard output"
    return str(path)
