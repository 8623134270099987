"""The worker processes that bound a student's computing, and the queue before them."""

import gc
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import numpy as np
import psutil
import pytest
from streamlit.testing.v1 import AppTest
from waits import has_exited, wait_until

from benchmarks.server import start_room
from dtrust_core.labelling.job_table import serialise_table
from dtrust_core.labelling.store import JobStore
from dtrust_core.labelling.table_learner import TableLearner
from dtrust_core.quota import Quota, RoomBusyError, apply_quota
from dtrust_core.simulation import Dataset
from dtrust_core.tables import read_table
from dtrust_core.worker_pool import Priority, WorkerPool
from dtrust_core.worker_process import WorkerCrashError, WorkerProcess, WorkerTimeoutError
from dtrust_ui import workers
from dtrust_ui.controls.declarations import USER_DATA, resolve_values
from dtrust_ui.demo_page.animation_provider import (
    AnimationProvider,
    expire_results,
    get_demo_result,
)
from dtrust_ui.demos.common.base import BuildOptions
from dtrust_ui.demos.common.user_dataset import UserDataset
from dtrust_ui.demos.game import demo as game
from dtrust_ui.demos.registry import DEMOS, FIGURES
from dtrust_ui.labelling.job_access import JOB_CACHE, get_loaded_job
from dtrust_ui.paths import APP_DIRECTORY, STRATEGIES_VARIABLE
from dtrust_ui.server.player_route import RateLimiter
from dtrust_ui.shell import admission
from dtrust_ui.shell.hooks import HOOKS

STRATEGY_FILE = "def endless(at):\n    while True:\n        pass\n"
PREVIEW = {"step": 2, "events": [], "include_point_values": False, "include_details": True}
HOLD_GIL = partial(re.match, "(a+)+$", "a" * 60 + "b")  # never returns


def build_fake_worker():
    worker = type("FakeWorker", (), {"is_alive": True, "call_count": 0, "last_use_time": 0})()
    worker.kill = partial(setattr, worker, "is_alive", False)
    return worker


def call_as_student(function, *arguments, seconds=60):
    with apply_quota(Quota(seconds)):
        return function(*arguments)


@pytest.fixture(scope="module")
def worker_pool(tmp_path_factory):
    """The room's pool, whose workers know a strategy that never returns."""
    directory = tmp_path_factory.mktemp("strategies")
    (directory / "mine.py").write_text(STRATEGY_FILE)
    started = []

    def create_worker():
        started.append(WorkerProcess(1, 2**30, workers._prepare_worker))
        return started[-1]

    pool = WorkerPool(create_worker, 2, 8, 60)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(STRATEGIES_VARIABLE, str(directory))
        patch.setattr(workers, "WORKER_POOL", pool)
        yield pool
        wait_until(lambda: not pool._starting_count)
    for worker in started:
        worker.kill()


@pytest.fixture
def full_pool(monkeypatch):
    """A pool that refuses every request."""
    monkeypatch.setattr(workers, "WORKER_POOL", WorkerPool(build_fake_worker, 2, 0, 0))


@pytest.mark.parametrize(
    ("function", "max_cpu_seconds", "error_type"),
    [
        (HOLD_GIL, 0.1, WorkerTimeoutError),
        (partial(time.sleep, 600), 0.1, WorkerTimeoutError),
        (lambda: [np.ones(2**26), time.sleep(600)], 60, WorkerCrashError),
    ],
    ids=["native loop", "sleep", "memory"],
)
def test_a_call_over_a_limit_kills_the_worker(function, max_cpu_seconds, error_type):
    worker = WorkerProcess(1, 400 * 2**20)
    process = psutil.Process(worker.call(os.getpid, 60))
    with pytest.raises(error_type, match="exceeded"):
        worker.call(function, max_cpu_seconds)
    assert has_exited(process)


def test_a_worker_that_holds_the_gil_exits_after_its_killed_parent():
    script = """import os, re
from dtrust_core.worker_process import WorkerProcess
worker = WorkerProcess(1, 2**30)
worker._wait_for_response = lambda *arguments: input()
worker.call(lambda: [print(os.getpid(), flush=True), re.match("(a+)+$", "a" * 60 + "b")], 0.05)"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        process = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    wait_until(lambda: has_exited(process))


def test_the_queue_is_ordered_by_priority_and_bounded():
    pool, order = WorkerPool(build_fake_worker, 2, 2, 60), []

    def acquire(priority):
        with pool.acquire_worker(priority):
            order.append(priority)

    with ThreadPoolExecutor(3) as executor, pool.acquire_worker(Priority.NORMAL):
        with pool.acquire_worker(Priority.NORMAL):
            for count, priority in enumerate((Priority.LOW, Priority.NORMAL, Priority.HIGH), 1):
                executor.submit(acquire, priority)
                wait_until(lambda count=count: len(pool._queue) == count)
            with pytest.raises(RoomBusyError):
                acquire(Priority.NORMAL)
        wait_until(lambda: len(order) == 3)
    assert order == sorted(Priority)


def test_previews_leave_one_worker_free():
    pool = WorkerPool(build_fake_worker, 2, 8, 0.01)
    with pool.acquire_worker(Priority.LOW) as first:
        wait_until(lambda: pool._idle)
        with pytest.raises(RoomBusyError), pool.acquire_worker(Priority.LOW):
            pass
        with pool.acquire_worker(Priority.NORMAL) as second:
            assert second is not first


def test_an_idle_pool_ends_with_one_unused_worker():
    pool = WorkerPool(build_fake_worker, 2, 8, 60)
    with pool.acquire_worker(Priority.HIGH) as first, pool.acquire_worker(Priority.HIGH) as second:
        first.call_count = second.call_count = 1
    for _ in range(3):
        pool.stop_idle_workers(0)
        assert pool._idle
        wait_until(lambda: not pool._starting_count)
    assert not (first.is_alive or second.is_alive)
    assert [worker.is_alive for worker in pool._idle] == [True]


def test_a_failed_start_is_reported():
    pool = WorkerPool(lambda: 1 / 0, 2, 8, 60)
    with pytest.raises(ZeroDivisionError), pool.acquire_worker(Priority.NORMAL):
        pass


def test_the_rate_limiter_spaces_a_burst():
    limiter = RateLimiter(1000)
    assert [round(limiter.reserve_delay(), -2) for _ in range(3)] == [0, 1000, 2000]


@pytest.mark.parametrize("name", [*DEMOS, "soft_margin", "algorithm"])
def test_a_worker_builds_the_same_payloads_as_the_server(worker_pool, name):
    demo = (DEMOS | FIGURES)[name]
    values = resolve_values(
        demo.form, {"budget": 7} if "budget" in resolve_values(demo.form, {}) else {}
    )
    provider = AnimationProvider(demo, "", values)
    assert call_as_student(provider.get_result).packed == demo.build(values).packed
    expected = demo.build(values, BuildOptions(2)).packed
    assert call_as_student(provider.handle_request, PREVIEW) == expected


def test_a_worker_keeps_none_of_a_students_data(worker_pool):
    X, demo = np.random.default_rng(0).normal(size=(40, 3)), DEMOS["D-TRUST"]
    user_data = UserDataset("mine.csv", X, np.array(["private a", "private b"] * 20), X[:, :2], "")
    form = partial(demo.form, user_data=user_data)
    values = resolve_values(form, {"data": USER_DATA, "space": "full", "budget": 5})
    provider = AnimationProvider(demo, "", values, user_data)
    assert (
        call_as_student(provider.get_result).packed
        == demo.build(values, user_data=user_data).packed
    )
    assert call_as_student(provider.handle_request, {**PREVIEW, "file": "run.pdf"}).startswith(
        b"%PDF"
    )

    def count_private_objects():
        return sum(
            type(item) is UserDataset
            or (issubclass(type(item), Dataset) and "private a" in item.class_names)
            for item in gc.get_objects()
        )

    assert {worker.call(count_private_objects, 60) for worker in worker_pool._idle} == {0}


def test_an_endless_strategy_fails_only_its_own_request(worker_pool, monkeypatch):
    demo = DEMOS["Side by side"]
    endless, other = (
        resolve_values(demo.form, {"left": name, "budget": 9}) for name in ("endless", "margin")
    )
    with ThreadPoolExecutor(2) as executor:
        failure = executor.submit(call_as_student, get_demo_result, demo, endless, seconds=0.3)
        success = executor.submit(call_as_student, get_demo_result, demo, other)
    assert "0.3 seconds of computing" in str(failure.exception())
    assert success.result().packed == demo.build(other).packed
    monkeypatch.setattr(game, "MAX_FUNCTION_SECONDS", 0.2)
    board = game.Board.from_values(resolve_values(game.GAME.form, {"budget": 3}))
    scores = board.compute_strategy_scores()
    assert "Random" in scores and "endless" not in scores


@pytest.mark.filterwarnings("error::RuntimeWarning")  # no ensemble member predicts these labels
def test_a_students_job_is_trained_in_a_worker_and_expires(worker_pool, tmp_path, monkeypatch):
    monkeypatch.setenv("DTRUST_DATA_DIR", str(tmp_path))
    rows = "".join(f"{n / 7},{n % 5},word {n % 4},{'ab '[n % 3]}\n" for n in range(60))
    store, data = JobStore(), serialise_table(read_table(f"x,y,z,kind\n{rows}".encode()))
    teachers_id, students_id = (
        store.create_job("ann", "f", table_data=data, label_column="kind").id for _ in range(2)
    )

    def label_rows(job_id):
        for label in "cabab":
            job = store.load_job("ann", job_id)
            state = get_loaded_job(store, "ann", job).compute_state(job)
            store.add_answer("ann", job_id, int(state.query_rows[0]), label)
        return state.classes, state.label_codes.tolist()

    expected = label_rows(teachers_id)
    monkeypatch.setattr(TableLearner, "_build_learner", None)  # only in this process
    assert call_as_student(label_rows, students_id) == expected
    JOB_CACHE.expire_jobs(0)
    cached_ids = [job.id for job, _ in JOB_CACHE.list_snapshots("ann")]
    assert teachers_id in cached_ids and students_id not in cached_ids


def test_a_full_room_serves_the_teachers_results_and_game_picks(full_pool):
    demo = DEMOS["Side by side"]
    values = resolve_values(demo.form, {"budget": 11, "seed": 3})
    with pytest.raises(RoomBusyError):
        call_as_student(get_demo_result, demo, values)
    result = get_demo_result(demo, values)
    expire_results(0)
    assert call_as_student(get_demo_result, demo, values) is result
    picks = resolve_values(game.GAME.form, {"picks": "20 21"})
    assert (
        "13 labels left" in call_as_student(get_demo_result, game.GAME, picks).animation.captions[0]
    )


def run_page(name, **query_params):
    app = AppTest.from_file(APP_DIRECTORY / "dashboard.py", default_timeout=120)
    app.switch_page(f"pages/{name}.py")
    app.query_params.update(query_params)
    return app.run()


@pytest.mark.parametrize("page", ["Side_by_side", "Compare"])
def test_a_refused_page_asks_to_wait_and_then_loads(full_pool, monkeypatch, page):
    monkeypatch.setattr(HOOKS, "build_quota", lambda: Quota(60))
    settings = {"queries": "6", "seeds": "2", "strategies": "margin"} if page == "Compare" else {}
    app = run_page(page, seed="41", **settings)
    assert [info.value for info in app.info] == [admission.BUSY_MESSAGE]
    monkeypatch.setattr(HOOKS, "build_quota", Quota)
    assert not (app.run().info or app.error or app.exception)


def test_script_runs_are_bounded_only_for_students(monkeypatch):
    monkeypatch.setattr(admission, "MAX_WAIT_SECONDS", 0)
    with ExitStack() as stack:
        for _ in range(admission.MAX_ACTIVE_RUNS):
            stack.enter_context(admission.admit_script_run(Quota(1)))
        monkeypatch.setattr(HOOKS, "build_quota", Quota)
        assert not run_page("Beat_the_sampler").info
        monkeypatch.setattr(HOOKS, "build_quota", lambda: Quota(60))
        app = run_page("Beat_the_sampler")
        assert [info.value for info in app.info] == [admission.BUSY_MESSAGE]
    assert not (app.run().info or app.exception)


@pytest.mark.skipif(sys.platform == "win32", reason="SIGINT cannot be sent to a process")
def test_an_interrupted_room_exits_cleanly(capfd):
    with start_room() as room:
        children = psutil.Process(room.server.process.pid).children()
        room.server.process.send_signal(signal.SIGINT)
        assert room.server.process.wait(60) == 0
    assert children
    wait_until(lambda: all(map(has_exited, children)))
    assert not re.search("Aborted|Traceback", capfd.readouterr().err)
