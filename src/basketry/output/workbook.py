"""Write a table as a workbook that is fit to forward."""

import io
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import IO, Any

import polars as pl
import xlsxwriter

from basketry.errors import BasketryError
from basketry.output.display import is_share, join_items
from basketry.runtime import progress

_CELL_CHARACTERS = 32_767
_WIDEST_COLUMN = 70
_FILTER_BUTTON = 3  # in characters, as widths are
_ROWS_PER_BATCH = 10_000
_HEADER = {"bold": True, "bg_color": "#E3F1EE", "bottom": 1}

CellWriter = Callable[[int, int, Any], object]


def write_workbook(table: pl.DataFrame, file: IO[bytes], settings: Mapping[str, Any]) -> None:
    """One sheet of results, with a frozen header and filters, and one of `settings`."""
    given = [(name, _text(value)) for name, value in settings.items() if value is not None]
    packed = io.BytesIO()
    try:
        with xlsxwriter.Workbook(packed, {"constant_memory": True, "use_zip64": True}) as book:
            _add_sheet(book, "Results", table).autofilter(0, 0, len(table), table.width - 1)
            if given:
                _add_sheet(
                    book, "Settings", pl.DataFrame(given, ["setting", "value"], orient="row")
                )
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(str(error)) from None
    file.write(packed.getbuffer())


def _add_sheet(book: Any, title: str, table: pl.DataFrame) -> Any:
    table = pl.DataFrame([_as_cells(column) for column in table.iter_columns()])
    sheet = book.add_worksheet(title)
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    for position, column in enumerate(table.iter_columns()):
        number_format, width = _style(column)
        width = min(max(width, len(column.name) + _FILTER_BUTTON) + 2, _WIDEST_COLUMN)
        sheet.set_column(position, position, width, book.add_format({"num_format": number_format}))
        # A heading stands over its numbers, but clear of the filter's button.
        side = {} if column.dtype == pl.String else {"align": "right", "indent": 2}
        sheet.write_string(0, position, column.name, book.add_format(_HEADER | side))
    writers = [_cell_writer(sheet, column) for column in table.iter_columns()]
    for start in range(0, len(table), _ROWS_PER_BATCH):
        progress.report("Writing the workbook", start / len(table))
        for row, cells in enumerate(table.slice(start, _ROWS_PER_BATCH).rows(), start + 1):
            for position, cell in enumerate(cells):
                if cell is not None:
                    writers[position](row, position, cell)
    return sheet


def _as_cells(column: pl.Series) -> pl.Series:
    """The column as numbers, dates or text, with null for a cell to leave empty."""
    if column.dtype.is_float():
        return column.fill_nan(None)
    if column.dtype.is_integer() and _largest(column) < 1e15:  # a cell keeps 15 digits
        return column
    if column.dtype in (pl.Date, pl.String):
        return column
    texts = [None if value is None else _text(value) for value in column.to_list()]
    return pl.Series(column.name, texts, pl.String)


def _text(value: Any) -> str:
    return join_items(value) if isinstance(value, list) else str(value)


def _largest(column: pl.Series) -> float:
    """The greatest finite magnitude."""
    sizes = column.cast(pl.Float64).abs()
    return sizes.filter(sizes.is_finite()).max() or 0  # type: ignore[return-value]


def _style(column: pl.Series) -> tuple[str, int]:
    """The column's number format, and the characters that its widest cell then takes."""
    if column.dtype == pl.String:
        return "@", _text_width(column)
    if column.dtype == pl.Date:
        return "yyyy-mm-dd", 10
    if column.name.endswith(("_p", "p_value")):
        return "0.0E+00", 8
    digits = len(f"{_largest(column):,.0f}") + 1  # and a sign
    if column.dtype.is_integer():
        return "0" if column.name in ("item", "basket") else "#,##0", digits
    if is_share(column.name):
        decimals = _decimals(100 * column, least=1)
        return f"0.{'0' * decimals}%", 5 + decimals
    decimals = _decimals(column, least=2)
    return f"#,##0.{'0' * decimals}", digits + 1 + decimals


def _decimals(column: pl.Series, least: int) -> int:
    """Enough for two significant digits of the smallest value, within reason."""
    sizes = column.abs()
    smallest: Any = sizes.filter((sizes > 0) & (sizes < 1)).min() or 1
    return min(max(least, 1 - math.floor(math.log10(smallest))), 6)


def _text_width(column: pl.Series) -> int:
    longest: Any = column.str.len_chars().max() or 0
    if longest > _CELL_CHARACTERS:
        raise BasketryError(
            f"A cell holds {_CELL_CHARACTERS:,} characters, and one in {column.name!r} has "
            f"{longest:,}. Write a .csv or .parquet file instead."
        )
    return math.ceil(1.15 * int(longest))  # a width counts digits, and capitals are wider


def _cell_writer(sheet: Any, column: pl.Series) -> CellWriter:
    if column.dtype == pl.String:
        return partial(_write_text, sheet)
    if column.dtype == pl.Date:
        return sheet.write_datetime  # type: ignore[no-any-return]
    if column.dtype.is_float() and column.is_infinite().any():
        return partial(_write_any_number, sheet)
    return sheet.write_number  # type: ignore[no-any-return]


def _write_text(sheet: Any, row: int, position: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such text for its own markup; in pieces it is escaped.
        sheet.write_rich_string(row, position, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, position, text)  # never a formula or a link


def _write_any_number(sheet: Any, row: int, position: int, number: float) -> None:
    if math.isfinite(number):
        sheet.write_number(row, position, number)
    else:
        sheet.write_string(row, position, str(number))
