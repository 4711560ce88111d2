"""Rank items for baskets of codes. Any number of threads may share a ranker."""

from typing import Any

import numpy as np

from basketry.core.sets import Sets
from basketry.kernels.recommend import ranking
from basketry.kernels.recommend.shortlist import Shortlist
from basketry.kernels.support.arrays import Bools, Int32s, Records, Rows, as_contiguous
from basketry.recommend.table import RuleTable
from basketry.runtime.threads import balanced_spans, parallel_map

_ENTRIES_PER_TASK = 4096


class Ranker:
    def __init__(self, table: RuleTable) -> None:
        self.table = table
        self.every_item: Bools = np.ones(len(table.item_counts), np.bool_)
        self._index = _index(table)
        self._spare: list[ranking.Workspace] = []

    def rank_one(self, basket: list[int], k: int, allowed: Bools) -> list[tuple[int, float, bool]]:
        """The best `k` items for a basket, each as (code, score, popular)."""
        places = np.empty((1, min(k, len(allowed))), ranking.RANKED_ITEM)
        rows = Rows(np.array((0, len(basket)), np.int64), np.array(basket, np.int32))
        self._fill(rows, allowed, places)
        best: list[Any] = places[0].tolist()
        return [place for place in best if place[0] >= 0]

    def rank(self, baskets: Sets, k: int, allowed: Bools, threads: int | None = None) -> Records:
        """A row of `ranking.RANKED_ITEM` records for each basket, best first."""
        places = np.empty((len(baskets), min(k, max(1, int(allowed.sum())))), ranking.RANKED_ITEM)

        def fill(span: tuple[int, int]) -> None:
            start, stop = span
            rows = Rows(baskets.offsets[start : stop + 1], baskets.codes)
            self._fill(rows, allowed, places[start:stop])

        work = baskets.offsets + np.arange(len(baskets) + 1) * (1 + places.shape[1] // 8)
        parallel_map(fill, balanced_spans(work, _ENTRIES_PER_TASK), threads, "Recommending")
        return places

    def fired(self, basket: list[int]) -> Int32s:
        """The antecedents that a basket holds."""
        scratch = self._borrow()
        found = ranking.fire(self._index, np.array(basket, np.int32), scratch)
        fired = scratch.fired[:found].copy()
        self._spare.append(scratch)
        return fired

    def _fill(self, baskets: Rows, allowed: Bools, places: Records) -> None:
        k, scratch = places.shape[1], self._borrow()
        shortlist = Shortlist(np.empty(k), np.empty(k, np.int64))
        ranking.rank(self._index, baskets, allowed, scratch, shortlist, places)
        self._spare.append(scratch)

    def _borrow(self) -> ranking.Workspace:
        """Working arrays are kept for the next call, as making them costs more than using them."""
        try:
            return self._spare.pop()
        except IndexError:
            size = len(self.every_item)
            fired = np.empty(len(self.table.antecedents), np.int32)
            return ranking.Workspace(np.zeros(size, np.uint8), np.zeros(size), fired)


def _index(table: RuleTable) -> ranking.RuleIndex:
    by_popularity = np.argsort(-table.item_counts, kind="stable").astype(np.int32)
    popularity_rank = np.argsort(by_popularity).astype(np.int32)
    # Made anew, because those that joblib hands over are read-only.
    antecedents = Sets(table.antecedents.offsets, table.antecedents.codes)
    ranks = popularity_rank[antecedents.codes]
    rarest = by_popularity[np.maximum.reduceat(ranks, antecedents.offsets[:-1])]
    triggers = Sets.singletons(rarest).transposed(len(by_popularity))
    return ranking.RuleIndex(
        antecedents.rows,
        triggers.rows,
        as_contiguous(table.antecedent_counts, np.int64),
        as_contiguous(table.starts, np.int64),
        as_contiguous(table.consequents, np.int32).view(np.uint32),  # unsigned indices are quicker
        as_contiguous(table.counts, np.int32),
        as_contiguous(table.weights, np.float32),
        table.additive,
        table.baseline,
        by_popularity,
        popularity_rank,
    )
