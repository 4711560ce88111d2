"""Count what can extend a pattern, and give the extensions their occurrences or their bitsets.

A pattern keeps every cell at which it can end, because under a gap the earliest is not always the
one that extends. Of two that reach a later step, the later has a window that ends no sooner: take
the later of their matches for each step of the pattern, and that is a match too. So each cell
needs to be read only once, for the latest occurrence before it.
"""

from typing import Any, NamedTuple

import numpy as np

from basketry.kernels.sequences.bitsets import WORDS_PER_VECTOR
from basketry.kernels.sequences.database import (
    CELL,
    GAP_END,
    HISTORY_END,
    NEXT,
    WINDOW_END,
    Database,
)
from basketry.kernels.support.arrays import Records, UInt32s, Words, as_int64
from basketry.kernels.support.intrinsics import prefetch, trailing_zeros
from basketry.kernels.support.jit import subroutine
from basketry.kernels.support.sorting import Sorter, new_sorter, sort_codes

#: The first bitsets of a packed database. Then each item has two: the steps that hold it, and the
#: last of those in each history.
GUARDS, ENDS, LATER, FIRST_ITEM = range(4)
# A span is a run of cells that may extend a pattern. Its cells' keys start from `_FIRST_KEY`.
_START, _STOP, _FIRST_KEY, _HISTORY, _WINDOW = range(5)
_HISTORIES, _CELLS, _SEEN_IN, _CURSOR = range(4)
_AHEAD = 8


class Scratch(NamedTuple):
    """Working space. Between calls `tallies` and `bitset_of` are all zeros."""

    spans: UInt32s
    occurrences: UInt32s
    tallies: UInt32s  # per key
    touched: UInt32s
    frequent: UInt32s
    bitset_of: UInt32s  # per value of a cell
    sorter: Sorter


def new_scratch(database: Database) -> Scratch:
    keys = 2 * len(database.codes)
    most_occurrences = (database.columns["stop"] - database.columns["start"]).max(initial=0)
    spans = np.empty((2 * most_occurrences + 1, 5), np.uint32)
    touched, frequent, bitset_of = np.zeros((3, keys + 1), np.uint32)
    tallies = np.zeros((keys, 4), np.uint32)
    occurrences = np.empty((most_occurrences, 2), np.uint32)
    return Scratch(spans, occurrences, tallies, touched, frequent, bitset_of, new_sorter(keys))


@subroutine
def list_spans(
    root: Database, occurrences: UInt32s, reserve: int, spans: UInt32s
) -> tuple[int, int]:
    """The number of spans, and of the steps that they cover at most.

    The last `reserve` cells of a window are left out, as too late to start enough further items.
    """
    count, open_span, steps = as_int64(0), as_int64(-1), as_int64(0)
    for index in range(len(occurrences)):
        ahead = occurrences[np.uint64(min(index + 2 * _AHEAD, len(occurrences) - 1)), CELL]
        prefetch(root.step_of, as_int64(ahead))
        prefetch(root.cells, as_int64(ahead))
        ahead = occurrences[np.uint64(min(index + _AHEAD, len(occurrences) - 1)), CELL]
        prefetch(root.steps, 3 * as_int64(root.step_of[ahead]))

        cell, window = occurrences[index, CELL], occurrences[index, WINDOW_END]
        step, latest = root.steps[root.step_of[cell]], as_int64(window) - reserve
        following, history = as_int64(step[NEXT]), step[HISTORY_END]
        if cell + 1 < min(following, latest):
            span = spans[np.uint64(count)]
            span[_START], span[_STOP] = cell + 1, min(following, latest)
            span[_FIRST_KEY], span[_HISTORY], span[_WINDOW] = len(root.codes), history, window
            count += 1
        stop = min(as_int64(step[GAP_END]), latest)
        if stop <= following:
            continue
        if open_span >= 0 and spans[np.uint64(open_span), _STOP] > following:
            span = spans[np.uint64(open_span)]
            if span[_WINDOW] == window:
                span[_STOP] = stop
                continue
            span[_STOP] = following
        span, open_span = spans[np.uint64(count)], count
        span[_START], span[_STOP] = following, stop
        span[_FIRST_KEY], span[_HISTORY], span[_WINDOW] = 0, history, window
        steps += as_int64(root.step_of[np.uint64(stop - 1)]) - as_int64(root.step_of[cell])
        count += 1
    return count, steps


@subroutine
def count_in_spans(
    cells: UInt32s, spans: UInt32s, min_count: int, columns: Records, scratch: Scratch
) -> tuple[int, int, int]:
    """Fill `columns` with the frequent keys, ascending, each with its number of cells in `stop`.

    Gives the number of columns, of their cells, and of all the cells that were read.
    """
    tallies, touched = scratch.tallies, scratch.touched
    touched_count = visited = width = kept = as_int64(0)
    for index in range(len(spans)):
        start, stop = spans[index, _START], spans[index, _STOP]
        first_key, history = spans[index, _FIRST_KEY], spans[index, _HISTORY]
        visited += as_int64(stop - start)
        for cell in cells[start:stop]:
            key = first_key + (cell >> np.uint32(1))
            seen_in = tallies[key, _SEEN_IN]
            touched[np.uint64(touched_count)] = key
            touched_count += as_int64(seen_in == 0)
            tallies[key, _HISTORIES] += np.uint32(seen_in != history)
            tallies[key, _CELLS] += np.uint32(1)
            tallies[key, _SEEN_IN] = history
    for each in touched[:touched_count]:
        scratch.sorter.unsorted[np.uint64(width)] = each
        width += as_int64(tallies[each, _HISTORIES] >= min_count)
    sort_codes(scratch.sorter, scratch.frequent[:width])
    for index in range(width):
        column, tally = columns[index], tallies[scratch.frequent[index]]
        column.key, column.count = scratch.frequent[index], tally[_HISTORIES]
        column.stop = tally[_CELLS]
        kept += column.stop
    for each in touched[:touched_count]:
        tallies[each, _HISTORIES] = tallies[each, _CELLS] = tallies[each, _SEEN_IN] = 0
    return width, kept, visited


@subroutine
def list_occurrences(
    cells: UInt32s, spans: UInt32s, columns: Records, at: int, target: UInt32s, scratch: Scratch
) -> None:
    """Write the occurrences of `columns` to `target` from `at` on. Its first row takes the rest."""
    tallies = scratch.tallies
    for column in columns:
        tallies[column.key, _CURSOR] = column.start = at
        column.stop = at = at + column.stop
    for index in range(len(spans)):
        first_key, window = spans[index, _FIRST_KEY], spans[index, _WINDOW]
        for cell in range(np.uint64(spans[index, _START]), np.uint64(spans[index, _STOP])):
            key = first_key + (cells[cell] >> np.uint32(1))
            cursor = tallies[key, _CURSOR]
            target[cursor, CELL], target[cursor, WINDOW_END] = cell, window
            tallies[key, _CURSOR] = cursor + np.uint32(cursor != 0)
    for column in columns:
        tallies[column.key, _CURSOR] = 0


@subroutine
def list_bits(
    root: Database,
    occurrences: UInt32s,
    columns: Records,
    bits: UInt32s,
    step_at: UInt32s,
    scratch: Scratch,
) -> tuple[int, int, int]:
    """Fill `bits` with pairs of a bitset's number and a bit to set in it. There must be no gap or
    window. Gives the number of pairs and of bitsets, and their length.

    Each column's `start` gets the number of its first bitset, and `step_at` each bit's step.
    """
    bitset_of, cells, step_of = scratch.bitset_of, root.cells, root.step_of
    bitset_count = as_int64(FIRST_ITEM)
    for column in columns:
        value = 2 * (column.key - len(root.codes) * (column.key >= len(root.codes)))
        if bitset_of[value] == 0:
            bitset_of[value], bitset_of[value + 1] = bitset_count, bitset_count + 1
            bitset_count += 2
        column.start = bitset_of[value]

    count, bit, index = as_int64(0), as_int64(0), 0
    while index < len(occurrences):
        first, end, step = count, occurrences[index, WINDOW_END], step_of[occurrences[index, CELL]]
        while index < len(occurrences) and occurrences[index, WINDOW_END] == end:
            cell, stop = occurrences[index, CELL], as_int64(end)
            index += 1
            if index < len(occurrences):
                stop = min(stop, as_int64(occurrences[index, CELL]) + 1)
            bits[np.uint64(count), 0], bits[np.uint64(count), 1] = ENDS, step_of[cell]
            # Only an item in the same step needs a later end, and most often there is none.
            count += as_int64(count == first or step_of[cell + np.uint32(1)] == step_of[cell])
            for later in range(np.uint64(cell) + np.uint64(1), np.uint64(stop)):
                bitset = bitset_of[cells[later]]
                bits[np.uint64(count), 0], bits[np.uint64(count), 1] = bitset, step_of[later]
                count += as_int64(bitset != 0)
        for pair in range(
            np.uint64(first), np.uint64(count)
        ):  # a step that holds nothing gets no bit
            bit += as_int64(bits[pair, 1] != step)
            step, bits[pair, 1] = bits[pair, 1], bit
            step_at[np.uint64(bit), 0] = step
        bits[np.uint64(count), 0], bits[np.uint64(count), 1] = GUARDS, bit + 1
        count, bit = count + 1, bit + 2

    for column in columns:
        value = 2 * (column.key - len(root.codes) * (column.key >= len(root.codes)))
        bitset_of[value] = bitset_of[value + 1] = 0
    return count, bitset_count, -(-bit // (64 * WORDS_PER_VECTOR)) * WORDS_PER_VECTOR


@subroutine
def unpack_occurrences(
    root: Database, ends: Words, step_at: UInt32s, item: int, occurrences: UInt32s
) -> tuple[int, int]:
    """List the cells of `item` in the steps that `ends` marks.

    Gives their number, and that of the cells after the first of them in each history.
    """
    count = later = history_end = as_int64(0)
    for index in range(len(ends)):
        word = ends[index]
        while word:
            step = root.steps[step_at[64 * index + trailing_zeros(word), 0]]
            word &= word - np.uint64(1)
            cell = as_int64(step[NEXT]) - 1
            while root.cells[cell] >> 1 != item:
                cell -= 1
            later += (as_int64(step[HISTORY_END]) - cell) * (step[HISTORY_END] != history_end)
            history_end = as_int64(step[HISTORY_END])
            occurrences[count, CELL], occurrences[count, WINDOW_END] = cell, history_end
            count += 1
    return count, later


@subroutine
def pack_bitsets(bits: UInt32s, length: Any, words: Words) -> None:
    """Make `words` the bitsets that `list_bits` described."""
    for index in range(len(words)):
        words[index] = 0
    for pair in range(len(bits)):
        bitset, bit = np.uint64(bits[pair, 0]), np.uint64(bits[pair, 1])
        word = bitset * np.uint64(length) + (bit >> np.uint64(6))
        words[word] |= np.uint64(1) << (bit & np.uint64(63))
    for start in range(FIRST_ITEM * length, len(words), 2 * length):
        holding, last = words[start : start + length], words[start + length :]
        for index in range(length):
            holding[index] |= last[index]
