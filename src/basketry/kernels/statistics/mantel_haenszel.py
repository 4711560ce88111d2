"""The Mantel-Haenszel test on a stack of 2 × 2 tables, with a tail that holds for small counts.

The usual normal tail is wrong by many orders of magnitude where a search needs it: far out, with
few baskets expected. This is Skovgaard's saddlepoint approximation to the exact conditional test.
"""

import math

from basketry.kernels.support.arrays import Floats
from basketry.kernels.support.jit import subroutine

#: The columns of `tables`, which has a row of counts for each stratum.
BOTH, FIRST, SECOND, TOTAL = range(4)

_NEAR_THE_CENTRE = 0.3  # here the normal tail is good, and the saddlepoint formula divides by zero
_TINY = 1e-12
#: What `add_up` gives, in order. `analysis.evidence.Evidence` says what each is.
SUMS = (
    "count",
    "antecedent_count",
    "expected",
    "lone_count",
    "lone_antecedent_count",
    "concordant",
    "discordant",
    "weight",
    "weighted_count",
)


@subroutine
def add_up(tables: Floats, leave_one_out: bool, sums: Floats) -> tuple[float, float, float]:
    """Fill `sums`, and give the sum of BOTH with its mean and variance under independence.

    With `leave_one_out`, a basket is no part of the rate that `sums` expects of it.
    """
    count = firsts = mean = variance = by_others = lone = lone_firsts = 0.0
    concordant = discordant = weight = weighted = 0.0
    for stratum in range(len(tables)):
        both, first = tables[stratum, BOTH], tables[stratum, FIRST]
        second, total = tables[stratum, SECOND], tables[stratum, TOTAL]
        count, firsts = count + both, firsts + first
        if total == 1:
            lone, lone_firsts = lone + both, lone_firsts + first
            continue
        part, neither = 1 / total, total - first - second + both
        other, chance = 1 / (total - 1), first * second / total
        mean, by_others = mean + chance, by_others + (first * second - both) * other
        variance += chance * (total - first) * (total - second) * part * other
        concordant += both * neither * part
        discordant += (first - both) * (second - both) * part
        weight += first * (total - first) * part
        weighted += both * (total - first) * part
    expected = lone + (by_others if leave_one_out else mean)
    sums[0], sums[1], sums[2], sums[3], sums[4] = count, firsts, expected, lone, lone_firsts
    sums[5], sums[6], sums[7], sums[8] = concordant, discordant, weight, weighted
    return count, lone + mean, variance


@subroutine
def normal_score(
    tables: Floats, moments: tuple[float, float, float], low: float, high: float
) -> float:
    """The z whose upper normal tail is the chance of a sum this far out, on the side it lies.

    Only from `low` to `high` need it be accurate.
    """
    observed, expected, variance = moments
    if variance == 0:
        return -math.inf
    side = 1.0 if observed >= expected else -1.0
    target = observed - side / 2  # the continuity correction
    score = side * (target - expected) / math.sqrt(variance)
    if score < max(low, _NEAR_THE_CENTRE):
        return score
    gap = abs(target - expected)  # Bennett's inequality holds for hypergeometric counts
    bound = math.sqrt(2 * ((variance + gap) * math.log1p(gap / variance) - gap))
    if bound >= high:
        return bound

    log_odds = _log_odds_that_give(tables, target, math.log(target / expected))
    odds = math.exp(log_odds)
    deviance = slope = log_volume = 0.0
    for stratum in range(len(tables)):
        first, second = tables[stratum, FIRST], tables[stratum, SECOND]
        total = tables[stratum, TOTAL]
        if 0 < first < total and 0 < second < total:
            fitted, null = _cells(first, second, total, odds), _cells(first, second, total, 1.0)
            volume = _variance(null) / _variance(fitted)
            for cell in range(4):
                deviance += 2 * fitted[cell] * math.log(fitted[cell] / null[cell])
                volume *= fitted[cell] / null[cell]
            log_volume += math.log(volume)
            slope += _variance(fitted)
    root = math.sqrt(deviance)
    wald = 2 * math.sinh(abs(log_odds) / 2) * math.sqrt(slope)
    # Where strata hold only two or three baskets, the approximation can fall below the bound.
    return max(bound, root + (math.log(wald / root) + log_volume / 2) / root)


@subroutine
def _log_odds_that_give(tables: Floats, target: float, guess: float) -> float:
    """The common log odds ratio at which BOTH sums to `target`: Newton's method, bracketed."""
    low, high = -60.0, 60.0
    for _ in range(60):
        odds, miss, slope = math.exp(guess), target, 0.0
        for stratum in range(len(tables)):
            first, second = tables[stratum, FIRST], tables[stratum, SECOND]
            total = tables[stratum, TOTAL]
            if 0 < first < total and 0 < second < total:
                cells = _cells(first, second, total, odds)
                miss -= cells[0]
                slope += _variance(cells)
            else:
                miss -= tables[stratum, BOTH]
        step = miss / slope
        if abs(step) < 1e-5:
            return guess + step
        low, high = (guess, high) if miss > 0 else (low, guess)
        guess += max(-3.0, min(step, 3.0))
        if not low < guess < high:
            guess = (low + high) / 2
    return guess


@subroutine
def _cells(
    first: float, second: float, total: float, odds: float
) -> tuple[float, float, float, float]:
    """The table with these margins and this odds ratio. It is the root of a quadratic."""
    linear = total + (odds - 1) * (first + second)
    root = math.sqrt(
        odds * odds * (first - second) ** 2
        + 2 * odds * (first * (total - first) + second * (total - second))
        + (total - first - second) ** 2
    )
    if linear > 0:  # two forms of one root, so that neither subtracts nearly equal numbers
        both = 2 * odds * first * second / (linear + root)
    else:
        both = (linear - root) / (2 * (odds - 1))
    neither = total - first - second + both
    return both, max(first - both, _TINY), max(second - both, _TINY), max(neither, _TINY)


@subroutine
def _variance(cells: tuple[float, float, float, float]) -> float:
    return 1 / (1 / cells[0] + 1 / cells[1] + 1 / cells[2] + 1 / cells[3])
