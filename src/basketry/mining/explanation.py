"""Show Apriori's working, from the levels that a real run recorded."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import polars as pl

from basketry.core.baskets import Baskets
from basketry.core.column_specs import SPECS
from basketry.core.rule_options import RuleOptions
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.thresholds import (
    DEFAULT_MAX_RESULTS,
    DEFAULT_MIN_CONFIDENCE,
    Threshold,
    least_confidence,
    least_count,
    size_limit,
)
from basketry.kernels.itemsets.levelwise import AprioriOptions, Level, find_levels
from basketry.kernels.support.arrays import CountedSets, Int64s
from basketry.mining import advice
from basketry.mining.query import Levels, Query, source_of
from basketry.output.display import Page, View, counted, join_items
from basketry.reading.reader import as_baskets
from basketry.runtime.threads import LimitExceededError, default_threads

#: With more candidates and rules than this, only totals are given.
MOST_STEPS = 1000
_Candidate = tuple[tuple[int, ...], int | None, str, tuple[int, ...] | None]


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """Apriori's working. It prints as tables; `candidates` and `rules` are None on large input."""

    #: Per level: the candidates, and how many of them were pruned, counted and frequent.
    totals: pl.DataFrame
    #: Each candidate's level, items, count, outcome and, if pruned, the subset that pruned it.
    candidates: pl.DataFrame | None
    #: Each split of a frequent itemset, its arithmetic and its outcome.
    rules: pl.DataFrame | None
    page: Page

    def to_polars(self) -> pl.DataFrame:
        """Every candidate and then every rule; or on large input, the totals."""
        if self.candidates is None or self.rules is None:
            return self.totals
        return pl.concat([self.candidates, self.rules], how="diagonal")

    def __repr__(self) -> str:
        return self.page.to_text()

    def _repr_html_(self) -> str:
        return self.page.to_html()


def explain(
    baskets: Any,
    *,
    min_support: Threshold | None = None,
    min_count: int | None = None,
    min_confidence: Threshold = DEFAULT_MIN_CONFIDENCE,
) -> Explanation:
    """Run Apriori and show each level's candidates, pruning and counts, and then each rule.

    >>> explain([[1, 2], [1, 2], [1, 3]], min_count=2).totals["frequent"].to_list()
    [2, 1]
    """
    baskets = as_baskets(baskets)
    least, total = least_count(min_support, min_count, len(baskets)), len(baskets)
    options = RuleOptions.check(baskets.vocabulary, total, locals())
    source, threads, any_size = source_of(baskets), default_threads(), size_limit(None, "max_size")
    items = source.frequent_items(least)
    run = AprioriOptions(least, any_size, DEFAULT_MAX_RESULTS, threads, most_recorded=MOST_STEPS)
    try:
        recorded = list(find_levels(source, items, run))
        levels = [level for level, _ in recorded]
        itemsets = Levels(levels, items).expand(threads)
        accepted = options.make_rules(itemsets, baskets, DEFAULT_MAX_RESULTS, threads)
    except LimitExceededError:
        query = Query(baskets, least, 1, any_size, "all", "apriori", threads)
        cause = advice.too_many("itemsets or rule", DEFAULT_MAX_RESULTS)
        raise advice.refusal(cause, query, Query.run, "itemset", DEFAULT_MAX_RESULTS) from None

    splits = sum(len(level.counts) * (2 ** level.table.shape[1] - 2) for level in levels)
    title = f"Apriori on {counted(total, 'basket')}: a frequent set is in at least {least:,}"
    verdict = (
        f"Rules: {len(accepted):,} of {splits:,} reach a confidence of "
        f"{float(least_confidence(min_confidence)):g}"
    )
    totals = _totals_of_run(levels, len(baskets.vocabulary))
    if totals["candidates"].sum() + splits > MOST_STEPS:
        note = f"{verdict}. With over {MOST_STEPS:,} steps, only the totals are shown."
        return Explanation(totals, None, None, Page([View(title, totals, note=note, specs=SPECS)]))

    candidates = _candidate_table(list(_candidates(baskets, recorded, items, least)), baskets)
    totals, rules = _totals_of_table(candidates), _rule_table(itemsets, baskets, accepted)
    views = [
        View(title, totals, specs=SPECS),
        *_level_views(candidates),
        View(verdict, rules, specs=SPECS),
    ]
    return Explanation(totals, candidates, rules, Page(views))


def _totals_of_run(levels: list[Level], item_count: int) -> pl.DataFrame:
    rows = [(1, item_count, 0, item_count, len(levels[0].counts))] + [
        (size, level.joined, level.joined - level.counted, level.counted, len(level.counts))
        for size, level in enumerate(levels[1:], start=2)
    ]
    return pl.DataFrame(
        rows, ["level", "candidates", "pruned", "counted", "frequent"], orient="row"
    )


def _totals_of_table(candidates: pl.DataFrame) -> pl.DataFrame:
    outcome = pl.col("outcome")
    totals = candidates.group_by("level", maintain_order=True).agg(
        candidates=pl.len(),
        pruned=(outcome == "pruned").sum(),
        counted=(outcome != "pruned").sum(),
        frequent=(outcome == "frequent").sum(),
    )
    return totals.cast(pl.Int64)


def _candidates(
    baskets: Baskets, recorded: list[tuple[Level, Level | None]], items: Int64s, least: int
) -> Iterator[_Candidate]:
    """Each set that two frequent sets of the level before would make, and what became of it.

    That is more than the run joins, which is only sets with the same prefix. The others all have
    an infrequent subset, and a learner wants to know which.
    """
    counts: dict[tuple[int, ...], int]
    counts = {(code,): count for code, count in enumerate(baskets.item_counts.tolist())}
    level = sorted(counts)
    for _, counted_level in recorded[1:]:
        assert counted_level is not None  # every level of a small run is recorded
        sets = map(tuple, map(sorted, items[counted_level.table].tolist()))
        counts.update(zip(sets, counted_level.counts.tolist(), strict=True))
    while level:
        size = len(level[0])
        for candidate in level:
            subsets = combinations(candidate, size - 1) if size > 1 else ()
            if rare := next((each for each in subsets if counts.get(each, 0) < least), None):
                yield candidate, None, "pruned", rare
            else:
                count = counts[candidate]
                yield candidate, count, "frequent" if count >= least else "dropped", None
        frequent = [each for each in level if counts.get(each, 0) >= least]
        unions = {tuple(sorted({*first, *second})) for first, second in combinations(frequent, 2)}
        level = sorted(union for union in unions if len(union) == size + 1)


def _candidate_table(candidates: list[_Candidate], baskets: Baskets) -> pl.DataFrame:
    sets, counts, outcomes, subsets = zip(*candidates, strict=True) if candidates else [()] * 4
    decode = baskets.vocabulary.decode
    return pl.DataFrame(
        {
            "level": pl.Series([len(each) for each in sets], dtype=pl.Int64),
            "items": decode(Sets.from_lists(sets)),
            "count": pl.Series(counts, dtype=pl.Int64),
            "outcome": pl.Series(outcomes, dtype=pl.String),
            "pruned_by": decode(Sets.from_lists([subset or () for subset in subsets])),
        }
    )


def _level_views(candidates: pl.DataFrame) -> Iterator[View]:
    for (size,), level in candidates.group_by("level", maintain_order=True):
        reasons = [
            f"{{{join_items(subset)}}} is not frequent" if subset else ""
            for subset in level["pruned_by"].to_list()
        ]
        table = level.select("items", "count", "outcome")
        yield View(
            f"Level {size}",
            table.with_columns(because=pl.Series(reasons)) if any(reasons) else table,
            specs=SPECS,
        )


def _rule_table(itemsets: CountedSets, baskets: Baskets, accepted: Rules) -> pl.DataFrame:
    """Every split of the itemsets, in label order, marked by whether the real run accepted it."""
    every = RuleOptions.check(baskets.vocabulary, len(baskets), {"min_confidence": 0})
    rules = every.make_rules(itemsets, baskets, MOST_STEPS, threads=1)
    wholes = rules.antecedents.union(rules.consequents).to_lists()
    sides = [_sides(each) for each in (rules, accepted)]
    order = sorted(
        range(len(rules)), key=lambda row: (len(wholes[row]), wholes[row], sides[0][row])
    )
    passed, total = set(sides[1]), len(baskets)
    counts = zip(*rules.contingency[:3], rules["confidence"], rules["lift"], strict=True)
    arithmetic = [
        (
            f"{both}/{left} = {confidence:.3g}",
            f"({both}/{left}) / ({right}/{total}) = {lift:.3g}",
            "accepted" if split in passed else "rejected",
        )
        for split, (both, left, right, confidence, lift) in zip(sides[0], counts, strict=True)
    ]
    schema = dict.fromkeys(["confidence", "lift", "outcome"], pl.String)
    table = rules.to_polars().select("antecedent", "consequent", "count")
    return table.hstack(pl.DataFrame(arithmetic, schema, orient="row"))[order]


def _sides(rules: Rules) -> list[tuple[tuple[int, ...], ...]]:
    pairs = zip(rules.antecedents.to_lists(), rules.consequents.to_lists(), strict=True)
    return [(tuple(left), tuple(right)) for left, right in pairs]
