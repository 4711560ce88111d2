"""Split the frequent items into groups, each of which is one task's to mine.

Items are ranked commonest first, and a group is a range of ranks. It finds the itemsets whose
rarest item is in that range, for which it needs each basket only up to its last such item: a
prefix. So an item that is in most baskets has the shortest prefixes, and they merge best.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from basketry.core.vocabulary import Vocabulary
from basketry.kernels.support.arrays import Bools, Floats, Int32s, Int64s

#: A group is sized to receive prefixes with about this many items in all, before they merge.
CODES_PER_GROUP = 1 << 25
# The search's work is not known beforehand, and spare groups even it out.
_GROUPS_PER_CORE = 2


class ItemTotals(NamedTuple):
    """All that the driver learns of the baskets. The arrays are by item code."""

    basket_count: int
    vocabulary: Vocabulary
    item_counts: Int64s
    #: The sizes of the baskets that hold the item, summed.
    summed_sizes: Int64s


@dataclass(frozen=True)
class Partitioning:
    """What every task knows. Its codes are those of the kept items alone."""

    basket_count: int
    min_count: int
    vocabulary: Vocabulary
    item_counts: Int64s
    #: The code at each rank.
    ranked: Int32s
    #: Group `g` has the ranks from `starts[g]` up to `starts[g + 1]`.
    starts: Int64s

    @property
    def group_count(self) -> int:
        """At least one, though it may have no items."""
        return max(1, len(self.starts) - 1)

    @property
    def ranks(self) -> Int32s:
        """The rank of each code."""
        return np.argsort(self.ranked).astype(np.int32)

    @property
    def group_at_rank(self) -> Int32s:
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))


def partition_items(totals: ItemTotals, kept: Bools, min_count: int, cores: int) -> Partitioning:
    """A plan to mine the items that `kept` marks, which must all be frequent."""
    counts = totals.item_counts[kept]
    ranked = np.argsort(-counts, kind="stable").astype(np.int32)
    lines_so_far = np.cumsum(counts[ranked])
    # An item's prefixes are the item, and that share of its baskets which commoner items make up.
    commoner_share = (lines_so_far - counts[ranked]) / max(1, totals.item_counts.sum())
    loads = counts[ranked] + commoner_share * (totals.summed_sizes[kept] - counts)[ranked]
    starts = _cut(loads, lines_so_far, _GROUPS_PER_CORE * cores)
    vocabulary = Vocabulary(totals.vocabulary.names.filter(kept))
    return Partitioning(totals.basket_count, min_count, vocabulary, counts, ranked, starts)


def _cut(loads: Floats, lines_so_far: Int64s, fewest: int) -> Int64s:
    """Where groups start, so that there are about `fewest` or more, and each fits a task."""
    before = np.concatenate([[0], np.cumsum(loads)])
    # A group gets each basket once, so it never gets more than all the lines up to its last rank.
    always_fits = int(np.searchsorted(lines_so_far, CODES_PER_GROUP, "right"))

    def stop_within(start: int, load: float) -> int:
        return int(np.searchsorted(before, before[start] + load, "right")) - 1

    starts = [0]
    while (start := starts[-1]) < len(loads):
        fair = stop_within(
            start, (before[-1] - before[start]) / max(1, fewest - len(starts) + 1) + 1
        )
        fits = max(stop_within(start, CODES_PER_GROUP), always_fits)
        starts.append(max(start + 1, min(fair, fits)))
    return np.array(starts)
