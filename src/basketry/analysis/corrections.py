"""Correct p-values for the number of rules that were, or could have been, looked at."""

import math

import numpy as np

from basketry.core.baskets import Baskets
from basketry.core.sets import Sets
from basketry.core.thresholds import Threshold, exact
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools, Floats

DEFAULT_ALPHA = 0.05
#: A rule in fewer baskets is never a finding, so rarer items do not add to the size of a search.
LEAST_COUNT = 5


def error_rate(alpha: Threshold) -> float:
    rate = exact(alpha, "alpha")
    if not 0 < rate < 1:
        raise BasketryError(f"`alpha=` must be above 0 and below 1, such as 0.05; got {alpha}.")
    return float(rate)


class SearchSpace:
    """Every rule that could be made from some baskets, each with a share of the error rate.

    The shares sum to at most 1. Half goes to one-item antecedents, a quarter to those of two, and
    so on. Among antecedents of one size it goes by count, so that rules which apply to few baskets,
    and are most of the space, do not drown the rest. Consequents of one size share alike.
    """

    def __init__(
        self,
        baskets: Baskets,
        allowed: tuple[Bools, Bools] | None = None,
        least_count: int = LEAST_COUNT,
    ) -> None:
        frequent = baskets.item_counts >= least_count
        left, right = (frequent & side for side in allowed or (True, True))
        #: The number of baskets with each number of possible antecedent items.
        self._frequencies = np.bincount(baskets.sets.count_marked(left))
        self._consequent_items = int(right.sum())
        #: By size: the sum of all possible antecedents' counts.
        self._occurrences: dict[int, int] = {}

    def tests_of_shape(self, left: int, right: int = 1) -> float:
        """`tests` times the antecedent's count, for rules with so many items on each side."""
        if left not in self._occurrences:
            sizes = enumerate(self._frequencies.tolist())
            self._occurrences[left] = sum(n * math.comb(size, left) for size, n in sizes if n)
        rules = max(self._occurrences[left] * math.comb(self._consequent_items, right), 1)
        # One-item consequents have nine tenths of the rate, two-item ones nine hundredths.
        return min(rules * 2**left * 10**right, 10**300) / 9

    def tests(self, antecedents: Sets, consequents: Sets, antecedent_counts: Floats) -> Floats:
        """What to multiply each rule's p-value by: one over its share."""
        shapes, shape_of = np.unique(
            antecedents.sizes << 32 | consequents.sizes, return_inverse=True
        )
        by_shape = np.array([self.tests_of_shape(*divmod(int(each), 2**32)) for each in shapes])
        tests: Floats = by_shape[shape_of] / np.maximum(antecedent_counts, 1)
        return tests.clip(1)


def bonferroni(p_values: Floats, tests: Floats) -> Floats:
    """Each p-value times its number of `tests`. As everywhere here, 1 / tests is its weight."""
    return np.minimum(p_values * tests, 1)


def holm(p_values: Floats, tests: Floats) -> Floats:
    """Holm's adjusted p-values, which control the chance of any false finding."""
    order = np.argsort(p_values * tests, kind="stable")
    weights = 1 / tests[order]
    weight_left = np.maximum(1 - (np.cumsum(weights) - weights), weights)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] / weights * weight_left)
    return np.minimum(adjusted, 1)


def benjamini_hochberg(p_values: Floats, tests: Floats) -> Floats:
    """Adjusted p-values that control the expected share of false findings."""
    order = np.argsort(p_values * tests, kind="stable")
    by_rank = (p_values * tests)[order] / np.arange(1, len(order) + 1)
    adjusted = np.empty_like(p_values)
    adjusted[order[::-1]] = np.minimum.accumulate(by_rank[::-1])
    return np.minimum(adjusted, 1)


METHODS = {"holm": holm, "bh": benjamini_hochberg}
