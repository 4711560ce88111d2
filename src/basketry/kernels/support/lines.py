"""Number lines of (basket, item), and turn them into sets."""

import numpy as np

from basketry.kernels.support.arrays import Bools, Int32s, Int64s, Rows, as_int64
from basketry.kernels.support.intrinsics import trailing_zeros
from basketry.kernels.support.jit import kernel

_MIXER = np.uint64(0x9E3779B97F4A7C15)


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
def count_marked(owners: Int32s, marked: Bools, counts: Int64s) -> None:
    """Count each owner's marked lines."""
    for line in range(len(owners)):
        if marked[line]:
            counts[owners[line]] += 1


@kernel
def order_marked(owners: Int32s, marked: Bools, next_place: Int64s, order: Int32s) -> None:
    """As `order_by_owner`, for the marked lines alone."""
    for line in range(len(owners)):
        if marked[line]:
            order[next_place[owners[line]]] = line
            next_place[owners[line]] += 1


@kernel
def first_filled(cells: Rows, firsts: Int32s) -> int:
    """For each row, store its first cell that is not -1. Count the cells that differ from it."""
    differing = 0
    for row in range(len(firsts)):
        first = -1
        for cell in cells.codes[cells.offsets[row] : cells.offsets[row + 1]]:
            if first < 0:
                first = cell
            differing += cell >= 0 and cell != first
        firsts[row] = first
    return differing


@kernel
def first_and_others(
    owners: Int32s, cells: Int32s, marked: Bools, firsts: Int32s, counts: Int64s
) -> None:
    """Store each owner's first cell and count its lines. Only those with another stay marked."""
    for line in range(len(owners)):
        owner, cell = owners[line], cells[line]
        if marked[line] and owner >= 0 and cell >= 0:
            if firsts[owner] < 0:
                firsts[owner] = cell
            counts[owner] += cell == firsts[owner]
            marked[line] = cell != firsts[owner]
        else:
            marked[line] = False


@kernel
def least_known(cells: Rows, values: Int64s, unknown: int, least: Int64s) -> None:
    """For each row, store the least of the `values` at its cells."""
    for row in range(len(least)):
        found = unknown
        for cell in cells.codes[cells.offsets[row] : cells.offsets[row + 1]]:
            if values[cell] != unknown and (found == unknown or values[cell] < found):
                found = values[cell]
        least[row] = found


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


@kernel
def number_by_hashing(
    values: Int64s, table: Int32s, distinct: Int64s, size: int, codes: Int32s
) -> tuple[int, int]:
    """As `number_in_order`, until `distinct` is full. Gives how many were numbered, and its size.

    The table, at first -1, is a power of two long, and longer than `distinct`.
    """
    shift, code = np.uint64(64 - trailing_zeros(np.uint64(len(table)))), 0
    for line in range(len(values)):
        if line == 0 or values[line] != values[line - 1]:
            place = as_int64((np.uint64(values[line]) * _MIXER) >> shift)
            while table[place] >= 0 and distinct[table[place]] != values[line]:
                place = (place + 1) & (len(table) - 1)
            if table[place] < 0:
                if size == len(distinct):
                    return line, size
                table[place], distinct[size] = size, values[line]
                size += 1
            code = table[place]
        codes[line] = code
    return len(values), size
