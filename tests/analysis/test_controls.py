"""Seasons, stores and tastes are no findings, and real rules beside them still are."""

import numpy as np
import pytest

import basketry as bk
from basketry import adjust, discover, related, significant, substitutes
from benchmarks import calibration
from tests.analysis.made_up import adding, itemsets, noise, with_columns

SIZE = 6000
NOISE = noise(SIZE, 0, items=30)


def shop_where(seed, x_sells, y_sells=None):
    """A real rule a → b, and items x and y that are bought independently where they sell."""
    random = np.random.default_rng(seed)
    limits = {"day": 365, "customer": 200, "store": 8}
    columns = {name: random.integers(limit, size=SIZE) for name, limit in limits.items()}
    a, b, x, y = random.random((4, SIZE))
    held = {
        "a": a < 0.04,
        "b": b < np.where(a < 0.04, 0.4, 0.04),
        "x": (x < 0.4) & x_sells(**columns),
        "y": (y < 0.4) & (y_sells or x_sells)(**columns),
    }
    return with_columns(adding(NOISE, **held), **columns)


CASES = {
    "a month": (lambda day, **_: day >= 334, None),
    "a fortnight across two months": (lambda day, **_: abs(day - 90) <= 7, None),
    "a store": (lambda store, **_: store == 3, ["store"]),
    "a taste": (lambda customer, **_: customer < 30, None),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("shared", CASES)
def test_a_pair_that_only_shares_something_is_no_finding(shared, seed):
    sells, within = CASES[shared]
    baskets = shop_where(seed, sells)
    assert "xy" in itemsets(discover(baskets.without_context()))
    assert itemsets(discover(baskets, within=within)) == ["ab"]
    pairs = bk.mine_rules(baskets, min_count=10, min_confidence=0, max_size=2)
    assert set(itemsets(significant(pairs, baskets, within=within))) == {"ab"}
    assert set(related(baskets, within=within).filter("significant")["item"]) == {"a", "b"}


def test_the_measures_tell_a_season_from_a_taste_from_a_rule():
    def lifts(baskets, left, right):
        rules = bk.mine_rules(
            baskets, min_count=1, min_confidence=0, antecedent=left, consequent=right
        )
        rule = adjust(rules, baskets)[0]
        return [each > 2 for each in (rule.lift, rule.adjusted_lift, rule.customer_lift)]

    seasonal, tasteful = (shop_where(0, CASES[each][0]) for each in ("a month", "a taste"))
    assert lifts(seasonal, "x", "y") == [True, False, True]
    assert lifts(tasteful, "x", "y") == [True, True, False]
    assert lifts(tasteful, "a", "b") == [True, True, True]


def test_the_expected_count_is_what_each_baskets_peers_give():
    random = np.random.default_rng(0)
    stores, (a, b) = random.integers(40, size=400), random.random((2, 400)) < 0.4
    rows = [["a" if left else "c", "b" if right else "d"] for left, right in zip(a, b, strict=True)]
    baskets = with_columns(rows, store=stores)
    rules = bk.mine_rules(baskets, min_count=1, min_confidence=0, antecedent="a", consequent="b")
    peers = (stores[:, None] == stores) & ~np.eye(400, dtype=bool)
    expected = sum(b[peers[row]].mean() for row in np.flatnonzero(a))
    assert adjust(rules, baskets, within="store")[0].excess == pytest.approx(
        (a & b).sum() - expected
    )


def test_the_output_says_what_was_allowed_for():
    baskets = shop_where(0, CASES["a month"][0])
    for within, words in (
        (None, "basket size, month, day and customers' tastes"),
        ("store", "basket size, month, store, day and customers' tastes"),
        (["quarter", "weekday"], "basket size, quarter, weekday and customers' tastes"),
        ("", "basket size and customers' tastes"),
    ):
        assert (
            f"Allowed for {words}{'.;'[within != 'store']}" in discover(baskets, within=within).note
        )
    assert "xy" in itemsets(discover(baskets, within=""))


@pytest.mark.parametrize(
    ("x_sells", "y_sells"),
    [
        (lambda day, **_: day < 165, lambda day, **_: day >= 165),
        (lambda day, **_: day // 30 % 2 == 0, lambda day, **_: day // 30 % 2 == 1),
        (lambda day, **_: day // 3 % 2 == 0, lambda day, **_: day // 3 % 2 == 1),
        (lambda customer, **_: customer < 100, lambda customer, **_: customer >= 100),
    ],
    ids=["renamed", "by turns", "by days", "to other people"],
)
def test_substitutes_must_have_had_the_chance_to_meet(x_sells, y_sells):
    baskets = shop_where(0, x_sells, y_sells)
    assert "xy" in itemsets(substitutes(baskets.without_context()))
    assert "xy" not in itemsets(substitutes(baskets))


def test_substitutes_on_sale_together_for_part_of_the_year_are_found():
    def on_a_side(side):
        return lambda day, store, **_: (day < 200) & (store % 2 == side)

    baskets = shop_where(0, on_a_side(0), on_a_side(1))
    assert itemsets(substitutes(baskets)) == ["xy"]
    assert len(substitutes(baskets, within="store")) == 0


def test_a_rule_that_rests_on_a_few_baskets_with_no_customer_may_be_one_buyers():
    random = np.random.default_rng(0)
    customers, is_anonymous = random.integers(200, size=SIZE).tolist(), np.arange(SIZE) < 100
    x, y = (random.random((2, SIZE)) < 0.03) | is_anonymous
    baskets = with_columns(adding(NOISE, x=x, y=y), customer=[None] * 100 + customers[100:])
    assert itemsets(discover(baskets.without_context())) == ["xy"]
    assert len(discover(baskets)) == 0


def test_the_grocer_is_quiet_where_only_households_differ(shops):
    grocer, random = shops["Grocer"], np.random.default_rng(0)
    grocer = grocer.take(np.flatnonzero(grocer.customers % 3 == 0))
    assert not calibration.halves_differ(grocer, random)
    assert len(discover(calibration.shuffled_by_customer(grocer, seed=0))) == 0
