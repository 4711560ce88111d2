"""The k most frequent itemsets, found by bisecting the minimum count.

A search is dropped as soon as it finds many more than k, so each try is cheap, and the same
method serves every kind and algorithm.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry.core.list_columns import code_column
from basketry.core.sets import Sets
from basketry.kernels.support.arrays import CountedSets
from basketry.kernels.support.gathering import take_rows
from basketry.mining.query import Query
from basketry.runtime.threads import LimitExceededError


def top_itemsets(query: Query, top: int, limit: int) -> CountedSets:
    """The `top` itemsets of `query` by count, then the shorter, then by name.

    Raises `LimitExceededError` if that takes more than `limit` itemsets.
    """
    # Which sets are maximal depends on the minimum count. Apriori keeps every subset of a set, so
    # at a great size it can only find nothing or fail, and one try tells which.
    is_apriori = query.algorithm == "apriori"
    if query.kind == "maximal" or (is_apriori and query.min_size > limit.bit_length()):
        return _leading([query.run(limit).expand(query.threads)], top)
    # Long itemsets show only after a search whose work explodes as the count falls, so the count
    # comes down in small steps. Those are cheap without the baskets that are too short.
    steps = 2 if is_apriori else min(max(2, query.min_size // 4), 16)
    if steps > 2:
        long_enough = np.flatnonzero(query.baskets.sets.sizes >= query.min_size)
        query = replace(query, baskets=query.baskets.without_context().take(long_enough))
    return most_frequent(query, top, limit, int(query.baskets.item_counts.max(initial=0)), steps)


def most_frequent(
    query: Any,
    top: int,
    limit: int,
    highest_count: int,
    steps: int,
    with_ties: Callable[[Any], Any] | None = None,
) -> CountedSets:
    """Bisect a query for itemsets or sequences. A try lowers the count by 1/`steps` of the way.

    `with_ties` may stand in for the full search of one size at the last count.
    """
    parts = []
    too_many_at, too_few_at = query.min_count - 1, max(highest_count, query.min_count) + 1
    while too_many_at + 1 < too_few_at:
        middle = too_few_at - max(1, (too_few_at - too_many_at + 1) // steps)
        try:
            found = replace(query, min_count=middle).run(limit, enough=far_more_than(top))
        except LimitExceededError:
            if top > limit:  # then the result itself is too large
                raise
            too_many_at = middle
            continue
        parts, too_few_at = [found.expand(query.threads)], middle
        if len(found) >= top or middle == query.min_count:
            return _leading(parts, top)

    # Very many itemsets tie for the last places, so take them one size at a time.
    for size in range(query.min_size, query.max_size + 1):
        if sum(len(part.counts) for part in parts) >= top:
            break
        one_size = replace(query, min_count=too_many_at, min_size=size, max_size=size)
        found = with_ties(one_size) if with_ties else one_size.run(limit)
        rows, counts = found.expand(query.threads)
        tied = np.flatnonzero(counts == too_many_at)
        parts.append(CountedSets(take_rows(rows, tied), counts[tied]))
    return _leading(parts, top)


def far_more_than(top: int) -> int:
    return 4 * top + 10_000


def _leading(parts: list[CountedSets], top: int) -> CountedSets:
    sets = Sets.concatenate(Sets(*part.rows) for part in parts)
    counts = np.concatenate([part.counts for part in parts])
    keys = pl.DataFrame({"rarity": -counts, "size": sets.sizes, "items": code_column(sets)})
    chosen = (
        keys.with_row_index().bottom_k(min(top, len(keys)), by=keys.columns)["index"].to_numpy()
    )
    return CountedSets(take_rows(sets.rows, chosen), counts[chosen])
