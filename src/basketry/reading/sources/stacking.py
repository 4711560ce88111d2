"""Tables one below another, with their columns matched by name: many files, or batches."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.core.cells.formats import CellFormats
from basketry.core.cells.numbers import BOTH_MARKS
from basketry.core.names import fold
from basketry.kernels.support.arrays import Bools
from basketry.reading.batching import ColumnParts
from basketry.reading.options import ReadOptions
from basketry.reading.table import Encoder, Table, sample_size
from basketry.runtime import progress


class StackedTable(Table):
    """`constants` has further columns with one value for each table, such as its file's name."""

    def __init__(
        self,
        source: str,
        tables: Sequence[Table],
        constants: Mapping[str, Sequence[str | None]] | None = None,
    ) -> None:
        names, self._places = _matched(tables)
        self._tables, self._width = tables, len(names)
        self._constants = list((constants or {}).values())
        super().__init__(source, [*names, *(constants or {})])
        first = tables[0]
        self.is_text, self.has_header = first.is_text, first.has_header
        self.has_attributes, self.nested_under = first.has_attributes, first.nested_under
        self.labelling = first.labelling | {*range(self._width, len(self.names))}
        self.is_large = len(tables) > 1 or first.is_large
        self.options = {
            name: value
            for name, value in first.options.items()
            if all(table.options.get(name) == value for table in tables)
        }
        #: The rows of each table, once any column has been loaded.
        self.sizes: list[int] = []

    @property
    def parts(self) -> list[tuple[Table, dict[int, int]]]:
        return list(zip(self._tables, self._places, strict=True))

    @cached_property
    def own_columns(self) -> Table:
        return StackedTable(self.source, self._tables) if self._constants else self

    def peek(self) -> list[list[str]]:
        rows: list[list[str]] = []
        for number, (table, places) in enumerate(self.parts):
            constants = [values[number] or "" for values in self._constants]
            for row in table.sample:
                cells = [*row, *[""] * (len(table.names) - len(row))]
                own = [cells[places[p]] if p in places else "" for p in range(self._width)]
                rows.append([*own, *constants, *cells[len(table.names) :]])
            if len(rows) >= sample_size(self._width):
                break
        return rows

    def formats(self, options: ReadOptions) -> CellFormats:
        """Where the files have different decimal marks, 1.000 is a question."""
        formats = super().formats(options)
        if options.decimal or not self.is_text:
            return formats
        marks = {table.decimal_in_sample for table in self._tables} - {None}
        return formats._replace(decimal=BOTH_MARKS) if len(marks) > 1 else formats

    def holds_lists(self, position: int) -> bool:
        having = (table.holds_lists(own[position]) for table, own in self.parts if position in own)
        return next(having, False)

    def encoded(
        self, positions: Sequence[int], keep: Bools | None, encode: Encoder
    ) -> list[Column]:
        columns, sizes, first = [ColumnParts() for _ in positions], [], 0
        for number, (table, places) in enumerate(self.parts):
            wanted = None if keep is None else keep[first : (first := first + self.sizes[number])]
            own = [places[position] for position in positions if position in places]
            with progress.step(f"Reading {self.source}", number, len(self._tables)):
                loaded = table.load(own or [0], wanted, encode)
            sizes.append(len(next(iter(loaded.values())).codes))
            for position, column in zip(positions, columns, strict=True):
                is_own = position in places
                column.append(
                    loaded[places[position]]
                    if is_own
                    else self._constant(position, number, sizes[-1])
                )
        if keep is None:
            self.sizes = sizes
        return [column.joined() for column in columns]

    def _constant(self, position: int, number: int, rows: int) -> Column:
        value = self._constants[position - self._width][number] if position >= self._width else None
        one = Column.of(pl.Series([value], dtype=pl.String))
        return Column("", np.repeat(one.codes, rows), one.values)

    @property
    def place(self) -> Callable[[int], str]:
        sources = [table.source for table in self._tables]
        if len(set(sources)) == 1:
            return super().place
        return partial(_place, sources, np.cumsum([0, *self.sizes]))


def _place(sources: list[str], starts: Any, row: int) -> str:
    number = int(np.searchsorted(starts, row, "right")) - 1
    return f"data row {row - starts[number] + 1:,} of {sources[number]}"


def _matched(tables: Iterable[Table]) -> tuple[list[Any], list[dict[int, int]]]:
    """All the names; and for each table, its own position of each name that it has."""
    names: list[Any] = []
    by_spelling: dict[tuple[str, int], int] = {}
    by_fold: dict[str, int] = {}
    places: list[dict[int, int]] = []
    for table in tables:
        uses: Counter[str] = Counter()
        spellings, own = {*map(str, table.names)}, {}
        for position, name in enumerate(table.names):
            uses[text := str(name)] += 1
            shared = by_spelling.get((text, uses[text]))
            if shared is None and (alike := by_fold.get(fold(name))) is not None:
                # Order ID is order_id, unless this table has both.
                shared = None if str(names[alike]) in spellings or alike in own else alike
            if shared is None:
                shared = by_spelling[text, uses[text]] = len(names)
                by_fold.setdefault(fold(name) or text, shared)
                names.append(name)
            own[shared] = position
        places.append(own)
    return names, places
