"""Atomic replacement of output files, and the paths that commands accept."""

import os
import resource
import subprocess
import sys
from contextlib import contextmanager

import click
import pytest

from dtrust_ui import show
from dtrust_ui.cli.output import check_outputs, write_outputs
from dtrust_ui.files import write_atomically


@contextmanager
def limit_file_size(byte_count):
    """Make larger writes fail partway, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    "write", [lambda path: write_atomically(path, bytes(5000)), show("kernel_bump").save]
)
def test_a_failed_write_keeps_the_previous_contents(tmp_path, write):
    path = tmp_path / "out.html"
    path.write_text("previous")
    with pytest.raises(OSError, match=r"out\.html"), limit_file_size(1000):
        write(path)
    assert path.read_text() == "previous"
    assert list(tmp_path.iterdir()) == [path]


def test_symbolic_links_and_permissions_are_preserved(tmp_path):
    target, link, new, reference = (tmp_path / name for name in ("a", "b", "c", "d"))
    target.touch()
    target.chmod(0o640)
    link.symlink_to(target)
    reference.touch()
    write_outputs({link: b"linked", new: b"new"})
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"linked", 0o640)
    assert new.stat().st_mode == reference.stat().st_mode


def test_a_read_only_file_is_rejected(tmp_path, monkeypatch):
    (path := tmp_path / "out.csv").touch(0o444)
    monkeypatch.setattr(os, "access", lambda *_: False)  # the superuser may write to any file
    with pytest.raises(click.ClickException, match="Permission denied"):
        check_outputs([], [path])


def test_a_named_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    check_outputs([], [path])
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_outputs({path: b"piped"})
        assert reader.read() == b"piped"


def test_redirected_standard_output_keeps_everything_printed(tmp_path):
    script = """from dtrust_ui.cli.output import *
print("before", flush=True)
check_outputs([], [Path("/dev/stdout")])
write_outputs({Path("/dev/stdout"): b"table\\n"})
print("after")"""
    with (tmp_path / "log").open("w") as log:
        subprocess.run([sys.executable, "-c", script], stdout=log, check=True)
    assert (tmp_path / "log").read_text().split() == ["before", "table", "after"]


@pytest.mark.parametrize("name", ["t", "t.CSV", "t.txt", "t-C0.1", "tmp.Xq3kZ8pLw2"])
def test_a_name_that_implies_no_other_format_is_accepted(tmp_path, name):
    check_outputs([], [tmp_path / name])
    assert not list(tmp_path.iterdir())
