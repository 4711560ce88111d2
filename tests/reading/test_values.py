"""Quantities, prices, customers and times, and `where`."""

from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

import basketry as bk
from basketry.core.cells.column import factorize

SALES = """Invoice,Item,Quantity,Price,Customer,Date
1,tea,2,1.5,,2024-01-02
1,jam,1,3,C7,2024-01-02
1,tea,1,2,C7,2024-01-01
1,jam,-1,3,C7,2024-01-03
C2,tea,-1,1.5,C7,2024-01-04
3,,1,0,C8,2024-01-05

4,POST,1,9,NULL,2024-01-06
C5,POST,-1,9,C8,2024-01-07
6,jam,1,,C7,
6,tea,,1,C7,
"""


def table(saved, column, cells, separator=","):
    """A basket for each cell, whose one item is its position."""
    rows = (f'{n}{separator}{n}{separator}"{cell}"\n' for n, cell in enumerate(cells))
    return saved(separator.join(["order", "item", column]) + "\n" + "".join(rows))


def test_only_a_positive_net_is_a_purchase(saved):
    baskets = bk.read(saved(SALES), exclude="POST")
    assert list(baskets) == [["tea"], [], ["jam"]]
    assert baskets.context.keys["Invoice"].to_list() == ["1", "4", "6"]
    np.testing.assert_equal(baskets.lines["amount"], [5, np.nan])
    assert baskets.lines["time"].tolist() == [datetime(2024, 1, 1), None]
    assert baskets.customers[0] == baskets.customers[2] != baskets.customers[1] == -1
    assert baskets.summary().lines == {
        "kept": 2,
        "blank": 1,
        "with no item": 1,
        "with no quantity": 1,
        "returned, or with a net quantity of 0": 4,
        "excluded": 1,
        "merged with a line of the same basket and item": 1,
    }
    assert baskets.origin.lines == 11


def test_netting_can_be_turned_off(saved):
    assert len(bk.read(saved(SALES), quantity="")) == 5


def test_rounding_makes_no_purchase(saved):
    assert bk.read(saved("order,item,qty\n1,a,0.1\n1,a,0.2\n1,a,-0.3\n1,b,1e-20\n")).items == ["b"]


@pytest.mark.parametrize(
    ("cells", "separator", "numbers"),
    [
        (["2,55", "1.234,5", "1.200"], ";", [2.55, 1234.5, 1200]),
        (["1,234.5", "1,200", "1.200"], ";", [1234.5, 1200, 1.2]),
        (["1,200", "1.5e3", "1,23,456"], ",", [1200, 1500, 123456]),
        (["(3)", "3-", "−3", "-$3", "1\u00a0234,5 €"], ",", [-3, -3, -3, -3, 1234.5]),
        (["n/a", "NaN", "\uff12"], ",", [np.nan, np.nan, 2]),
    ],
)
def test_numbers_as_people_write_them(cells, separator, numbers, saved):
    np.testing.assert_equal(
        bk.read(table(saved, "price", cells, separator)).lines["amount"], numbers
    )


def test_a_number_that_reads_two_ways(saved):
    path = table(saved, "price", ["1.200", "3"], ";")
    with pytest.raises(bk.BasketryError, match=r"'1.200' .* two ways. Give `decimal="):
        bk.read(path, price="price")
    assert bk.read(path, decimal=",").lines["amount"].tolist() == [1200, 3]


@pytest.mark.parametrize("cells", [["1", "two"], ["1 kg", "500 g"], ["1", "inf"]])
def test_a_quantity_must_be_a_number(cells, saved):
    with pytest.raises(bk.BasketryError, match="is not a number"):
        bk.read(table(saved, "quantity", cells))


@pytest.mark.parametrize(
    "written",
    [
        "2024-01-31 15:00:00", "2024-01-31T15:00:00.000+01:00", "2024/1/31 15:00",
        "1/31/24 3:00 PM", "31.01.2024 15:00", "31 Jan 2024 15:00", "31-JAN-24 15:00",
        "January 31, 2024 3:00pm", "Wed, 31 Jan 2024 15:00:00 GMT", "1706713200", "1706713200000",
        "45322.625", "31/01/2024 15:00",
    ],
)  # fmt: skip
def test_times_as_people_write_them(written, saved):
    path = table(saved, "date", [written, ""])
    assert bk.read(path, time="date").lines["time"].tolist() == [datetime(2024, 1, 31, 15), None]
    assert bk.read(path, where="date = '2024-01-31'").items == ["0"]
    assert bk.read(path, where="date between '2024-01-31 14:59' and '1 Feb 2024'").items == ["0"]


@pytest.mark.parametrize(
    ("role", "cells"), [("time", ["01/02/2024"]), ("time", ["soon"]), ("price", ["free"])]
)
def test_a_doubtful_column_stops_only_those_who_ask_for_it(role, cells, saved, notes):
    path = table(saved, role, cells)
    baskets = bk.read(path)
    assert not {"time", "amount"} & set(baskets.lines)
    assert f"Read no {role}s" in notes.text
    with pytest.raises(bk.BasketryError, match=cells[0]):
        bk.read(path, **{role: role})


def test_a_date_that_reads_two_ways(saved):
    path = table(saved, "day", ["01/02/2024", "02/01/2024"])
    with pytest.raises(bk.BasketryError, match="`date_order='dmy'` or `date_order='mdy'`"):
        bk.read(path, where="day >= '2024-02-01'")
    assert bk.read(path, where="day >= '2024-02-01'", date_order="dmy").items == ["0"]
    assert bk.read(path, where="day >= '2024-02-01'", date_order="mdy").items == ["1"]


ROWS = pl.DataFrame(
    {
        "order": [1, 2, 3],
        "item": ["a", "b", "c"],
        "code": ["007", "7", "C7"],
        "Unit Price": [9.5, 10.0, 100.0],
        "size": [10, 9, None],
        "town": ["Málaga", " O'Fallon ", None],
        "Date": [date(2024, 1, 9), date(2024, 1, 10), date(2024, 11, 1)],
        "gift": [True, False, None],
    }
)


@pytest.mark.parametrize(
    ("where", "items"),
    [
        ("code = 7", "ab"),
        ("code != 7", "c"),
        ("code = '007'", "a"),
        ("CODE not like 'C%'", "ab"),
        ('"unit price" >= 10', "bc"),
        ("10 <= unit_price", "bc"),
        ("unit_price * 2 < 20 or size is null", "ac"),
        ("size > unit_price", "a"),
        ("size in (9, -1)", "b"),
        ("size = '9'", "b"),
        ("not (size between 10 and 20)", "b"),
        ("town in ('Ma\u0301laga', 'O''Fallon')", "ab"),
        ("lower(town) == 'málaga'", "a"),
        ("town <> 'Málaga'", "b"),
        ("date > DATE '2024-01-09'", "bc"),
        ("date in ('2024-01-09', '2024-11-01')", "ac"),
        ("date_part('month', Date) = 11", "c"),
        ("gift = true", "a"),
        ("gift", "a"),
        ("not gift", "b"),
        ("gift is not null", "ab"),
    ],
)
def test_where_is_the_same_for_typed_and_written_values(where, items, saved):
    for source in (ROWS, ROWS.to_pandas(), saved(ROWS.write_csv())):
        assert bk.read(source, where=where).items == list(items)


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("town = Rye", "no column 'Rye'"),
        ("town = 'Rye", "not closed"),
        ("size >", "Cannot use `where=`"),
        ("size + 1", "not true or false"),
        ("code > 5", "'C7' in data row 3, which is not a number"),
        ("date > 2024-01-09", "needs quotes"),
        ("date > '01/02/2024'", "two ways"),
        ("date > 'June'", "not a date"),
        ("town = 'Rye'", "No basket is left"),
        ("item in (select item from read_csv('other.csv'))", "no column 'select'"),
        ("item in (read_csv('other.csv'))", "the functions are"),
    ],
)
def test_a_bad_condition_gets_a_message(where, cause, saved):
    with pytest.raises(bk.BasketryError, match=cause):
        bk.read(saved(ROWS.write_csv()), where=where)


def test_a_value_in_another_case_is_pointed_out(saved, notes):
    assert bk.read(table(saved, "town", ["Rye", "RYE"]), where="town = 'Rye'").items == ["0"]
    assert "has RYE" in notes.text


@pytest.mark.parametrize("cells", [["45-67-89", "45-67-90"], ["Shop number 12", "Shop number 13"]])
def test_codes_in_three_parts_are_not_dates(cells, saved):
    assert bk.read(table(saved, "code", cells), where=f"code = '{cells[1]}'").items == ["1"]


@pytest.mark.parametrize(
    "dtype", [pl.Int8, pl.Int64, pl.UInt32, pl.Float64, pl.Date, pl.Datetime("ns", "Asia/Tokyo")]
)
@pytest.mark.parametrize("step", [1, 70_001])
def test_a_long_column_is_numbered_in_order_of_first_appearance(dtype, step):
    numbers = np.random.default_rng(0).integers(-50, 25_000, 30_000) * step
    cells = pl.Series(numbers).cast(dtype, strict=False).scatter([0, 7], None)
    codes, values = factorize(cells)
    assert values.equals(cells.unique(maintain_order=True).drop_nulls())
    assert values.extend_constant(None, 1).gather(codes).equals(cells)
