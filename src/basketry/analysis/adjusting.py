"""Give any rules their adjusted measures, and keep those that are significant."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry.analysis import corrections
from basketry.analysis.controls import CUSTOMER, Controls, own_lift, p_together
from basketry.analysis.evidence import Evidence
from basketry.analysis.money import Takings
from basketry.analysis.ranges import Ranges
from basketry.core.baskets import Baskets
from basketry.core.follow_rules import FollowRules, not_of_baskets
from basketry.core.matching import joint_items
from basketry.core.measures import Counts
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.thresholds import Threshold, whole_number
from basketry.errors import BasketryError, require_choice
from basketry.kernels.support.arrays import Floats
from basketry.kernels.support.gathering import tally
from basketry.output.display import counted
from basketry.reading.reader import as_baskets


def adjust(rules: Rules, baskets: Any, *, tests: int | None = None, within: Any = None) -> Rules:
    """`rules` with the measures that `discover` gives, from the baskets that they were counted in.

    `p_value` is corrected for every rule that mining could have turned up. For rules that were
    chosen without looking at these baskets, give `tests=len(rules)`; for no correction, `tests=1`.
    `within` is as in `discover`.
    """
    adjusted, _, controls = _adjusted(
        rules, as_baskets(baskets), tests, within, corrections.bonferroni
    )
    earlier = re.sub(r" ?Allowed for .*?\.(?= |$)", "", rules.note)
    return replace(adjusted, note=f"{earlier} {controls.note}".strip())


def significant(
    rules: Rules,
    baskets: Any,
    *,
    method: str = "holm",
    alpha: Threshold = corrections.DEFAULT_ALPHA,
    tests: int | None = None,
    within: Any = None,
) -> Rules:
    """Those of `rules` that chance and the controls do not explain, with the adjusted measures.

    With `method="holm"`, `alpha` is the chance of any false rule. With "bh" (Benjamini-Hochberg)
    it is the expected share of false rules. `tests` and `within` are as in `adjust`.
    """
    require_choice("method", method, corrections.METHODS)
    level, baskets = corrections.error_rate(alpha), as_baskets(baskets)
    if tests is not None:
        whole_number(tests, "tests", least=len(require_rules(rules)))
    adjusted, evidence, controls = _adjusted(
        rules, baskets, tests, within, corrections.METHODS[method]
    )
    real = (adjusted["p_value"].to_numpy() <= level) & evidence.matters(len(baskets))
    note = f"Significant: {real.sum():,} of {counted(len(rules), 'rule')}. {controls.note}"
    return replace(
        adjusted.take(np.flatnonzero(real)),
        note=note if len(rules) else rules.note,
        options={**adjusted.options, "significant": f"by {method}, at an error rate of {level:g}"},
    )


def _adjusted(
    rules: Rules,
    baskets: Baskets,
    tests: int | None,
    within: Any,
    correct: Callable[[Floats, Floats], Floats],
) -> tuple[Rules, Evidence, Controls]:
    baskets, antecedents, consequents = aligned(rules, baskets)
    controls, sides = Controls(baskets, within), (antecedents, consequents)
    evidence = controls.strata.assess(*sides)
    if rules.basket_count != len(baskets) or (rules.counts["count"] != evidence.count).any():
        raise BasketryError(
            "These are not the baskets that the rules were counted in. Give those; "
            "or to judge the rules on new baskets, give rules.recount(baskets)."
        )
    if tests is None:
        least_count = rules.counts["count"].min(initial=corrections.LEAST_COUNT)
        space = corrections.SearchSpace(baskets, least_count=max(least_count, 1))
        sizes = space.tests(*sides, evidence.antecedent_count)
    else:
        sizes = np.full(len(rules), float(whole_number(tests, "tests", least=min(len(rules), 1))))
    looks = controls.second_looks(sides)
    p_values = correct(p_together(evidence, looks), sizes)
    columns = measures(sides, evidence, looks, p_values, controls, Ranges(baskets.vocabulary))
    options = {**rules.options, **controls.options, "tests": tests}
    return replace(rules.with_columns(**columns), options=options), evidence, controls


def require_rules(rules: Any) -> Rules:
    if not isinstance(rules, Rules):
        raise BasketryError(
            f"Give rules, as mine_rules() or discover() make them; got {type(rules).__name__}."
        )
    return rules


def aligned(rules: Rules, baskets: Baskets) -> tuple[Baskets, Sets, Sets]:
    """The baskets, the antecedents and the consequents, in the same codes."""
    if isinstance(rules, FollowRules):
        raise not_of_baskets("This call")
    if require_rules(rules).vocabulary is baskets.vocabulary:
        return baskets, rules.antecedents, rules.consequents
    ours, theirs = joint_items(baskets.vocabulary, rules.vocabulary)
    if (details := baskets.vocabulary.details) is not None:  # the categories go with their items
        rows = pl.repeat(None, len(ours.vocabulary), dtype=pl.Int64, eager=True)
        details = details[rows.scatter(ours.codes, np.arange(len(details)))]
        ours = ours._replace(vocabulary=replace(ours.vocabulary, details=details))
    left, right = (Sets(side.offsets, theirs.codes[side.codes]) for side in rules.sets.values())
    return baskets.recoded(ours), left, right


def measures(
    sides: tuple[Sets, Sets],
    evidence: Evidence,
    looks: dict[str, Evidence],
    p_values: Floats,
    controls: Controls,
    ranges: Ranges,
) -> dict[str, Any]:
    """The adjusted measures, as columns. A narrow view keeps the first, so rankings lead."""
    baskets, worth = controls.baskets, {}
    if "amount" in baskets.lines:
        sold = tally(sides[1].codes, len(baskets.vocabulary)) > 0
        worth = Takings(controls.strata, sold).columns(sides, evidence)
    columns: dict[str, Any] = {"adjusted_lift": evidence.adjusted_lift, "excess": evidence.excess}
    columns |= {name: worth[name] for name in ("money", "margin") if name in worth}
    columns["missed"] = (evidence.antecedent_count - evidence.count).astype(np.int64)
    columns |= {"same_range": ranges.within_one(*sides), "p_value": p_values}
    if CUSTOMER in looks:
        columns["customer_lift"] = pl.Series(own_lift(looks[CUSTOMER]), nan_to_null=True)
    low, high = evidence.interval
    return columns | {"adjusted_lift_low": low, "adjusted_lift_high": high} | worth


def ranked_rules(
    sides: tuple[Sets, Sets], evidence: Evidence, baskets: Baskets, **fields: Any
) -> Rules:
    """Rules in their own order, with the counts of their `evidence`."""
    both, antecedent, consequent = (field.astype(np.int64) for field in evidence[:3])
    counts = Counts(both, antecedent, consequent, len(baskets))
    return Rules.build(
        *sides,
        counts,
        baskets.vocabulary,
        ordered=True,
        ranked=True,
        source=baskets.source,
        **fields,
    )
