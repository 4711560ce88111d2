"""What the baskets say for a rule, among baskets that are alike."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Bools, Floats

#: A rule must move its consequent by at least this factor to matter.
LEAST_EFFECT = 1.1
_TINY = 1e-9
Z_95 = 1.959963984540054


class Evidence(NamedTuple):
    """One value per rule in each field."""

    count: Floats  # type: ignore[assignment]
    antecedent_count: Floats
    consequent_count: Floats
    #: The count that baskets of the same strata would give if the two sides were independent.
    expected: Floats
    #: The chance of a count this far from `expected`, on the side where it lies.
    tail: Floats
    #: How many baskets it takes to say as much as one would if no customer came twice.
    design_effect: Floats
    #: The parts of the first two counts that lie alone in a stratum, and so say nothing.
    lone_count: Floats
    lone_antecedent_count: Floats
    #: The Mantel-Haenszel odds ratio is `concordant / discordant`.
    concordant: Floats
    discordant: Floats
    #: The sum of the strata's Mantel-Haenszel weights, and of their confidences times those.
    weight: Floats
    weighted_count: Floats

    @staticmethod
    def of_counts(both: Floats, left: Floats, right: Floats, total: Any) -> "Evidence":
        """What counts alone give, with no test."""
        ones, unknown = np.ones(len(both)), np.full(len(both), np.nan)
        return Evidence(both, left, right, left * right / total, ones, ones, *[unknown] * 6)

    def take(self, indices: NDArray[Any]) -> "Evidence":
        return Evidence(*(field[indices] for field in self))

    @property
    def excess(self) -> Floats:
        return self.count - self.expected

    @property
    def confidence(self) -> Floats:
        return ratio(self.count, self.antecedent_count)

    @property
    def adjusted_lift(self) -> Floats:
        return ratio(self.count, self.expected)

    @property
    def p_above(self) -> Floats:
        """The uncorrected p-value of "together more often than expected"."""
        return np.where(self.excess > 0, self.tail, 1.0)

    @property
    def p_below(self) -> Floats:
        return np.where(self.excess < 0, self.tail, 1.0)

    @property
    def odds_ratio(self) -> Floats:
        """Infinite where no stratum speaks against the rule, and NaN where none speaks at all."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.concordant / self.discordant

    @property
    def rates(self) -> tuple[Floats, Floats]:
        """The consequent's rate with the antecedent and without, for the same mix of strata."""
        without = self.weighted_count - self.concordant + self.discordant
        return ratio(self.weighted_count, self.weight), ratio(without.clip(0), self.weight)

    @property
    def confidence_interval(self) -> tuple[Floats, Floats]:
        """Wilson's 95% interval."""
        share, trials = self.confidence, self.antecedent_count / self.design_effect
        pull = ratio(Z_95**2, trials)
        centre = (share + pull / 2) / (1 + pull)
        margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        # Rounding must not leave the estimate outside, where the confidence is 0 or 1.
        return np.clip(centre - margin, 0, share), np.clip(centre + margin, share, 1)

    @property
    def interval(self) -> tuple[Floats, Floats]:
        """The adjusted lift's 95% interval: that of the confidence, over the one expected."""
        (low, high), lift = self.confidence_interval, self.adjusted_lift
        scale = ratio(self.antecedent_count, self.expected)
        return np.minimum(low * scale, lift), np.maximum(high * scale, lift)

    def matters(self, basket_count: int) -> Bools:
        """Whether the interval is clear of `LEAST_EFFECT`, and the plain lift above 1 as well."""
        return (self.interval[0] > LEAST_EFFECT) & self.has_plain_lift(basket_count)

    def has_plain_lift(self, basket_count: int) -> Bools:
        return self.count * basket_count > self.antecedent_count * self.consequent_count


def strength(counts: Floats, expected: Floats) -> Floats:
    """The log-likelihood ratio. A difference would favour best-sellers, and a ratio rare items."""
    log_lifts = np.log(counts.clip(_TINY) / expected.clip(_TINY))
    strengths: Floats = counts * log_lifts - counts + expected
    return strengths


def ratio(numerator: Any, denominator: Floats) -> Floats:
    """A quotient that is NaN where the denominator is zero."""
    quotient: Floats = numerator / np.where(denominator > 0, denominator, np.nan)
    return quotient
