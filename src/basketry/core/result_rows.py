"""The rows of a result, as arrays or still as the search recorded them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import call
from typing import Any

import polars as pl

from basketry.core.sets import Sets
from basketry.kernels.itemsets.best_first import list_best_first
from basketry.kernels.itemsets.findings import Findings
from basketry.kernels.support.arrays import CountedSets, Int64s
from basketry.runtime.threads import parallel_map

_ROWS_PER_THREAD = 1 << 15


@dataclass(frozen=True, eq=False)
class ResultRows:
    #: The columns that are sets of items.
    sets: Mapping[str, Sets]
    #: The columns that are counts of baskets. Measures are computed from them on demand.
    counts: Mapping[str, Int64s]
    #: Further columns, shown after the standard ones.
    extras: Mapping[str, pl.Series] = field(default_factory=dict)
    #: Whether the rows are known to stand best first, which spares a sort.
    best_first: bool = False

    @staticmethod
    def of_itemsets(found: CountedSets, best_first: bool = False) -> "ResultRows":
        return ResultRows({"items": Sets(*found.rows)}, {"count": found.counts}, {}, best_first)

    def __len__(self) -> int:
        return len(self.counts["count"])

    def take(self, indices: Int64s, best_first: bool = False) -> "ResultRows":
        columns: dict[str, Any] = {**self.sets, **self.counts}
        takes = [partial(column.take, indices) for column in columns.values()]
        is_large = len(indices) > _ROWS_PER_THREAD
        taken = dict(
            zip(columns, parallel_map(call, takes) if is_large else map(call, takes), strict=True)
        )
        sets, counts = ({name: taken[name] for name in each} for each in (self.sets, self.counts))
        extras = {name: extra.gather(indices) for name, extra in self.extras.items()}
        return ResultRows(sets, counts, extras, best_first)


@dataclass(frozen=True, eq=False)
class RecordedItemsets:
    """Itemsets that are listed only when asked for, and then straight in the order wanted."""

    findings: Findings
    threads: int

    def __len__(self) -> int:
        return len(self.findings)

    @cached_property
    def as_found(self) -> ResultRows:
        return ResultRows.of_itemsets(self.findings.expand(self.threads))

    def leading(self, wanted: int) -> ResultRows:
        """At least the `wanted` best."""
        return ResultRows.of_itemsets(list_best_first(self.findings, wanted, self.threads), True)
