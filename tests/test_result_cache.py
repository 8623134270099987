"""The cache of demo results, which a room's teacher and students share."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dtrust_core import InputError
from dtrust_core.quota import Quota, apply_quota
from dtrust_ui.demos.common.result_cache import ResultCache


def get_as_student(cache, key, build):
    with apply_quota(Quota(seconds=1)):
        return cache.get_or_build(key, build)


def fail_build():
    raise InputError("not cached")


def test_concurrent_requests_build_once():
    cache, barrier, builds = ResultCache(10_000), threading.Barrier(20), []

    def build():
        builds.append([sum(range(500_000))])
        return builds[-1]

    def request(_):
        barrier.wait()
        return get_as_student(cache, "key", build)

    with ThreadPoolExecutor(20) as executor:
        results = list(executor.map(request, range(20)))
    assert len(builds) == 1
    assert all(result is builds[0] for result in results)


def test_the_teacher_does_not_wait_for_a_students_build():
    cache, started, released = ResultCache(10_000), threading.Event(), threading.Event()
    with ThreadPoolExecutor() as executor:
        executor.submit(get_as_student, cache, "key", lambda: (started.set(), released.wait(20)))
        started.wait()
        value = cache.get_or_build("key", lambda: "teacher's")
        released.set()
    assert value == get_as_student(cache, "key", fail_build) == "teacher's"


def test_one_off_results_evict_only_each_other():
    cache = ResultCache(40_000)
    cache.get_or_build("slide", lambda: b"slide")
    for _ in range(2):
        get_as_student(cache, "board", lambda: b"board")
    for index in range(100):
        get_as_student(cache, index, lambda: bytes(1000))
    for key in ("slide", "board", 99):
        assert get_as_student(cache, key, fail_build)
    with pytest.raises(InputError):
        get_as_student(cache, 80, fail_build)
    assert get_as_student(cache, 80, lambda: "rebuilt") == "rebuilt"


def test_only_students_results_expire():
    cache = ResultCache(10_000)
    cache.get_or_build("slide", lambda: "old")
    get_as_student(cache, "pick", lambda: "old")
    cache.expire(0)
    assert [get_as_student(cache, key, lambda: "new") for key in ("slide", "pick")] == [
        "old",
        "new",
    ]
