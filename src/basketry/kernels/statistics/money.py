"""Net returns against purchases, and find what a rule's baskets usually spend on an item."""

import math

import numpy as np

from basketry.kernels.statistics.strata import Index, has, narrow
from basketry.kernels.support.arrays import Bools, Floats, Int64s, Rows, as_int64
from basketry.kernels.support.jit import allocating_kernel, kernel, subroutine

_FEWEST_LINES = 5
_CLIPPED_SHARE = 0.02
_MOST_BACK = 2000  # purchases in which to seek just the quantity that was returned


@kernel
def net_returns(
    starts: Int64s, stops: Int64s, returned: Floats, is_known: Bools, left: Floats
) -> None:
    """Take each return off the quantities `left` of the purchases that it may concern.

    Those are from `starts` up to `stops`, oldest first. A purchase of just that quantity is taken
    to be the one. Failing that, and if the customer `is_known`, the latest ones are.
    """
    for line in range(len(returned)):
        owed = returned[line]
        for purchase in range(stops[line] - 1, max(starts[line], stops[line] - _MOST_BACK) - 1, -1):
            if left[purchase] == owed:
                left[purchase] = owed = 0.0
                break
        purchase = stops[line] - 1
        while is_known[line] and owed > 0 and purchase >= starts[line]:
            taken = min(owed, left[purchase])
            left[purchase] -= taken
            owed, purchase = owed - taken, purchase - 1


@allocating_kernel
def usual_values(
    index: Index, lines: Rows, values: Floats, itemsets: Rows, items: Int64s, out: Floats
) -> None:
    """Fill a row of `out` with the mean and standard error of each item's lines in its itemset.

    `lines` has each item's baskets, and `values` a value for each of those. An itemset with next to
    no lines gets the figures of all the item's lines.
    """
    words = index.bitsets.shape[1]
    holding, spare = np.empty(words, np.uint64), np.empty(words, np.uint64)
    found = np.empty(64 * words)
    for row in range(len(items)):
        for word in range(words):
            holding[word] = ~np.uint64(0)
        narrow(index, itemsets, row, holding, spare)
        count = as_int64(0)
        for anywhere in range(2):
            if count < _FEWEST_LINES:
                count = as_int64(0)
                for line in range(lines.offsets[items[row]], lines.offsets[items[row] + 1]):
                    found[count] = values[line]
                    count += (anywhere | has(holding, lines.codes[line])) & math.isfinite(
                        values[line]
                    )
        out[row, 0], out[row, 1] = _winsorized(found[:count])


@subroutine
def _winsorized(values: Floats) -> tuple[float, float]:
    """The mean and its standard error, with the few most extreme values moved in to the rest."""
    if len(values) == 0:
        return math.nan, math.nan
    clipped = min(max(2, int(_CLIPPED_SHARE * len(values))), (len(values) - 1) // 2)
    low, high = _ranked(values, clipped), _ranked(values, len(values) - 1 - clipped)
    total = squares = 0.0
    for value in values:
        total += min(max(value, low), high)
    mean = total / len(values)
    for value in values:
        squares += (min(max(value, low), high) - mean) ** 2
    return mean, math.sqrt(squares) / (len(values) - 2 * clipped)


@subroutine
def _ranked(values: Floats, rank: int) -> float:
    """The value with `rank` others below it, by Hoare's selection. It reorders `values`."""
    start, stop = as_int64(0), as_int64(len(values) - 1)
    while start < stop:
        pivot, left, right = values[(start + stop) // 2], start, stop
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        start, stop = (left if right < rank else start), (right if rank < left else stop)
    return float(values[rank])
