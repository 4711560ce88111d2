"""Compare methods on baskets that they were not trained on."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from basketry.core.baskets import Baskets
from basketry.core.thresholds import Threshold, exact, whole_number
from basketry.core.vocabulary import Vocabulary, as_list
from basketry.errors import BasketryError, require_choice
from basketry.kernels.support.arrays import Int32s
from basketry.output.display import counted
from basketry.recommend import metrics, splits
from basketry.recommend.options import OPTIONS_OF
from basketry.recommend.recommender import Recommender

_SPLITS = {"random": splits.at_random, "time": splits.by_time}
_STANDARD_ERRORS = 1.96  # either side of a 95% interval


def evaluate(
    baskets: Any,
    *,
    methods: Any = tuple(OPTIONS_OF),
    k: int = 10,
    split: str = "random",
    test_share: Threshold = 0.2,
    seed: int = 0,
) -> pl.DataFrame:
    """A row for each method: hit rate, recall, NDCG, MRR and coverage at `k`, with 95% intervals.

    A `test_share` of the baskets is held out, at "random" or by "time". Each method is fitted and
    tuned on the rest, and must find a hidden fifth of each held-out basket from its other items.
    `methods` lists names or `Recommender` objects, or maps your own names to those.
    """
    from basketry.reading.reader import as_baskets

    models, k = _models(methods), whole_number(k, "k")
    require_choice("split", split, _SPLITS)
    share = exact(test_share, "test_share")
    if not 0 < share < 1:
        raise BasketryError(f"`test_share=` must be above 0 and below 1; got {test_share}.")
    baskets = as_baskets(baskets)
    sets, test_set = _SPLITS[split](baskets, float(share), whole_number(seed, "seed", least=0))
    if len(sets.codes) == 0 or len(test_set.shown) == 0:
        raise BasketryError(
            f"This split leaves {counted(len(sets), 'basket')} to train on and "
            f"{len(test_set.shown)} of two or more items to test on. Give more baskets, or "
            "another `test_share=`."
        )
    item_count = len(baskets.vocabulary)
    training = Baskets(sets, Vocabulary.numbered(item_count))
    questions = Baskets(test_set.shown, training.vocabulary)
    # That an item exists is itself something that only the held-out baskets may show.
    unseen = np.flatnonzero(training.item_counts == 0).tolist()
    rows = []
    for name, model in models.items():
        found = model.fit(training).recommend_many(questions, k, deny=unseen)
        rankings = _rankings(found, len(questions), min(k, item_count))
        values = metrics.per_basket(rankings, test_set.hidden)
        estimates = {measure: metrics.mean_and_error(each) for measure, each in values.items()}
        estimates["coverage"] = metrics.coverage_and_error(rankings, item_count)
        rows.append({"method": name, **_columns(estimates), "baskets": len(questions)})
    return pl.DataFrame(rows)


def _models(methods: Any) -> dict[str, Recommender]:
    """A recommender of its own for each method, by the name of its row."""
    chosen = list(methods.values()) if isinstance(methods, Mapping) else as_list(methods)
    models = [
        copy.copy(each) if isinstance(each, Recommender) else Recommender(each) for each in chosen
    ]
    names = map(str, methods) if isinstance(methods, Mapping) else (each.method for each in models)
    named = dict(zip(names, models, strict=True))
    if not 0 < len(named) == len(models):
        raise BasketryError(
            "`methods=` must name one or more methods, each once. To compare settings of one, "
            "map a name of your own to each Recommender."
        )
    return named


def _rankings(found: pl.DataFrame, basket_count: int, width: int) -> Int32s:
    found = found.drop_nulls()
    rankings = np.full((basket_count, width), -1, np.int32)
    rankings[found["basket"].to_numpy(), found["rank"].to_numpy() - 1] = found["item"].to_numpy()
    return rankings


def _columns(estimates: Mapping[str, tuple[float, float]]) -> dict[str, float]:
    """The values first, then the ends of their intervals."""
    columns = {measure: value for measure, (value, _) in estimates.items()}
    for measure, (value, error) in estimates.items():
        columns[f"{measure}_low"] = max(0.0, value - _STANDARD_ERRORS * error)
        columns[f"{measure}_high"] = min(1.0, value + _STANDARD_ERRORS * error)
    return columns
