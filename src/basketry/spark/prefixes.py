"""Send each group the basket prefixes that it needs, with equal ones merged on both sides."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from basketry.core.sets import Sets
from basketry.kernels.support.arrays import CountedSets, Int32s, Int64s, Rows, offsets_of
from basketry.kernels.support.gathering import take_rows
from basketry.kernels.support.set_index import build_index, find_all
from basketry.kernels.support.sorting import sort_rows
from basketry.spark.jobs import Batches
from basketry.spark.parcels import Parcel, by_group, joined, send, unpack
from basketry.spark.partitioning import CODES_PER_GROUP, Partitioning


def send_prefixes(blocks: DataFrame, plan: Partitioning) -> DataFrame:
    """Parcels of prefixes as ranks, each counted by the number of baskets that it stands for."""
    return send(blocks.select("items", "sets"), partial(cut_prefixes, plan), plan.group_count)


def cut_prefixes(plan: Partitioning, batches: Batches) -> Iterator[Parcel]:
    by_rank, group_at_rank = plan.vocabulary.names[plan.ranked].to_arrow(), plan.group_at_rank
    for batch in batches:
        for items, data in zip(*batch.columns, strict=True):
            rank_of = pc.index_in(items.values.cast(by_rank.type), by_rank).fill_null(-1).to_numpy()
            (offsets, codes), weights = unpack(data.as_py())
            ranks = Sets(offsets, rank_of[codes])
            rows = ranks.keep_entries(ranks.codes >= 0).rows
            sort_rows(rows, np.arange(len(by_rank), dtype=np.int32), threads=1)
            yield from _cut_baskets(merged(CountedSets(rows, weights)), group_at_rank)


def _cut_baskets(baskets: CountedSets, group_at_rank: Int32s) -> Iterator[Parcel]:
    """One group at a time, since the prefixes of long baskets would not all fit in memory."""
    offsets, ranks = baskets.rows
    owners, groups = Sets(offsets, ranks).owners, group_at_rank[ranks]
    lasts = np.flatnonzero(np.diff(owners, append=-1) | np.diff(groups, append=-1))
    for group, places in by_group(groups[lasts]):
        chosen = owners[lasts[places]]
        prefixes = _slices(ranks, offsets[chosen], lasts[places] + 1)
        yield Parcel(group, group, merged(CountedSets(prefixes, baskets.counts[chosen])))


def _slices(codes: Int32s, starts: Int64s, stops: Int64s) -> Rows:
    offsets = offsets_of(stops - starts)
    shifts = np.repeat(starts - offsets[:-1], stops - starts)
    return Rows(offsets, codes[shifts + np.arange(len(shifts))])


def merged(sets: CountedSets) -> CountedSets:
    """The distinct sets, each with the sum of its counts."""
    places = np.arange(len(sets.counts))
    firsts = find_all(build_index([CountedSets(sets.rows, places)]), sets.rows, threads=1)
    kept = np.flatnonzero(firsts == places)
    sums = np.bincount(firsts, sets.counts, len(places))[kept]
    return CountedSets(take_rows(sets.rows, kept), sums.astype(np.int64))


def gather_prefixes(parcels: Iterable[Parcel]) -> tuple[int, CountedSets] | None:
    """A task's group and its prefixes. Memory follows the distinct ones, not those that arrive."""
    parts: list[CountedSets] = []
    group, room = None, CODES_PER_GROUP
    for parcel in parcels:
        group = parcel.group
        parts.append(parcel.sets)
        room -= len(parcel.sets.rows.codes)
        if room < 0:
            parts = [merged(joined(parts))]
            room = max(CODES_PER_GROUP // 2, len(parts[0].rows.codes))
    return None if group is None else (group, joined(parts))
