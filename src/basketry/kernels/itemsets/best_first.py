"""List the itemsets that a search recorded, by falling count and then by their items.

The itemsets of a record share a count, so only the records are sorted by it. Those of one count
are split by their leading items into groups that have few other items. Within a group an itemset
is a bit mask, and so one integer: its key. NumPy sorts those on vector instructions.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from basketry.kernels.itemsets.findings import Findings
from basketry.kernels.itemsets.paths import Paths, list_paths, measure_paths
from basketry.kernels.support.arrays import (
    CountedSets,
    Int32s,
    Int64s,
    Rows,
    UInt32s,
    as_int64,
    offsets_of,
)
from basketry.kernels.support.intrinsics import popcount, prefetch, trailing_zeros
from basketry.kernels.support.jit import inlined, kernel
from basketry.kernels.support.lines import order_by_owner
from basketry.kernels.support.sorting import Sorter, new_sorter, sort_codes
from basketry.runtime.threads import balanced_spans, parallel_map

_CODES_PER_TASK = 1 << 19
_MOST_MASK_BITS = 52
_TAIL_BITS = 6
_GROUP_HEADER = 4


class _Splitter(NamedTuple):
    """Working space. A suffix is what a path has after a group's prefix."""

    suffixes: Int64s  # a stack of (start, stop) in the paths' codes
    waiting: Int64s  # a stack of groups: (start, stop) in `suffixes`, prefix size, its last item
    prefix: Int32s
    items: UInt32s  # those of the present group's suffixes, ascending
    ranks: Int32s  # per item: its place from the end of `items`, from 1; else 0
    cursors: Int64s  # per rank
    sorter: Sorter


class _Keys(NamedTuple):
    keys: Int64s
    #: Per group: its count; its numbers of keys, prefix items and mask bits; and those items.
    groups: Int32s
    #: Each group's keys lie above those of the one before, but start again from zero at these.
    restarts: Int64s


def suits(findings: Findings) -> bool:
    """Whether records stand for all subsets of their optional items, and for enough to gain."""
    any_size = findings.sizes[0] == 1 and findings.sizes[1] >= findings.longest_path
    recorded = sum(len(batch.records) for batch in findings.batches)
    return findings.has_options and any_size and 2 * len(findings) > recorded


def list_best_first(findings: Findings, wanted: int, threads: int | None) -> CountedSets:
    """At least the first `wanted` itemsets, of findings that this `suits`."""
    batches, width = [batch.records for batch in findings.batches], findings.item_count
    sizes = parallel_map(measure_paths, batches, threads)
    paths = list_paths(batches, sizes, findings.longest_path, threads)
    order, starts, first_set, first_code = _by_falling_count(paths)
    needed = np.searchsorted(first_set, wanted)
    offsets, codes = (
        np.empty(first_set[needed] + 1, np.int64),
        np.empty(first_code[needed], np.int32),
    )
    offsets[0], listed_counts = 0, np.empty(first_set[needed], np.int64)

    def list_span(span: tuple[int, int]) -> None:
        start, stop = span
        sets = slice(first_set[start], first_set[stop])
        itemsets, code_count = sets.stop - sets.start, first_code[stop] - first_code[start]
        splitter = _Splitter(
            suffixes=np.empty((code_count + itemsets, 2), np.int64),
            waiting=np.empty((itemsets, 4), np.int64),
            prefix=np.empty(findings.longest_path, np.int32),
            items=np.empty(width, np.uint32),
            ranks=np.zeros(width, np.int32),
            cursors=np.empty(width + 1, np.int64),
            sorter=new_sorter(2 * width),
        )
        groups = np.empty(_GROUP_HEADER * itemsets + code_count, np.int32)
        keys = _Keys(np.empty(itemsets, np.int64), groups, np.empty(itemsets, np.int64))
        restarts = keys.restarts[
            : _make_keys(paths, order, starts[start : stop + 1], splitter, keys)
        ].tolist()
        for first, last in pairwise([0, *restarts, itemsets]):
            keys.keys[first:last].sort()
        output = CountedSets(Rows(offsets[1:][sets], codes), listed_counts[sets])
        _spell_keys(keys, first_code[start], output)

    tasks = balanced_spans(first_code[: needed + 1], _CODES_PER_TASK)
    parallel_map(list_span, tasks[::-1], threads, "Listing itemsets")  # the largest are last
    return CountedSets(Rows(offsets, codes), listed_counts)


def _by_falling_count(paths: Paths) -> tuple[Int32s, Int64s, Int64s, Int64s]:
    """The paths in order; and per count, where its paths, its itemsets and their codes start."""
    sizes = np.zeros((paths.counts.max() + 1, 3), np.int64)
    _add_up_by_count(paths, sizes)
    counts = np.flatnonzero(sizes[:, 0])[::-1]
    starts, first_set, first_code = map(offsets_of, sizes[counts].T)
    order, next_place = np.empty(len(paths.counts), np.int32), np.empty(len(sizes), np.int64)
    next_place[counts] = starts[:-1]
    order_by_owner(paths.counts.astype(np.int32), next_place, order)
    return order, starts, first_set, first_code


@kernel
def _add_up_by_count(paths: Paths, sizes: Int64s) -> None:
    for path in range(len(paths.counts)):
        optional, count = as_int64(paths.optional[path]), np.uint64(paths.counts[path])
        length = paths.rows.offsets[path + 1] - paths.rows.offsets[path]
        sizes[count, 0] += 1
        sizes[count, 1] += 1 << optional
        sizes[count, 2] += (2 * length - optional) << optional >> 1  # half have each optional item


@kernel
def _make_keys(
    paths: Paths, order: Int32s, starts: Int64s, splitter: _Splitter, output: _Keys
) -> int:
    """Write the keys and describe the groups. Gives the number of restarts."""
    suffixes, waiting, prefix, items, ranks, _, _ = splitter
    offsets, codes, counts = paths.rows.offsets, paths.rows.codes.view(np.uint32), paths.counts
    run = made = described = restarts = base = pending = as_int64(0)
    while pending or run + 1 < len(starts):
        if pending:
            pending -= 1
            first, last, size = waiting[pending, 0], waiting[pending, 1], waiting[pending, 2]
            prefix[size - 1] = waiting[pending, 3]
        else:  # the paths of the next count
            members, run = order[starts[run] : starts[run + 1]].view(np.uint32), run + 1
            first, last, size = as_int64(0), len(members), as_int64(0)
            for index in range(last):
                suffixes[index, 0] = offsets[members[index]]
                suffixes[index, 1] = offsets[members[index] + np.uint32(1)]
            for index in range(last):
                prefetch(codes, suffixes[index, 0])
        group = suffixes[first:last]
        width = _rank_items(codes, group, False, splitter)
        fits = width <= _MOST_MASK_BITS
        bits = width if fits else as_int64(0)
        room = 1 << (bits + _TAIL_BITS)
        if base >= (1 << 62) - room:
            output.restarts[restarts], restarts, base = made, restarts + 1, as_int64(0)
        base = (base + room - 1) & -room
        if fits:
            added = _write_keys(codes, group, ranks, bits, base, output.keys[made:])
        else:
            if size == 0:
                _sort_suffixes(codes, group, splitter.sorter)
            width = _rank_items(codes, group, True, splitter)
            added, pending = _split(codes, first, last, size, width, pending, splitter)
            if added:
                output.keys[made] = base + _key(as_int64(0), bits)
        if added:
            header = output.groups[described:]
            header[0], header[1], header[2], header[3] = (
                counts[order[starts[run - 1]]],
                added,
                size,
                bits,
            )
            for index in range(size + bits):
                item = prefix[index] if index < size else items[size + bits - 1 - index]
                header[_GROUP_HEADER + index] = item
            made, described = made + added, described + _GROUP_HEADER + size + bits
            base += room
        for rank in range(width):
            ranks[items[rank]] = 0
    return restarts


@inlined
def _rank_items(codes: UInt32s, group: Int64s, only_next: bool, splitter: _Splitter) -> int:
    """Fill in the `items` and `ranks` of a group, and say how many there are.

    Those are the items that may come next; or all, unless they are too many for a mask.
    """
    ranks, unsorted, width = splitter.ranks, splitter.sorter.unsorted, as_int64(0)
    for suffix in range(len(group)):
        for code in codes[group[suffix, 0] : group[suffix, 1]]:
            item = unsorted[np.uint64(width)] = code >> np.uint32(1)
            width += ranks[item] == 0
            ranks[item] = 1
            if only_next and not code & 1:
                break
        if width > _MOST_MASK_BITS and not only_next:
            for item in unsorted[:width]:
                ranks[item] = 0
            return width
    sort_codes(splitter.sorter, splitter.items[:width])
    for index in range(width):
        ranks[splitter.items[index]] = width - index
    return width


@inlined
def _sort_suffixes(codes: UInt32s, group: Int64s, sorter: Sorter) -> None:
    for suffix in range(len(group)):
        run = codes[group[suffix, 0] : group[suffix, 1]]
        for index in range(len(run)):
            sorter.unsorted[index] = run[index]
        sort_codes(sorter, run)


@inlined
def _split(
    codes: UInt32s, first: int, last: int, size: int, width: int, pending: int, splitter: _Splitter
) -> tuple[int, int]:
    """Stack a group for each item that may come next: any up to a suffix's first fixed one.

    Gives 1 if the prefix is an itemset itself, else 0; and the new height of the stack.
    """
    suffixes, waiting, _, items, ranks, cursors, _ = splitter
    for rank in range(width + 1):
        cursors[rank] = 0
    is_itemset = as_int64(last - first)
    for suffix in range(first, last):
        for code in codes[suffixes[suffix, 0] : suffixes[suffix, 1]]:
            cursors[np.uint32(ranks[code >> np.uint32(1)])] += 1
            if not code & 1:
                is_itemset -= 1
                break
    top = last
    for rank in range(1, width + 1):  # the least item comes last, and so is taken first
        if cursors[rank]:
            waiting[pending, 0], waiting[pending, 1] = top, top + cursors[rank]
            waiting[pending, 2], waiting[pending, 3] = size + 1, items[width - rank]
            cursors[rank], top, pending = top, top + cursors[rank], pending + 1
    for suffix in range(first, last):
        start, stop = suffixes[suffix, 0], suffixes[suffix, 1]
        for code in codes[start:stop]:
            child, start = np.uint32(ranks[code >> np.uint32(1)]), start + 1
            place = np.uint64(cursors[child])
            suffixes[place, 0], suffixes[place, 1] = start, stop
            cursors[child] += 1
            if not code & 1:
                break
    return is_itemset, pending


@inlined
def _write_keys(
    codes: UInt32s, group: Int64s, ranks: Int32s, bits: int, base: int, keys: Int64s
) -> int:
    """Write a key for each subset of each suffix's optional items, and say how many."""
    made = as_int64(0)
    for suffix in range(len(group)):
        fixed = optional = as_int64(0)
        for code in codes[group[suffix, 0] : group[suffix, 1]]:
            place = as_int64(ranks[code >> np.uint32(1)]) - 1
            fixed |= (~as_int64(code) & 1) << place
            optional |= (as_int64(code) & 1) << place
        subset = optional
        for _ in range(1 << popcount(np.uint64(optional))):
            keys[np.uint64(made)] = base + _key(fixed | subset, bits)
            made, subset = made + 1, (subset - 1) & optional
    return made


@inlined
def _key(mask: int, bits: int) -> int:
    """A number that sorts as the set does. The least item is the highest bit of `mask`.

    A set that lacks an item sorts after one that has it, unless it has ended by then. So the
    mask's tail of zeros is filled before it is inverted, and the tail's length breaks the ties.
    """
    tail = trailing_zeros(np.uint64(mask | 1 << bits))
    return as_int64((((1 << bits) - 1) ^ (mask | (1 << tail) - 1)) << _TAIL_BITS | 63 - tail)


@kernel
def _spell_keys(keys: _Keys, end: int, output: CountedSets) -> None:
    """Write the itemsets from `end` on. The offsets of `output` are where they end."""
    (offsets, codes), itemset, group = output.rows, 0, keys.groups
    while itemset < len(offsets):
        count, number, size, bits = group[0], group[1], as_int64(group[2]), as_int64(group[3])
        prefix, items = group[_GROUP_HEADER:], group[_GROUP_HEADER + size :]
        for key in keys.keys[itemset : itemset + number]:
            tail = 63 - (key & 63)
            mask = np.uint64((~(key >> _TAIL_BITS) & ((1 << bits) - 1)) >> tail << tail)
            for index in range(size):
                codes[np.uint64(end + index)] = prefix[index]
            end = place = end + size + popcount(mask)
            while mask:
                place -= 1
                codes[np.uint64(place)] = items[np.uint64(trailing_zeros(mask))]
                mask &= mask - np.uint64(1)
            offsets[np.uint64(itemset)], output.counts[np.uint64(itemset)] = end, count
            itemset += 1
        group = items[bits:]
