"""The ranking kernel against brute force, on tables full of ties and negative weights."""

import numpy as np
import pytest

from basketry.core.sets import Sets
from basketry.recommend.ranking import Ranker
from basketry.recommend.table import RuleTable

ITEMS = 200


def random_table(random, most_rules):
    def distinct(size):
        return random.choice(30 if size <= 3 else ITEMS, size, replace=False).tolist()

    antecedents = [distinct(random.integers(1, 4)) for _ in range(60)]
    rules = Sets.from_lists([distinct(random.integers(most_rules)) for _ in antecedents])
    return RuleTable(
        basket_count=8,
        item_counts=random.integers(9, size=ITEMS),
        popularity=float(random.integers(2)),
        antecedents=Sets.from_lists(antecedents),
        antecedent_counts=np.ones(len(antecedents), int),
        starts=rules.offsets,
        consequents=rules.codes,
        counts=np.ones(len(rules.codes), np.int32),
        weights=(random.integers(-4, 5, len(rules.codes)) / 8).astype(np.float32),
    )


@pytest.mark.parametrize("most_rules", [10, 150])
@pytest.mark.parametrize("seed", range(10))
def test_the_ranking_is_that_of_brute_force(seed, most_rules):
    random = np.random.default_rng(seed)
    table = random_table(random, most_rules)
    ranker = Ranker(table)
    for _ in range(30):
        basket = random.integers(30, size=random.integers(10)).tolist()
        allowed, k = (
            random.random(ITEMS) < random.choice([0.05, 0.7, 1]),
            int(random.integers(1, 40)),
        )
        scores = table.baseline.copy()
        for number, antecedent in enumerate(table.antecedents.to_lists()):
            if set(antecedent) <= set(basket):
                rules = slice(table.starts[number], table.starts[number + 1])
                scores[table.consequents[rules]] += table.weights[rules]
        candidates = sorted(
            set(np.flatnonzero(allowed)) - set(basket),
            key=lambda item: (-scores[item], -table.item_counts[item], item),
        )
        expected = [
            (item, scores[item], scores[item] <= table.baseline[item]) for item in candidates
        ]
        assert ranker.rank_one(basket, k, allowed) == expected[:k]
