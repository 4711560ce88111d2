"""`--spark`, which here finds the shared session running; and the examples in docs/spark.md."""

import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest

import basketry as bk
from tests.spark.session import assert_same, marks

pytest.importorskip("pyspark")

from basketry.spark.writing import write_folder

pytestmark = marks
ON_SPARK = "--spark", "local[*]", "--min-count", "1"


def written(folder):
    return pl.read_parquet(folder / "*.parquet")


def test_a_folder_of_untidy_csv_files(spark, command, tmp_path):
    header, source = "Order;Product;Qty\r\n", tmp_path / "sales [1]"
    parts = ['1;Café;1,5\r\n1;7" PLATE;1\r\n\r\n2;"a;b";1\r\n', "1;007;2\r\n2;Café;1\r\n2;Café;-1"]
    source.mkdir()
    for name, part in zip("ab", parts, strict=True):
        (source / f"{name}.csv").write_bytes((header + part).encode("cp1252"))
    done = command("itemsets", source, *ON_SPARK, "-o", tmp_path / "out.parquet")
    assert done.status == 0, done.err
    assert "--basket Order --item Product --quantity Qty" in done.err
    assert "Wrote 8 itemsets" in done.err
    local = bk.mine_itemsets([["Café", '7" PLATE', "007"], ["a;b"]], min_count=1)
    assert_same(written(tmp_path / "out.parquet"), local)


def test_parquet_in_replaces_an_earlier_result(spark, command, shop, tmp_path):
    source, target = tmp_path / "shop.parquet", tmp_path / "rules.parquet"
    shop.write_parquet(source)
    write_folder(spark.range(3), str(target))
    flags = "--max-size", 2, "--min-confidence", 0.3, "--measures", "leverage,phi", "-o", target
    done = command("rules", source, *ON_SPARK, *flags, "--exclude", "Carrier bag")
    assert done.status == 0, done.err
    local = bk.mine_rules(
        bk.read(shop, exclude="Carrier bag"), min_count=1, max_size=2, min_confidence=0.3
    )
    assert_same(written(target), local.with_measures("leverage", "phi"))
    assert sorted(tmp_path.iterdir()) == [target, source]


def test_a_failed_write_leaves_the_earlier_result(spark, tmp_path):
    target = tmp_path / "out.parquet"
    write_folder(spark.range(3), str(target))
    with pytest.raises(Exception, match="DIVIDE_BY_ZERO"):
        write_folder(spark.range(100).selectExpr("1 / (id - 99) AS id"), str(target))
    assert sorted(written(target)["id"]) == [0, 1, 2]
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tea,jam\ntea\ntea,milk,jam\n", "Spark takes a row for each basket and item"),
        ('Order,Item\n1,"two\nlines"\n1,jam\n', "runs on to the next line"),
        ("Sales\n\nOrder,Item\n1,tea\n1,jam\n", "the header must be the first row"),
        (None, "There is no file"),
    ],
)
def test_files_that_spark_would_misread_are_refused(spark, command, tmp_path, text, message):
    if text:
        (tmp_path / "in.csv").write_text(text)
    done = command("itemsets", tmp_path / "in.csv", *ON_SPARK, "-o", tmp_path / "out.parquet")
    assert done.status == 2
    assert message in done.err
    assert "Traceback" not in done.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o out.parquet --kind closed", "--kind is not available with --spark"),
        ("-o out.parquet --top 5", "--top is not available"),
        ("-o out.parquet --labels names.csv", "--labels is not available"),
        ("-o out.parquet --sort count", "--sort is not available"),
        ("-o out.parquet --spark here", "--spark takes a master"),
        ("", "name a folder to write"),
        ("-o out.csv", "must end in .parquet"),
        ("-o sales/out.parquet", "overlaps the input"),
        ("-o mine.parquet", "holds other files"),
    ],
)
def test_what_spark_cannot_honour_is_refused(command, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    Path("sales").mkdir()
    Path("mine.parquet/notes").mkdir(parents=True)
    done = command("itemsets", "sales", *ON_SPARK, *flags.split())
    assert done.status == 2
    assert message in done.err


def test_the_examples_in_the_docs_run(spark, command, shop_file, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "spark.md").read_text(encoding="utf-8")
    shutil.copy(shop_file, tmp_path)
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
    assert names["picks"].count() > 0
    (line,) = re.findall(r"```sh\nbasketry (.*?)```", page, re.DOTALL)
    assert command(*shlex.split(line.replace("\\\n", ""))).status == 0
    assert len(written(tmp_path / "rules.parquet")) == names["rules"].count() > 0
