"""Set up the depth-first search for itemsets, and run it on several threads."""

from typing import Any

import numpy as np

from basketry.kernels.itemsets import search
from basketry.kernels.itemsets.database import Database, Source, build_database
from basketry.kernels.itemsets.findings import TOO_MANY, Findings
from basketry.kernels.itemsets.projection import new_scratch
from basketry.kernels.itemsets.search import Goal, Stack
from basketry.kernels.support.arrays import Int64s
from basketry.kernels.support.tasks import STATE, Scheduler, Task, WorkLimit, resized
from basketry.runtime.threads import LimitExceededError, default_threads

# Between slices of about a millisecond, a thread checks the limit and for Ctrl-C, and shares work.
_WORK_PER_SLICE = 400_000
_FIRST_CAPACITY = 1 << 14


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
    first = _Task(goal, root, _first_stack(root, max(first_root, goal.min_size - 1)))
    batches = Scheduler("itemset", min(limit, TOO_MANY - 1), work_limit).run(first, threads)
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
        state=np.zeros(1, STATE),
        frames=frames,
        path=np.empty(depth, np.int32),
        columns=resized(root.columns, 3 * width + 256),
        cells=np.empty(_FIRST_CAPACITY, np.uint32),
        occurrences=np.empty((_FIRST_CAPACITY, 2), np.uint32),
        words=resized(root.words, 4 * len(root.words) + _FIRST_CAPACITY),
    )


class _Task(Task):
    def _new_scratch(self) -> Any:
        return new_scratch(len(self.root.columns))

    def _search(self) -> int:
        return search.advance(
            self.goal, self.root, self.stack, self.scratch, self.findings, _WORK_PER_SLICE
        )

    def _in_use(self, frame: Any) -> dict[str, int]:
        return {
            "columns": frame["columns_at"] + frame["width"],
            "cells": frame["cells_end"],
            "occurrences": frame["occurrences_end"],
            "words": frame["words_end"],
        }
