"""Build Polars columns and tables straight from buffers, with no Python object per value."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from basketry.core.sets import Sets
from basketry.core.steps import Steps
from basketry.kernels.support.arrays import Int64s
from basketry.kernels.support.gathering import gather

_WIDTHS = {pl.Int32: 4, pl.UInt32: 4, pl.Int64: 8, pl.UInt64: 8, pl.String: 16}


def values_at(column: pl.Series, indices: Int64s) -> pl.Series:
    """The values at `indices`. Polars would take a name such as ^a$ for a pattern."""
    return column.alias("").gather(indices).alias(column.name)


def beside(
    before: list[pl.Series], own: list[pl.Series], after: Sequence[pl.Series] = ()
) -> pl.DataFrame:
    """A table of our `own` columns between a user's, which give way where a name is taken."""
    taken, columns = {each.name for each in own}, []
    for column in (*before, *after):
        name = column.name
        while name in taken:
            name = f"source_{name}"
        taken.add(name)
        columns.append(column.alias(name))
    return pl.DataFrame([*columns[: len(before)], *own, *columns[len(before) :]])


def code_column(sets: Sets) -> pl.Series:
    """The sets as lists of codes, without a copy."""
    codes = pa.Array.from_buffers(pa.int32(), len(sets.codes), [None, pa.py_buffer(sets.codes)])
    return _list_column(sets.offsets, codes)


def sets_from_column(column: pl.Series) -> Sets:
    """The reverse of `code_column`."""
    lists = column.rechunk().to_arrow()
    offsets = lists.offsets.to_numpy()
    return Sets(offsets - offsets[0], lists.flatten().to_numpy())


def label_column(sets: Sets, labels: pl.Series) -> pl.Series:
    """The sets as lists of `labels`, which is indexed by code."""
    if isinstance(sets, Steps):
        offsets, steps = sets.split()
        return _list_column(offsets, _to_arrow(label_column(steps, labels)))
    width = _WIDTHS.get(type(labels.dtype))
    if len(labels) == 0 or width is None:
        return _list_column(sets.offsets, _to_arrow(labels.gather(sets.codes)))
    # Integers and Arrow's string views have a fixed width, so they can be copied as plain bytes.
    # That is several times quicker than `gather`, and can use every core.
    table = _to_arrow(labels)
    _, fixed, *text = table.buffers()
    cells = np.frombuffer(fixed, f"V{width}", len(table), table.offset * width)
    buffers = [None, pa.py_buffer(gather(cells, sets.codes).view(np.uint8)), *text]
    return _list_column(sets.offsets, pa.Array.from_buffers(table.type, len(sets.codes), buffers))


def _to_arrow(series: pl.Series) -> Any:
    return series.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())


def _list_column(offsets: Int64s, values: Any) -> pl.Series:
    lists = pa.Array.from_buffers(
        pa.large_list(values.type),
        len(offsets) - 1,
        [None, pa.py_buffer(offsets)],
        children=[values],
    )
    return pl.Series(_Exported(lists))


class _Exported:
    """Offers only Arrow's C interface, the route on which Polars copies nothing."""

    def __init__(self, array: Any) -> None:
        self.__arrow_c_array__ = array.__arrow_c_array__
