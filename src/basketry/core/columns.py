"""Build Polars list columns straight from buffers, with no Python object per value."""

from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from basketry.core.sets import Sets
from basketry.kernels.arrays import Int32s, Int64s
from basketry.kernels.threads import parallel_map, spans

_CODES_PER_TASK = 1 << 18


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
    if len(labels) == 0 or not (labels.dtype == pl.String or labels.dtype.is_integer()):
        return _list_column(sets.offsets, _to_arrow(labels.gather(sets.codes)))
    # Integers and Arrow's string views have a fixed width, so they can be copied as plain bytes.
    # That is several times quicker than `gather`, and can use every core.
    table = _to_arrow(labels)
    _, fixed, *text = table.buffers()
    width = 16 if labels.dtype == pl.String else table.type.byte_width
    cells = np.frombuffer(fixed, f"V{width}", len(table), table.offset * width)
    buffers = [None, pa.py_buffer(_take(cells, sets.codes).view(np.uint8)), *text]
    return _list_column(sets.offsets, pa.Array.from_buffers(table.type, len(sets.codes), buffers))


def _take(cells: NDArray[Any], codes: Int32s) -> NDArray[Any]:
    taken = np.empty(len(codes), cells.dtype)

    def fill(span: tuple[int, int]) -> None:
        part = slice(*span)
        np.take(cells, codes[part], out=taken[part], mode="wrap")  # "raise" would buffer

    parallel_map(fill, spans(len(codes), _CODES_PER_TASK))
    return taken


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
