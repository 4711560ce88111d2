"""An item is the same in any data set, result or model: by its id, and then by its name."""

import io

import pandas as pd
import pytest

import basketry as bk
from basketry.core.matching import matching_codes

RAW = [[1, 2], [1, 2], [1, 3], [3], [1, 2, 3]]
NAMES = {1: "Tea", 2: "Jam", 3: "Scones"}
LONG = pd.DataFrame(
    [*((order, item) for order, items in enumerate(RAW) for item in items), (0, None)],
    columns=["order_id", "product_id"],
)
SOURCES = {
    "ids": lambda: bk.read(RAW),
    "named ids": lambda: bk.read(RAW, labels=NAMES),
    "floats": lambda: bk.read(LONG),
    "named floats": lambda: bk.read(LONG, labels=NAMES),
    "floats in a file": lambda: bk.read(io.StringIO(LONG.to_csv(index=False))),
    "named from a file": lambda: bk.read(io.StringIO(LONG.to_csv(index=False)), labels=NAMES),
}


def pairs(first, second):
    """The matched items by their labels, which must be the same from either side."""
    one, other = first.vocabulary, second.vocabulary
    there, back = (
        {(a.labels[c], b.labels[code]) for c, code in enumerate(matching_codes(a, b)) if code >= 0}
        for a, b in ((one, other), (other, one))
    )
    assert there == {pair[::-1] for pair in back}
    return there


@pytest.mark.parametrize("first", SOURCES)
@pytest.mark.parametrize("second", SOURCES)
def test_every_use_matches_every_spelling(first, second, tmp_path):
    one, other = SOURCES[first](), SOURCES[second]()
    rules = bk.mine_rules(one, min_count=1)
    rules.write(tmp_path / "rules.parquet")
    assert len(pairs(one, other)) == 3
    assert rules.recount(other) == rules == bk.load(tmp_path / "rules.parquet").recount(other)
    assert bk.adjust(rules, other) == bk.adjust(rules, one)
    model = bk.Recommender("confidence").fit(one)
    assert model.recommend_many(other).equals(model.recommend_many(one))
    assert model.recommend([1]) == model.recommend([one.items[one.vocabulary.find(1)]])
    assert len(bk.read(other, exclude=[1]).items) == 2


def test_named_and_raw_baskets_do_not_differ(shop):
    names = dict(enumerate(shop.items))
    raw = shop.sets.to_lists()
    assert len(bk.compare(bk.read(raw, labels=names), raw)) == 0
    assert len(bk.compare(raw, bk.read(raw, labels=names))) == 0
    changed = [[code for code in basket if names[code] != "Jam"] for basket in raw]
    assert "Jam" in bk.compare(changed, bk.read(raw, labels=names))["consequent"].explode()


def test_ids_with_a_gap_stay_whole():
    baskets = bk.read(LONG, labels={1: "Tea", 2: "Tea"})
    assert baskets.item_table().select("item", "item_id").sort("item").rows() == [
        ("3", 3),
        ("Tea [1]", 1),
        ("Tea [2]", 2),
    ]


def test_the_id_comes_first_and_the_name_second():
    old = bk.read([[1, 2, 3]], labels={1: "Tea", 2: "Jam", 3: "Gin"})
    new = bk.read([[1, 9, 8]], labels={1: "Green tea", 9: "Jam", 8: "Rum"})
    assert pairs(old, new) == {("Tea", "Green tea"), ("Jam", "Jam")}


@pytest.mark.parametrize("names", ["ba", "xy"])
def test_ids_that_contradict_the_names_are_pointed_out(caplog, names):
    one, other = (bk.read([[1, 2]], labels=dict(enumerate(x, 1))) for x in ("ab", names))
    assert pairs(one, other) == set(zip("ab", names, strict=True))
    assert "different names to 2 ids" in caplog.text


def test_two_films_with_one_title_stay_two(tmp_path):
    titles = {1: "Up", 838: "Emma", 26958: "Emma"}
    one, other = (bk.read([[1, film]], labels=titles) for film in (838, 26958))
    assert pairs(one, other) == {("Up", "Up")}


def test_a_title_that_is_a_number_is_no_id():
    named = bk.read([[1, 2, 5, 300]], labels={1: "Up", 2: "Heat", 5: "300", 300: "Alien"})
    assert [named.items[named.vocabulary.find(item)] for item in (300, "300")] == ["Alien", "300"]
    assert ("Alien", "300") in pairs(named, bk.read([["1", "2", "300"]]))
    assert ("300", "300") in pairs(named, bk.read([["Up", "Heat", "300"]]))
    without_it = bk.read([[1, 2, 5]], labels={1: "Up", 2: "Heat", 5: "300"})
    assert pairs(without_it, bk.read([[1, 300]])) == {("Up", 1)}


def test_a_batch_may_mix_ids_and_names():
    model = bk.Recommender("confidence").fit(bk.read(RAW, labels=NAMES))
    mixed = model.recommend_many([[1], ["Jam"], ["Tea", 1], ["Scones"]])
    assert mixed.equals(model.recommend_many([[1], [2], [1], [3]]))


def test_no_item_in_common_is_an_error():
    rules, other = bk.mine_rules(RAW, min_count=1), [list("abcdef")]
    for call in (
        rules.recount,
        bk.mine_itemsets(RAW, min_count=1).recount,
        bk.Recommender().fit(RAW).recommend_many,
        lambda baskets: bk.compare(RAW, baskets),
        lambda baskets: bk.compare(baskets, baskets, rules=rules),
        lambda baskets: bk.adjust(rules, baskets),
        lambda baskets: bk.non_redundant(rules, baskets),
    ):
        with pytest.raises(bk.BasketryError, match="No item is the same"):
            call(other)


def test_near_matches():
    vocabulary = bk.read(
        [["Matrix, The (1999)", "Matrix Reloaded, The (2003)", "Scones"]]
    ).vocabulary
    assert vocabulary.near_matches("the matrix")[0] == "Matrix, The (1999)"
    assert vocabulary.near_matches("Sconse") == ["Scones"]
    assert vocabulary.near_matches("") == vocabulary.near_matches("zzz") == []


def test_an_item_with_no_group_keeps_its_id():
    named, raw = (bk.read(RAW, labels=each, group_items={1: "Drinks"}) for each in (NAMES, None))
    assert pairs(named, raw) == {("Drinks", "Drinks"), ("Jam", 2), ("Scones", 3)}


def test_a_lone_text_that_is_both_a_name_and_an_id_is_the_name():
    named = bk.read([[300, 5]], labels={300: "Alien", 5: "300"})
    assert pairs(named, bk.read([["300"]])) == {("300", "300")}
    assert pairs(named, bk.read([[300]])) == {("Alien", 300)}


def test_names_are_shared_once_they_are_trimmed():
    one, other = (bk.read([[n, 3]], labels={1: "Tea ", 2: "Tea", 3: "Jam"}) for n in (1, 2))
    assert pairs(one, other) == {("Jam", "Jam")}


def test_numbers_match_as_they_print():
    assert len(pairs(bk.read([[7, 8]]), bk.read([["7.00", "8.00"]]))) == 2
    narrow = pd.DataFrame({"order": [1], "item": pd.Series([0.1], dtype="float32")})
    assert len(pairs(bk.read(narrow), bk.read([[0.1]]))) == 1
    assert bk.read([[1e19]], labels={1e19: "Tea"}).items == ["Tea"]
