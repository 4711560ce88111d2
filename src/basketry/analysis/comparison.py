"""Find the rules that differ between two sets of baskets, and say what changed."""

from typing import Any

import numpy as np
import polars as pl

from basketry.analysis import corrections
from basketry.analysis.adjusting import require_rules
from basketry.analysis.changes import CHANGES, Difference, Sides, is_association, unavailable
from basketry.analysis.controls import Controls
from basketry.analysis.discovery import allowed_sides
from basketry.analysis.ranges import Ranges
from basketry.analysis.search import RuleSearch
from basketry.analysis.shortlist import Shortlist
from basketry.core.baskets import Baskets
from basketry.core.list_columns import code_column, sets_from_column
from basketry.core.matching import joint_items, match_items
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.thresholds import Threshold
from basketry.core.vocabulary import Vocabulary
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Int32s
from basketry.reading.reader import as_baskets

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

    Each rule is tested among baskets of like size, and by customer where those are known. `change`
    says what differs: the "association" itself, which ranks first; an item's sales "volume"; or an
    item's "availability". `alpha` is the expected share of false rows. The candidates are `rules`,
    or else the leading rules of each set.
    """
    level = corrections.error_rate(alpha)
    sides = [as_baskets(first), as_baskets(second)]
    for name, side in zip(_SIDES, sides, strict=True):
        if len(side) == 0:
            raise BasketryError(f"The {name} set has no baskets, so there is nothing to compare.")
    recodings = joint_items(sides[0].vocabulary, sides[1].vocabulary)
    sides = [side.recoded(recoding) for side, recoding in zip(sides, recodings, strict=True)]
    both = Sides(*sides)
    candidates = (
        _leading_rules(both.pooled.without_context(), sides)
        if rules is None
        else _chosen(rules, both.pooled.vocabulary)
    )
    left, right = _sides_of(candidates)
    confidence, support = both.differ_in(right, given=left), both.differ_in(left.union(right))
    tests = np.tile(candidates["tests"].to_numpy(), len(_MEASURES)) * len(_MEASURES)
    tested = Difference(*map(np.concatenate, zip(confidence, support, strict=True)))
    p_values = corrections.benjamini_hochberg(tested.p_value, tests)
    rows = np.flatnonzero((p_values <= level) & tested.matters)

    # From here on, there is a row for each rule and measure that differs.
    measure, rule = np.divmod(rows, max(len(candidates), 1))
    left, right, tested = left.take(rule), right.take(rule), tested.take(rows)
    itemsets = left.union(right)
    absent, moved = _items_that_changed(both, itemsets)
    linked = (measure == 0) & (absent < 0)
    among = np.flatnonzero(linked)
    linked[among] = is_association(
        both,
        left.take(among),
        right.take(among),
        tested.take(among),
        support.take(rule[among]),
        level,
    )
    changed = pl.Series(np.where(absent >= 0, absent, moved)).set(pl.Series(linked), None)
    differences = candidates[rule].with_columns(
        change=pl.Series(np.where(linked, 0, np.where(absent >= 0, 2, 1))),
        item=both.pooled.vocabulary.names.gather(changed),
        differs_in=pl.Series(_MEASURES).gather(measure),
        first_rate=tested.first,
        second_rate=tested.second,
        higher_in=pl.Series(_SIDES).gather((tested.direction < 0).astype(np.int64)),
        p_value=p_values[rows],
        strength=-np.abs(tested.excess),
    )
    differences = differences.sort("change", "p_value", "strength", maintain_order=True)
    differences = differences.unique("place", keep="first", maintain_order=True)
    return _table(differences, sides)


def _items_that_changed(both: Sides, itemsets: Sets) -> tuple[Int32s, Int32s]:
    """Of each set's items: one that a side lacked, or -1; and the one that moved most."""
    items, places = np.unique(itemsets.codes, return_inverse=True)
    sales = both.differ_in(Sets.singletons(items))
    lacking = unavailable(both, items, sales)[places]
    movement = np.abs(np.nan_to_num(sales.log_ratio[places]))
    leaders = np.lexsort((-movement, ~lacking, itemsets.owners))[itemsets.offsets[:-1]]
    return np.where(lacking[leaders], itemsets.codes[leaders], -1), itemsets.codes[leaders]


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
    allowed, ranges = allowed_sides(baskets).sides, Ranges(baskets.vocabulary)
    shortlist = Shortlist(ranges, _MOST_CANDIDATES, varied=False, exempt=allowed[0], mixed=False)
    controls = Controls(baskets.without_context())
    left, right = RuleSearch(controls, ranges, allowed, shortlist, alpha, space).run()
    pairs = np.flatnonzero(left.sizes == 1)
    return Sets.concatenate([left, right.take(pairs)]), Sets.concatenate([right, left.take(pairs)])


def _table(differences: pl.DataFrame, sides: list[Baskets]) -> pl.DataFrame:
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
    verdicts = differences.select(
        pl.Series("change", CHANGES).gather(differences["change"]),
        *("differs_in", "first_rate", "second_rate", "higher_in", "item", "p_value"),
    )
    return pl.DataFrame([rules["antecedent"], rules["consequent"], *verdicts, *measures]).fill_nan(
        None
    )
