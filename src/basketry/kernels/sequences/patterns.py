"""Set up the search for sequential patterns, and run it on several threads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from basketry.kernels.itemsets.paths import list_paths
from basketry.kernels.sequences import search
from basketry.kernels.sequences.database import Reach, Source, build_database
from basketry.kernels.sequences.projection import new_scratch
from basketry.kernels.sequences.search import Goal, Stack
from basketry.kernels.support.arrays import CountedSets
from basketry.kernels.support.tasks import STATE, Batch, Scheduler, Task, WorkLimit, resized

_WORK_PER_SLICE = 1_000_000
_FIRST_CAPACITY = 1 << 16
_VECTORS_PER_CELL = 3.0


@dataclass(frozen=True)
class Patterns:
    """All that a search recorded, in order. findings.py of the itemsets has the format."""

    batches: Sequence[Batch]
    longest: int

    def __len__(self) -> int:
        return sum(batch.itemsets for batch in self.batches)

    @property
    def item_count(self) -> int:
        return sum(batch.codes for batch in self.batches)

    def expand(self, threads: int | None) -> CountedSets:
        """Every pattern. An item is twice its code, plus one if it joins the step before it."""
        records, sizes = [each.records for each in self.batches], [b[1:] for b in self.batches]
        return CountedSets(*list_paths(records, sizes, self.longest, threads)[:2])


def find_patterns(
    source: Source,
    min_count: int,
    sizes: tuple[int, int, int],
    reaches: tuple[Reach, Reach],
    limit: int,
    threads: int,
    work_limit: WorkLimit | None = None,
    stops_early: bool = False,
) -> Patterns:
    """The frequent patterns under a gap and a window.

    `sizes` are their fewest and most items, and their fewest steps.
    Raises `LimitExceededError` as soon as there are more than `limit`; or if it `stops_early`,
    gives those that one thread has found by then, which are always the same.
    """
    root, longest, has_wide_steps = build_database(source, min_count, *reaches)
    is_constrained = any(reach.most >= 0 for reach in reaches)
    goal = Goal(min_count, *sizes, is_constrained, has_wide_steps, _VECTORS_PER_CELL)
    width, depth = len(root.columns), min(longest, sizes[1]) + 2
    frames = np.zeros(depth, search.FRAME)
    frames[0]["stop"] = frames[0]["width"] = width
    frames[0]["occurrences_end"] = 1  # see list_occurrences
    stack = Stack(
        state=np.zeros(1, STATE),
        frames=frames,
        path=np.empty(depth, np.int32),
        columns=resized(root.columns, 4 * width + 16),
        occurrences=np.empty((_FIRST_CAPACITY, 2), np.uint32),
        words=np.empty(_FIRST_CAPACITY, np.uint64),
    )
    task = _Task(goal, root, stack)
    if not stops_early:
        return Patterns(Scheduler("sequence", limit, work_limit).run(task, threads), depth)
    while limit > 0 and not task.finished:
        limit -= task.advance()[1]
    return Patterns(task.batches, depth)


class _Task(Task):
    def _new_scratch(self) -> Any:
        return new_scratch(self.root)

    def _search(self) -> int:
        return search.advance(
            self.goal, self.root, self.stack, self.scratch, self.findings, _WORK_PER_SLICE
        )

    def _in_use(self, frame: Any) -> dict[str, int]:
        return {
            "columns": frame["columns_at"] + frame["width"],
            "occurrences": frame["occurrences_end"],
            "words": frame["words_end"],
        }
