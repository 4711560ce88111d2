"""Split delimited text into cells, and number the distinct cells as they come.

No string is made for a cell that was seen before, so a column costs a code for each row. The text
is read eight bytes at a time: it must end in a line end, and then `PADDING`.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Bools, Int32s, Int64s, Rows, as_int64
from basketry.kernels.support.intrinsics import eight_bytes, trailing_zeros
from basketry.kernels.support.jit import inlined, kernel, subroutine

Bytes: TypeAlias = NDArray[np.uint8]

PADDING = bytes(8)
#: What a dictionary holds for each entry. Its rank is its number among the entries of its slot.
HASH, SLOT, START, RANK = range(4)
#: Where a dictionary keeps how much of each array is in use.
ENTRIES, TEXT_BYTES, TABLE_SIZE = range(3)

_QUOTE, _LINE_END, _SPACE = b'"\n '
_EACH_BYTE, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Dictionary(NamedTuple):
    """Distinct cells. The same text in two slots, which stand for columns, is two entries."""

    #: A hash table of entry numbers, with -1 for a free place.
    table: Int32s
    entries: Int32s
    #: The text of each entry, followed by a zero byte.
    text: Bytes
    per_slot: Int32s
    used: Int64s


class Dialect(NamedTuple):
    #: A space stands for any number of spaces.
    separator: int
    #: The slot of each column, or -1 to pass it over. The last is for all further columns.
    slots: Int32s
    keeps_empty_cells: bool
    #: A row that starts so has no cells. Files that were joined end to end repeat their header.
    header: Bytes
    #: Of a row's cells that are just this, as most in a one-hot table are, only the first is kept.
    absent: Bytes


@kernel
def split_rows(
    text: Bytes, is_last: bool, dialect: Dialect, cells: Dictionary, rows: Rows
) -> tuple[int, int]:
    """Write the entry of each cell to `rows`, and give the numbers of rows and of bytes read.

    A quote is special only around a whole cell. Unless the text `is_last`, this stops before a row
    whose quotes are still open at the end.
    """
    size, separator, last_slot = len(text) - len(PADDING), dialect.separator, len(dialect.slots) - 1
    header_size, absent_size = (
        len(dialect.header) - len(PADDING),
        len(dialect.absent) - len(PADDING),
    )
    at = row = count = rows.offsets[0] = as_int64(0)
    while at < size:
        row_start, column, has_absent = at, 0, False
        if 0 < header_size <= size - at and _same(text, at, dialect.header, 0, header_size):
            at += header_size
        while at == row_start or text[at - 1] != _LINE_END:
            start = opening = at
            while text[opening] == _SPACE:
                opening += 1
            if separator == _SPACE:
                start = opening
            end = as_int64(-1)
            if text[opening] == _QUOTE:
                closing, has_quotes = _closing_quote(text, opening, size)
                if closing == size and not is_last and row_start > 0:
                    return row, row_start
                at = closing + 1
                while at < size and text[at] == _SPACE and separator != _SPACE:
                    at += 1
                if at < size and (text[at] == separator or text[at] == _LINE_END):
                    # With quotes inside it, a cell keeps its own, and the caller undoes them all.
                    start, end = (opening, closing + 1) if has_quotes else (opening + 1, closing)
            if end < 0:
                at = end = _cell_end(text, start, separator)
            slot, length = dialect.slots[min(column, last_slot)], end - start
            is_wanted = slot >= 0 and (length > 0 or dialect.keeps_empty_cells)
            if (
                is_wanted
                and 0 < length == absent_size
                and _same(text, start, dialect.absent, 0, length)
            ):
                is_wanted, has_absent = not has_absent, True
            if is_wanted:
                rows.codes[count] = _entry(cells, as_int64(slot), text, start, length)
                count += 1
            at, column = at + 1, column + 1
        row += 1
        rows.offsets[row] = count
    return row, at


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


@inlined
def _entry(cells: Dictionary, slot: int, text: Bytes, start: int, length: int) -> int:
    """The entry for a cell, which is added if it is new."""
    mixed = np.uint64(slot + 1) * _MIXER
    for done in range(0, length, 8):
        mixed ^= _word(text, start + done, length - done)
        mixed = (mixed ^ (mixed >> np.uint64(32))) * _MIXER
    hashed = as_int64(((mixed ^ (mixed >> np.uint64(32))) * _MIXER) >> np.uint64(33))
    place = hashed & (cells.used[TABLE_SIZE] - 1)
    while cells.table[place] >= 0:
        entry = as_int64(cells.table[place])
        if cells.entries[entry, HASH] == hashed and cells.entries[entry, SLOT] == slot:
            stored = as_int64(cells.entries[entry, START])
            if _same(text, start, cells.text, stored, length) and cells.text[stored + length] == 0:
                return entry
        place = (place + 1) & (cells.used[TABLE_SIZE] - 1)
    entry, stored = as_int64(cells.used[ENTRIES]), as_int64(cells.used[TEXT_BYTES])
    cells.table[place] = entry
    cells.entries[entry, HASH], cells.entries[entry, SLOT] = hashed, slot
    cells.entries[entry, START], cells.entries[entry, RANK] = stored, cells.per_slot[slot]
    for done in range(length):
        cells.text[stored + done] = text[start + done]
    cells.text[stored + length] = 0
    cells.per_slot[slot] += 1
    cells.used[ENTRIES], cells.used[TEXT_BYTES] = entry + 1, stored + length + 1
    cells.entries[entry + 1, START] = stored + length + 1  # where this one ends
    if 2 * cells.used[ENTRIES] > cells.used[TABLE_SIZE]:
        _double_table(cells)
    return entry


@subroutine
def _double_table(cells: Dictionary) -> None:
    size = cells.used[TABLE_SIZE] = 2 * cells.used[TABLE_SIZE]
    cells.table[:size] = -1
    for entry in range(cells.used[ENTRIES]):
        place = cells.entries[entry, HASH] & (size - 1)
        while cells.table[place] >= 0:
            place = (place + 1) & (size - 1)
        cells.table[place] = entry


@kernel
def adopt_rows(cells: Dictionary, rows: Rows, keep: Bools, merged: Dictionary) -> int:
    """Move the rows marked in `keep` to the front, as entries of `merged`, and count them.

    The table of `cells` is used up: it remembers what each entry became.
    """
    became = cells.table
    became[: cells.used[ENTRIES]] = -1
    kept = count = start = as_int64(0)
    for row in range(len(keep)):
        end = rows.offsets[row + 1]
        if keep[row]:
            for cell in range(start, end):
                entry = rows.codes[cell]
                if became[entry] < 0:
                    first = as_int64(cells.entries[entry, START])
                    length = cells.entries[entry + 1, START] - first - 1
                    slot = as_int64(cells.entries[entry, SLOT])
                    became[entry] = _entry(merged, slot, cells.text, first, length)
                rows.codes[count] = became[entry]
                count += 1
            kept += 1
            rows.offsets[kept] = count
        start = end
    return kept


@kernel
def spread_rows(rows: Rows, entries: Int32s, columns: Int32s) -> None:
    """Write the rank of each cell's entry to `columns[slot, row]`."""
    for row in range(len(rows.offsets) - 1):
        for cell in range(rows.offsets[row], rows.offsets[row + 1]):
            entry = rows.codes[cell]
            columns[entries[entry, SLOT], row] = entries[entry, RANK]
