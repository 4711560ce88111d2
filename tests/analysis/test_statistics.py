"""The statistics against SciPy, statsmodels and counting by hand."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

import basketry as bk
from basketry.analysis import adjust, compare, corrections, significant
from basketry.analysis.sizes import size_edges
from tests.analysis.made_up import noise, planted


def tables_by_hand(baskets, rule):
    """A 2 × 2 table for each stratum of the number of items outside the consequent."""
    edges = size_edges(max(map(len, baskets)))
    tables = np.zeros((len(edges), 2, 2), int)
    left, right = set(rule.antecedent), set(rule.consequent)
    for basket in map(set, baskets):
        stratum = np.searchsorted(edges, len(basket - right), side="right")
        tables[stratum, int(not left <= basket), int(not right <= basket)] += 1
    return [table for table in tables if table.sum()]


def exact_tail(tables):
    chances = np.ones(1)
    for table in tables:
        left, right = table[0].sum(), table[:, 0].sum()
        pmf = stats.hypergeom.pmf(np.arange(min(left, right) + 1), table.sum(), left, right)
        chances = np.convolve(chances, pmf)
    return chances[sum(table[0, 0] for table in tables) :].sum()


@pytest.fixture(scope="module")
def baskets():
    steps = (["a"], 0.02, []), (["b"], 0.02, []), (["b"], 0.4, ["a"]), (["c"], 0.003, [])
    return planted(noise(2000, 1), 1, *steps, (["n9"], 0.9, ["c"]))


@pytest.fixture(scope="module")
def sample(baskets):
    """Rules of every shape, strong and weak, and some with an item too rare for a stored bitset."""
    rules = adjust(
        bk.mine_rules(baskets, min_count=40, min_confidence=0, max_size=4), baskets, tests=1
    )
    rare = bk.mine_rules(baskets, min_count=3, min_confidence=0, max_size=2, antecedent=["a", "c"])
    chosen = rules.take(np.random.default_rng(0).choice(len(rules), 40))
    return [*chosen, *rules.sort("p_value").head(10), *adjust(rare, baskets, tests=1).best(12)]


def test_expected_counts_and_intervals(baskets, sample):
    assert {len(rule.consequent) for rule in sample} >= {1, 2}
    for rule in sample:
        tables = tables_by_hand(baskets, rule)
        expected = sum(stats.contingency.expected_freq(table)[0, 0] for table in tables)
        trials = sum(table[0].sum() for table in tables)
        interval = np.array(proportion_confint(rule.count, trials, method="wilson"))
        assert rule.excess == pytest.approx(rule.count - expected)
        assert rule.adjusted_lift == pytest.approx(rule.count / expected)
        bounds = [rule.adjusted_lift_low, rule.adjusted_lift_high]
        assert bounds == pytest.approx(interval * trials / expected)


def test_p_values_are_those_of_the_exact_stratified_test(baskets, sample):
    above = [rule for rule in sample if rule.excess > 0]
    assert min(rule.p_value for rule in above) < 1e-9
    for rule in above:
        assert rule.p_value == pytest.approx(
            exact_tail(tables_by_hand(baskets, rule)), rel=0.15, abs=0
        )


def test_with_large_counts_it_is_the_usual_mantel_haenszel_test(baskets, sample):
    large = [rule for rule in sample if rule.excess > 1 and rule.count > 50 and rule.p_value > 0.01]
    assert large
    for rule in large:
        tables = [table for table in tables_by_hand(baskets, rule) if table.sum() > 1]
        usual = StratifiedTable(tables).test_null_odds(correction=True).pvalue / 2
        assert rule.p_value == pytest.approx(usual, rel=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_rows_of_one_size_get_fishers_test(seed):
    random = np.random.default_rng(seed)
    hidden = random.integers(3, size=(int(random.integers(20, 400)), 1))
    cells = np.where(
        random.random((len(hidden), 4)) < 0.7, hidden, random.integers(3, size=(len(hidden), 4))
    )
    rows = [[f"{column}={cell}" for column, cell in enumerate(row)] for row in cells]
    rules = adjust(bk.mine_rules(rows, min_count=2, min_confidence=0), rows, tests=1)
    assert rules["adjusted_lift"].to_numpy() == pytest.approx(rules["lift"].to_numpy())
    above = rules.filter("excess > 0")
    assert above["p_value"].to_numpy() == pytest.approx(
        above["fisher_p"].to_numpy(), rel=0.25, abs=0
    )


@pytest.mark.parametrize(("method", "theirs"), [("holm", "holm"), ("bh", "fdr_bh")])
def test_corrections(baskets, method, theirs):
    rules = bk.mine_rules(baskets, min_count=10, min_confidence=0.2, max_size=2)
    plain = adjust(rules, baskets, tests=1)
    expected = plain.with_columns(p_value=multipletests(plain["p_value"], method=theirs)[1])
    expected = expected.filter("p_value <= 0.5 AND adjusted_lift_low > 1.1 AND lift > 1")
    kept = significant(rules, baskets, method=method, alpha=0.5, tests=len(rules))
    assert len(kept) == len(expected) > 0
    assert kept["p_value"].to_numpy() == pytest.approx(
        expected["p_value"].to_numpy(), rel=1e-9, abs=0
    )

    p_values = np.random.default_rng(0).random(200) ** 6
    ours = corrections.METHODS[method](p_values, np.full(200, 200.0))
    assert ours == pytest.approx(multipletests(p_values, method=theirs)[1], rel=1e-9, abs=0)


def test_the_shares_of_the_error_rate_sum_to_at_most_one():
    baskets = bk.read(noise(300, 2, items=6))
    space, total = corrections.SearchSpace(baskets), 0
    for left in range(1, 6):
        counts = sum(len(list(combinations(basket, left))) for basket in baskets)
        for right in range(1, 7):
            consequents = len(list(combinations(range(6), right)))
            total += counts * consequents / space.tests_of_shape(left, right)
    assert 0.9 < total <= 1


def test_compare_is_fishers_test_with_false_discovery_control():
    def rows(both, left_only, neither):
        return [["a", "b"]] * both + [["a", "x"]] * left_only + [["y", "x"]] * neither

    first, second = rows(60, 40, 100), rows(30, 90, 80)
    rule = bk.mine_rules(first, min_count=1, antecedent="a", consequent="b")
    tables = [[60, 40], [30, 90]], [[60, 140], [30, 170]]
    p_values = [2 * stats.fisher_exact(table, alternative="greater").pvalue for table in tables]
    expected = multipletests(p_values, method="fdr_bh")[1][0]
    assert compare(first, second, rules=rule)["p_value"][0] == pytest.approx(
        expected, rel=0.02, abs=0
    )
