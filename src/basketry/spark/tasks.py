"""What the task of one group does: find its itemsets, and make their rules.

A rule needs the counts of both its sides, and a side that has none of the group's items was
counted by another group. So groups ask each other for those counts, in a single round.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from basketry.core.itemsets import Itemsets
from basketry.core.measures import Counts
from basketry.core.result_rows import ResultRows
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.thresholds import working_limit
from basketry.errors import TooManyResultsError
from basketry.kernels.itemsets import search
from basketry.kernels.itemsets.database import Source
from basketry.kernels.itemsets.depth_first import find_itemsets
from basketry.kernels.rules.splitting import RuleGoal, find_rules
from basketry.kernels.support.arrays import CountedSets, Rows
from basketry.kernels.support.gathering import take_rows
from basketry.kernels.support.set_index import build_index, find_all
from basketry.mining.advice import too_many
from basketry.output.display import counted
from basketry.runtime.threads import LimitExceededError
from basketry.spark.jobs import Batches, task_threads
from basketry.spark.parcels import Parcel, by_group, joined, receive
from basketry.spark.partitioning import Partitioning
from basketry.spark.prefixes import gather_prefixes, merged


@dataclass(frozen=True)
class GroupMiner:
    """Each public method is a task, whose input is one group's partition of parcels."""

    plan: Partitioning
    min_size: int
    max_size: int
    limit: int

    def itemsets(self, prefixes: Batches) -> Iterator[Itemsets]:
        plan = self.plan
        for _, found in self._mine(prefixes, self.limit):
            rows = ResultRows.of_itemsets(found)
            yield Itemsets(rows=rows, vocabulary=plan.vocabulary, basket_count=plan.basket_count)

    def ask(self, prefixes: Batches) -> Iterator[Parcel]:
        """The group's itemsets, to itself; and to others, the sets whose counts it will need."""
        group_of = self.plan.group_at_rank[self.plan.ranks]
        for group, own in self._mine(prefixes, working_limit(self.limit), " to make rules from"):
            yield Parcel(group, group, own)
            # Any foreign side, with one of this group's items added, is among its itemsets.
            itemsets = Sets(*own.rows)
            has_one = itemsets.count_marked(group_of == group) == 1
            itemsets = itemsets.take(np.flatnonzero(has_one & (itemsets.sizes > 2)))
            sides = itemsets.keep_entries(group_of[itemsets.codes] != group)
            rows, _ = merged(CountedSets(sides.rows, np.zeros(len(sides), np.int64)))
            owners = np.maximum.reduceat(group_of[rows.codes], rows.offsets[:-1])
            for owner, places in by_group(owners):
                yield Parcel(owner, group, CountedSets(take_rows(rows, places), 0 * places))

    def answer(self, own_then_questions: Batches) -> Iterator[Parcel]:
        """The group's itemsets again, and each question back to its sender with the counts."""
        own, index = [], None
        for group, sender, sets in receive(own_then_questions):
            if sender == group:
                own.append(sets)
                yield Parcel(group, group, sets)
                continue
            index = build_index(own) if index is None else index
            counts = find_all(index, sets.rows, task_threads())
            yield Parcel(sender, group, CountedSets(sets.rows, counts))

    def rules(
        self, goal: RuleGoal, measures: list[str], own_and_answers: Batches
    ) -> Iterator[Rules]:
        plan, threads, parcels = self.plan, task_threads(), list(receive(own_and_answers))
        if not parcels:
            return
        own = joined(sets for group, sender, sets in parcels if sender == group)
        answers = [sets for group, sender, sets in parcels if sender != group]
        items = CountedSets(Sets.singletons(np.arange(len(plan.ranked))).rows, plan.item_counts)
        count_of = partial(find_all, build_index([items, *answers]), threads=threads)
        del parcels, answers
        try:
            found = find_rules(
                own, goal, count_of, (self.limit, working_limit(self.limit)), threads
            )
        except LimitExceededError:
            raise self._refusal(too_many("rule", self.limit)) from None
        sides = Sets(*found.antecedents), Sets(*found.consequents)
        rules = Rules.build(*sides, Counts(*found[2:], plan.basket_count), plan.vocabulary)
        yield rules.with_measures(*measures) if measures else rules

    def _mine(
        self, prefixes: Batches, limit: int, purpose: str = ""
    ) -> Iterator[tuple[int, CountedSets]]:
        """The group and its itemsets, or nothing if there is no frequent item."""
        plan, threads, received = self.plan, task_threads(), gather_prefixes(receive(prefixes))
        if received is None:
            return
        group, ((offsets, ranks), weights) = received
        start, stop = plan.starts[group : group + 2].tolist()
        source = Source(Rows(offsets, plan.ranked[ranks]), plan.item_counts, weights)
        del received, ranks
        unrestricted = np.zeros(len(plan.ranked), np.bool_)
        goal = search.Goal(
            search.ALL, plan.min_count, self.min_size, self.max_size, 0, unrestricted
        )
        items = plan.ranked[:stop].astype(np.int64)
        try:
            found = find_itemsets(source, items, goal, limit, threads, start)
        except LimitExceededError:
            raise self._refusal(too_many("itemset", limit) + purpose) from None
        yield group, found.expand(threads)

    def _refusal(self, cause: str) -> TooManyResultsError:
        return TooManyResultsError(
            f"{cause} in one Spark task, at a minimum of {self.plan.min_count:,} of "
            f"{counted(self.plan.basket_count, 'basket')}. Raise `min_support=`, set `max_size=`, "
            "or raise `max_results=`."
        )
