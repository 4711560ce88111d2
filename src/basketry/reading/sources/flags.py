"""Scan a one-hot array or pandas frame, in the order in which its cells are stored."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.core.sets import Sets
from basketry.kernels.support.arrays import offsets_of
from basketry.runtime.threads import parallel_map, spans

_CELLS_PER_TASK = 1 << 22

#: Gives the places of each kind of cell that is sought, in a flat array of values.
Finder = Callable[[NDArray[Any]], Sequence[NDArray[Any]]]


def above_zero(values: NDArray[Any]) -> list[NDArray[Any]]:
    return [np.flatnonzero(values if values.dtype == bool else values > 0)]


def scan_flags(table: Any, find: Finder) -> list[Sets]:
    """For each kind of cell that `find` seeks: the columns in which each row has one."""
    height, width = table.shape
    if height == 0 or width == 0:
        return [Sets(np.zeros(height + 1), []) for _ in find(np.empty(0, bool))]
    dtypes = {table.dtype} if isinstance(table, np.ndarray) else set(table.dtypes)
    if len(dtypes) > 1 or not isinstance(dtypes.pop(), np.dtype):
        columns = [_scan_column(column.array, find) for _, column in table.items()]
        by_column = [_stacked(kind) for kind in zip(*columns, strict=True)]
    elif (cells := np.asarray(table)).flags.f_contiguous:
        by_column = _scan_lines(cells.T, find)
    else:
        return _scan_lines(cells, find)
    return [sets.transposed(height) for sets in by_column]


def _scan_lines(cells: NDArray[Any], find: Finder) -> list[Sets]:
    length = cells.shape[1]

    def scan_span(span: tuple[int, int]) -> list[Sets]:
        lines, found = cells[slice(*span)], []
        starts = np.arange(len(lines) + 1) * length
        for places in find(lines.ravel()):
            offsets = np.searchsorted(places, starts)
            found.append(Sets(offsets, places - np.repeat(starts[:-1], np.diff(offsets))))
        return found

    parts = parallel_map(scan_span, spans(len(cells), _CELLS_PER_TASK // length + 1))
    return parts[0] if len(parts) == 1 else [*map(Sets.concatenate, zip(*parts, strict=True))]


def _scan_column(column: Any, find: Finder) -> Sequence[NDArray[Any]]:
    if hasattr(column, "sp_index"):  # sparse, and it stays so unless its gaps are sought
        fill = np.array([column.fill_value])
        if (
            fill.dtype != object
            and (fill[0] == 0 or np.isnan(fill[0]))
            and not any(map(len, find(fill)))
        ):
            return [column.sp_index.indices[places] for places in find(column.sp_values)]
    elif column.dtype.kind in "biuf" and column.isna().any():  # else it would turn into objects
        return find(column.to_numpy(float, na_value=np.nan))
    return find(np.asarray(column))


def _stacked(lines: Sequence[NDArray[Any]]) -> Sets:
    return Sets(offsets_of(np.fromiter(map(len, lines), np.int64)), np.concatenate(lines))
