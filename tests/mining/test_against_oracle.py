"""Seeded property tests: every miner gives what brute force gives."""

from fractions import Fraction

import pytest

import basketry as bk
from basketry.kernels.itemsets import counting, database, depth_first, levelwise
from basketry.kernels.rules import splitting as rules
from tests import oracle

pytestmark = pytest.mark.parametrize("seed", range(36))
ALGORITHMS = ("eclat", "apriori")


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch, seed):
    """For odd seeds, make small data go through splitting, growing and many blocks."""
    if seed % 2:
        monkeypatch.setattr(depth_first, "_WORK_PER_SLICE", 3000)
        monkeypatch.setattr(depth_first, "_FIRST_CAPACITY", 8)
        monkeypatch.setattr(database, "_LEAST_LINES_PER_BLOCK", 900)
        monkeypatch.setattr(rules, "_CODES_PER_TASK", 500)
        monkeypatch.setattr(counting, "WORK_PER_TASK", 50_000)
        monkeypatch.setattr(levelwise, "WORK_PER_TASK", 50_000)


def case(seed):
    baskets, chance = oracle.random_baskets(seed)
    return baskets, chance, chance.choice([1, 2, 3, 5, len(baskets) // 10 + 1])


def rule_options(baskets, chance):
    items = sorted({item for basket in baskets for item in basket})

    def side():
        size = chance.choice([1, 2, len(items) // 2 + 1])
        return chance.choice([None, chance.sample(items[: 3 * size], min(size, len(items)))])

    return {
        "min_confidence": Fraction(chance.randint(0, 6), 6),
        "min_lift": chance.choice([0, 0, 1, Fraction(4, 3)]),
        "max_consequent": chance.choice([None, 1, 2]),
        "antecedent": side(),
        "consequent": side(),
    }


def test_all_itemsets(seed):
    baskets, _, count = case(seed)
    expected = oracle.itemsets(baskets, count)
    for algorithm in ALGORITHMS:
        found = bk.mine_itemsets(baskets, min_count=count, algorithm=algorithm)
        assert oracle.itemsets_as_dict(found) == expected


def test_kinds_and_sizes(seed):
    baskets, chance, count = case(seed)
    for kind in ("all", "closed", "maximal", "generators"):
        smallest = chance.choice([1, 1, 2, 3, 4])
        sizes = {"min_size": smallest, "max_size": chance.choice([None, smallest, smallest + 1])}
        algorithm = chance.choice(ALGORITHMS) if kind == "all" else "auto"
        found = bk.mine_itemsets(baskets, min_count=count, kind=kind, algorithm=algorithm, **sizes)
        assert oracle.itemsets_as_dict(found) == oracle.itemsets(baskets, count, kind, **sizes)


def test_top(seed):
    baskets, chance, _ = case(seed)
    top, smallest = chance.choice([1, 7, 300]), chance.randint(1, 3)
    kind = chance.choice(["all", "closed", "generators"])
    every = oracle.itemsets(baskets, 1, kind, smallest)
    ranked = sorted(every, key=lambda each: (-every[each], len(each), sorted(each)))
    found = bk.mine_itemsets(baskets, top=top, min_size=smallest, kind=kind)
    assert oracle.itemsets_as_dict(found) == {each: every[each] for each in ranked[:top]}


def test_rules(seed):
    baskets, chance, count = case(seed)
    for options in ({"min_confidence": Fraction(1, 3)}, rule_options(baskets, chance)):
        largest = chance.choice([None, 2, 3])
        wholes = oracle.itemsets(baskets, count, max_size=largest)
        expected = oracle.rules(baskets, wholes, **options)
        for algorithm in ALGORITHMS:
            found = bk.mine_rules(
                baskets, min_count=count, max_size=largest, algorithm=algorithm, **options
            )
            assert oracle.rules_as_dict(found) == expected


def test_rules_from_some_itemsets(seed):
    baskets, chance, count = case(seed)
    kind, options = chance.choice(["all", "closed", "maximal"]), rule_options(baskets, chance)
    itemsets = bk.mine_itemsets(baskets, min_count=count, kind=kind)
    itemsets = itemsets.filter([chance.random() < 0.7 for _ in range(len(itemsets))])
    expected = oracle.rules(baskets, oracle.itemsets_as_dict(itemsets), **options)
    assert oracle.rules_as_dict(itemsets.rules(**options)) == expected


def test_recount(seed):
    baskets, _, count = case(seed)
    later, _ = oracle.random_baskets(seed + 1000)
    counts = oracle.count_everything(later)
    found = bk.mine_rules(baskets, min_count=count, max_size=4).recount(later)
    sides = [(frozenset(rule.antecedent), frozenset(rule.consequent)) for rule in found]
    assert found.basket_count == len(later)
    assert found["count"].to_list() == [counts[left | right] for left, right in sides]
    assert found["antecedent_count"].to_list() == [counts[left] for left, _ in sides]
    assert found["consequent_count"].to_list() == [counts[right] for _, right in sides]


def test_order_does_not_depend_on_threads(seed):
    baskets, chance, count = case(seed)
    kind = chance.choice(["all", "closed", "maximal", "generators"])
    for mine, options in ((bk.mine_itemsets, {"kind": kind}), (bk.mine_rules, {})):
        one, many = (mine(baskets, min_count=count, threads=n, **options) for n in (1, 5))
        assert one == many
