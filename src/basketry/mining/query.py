"""One search for itemsets, by either algorithm."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from basketry.core.baskets import Baskets
from basketry.core.thresholds import working_limit
from basketry.errors import TooManyResultsError, require_choice
from basketry.kernels.itemsets import search
from basketry.kernels.itemsets.database import Source
from basketry.kernels.itemsets.depth_first import find_itemsets
from basketry.kernels.itemsets.findings import Findings
from basketry.kernels.itemsets.levelwise import AprioriOptions, Level, find_levels
from basketry.kernels.support.arrays import Bools, CountedSets, Int64s, join_rows
from basketry.kernels.support.sorting import sort_rows
from basketry.kernels.support.tasks import WorkLimit, WorkLimitError
from basketry.runtime import progress
from basketry.runtime.threads import LimitExceededError

Found = TypeVar("Found")

KINDS = ("all", "closed", "maximal", "generators")
ALGORITHMS = ("auto", "apriori", "eclat")
_ONLY_ALGORITHM = {"closed": "eclat", "maximal": "eclat", "generators": "apriori"}
_SEARCH_KINDS = {"all": search.ALL, "closed": search.CLOSED, "maximal": search.MAXIMAL}
# Under `min_size` a search can go on for ever and find nothing, so its work is limited too, in
# rough nanoseconds for each set that it may hold, each line of the baskets, and each set found.
_WORK_PER_SET, _WORK_PER_LINE, _WORK_PER_FIND = 200, 2_000, 50_000
_LONG_ITEMSET = 32  # a search for shorter ones is likelier to end, and so may take longer


def choose_algorithm(algorithm: str, kind: str) -> str:
    """The algorithm to run. Each condensed kind has one that finds it directly."""
    require_choice("algorithm", algorithm, ALGORITHMS)
    require_choice("kind", kind, KINDS)
    chosen = _ONLY_ALGORITHM.get(kind, "eclat" if algorithm == "auto" else algorithm)
    if algorithm not in ("auto", chosen):
        logging.getLogger("basketry").warning(
            f"`kind={kind!r}` is always mined by `algorithm={chosen!r}`, which finds it directly."
        )
    return chosen


@dataclass(frozen=True)
class Levels:
    """Apriori's itemsets. As with `Findings`, they are listed only on request."""

    levels: list[Level]
    items: Int64s

    def __len__(self) -> int:
        return sum(len(level.counts) for level in self.levels)

    def expand(self, threads: int | None) -> CountedSets:
        rows = join_rows([level.rows for level in self.levels])
        sort_rows(rows, self.items.astype(np.int32), threads)
        counts = np.concatenate([np.empty(0, np.int64), *(level.counts for level in self.levels)])
        return CountedSets(rows, counts)


@dataclass(frozen=True)
class Query:
    """Checked options. The marks are by item code, and None leaves every item free."""

    baskets: Baskets
    min_count: int
    min_size: int
    max_size: int
    kind: str
    algorithm: str
    threads: int
    #: Itemsets have only these items.
    allowed: Bools | None = None
    #: Itemsets have at least one of these items.
    required: Bools | None = None
    #: Itemsets with more than `max_consequent` of these items are not needed.
    consequent_only: Bools | None = None
    max_consequent: int = 0
    #: The most work for a trial, in rough nanoseconds.
    max_work: int | None = None

    def run(self, limit: int, enough: int | None = None) -> Findings | Levels:
        """Raises `LimitExceededError` as soon as there are more than `limit` itemsets.

        `enough` lowers that limit, but not the one on the sets that are met on the way.
        """
        progress.report("Mining")
        mine = self._level_wise if self.algorithm == "apriori" else self._depth_first
        return mine(min(limit, enough or limit), limit if self.max_work else working_limit(limit))

    def _items(self, source: Source) -> Int64s:
        items = source.frequent_items(self.min_count)
        return items if self.allowed is None else items[self.allowed[items]]

    def _depth_first(self, limit: int, on_the_way: int) -> Findings:
        source = source_of(self.baskets)
        items, first_root = self._items(source), 0
        if self.required is not None:  # the search starts from an itemset's last column
            others = items[~self.required[items]]
            items, first_root = np.concatenate([others, items[self.required[items]]]), len(others)
        if (consequent_only := self.consequent_only) is None:
            consequent_only = np.zeros(len(source.item_counts), bool)
        sizes = self.min_size, self.max_size
        goal = search.Goal(
            _SEARCH_KINDS[self.kind], self.min_count, *sizes, self.max_consequent, consequent_only
        )
        run = partial(find_itemsets, source, items, goal, limit, self.threads, first_root)
        if self.max_work or self.min_size == 1:
            return run(WorkLimit(self.max_work) if self.max_work else None)
        return bounded_search(run, self, "itemset", on_the_way, len(source.rows.codes))

    def _level_wise(self, limit: int, on_the_way: int) -> Levels:
        baskets = self.baskets
        if self.required is not None:  # no other basket holds a wanted itemset
            holding = np.flatnonzero(baskets.sets.count_marked(self.required))
            baskets = baskets.without_context().take(holding)
        source = source_of(baskets)
        items, generators = self._items(source), self.kind == "generators"
        if generators:  # a generator is rarer than the empty set, which is in every basket
            items = items[source.item_counts[items] < len(baskets)]
        keeps_all = self.min_size == 1 and self.required is None
        most = limit if keeps_all else on_the_way
        options = AprioriOptions(
            self.min_count, self.max_size, most, self.threads, generators, max_work=self.max_work
        )
        levels = [level for level, _ in find_levels(source, items, options)][self.min_size - 1 :]
        if self.required is not None:
            wanted = self.required[items]
            levels = [level.keep(wanted[level.table].max(axis=1)) for level in levels]
        found = Levels(levels, items)
        if len(found) > limit:
            raise LimitExceededError
        return found


def bounded_search(
    run: Callable[[WorkLimit], Found], query: Any, noun: str, on_the_way: int, line_count: int
) -> Found:
    """Run the search of a `query` that has a `min_size`, and refuse it if it finds next to none."""
    work = _WORK_PER_SET * on_the_way + _WORK_PER_LINE * line_count
    work *= max(1, (_LONG_ITEMSET // query.min_size) ** 2)
    try:
        return run(WorkLimit(work, _WORK_PER_FIND))
    except WorkLimitError:
        raise TooManyResultsError(
            f"At a minimum count of {query.min_count:,}, there are too many smaller {noun}s to "
            f"search for those of {query.min_size:,} items or more. Give a higher `min_count=`, "
            "lower `min_size=`, or raise `max_results=` to search for longer."
        ) from None


def source_of(baskets: Baskets) -> Source:
    return Source(baskets.sets.rows, baskets.item_counts)
