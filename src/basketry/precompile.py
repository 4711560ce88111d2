"""Fill the compile cache by running each feature once, so that no later run has to wait."""

import io
import logging
from importlib.util import find_spec

import numpy as np
import polars as pl

from basketry import analysis
from basketry.analysis.following import follows
from basketry.core.revenue import share_kept
from basketry.example import shop
from basketry.mining.itemsets import mine_itemsets
from basketry.mining.query import KINDS
from basketry.mining.rules import mine_rules
from basketry.mining.sequences import mine_sequences
from basketry.reading.reader import read
from basketry.recommend import Recommender


def compile_kernels() -> None:
    logger = logging.getLogger("basketry")
    level = logger.level
    logger.setLevel(logging.WARNING)  # notes about the example would only confuse
    try:
        _run_every_feature()
    finally:
        logger.setLevel(level)


def _run_every_feature() -> None:
    baskets = read(io.StringIO(shop().reverse().sort("Item").write_csv(quote_style="always")))
    read(shop())
    read(io.StringIO("1 -1 2 -1 -2\n"))
    sparse = read(np.random.default_rng(0).integers(4000, size=(6000, 4)).tolist())
    for source in (baskets, sparse):
        for kind in KINDS:
            mine_itemsets(source, min_count=5, kind=kind).to_polars()
    mine_itemsets([range(8)], min_count=1).to_polars()  # many itemsets from one record
    rules = mine_rules(baskets, min_count=50).with_measures().recount(baskets)
    analysis.non_redundant(analysis.significant(rules, baskets), baskets)
    analysis.discover(baskets)
    analysis.substitutes(baskets)
    mine_sequences(io.StringIO("1 -1 2 -1 -2"), min_count=1).to_polars()
    follows(baskets)
    returned = {"order": [1, 2], "item": ["tea"] * 2, "quantity": [1, -1], "price": [2.0, 2.0]}
    with_return = read(pl.DataFrame(returned), basket="order", item="item")
    share_kept(with_return, np.arange(1))
    for method in ("weighted", "confidence"):
        model = Recommender(method).fit(baskets)
        model.recommend_many(baskets)
        list(model.recommend(["Tea"])[0].because)
    Recommender(penalty=60, dropout=0.3, size_discount=0.5, pairs=100, popularity=0).fit(sparse)
    if find_spec("pandas"):
        import pandas as pd

        from basketry import mlxtend

        frame = pd.DataFrame({"tea": [True, True], "jam": [True, False]})
        mlxtend.association_rules(mlxtend.apriori(frame, use_colnames=True))
