"""What the regressions on single items and on pairs share."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from basketry.core.sets import Sets
from basketry.kernels.recommend import ridge
from basketry.kernels.recommend.ridge import Regressions, Singles, Training
from basketry.kernels.support.arrays import Floats, Int32s, Int64s, as_contiguous, offsets_of
from basketry.recommend.methods import WeightedConfig
from basketry.runtime.threads import balanced_spans, parallel_map

_STANDARD_ERRORS = 0.5
_LEAST_DROPOUT = 1e-3  # keeps identical items in very many baskets solvable in single precision
_STEPS_PER_TASK = 1 << 23
_ANTECEDENTS_PER_TASK = 256


class Block(NamedTuple):
    """The number of rules that each of some antecedents has, and those rules end to end."""

    sizes: Int64s
    consequents: Int32s
    counts: Int32s
    weights: Singles


def row_sums(sets: Sets, values: Any) -> Floats:
    """For each set, the sum of `values` at its codes."""
    sums = np.empty(len(sets))
    ridge.row_sums(sets.rows, as_contiguous(values, np.float64), sums)
    return sums


def training_on(baskets: Sets, head: int, holders: Sets, weights: Floats) -> Training:
    """The kernels' view of weighted `baskets`, whose items must ascend."""
    in_head = np.arange(baskets.codes.max(initial=0) + 1) < head
    tails = baskets.offsets[:-1] + row_sums(baskets, in_head).astype(np.int64)
    items = baskets.codes.view(np.uint32)  # unsigned indices are quicker
    return Training(baskets.offsets, tails, items, holders.rows, weights)


def tasks(training: Training, start: int, stop: int) -> list[tuple[int, int]]:
    """Spans of the antecedents from `start` to `stop` that each take a short time."""
    holders = Sets(training.holders.offsets[start : stop + 1], training.holders.codes)
    steps = row_sums(holders, np.diff(training.offsets)) + _STEPS_PER_TASK / _ANTECEDENTS_PER_TASK
    spans = balanced_spans(offsets_of(steps.astype(np.int64)), _STEPS_PER_TASK)
    return [(start + first, start + last) for first, last in spans if first < last]


def gram_matrix(training: Training, height: int, head: int) -> Singles:
    """For the first `height` antecedents, the weight of the baskets shared with each head item."""
    gram = np.empty((height, head), np.float32)

    def fill(span: tuple[int, int]) -> None:
        ridge.gram_rows(training, span[0], np.zeros(head), gram[slice(*span)])

    parallel_map(fill, tasks(training, 0, height), activity="Counting pairs")
    return gram


def penalties(config: WeightedConfig, masses: Floats) -> Floats:
    """The ridge penalty on the rules of antecedents whose baskets weigh `masses` in all."""
    return config.penalty + max(config.dropout, _LEAST_DROPOUT) * masses


def inverse(gram: Singles, penalties: Floats) -> Singles:
    """The inverse of `gram` with `penalties` added to its diagonal, in the same memory."""
    gram[np.diag_indices(len(gram))] += penalties
    factor, failed = lapack.spotrf(gram.T, overwrite_a=True, clean=False)
    if failed:
        raise ArithmeticError("A Gram matrix with a positive ridge was not positive definite.")
    inverted: Singles = lapack.spotri(factor, overwrite_c=True)[0].T
    ridge.mirror(inverted)
    return inverted


def noise(masses: Floats, penalties: Floats, total_mass: float) -> Floats:
    """Times the square root of a consequent's mass: how far a weight is moved towards zero.

    That is a fixed number of the standard errors that it would have if the items were unrelated.
    """
    errors: Floats = np.sqrt(masses / total_mass) / (masses + penalties)
    return _STANDARD_ERRORS * errors


def choose(
    training: Training, regressions: Regressions, consequents: ridge.Consequents, most: int
) -> Block:
    """The `most` heaviest rules of each antecedent of `regressions`."""
    size = len(consequents.masses)
    counts, seen = np.zeros(size, np.int32), np.empty(size + 1, np.uint32)
    tallies = ridge.Tallies(counts, np.zeros(size), np.zeros(size), seen, np.empty(size))
    shape = (len(regressions.own), min(most, size))
    chosen = ridge.Chosen(
        np.empty(shape, np.int32), np.empty(shape, np.int32), np.zeros(shape, np.float32)
    )
    ridge.choose_rules(training, regressions, consequents, tallies, chosen)
    used = chosen.weights != 0
    return Block(
        used.sum(axis=1), chosen.consequents[used], chosen.counts[used], chosen.weights[used]
    )
