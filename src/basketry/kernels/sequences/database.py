"""The histories as the search reads them: only the frequent items, and where each one occurs.

A cell is an item in a step. Gaps and windows, in time or in steps, become the cells at which they
end, so the search knows nothing of either unit.
"""

from typing import NamedTuple

import numpy as np

from basketry.kernels.support.arrays import (
    Int32s,
    Int64s,
    Records,
    Rows,
    UInt32s,
    as_int64,
    offsets_of,
    record_type,
)
from basketry.kernels.support.jit import inlined, kernel

#: An item that may extend a pattern. Its `key` is the item's number among the frequent ones, plus
#: the number of those if it joins the pattern's last step. `start` and `stop` bound its
#: occurrences; or `start` is where its bitsets are.
COLUMN = record_type("key", "count", "start", "stop")
#: The fields of a step: the first cells after it and beyond its gap, and the end of its history.
NEXT, GAP_END, HISTORY_END = range(3)
#: The fields of an occurrence: a cell at which a pattern can end, and where its window then ends.
CELL, WINDOW_END = range(2)


class Reach(NamedTuple):
    """Step `b` is within reach of an earlier `a` if `clock[b] - clock[a] <= most`.

    With an empty clock, steps are counted. A negative `most` is no limit.
    """

    clock: Int64s
    most: int


class Source(NamedTuple):
    #: History `h` has the steps from `offsets[h]` up to `offsets[h + 1]`.
    offsets: Int64s
    #: The codes of each step ascend.
    steps: Rows
    #: Per item: the histories that have it, and the steps.
    history_counts: Int64s
    step_counts: Int64s


class Database(NamedTuple):
    #: Per cell: twice the item's number, plus one if the history does not have the item again.
    cells: UInt32s
    step_of: UInt32s
    steps: UInt32s
    occurrences: UInt32s
    columns: Records
    #: The code of each frequent item.
    codes: Int32s


def source_of(offsets: Int64s, steps: Rows, item_count: int) -> Source:
    counts = np.zeros((3, item_count), np.int64)
    source = Source(offsets, steps, counts[0], counts[1])
    _count_items(source, counts[2])
    return source


@kernel
def _count_items(source: Source, seen_until: Int64s) -> None:
    entry_of, codes = source.steps.offsets, source.steps.codes.view(np.uint32)
    for history in range(len(source.offsets) - 1):
        end = entry_of[source.offsets[history + 1]]
        for code in codes[entry_of[source.offsets[history]] : end]:
            source.history_counts[code] += seen_until[code] != end
            source.step_counts[code] += 1
            seen_until[code] = end


def build_database(
    source: Source, min_count: int, gap: Reach, window: Reach
) -> tuple[Database, int, bool]:
    """The database, the most cells in a history, and whether any step has several."""
    is_frequent = source.history_counts >= min_count
    codes = np.flatnonzero(is_frequent).astype(np.int32)
    starts, columns = offsets_of(source.step_counts[codes]), np.zeros(len(codes), COLUMN)
    columns["key"], columns["count"] = np.arange(len(codes)), source.history_counts[codes]
    columns["start"] = columns["stop"] = starts[:-1]
    cell_count, step_count = starts[-1] + 1, len(source.steps.offsets) - 1
    shapes = cell_count, cell_count, (step_count, 3), (cell_count, 2)
    cells, step_of, steps, occurrences = (np.empty(shape, np.uint32) for shape in shapes)
    database = Database(cells, step_of, steps, occurrences, columns, codes)
    numbers = np.where(is_frequent, np.cumsum(is_frequent) - 1, -1).astype(np.int32)
    longest, widest = _fill(source, numbers, gap, window, np.zeros(len(codes), np.int64), database)
    return database, longest, widest > 1


@kernel
def _fill(
    source: Source, numbers: Int32s, gap: Reach, window: Reach, seen_until: Int64s, target: Database
) -> tuple[int, int]:
    cells, step_of, steps = target.cells, target.step_of, target.steps
    entry_of, codes = source.steps.offsets, source.steps.codes.view(np.uint32)
    end = longest = widest = as_int64(0)
    for history in range(len(source.offsets) - 1):
        first, last, start = source.offsets[history], source.offsets[history + 1], end
        for step in range(np.uint64(first), np.uint64(last)):
            step_start = end
            for entry in range(np.uint64(entry_of[step]), np.uint64(entry_of[1:][step])):
                number = numbers[codes[entry]]
                cells[np.uint64(end)], step_of[np.uint64(end)] = max(number, 0), step
                end += as_int64(number >= 0)
            steps[step, NEXT], widest = end, max(widest, end - step_start)
        longest, farthest = max(longest, end - start), first
        for each in range(first, last):
            farthest = last_in_reach(gap, each, farthest, last)
            steps[np.uint64(each), GAP_END] = steps[np.uint64(farthest), NEXT]
            steps[np.uint64(each), HISTORY_END] = end
        farthest = first
        for cell in range(np.uint64(start), np.uint64(end)):
            farthest = last_in_reach(window, as_int64(step_of[cell]), farthest, last)
            column = target.columns[cells[cell]]
            occurrence = target.occurrences[np.uint64(column.stop)]
            occurrence[CELL], occurrence[WINDOW_END] = cell, steps[np.uint64(farthest), NEXT]
            column.stop += 1
        for back in range(end - start):
            item = cells[np.uint64(end - 1 - back)]
            cells[np.uint64(end - 1 - back)] = 2 * item + (seen_until[item] != end)
            seen_until[item] = end
    return longest, widest


@inlined
def last_in_reach(reach: Reach, step: int, known: int, stop: int) -> int:
    """The last step before `stop` that is in reach of `step`. It is no earlier than `known`."""
    if reach.most < 0:
        return stop - 1
    if len(reach.clock) == 0:
        return min(step + reach.most, stop - 1)
    known = max(known, step)
    while known + 1 < stop and reach.clock[known + 1] - reach.clock[step] <= reach.most:
        known += 1
    return known
