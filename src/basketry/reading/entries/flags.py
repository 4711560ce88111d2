"""One-hot tables, in which each column is an item."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.core.cells.formats import NO, YES, CellFormats
from basketry.core.cells.numbers import unreadable
from basketry.core.sets import Sets
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools
from basketry.reading.entries.rows import Entries
from basketry.reading.sources.text import TextTable
from basketry.reading.table import Table

_NOT_A_FLAG = "is not true, false or a number. Correct it, or give another `layout=`."


def of_flags(
    name: Any, cells: pl.Series, formats: CellFormats, rows: Bools | None, table: Table, first: int
) -> Entries:
    """The item `name` wherever a cell marks it. The cells start at row `first` of the table."""
    if cells.dtype == pl.Boolean or cells.dtype.is_numeric():
        held, filled = cells.cast(pl.Float32).to_numpy() > 0, np.ones(len(cells), bool)
    elif (plain_flags := _plain_flags(cells)) is not None:
        held, filled = plain_flags, np.ones(len(cells), bool)
    else:
        column = replace(
            Column.of(cells), name=str(name), place=lambda row: table.place(first + row)
        )
        yes, faulty = _marks(column, formats)
        column.refuse(faulty, None if rows is None else rows[: len(cells)], _NOT_A_FLAG)
        held, filled = yes[column.codes], column.codes >= 0
    return Entries(None, held.view(np.int8) - np.int8(1), [name], filled)


def of_flag_cells(
    table: TextTable, names: dict[int, Any], formats: CellFormats, rows: Bools | None
) -> Entries:
    """Most cells of a one-hot file say no in the same way, and those are never held."""
    usual = Counter(cell for row in table.sample[:20] for cell in row if cell.casefold() in NO)
    offsets, column, positions = table.cells(
        [*names], max(usual, key=usual.__getitem__, default="")
    )
    yes, faulty = _marks(replace(column, name="flags"), formats)
    cells = Sets(offsets, column.codes)
    if faulty.any():
        owners, is_faulty = cells.owners, faulty.to_numpy()[column.codes]
        for cell in np.flatnonzero(is_faulty if rows is None else is_faulty & rows[owners])[:1]:
            name, text = names[positions[cell]], column.values[int(column.codes[cell])]
            place = f"{table.place(int(owners[cell]))} of {table.source}"
            raise BasketryError(f"Column {name!r} has {text!r} in {place}, which {_NOT_A_FLAG}")
    filled = cells.count_marked(column.values.is_not_null().to_numpy()) > 0
    held = Sets(offsets, positions).keep_entries(yes[column.codes])
    return Entries(held.offsets, held.codes, [*map(names.get, range(max(names) + 1))], filled)


def _marks(column: Column, formats: CellFormats) -> tuple[Bools, pl.Series]:
    """Which values are true, ticked or above zero; and which are no kind of flag."""
    words = column.texts.str.to_lowercase()
    yes, no = words.is_in([*YES]), words.is_in([*NO])
    faulty = ~(yes | no)
    if faulty.any():
        numbers = formats.numbers(column)
        faulty, yes = faulty & unreadable(column, numbers), yes | (numbers > 0)
    return yes.fill_null(False).to_numpy(), faulty.fill_null(False)


def _plain_flags(cells: pl.Series) -> Bools | None:
    """Flags as a program writes them take two comparisons, and wide tables have many columns."""
    if cells.dtype != pl.String or len(cells) == 0 or cells.has_nulls():
        return None
    for yes, no in (("1", "0"), ("TRUE", "FALSE"), ("True", "False"), ("true", "false")):
        if cells[0] in (yes, no) and ((held := cells == yes) | (cells == no)).all():
            return held.to_numpy()
    return None
