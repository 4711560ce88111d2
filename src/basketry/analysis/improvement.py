"""Test whether a longer rule improves on its simpler forms."""

from functools import partial

import numpy as np

from basketry.analysis.evidence import LEAST_EFFECT, Evidence
from basketry.analysis.sizes import COARSE
from basketry.analysis.strata import Strata
from basketry.core.sets import Sets
from basketry.kernels.support.arrays import Bools, Floats


def improves(strata: Strata, antecedents: Sets, consequents: Sets, alpha: float) -> Bools:
    """Whether each antecedent item adds significantly to the rule without it."""
    passes = np.ones(len(antecedents), np.bool_)
    sizes = antecedents.sizes
    for place in range(sizes.max(initial=0)):
        if len(rules := np.flatnonzero(passes & (sizes > max(place, 1)))) == 0:
            break
        chosen = antecedents.take(rules)
        is_added = np.zeros(len(chosen.codes), np.bool_)
        is_added[chosen.offsets[:-1] + place] = True
        simpler, added = chosen.keep_entries(~is_added), chosen.keep_entries(is_added)
        passes[rules] = _adds(strata, simpler, added, consequents.take(rules), alpha)
    return passes


def _adds(strata: Strata, simpler: Sets, added: Sets, consequents: Sets, alpha: float) -> Bools:
    """Whether, among the baskets with `simpler`, the `added` item goes with the consequent."""
    assess = partial(strata.assess, levels=[alpha, alpha / max(len(strata.holders), 1)])
    adds = _is_gain(assess(added, consequents, simpler, COARSE), strata, alpha)
    # Strata cost power where the baskets with and without the added item differ in size. If those
    # sizes work against the longer rule, the plain test is fair, and gives it a second chance.
    if len(rules := np.flatnonzero(~adds)) == 0:
        return adds
    simpler, added, consequents = (sets.take(rules) for sets in (simpler, added, consequents))
    second = np.flatnonzero(_is_gain(assess(added, consequents, simpler, None), strata, alpha))
    simpler, added, consequents = (sets.take(second) for sets in (simpler, added, consequents))
    short, long = (assess(left, consequents) for left in (simpler, simpler.union(added)))
    fair = long.expected / long.antecedent_count <= short.expected / short.antecedent_count
    adds[rules[second]] = fair
    return adds


def _is_gain(gain: Evidence, strata: Strata, alpha: float) -> Bools:
    # The correction is for the rivals of the added item: the simpler rule's baskets have room for
    # only so many items that are as frequent. The factor lets all frequencies share one error rate.
    mean_size = len(strata.holders.codes) / len(strata.baskets)
    room = mean_size * gain.consequent_count / np.maximum(gain.count, 1)
    rivals: Floats = np.clip(4 * room, 1, len(strata.holders))
    return (gain.p_above * rivals <= alpha) & (gain.adjusted_lift >= LEAST_EFFECT)
