"""Weighted rules: a ridge regression of each item on all the others, as in EASE (Steck, 2019).

EASE inverts the Gram matrix of all items, which takes cubic time and square memory. Here only the
head, the commonest items, is inverted. Each item of the long tail, the rest, is regressed on the
head, and its rules are fitted to what the head leaves unexplained. That is block elimination, with
the tail's Schur complement taken to be diagonal.
"""

from typing import Any

import numpy as np

from basketry.core.sets import Sets
from basketry.kernels.recommend import ridge
from basketry.kernels.support.arrays import Floats, Int64s, offsets_of
from basketry.kernels.support.gathering import tally
from basketry.recommend import pairs, regression
from basketry.recommend.methods import WeightedConfig
from basketry.recommend.regression import Block, row_sums
from basketry.recommend.table import RuleTable
from basketry.runtime import progress
from basketry.runtime.threads import parallel_map

_LEAST_HEAD, _MOST_HEAD = 1024, 3072
_HEAD_COUNT = 4  # the penalty all but decouples rarer items, so the tail serves them as well
_RULES_PER_ITEM = 300
_MOST_SPARSE_COLUMNS = 384  # past this, a dense product is the quicker


class Corpus:
    """Baskets made ready for any number of fits, with items renumbered by falling frequency."""

    def __init__(self, baskets: Sets, item_count: int) -> None:
        self.basket_count = len(baskets)
        self.item_counts = tally(baskets.codes, item_count)
        #: The code of the item that has each number.
        self.codes = np.argsort(-self.item_counts, kind="stable").astype(np.int32)
        common = int(np.count_nonzero(self.item_counts >= _HEAD_COUNT))
        self.head = min(max(common, _LEAST_HEAD), _MOST_HEAD, item_count)
        # A basket of one item says nothing about what goes with it.
        useful = baskets.take(np.flatnonzero(baskets.sizes > 1))
        numbered = Sets(useful.offsets, np.argsort(self.codes).astype(np.int32)[useful.codes])
        self.holders = numbered.transposed(item_count)
        self.baskets = self.holders.transposed(len(useful))  # now each one ascends


def fit(corpus: Corpus, config: WeightedConfig) -> RuleTable:
    """The rules of `corpus`, weighted as `config` says."""
    if len(corpus.baskets) == 0:
        return _table(corpus, config, Sets([0], []), np.empty(0, np.int64), [])
    solver, item_count = _Solver(corpus, config), len(corpus.codes)
    parts = (0, corpus.head), (corpus.head, item_count)
    tasks = [task for part in parts for task in regression.tasks(solver.training, *part)]
    blocks = parallel_map(solver.weigh, tasks, activity="Weighing rules")
    antecedents, counts = Sets.singletons(corpus.codes), corpus.item_counts[corpus.codes]
    if config.pairs:
        found = pairs.Pairs.commonest(corpus.baskets, corpus.holders, config.pairs)
        weights, masses = solver.training.basket_weights, solver.consequents.masses
        blocks += pairs.weigh(found, corpus.baskets, weights, masses, solver.precision, config)
        codes = np.sort(corpus.codes[found.members]).ravel()
        antecedents = Sets.concatenate([antecedents, Sets(np.arange(0, len(codes) + 1, 2), codes)])
        counts = np.concatenate([counts, found.holders.sizes])
    return _table(corpus, config, antecedents, counts, blocks)


class _Solver:
    """Inverts the head when it is made, and then weighs the rules of any span of items."""

    def __init__(self, corpus: Corpus, config: WeightedConfig) -> None:
        self._head = head = corpus.head
        weights = _basket_weights(corpus, config)
        masses = row_sums(corpus.holders, weights)
        self.training = regression.training_on(corpus.baskets, head, corpus.holders, weights)
        self._penalties = regression.penalties(config, masses)
        self._noise = regression.noise(masses, self._penalties, weights.sum())
        gram = regression.gram_matrix(self.training, head, head)
        progress.report("Solving")
        self.precision = regression.inverse(gram, self._penalties[:head])
        self.consequents = ridge.Consequents(masses, 1 / self.precision.diagonal().astype(float))
        tail_masses = weights * (self.training.offsets[1:] - self.training.tails)
        exposure = row_sums(corpus.holders, tail_masses)[:head]
        self._tail_totals = np.vecdot(self.precision, exposure.astype(np.float32))

    def weigh(self, span: tuple[int, int]) -> Block:
        regressions = (self._in_head if span[0] < self._head else self._in_tail)(slice(*span))
        return regression.choose(self.training, regressions, self.consequents, _RULES_PER_ITEM)

    def _in_head(self, items: slice) -> ridge.Regressions:
        zeros = np.zeros(items.stop - items.start)
        totals = self._tail_totals[items].astype(np.float64)
        return ridge.Regressions(
            items.start,
            np.arange(items.start, items.stop),
            self.precision[items],
            zeros,
            zeros + 1,
            totals,
            self._noise[items],
        )

    def _in_tail(self, items: slice) -> ridge.Regressions:
        gram = np.empty((items.stop - items.start, self._head), np.float32)
        ridge.gram_rows(self.training, items.start, np.zeros(self._head), gram)
        fitted, sizes = np.zeros_like(gram), np.empty(len(gram), np.int64)
        seen = np.empty(self._head + 1, np.uint32)
        ridge.sparse_products(gram, self.precision, _MOST_SPARSE_COLUMNS, seen, fitted, sizes)
        dense = sizes > _MOST_SPARSE_COLUMNS
        fitted[dense] = gram[dense] @ self.precision
        unexplained = np.maximum(self.consequents.masses[items] - np.vecdot(gram, fitted), 0)
        return ridge.Regressions(
            items.start,
            np.arange(items.start, items.stop),
            np.negative(fitted, out=fitted),
            np.ones(len(gram)),
            1 / (unexplained + self._penalties[items]),
            -np.vecdot(gram, self._tail_totals).astype(np.float64),
            self._noise[items],
        )


def _basket_weights(corpus: Corpus, config: WeightedConfig) -> Floats:
    sizes = corpus.baskets.sizes
    weights: Floats = np.float_power(sizes, -config.size_discount)
    weights *= sizes.sum() / (weights * sizes).sum()  # so that the penalty keeps its meaning
    # Tail items are not fitted against each other, so those of one basket would each take the
    # credit for it. The exact solution counts such a basket for about this much less.
    masses = row_sums(corpus.holders, weights)
    leverage = (np.arange(len(masses)) >= corpus.head) / (
        masses + regression.penalties(config, masses)
    )
    weights /= 1 + weights * row_sums(corpus.baskets, leverage)
    return weights


def _table(
    corpus: Corpus, config: WeightedConfig, antecedents: Sets, counts: Int64s, blocks: list[Block]
) -> RuleTable:
    def joined(field: str, dtype: type) -> Any:
        return np.concatenate([np.empty(0, dtype), *(getattr(block, field) for block in blocks)])

    return RuleTable(
        basket_count=corpus.basket_count,
        item_counts=corpus.item_counts,
        popularity=config.popularity,
        antecedents=antecedents,
        antecedent_counts=counts,
        starts=offsets_of(joined("sizes", np.int64)),
        consequents=corpus.codes[joined("consequents", np.int32)],
        counts=joined("counts", np.int32),
        weights=joined("weights", np.float32),
    )
