"""How the search records what it finds, compactly, and how that is expanded into itemsets.

A record is (length shared with the previous path, length of the rest, count, the rest of the
path). It stands for every itemset of an allowed size that has all the path's fixed items and any
of its optional ones, so a result can be sized, and refused, long before it is built.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from basketry.kernels.itemsets.paths import RECORD_HEADER, list_paths
from basketry.kernels.support.arrays import CountedSets, Int32s, Int64s, Rows, as_int64, offsets_of
from basketry.kernels.support.jit import inlined, kernel
from basketry.kernels.support.sorting import sort_rows
from basketry.kernels.support.tasks import Batch
from basketry.kernels.support.vectors import CODES_PER_STEP, copy_codes, insert_code
from basketry.runtime.threads import parallel_map

#: Sizes saturate here, far beyond any memory.
TOO_MANY = 1 << 40


@inlined
def record_finding(
    path: Int32s, optional: int, count: int, sizes: tuple[int, int], state: Any, findings: Int32s
) -> None:
    """Append a record for `path`, unless it stands for no itemset with a size within `sizes`."""
    fixed = len(path) - optional
    fewest, most = max(0, sizes[0] - fixed), min(optional, sizes[1] - fixed)
    if fewest > most:
        return
    if fewest == 0 and most == optional and optional < 40:
        itemsets = 1 << optional
        codes = itemsets * fixed + (itemsets * optional >> 1)
    else:
        itemsets = codes = 0
        for taken in range(fewest, most + 1):
            ways = 1
            for step in range(min(taken, optional - taken)):
                ways = ways * (optional - step) // (step + 1)
                if ways >= TOO_MANY:
                    break
            itemsets, codes = itemsets + ways, codes + ways * (fixed + taken)
            if itemsets >= TOO_MANY:
                break
    state.itemsets += itemsets
    state.codes += codes
    state.work += itemsets

    record, shared = findings[state.used :], state.recorded_length
    record[0], record[1], record[2] = shared, len(path) - shared, count
    for index in range(len(path) - shared):
        record[RECORD_HEADER + index] = path[shared + index]
    state.used += RECORD_HEADER + len(path) - shared
    state.recorded_length = len(path)


@dataclass(frozen=True)
class Findings:
    """All that a search recorded, in order."""

    batches: Sequence[Batch]
    sizes: tuple[int, int]
    longest_path: int
    has_options: bool
    item_count: int

    def __len__(self) -> int:
        return sum(batch.itemsets for batch in self.batches)

    def expand(self, threads: int | None) -> CountedSets:
        """Every itemset, with its codes ascending."""
        if not self.has_options:  # each record is one itemset
            records, sizes = (
                [each.records for each in self.batches],
                [each[1:] for each in self.batches],
            )
            rows, counts, _ = list_paths(records, sizes, self.longest_path, threads)
            sort_rows(rows, np.arange(self.item_count, dtype=np.int32).repeat(2), threads)
            return CountedSets(rows, counts)
        first_set = offsets_of(np.array([batch.itemsets for batch in self.batches]))
        first_code = offsets_of(np.array([batch.codes for batch in self.batches]))
        offsets, counts = np.empty(first_set[-1] + 1, np.int64), np.empty(first_set[-1], np.int64)
        offsets[0] = 0
        codes = np.empty(first_code[-1], np.int32)

        def expand_batch(index: int) -> None:
            start, stop = first_set[index : index + 2]
            output = _Output(
                offsets[start + 1 : stop + 1], counts[start:stop], codes[: first_code[index + 1]]
            )
            path = np.empty(self.longest_path, np.int32)
            depth = min(self.longest_path, self.sizes[1], self.sizes[0] + 41) + 2  # or too many
            stack = np.full(depth * (depth + CODES_PER_STEP), np.iinfo(np.int32).max, np.int32)
            work = _Work(path, np.empty_like(path), np.empty(depth, np.int64), stack)
            records = self.batches[index].records
            _expand_options(records, self.sizes, work, first_code[index], output)

        parallel_map(expand_batch, range(len(self.batches)), threads, "Listing itemsets")
        return CountedSets(Rows(offsets, codes), counts)


class _Output(NamedTuple):
    ends: Int64s
    counts: Int64s
    codes: Int32s


class _Work(NamedTuple):
    fixed_before: Int32s  # per length of path: how many of those items are fixed
    options: Int32s
    next_option: Int64s  # per size of itemset: the next option to add to it
    stack: Int32s  # per size, a stride apart: the present itemset of that size, ascending


@kernel
def _expand_options(
    records: Int32s, sizes: tuple[int, int], work: _Work, end: int, output: _Output
) -> None:
    fixed_before, options, next_option, stack = work
    fixed_before[0], stride = 0, len(next_option) + CODES_PER_STEP
    at = itemset = 0
    while at < len(records):
        length, added, count = as_int64(records[at]), records[at + 1], records[at + 2]
        fixed = as_int64(fixed_before[length])
        for item in records[at + RECORD_HEADER : at + RECORD_HEADER + added]:
            if item < 0:
                options[length - fixed] = ~item
            else:
                insert_code(stack, fixed * stride, (fixed + 1) * stride, fixed + 1, item)
                fixed += 1
            length += 1
            fixed_before[length] = fixed
        at += RECORD_HEADER + added

        size, option_count = fixed, length - fixed
        next_option[size] = 0
        while True:  # visit each subset of the options
            if size >= sizes[0]:
                if end + size + CODES_PER_STEP < len(output.codes):
                    copy_codes(stack, size * stride, output.codes, end, size)
                else:  # what lies beyond is another thread's
                    for index in range(size):
                        output.codes[end + index] = stack[size * stride + index]
                end += size
                output.ends[itemset], output.counts[itemset] = end, count
                itemset += 1
            while size >= fixed and (
                size == sizes[1] or next_option[size] + max(1, sizes[0] - size) > option_count
            ):
                size -= 1
            if size < fixed:
                break
            insert_code(
                stack, size * stride, (size + 1) * stride, size + 1, options[next_option[size]]
            )
            next_option[size] += 1
            next_option[size + 1] = next_option[size]
            size += 1
