"""Follow rules over time, or across stores."""

from typing import Any

import numpy as np
import polars as pl

from basketry.analysis.adjusting import aligned
from basketry.analysis.controls import held_fixed
from basketry.analysis.evidence import ratio
from basketry.analysis.periods import group_numbers, grouping_column
from basketry.analysis.strata import Strata, with_markers
from basketry.core.baskets import Baskets
from basketry.core.list_columns import beside, values_at
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.errors import BasketryError
from basketry.reading.reader import as_baskets

_MOST_ROWS = 5_000_000


def trend(rules: Any, baskets: Any, *, by: str = "month") -> pl.DataFrame:
    """A row for each rule in each period, or for each value of a basket column.

    Args:
        rules: `Rules`, or a list of pairs such as [("Gin", "Tonic water")]. Each side of a pair is
            an item or a list of items.
        baskets: `Baskets`, or anything that `basketry.read` takes.
        by: "day", "week", "month", "quarter", "year" or "weekday"; or a column, such as "store_id".
    """
    baskets = as_baskets(baskets)
    column = grouping_column(baskets, by, "by")
    if isinstance(rules, Rules):
        baskets, left, right = aligned(rules, baskets)
    else:
        left, right = _sides_of_pairs(rules, baskets)
    groups = group_numbers(column)
    _, examples, sizes = np.unique(groups, return_index=True, return_counts=True)
    if len(left) * len(sizes) > _MOST_ROWS:
        raise BasketryError(
            f"{len(left):,} rules in {len(sizes):,} groups would make over {_MOST_ROWS:,} rows. "
            "Give fewer rules, or a `by=` with fewer values."
        )
    values = values_at(column, examples)
    in_order = values.alias("").arg_sort(nulls_last=True).to_numpy().astype(np.int64)
    rule, group = np.repeat(np.arange(len(left)), len(sizes)), np.tile(in_order, len(left))

    marked, sizing = with_markers(baskets, groups)
    strata = Strata(marked, sizing, group_numbers(*held_fixed(baskets, [by])[0]))
    left, right = left.take(rule), right.take(rule)
    evidence = strata.assess(
        left, right, Sets.singletons(len(baskets.vocabulary) + group), levels=1
    )
    figures = {
        "baskets": sizes[group],
        "antecedent_count": evidence.antecedent_count.astype(np.int64),
        "count": evidence.count.astype(np.int64),
        "support": evidence.count / sizes[group],
        "confidence": evidence.confidence,
        **dict(
            zip(("confidence_low", "confidence_high"), evidence.confidence_interval, strict=True)
        ),
        "expected_confidence": ratio(evidence.expected, evidence.antecedent_count),
        "adjusted_lift": evidence.adjusted_lift,
        **dict(zip(("adjusted_lift_low", "adjusted_lift_high"), evidence.interval, strict=True)),
    }
    sides = [baskets.vocabulary.decode(side) for side in (left, right)]
    own = [sides[0].alias("antecedent"), sides[1].alias("consequent")]
    own += [pl.Series(name, each, nan_to_null=True) for name, each in figures.items()]
    where, *own = beside([values_at(values, group)], own)
    return pl.DataFrame([*own[:2], where, *own[2:]])


def _sides_of_pairs(pairs: Any, baskets: Baskets) -> tuple[Sets, Sets]:
    is_pairs = isinstance(pairs, list) and all(
        isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs
    )
    if not is_pairs:
        raise BasketryError(
            "Give rules, as mine_rules() or discover() make them, or a list of pairs such as "
            f"[('Gin', 'Tonic water')]; got {type(pairs).__name__}."
        )
    left, right = (
        [np.flatnonzero(baskets.vocabulary.marks(pair[place], side)).tolist() for pair in pairs]
        for place, side in enumerate(Rules.set_columns)
    )
    if any(
        not one or not other or {*one} & {*other} for one, other in zip(left, right, strict=True)
    ):
        raise BasketryError("A rule needs an item on each side, and no item on both.")
    return Sets.from_lists(left), Sets.from_lists(right)
