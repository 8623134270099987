"""Output files: a failed write leaves the previous contents in place."""

import errno
import os
import re
import secrets
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

lazy from dtrust_core import InputError

# The suffixes of "table-C0.1" and of mktemp's "tmp.Xq3kZ8pLw2" name no format.
EXTENSION = re.compile(r"\.(?!\d+$)[a-z0-9]{1,8}")


def check_extension(path: Path, format_name: str, extensions: Sequence[str]) -> None:
    """Raise InputError if `path` has an extension that is not in `extensions`."""
    suffix = path.suffix.lower()
    if EXTENSION.fullmatch(suffix) and suffix not in extensions:
        raise InputError(
            f"cannot write {path}: the output is {format_name}, so the extension must be "
            f"{' or '.join(extensions)}, got {path.suffix}"
        )


def check_writable(path: Path) -> None:
    """Raise OSError if `write_atomically` could not open `path`. Changes nothing."""
    if not _is_stream(_stat_writable(path)):
        TemporaryFile(dir=path.resolve().parent).close()


def write_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Replace the contents of `path` with `data` completely, or raise OSError and change nothing.

    Symbolic links are followed, and an existing file keeps its mode, owner and group. A new
    file gets `mode`, less the umask. A device or pipe cannot be replaced, so it is written
    directly.
    """
    try:
        status = _stat_writable(path)
        if _is_stream(status):
            path.write_bytes(data)
            return
        target = path.resolve()
        temporary_path = target.with_name(f".dtrust-{secrets.token_hex(8)}.tmp")
        try:
            temporary_path.touch(0o600 if status else mode, exist_ok=False)
            with temporary_path.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if status:
                _copy_permissions(status, temporary_path)
            temporary_path.replace(target)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:  # name `path` instead of the temporary file
        raise OSError(error.errno, error.strerror, str(path)) from error


def _stat_writable(path: Path) -> os.stat_result | None:
    """Return None for a new file. Raise for a read-only one, which a rename would overwrite."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    return status


def _is_stream(status: os.stat_result | None) -> bool:
    return status is not None and not stat.S_ISREG(status.st_mode)


def _copy_permissions(status: os.stat_result, path: Path) -> None:
    """Copy as much as this account may set and the file system can store."""
    if os.name == "posix":
        with suppress(OSError):
            os.chown(path, -1, status.st_gid)
            os.chown(path, status.st_uid, -1)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(status.st_mode))
