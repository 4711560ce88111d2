"""The chance of an item in each step of its buyers, from their habits, its size and the date."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.core.histories import Histories
from basketry.kernels.support.arrays import Bools, Floats, Int32s, Int64s, entries_of, offsets_of

_EVEN_PERIODS = 12
_FEWEST_IN_A_PERIOD, _MOST_PERIODS = 10, 400
_MOST_ROUNDS, _CLOSE_ENOUGH = 12, 0.01
_HIGHEST_RATE = 0.999


def rates_in_steps(
    histories: Histories,
    buyers: Int32s,
    with_item: Int32s,
    clocks: Sequence[Int64s],
    is_taken: Bools,
) -> Floats:
    """Per step; only those of `buyers` that are not taken are set. Of those, `with_item` have it.

    Each line of a step is a draw, whose rate is the customer's times that of the step's period by
    each of `clocks`. These are fitted in turn, until they give each customer's and each period's
    number of steps with the item.
    """
    offsets, steps = entries_of(histories.offsets, buyers)
    offsets, steps = offsets_of(is_free := ~is_taken[steps])[offsets], steps[is_free]
    has_item = np.zeros(len(steps))
    has_item[places := np.searchsorted(steps, with_item)] = 1
    groupings = [np.repeat(np.arange(len(buyers)), np.diff(offsets))]
    groupings += [_periods(clock[steps], places) for clock in clocks]

    def draws(groups: Int64s, totals: NDArray[Any], hits: Floats) -> Any:
        """Per group: the mean number of draws that would give so many hits in equal steps."""
        return -np.log1p(-np.bincount(groups, hits) / totals)

    margins = [(groups, np.bincount(groups) + 0.5) for groups in groupings]
    targets = [draws(*margin, has_item) for margin in margins]
    means = (histories.steps.offsets[steps + 1] - histories.steps.offsets[steps]).astype(float)
    means *= len(with_item) / means.sum()
    for _ in range(_MOST_ROUNDS):
        change = 0.0
        for (groups, totals), target in zip(margins, targets, strict=True):
            fitted = draws(groups, totals, -np.expm1(-means))
            means *= (target / fitted.clip(1e-100))[groups]
            change = max(change, (abs(target - fitted) * totals).sum() / (target * totals).sum())
        if change < _CLOSE_ENOUGH:
            break
    rates = np.empty(len(histories.steps))
    rates[steps] = np.minimum(-np.expm1(-means), _HIGHEST_RATE)
    return rates


def _periods(times: Int64s, with_item: Int64s) -> Int64s:
    """The period of each time. Periods are short where the item sells much, to follow a peak.

    Before its first sale and after its last are periods of their own, in which nobody could buy it.
    """
    sales = np.sort(times[with_item])
    stride = max(_FEWEST_IN_A_PERIOD, len(sales) // _MOST_PERIODS)
    places = np.arange(stride, len(sales) - stride // 2, stride)
    between_sales = sales[places] - (sales[places] - sales[places - 1]) // 2
    even = np.linspace(times.min(), times.max(), _EVEN_PERIODS + 1)[1:-1].astype(np.int64)
    edges = np.unique(np.concatenate([[sales[0], sales[-1] + 1], between_sales, even]))
    return np.searchsorted(edges, times, "right")
