"""The worksheet that holds the data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.core.names import fold
from basketry.errors import BasketryError
from basketry.reading.detect.headers import header_by_name
from basketry.reading.options import ReadOptions
from basketry.reading.sources.grid import Cells, Grid
from basketry.reading.table import sample_size


class SheetGrid(Grid):
    """Cells are read as text, so that 5000 is "5000" whatever else its column holds."""

    def __init__(self, book: Any, sheet: str, source: str) -> None:
        frame = book.load_sheet(sheet, header_row=None, dtypes="string").to_polars()
        self.frame: pl.DataFrame = frame.select(pl.all().str.strip_suffix(" 00:00:00"))
        rows = self.frame.head(sample_size(self.frame.width)).rows()
        self.head = [[(cell or "").strip() for cell in row] for row in rows]
        self.source, self.options = source, {"sheet": sheet}

    def cells(self, skip: int) -> Cells:
        body = self.frame.slice(skip)
        column = Column.of(pl.concat(body.get_columns()))
        by_row = column.codes.reshape(body.width, body.height).T.ravel()
        return Cells(np.arange(body.height + 1) * body.width, Column("", by_row, column.values))

    def columns(self, positions: Sequence[int], skip: int, width: int) -> list[pl.Series]:
        return [self.frame.to_series(position).slice(skip) for position in positions]


def open_sheet(data: bytes, source: str, options: ReadOptions) -> SheetGrid:
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        if options.sheet is not None:
            return SheetGrid(book, _named_sheet(book.sheet_names, options.sheet, source), source)
        sheets = [SheetGrid(book, name, source) for name in book.sheet_names]
    except fastexcel.FastExcelError as error:
        raise BasketryError(
            f"Cannot open {source} as a workbook ({str(error).splitlines()[0]}). Save it again "
            "with no password; if it is a ZIP archive, unpack it."
        ) from None
    return _sheet_with_data(sheets, source, options)


def _named_sheet(names: list[str], sheet: str | int, source: str) -> str:
    spellings = {str(place + 1): name for place, name in enumerate(names)}
    spellings |= {fold(name): name for name in names}
    if sheet in names:
        return str(sheet)
    if fold(sheet) not in spellings or str(sheet).startswith("-"):
        raise BasketryError(
            f"{source} has no sheet {sheet!r}. Give `sheet=` a number from 1, or one of "
            f"{', '.join(map(repr, names))}."
        )
    return spellings[fold(sheet)]


def _sheet_with_data(sheets: list[SheetGrid], source: str, options: ReadOptions) -> SheetGrid:
    """The one sheet with a fitting header, or else the one beside which the rest are just notes."""
    fitting = [sheet for sheet in sheets if header_by_name(sheet.head, options) is not None]
    if not fitting:
        sizes = [sheet.frame.height * sheet.frame.width for sheet in sheets]
        fitting = [
            sheet for sheet, size in zip(sheets, sizes, strict=True) if 4 * size > max(sizes)
        ]
    if len(fitting) > 1:
        choices = " or ".join(f"`sheet={sheet.options['sheet']!r}`" for sheet in fitting)
        raise BasketryError(f"{source} has data on {len(fitting)} sheets. Give {choices}.")
    if not fitting:
        raise BasketryError(f"{source} is empty. Export it again, or check the name.")
    return fitting[0]
