import csv
import errno
import json
import os
import random
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import basketry as bk
from basketry.core import stored
from basketry.output import writers

AWKWARD = ["=1+2", '7" PLATE', "a,b", "line\nbreak", "@x", "Café", "<r>x</r>"]
STORED = Path(__file__).parent / "stored"


@pytest.fixture
def rules():
    return bk.mine_rules([AWKWARD, AWKWARD[:3], []], min_count=1, max_size=2)


def test_csv_and_json_lines_keep_items_whole(rules, tmp_path):
    rules.write(tmp_path / "rules.csv")
    rules.write(tmp_path / "rules.jsonl")
    with open(tmp_path / "rules.csv", newline="", encoding="utf-8-sig") as file:
        from_csv = [
            {key: json.loads(cell) for key, cell in row.items()} for row in csv.DictReader(file)
        ]
    from_json = [json.loads(line) for line in (tmp_path / "rules.jsonl").read_bytes().splitlines()]
    assert from_csv == from_json == rules.to_polars().to_dicts()


def test_a_lone_text_cell_is_no_formula(tmp_path):
    writers.write_table(pl.DataFrame({"item": ["=1+2", "tea", '"x"']}), tmp_path / "items.csv")
    assert pl.read_csv(tmp_path / "items.csv")["item"].to_list() == ['"=1+2"', "tea", r'"\"x\""']


def test_workbook_cells_are_text(rules, tmp_path):
    rules.write(tmp_path / "rules.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "rules.xlsx").worksheets[0]["A"][1:]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {cell.value for cell in cells} == {*AWKWARD, '"a,b"'} - {"a,b"}


def test_parquet_round_trip(rules, tmp_path):
    itemsets = bk.mine_itemsets([[1, 2], [2]], min_count=1)
    for result in (rules, rules.with_measures().sort(), rules.head(0), itemsets):
        result.write(tmp_path / "result.parquet")
        loaded = bk.load(tmp_path / "result.parquet")
        assert loaded == result
        assert loaded.options == result.options
    assert loaded.rules() == itemsets.rules()


def test_loaded_closed_sets_need_baskets_for_rules(tmp_path):
    baskets = [["a", "b"], ["a", "b"], ["b", "c"]]
    closed = bk.mine_itemsets(baskets, min_count=2, kind="closed")
    closed.write(tmp_path / "closed.parquet")
    with pytest.raises(bk.BasketryError, match="recount"):
        bk.load(tmp_path / "closed.parquet").rules()
    assert bk.load(tmp_path / "closed.parquet").recount(baskets).rules() == closed.rules()


def test_files_of_every_format_still_open():
    baskets = [["tea", "jam"], ["tea", "jam"], ["tea"], ["milk"]]
    rules = bk.mine_rules(baskets, min_count=2).with_measures("conviction").sort()
    assert bk.load(STORED / "rules-1.parquet") == rules
    assert bk.load(STORED / "itemsets-1.parquet") == bk.mine_itemsets(baskets, min_count=2)
    second = bk.load(STORED / "rules-2.parquet")
    assert second == rules == second.recount([[1, 2], [1, 2], [1], [3]])


def damaged(data, seed):
    chance, data = random.Random(seed), bytearray(data)
    if seed % 10 == 0:
        return data[: chance.randrange(len(data))]
    data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
    return data


def test_a_damaged_file_is_refused(rules, tmp_path):
    path = tmp_path / "rules.parquet"
    rules.write(path)
    data = path.read_bytes()
    for seed in range(900):
        path.write_bytes(damaged(data, seed))
        with pytest.raises(bk.BasketryError):
            bk.load(path)


@pytest.mark.parametrize(
    "change",
    [
        pl.col("count") + 1,
        pl.col("count") - 1,
        pl.col("consequent_count") * 0,
        pl.col("antecedent_count") * 2**40,
        pl.col("count").shift(),
        pl.concat_list("antecedent", "antecedent"),
        pl.col("antecedent").list.head(0),
        pl.col("consequent").list.eval(pl.element().shift()),
    ],
)
def test_a_file_with_no_checksum_is_checked_by_its_contents(change, tmp_path):
    old, path = STORED / "rules-1.parquet", tmp_path / "rules.parquet"
    note = {"basketry": pl.read_parquet_metadata(old)["basketry"]}
    pl.read_parquet(old).write_parquet(path, metadata=note)
    assert bk.load(path) == bk.load(old)
    pl.read_parquet(old).with_columns(change).write_parquet(path, metadata=note)
    with pytest.raises(bk.BasketryError, match="damaged"):
        bk.load(path)


def test_foreign_damaged_and_newer_files(rules, tmp_path, monkeypatch):
    path = tmp_path / "file.parquet"
    with pytest.raises(bk.BasketryError, match="No such file"):
        bk.load(path)
    pl.DataFrame({"a": [1]}).write_parquet(path)
    with pytest.raises(bk.BasketryError, match="holds no itemsets or rules"):
        bk.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(stored, "VERSION", stored.VERSION + 1)
        rules.write(path)
    with pytest.raises(bk.BasketryError, match="newer"):
        bk.load(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(bk.BasketryError, match="damaged"):
        bk.load(path)


@pytest.mark.parametrize("extension", writers.EXTENSIONS)
@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left"), bk.BasketryError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failure_leaves_the_earlier_file(rules, tmp_path, monkeypatch, extension, fault, raised):
    path = tmp_path / f"rules{extension}"
    path.write_text("earlier")

    def fail(_):
        raise fault

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        rules.write(path)
    assert path.read_text(encoding="utf-8") == "earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_refusals(rules, tmp_path):
    with pytest.raises(bk.BasketryError, match=r"must end in \.csv"):
        rules.write(tmp_path / "rules.doc")
    with pytest.raises(bk.BasketryError, match="folder exists"):
        rules.write(tmp_path / "nowhere" / "rules.csv")
    with pytest.raises(bk.BasketryError, match=r"\.csv or \.parquet"):
        bk.mine_itemsets([range(21)], min_count=1).write(tmp_path / "long.xlsx")
    assert not list(tmp_path.iterdir())
