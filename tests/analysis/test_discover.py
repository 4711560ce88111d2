import numpy as np
import polars as pl
import pytest

import basketry as bk
from basketry.analysis import adjust, discover, substitutes
from benchmarks import calibration
from tests.analysis.made_up import itemsets, noise, planted, with_customers

PAIR = (["a"], 0.05, []), (["b"], 0.05, []), (["b"], 0.5, ["a"])


@pytest.mark.parametrize("sizes", [None, [2], [1, 2, 3], [4], [3, 30], [2, 2, 2, 2, 55]], ids=str)
def test_shuffled_baskets_give_next_to_nothing(sizes):
    baskets = bk.read(noise(4000, 3, sizes=sizes))
    shuffles = [calibration.shuffled(baskets, seed) for seed in range(10)]
    assert sum(len(discover(each)) + len(substitutes(each)) > 0 for each in shuffles) <= 2


def test_large_baskets_fool_the_plain_test_but_not_this_one():
    baskets = noise(4000, 4)
    rules = bk.mine_rules(baskets, min_count=20, min_confidence=0, max_size=2)
    assert len(rules.filter("fisher_p < 1e-8")) > 500
    findings = discover(baskets)
    assert len(findings) == 0
    assert findings.note.startswith("No rule stands out")
    assert findings.to_polars().schema == discover(planted(baskets, 4, *PAIR)).to_polars().schema


@pytest.mark.parametrize("sizes", [None, [4], [3, 30]], ids=str)
def test_a_pair_takes_one_place_and_is_not_extended(sizes):
    findings = discover(planted(noise(4000, 5, sizes=sizes), 5, *PAIR))
    assert [(rule.antecedent, rule.consequent) for rule in findings] == [(["a"], ["b"])]
    assert findings.note.startswith("Only 1 rule stands out")


def test_a_longer_rule_is_found_where_no_pair_stands_out():
    random, baskets = np.random.default_rng(6), noise(4000, 6)
    for basket, (a, b) in zip(baskets, random.random((4000, 2)) < 0.5, strict=True):
        basket += ["a"] * int(a) + ["b"] * int(b) + ["c"] * int(a == b)
    assert "abc" in itemsets(discover(baskets))
    assert not {"ac", "bc"} & set(itemsets(discover(baskets)))


def test_antecedents_grow_beyond_two_items():
    steps = [([item], 0.3, []) for item in "abc"]
    baskets = planted(noise(6000, 7), 7, *steps, (["d"], 0.01, []), (["d"], 0.9, ["a", "b", "c"]))
    best = next(iter(discover(baskets, by="adjusted_lift", consequent="d")))
    assert best.antecedent == ["a", "b", "c"]


@pytest.mark.parametrize("alone", [False, True])
def test_a_bundle_that_makes_baskets_large_is_not_explained_away(alone):
    bundle = list("abcdef")
    baskets = noise(2000, 8, sizes=[2, 3, 4, 5])
    baskets[:300] = [bundle + ([] if alone else basket) for basket in baskets[:300]]
    findings = discover(baskets)
    assert len(findings) == 15
    assert findings["family"].n_unique() == 1


def test_one_customers_habit_is_no_finding():
    baskets = planted(noise(3000, 9), 9, *PAIR)
    baskets[:80] = [[*basket, "x", "y"] for basket in baskets[:80]]
    regulars = [0] * 80 + [1 + index % 500 for index in range(2920)]
    assert sorted(itemsets(discover(baskets))) == ["ab", "xy"]
    assert itemsets(discover(with_customers(baskets, regulars))) == ["ab"]
    assert len(discover(with_customers(baskets, regulars), antecedent="x", consequent="y")) == 0
    assert sorted(itemsets(discover(with_customers(baskets, [None] * 80 + regulars[80:])))) == [
        "ab",
        "xy",
    ]
    one = discover(with_customers(baskets, [7] * 3000))
    assert len(one) == 0
    assert "leave out `customer=`" in one.note


@pytest.mark.parametrize("by", ["excess", "adjusted_lift", "money"])
@pytest.mark.parametrize("diverse", [False, True])
def test_the_top_is_the_head_of_the_whole_ranking(shop, by, diverse):
    everything = discover(shop, by=by, top=1000, diverse=diverse)
    assert everything[by].is_sorted(descending=True) or diverse
    assert len(set(itemsets(everything))) == len(everything) > 30
    few = discover(shop, by=by, top=5, diverse=diverse)
    assert itemsets(few) == itemsets(everything)[:5]
    assert "stand out" not in few.note


def test_the_search_misses_no_pair_that_testing_every_pair_finds(shop):
    pairs = adjust(bk.mine_rules(shop, min_count=5, min_confidence=0, max_size=2), shop)
    real = pairs.filter("p_value <= 0.05 AND adjusted_lift_low > 1.1 AND lift > 1")
    found = discover(shop, top=1000, diverse=False)
    assert set(itemsets(real)) == set(itemsets(found.filter(found.antecedents.sizes == 1)))
    assert adjust(found, shop) == found


def test_counts_are_exact(shop):
    findings = discover(shop)
    assert findings.recount(shop).to_polars().equals(findings.to_polars()[:, :6])


def test_sides_limit_the_search_and_its_correction(shop):
    to_tea = discover(shop, consequent="Tea")
    assert {rule.consequent[0] for rule in to_tea} == {"Tea"}
    (narrow,) = discover(shop, antecedent=["Jam"], consequent=["Tea"])
    (wide,) = (rule for rule in to_tea if rule.antecedent == ["Jam"])
    assert 0 < narrow.p_value < wide.p_value / 10


def test_the_top_can_be_of_rules_that_cross_categories(shop_file, shop):
    category = dict(pl.read_csv(shop_file).select("Item", "Category").rows())
    findings = discover(shop, top=20, cross_category=category)
    assert len(findings) == 20
    for rule in findings:
        assert category[rule.consequent[0]] not in map(category.get, rule.antecedent)


def test_substitutes(shop):
    found = substitutes(shop)
    assert itemsets(found) == ["CoffeeTea", "MilkOat milk"]
    assert (found["adjusted_lift_high"] < 0.5).all()
    assert [rule.antecedent for rule in substitutes(shop, antecedent="Milk")] == [["Milk"]]


def test_substitutes_that_never_meet():
    baskets = [[*basket, "ab"[index % 2]] for index, basket in enumerate(noise(400, 10))]
    (pair,) = substitutes(baskets + noise(1000, 11))
    assert (pair.count, pair.adjusted_lift, pair.adjusted_lift_low) == (0, 0, 0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("find", [discover, substitutes])
@pytest.mark.parametrize(
    "baskets",
    [[[]], [["a"]], [["a", "b"]] * 64, [list(each) for each in ("MIS", "IS", "MS", "MI", "IS")]],
)
def test_tiny_inputs(find, baskets):
    findings = find(baskets)
    assert len(findings) == 0
    assert "can show little" in findings.note


@pytest.mark.parametrize("find", [discover, substitutes])
def test_findings_survive_parquet(shop, tmp_path, find):
    for findings in (find(shop), find([["a"]])):
        findings.write(tmp_path / "findings.parquet")
        loaded = bk.load(tmp_path / "findings.parquet")
        assert (loaded, loaded.note, loaded.ranked) == (findings, findings.note, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "money"}, "`price=`"),
        ({"by": "lift"}, "excess, adjusted_lift, money"),
        ({"within": "month"}, "needs dates"),
        ({"within": ["shop"]}, "There is no column 'shop'"),
        ({"same_range": "no"}, "True, False or None"),
        ({"threads": 0}, "`threads=`"),
        ({"top": 0}, "`top=`"),
        ({"alpha": 5}, "`alpha=`"),
        ({"consequent": "tae"}, "Did you mean 'tea'"),
        ({"category_column": "aisle"}, "needs `cross_category=`"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(bk.BasketryError, match=message):
        discover([["tea", "jam"]], **options)


def test_shuffled_online_retail_is_quiet_and_planted_rules_are_found(data):
    real = bk.read(data / "baskets/online-retail.dat")
    shuffled = calibration.shuffled(real, seed=0, rounds=24)
    assert (shuffled.item_counts == real.item_counts).all()
    assert (len(discover(real)), len(discover(shuffled))) == (100, 0)
    for size in (1, 2):
        baskets, rules = calibration.plant_in_new_items(shuffled, np.random.default_rng(0), size)
        findings = discover(baskets)
        assert all(calibration.is_found(rule, findings) for rule in rules)
