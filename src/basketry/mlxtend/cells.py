"""Check the cells of a one-hot frame, and list those that are true and those that are missing."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from basketry.core.sets import Sets
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools, offsets_of
from basketry.mlxtend.errors import WrongTypeError
from basketry.reading.lines import by_basket
from basketry.runtime.threads import parallel_map, spans

_CELLS_PER_TASK = 1 << 22
_NOWHERE = np.empty(0, np.int64)

#: Where some cells are true, and where they are missing.
Places = tuple[NDArray[Any], NDArray[Any]]


class OneHot(NamedTuple):
    """For each row of a frame, the positions of its true and of its missing cells."""

    present: Sets
    missing: Sets
    width: int


def read_cells(frame: pd.DataFrame, allow_missing: bool) -> OneHot:
    height, width = frame.shape
    dtypes = frame.dtypes.tolist()
    if frame.size and isinstance(dtypes[0], np.dtype) and len(set(dtypes)) == 1:
        table = frame.to_numpy()
        by_row = table.flags.c_contiguous
        present, missing = _scan(table if by_row else table.T)
    else:
        by_row, columns = False, [_column_places(column.array) for _, column in frame.items()]
        present, missing = (_stacked([places[kind] for places in columns]) for kind in (0, 1))
    if not by_row:
        present, missing = _transposed(present, height), _transposed(missing, height)
    if len(missing.codes) and not allow_missing:
        # mlxtend raises ValueError for NaN and TypeError for pd.NA. This is both.
        raise WrongTypeError(
            f"The column {frame.columns[missing.codes[0]]!r} has missing cells. If they mean "
            "absent, use df.fillna(False); if unknown, give `null_values=True` to fpgrowth, "
            "fpmax and association_rules."
        )
    return OneHot(present, missing, width)


def _scan(table: NDArray[Any]) -> tuple[Sets, Sets]:
    """The places of the true and of the missing cells in each line of `table`."""
    length = table.shape[1]

    def scan_lines(span: tuple[int, int]) -> list[Sets]:
        lines, found = table[slice(*span)], []
        starts = np.arange(len(lines) + 1) * length
        for places in _places(lines.ravel()):
            offsets = np.searchsorted(places, starts)
            found.append(Sets(offsets, places - np.repeat(starts[:-1], np.diff(offsets))))
        return found

    parts = parallel_map(scan_lines, spans(len(table), _CELLS_PER_TASK // length + 1))
    if len(parts) == 1:
        return parts[0][0], parts[0][1]
    present, missing = map(Sets.concatenate, zip(*parts, strict=True))
    return present, missing


def _column_places(column: Any) -> Places:
    if isinstance(column, pd.arrays.SparseArray):
        if pd.notna(column.fill_value) and column.fill_value == 0:
            stored, (present, missing) = column.sp_index.indices, _places(column.sp_values)
            return stored[present], stored[missing]
    elif column.dtype.kind in "biuf" and column.isna().any():  # else it would turn into objects
        return _places(column.to_numpy(float, na_value=np.nan))
    return _places(np.asarray(column))


def _places(values: NDArray[Any]) -> Places:
    if values.dtype == bool:
        return values.nonzero()[0], _NOWHERE
    if values.dtype.kind not in "iuf":
        values = np.where(pd.isna(values), np.nan, values.astype(object))
    filled = np.flatnonzero(values != 0)
    values = values[filled]
    missing: Bools = values != values
    wrong = values[(values != 1) & ~missing]
    if len(wrong):
        raise BasketryError(
            f"Each cell must be True, False, 1 or 0; found {wrong[:1].tolist()[0]!r}. For "
            "quantities, use df > 0; for lists of items, use TransactionEncoder."
        )
    return filled[~missing], filled[missing]


def _stacked(lines: list[NDArray[Any]]) -> Sets:
    sizes = np.fromiter(map(len, lines), np.int64, len(lines))
    return Sets(offsets_of(sizes), np.concatenate([_NOWHERE, *lines]))


def _transposed(columns: Sets, height: int) -> Sets:
    if not len(columns.codes):
        return Sets(np.zeros(height + 1, np.int64), columns.codes)
    offsets, order = by_basket(columns.codes, height)
    return Sets(offsets, np.repeat(np.arange(len(columns), dtype=np.int32), columns.sizes)[order])
