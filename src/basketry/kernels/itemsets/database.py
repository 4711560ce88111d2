"""Turn baskets into the database that both algorithms start from. See `projection` for layouts."""

from typing import NamedTuple

import numpy as np

from basketry.kernels.itemsets.projection import (
    COLUMN,
    HEADER,
    Scratch,
    Shape,
    clear_slots,
    list_occurrences,
    merge_row,
    new_scratch,
    pack_bitsets,
    plan_bitsets,
    prefers_bitsets,
    target_for,
)
from basketry.kernels.support.arrays import (
    Int64s,
    Records,
    Rows,
    UInt32s,
    Words,
    as_int64,
    offsets_of,
)
from basketry.kernels.support.jit import kernel
from basketry.kernels.support.sorting import sort_codes
from basketry.runtime.threads import balanced_spans, parallel_map

# Blocks depend on the data alone, so that the order of results is the same for any thread count.
_LEAST_LINES_PER_BLOCK = 1 << 17
_MOST_BLOCKS = 32


class Source(NamedTuple):
    """Baskets as the miners take them: rows without repeats, and each item's count."""

    rows: Rows
    item_counts: Int64s
    #: How many baskets each row stands for, if not one. They sum to less than 2**31.
    weights: Int64s | None = None

    def frequent_items(self, min_count: int) -> Int64s:
        """The items in at least `min_count` baskets, commonest first."""
        items = np.flatnonzero(self.item_counts >= min_count)
        return items[np.argsort(-self.item_counts[items], kind="stable")]


class Database(NamedTuple):
    """In bitset layout if `bitset_length` is not zero, else in row layout."""

    columns: Records
    cells: UInt32s
    occurrences: UInt32s
    words: Words
    bitset_length: int
    longest_row: int


def build_database(
    source: Source, items: Int64s, min_count: int, threads: int | None, whole_rows: bool = False
) -> Database:
    """A database whose columns are `items`, in that order, laid out for a search at `min_count`.

    A column's subproblem is the part of each of its rows that comes before it, or `whole_rows`.
    """
    columns = np.zeros(len(items), COLUMN)
    columns["code"], columns["count"] = items, source.item_counts[items]
    cells, shapes, block_counts, longest_row = _recode(source, items, threads, whole_rows)
    shape = Shape(*map(sum, zip(*shapes, strict=True)))

    if prefers_bitsets(shape, len(items), min_count):
        planes = new_scratch(0).planes
        length = plan_bitsets(cells, planes)
        words = np.empty(length * (len(items) + 1), np.uint64)
        pack_bitsets(cells, planes, length, words)
        columns["start"] = length * np.arange(1, len(items) + 1)
        no_rows = np.empty(0, np.uint32), np.empty((0, 2), np.uint32)
        return Database(columns, *no_rows, words, length, longest_row)

    starts = offsets_of(block_counts.sum(axis=0))
    columns["start"], columns["stop"] = starts[:-1], starts[1:]
    occurrences = np.empty((starts[-1], 2), np.uint32)
    block_starts = offsets_of(np.array([block.cells for block in shapes]))
    before_block = np.cumsum(block_counts, axis=0) - block_counts

    def list_block(block: int) -> None:
        cursors = np.empty(len(items), COLUMN)
        cursors["stop"] = starts[:-1] + before_block[block]
        start, stop = block_starts[block : block + 2]
        list_occurrences(cells, start, stop, whole_rows, cursors, occurrences)

    parallel_map(list_block, range(len(shapes)), threads)
    return Database(columns, cells, occurrences, np.empty(0, np.uint64), 0, longest_row)


def _recode(
    source: Source, items: Int64s, threads: int | None, whole_rows: bool
) -> tuple[UInt32s, list[Shape], Int64s, int]:
    """The cells; each block's shape and occurrences per column; and the size of the longest row."""
    (offsets, codes), given = source.rows, source.weights
    lines_per_block = max(_LEAST_LINES_PER_BLOCK, 2 * len(items), len(codes) // _MOST_BLOCKS)
    blocks = balanced_spans(offsets, lines_per_block)
    block_counts = np.zeros((len(blocks), len(items)), np.int64)

    def recode_block(block: int) -> tuple[UInt32s, Shape, int]:
        start, stop = blocks[block]
        rows = Rows(offsets[start : stop + 1], codes)
        cells = np.empty(offsets[stop] - offsets[start] + HEADER * (stop - start), np.uint32)
        scratch = new_scratch(len(items))._replace(targets=np.zeros_like(source.item_counts))
        weights = np.ones(stop - start, np.int64) if given is None else given[start:stop]
        counts = block_counts[block]
        shape, longest = _recode_rows(rows, weights, items, whole_rows, cells, counts, scratch)
        return cells[: shape.cells], shape, longest

    recoded = parallel_map(recode_block, range(len(blocks)), threads)
    parts, shapes, longest = zip(*recoded, strict=True)
    return np.concatenate(parts), list(shapes), block_counts, max(longest)


@kernel
def _recode_rows(
    rows: Rows,
    weights: Int64s,
    items: Int64s,
    whole_rows: bool,
    cells: UInt32s,
    occurrence_counts: Int64s,
    scratch: Scratch,
) -> tuple[Shape, int]:
    """Write baskets as sorted, merged rows of columns. Gives their shape and the greatest size."""
    codes, unsorted = rows.codes.view(np.uint32), scratch.sorter.unsorted
    slots = scratch.merge_slots[: clear_slots(scratch.merge_slots, len(rows.offsets) - 1)]
    for column in range(len(items)):
        scratch.targets[items[column]] = target_for(column)
    end = row_count = merged = pairs = longest = as_int64(0)
    for basket in range(len(rows.offsets) - 1):
        size = row_hash = as_int64(0)
        for code in codes[rows.offsets[basket] : rows.offsets[basket + 1]]:
            target = scratch.targets[code]
            unsorted[np.uint32(size)] = target
            size += target != 0
            row_hash += target
        longest = max(longest, size)
        if size < 2:
            continue
        row = cells[end + HEADER : end + HEADER + size]
        cells[end], cells[end + 1] = weights[basket], size
        sort_codes(scratch.sorter, row)
        if merge_row(cells, end, row_hash, slots):
            merged += 1
            continue
        for place in range(0 if whole_rows else 1, size):
            occurrence_counts[row[place]] += 1
        end, row_count, pairs = end + HEADER + size, row_count + 1, pairs + size * (size - 1) // 2
    return Shape(end, row_count, merged, pairs), longest
