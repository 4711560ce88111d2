import numpy as np
import pytest

import basketry as bk
from basketry.analysis import compare, sentences
from tests.analysis.made_up import noise, planted, with_customers


def with_pair(baskets, seed, confidence, share=0.1):
    return planted(baskets, seed, (["a"], share, []), (["b"], confidence, ["a"]))


def words(table):
    return ["".join(sorted(left + right)) for left, right, *_ in table.rows()]


def test_a_changed_confidence_is_counted_on_both_sides():
    first, second = with_pair(noise(2000, 1), 1, 0.8), with_pair(noise(3000, 2), 2, 0.3)
    table = compare(first, second)
    (row,) = table.iter_rows(named=True)
    assert (row["antecedent"], row["differs_in"], row["higher_in"]) == (
        ["a"],
        "confidence",
        "first",
    )
    for name, baskets in (("first", first), ("second", second)):
        with_a = [basket for basket in baskets if "a" in basket]
        both = sum("b" in basket for basket in with_a)
        assert (row[f"{name}_count"], row[f"{name}_confidence"]) == (both, both / len(with_a))
    assert sentences(table)[0].startswith(
        f"Of the baskets with a, those that also have b: {row['first_count']} ("
    )


def test_a_rule_whose_items_one_side_lacks():
    (row,) = compare(noise(2000, 3), with_pair(noise(2000, 4), 4, 0.8)).iter_rows(named=True)
    assert (row["differs_in"], row["higher_in"]) == ("support", "second")
    assert (row["first_count"], row["first_confidence"]) == (0, None)


def test_larger_baskets_alone_are_no_difference():
    small, large = noise(3000, 5, sizes=range(1, 12)), noise(3000, 6, sizes=[*range(1, 30)])
    rules = bk.mine_rules(small, min_count=200, min_confidence=0).sort()
    assert (rules.recount(large)["confidence"] > rules["confidence"] + 0.1).all()
    assert len(compare(small, large, rules=rules)) == 0


def test_random_halves_are_quiet(shop):
    random = np.random.default_rng(0)
    halves = (np.array_split(random.permutation(len(shop)), 2) for _ in range(20))
    assert sum(len(compare(*map(shop.take, each))) > 0 for each in halves) <= 3


def test_one_customers_habit_is_no_difference():
    first, second = with_pair(noise(2000, 7), 7, 0.3), with_pair(noise(2000, 8), 8, 0.3)
    second[:200] = [[*basket, "a", "b"] for basket in second[:200]]
    assert "ab" in words(compare(first, second))
    assert len(compare(first, with_customers(second, [0] * 200 + list(range(1, 1801))))) == 0


def test_labels_may_differ_in_type():
    numbers = [[1, 2]] * 60 + [[1, 3]] * 40 + [[4, 5]] * 100
    assert len(compare(numbers, [list(map(str, basket)) for basket in numbers])) == 0
    assert "12" in words(compare(numbers, [["1", "3"]] * 100 + [["4", "x"]] * 100))


def test_an_empty_side_is_refused(shop):
    with pytest.raises(bk.BasketryError, match="second set has no baskets"):
        compare(shop, shop.take(np.arange(0)))
