"""Hold baskets out, and hide some items of each, so that a model can be asked to find them."""

import logging
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basketry.core.baskets import Baskets
from basketry.core.sets import Sets
from basketry.errors import BasketryError
from basketry.output.display import counted

_HIDDEN_SHARE = 0.2


class TestSet(NamedTuple):
    """For each basket, the items that a model is shown and those that it should find."""

    shown: Sets
    hidden: Sets


def hide(baskets: Sets, random: np.random.Generator, times: NDArray[Any] | None = None) -> TestSet:
    """Hide a fifth of each basket, and at least one item: the latest ones, if there are `times`.

    Baskets of under two items are left out. Ties in time fall at random.
    """
    sizes, owners = baskets.sizes, baskets.owners
    shuffled = random.random(len(owners))
    order = np.lexsort((shuffled, owners) if times is None else (shuffled, times, owners))
    from_end = np.empty(len(owners), np.int64)
    from_end[order] = baskets.offsets[1:][owners] - np.arange(len(owners))
    hidden = from_end <= np.maximum(1, np.round(_HIDDEN_SHARE * sizes))[owners]
    usable = np.flatnonzero(sizes > 1)
    return TestSet(*(baskets.keep_entries(part).take(usable) for part in (~hidden, hidden)))


def at_random(baskets: Baskets, share: float, seed: int) -> tuple[Sets, TestSet]:
    """Baskets to train on, and a test set made from a random `share` of them all."""
    random = np.random.default_rng(seed)
    held_out = random.permutation(len(baskets)) < round(share * len(baskets))
    training, test = (baskets.sets.take(np.flatnonzero(part)) for part in (~held_out, held_out))
    return training, hide(test, random)


def by_time(baskets: Baskets, share: float, seed: int) -> tuple[Sets, TestSet]:
    """What happened before a cut-off, and a test set made from the baskets that began after it.

    A basket that spans the cut-off, as a viewer's history may, trains only with its earlier items.
    """
    if "time" not in baskets.lines or np.isnat(baskets.lines["time"]).all():
        raise BasketryError("A split by time needs times. Name their column with `time=`.")
    dated = ~np.isnat(baskets.lines["time"])
    if undated := int((~dated).sum()):
        logging.getLogger("basketry").warning(f"Left out {counted(undated, 'line')} with no time.")
    sets, times = baskets.sets.keep_entries(dated), baskets.lines["time"][dated]
    filled = np.flatnonzero(sets.sizes)
    starts = np.minimum.reduceat(times, sets.offsets[filled])
    cut_off = np.sort(starts)[-max(1, round(share * len(starts)))]
    training = sets.keep_entries(times < cut_off).take(filled[starts < cut_off])
    offsets, entries = sets.entries_of(filled[starts >= cut_off])
    test = Sets(offsets, sets.codes[entries])
    return training, hide(test, np.random.default_rng(seed), times[entries])
