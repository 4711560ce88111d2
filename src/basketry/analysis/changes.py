"""Test what differs between two sets of baskets, and tell its kind."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.analysis import corrections
from basketry.analysis.evidence import LEAST_EFFECT, Z_95
from basketry.analysis.periods import share_on_sale
from basketry.analysis.strata import Strata, with_markers
from basketry.core.basket_columns import BasketColumns
from basketry.core.baskets import Baskets
from basketry.core.sets import Sets
from basketry.kernels.support.arrays import Bools, Floats, Int32s

#: In the order in which they rank.
CHANGES = ("association", "volume", "availability")
_ALL_BUT_ABSENT = 20  # times fewer sales
_FAR_LONGER = 1.3  # times as long on sale


class Difference(NamedTuple):
    """How often something occurs on each side. One value for each in every field."""

    #: Each side's rate, for the same mix of basket sizes.
    first: Floats
    second: Floats
    #: Two-sided, and not corrected.
    p_value: Floats
    #: The first side's baskets beyond those expected.
    excess: Floats
    first_count: Floats
    second_count: Floats
    design_effect: Floats

    def take(self, indices: NDArray[Any]) -> "Difference":
        return Difference(*(field[indices] for field in self))

    @property
    def direction(self) -> Floats:
        """1 where the first is higher, and -1 where the second is."""
        return np.sign(self.first - self.second)

    @property
    def log_ratio(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(self.first / self.second)

    @property
    def matters(self) -> Bools:
        matters: Bools = np.abs(self.log_ratio) >= np.log(LEAST_EFFECT)
        return matters


class Sides:
    """Two sets of baskets with one vocabulary."""

    def __init__(self, first: Baskets, second: Baskets) -> None:
        self.each = first, second
        sets = Sets.concatenate([first.sets, second.sets])
        self.pooled = Baskets(sets, first.vocabulary, context=_pooled_customers(first, second))
        marked, sizing = with_markers(self.pooled, np.repeat([0, 1], [len(first), len(second)]))
        # The sides are compared at equal whole sizes, so no consequent moves a basket's stratum.
        self._strata = Strata(marked, sizing._replace(uncounted=np.ones_like(sizing.uncounted)))

    def differ_in(self, outcomes: Sets, given: Sets | None = None) -> Difference:
        """How often each of `outcomes` occurs, in all baskets or in those with its `given` items.

        Each basket has an extra item that names its side, so "it differs" becomes "that item goes
        with it".
        """
        markers = len(self.pooled.vocabulary) + np.arange(2)
        first, second = (
            self._strata.assess(Sets.singletons(np.full(len(outcomes), marker)), outcomes, given)
            for marker in markers
        )
        # The two differ only in whose customers' habits they allow for.
        return Difference(
            first.rates[0],
            second.rates[0],
            np.minimum(2 * np.maximum(first.tail, second.tail), 1),
            first.excess,
            first.count,
            second.count,
            np.maximum(first.design_effect, second.design_effect),
        )


def _pooled_customers(first: Baskets, second: Baskets) -> BasketColumns:
    """Each side's customers stand apart, which errs on the side of caution for those of both."""
    if first.customers is None and second.customers is None:
        return BasketColumns()
    one, other = (
        np.full(len(side), -1, np.int32) if side.customers is None else side.customers
        for side in (first, second)
    )
    numbers = pl.Series(np.append(one, np.where(other < 0, -1, other + one.max() + 1)))
    return BasketColumns(customer=numbers.replace(-1, None))


def unavailable(both: Sides, items: Int32s, sales: Difference) -> Bools:
    """Whether each item sold less on one side mainly because it was not on sale there."""
    first, second = (share_on_sale(side, items) for side in both.each)
    with np.errstate(divide="ignore", invalid="ignore"):
        by_time = sales.direction * np.log(first / second)
    in_all = np.abs(sales.log_ratio)
    lacking: Bools = (by_time >= np.maximum(in_all / 2, np.log(_FAR_LONGER))) | (
        in_all >= np.log(_ALL_BUT_ABSENT)
    )
    return lacking


def is_association(
    both: Sides, left: Sets, right: Sets, confidence: Difference, support: Difference, alpha: float
) -> Bools:
    """Whether each change of confidence is more than a change in how much one side sells.

    If the consequent merely sells more, its rate rises as much without the antecedent. If the
    antecedent merely sells more alone, the confidence falls but the support does not.
    """
    from scipy.special import ndtr  # slow to import

    antecedent, consequent = both.differ_in(left), both.differ_in(right)
    ours = np.array([support.first_count, support.second_count]) + 0.5
    others = np.array([consequent.first_count, consequent.second_count]) + 1 - ours
    confidences = np.array(confidence[:2])
    without = np.array(consequent[:2]) - np.array(support[:2])
    # Half a basket on each side keeps the logarithms finite.
    halves = np.array([[0.5 / len(side)] for side in both.each])
    elsewhere = (without.clip(0) + halves) / (1 - np.array(antecedent[:2]) + halves)
    with_it = np.maximum(confidences, 0.5 * confidences.max(axis=0) / ours.max(axis=0))
    moved, moved_elsewhere = (
        confidence.direction * np.log(rates[0] / rates[1]) for rates in (with_it, elsewhere)
    )
    variance = ((1 - confidences) / ours).sum(axis=0) * confidence.design_effect
    variance_elsewhere = ((1 - elsewhere) / others).sum(axis=0) * consequent.design_effect
    beyond = moved - moved_elsewhere
    p_values = 2 * ndtr(-beyond / np.sqrt(variance + variance_elsewhere))
    tests = np.full(len(p_values), float(len(p_values)))
    shown = corrections.benjamini_hochberg(p_values, tests) <= alpha
    steady_elsewhere = moved_elsewhere < Z_95 * np.sqrt(variance_elsewhere)
    # A consequent that is seldom bought alone has no volume of its own to blame.
    seldom_alone = others.sum(axis=0) < ours.sum(axis=0) / 10
    in_step = (support.direction == confidence.direction) & (support.p_value <= alpha)
    mostly = beyond >= np.maximum(moved_elsewhere, np.log(LEAST_EFFECT))
    linked: Bools = in_step & np.where(steady_elsewhere, mostly | seldom_alone, mostly & shown)
    return linked
