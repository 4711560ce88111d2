"""The `Apriori` class that tutorials teach, as a front on the same engine."""

from typing import Any, Self

from basketry.core.itemsets import Itemsets
from basketry.core.thresholds import Threshold, exact, least_confidence, size_limit
from basketry.errors import BasketryError
from basketry.mining.itemsets import mine_itemsets


class Apriori:
    """Frequent itemsets and rules as plain Python objects.

    `itemset_limit` is the largest size of an itemset.

    >>> model = Apriori(min_support=0.5, min_confidence=1).fit([["tea", "jam"], ["tea"]])
    >>> model.get_frequent_itemsets()[frozenset({"tea", "jam"})]
    0.5
    >>> [(rule["antecedent"], rule["consequent"]) for rule in model.get_rules()]
    [(frozenset({'jam'}), frozenset({'tea'}))]
    """

    def __init__(
        self, min_support: Threshold, min_confidence: Threshold, itemset_limit: int | None = None
    ) -> None:
        self.min_support = min_support
        self.min_confidence = min_confidence
        self.itemset_limit = itemset_limit
        self._itemsets: Itemsets | None = None

    def fit(self, transactions: Any) -> Self:
        """Mine `transactions` (anything that `basketry.read` takes), forgetting earlier ones."""
        if exact(self.min_support, "min_support") > 1:
            raise BasketryError(
                f"`min_support=` is a share of the baskets, at most 1; got {self.min_support}. "
                f"For that many baskets, give {self.min_support} / len(transactions)."
            )
        least_confidence(self.min_confidence)
        largest = size_limit(self.itemset_limit, "itemset_limit")
        self._itemsets = mine_itemsets(transactions, min_support=self.min_support, max_size=largest)
        return self

    def get_frequent_itemsets(self) -> dict[frozenset[Any], float]:
        """Each frequent itemset's support, commonest first."""
        return {frozenset(itemset.items): itemset.support for itemset in self._fitted()}

    def get_rules(self) -> list[dict[str, Any]]:
        """Each rule's antecedent, consequent, support, confidence and lift, highest lift first."""
        return [
            {
                "antecedent": frozenset(rule.antecedent),
                "consequent": frozenset(rule.consequent),
                "support": rule.support,
                "confidence": rule.confidence,
                "lift": rule.lift,
            }
            for rule in self._fitted().rules(min_confidence=self.min_confidence)
        ]

    def _fitted(self) -> Itemsets:
        if self._itemsets is None:
            raise BasketryError("Call fit(transactions) first.")
        return self._itemsets
