"""Number lines of (basket, item), and turn them into sets."""

import numpy as np

from basketry.kernels.support.arrays import Bools, Int32s, Int64s, Rows
from basketry.kernels.support.jit import kernel


@kernel
def merge_repeats(lines: Rows, recode: Int32s, latest: Int32s, sets: Rows, entries: Int32s) -> None:
    """Write each row of `lines` to `sets`, recoded and with each item once. Code -1 is no item.

    `latest` starts as -1 for each new code, and tracks where in `sets` the item was last written.
    Unless `entries` is empty, it gets the place in `sets` of each line that has an item.
    """
    size = 0
    for row in range(len(lines.offsets) - 1):
        start = size
        for line in range(lines.offsets[row], lines.offsets[row + 1]):
            code = recode[lines.codes[line]]
            if code < 0:
                continue
            if latest[code] < start:
                latest[code] = size
                sets.codes[size] = code
                size += 1
            if len(entries):
                entries[line] = latest[code]
        sets.offsets[row + 1] = size


@kernel
def order_by_owner(owners: Int32s, next_place: Int64s, order: Int32s) -> None:
    """A stable counting sort. `next_place` starts as the offset of each owner's lines."""
    for line in range(len(owners)):
        order[next_place[owners[line]]] = line
        next_place[owners[line]] += 1


@kernel
def first_marked(owners: Int32s, marked: Bools, firsts: Int32s) -> None:
    """For each owner, store its first marked line. Owners with none are left as they are."""
    for line in range(len(owners) - 1, -1, -1):
        if marked[line]:
            firsts[owners[line]] = line


@kernel
def number_in_order(values: Int64s, least: int, table: Int32s, codes: Int32s) -> None:
    """Number integers as they first appear. `table[value - least]`, at first -1, gets the code."""
    distinct = 0
    for line in range(len(values)):
        place = np.uint64(values[line] - least)
        if table[place] < 0:
            table[place] = distinct
            distinct += 1
        codes[line] = table[place]
