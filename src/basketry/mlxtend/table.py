"""Any frame of itemsets, as arrays."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from basketry.core.baskets import MAX_BASKETS
from basketry.core.sets import Sets, collector_paused
from basketry.core.thresholds import exact
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import CountedSets, Floats, Int64s, Rows
from basketry.kernels.support.objects import intern
from basketry.kernels.support.set_index import build_index, find_all
from basketry.kernels.support.sorting import sort_rows
from basketry.mlxtend.errors import NotFoundError, WrongTypeError, require_frame


@dataclass(frozen=True)
class ItemsetTable:
    """Distinct itemsets in the frame's order: as its own objects, and as codes of `labels`."""

    frozensets: NDArray[np.object_]
    sets: Sets
    labels: list[Any]
    supports: Floats

    @cached_property
    def numbered(self) -> CountedSets:
        """Each set with its position in place of a count."""
        return CountedSets(self.sets.rows, np.arange(len(self.sets)))

    def positions_of(self, sets: Rows) -> Int64s:
        return find_all(self._index, sets)

    @cached_property
    def _index(self) -> Any:
        return build_index([self.numbered])

    @cached_property
    def as_counts(self) -> tuple[Floats, float]:
        """Whole counts and a total that give exactly the supports; failing that, those and 1."""
        total, doubtful = 1, self.supports
        while len(doubtful):
            if not 0 <= doubtful[0] <= 1:
                return self.supports, 1.0
            finer = math.lcm(total, exact(doubtful[0], "support").denominator)
            if finer > MAX_BASKETS:
                return self.supports, 1.0
            total, rest = finer, doubtful[1:]
            doubtful = rest[np.rint(rest * total) / total != rest]
        return np.rint(self.supports * total), float(total)


def read_table(df: pd.DataFrame) -> ItemsetTable:
    require_frame(df, "df")
    if not len(df):
        raise BasketryError(
            "There are no itemsets to make rules from. Mine them at a lower `min_support=`."
        )
    if "support" not in df.columns or "itemsets" not in df.columns:
        raise BasketryError(
            "`df` needs the columns 'support' and 'itemsets', as apriori and fpgrowth give them; "
            f"its first columns are {df.columns[:5].tolist()}."
        )
    with collector_paused():
        frozensets = _as_frozensets(df["itemsets"].to_numpy())
        interned = intern(list(map(tuple, frozensets)))
    assert interned
    table = ItemsetTable(frozensets, *_in_label_order(*interned), _as_floats(df["support"]))
    firsts = table.positions_of(table.sets.rows)
    kept = np.flatnonzero(firsts == table.numbered.counts)
    if len(kept) == len(df):
        return table
    lasts = firsts.copy()  # as in a dict, a repeated itemset has its first place and last support
    np.maximum.at(lasts, firsts, table.numbered.counts)
    supports = table.supports[lasts[kept]]
    return ItemsetTable(frozensets[kept], table.sets.take(kept), table.labels, supports)


def _as_frozensets(itemsets: NDArray[Any]) -> NDArray[np.object_]:
    kinds = set(map(type, itemsets))
    if kinds == {frozenset}:
        return itemsets
    if str in kinds:
        raise NotFoundError(
            "The column 'itemsets' holds text, as it does after a trip through a CSV file. "
            "Turn each cell into a frozenset of items."
        )
    try:
        return np.fromiter(map(frozenset, itemsets), object, len(itemsets))
    except TypeError as error:
        raise WrongTypeError(f"Each cell of 'itemsets' must be a set of items: {error}.") from None


def _as_floats(supports: pd.Series) -> Floats:
    try:
        floats: Floats = supports.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise WrongTypeError(f"Each cell of 'support' must be a number: {error}.") from None
    return floats


def _in_label_order(rows: Rows, labels: list[Any]) -> tuple[Sets, list[Any]]:
    """Recode, so that the order of rules does not depend on how Python happens to hash items.

    Codes descend as labels ascend, which lists a -> b before b -> a.
    """
    try:
        order = sorted(range(len(labels)), key=labels.__getitem__, reverse=True)
    except TypeError:
        order = sorted(range(len(labels)), key=lambda code: repr(labels[code]), reverse=True)
    recode = np.array(order).argsort().astype(np.int32)
    sets = Sets(rows.offsets, rows.codes.copy())
    sort_rows(sets.rows, recode.astype(np.int32))
    return sets, [labels[code] for code in order]
