"""List every product's best partners."""

import logging
from typing import Any

import numpy as np
import polars as pl

from basketry.analysis import corrections
from basketry.analysis.candidates import Screener
from basketry.analysis.controls import Controls, p_together
from basketry.analysis.discovery import allowed_sides, joined
from basketry.analysis.evidence import strength
from basketry.analysis.ranges import Ranges, checked_same_range
from basketry.core.sets import Sets
from basketry.core.thresholds import whole_number
from basketry.kernels.statistics.screening import Screen
from basketry.kernels.support.arrays import Bools, Int64s
from basketry.output.display import counted
from basketry.reading.reader import as_baskets

# The screen allows for size alone. So it must offer more than are wanted, and many more where
# other controls may show its favourites to be a matter of season or taste.
_SPARE, _SPARE_WITH_CONTROLS = 2, 15
_CLEAR_ODDS_RATIO = 2


def related(
    baskets: Any, *, top: int = 5, same_range: bool | None = None, within: Any = None
) -> pl.DataFrame:
    """Each item's `top` partners: a row for each, with ids and counts.

    A partner shares at least 5 baskets with the item, and more than expected. Those that pass the
    test of `discover` are `significant`, and come first; the others could be chance. `same_range`
    and `within` are as in `discover`.
    """
    return related_with_settings(baskets, top=top, same_range=same_range, within=within)[0]


def related_with_settings(
    baskets: Any, *, top: int = 5, same_range: bool | None = None, within: Any = None
) -> tuple[pl.DataFrame, dict[str, Any]]:
    """The table of `related`, and the options that made it."""
    top, same_range = min(whole_number(top, "top"), 2**31), checked_same_range(same_range)
    baskets = as_baskets(baskets)
    allowed, vocabulary = allowed_sides(baskets), baskets.vocabulary
    controls, ranges = Controls(baskets, within), Ranges(vocabulary)
    spare = _SPARE if len(controls.allowed_for) == 1 else _SPARE_WITH_CONTROLS
    items, partners = _likeliest(controls, allowed.sides, ranges, same_range, top + spare)

    sides = Sets.singletons(items), Sets.singletons(partners)
    space = corrections.SearchSpace(baskets, allowed.sides)
    levels = corrections.DEFAULT_ALPHA / space.tests(
        *sides, baskets.item_counts[items].astype(float)
    )
    evidence = controls.strata.assess(*sides, levels=levels)
    # A category that is in most baskets anyway cannot have a high lift, but can have high odds.
    matters = evidence.matters(len(baskets)) | (
        (evidence.odds_ratio >= _CLEAR_ODDS_RATIO) & evidence.has_plain_lift(len(baskets))
    )
    significant = (evidence.p_above <= levels) & matters
    real = np.flatnonzero(significant)
    looks = controls.second_looks((sides[0].take(real), sides[1].take(real)), levels[real])
    significant[real] = p_together(evidence.take(real), looks) <= levels[real]

    above = np.flatnonzero(evidence.excess > 0)
    scores = strength(evidence.count[above], evidence.expected[above])
    order = above[np.lexsort((partners[above], -scores, ~significant[above], items[above]))]
    ranks = _places(items[order])
    rows = order[ranks < top]
    ids = vocabulary.names if vocabulary.ids is None else vocabulary.ids
    table = pl.DataFrame(
        {
            "item": vocabulary.names[items[rows]],
            "item_id": ids[items[rows]],
            "rank": ranks[ranks < top] + 1,
            "related": vocabulary.names[partners[rows]],
            "related_id": ids[partners[rows]],
            "count": evidence.count[rows].astype(np.int64),
            "confidence": evidence.confidence[rows],
            "adjusted_lift": evidence.adjusted_lift[rows],
            "same_range": ranges.alike(items[rows], partners[rows]),
            "significant": significant[rows],
        }
    )
    covered = (
        f"{np.count_nonzero(ranks == 0):,} of {counted(len(vocabulary), 'item')} have a partner. "
        f"It takes {corrections.LEAST_COUNT} shared baskets, and more than chance would give."
    )
    logging.getLogger("basketry").info(joined([covered, controls.note]))
    if allowed.note:
        logging.getLogger("basketry").warning(allowed.note)
    options = {"top": top, "same_range": same_range, "ranges_from": ranges.basis}
    return table, options | controls.options


def _likeliest(
    controls: Controls,
    allowed: tuple[Bools, Bools],
    ranges: Ranges,
    same_range: bool | None,
    most: int,
) -> tuple[Int64s, Int64s]:
    """Each item, and the `most` partners that are strongest by the screen's rough figures."""
    waves = Screener(controls.strata, allowed, triples=False).pairs(
        lambda: Screen(corrections.LEAST_COUNT, 0.0)
    )
    found = [(np.empty((0, 2), np.int64), np.empty(0))]
    for pairs, counts, baselines in waves:
        scores = strength(counts, baselines)
        if same_range is not None:
            wanted = ranges.alike(*pairs.T) == same_range
            pairs, scores = pairs.compress(wanted, axis=0), scores[wanted]
        found.append((pairs, scores))
    pairs, scores = (np.concatenate(each) for each in zip(*found, strict=True))
    # With the strongest pairs first, an item's best are the first to name it.
    named = pairs.take(np.argsort(-scores), axis=0).ravel()
    mentions = Sets.singletons(named).transposed(len(allowed[0]))
    places = np.arange(len(named)) - np.repeat(mentions.offsets[:-1], mentions.sizes)
    best = mentions.codes[places < most]
    return named[best], named[best ^ 1]


def _places(owners: Int64s) -> Int64s:
    """For ascending `owners`: how many of the same come before each."""
    return np.arange(len(owners)) - np.searchsorted(owners, owners)
