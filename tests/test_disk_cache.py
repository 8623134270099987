"""A corrupt or full Numba cache costs a compilation and nothing else."""

import numba
import pytest
from test_output_files import limit_file_size

from dtrust_core.engine.compilation import jit


def add_one(value):
    return value + 1


def count_cache_hits():
    """Call `add_one` as a new process would."""
    dispatcher = jit(add_one)
    assert dispatcher(1) == 2
    return dispatcher.stats.cache_hits.total()


def zero_machine_code(data):
    start = data.index(b"add_one") - 64
    return data[:start] + bytes(32) + data[start + 32 :]


@pytest.fixture(autouse=True)
def set_cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


@pytest.mark.parametrize(
    ("pattern", "corrupt"),
    [
        ("*.nbi", lambda data: b""),
        ("*.nbi", lambda data: data[:-40]),
        ("*.nbc", lambda data: b""),
        ("*.nbc", zero_machine_code),
    ],
)
def test_a_corrupt_file_is_recompiled_and_cached_again(tmp_path, pattern, corrupt):
    count_cache_hits()
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(corrupt(path.read_bytes()))
    assert [count_cache_hits(), count_cache_hits()] == [0, 1]


def test_a_full_disk_leaves_no_partial_entry(tmp_path):
    with limit_file_size(3000):  # enough for the index, but not for the data
        assert count_cache_hits() == 0
    assert not list(tmp_path.rglob("*.nb*"))
    assert [count_cache_hits(), count_cache_hits()] == [0, 1]
