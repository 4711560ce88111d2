"""Association rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray

from basketry.core import measures
from basketry.core.result import Result
from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from basketry.kernels.arrays import plain


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rules(Result):
    """Rules of the form antecedent → consequent, each with its counts."""

    noun = "rule"
    _standard_columns = ("antecedent", "consequent", "count", *measures.STANDARD)
    _best_first = ("lift", "confidence", "count")

    @classmethod
    def build(
        cls,
        antecedents: Sets,
        consequents: Sets,
        counts: measures.Counts,
        vocabulary: Vocabulary,
        **fields: Any,
    ) -> Self:
        """Rules from their parts. The codes of each set must ascend."""
        names = ("count", "antecedent_count", "consequent_count")
        return cls(
            sets={"antecedent": antecedents, "consequent": consequents},
            counts={
                name: plain(each, "int64") for name, each in zip(names, counts[:3], strict=True)
            },
            basket_count=counts.total,
            vocabulary=vocabulary,
            **fields,
        )

    @property
    def antecedents(self) -> Sets:
        return self.sets["antecedent"]

    @property
    def consequents(self) -> Sets:
        return self.sets["consequent"]

    @property
    def contingency(self) -> measures.Counts:
        """The counts that every measure is computed from."""
        return measures.Counts(
            self.counts["count"],
            self.counts["antecedent_count"],
            self.counts["consequent_count"],
            self.basket_count,
        )

    def _computed_columns(self) -> Sequence[str]:
        return list(measures.MEASURES)

    def _compute(self, name: str) -> NDArray[Any]:
        return measures.compute(name, self.contingency)

    def with_measures(self, *names: str) -> Self:
        """The same rules with a column for each measure named, or with no names for all of them."""
        return self.with_columns(
            **{name: self._compute(name) for name in names or measures.MEASURES}
        )
