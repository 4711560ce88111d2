"""What a user asks of rules, checked and in the form that the kernels take."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from basketry.core.baskets import Baskets
from basketry.core.measures import Counts
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.thresholds import (
    least_confidence,
    least_lift,
    size_limit,
    working_limit,
)
from basketry.core.vocabulary import Vocabulary, as_list
from basketry.errors import BasketryError
from basketry.kernels.rules.splitting import RuleGoal, find_rules
from basketry.kernels.support.arrays import CountedSets, Int64s, Rows

_NAMES = ("min_confidence", "min_lift", "max_consequent", "antecedent", "consequent")


@dataclass(frozen=True)
class RuleOptions:
    goal: RuleGoal
    vocabulary: Vocabulary
    #: The options as the user gave them.
    given: dict[str, Any]

    @classmethod
    def check(cls, vocabulary: Vocabulary, basket_count: int, arguments: Mapping[str, Any]) -> Self:
        """From those of a call's `arguments` that are options of rules."""
        given = {name: arguments.get(name) for name in _NAMES}
        given |= {
            side: as_list(given[side]) for side in Rules.set_columns if given[side] is not None
        }
        goal = RuleGoal(
            basket_count,
            least_confidence(arguments["min_confidence"]).as_integer_ratio(),
            least_lift(given["min_lift"]).as_integer_ratio(),
            size_limit(given["max_consequent"], "max_consequent"),
            *(vocabulary.marks(given[side], side) for side in Rules.set_columns),
        )
        return cls(goal, vocabulary, given)

    def make_rules(
        self, itemsets: CountedSets, baskets: Baskets | None, limit: int, threads: int
    ) -> Rules:
        """The rules of `itemsets`. Raises `LimitExceededError` past `limit`."""
        counter = partial(_count_missing, baskets, threads)
        found = find_rules(itemsets, self.goal, counter, (limit, working_limit(limit)), threads)
        counts = Counts(*found[2:], self.goal.basket_count)
        sides = Sets(*found.antecedents), Sets(*found.consequents)
        return Rules.build(*sides, counts, self.vocabulary, options=self.given)


def _count_missing(baskets: Baskets | None, threads: int, sets: Rows) -> Int64s:
    if baskets is None:
        raise BasketryError(
            "These itemsets lack the counts of some of their subsets, and a file does not keep "
            "the baskets. Count them again first: itemsets.recount(baskets).rules(...)."
        )
    return baskets.count(sets, threads)
