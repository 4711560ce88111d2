"""Choose the options of weighted rules on baskets that are held out from the training data."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from basketry.core.sets import Sets
from basketry.kernels.support.arrays import Floats
from basketry.recommend import metrics, weighted
from basketry.recommend.methods import WeightedConfig
from basketry.recommend.ranking import Ranker
from basketry.recommend.splits import TestSet, hide
from basketry.recommend.table import RuleTable
from basketry.runtime import progress

# The best penalty depends on the two options after it, so it gets a second turn.
_ORDER = ("penalty", "dropout", "size_discount", "penalty", "pairs", "popularity")
_GRIDS: dict[str, tuple[float, ...]] = {
    "penalty": (1.0, 4.0, 10.0, 25.0, 60.0, 150.0, 400.0, 1000.0, 2500.0),
    "dropout": (0.01, 0.1, 0.3, 1.0, 3.0),
    "size_discount": (0.0, 0.25, 0.5, 0.75, 1.0),
    "pairs": (0, 2000),
    "popularity": (0.0, 0.05, 0.1, 0.2, 0.4, 0.8),
}
_LEAST_BASKETS = 100  # with fewer, the choice would be one of chance
_MOST_ENTRIES = 4_000_000  # tuning works on a sample of larger data
_VALIDATION_BASKETS = 12_000
_MOST_FOLDS = 3
_MOST_REPEATS = 8
_RANKS = 20  # a longer list than users ask for gives a steadier score
_STANDARD_ERRORS = 0.25


def tune(baskets: Sets, item_count: int, fixed: Mapping[str, Any]) -> WeightedConfig:
    """Move each option that is not `fixed` along its grid for as long as the NDCG rises."""
    best = WeightedConfig(**fixed)
    free = [name for name in _ORDER if name not in fixed]
    if not free or np.count_nonzero(baskets.sizes > 1) < _LEAST_BASKETS:
        return best
    validation = _Validation(baskets, item_count)
    for done, name in enumerate(free):
        progress.report("Tuning", done / len(free))
        with progress.listening(lambda *_: None):
            best = _line_search(best, name, validation)
    return best


def _line_search(start: WeightedConfig, name: str, validation: "_Validation") -> WeightedConfig:
    grid, best = _GRIDS[name], start
    position = grid.index(getattr(start, name))
    for values in (grid[position + 1 :], grid[:position][::-1]):
        for value in values:
            change: dict[str, Any] = {name: value}
            trial = best._replace(**change)
            if not validation.prefers(trial, best):
                break
            best = trial
        if best != start:
            break
    return best


class _Validation:
    def __init__(self, baskets: Sets, item_count: int) -> None:
        self._folds = [
            (weighted.Corpus(training, item_count), test_set, repeats)
            for training, test_set, repeats in _folds(baskets)
        ]
        self._scores: dict[WeightedConfig, Floats] = {}
        self._latest: tuple[WeightedConfig | None, list[RuleTable]] = None, []

    def prefers(self, trial: WeightedConfig, best: WeightedConfig) -> bool:
        """Whether `trial` does better by more than chance would readily explain."""
        before = self._ndcg(best)  # first, so that the latest tables are those of `trial`
        gains = self._ndcg(trial) - before
        return bool(gains.mean() > _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)))

    def _ndcg(self, config: WeightedConfig) -> Floats:
        """For each held-out basket."""
        if config not in self._scores:
            scores = []
            for table, (_, test_set, repeats) in zip(
                self._tables(config), self._folds, strict=True
            ):
                ranker = Ranker(replace(table, popularity=config.popularity))
                rankings = ranker.rank(test_set.shown, _RANKS, ranker.every_item)["item"]
                ndcg = metrics.per_basket(rankings, test_set.hidden)["ndcg"]
                scores.append(ndcg.reshape(repeats, -1).mean(axis=0))
            self._scores[config] = np.concatenate(scores)
        return self._scores[config]

    def _tables(self, config: WeightedConfig) -> list[RuleTable]:
        config = config._replace(popularity=0.0)  # it changes no other rule
        if config != self._latest[0]:
            tables = [weighted.fit(corpus, config) for corpus, _, _ in self._folds]
            self._latest = config, tables
        return self._latest[1]


def _folds(baskets: Sets) -> Iterator[tuple[Sets, TestSet, int]]:
    """Baskets to train on, a test set, and how many times over that has each basket.

    Small data gets several folds, and several tests on each basket, to steady the scores.
    """
    random = np.random.default_rng(0)
    order = random.permutation(np.flatnonzero(baskets.sizes > 1))
    within_budget = np.searchsorted(np.cumsum(baskets.sizes[order]), _MOST_ENTRIES, "right")
    order = order[: max(within_budget, _LEAST_BASKETS)]
    size = min(len(order) // 5, _VALIDATION_BASKETS)
    fold_count = min(_MOST_FOLDS, -(-_VALIDATION_BASKETS // (_MOST_REPEATS * size)))
    repeats = min(_MOST_REPEATS, _VALIDATION_BASKETS // size)
    for start in range(0, fold_count * size, size):
        held_out = slice(start, start + size)
        test_set = hide(baskets.take(np.tile(order[held_out], repeats)), random)
        yield baskets.take(np.sort(np.delete(order, held_out))), test_set, repeats
