"""What the baskets say for a rule, once basket size is allowed for."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Bools, Floats

#: A rule must move its consequent by at least this factor to matter.
LEAST_EFFECT = 1.1
_Z_95 = 1.959963984540054


class Evidence(NamedTuple):
    """One value per rule in each field."""

    count: Floats  # type: ignore[assignment]
    antecedent_count: Floats
    consequent_count: Floats
    #: The count that baskets of the same sizes would give if the two sides were independent.
    expected: Floats
    #: The chance of a count this far from `expected`, on the side where it lies.
    tail: Floats
    #: How many baskets it takes to say as much as one would if no customer came twice.
    design_effect: Floats

    def take(self, indices: NDArray[Any]) -> "Evidence":
        return Evidence(*(field[indices] for field in self))

    @property
    def excess(self) -> Floats:
        return self.count - self.expected

    @property
    def confidence(self) -> Floats:
        return _ratio(self.count, self.antecedent_count)

    @property
    def adjusted_lift(self) -> Floats:
        return _ratio(self.count, self.expected)

    @property
    def p_above(self) -> Floats:
        """The uncorrected p-value of "together more often than expected"."""
        return np.where(self.excess > 0, self.tail, 1.0)

    @property
    def p_below(self) -> Floats:
        return np.where(self.excess < 0, self.tail, 1.0)

    @property
    def interval(self) -> tuple[Floats, Floats]:
        """The adjusted lift's 95% interval: Wilson's for the confidence, over that expected."""
        share, trials = self.confidence, self.antecedent_count / self.design_effect
        pull = _ratio(_Z_95**2, trials)
        centre = (share + pull / 2) / (1 + pull)
        margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        scale = _ratio(self.antecedent_count, self.expected)
        # Rounding must not leave the estimate outside, where the confidence is 0 or 1.
        low = np.clip((centre - margin) * scale, 0, self.adjusted_lift)
        return low, np.maximum((centre + margin) * scale, self.adjusted_lift)

    def matters(self, basket_count: int) -> Bools:
        """Whether the interval is clear of `LEAST_EFFECT`, and the plain lift above 1 as well."""
        plain_excess = self.count * basket_count - self.antecedent_count * self.consequent_count
        return (self.interval[0] > LEAST_EFFECT) & (plain_excess > 0)


def _ratio(numerator: Any, denominator: Floats) -> Floats:
    """A quotient that is NaN where the denominator is zero."""
    quotient: Floats = numerator / np.where(denominator > 0, denominator, np.nan)
    return quotient
