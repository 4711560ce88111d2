"""What every method learns: a table of rules, grouped by antecedent."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from basketry.core.sets import Sets
from basketry.kernels.support.arrays import Floats, Int32s, Int64s


@dataclass(frozen=True, eq=False, kw_only=True)
class RuleTable:
    """The rules of antecedent `a` run from `starts[a]` to `starts[a + 1]`.

    Each recommends one item, and no two rules of an antecedent recommend the same one.
    """

    basket_count: int
    #: Per item: the number of baskets that hold it.
    item_counts: Int64s
    #: The rule from nothing to an item, which always fires, weighs this times the item's support.
    popularity: float = 0.0
    #: Whether an item scores the sum of its rules' weights, or else their best confidence.
    additive: bool = True

    antecedents: Sets = field(default_factory=lambda: Sets([0], []))
    antecedent_counts: Int64s = field(default_factory=lambda: np.zeros(0, np.int64))
    starts: Int64s = field(default_factory=lambda: np.zeros(1, np.int64))

    consequents: Int32s = field(default_factory=lambda: np.zeros(0, np.int32))
    counts: Int32s = field(default_factory=lambda: np.zeros(0, np.int32))
    #: Empty unless `additive`.
    weights: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))

    #: In order, the rules whose item is part of a larger consequent; then those, and their counts.
    joint_rules: Int64s = field(default_factory=lambda: np.zeros(0, np.int64))
    joint_consequents: Sets = field(default_factory=lambda: Sets([0], []))
    joint_counts: Int64s = field(default_factory=lambda: np.zeros(0, np.int64))

    @cached_property
    def baseline(self) -> Floats:
        """Per item: what it scores before any other rule fires."""
        return self.popularity * (self.item_counts / max(self.basket_count, 1))
