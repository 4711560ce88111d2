"""Mine sequential patterns."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import Any

from basketry.core.result_rows import ResultRows
from basketry.core.sequences import Sequences
from basketry.core.steps import Steps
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
from basketry.core.windows import Window
from basketry.errors import BasketryError, TooManyResultsError
from basketry.kernels.sequences.database import Reach, Source, source_of
from basketry.kernels.sequences.patterns import Patterns, find_patterns
from basketry.kernels.support.arrays import CountedSets
from basketry.kernels.support.tasks import WorkLimit
from basketry.mining import advice
from basketry.mining.query import bounded_search
from basketry.mining.top import far_more_than, most_frequent
from basketry.output.display import counted
from basketry.reading.histories import read_histories
from basketry.runtime import progress
from basketry.runtime.threads import LimitExceededError

#: Under a gap, few patterns can be thousands of items long each. So their items are limited too.
_ITEMS_PER_RESULT = 25


def mine_sequences(
    baskets: Any,
    *,
    min_support: Threshold | None = None,
    min_count: int | None = None,
    min_size: int = 1,
    max_size: int | None = None,
    min_steps: int = 1,
    max_gap: int | str | timedelta | None = None,
    within: int | str | timedelta | None = None,
    top: int | None = None,
    threads: int | None = None,
    max_results: int | None = DEFAULT_MAX_RESULTS,
) -> Sequences:
    """The sequences of steps that enough customers took in order, with any others between them.

    Args:
        baskets: `Baskets` with customers and times, or anything that `basketry.read` makes them
            from; a list of baskets for each customer; or an SPMF file.
        min_support: The least share of customers, such as 0.02 or "2%". Thresholds are inclusive.
        min_count: The least number of customers, instead of `min_support`.
        min_size: The fewest items in a sequence, over all its steps.
        max_size: The most items in a sequence.
        min_steps: The fewest steps. With 2, items that are only bought together make no sequence.
        max_gap: The most from one step of a sequence to the next: a duration such as "7d", or a
            number of the customer's steps, where 1 is the very next.
        within: The most from a sequence's first step to its last, in the same units.
        top: Keep only this many, the most frequent. No threshold is needed then.
        threads: How many to use; by default BASKETRY_THREADS, or one for each core.
        max_results: A larger result is refused with `TooManyResultsError`.

    >>> histories = [[["tea"], ["jam", "scones"]], [["tea"], ["milk"], ["jam"]]]
    >>> [(each.steps, each.count) for each in mine_sequences(histories, min_count=2, min_size=2)]
    [([['tea'], ['jam']], 2)]
    """
    threshold = partial(least_customers, min_support, min_count, top)
    threshold(1)  # before a large file is read
    fewest_steps, limit = whole_number(min_steps, "min_steps"), result_limit(max_results)
    smallest = max(whole_number(min_size, "min_size"), fewest_steps)
    largest = size_limit(max_size, "max_size", least=smallest)
    asked = {"max_gap": max_gap, "within": within}
    windows = {name: None if v is None else Window.of(v, name) for name, v in asked.items()}
    histories = read_histories(baskets, "A search for sequences")
    gap, window = (histories.reach(each, name) for name, each in windows.items())
    source = source_of(histories.offsets, histories.steps.rows, len(histories.vocabulary))
    sizes = smallest, largest, fewest_steps
    query = _Query(source, threshold(len(histories)), *sizes, (gap, window), thread_count(threads))
    try:
        if top is None:
            found = query.run(limit).expand(query.threads)
        else:
            found = query.commonest(whole_number(top, "top"), working_limit(limit))
            if len(found.counts) > limit:
                raise LimitExceededError
    except LimitExceededError:
        raise _refusal(query, limit) from None
    sequences = Sequences(
        rows=ResultRows({"steps": Steps(*found.rows)}, {"count": found.counts}),
        vocabulary=histories.vocabulary,
        basket_count=len(histories),
        source=histories.source,
        note="" if len(found.counts) else _why_none(query),
        options={
            "min_support": min_support,
            "min_count": query.min_count,
            "min_size": min_size,
            "max_size": max_size,
            "min_steps": min_steps,
            **{name: each and each.as_option for name, each in windows.items()},
            "top": top,
        },
    )
    return sequences if top is None else sequences.sort()


def least_customers(
    min_support: Threshold | None, min_count: int | None, top: int | None, total: int
) -> int:
    """The number of customers that a sequence must have."""
    if min_support is not None or min_count is not None:
        return least_count(min_support, min_count, total, "customers")
    if top is None:
        raise BasketryError(
            "Give `min_support=` (a share of the customers), `min_count=` (a number of customers) "
            "or `top=`. To need none, use `basketry follows` or basketry.follows()."
        )
    return 1


@dataclass(frozen=True)
class _Query:
    source: Source
    min_count: int
    min_size: int
    max_size: int
    min_steps: int
    #: The gap and the window.
    reaches: tuple[Reach, Reach]
    threads: int
    #: The most work for a trial, in rough nanoseconds.
    max_work: int | None = None

    @property
    def customer_count(self) -> int:
        return len(self.source.offsets) - 1

    @property
    def highest_count(self) -> int:
        return int(self.source.history_counts.max(initial=0))

    def commonest(self, top: int, limit: int) -> CountedSets:
        # A sequence is beaten by a part of it of each size, so none in the `top` is any longer.
        capped = replace(self, max_size=min(self.max_size, self.min_size + top - 1))
        steps = min(max(2, self.min_size // 2), 16)
        with_ties = partial(_Query._all_or_first, top=top, limit=limit)
        return most_frequent(capped, top, limit, self.highest_count, steps, with_ties)

    def _all_or_first(self, top: int, limit: int) -> Patterns:
        """Billions may tie in both count and size. Then the first found are as good as any."""
        try:
            return self.run(limit, far_more_than(top))
        except LimitExceededError:
            sizes = self.min_size, self.max_size, self.min_steps
            return find_patterns(
                self.source, self.min_count, sizes, self.reaches, top, 1, stops_early=True
            )

    def run(self, limit: int, enough: int | None = None) -> Patterns:
        """Raises `LimitExceededError` as soon as there are more than `limit`, or `enough`."""
        progress.report("Mining")
        sizes, most = (self.min_size, self.max_size, self.min_steps), min(limit, enough or limit)
        search = partial(
            find_patterns, self.source, self.min_count, sizes, self.reaches, most, self.threads
        )
        if self.max_work or self.min_size == 1:
            found = search(WorkLimit(self.max_work) if self.max_work else None)
        else:
            lines = len(self.source.steps.codes)
            found = bounded_search(search, self, "sequence", working_limit(limit), lines)
        if found.item_count > _ITEMS_PER_RESULT * working_limit(limit):
            raise TooManyResultsError(
                f"At a minimum count of {self.min_count:,}, the {len(found):,} sequences have "
                f"{found.item_count:,} items in all. Raise `min_count=`, set `max_size=`, or give "
                "`max_results=` a higher limit."
            )
        return found


def _refusal(query: _Query, limit: int) -> TooManyResultsError:
    total, trial = query.customer_count, replace(query, max_work=advice.TRIAL_WORK)
    fits = advice.supports_and_sizes_that_fit(
        trial, _Query.run, "sequence", limit, total, query.highest_count
    )
    return TooManyResultsError(
        f"{advice.too_many('sequence', limit)} at a minimum of {query.min_count:,} of "
        f"{counted(total, 'customer')}. Raise `min_support=`; set `max_size=`, `max_gap=`, "
        "`within=` or `top=`; or raise `max_results=`."
        + (f" These would fit: {'; '.join(fits)}." if fits else "")
    )


def _why_none(query: _Query) -> str:
    total, highest = query.customer_count, query.highest_count
    if highest == 0:
        return "There are no items."
    if highest >= query.min_count:
        by_steps = query.min_steps == query.min_size
        noun, option = ("step", "min_steps") if by_steps else ("item", "min_size")
        none = f"No sequence of {counted(query.min_size, noun)} or more"
        if query.min_count == 1:
            return f"{none} fits the options. Lower `{option}=`."
        return (
            f"{none} has {counted(query.min_count, 'customer')}. For the commonest, give `top=10` "
            "and no threshold."
        )
    return (
        f"No item has {counted(query.min_count, 'customer')}. The best support is "
        f"{highest}/{total} ({100 * highest / total:.3g}%). Lower `min_support=`."
    )
