"""Run serial `nogil` kernels side by side, while the caller stays free to take Ctrl-C.

Numba's own `parallel=True` is avoided: it kills forked children and aborts on concurrent calls.
"""

import math
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from basketry.errors import BasketryError
from basketry.runtime import progress

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_POLL_SECONDS = 0.1
_CGROUP = Path("/sys/fs/cgroup")
MOST_THREADS = 1024  # the pool starts a thread only when none is idle


def _start_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="basketry")


_pool: ThreadPoolExecutor
_start_pool()
if hasattr(os, "register_at_fork"):  # a forked child inherits the pool but not its threads
    os.register_at_fork(after_in_child=_start_pool)


def default_threads() -> int:
    """The default number of threads: BASKETRY_THREADS, or one for each core that may be used."""
    if given := os.environ.get("BASKETRY_THREADS", "").strip():
        with suppress(ValueError):
            if int(given) > 0:
                return min(int(given), MOST_THREADS)
        raise BasketryError(
            "The environment variable BASKETRY_THREADS must be a whole number, 1 or more; "
            f"got {given!r}. Unset it to use every core."
        )
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _cpu_quota(_CGROUP))


@cache
def _cpu_quota(cgroup: Path) -> int:
    """A container's cores, rounded up. Polars knows too, but asking it makes forking unsafe."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2, v1
        with suppress(OSError, ValueError):
            quota, period = map(int, b" ".join((cgroup / n).read_bytes() for n in names).split())
            if quota > 0:  # no quota is written as "max" or -1
                return math.ceil(quota / period)
    return MOST_THREADS


def _submit(work: Callable[[], Outcome]) -> Future[Outcome]:
    with suppress(RuntimeError):  # every pool is closed once the main thread has ended
        return _pool.submit(work)
    future: Future[Outcome] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run).start()
    return future


def run_workers(
    work: Callable[[], Outcome],
    threads: int,
    stop: Callable[[], None],
    tick: Callable[[], None] = lambda: None,
) -> list[Outcome]:
    """Run `work` once on each thread. On an error or Ctrl-C, `stop` must make it return soon."""
    try:
        futures = [_submit(work) for _ in range(threads)]
        while True:
            done, running = wait(futures, _POLL_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            if not running:
                return [future.result() for future in futures]
            tick()
    except BaseException:
        stop()
        raise


def parallel_map(
    work: Callable[[Task], Outcome],
    tasks: Sequence[Task],
    threads: int | None = None,
    activity: str | None = None,
) -> list[Outcome]:
    """`work(task)` for each task, in order. Keep tasks short: Ctrl-C stops between them."""
    if len(tasks) <= 1:
        return [work(task) for task in tasks]
    outcomes: dict[int, Outcome] = {}
    waiting = iter(range(len(tasks)))
    lock, stopped = threading.Lock(), threading.Event()

    def take_tasks() -> None:
        while not stopped.is_set():
            with lock:
                index = next(waiting, None)
            if index is None:
                return
            outcomes[index] = work(tasks[index])

    def tick() -> None:
        if activity:
            progress.report(activity, len(outcomes) / len(tasks))

    run_workers(take_tasks, min(threads or default_threads(), len(tasks)), stopped.set, tick)
    return [outcomes[index] for index in range(len(tasks))]


class LimitExceededError(Exception):
    """A search found more than it was allowed to. Callers turn this into advice for the user."""


class SharedLimit:
    """A number of results that several threads draw on."""

    def __init__(self, limit: int) -> None:
        self.left = limit
        self._lock = threading.Lock()

    def spend(self, amount: int) -> None:
        with self._lock:
            self.left -= amount
            if self.left < 0:
                raise LimitExceededError


def spans(length: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(length)` into (start, stop) pieces of at most `size`."""
    return [(start, min(start + size, length)) for start in range(0, length, size)]


def balanced_spans(offsets: NDArray[np.int64], size: int) -> list[tuple[int, int]]:
    """Cut rows into (start, stop) pieces that each cover about `size` of their `offsets`."""
    row_count = len(offsets) - 1
    if offsets[-1] <= size:
        return [(0, row_count)]
    cuts = np.searchsorted(offsets, np.arange(size, offsets[-1], size)).tolist()
    return list(pairwise(sorted({0, *cuts, row_count})))
