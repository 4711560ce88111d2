"""The two layouts of a database, and how a smaller database is projected from a larger one.

A database has columns, which are items, and weighted rows, each of which stands for `weight`
baskets. Rows with fewer than two items are left out: they add to no pair.

Row layout. `cells` holds each row as (weight, size, its columns in ascending order). A column's
`start:stop` is its range of `occurrences`, one (position in `cells`, length) for each row that it
is in. The length says how much of that row belongs to the column's subproblem.

Bitset layout. A column's `start` is the position of its bitset in `words`. A row has one bit for
each set bit of its weight, in a word whose shift says which bit that is.
"""

from typing import NamedTuple

import numpy as np

from basketry.kernels.support.arrays import Int64s, Records, UInt32s, Words, as_int64, record_type
from basketry.kernels.support.hashing import scramble
from basketry.kernels.support.intrinsics import prefetch, trailing_zeros
from basketry.kernels.support.jit import inlined, kernel, subroutine
from basketry.kernels.support.sorting import Sorter, new_sorter, sort_codes
from basketry.kernels.support.vectors import CODES_PER_STEP, WORDS_PER_STEP, mask_at_least

COLUMN = record_type("code", "count", "start", "stop")
HEADER = 2  # the cells before a row's columns
MERGE_SLOTS = 1 << 15
_ROWS_AHEAD = 20
_WEIGHT_BITS = 32
_FEWEST_ROWS_TO_MERGE = 128


class Shape(NamedTuple):
    """The size of a database in row layout."""

    cells: int
    rows: int
    merged: int  # the further rows that were added to an equal one
    pairs: int  # within rows, summed: the work of counting every column's subproblem


class Scratch(NamedTuple):
    """One thread's working space."""

    tally: UInt32s  # per column
    frequent: UInt32s  # the columns that a count found frequent
    frequent_counts: Int64s
    targets: Int64s  # per column: zero to drop it, or `target_for` its column in the projection
    merge_slots: UInt32s
    planes: Int64s  # per bit of a weight: the next free bit of a bitset
    sorter: Sorter


def new_scratch(width: int) -> Scratch:
    """Working space for databases of up to `width` columns."""
    return Scratch(
        tally=np.zeros(width + CODES_PER_STEP, np.uint32),
        frequent=np.empty(width + 1, np.uint32),
        frequent_counts=np.empty(width + 1, np.int64),
        targets=np.zeros(width, np.int64),
        merge_slots=np.empty(MERGE_SLOTS, np.uint32),
        planes=np.empty(_WEIGHT_BITS, np.int64),
        sorter=new_sorter(width),
    )


@subroutine
def target_for(column: int) -> int:
    """`column` in the low half, and a hash of it in the high half. A row's sum is its hash."""
    return as_int64((scramble(column) | np.uint64(1)) << np.uint64(32)) | column


@inlined
def _fetch_ahead(cells: UInt32s, occurrences: UInt32s, index: int) -> None:
    """Start to load both ends of a later row, since a column's rows are scattered in memory."""
    later = min(index + _ROWS_AHEAD, len(occurrences) - 1)
    prefetch(cells, occurrences[later, 0])
    prefetch(cells, as_int64(occurrences[later, 0]) + as_int64(occurrences[later, 1]) + 1)


@subroutine
def count_in_rows(
    cells: UInt32s, occurrences: UInt32s, width: int, min_count: int, scratch: Scratch
) -> tuple[int, int]:
    """Count the columns, all below `width`, in some rows. List the frequent ones in `scratch`.

    Gives their number, and that of the cells visited. The tallies are zero before and after.
    """
    tally, frequent = scratch.tally, scratch.frequent
    found = visited = as_int64(0)
    for index in range(len(occurrences)):
        _fetch_ahead(cells, occurrences, index)
        row, length = as_int64(occurrences[index, 0]), as_int64(occurrences[index, 1])
        weight = cells[row]
        visited += length
        for position in range(row + HEADER, row + HEADER + length):
            tally[cells[position]] += weight

    if width < 32 * visited:
        for start in range(0, width, CODES_PER_STEP):
            reached = mask_at_least(tally, start, min_count)
            while reached:
                column = start + trailing_zeros(reached)
                frequent[found], scratch.frequent_counts[found] = column, tally[column]
                found, reached = found + 1, reached & (reached - np.uint64(1))
        for column in range(width):
            tally[column] = 0
        return found, visited

    for index in range(len(occurrences)):  # few of the tallies were touched: visit just those
        row, length = as_int64(occurrences[index, 0]), as_int64(occurrences[index, 1])
        for position in range(row + HEADER, row + HEADER + length):
            column = as_int64(cells[position])
            if tally[column] >= min_count:
                scratch.sorter.unsorted[found], scratch.targets[column] = column, tally[column]
                found += 1
            tally[column] = 0
    sort_codes(scratch.sorter, frequent[:found])
    for index in range(found):
        scratch.frequent_counts[index] = scratch.targets[frequent[index]]
        scratch.targets[frequent[index]] = 0
    return found, visited


@subroutine
def clear_slots(merge_slots: UInt32s, row_count: int) -> int:
    """Empty enough slots for merging `row_count` rows, and say how many: none for just a few."""
    size = 0 if row_count < _FEWEST_ROWS_TO_MERGE else _FEWEST_ROWS_TO_MERGE
    while 0 < size < min(2 * row_count, MERGE_SLOTS):
        size *= 2
    for slot in range(size):
        merge_slots[slot] = 0
    return size


@inlined
def merge_row(cells: UInt32s, row: int, row_hash: int, slots: UInt32s) -> bool:
    """Add the row at `row` to an equal earlier one, if its slot remembers one.

    A slot remembers only its latest row. Missing a merge costs a little time and nothing else.
    """
    if len(slots) == 0:
        return False
    slot = (row_hash >> 33) & (len(slots) - 1)
    earlier = as_int64(slots[slot]) - 1
    if earlier >= 0 and cells[earlier + 1] == cells[row + 1]:
        differences = np.uint32(0)
        for offset in range(HEADER, HEADER + as_int64(cells[row + 1])):
            differences |= cells[earlier + offset] ^ cells[row + offset]
        if differences == 0:
            cells[earlier] += cells[row]
            return True
    slots[slot] = row + 1
    return False


@subroutine
def project_rows(
    cells: UInt32s, occurrences: UInt32s, least_size: int, projected: UInt32s, scratch: Scratch
) -> Shape:
    """Copy some rows to `projected`, with the columns that `scratch.targets` keeps."""
    targets = scratch.targets
    slots = scratch.merge_slots[: clear_slots(scratch.merge_slots, len(occurrences))]
    end = rows = merged = pairs = as_int64(0)
    for index in range(len(occurrences)):
        _fetch_ahead(cells, occurrences, index)
        row, length = as_int64(occurrences[index, 0]), as_int64(occurrences[index, 1])
        filled, row_hash = np.uint64(end + HEADER), as_int64(0)
        for position in range(row + HEADER, row + HEADER + length):
            target = targets[cells[position]]
            projected[filled] = target
            filled += np.uint64(target != 0)
            row_hash += target
        size = as_int64(filled) - end - HEADER
        if size < least_size:
            continue
        projected[end], projected[end + 1] = cells[row], size
        if merge_row(projected, end, row_hash, slots):
            merged += 1
        else:
            end, rows, pairs = end + HEADER + size, rows + 1, pairs + size * (size - 1) // 2
    return Shape(end, rows, merged, pairs)


@kernel
def list_occurrences(
    cells: UInt32s, start: int, stop: int, whole_rows: bool, columns: Records, occurrences: UInt32s
) -> None:
    """Append each row of `cells[start:stop]` to its columns' occurrences, at their `stop`."""
    row = start
    while row < stop:
        size = as_int64(cells[row + 1])
        for place in range(0 if whole_rows else 1, size):
            column = columns[cells[row + HEADER + place]]
            occurrences[column.stop, 0] = row
            occurrences[column.stop, 1] = size if whole_rows else place
            column.stop += 1
        row += HEADER + size


@kernel
def plan_bitsets(cells: UInt32s, planes: Int64s) -> int:
    """Find where the rows for each bit of a weight will start. Gives a bitset's length in words."""
    for bit in range(_WEIGHT_BITS):
        planes[bit] = 0
    row = 0
    while row < len(cells):
        weight, bit = as_int64(cells[row]), 0
        while weight:
            planes[bit] += weight & 1
            weight, bit = weight >> 1, bit + 1
        row += HEADER + as_int64(cells[row + 1])
    length = 0
    for bit in range(_WEIGHT_BITS):
        planes[bit], length = 64 * length, length + (planes[bit] + 63) // 64
    return max(1, (length + WORDS_PER_STEP - 1) // WORDS_PER_STEP) * WORDS_PER_STEP


@kernel
def pack_bitsets(cells: UInt32s, planes: Int64s, length: int, words: Words) -> None:
    """Fill `words` with the shifts, and then a bitset for each column, as planned."""
    for index in range(len(words)):
        words[index] = 0
    row = 0
    while row < len(cells):
        weight, end = as_int64(cells[row]), row + HEADER + as_int64(cells[row + 1])
        bit = 0
        while weight:
            if weight & 1:
                word, mask = planes[bit] >> 6, np.uint64(1) << np.uint64(planes[bit] & 63)
                planes[bit] += 1
                words[word] = bit
                for position in range(row + HEADER, end):
                    words[np.uint64(word + length * (as_int64(cells[position]) + 1))] |= mask
            weight, bit = weight >> 1, bit + 1
        row = end


@kernel
def prefers_bitsets(shape: Shape, width: int, min_count: int) -> bool:
    """Whether going on with bitsets costs less than another pass over the rows."""
    steps = 1 + shape.rows // (64 * WORDS_PER_STEP)
    if steps > 4 and shape.merged > shape.rows:
        return False  # rows that merged this well will do so again
    column_pairs, rows = 0.5 * width * width + 1, shape.rows + 1
    # Bitsets never shrink, so the triples pay for the rows that a pass would have left out.
    mean_pair_count = shape.pairs * (rows + shape.merged) / rows / column_pairs
    triples = column_pairs * width / 3 * min(1.0, mean_pair_count / min_count) ** 3
    wasted_steps = (steps - 1) * max(0.0, 1 - shape.cells / rows / (width + 1))
    # Both sides are in measured units of about half a nanosecond.
    with_bitsets = column_pairs * (3 + steps) + triples * wasted_steps
    return with_bitsets < 2.0 * shape.pairs + 12.0 * shape.cells
