"""Sort short runs of distinct codes, without the unpredictable branches of a comparison sort."""

from typing import NamedTuple

import numpy as np

from basketry.kernels.support.arrays import Int32s, Rows, UInt32s, Words
from basketry.kernels.support.intrinsics import popcount, trailing_zeros
from basketry.kernels.support.jit import inlined, kernel
from basketry.kernels.support.vectors import CODES_PER_STEP, mask_at_least
from basketry.runtime.threads import balanced_spans, parallel_map

_CODES_PER_TASK = 1 << 18


class Sorter(NamedTuple):
    """Working space. Put codes at the start of `unsorted`, and call `sort_codes`."""

    unsorted: UInt32s
    bitmap: Words


def new_sorter(code_count: int) -> Sorter:
    """A sorter for codes below `code_count`."""
    unsorted = np.empty(code_count + CODES_PER_STEP, np.uint32)
    return Sorter(unsorted, np.zeros(code_count // 64 + 1, np.uint64))


@inlined
def sort_codes(sorter: Sorter, target: UInt32s) -> None:
    """Fill `target` with that many of the sorter's codes, which must be distinct, ascending."""
    (unsorted, bitmap), size = sorter, len(target)
    source = unsorted[:size]
    if size * size < 40 * size + 8 * len(bitmap):
        whole_steps = size - size % CODES_PER_STEP
        in_last_step = np.uint64((1 << (size - whole_steps)) - 1)
        for code in source:  # a code's place follows from how many are no smaller
            no_smaller = popcount(mask_at_least(unsorted, whole_steps, code) & in_last_step)
            for start in range(0, whole_steps, CODES_PER_STEP):
                no_smaller += popcount(mask_at_least(unsorted, start, code))
            target[np.uint64(size - no_smaller)] = code
        return
    for code in source:
        bitmap[code >> 6] |= np.uint64(1) << np.uint64(code & 63)
    filled = 0
    for index in range(len(bitmap)):
        word = bitmap[index]
        bitmap[index] = 0
        while word:
            target[filled] = 64 * index + trailing_zeros(word)
            filled += 1
            word &= word - np.uint64(1)


def sort_rows(rows: Rows, new_codes: Int32s, threads: int | None = None) -> None:
    """In place, replace each code by its entry in `new_codes`, and make each row ascend."""
    code_count = int(new_codes.max(initial=0)) + 1

    def sort_span(span: tuple[int, int]) -> None:
        some = Rows(rows.offsets[span[0] : span[1] + 1], rows.codes)
        _sort_rows(some, new_codes, new_sorter(code_count))

    parallel_map(sort_span, balanced_spans(rows.offsets, _CODES_PER_TASK), threads)


@kernel
def _sort_rows(rows: Rows, new_codes: Int32s, sorter: Sorter) -> None:
    codes = rows.codes.view(np.uint32)
    for row in range(len(rows.offsets) - 1):
        run = codes[rows.offsets[row] : rows.offsets[row + 1]]
        for index in range(len(run)):
            sorter.unsorted[index] = new_codes[run[index]]
        sort_codes(sorter, run)
