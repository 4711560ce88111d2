"""How often a customer has an item again, and whether they still do.

After each purchase a customer may stop for good. If not, the next comes after an interval that is
Weibull about their usual one, with a scale that is known only roughly (which makes it Burr's
distribution). The fewer intervals they have had, the more their usual one and its spread are those
of the item's other buyers. And the less regular they are, the less the time since their last
purchase says of when the next will be, and the more their recent rate does.
"""

from dataclasses import dataclass
from functools import cached_property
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
#: A customer has lapsed if they are probably gone, and late by their usual interval or this long.
_LAPSED_CHANCE, _LONGEST_GRACE = 0.5, 60
#: The degrees of freedom of how buyers differ. Few let one of them be far from all the others.
_OUTLIER_FREEDOM = 4.0
#: Burr's shape grows with the intervals seen, from 1, which has the longest tail, up to this.
_LIGHTEST_TAIL = 3.0
#: Or else a few very short intervals would make any wait seem ordinary.
_LEAST_POWER = 1.5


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
            purchases, items, np.nan_to_num(_longer_than(now - last, usual, variance, purchases))
        )

        memory = max(_MEMORY * (now - int(times.min(initial=now))), 1)
        weights = np.exp((times - now) / memory)
        repeats = np.bincount(steps.owners, weights * is_repeat, len(steps))
        rate = (repeats + _FIRST_PURCHASES) / (memory * (1.5 - weights[steps.offsets[:-1]]))
        return Intervals(customers, items, purchases, last, usual, variance, rate, staying, now)

    @cached_property
    def active(self) -> Floats:
        """The chance that they are still a buyer of the item, after the wait up to `now`."""
        waiting = self.staying * self._unbroken(0)
        return waiting / (waiting + 1 - self.staying)

    @property
    def has_lapsed(self) -> Bools:
        is_late = self.now - self.last > self.usual + np.minimum(self.usual, _LONGEST_GRACE)
        return is_late & (self.active < _LAPSED_CHANCE)

    def probability(self, within: float, comeback: float = 0.0) -> Floats:
        """The chance of another purchase after `now`, and no more than `within` after it.

        Those who have stopped keep the share `comeback` of the chance that their rate would give.
        """
        by_interval = 1 - self._unbroken(within) / self._unbroken(0).clip(1e-300)
        by_rate = -np.expm1(-within * self.rate)
        total = _EVEN_VARIANCE * by_interval + self.variance * by_rate
        if_active = total / (_EVEN_VARIANCE + self.variance)
        chance: Floats = self.active * if_active + (1 - self.active) * comeback * by_rate
        return chance

    def comeback(self, histories: Histories, within: int) -> float:
        """The value that would have been right, in sum, for those who had lapsed `within` ago."""
        then = Intervals.of(histories.until((self.now - within + 1) * DAY - 1), self.now - within)
        width, gone = len(histories), then.has_lapsed
        rows = np.searchsorted(
            self.items * width + self.customers, (then.items * width + then.customers)[gone]
        )
        least, most = (then.probability(within, share)[gone].sum() for share in (0, 1))
        return float(
            np.clip(((self.last[rows] > then.now).sum() - least) / (most - least + 1), 0, 1)
        )

    def _unbroken(self, ahead: float) -> Floats:
        return _longer_than(self.now - self.last + ahead, self.usual, self.variance, self.purchases)


def _longer_than(wait: NDArray[Any], usual: Floats, variance: Floats, purchases: Int64s) -> Floats:
    """The share of intervals that are longer than `wait`."""
    tail = np.minimum(np.sqrt(purchases), _LIGHTEST_TAIL)
    # The variance of the logarithm is trigamma(1) + trigamma(tail), over the power squared.
    power = np.sqrt((np.pi**2 / 6 + 1 / (tail - 0.4)) / variance).clip(_LEAST_POWER)
    longer: Floats = (1 + (2 ** (1 / tail) - 1) * (wait / usual) ** power) ** -tail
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
    # One whose own intervals agree with each other, and not with other buyers', is believed.
    own_say = freedom / (freedom + _OUTLIER_FREEDOM)
    between = np.maximum(between, own_say * beyond_noise / counts.clip(1))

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
