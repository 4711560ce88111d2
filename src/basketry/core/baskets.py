"""Baskets: the input to everything else."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.origin import Origin
from basketry.core.recoding import Merge, Recoding, look_up
from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Floats, Int32s, Int64s, Rows
from basketry.kernels.support.gathering import tally
from basketry.output.display import View, counted, join_items

if TYPE_CHECKING:
    from basketry.core.summary import Summary

MAX_BASKETS = 2**31 - 1  # kernels count in 32 bits; the same limit holds for items and lines
_SHOWN = 10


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
    #: How they were read.
    origin: Origin | None = None

    @staticmethod
    def from_lines(
        lines: Rows,
        recoding: Recoding,
        spend: Floats | None = None,
        times: NDArray[np.datetime64] | None = None,
    ) -> "Baskets":
        """Baskets from rows that may repeat an item, with `spend` and `times` given per line."""
        merge = Merge(lines, recoding, tracked=spend is not None or times is not None)
        return Baskets(
            merge.sets,
            recoding.vocabulary,
            spend=None if spend is None else merge.total(spend),
            times=None if times is None else merge.earliest(times),
        )

    def __len__(self) -> int:
        return len(self.sets)

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.sets.to_lists(self.vocabulary.labels))

    def __repr__(self) -> str:
        return f"<Baskets: {len(self):,} baskets, {len(self.vocabulary):,} items>"

    def _repr_html_(self) -> str:
        first = self.take(np.arange(min(len(self), _SHOWN)))
        table = pl.DataFrame({"items": self.vocabulary.decode(first.sets)})
        if first.keys is not None:
            table = pl.concat(
                [first.keys.select(pl.exclude("items").cast(str)), table], how="horizontal"
            )
        title = f"{counted(len(self), 'basket')} of {counted(len(self.vocabulary), 'item')}"
        note = str(self.origin or "").replace("`", "").replace("\n", ". ")
        return View(title, table, len(self) - len(first), note).to_html()

    @property
    def items(self) -> list[Any]:
        """The item labels, in order."""
        return list(self.vocabulary.labels)

    @cached_property
    def item_counts(self) -> Int64s:
        """The number of baskets that hold each item, by code."""
        return tally(self.sets.codes, len(self.vocabulary))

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
            origin=None,  # its account of lines is that of the whole
        )

    def recoded(self, recoding: Recoding) -> "Baskets":
        """The same baskets with their items renamed, merged or left out."""
        merged = Baskets.from_lines(self.sets.rows, recoding, self.spend, self.times)
        return replace(merged, customers=self.customers, keys=self.keys, origin=self.origin)

    def group_items(self, mapping: Mapping[Any, Any]) -> "Baskets":
        """Roll items up to the groups that `mapping` gives for their labels or ids.

        A basket holds each group once. An item with no group stays as it is.
        """
        if not hasattr(mapping, "items"):
            raise BasketryError(
                "Give group_items() a dict from item to group. For a file or a table, use "
                "basketry.read(baskets, group_items=...)."
            )
        groups = look_up(self.vocabulary, dict(mapping.items()))
        pairs = list(zip(self.vocabulary.labels, groups, strict=True))
        if alone := [label for label, group in pairs if group is None]:
            examples = join_items(alone[:3])
            if len(alone) == len(pairs):
                raise BasketryError(f"No item has a group. Name items such as {examples}.")
            logging.getLogger("basketry").warning(
                f"Found no group for {counted(len(alone), 'item')}, left ungrouped: {examples}."
            )
        grouped = [label if group is None else group for label, group in pairs]
        return self.recoded(Recoding.of(grouped))

    def summary(self) -> "Summary":
        """Sizes, the commonest items, the lines left out, and itemsets at a ladder of supports."""
        from basketry.core.summary import Summary

        return Summary(self)
