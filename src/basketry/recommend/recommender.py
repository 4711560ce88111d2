"""The recommender: fit a method, then ask it what goes with a basket."""

import os
import sys
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from basketry.core.baskets import Baskets
from basketry.core.follow_rules import FollowRules, not_of_baskets
from basketry.core.matching import match_items
from basketry.core.rules import Rules
from basketry.core.sets import Sets
from basketry.core.thresholds import Threshold, thread_count, whole_number
from basketry.core.vocabulary import Vocabulary
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools, Records
from basketry.output.atomic import atomic_write
from basketry.output.display import counted
from basketry.recommend import archive
from basketry.recommend.inputs import item_list
from basketry.recommend.methods import METHODS
from basketry.recommend.options import checked
from basketry.recommend.ranking import Ranker
from basketry.recommend.reasons import Reasons, Recommendation
from basketry.runtime.forking import require_working_polars

_UNKNOWN_ITEMS_NAMED = 5
_MOST_NEW_ITEMS = 5  # a batch with more, and none that the model knows, has the wrong column


class Recommender:
    """Recommends items for a basket from the rules that it fires.

    >>> model = Recommender().fit([["tea", "jam"], ["tea", "jam"], ["tea", "milk"], ["milk"]])
    >>> best = model.recommend(["jam"], k=1)[0]
    >>> best.item, best.because[0].antecedent, best.because[0].confidence
    ('tea', ['jam'], 1.0)

    `method` is one of:

    - "weighted": an item scores the sum of its rules' weights, which a ridge regression learns.
      `penalty`, `dropout`, `size_discount`, `pairs` and `popularity` are tuned unless given.
    - "confidence": an item scores the best confidence among its rules, which are mined with
      `min_support` or `min_count`, `min_confidence` and `max_size`, or are given to `fit`.
    - "popular": an item scores its support, whatever the basket.
    """

    def __init__(
        self,
        method: str = "weighted",
        *,
        penalty: float | None = None,
        dropout: float | None = None,
        size_discount: float | None = None,
        pairs: int | None = None,
        popularity: float | None = None,
        min_support: Threshold | None = None,
        min_count: int | None = None,
        min_confidence: Threshold | None = None,
        max_size: int | None = None,
    ) -> None:
        options = {
            "penalty": penalty,
            "dropout": dropout,
            "size_discount": size_discount,
            "pairs": pairs,
            "popularity": popularity,
            "min_support": min_support,
            "min_count": min_count,
            "min_confidence": min_confidence,
            "max_size": max_size,
        }
        self.method = method
        self._options = checked(method, options)
        self._fitted: _FittedModel | None = None

    @property
    def _model(self) -> "_FittedModel":
        if self._fitted is None:
            raise BasketryError(
                "This recommender has learned nothing yet. Call fit(baskets) first."
            )
        return self._fitted

    @property
    def vocabulary(self) -> Vocabulary:
        """Finds items by label or id, and near matches for those that it cannot find."""
        return self._model.vocabulary

    @property
    def items(self) -> list[Any]:
        """The labels of the items that the model knows."""
        return list(self.vocabulary.labels)

    @property
    def settings(self) -> dict[str, Any]:
        """The options that the fit used, whether given or tuned. The constructor takes them."""
        return dict(self._model.settings)

    def __repr__(self) -> str:
        return f"<Recommender: {self.describe()}>"

    def describe(self) -> str:
        """The method and the size of the model, in words."""
        if self._fitted is None:
            return f"{self.method}, not fitted"
        table = self._fitted.table
        sizes = (len(table.counts), "rule"), (len(table.item_counts), "item")
        rules, items = (counted(*size) for size in sizes)
        return f"{self.method}, {rules} on {items} from {counted(table.basket_count, 'basket')}"

    def fit(self, baskets: Any) -> Self:
        """Learn from anything that `basketry.read` takes or, for "confidence", from `Rules`."""
        require_working_polars()
        if isinstance(baskets, FollowRules):
            raise not_of_baskets("A recommender")
        source = baskets if isinstance(baskets, Rules) else _read(baskets)
        if len(source.vocabulary) == 0:
            raise BasketryError("There are no items to learn from. Give baskets that hold some.")
        method = METHODS[self.method]
        if not isinstance(source, Rules):
            table, settings = method.fit(source, self._options)
        elif method.fit_rules and not self._options:
            table, settings = method.fit_rules(source)
        else:
            raise BasketryError(
                "To recommend from mined rules, give `method='confidence'` and no other option. "
                "To use fewer of them, filter the rules first."
            )
        self._fitted = _FittedModel(self.method, settings, source.vocabulary, table)
        return self

    def recommend(
        self,
        basket: Any,
        k: int = 10,
        *,
        allow: Any = None,
        deny: Any = None,
        reasons: int | None = 3,
    ) -> list[Recommendation]:
        """The `k` best items that are not in `basket`, best first.

        Only items in `allow`, and none in `deny`, are recommended. `because` lists up to `reasons`
        rules for each, or with None all that fired. Unknown items are skipped with a warning.
        """
        model = self._model
        codes = model.encode(basket, "basket")
        places = model.ranker.rank_one(codes, _whole_number(k, "k"), model.allowed(allow, deny))
        most = sys.maxsize if reasons is None else _whole_number(reasons, "reasons", least=0)
        labels = model.vocabulary.labels
        why = Reasons(model.ranker, labels, codes, [place[0] for place in places], most)
        return [
            Recommendation(labels[code], score, popular, code, why)
            for code, score, popular in places
        ]

    def recommend_many(
        self,
        baskets: Any,
        k: int = 10,
        *,
        allow: Any = None,
        deny: Any = None,
        threads: int | None = None,
    ) -> pl.DataFrame:
        """What `recommend` gives for each basket, as `basket`, `rank`, `item`, `score`, `popular`.

        `basket` is the position in the input. One with no item left to recommend gets a null row.
        """
        model, k = self._model, _whole_number(k, "k")
        sets, allowed = model.recode(_read(baskets)), model.allowed(allow, deny)
        places = model.ranker.rank(sets, k, allowed, thread_count(threads))
        return _frame(places, model.vocabulary)

    def to_bytes(self) -> bytes:
        """The contents of the file that `save` writes."""
        require_working_polars()
        return archive.pack(self._model)

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "The data") -> Self:
        """The reverse of `to_bytes`. An error refers to the data by `name`."""
        require_working_polars()
        contents = archive.unpack(data, name)
        model = cls(contents.method)
        model._fitted = _FittedModel(**vars(contents))
        return model

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `basketry.load` opens."""
        data = self.to_bytes()
        with atomic_write(path) as file:
            file.write(data)


@dataclass(frozen=True, eq=False)
class _FittedModel(archive.Contents):
    """A fitted model, and the way from a caller's items to its codes."""

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker(self.table)

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave the ranker behind: joblib would hand over its working arrays read-only."""
        return type(self), (self.method, self.settings, self.vocabulary, self.table)

    def encode(self, items: Any, option: str) -> list[int]:
        """The codes of the known items."""
        # A list that is shorter than a one-hot row needs no closer look.
        is_short = type(items) is list and len(items) < len(self.table.item_counts)
        if not is_short or (items and type(items[0]) is bool):
            items = item_list(items, self.vocabulary, option)
        codes: list[Any] = list(map(self.vocabulary.find, items))
        if None in codes:
            _warn_of([item for item, code in zip(items, codes, strict=True) if code is None])
            return [code for code in codes if code is not None]
        return codes

    def recode(self, baskets: Baskets) -> Sets:
        """The baskets in this model's codes, without the unknown items."""
        recoding = match_items(baskets.vocabulary, self.vocabulary, _MOST_NEW_ITEMS)
        if len(unknown := np.flatnonzero((recoding.codes < 0) & (baskets.item_counts > 0))):
            _warn_of([baskets.vocabulary.labels[code] for code in unknown])
        return baskets.without_context().recoded(recoding).sets

    def allowed(self, allow: Any, deny: Any) -> Bools:
        if allow is None and deny is None:
            return self.ranker.every_item
        allowed = np.full(len(self.vocabulary), allow is None)
        for items, option in ((allow, "allow"), (deny, "deny")):
            if items is not None:
                allowed[self.encode(items, option)] = option == "allow"
        return allowed


def _read(source: Any) -> Baskets:
    from basketry.reading.reader import as_baskets

    return as_baskets(source)


def _whole_number(value: Any, option: str, least: int = 1) -> int:
    """`whole_number`, at a fraction of its cost for a plain int."""
    return value if type(value) is int and value >= least else whole_number(value, option, least)


def _warn_of(unknown: list[Any]) -> None:
    named = ", ".join(map(repr, unknown[:_UNKNOWN_ITEMS_NAMED]))
    more = ", ..." if len(unknown) > _UNKNOWN_ITEMS_NAMED else ""
    message = f"Skipped {counted(len(unknown), 'unknown item')}: {named}{more}"
    warnings.warn(message, stacklevel=4)


def _frame(places: Records, vocabulary: Vocabulary) -> pl.DataFrame:
    basket_count, width = places.shape
    flat = places.ravel()
    frame = pl.DataFrame(
        {
            "basket": np.repeat(np.arange(basket_count), width),
            "rank": np.tile(np.arange(1, width + 1), basket_count),
            **{name: np.ascontiguousarray(flat[name]) for name in ("item", "score", "popular")},
        }
    )
    if (places["item"][:, -1] < 0).any():
        filled = pl.col("item") >= 0
        frame = frame.filter(filled | (pl.col("rank") == 1))
        frame = frame.with_columns(pl.when(filled).then(pl.exclude("basket")).name.keep())
    return frame.with_columns(item=vocabulary.names.gather(frame["item"]))
