"""Findings where dates, prices, quantities or customers are missing or coarse."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import basketry as bk
from basketry.example import shop

BASKETS = 4000


def with_a_new_name(time):
    """Old is sold in the first half, with a seasonal partner, and New in the second."""
    chance, rows = np.random.default_rng(0), []
    for basket in range(BASKETS):
        offered = ["Old", "Holly"] if basket < BASKETS / 2 else ["New"]
        items = [item for item in (*offered, *"abcdefgh") if chance.random() < 0.3]
        rows += [(basket, item, time(basket)) for item in items]
    return bk.read(
        pl.DataFrame(rows, ["order", "item", "time"], orient="row", infer_schema_length=None)
    )


def day(basket):
    return date(2025, 1, 1) + timedelta(basket // 11)


@pytest.mark.parametrize("time", [lambda n: day(n) if n % 2 else None, lambda n: n // 11])
def test_some_dates_or_day_numbers_are_enough(time):
    baskets = with_a_new_name(time)
    assert (len(bk.substitutes(baskets)), len(bk.discover(baskets))) == (0, 0)


def test_an_item_bought_on_its_own_trip_is_no_substitute():
    chance = np.random.default_rng(0)
    shares = chance.choice([0.1, 0.2, 0.4], (6000, 1))
    baskets = [np.flatnonzero(row).tolist() for row in chance.random((6000, 20)) < shares]
    assert len(bk.substitutes([each for each in baskets if each] + [[99]] * 1500)) == 0


def basil_money(lines):
    found = bk.discover(lines, antecedent="Basil", consequent="Parmesan")
    return found["money"][0]


def test_missing_prices_do_not_lower_the_value():
    unpriced = pl.when((pl.col("Item") != "Parmesan") | (pl.col("Invoice") % 10 == 0)).then("Price")
    some = shop().with_columns(Price=unpriced)
    assert basil_money(some) == pytest.approx(basil_money(shop()), rel=0.15)


def test_a_reseller_with_no_customer_number_sets_no_value():
    is_theirs = pl.col("Invoice") % 8 == 0
    lines = shop().with_columns(
        Customer=pl.when(~is_theirs).then("Customer"),
        Quantity=pl.col("Quantity") * pl.when(is_theirs).then(30).otherwise(1),
    )
    assert basil_money(lines) == pytest.approx(basil_money(shop()), rel=0.1)


def test_a_negative_total_is_a_refund():
    lines = {
        "order": [1, 1, 1, 2],
        "customer": "x",
        "item": [*"abca"],
        "amount": [4.0, 0, None, -1],
    }
    baskets = bk.read(pl.DataFrame(lines))
    assert (list(baskets), list(baskets.returns)) == ([["a", "b", "c"]], [["a"]])


def test_one_broad_category_is_no_range():
    broad = pl.when(pl.col("Item") == "Carrier bag").then(pl.lit("Other")).otherwise(pl.lit("Food"))
    assert len(bk.discover(shop().with_columns(Category=broad))) == len(
        bk.discover(shop().drop("Category"))
    )


def test_the_note_says_what_is_held_fixed_now():
    baskets = bk.read(shop().rename({"Region": "Store"}))
    rules = bk.adjust(bk.mine_rules(baskets, min_count=200), baskets)
    assert "`within='Store'`" in rules.note
    again = bk.adjust(rules, baskets, within="Store").note
    assert (again.count("Allowed for"), "`within=" in again) == (1, False)
    assert "no other to be compared with" in bk.discover(baskets, within="Invoice").note
