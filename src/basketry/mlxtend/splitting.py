"""List the rules that could pass a filter, as positions among itemsets."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.sets import Sets
from basketry.core.thresholds import DEFAULT_MAX_RESULTS, thread_count
from basketry.errors import TooManyResultsError
from basketry.kernels.rules.splitting import RuleGoal, Splits, find_rules
from basketry.kernels.support.arrays import CountedSets, Floats, Int64s, Rows
from basketry.kernels.support.frozensets import make_frozensets
from basketry.mlxtend.errors import NotFoundError
from basketry.mlxtend.table import ItemsetTable
from basketry.runtime.threads import LimitExceededError

MOST_CANDIDATES = 5 * DEFAULT_MAX_RESULTS
_FEW_SPLITS = 20_000  # up to here, measuring them all is quicker than preparing to prune
_BOUND_STEPS = 2**28


class PossibleRules(NamedTuple):
    """For each rule, the positions in a table of its two sides, and the amount of the whole."""

    antecedents: Int64s
    consequents: Int64s
    both: Floats


def split_closed(table: ItemsetTable, least_confidence: float, least_lift: float) -> PossibleRules:
    """At least the rules that reach both bounds. `both` is in the units of `table.as_counts`."""
    amounts, total = table.as_counts
    refuse = partial(_refuse_absent, table)
    many = _split_count(table.sets) > _FEW_SPLITS
    bounded = least_confidence > 0 or least_lift > 0
    if many and bounded and total > 1 and _can_prune(table):
        counted = CountedSets(table.sets.rows, amounts.astype(np.int64))
        bounds = _just_below(least_confidence), _just_below(least_lift)
        found = _split(table, counted, refuse, total=int(total), bounds=bounds)
        sides = map(table.positions_of, (found.antecedents, found.consequents))
        return PossibleRules(next(sides), next(sides), found.counts.astype(float))
    found = _split(table, table.numbered, refuse)
    return PossibleRules(found.antecedent_counts, found.consequent_counts, amounts[found.counts])


def split_open(table: ItemsetTable, wholes: Int64s) -> tuple[ItemsetTable, Int64s, Int64s, Int64s]:
    """Every rule of the itemsets at `wholes`, whether or not the table has its sides.

    Gives the table with the absent sides added, at a support of NaN, and the positions in that of
    each rule's whole, antecedent and consequent.
    """
    itemsets = table.sets.take(wholes)
    if _split_count(itemsets) > MOST_CANDIDATES:
        raise _too_many()
    added: list[Sets] = []

    def position(sides: Rows) -> Int64s:
        positions = table.positions_of(sides)
        absent = np.flatnonzero(positions < 0)
        positions[absent] = len(table.sets) + sum(map(len, added)) + np.arange(len(absent))
        added.append(Sets(*sides).take(absent))
        return positions

    found = _split(table, CountedSets(itemsets.rows, wholes), position)
    new = Sets.concatenate(added)
    frozensets = make_frozensets(new.rows, np.arange(len(new)), table.labels)
    extended = ItemsetTable(
        np.concatenate([table.frozensets, frozensets]),
        Sets.concatenate([table.sets, new]),
        table.labels,
        np.concatenate([table.supports, np.full(len(new), np.nan)]),
    )
    return extended, found.counts, found.antecedent_counts, found.consequent_counts


def _can_prune(table: ItemsetTable) -> bool:
    """Whether the supports behave as counts do: above zero, and never higher in a superset."""
    found = _split(table, table.numbered, partial(_refuse_absent, table), max_consequent=1)
    supports = table.supports
    in_range = 0 < supports.min() <= supports.max() <= 1
    return bool(in_range and (supports[found.counts] <= supports[found.antecedent_counts]).all())


def _just_below(bound: float) -> tuple[int, int]:
    """A fraction that leaves the last word to the measure itself, which is rounded."""
    steps = int(min(max(bound, 0), 2**32) * _BOUND_STEPS)
    return Fraction(max(steps - 1, 0), _BOUND_STEPS).as_integer_ratio()


def _split(
    table: ItemsetTable,
    itemsets: CountedSets,
    absent: Callable[[Rows], Int64s],
    *,
    total: int = 1,
    bounds: tuple[tuple[int, int], tuple[int, int]] = ((0, 1), (0, 1)),
    max_consequent: int = 2**31,
) -> Splits:
    """Without `bounds` the counts are only passed through, so they may be positions."""
    anywhere = np.ones(len(table.labels), bool)
    goal = RuleGoal(total, *bounds, max_consequent, anywhere, anywhere)
    try:
        return find_rules(itemsets, goal, absent, (MOST_CANDIDATES,) * 2, thread_count(None))
    except LimitExceededError:
        raise _too_many() from None


def _split_count(itemsets: Sets) -> float:
    return float((np.exp2(np.minimum(itemsets.sizes, 64)) - 2).sum())


def _too_many() -> TooManyResultsError:
    return TooManyResultsError(
        f"These itemsets give more than {MOST_CANDIDATES:,} rules to measure. Raise "
        "`min_threshold=`, or mine them with a higher `min_support=` or with `max_len=`."
    )


def _refuse_absent(table: ItemsetTable, sides: Rows) -> Int64s:
    items = [table.labels[code] for code in Sets(*sides)[0][::-1]]
    raise NotFoundError(
        f"A rule needs the support of {items}, which is not among these itemsets. Make the rules "
        "from all the frequent itemsets and filter them afterwards, or give `support_only=True`."
    )
