"""What counts as a basket's size, when size is to be allowed for."""

from typing import NamedTuple

import numpy as np

from basketry.core.baskets import Baskets
from basketry.kernels.support.arrays import Bools, Int64s

#: Each stratum's sizes over the last one's. What varies within one biases a lift by about 0.3%.
FINE = 1.2
#: For groups of baskets too small to fill fine strata. These leave a bias of about 1.5% and 4%.
MEDIUM, COARSE = 1.5, 2.0

_LEAST_BUNDLED_COUNT = 10
_MOST_OF_ITS_SIZE = 0.5
_BEYOND_PROPORTION = 1.25


class Sizing(NamedTuple):
    #: Per basket.
    sizes: Int64s
    #: Per item: whether it is left out of the sizes.
    uncounted: Bools
    #: About how far from 1 the sizes alone put the lift of two items. It is -1 / size in a table.
    covariance: float


def measure_sizes(baskets: Baskets) -> Sizing:
    """The number of items in each basket, but for those of a bundle that makes baskets large."""
    sizes = baskets.sets.sizes
    plain = _sizing(baskets, sizes, np.zeros(len(baskets.vocabulary), np.bool_))
    if plain.covariance <= 0 or not (bundled := _bundled_items(baskets, sizes)).any():
        return plain
    others = baskets.sets.count_marked(~bundled)
    # A bundle that is bought alone is compared with the smallest of the other baskets.
    without = sizes[others == sizes]
    return _sizing(baskets, others.clip(without.min() if len(without) else 0), bundled)


def _sizing(baskets: Baskets, sizes: Int64s, uncounted: Bools) -> Sizing:
    shares = baskets.item_counts[~uncounted] / max(len(baskets), 1)
    independent = float(shares @ (1 - shares))  # the variance of sizes, if no items are related
    covariance = (float(sizes.var()) - independent) / independent**2 if independent else 0.0
    return Sizing(sizes, uncounted, covariance)


def size_edges(largest: int, growth: float = FINE) -> list[int]:
    """The first size of each stratum, and one beyond `largest`."""
    edges = [0]
    while edges[-1] <= largest:
        edges.append(max(edges[-1] + 1, int(edges[-1] * growth)))
    return edges


def _bundled_items(baskets: Baskets, sizes: Int64s) -> Bools:
    """The items that are in most baskets of their size, and in more than the size could explain.

    If a set of six is the only thing that makes a basket hold six items, allowing for size would
    explain the set away. Chance raises an item's rate at most about in proportion to size.
    """
    codes, counts = baskets.sets.codes, baskets.item_counts
    edges = size_edges(sizes.max())
    strata = (np.searchsorted(edges, np.arange(edges[-1]), side="right") - 1)[sizes]
    totals, entry_strata = np.bincount(strata).clip(1), np.repeat(strata, sizes)
    summed_rates = np.bincount(codes, (1 / totals)[entry_strata], len(counts))
    possible = (summed_rates >= _MOST_OF_ITS_SIZE) & (counts >= _LEAST_BUNDLED_COUNT)
    entries, shape = np.flatnonzero(possible[codes]), (possible.sum(), len(totals))
    cells = (np.cumsum(possible) - 1)[codes[entries]] * len(totals) + entry_strata[entries]
    profiles = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    # Each is a mean over the item's own baskets, of its rate in the others of their stratum.
    weights = profiles / counts[possible, None]
    rates = (weights * (profiles - 1) / (totals - 1).clip(1)).sum(axis=1)
    scales = (np.bincount(strata, sizes) / totals / sizes.mean()).clip(1)
    in_proportion = (weights * np.outer(counts[possible] / len(sizes), scales).clip(0, 1)).sum(
        axis=1
    )
    bundled = np.zeros(len(counts), np.bool_)
    bundled[possible] = (rates >= _MOST_OF_ITS_SIZE) & (rates >= _BEYOND_PROPORTION * in_proportion)
    return bundled
