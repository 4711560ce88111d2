"""Write any table as CSV, JSON Lines, XLSX or Parquet."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import polars as pl

from basketry.errors import BasketryError
from basketry.output.atomic import atomic_write
from basketry.output.columns import Specs, readable
from basketry.runtime.forking import require_working_polars

EXTENSIONS = (".csv", ".jsonl", ".xlsx", ".parquet")
_WORKSHEET_ROWS = 1_048_575  # below the header
_ROWS_PER_BATCH = 250_000
# A spreadsheet would run such a cell as a formula. A leading quote is here so that a reader can
# undo the escape without doubt.
_NEEDS_ESCAPE = r'^\s*[=+\-@"]|^[\t\r]'


def extension_of(path: str | os.PathLike[str], rows: int = 0) -> str:
    """The format that `path` asks for, which must be known and able to hold `rows`."""
    extension = Path(path).suffix.lower()
    if extension not in EXTENSIONS:
        raise BasketryError(f"Cannot write {path}: the name must end in {', '.join(EXTENSIONS)}.")
    if extension == ".xlsx" and rows > _WORKSHEET_ROWS:
        raise BasketryError(
            f"A worksheet holds {_WORKSHEET_ROWS:,} rows, and this result has {rows:,}. "
            "Write a .csv or .parquet file instead."
        )
    return extension


def write_table(
    table: pl.DataFrame,
    path: str | os.PathLike[str],
    settings: Mapping[str, Any] | None = None,
    specs: Specs | None = None,
) -> None:
    """Write `table` atomically, by the extension of `path`.

    A workbook also lists `settings`, and formats its columns as `specs` say.
    """
    require_working_polars()
    extension = extension_of(path, len(table))
    with atomic_write(path) as file:
        if extension == ".xlsx":
            from basketry.output.workbook import write_workbook

            write_workbook(table, file, settings or {}, specs or {})
        elif extension == ".parquet":
            write_parquet(table, file)
        else:
            write_text(table, file, extension[1:])


def write_parquet(
    table: pl.DataFrame, file: IO[bytes], notes: dict[str, str] | None = None
) -> None:
    table = table.with_columns(readable(each) for each in table if each.dtype == pl.Object)
    try:
        table.write_parquet(file, metadata=notes)
    except pl.exceptions.ComputeError as error:  # how Polars reports a full disk here
        raise OSError(str(error)) from None


def write_text(table: pl.DataFrame, file: IO[bytes], text_format: str) -> None:
    """Write `table` as "csv" or "jsonl", a batch at a time so that memory stays bounded."""
    for start in range(0, max(len(table), 1), _ROWS_PER_BATCH):
        batch = pl.DataFrame(list(map(readable, table.slice(start, _ROWS_PER_BATCH))))
        if text_format == "csv":
            cells = batch.select(_csv_cell(*each) for each in enumerate(batch))
            file.write(cells.write_csv(include_header=start == 0).encode())
        else:
            file.write(batch.write_ndjson().encode())


def _csv_cell(position: int, cells: pl.Series) -> pl.Expr:
    """A list becomes a JSON array, and text that looks like a formula a JSON string."""
    column, dtype = pl.nth(position), cells.dtype  # Polars takes some names for patterns
    as_json = pl.struct(column.alias("v")).struct.json_encode()
    as_json = as_json.str.strip_prefix('{"v":').str.strip_suffix("}").alias(cells.name)
    if dtype.is_nested():
        return as_json
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        column = column.cast(pl.String)
        return pl.when(column.str.contains(_NEEDS_ESCAPE)).then(as_json).otherwise(column)
    return column
