"""Tally, look up and rearrange codes. NumPy would first widen every code to 64 bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Int32s, Int64s, Rows, UInt32s, as_contiguous, offsets_of
from basketry.kernels.support.jit import kernel
from basketry.runtime.threads import balanced_spans, parallel_map, spans

_CODES_PER_TASK = 1 << 18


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
    """The rows at `indices`, in that order."""
    starts = rows.offsets[:-1][indices]
    offsets = offsets_of(rows.offsets[1:][indices] - starts)
    codes = np.empty(offsets[-1], np.int32)

    def copy(span: tuple[int, int]) -> None:
        start, stop = span
        _copy_rows(rows.codes, starts[start:stop], Rows(offsets[start : stop + 1], codes))

    parallel_map(copy, balanced_spans(offsets, _CODES_PER_TASK), threads)
    return Rows(offsets, codes)


@kernel
def _copy_rows(codes: Int32s, starts: Int64s, target: Rows) -> None:
    for row in range(len(starts)):
        shift = starts[row] - target.offsets[row]
        for position in range(target.offsets[row], target.offsets[row + 1]):
            target.codes[np.uint64(position)] = codes[np.uint64(position + shift)]
