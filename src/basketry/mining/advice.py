"""Explain a result that is too large or empty, with options that have been tried and do fit."""

import time
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import replace
from decimal import ROUND_CEILING, Context
from typing import Any

from basketry.core.thresholds import DEFAULT_MAX_RESULTS, least_count
from basketry.errors import TooManyResultsError
from basketry.mining.query import Query
from basketry.mining.top import top_itemsets
from basketry.output.display import counted, join_items
from basketry.runtime.threads import LimitExceededError

# Trials stay small and few, because the refusal has to be quick.
_TRIAL_LIMIT = 1_000_000
TRIAL_WORK = 300_000_000  # rough nanoseconds
_SECONDS_PER_SUGGESTION = 0.4

Attempt = Callable[[Any, int], Sized]


def refusal(
    cause: str, query: Query, attempt: Attempt, noun: str, limit: int
) -> TooManyResultsError:
    """The error for a `query` that gave too much. `attempt` runs a changed one under a limit."""
    algorithm = "apriori" if query.kind == "generators" else "eclat"
    query = replace(query, algorithm=algorithm, max_work=TRIAL_WORK)
    total, highest_count = len(query.baskets), int(query.baskets.item_counts.max())
    fits = supports_and_sizes_that_fit(query, attempt, noun, limit, total, highest_count)
    if query.kind == "all" and query.required is None:
        closed = [("kind='closed'", replace(query, kind="closed", consequent_only=None))]
        whose = "" if noun == "itemset" else ", when mining itemsets"
        fits += [fit + whose for fit in last_fit(closed, Query.run, "closed itemset", limit)]
    return TooManyResultsError(
        f"{cause} at a minimum of {query.min_count:,} of {counted(total, 'basket')}: every subset "
        "of the items that baskets share is frequent too. Raise `min_support=`, set `max_size=`, "
        "mine closed itemsets, or raise `max_results=`."
        + (f" These would fit: {'; '.join(fits)}." if fits else "")
    )


def supports_and_sizes_that_fit(
    query: Any, attempt: Attempt, noun: str, limit: int, total: int, highest_count: int
) -> list[str]:
    """The lowest `min_support` and the greatest `max_size` that were tried and fit."""
    sizes = range(query.min_size, query.max_size)[:8]
    shorter = [(f"max_size={n}", replace(query, max_size=n)) for n in sizes]
    rarer = _falling_supports(query, total, highest_count)
    return last_fit(rarer, attempt, noun, limit) + last_fit(shorter, attempt, noun, limit)


def last_fit(
    changes: Iterable[tuple[str, Any]], attempt: Attempt, noun: str, limit: int
) -> list[str]:
    """Try ever larger queries, each with its option's text. Says what the last that fits gives."""
    fits, deadline = [], time.monotonic() + _SECONDS_PER_SUGGESTION
    for option, changed in changes:
        try:
            if size := len(attempt(changed, min(limit, _TRIAL_LIMIT))):
                fits = [f"`{option}` gives {counted(size, noun)}"]
        except LimitExceededError:
            break
        if time.monotonic() > deadline:
            break
    return fits


def too_many(noun: str, limit: int) -> str:
    """The start of a refusal."""
    default = ", the default limit," if limit == DEFAULT_MAX_RESULTS else ""
    return f"There are more than {counted(limit, noun)}{default}"


def _falling_supports(query: Any, total: int, count: int) -> Iterator[tuple[str, Any]]:
    while count > query.min_count:
        support = Context(2, ROUND_CEILING).divide(count, total)  # two digits, to be typed
        yield (
            f"min_support={support:f}",
            replace(query, min_count=least_count(support, None, total)),
        )
        count = count * 2 // 3


def why_no_itemsets(query: Query) -> str:
    """Say how near the commonest itemset of an allowed size came to the minimum count."""
    total = len(query.baskets)
    if query.min_size > 2 or not total:
        return "" if total else "There are no baskets."
    size = query.min_size if query.baskets.item_counts.max(initial=0) >= query.min_count else 1
    sized = replace(query, min_count=1, min_size=size, max_size=size, kind="all", algorithm="eclat")
    try:
        rows, counts = top_itemsets(sized, 1, _TRIAL_LIMIT)
    except LimitExceededError:
        return ""
    subject = "item" if size == 1 else "pair of items"
    if len(counts) == 0:
        return f"No basket has any such {subject}."
    if counts[0] >= query.min_count:
        return ""
    labels = query.baskets.vocabulary.labels
    return (
        f"No {subject} is in {counted(query.min_count, 'basket')}. The best support is "
        f"{counts[0]}/{total} ({100 * counts[0] / total:.3g}%), of "
        f"{join_items(labels[code] for code in rows.codes)}. Lower `min_support=`."
    )
