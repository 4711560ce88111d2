import polars as pl
import pytest

import basketry as bk


@pytest.mark.parametrize(
    ("text", "advice", "options", "first"),
    [
        (
            "user,date,item\n1,x,a\n1,y,b\n",
            "`basket=['user', 'date']`",
            {"basket": "user"},
            ["a", "b"],
        ),
        (
            "order_id,bill_no,item\n1,1,a\n1,2,b\n",
            "`basket='bill_no'`",
            {"basket": "BILL NO"},
            ["a"],
        ),
        ("order,item,product\n1,a,b\n", "`item='product'`", {"item": "product"}, ["b"]),
        (
            "Beleg,Ware\n1,a\n1,b\n2,a\n",
            "`basket='Beleg'` `item='Ware'`",
            {"layout": "long"},
            ["a", "b"],
        ),
        (
            "Beleg,Ware,Ort\n1,a,x\n1,b,x\n2,a,y\n",
            "`basket='Beleg'` `item='Ware'`",
            {"basket": "Beleg", "item": "Ware"},
            ["a", "b"],
        ),
        ("1,a\n1,b\n2,a\n", "`basket='1'` `item='2'`", {"basket": 1, "item": 2}, ["a", "b"]),
        ("1,7\n1,8\n2,7\n", "`basket='1'` `item='2'`", {"layout": "long"}, ["7", "8"]),
        (
            "1,a,b\n2,b,c\n3,a,c\n",
            "`layout='baskets'`",
            {"layout": "baskets", "basket": 1},
            ["a", "b"],
        ),
        ("a,b\nc,d\n", "`header=False`", {"layout": "baskets"}, ["a", "b"]),
        ("p,p,q\np,q,q\nq,p,p\n", "`layout='table'`", {"layout": "table"}, ["1=p", "2=p", "3=q"]),
        ("a,b,c\nyes,no,no\nno,no,yes\n", "`layout='onehot'`", {"layout": "onehot"}, ["a"]),
        ("a,b,town\n1,0,Rye\n1,1,Rye\n0,1,Ely\n", "`layout='onehot'`", {"layout": "onehot"}, ["a"]),
        (
            'order,item\n1,"a,b"\n2,"b,c"\n3,a\n',
            "`layout='long'`",
            {"layout": "baskets"},
            ["a", "b"],
        ),
    ],
)
def test_an_ambiguous_file_stops_with_the_fix(text, advice, options, first, saved, baskets_of):
    with pytest.raises(bk.BasketryError, match="Cannot tell") as stop:
        bk.read(saved(text))
    assert advice in str(stop.value)
    assert all(len(bk.read(saved(text), **choice)) for choice in stop.value.choices)
    assert baskets_of(saved(text), **options)[0] == first


def test_it_says_what_it_took(saved, notes):
    bk.read(saved("INVOICE NO.;StockCode;Description;Qty\n1;7;tea;2\n"))
    taken = (
        "`basket='INVOICE NO.'` `item='StockCode'` `label_column='Description'` `quantity='Qty'`"
    )
    assert f"{taken} `separator=';'` `encoding='ascii'`" in notes.text


def test_an_unknown_column_lists_those_there_are(saved):
    with pytest.raises(bk.BasketryError, match=r"no column 'Itme'.*\n  Order: 1, 2\n  Item: tea"):
        bk.read(saved("Order,Item\n1,tea\n2,tea\n"), item="Itme")


def test_a_key_of_several_columns(saved):
    baskets = bk.read(saved("a,b,item\n1,11,x\n11,1,y\n1,11,z\n1,,w\n"), basket=["a", "b"])
    assert list(baskets) == [["x", "z"], ["y"]]
    assert baskets.context.keys.rows() == [("1", "11"), ("11", "1")]
    assert baskets.origin.left_out == {"with no basket": 1}


def test_each_cell_of_a_table_names_its_column(saved, baskets_of):
    assert baskets_of(saved("gift,member\nyes,no\nno,yes\nno,no\n"), layout="table") == [
        ["gift=yes", "member=no"],
        ["gift=no", "member=yes"],
        ["gift=no", "member=no"],
    ]


def test_numbers_of_a_table_are_cut_into_quantile_ranges():
    frame = pl.DataFrame({"age": [*range(21, 33), None], "stars": [1, 2, 3, 4, 5, 6] * 2 + [1]})
    baskets = bk.read(frame, layout="table")
    assert baskets.items[:5] == ["age=21..23", "age=24..26", "age=27..29", "age=30..32", "stars=1"]
    assert baskets.item_counts[:4].tolist() == [3, 3, 3, 3]
    halves = bk.read(frame, layout="table", bins=2, where="age > 24")
    assert halves.items[:2] == ["age=25..28", "age=29..32"]
    assert len(bk.read(frame, layout="table", bins=0).items) == 18


def test_an_item_may_have_the_name_of_a_role(saved, baskets_of):
    path = saved("ID,Date,Ticket,Item\n1,1,0,1\n0,1,1,0\n")
    assert baskets_of(path) == [["Date", "ID", "Item"], ["Date", "Ticket"]]


def test_onehot_rows_with_a_key_and_a_filter(saved, baskets_of):
    path = saved("Order,Town,a,b\n7,Rye,1,0\n7,Rye,0,1\n8,Ely,1,0\n9,Rye,0,0\n")
    assert baskets_of(path, where="town = 'Rye'") == [["a", "b"], []]


def test_a_late_cell_that_is_no_flag_is_refused(saved):
    with pytest.raises(bk.BasketryError, match="Column 'b' has 'maybe' in data row 20,001"):
        bk.read(saved("a,b\n" + "1,0\n" * 20_000 + "1,maybe\n"))


def test_a_separator_inside_cells(saved, baskets_of):
    path = saved("who,cart\nA,tea/jam\nB,tea\n")
    assert baskets_of(path, item="cart", item_separator="/") == [["jam", "tea"], ["tea"]]
    assert baskets_of(["tea jam", "tea"], item_separator=" ") == [["jam", "tea"], ["tea"]]


def test_names_that_look_alike_are_pointed_out(saved, notes):
    assert bk.read(saved("Tea,jam\nTEA,jam\n")).items == ["TEA", "Tea", "jam"]
    assert "'TEA' and 'Tea'" in notes.text


@pytest.mark.parametrize(
    "options",
    [
        {"layout": "wide"},
        {"separator": '"'},
        {"bins": -1},
        {"where": 5},
        {"header": 0},
        {"decimal": ";"},
        {"time": ["a", "b"]},
        {"liked": "good"},
    ],
)
def test_a_bad_option_is_named(options, saved):
    with pytest.raises(bk.BasketryError, match=f"`{next(iter(options))}="):
        bk.read(saved("order,a,b\n1,x,y\n"), **options)
