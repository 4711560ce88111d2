"""Write a table as a workbook that is fit to forward."""

import io
import math
from collections.abc import Mapping
from typing import IO, Any

import polars as pl
import xlsxwriter

from basketry.core.display import is_share, join_items
from basketry.errors import BasketryError

_CELL_CHARACTERS = 32_767
_WIDEST_COLUMN = 70


def write_workbook(table: pl.DataFrame, file: IO[bytes], settings: Mapping[str, Any]) -> None:
    """One sheet of results, with a frozen header and filters, and one of `settings`."""
    packed = io.BytesIO()
    try:
        with xlsxwriter.Workbook(packed, {"constant_memory": True, "use_zip64": True}) as book:
            _add_sheet(book, "Results", table)
            if settings:
                given = [
                    (name, _text(value)) for name, value in settings.items() if value is not None
                ]
                _add_sheet(
                    book, "Settings", pl.DataFrame(given, ["setting", "value"], orient="row")
                )
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(str(error)) from None
    file.write(packed.getbuffer())


def _add_sheet(book: Any, title: str, table: pl.DataFrame) -> None:
    sheet = book.add_worksheet(title)
    header = book.add_format({"bold": True, "bg_color": "#E8EDF2", "bottom": 1})
    columns = []
    for position, column in enumerate(table.iter_columns()):
        values, width = column.to_list(), 10
        if not column.dtype.is_numeric():
            values = [None if value is None else _text(value) for value in values]
            width = max((len(text) for text in values if text), default=0)
        if width > _CELL_CHARACTERS:
            raise BasketryError(
                f"A cell holds {_CELL_CHARACTERS:,} characters, and one in {column.name!r} has "
                f"{width:,}. Write a .csv or .parquet file instead."
            )
        style = book.add_format({"num_format": _number_format(column)})
        width = min(max(width, len(column.name) + 2) + 2, _WIDEST_COLUMN)
        sheet.set_column(position, position, width, style)
        sheet.write_string(0, position, column.name, header)
        columns.append(values)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.width - 1)
    for row, cells in enumerate(zip(*columns, strict=True), start=1):
        for position, cell in enumerate(cells):
            if isinstance(cell, str) and cell.startswith("<r>") and cell.endswith("</r>"):
                # XlsxWriter takes such text for its own markup; in pieces it is escaped.
                sheet.write_rich_string(row, position, cell[:1], cell[1:2], cell[2:])
            elif isinstance(cell, str) or (cell is not None and not math.isfinite(cell)):
                sheet.write_string(row, position, str(cell))  # never a formula or a link
            elif cell is not None:
                sheet.write_number(row, position, cell)


def _text(value: Any) -> str:
    return join_items(value) if isinstance(value, list) else str(value)


def _number_format(column: pl.Series) -> str:
    if column.dtype.is_integer():
        return "0" if column.name in ("item", "basket") else "#,##0"
    if not column.dtype.is_float():
        return "@"
    if is_share(column.name):
        return "0.00%"
    if column.name.endswith(("_p", "p_value")):
        return "0.0E+00"
    return "0.00000" if column.name == "leverage" else "#,##0.000"
