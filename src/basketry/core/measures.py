"""Every measure of a rule, each defined once from the rule's integer counts.

To add one, write a function under `@measure` and give it a row in docs/measures.md.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from basketry.errors import require_choice
from basketry.kernels.statistics.fisher import upper_tails
from basketry.kernels.support.arrays import Floats, Int64s


class Counts(NamedTuple):
    """How many baskets hold the whole rule, its antecedent and its consequent, out of `total`."""

    both: Int64s
    antecedent: Int64s
    consequent: Int64s
    total: int

    @property
    def excess(self) -> Int64s:
        """`total` times the number of baskets beyond what independence would give. Exact."""
        return self.both * self.total - self.antecedent * self.consequent

    @property
    def antecedent_only(self) -> Int64s:
        return self.antecedent - self.both

    @property
    def consequent_only(self) -> Int64s:
        return self.consequent - self.both

    @property
    def either(self) -> Int64s:
        return self.antecedent + self.consequent_only


Formula = Callable[[Counts], Floats]
MEASURES: dict[str, Formula] = {}
STANDARD = ("support", "confidence", "lift")


def measure(formula: Formula) -> Formula:
    MEASURES[formula.__name__] = formula
    return formula


def compute(name: str, counts: Counts) -> Floats:
    """The measure called `name`, for each rule."""
    require_choice("measures", name, MEASURES)
    with np.errstate(divide="ignore", invalid="ignore"):
        return MEASURES[name](counts)


def _ratio(numerator: Any, denominator: Any, undefined: float | None = None) -> Floats:
    """One correctly rounded division, in which 0 / 0 gives `undefined` (by default NaN)."""
    quotient: Floats = np.true_divide(numerator, denominator)
    if undefined is not None:
        quotient[(numerator == 0) & (denominator == 0)] = undefined
    return quotient


@measure
def support(counts: Counts) -> Floats:
    return _ratio(counts.both, counts.total)


@measure
def confidence(counts: Counts) -> Floats:
    return _ratio(counts.both, counts.antecedent)


@measure
def lift(counts: Counts) -> Floats:
    return _ratio(counts.both * counts.total, counts.antecedent * counts.consequent)


@measure
def leverage(counts: Counts) -> Floats:
    return _ratio(counts.excess, counts.total**2)


@measure
def conviction(counts: Counts) -> Floats:
    expected_misses = counts.antecedent * (counts.total - counts.consequent)
    return _ratio(expected_misses, counts.antecedent_only * counts.total, undefined=np.inf)


@measure
def jaccard(counts: Counts) -> Floats:
    return _ratio(counts.both, counts.either)


@measure
def cosine(counts: Counts) -> Floats:
    return _ratio(counts.both, np.sqrt(counts.antecedent * counts.consequent))


@measure
def kulczynski(counts: Counts) -> Floats:
    sides = counts.antecedent + counts.consequent
    return _ratio(counts.both * sides, 2 * counts.antecedent * counts.consequent)


@measure
def imbalance_ratio(counts: Counts) -> Floats:
    return _ratio(np.abs(counts.antecedent - counts.consequent), counts.either)


@measure
def certainty(counts: Counts) -> Floats:
    room = counts.antecedent * (counts.total - counts.consequent)
    return _ratio(counts.excess, room, undefined=0)


@measure
def zhang(counts: Counts) -> Floats:
    scale = np.maximum(
        counts.both * (counts.total - counts.antecedent), counts.antecedent * counts.consequent_only
    )
    return _ratio(counts.excess, scale, undefined=0)


@measure
def odds_ratio(counts: Counts) -> Floats:
    neither = counts.total - counts.either
    return _ratio(counts.both * neither, counts.antecedent_only * counts.consequent_only)


@measure
def phi(counts: Counts) -> Floats:
    spreads = [
        1.0 * side * (counts.total - side) for side in (counts.antecedent, counts.consequent)
    ]
    return _ratio(counts.excess, np.sqrt(spreads[0] * spreads[1]), undefined=0)


@measure
def chi_squared(counts: Counts) -> Floats:
    return counts.total * phi(counts) ** 2


@measure
def fisher_p(counts: Counts) -> Floats:
    return upper_tails(*counts)
