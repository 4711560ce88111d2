"""Tally, look up and rearrange codes. NumPy would first widen every code to 64 bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.support.arrays import (
    Int32s,
    Int64s,
    Rows,
    UInt32s,
    as_contiguous,
    as_int64,
)
from basketry.kernels.support.intrinsics import prefetch
from basketry.kernels.support.jit import kernel
from basketry.kernels.support.vectors import CODES_PER_STEP, copy_codes
from basketry.runtime.threads import balanced_spans, parallel_map, spans

_CODES_PER_TASK = 1 << 18
_ROWS_AHEAD = 16


def tally(codes: Int32s, code_count: int) -> Int64s:
    """How often each code below `code_count` occurs."""
    counts = np.zeros(code_count, np.int64)
    _tally(as_contiguous(codes, np.int32).view(np.uint32), counts)
    return counts


@kernel
def _tally(codes: UInt32s, counts: Int64s) -> None:
    for code in codes:
        counts[code] += 1


def gather(values: NDArray[Any], codes: Int32s) -> NDArray[Any]:
    """`values[codes]`, on every core, for values of 4, 8 or 16 bytes and no negative code."""
    found = np.empty(len(codes), values.dtype)
    table, parts = as_contiguous(values, values.dtype).view(np.uint32), values.itemsize // 4

    def fill(span: tuple[int, int]) -> None:
        some = slice(*span)
        _gather(table, parts, codes[some].view(np.uint32), found[some].view(np.uint32))

    parallel_map(fill, spans(len(codes), _CODES_PER_TASK))
    return found


@kernel
def _gather(table: UInt32s, parts: int, codes: UInt32s, found: UInt32s) -> None:
    if parts == 1:
        for index in range(len(codes)):
            found[index] = table[codes[index]]
        return
    wide_table, wide_found = table.view(np.uint64), found.view(np.uint64)
    if parts == 2:
        for index in range(len(codes)):
            wide_found[index] = wide_table[codes[index]]
        return
    for index in range(len(codes)):
        first = 2 * np.int64(codes[index])
        wide_found[2 * index], wide_found[2 * index + 1] = wide_table[first], wide_table[first + 1]


def take_rows(rows: Rows, indices: NDArray[Any], threads: int | None = None) -> Rows:
    """The rows at `indices`, in that order. No index may be negative."""
    indices = as_contiguous(indices, np.int64)
    starts, offsets = np.empty(len(indices), np.int64), np.empty(len(indices) + 1, np.int64)
    if not _locate_rows(rows.offsets, indices, starts, offsets):
        raise IndexError("There is no such row.")
    codes = np.empty(offsets[-1], np.int32)

    def copy(span: tuple[int, int]) -> None:
        start, stop = span
        target = Rows(offsets[start : stop + 1], codes[: offsets[stop]])
        _copy_rows(rows.codes, starts[start:stop], target)

    parallel_map(copy, balanced_spans(offsets, _CODES_PER_TASK), threads)
    return Rows(offsets, codes)


@kernel
def _locate_rows(offsets: Int64s, indices: Int64s, starts: Int64s, new_offsets: Int64s) -> bool:
    new_offsets[0] = end = as_int64(0)
    for row in range(len(indices)):
        index = np.uint64(indices[row])
        if index >= np.uint64(len(offsets) - 1):
            return False
        starts[row] = offsets[index]
        end += offsets[index + np.uint64(1)] - offsets[index]
        new_offsets[row + 1] = end
    return True


@kernel
def _copy_rows(codes: Int32s, starts: Int64s, target: Rows) -> None:
    for row in range(len(starts)):
        prefetch(codes, starts[min(row + _ROWS_AHEAD, len(starts) - 1)])
        start, at = starts[row], target.offsets[row]
        size = target.offsets[row + 1] - at
        if size + CODES_PER_STEP <= min(len(codes) - start, len(target.codes) - at):
            copy_codes(codes, start, target.codes, at, size)
        else:  # what lies beyond is another thread's, or nobody's
            for index in range(size):
                target.codes[at + index] = codes[start + index]


@kernel
def transpose(rows: Rows, order: Int64s, first: int, cursors: Int64s, target: Int32s) -> None:
    """Number the rows in `order` from `first`, and write each number at its codes' cursors."""
    for place in range(len(order)):
        for entry in range(rows.offsets[order[place]], rows.offsets[order[place] + 1]):
            code = rows.codes[entry]
            target[cursors[code]] = first + place
            cursors[code] += 1
