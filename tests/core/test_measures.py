import math
import random

import numpy as np
import pytest
from scipy import stats

import basketry as bk
from basketry.core.measures import MEASURES, Counts, compute
from tests.oracle import spelled


def measures_of(both, antecedent, consequent, total):
    counts = Counts(np.array([both]), np.array([antecedent]), np.array([consequent]), total)
    return {name: compute(name, counts)[0] for name in MEASURES}


def test_by_hand():
    forward, back = bk.mine_rules(spelled("ab x2, b, c"), min_count=2).with_measures().sort()
    assert forward.antecedent == ["a"]
    assert (forward.conviction, back.conviction) == (math.inf, 3 / 2)
    assert (forward.leverage, forward.jaccard) == (1 / 8, 2 / 3)
    assert (forward.kulczynski, forward.zhang) == (5 / 6, 1 / 2)


@pytest.mark.parametrize("seed", range(20))
def test_against_definitions_and_scipy(seed):
    chance = random.Random(seed)
    both, left_only, right_only, neither = (chance.randint(1, 60) for _ in range(4))
    table, total = (
        [[both, left_only], [right_only, neither]],
        both + left_only + right_only + neither,
    )
    left, right = both + left_only, both + right_only
    confidence, base, without = both / left, right / total, right_only / (total - left)
    columns = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], np.ravel(table), axis=0)
    assert measures_of(both, left, right, total) == pytest.approx(
        {
            "support": both / total,
            "confidence": confidence,
            "lift": confidence / base,
            "leverage": both / total - left / total * base,
            "conviction": (1 - base) / (1 - confidence),
            "jaccard": both / (total - neither),
            "cosine": math.sqrt(confidence * both / right),
            "kulczynski": (confidence + both / right) / 2,
            "imbalance_ratio": abs(left - right) / (total - neither),
            "certainty": (confidence - base) / (1 - base),
            "zhang": (confidence - without) / max(confidence, without),
            "odds_ratio": stats.fisher_exact(table).statistic,
            "phi": np.corrcoef(columns.T)[0, 1],
            "chi_squared": stats.chi2_contingency(table, correction=False).statistic,
            "fisher_p": stats.fisher_exact(table, "greater").pvalue,
        }
    )


def test_a_consequent_in_every_basket():
    found = measures_of(2, 2, 4, 4)
    assert (found["lift"], found["conviction"], found["fisher_p"]) == (1, math.inf, 1)
    assert found["certainty"] == found["zhang"] == found["phi"] == found["chi_squared"] == 0
    assert math.isnan(found["odds_ratio"])


def test_the_largest_counts_do_not_overflow():
    total = 2**31 - 1
    found = measures_of(total - 3, total - 1, total - 2, total)
    assert found["kulczynski"] == pytest.approx(1)
    assert found["lift"] == pytest.approx(1)
    assert -1e-9 < found["phi"] < 0


@pytest.mark.parametrize("total", [1, 6, 40, 100_000])
def test_fisher_over_the_whole_range(total):
    random = np.random.default_rng(total)
    left, right = random.integers(0, total + 1, (2, 300))
    near_chance = left * right // total + random.integers(-300, 300, 300) * total // 100_000
    both = np.clip(near_chance + random.integers(-9, 9, 300), left + right - total, None)
    both = np.clip(both, 0, np.minimum(left, right))
    found = compute("fisher_p", Counts(both, left, right, total))
    assert found == pytest.approx(stats.hypergeom.sf(both - 1, total, left, right), 1e-8, 1e-300)
