"""The worksheet that holds the data."""

import io
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import polars as pl

from basketry.core.names import fold
from basketry.errors import BasketryError, NoBasketsError
from basketry.reading.detect.separators import has_lines_in_one_cell
from basketry.reading.detect.sheets import sheet_with_data
from basketry.reading.options import ReadOptions, log
from basketry.reading.sources.decoding import Text
from basketry.reading.sources.grid import GridTable
from basketry.reading.sources.sheet_checks import SheetFiles
from basketry.reading.sources.storage import File
from basketry.reading.sources.text import TextTable
from basketry.reading.table import sample_size


class SheetTable(GridTable):
    """Cells are read as text, so that 5000 is "5000" whatever else its column holds."""

    def __init__(self, source: str, frame: pl.DataFrame, options: ReadOptions) -> None:
        super().__init__(source, _head_of(frame), None, options)
        self._frame = frame.slice(self._heading.end)
        if self.has_header and len(self.names) > 1:
            # Tables that were pasted one below another repeat their header. Such a row is blank.
            same = (pl.nth(p).eq_missing(name) for p, name in enumerate(self.names[:8]) if name)
            if (repeats := self._frame.select(pl.all_horizontal(same)).to_series()).any():
                self._frame = self._frame.select(pl.when(~repeats).then(pl.all()).name.keep())

    @property
    def further_columns(self) -> range:
        return range(len(self.names), self._frame.width)

    def batches(self, positions: Sequence[int]) -> Iterator[Iterable[pl.Series]]:
        yield map(self._frame.to_series, positions)


def open_sheet(file: File, options: ReadOptions) -> GridTable:
    import fastexcel

    data, source = file.read("a workbook"), file.name
    try:
        files = SheetFiles(data, source)
        book = fastexcel.read_excel(data)
        if options.sheet is None:
            names = [name for name in book.sheet_names if name not in files.hidden]
        else:
            names = [_named_sheet(book.sheet_names, options.sheet, source)]
        sheets = {name: files.checked(name, partial(_load, book, name)) for name in names}
    except fastexcel.FastExcelError as error:
        raise BasketryError(
            f"Cannot open {source} as a workbook ({str(error).splitlines()[0]}). Save it again "
            "with no password; if it is a ZIP archive, unpack it."
        ) from None
    frames = {
        name: frame
        for name, (frame, is_visible) in sheets.items()
        if not frame.is_empty() and (is_visible or options.sheet is not None)
    }
    if not frames:
        fix = "Export it again, or check the name."
        fix = "Its hidden sheets are read only with `sheet=`." if files.hidden else fix
        raise NoBasketsError(f"{source} is empty. {fix}")
    sizes = {name: (_head_of(frame), frame.height * frame.width) for name, frame in frames.items()}
    name = sheet_with_data(sizes, source, options)
    files.warn_of_lost_cells(name)
    table = _table_of(frames[name], source, options)
    table.options = {"sheet": name} | {k: v for k, v in table.options.items() if k == "header"}
    return table


def _load(book: Any, name: str) -> tuple[pl.DataFrame, bool]:
    sheet = book.load_sheet(name, header_row=None, dtypes="string")
    frame = sheet.to_polars().select(pl.all().str.strip_suffix(" 00:00:00"))
    return frame, sheet.visible == "visible"


def _head_of(frame: pl.DataFrame) -> list[list[str]]:
    rows = frame.head(sample_size(frame.width)).rows()
    return [[(cell or "").strip() for cell in row] for row in rows]


def _table_of(frame: pl.DataFrame, source: str, options: ReadOptions) -> GridTable:
    is_one_column = not any(column.count() for column in frame.get_columns()[1:])
    if not (is_one_column and has_lines_in_one_cell(_head_of(frame), options)):
        return SheetTable(source, frame, options)
    log.info("Each row is one cell that holds separators, so it was split at those.")
    lines = io.StringIO("\n".join(frame.to_series().fill_null("")))
    lines.name = source
    return TextTable(Text(File(lines), None), ".csv", options)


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
