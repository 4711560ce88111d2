"""Apriori: find the frequent sets of one size from those one item smaller.

Sets are rows of descending columns (rarest item first), in lexicographic order. Two that differ
only in their last item are joined into a candidate. It is pruned unless all its other subsets are
frequent too, and otherwise counted. Candidates are made and counted a block at a time, so they
take little memory however many there are.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from basketry.kernels.itemsets.counting import (
    WORK_PER_TASK,
    count_grouped,
    work_per_group,
    work_per_set,
)
from basketry.kernels.itemsets.database import Database, Source, build_database
from basketry.kernels.itemsets.projection import Scratch, count_in_rows, new_scratch
from basketry.kernels.support.arrays import (
    Bools,
    CountedSets,
    Int32s,
    Int64s,
    Rows,
    Words,
    as_int64,
    offsets_of,
)
from basketry.kernels.support.jit import kernel
from basketry.kernels.support.set_index import (
    ABSENT,
    build_index,
    find,
    fingerprint_of,
    key_of,
    minus,
    plus,
    prefetch_slot,
)
from basketry.runtime.threads import LimitExceededError, SharedLimit, balanced_spans, parallel_map


@dataclass(frozen=True)
class Level:
    """What Apriori did for the sets of one size. A row of a table is a set of columns."""

    joined: int
    counted: int
    table: Int32s
    counts: Int64s

    @property
    def rows(self) -> Rows:
        return _rows_of(self.table)

    def keep(self, kept: Bools) -> "Level":
        return replace(self, table=self.table.compress(kept, axis=0), counts=self.counts[kept])


class AprioriOptions(NamedTuple):
    """Which sets to find, and within what limits."""

    min_count: int
    max_size: int
    #: The most sets that it may keep.
    limit: int
    threads: int
    #: Keep only sets that are rarer than all their subsets. Those too are closed under subsets.
    generators: bool = False
    #: Up to this many candidates in a level, also give the counted ones that were not frequent.
    most_recorded: int = 0
    #: The most work for one level, in rough nanoseconds.
    max_work: int | None = None


def find_levels(
    source: Source, items: Int64s, options: AprioriOptions
) -> Iterator[tuple[Level, Level | None]]:
    """For each size: the frequent sets, and if recorded all that were counted.

    Column `c` is `items[c]`. Raises `LimitExceededError` as soon as the limit is passed.
    """
    root = build_database(source, items, options.min_count, options.threads)
    shared_limit = SharedLimit(options.limit)
    singles = np.arange(len(items), dtype=np.int32).reshape(-1, 1)
    level = Level(len(items), len(items), singles, source.item_counts[items])
    shared_limit.spend(len(items))
    yield level, None
    for _ in range(1, options.max_size):
        siblings = np.zeros(len(level.table), np.int64)
        _count_siblings(level.table, siblings)
        if not siblings.any():
            return
        record = siblings.sum() <= options.most_recorded
        if level.table.shape[1] == 1 and not root.bitset_length and not record:
            level, counted = _pairs_from_rows(root, options, shared_limit), None
        else:
            level, counted = _next_level(root, level, siblings, options, shared_limit, record)
        yield level, counted


@kernel
def _count_siblings(table: Int32s, siblings: Int64s) -> None:
    """For each set, count those before it that differ from it only in the last item."""
    for row in range(1, len(table)):
        differences = 0
        for index in range(table.shape[1] - 1):
            differences |= table[row, index] ^ table[row - 1, index]
        siblings[row] = 0 if differences else siblings[row - 1] + 1


def _rows_of(table: Int32s) -> Rows:
    return Rows(np.arange(0, table.size + 1, table.shape[1]), table.reshape(-1))


def _concatenate(parts: list[Level]) -> Level:
    return Level(
        sum(part.joined for part in parts),
        sum(part.counted for part in parts),
        np.concatenate([part.table for part in parts]),
        np.concatenate([part.counts for part in parts]),
    )


def _next_level(
    root: Database,
    level: Level,
    siblings: Int64s,
    options: AprioriOptions,
    shared_limit: SharedLimit,
    record: bool,
) -> tuple[Level, Level | None]:
    size, rarest = level.table.shape[1] + 1, level.table[:, 0]
    slots = build_index([CountedSets(level.rows, level.counts)], options.threads)
    work = siblings * (work_per_set(root) + 10 * size)[rarest]
    group_starts = np.flatnonzero(rarest[1:] != rarest[:-1]) + 1
    work[group_starts] += work_per_group(root)[rarest[group_starts]]
    if options.max_work and work.sum() > options.max_work:
        raise LimitExceededError

    def try_block(span: tuple[int, int]) -> tuple[Level, Level | None]:
        joined = int(siblings[slice(*span)].sum())
        table, bounds = np.empty((joined, size), np.int32), np.empty(joined, np.int64)
        kept = _join_and_prune(level.table, level.counts, siblings, span, slots, table, bounds)
        table, counts = table[:kept], count_grouped(root, _rows_of(table[:kept]))
        passed = counts >= options.min_count
        if options.generators:
            passed &= counts < bounds[:kept]
        shared_limit.spend(int(passed.sum()))
        counted = Level(joined, kept, table, counts)
        return counted.keep(passed), counted if record else None

    blocks = balanced_spans(offsets_of(work), WORK_PER_TASK)
    outcomes = parallel_map(try_block, blocks, options.threads, f"Apriori: sets of {size}")
    counted = [part for _, part in outcomes if part]
    return _concatenate([part for part, _ in outcomes]), _concatenate(counted) if record else None


@kernel
def _join_and_prune(
    level: Int32s,
    counts: Int64s,
    siblings: Int64s,
    span: tuple[int, int],
    slots: Words,
    candidates: Int32s,
    bounds: Int64s,
) -> int:
    """List the candidates whose subsets are all in `level`, each with its subsets' least count."""
    last, kept = level.shape[1] - 1, 0
    for first in range(span[0], span[1]):
        if siblings[first] == 0:
            continue
        fingerprint = fingerprint_of(level[first])
        end = kept + siblings[first]
        for place in range(kept, end):
            second = first - end + place
            candidates[place, last + 1] = level[second, last]
            bounds[place] = min(counts[first], counts[second])
        for left_out in range(last):  # a round of lookups at a time, fetched from memory together
            subset = minus(fingerprint, key_of(as_int64(level[first, left_out])))
            for place in range(kept, end):
                prefetch_slot(slots, plus(subset, key_of(as_int64(candidates[place, last + 1]))))
            surviving = kept
            for place in range(kept, end):
                added = candidates[place, last + 1]
                bound = min(bounds[place], find(slots, plus(subset, key_of(as_int64(added)))))
                candidates[surviving, last + 1], bounds[surviving] = added, bound
                surviving += bound != ABSENT
            end = surviving
        for place in range(kept, end):
            for index in range(last + 1):
                candidates[place, index] = level[first, index]
        kept = end
    return kept


def _pairs_from_rows(root: Database, options: AprioriOptions, shared_limit: SharedLimit) -> Level:
    """Level two. Every pair is a candidate, so count those that occur instead of listing them."""
    width, item_counts = len(root.columns), root.columns["count"]

    def count_block(span: tuple[int, int]) -> Level:
        start, stop = span
        joined = (start + stop - 1) * (stop - start) // 2
        partners = item_counts[start:stop] * root.longest_row // options.min_count
        most = np.minimum(partners, width).sum()
        table, counts = np.empty((most, 2), np.int32), np.empty(most, np.int64)
        found = _count_pairs(root, span, options.min_count, new_scratch(width), table, counts)
        table, counts = table[:found], counts[:found]
        passed = counts < item_counts[table[:, 0]] + (not options.generators)
        shared_limit.spend(int(passed.sum()))
        return Level(joined, joined, table, counts).keep(passed)

    blocks = balanced_spans(offsets_of(work_per_group(root) + width // 4), WORK_PER_TASK)
    return _concatenate(parallel_map(count_block, blocks, options.threads, "Apriori: pairs"))


@kernel
def _count_pairs(
    root: Database,
    span: tuple[int, int],
    min_count: int,
    scratch: Scratch,
    pairs: Int32s,
    counts: Int64s,
) -> int:
    found = 0
    for rarer in range(span[0], span[1]):
        column = root.columns[rarer]
        occurrences = root.occurrences[column.start : column.stop]
        frequent, _ = count_in_rows(root.cells, occurrences, rarer, min_count, scratch)
        for index in range(frequent):
            pairs[found, 0], pairs[found, 1] = rarer, scratch.frequent[index]
            counts[found] = scratch.frequent_counts[index]
            found += 1
    return found
