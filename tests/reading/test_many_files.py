import os

import polars as pl
import pytest

import basketry as bk
from basketry.runtime import progress

MAY = "Order ID,Item,Qty\n1,tea,1\n1,jam,1\n2,tea,1\n"
JUNE = "qty;order_id;item;note\n1;3;gin;x\n1;3;tea;y\n"
BASKETS = [["jam", "tea"], ["tea"], ["gin", "tea"]]


def test_a_list_a_folder_and_a_pattern(saved, tmp_path, baskets_of, notes):
    paths = [saved(MAY, "sales 9.csv"), saved(JUNE, "sales 10.csv")]
    for name in ("README.md", "chart.png", ".hidden.csv", "_SUCCESS", "~$open.xlsx"):
        saved("no,data\n", name)
    saved("", "sales 11.csv")
    for source in (
        paths,
        [*map(str, paths * 2)],
        tmp_path,
        tmp_path / "sales*.csv",
        str(tmp_path / "**/*.csv"),
    ):
        assert baskets_of(source) == BASKETS
    assert "README.md" in notes.text
    assert bk.read(paths).to_polars()["file"].to_list() == ["sales 9.csv"] * 2 + ["sales 10.csv"]
    assert baskets_of(paths, where="file LIKE '%10%'") == BASKETS[2:]


def test_the_command_takes_several_files(saved, command, tmp_path):
    paths = [saved(MAY, "a.csv"), saved(JUNE, "b.csv")]
    assert "3 baskets of 3 items" in command("baskets", *paths).out
    for source in (paths, [tmp_path], [tmp_path / "*.csv"]):
        assert "is an input" in command("baskets", *source, "-o", paths[1]).err
    assert paths[1].read_text() == JUNE


def test_a_path_that_exists_is_that_one_file(saved, baskets_of):
    saved(JUNE, "a1.csv")
    assert baskets_of(saved(MAY, "a[1].csv")) == BASKETS[:2]


def test_files_of_several_formats_and_types(saved, tmp_path, baskets_of):
    pl.DataFrame({"order": [1, 1], "product_id": [7.0, 8.0]}).write_parquet(tmp_path / "a.parquet")
    saved("order,product_id\n2,7\n", "b.csv")
    assert baskets_of(tmp_path) == [["7", "8"], ["7"]]


@pytest.mark.parametrize(
    "texts",
    [
        ("tea,jam\ntea\n", "gin,tea\n"),
        ("tea,jam\n1,1\n1,0\n", "gin,TEA\n1,1\n"),
        ('[["tea","jam"],["tea"]]', '[["gin","tea"]]'),
    ],
)
def test_other_layouts(texts, saved, baskets_of):
    assert baskets_of([saved(text, f"{n}.csv") for n, text in enumerate(texts)]) == BASKETS


def test_partitioned_parquet(tmp_path, baskets_of):
    frame = pl.DataFrame(
        {"order": [1, 1, 2, 3], "item": [*"abab"], "store": ["N 1", "N 1", "S", None]}
    )
    frame.write_parquet(tmp_path / "sales", partition_by="store")
    baskets = bk.read(tmp_path / "sales").to_polars().sort("order")
    assert baskets["store"].to_list() == ["N 1", "S", None]
    assert baskets_of(tmp_path / "sales", where="store = 'N 1'") == [["a", "b"]]
    (tmp_path / "sales/_delta_log").mkdir()
    with pytest.raises(bk.BasketryError, match="deleted rows"):
        bk.read(tmp_path / "sales")


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("order,item", "1,a\n1,b\n2,a\n", "1,c\n2,a\n"),
        ("order,item", "1,a\n1,b\n", "1,c\n"),
        ("order,item,date", "1,a,2024-01-01\n2,a,2024-01-01\n", "1,c,2024-02-01\n2,a,2024-02-01\n"),
        ("order,item,customer", "1,a,x\n2,a,y\n", "1,c,z\n2,a,z\n"),
    ],
)
def test_numbers_that_restart_are_a_question(header, first, second, saved):
    paths = [saved(f"{header}\n{text}", f"{n}.csv") for n, text in enumerate((first, second))]
    with pytest.raises(bk.AmbiguousInputError, match=r"basket number 1: 0.csv and 1.csv") as stop:
        bk.read(paths)
    apart, together = (len(bk.read(paths, **choice)) for choice in stop.value.choices)
    assert apart == 2 * together


def test_naming_the_key_merges_with_a_warning(saved, notes):
    paths = [saved("order,item\n1,a\n2,a\n", f"{n}.csv") for n in range(2)]
    assert len(bk.read(paths, basket="order")) == 2
    assert [each.levelname for each in notes.records if "More than one file" in each.message] == [
        "WARNING"
    ]


def test_a_basket_may_go_on_in_the_next_file(saved, baskets_of):
    paths = [
        saved("order,item\n1,a\n2,a\n3,a\n", "1.csv"),
        saved("order,item\n3,b\n4,a\n", "2.csv"),
    ]
    assert baskets_of(paths) == [["a"], ["a"], ["a", "b"], ["a"]]


def test_exports_that_overlap_count_a_basket_once(saved):
    lines = [f"{n},{item},2,2024-01-0{n}\n" for n in (1, 2, 3) for item in "ab"]
    paths = [saved("order,item,qty,date\n" + "".join(lines[n : n + 4]), f"{n}.csv") for n in (0, 2)]
    baskets = bk.read(paths)
    assert baskets.lines["quantity"].tolist() == [2] * 6
    assert baskets.origin.left_out == {"repeated from another file": 2}


def test_a_file_that_lacks_a_column(saved, notes):
    may = saved(MAY, "may.csv")
    with pytest.raises(bk.BasketryError, match=r"no column 'Order ID' in .*items.csv"):
        bk.read([may, saved("item,price\ntea,2\n", "items.csv")])
    baskets = bk.read([may, saved("order_id,item\n3,gin\n", "june.csv")])
    assert baskets.origin.left_out == {"with no quantity": 1}
    assert "no column 'Qty' in" in notes.text


def test_an_error_names_its_file(saved, tmp_path):
    with pytest.raises(bk.BasketryError, match=r"'two' in data row 2 of .*b\.csv"):
        bk.read([saved(MAY, "a.csv"), saved("order_id,item,qty\n3,a,1\n3,b,two\n", "b.csv")])
    with pytest.raises(bk.BasketryError, match=r"no file .*c\.csv"):
        bk.read([str(tmp_path / "a.csv"), str(tmp_path / "c.csv")])
    with pytest.raises(bk.BasketryError, match="no file of data"):
        bk.read(os.path.join(tmp_path, "*.txt"))


def test_progress_goes_up_to_the_whole(saved):
    paths, shares = [saved(MAY, "a.csv"), saved(JUNE, "b.csv")], []
    with progress.listening(
        lambda activity, done: activity.startswith("Reading a.csv, b") and shares.append(done)
    ):
        bk.read(paths)
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_two_shops_on_one_day_are_not_merged(saved):
    days = ["1,2025-01-01,a\n1,2025-01-01,b\n2,2025-01-01,c\n", "1,2025-01-01,d\n2,2025-01-01,c\n"]
    with pytest.raises(bk.AmbiguousInputError):
        bk.read([saved(f"order,date,item\n{text}", f"{n}.csv") for n, text in enumerate(days)])


def test_an_order_that_was_edited_between_exports(saved):
    first = "order,date,item,qty\n1,2025-01-01,a,1\n1,2025-01-01,b,1\n"
    paths = [
        saved(first + "1,2025-01-01,c,1\n", "1.csv"),
        saved(first + "2,2025-01-02,a,1\n", "2.csv"),
    ]
    assert bk.read(paths).line_table().select("order", "item", "quantity").rows() == [
        ("1", "a", 1),
        ("1", "b", 1),
        ("2", "a", 1),
    ]


def test_files_with_different_decimal_marks(saved):
    paths = [
        saved("order,item,qty\n1,a,1.5\n", "1.csv"),
        saved("order;item;qty;x\n2;a;1.000;2,5\n", "2.csv"),
    ]
    with pytest.raises(bk.BasketryError, match="one decimal mark"):
        bk.read(paths)


def test_a_pattern_passes_over_what_a_folder_would(saved, tmp_path):
    for folder in ("_temporary", "2025"):
        (tmp_path / folder).mkdir()
        saved('{"orders": [{"id": 1, "line_items": [{"sku": "a"}]}]}', f"{folder}/page 1.json")
    saved('{"orders": []}', "2025/page 2.json")
    assert bk.read(tmp_path / "**/*.json").origin.lines == 1
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(bk.BasketryError, match="deleted rows"):
        bk.read(tmp_path / "**/*.json")
