"""Correct p-values for the number of rules that were, or could have been, looked at."""

import math

import numpy as np

from basketry.core.thresholds import Threshold, exact
from basketry.errors import BasketryError
from basketry.kernels.arrays import Floats, Int64s

DEFAULT_ALPHA = 0.05
#: A rule in fewer baskets is never a finding, so rarer items do not add to the size of a search.
LEAST_COUNT = 5


def error_rate(alpha: Threshold) -> float:
    rate = exact(alpha, "alpha")
    if not 0 < rate < 1:
        raise BasketryError(f"`alpha=` must be above 0 and below 1, such as 0.05; got {alpha}.")
    return float(rate)


def search_size(left_items: int, right_items: int, left: int, right: int = 1) -> float:
    """What to multiply a p-value by, for a rule with `left` and `right` items on its sides.

    It is the number of rules of that shape, over the shape's share of the error rate: a half for
    pairs, a quarter for the two shapes of three items, and so on. The shares sum to 1.
    """
    rules = max(math.comb(left_items, left) * math.comb(right_items, right), 1)
    extra_items = left + right - 1
    return float(min(rules * extra_items * 2**extra_items, 10**300))


def search_sizes(left_items: int, right_items: int, left: Int64s, right: Int64s) -> Floats:
    """`search_size` for each of many rules."""
    shapes, shape_of = np.unique(left << 32 | right, return_inverse=True)
    sizes = [search_size(left_items, right_items, *divmod(int(shape), 2**32)) for shape in shapes]
    return np.array(sizes, np.float64)[shape_of]


def bonferroni(p_values: Floats, tests: Floats) -> Floats:
    """Each p-value times its number of `tests`. As everywhere here, 1 / tests is its weight."""
    return np.minimum(p_values * tests, 1)


def holm(p_values: Floats, tests: Floats) -> Floats:
    """Holm's adjusted p-values, which control the chance of any false finding."""
    order = np.argsort(p_values * tests, kind="stable")
    weights = 1 / tests[order]
    weight_left = 1 - (np.cumsum(weights) - weights)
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
