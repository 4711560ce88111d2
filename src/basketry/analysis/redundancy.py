"""Drop the rules that add nothing to a simpler one."""

from typing import Any

import numpy as np

from basketry.analysis.adjusting import aligned, require_rules
from basketry.analysis.controls import Controls
from basketry.analysis.corrections import DEFAULT_ALPHA, error_rate
from basketry.analysis.improvement import improves
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.thresholds import Threshold
from basketry.kernels.rules.redundancy import mark_redundant
from basketry.kernels.support.arrays import Bools, CountedSets, Int64s, Rows, Words
from basketry.kernels.support.set_index import ABSENT, build_index, find_all
from basketry.reading.reader import as_baskets
from basketry.runtime.threads import parallel_map, spans

_RULES_PER_TASK = 1 << 12


def non_redundant(
    rules: Rules, baskets: Any = None, *, alpha: Threshold = DEFAULT_ALPHA, within: Any = None
) -> Rules:
    """`rules` without those that a simpler rule for the same consequent does as well as.

    A rule goes if another of `rules` has part of its antecedent and at least its confidence. With
    `baskets`, each antecedent item must also pass the test of improvement that `discover` applies.
    """
    level = error_rate(alpha)
    rules = require_rules(rules).take(np.flatnonzero(~_redundant(rules)))
    if baskets is None:
        return rules
    baskets, antecedents, consequents = aligned(rules, as_baskets(baskets))
    kept = improves(Controls(baskets, within).strata, antecedents, consequents, level)
    return rules.take(np.flatnonzero(kept))


def _redundant(rules: Rules) -> Bools:
    confidences = rules["confidence"].fill_nan(0).to_numpy()
    grades = np.unique(confidences, return_inverse=True)[1].astype(np.int64) + 1
    # With codes of their own, consequents can share one set with antecedents and stay distinct.
    left = rules.antecedents
    right = Sets(rules.consequents.offsets, rules.consequents.codes + len(rules.vocabulary))
    slots = _graded_with_leading_parts(left, right, grades)
    redundant = np.zeros(len(rules), np.bool_)

    def mark_span(span: tuple[int, int]) -> None:
        start, stop = span
        sides = [Rows(side.offsets[start : stop + 1], side.codes) for side in (left, right)]
        mark_redundant(slots, sides[0], sides[1], grades[start:stop], redundant[start:stop])

    parallel_map(mark_span, spans(len(rules), _RULES_PER_TASK), activity="Comparing rules")
    return redundant


def _graded_with_leading_parts(left: Sets, right: Sets, grades: Int64s) -> Words:
    """An index of the rules' grades, with 0 for each leading part of a rule that is no rule."""
    parts = [CountedSets(left.union(right).rows, grades)]
    known = build_index(parts)
    while len(longer := np.flatnonzero(left.sizes > 1)):
        left, right = left.take(longer), right.take(longer)
        leading = np.ones(len(left.codes), np.bool_)
        leading[left.offsets[1:] - 1] = False
        left = left.keep_entries(leading)
        shorter = left.union(right)
        absent = np.flatnonzero(find_all(known, shorter.rows) == ABSENT)
        parts.append(CountedSets(shorter.take(absent).rows, np.zeros(len(absent), np.int64)))
        left, right = left.take(absent), right.take(absent)
    return build_index(parts)
