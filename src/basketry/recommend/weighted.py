"""Weighted rules: a ridge regression of each item on all the others, as in EASE (Steck, 2019).

EASE inverts the Gram matrix of all items, which takes cubic time and square memory. Here only the
head, the commonest items, is inverted. Each item of the tail is regressed on the head, and its
rules are fitted to what the head leaves unexplained. That is block elimination, with the tail's
Schur complement taken to be diagonal.
"""

from typing import Any

import numpy as np
from scipy import sparse

from basketry.core.sets import Sets
from basketry.kernels import progress, ridge
from basketry.kernels.arrays import Floats, offsets_of, plain
from basketry.kernels.ridge import Singles
from basketry.kernels.shortlist import Shortlist
from basketry.kernels.threads import balanced_spans, parallel_map
from basketry.recommend import pairs
from basketry.recommend.regression import Block, Settings, inverse, noise
from basketry.recommend.table import RuleTable

HEAD = 3072
RULES_PER_ITEM = 300
_STEPS_PER_TASK = 1 << 23
_ITEMS_PER_TASK = 256
_MOST_SPARSE_COLUMNS = 384  # past this, a dense product is the quicker


class Corpus:
    """Baskets made ready for any number of fits, with items renumbered by falling frequency."""

    def __init__(self, baskets: Sets, item_count: int) -> None:
        self.basket_count = len(baskets)
        self.item_counts = np.bincount(baskets.codes, minlength=item_count)
        #: The code of the item that has each number.
        self.codes = np.argsort(-self.item_counts, kind="stable").astype(np.int32)
        # A basket of one item says nothing about what goes with it.
        useful = baskets.take(np.flatnonzero(baskets.sizes > 1))
        numbers = np.argsort(self.codes).astype(np.int32)[useful.codes]
        entries = np.ones(len(numbers), np.bool_), numbers, useful.offsets
        by_item = sparse.csr_array(entries, shape=(len(useful), item_count)).tocsc()
        by_basket = by_item.tocsr()  # transposing twice sorts each basket
        self.holders = Sets(by_item.indptr, by_item.indices)
        self.baskets = Sets(by_basket.indptr, by_basket.indices)
        work = self.per_item(self.baskets.sizes) + _STEPS_PER_TASK / _ITEMS_PER_TASK
        self._work = offsets_of(work.astype(np.int64))

    def per_item(self, by_basket: Any) -> Floats:
        """For each item, the sum of `by_basket` over the baskets that hold it."""
        return _row_sums(self.holders, by_basket)

    def tasks(self, start: int, stop: int) -> list[tuple[int, int]]:
        """Spans of the items from `start` to `stop` that each take a short time."""
        spans = balanced_spans(self._work[start : stop + 1] - self._work[start], _STEPS_PER_TASK)
        return [(start + first, start + last) for first, last in spans if first < last]


def learn(corpus: Corpus, settings: Settings, head: int = HEAD) -> RuleTable:
    """The rules of `corpus`, weighted as `settings` say."""
    head = min(head, len(corpus.codes))
    blocks = []
    if len(corpus.baskets):
        solver = _Solver(corpus, settings, head)
        tasks = corpus.tasks(0, head) + corpus.tasks(head, len(corpus.codes))
        blocks = parallel_map(solver.weigh, tasks, activity="Weighing rules")
        if settings.pairs:
            progress.report("Weighing pairs")
            blocks.append(pairs.weigh(solver.training, solver.precision, settings))
    return _table(corpus, settings, blocks)


class _Solver:
    """Inverts the head when it is made, and then weighs the rules of any span of items."""

    def __init__(self, corpus: Corpus, settings: Settings, head: int) -> None:
        self._corpus, self._head = corpus, head
        self.training = training = _training(corpus, settings, head)
        self._penalties = settings.penalties(training.masses)
        self._noise = noise(training.masses, self._penalties, training.basket_weights.sum())
        gram = np.empty((head, head), np.float32)
        parallel_map(
            lambda span: self._gram_rows(span[0], gram[slice(*span)]),
            corpus.tasks(0, head),
            activity="Counting pairs",
        )
        progress.report("Solving")
        self.precision = inverse(gram, self._penalties[:head])
        self._variances = 1 / self.precision.diagonal().astype(np.float64)
        tail_masses = training.basket_weights * (training.offsets[1:] - training.tails)
        self._tail_totals = self.precision @ corpus.per_item(tail_masses)[:head].astype(np.float32)

    def _gram_rows(self, first: int, rows: Singles) -> None:
        ridge.gram_rows(self.training, first, np.zeros(self._head), rows)

    def weigh(self, span: tuple[int, int]) -> Block:
        first, stop = span
        regressions = (self._in_head if first < self._head else self._in_tail)(slice(first, stop))
        size = len(self._penalties)
        counts, seen = np.zeros(size, np.int32), np.empty(size + 1, np.uint32)
        tallies = ridge.Tallies(counts, np.zeros(size), np.zeros(size), seen)
        shape = (stop - first, min(RULES_PER_ITEM, size))
        shortlist = Shortlist(np.empty(shape[1]), np.empty(shape[1], np.int64))
        chosen = ridge.Chosen(
            np.empty(shape, np.int32), np.empty(shape, np.int32), np.empty(shape, np.float32)
        )
        ridge.choose_rules(self.training, regressions, self._variances, tallies, shortlist, chosen)
        counts_alone = self._corpus.item_counts[self._corpus.codes[first:stop]]
        return Block.of(Sets.singletons(np.arange(first, stop)), counts_alone, chosen)

    def _in_head(self, items: slice) -> ridge.Regressions:
        ones = np.ones(items.stop - items.start)
        totals = self._tail_totals[items].astype(np.float64)
        return ridge.Regressions(
            items.start, self.precision[items], 0 * ones, ones, totals, self._noise[items]
        )

    def _in_tail(self, items: slice) -> ridge.Regressions:
        gram = np.empty((items.stop - items.start, self._head), np.float32)
        self._gram_rows(items.start, gram)
        fitted, sizes = np.zeros_like(gram), np.empty(len(gram), np.int64)
        seen = np.empty(self._head + 1, np.uint32)
        ridge.sparse_products(gram, self.precision, _MOST_SPARSE_COLUMNS, seen, fitted, sizes)
        dense = sizes > _MOST_SPARSE_COLUMNS
        fitted[dense] = gram[dense] @ self.precision
        unexplained = np.maximum(self.training.masses[items] - np.vecdot(gram, fitted), 0)
        return ridge.Regressions(
            items.start,
            np.negative(fitted, out=fitted),
            np.ones(len(gram)),
            1 / (unexplained + self._penalties[items]),
            -np.vecdot(gram, self._tail_totals).astype(np.float64),
            self._noise[items],
        )


def _training(corpus: Corpus, settings: Settings, head: int) -> ridge.Training:
    baskets = corpus.baskets
    sizes = baskets.sizes
    weights = sizes ** -float(settings.size_discount)
    weights *= len(baskets.codes) / (weights * sizes).sum()  # so the penalty keeps its meaning
    # Tail items are not fitted against each other, so those of one basket would each take the
    # credit for it. The exact solution counts such a basket for about this much less.
    masses = corpus.per_item(weights)
    in_tail = np.arange(len(masses)) >= head
    weights /= 1 + weights * _row_sums(baskets, in_tail / (masses + settings.penalties(masses)))
    tails = baskets.offsets[1:] - _row_sums(baskets, in_tail).astype(np.int64)
    items = baskets.codes.view(np.uint32)  # unsigned indices are quicker
    holders = corpus.holders.rows
    return ridge.Training(baskets.offsets, tails, items, holders, weights, corpus.per_item(weights))


def _row_sums(sets: Sets, values: Any) -> Floats:
    sums = np.empty(len(sets))
    ridge.row_sums(sets.rows, plain(values, np.float64), sums)
    return sums


def _table(corpus: Corpus, settings: Settings, blocks: list[Block]) -> RuleTable:
    def joined(field: str, dtype: type) -> Any:
        return np.concatenate([np.empty(0, dtype), *(getattr(block, field) for block in blocks)])

    antecedents = Sets.concatenate(block.antecedents for block in blocks)
    codes = corpus.codes[antecedents.codes]
    return RuleTable(
        basket_count=corpus.basket_count,
        item_counts=corpus.item_counts,
        popularity=settings.popularity,
        antecedents=Sets(antecedents.offsets, codes[np.lexsort((codes, antecedents.owners))]),
        antecedent_counts=joined("antecedent_counts", np.int64),
        starts=offsets_of(joined("sizes", np.int64)),
        consequents=corpus.codes[joined("consequents", np.int32)],
        counts=joined("counts", np.int32),
        weights=joined("weights", np.float32),
    )
