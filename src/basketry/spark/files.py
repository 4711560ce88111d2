"""Open Parquet or CSV on Spark. Spark splits CSV into lines, and the local reader parses them."""

import io
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession, functions, types

from basketry.core.cells.numbers import decimal_mark
from basketry.errors import BasketryError
from basketry.reading.options import ReadOptions, log
from basketry.reading.sources.arrow import table_of_arrow
from basketry.reading.sources.decoding import Text
from basketry.reading.sources.files import open_file
from basketry.reading.sources.splitting import all_rows
from basketry.reading.sources.storage import File
from basketry.reading.sources.text import TextTable
from basketry.reading.table import Table
from basketry.spark.grouping import choose_columns
from basketry.spark.jobs import Batches, arrow_schema, as_batches, gathered, map_tasks

_SAMPLE_ROWS = 1000
_FIX = "Save it as Parquet, or leave out `spark=`."


def is_remote(path: str) -> bool:
    return "://" in path


def open_files(
    spark: SparkSession, path: str, options: ReadOptions
) -> tuple[DataFrame, dict[str, Any]]:
    """The rows of a file or a folder, and the options to mine them with, as the first rows show."""
    address = path if is_remote(path) else _local_address(path)
    try:
        text = spark.read.text(address, recursiveFileLookup=True)
    except AnalysisException:
        raise BasketryError(f"There is no file {path}. Check the path.") from None
    lines = text.select(functions.col("value").cast("binary"))
    head = b"\n".join(row[0] for row in lines.take(_SAMPLE_ROWS))
    if is_parquet := head.startswith(b"PAR1"):
        df = spark.read.parquet(address)
        table = table_of_arrow(df.limit(_SAMPLE_ROWS).toArrow())
        table.source = path
    else:
        table = _open_head(head, path, options)

    roles, filtered_by = choose_columns(table, options)
    found = roles.options(table.names)
    shown = " ".join(f"`{name}={value!r}`" for name, value in found.items())
    log.info(f"Reading {path} with {shown}")
    reading = {
        "item": found["item"],
        "basket": found.get("basket", ""),
        "decimal": options.decimal or decimal_mark(cell for row in table.sample for cell in row),
    }
    if "quantity" in found and table.examples(roles.details["quantity"]):
        reading["quantity"] = found["quantity"]  # saves the job that checks it is not empty
    if not is_parquet:
        used = sorted({*roles.items, *roles.basket, *roles.details.values(), *filtered_by})
        df = _csv_rows(lines, table, used, options)
    return df, reading


def _local_address(path: str) -> str:
    """Spark takes any path for a pattern, so a real name such as sales[1].csv is escaped."""
    whole = Path(path).expanduser().absolute()
    text = whole.as_posix()
    return "file:" + (re.sub(r"[][{}*?\\]", r"\\\g<0>", text) if whole.exists() else text)


def _open_head(head: bytes, path: str, options: ReadOptions) -> Table:
    if b"\0" in head:
        raise BasketryError(f"{path} is neither Parquet nor CSV in UTF-8 or a code page. {_FIX}")
    table = open_file(_file(head, path), options)
    if not isinstance(table, TextTable):
        raise BasketryError(f"{path} is neither Parquet nor CSV. {_FIX}")
    first_row = all_rows(
        Text(_file(head, path), options.encoding).first_block, table.options["separator"]
    )[0]
    if table.has_header and first_row != table.names:
        raise BasketryError(f"On Spark, the header must be the first row of {path}. {_FIX}")
    return table


def _file(data: bytes, name: str) -> File:
    stream = io.BytesIO(data)
    stream.name = name
    return File(stream)


def _csv_rows(lines: DataFrame, head: Table, used: list[int], options: ReadOptions) -> DataFrame:
    """The `used` columns, as text."""
    schema = types.StructType([types.StructField(head.names[p], types.StringType()) for p in used])
    options = replace(options, separator=head.options["separator"])
    header = head.names if head.has_header else []
    shape = header, len(head.names), used, arrow_schema(lines, schema)
    return map_tasks(lines, partial(_parse, head.source, options, *shape), schema)


def _parse(
    source: str,
    options: ReadOptions,
    header: list[str],
    width: int,
    used: list[int],
    schema: pa.Schema,
    batches: Batches,
) -> Batches:
    for block in gathered(batches):
        data = b"\n".join([*block.column(0).to_pylist(), b""])
        if b'"' in data:
            _refuse_open_quotes(data, str(options.separator), source)
        # Under a header of its own, each block has the same columns.
        names = str(options.separator).join(f"column{n}" for n in range(width)) + "\n"
        text = Text(_file(names.encode() + data, source), options.encoding)
        named = ReadOptions(separator=options.separator, header=True, item="column0")
        columns = [each.cells for each in TextTable(text, "", named).load(used).values()]
        rows = pl.DataFrame(dict(zip(schema.names, columns, strict=True)))
        # Each file of a folder has a header, and their columns must be in one order.
        cells = pl.all().str.strip_chars()
        is_header = pl.all_horizontal(cells.is_in(header).fill_null(False))
        if any(list(row) != schema.names for row in rows.filter(is_header).select(cells).rows()):
            raise BasketryError(
                f"The files of {source} have their columns in different orders. {_FIX}"
            )
        yield from as_batches(rows.filter(~is_header), schema)


def _refuse_open_quotes(data: bytes, separator: str, source: str) -> None:
    """Spark may cut a file at any line end, so a cell must not hold one."""
    mark = rf"\x{ord(separator):02x}"
    opened = r' *"(?:[^"\n]|"")*'
    cell = rf'{opened}" *| *(?:[^" {mark}\n][^{mark}\n]*)?'
    text = pl.Series([data.decode("latin-1")])
    if (line := text.str.extract(rf"(?m)^((?:(?:{cell}){mark})*{opened})$")[0]) is not None:
        raise BasketryError(
            f"A quoted cell of {source} runs on to the next line, in {line[:80]!r}. {_FIX}"
        )
