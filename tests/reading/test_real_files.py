from collections import Counter
from datetime import datetime
from itertools import combinations

import polars as pl
import pytest

import basketry as bk


@pytest.mark.parametrize(
    ("name", "options", "size", "pair"),
    [
        ("groceries.csv", {}, (9835, 169), ("other vegetables", "whole milk", 736)),
        ("store_data.csv", {}, (7501, 119), ("mineral water", "spaghetti", 448)),
        ("store_data_padded.csv", {}, (7501, 119), ("mineral water", "spaghetti", 448)),
        (
            "Groceries_dataset.csv",
            {"basket": ["Member_number", "Date"]},
            (14963, 167),
            ("other vegetables", "whole milk", 222),
        ),
        ("BreadBasket_DMS.csv", {}, (9531, 95), ("Bread", "Coffee", 852)),
        ("BreadBasket_DMS.csv", {"exclude": "NONE"}, (9531, 94), ("Bread", "Coffee", 852)),
        ("basket_analysis.csv", {}, (999, 16), ("Chocolate", "Milk", 211)),
        ("mushrooms.csv", {}, (8124, 119), ("veil_color=w", "veil_type=p", 7924)),
    ],
)
def test_files_from_tutorials(name, options, size, pair, data):
    baskets = bk.read(data / "wild" / name, **options)
    assert (len(baskets), len(baskets.items)) == size
    pairs = Counter(each for basket in baskets for each in combinations(sorted(basket), 2))
    assert pairs.most_common(1) == [(pair[:2], pair[2])]


def test_semicolons_and_decimal_commas(data):
    baskets = bk.read(data / "wild/Assignment-1_Data_head.csv")
    assert (len(baskets), len(baskets.items)) == (3, 19)
    assert baskets.lines["amount"][0] == pytest.approx(6 * 2.55)
    assert baskets.lines["time"][0].item() == datetime(2010, 12, 1, 8, 26)


@pytest.mark.parametrize("name", ["online_retail.csv.gz", "online_retail.xlsx"])
def test_france(name, data):
    baskets = bk.read(
        data / name, item="Description", where="Country = 'France'", exclude=["POSTAGE"]
    )
    assert (len(baskets), len(baskets.items), (baskets.sets.sizes == 0).sum()) == (392, 1562, 5)
    assert baskets.origin.lines == 541_909
    assert (
        baskets.origin.kept
        == len(baskets.sets.codes)
        == len(baskets.lines["amount"])
        == len(baskets.lines["time"])
    )


def test_all_countries(data):
    baskets = bk.read(data / "online_retail.csv.gz", item="Description")
    assert (len(baskets), len(baskets.items)) == (20_136, 4065)


def test_a_renamed_product_stays_one(data):
    baskets = bk.read(data / "online_retail.csv.gz")
    numbered = bk.read(data / "baskets/online-retail.dat")
    assert sorted(baskets.item_counts) == sorted(numbered.item_counts)
    popcorn = baskets.item_table().filter(item_id="22197")
    assert popcorn["item"].to_list() == ["POPCORN HOLDER"]
    assert baskets.items[baskets.item_counts.argmax()] == "WHITE HANGING HEART T-LIGHT HOLDER"


def test_the_grocers_line_totals_are_no_prices(data):
    path = data / "grocer/transactions.parquet"
    sold = pl.read_parquet(path).filter(pl.col("quantity") > 0)["sales_value"].sum()
    for baskets in (bk.read(path), bk.read(path, price="sales_value")):
        assert baskets.lines["amount"].sum() == pytest.approx(sold)


def test_films_with_one_title_stay_two(data):
    ratings, films = data / "movielens/ratings.csv", data / "movielens/movies.csv"
    baskets = bk.read(ratings, basket="userId", item="movieId", labels=films)
    assert len([title for title in baskets.items if title.startswith("Emma (1996)")]) == 2
    assert baskets.lines["time"][0].item() == datetime(2000, 7, 30, 18, 45, 3)
    liked = bk.read(ratings, basket="userId", where="rating >= 4")
    numbered = bk.read(data / "baskets/movielens-liked.dat")
    assert sorted(liked.item_counts) == sorted(numbered.item_counts)


def test_instacart_by_name_and_by_department(data):
    products = data / "instacart/products.parquet"
    baskets = bk.read(data / "instacart/order_products__train.parquet", labels=products)
    assert (len(baskets), len(baskets.items)) == (131_209, 39_123)
    assert baskets.items[baskets.item_counts.argmax()] == "Banana"
    assert len(bk.read(baskets, group_items=products, group_column="department_id").items) == 21
