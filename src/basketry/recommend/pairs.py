"""Rules from the commonest pairs, fitted to what the rules from single items get wrong."""

from typing import NamedTuple

import numpy as np

from basketry.core.sets import Sets
from basketry.kernels.recommend import ridge
from basketry.kernels.recommend.ridge import Singles
from basketry.kernels.support.arrays import Floats, Int64s, offsets_of
from basketry.recommend import regression
from basketry.recommend.methods import WeightedConfig
from basketry.recommend.regression import Block
from basketry.runtime.threads import parallel_map

_ITEMS = 1024  # these rules concern only this many of the commonest items
_RULES_PER_PAIR = 50
_EXTRA_PENALTY = 5
_PAIRS_PER_ENTRY = 3  # on dense data, bounds the work by a multiple of that on single items


class Pairs(NamedTuple):
    #: A row of two items for each pair.
    members: Int64s
    #: The baskets of each pair.
    holders: Sets

    @staticmethod
    def commonest(baskets: Sets, item_holders: Sets, most: int) -> "Pairs":
        width = min(_ITEMS, len(item_holders))
        unweighted = regression.training_on(baskets, width, item_holders, np.ones(len(baskets)))
        counts = np.triu(regression.gram_matrix(unweighted, width, width), 1).ravel()
        least = max(1, np.partition(counts, -min(most, len(counts)))[-min(most, len(counts))])
        met = np.flatnonzero(counts >= least)
        best = met[np.argsort(-counts[met], kind="stable")[:most]]
        best = best[np.cumsum(counts[best], dtype=float) <= _PAIRS_PER_ENTRY * len(baskets.codes)]
        members = np.column_stack(np.divmod(np.sort(best), width))
        return Pairs(members, _shared_baskets(members, item_holders, len(baskets)))


def _shared_baskets(members: Int64s, item_holders: Sets, basket_count: int) -> Sets:
    found = [np.empty(0, np.int32)]
    for commoner in np.unique(members[:, 0]):
        holds = np.zeros(basket_count, np.bool_)
        holds[item_holders[commoner]] = True
        for rarer in members[members[:, 0] == commoner, 1]:
            found.append(item_holders[rarer][holds.take(item_holders[rarer])])
    return Sets(offsets_of(np.fromiter(map(len, found[1:]), int)), np.concatenate(found))


def weigh(
    pairs: Pairs,
    baskets: Sets,
    weights: Floats,
    item_masses: Floats,
    precision: Singles,
    config: WeightedConfig,
) -> list[Block]:
    """The rules of each pair, given the `precision` of the regression on single items."""
    count, width = len(pairs.members), min(_ITEMS, len(precision))
    if count == 0:
        return []
    masses = regression.row_sums(pairs.holders, weights)
    penalties = _EXTRA_PENALTY * regression.penalties(config, masses)
    noise = regression.noise(masses, penalties, weights.sum())

    def gram_with(columns: Sets, column_count: int) -> Singles:
        training = regression.training_on(columns, column_count, pairs.holders, weights)
        return regression.gram_matrix(training, count, column_count)

    # A pair predicts its own items perfectly, and uselessly.
    own_items = np.arange(count)[:, np.newaxis], pairs.members
    errors = gram_with(baskets, len(precision)) @ precision[:width].T / precision.diagonal()[:width]
    errors[own_items] = 0
    gram = gram_with(pairs.holders.transposed(len(baskets)), count)
    solution = regression.inverse(gram, penalties) @ errors
    solution[own_items] = 0

    leading = baskets.keep_entries(baskets.codes < width)
    training = regression.training_on(leading, width, pairs.holders, weights)
    consequents = ridge.Consequents(item_masses[:width], np.ones(width))

    def choose(span: tuple[int, int]) -> Block:
        rows, zeros = slice(*span), np.zeros(span[1] - span[0])
        regressions = ridge.Regressions(
            span[0], np.full(len(zeros), -1), -solution[rows], zeros, zeros + 1, zeros, noise[rows]
        )
        return regression.choose(training, regressions, consequents, _RULES_PER_PAIR)

    return parallel_map(choose, regression.tasks(training, 0, count), activity="Weighing pairs")
