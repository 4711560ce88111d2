import numpy as np
import pytest

import basketry as bk
from basketry.analysis import compare, sentences
from benchmarks import calibration
from tests.analysis.made_up import adding, noise, planted, with_columns, with_customers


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
    assert (row["change"], row["item"]) == ("association", None)
    assert sentences(table) == [
        f"Of the baskets with a, those that also have b: {row['first_rate']:.1%} in the first set "
        f"and {row['second_rate']:.1%} in the second, at like basket sizes. The link itself is "
        "stronger in the first."
    ]


def test_a_rule_whose_items_one_side_lacks():
    (row,) = compare(noise(2000, 3), with_pair(noise(2000, 4), 4, 0.8)).iter_rows(named=True)
    assert (row["differs_in"], row["higher_in"]) == ("support", "second")
    assert (row["first_count"], row["first_confidence"]) == (0, None)
    assert row["change"] == "availability"


def test_each_kind_of_change_is_named_and_association_ranks_first():
    random, size = np.random.default_rng(0), 8000
    days = np.arange(size) * 90 // size

    def side(is_second):
        def link(confidence):
            left = random.random(size) < 0.1
            return left, random.random(size) < np.where(left, confidence, 0.06)

        (a, b), (c, d), (e, f), (g, h) = map(link, (0.3 if is_second else 0.55, 0.6, 0.6, 0.6))
        if is_second:
            d &= random.random(size) < 0.4  # sells less
            f &= (days < 10) | (days > 70)  # out of stock for two months
            g |= random.random(size) < 0.2  # sells more alone
        held = dict(zip("abcdefgh", (a, b, c, d, e, f, g, h), strict=True))
        return with_columns(adding(noise(size, is_second), **held), day=days)

    table = compare(side(0), side(1))
    found = dict(zip(words(table), table.select("change", "item").rows(), strict=True))
    assert [found[pair] for pair in ("ab", "cd", "ef", "gh")] == [
        ("association", None),
        ("volume", "d"),
        ("availability", "f"),
        ("volume", "g"),
    ]
    assert (words(table)[0], table["change"][-1]) == ("ab", "availability")


def test_the_rates_are_those_tested_where_the_plain_ones_are_equal():
    def rows(size, count, share):
        others = enumerate(noise(count, size, items=200, sizes=[size]))
        return [["a", "b" if row < share * count else "x", *rest] for row, rest in others]

    first = rows(1, 3000, 0.3) + rows(20, 1000, 0.7)
    second = rows(1, 1000, 0.1) + rows(20, 3000, 0.5)
    rule = bk.mine_rules(first, min_count=1, min_confidence=0, antecedent="a", consequent="b")
    (row,) = compare(first, second, rules=rule).iter_rows(named=True)
    assert row["first_confidence"] == row["second_confidence"] == 0.4
    assert (row["first_rate"], row["second_rate"]) == pytest.approx((0.5, 0.3))


def test_random_halves_of_customers_with_habits_are_quiet():
    random = np.random.default_rng(1)
    customers = random.integers(100, size=5000)
    held = {}
    for pair in ("ab", "cd", "ef", "gh"):
        held |= dict.fromkeys(pair, random.random(5000) < random.beta(0.2, 1, 100)[customers])
    baskets = with_columns(adding(noise(5000, 9), **held), customer=customers)
    assert sum(calibration.halves_differ(baskets, random) for _ in range(10)) <= 1
    halves = [baskets.take(np.flatnonzero(customers % 2 == half)) for half in (0, 1)]
    assert len(compare(*(half.without_context() for half in halves))) > 0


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
    assert len(compare(first, with_customers(second, [5000] * 200 + list(range(1, 1801))))) == 0


def test_labels_may_differ_in_type():
    numbers = [[1, 2]] * 60 + [[1, 3]] * 40 + [[4, 5]] * 100
    assert len(compare(numbers, [list(map(str, basket)) for basket in numbers])) == 0
    assert "12" in words(compare(numbers, [["1", "3"]] * 100 + [["4", "x"]] * 100))


def test_an_empty_side_is_refused(shop):
    with pytest.raises(bk.BasketryError, match="second set has no baskets"):
        compare(shop, shop.take(np.arange(0)))
