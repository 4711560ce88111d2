"""Count and mine when cells are missing, which `null_values=True` takes to mean unknown.

An itemset's support is then its share of the rows in which all its items are known. A superset
can have a higher support, so the miner is run at a count that no qualifying set falls below.
"""

import math
from fractions import Fraction

import numpy as np

from basketry.core.sets import Sets
from basketry.errors import TooManyResultsError
from basketry.kernels.itemsets.counting import count_sets
from basketry.kernels.support.arrays import Floats, Int64s, offsets_of
from basketry.kernels.support.gathering import tally
from basketry.mlxtend.cells import OneHot
from basketry.mlxtend.search import search


def count_rows(cells: OneHot, *, having: Sets | None = None, knowing: Sets) -> Int64s:
    """For each pair of sets, the rows with all of `having` and no missing cell in `knowing`."""
    gappy = np.zeros(cells.width, bool)
    gappy[cells.missing.codes] = True
    knowing = knowing.keep_entries(gappy[knowing.codes])
    # To be known in a column becomes one more item, numbered after the real ones.
    asked = tally(knowing.codes, cells.width) > 0
    rank, extra = np.cumsum(asked, dtype=np.int32) - 1, int(asked.sum())
    gaps = cells.missing.keep_entries(asked[cells.missing.codes])
    known = np.ones((len(gaps), extra), bool)
    known[gaps.owners, rank[gaps.codes]] = False
    items = np.broadcast_to(cells.width + np.arange(extra, dtype=np.int32), known.shape)
    rows = Sets(offsets_of(extra - gaps.sizes), items[known])
    sets = Sets(knowing.offsets, cells.width + rank[knowing.codes])
    if having is not None:
        rows, sets = rows.union(cells.present), sets.union(having)
    return count_sets(rows.rows, cells.width + extra, sets.rows)


def mine_known(
    cells: OneHot, min_support: Fraction, max_size: int, kind: str, threads: int
) -> tuple[Sets, Floats]:
    """The itemsets of one `kind` that reach `min_support` where they are known, with supports."""
    longest = max_size if kind == "all" else cells.width
    least = _safe_count(cells, min_support, longest)
    try:
        rows, counts = search(cells.present, cells.width, least, longest, "all", threads)
    except TooManyResultsError:
        raise TooManyResultsError(
            "Too many itemsets could qualify: with cells missing, a long one is known in few rows, "
            "and can reach a high support in those. Give fpgrowth a `max_len=`, or use "
            "df.fillna(False) if missing means absent."
        ) from None
    supports = counts / count_rows(cells, knowing=Sets(*rows))
    passed = np.flatnonzero(supports >= float(min_support))
    itemsets = Sets(*rows).take(passed)
    if kind == "all":
        return itemsets, supports[passed]
    # Taken as baskets, the qualifying sets have the same maximal itemsets.
    maximal = Sets(*search(itemsets, cells.width, 1, max_size, kind, threads).rows)
    counts = count_sets(cells.present.rows, cells.width, maximal.rows)
    return maximal, counts / count_rows(cells, knowing=maximal)


def _safe_count(cells: OneHot, min_support: Fraction, max_size: int) -> int:
    """A count that every qualifying itemset reaches.

    A set is known wherever all the items of one of its rows are. So a set that is in `c` rows is
    known in no fewer than the `c`th least such number.
    """
    height, rows = len(cells.present), cells.present
    item_counts = tally(rows.codes, cells.width)
    gaps = np.sort(np.bincount(cells.missing.codes))[::-1]
    always_known = height - min(int(gaps[:max_size].sum()), int((cells.missing.sizes > 0).sum()))
    least = max(1, math.ceil(min_support * always_known))
    while True:
        rows = rows.keep_entries(item_counts[rows.codes] >= least)
        known = np.sort(count_rows(cells, knowing=rows))
        reached = np.arange(1, height + 1) >= float(min_support) * known * (1 - 1e-9)
        raised = least + int(np.argmax(reached[least - 1 :]))
        if raised == least:
            return least
        least = raised
