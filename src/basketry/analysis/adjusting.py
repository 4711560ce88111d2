"""Give any rules their size-adjusted measures, and keep those that are significant."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from basketry.analysis import corrections
from basketry.analysis.evidence import Evidence
from basketry.analysis.strata import Strata
from basketry.core.baskets import Baskets
from basketry.core.matching import joint_items
from basketry.core.measures import Counts
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.thresholds import Threshold, whole_number
from basketry.errors import BasketryError, require_choice
from basketry.kernels.support.arrays import Floats
from basketry.output.display import counted
from basketry.reading.reader import read


def adjust(rules: Rules, baskets: Any, *, tests: int | None = None) -> Rules:
    """`rules` with the measures that `discover` gives, from the baskets that they were counted in.

    `p_value` is corrected for every rule that mining could have turned up. For rules that were
    chosen without looking at these baskets, give `tests=len(rules)`; for no correction, `tests=1`.
    """
    return _adjusted(rules, read(baskets), tests, corrections.bonferroni)[0]


def significant(
    rules: Rules,
    baskets: Any,
    *,
    method: str = "holm",
    alpha: Threshold = corrections.DEFAULT_ALPHA,
    tests: int | None = None,
) -> Rules:
    """Those of `rules` that basket size and chance do not explain, with the adjusted measures.

    With `method="holm"`, `alpha` is the chance of any false rule. With "bh" (Benjamini-Hochberg)
    it is the expected share of false rules. `tests` is as in `adjust`.
    """
    require_choice("method", method, corrections.METHODS)
    level, baskets = corrections.error_rate(alpha), read(baskets)
    if tests is not None:
        whole_number(tests, "tests", least=len(require_rules(rules)))
    adjusted, evidence = _adjusted(rules, baskets, tests, corrections.METHODS[method])
    real = (adjusted["p_value"].to_numpy() <= level) & evidence.matters(len(baskets))
    note = f"Significant: {real.sum():,} of {counted(len(rules), 'rule')}."
    return replace(adjusted.take(np.flatnonzero(real)), note=note if len(rules) else rules.note)


def _adjusted(
    rules: Rules, baskets: Baskets, tests: int | None, correct: Callable[[Floats, Floats], Floats]
) -> tuple[Rules, Evidence]:
    baskets, antecedents, consequents = aligned(rules, baskets)
    evidence = Strata(baskets).assess(antecedents, consequents)
    if rules.basket_count != len(baskets) or (rules.counts["count"] != evidence.count).any():
        raise BasketryError(
            "These are not the baskets that the rules were counted in. Give those; "
            "or to judge the rules on new baskets, give rules.recount(baskets)."
        )
    if tests is None:
        least_count = rules.counts["count"].min(initial=corrections.LEAST_COUNT)
        space = corrections.SearchSpace(baskets, least_count=max(least_count, 1))
        sizes = space.tests(antecedents, consequents, evidence.antecedent_count)
    else:
        sizes = np.full(len(rules), float(whole_number(tests, "tests", least=min(len(rules), 1))))
    p_values = correct(evidence.p_above, sizes)
    return rules.with_columns(**measures(evidence, p_values, consequents, baskets)), evidence


def require_rules(rules: Any) -> Rules:
    if not isinstance(rules, Rules):
        raise BasketryError(
            f"Give rules, as mine_rules() or discover() make them; got {type(rules).__name__}."
        )
    return rules


def aligned(rules: Rules, baskets: Baskets) -> tuple[Baskets, Sets, Sets]:
    """The baskets, the antecedents and the consequents, in the same codes."""
    if require_rules(rules).vocabulary is baskets.vocabulary:
        return baskets, rules.antecedents, rules.consequents
    ours, theirs = joint_items(baskets.vocabulary, rules.vocabulary)
    left, right = (Sets(side.offsets, theirs.codes[side.codes]) for side in rules.sets.values())
    return baskets.recoded(ours), left, right


def revenue_per_basket(consequents: Sets, baskets: Baskets) -> Floats:
    """What a basket with each consequent spends on it, on average. NaN where no price is known."""
    amounts = baskets.lines["amount"]
    priced = np.isfinite(amounts)
    codes, items = baskets.sets.codes[priced], len(baskets.vocabulary)
    with np.errstate(invalid="ignore"):
        by_item = np.bincount(codes, amounts[priced], items) / np.bincount(codes, None, items)
    totals = np.bincount(consequents.owners, by_item[consequents.codes], len(consequents))
    return totals.astype(np.float64)


def measures(
    evidence: Evidence, p_values: Floats, consequents: Sets, baskets: Baskets
) -> dict[str, Floats]:
    """The adjusted measures, as columns. A narrow view keeps the first, so rankings lead."""
    columns = {"adjusted_lift": evidence.adjusted_lift, "excess": evidence.excess}
    if "amount" in baskets.lines:
        columns["money"] = evidence.excess * revenue_per_basket(consequents, baskets)
    low, high = evidence.interval
    return columns | {"p_value": p_values, "adjusted_lift_low": low, "adjusted_lift_high": high}


def measured_rules(
    sides: tuple[Sets, Sets], evidence: Evidence, p_values: Floats, baskets: Baskets, **fields: Any
) -> Rules:
    """Ranked rules with their counts and adjusted measures."""
    both, antecedent, consequent = (field.astype(np.int64) for field in evidence[:3])
    counts = Counts(both, antecedent, consequent, len(baskets))
    rules = Rules.build(*sides, counts, baskets.vocabulary, ordered=True, ranked=True, **fields)
    return rules.with_columns(**measures(evidence, p_values, sides[1], baskets))
