import itertools
import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import basketry as bk

BASKETS = [["a", "b"], [], ["b", "c"], ["b"]]
FLAGS = {"a": [1, 0, 0, 0], "b": [1, 0, 1, 1], "c": [0, 0, 1, 0]}
LONG = {"order_id": [7, 9, 7, 9, 8], "product": ["a", "b", "b", "c", "b"]}


def counts(baskets):
    return dict(zip(baskets.items, baskets.item_counts.tolist(), strict=True))


@pytest.mark.parametrize(
    "source",
    [
        BASKETS,
        tuple(map(tuple, BASKETS)),
        [set(basket) for basket in BASKETS],
        (iter(basket) for basket in BASKETS),
        [np.array(basket) for basket in BASKETS],
        dict(enumerate(BASKETS)),
        pd.Series(BASKETS),
        pl.Series(BASKETS),
        pa.array(BASKETS),
        pd.DataFrame([["a", "b"], [None, None], ["b", "c"], ["b", None]]),
        pd.DataFrame({"who": list("wxyz"), "bought": BASKETS}),
        pl.DataFrame({"who": list("wxyz"), "bought": BASKETS}),
        pl.DataFrame({"items": ["a, b", None, "b,c", "b"]}),
        pl.DataFrame({"order": [1, 2, 3, 4], "items": ['["a","b"]', "[]", "['b', 'c']", "{b}"]}),
        np.array([["a", "b"], ["", ""], ["b", "c"], ["b", ""]]),
        pd.DataFrame(FLAGS),
        pd.DataFrame(FLAGS).astype(bool),
        pd.DataFrame(FLAGS).astype("boolean"),
        pd.DataFrame(FLAGS).replace(0, np.nan),
        pd.DataFrame(FLAGS, pd.Index(list("wxyz"), name="who")),
        pd.DataFrame(FLAGS).astype(pd.SparseDtype(int, 0)),
        pd.DataFrame(FLAGS).astype(pd.SparseDtype(int, 1)),
        pd.DataFrame(FLAGS).astype(bool).astype(pd.SparseDtype(bool, False)),
        pl.DataFrame(FLAGS).cast(pl.Boolean).lazy(),
        pa.table(FLAGS),
    ],
)
def test_each_form_gives_the_same_baskets(source, baskets_of):
    assert baskets_of(source) == BASKETS


@pytest.mark.parametrize(
    "source",
    [
        LONG,
        pd.DataFrame(LONG),
        pd.DataFrame(LONG).astype("category"),
        pd.DataFrame(LONG).astype(object),
        pd.DataFrame(LONG).set_index("order_id"),
        pd.DataFrame(LONG).to_records(index=False).astype([("order_id", int), ("product", "U1")]),
        pl.DataFrame(LONG),
        pl.LazyFrame(LONG).cast({"product": pl.Categorical}),
        pl.DataFrame(LONG).to_dicts(),
        pa.table(LONG),
    ],
)
def test_long_tables(source):
    baskets = bk.read(source)
    assert dict(zip(baskets.context.keys["order_id"], baskets, strict=True)) == {
        7: ["a", "b"],
        9: ["b", "c"],
        8: ["b"],
    }


@pytest.mark.parametrize("make", [np.array, np.asfortranarray, sparse.csr_array, sparse.coo_matrix])
def test_the_items_of_a_matrix_are_its_column_numbers(make, baskets_of):
    assert baskets_of(make(pd.DataFrame(FLAGS).to_numpy())) == [[0, 1], [], [1, 2], [1]]


def test_an_array_of_other_numbers_needs_a_layout(baskets_of):
    array = np.array([[1, 5], [1, 6], [2, 0]])
    with pytest.raises(bk.BasketryError, match="layout='onehot'"):
        bk.read(array)
    assert baskets_of(array, layout="onehot") == [[0, 1], [0, 1], [0]]
    assert baskets_of(array, layout="baskets") == [[1, 5], [1, 6], [0, 2]]
    assert baskets_of(array, layout="long") == [[5, 6], [0]]


def test_repeats_count_once():
    baskets = bk.read([["a", "a", "b"], ["a"], ["b", "b", " b "], ["c"]])
    assert list(baskets) == [["a", "b"], ["a"], ["b"], ["c"]]


@pytest.mark.parametrize("missing", [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT, "", " "])
def test_nothing_missing_becomes_an_item(missing):
    assert counts(bk.read([["a", "b", missing], ["a", None], ["a", "b"]])) == {"a": 3, "b": 2}
    frame = pd.DataFrame({"order": [1, 1, 2], "item": ["a", missing, missing]})
    assert list(bk.read(frame)) == [["a"]]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (["tea", "jam", "tea"], "must be a list of items, but one is the str 'tea'"),
        (pd.Series(["tea", "jam"]), "item_separator"),
        ([1, 2], "the int 1"),
        ([[["tea"]]], "nested too deep"),
        ([["\ud800"]], "Unicode"),
        (5, "Cannot read baskets from int"),
        (pd.DataFrame(), "no columns"),
    ],
)
def test_what_is_not_baskets_is_refused(source, cause):
    with pytest.raises(bk.BasketryError, match=cause):
        bk.read(source)


def test_items_that_print_alike_stay_apart_with_a_warning(notes):
    baskets = bk.read([[1, "x"], ["1", "x"]])
    assert list(baskets) == [[1, "x"], ["1", "x"]]
    assert baskets.vocabulary.names.to_list() == ["1 [int]", "1 [str]", "x"]
    assert "print alike" in notes.text


@pytest.mark.parametrize(
    ("items", "dtype"),
    [
        ([10, 9], pl.Int32),
        ([np.int64(10), np.uint8(9)], pl.Int32),
        ([2**40, 9], pl.Int64),
        ([2**70, 10**30], pl.String),
        ([2.5, 1.5], pl.Float64),
        ([(2, "b"), (1, "a")], pl.String),
        ([date(2024, 2, 1), date(2024, 1, 1)], pl.Date),
    ],
)
def test_labels_keep_their_type(items, dtype):
    baskets = bk.read([items])
    assert list(baskets) == [items]
    assert baskets.vocabulary.names.dtype == dtype
    assert baskets.vocabulary.names.is_sorted()


def test_a_frame_keeps_its_dtype():
    frame = pl.DataFrame({"order": [1, 1], "item": pl.Series([9, 3], dtype=pl.UInt16)})
    assert bk.read(frame).vocabulary.names.dtype == pl.UInt16


def test_groups_of_a_generator_are_read_before_they_expire():
    groups = (group for _, group in itertools.groupby(["a1", "a2", "b1"], lambda name: name[0]))
    assert list(bk.read(groups)) == [["a1", "a2"], ["b1"]]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_only_a_positive_count_marks_an_item(frame):
    assert list(bk.read(frame({"a": [3, 0, -1], "b": [1, 1, 0]}))) == [["a", "b"], ["b"], []]


@pytest.mark.parametrize("dtype", [bool, int])
def test_two_columns_of_one_name_are_refused(dtype):
    with pytest.raises(bk.BasketryError, match="2 columns are named 'a'"):
        bk.read(pd.DataFrame([[1, 0, 1]], columns=["a", "b", "a"]).astype(dtype))


def test_many_items_need_no_dense_table():
    baskets = bk.read([["hub", f"own {number}"] for number in range(200_000)])
    assert len(baskets.sets.codes) == 400_000
    assert baskets.item_counts[baskets.vocabulary.find("hub")] == 200_000


def test_input_past_the_limit_is_refused():
    with pytest.raises(bk.BasketryError, match="limit is 2,147,483,647"):
        bk.read(sparse.coo_array((2**31, 2), dtype=bool))


def test_baskets_pass_through():
    baskets = bk.read(BASKETS)
    assert bk.read(baskets) is baskets
    assert list(bk.read(baskets, exclude="b")) == [["a"], [], ["c"], []]
    with pytest.raises(bk.BasketryError, match="`where=` does not apply"):
        bk.read(baskets, where="a = 1")


def test_no_baskets_at_all():
    assert len(bk.read([])) == len(bk.read(pl.DataFrame(LONG).clear())) == 0


def test_a_csv_file_needs_no_other_reader(saved):
    code = (
        "import sys, basketry; basketry.read(sys.argv[1]);"
        "print({'pandas', 'fastexcel'} & set(sys.modules))"
    )
    path = saved("order,item,date\n1,a,2024-01-01\n")
    assert subprocess.check_output([sys.executable, "-c", code, path]).strip() == b"set()"
