"""The loops behind weighted rules; recommend/weighted.py has the algebra.

Items are numbered by falling frequency and ascend within a basket, so a basket's head items
come before its tail items. `holders` lists the baskets of each antecedent.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Floats, Int32s, Int64s, Rows, UInt32s
from basketry.kernels.support.jit import kernel, subroutine

Singles: TypeAlias = NDArray[np.float32]

_BISECTIONS = 32
_USUAL_CUT_OFF = 2.0**-8  # only a first guess


class Training(NamedTuple):
    """Basket `b` is `items[offsets[b]:offsets[b + 1]]`, and its tail begins at `tails[b]`."""

    offsets: Int64s
    tails: Int64s
    items: UInt32s
    holders: Rows
    basket_weights: Floats


class Consequents(NamedTuple):
    #: Per item: the total weight of its baskets.
    masses: Floats
    #: Per head item: the reciprocal of its entry on the precision matrix's diagonal.
    head_variances: Floats


class Regressions(NamedTuple):
    """What the head cannot predict about each of some consecutive antecedents, from `first` on.

    In a basket that holds antecedent `first + row`, that residual is `own[row]` plus the sum of
    `coefficients[row]` over the basket's head items.
    """

    first: int
    #: The antecedent's own item, which it must not recommend, or -1.
    selves: Int64s
    coefficients: Singles
    own: Floats
    #: Turns a covariance with the residual into a weight.
    scales: Floats
    #: The head's part of the residual, summed over the tail entries of all baskets.
    tail_totals: Floats
    #: Times the square root of a consequent's mass: how much of a weight is put down to chance.
    noise: Floats


class Tallies(NamedTuple):
    """Working arrays about the items that share a basket with an antecedent. Zero in between."""

    counts: Int32s
    shared_masses: Floats
    covariances: Floats
    #: The items met, and the size of the weight of each. These two need no clearing.
    seen: UInt32s
    sizes: Floats


class Chosen(NamedTuple):
    """A row of rules for each antecedent. Places that are left over keep a weight of zero."""

    consequents: Int32s
    counts: Int32s
    weights: Singles


@kernel
def row_sums(rows: Rows, values: Floats, sums: Floats) -> None:
    """For each row, the sum of `values` at its codes."""
    for row in range(len(sums)):
        total = 0.0
        for code in rows.codes[rows.offsets[row] : rows.offsets[row + 1]]:
            total += values[code]
        sums[row] = total


@kernel
def gram_rows(training: Training, first: int, sums: Floats, gram: Singles) -> None:
    """Per antecedent from `first` on: the weight of the baskets shared with each head item."""
    holders = training.holders
    for row in range(len(gram)):
        for basket in holders.codes[
            holders.offsets[first + row] : holders.offsets[first + row + 1]
        ]:
            weight = training.basket_weights[basket]
            for item in training.items[training.offsets[basket] : training.tails[basket]]:
                sums[item] += weight
        for column in range(len(sums)):
            gram[row, column] = sums[column]
            sums[column] = 0


@kernel
def mirror(matrix: Singles) -> None:
    """Copy the lower triangle onto the upper, in tiles that stay in the cache."""
    tile = 16
    for top in range(0, len(matrix), tile):
        for column in range(top, len(matrix)):
            for row in range(top, min(top + tile, column)):
                matrix[row, column] = matrix[column, row]


@kernel
def sparse_products(
    rows: Singles, matrix: Singles, most: int, seen: UInt32s, products: Singles, sizes: Int64s
) -> None:
    """Each row times the symmetric `matrix`, but only at the row's own nonzero columns.

    A row with over `most` of them is left to the caller. `sizes` takes their number.
    """
    for row in range(len(rows)):
        values, size = rows[row], 0
        for column in range(len(values)):
            seen[size] = column
            size += values[column] != 0
        sizes[row] = size
        if size > most:
            continue
        product = products[row]
        for position in range(size):
            own = seen[position]
            line, value = matrix[own], values[own]
            total = line[own] * value
            for other in seen[:position]:
                total += line[other] * values[other]
                product[other] += line[other] * value
            product[own] = total


@kernel
def choose_rules(
    training: Training,
    regressions: Regressions,
    consequents: Consequents,
    tallies: Tallies,
    chosen: Chosen,
) -> None:
    """Weigh the rule from each antecedent to every item that it meets, and keep the heaviest."""
    masses, head_variances = consequents
    head, tail_mass = len(head_variances), 0.0
    for item in range(head, len(masses)):
        tail_mass += masses[item]
    for row in range(len(regressions.own)):
        seen_count, tail_met, residual_met = _tally(training, regressions, row, tallies)
        seen = tallies.seen[:seen_count]
        # The other baskets are not visited. What they add to a tail item's covariance
        # is known only in total, so it is shared out by mass.
        elsewhere = (regressions.tail_totals[row] - residual_met) / max(tail_mass - tail_met, 1e-3)
        sizes = tallies.sizes[:seen_count]
        for position in range(seen_count):
            other = seen[position]
            if other < head:
                covariance = -regressions.coefficients[row, other] * head_variances[other]
            else:
                unshared = masses[other] - tallies.shared_masses[other]
                covariance = tallies.covariances[other] + elsewhere * unshared
            tallies.covariances[other] = covariance
            chance = regressions.noise[row] * np.sqrt(masses[other])
            size = abs(covariance) * regressions.scales[row] - chance
            sizes[position] = size if other != regressions.selves[row] else 0
        _keep_largest(seen, sizes, tallies, chosen, row)
        for other in seen:
            tallies.counts[other] = 0
            tallies.shared_masses[other] = tallies.covariances[other] = 0


@subroutine
def _keep_largest(seen: UInt32s, sizes: Floats, tallies: Tallies, chosen: Chosen, row: int) -> None:
    """Fill a row of `chosen` with the items whose `sizes` are the largest of those above zero."""
    most = chosen.weights.shape[1]
    low, high, above_high = _cut_off(sizes, most)
    kept, spare = 0, most - above_high
    for position in range(len(seen)):
        size, item = sizes[position], seen[position]
        if size > high or (size > low and spare > 0):
            spare -= size <= high
            chosen.consequents[row, kept], chosen.counts[row, kept] = item, tallies.counts[item]
            chosen.weights[row, kept] = size if tallies.covariances[item] > 0 else -size
            kept += 1


@subroutine
def _cut_off(sizes: Floats, most: int) -> tuple[float, float, int]:
    """Close bounds on the size that ranks `most`, and the number of sizes above the higher one.

    Counting is a vector operation, so bisection is several times quicker than a heap.
    """
    low, high, above_high, middle = 0.0, np.inf, 0, 0.0
    for _ in range(_BISECTIONS):
        above = 0
        for position in range(len(sizes)):
            above += sizes[position] > middle
        if above > most:
            low = middle
        else:
            high, above_high = middle, above
        if above == most or high == 0:
            break
        middle = (low + high) / 2 if high < np.inf else max(2 * low, _USUAL_CUT_OFF)
    return low, high, above_high


@subroutine
def _tally(
    training: Training, regressions: Regressions, row: int, tallies: Tallies
) -> tuple[int, float, float]:
    """Visit the baskets of one antecedent.

    Gives the number of items met, the mass of the tail entries met, and the sum over those
    entries of the head's part of the residual.
    """
    holders, antecedent = training.holders, regressions.first + row
    coefficients = regressions.coefficients[row]
    seen_count, tail_met, residual_met = 0, 0.0, 0.0
    for basket in holders.codes[holders.offsets[antecedent] : holders.offsets[antecedent + 1]]:
        weight, predicted = training.basket_weights[basket], 0.0
        for other in training.items[training.offsets[basket] : training.offsets[basket + 1]]:
            tallies.seen[seen_count] = other
            seen_count += tallies.counts[other] == 0
            tallies.counts[other] += 1
        tail = training.items[training.tails[basket] : training.offsets[basket + 1]]
        if len(tail) == 0:
            continue
        for other in training.items[training.offsets[basket] : training.tails[basket]]:
            predicted += coefficients[other]
        for other in tail:
            tallies.shared_masses[other] += weight
            tallies.covariances[other] += weight * (regressions.own[row] + predicted)
        tail_met += weight * len(tail)
        residual_met += weight * len(tail) * predicted
    return seen_count, tail_met, residual_met
