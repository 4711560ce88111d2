"""Items of types that text formats lack."""

import json
import uuid
from datetime import date, timedelta
from decimal import Decimal

import openpyxl
import polars as pl
import pyarrow as pa
import pytest

import basketry as bk
from basketry.output.writers import write_table

ID = uuid.UUID(int=2**127 + 255)
COLUMNS = {
    "uuid": (pa.array([ID.bytes], pa.uuid()), str(ID)),
    "binary": (pa.array([b"a\xff"]), "0x61ff"),
    "bytes": (pa.array([b"tea"]), "tea"),
    "duration": (pa.array([timedelta(hours=1)]), "1:00:00"),
    "decimal": (pa.array([Decimal("1234567890123456.5")]), "1234567890123456.5"),
    "date": (pa.array([date(1850, 1, 2)]), "1850-01-02"),
    "object": (pl.Series([ID], dtype=pl.Object), str(ID)),
}


def first_cell(path):
    if path.suffix == ".xlsx":
        return openpyxl.load_workbook(path)["Results"]["A2"].value
    if path.suffix == ".csv":
        return pl.read_csv(path, infer_schema=False)[0, 0]
    return next(iter(json.loads(path.read_text("utf-8")).values()))


@pytest.mark.parametrize("extension", [".csv", ".jsonl", ".xlsx"])
@pytest.mark.parametrize("kind", COLUMNS)
def test_odd_items_are_written_as_text(kind, extension, tmp_path):
    values, text = COLUMNS[kind]
    path, table = tmp_path / f"out{extension}", pl.DataFrame({"item": pl.Series(values)})
    write_table(table, path)
    assert first_cell(path) == text

    baskets = bk.read(table.with_columns(order=1), basket="order", item="item")
    itemsets = bk.mine_itemsets(baskets, min_count=1)
    itemsets.write(path)
    cell = first_cell(path)
    assert (json.loads(cell) if extension == ".csv" else cell) in (text, [text])
    assert text in repr(itemsets)


def test_a_category_is_no_formula(tmp_path):
    table = pl.DataFrame({"^store.*$": pl.Series(["=1+2"], dtype=pl.Categorical)})
    write_table(table, tmp_path / "out.csv")
    assert first_cell(tmp_path / "out.csv") == '"=1+2"'
