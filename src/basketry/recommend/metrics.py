"""How well rankings find the hidden items. A ranking is a row of codes, padded with -1."""

import numpy as np

from basketry.core.sets import Sets
from basketry.kernels.support.arrays import Floats, Int32s


def per_basket(rankings: Int32s, hidden: Sets) -> dict[str, Floats]:
    """The hit rate, recall, NDCG and reciprocal rank of each ranking."""
    rows = np.arange(len(hidden))[:, np.newaxis]
    hits = np.isin((rows << 32) + rankings, (hidden.owners << 32) + hidden.codes)
    ranks = np.arange(1, rankings.shape[1] + 1)
    gains = 1 / np.log2(ranks + 1)
    ideal = np.cumsum(gains)[np.minimum(hidden.sizes, len(ranks)) - 1]
    return {
        "hit_rate": hits.any(axis=1).astype(np.float64),
        "recall": hits.sum(axis=1) / hidden.sizes,
        "ndcg": (hits * gains).sum(axis=1) / ideal,
        "mrr": (hits / ranks).max(axis=1),
    }


def mean_and_error(values: Floats) -> tuple[float, float]:
    """The mean of values between 0 and 1, and its standard error.

    The spread counts a further 0 and 1, so that a few equal values do not claim certainty.
    """
    spread = np.std(np.append(values, [0, 1]), ddof=1)
    return float(values.mean()), float(spread / np.sqrt(len(values)))


def coverage_and_error(rankings: Int32s, item_count: int) -> tuple[float, float]:
    """The share of the items that some ranking has, and its jackknife standard error."""
    placed = rankings >= 0
    uses = np.bincount(rankings[placed], minlength=item_count)
    lost_without = (placed & (uses[rankings] == 1)).sum(axis=1)
    error = np.sqrt((len(rankings) - 1) * lost_without.var() + 1)  # never under one item
    return float(np.count_nonzero(uses) / item_count), float(error / item_count)
