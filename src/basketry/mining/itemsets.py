"""Mine frequent itemsets."""

from typing import Any

from basketry.core.itemsets import Itemsets
from basketry.core.result_rows import RecordedItemsets, ResultRows
from basketry.core.thresholds import (
    DEFAULT_MAX_RESULTS,
    Threshold,
    least_count,
    result_limit,
    size_limit,
    thread_count,
    whole_number,
    working_limit,
)
from basketry.errors import BasketryError
from basketry.kernels.itemsets import best_first
from basketry.kernels.itemsets.findings import Findings
from basketry.mining import advice
from basketry.mining.query import Query, choose_algorithm
from basketry.mining.top import top_itemsets
from basketry.reading.reader import as_baskets
from basketry.runtime.threads import LimitExceededError


def mine_itemsets(
    baskets: Any,
    *,
    min_support: Threshold | None = None,
    min_count: int | None = None,
    min_size: int = 1,
    max_size: int | None = None,
    kind: str = "all",
    top: int | None = None,
    algorithm: str = "auto",
    threads: int | None = None,
    max_results: int | None = DEFAULT_MAX_RESULTS,
) -> Itemsets:
    """The sets of items that are together in enough baskets.

    Args:
        baskets: `Baskets`, or anything that `basketry.read` takes.
        min_support: The least share of baskets, such as 0.02 or "2%". Thresholds are inclusive.
        min_count: The least number of baskets, instead of `min_support`.
        min_size: The fewest items in a set.
        max_size: The most items in a set.
        kind: "all"; "closed" (no superset has the same count); "maximal" (no superset is
            frequent); or "generators" (no subset has the same count).
        top: Keep only this many, the most frequent. No threshold is needed then.
        algorithm: "auto" or "eclat" (depth-first), or "apriori" (level-wise).
        threads: How many to use; by default BASKETRY_THREADS, or one for each core.
        max_results: A larger result is refused with `TooManyResultsError`.

    >>> found = mine_itemsets([["tea", "jam"], ["tea", "jam"], ["tea"]], min_count=2)
    >>> [(itemset.items, itemset.count) for itemset in found]
    [(['tea'], 3), (['jam'], 2), (['jam', 'tea'], 2)]
    """
    baskets = as_baskets(baskets)
    needs_no_threshold = top is not None and min_support is None and min_count is None
    if needs_no_threshold and kind == "maximal":
        raise BasketryError(
            "Which itemsets are maximal depends on the threshold, so give `min_support=` or "
            "`min_count=` as well as `top=`; or use `kind='closed'`."
        )
    smallest, limit = whole_number(min_size, "min_size"), result_limit(max_results)
    query = Query(
        baskets,
        1 if needs_no_threshold else least_count(min_support, min_count, len(baskets)),
        smallest,
        size_limit(max_size, "max_size", least=smallest),
        kind,
        choose_algorithm(algorithm, kind),
        thread_count(threads),
    )
    try:
        if top is None:
            rows = _rows_of(query.run(limit), query.threads)
        else:
            best = top_itemsets(query, whole_number(top, "top"), working_limit(limit))
            if len(rows := ResultRows.of_itemsets(best)) > limit:
                raise LimitExceededError
    except LimitExceededError:
        cause = advice.too_many("itemset", limit)
        if query.algorithm == "apriori" and smallest > 1:
            cause += " (with the smaller ones that Apriori builds on)"
        raise advice.refusal(cause, query, Query.run, "itemset", limit) from None
    itemsets = Itemsets(
        rows=rows,
        vocabulary=baskets.vocabulary,
        basket_count=len(baskets),
        baskets=baskets.without_context(),
        source=baskets.source,
        note="" if len(rows) else advice.why_no_itemsets(query),
        options={
            "min_support": min_support,
            "min_count": query.min_count,
            "min_size": min_size,
            "max_size": max_size,
            "kind": kind,
            "top": top,
            "algorithm": query.algorithm,
        },
    )
    return itemsets if top is None else itemsets.sort()


def _rows_of(found: Any, threads: int) -> ResultRows | RecordedItemsets:
    if isinstance(found, Findings) and best_first.suits(found):
        return RecordedItemsets(found, threads)
    return ResultRows.of_itemsets(found.expand(threads))
