"""Propose the sets of items that a search should test."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from basketry.analysis.strata import Strata
from basketry.core.sets import Sets
from basketry.kernels.statistics.screening import Ranked, Screen, screen_anchors
from basketry.kernels.support.arrays import Bools, Floats, Int64s, Rows, as_contiguous, offsets_of
from basketry.kernels.support.gathering import transpose
from basketry.runtime import progress
from basketry.runtime.threads import balanced_spans, parallel_map

_FIRST_WAVE = 32
_LARGEST_WAVE = 1024
_STEPS_PER_TASK = 1 << 20


class Candidates(NamedTuple):
    """Sets of one size, as the rows of a matrix of codes."""

    items: Int64s
    counts: Floats
    #: Roughly the count that independent items would have.
    baselines: Floats


def pairs_and_triples(
    strata: Strata, allowed: tuple[Bools, Bools], screen_now: Callable[[], Screen]
) -> Iterator[Candidates]:
    """Sets of allowed items that pass the screen, in waves from the commonest items down.

    The screen is asked for before each wave, so the caller can raise it as findings come in.
    """
    counts = strata.baskets.item_counts
    items = np.flatnonzero((allowed[0] | allowed[1]) & (counts >= screen_now().least_count))
    items = items[np.argsort(-counts[items], kind="stable")]
    without, with_item = strata.bounds(1)
    baskets = Rows(
        offsets_of(strata.baskets.sets.sizes[strata.order]), np.empty_like(strata.holders.codes)
    )
    shares = np.empty((len(items), len(without) - 1))
    ranked = Ranked(baskets, _eligible(strata, allowed), shares)
    cursors, first = baskets.offsets.copy(), 0
    while True:
        screen = screen_now()
        wave = items[first : first + min(max(first, _FIRST_WAVE), _LARGEST_WAVE)]
        wave = wave[counts[wave] >= screen.least_count]
        if len(wave) == 0:
            return
        progress.report("Searching for rules", first / len(items))
        transpose(strata.holders.rows, wave, first, cursors, baskets.codes)
        holders = strata.holders.take(wave)
        shares[first : first + len(wave)] = _profiles(holders, without) / np.diff(without).clip(1)
        found = _screen(ranked, first, holders, _profiles(holders, with_item), screen)
        for size, rows in ((2, found[found[:, 2] < 0]), (3, found[found[:, 2] >= 0])):
            codes = np.sort(items[rows[:, :size].astype(np.int64)], axis=1)
            yield Candidates(codes, rows[:, 3], rows[:, 4])
        first += len(wave)


def _eligible(strata: Strata, allowed: tuple[Bools, Bools]) -> Bools:
    """Whether each basket holds an item for each side."""
    eligible = np.ones(len(strata.baskets), np.bool_)
    for side in allowed:
        if not side.all():
            holders = strata.holders.take(np.flatnonzero(side)).codes
            eligible &= np.bincount(holders, minlength=len(eligible)) > 0
    return eligible


def _profiles(holders: Sets, bounds: Int64s) -> Floats:
    """How many of each item's baskets are in each stratum."""
    stride = bounds[-1]
    places = holders.owners * stride + holders.codes
    edges = np.arange(len(holders))[:, None] * stride + bounds
    return as_contiguous(np.diff(np.searchsorted(places, edges)), np.float64)


def _screen(ranked: Ranked, first: int, holders: Sets, profiles: Floats, screen: Screen) -> Floats:
    def screen_span(span: tuple[int, int]) -> Floats:
        start, stop = span
        rows = Rows(holders.offsets[start : stop + 1], holders.codes)
        out, found = np.empty((0, 5)), 1 << 16
        while found > len(out):
            out = np.empty((found, 5))
            found = screen_anchors(ranked, first + start, rows, profiles[start:stop], screen, out)
        return out[:found].copy()

    mean_size = 1 + len(ranked.baskets.codes) // len(ranked.eligible)
    tasks = balanced_spans(holders.offsets, 1 + _STEPS_PER_TASK // mean_size)
    return np.vstack(parallel_map(screen_span, tasks))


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
