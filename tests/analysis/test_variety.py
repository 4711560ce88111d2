"""Ranges, the varied list and the names of families."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

import basketry as bk
from basketry import discover
from benchmarks import calibration
from tests.analysis.made_up import noise, planted

RANGES = ("teacup saucer", "jumbo bag", "alarm clock")
OTHERS = [(f"left{letter}", f"right{letter}") for letter in "abcdefgh"]


@pytest.fixture(scope="module")
def baskets():
    """Three strong ranges, a hub that goes with eight items, and eight weaker pairs."""
    steps = [([f"{name} {number}" for number in range(4)], 0.06, []) for name in RANGES]
    steps += [(["hub", f"spoke{letter}"], 0.03, []) for letter in "abcdefgh"]
    steps += [(list(pair), 0.015, []) for pair in OTHERS]
    return bk.read(planted(noise(4000, 0), 0, *steps))


def test_the_list_is_varied(baskets):
    plain, varied = (discover(baskets, top=12, diverse=each) for each in (False, True))
    assert plain["same_range"].all()
    assert plain["excess"].is_sorted(descending=True)
    assert varied["same_range"].to_list() == [False, True] * 3 + [False] * 6
    within = varied.filter(varied["same_range"])
    assert sorted(within["family"]) == sorted(RANGES)
    assert len(varied.filter(containing="hub")) == 5
    assert "`diverse=False`" in varied.note


def test_ranges_fill_the_list_only_when_there_is_nothing_else(baskets):
    assert discover(baskets, top=3)["same_range"].sum() == 1
    cups = [item for item in baskets.items if " " in item]
    assert discover(baskets, top=3, antecedent=cups)["same_range"].to_list() == [True] * 3


def test_same_range_keeps_one_kind(baskets):
    assert discover(baskets, same_range=True)["same_range"].to_list() == [True] * 3
    assert discover(baskets, same_range=False)["same_range"].to_list() == [False] * 13


def test_an_item_that_is_asked_for_has_no_quota(baskets):
    assert len(discover(baskets, consequent="hub")) == 8


def test_categories_decide_where_there_are_any(baskets, tmp_path):
    shelves = [item[-1] if item[:4] in ("left", "righ") else item for item in baskets.items]
    table = pl.DataFrame({"id": baskets.items, "name": baskets.items, "aisle": shelves})
    labelled = bk.read(baskets, labels=table.with_columns(department=pl.col("id").str.head(1)))
    found = discover(labelled, same_range=True)
    assert sorted(tuple(sorted(rule.antecedent + rule.consequent)) for rule in found) == OTHERS
    found.write(tmp_path / "found.parquet")
    assert bk.adjust(bk.load(tmp_path / "found.parquet"), labelled)["same_range"].all()


def test_rules_between_the_same_two_ranges_wait_for_the_others():
    steps = [([f"lunchbox {n}", f"shopper {n}"], 0.06, []) for n in range(4)]
    found = discover(planted(noise(3000, 1), 1, *steps, (["a", "b"], 0.02, [])))
    assert [len(rule.consequent[0]) > 1 for rule in found] == [True, True, False, True, True]


@pytest.mark.parametrize(
    ("items", "name"),
    [
        (["SET OF 3 CAKE TINS", "SET OF 6 SPICE TINS"], "SET OF TINS"),
        (["Gin", "Tonic"], "Gin and Tonic"),
        (["Jumbo Bag A", "Jumbo Bag B", "Lunch Box C", "Lunch Box D"], "Jumbo Bag and Lunch Box"),
        (["Basil", "Parmesan", "Pasta", "Sauce"], "Basil, Parmesan, Pasta and Sauce"),
        (["Basil", "Grated parmesan", "Pasta shells", "Red sauce"], "Basil and what goes with it"),
    ],
)
def test_family_names(items, name):
    assert set(bk.families(bk.mine_rules([items], min_count=1))["family"]) == {name}


@pytest.mark.parametrize("name", ["Online Retail", "Grocer", "Instacart"])
def test_real_shops_get_varied_lists(shops, name):
    found = discover(shops[name])
    uses = Counter(item for rule in found for item in rule.antecedent + rule.consequent)
    assert (len(found), max(uses.values())) == (100, 5)
    assert (2 * np.cumsum(found["same_range"].to_numpy()) <= np.arange(1, 101)).all()
    assert not any("POSTAGE" in item for item in uses)


def test_rules_across_ranges_seldom_share_words(shops):
    across = discover(shops["Online Retail"], same_range=False)
    assert len(across) == 100
    assert sum(map(calibration.share_two_words, across)) <= 15
