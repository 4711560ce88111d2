"""Sort short runs of distinct codes, without the unpredictable branches of a comparison sort."""

import numpy as np

from basketry.kernels.arrays import Int32s, Rows, UInt32s, Words
from basketry.kernels.intrinsics import trailing_zeros
from basketry.kernels.jit import kernel, subroutine
from basketry.kernels.threads import balanced_spans, parallel_map

_CODES_PER_TASK = 1 << 18


def empty_bitmap(code_count: int) -> Words:
    """The scratch space that `sort_codes` needs for codes below `code_count`."""
    return np.zeros(code_count // 64 + 1, np.uint64)


@subroutine
def sort_codes(source: UInt32s, target: UInt32s, bitmap: Words) -> None:
    """Write the distinct codes of `source` to `target` in ascending order. `bitmap` stays zero."""
    size = len(source)
    if size * size < 24 * size + 8 * len(bitmap):
        for code in source:  # a code's place is the number of smaller ones
            place = np.uint32(0)
            for index in range(size):
                place = np.uint32(place + (source[index] < code))
            target[place] = code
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


def sorted_rows(rows: Rows, code_count: int, threads: int | None = None) -> Rows:
    """The same rows, each in ascending order."""
    codes: Int32s = np.empty_like(rows.codes)

    def sort_span(span: tuple[int, int]) -> None:
        offsets = rows.offsets[span[0] : span[1] + 1]
        _sort_rows(Rows(offsets, rows.codes), codes.view(np.uint32), empty_bitmap(code_count))

    parallel_map(sort_span, balanced_spans(rows.offsets, _CODES_PER_TASK), threads)
    return Rows(rows.offsets, codes)


@kernel
def _sort_rows(rows: Rows, target: UInt32s, bitmap: Words) -> None:
    source = rows.codes.view(np.uint32)
    for row in range(len(rows.offsets) - 1):
        start, stop = rows.offsets[row], rows.offsets[row + 1]
        sort_codes(source[start:stop], target[start:stop], bitmap)
