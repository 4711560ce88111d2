"""The columns of a table that gave no items. Each is read when a caller first asks for it."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from basketry.core.cells.column import Column
from basketry.core.cells.formats import CellFormats
from basketry.core.recoding import tell_apart
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Int32s
from basketry.reading.detect.headers import is_unnamed
from basketry.reading.detect.layouts import Plan
from basketry.reading.options import log
from basketry.reading.sources.frames import LIST_TYPES
from basketry.reading.table import Table
from basketry.reading.where import Condition

_UNREADABLE = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    NotImplementedError,
    TypeError,
    ValueError,
)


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
        self._source = (table, plan, condition, baskets) if self.names else None
        self._loaded: dict[str, pl.Series | None] = {}

    def load(self, names: list[str], required: bool = False) -> list[pl.Series | None]:
        source = self._source
        if source and (new := [name for name in names if name not in self._loaded]):
            try:
                columns = _by_basket(*source, [self._positions[name] for name in new])
                for name, column in zip(new, columns, strict=True):
                    self._loaded[name] = None if column is None else column.alias(name)
            except _UNREADABLE as error:
                if required:
                    raise BasketryError(f"Cannot read column {names[0]!r}: {error}") from None
                self._load_each(new)
            if len(self._loaded) == len(self.names):
                hints = {mark: self.formats.decimal_hint(mark) for mark in ".,"}
                self.formats = self.formats._replace(decimal_hint=hints.get)
                self._source = None  # now nothing holds the table
        return [self._loaded[name] for name in names]

    def _load_each(self, names: list[str]) -> None:
        """One odd column must not keep a caller from the others."""
        for name in names:
            try:
                self.load([name], required=True)
            except BasketryError as error:
                log.warning(f"Left a column out. {error}")
                self._loaded[name] = None

    def __getstate__(self) -> dict[str, Any]:
        """Another process gets the columns, not the source."""
        self.load(self.names)
        return vars(self)


def _by_basket(
    table: Table,
    plan: Plan,
    condition: Condition | None,
    baskets: pl.DataFrame | Int32s,
    positions: Sequence[int],
) -> Iterator[pl.Series | None]:
    key, item = plan.basket, plan.items if plan.layout == "long" else []
    filtered_by = condition.positions if condition and key else []
    needed = list(dict.fromkeys([*key, *item, *filtered_by, *positions]))
    loaded = zip(needed, table.load(needed), strict=True)
    cells = {position: each.alias(str(table.names[position])) for position, each in loaded}
    if not isinstance(baskets, pl.DataFrame):
        yield from (_cleaned(cells[position].alias("")).gather(baskets) for position in positions)
        return
    on = [f"key {position}" for position in key]
    baskets = pl.DataFrame(dict(zip(on, baskets, strict=True)))
    keys = pl.DataFrame({name: Column.of(cells[p]).cells for name, p in zip(on, key, strict=True)})
    passes = condition.passes({p: Column.of(cells[p]) for p in filtered_by}) if condition else True
    if len(baskets.join(keys, on, "anti")):
        raise BasketryError(
            "the source now gives other rows. Collect a lazy frame before reading it."
        )
    # A row with no item may be an order's heading, which counts, or its total, which must not.
    has_item = Column.of(cells[item[0]]).codes >= 0 if item else True
    for position in positions:
        pairs = keys.with_columns(value=_cleaned(cells[position].alias("")))
        tries = (pairs.filter(rows).drop_nulls().unique() for rows in (passes, passes & has_item))
        joined = (baskets.join(each, on, "left", maintain_order="left")["value"] for each in tries)
        yield next((values for values in joined if len(values) == len(baskets)), None)


def _cleaned(cells: pl.Series) -> pl.Series:
    """Text is trimmed, as items are. Typed lists stay as they are, and Python's become text."""
    if cells.dtype == pl.Object and any(isinstance(cell, (*LIST_TYPES, dict)) for cell in cells):
        return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    return cells if cells.dtype.is_nested() else Column.of(cells).cells
