"""A Jupyter kernel with a temporary directory, a minimal environment and resource limits.

The limits contain accidents. This is not a sandbox: the code runs with the user's permissions.
"""

import os
import site
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty
from subprocess import DEVNULL
from threading import Event

import psutil
from jupyter_client import BlockingKernelClient, KernelManager
from jupyter_client.kernelspec import KernelSpecManager

POLL_INTERVAL = 0.1  # seconds
INHERITED_VARIABLES = ("SYSTEMROOT", "LD_LIBRARY_PATH", "NUMBA_CACHE_DIR", "NUMBA_DISABLE_JIT")
MARKER_VARIABLE = "DTRUST_GRADE_DIRECTORY"  # identifies descendants whose parent has exited


class ExecutionError(Exception):
    """The code raised an exception."""


class KernelAbortedError(ExecutionError):
    """The kernel exited or exceeded a limit, so it cannot be used again."""


@dataclass(frozen=True)
class Limits:
    """What ends the execution of a student's code."""

    timeout: float  # seconds for one statement or exercise
    max_megabytes: int  # resident, for the kernel and its descendants together
    cancellation: Event  # raises KeyboardInterrupt once set


@dataclass(frozen=True)
class Kernel:
    """A running kernel. Only its shell channel is connected, so all output is discarded."""

    manager: KernelManager
    client: BlockingKernelClient
    process: psutil.Process
    limits: Limits

    def execute(self, source: str, timeout: float) -> None:
        """Execute `source` within `timeout` seconds, or raise ExecutionError. `input` raises."""
        self.client.execute(source, silent=True, allow_stdin=False, stop_on_error=False)
        deadline, reply = time.monotonic() + timeout, None
        while reply is None:
            with suppress(Empty):
                reply = self.client.get_shell_msg(timeout=POLL_INTERVAL)["content"]
            if self.limits.cancellation.is_set():
                raise KeyboardInterrupt
            if not self.manager.is_alive() or any(
                payload["source"] == "ask_exit" for payload in (reply or {}).get("payload", [])
            ):
                raise KernelAbortedError("the kernel exited")
            if self._measure_megabytes() > self.limits.max_megabytes:
                raise KernelAbortedError(f"memory use exceeded {self.limits.max_megabytes:,} MB")
            if reply is None and time.monotonic() > deadline:
                raise KernelAbortedError(f"timed out after {timeout:.3g} s")
        if reply["status"] != "ok":
            raise ExecutionError(f"{reply.get('ename')}: {reply.get('evalue')}"[:200])

    def _measure_megabytes(self) -> float:
        byte_count = 0
        for process in _list_process_tree(self.process):
            with suppress(psutil.Error):
                byte_count += process.memory_info().rss
        return byte_count / 1e6


@contextmanager
def start_kernel(directory: Path, limits: Limits) -> Iterator[Kernel]:
    """Yield a kernel whose working directory is `directory`, then kill it and its descendants."""
    manager = KernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),  # leaves only this Python's kernel
        connection_file=str(directory / ".kernel.json"),
    )
    manager.start_kernel(
        cwd=str(directory), env=_build_environment(directory), stdout=DEVNULL, stderr=DEVNULL
    )
    process = psutil.Process(manager.provisioner.pid)  # type: ignore[union-attr]
    client = manager.blocking_client()
    try:
        client.start_channels(iopub=False, stdin=False, hb=False, control=False)
        yield Kernel(manager, client, process, limits)
    finally:
        descendants = _list_process_tree(process)[1:]
        manager.shutdown_kernel(now=True)  # on POSIX, this kills its process group
        client.stop_channels()
        descendants += [
            other for other in psutil.process_iter() if _read_marker(other) == str(directory)
        ]
        for descendant in descendants:
            with suppress(psutil.Error):
                descendant.kill()


def _list_process_tree(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


def _read_marker(process: psutil.Process) -> str | None:
    with suppress(psutil.Error, OSError):
        return process.environ().get(MARKER_VARIABLE)
    return None


def _build_environment(directory: Path) -> dict[str, str]:
    return {
        **{name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ},
        **dict.fromkeys(
            ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", MARKER_VARIABLE), str(directory)
        ),
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONUTF8"), "1"),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": str(Path(__file__).parents[2]),  # this copy of the library
        "PYTHONUSERBASE": site.getuserbase(),  # else it would follow HOME
        "PIP_PYTHON": str(directory / "missing"),  # makes pip exit, not modify this environment
    }
