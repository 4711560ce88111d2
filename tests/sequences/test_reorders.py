"""`reorders` on customers whose habits are known."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import basketry as bk
from tests.platforms import compiled
from tests.sequences.by_hand import START, as_baskets

END = 360
HABITS = {
    "weekly": range(0, END + 1, 7),
    "due": range(END - 32 - 300, END - 31, 30),
    "lapsed": range(0, 150, 10),
    "once": [END - 5],
    "twice": [END - 7, END - 5],
    "same day": [END - 40, END - 40 + 0.25, END - 10],
    **{f"monthly {n}": range(n, END + 1, 28 + n % 5) for n in range(30)},
}


def day(number):
    return (START + timedelta(days=number)).date()


@pytest.fixture(scope="module")
def baskets():
    """Everyone buys coffee, and a kettle with the first of it."""
    days = [[*each] for each in HABITS.values()]
    return as_baskets([[["coffee", "kettle"], *[["coffee"]] * (len(d) - 1)] for d in days], days)


def rows_of(table):
    return {[*HABITS][row["customer"]]: row for row in table.iter_rows(named=True)}


def test_intervals_dates_and_statuses(baskets):
    table = bk.reorders(baskets)
    assert table.columns[:6] == ["customer", "item", "purchases", "last", "usual_days", "due"]
    assert table["item"].unique().to_list() == ["coffee"]
    weekly, due, lapsed = map(rows_of(table).get, ("weekly", "due", "lapsed"))
    assert (weekly["purchases"], weekly["last"], weekly["due"]) == (52, day(357), day(364))
    assert (weekly["usual_days"], weekly["status"]) == (pytest.approx(7, abs=0.2), "not yet")
    assert (due["due"], due["status"]) == (day(END - 2), "due")
    assert (lapsed["due"], lapsed["status"]) == (None, "lapsed")
    assert lapsed["probability"] < 0.02 < 0.7 < due["probability"] < weekly["probability"] <= 1
    assert table["status"].unique(maintain_order=True).to_list() == ["due", "not yet", "lapsed"]


def test_few_purchases_borrow_from_other_buyers(baskets):
    rows = rows_of(bk.reorders(baskets))
    assert 22 < rows["once"]["usual_days"] < 32
    assert 2 < rows["twice"]["usual_days"] < rows["once"]["usual_days"]
    assert rows["same day"]["purchases"] == 2


def test_as_of_sees_nothing_later(baskets):
    earlier = bk.reorders(baskets.filter(f"time <= '{day(140)}'"), as_of=day(140))
    for as_of in (day(140), str(day(140)), np.datetime64(day(140)), datetime(2024, 5, 20, 12)):
        assert rows_of(bk.reorders(baskets, as_of=as_of)) == {
            name: pytest.approx(row) for name, row in rows_of(earlier).items()
        }
    assert rows_of(earlier)["lapsed"]["status"] == "not yet"


def test_nobody_is_overdue_for_ever(baskets):
    assert bk.reorders(baskets, as_of=date(2026, 1, 1))["status"].unique().to_list() == ["lapsed"]


def milk_on(days):
    return as_baskets([[["milk"]] * len(each) for each in days], days)


def test_a_regular_customer_is_believed_against_all_others():
    days = [range(80, 321, 60), *(range(n % 7, 365, 7) for n in range(200))]
    row = bk.reorders(milk_on(days)).filter(purchases=5).row(0, named=True)
    assert (row["usual_days"], row["status"]) == (pytest.approx(60, abs=2), "not yet")


def test_status_and_probability_agree_on_who_has_gone():
    chance = np.random.default_rng(0)
    days = [np.unique(chance.integers(end, size=end // 5)).tolist() for end in [365, 250] * 200]
    table = bk.reorders(milk_on(days))
    gone, active = (table.filter(pl.col("customer") % 2 == odd) for odd in (1, 0))
    assert gone["status"].unique().to_list() == ["lapsed"]
    assert gone["probability"].mean() < 0.05
    assert (active["status"] == "lapsed").mean() < 0.04


def test_a_long_interval_does_not_keep_a_purchase_due():
    days = [[n, n + 200 + n] for n in range(60)] + [[0, 1, 120]]
    assert bk.reorders(milk_on(days), as_of=day(320 + 365))["status"].eq("lapsed").all()


@pytest.mark.parametrize("stray", [10_000, -19_000])
def test_a_mistyped_year_is_left_out_with_a_warning(stray, caplog):
    days = [[*range(n % 7, 365, 7)] for n in range(20)]
    assert bk.reorders(milk_on([*days, [stray]])).equals(bk.reorders(milk_on(days)))
    assert f"1 line dated far from the rest ({day(0)} to {day(364)})" in caplog.text


@pytest.mark.parametrize("as_of", ["soon", "01/02/2024", 20240102, "2023-12-31"])
def test_a_day_that_makes_no_sense(baskets, as_of):
    with pytest.raises(bk.BasketryError, match=r"`as_of=` (must be a date|is before the data)"):
        bk.reorders(baskets, as_of=as_of)


def test_with_no_repeats_the_table_is_empty_but_typed():
    table = bk.reorders(as_baskets([[["a"], ["b"]]], [[0, 9]]))
    assert (len(table), table["due"].dtype, table["item"].dtype) == (0, pl.Date, pl.String)


def test_ids_stand_beside_names(baskets):
    named = bk.read(baskets, labels={"coffee": "Dark roast", "kettle": "Kettle"})
    assert bk.reorders(named).select("item", "item_id").row(0) == ("Dark roast", "coffee")


@compiled
def test_it_beats_frequency_and_recency_at_the_grocer(data):
    from benchmarks import reordering

    table = reordering.measure(bk.read(data / "grocer" / "transactions.parquet"), splits=1)
    ours, *others = (reordering.precision(table, each) for each in reordering.RANKINGS.values())
    assert ours > max(others)
