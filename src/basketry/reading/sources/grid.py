"""The cells of a text file or a worksheet, before anything is known of a header."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Int64s
from basketry.reading.detect.headers import find_header, is_underline, trimmed
from basketry.reading.options import ReadOptions, log
from basketry.reading.table import Table


class Cells(NamedTuple):
    """Rows of any length, end to end: row `r` is `offsets[r]:offsets[r + 1]` of `column`."""

    offsets: Int64s
    column: Column

    def below(self, skip: int) -> "Cells":
        codes = self.column.codes[self.offsets[skip] :]
        return Cells(
            self.offsets[skip:] - self.offsets[skip], Column("", codes, self.column.values)
        )

    def positions(self) -> Int64s:
        """For each cell, its place in its row."""
        return np.arange(self.offsets[-1]) - np.repeat(self.offsets[:-1], np.diff(self.offsets))

    def at(self, position: int) -> pl.Series:
        """The cell at `position` in each row."""
        cells = self.offsets[:-1] + position
        codes = np.append(self.column.codes, -1)[np.where(cells < self.offsets[1:], cells, -1)]
        return self.column.values.gather(codes)


class Grid(ABC):
    source: str
    #: The options that were found in opening it.
    options: dict[str, Any]
    #: The leading rows as trimmed text.
    head: list[list[str]]

    @abstractmethod
    def cells(self, skip: int) -> Cells:
        """All cells below the first `skip` rows."""

    @abstractmethod
    def columns(self, positions: Sequence[int], skip: int, width: int) -> list[pl.Series]:
        """Some of the `width` columns, below the first `skip` rows."""


class GridTable(Table):
    """A grid below its title and header. Without a header, the columns are called 1, 2, 3..."""

    is_text = True

    def __init__(self, grid: Grid, options: ReadOptions) -> None:
        if not any(map(any, grid.head)):
            raise BasketryError(f"{grid.source} is empty. Export it again, or check the name.")
        start, self.has_header = find_header(grid.head, options, grid.options.get("separator"))
        if titles := [" ".join(row).strip() for row in grid.head[:start] if any(row)]:
            log.info(f"Skipped the title above the data: {' / '.join(titles)[:200]!r}.")
        numbers = [str(place + 1) for place in range(max(map(len, grid.head)))]
        self._header = grid.head[start] if self.has_header else numbers
        super().__init__(grid.source, trimmed(self._header))
        self._grid, self._skip = grid, start + self.has_header
        if self.has_header and is_underline(grid.head[self._skip :]):
            self._skip += 1
        self.options = grid.options | ({} if self.has_header else {"header": False})
        #: Whether a row may run on past the last column, as a basket does.
        self.ragged = False

    def cells(self) -> Cells:
        return self._grid.cells(self._skip)

    def peek(self) -> list[list[str]]:
        rows = self._grid.head[self._skip :]
        return [row for row in rows if any(row) and not (self.has_header and row == self._header)]

    def load(self, positions: Sequence[int]) -> Iterator[pl.Series]:
        if self.ragged:
            return map(self.cells().at, positions)
        columns = self._grid.columns(positions, self._skip, len(self._header))
        if self.runs_on:
            log.info("Cells to the right of the last named column are not read.")
        if not self.has_header or len(columns) < 2:
            return iter(columns)
        # Files that were joined end to end repeat their header. Such a row counts as blank.
        repeats = pl.repeat(True, len(columns[0]), eager=True)
        for position, cells in zip(positions, columns, strict=True):
            if (
                self.names[position]
                and not (repeats := repeats & cells.eq_missing(self.names[position])).any()
            ):
                return iter(columns)
        return (cells.set(repeats, None) for cells in columns)
