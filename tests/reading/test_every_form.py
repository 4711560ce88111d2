"""One data set in every layout and format, whole and in tiny batches, gives the same baskets."""

import csv
import gzip
import io
import json
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import basketry as bk
import tests.strategies  # noqa: F401  (the profile)
from basketry.reading.sources.splitting import all_rows

NAMES = ["tea", "whole milk", "Café", "007", "NA", '7" PLATE', "salt, fine", "a;b", "x\ny", "it's"]
data_sets = st.lists(
    st.sets(st.sampled_from(NAMES), min_size=1).map(sorted), min_size=3, max_size=12
)


def layouts(baskets):
    """The name of each layout, and the baskets as such a table."""
    items, width = sorted({item for each in baskets for item in each}), max(map(len, baskets))
    numbered = [(n, item) for n, each in enumerate(baskets) for item in each]
    yield "long", pl.DataFrame(numbered, ["order", "item"], orient="row")
    coded = [(n, f"K{NAMES.index(item)}", item) for n, item in numbered]
    yield "long", pl.DataFrame(coded, ["order", "sku", "product"], orient="row")
    yield "onehot", pl.DataFrame({item: [int(item in each) for each in baskets] for item in items})
    padded = {
        f"Item {n + 1}": [[*each, *[None] * width][n] for each in baskets] for n in range(width + 1)
    }
    yield "baskets", pl.DataFrame(padded, dict.fromkeys(padded, pl.String))
    yield "baskets", pl.DataFrame({"order": range(len(baskets)), "items": map(json.dumps, baskets)})


def as_workbook(frame, path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([frame.columns, *frame.rows()]):
            sheet.write_row(number, 0, row)


def as_database(connect):
    def write(frame, path):
        types = ("TEXT" if dtype == pl.String else "INTEGER" for dtype in frame.dtypes)
        names = ('"' + name.replace('"', '""') + '"' for name in frame.columns)
        with closing(connect(path)) as connection:
            connection.execute(
                f"CREATE TABLE t ({', '.join(map(' '.join, zip(names, types, strict=True)))})"
            )
            connection.executemany(
                f"INSERT INTO t VALUES ({', '.join('?' * frame.width)})", frame.rows()
            )
            connection.commit()

    return write


def as_arff(frame, path):
    def quoted(cell):
        return (
            "?"
            if cell is None
            else "'"
            + str(cell).replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n")
            + "'"
        )

    lines = [
        "@relation r",
        *(f"@attribute {quoted(name)} string" for name in frame.columns),
        "@data",
    ]
    path.write_text(
        "\n".join(lines + [",".join(map(quoted, row)) for row in frame.rows()]), "utf-8"
    )


def as_folder(frame, path):
    path.mkdir()
    is_first = (frame["order"] if "order" in frame else pl.Series(range(len(frame)))) < 2
    frame.filter(is_first).write_parquet(path / "1.parquet")
    frame.filter(~is_first).write_csv(path / "2.csv", quote_style="non_numeric")


WRITERS = {
    "csv": lambda frame, path: frame.write_csv(path),
    "tsv": lambda frame, path: path.write_bytes(
        frame.write_csv(separator="\t", line_terminator="\r\n").encode("utf-16")
    ),
    "csv.gz": lambda frame, path: path.write_bytes(
        gzip.compress(frame.write_csv(separator=";", quote_style="always").encode("cp1252"))
    ),
    "parquet": lambda frame, path: frame.write_parquet(path, row_group_size=3),
    "arrow": lambda frame, path: frame.write_ipc(path),
    "json": lambda frame, path: frame.write_json(path),
    "jsonl": lambda frame, path: frame.write_ndjson(path),
    "xlsx": as_workbook,
    "sqlite": as_database(sqlite3.connect),
    "duckdb": as_database(duckdb.connect),
    "arff": as_arff,
    "folder": as_folder,
}


@contextmanager
def tiny_batches():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {
            "sources.decoding.BLOCK_BYTES": 300,
            "sources.storage.HELD_BYTES": 10,
            "sources.arrow.BATCH_CELLS": 14,
            "sources.arrow.LEAST_BATCH_ROWS": 7,
            "sources.frames.BATCH_CELLS": 30,
            "sources.databases.BATCH_ROWS": 5,
            "sources.records.BATCH_ROWS": 5,
            "sources.splitting._CELLS_AT_ONCE": 3,
            "sources.text._FEW_ROWS": 0,
            "batching._FEW_CODES": 4,
            "grouping.ROWS_AT_ONCE": 4,
        }.items():
            patch.setattr(f"basketry.reading.{name}", value)
        yield


@pytest.mark.parametrize("extension", WRITERS)
@settings(max_examples=3)
@given(data_sets)
def test_each_layout_in_each_format(extension, baskets):
    with tempfile.TemporaryDirectory() as folder:
        for number, (layout, frame) in enumerate(layouts(baskets)):
            WRITERS[extension](frame, path := Path(folder, f"{number}.{extension}"))
            options = {"layout": layout} if frame.width == 1 else {}
            assert [sorted(each) for each in bk.read(path, **options)] == baskets
            with tiny_batches():
                assert [sorted(each) for each in bk.read(path, **options)] == baskets


lines = st.tuples(
    st.integers(1, 6), st.sampled_from(NAMES), st.integers(-1, 3), st.sampled_from("NS")
)


@settings(max_examples=4)
@given(st.lists(lines, min_size=15, max_size=25))
def test_a_large_table_is_filtered_in_two_passes(rows):
    frame = pl.DataFrame(
        [(7, "tea", 1, "N"), *rows], ["order", "item", "qty", "side"], orient="row"
    )
    frame = frame.with_columns(
        price=2.0,
        customer=pl.col("order") % 2,
        store=pl.col("order") // 2,
        date=pl.date(2024, 1, "order"),
    )
    frame.write_parquet(parquet := io.BytesIO())
    for make in (
        lambda: io.StringIO(frame.write_csv()),
        lambda: io.BytesIO(parquet.getvalue()),
        frame.lazy,
    ):
        whole = bk.read(make(), where="side = 'N'")
        with tiny_batches():
            batched = bk.read(make(), where="side = 'N'")
            assert batched.to_polars().equals(whole.to_polars())
        assert batched.line_table().equals(whole.line_table())
        assert batched.origin == whole.origin


@given(
    st.lists(
        st.lists(st.text('ab ,"\né', max_size=12), min_size=2, max_size=4), min_size=1, max_size=6
    )
)
def test_cells_are_split_as_the_csv_module_writes_them(rows):
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    assert all_rows(text.getvalue().encode(), ",") == [
        [cell.strip() for cell in row] for row in rows
    ]
