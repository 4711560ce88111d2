"""Baskets: the input to everything else."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from basketry.kernels.arrays import Floats, Int32s, Int64s

MAX_BASKETS = 2**31 - 1  # kernels count in 32 bits


@dataclass(frozen=True, eq=False, repr=False)
class Baskets:
    """Sets of items, as `basketry.read` makes them."""

    sets: Sets
    vocabulary: Vocabulary
    #: Per basket: a number for its customer, or -1 where that is unknown.
    customers: Int32s | None = None
    #: Per entry of `sets.codes`: price times net quantity, or NaN where that is unknown.
    spend: Floats | None = None
    #: Per entry of `sets.codes`: when it was first put in the basket, or NaT.
    times: NDArray[np.datetime64] | None = None
    #: Per basket: the values of the `basket` columns, where the source has them.
    keys: pl.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.sets)

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.sets.to_lists(self.vocabulary.labels))

    def __repr__(self) -> str:
        return f"<Baskets: {len(self):,} baskets, {len(self.vocabulary):,} items>"

    @property
    def items(self) -> list[Any]:
        """The item labels, in order."""
        return list(self.vocabulary.labels)

    @cached_property
    def item_counts(self) -> Int64s:
        """The number of baskets that hold each item, by code."""
        return np.bincount(self.sets.codes, minlength=len(self.vocabulary))

    def take(self, indices: NDArray[Any]) -> "Baskets":
        """The baskets at `indices`, with the same vocabulary."""
        offsets, entries = self.sets.entries_of(indices)
        return replace(
            self,
            sets=Sets(offsets, self.sets.codes[entries]),
            customers=None if self.customers is None else self.customers[indices],
            spend=None if self.spend is None else self.spend[entries],
            times=None if self.times is None else self.times[entries],
            keys=None if self.keys is None else self.keys[indices],
        )
