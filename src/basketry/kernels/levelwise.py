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

from basketry.kernels.arrays import (
    Bools,
    CountedSets,
    Int32s,
    Int64s,
    Rows,
    Words,
    offsets_of,
    wide,
)
from basketry.kernels.counting import WORK_PER_TASK, count_grouped, work_per_group, work_per_set
from basketry.kernels.database import Database, Source, build_database
from basketry.kernels.jit import kernel
from basketry.kernels.projection import Scratch, count_in_rows, new_scratch
from basketry.kernels.set_index import build_index, find, fingerprint_of, key_of, minus, plus
from basketry.kernels.threads import Allowance, balanced_spans, parallel_map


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


class Run(NamedTuple):
    """The rules of one run."""

    min_count: int
    max_size: int
    #: The most sets that it may keep.
    limit: int
    threads: int
    #: Keep only sets that are rarer than all their subsets. Those too are closed under subsets.
    generators: bool = False
    #: Up to this many candidates in a level, also give the counted ones that were not frequent.
    most_recorded: int = 0


def find_levels(source: Source, items: Int64s, run: Run) -> Iterator[tuple[Level, Level | None]]:
    """For each size: the frequent sets, and if recorded all that were counted.

    Column `c` is `items[c]`. Raises `AllowanceSpentError` as soon as the limit is passed.
    """
    root, allowance = build_database(source, items, run.threads), Allowance(run.limit)
    singles = np.arange(len(items), dtype=np.int32).reshape(-1, 1)
    level = Level(len(items), len(items), singles, source.item_counts[items])
    allowance.spend(len(items))
    yield level, None
    for _ in range(1, run.max_size):
        siblings = _earlier_siblings(level.table)
        if not siblings.any():
            return
        record = siblings.sum() <= run.most_recorded
        if level.table.shape[1] == 1 and not root.bitset_length and not record:
            level, counted = _pairs_from_rows(root, run, allowance), None
        else:
            level, counted = _next_level(root, level, siblings, run, allowance, record)
        yield level, counted


def _earlier_siblings(table: Int32s) -> Int64s:
    """For each set, how many before it differ from it only in the last item."""
    positions = np.arange(len(table))
    family_starts = positions.copy()
    family_starts[1:][(table[1:, :-1] == table[:-1, :-1]).all(axis=1)] = 0
    return positions - np.maximum.accumulate(family_starts)


def _rows_of(table: Int32s) -> Rows:
    return Rows(np.arange(len(table) + 1) * table.shape[1], table.reshape(-1))


def _joined_level(parts: list[Level]) -> Level:
    return Level(
        sum(part.joined for part in parts),
        sum(part.counted for part in parts),
        np.concatenate([part.table for part in parts]),
        np.concatenate([part.counts for part in parts]),
    )


def _next_level(
    root: Database, level: Level, siblings: Int64s, run: Run, allowance: Allowance, record: bool
) -> tuple[Level, Level | None]:
    size, rarest = level.table.shape[1] + 1, level.table[:, 0]
    slots = build_index([CountedSets(level.rows, level.counts)])
    work = siblings * (work_per_set(root)[rarest] + 10 * size)
    work += work_per_group(root)[rarest] * (np.diff(rarest, prepend=-1) != 0)

    def try_block(span: tuple[int, int]) -> tuple[Level, Level | None]:
        joined = int(siblings[slice(*span)].sum())
        table, ceilings = np.empty((joined, size), np.int32), np.empty(joined, np.int64)
        kept = _join_and_prune(level.table, level.counts, siblings, span, slots, table, ceilings)
        table, counts = table[:kept], count_grouped(root, _rows_of(table[:kept]))
        passed = counts >= run.min_count
        if run.generators:
            passed &= counts < ceilings[:kept]
        allowance.spend(int(passed.sum()))
        counted = Level(joined, kept, table, counts)
        return counted.keep(passed), counted if record else None

    blocks = balanced_spans(offsets_of(work), WORK_PER_TASK)
    outcomes = parallel_map(try_block, blocks, run.threads, f"Apriori: sets of {size}")
    counted = [part for _, part in outcomes if part]
    return _joined_level([part for part, _ in outcomes]), _joined_level(counted) if record else None


@kernel
def _join_and_prune(
    level: Int32s,
    counts: Int64s,
    siblings: Int64s,
    span: tuple[int, int],
    slots: Words,
    candidates: Int32s,
    ceilings: Int64s,
) -> int:
    """List the candidates whose subsets are all in `level`, each with its subsets' least count."""
    last, kept = level.shape[1] - 1, 0
    for first in range(span[0], span[1]):
        fingerprint = fingerprint_of(level[first])
        for second in range(first - siblings[first], first):
            joined = plus(fingerprint, key_of(wide(level[second, last])))
            ceiling = min(counts[first], counts[second])
            for left_out in range(last):
                subset = minus(joined, key_of(wide(level[first, left_out])))
                ceiling = min(ceiling, find(slots, subset))
                if ceiling < 0:
                    break
            else:
                for index in range(last + 1):
                    candidates[kept, index] = level[first, index]
                candidates[kept, last + 1], ceilings[kept] = level[second, last], ceiling
                kept += 1
    return kept


def _pairs_from_rows(root: Database, run: Run, allowance: Allowance) -> Level:
    """Level two. Every pair is a candidate, so count those that occur instead of listing them."""
    width, item_counts = len(root.columns), root.columns["count"]

    def count_block(span: tuple[int, int]) -> Level:
        start, stop = span
        joined = (start + stop - 1) * (stop - start) // 2
        most = np.minimum(item_counts[start:stop] * root.longest_row // run.min_count, width).sum()
        table, counts = np.empty((most, 2), np.int32), np.empty(most, np.int64)
        found = _count_pairs(root, span, run.min_count, new_scratch(width), table, counts)
        table, counts = table[:found], counts[:found]
        passed = counts < item_counts[table[:, 0]] + (not run.generators)
        allowance.spend(int(passed.sum()))
        return Level(joined, joined, table, counts).keep(passed)

    blocks = balanced_spans(offsets_of(work_per_group(root) + width // 4), WORK_PER_TASK)
    return _joined_level(parallel_map(count_block, blocks, run.threads, "Apriori: pairs"))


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
