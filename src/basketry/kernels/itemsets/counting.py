"""Count given itemsets in baskets.

Sets are grouped by their rarest item. That item's rows become bitsets for the group's other
items, and a set's count is the weight of their intersection.
"""

import numpy as np

from basketry.kernels.itemsets.database import Database, Source, build_database
from basketry.kernels.itemsets.projection import (
    HEADER,
    Scratch,
    new_scratch,
    pack_bitsets,
    plan_bitsets,
    project_rows,
    target_for,
)
from basketry.kernels.support.arrays import Int64s, Rows, UInt32s, Words, as_int64, offsets_of
from basketry.kernels.support.gathering import take_rows, tally
from basketry.kernels.support.jit import allocating_kernel, subroutine
from basketry.kernels.support.sorting import sort_rows
from basketry.kernels.support.vectors import intersect
from basketry.runtime.threads import balanced_spans, parallel_map

#: Work is in rough nanoseconds.
WORK_PER_TASK = 8_000_000


def count_sets(baskets: Rows, item_count: int, sets: Rows, threads: int | None = None) -> Int64s:
    """For each of `sets`, the number of `baskets` that hold all of it."""
    source = Source(baskets, tally(baskets.codes, item_count))
    sizes = np.diff(sets.offsets)
    counts = np.full(len(sizes), len(baskets.offsets) - 1)
    counts[sizes == 1] = source.item_counts[sets.codes[sets.offsets[:-1][sizes == 1]]]
    longer = np.flatnonzero(sizes > 1)
    if len(longer) == 0:
        return counts
    sets = take_rows(sets, longer, threads)

    items = source.frequent_items(0)
    items = items[tally(sets.codes, item_count)[items] > 0]
    root = build_database(source, items, 1, threads)
    last = np.int32(len(items) - 1)
    from_last = np.zeros(item_count, np.int32)
    from_last[items] = np.arange(last, -1, -1)
    sort_rows(sets, from_last, threads)
    offsets, codes = sets
    order = np.argsort(codes[offsets[:-1]], kind="stable")
    offsets, codes = take_rows(Rows(offsets, last - codes), order, threads)

    rarest = codes[offsets[:-1]]
    work = work_per_set(root)[rarest] * np.diff(offsets)
    work += work_per_group(root)[rarest] * (np.diff(rarest, prepend=-1) != 0)

    def count_span(span: tuple[int, int]) -> Int64s:
        return count_grouped(root, Rows(offsets[span[0] : span[1] + 1], codes))

    tasks = balanced_spans(offsets_of(work), WORK_PER_TASK)
    counts[longer[order]] = np.concatenate(parallel_map(count_span, tasks, threads, "Counting"))
    return counts


def work_per_set(root: Database) -> Int64s:
    """Per column: the work of one intersection, for a set in which it is the rarest."""
    rows: Int64s = root.columns["stop"] - root.columns["start"]
    return 20 + (np.full(len(rows), root.bitset_length) if root.bitset_length else rows // 64) // 4


def work_per_group(root: Database) -> Int64s:
    """Per column: the work of turning its rows into bitsets."""
    rows: Int64s = root.columns["stop"] - root.columns["start"]
    return 0 * rows if root.bitset_length else 50 * rows


def count_grouped(root: Database, sets: Rows) -> Int64s:
    """The counts of sets of two or more descending columns, grouped by their first.

    It is quickest when neighbouring sets begin alike.
    """
    counts = np.empty(len(sets.offsets) - 1, np.int64)
    longest = int(np.diff(sets.offsets).max(initial=0))
    _count_groups(root, sets, longest, new_scratch(len(root.columns)), counts)
    return counts


@allocating_kernel
def _count_groups(
    root: Database, sets: Rows, longest: int, scratch: Scratch, counts: Int64s
) -> None:
    offsets, codes = sets.offsets, sets.codes.view(np.uint32)
    bitset_at = scratch.frequent_counts
    if root.bitset_length:
        words = np.empty(len(root.words) + longest * root.bitset_length, np.uint64)
        for index in range(len(root.words)):
            words[index] = root.words[index]
        for index in range(len(root.columns)):
            bitset_at[index] = root.columns[index].start
        _count_chains(
            offsets, codes, as_int64(0), bitset_at, words, root.bitset_length, longest, counts
        )
        return
    first = 0
    while first < len(counts):
        rarest, last, width = codes[offsets[first]], first, as_int64(0)
        while last < len(counts) and codes[offsets[last]] == rarest:
            for other in codes[offsets[last] + 1 : offsets[last + 1]]:
                if not scratch.targets[other]:
                    scratch.targets[other], scratch.frequent[width] = target_for(width), other
                    width += 1
            last += 1
        occurrences = root.occurrences[root.columns[rarest].start : root.columns[rarest].stop]
        room = 1
        for index in range(len(occurrences)):
            room += HEADER + as_int64(occurrences[index, 1])
        cells = np.empty(room, np.uint32)
        cells = cells[: project_rows(root.cells, occurrences, as_int64(1), cells, scratch).cells]
        length = plan_bitsets(cells, scratch.planes)
        words = np.empty(length * (1 + width + longest), np.uint64)
        pack_bitsets(cells, scratch.planes, length, words[: length * (1 + width)])
        for index in range(width):
            other = scratch.frequent[index]
            scratch.targets[other], bitset_at[other] = 0, length * (1 + index)
        group = offsets[first : last + 1]
        _count_chains(
            group, codes, as_int64(1), bitset_at, words, length, longest, counts[first:last]
        )
        first = last


@subroutine
def _count_chains(
    offsets: Int64s,
    codes: UInt32s,
    implied: int,
    bitset_at: Int64s,
    words: Words,
    length: int,
    longest: int,
    counts: Int64s,
) -> None:
    """Intersect each set's bitsets, after its first `implied` columns, which every row has.

    The last `longest` bitsets of `words` hold the running intersections, for the next set to reuse.
    """
    chain_at = len(words) - longest * length
    previous = codes[:0]
    for index in range(len(counts)):
        columns = codes[offsets[index] + implied : offsets[index + 1]]
        shared = 0
        while shared < min(len(previous), len(columns) - 1) and previous[shared] == columns[shared]:
            shared += 1
        for link in range(shared, len(columns)):
            bitset, target = bitset_at[columns[link]], chain_at + link * length
            so_far = target - length if link else bitset
            counts[index] = intersect(words, so_far, bitset, target, 0, length)
        previous = columns
