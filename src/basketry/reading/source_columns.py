"""The columns of a table that gave no items. Each is read when a caller first asks for it."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from basketry.core.cells.column import Column
from basketry.core.cells.formats import CellFormats
from basketry.core.recoding import tell_apart
from basketry.kernels.support.arrays import Int32s
from basketry.reading.detect.headers import is_unnamed
from basketry.reading.detect.layouts import Plan
from basketry.reading.table import Table
from basketry.reading.where import Condition


class TableColumns:
    """A basket's value is found by its key, since a lazy frame may give its rows in a new order."""

    def __init__(
        self,
        table: Table,
        plan: Plan,
        condition: Condition | None,
        formats: CellFormats,
        baskets: pl.DataFrame | Int32s,
    ) -> None:
        """`baskets` has their keys, or if there are none, the row of each."""
        used = {*plan.items, *plan.basket, *plan.details.values()}
        of_lines = [plan.details[role] for role in ("quantity", "price") if role in plan.details]
        named = [p for p, name in enumerate(table.names) if p in used or not is_unnamed(name)]
        names = tell_apart([str(table.names[p]) for p in named], [p + 1 for p in named])
        self._positions = {name: p for name, p in zip(names, named, strict=True) if p not in used}
        self.names = list(self._positions)
        self.formats = formats if self.names else CellFormats(formats.decimal, formats.date_order)
        self.line_names = [str(table.names[p]) for p in (*plan.items, *of_lines)]
        self._source = (table, plan.basket, condition, baskets) if self.names else None
        self._loaded: dict[str, pl.Series | None] = {}

    def load(self, names: list[str]) -> list[pl.Series | None]:
        source = self._source
        if source and (new := [name for name in names if name not in self._loaded]):
            columns = _by_basket(*source, [self._positions[name] for name in new])
            for name, column in zip(new, columns, strict=True):
                self._loaded[name] = None if column is None else column.alias(name)
            if len(self._loaded) == len(self.names):
                hints = {mark: self.formats.decimal_hint(mark) for mark in ".,"}
                self.formats = self.formats._replace(decimal_hint=hints.get)
                self._source = None  # now nothing holds the table
        return [self._loaded[name] for name in names]

    def __getstate__(self) -> dict[str, Any]:
        """Another process gets the columns, not the source."""
        self.load(self.names)
        return vars(self)


def _by_basket(
    table: Table,
    key: list[int],
    condition: Condition | None,
    baskets: pl.DataFrame | Int32s,
    positions: Sequence[int],
) -> Iterator[pl.Series | None]:
    filtered_by = condition.positions if condition and key else []
    needed = list(dict.fromkeys([*key, *filtered_by, *positions]))
    cells = dict(zip(needed, table.load(needed), strict=True))
    if not isinstance(baskets, pl.DataFrame):
        yield from (_cleaned(cells[position]).gather(baskets) for position in positions)
        return
    on = [f"key {position}" for position in key]
    baskets = pl.DataFrame(dict(zip(on, baskets, strict=True)))
    keys = pl.DataFrame({name: Column.of(cells[p]).cells for name, p in zip(on, key, strict=True)})
    passes = condition.passes({p: Column.of(cells[p]) for p in filtered_by}) if condition else True
    for position in positions:
        pairs = keys.with_columns(value=_cleaned(cells[position])).filter(passes).drop_nulls()
        joined = baskets.join(pairs.unique(), on, "left", maintain_order="left")
        yield joined["value"] if len(joined) == len(baskets) else None


def _cleaned(cells: pl.Series) -> pl.Series:
    """Text is trimmed, as items are. Typed lists stay as they are, and Python's become text."""
    if cells.dtype == pl.Object and any(isinstance(cell, list | dict | set) for cell in cells):
        return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    return cells if cells.dtype.is_nested() else Column.of(cells).cells
