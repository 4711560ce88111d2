"""Run the depth-first search on several threads, which take work from each other as they go."""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.itemsets import search
from basketry.kernels.itemsets.database import Database, Source, build_database
from basketry.kernels.itemsets.findings import TOO_MANY, Batch, Findings
from basketry.kernels.itemsets.projection import new_scratch
from basketry.kernels.itemsets.search import Goal, Stack
from basketry.kernels.support.arrays import Int64s
from basketry.runtime import progress
from basketry.runtime.threads import LimitExceededError, default_threads, run_workers

# Between slices of about a millisecond, a thread checks the limit and for Ctrl-C, and shares work.
_WORK_PER_SLICE = 400_000
_FINDINGS_PER_SLICE = 1 << 16
_FIRST_CAPACITY = 1 << 14


class WorkLimit(NamedTuple):
    """The work that a search may do, in rough nanoseconds: `base`, and more for what it finds."""

    base: int
    per_itemset: int = 0


class WorkLimitError(LimitExceededError):
    """A search passed its `WorkLimit`."""


def find_itemsets(
    source: Source,
    items: Int64s,
    goal: Goal,
    limit: int,
    threads: int,
    first_root: int = 0,
    work_limit: WorkLimit | None = None,
) -> Findings:
    """The itemsets of `items` that meet `goal` and have an item from `items[first_root:]`.

    Raises `LimitExceededError` as soon as there are more than `limit`.
    """
    root = build_database(
        source, items, goal.min_count, threads, whole_rows=goal.kind != search.ALL
    )
    first = _Task(goal, root, _first_stack(root, max(first_root, goal.min_size - 1)), order=())
    batches = _Scheduler(min(limit, TOO_MANY - 1), work_limit).run(first, threads)
    sizes, longest = (goal.min_size, goal.max_size), len(first.stack.path)
    return Findings(batches, sizes, longest, goal.kind == search.ALL, len(source.item_counts))


def count_itemsets(source: Source, min_count: int, limit: int) -> int | None:
    """How many itemsets are frequent, without listing them; None if more than `limit`."""
    item_count = len(source.item_counts)
    goal = Goal(search.ALL, min_count, 1, item_count, 0, np.zeros(item_count, np.bool_))
    items = source.frequent_items(min_count)
    try:
        return len(find_itemsets(source, items, goal, limit, default_threads()))
    except LimitExceededError:
        return None


def _first_stack(root: Database, first_candidate: int) -> Stack:
    width, depth = len(root.columns), root.longest_row + 2
    frames = np.zeros(depth, search.FRAME)
    top = frames[0]
    top["cursor"], top["bitset_length"] = first_candidate, root.bitset_length
    top["stop"] = top["candidates"] = top["width"] = width
    top["words_end"] = len(root.words)
    return Stack(
        state=np.zeros(1, search.STATE),
        frames=frames,
        path=np.empty(depth, np.int32),
        columns=_resized(root.columns, 3 * width + 256),
        cells=np.empty(_FIRST_CAPACITY, np.uint32),
        occurrences=np.empty((_FIRST_CAPACITY, 2), np.uint32),
        words=_resized(root.words, 4 * len(root.words) + _FIRST_CAPACITY),
    )


def _resized(array: NDArray[Any], length: int) -> NDArray[Any]:
    resized = np.empty((length, *array.shape[1:]), array.dtype)
    resized[: len(array)].view(np.uint8)[:] = array.view(np.uint8)  # records copy slowly
    return resized


class _Task:
    """A part of the search. Sorted by `order`, tasks give their findings as one thread would."""

    def __init__(self, goal: Goal, root: Database, stack: Stack, order: tuple[int, ...]) -> None:
        self.goal, self.root, self.stack, self.order = goal, root, stack, order
        self.scratch = new_scratch(len(root.columns))
        self.findings = np.empty(_FINDINGS_PER_SLICE + len(stack.path), np.int32)
        self.batches: list[Batch] = []
        self.finished = False
        self._splits = 0

    def advance(self) -> tuple[int, int]:
        """Do one slice of the search. Gives its work and the number of itemsets that it found."""
        status = search.advance(
            self.goal, self.root, self.stack, self.scratch, self.findings, _WORK_PER_SLICE
        )
        _, work, _, used, itemsets, codes = self.stack.state[0].item()
        if itemsets:
            self.batches.append(Batch(self.findings[:used].copy(), itemsets, codes))
        if status >= search.MORE_COLUMNS:
            name, array = Stack._fields[status], self.stack[status]
            self.stack = self.stack._replace(**{name: _resized(array, 4 * len(array))})
        self.finished = status == search.FINISHED
        return work, itemsets

    def split(self) -> "_Task | None":
        """Give away the later half of what is left nearest the root, where the most work is."""
        stack = self.stack
        for depth in range(stack.state[0]["depth"] + 1):
            frame = stack.frames[depth]
            left = frame["stop"] - frame["cursor"]
            if left > (depth == stack.state[0]["depth"]):
                break
        else:
            return None
        in_use = {
            "columns": frame["columns_at"] + frame["width"],
            "cells": frame["cells_end"],
            "occurrences": frame["occurrences_end"],
            "words": frame["words_end"],
        }
        arrays = stack._asdict().items()
        other = Stack(*(_resized(array[: in_use.get(name)], len(array)) for name, array in arrays))
        other.state[0]["depth"] = depth
        other.frames[depth]["cursor"] = frame["stop"] = frame["cursor"] + left // 2
        self._splits += 1  # a later split takes earlier work
        return _Task(self.goal, self.root, other, (*self.order, -self._splits))


class _Scheduler:
    """Shares a search among threads. A busy one splits its task whenever another is idle."""

    def __init__(self, limit: int, work_limit: WorkLimit | None) -> None:
        self._limit, self._work_limit = limit, work_limit
        self._itemsets = self._work_done = 0
        self._changed = threading.Condition()
        self._waiting: list[_Task] = []
        self._done: list[tuple[tuple[int, ...], list[Batch]]] = []
        self._busy = self._threads = 0
        self._stopped = False

    def run(self, first: _Task, threads: int) -> list[Batch]:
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

    def _advance(self, task: _Task) -> None:
        work, itemsets = task.advance()
        with self._changed:
            self._work_done += work
            self._itemsets += itemsets
        if self._itemsets > self._limit:
            raise LimitExceededError
        most = self._work_limit
        if most and self._work_done > most.base + most.per_itemset * self._itemsets:
            raise WorkLimitError

    def _next_task(self) -> _Task | None:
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
        progress.report(f"Mining: {self._itemsets:,} itemsets so far")
