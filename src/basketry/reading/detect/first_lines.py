"""Exports that write what is true of an order, or even its number, only on its first line."""

from collections.abc import Collection, Sequence

import numpy as np

from basketry.core.cells.column import Column
from basketry.kernels.support.arrays import Bools, Int64s
from basketry.reading.table import Table

_TOTAL = r"(?i)^((grand|sub) ?)?totals?:?$"


def stands_once(cells: Sequence[str], further: Collection[int]) -> bool:
    """Whether just the `further` lines of the orders leave these cells empty."""
    return bool(further) and all(bool(cell) != (n in further) for n, cell in enumerate(cells))


def further_lines(keys: Sequence[str]) -> set[int]:
    """The lines that belong to the order of the line above."""
    return {n for n in range(1, len(keys)) if keys[n] in (keys[n - 1], "")}


def fields_on_first_lines(table: Table, key: int) -> int:
    """How many other columns of the sample are filled just where `key` starts an order."""
    further = further_lines(table.sample_cells(key))
    others = (position for position in range(len(table.names)) if position != key)
    return sum(stands_once(table.sample_cells(position), further) for position in others)


def continued_rows(key: Sequence[Column], items: Column | None) -> Bools | None:
    """The rows whose empty key may mean "as above", if this table is written so.

    Where an order repeats its key on each line, an empty one is just missing.
    """
    if any(column.codes.min(initial=0) >= 0 for column in key):
        return None
    is_empty = np.logical_and.reduce([column.codes < 0 for column in key])
    repeats = np.logical_and.reduce([column.codes[1:] == column.codes[:-1] for column in key])
    if (repeats & ~is_empty[1:]).any() or is_empty.all():
        return None
    if items is None:
        return np.asarray(is_empty)
    is_an_item = ~items.texts.str.contains(_TOTAL).fill_null(True).to_numpy()
    continued: Bools = is_empty & is_an_item[items.codes]
    return continued


def is_order_field(filled: Int64s, is_expected: bool) -> bool:
    """Whether a column is an order's, given how many lines of each order fill it.

    A note on a line may be the only one in its order too, but then most orders have none.
    """
    return bool(filled.max(initial=0) == 1 and (is_expected or filled.all()))
