"""Choose the rules that a page or a chart has room for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from basketry.core.rules import Rules
from basketry.kernels.arrays import Int64s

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
        rules = self.rules
        if len(rules) > 2 * MOST_RULES:
            numbered = replace(rules, extras={}).with_columns(position=np.arange(len(rules)))
            groups = numbered, numbered.take(np.flatnonzero(sizes(rules) == 2))
            best = (group.best(MOST_RULES)["position"].to_numpy() for group in groups)
            rules = rules.take(np.union1d(*best))
        return rules.best(len(rules))

    @cached_property
    def highlights(self) -> Rules:
        """Leading rules that each have a set of items of their own.

        Sorted rules keep their order. Otherwise the shortest come first, since a long rule mostly
        repeats what its pairs say.
        """
        held = self.held
        itemsets = held.antecedents.union(held.consequents)
        order = np.argsort(np.zeros(len(held)) if self.rules.ranked else sizes(held), kind="stable")
        first: dict[bytes, int] = {}
        for position in order.tolist():
            first.setdefault(itemsets[position].tobytes(), position)
            if len(first) == _MOST_HIGHLIGHTS:
                break
        return held.take(np.array(list(first.values()), np.int64))

    def best(self, most: int) -> Rules:
        return self.held.head(most) if most <= MOST_RULES else self.rules.best(most)

    @property
    def is_partial(self) -> bool:
        return len(self.held) < len(self.rules)

    @property
    def ranking(self) -> str:
        """What makes rules lead, in words that follow "those"."""
        return "that rank first" if self.rules.ranked else "with the highest lift"


def sizes(rules: Rules) -> Int64s:
    """The number of items in each rule."""
    return rules.antecedents.sizes + rules.consequents.sizes
