"""The columns of a table that gave no items. Each is read when a caller first asks for it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry.core.cells.formats import CellFormats
from basketry.core.recoding import tell_apart
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Int32s
from basketry.kernels.support.gathering import take_rows
from basketry.reading.detect.details import OF_BASKETS
from basketry.reading.detect.plan import Plan
from basketry.reading.detect.roles import is_unnamed
from basketry.reading.grouping import basket_numbers, first_codes, group_rows, keys_of
from basketry.reading.options import log
from basketry.reading.rows import load_rows
from basketry.reading.sources.frames import UNREADABLE
from basketry.reading.table import Table, any_cells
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
        of_lines = [position for role, position in plan.details.items() if role not in OF_BASKETS]
        of_lines += [] if plan.label is None else [plan.label]
        used = {*plan.items, *plan.basket, *plan.details.values(), *of_lines}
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
            except UNREADABLE as error:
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
    if not isinstance(baskets, pl.DataFrame):
        columns = table.load(positions, None, any_cells)
        yield from (columns[position].at(baskets).cells for position in positions)
        return
    item = plan.items[:1] if plan.layout == "long" else []
    columns, passes, _, _ = load_rows(table, plan, condition, item, positions, any_cells)
    key = [columns[position] for position in plan.basket]
    numbers = basket_numbers(key)
    groups = group_rows(numbers, numbers >= 0 if passes is None else passes & (numbers >= 0))
    on = [f"key {position}" for position in plan.basket]
    ours, theirs = (
        pl.DataFrame(dict(zip(on, keys, strict=True))) for keys in (baskets, keys_of(key, groups))
    )
    found = ours.join(theirs.with_row_index(), on, "left", maintain_order="left")["index"]
    if found.has_nulls():
        raise BasketryError(
            "the source now gives other rows. Collect a lazy frame before reading it."
        )
    groups = take_rows(groups, found.to_numpy())
    for position in positions:
        column = columns[position]
        # A row with no item may be an order's heading, which counts, or its total, which must not.
        firsts, others = first_codes(groups, column.codes)
        if others and item and (lacks_item := columns[item[0]].codes < 0).any():
            firsts, others = first_codes(groups, np.where(lacks_item, -1, column.codes))
        yield None if others else replace(column, codes=firsts).cells
