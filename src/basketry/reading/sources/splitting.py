"""Delimited text, some blocks at a time, as codes for its distinct cells."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from basketry.core.cells.column import factorize
from basketry.kernels.support import delimited
from basketry.kernels.support.arrays import Int64s, as_contiguous
from basketry.kernels.support.delimited import LOW_HALF, PADDING, Bytes, Dictionary, Found
from basketry.reading.batching import GrowingCodes, with_room
from basketry.runtime.threads import default_threads, parallel_map

_MOST_BLOCKS_AT_ONCE = 8
_CELLS_AT_ONCE = 1 << 16  # the hash table must have room for all of them to be new
_MOST_FULL = 0.7
_QUOTED = r'^"(?:[^"]|"")*"$'
_STAND_IN = "\x1f"  # for a separator of several bytes


class Block(NamedTuple):
    text: Bytes
    rows: int
    found: Found
    #: The text from the first row that goes on in the next block.
    rest: bytes
    #: A cell beyond the last column, if the block ends at one.
    forbidden: str


class Splitter:
    """The arguments are those of `delimited.Dialect`, and how `delimited.Found` is to be filled."""

    def __init__(
        self,
        separator: str,
        slots: Sequence[int],
        by_slot: bool,
        header: bytes = b"",
        absent: str = "",
        keeps_empty_cells: bool = False,
    ) -> None:
        self._separator, self._mark = separator, _mark(separator)
        self._slot_count = max(slots) + 1 if by_slot else 0
        self._dialect = delimited.Dialect(
            ord(self._mark),
            np.array(slots, np.int32),
            keeps_empty_cells,
            self._padded(header),
            self._padded(absent.encode()),
        )

    def _padded(self, text: bytes) -> Bytes:
        if self._mark == " ":
            text = text.replace(b"\t", b" ")
        elif self._mark != self._separator:
            text = text.replace(self._separator.encode(), self._mark.encode())
        return np.frombuffer(text + PADDING, np.uint8)

    def blocks(self, texts: Iterator[bytes]) -> Iterator[list[Block]]:
        """Threads split texts as if each began a row, and start again where a quote was open."""

        def next_group() -> list[bytes]:
            return list(islice(texts, min(default_threads(), _MOST_BLOCKS_AT_ONCE)))

        group, rest = next_group(), b""
        while group:
            tasks: list[Callable[[], Any]] = [next_group, *(partial(self.split, t) for t in group)]
            following, *blocks = parallel_map(
                lambda task: task(), tasks, 1 if len(group) == 1 else None
            )
            for number, text in enumerate(group):
                blocks[number] = self.split(rest + text) if rest else blocks[number]
                rest = blocks[number].rest
            yield blocks
            group = following
        if rest:
            yield [self.split(rest, is_last=True)]

    def split(self, lines: bytes, is_last: bool = False) -> Block:
        text = self._padded(lines)
        most_rows = int(np.count_nonzero(text == ord("\n")))
        most_cells = 0 if self._slot_count else len(text)
        found = Found(
            np.zeros((self._slot_count, most_rows), np.int64),
            np.empty(most_cells, np.int64),
            np.empty(most_cells, np.int32),
            np.empty(most_rows + 1, np.int64),
        )
        rows, read, forbidden = delimited.split_rows(text, is_last, self._dialect, found)
        cell = text[forbidden >> 32 :][: forbidden & LOW_HALF].tobytes().decode()
        return Block(text, rows, found, b"" if cell else text[read : -len(PADDING)].tobytes(), cell)


def _mark(separator: str) -> str:
    return separator if len(separator.encode()) == 1 else _STAND_IN


class Numbering:
    """The cells of one column so far, as codes in the order in which their texts first came."""

    def __init__(self, separator: str) -> None:
        self._separator, self._size, self._codes = separator, 0, GrowingCodes()
        self._known = Dictionary(
            np.zeros(1, np.int64), np.empty(0, np.uint8), np.empty(0, np.int64)
        )

    def add(self, text: Bytes, cells: Int64s) -> None:
        for start in range(0, len(cells), _CELLS_AT_ONCE):
            some = as_contiguous(cells[start : start + _CELLS_AT_ONCE], np.int64)
            self._make_room(len(some), len(text))
            codes = np.empty(len(some), np.int32)
            self._size = delimited.number_cells(text, some, self._known, self._size, codes)
            self._codes.append(codes, self._size)

    def _make_room(self, cells: int, text_bytes: int) -> None:
        (ends, text, table), size = self._known, self._size
        if size + cells > _MOST_FULL * len(table):
            table = np.full(1 << int((size + cells) / _MOST_FULL).bit_length(), -1, np.int64)
            delimited.move_table(self._known.table, table)
        self._known = Dictionary(
            with_room(ends, size + 1, size + cells + 1),
            with_room(text, ends[size], ends[size] + text_bytes),
            table,
        )

    def finished(self) -> tuple[NDArray[Any], pl.Series]:
        """The code of each cell, and the text of each code."""
        ends = self._known.ends[: self._size + 1]
        text = self._known.text[: ends[-1]].tobytes()
        del self._known
        buffers = pa.py_buffer(ends), pa.py_buffer(text)
        texts = pl.Series(pa.LargeStringArray.from_buffers(self._size, *buffers))
        if (mark := _mark(self._separator)) != self._separator:
            texts = texts.str.replace_all(mark, self._separator, literal=True)
        if b'"' in text and len(quoted := texts.str.contains(_QUOTED).arg_true()):
            inside = texts[quoted].str.slice(1).str.head(-1)
            texts = texts.scatter(quoted, inside.str.replace_all('""', '"', literal=True))
            merged, texts = factorize(texts)  # a cell may stand both with quotes and without
            if len(texts) < len(merged):
                return np.append(merged, -1).astype(self._codes.array.dtype)[
                    self._codes.array
                ], texts
        return self._codes.array, texts


def all_rows(lines: bytes, separator: str) -> list[list[str]]:
    """The cells of a short text that ends in a line end, trimmed."""
    block = Splitter(separator, [0], False, keeps_empty_cells=True).split(lines, is_last=True)
    ends, numbering = block.found.offsets[: block.rows + 1].tolist(), Numbering(separator)
    numbering.add(block.text, block.found.cells[: ends[-1]])
    codes, texts = numbering.finished()
    cells = np.array([*map(str.strip, texts.to_list()), ""], object)[codes].tolist()
    return [cells[start:end] for start, end in pairwise(ends)]
