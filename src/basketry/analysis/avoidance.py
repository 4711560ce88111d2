"""Find items that avoid each other, which are likely substitutes."""

from typing import Any

import numpy as np

from basketry.analysis import corrections
from basketry.analysis.adjusting import measures, ranked_rules
from basketry.analysis.controls import Controls, p_after_looks
from basketry.analysis.discovery import DEFAULT_TOP, allowed_sides, joined, shortfall_note
from basketry.analysis.evidence import LEAST_EFFECT, Evidence, strength
from basketry.analysis.periods import sale_windows
from basketry.analysis.ranges import Ranges, checked_same_range
from basketry.analysis.search import matrix_rows
from basketry.analysis.strata import Strata
from basketry.core.baskets import Baskets
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.thresholds import Threshold, whole_number
from basketry.kernels.support.arrays import Bools, Int64s, offsets_of
from basketry.reading.reader import as_baskets

# The second looks' share of the error rate. They are corrected for the pairs that got so far.
_SHARE_FOR_LOOKS = 0.1


def substitutes(
    baskets: Any,
    *,
    top: int = DEFAULT_TOP,
    antecedent: Any = None,
    consequent: Any = None,
    within: Any = None,
    same_range: bool | None = None,
    alpha: Threshold = corrections.DEFAULT_ALPHA,
) -> Rules:
    """The `top` pairs of items that are on sale together, yet share fewer baskets than expected.

    The columns and options are those of `discover`. Here `excess` is negative, and the pair that
    most clearly avoids each other comes first.
    """
    top, level = whole_number(top, "top"), corrections.error_rate(alpha)
    same_range, baskets = checked_same_range(same_range), as_baskets(baskets)
    allowed = allowed_sides(baskets, antecedent, consequent)
    controls, ranges = Controls(baskets, within), Ranges(baskets.vocabulary)
    pairs = _testable_pairs(baskets, allowed.sides)
    if same_range is not None:
        pairs = pairs[ranges.alike(*pairs.T) == same_range]
    tests = np.array(len(pairs), np.float64)
    # Where baskets have a fixed size, any item crowds out every other.
    room = float(np.clip(1 + controls.strata.sizing.covariance, 0, 1))
    limit = room / LEAST_EFFECT
    # Among baskets of one size, two unrelated bundles exclude each other. So the pair must also be
    # rare with no allowance for size.
    plain = _while_both_on_sale(pairs, baskets)
    pairs = pairs[(plain.expected >= corrections.LEAST_COUNT) & (plain.interval[1] < limit)]

    evidence = controls.strata.assess(*_sides(pairs))
    tails = evidence.p_below
    if room < 1:
        from scipy.special import bdtr  # a binomial tail; the import is slow, and seldom needed

        chances = room * evidence.expected / evidence.antecedent_count
        tails = tails.clip(bdtr(evidence.count, evidence.antecedent_count.astype(int), chances))
    p_values = corrections.bonferroni(tails, tests)
    real = np.flatnonzero((p_values <= level) & (evidence.interval[1] < limit))
    real = real[_among_several_items(pairs[real], baskets).interval[1] < limit]
    looks = controls.second_looks(_sides(pairs[real]))
    on_second_look = p_after_looks(evidence.take(real), looks, -1) * len(real) / _SHARE_FOR_LOOKS
    p_values = np.maximum(p_values[real], on_second_look)
    held = np.flatnonzero(p_values <= level)
    held = held[
        np.argsort(-strength(evidence.count, evidence.expected)[real[held]], kind="stable")[:top]
    ]

    sides, evidence = _sides(pairs[real[held]]), evidence.take(real[held])
    looks = {name: look.take(held) for name, look in looks.items()}
    options = {"substitutes": True, "top": top, **allowed.options, "alpha": level}
    options |= {**controls.options, "same_range": same_range}
    note = joined([shortfall_note(len(held), top, "pair", baskets), controls.note, allowed.note])
    found = ranked_rules(sides, evidence, baskets, options=options, note=note)
    return found.with_columns(**measures(sides, evidence, looks, p_values[held], controls, ranges))


def _sides(pairs: Int64s) -> tuple[Sets, Sets]:
    return Sets.singletons(pairs[:, 0]), Sets.singletons(pairs[:, 1])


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


def _among_several_items(pairs: Int64s, baskets: Baskets) -> Evidence:
    """An item that is bought on a trip of its own seems to avoid all others, but not here."""
    several = baskets.without_context().take(np.flatnonzero(baskets.sets.sizes > 1))
    return Strata(several if len(several) else baskets).assess(*_sides(pairs))


def _while_both_on_sale(pairs: Int64s, baskets: Baskets) -> Evidence:
    """The evidence that counts alone give, in the time from the later launch to the earlier end."""
    starts, ends = sale_windows(baskets)
    rates = baskets.item_counts / (ends - starts).clip(1)
    shared = (ends[pairs].min(axis=1) - starts[pairs].max(axis=1)).clip(0)
    both = baskets.count(matrix_rows(pairs).rows).astype(np.float64)
    left, right = np.maximum(rates[pairs].T * shared, both)
    return Evidence.of_counts(both, left, right, shared.clip(1))
