"""Sort rows by several keys, of which each is a number or a set of codes.

NumPy sorts plain integers on vector instructions, many times faster than any indirect sort. So
each round packs a row's run of ties, as much of its key as fits, and its place into one integer.
The next round takes only the rows that are still tied.
"""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Bools, Int64s, Rows, as_int64
from basketry.kernels.support.intrinsics import prefetch
from basketry.kernels.support.jit import kernel
from basketry.runtime.threads import parallel_map

_ROWS_PER_TASK = 1 << 15
_ROWS_AHEAD = 16
_WORD_BITS = 63

#: Values for each row, and whether the greatest come first. NaN comes last either way.
SortKey = tuple[NDArray[Any] | Rows, bool]


def sorted_order(keys: Iterable[SortKey], row_count: int, threads: int | None = None) -> Int64s:
    """The rows in order of `keys`, which are asked for only while some rows are still tied."""
    order, starts_run = np.arange(row_count), np.zeros(row_count + 1, np.bool_)
    starts_run[[0, -1]] = True
    for values, descending in keys:
        key = (_SetKey if isinstance(values, Rows) else _NumberKey)(values, descending)
        cuts = [0]
        while cuts[-1] < row_count:  # a task takes whole runs
            earliest = min(cuts[-1] + _ROWS_PER_TASK, row_count)
            cuts.append(earliest + int(starts_run[earliest:].argmax()))
        parallel_map(partial(_sort_runs, order, starts_run, key), [*pairwise(cuts)], threads)
        if starts_run.all():
            break
    return order


def as_sortable(numbers: NDArray[Any], descending: bool) -> NDArray[np.uint64]:
    """Integers from zero that ascend in the order wanted."""
    bits: Int64s
    if numbers.dtype.kind == "f":  # adding to zero turns -0.0 into 0.0
        bits = (np.subtract if descending else np.add)(0, numbers, dtype=float).view(np.int64)
        # A float's bits ascend with its magnitude.
        np.bitwise_xor(bits, np.iinfo(np.int64).max, out=bits, where=bits < 0)
        bits[np.isnan(numbers)] = np.iinfo(np.int64).max
    else:
        bits = np.invert(numbers, dtype=np.int64) if descending else numbers.astype(np.int64)
    bits -= bits.min() if len(bits) else 0
    return bits.view(np.uint64)


class _NumberKey:
    def __init__(self, numbers: Any, descending: bool) -> None:
        self._numbers = as_sortable(numbers, descending)
        self.length = int(self._numbers.max(initial=0)).bit_length()

    def part(self, rows: Int64s, start: int, width: int) -> Int64s:
        """`width` bits of each row's key, from bit `start` on."""
        bits = self._numbers.take(rows)
        bits >>= self.length - start - width
        bits &= (1 << width) - 1
        return bits.view(np.int64)


class _SetKey:
    """A set's key is its codes, each plus one, and then zeros: it comes before its extensions."""

    def __init__(self, sets: Any, descending: bool) -> None:
        self._sets, self._descending = sets, descending
        self._code_bits = (int(sets.codes.max(initial=0)) + 1).bit_length()
        self.length = self._code_bits * int(np.diff(sets.offsets).max(initial=0))

    def part(self, rows: Int64s, start: int, width: int) -> Int64s:
        bits = np.empty_like(rows)
        _pack_codes(self._sets, self._code_bits, rows, start, width, bits)
        return bits ^ ((1 << width) - 1) if self._descending else bits


def _sort_runs(
    order: Int64s, starts_run: Bools, key: _NumberKey | _SetKey, span: tuple[int, int]
) -> None:
    """Sort each run of tied rows in a span of `order`, and split it where `key` differs."""
    places, done = np.arange(*span), 0
    rows, words = np.empty_like(places), np.empty_like(places)
    while done < key.length and (tied := _list_tied(order, starts_run, places, rows, words)):
        places, rows, words = places[:tied], rows[:tied], words[:tied]
        place_bits = int(tied - 1).bit_length()
        width = min(_WORD_BITS - int(words[-1]).bit_length() - place_bits, key.length - done)
        _join_fields(words, key.part(rows, done, width), width, place_bits)
        words.sort()
        _rearrange(words, place_bits, places, rows, order, starts_run)
        done += width


@kernel
def _list_tied(order: Int64s, starts_run: Bools, places: Int64s, rows: Int64s, runs: Int64s) -> int:
    """Keep the `places` that are in a run with others, each with its row and its run's number."""
    kept, run = 0, -1
    for index in range(len(places)):
        place, at = np.uint64(places[index]), np.uint64(kept)
        is_first, is_last = starts_run[place], starts_run[place + np.uint64(1)]
        run += as_int64(is_first & ~is_last)
        places[at], rows[at], runs[at] = place, order[place], run
        kept += as_int64(~(is_first & is_last))
    return kept


@kernel
def _join_fields(words: Int64s, parts: Int64s, width: int, place_bits: int) -> None:
    for index in range(len(words)):
        words[index] = (words[index] << width | parts[index]) << place_bits | index


@kernel
def _rearrange(
    words: Int64s, place_bits: int, places: Int64s, rows: Int64s, order: Int64s, starts_run: Bools
) -> None:
    previous = -1
    for index in range(len(words)):
        place, compared = np.uint64(places[index]), words[index] >> place_bits
        order[place] = rows[np.uint64(words[index] & ((1 << place_bits) - 1))]
        starts_run[place], previous = compared != previous, compared


@kernel
def _pack_codes(
    sets: Rows, code_bits: int, rows: Int64s, start: int, width: int, parts: Int64s
) -> None:
    offsets, codes = sets
    first, last = start // code_bits, (start + width - 1) // code_bits
    spare_bits = (last + 1) * code_bits - start - width  # of the last code
    for index in range(len(rows)):
        prefetch(offsets, rows[min(index + 2 * _ROWS_AHEAD, len(rows) - 1)])
        prefetch(codes, offsets[rows[min(index + _ROWS_AHEAD, len(rows) - 1)]] + first)
        begin, end = offsets[rows[index]], offsets[rows[index] + 1]
        part = as_int64(0)
        for entry in range(begin + first, begin + last + 1):  # as long for each row: no branch
            code = (as_int64(codes[np.uint64(max(min(entry, end - 1), 0))]) + 1) * (entry < end)
            dropped = spare_bits if entry == begin + last else 0
            part = part << (code_bits - dropped) | code >> dropped
        parts[index] = part & ((1 << width) - 1)
