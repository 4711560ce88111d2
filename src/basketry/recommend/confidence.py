"""Classic rules: an item scores the best confidence among the rules that recommend it."""

import numpy as np
import polars as pl

from basketry.core.baskets import Baskets
from basketry.core.list_columns import code_column
from basketry.core.rules import Rules
from basketry.errors import TooManyResultsError
from basketry.kernels.support.arrays import Int64s, offsets_of
from basketry.recommend.methods import ConfidenceConfig, Fit
from basketry.recommend.table import RuleTable

_DEFAULT_ITEMSETS = 200_000  # with more, rare rules of high confidence crowd out sound ones
_DEFAULT_MAX_SIZE = 3


def fit(baskets: Baskets, config: ConfidenceConfig) -> Fit:
    """Mine rules and index them."""
    from basketry.mining.rules import mine_rules

    try:
        if config.min_support is None and config.min_count is None:
            size = _DEFAULT_MAX_SIZE if config.max_size is None else config.max_size
            config = config._replace(max_size=size, min_count=_affordable_count(baskets, size))
        options = {name: value for name, value in config._asdict().items() if value is not None}
        rules = mine_rules(baskets, max_consequent=1, **options)
    except TooManyResultsError:  # the miner's own advice names options that a recommender lacks
        raise TooManyResultsError(
            "There are too many rules to hold. Give a higher `min_count=` or a lower `max_size=`, "
            "or use `method='weighted'`, which bounds their number."
        ) from None
    return index_rules(rules, baskets.item_counts), options


def _affordable_count(baskets: Baskets, max_size: int) -> int:
    """The least count, from 2 up, at which about the default number of itemsets remain."""
    from basketry.mining.itemsets import mine_itemsets

    top = mine_itemsets(baskets, min_count=2, min_size=2, max_size=max_size, top=_DEFAULT_ITEMSETS)
    counts = top.counts["count"]
    # Any number of itemsets may tie with the last one, so they go, unless no other would be left.
    return int(min(counts.min() + 1, counts.max())) if len(top) >= _DEFAULT_ITEMSETS else 2


def known_item_counts(rules: Rules) -> Int64s:
    """The count of each item that is a whole side of some rule; of any other, a lower bound."""
    counts = np.zeros(len(rules.vocabulary), np.int64)
    for name, side in rules.sets.items():
        np.maximum.at(counts, side.codes, rules.counts[f"{name}_count"][side.owners])
    return counts


def index_rules(rules: Rules, item_counts: Int64s) -> RuleTable:
    """Keep the most confident rule from each antecedent to each item."""
    counts, consequents = rules.contingency, rules.consequents
    antecedent_ids = code_column(rules.antecedents).rank("dense").to_numpy().astype(np.int64) - 1
    owners = consequents.owners
    kept = (
        pl.DataFrame(
            {
                "antecedent": antecedent_ids[owners],
                "item": consequents.codes,
                "count": counts.both[owners],
                "size": consequents.sizes[owners],
                "rule": owners,
            }
        )
        # A rule with no antecedent, or that no basket holds, recommends nothing.
        .filter((rules.antecedents.sizes > 0)[owners], pl.col("count") > 0)
        .sort(
            "antecedent",
            "item",
            "count",
            "size",
            "rule",
            descending=[False, False, True, False, False],
        )
        .unique(["antecedent", "item"], keep="first", maintain_order=True)
    )
    sources = kept["rule"].to_numpy()
    _, firsts, sizes = np.unique(kept["antecedent"], return_index=True, return_counts=True)
    joint = np.flatnonzero(kept["size"].to_numpy() > 1)
    return RuleTable(
        basket_count=rules.basket_count,
        item_counts=item_counts,
        additive=False,
        antecedents=rules.antecedents.take(sources[firsts]),
        antecedent_counts=counts.antecedent[sources[firsts]],
        starts=offsets_of(sizes),
        consequents=kept["item"].to_numpy(writable=True),
        counts=counts.both[sources].astype(np.int32),
        joint_rules=joint,
        joint_consequents=consequents.take(sources[joint]),
        joint_counts=counts.consequent[sources[joint]],
    )
