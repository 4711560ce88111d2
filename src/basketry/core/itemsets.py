"""Frequent itemsets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from basketry.core.baskets import Baskets
from basketry.core.recounting import in_codes_of
from basketry.core.result import Result
from basketry.core.result_rows import ResultRows
from basketry.core.rule_options import RuleOptions
from basketry.core.rules import Rules
from basketry.core.thresholds import (
    DEFAULT_MAX_RESULTS,
    DEFAULT_MIN_CONFIDENCE,
    Threshold,
    result_limit,
    thread_count,
)
from basketry.errors import TooManyResultsError
from basketry.kernels.support.arrays import CountedSets
from basketry.runtime.threads import LimitExceededError


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Itemsets(Result):
    """Sets of items, each with the number of baskets that hold it."""

    #: The baskets that were counted, unless the itemsets came from a file.
    baskets: Baskets | None = None

    noun = "itemset"
    set_columns = ("items",)
    count_columns = ("count",)
    shown_measures = ("support",)
    _best_first = ("count",)

    def _computed_columns(self) -> Sequence[str]:
        return "support", "size"

    def _compute(self, name: str) -> NDArray[Any]:
        if name == "size":
            return self.sets["items"].sizes
        with np.errstate(invalid="ignore"):
            return (
                self.counts["count"]
                if name == "count"
                else self.counts["count"] / self.basket_count
            )

    def rules(
        self,
        *,
        min_confidence: Threshold = DEFAULT_MIN_CONFIDENCE,
        min_lift: Threshold | None = None,
        max_consequent: int | None = None,
        antecedent: Any = None,
        consequent: Any = None,
        threads: int | None = None,
        max_results: int | None = DEFAULT_MAX_RESULTS,
    ) -> Rules:
        """The rules whose two sides together make one of these itemsets.

        Sides that are not among the itemsets, as with closed, maximal or filtered ones, are counted
        in the baskets. The options are those of `basketry.mine_rules`.
        """
        options = RuleOptions.check(self.vocabulary, self.basket_count, locals())
        seen = self.unsorted()
        seen = seen if seen.counts["count"].all() else seen.filter(seen.counts["count"] > 0)
        itemsets = CountedSets(seen.sets["items"].rows, seen.counts["count"])
        limit = result_limit(max_results)
        try:
            rules = options.make_rules(itemsets, self.baskets, limit, thread_count(threads))
        except LimitExceededError:
            raise TooManyResultsError(
                f"These itemsets make more than {limit:,} rules, or have too many sides to count. "
                "Give `max_consequent=1`, raise `min_confidence=`, keep fewer itemsets, or "
                "raise `max_results=`."
            ) from None
        return replace(rules, options={**self.options, **rules.options}, source=self.source)

    def recount(self, baskets: Any) -> Self:
        """The same itemsets with their counts in other baskets, such as next month's."""
        sets = self.unsorted().sets
        other, fields = in_codes_of(self.vocabulary, baskets, sets.values())
        rows = ResultRows(sets, {"count": other.count(sets["items"].rows)})
        return replace(
            self, rows=rows, basket_count=len(other), ranked=False, baskets=other, **fields
        )
