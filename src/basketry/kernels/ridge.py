"""The loops behind weighted rules; recommend/weighted.py has the algebra.

Items are numbered by falling frequency and ascend within a basket, so a basket's head items
come before its tail items. `holders` lists the baskets of each item.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.arrays import Floats, Int32s, Int64s, Rows, UInt32s, wide
from basketry.kernels.jit import kernel, subroutine
from basketry.kernels.shortlist import Shortlist, clear, offer

Singles: TypeAlias = NDArray[np.float32]


class Training(NamedTuple):
    """Basket `b` is `items[offsets[b]:offsets[b + 1]]`, and its tail begins at `tails[b]`."""

    offsets: Int64s
    tails: Int64s
    items: UInt32s
    holders: Rows
    basket_weights: Floats
    #: Per item: the total weight of its baskets.
    masses: Floats


class Regressions(NamedTuple):
    """What the head cannot predict about each of some consecutive items, from item `first` on.

    In a basket that holds item `first + row`, that residual is `own[row]` plus the sum of
    `coefficients[row]` over the basket's head items.
    """

    first: int
    coefficients: Singles
    own: Floats
    #: Turns a covariance with the residual into a weight.
    scales: Floats
    #: The head's part of the residual, summed over the tail entries of all baskets.
    tail_totals: Floats
    #: Times the square root of a consequent's mass: how much of a weight is put down to chance.
    noise: Floats


class Tallies(NamedTuple):
    """Working arrays about the items that share a basket with one item. Zero between items."""

    counts: Int32s
    shared_masses: Floats
    covariances: Floats
    seen: UInt32s


class Chosen(NamedTuple):
    """A row of rules for each item. Places that are left over have a weight of zero."""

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
    """Per item from `first` on: the weight of the baskets that it shares with each head item."""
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
    head_variances: Floats,
    tallies: Tallies,
    shortlist: Shortlist,
    chosen: Chosen,
) -> None:
    """Weigh the rule from each item to every item that it meets, and keep the heaviest."""
    head, masses = len(head_variances), training.masses
    tail_mass = 0.0
    for item in range(head, len(masses)):
        tail_mass += masses[item]
    for row in range(len(regressions.own)):
        seen_count, tail_met, residual_met = _tally(training, regressions, row, tallies)
        seen = tallies.seen[:seen_count]
        # The baskets without this item are not visited. What they add to a tail item's covariance
        # is known only in total, so it is shared out by mass.
        elsewhere = (regressions.tail_totals[row] - residual_met) / max(tail_mass - tail_met, 1e-3)
        clear(shortlist, 0.0)
        lightest = 0.0
        for other in seen:
            if other < head:
                covariance = -regressions.coefficients[row, other] * head_variances[other]
            else:
                unshared = masses[other] - tallies.shared_masses[other]
                covariance = tallies.covariances[other] + elsewhere * unshared
            tallies.covariances[other] = covariance
            size = abs(covariance) * regressions.scales[row]
            size -= regressions.noise[row] * np.sqrt(masses[other])
            if size >= lightest and other != regressions.first + row:
                lightest = offer(shortlist, size, wide(other))
        for place in range(len(shortlist.scores)):
            kept, size = shortlist.numbers[place], shortlist.scores[place]
            chosen.consequents[row, place], chosen.counts[row, place] = kept, tallies.counts[kept]
            chosen.weights[row, place] = size if tallies.covariances[kept] > 0 else -size
        for other in seen:
            tallies.counts[other] = 0
            tallies.shared_masses[other] = tallies.covariances[other] = 0


@subroutine
def _tally(
    training: Training, regressions: Regressions, row: int, tallies: Tallies
) -> tuple[int, float, float]:
    """Visit the baskets of one item.

    Gives the number of items met, the mass of the tail entries met, and the sum over those
    entries of the head's part of the residual.
    """
    holders, item = training.holders, regressions.first + row
    coefficients = regressions.coefficients[row]
    seen_count, tail_met, residual_met = 0, 0.0, 0.0
    for basket in holders.codes[holders.offsets[item] : holders.offsets[item + 1]]:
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
