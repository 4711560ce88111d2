"""Sort rows by several keys, of which each is a number or a set of codes.

NumPy sorts plain integers on vector instructions, many times faster than any indirect sort. So
each round packs a row's run of ties, as much of its key as fits, and its place into one integer.
The next round takes only the rows that are still tied.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Bools, Int64s, Rows, as_int64
from basketry.kernels.support.intrinsics import prefetch
from basketry.kernels.support.jit import kernel
from basketry.runtime.threads import parallel_map

_ROWS_PER_TASK = 1 << 15
_ROWS_AHEAD = 16
_WORD_BITS = 63

#: Gives values for each row, and whether the greatest come first. NaN comes last either way.
SortKey = Callable[[], tuple[NDArray[Any] | Rows, bool]]


def sorted_order(keys: Sequence[SortKey], row_count: int, threads: int | None = None) -> Int64s:
    """The rows in order of `keys`. Rows that tie on all of them keep their order."""
    order, starts_run = np.arange(row_count), np.zeros(row_count + 1, np.bool_)
    starts_run[[0, -1]] = True
    fields = (
        parallel_map(_field, keys, threads) if row_count > _ROWS_PER_TASK else [*map(_field, keys)]
    )
    # One round on all the rows leaves runs that threads can take.
    done = min(fields[0].length, _WORD_BITS - row_count.bit_length())
    _sort_runs(order, starts_run, fields, (0, done), (0, row_count))
    cuts, bits = [0], (done, sum(field.length for field in fields))
    while cuts[-1] < row_count:
        earliest = min(cuts[-1] + _ROWS_PER_TASK, row_count)
        cuts.append(earliest + int(starts_run[earliest:].argmax()))
    parallel_map(partial(_sort_runs, order, starts_run, fields, bits), [*pairwise(cuts)], threads)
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


class _Field(NamedTuple):
    """A key as bits. A row's whole key is its fields, end to end."""

    length: int
    #: Takes rows, a start, a width and words. Shifts that many of each row's bits into its word.
    append: Callable[[Int64s, int, int, Int64s], None]


def _field(key: SortKey) -> _Field:
    values, descending = key()
    if isinstance(values, Rows):
        code_bits = (int(values.codes.max(initial=0)) + 1).bit_length()
        length = code_bits * int(np.diff(values.offsets).max(initial=0))
        return _Field(length, partial(_append_codes, values, code_bits, descending))
    numbers = as_sortable(values, descending)
    length = int(numbers.max(initial=0)).bit_length()
    return _Field(length, partial(_append_numbers, numbers.view(np.int64), length))


def _sort_runs(
    order: Int64s,
    starts_run: Bools,
    fields: list[_Field],
    bits: tuple[int, int],
    span: tuple[int, int],
) -> None:
    """Sort each run of ties in a span of `order` by some bits, and split it where they differ."""
    places, (done, end) = np.arange(*span), bits
    rows, words = np.empty_like(places), np.empty_like(places)
    while done < end and (tied := int(_list_tied(order, starts_run, places, rows, words))):
        places, rows, words = places[:tied], rows[:tied], words[:tied]
        place_bits = (tied - 1).bit_length()
        stop, first = min(done + _WORD_BITS - int(words[-1]).bit_length() - place_bits, end), 0
        for length, append in fields:
            if (width := min(stop, first + length) - max(done, first)) > 0:
                append(rows, max(done - first, 0), width, words)
            first += length
        if not _append_places(words, place_bits):
            words.sort()
        _rearrange(words, place_bits, places, rows, order, starts_run)
        done = stop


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
def _append_places(words: Int64s, place_bits: int) -> bool:
    """Gives whether the words are in order already."""
    falls = 0
    for index in range(1, len(words)):
        falls += words[index] < words[index - 1]
    for index in range(len(words)):
        words[index] = words[index] << place_bits | index
    return falls == 0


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
def _append_numbers(
    numbers: Int64s, length: int, rows: Int64s, start: int, width: int, words: Int64s
) -> None:
    for index in range(len(rows)):
        part = numbers[np.uint64(rows[index])] >> (length - start - width) & ((1 << width) - 1)
        words[index] = words[index] << width | part


@kernel
def _append_codes(
    sets: Rows,
    code_bits: int,
    descending: bool,
    rows: Int64s,
    start: int,
    width: int,
    words: Int64s,
) -> None:
    """A set's bits are its codes, each plus one, and then zeros: it comes before its extensions."""
    offsets, codes = sets
    first, last = start // code_bits, (start + width - 1) // code_bits
    spare_bits = (last + 1) * code_bits - start - width  # of the last code
    for index in range(len(rows)):
        prefetch(offsets, rows[min(index + 2 * _ROWS_AHEAD, len(rows) - 1)])
        prefetch(codes, offsets[rows[min(index + _ROWS_AHEAD, len(rows) - 1)]] + first)
        begin, end = offsets[rows[index]], offsets[rows[index] + 1]
        part, shift = as_int64(0), (last - first) * code_bits - spare_bits
        for entry in range(begin + first, min(begin + last + 1, end)):
            code = as_int64(codes[np.uint64(entry)]) + 1
            part |= code << shift if shift >= 0 else code >> -shift
            shift -= code_bits
        words[index] = words[index] << width | (~part if descending else part) & ((1 << width) - 1)
