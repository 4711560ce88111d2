"""What an item is, and what a column of money means."""

import numpy as np
import polars as pl
import pytest

import basketry as bk

SALES = """order,sku,description,qty
1,A1,Small jar,1
2,A1,Jar,1
3,A1,Jar,1
3,A2,Jar,1
4,A1,damaged,-1
5,A1,damaged,-1
6,A1,damaged,-1
7,,Lid,1
7,B1,,1
8,,Small jar,1
"""


def test_the_code_is_the_item_and_its_usual_name_the_label(saved):
    baskets = bk.read(saved(SALES))
    assert baskets.item_table().rows() == [
        ("Small jar", "A1", 4),
        ("B1", "B1", 1),
        ("Jar", "A2", 1),
        ("Lid", "Lid", 1),
    ]
    assert bk.read(saved(SALES), item="description").items == ["Jar", "Lid", "Small jar"]
    assert bk.read(saved(SALES), item="sku").items == ["A1", "A2", "B1"]


def test_of_two_items_with_one_name_the_commoner_has_it(saved):
    path = saved("order,sku,product\n1,a,Jar\n2,b,Jar\n3,b,Jar\n3,c,Lid\n")
    assert bk.read(path).items == ["Jar", "Jar [a]", "Lid"]
    assert bk.read(path, exclude="Jar").items == ["Lid"]


@pytest.mark.parametrize(
    ("column", "cells"), [("Item No", [10, 20, 10, 20]), ("item_id", [5, 6, 7, 8])]
)
def test_the_number_of_a_line_is_no_code(column, cells):
    frame = pl.DataFrame({"order": [1, 1, 2, 2], column: cells, "product": [*"abba"]})
    assert bk.read(frame).items == ["a", "b"]


def test_several_item_columns(saved, baskets_of):
    path = saved("TID,item,day,size,price\n1,a,Mon,a,2\n1,b,Mon,,3\n2,a,Tue,b,2\n")
    baskets = bk.read(path, item=["item", "day"])
    assert [sorted(each) for each in baskets] == [["Mon", "a", "b"], ["Tue", "a"]]
    assert baskets.to_polars()["amount"].to_list() == [5, 2]
    assert baskets_of(path, item=["item", "size"])[1] == ["item=a", "size=b"]
    assert baskets_of(saved("pick 1,pick 2\na,b\nb,c\n"), item=["pick 1", "pick 2"]) == [
        ["a", "b"],
        ["b", "c"],
    ]


PRODUCTS = pl.DataFrame(
    {
        "id": [1, 2, 3],
        "title": ["tea", "gin", "jam"],
        "brand": [*"xyx"],
        "aisle": ["drink", "drink", "food"],
    }
)
LINES = pl.DataFrame(
    {"order": [7, 7, 8, 9, 9], "product_id": [1, 3, 3, 1, 2], "qty": [1, 1, 1, 1, 2]}
)


@pytest.mark.parametrize("source", [LINES, [[1, 3], [3], [1, 2]]])
def test_the_columns_of_labels(source, baskets_of):
    assert baskets_of(source, labels=PRODUCTS, where="aisle = 'drink'") == [["tea"], ["gin", "tea"]]
    assert baskets_of(source, labels=PRODUCTS, where="title = 'jam'") == [["jam"], ["jam"]]
    assert bk.read(source, labels=PRODUCTS, label_column="brand").items == ["x [1]", "x [3]", "y"]
    for options in ({"group_items": "Aisle"}, {"group_column": "aisle"}):
        assert bk.read(source, labels=PRODUCTS, **options).items == ["drink", "food"]
        assert bk.read(bk.read(source, labels=PRODUCTS), **options).items == ["drink", "food"]
    with pytest.raises(bk.BasketryError, match=r"no column of the items. They have brand, aisle"):
        bk.read(source, labels=PRODUCTS, group_items="shelf")


def test_a_condition_on_both_tables(baskets_of):
    assert baskets_of(LINES, labels=PRODUCTS, where="aisle = 'food' OR qty > 1") == [
        ["jam"],
        ["jam"],
        ["gin"],
    ]


def test_a_category_on_the_lines_goes_to_the_items():
    frame = LINES.with_columns(Category=pl.Series([*"dffdd"]))
    assert bk.read(frame).item_table()["Category"].to_list() == [*"dfd"]
    assert (
        "Category" not in bk.read(frame.with_columns(Category=pl.Series([*"abcde"]))).item_table()
    )


def sales(column, money, quantities=(1, 3, 2, 1), items="abab"):
    return pl.DataFrame({"order": [1, 1, 2, 2], "item": [*items], "qty": quantities, column: money})


@pytest.mark.parametrize("column", ["price", "item_price", "amount", "line_total"])
@pytest.mark.parametrize("money", [[2.0, 9.0, 4.0, 3.0], [2.0, 3.0, 2.0, 3.0]])
def test_the_data_says_whether_money_is_for_a_unit_or_a_line(column, money):
    assert bk.read(sales(column, money)).lines["amount"].sum() == 18


def test_money_that_could_be_either_is_asked_about(notes):
    frame = sales("item_price", [2.0, 9.0, 4.0, 3.0], items="abcd")
    assert "amount" not in bk.read(frame).lines
    assert "`price='item_price'`" in notes.text
    assert bk.read(frame, amount="item_price").lines["amount"].sum() == 18
    assert bk.read(frame, price="item_price").lines["amount"].sum() == 40


def test_the_total_of_an_order_is_not_that_of_a_line():
    assert "amount" not in bk.read(sales("total", [11.0, 11.0, 7.0, 7.0])).lines


def test_costs_and_totals_are_netted():
    frame = sales("net", [6.0, 2.0, 4.0, 3.0], (3, -1, 2, 1), "aaab").with_columns(buy=0.5)
    baskets = bk.read(frame, amount="net", cost="buy")
    np.testing.assert_equal(
        [baskets.lines["amount"], baskets.lines["cost"]], [[4, 4, 3], [1, 1, 0.5]]
    )
    with pytest.raises(bk.BasketryError, match="not both"):
        bk.read(frame, amount="net", price="buy")


@pytest.mark.parametrize("none", ["N/A", "0", "5.01235E+12"])
def test_a_code_for_whatever_has_none(none, saved):
    path = saved(f"order,sku,name\n1,{none},Soap\n1,{none},Cake\n2,T1,Tea\n2,{none},Soap\n")
    assert list(bk.read(path)) == [["Soap", "Cake"], ["Tea", "Soap"]]


def test_a_total_is_found_however_late_it_shows():
    quantities = np.repeat([1, 3], [60_000, 30])
    frame = pl.DataFrame({"order": range(len(quantities)), "item": "a", "qty": quantities})
    frame = frame.with_columns(price=2 * pl.col("qty"), cost_price=pl.col("qty"))
    lines = bk.read(frame).lines
    assert lines["amount"].sum() == 2 * lines["cost"].sum() == 2 * quantities.sum()


def test_a_table_that_only_describes_the_items(saved, baskets_of):
    about = pl.DataFrame({"title": ["Tea", "Jam"], "cost": [1, 2], "category": ["Drink", "Food"]})
    path = saved("order,sku,product\n1,T,Tea\n1,J,Jam\n")
    for item in (None, "product"):
        assert baskets_of(path, item=item, labels=about, where="category = 'Food'") == [["Jam"]]
    assert baskets_of(LINES, labels=PRODUCTS.drop("title"), group_items="brand")[0] == ["x"]
