"""How often a customer has an item again, and whether they still do.

After each purchase a customer may stop for good. If not, the next comes after an interval that is
log-logistic about their usual one. The fewer intervals they have had, the more their usual one and
its spread are those of the item's other buyers. And the less regular they are, the less the time
since their last purchase says, and the more their recent rate does.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.core.histories import Histories, Purchases
from basketry.core.windows import DAY
from basketry.kernels.support.arrays import Bools, Floats, Int64s

# What is believed before any evidence weighs as much as this many observations.
_ITEM_PRIOR, _CUSTOMER_PRIOR, _SPREAD_PRIOR, _STAYING_PRIOR = 3.0, 5.0, 2.0, 10.0
_FIRST_VARIANCE, _LEAST_VARIANCE = 0.5, 0.02  # of the logarithm of an interval
_MOST_PURCHASES = 20  # beyond which the chance of staying is taken to grow no more
_ROUNDS = 8
#: The variance at which a customer's rate and their interval have an equal say.
_EVEN_VARIANCE = 0.7
# A rate forgets over this share of the data, and starts as so many purchases in half that time.
_MEMORY, _FIRST_PURCHASES = 1 / 3, 0.3
#: A customer has lapsed after a wait that is both so many usual intervals, and so rare for them.
_LAPSED_INTERVALS, _LAPSED_RARITY = 2.0, 0.1


@dataclass(frozen=True)
class Intervals:
    """A row for each customer and item that they have had, in order of item and then of customer.

    Time is in days from 1970, or in order numbers where there are no dates.
    """

    customers: Int64s
    items: Int64s
    #: On how many days they had it, and the last of those.
    purchases: Int64s
    last: Int64s
    #: The median interval. It is NaN if nobody has had anything twice.
    usual: Floats
    #: Of the logarithm of the next interval.
    variance: Floats
    #: Purchases per unit of time since the first, with recent ones weighing most.
    rate: Floats
    #: The chance, just after the last purchase, that there will be another.
    staying: Floats
    #: The time at which the histories end.
    now: int

    @staticmethod
    def of(histories: Histories, now: int | None = None) -> "Intervals":
        histories = histories.by_day()
        clock = histories.clock // (DAY if histories.is_dated else 1)
        buyers, steps = Purchases.of(histories)
        customers, items, purchases = buyers.codes.astype(np.int64), buyers.owners, steps.sizes
        times = clock[steps.codes]
        last = times[steps.offsets[1:] - 1]
        now = int(clock.max(initial=0)) if now is None else now

        is_repeat = np.ones(len(times), np.bool_)
        is_repeat[steps.offsets[:-1]] = False
        logs = np.log(np.diff(times, prepend=0)[is_repeat])
        usual, variance = _typical(logs, purchases - 1, customers, items)
        staying = _staying(
            purchases, items, np.nan_to_num(_longer_than(now - last, usual, variance))
        )

        memory = max(_MEMORY * (now - int(times.min(initial=now))), 1)
        weights = np.exp((times - now) / memory)
        repeats = np.bincount(steps.owners, weights * is_repeat, len(steps))
        rate = (repeats + _FIRST_PURCHASES) / (memory * (1.5 - weights[steps.offsets[:-1]]))
        return Intervals(customers, items, purchases, last, usual, variance, rate, staying, now)

    def probability(self, within: float) -> Floats:
        """The chance of another purchase after `now`, and no more than `within` after it."""
        so_far, by_then = (
            self.staying * _longer_than(self.now - self.last + more, self.usual, self.variance)
            for more in (0, within)
        )
        by_interval = (so_far - by_then) / (so_far + 1 - self.staying)
        by_rate = -np.expm1(-within * self.rate)
        total = _EVEN_VARIANCE * by_interval + self.variance * by_rate
        return total / (_EVEN_VARIANCE + self.variance)

    @property
    def has_lapsed(self) -> Bools:
        waited = self.now - self.last
        is_rare = _longer_than(waited, self.usual, self.variance) < _LAPSED_RARITY
        return is_rare & (waited > _LAPSED_INTERVALS * self.usual)


def _longer_than(wait: NDArray[Any], usual: Floats, variance: Floats) -> Floats:
    """The share of intervals that are longer than `wait`."""
    longer: Floats = 1 / (1 + (wait / usual) ** (np.pi / np.sqrt(3 * variance)))
    return longer


def _pooled(
    groups: Int64s, sums: NDArray[Any], weights: NDArray[Any], prior: Any, worth: float
) -> Floats:
    """For each row, the weighted mean of its group, drawn towards a `prior` of some `worth`."""
    totals, counts = np.bincount(groups, sums)[groups], np.bincount(groups, weights)[groups]
    pooled: Floats = (totals + worth * prior) / (counts + worth)
    return pooled


def _typical(
    logs: Floats, counts: Int64s, customers: Int64s, items: Int64s
) -> tuple[Floats, Floats]:
    """Each row's usual interval, and the variance of the logarithm of its next one.

    `logs` has the logarithms of the intervals, so many `counts` for each row.
    """
    if len(logs) == 0:
        return np.full(len(counts), np.nan), np.ones(len(counts))
    rows, repeats = np.repeat(np.arange(len(counts)), counts), counts > 0
    own = np.bincount(rows, logs, len(counts)) / counts.clip(1)
    squares, freedom = np.bincount(rows, (logs - own[rows]) ** 2, len(counts)), (counts - 1).clip(0)
    overall = (squares.sum() + _FIRST_VARIANCE) / (freedom.sum() + 1)
    of_item = _pooled(items, squares, freedom, overall, _ITEM_PRIOR)
    noise = ((squares + _SPREAD_PRIOR * of_item) / (freedom + _SPREAD_PRIOR)).clip(_LEAST_VARIANCE)

    # Each buyer counts once towards an item's interval. Some customers are quicker at everything.
    for_item = _pooled(items, own, repeats, own[repeats].mean(), 1 / _ITEM_PRIOR)
    expected = for_item + _pooled(
        customers, (own - for_item) * repeats, repeats, 0, _CUSTOMER_PRIOR
    )
    beyond_noise = ((own - expected) ** 2 - noise / counts.clip(1)) * counts
    overall = (max(beyond_noise.sum(), 0) + _FIRST_VARIANCE) / (counts.sum() + 1)
    between = _pooled(items, beyond_noise, counts, overall, 10 * _ITEM_PRIOR).clip(overall / 2)

    trust = counts * between / (counts * between + noise)
    return np.exp(expected + trust * (own - expected)), noise + between * (1 - trust)


def _staying(purchases: Int64s, items: Int64s, unbroken: Floats) -> Floats:
    """The chance of another purchase after so many of an item, by expectation maximisation.

    `unbroken` is the chance that a customer who stays would have waited as long as they have.
    """
    levels = np.minimum(purchases, _MOST_PURCHASES)
    cells, cell_of = np.unique(items * (_MOST_PURCHASES + 1) + levels, return_inverse=True)
    cell_items, cell_levels = np.divmod(cells, _MOST_PURCHASES + 1)
    # Those with more purchases than a level have stayed at it.
    here, at_level = np.bincount(cell_of), np.bincount(levels, minlength=_MOST_PURCHASES + 1)
    up_to_here = np.cumsum(here)
    beyond = up_to_here[np.searchsorted(cell_items, cell_items, "right") - 1] - up_to_here
    beyond_level = len(levels) - np.cumsum(at_level)
    further = purchases - levels
    beyond += np.bincount(cell_of, further).astype(np.int64)
    beyond_level[-1] = further.sum()

    staying = np.full(len(levels), 0.7)
    for _ in range(_ROUNDS):
        is_waiting = staying * unbroken / (staying * unbroken + 1 - staying)
        stayed = beyond_level + np.bincount(levels, is_waiting, len(at_level))
        overall = ((stayed + 1) / (beyond_level + at_level + 2))[cell_levels]
        in_cell = beyond + np.bincount(cell_of, is_waiting) + _STAYING_PRIOR * overall
        staying = (in_cell / (beyond + here + _STAYING_PRIOR))[cell_of]
    return staying
