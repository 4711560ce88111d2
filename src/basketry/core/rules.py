"""Association rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from basketry.core import measures
from basketry.core.recounting import count_in, translate
from basketry.core.result import Result
from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from basketry.kernels.support.arrays import as_contiguous

_COUNTS = ("count", "antecedent_count", "consequent_count")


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
        return cls(
            sets={"antecedent": antecedents, "consequent": consequents},
            counts={
                name: as_contiguous(each, "int64")
                for name, each in zip(_COUNTS, counts[:3], strict=True)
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
        both, antecedent, consequent = (self.counts[name] for name in _COUNTS)
        return measures.Counts(both, antecedent, consequent, self.basket_count)

    def _computed_columns(self) -> Sequence[str]:
        return list(measures.MEASURES)

    def _compute(self, name: str) -> NDArray[Any]:
        return measures.compute(name, self.contingency)

    def recount(self, baskets: Any) -> Self:
        """The same rules with their counts and measures in other baskets, such as next month's.

        An item that those baskets lack has a count of zero. Measures on show are computed again;
        other added columns describe the old baskets, and are left out.
        """
        other = translate(baskets, self.vocabulary)
        sides = [self.antecedents.union(self.consequents), self.antecedents, self.consequents]
        counts = np.split(count_in(other, Sets.concatenate(sides).rows), 3)
        fields: dict[str, Any] = {"counts": dict(zip(_COUNTS, counts, strict=True)), "extras": {}}
        recounted = replace(self, basket_count=len(other), note="", **fields)
        shown = [name for name in self.extras if name in measures.MEASURES]
        return recounted.with_measures(*shown) if shown else recounted

    def with_measures(self, *names: str) -> Self:
        """The same rules with a column for each measure named, or with no names for all of them."""
        return self.with_columns(
            **{name: self._compute(name) for name in names or measures.MEASURES}
        )
