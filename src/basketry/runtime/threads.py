"""Run serial `nogil` kernels side by side, while the caller stays free to take Ctrl-C.

Numba's own `parallel=True` is avoided: it kills forked children and aborts on concurrent calls.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from basketry.runtime import progress

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_POLL_SECONDS = 0.1
MOST_THREADS = 1024  # the pool starts a thread only when none is idle


def _start_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="basketry")


_pool: ThreadPoolExecutor
_start_pool()
if hasattr(os, "register_at_fork"):  # a forked child inherits the pool but not its threads
    os.register_at_fork(after_in_child=_start_pool)


def all_cores() -> int:
    """The number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_workers(
    work: Callable[[], Outcome],
    threads: int,
    stop: Callable[[], None],
    tick: Callable[[], None] = lambda: None,
) -> list[Outcome]:
    """Run `work` once on each thread. On an error or Ctrl-C, `stop` must make it return soon."""
    futures = []
    try:
        for _ in range(threads):
            futures.append(_pool.submit(work))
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
    turn, stopped = threading.Lock(), threading.Event()

    def take_tasks() -> None:
        while not stopped.is_set():
            with turn:
                index = next(waiting, None)
            if index is None:
                return
            outcomes[index] = work(tasks[index])

    def tick() -> None:
        if activity:
            progress.report(activity, len(outcomes) / len(tasks))

    run_workers(take_tasks, min(threads or all_cores(), len(tasks)), stopped.set, tick)
    return [outcomes[index] for index in range(len(tasks))]


class LimitExceededError(Exception):
    """A search found more than it was allowed to. Callers turn this into advice for the user."""


class SharedLimit:
    """A number of results that several threads draw on."""

    def __init__(self, limit: int) -> None:
        self.left = limit
        self._turn = threading.Lock()

    def spend(self, amount: int) -> None:
        with self._turn:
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
