"""Writes an animation to a file, in the format that the file's extension names."""

from pathlib import Path

lazy from tqdm import tqdm

from dtrust_core import InputError
from dtrust_ui.animation.serialization import serialize_animations
from dtrust_ui.files import check_writable, write_atomically
from dtrust_ui.renderers.canvas.export import build_standalone_html
from dtrust_ui.renderers.matplotlib.content import DEFAULT_SIZES, VIDEO_FORMATS, FigureContent
from dtrust_ui.renderers.matplotlib.encoding import encode_image, encode_video, get_page_size

FILE_FORMATS = ("html", "htm", *DEFAULT_SIZES)


def get_file_format(path: Path) -> str:
    """Return the entry of `FILE_FORMATS` that is the extension of `path`, or raise InputError."""
    file_format = path.suffix.lower().removeprefix(".")
    if file_format not in FILE_FORMATS:
        raise InputError(
            f"cannot write {path}: the extension must be one of .{', .'.join(FILE_FORMATS)}, "
            f"got {path.suffix or 'none'}"
        )
    return file_format


def write_figure(content: FigureContent, title: str, path: Path, size: str | None) -> None:
    """Replace `path` atomically. A video's progress goes to standard error."""
    file_format = get_file_format(path)
    page_size = get_page_size(size, file_format)
    check_writable(path)
    if file_format not in DEFAULT_SIZES:
        payload = serialize_animations(content.animation)
        data = build_standalone_html(payload, title, content.step).encode()
    elif file_format in VIDEO_FORMATS:
        with tqdm(
            desc=path.name, total=content.step_count, unit="frame", disable=None
        ) as progress_bar:
            for item in encode_video(content, file_format, page_size):
                if isinstance(item, bytes):
                    data = item
                else:
                    progress_bar.update()
    else:
        data = encode_image(content, file_format, page_size)
    write_atomically(path, data)
