"""Thresholds, limits and odd data, each a fault that users have met elsewhere."""

import math
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import basketry as bk
from tests.oracle import itemsets_as_dict, rules_as_dict, spelled
from tests.platforms import compiled

both_algorithms = pytest.mark.parametrize("algorithm", ["eclat", "apriori"])
FORTY = [list(range(40))] * 10


def counts(text, **options):
    found = itemsets_as_dict(bk.mine_itemsets(spelled(text), **options))
    return {"".join(sorted(items)): count for items, count in found.items()}


def arrows(text, **options):
    found = rules_as_dict(bk.mine_rules(spelled(text), **options))
    return {">".join("".join(sorted(side)) for side in sides) for sides in found}


@both_algorithms
@pytest.mark.parametrize(
    "support", [0.07, "7%", "0.07", Fraction(7, 100), Decimal("0.07"), np.float32(0.07)]
)
def test_support_on_the_threshold(algorithm, support):
    found = counts("ab x7, c x93", min_support=support, algorithm=algorithm)
    assert found == {"a": 7, "b": 7, "ab": 7, "c": 93}


@compiled
def test_a_computed_share_means_its_fraction():
    for total in (7, 49, 1000):
        baskets = bk.read([list(range(size + 1)) for size in range(total)])
        for count in range(1, total + 1, 1 + total // 50):
            found = bk.mine_itemsets(baskets, min_support=count / total, max_size=1)
            assert found["count"].min() == count


@both_algorithms
def test_rules_on_the_threshold(algorithm):
    options = {"min_count": 1, "algorithm": algorithm}
    assert "a>b" in arrows("ab x3, a, c", min_confidence=0.75, **options)
    assert "a>b" not in arrows("ab x3, a, c", min_confidence="0.75" + "0" * 30 + "1", **options)
    assert arrows("ab x3, a, b x12, c x4", min_confidence=0, min_lift=1, **options) == {
        "a>b",
        "b>a",
    }
    assert "M>I" in arrows("MIS, IS, MS, MI, IS", min_lift=5 / 6, **options)


@both_algorithms
def test_small_cases(algorithm):
    assert not arrows("ab, a x4, c x5", min_support=0.5, min_confidence=0.1, algorithm=algorithm)
    quarter = {"min_support": 0.25, "algorithm": algorithm}
    assert set(counts("ua x2, ub, u", **quarter)) == {"u", "a", "b", "au", "bu"}
    assert "a>u" in arrows("ua x2, ub, u", min_lift=1, **quarter)
    assert len(counts("xyz x2, xy, xz, yz", min_support=0.4, algorithm=algorithm)) == 7
    assert not arrows(
        "xyz x2, xy, xz, yz", min_support=0.4, min_confidence=0.9, algorithm=algorithm
    )
    assert len(counts("abcdefghi x2, z", min_support=0.5, algorithm=algorithm)) == 511
    assert counts("aab, a, bbb, c", min_count=1, algorithm=algorithm) == {
        "a": 2,
        "b": 2,
        "ab": 1,
        "c": 1,
    }


def test_maximal():
    assert counts("pq x2, pr, r x2", min_support=0.2, kind="maximal") == {"pq": 2, "pr": 1}


def test_empty_baskets_count():
    rules = bk.mine_rules([["a", "b"], ["a", "b"], [], []], min_count=1)
    assert [(rule.support, rule.lift) for rule in rules] == [(0.5, 2)] * 2


@both_algorithms
def test_an_empty_result_has_its_columns_and_a_reason(algorithm):
    for mine, width in ((bk.mine_itemsets, 3), (bk.mine_rules, 6)):
        found = mine(spelled("a, b, c"), min_support=0.9, algorithm=algorithm)
        assert found.sort().to_polars().shape == found.to_pandas().shape == (0, width)
        assert "best support is 1/3" in found.note


@compiled
@both_algorithms
def test_many_rare_items(algorithm):
    baskets = [["hub", f"item {number}"] for number in range(200_000)]
    found = bk.mine_itemsets(baskets, min_support=0.5, algorithm=algorithm)
    assert itemsets_as_dict(found) == {frozenset(["hub"]): 200_000}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "discover"),
        ({"min_support": 0}, "above 0"),
        ({"min_support": 5}, "min_support=0.05.*min_count=5"),
        ({"min_support": math.nan}, "must be a number"),
        ({"min_support": "lots"}, "must be a number"),
        ({"min_support": 0.1, "min_count": 2}, "not both"),
        ({"min_count": 0.5}, "whole number"),
        ({"min_count": True}, "whole number"),
        ({"min_count": 1, "min_confidence": 80}, "min_confidence=0.8"),
        ({"min_count": 1, "min_lift": -1}, "0 or more"),
        ({"min_count": 1, "max_size": 1}, "2 or more"),
        ({"min_count": 1, "threads": 0}, "threads"),
        ({"min_count": 1, "algorithm": "magic"}, "auto, apriori, eclat"),
        ({"min_count": 1, "consequent": "Tee"}, "Did you mean 'Tea'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(bk.BasketryError, match=message):
        bk.mine_rules([["Tea", "Jam"]], **options)


@compiled
@both_algorithms
def test_forty_items_together_are_refused_with_advice(algorithm):
    with pytest.raises(bk.TooManyResultsError, match=r"20,000,000.*max_size=\d.*1 closed itemset"):
        bk.mine_itemsets(FORTY, min_count=1, algorithm=algorithm)
    assert len(bk.mine_itemsets(FORTY, min_count=1, max_size=2, algorithm=algorithm)) == 820


def test_forty_items_together_are_found_directly():
    for kind in ("closed", "maximal"):
        assert bk.mine_itemsets(FORTY, min_count=1, kind=kind)["items"].to_list() == FORTY[:1]
    assert len(bk.mine_itemsets([*FORTY, []], min_count=1, kind="generators")) == 40
    assert len(bk.mine_itemsets(FORTY, min_count=1, min_size=39)) == 41
    assert bk.mine_itemsets(FORTY, top=42)["size"].sum() == 40 + 2 * 2
    closed = bk.mine_itemsets(FORTY, min_count=1, kind="closed")
    assert len(closed.rules(max_consequent=1)) == 40


def test_sides_prune_the_search():
    baskets = [*FORTY, *[[1, 2, 99]] * 5]
    assert len(bk.mine_rules(baskets, min_count=5, min_confidence=0, consequent=99)) == 3
    found = bk.mine_rules(baskets, min_count=5, antecedent=[3, 4], max_consequent=1)
    assert len(found) == 39 + 39 + 38


@both_algorithms
@pytest.mark.parametrize("mine", [bk.mine_itemsets, bk.mine_rules])
def test_the_limit_is_exact_and_the_advice_fits(mine, algorithm):
    baskets = spelled("abcde x2, abc x3, ab x5, f")
    options = {"min_count": 1, "algorithm": algorithm}
    size = len(mine(baskets, **options))
    assert len(mine(baskets, max_results=size, **options)) == size
    with pytest.raises(bk.TooManyResultsError) as refusal:
        mine(baskets, max_results=size - 1, **options)
    support, promised = re.search(
        r"`min_support=([\d.]+)` gives (\d+)", str(refusal.value)
    ).groups()
    assert len(mine(baskets, min_support=support, max_results=size - 1)) == int(promised)


def test_few_rules_from_many_itemsets_are_not_refused():
    baskets = spelled("abcde x2, xy, z x5")
    assert len(bk.mine_rules(baskets, min_count=1, min_lift=8, max_results=2)) == 2


def test_a_kind_says_when_it_overrides_the_algorithm(caplog):
    found = bk.mine_itemsets(FORTY, min_count=1, kind="closed", algorithm="apriori")
    assert (len(found), found.options["algorithm"]) == (1, "eclat")
    assert "always mined by" in caplog.text


@compiled
def test_a_top_beyond_the_limit_is_refused():
    with pytest.raises(bk.TooManyResultsError):
        bk.mine_itemsets(FORTY, top=10**9)


@pytest.mark.parametrize("baskets", [[], [[]], [[None]], [["a"]]])
def test_next_to_no_data(baskets):
    found = int(baskets == [["a"]])
    for options in ({"algorithm": "apriori"}, {"kind": "maximal"}, {"top": 3}):
        assert (
            len(bk.mine_itemsets(baskets, min_support=0.5, **options).sort().to_polars()) == found
        )
    assert (
        len(bk.mine_rules(baskets, min_count=1).with_measures().recount(baskets).to_polars()) == 0
    )
    assert "Apriori on" in repr(bk.explain(baskets, min_count=1))
