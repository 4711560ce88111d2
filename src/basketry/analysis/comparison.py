"""Find the rules that differ between two sets of baskets."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry.analysis import corrections
from basketry.analysis.adjusting import require_rules
from basketry.analysis.search import RuleSearch
from basketry.analysis.sizes import measure_sizes
from basketry.analysis.strata import Strata
from basketry.core.basket_columns import BasketColumns
from basketry.core.baskets import Baskets
from basketry.core.list_columns import code_column, sets_from_column
from basketry.core.matching import joint_items, match_items
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.thresholds import Threshold
from basketry.core.vocabulary import Vocabulary
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Floats
from basketry.reading.reader import read

_SIDES = ("first", "second")
_MEASURES = ("confidence", "support")
_MOST_CANDIDATES = 1000  # from each search
_CANDIDATE_LEVEL = 1e-4
_POOLED_SHARE = 0.9  # of the error rate


def compare(
    first: Any,
    second: Any,
    *,
    rules: Rules | None = None,
    alpha: Threshold = corrections.DEFAULT_ALPHA,
) -> pl.DataFrame:
    """The rules whose confidence or support differs between two segments or periods.

    Each rule is counted on both sides and tested among baskets of like size. `alpha` is the
    expected share of false rows. The candidates are `rules`, or else the leading rules of each set.
    """
    level = corrections.error_rate(alpha)
    sides = [read(first), read(second)]
    for name, side in zip(_SIDES, sides, strict=True):
        if len(side) == 0:
            raise BasketryError(f"The {name} set has no baskets, so there is nothing to compare.")
    recodings = joint_items(sides[0].vocabulary, sides[1].vocabulary)
    sides = [side.recoded(recoding) for side, recoding in zip(sides, recodings, strict=True)]
    pooled = _pooled(*sides)
    candidates = (
        _leading_rules(pooled, sides) if rules is None else _chosen(rules, pooled.vocabulary)
    )

    antecedents, consequents = _sides_of(candidates)
    question = len(sides[0]), antecedents, consequents
    p_values, first_is_higher = _test(pooled.without_context(), *question)
    tests = np.tile(candidates["tests"].to_numpy(), len(_MEASURES)) * len(_MEASURES)
    p_values = corrections.benjamini_hochberg(p_values, tests)
    if pooled.customers is not None:  # a difference must be more than a few customers' habit
        p_values = np.maximum(p_values, _test(pooled, *question)[0])
    differences = (
        pl.concat(candidates.with_columns(differs_in=pl.lit(measure)) for measure in _MEASURES)
        .with_columns(
            higher_in=pl.Series(_SIDES).gather(1 - first_is_higher),
            p_value=p_values,
        )
        .filter(pl.col("p_value") <= level)
        .sort("differs_in", "p_value", maintain_order=True)
        .unique("place", keep="first", maintain_order=True)
    )
    return _table(differences, sides)


def _pooled(first: Baskets, second: Baskets) -> Baskets:
    """The first baskets and then the second. A customer of both counts as two."""
    pooled = Baskets(Sets.concatenate([first.sets, second.sets]), first.vocabulary)
    if first.customers is None and second.customers is None:
        return pooled
    one, other = (
        np.full(len(side), -1, np.int32) if side.customers is None else side.customers
        for side in (first, second)
    )
    numbers = pl.Series(np.append(one, np.where(other < 0, -1, other + one.max() + 1)))
    return replace(pooled, context=BasketColumns(customer=numbers.replace(-1, None)))


def _candidates(antecedents: Sets, consequents: Sets, **columns: Any) -> pl.DataFrame:
    sides = {"antecedent": code_column(antecedents), "consequent": code_column(consequents)}
    return pl.DataFrame(sides).with_columns(**columns)


def _sides_of(candidates: pl.DataFrame) -> tuple[Sets, Sets]:
    return sets_from_column(candidates["antecedent"]), sets_from_column(candidates["consequent"])


def _chosen(rules: Rules, vocabulary: Vocabulary) -> pl.DataFrame:
    codes = match_items(require_rules(rules).vocabulary, vocabulary).codes
    # A rule with an item that neither set has cannot differ between them.
    known = np.flatnonzero(sum(side.count_marked(codes < 0) for side in rules.sets.values()) == 0)
    left, right = (
        Sets(side.offsets, codes[side.codes]).take(known) for side in rules.sets.values()
    )
    return _candidates(left, right, tests=float(len(known)), place=pl.int_range(pl.len()))


def _leading_rules(pooled: Baskets, sides: list[Baskets]) -> pl.DataFrame:
    """Candidates, each with the number of `tests` to correct for and the `place` that it takes.

    The pooled baskets do not know the sides, so choosing from them biases no test. A rule that only
    one side offers may owe that to luck, and is corrected for the whole search that found it.
    """
    left, right = _leaders(pooled, _CANDIDATE_LEVEL, None)
    found = [(left, right, np.full(len(left), len(left) / _POOLED_SHARE))]
    for side in sides:
        space = corrections.SearchSpace(side)
        left, right = _leaders(side, corrections.DEFAULT_ALPHA, space)
        tests = space.tests(left, right, side.count(left.rows).astype(np.float64))
        found.append((left, right, tests * len(sides) / (1 - _POOLED_SHARE)))
    candidates = pl.concat(
        _candidates(left, right, tests=tests, place=code_column(left.union(right)))
        for left, right, tests in found
    )
    return candidates.unique(["antecedent", "consequent"], keep="first", maintain_order=True)


def _leaders(
    baskets: Baskets, alpha: float, space: corrections.SearchSpace | None
) -> tuple[Sets, Sets]:
    """The sides of the rules with the greatest excess, with each pair in both directions."""
    every_item = np.ones(len(baskets.vocabulary), np.bool_)
    allowed, worth = (every_item, every_item), every_item.astype(np.float64)
    left, right = RuleSearch(Strata(baskets), allowed, _MOST_CANDIDATES, alpha, worth, space).run()
    pairs = np.flatnonzero(left.sizes == 1)
    return Sets.concatenate([left, right.take(pairs)]), Sets.concatenate([right, left.take(pairs)])


def _test(
    pooled: Baskets, first_count: int, antecedents: Sets, consequents: Sets
) -> tuple[Floats, Any]:
    """Two-sided p-values for each rule's confidence and then its support, and if the first leads.

    Each basket gets an extra item that names its side, so "the rule differs" becomes "among the
    baskets with its antecedent, that item goes with its consequent".
    """
    items = len(pooled.vocabulary)
    names = items + (np.arange(len(pooled)) >= first_count)
    sets = Sets(
        pooled.sets.offsets + np.arange(len(pooled) + 1),
        np.insert(pooled.sets.codes, pooled.sets.offsets[1:], names),
    )
    marked = Baskets(sets, Vocabulary.numbered(items + 2), context=pooled.context)
    # The sides are compared at equal whole sizes, so no consequent moves a basket's stratum.
    strata = Strata(marked, measure_sizes(pooled)._replace(uncounted=np.ones(items + 2, np.bool_)))
    nothing = Sets(np.zeros(len(antecedents) + 1), [])
    given = Sets.concatenate([antecedents, nothing])
    outcomes = Sets.concatenate([consequents, antecedents.union(consequents)])
    first, second = (
        strata.assess(Sets.singletons(np.full(len(given), name)), outcomes, given)
        for name in (items, items + 1)
    )
    # The two differ only in whose customers' habits they allow for.
    return np.minimum(2 * np.maximum(first.tail, second.tail), 1), first.excess > 0


def _table(differences: pl.DataFrame, sides: list[Baskets]) -> pl.DataFrame:
    differences = differences.sort("p_value", maintain_order=True)
    left, right = _sides_of(differences)
    counted = {
        name: Rules.counted_in(side, left, right, ordered=True)
        for name, side in zip(_SIDES, sides, strict=True)
    }
    rules = counted["first"]
    measures = [
        each[measure].alias(f"{name}_{measure}")
        for measure in ("count", "support", "confidence", "lift")
        for name, each in counted.items()
    ]
    verdicts = differences.select("differs_in", "higher_in", "p_value")
    return pl.DataFrame([rules["antecedent"], rules["consequent"], *verdicts, *measures]).fill_nan(
        None
    )
