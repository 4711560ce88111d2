"""Baskets keep their items', baskets' and lines' context, and can be filtered by it."""

import gc
import io
import pickle
import weakref
from datetime import datetime

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import basketry as bk
from tests import strategies  # noqa: F401

SALES = """Invoice,Date,Customer,Store,Colour,Item,Quantity,Price
1,2024-01-02 10:05,ann,07,red,tea,2,1.5
1,2024-01-02 10:00,ann,,blue,jam,1,2
1,2024-01-02 10:07,ann,07,red,tea,1,1.5
2,2024-01-03 09:00,bob,12,red,tea,1,1.5
C2,2024-01-04 09:00,bob,12,red,tea,-1,1.5
3,2024-02-01 09:00,bob,12,red,gin,1,20
4,2024-02-02 09:00,,07,red,tea,1,1.5
5,2024-02-03 09:00,cy,07,red,jam,4,2
"""
TEXT = pl.read_csv(io.StringIO(SALES), infer_schema=False)


@pytest.fixture
def baskets():
    return bk.read(io.StringIO(SALES))


def invoices(baskets):
    return "".join(baskets.to_polars()["Invoice"])


@pytest.mark.parametrize(
    "make",
    [
        lambda: io.StringIO(SALES),
        lambda: TEXT,
        TEXT.lazy,
        TEXT.to_pandas,
        TEXT.to_arrow,
        TEXT.to_dicts,
    ],
)
def test_the_basket_table_has_the_columns_that_are_constant_in_a_basket(make):
    table = bk.read(make()).to_polars()
    assert table.columns == ["Invoice", "Customer", "Date", "Store", "amount", "items"]
    assert table.row(0) == ("1", "ann", datetime(2024, 1, 2, 10), "07", 6.5, ["jam", "tea"])
    assert table["Customer"].to_list() == ["ann", "bob", "bob", None, "cy"]


def test_the_other_tables(baskets):
    assert baskets.line_table().row(0) == ("1", "ann", "tea", 3, 4.5, datetime(2024, 1, 2, 10, 5))
    assert baskets.returns.line_table().rows() == [
        ("C2", "bob", "tea", -1, -1.5, datetime(2024, 1, 4, 9))
    ]
    assert baskets.item_table().rows() == [("tea", 3), ("jam", 2), ("gin", 1)]
    first, last = datetime(2024, 1, 3, 9), datetime(2024, 2, 1, 9)
    assert baskets.customer_table().row(1) == ("bob", 2, first, last, 21.5)


def test_items_keep_the_other_columns_of_their_labels():
    labels = "id,name,aisle,count,seen\n2,Jam,spreads,9,a\n1,Tea,drinks,8,a\n1,Tea,drinks,8,b\n"
    baskets = bk.read([[1, 2], [3, 1]], labels=io.StringIO(labels))
    assert baskets.item_table().columns == ["item", "item_id", "count", "aisle", "source_count"]
    assert baskets.item_table().rows() == [
        ("Tea", 1, 2, "drinks", "8"),
        ("3", 3, 1, None, None),
        ("Jam", 2, 1, "spreads", "9"),
    ]
    assert baskets.filter(lacking=3).item_table()["aisle"].to_list() == ["spreads", "drinks"]


@pytest.mark.parametrize(
    ("conditions", "options", "expected"),
    [
        (["Store = 7"], {}, "145"),
        (["store = '12'", "date >= '2024-02-01'"], {}, "3"),
        (["time < '2024-01-03'"], {}, "1"),
        (["size > 1 OR customer = 'cy' OR basket = 2"], {}, "125"),
        ([pl.col("Customer") == "bob"], {}, "23"),
        ([[True, False, False, False, True]], {}, "15"),
        ([], {"containing": ["tea", "jam"]}, "1"),
        ([], {"containing": "tea", "lacking": ["jam", "gin"]}, "24"),
        ([], {"containing": "tea", "lacking": "jam", "per": "customer"}, "23"),
        ([], {"containing": ["tea", "gin"], "per": "customer"}, "23"),
        (["Date >= '2024-02-01'"], {"per": "customer"}, "235"),
        (["amount > 7"], {}, "35"),
        ([pl.int_range(pl.len()) < 2], {}, "12"),
        (["Store = 99"], {}, ""),
    ],
)
def test_filter(baskets, conditions, options, expected):
    kept = baskets.filter(*conditions, **options)
    assert invoices(kept) == expected
    assert kept.origin.kept == len(kept.line_table())
    assert kept.items == sorted({item for basket in kept for item in basket})


@given(
    st.lists(
        st.tuples(st.integers(0, 3), st.sets(st.sampled_from("abcd"), min_size=1), st.booleans())
    ),
    st.sets(st.sampled_from("abcd")),
    st.sets(st.sampled_from("abcd")),
    st.sampled_from(["basket", "customer"]),
)
def test_filter_against_plain_python(orders, containing, lacking, per):
    orders = [(9, set("abcd"), False), *orders]
    rows = [
        (n, who, item, on) for n, (who, items, on) in enumerate(orders) for item in sorted(items)
    ]
    frame = pl.DataFrame(rows, ["order", "customer", "item", "online"], orient="row")
    kept = bk.read(frame).filter("online", containing=containing, lacking=lacking, per=per)

    def passes(order):
        own = [order] if per == "basket" else [each for each in orders if each[0] == order[0]]
        held = set().union(*(items for _, items, _ in own))
        return any(online for *_, online in own) and containing <= held and not lacking & held

    assert kept.to_polars()["order"].to_list() == [
        n for n, each in enumerate(orders) if passes(each)
    ]


def test_a_filter_by_a_basket_column_is_the_same_as_where(shop, shop_file):
    kept, read = shop.filter("Region = 'North'"), bk.read(shop_file, where="Region = 'North'")
    assert kept.to_polars().equals(read.to_polars())
    assert bk.discover(kept) == bk.discover(read)


def test_a_rule_has_as_many_baskets_as_it_counts(shop):
    rule = bk.mine_rules(shop, min_count=50)[0]
    assert len(shop.filter(containing=rule.antecedent + rule.consequent)) == rule.count


def test_context_follows_the_baskets(baskets):
    assert baskets.take([2, 0]).to_polars()["Store"].to_list() == ["12", "07"]
    assert invoices(baskets.filter("Store = 7").filter(containing="tea").filter("size = 1")) == "4"
    grouped = baskets.group_items({"tea": "drink", "gin": "drink"})
    assert grouped.to_polars().drop("items").equals(baskets.to_polars().drop("items"))
    assert list(grouped.returns) == [["drink"]]
    assert [len(baskets.filter(f"Store = {n}").returns) for n in (7, 12)] == [0, 1]
    emptied = bk.read(io.StringIO(SALES), exclude="gin")
    assert invoices(emptied.filter("size = 0 AND time >= '2024-02-01'")) == "3"


def test_a_column_is_constant_among_the_lines_that_where_keeps():
    table = bk.read(io.StringIO(SALES), where="Colour = 'red'").to_polars()
    assert table["Colour"].to_list() == ["red"] * 5


@pytest.mark.parametrize(
    ("conditions", "options", "message"),
    [
        (["Colour = 'red'"], {}, "describes lines"),
        (["Quantity > 1"], {}, "describes lines"),
        (["Shop = 7"], {}, "no column 'Shop'.*Store"),
        ([], {"lacking": "tae"}, "`lacking=`.*Did you mean 'tea'"),
        ([], {"per": "store"}, "basket, customer"),
        (["amount > '5%'"], {}, "could be 0.05 or 5"),
        (["7 IN items"], {}, "`containing=`"),
        (['"Store" (1)'], {}, "out of place"),
        ([pd.Series([True] * 5, [1, 0, 2, 3, 4])], {}, "sort_index"),
        ([], {"containing": {"tea": False}}, "not a dict"),
        ([[True]], {}, "true or false for each row"),
    ],
)
def test_a_bad_filter_names_the_fix(baskets, conditions, options, message):
    with pytest.raises(bk.BasketryError, match=message):
        baskets.filter(*conditions, **options)


def test_baskets_with_no_customer(baskets, caplog):
    assert invoices(baskets.filter(per="customer")) == "1235"
    assert "Left out 1 basket with no customer" in caplog.text
    with pytest.raises(bk.BasketryError, match="`customer=`"):
        bk.read([["tea"]]).filter(per="customer")


def test_a_column_is_read_only_when_it_is_asked_for():
    read = []

    def watched(cells):
        read.append(len(cells))
        return cells

    frame = pl.LazyFrame({"order": range(3000), "item": "tea", "store": range(3000)})
    frame = frame.with_columns(pl.col("store").map_batches(watched, pl.Int64, is_elementwise=True))
    baskets = bk.read(frame, layout="long", basket="order", item="item")
    assert repr(baskets.view()) and bk.mine_itemsets(baskets.filter("size = 1"), min_count=1)  # noqa: PT018
    assert sum(read) < 3000
    assert len(baskets.filter("store < 5")) == len(baskets.filter("store > 2994")) == 5
    assert 3000 <= sum(read) < 6000


@pytest.mark.parametrize("layout", ["long", "baskets"])
def test_a_lazy_frame_may_change_its_order(layout):
    frame = pl.LazyFrame({"order": range(50), "item": range(50), "store": range(50)})
    frame = frame.map_batches(
        lambda rows: rows.sample(fraction=1, shuffle=True),
        predicate_pushdown=False,
        projection_pushdown=False,
    )
    if layout == "baskets":
        frame = frame.select("store", pl.concat_list("item"))
    table = bk.read(frame, layout=layout, item="item").to_polars()
    assert table["store"].to_list() == table["items"].explode().to_list()


def test_the_source_may_change_or_go(tmp_path):
    path, frame = tmp_path / "sales.csv", TEXT.to_pandas()
    path.write_text(SALES, encoding="utf-8")
    from_file, from_frame = bk.read(path), bk.read(frame)
    path.unlink()
    frame["Store"] = "gone"
    assert (
        invoices(from_file.filter("Store = 12"))
        == invoices(from_frame.filter("Store = 12"))
        == "23"
    )


def test_the_source_is_let_go_once_every_column_is_read(baskets):
    table = weakref.ref(baskets.context.source._source[0])
    assert pickle.loads(pickle.dumps(baskets)).to_polars().equals(baskets.to_polars())
    gc.collect()
    assert table() is None


def test_one_hot_rows_keep_their_other_columns():
    frame = pd.DataFrame({"region": ["North", "South"], "tea": [1, 0], "jam": [1, 0]})
    assert bk.read(frame, layout="onehot").to_polars().rows() == [
        (0, "North", ["jam", "tea"]),
        (1, "South", []),
    ]


@pytest.mark.parametrize("extension", [".csv", ".jsonl", ".parquet"])
def test_written_baskets_read_back(baskets, tmp_path, extension):
    baskets.write(tmp_path / f"baskets{extension}")
    again = bk.read(tmp_path / f"baskets{extension}").to_polars()
    assert again.drop("amount").equals(baskets.to_polars().drop("amount"))


def test_the_command(command, tmp_path):
    (tmp_path / "sales.csv").write_text(SALES, encoding="utf-8")
    asked = "baskets", tmp_path / "sales.csv", "--containing", "tea", "--lacking", "jam"
    assert "2 baskets of 1 item, from 1 customer" in command(*asked).out
    listed = command(*asked, "--filter", "Store = 7", "--format", "csv").out
    assert pl.read_csv(io.StringIO(listed))["Invoice"].to_list() == [4]
    who = command(*asked, "--per", "customer", "--rows", "customers", "--format", "csv").out
    assert pl.read_csv(io.StringIO(who))["Customer"].to_list() == ["bob"]
    assert "`" not in command(*asked, "--filter", "Colour = 'red'").err


def test_itemsets_hold_no_other_column():
    frame = pd.DataFrame({"order": [1], "item": ["tea"], "email": ["private"]})
    assert b"private" not in pickle.dumps(bk.mine_itemsets(frame, min_count=1))


def test_an_odd_column_does_not_keep_the_others_back(caplog):
    frame = pd.DataFrame({"order": [1], "item": ["tea"], "wave": [1j], "store": ["north"]})
    with pytest.raises(bk.BasketryError, match="Cannot read column 'wave'"):
        bk.read(frame).filter("wave > 1")
    assert bk.read(frame).to_polars().columns == ["order", "store", "items"]
    assert "'wave'" in caplog.text


def test_headings_and_totals_among_the_lines():
    text = (
        "order,item,store,clerk,size\n1,,,al,\n1,tea,x,,S\n1,jam,x,,M\n1,,TOTAL,,\n2,tea,y,bo,S\n"
    )
    baskets = bk.read(io.StringIO(text))
    assert baskets.to_polars().drop("items").rows() == [("1", "x", "al"), ("2", "y", "bo")]
    assert len(baskets.filter("size > 1")) == 1


def test_an_item_that_a_filter_left_out_can_still_be_asked_for(baskets):
    without = baskets.filter(lacking="gin")
    assert invoices(without.filter(lacking="gin")) == "1245"
    assert invoices(without.filter(containing=["tea", "gin"], per="customer")) == ""


def test_lines_with_no_key_have_the_number_of_their_basket():
    kept = bk.read([["a"], ["b"], ["c", "b"]]).filter(containing="c")
    assert kept.line_table().rows() == [(2, "c"), (2, "b")]


def test_a_customer_with_no_price_has_no_amount():
    text = "order,customer,item,price\n1,al,tea,2\n2,bo,tea,\n"
    assert bk.read(io.StringIO(text)).customer_table()["amount"].to_list() == [2, None]


def test_a_column_may_be_named_like_a_pattern():
    frame = pl.DataFrame({"^a$": [1, 2], "^b$": ["x", "y"], "^c$": [3, 4], "item": ["tea", "jam"]})
    baskets = bk.read(frame, basket="^a$", customer="^b$").filter('"^c$" = 4')
    assert baskets.to_polars().rows() == [(2, "y", 4, ["jam"])]
    assert baskets.line_table().rows() == [(2, "y", "jam")]


def test_items_with_commas_read_back_from_a_workbook(tmp_path):
    baskets = bk.read([["a, b", '7" PLATE', '"x"'], ["tea", "jam"], ["tea", "card,"]])
    baskets.write(tmp_path / "baskets.xlsx")
    assert [*map(set, bk.read(tmp_path / "baskets.xlsx"))] == [*map(set, baskets)]


def test_the_sources_own_column_comes_before_a_role():
    text = "Date,Time,order,item,ship,pay\n2024-01-01,9:00,1,a,NA,DE\n2024-01-02,11:00,2,a,NA,NA\n"
    baskets = bk.read(io.StringIO(text))
    for condition in ("time < '9:30'", "Date = '2024-01-01'", "ship != pay", "basket = 1"):
        assert baskets.filter(condition).to_polars()["order"].to_list() == ["1"]


def test_a_lazy_frame_that_gives_other_rows_is_refused(tmp_path):
    TEXT.write_csv(path := tmp_path / "sales.csv")
    baskets = bk.read(pl.scan_csv(path, infer_schema=False))
    TEXT.head(2).write_csv(path)
    with pytest.raises(bk.BasketryError, match="other rows"):
        baskets.filter("Store = 7")


def test_order_numbers_that_restart_for_each_customer_are_a_question():
    frame = pl.DataFrame({"customer": [1, 2, 3], "order_number": 1, "item": "tea"})
    with pytest.raises(bk.BasketryError, match=r"basket=\['customer', 'order_number'\]"):
        bk.read(frame)
    assert [len(bk.read(frame, basket=key)) for key in (frame.columns[:2], "order_number")] == [
        3,
        1,
    ]
