"""Baskets and conditions as people type them by hand."""

import pandas as pd
import pytest

import basketry as bk

BASKETS = [["bread", "eggs", "milk"], ["bread", "eggs"], ["eggs"], ["bread", "milk"]]


@pytest.mark.parametrize(
    ("heading", "line"),
    [
        ("", "T{n}: {items}"),
        ("", "{n}. {items}"),
        ("", "Basket {n}: {items}"),
        ("", "T{n} = {{{items}}}"),
        ("", "T{n}\t{items}"),
        ("", "T{n}00,{items}"),
        ("", "{n},{items}"),
        ("", "({items})"),
        ("", "{quoted},"),
        ("TID,Items\n", "{n},{{{items}}}"),
        ("TID,Items\n", "{n},{quoted}"),
        ("TID\tItems\n", "T{n}\t{items}"),
    ],
)
@pytest.mark.parametrize("name", ["baskets.txt", "baskets.csv"])
def test_textbook_notations(heading, line, name, saved, baskets_of):
    lines = [
        line.format(n=n, items=", ".join(basket), quoted=basket) + "\n"
        for n, basket in enumerate(BASKETS, start=1)
    ]
    assert baskets_of(saved(heading + "".join(lines), name)) == BASKETS


@pytest.mark.parametrize("text", ["1,5,6\n2,6\n3,5,7\n", "I1,I5\nI2,I5,I6\nI3\n"])
def test_items_that_happen_to_count_up_stay(text, saved, baskets_of):
    assert baskets_of(saved(text)) == [line.split(",") for line in text.split()]


@pytest.mark.parametrize(("owner", "items"), [("Person", "Movies"), ("No", "Groceries")])
def test_a_header_over_named_baskets_is_asked_about(owner, items, saved, baskets_of):
    names = ["Ann", "Bo", "Cy", "Di"] if owner == "Person" else "1234"
    rows = [[owner, items], *([name, *each] for name, each in zip(names, BASKETS, strict=True))]
    path = saved("".join(",".join(row) + "\n" for row in rows))
    with pytest.raises(bk.BasketryError, match=f"`basket='{owner}'` `item='{items}'`"):
        bk.read(path)
    assert baskets_of(path, basket=owner, item=items) == BASKETS
    assert len(bk.read(path, header=False)) == 5


def test_flags_in_lists_are_not_the_items_zero_and_one(baskets_of):
    columns = {"milk": [1, 0, 1], "tea": [1, 1, 0]}
    for source in (columns, [[1, 0, 1], [1, 1, 0]], [[True, False], [True, True]]):
        with pytest.raises(bk.BasketryError, match="layout='onehot'"):
            bk.read(source)
    assert baskets_of(columns, layout="onehot") == [["milk", "tea"], ["tea"], ["milk"]]
    assert baskets_of([[0, 1], [1, 0]]) == [[0, 1], [0, 1]]


def test_line_numbers_are_not_the_items(saved):
    path = saved("Invoice,Item,Description\n7,1,tea\n7,2,jam\n8,1,milk\n")
    assert bk.read(path).items == ["jam", "milk", "tea"]


def test_ids_that_became_floats():
    baskets = bk.read(pd.DataFrame([[1, 3, 4], [2, 5, None]]), layout="baskets")
    assert repr(baskets.items) == "[1, 2, 3, 4, 5]"
    assert bk.read([["7"]]).vocabulary.find(7.0) == 0


@pytest.mark.parametrize(
    "times",
    [
        ["9:05", "12:00", "13:00"],
        ["09:05:00 AM", "12:00:00 PM", "01:00:00 PM"],
        ["2024-01-31 09:05:00", "2024-01-30 12:00:00", "2024-01-29 13:00:00"],
    ],
)
@pytest.mark.parametrize(
    ("where", "kept"),
    [("< '9:30'", "a"), ("<= '12:00'", "ab"), ("BETWEEN '10:00' AND '1:00 pm'", "bc")],
)
def test_times_of_day(times, where, kept, saved):
    rows = "".join(f"1,{item},{time}\n" for item, time in zip("abc", times, strict=True))
    assert bk.read(saved("order,item,at\n" + rows), where=f"at {where}").items == list(kept)


def test_a_value_in_no_row_is_pointed_out(saved, notes):
    bk.read(saved("order,item,land\n1,a,France\n"), where="land IN ('France', 'Germny')")
    assert "no row has Germny" in notes.text


def test_a_no_break_space_is_a_space(saved):
    names = ["oat milk", "oat\u00a0milk"]
    assert bk.read([names]).items == ["oat milk"]
    assert bk.read(saved(f"order,item\n1,{names[0]}\n2,{names[1]}\n")).items == ["oat milk"]
