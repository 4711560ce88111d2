"""Run a depth-first search on several threads, which take work from each other as they go.

The search is a kernel that works for a moment on a stack, and can then be resumed or split. The
stack is a named tuple of arrays, which starts with `state` and `frames`. A frame tries its
candidates from `cursor` up to `stop`.
"""

import threading
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Int32s, record_type
from basketry.runtime import progress
from basketry.runtime.threads import LimitExceededError, run_workers

#: How a slice of a search ended. A higher status is the position of an array that must grow.
FINISHED, PAUSED = 1, 2
#: Where a search is, and what its latest slice did and wrote to its findings.
STATE = record_type("depth", "work", "recorded_length", "used", "itemsets", "codes")
_FINDINGS_PER_SLICE = 1 << 16


class Batch(NamedTuple):
    """Records that start from an empty path, with the size of what they stand for."""

    records: Int32s
    itemsets: int
    codes: int


class WorkLimit(NamedTuple):
    """The work that a search may do, in rough nanoseconds: `base`, and more for what it finds."""

    base: int
    per_result: int = 0


class WorkLimitError(LimitExceededError):
    """A search passed its `WorkLimit`."""


def resized(array: NDArray[Any], length: int) -> NDArray[Any]:
    """A longer array that starts as `array` does."""
    longer = np.empty((length, *array.shape[1:]), array.dtype)
    longer[: len(array)].view(np.uint8)[:] = array.view(np.uint8)  # records copy slowly
    return longer


class Task(ABC):
    """A part of a search. Sorted by `order`, tasks give their findings as one thread would."""

    def __init__(self, goal: Any, root: Any, stack: Any) -> None:
        self.goal, self.root, self.stack = goal, root, stack
        self.scratch = self._new_scratch()
        self.order: tuple[int, ...] = ()
        self.findings = np.empty(_FINDINGS_PER_SLICE + len(stack.path), np.int32)
        self.batches: list[Batch] = []
        self.finished = False
        self._splits = 0

    @abstractmethod
    def _new_scratch(self) -> Any:
        """Working arrays for this task alone."""

    @abstractmethod
    def _search(self) -> int:
        """Call the kernel once, and give its status."""

    @abstractmethod
    def _in_use(self, frame: Any) -> dict[str, int]:
        """How much of each growing array belongs to `frame` and its ancestors."""

    def advance(self) -> tuple[int, int]:
        """Do one slice of the search. Gives its work and the number of results that it found."""
        status = self._search()
        _, work, _, used, found, codes = self.stack.state[0].item()
        if found:
            self.batches.append(Batch(self.findings[:used].copy(), found, codes))
        if status > PAUSED:
            name, array = self.stack._fields[status], self.stack[status]
            self.stack = self.stack._replace(**{name: resized(array, 4 * len(array))})
        self.finished = status == FINISHED
        return work, found

    def split(self) -> "Task | None":
        """Give away the later half of what is left nearest the root, where the most work is."""
        stack = self.stack
        for depth in range(stack.state[0]["depth"] + 1):
            frame = stack.frames[depth]
            left = frame["stop"] - frame["cursor"]
            if left > (depth == stack.state[0]["depth"]):
                break
        else:
            return None
        in_use, arrays = self._in_use(frame), stack._asdict().items()
        copy = stack._make(resized(array[: in_use.get(name)], len(array)) for name, array in arrays)
        copy.state[0]["depth"] = depth
        copy.frames[depth]["cursor"] = frame["stop"] = frame["cursor"] + left // 2
        other = type(self)(self.goal, self.root, copy)
        self._splits += 1  # a later split takes earlier work
        other.order = (*self.order, -self._splits)
        return other


class Scheduler:
    """Shares a search among threads. A busy one splits its task whenever another is idle."""

    def __init__(self, noun: str, limit: int, work_limit: WorkLimit | None) -> None:
        self._noun, self._limit, self._work_limit = noun, limit, work_limit
        self._found = self._work_done = 0
        self._changed = threading.Condition()
        self._waiting: list[Task] = []
        self._done: list[tuple[tuple[int, ...], list[Batch]]] = []
        self._busy = self._threads = 0
        self._stopped = False

    def run(self, first: Task, threads: int) -> list[Batch]:
        self._advance(first)
        if first.finished:  # too small to be worth a thread
            return first.batches
        self._waiting, self._threads = [first], threads
        run_workers(self._work, threads, self._stop, self._report)
        return [batch for _, batches in sorted(self._done) for batch in batches]

    def _work(self) -> None:
        while task := self._next_task():
            while not (task.finished or self._stopped):
                if self._busy + len(self._waiting) < self._threads and (other := task.split()):
                    with self._changed:
                        self._waiting.append(other)
                        self._changed.notify()
                self._advance(task)
            with self._changed:
                self._done.append((task.order, task.batches))
                self._busy -= 1
                self._changed.notify_all()

    def _advance(self, task: Task) -> None:
        work, found = task.advance()
        with self._changed:
            self._work_done += work
            self._found += found
        if self._found > self._limit:
            raise LimitExceededError
        most = self._work_limit
        if most and self._work_done > most.base + most.per_result * self._found:
            raise WorkLimitError

    def _next_task(self) -> Task | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._stopped or not self._busy)
            if self._stopped or not self._waiting:
                return None
            self._busy += 1
            return self._waiting.pop()

    def _stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def _report(self) -> None:
        progress.report(f"Mining: {self._found:,} {self._noun}s so far")
