"""Fisher's exact test for many tables at once, where SciPy takes tens of microseconds for each."""

import math

import numpy as np

from basketry.kernels.support.arrays import Floats, Int64s, as_contiguous
from basketry.kernels.support.jit import kernel, subroutine
from basketry.runtime.threads import parallel_map, spans

_TABLES_PER_TASK = 1 << 14


def upper_tails(both: Int64s, left: Int64s, right: Int64s, total: int) -> Floats:
    """The chance that `left` and `right` baskets, drawn from `total`, share `both` or more."""
    tails = np.empty(len(both))

    def fill(span: tuple[int, int]) -> None:
        some = slice(*span)
        shared, first, second = (
            as_contiguous(each[some], np.int64) for each in (both, left, right)
        )
        _upper_tails(shared, first, second, total, tails[some])

    parallel_map(fill, spans(len(both), _TABLES_PER_TASK))
    return tails


@kernel
def _upper_tails(both: Int64s, left: Int64s, right: Int64s, total: int, tails: Floats) -> None:
    for index in range(len(tails)):
        shared, first, second = both[index], left[index], right[index]
        if shared <= max(0, first + second - total):
            tails[index] = 1
        elif shared * total > first * second:
            tails[index] = _far_tail(shared, first, second, total)
        else:  # the other tail is the short one: too many of `first` lie outside `second`
            tails[index] = 1 - _far_tail(first - shared + 1, first, total - second, total)


@subroutine
def _far_tail(shared: int, first: int, second: int, total: int) -> float:
    """Above the mean each term is smaller than the last, so few of them matter."""
    log_first_term = (
        _log_choose(first, shared)
        + _log_choose(total - first, second - shared)
        - _log_choose(total, second)
    )
    term = tail = 1.0
    while term > 1e-17 * tail:
        term *= (first - shared) * (second - shared)
        shared += 1
        term /= shared * (total - first - second + shared)
        tail += term
    return math.exp(log_first_term) * tail


@subroutine
def _log_choose(whole: int, part: int) -> float:
    return math.lgamma(whole + 1) - math.lgamma(part + 1) - math.lgamma(whole - part + 1)
