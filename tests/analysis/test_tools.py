"""The tools that take any rules."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import basketry as bk
from basketry.analysis import (
    adjust,
    cross_category,
    discover,
    families,
    non_redundant,
    sentences,
    significant,
    substitutes,
)
from tests.analysis.made_up import itemsets, noise, planted


def sides(rules):
    return [(frozenset(rule.antecedent), frozenset(rule.consequent)) for rule in rules]


@pytest.mark.parametrize("method", ["holm", "bh"])
def test_significant_allows_for_the_mining_that_chose_the_rules(method):
    baskets = planted(noise(3000, 1), 1, (["a", "b"], 0.03, []))
    rules = bk.mine_rules(baskets, min_count=5, min_confidence=0.5, min_lift=8, max_size=3)
    kept = significant(rules, baskets, method=method)
    assert sum(not each.startswith("ab") for each in itemsets(rules)) > 20
    assert "ab" in itemsets(kept)
    assert all(each.startswith("ab") for each in itemsets(kept))
    assert (
        kept.note == f"Significant: {len(kept)} of {len(rules):,} rules. Allowed for basket size."
    )


def test_adjust_takes_loaded_rules_and_refuses_other_baskets(shop, tmp_path):
    rules = bk.mine_rules(shop, min_count=150)
    rules.write(tmp_path / "rules.parquet")
    assert adjust(bk.load(tmp_path / "rules.parquet"), shop) == adjust(rules, shop)
    half = shop.take(np.arange(2000))
    for other in (half, [["Tea"]]):
        with pytest.raises(bk.BasketryError, match="recount"):
            adjust(rules, other)
    assert adjust(rules.recount(half), half)["excess"].max() < adjust(rules, shop)["excess"].max()


def test_rules_can_be_judged_on_baskets_that_lack_an_item(shop, shop_file):
    rules, later = bk.mine_rules(shop, min_count=150), bk.read(shop_file, exclude="Jam")
    judged = adjust(rules.recount(later), later)
    assert set(judged.filter(containing="Jam")["p_value"]) == {1}
    assert judged.filter(containing="Pasta")["adjusted_lift"].max() > 3


@pytest.mark.parametrize("seed", range(8))
def test_non_redundant_against_brute_force(seed):
    random = np.random.default_rng(seed)
    baskets = [np.flatnonzero(row).tolist() for row in random.random((25, 6)) < 0.65]
    rules = bk.mine_rules(baskets, min_count=2, min_confidence=0.3)
    rules = rules.filter(random.random(len(rules)) < (1, 0.3)[seed % 2])  # leave gaps
    graded = list(zip(sides(rules), rules["confidence"], strict=True))
    expected = [
        (left, right)
        for (left, right), own in graded
        if not any(part < left and same == right and other >= own for (part, same), other in graded)
    ]
    assert sides(non_redundant(rules)) == expected
    assert len(expected) < len(rules)


def test_non_redundant_with_baskets_drops_improvements_that_are_chance():
    baskets = planted(noise(3000, 2), 2, (["a"], 0.2, []), (["b"], 0.5, ["a"]))
    rules = bk.mine_rules(baskets, min_count=10, min_confidence=0.4, consequent="b", max_size=3)
    assert len(non_redundant(rules)) > 10
    assert itemsets(non_redundant(rules, baskets)) == ["ab"]


def test_families_are_named_and_survive_a_shared_staple():
    cups = [f"{colour} Regency Teacup" for colour in ("Pink", "Green", "Rose")]
    baskets = [[*cups, "Bag"]] * 20 + [["Gin", "Lime", "Tonic"]] * 20 + [["Gin", "Bag"]] * 5
    rules = families(bk.mine_rules(baskets, min_count=5, min_confidence=0))
    assert set(rules.filter(containing=cups[0])["family"]) == {"Regency Teacup"}
    assert set(rules.filter(containing="Lime")["family"]) == {"Gin, Lime and Tonic"}


@pytest.mark.parametrize(
    "form",
    [
        dict,
        pd.Series,
        lambda pairs: pl.DataFrame({"item": list(pairs), "aisle": list(pairs.values())}),
    ],
)
def test_cross_category(form, caplog):
    rules = bk.mine_rules(
        [["tea", "coffee", "jam", "bag"]], min_count=1, max_size=3, consequent="tea"
    )
    kept = cross_category(rules, form({"tea": "drink", "coffee": "drink", "jam": "spread"}))
    assert sorted(rule.antecedent for rule in kept) == [["bag"], ["bag", "jam"], ["jam"]]
    assert "no category for 1 item, such as bag" in caplog.text
    with pytest.raises(bk.BasketryError, match="names no item"):
        cross_category(rules, form({"nails": "tools"}))


def test_sentences(shop):
    plain = bk.mine_rules([["a", "b", "c"], ["a", "b"], ["d"], ["d"]], min_count=1, consequent="c")
    assert (
        "Of 2 baskets with a and b, 1 (50%) also has c, 2.0 times the rate in all baskets."
        in sentences(plain)
    )
    found = discover(shop, antecedent="Bacon", consequent="Eggs")
    rule = found[0]
    assert sentences(found) == [
        f"Of {rule.count + rule.missed} baskets with Bacon, {rule.count} ({rule.confidence:.0%}) "
        "also have Eggs; for the same size and month, chance would give about "
        f"{rule.count - rule.excess:.0f}. The extra baskets account for about {int(rule.money)} "
        f"({int(rule.money_low)} to {int(rule.money_high)}) in sales. An offer would be for the "
        f"other {rule.missed} baskets."
    ]
    assert sentences(substitutes(shop))[0].startswith("Of 797 baskets with Coffee, only 46 (5.8%)")


@pytest.mark.filterwarnings("error")
def test_each_tool_takes_no_rules_and_refuses_what_is_not_rules(shop):
    none, itemsets = bk.mine_rules(shop, min_support=0.99), bk.mine_itemsets(shop, min_support=0.2)
    tools = [
        families,
        sentences,
        non_redundant,
        lambda rules: non_redundant(rules, shop),
        lambda rules: adjust(rules, shop),
        lambda rules: significant(rules, shop, tests=0),
        lambda rules: cross_category(rules, {}),
    ]
    for tool in tools:
        assert len(tool(none)) == 0
        with pytest.raises(bk.BasketryError, match="got Itemsets"):
            tool(itemsets)
