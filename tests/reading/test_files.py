import bz2
import gzip
import io
import json
import lzma
import os
import unicodedata

import polars as pl
import pytest

import basketry as bk

BASKETS = [["Café", "Jam"], ["Café", "Jalapeño", "Tea"], ["Tea"]]
LONG = "Order,Item\n1,Café\n1,Jam\n2,Café\n2,Jalapeño\n2,Tea\n3,Tea\n"
FORMS = {
    "long": LONG,
    "baskets": "Café,Jam\nCafé,Jalapeño,Tea\nTea\n",
    "numbered": "Item 1,Item 2,Item 3\nCafé,Jam,\nCafé,Jalapeño,Tea\nTea,,\n",
    "listed": "Order,Items\n1,Café|Jam\n2,Café|Jalapeño|Tea\n3,Tea\n",
    "running on": "TID,Items\n1,Café,Jam\n2,Café,Jalapeño,Tea\n3,Tea\n",
    "one name": "Items,,\nCafé,Jam,\nCafé,Jalapeño,Tea\nTea,,\n",
    "onehot": ",Café,Jam,Jalapeño,Tea\n0,1,1,0,0\n1,1,0,1,1\n2,0,0,0,1\n",
    "ticks": "Café,Jam,Jalapeño,Tea\nx,x,,\nx,,x,x\n,,,x\n",
    "table": "drink,size,hot\nCafé,S,Jalapeño\nTea,S,Jalapeño\nCafé,L,Jalapeño\n",
}
TABLE = [
    ["drink=Café", "hot=Jalapeño", "size=S"],
    ["drink=Tea", "hot=Jalapeño", "size=S"],
    ["drink=Café", "hot=Jalapeño", "size=L"],
]
RESAVED = {
    "as it is": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "bare CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "semicolons": lambda text: text.replace(",", ";"),
    "declared": lambda text: "sep=:\n" + text.replace(",", ":"),
    "spaces": lambda text: text.replace(",", " , "),
    "quotes": lambda text: "".join(
        '"' + line.replace(",", '", "') + '"\n' for line in text.splitlines()
    ),
    "whole lines quoted": lambda text: "".join(f'"{line}"\n' for line in text.splitlines()),
    "title": lambda text: "Sales of May\n\n" + text,
    "comments": lambda text: "# Exported: today\n# By: till 4\n" + text,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n \n,\n"),
    "empty column": lambda text: text.replace("\n", ",\n"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "workbook": lambda text: [line.split(",") for line in text.splitlines()],
    "second sheet": lambda text: {
        "Notes": [["Read me"]],
        "Data": [["Sales of May"], [], *(line.split(",") for line in text.splitlines())],
    },
}


@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize("form", FORMS)
def test_a_resaved_file_gives_the_clean_result(form, change, saved, baskets_of):
    assert baskets_of(saved(RESAVED[change](FORMS[form]))) == (
        TABLE if form == "table" else BASKETS
    )


def test_a_late_accent_decides_the_encoding(saved):
    for encoding in ("utf-8", "cp1252"):
        path = saved("tea,jam\n" * 50_000 + "Café,jam\n", encoding=encoding)
        assert bk.read(path).items == ["Café", "jam", "tea"]


def test_other_code_pages_are_named(saved):
    path = saved("щи,хлеб\n", encoding="cp1251")
    assert bk.read(path, encoding="cp1251").items == ["хлеб", "щи"]
    for encoding in ("utf-8", "no such"):
        with pytest.raises(bk.BasketryError, match="encoding="):
            bk.read(path, encoding=encoding)


def test_codes_stay_as_written(saved):
    assert bk.read(saved("order,item\n1,007\n1,07\n1,7\n2,NA\n")).items == ["007", "07", "7", "NA"]
    assert bk.read(saved("007,07\n7,NA,007\n")).items == ["007", "07", "7", "NA"]


def test_a_quote_inside_a_cell_is_read_as_written(saved, baskets_of):
    path = saved('order,item,note\n1,7" PLATE,a\n1,"cup, ""big""",b\n2,8" BOWL,c\n2,"Best" tea,d\n')
    assert baskets_of(path) == [['7" PLATE', 'cup, "big"'], ['"Best" tea', '8" BOWL']]


def test_stray_quotes_in_an_unused_column_lose_no_line(saved, baskets_of):
    assert baskets_of(saved('order,item,note\n1,a,7"\n1,b,\n2,c,8"\n')) == [["a", "b"], ["c"]]


@pytest.mark.parametrize("extra", [",fine", ",,fine", ",,,,fine"])
def test_a_cell_beyond_the_header_is_refused(extra, saved):
    with pytest.raises(bk.BasketryError, match=r"Row 3 .* 'fine' beyond its 2 columns"):
        bk.read(saved(f"order,item\n1,tea\n1,salt{extra}\n"))


def test_files_joined_end_to_end(saved, baskets_of):
    assert baskets_of(saved(LONG + LONG)) == BASKETS


def test_dat_files(saved, baskets_of):
    assert baskets_of(saved(" 1  2\t3 \n\n2 3\n", "data.dat")) == [["1", "2", "3"], ["2", "3"]]
    assert baskets_of(saved("0 1\n0 1\n", "data.dat")) == [["0", "1"], ["0", "1"]]
    assert baskets_of(saved("whole milk\ntea\n")) == [["whole milk"], ["tea"]]


def test_a_workbook_column_of_numbers_and_text(saved):
    rows = [["Invoice", "Item"], *([5000, 71053] for _ in range(1500)), ["C5001", "85123A"]]
    baskets = bk.read(saved(rows))
    assert baskets.context.keys["Invoice"].to_list() == ["5000", "C5001"]
    assert baskets.items == ["71053", "85123A"]


def test_two_sheets_of_data_need_a_choice(saved, baskets_of):
    path = saved({"May": [["Order", "Item"], [1, "tea"]], "June": [["Order", "Item"], [1, "jam"]]})
    with pytest.raises(bk.BasketryError, match="`sheet='May'`\n  `sheet='June'`"):
        bk.read(path)
    assert baskets_of(path, sheet="june") == baskets_of(path, sheet=2) == [["jam"]]
    with pytest.raises(bk.BasketryError, match="no sheet 'July'"):
        bk.read(path, sheet="July")


@pytest.mark.parametrize("kind", ["parquet", "ipc", "ndjson", "json"])
def test_typed_formats(kind, tmp_path, baskets_of):
    path = tmp_path / f"sales [1]{'*' * (os.name == 'posix')}.{kind}"
    with path.open("wb") as file:
        getattr(pl.read_csv(LONG.encode()), f"write_{kind}")(file)
    assert baskets_of(path) == BASKETS


def test_streams(baskets_of, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(LONG.encode())))
    for source in ("-", io.StringIO(LONG), io.BytesIO(LONG.encode())):
        assert baskets_of(source) == BASKETS


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "a.csv", "is empty"),
        (b"\n \n", "a.xlsx", "is empty"),
        (b"Order,Item\n", "a.csv", "No basket is left"),
        (bytes(range(256)), "a.csv", "encoding="),
        (b"PK\x03\x04 broken", "a.xlsx", "as a workbook"),
        (b"PAR1", "a.parquet", "Cannot read"),
        (gzip.compress(LONG.encode(), mtime=0)[:30], "a.csv.gz", "Cannot read"),
        (b'{"a": ', "a.json", "not valid JSON"),
    ],
)
def test_a_bad_file_gets_a_message(content, name, cause, saved):
    with pytest.raises(bk.BasketryError, match=cause):
        bk.read(saved(content, name))


def test_only_local_files_are_read(saved, tmp_path):
    with pytest.raises(bk.BasketryError, match="only local files"):
        bk.read(saved(LONG).as_uri())


@pytest.mark.parametrize("header", ["", "cart\n", "films\n"])
@pytest.mark.parametrize("spell", [json.dumps, str, lambda basket: f'"{basket}"'])
def test_a_written_list_on_each_line(header, spell, saved, baskets_of):
    assert baskets_of(saved(header + "\n".join(map(spell, BASKETS)))) == BASKETS


def test_an_unclosed_quote_swallows_no_line(saved, baskets_of):
    path = saved('order,item\n1,"tea\n1,jam\n2,"gin"\n')
    assert baskets_of(path) == [['"tea', "jam"], ["gin"]]


def test_items_that_sound_like_a_header(saved):
    assert len(bk.read(saved("milk,bread\nbook,ticket\nmilk\nbook,milk\n"))) == 4
