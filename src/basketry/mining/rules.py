"""Mine association rules."""

from dataclasses import replace
from typing import Any

import numpy as np

from basketry.core.rule_options import RuleOptions
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.thresholds import (
    DEFAULT_MAX_RESULTS,
    DEFAULT_MIN_CONFIDENCE,
    Threshold,
    least_count,
    result_limit,
    size_limit,
    thread_count,
    working_limit,
)
from basketry.kernels.rules.splitting import RuleGoal
from basketry.mining import advice
from basketry.mining.query import Query, choose_algorithm
from basketry.reading.reader import as_baskets
from basketry.runtime.threads import LimitExceededError


def mine_rules(
    baskets: Any,
    *,
    min_support: Threshold | None = None,
    min_count: int | None = None,
    min_confidence: Threshold = DEFAULT_MIN_CONFIDENCE,
    min_lift: Threshold | None = None,
    max_size: int | None = None,
    max_consequent: int | None = None,
    antecedent: Any = None,
    consequent: Any = None,
    algorithm: str = "auto",
    threads: int | None = None,
    max_results: int | None = DEFAULT_MAX_RESULTS,
) -> Rules:
    """The rules "baskets with the antecedent also have the consequent" that pass every threshold.

    Args:
        baskets: `Baskets`, or anything that `basketry.read` takes.
        min_support: The least share of baskets that hold the whole rule, such as 0.02 or "2%".
        min_count: The least number of such baskets, instead of `min_support`.
        min_confidence: The least share of the antecedent's baskets that have the consequent.
        min_lift: The least ratio of that share to the consequent's share of all baskets.
        max_size: The most items in a rule, both sides together.
        max_consequent: The most items in a consequent.
        antecedent: The items allowed on the left; by default any.
        consequent: The items allowed on the right; by default any.
        algorithm: "auto" or "eclat" (depth-first), or "apriori" (level-wise).
        threads: How many to use; by default BASKETRY_THREADS, or one for each core.
        max_results: A larger result is refused with `TooManyResultsError`.

    >>> rules = mine_rules([["tea", "jam"], ["tea"], ["milk"]], min_count=1, consequent="jam")
    >>> [(rule.antecedent, rule.confidence, rule.lift) for rule in rules]
    [(['tea'], 0.5, 1.5)]
    """
    baskets = as_baskets(baskets)
    least, limit = least_count(min_support, min_count, len(baskets)), result_limit(max_results)
    options = RuleOptions.check(baskets.vocabulary, len(baskets), locals())
    largest = size_limit(max_size, "max_size", least=2)
    algorithm = choose_algorithm(algorithm, "all")
    query = Query(baskets, least, 1, largest, "all", algorithm, thread_count(threads))
    query = _narrowed(query, options.goal)

    def attempt(changed: Query, most: int) -> Rules:
        itemsets = changed.run(2 * most + 100_000).expand(changed.threads)
        return options.make_rules(itemsets, baskets, most, changed.threads)

    cause = advice.too_many("itemset", working_limit(limit)) + " to make rules from"
    try:
        found = query.run(working_limit(limit))
        cause = advice.too_many("rule", limit)
        rules = options.make_rules(found.expand(query.threads), baskets, limit, query.threads)
    except LimitExceededError:
        raise advice.refusal(cause, query, attempt, "rule", limit) from None
    given = {"min_support": min_support, "min_count": least, **options.given}
    note = "" if len(rules) else _why_no_rules(replace(query, min_count=least))
    given |= {"max_size": max_size, "algorithm": algorithm}
    return replace(rules, options=given, source=baskets.source, note=note)


def _narrowed(query: Query, goal: RuleGoal) -> Query:
    """Leave out of the search what no rule with the allowed sides could come from."""
    left, right, baskets = goal.on_left, goal.on_right, query.baskets
    if left.all() and right.all():
        return query
    # No antecedent is rarer than all the allowed items together.
    rarest = int(baskets.count(Sets.from_lists([np.flatnonzero(left).tolist()]).rows)[0])
    numerator, denominator = goal.min_confidence
    return replace(
        query,
        min_count=max(query.min_count, -(-rarest * numerator // denominator)),
        max_size=min(query.max_size, max(1, int(left.sum()) + goal.max_consequent)),
        allowed=left | right,
        required=min(left, right, key=lambda side: int(baskets.item_counts[side].sum())),
        consequent_only=~left if goal.max_consequent < (right & ~left).sum() else None,
        max_consequent=goal.max_consequent,
    )


def _why_no_rules(query: Query) -> str:
    return advice.why_no_itemsets(replace(query, min_size=2)) or (
        "Some itemsets are frequent enough, but none of their rules passes. "
        "Lower `min_confidence=` or `min_lift=`."
    )
