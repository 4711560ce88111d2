"""Rules from the commonest pairs, fitted to what the rules from single items get wrong."""

from typing import Any

import numpy as np
from scipy import sparse

from basketry.core.sets import Sets
from basketry.kernels import ridge
from basketry.kernels.arrays import Int64s, offsets_of
from basketry.kernels.ridge import Singles
from basketry.recommend.regression import Block, Settings, inverse, noise

_MEMBERS = 512  # pairs are sought among this many of the commonest items
_CONSEQUENTS = 1024
_RULES_PER_PAIR = 100
_EXTRA_PENALTY = 8
_PAIRS_PER_ENTRY = 3  # on dense data, bounds the work by a multiple of that on single items


def weigh(training: ridge.Training, precision: Singles, settings: Settings) -> Block:
    """The rules from up to `settings.pairs` pairs to the commonest items."""
    members = _commonest_pairs(training, min(_MEMBERS, len(precision)), settings.pairs)
    holders = _holders(Sets(*training.holders), members)
    basket_count, head = len(training.basket_weights), len(precision)
    width = min(_CONSEQUENTS, head)
    by_pair = _matrix(holders, basket_count)
    weighted = by_pair.multiply(training.basket_weights[np.newaxis]).tocsr()
    in_head = _leading_items(training, head)
    counts = (by_pair @ in_head[:, :width]).toarray()
    shared = (weighted @ in_head).toarray().astype(np.float32)
    residuals = shared @ precision[:, :width] / precision.diagonal()[:width]
    is_member = (members[:, :, np.newaxis] == np.arange(width)).any(axis=1)
    residuals[is_member] = 0

    gram = (weighted @ by_pair.T).toarray()
    masses = gram.diagonal()
    penalties = _EXTRA_PENALTY * settings.penalties(masses)
    weights = inverse(gram.astype(np.float32), penalties) @ residuals
    chance = noise(masses, penalties, training.basket_weights.sum())
    sizes = np.maximum(np.abs(weights) - np.outer(chance, np.sqrt(training.masses[:width])), 0)
    sizes[is_member | (counts == 0)] = 0

    best = np.argsort(-sizes, axis=1, kind="stable")[:, :_RULES_PER_PAIR]
    chosen = ridge.Chosen(
        best.astype(np.int32),
        np.take_along_axis(counts, best, axis=1),
        np.take_along_axis(np.copysign(sizes, weights), best, axis=1).astype(np.float32),
    )
    return Block.of(Sets(2 * np.arange(len(members) + 1), members.ravel()), holders.sizes, chosen)


def _commonest_pairs(training: ridge.Training, item_count: int, most: int) -> Int64s:
    leading = _leading_items(training, item_count)
    counts = np.triu((leading.T @ leading).toarray(), 1).ravel()
    met = np.flatnonzero(counts)
    best = met[np.argsort(-counts[met], kind="stable")[:most]]
    best = best[np.cumsum(counts[best]) <= _PAIRS_PER_ENTRY * len(training.items)]
    return np.column_stack(np.divmod(best, item_count))


def _holders(item_holders: Sets, members: Int64s) -> Sets:
    """The baskets of each pair."""
    found = [
        item_holders[rarer][np.isin(item_holders[rarer], item_holders[commoner], kind="table")]
        for commoner, rarer in members
    ]
    sizes = np.array([len(each) for each in found], np.int64)
    return Sets(offsets_of(sizes), np.concatenate([np.empty(0, np.int32), *found]))


def _leading_items(training: ridge.Training, item_count: int) -> Any:
    """A matrix with a row for each basket and a column for each of the commonest items."""
    offsets = training.holders.offsets[: item_count + 1]
    holders = Sets(offsets, training.holders.codes[: offsets[-1]])
    return _matrix(holders, len(training.basket_weights)).T.tocsr()


def _matrix(sets: Sets, width: int) -> Any:
    entries = np.ones(len(sets.codes), np.int32), sets.codes, sets.offsets
    return sparse.csr_array(entries, shape=(len(sets), width))
