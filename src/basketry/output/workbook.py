"""Write a table as a workbook that is fit to forward."""

import io
import math
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import IO, Any

import polars as pl
import xlsxwriter

from basketry.errors import BasketryError
from basketry.output.columns import LEAST_P_VALUE, PLAIN, Format, Specs, readable
from basketry.output.display import join_items
from basketry.runtime import progress

_CELL_CHARACTERS = 32_767
_WIDEST_COLUMN = 70
_FILTER_BUTTON = 3  # in characters, as widths are
_ROWS_PER_BATCH = 10_000
_HEADER = {"bold": True, "bg_color": "#E3F1EE", "bottom": 1}
_MOMENTS: dict[Any, str] = {
    pl.Date: "yyyy-mm-dd",
    pl.Datetime: "yyyy-mm-dd hh:mm:ss",
    pl.Time: "hh:mm:ss",
}

CellWriter = Callable[[int, int, Any], object]


def write_workbook(
    table: pl.DataFrame, file: IO[bytes], settings: Mapping[str, Any], specs: Specs
) -> None:
    """One sheet of results, with a frozen header and filters, and one of `settings`."""
    given = [(name, _text(value)) for name, value in settings.items() if value is not None]
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="basketry-", ignore_cleanup_errors=True) as scratch:
        # Not in a `with`, which would pack the whole workbook even after Ctrl-C.
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}
        book = xlsxwriter.Workbook(packed, options)
        try:
            _add_sheet(book, "Results", table, specs).autofilter(0, 0, len(table), table.width - 1)
            if given:
                rows = pl.DataFrame(given, ["setting", "value"], orient="row")
                _add_sheet(book, "Settings", rows, {})
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(str(error)) from None
        finally:
            for sheet in book.worksheets():
                with suppress(OSError):
                    sheet.row_data_fh.close()  # Windows cannot remove an open file
    file.write(packed.getbuffer())


def _add_sheet(book: Any, title: str, table: pl.DataFrame, specs: Specs) -> Any:
    formats = {name: specs.get(name, PLAIN).format for name in table.columns}
    table = pl.DataFrame([_as_cells(column, formats[column.name]) for column in table])
    sheet = book.add_worksheet(title)
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    for position, column in enumerate(table.iter_columns()):
        number_format, width = _style(column, formats[column.name])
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


def _as_cells(column: pl.Series, cell_format: Format) -> pl.Series:
    """The column as numbers, dates or text, with null for a cell to leave empty."""
    dtype = column.dtype
    if dtype.is_float():
        column = readable(column).fill_nan(None)
        return column.set(column < LEAST_P_VALUE, 0) if cell_format == "p_value" else column
    # A cell keeps 15 digits, and knows neither time zones nor years before 1900.
    if dtype.is_numeric() and _largest(column) < 10 ** (15 - getattr(dtype, "scale", 0)):
        return column.cast(pl.Float64) if dtype.is_decimal() else column
    if dtype in (pl.Date, pl.Datetime):
        if not column.dt.year().is_between(1900, 9999).all():
            return column.cast(pl.String)
        return column.dt.replace_time_zone(None) if dtype == pl.Datetime else column
    if dtype in (pl.String, pl.Time):
        return column
    texts = [
        None if value is None else _text(value)
        for start in range(0, len(column), _ROWS_PER_BATCH)  # Ctrl-C waits for each batch
        for value in readable(column.slice(start, _ROWS_PER_BATCH)).to_list()
    ]
    return pl.Series(column.name, texts, pl.String)


def _text(value: Any) -> str:
    return join_items(value) if isinstance(value, list) else str(value)


def _largest(column: pl.Series) -> float:
    """The greatest finite magnitude."""
    sizes = column.cast(pl.Float64).abs()
    return sizes.filter(sizes.is_finite()).max() or 0  # type: ignore[return-value]


def _style(column: pl.Series, cell_format: Format) -> tuple[str, int]:
    """The column's number format, and the characters that its widest cell then takes."""
    if column.dtype == pl.String:
        return "@", _text_width(column)
    if moment := _MOMENTS.get(column.dtype.base_type()):
        return moment, len(moment)
    if cell_format == "p_value":  # the third part is how zero shows
        return f'0.0E+00;-0.0E+00;"<{LEAST_P_VALUE:.0E}"', 8
    digits = len(f"{_largest(column):,.0f}") + 1  # and a sign
    if cell_format == "plain":  # General would show a long id with an exponent
        is_whole = column.dtype.is_integer() or (column == column.floor()).all()
        return ("0", digits) if is_whole else ("General", digits + 4)
    if cell_format != "share" and column.dtype.is_integer():
        return "#,##0", digits
    if cell_format == "share":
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
    if column.dtype.is_temporal():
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
