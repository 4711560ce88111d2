"""Split delimited text into cells, and number the distinct cells of a column as they come.

No string is made for a cell that was seen before, so a column costs a code for each row. The text
is read eight bytes at a time: it must end in a line end, and then `PADDING`. A cell is one integer,
with its start in the high half and its length in the low half.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Int32s, Int64s, as_int64
from basketry.kernels.support.intrinsics import eight_bytes, prefetch, trailing_zeros
from basketry.kernels.support.jit import inlined, kernel

Bytes: TypeAlias = NDArray[np.uint8]

PADDING = bytes(8)
LOW_HALF = (1 << 32) - 1
#: In place of a slot: a column that is not read, and one in which nothing may stand.
PASSED_OVER, FORBIDDEN = -1, -2

_QUOTE, _LINE_END, _SPACE = b'"\n '
_EACH_BYTE, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_EMPTY, _AS_BEFORE = -1, -2
_CELLS_AHEAD = 12


class Dialect(NamedTuple):
    #: A space stands for any number of spaces.
    separator: int
    #: For each column, its slot among those that are read. The last is for all further columns.
    slots: Int32s
    keeps_empty_cells: bool
    #: A row that is just this has no cells. Files that were joined end to end repeat their header.
    header: Bytes
    #: Of a row's cells that are just this, as most in a one-hot table are, only the first is kept.
    absent: Bytes


class Found(NamedTuple):
    """The cells of a text, either by slot or else one after another."""

    #: For each slot, a cell for each row. It starts as zeros, which are empty cells.
    by_slot: Int64s
    #: If `by_slot` has no slots: the cells, the slot of each, and where each row's cells start.
    cells: Int64s
    slots: Int32s
    offsets: Int64s


class Dictionary(NamedTuple):
    """Distinct texts, in Arrow's layout: that of code `c` is `text[ends[c]:ends[c + 1]]`."""

    ends: Int64s
    text: Bytes
    #: A hash table that has each hash in a high half and its code in the low; or -1.
    table: Int64s


@kernel
def split_rows(text: Bytes, is_last: bool, dialect: Dialect, found: Found) -> tuple[int, int, int]:
    """Give the numbers of rows and of bytes that were read, and any forbidden cell that ended it.

    A quote is special only around a whole cell. Unless the text `is_last`, this stops before a row
    whose quotes are still open at the end.
    """
    size, separator, last_slot = len(text) - len(PADDING), dialect.separator, len(dialect.slots) - 1
    header_size = len(dialect.header) - len(PADDING)
    absent_size = len(dialect.absent) - len(PADDING)
    at = row = count = found.offsets[0] = as_int64(0)
    while at < size:
        row_start, column, has_absent = at, 0, False
        if 0 < header_size <= size - at and _same(text, at, dialect.header, 0, header_size):
            at += header_size
        while at == row_start or _byte(text, at - 1) != _LINE_END:
            start = opening = at
            while _byte(text, opening) == _SPACE:
                opening += 1
            if separator == _SPACE:
                start = opening
            end = as_int64(-1)
            if _byte(text, opening) == _QUOTE:
                closing, has_quotes = _closing_quote(text, opening, size)
                if closing == size and not is_last and row_start > 0:
                    return row, row_start, 0
                at = closing + 1
                while at < size and text[at] == _SPACE and separator != _SPACE:
                    at += 1
                if at < size and (text[at] == separator or text[at] == _LINE_END):
                    # With quotes inside it, a cell keeps its own, and the caller undoes them all.
                    start, end = (opening, closing + 1) if has_quotes else (opening + 1, closing)
            if end < 0:
                at = end = _cell_end(text, start, separator)
            slot, length = dialect.slots[np.uint64(min(column, last_slot))], end - start
            at, column = at + 1, column + 1
            if slot == FORBIDDEN and length > 0 and end > opening:
                return row, row_start, start << 32 | length
            if slot < 0 or (length == 0 and not dialect.keeps_empty_cells):
                continue
            if len(found.by_slot):
                found.by_slot[np.uint64(slot), np.uint64(row)] = start << 32 | length
                continue
            is_absent = 0 < length == absent_size and _same(text, start, dialect.absent, 0, length)
            if not (is_absent and has_absent):
                found.cells[count], found.slots[count] = start << 32 | length, slot
                count, has_absent = count + 1, has_absent or is_absent
        row += 1
        found.offsets[row] = count
    return row, at, 0


@inlined
def _byte(text: Bytes, at: int) -> int:
    return as_int64(text[np.uint64(at)])  # unsigned, to spare the test for a negative index


@inlined
def _cell_end(text: Bytes, at: int, separator: int) -> int:
    """The next separator or line end."""
    while True:
        word = eight_bytes(text, at)
        found = _first_equal(word, separator) | _first_equal(word, _LINE_END)
        if found != 0:
            return at + trailing_zeros(found) // 8
        at += 8


@inlined
def _first_equal(word: np.uint64, byte: int) -> np.uint64:
    """Bits of which the lowest is in the first byte of `word` that equals `byte`."""
    difference = word ^ (_EACH_BYTE * np.uint64(byte))
    return (difference - _EACH_BYTE) & ~difference & _HIGH_BITS


@inlined
def _closing_quote(text: Bytes, opening: int, size: int) -> tuple[int, bool]:
    """The next quote that is not doubled, or else `size`; and whether any on the way was."""
    at, has_doubled = opening + 1, False
    while at < size:
        found = _first_equal(eight_bytes(text, at), _QUOTE)
        if found == 0:
            at += 8
            continue
        at += trailing_zeros(found) // 8
        if text[at + 1] != _QUOTE:
            return at, has_doubled
        at, has_doubled = at + 2, True
    return size, has_doubled


@inlined
def _word(text: Bytes, at: int, length: int) -> np.uint64:
    """Up to eight bytes, but no more than `length`, as a number."""
    spare_bits = np.uint64(64 - 8 * min(length, 8))
    word: np.uint64 = eight_bytes(text, at) << spare_bits
    return word


@inlined
def _same(text: Bytes, at: int, other: Bytes, other_at: int, length: int) -> bool:
    for done in range(0, length, 8):
        if _word(text, at + done, length - done) != _word(other, other_at + done, length - done):
            return False
    return True


@kernel
def number_cells(text: Bytes, cells: Int64s, known: Dictionary, size: int, codes: Int32s) -> int:
    """Write each cell's code, or -1 if it is empty, and give the new size of the dictionary.

    All the hashes come first, so that the table can be fetched before it is needed.
    """
    before = as_int64(0)
    for place in range(len(cells)):
        start, length = cells[place] >> 32, cells[place] & LOW_HALF
        if length == 0:
            codes[place] = _EMPTY
        elif length == before & LOW_HALF and _same(text, start, text, before >> 32, length):
            codes[place] = _AS_BEFORE  # the lines of a basket repeat its number, date and customer
        else:
            codes[place] = _hash(text, start, length)
        before = cells[place]
    mask, code = len(known.table) - 1, as_int64(_EMPTY)
    for place in range(len(cells)):
        prefetch(known.table, codes[min(place + _CELLS_AHEAD, len(cells) - 1)] & mask)
        hashed = as_int64(codes[place])
        if hashed >= 0:
            code = _code(known, size, hashed, text, cells[place] >> 32, cells[place] & LOW_HALF)
            size += code == size
        elif hashed == _EMPTY:
            code = hashed
        codes[place] = code
    return size


@inlined
def _hash(text: Bytes, start: int, length: int) -> int:
    """A number of 31 bits."""
    mixed, half = np.uint64(length), np.uint64(32)
    for done in range(0, length, 8):
        mixed ^= _word(text, start + done, length - done)
        mixed = (mixed ^ (mixed >> half)) * _MIXER
    return as_int64(((mixed ^ (mixed >> half)) * _MIXER) >> np.uint64(33))


@inlined
def _code(known: Dictionary, size: int, hashed: int, text: Bytes, start: int, length: int) -> int:
    """The code of a text. A new one is added, and its code is `size`."""
    mask = len(known.table) - 1
    place = hashed & mask
    while known.table[place] >= 0:
        if known.table[place] >> 32 == hashed:
            code = as_int64(known.table[place] & LOW_HALF)
            stored = known.ends[code]
            is_as_long = known.ends[code + 1] - stored == length
            if is_as_long and _same(text, start, known.text, stored, length):
                return code
        place = (place + 1) & mask
    known.table[place], stored = hashed << 32 | size, known.ends[size]
    for done in range(length):
        known.text[stored + done] = text[start + done]
    known.ends[size + 1] = stored + length
    return size


@kernel
def move_table(old: Int64s, new: Int64s) -> None:
    """Enter what one hash table has into a larger one, which starts as all -1."""
    for entry in old:
        if entry >= 0:
            place = (entry >> 32) & (len(new) - 1)
            while new[place] >= 0:
                place = (place + 1) & (len(new) - 1)
            new[place] = entry
