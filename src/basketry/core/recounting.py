"""Count existing sets of items in baskets, which may come from other data."""

from typing import Any

import numpy as np

from basketry.core.baskets import Baskets
from basketry.core.sets import Sets
from basketry.core.upward import read
from basketry.core.vocabulary import Vocabulary
from basketry.kernels.itemsets.counting import count_sets
from basketry.kernels.support.arrays import Int64s, Rows


def count_in(baskets: Baskets, sets: Rows, threads: int | None = None) -> Int64s:
    """How many baskets hold each of `sets`, whose codes are of the baskets' vocabulary."""
    return count_sets(baskets.sets.rows, len(baskets.vocabulary), sets, threads)


def translate(source: Any, vocabulary: Vocabulary) -> Baskets:
    """The baskets of `source` in the codes of `vocabulary`, without the items that it lacks."""
    baskets: Baskets = read(source)
    if baskets.vocabulary is vocabulary:
        return baskets
    theirs = vocabulary.codes_in(baskets.vocabulary)
    ours = np.full(len(baskets.vocabulary), -1, np.int32)
    ours[theirs[theirs >= 0]] = np.flatnonzero(theirs >= 0)
    codes = ours[baskets.sets.codes]
    return Baskets(Sets(baskets.sets.offsets, codes).keep_entries(codes >= 0), vocabulary)
