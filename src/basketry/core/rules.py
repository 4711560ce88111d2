"""Association rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core import measures
from basketry.core.baskets import Baskets
from basketry.core.recounting import in_codes_of
from basketry.core.result import Result
from basketry.core.result_rows import ResultRows
from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from basketry.kernels.support.arrays import as_contiguous


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rules(Result):
    """Rules of the form antecedent → consequent, each with its counts."""

    noun = "rule"
    set_columns = ("antecedent", "consequent")
    count_columns = ("count", "antecedent_count", "consequent_count")
    shown_measures = measures.STANDARD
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
        sides = dict(zip(cls.set_columns, (antecedents, consequents), strict=True))
        arrays = (as_contiguous(each, np.int64) for each in counts[:3])
        rows = ResultRows(sides, dict(zip(cls.count_columns, arrays, strict=True)))
        return cls(rows=rows, basket_count=counts.total, vocabulary=vocabulary, **fields)

    @classmethod
    def counted_in(cls, baskets: Baskets, left: Sets, right: Sets, **fields: Any) -> Self:
        """The rules from `left` to `right`, whose codes are those of `baskets`."""
        counts = baskets.count(Sets.concatenate([left.union(right), left, right]).rows)
        both, antecedent, consequent = counts.reshape(3, -1)
        contingency = measures.Counts(both, antecedent, consequent, len(baskets))
        return cls.build(left, right, contingency, baskets.vocabulary, **fields)

    @property
    def antecedents(self) -> Sets:
        return self.sets["antecedent"]

    @property
    def consequents(self) -> Sets:
        return self.sets["consequent"]

    @property
    def contingency(self) -> measures.Counts:
        """The counts that every measure is computed from."""
        both, antecedent, consequent = (self.counts[name] for name in self.count_columns)
        return measures.Counts(both, antecedent, consequent, self.basket_count)

    def _computed_columns(self) -> Sequence[str]:
        return list(measures.MEASURES)

    def _compute(self, name: str) -> NDArray[Any]:
        return (
            self.counts[name] if name in self.counts else measures.compute(name, self.contingency)
        )

    def recount(self, baskets: Any) -> Self:
        """The same rules with their counts and measures in other baskets, such as next month's.

        Rules that were sorted keep their places; others come best first by the new counts.
        An item that those baskets lack has a count of zero.
        Measures on show are computed again; other added columns describe the old baskets, and go.
        """
        left, right = self.unsorted().sets.values()
        other, fields = in_codes_of(self.vocabulary, baskets, (left, right))
        recounted = self.counted_in(
            other, left, right, options=self.options, ordered=self.ordered, **fields
        )
        shown = [name for name in self._kept_rows.extras if name in measures.MEASURES]
        return recounted.with_measures(*shown) if shown else recounted

    def with_measures(self, *names: str) -> Self:
        """The same rules with a column for each measure named, or with no names for all of them."""
        rows, counts = self._kept_rows, self.unsorted().contingency
        added = {
            name: pl.Series(name, measures.compute(name, counts))
            for name in names or measures.MEASURES
        }
        return replace(self, rows=replace(rows, extras={**rows.extras, **added}))
