"""Propose the sets of items that a search should test."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from basketry.analysis.corrections import LEAST_COUNT
from basketry.analysis.strata import Strata
from basketry.kernels.statistics.screening import (
    CLOSEST,
    Ranked,
    Screen,
    fill_profiles,
    screen_pairs,
    screen_triples,
)
from basketry.kernels.support.arrays import Bools, Floats, Int64s, Rows, offsets_of
from basketry.kernels.support.gathering import transpose
from basketry.runtime import progress
from basketry.runtime.threads import balanced_spans, parallel_map

_FIRST_WAVE = 512
_LARGEST_WAVE = 2048
_STEPS_PER_TASK = 1 << 20


class Candidates(NamedTuple):
    """Sets of one size, as the rows of a matrix of codes. The rarest item is first."""

    items: Int64s
    counts: Floats
    #: Roughly the count that independent items would have.
    baselines: Floats


class Screener:
    """Finds sets of allowed items that pass a screen, in waves from the commonest items down.

    The screen is asked for before each wave, so the caller can raise it as findings come in.
    """

    def __init__(self, strata: Strata, allowed: tuple[Bools, Bools], triples: bool = True) -> None:
        counts = strata.baskets.item_counts
        items = np.flatnonzero((allowed[0] | allowed[1]) & (counts >= LEAST_COUNT))
        items = items[np.argsort(-counts[items], kind="stable")]
        self._strata, self._counts, self._classes = strata, counts[items], strata.size_classes(1)
        self._totals = np.bincount(self._classes[0], minlength=1).clip(1).astype(np.float64)
        offsets = offsets_of(strata.baskets.sets.sizes[strata.order])
        profiles = np.zeros((2, len(items), len(self._totals)))
        companions = np.zeros((2, len(items), CLOSEST * triples), np.int32)
        self._ranked = Ranked(
            Rows(offsets, np.empty_like(strata.holders.codes)),
            _eligible(strata, allowed),
            items,
            strata.holders.rows,
            *profiles,
            *companions,
        )

    def pairs(self, screen_now: Callable[[], Screen]) -> Iterator[Candidates]:
        ranked, cursors = self._ranked, self._ranked.baskets.offsets.copy()
        for start, stop, screen in self._waves(screen_now):
            transpose(
                ranked.holders, ranked.items[start:stop], start, cursors, ranked.baskets.codes
            )
            fill_profiles(ranked, start, stop, self._classes, self._totals)
            yield self._screened(screen_pairs, 2, start, stop, screen)

    def triples(self, screen_now: Callable[[], Screen]) -> Iterator[Candidates]:
        """Those of an item with two of its closest companions, as `pairs` found them."""
        for start, stop, screen in self._waves(screen_now):
            yield self._screened(screen_triples, 3, start, stop, screen)

    def _waves(self, screen_now: Callable[[], Screen]) -> Iterator[tuple[int, int, Screen]]:
        start = 0
        while True:
            screen = screen_now()
            frequent = int(np.count_nonzero(self._counts >= screen.least_count))
            stop = min(start + min(max(start, _FIRST_WAVE), _LARGEST_WAVE), frequent)
            if stop <= start:
                return
            progress.report("Searching for rules", start / len(self._counts))
            yield start, stop, screen
            start = stop

    def _screened(
        self, kernel: Callable[..., int], size: int, start: int, stop: int, screen: Screen
    ) -> Candidates:
        ranked = self._ranked

        def screen_span(span: tuple[int, int]) -> Floats:
            out, found = np.empty((0, 5)), 1 << 17
            while found > len(out):
                out = np.empty((found, 5))
                found = kernel(ranked, start + span[0], start + span[1], screen, out)
            return out[:found].copy()

        mean_size = 1 + len(ranked.baskets.codes) // len(ranked.eligible)
        tasks = balanced_spans(
            offsets_of(self._counts[start:stop]), 1 + _STEPS_PER_TASK // mean_size
        )
        rows = np.vstack(parallel_map(screen_span, tasks, self._strata.threads))
        return Candidates(ranked.items[rows[:, :size].astype(np.int64)], rows[:, 3], rows[:, 4])


def _eligible(strata: Strata, allowed: tuple[Bools, Bools]) -> Bools:
    """Whether each basket holds an item for each side."""
    eligible = np.ones(len(strata.baskets), np.bool_)
    for side in allowed:
        if 2 * strata.baskets.item_counts[side].sum() < len(strata.holders.codes):  # else most do
            holders = strata.holders.take(np.flatnonzero(side)).codes
            eligible &= np.bincount(holders, minlength=len(eligible)) > 0
    return eligible


def longer_sets(itemsets: Iterable[tuple[int, ...]], size: int) -> Int64s:
    """The sets of `size` items that are the union of two of `itemsets`, each one item smaller."""
    additions = defaultdict(list)
    for itemset in itemsets:
        if len(itemset) == size - 1:
            for place, item in enumerate(itemset):
                additions[itemset[:place] + itemset[place + 1 :]].append(item)
    unions = {
        tuple(sorted(shared + pair))
        for shared, items in additions.items()
        for pair in combinations(items, 2)
    }
    return np.array(sorted(unions), np.int64).reshape(-1, size)
