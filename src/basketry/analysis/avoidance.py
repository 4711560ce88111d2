"""Find items that avoid each other, which are likely substitutes."""

from typing import Any

import numpy as np

from basketry.analysis import corrections
from basketry.analysis.adjusting import measured_rules
from basketry.analysis.discovery import DEFAULT_TOP, allowed_sides, shortfall_note
from basketry.analysis.evidence import LEAST_EFFECT, Evidence
from basketry.analysis.search import matrix_rows
from basketry.analysis.strata import Strata
from basketry.core.baskets import Baskets
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.thresholds import Threshold, whole_number
from basketry.kernels.support.arrays import Bools, Int64s, offsets_of
from basketry.reading.reader import read


def substitutes(
    baskets: Any,
    *,
    top: int = DEFAULT_TOP,
    antecedent: Any = None,
    consequent: Any = None,
    alpha: Threshold = corrections.DEFAULT_ALPHA,
) -> Rules:
    """The `top` pairs of items that share fewer baskets than chance would give.

    The columns and options are those of `discover`. Here `excess` is negative, and the pair with
    the greatest shortfall comes first.
    """
    top, level = whole_number(top, "top"), corrections.error_rate(alpha)
    baskets = read(baskets)
    allowed, named = allowed_sides(baskets, antecedent, consequent)
    strata = Strata(baskets)
    pairs = _testable_pairs(baskets, allowed)
    tests = np.array(len(pairs), np.float64)
    # Where baskets have a fixed size, any item crowds out every other.
    room = float(np.clip(1 + strata.sizing.covariance, 0, 1))
    limit = room / LEAST_EFFECT
    # Among baskets of one size, two unrelated bundles exclude each other. So the pair must also be
    # rare with no allowance for size.
    pairs = pairs[_unadjusted(pairs, baskets).interval[1] < limit]

    evidence = strata.assess(Sets.singletons(pairs[:, 0]), Sets.singletons(pairs[:, 1]))
    tails = evidence.p_below
    if room < 1:
        from scipy.special import bdtr  # a binomial tail; the import is slow, and seldom needed

        chances = room * evidence.expected / evidence.antecedent_count
        tails = tails.clip(bdtr(evidence.count, evidence.antecedent_count.astype(int), chances))
    p_values = corrections.bonferroni(tails, tests)
    real = np.flatnonzero((p_values <= level) & (evidence.interval[1] < limit))
    best = real[np.argsort(evidence.excess[real], kind="stable")[:top]]
    return measured_rules(
        (Sets.singletons(pairs[best, 0]), Sets.singletons(pairs[best, 1])),
        evidence.take(best),
        p_values[best],
        baskets,
        options={"top": top, **named, "alpha": level},
        note=shortfall_note(len(best), top, "pair", baskets),
    )


def _testable_pairs(baskets: Baskets, allowed: tuple[Bools, Bools]) -> Int64s:
    """The allowed pairs that chance would put in enough baskets for their absence to show.

    Each is one row, with the rarer item first unless only the other way is allowed.
    """
    items = np.flatnonzero((allowed[0] | allowed[1]) & (baskets.item_counts > 0))
    items = items[np.argsort(-baskets.item_counts[items], kind="stable")]
    counts = baskets.item_counts[items]
    least = corrections.LEAST_COUNT * len(baskets) / counts
    partners = np.minimum(np.searchsorted(-counts, -least, side="right"), np.arange(len(items)))
    commoner = np.arange(partners.sum()) - np.repeat(offsets_of(partners)[:-1], partners)
    pairs = np.column_stack([np.repeat(items, partners), items[commoner]])
    turned = ~(allowed[0][pairs[:, 0]] & allowed[1][pairs[:, 1]])
    pairs[turned] = pairs[turned, ::-1]
    return pairs.compress(allowed[0][pairs[:, 0]] & allowed[1][pairs[:, 1]], axis=0)


def _unadjusted(pairs: Int64s, baskets: Baskets) -> Evidence:
    """The evidence that counts alone give, with no test."""
    both = baskets.count(matrix_rows(pairs).rows).astype(np.float64)
    left, right = baskets.item_counts[pairs].T.astype(np.float64)
    ones = np.ones(len(pairs))
    return Evidence(both, left, right, left * right / len(baskets), ones, ones)
