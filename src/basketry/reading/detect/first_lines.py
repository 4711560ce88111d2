"""Exports that write what is true of an order, or even its number, only on its first line."""

from collections.abc import Collection, Sequence

import numpy as np

from basketry.core.cells.column import Column
from basketry.kernels.support.arrays import Bools
from basketry.reading.table import Table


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
    """The rows whose empty key means "as above", if this table is written so.

    Where an order repeats its key on each line, an empty one is just missing.
    """
    if any(column.codes.min(initial=0) >= 0 for column in key):
        return None
    is_empty = np.logical_and.reduce([column.codes < 0 for column in key])
    repeats = np.logical_and.reduce([column.codes[1:] == column.codes[:-1] for column in key])
    continued: Bools = is_empty if items is None else is_empty & (items.codes >= 0)
    if (repeats & ~is_empty[1:]).any() or not continued.any() or is_empty.all():
        return None
    return continued


def is_order_field(column: Column, starts: Bools, is_expected: bool) -> bool:
    """Whether only the rows that start an order fill this column, and not by chance."""
    filled = column.codes >= 0
    if (filled & ~starts).any():
        return False
    with_more_lines = starts[:-1] & ~starts[1:]
    said, orders = (
        np.count_nonzero(filled[:-1] & with_more_lines),
        np.count_nonzero(with_more_lines),
    )
    return bool(said > 0 and (is_expected or 2 * said > orders))
