"""Damaged, odd and oversized input."""

import decimal
import gzip
import io
import zipfile
from datetime import datetime, timedelta, timezone

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import basketry as bk

ROWS = [["Order", "Item"], [1, "tea"], [1, "jam"], [2, "tea"]]
BASKETS = [["jam", "tea"], ["tea"]]


def workbook(saved, change):
    book = openpyxl.load_workbook(path := saved(ROWS))
    change(book)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "cell", ["XFD1048576", "ZZ100000", "Z199999", "Y200001", "CW49999", "CV50001"]
)
def test_a_stray_cell_far_out_is_refused(cell, saved):
    path = workbook(saved, lambda book: book.active.__setitem__(cell, "x"))
    with pytest.raises(bk.BasketryError, match=f"reaches to {cell}"):
        bk.read(path)


def test_formatting_far_out_does_no_harm(saved, baskets_of):
    path = workbook(saved, lambda book: setattr(book.active["XFD1048576"], "number_format", "0.0"))
    assert baskets_of(path) == BASKETS


def test_a_hidden_sheet_is_read_only_by_name(saved, baskets_of):
    def add(book):
        (sheet := book.create_sheet("Old", 0)).sheet_state = "hidden"
        for row in [ROWS[0], *[[9, "gin"]] * 20]:
            sheet.append(row)
        book.active = 1

    assert baskets_of(path := workbook(saved, add)) == BASKETS
    assert baskets_of(path, sheet="Old") == [["gin"]]


def test_errors_and_formulas_with_no_value_are_named(saved, notes):
    bk.read(saved([*ROWS, [3, "#N/A"], [3, "#REF!"], [4, "=B2"]]))
    assert "2 cells with an error such as #N/A, from B5" in notes.text
    assert "1 cell with a formula with no stored value, from B7" in notes.text


def test_merged_cells(saved, baskets_of):
    assert baskets_of(workbook(saved, lambda book: book.active.merge_cells("A2:A3"))) == BASKETS


def test_a_sale_at_midnight_in_a_workbook(saved):
    rows = [
        ["Order", "Item", "Date"],
        [1, "a", datetime(2024, 1, 1)],
        [2, "b", datetime(2024, 1, 1, 11)],
    ]
    assert bk.read(saved(rows), where="Date < '10:00'").items == ["a"]


def test_an_archive_that_unpacks_to_too_much(saved, monkeypatch):
    monkeypatch.setattr("basketry.reading.sources.storage._ANY_EXPANSION_UP_TO", 1 << 20)
    monkeypatch.setattr("basketry.reading.sources.storage.HELD_BYTES", 1 << 16)
    lines = b"a,b\n" * (1 << 20)
    with zipfile.ZipFile(book := saved(ROWS), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", lines * 2)
    for path in (saved(gzip.compress(lines), "a.csv.gz"), book):
        with pytest.raises(bk.BasketryError, match="unpacks to over"):
            bk.read(path)


def test_a_line_or_a_document_past_its_limit(saved, monkeypatch):
    monkeypatch.setattr("basketry.reading.sources.decoding.MOST_BYTES_IN_A_LINE", 100)
    monkeypatch.setattr("basketry.reading.sources.storage.MOST_BYTES_AT_ONCE", 100)
    monkeypatch.setattr("basketry.reading.sources.storage.HELD_BYTES", 10)
    for text, cause in (
        ("a," * 60, "a line past"),
        ('[["a"' + ',"a"' * 60 + "]]", "limit of 1 GiB for JSON"),
    ):
        with pytest.raises(bk.BasketryError, match=cause):
            bk.read(saved(text))


def test_a_zip_archive_of_one_file(saved, baskets_of):
    with zipfile.ZipFile(path := saved(b"", "a.zip"), "w") as archive:
        archive.writestr("orders/may.csv", "order,item\n1,tea\n1,jam\n2,tea\n")
    assert baskets_of(path) == BASKETS
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("june.csv", "")
    with pytest.raises(bk.BasketryError, match="holds 2 files"):
        bk.read(path)


def test_a_large_file_that_changes_is_not_read_for_more_columns(saved, monkeypatch):
    monkeypatch.setattr("basketry.reading.sources.storage.HELD_BYTES", 10)
    baskets = bk.read(saved("order,item,store\n1,tea,N\n"))
    saved("order,item,store\n1,tea,South\n")
    with pytest.raises(bk.BasketryError, match="has changed"):
        baskets.filter("store = 'N'")


def test_zones_and_columns_that_python_cannot_hold(tmp_path):
    moment = datetime(2024, 1, 31, 23, tzinfo=timezone(timedelta(hours=5, minutes=30)))
    table = pa.table(
        {
            "order": [1],
            "item": ["tea"],
            "date": pa.array([moment], pa.timestamp("us", "+05:30")),
            "long": pa.array([decimal.Decimal(10**50)], pa.decimal256(60, 0)),
            "far": pa.array([10**15], pa.timestamp("ms")),
            "within": pa.array([[decimal.Decimal(1)]], pa.list_(pa.decimal256(60, 0))),
        }
    )
    parquet.write_table(table, path := tmp_path / "a.parquet")
    for source in (table, path, table.to_reader(), table.drop_columns("far").to_pandas()):
        assert bk.read(source).context.time.to_list() == [datetime(2024, 1, 31, 23)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("order,item\n1,Crème\n1,Café".encode()[:-1], "ends within a character"),
        ("order,item\n1,Café\n2,Jalapeño\n".encode() + b"3,Cr\xe8me\n", "mixes UTF-8 with another"),
    ],
)
def test_damaged_text_gets_a_message(content, cause, saved):
    with pytest.raises(bk.BasketryError, match=cause):
        bk.read(saved(content))


def test_control_characters_and_marks_within_a_file(saved, baskets_of):
    assert bk.read(saved("order,item\n1,01\x1d10é\n")).items == ["01\x1d10é"]
    part = "order,item\n1,tea\n".encode("utf-8-sig")
    assert baskets_of(saved(part + part.replace(b"1", b"2"))) == [["tea"], ["tea"]]


@pytest.mark.parametrize("name", ["a.json", "a.parquet", "a.xlsx", "a.dat", "a.data", "a.arff"])
def test_the_extension_never_overrides_the_content(name, saved, baskets_of):
    assert baskets_of(saved("order\titem\n1\tblack tea\n1\tjam\n", name)) == [["black tea", "jam"]]


@pytest.mark.parametrize(
    "first", ["caviar,champagne,oysters,lemon", "tickets", "# tea", "caviar,champagne,oysters"]
)
def test_an_unusual_first_basket_is_no_header(first, saved):
    rest = "rye,jam,tea\nrye,jam\ngin,ice,tea\nrye\ngin,rye,jam\n"
    assert len(bk.read(saved(f"{first}\n{rest}"))) == 5 + (first != "# tea")


def test_padding_is_pointed_out(notes):
    frame = pd.DataFrame([["a", "b", "c"], ["a", None, None], ["b", None, None], ["c", "a", None]])
    for source, item in (
        ([[str(x) for x in row] for row in frame.values], "nan"),
        (frame.fillna("0"), "0"),
    ):
        assert len(bk.read(source)) == 4
        assert f"`exclude='{item}'`" in notes.text
    notes.clear()
    bk.read([[1, 0], [2, 0], [3, 4]])
    assert notes.text == ""


def test_tuples_of_a_basket_and_an_item(baskets_of):
    rows = [(1, "tea"), (1, "jam"), (2, "tea")]
    with pytest.raises(bk.AmbiguousInputError) as stop:
        bk.read(rows)
    assert baskets_of(rows, **stop.value.choices[0]) == BASKETS
    assert baskets_of(pd.DataFrame(rows, columns=["order", "item"]).itertuples()) == BASKETS
    assert (
        len(bk.read([(1, 2), (1, 3), (2, 3)]))
        == len(bk.read([("a", "b"), ("a", "c"), ("d", "c")]))
        == 3
    )


def test_advice_from_a_call_that_takes_no_reading_options():
    with pytest.raises(bk.AmbiguousInputError, match=r"bk\.read\(source, basket='user'\)"):
        bk.mine_rules(io.StringIO("user,date,item\n1,x,a\n"), min_count=1)


def test_a_stray_cell_in_an_open_document(saved):
    cell = '<table:table-cell office:value-type="string"><text:p>a</text:p></table:table-cell>'
    rows = [
        f">{cell}",
        ' table:number-rows-repeated="999999">',
        f'><table:table-cell table:number-columns-repeated="90"/>{cell}',
    ]
    with zipfile.ZipFile(path := saved(b"", "a.ods"), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        body = "".join(f"<table:table-row{row}</table:table-row>" for row in rows)
        archive.writestr("content.xml", f'<table:table table:name="a">{body}</table:table>')
    with pytest.raises(bk.BasketryError, match="far from all the others"):
        bk.read(path)


def test_a_cell_is_the_same_with_quotes_and_without(saved):
    assert bk.read(saved('order,item,qty\n1,"7"" PLATE",1\n1,7" PLATE,-1\n1,tea,1\n')).items == [
        "tea"
    ]
