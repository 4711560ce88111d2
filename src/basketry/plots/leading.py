"""Choose the rules that a page or a chart has room for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from basketry.core.rules import Rules
from basketry.kernels.support.arrays import Int64s

#: A page holds this many of the leading rules, and as many again of those with two items.
MOST_RULES = 2_500
_MOST_HIGHLIGHTS = 500


@dataclass(frozen=True)
class Selection:
    """The parts of `rules` that get shown, each found once."""

    rules: Rules

    @cached_property
    def held(self) -> Rules:
        """The best rules and the best with two items, or all if they fit. Best first.

        The highest lifts belong to long rules about a few items, so those alone would leave most
        items out.
        """
        rules = self.rules.best(len(self.rules))
        if len(rules) > 2 * MOST_RULES:
            pairs = np.flatnonzero(sizes(rules) == 2)[:MOST_RULES]
            rules = rules.take(np.union1d(np.arange(MOST_RULES), pairs))
        return rules

    @cached_property
    def simplest_first(self) -> Rules:
        """`held` with the shortest rules first, since a long one mostly repeats what its pairs say.

        Rules that were sorted keep their order.
        """
        held = self.held
        return held if self.rules.ranked else held.take(np.argsort(sizes(held), kind="stable"))

    @cached_property
    def highlights(self) -> Rules:
        """The first of `simplest_first` that each have a set of items of their own."""
        rules = self.simplest_first
        itemsets = rules.antecedents.union(rules.consequents)
        first: dict[bytes, int] = {}
        for position in range(len(rules)):
            first.setdefault(itemsets[position].tobytes(), position)
            if len(first) == _MOST_HIGHLIGHTS:
                break
        return rules.take(np.array(list(first.values()), np.int64))

    @property
    def is_partial(self) -> bool:
        return len(self.held) < len(self.rules)


def with_a_lift(rules: Rules) -> Rules:
    """Without those that were recounted in baskets that lack one of their sides."""
    return rules.filter(rules["lift"].is_not_nan().to_numpy())


def sizes(rules: Rules) -> Int64s:
    """The number of items in each rule."""
    return rules.antecedents.sizes + rules.consequents.sizes
