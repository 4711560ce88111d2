"""Delimited text, a block at a time, as rows of codes for its distinct cells."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from basketry.errors import BasketryError
from basketry.kernels.support import delimited
from basketry.kernels.support.arrays import Bools, Int32s, Rows
from basketry.kernels.support.delimited import ENTRIES, PADDING, TABLE_SIZE, TEXT_BYTES, Dictionary
from basketry.runtime.threads import default_threads, parallel_map

_FIRST_TABLE_SIZE = 1 << 10
_MOST_BLOCKS_AT_ONCE = 8  # more would only wait for the one thread that merges them
_MOST_DISTINCT_BYTES = 2**31 - 1
_QUOTED = r'^"(?:[^"]|"")*"$'
_STAND_IN = "\x1f"  # for a separator of several bytes


class _Split(NamedTuple):
    cells: Dictionary
    rows: Rows
    #: The text from the first row that goes on in the next block.
    rest: bytes


class Splitter:
    """Splits one text. The options are those of `delimited.Dialect`."""

    def __init__(
        self,
        separator: str,
        slots: Sequence[int],
        *,
        keeps_empty_cells: bool = False,
        header: bytes = b"",
        absent: str = "",
    ) -> None:
        self._separator = separator
        self._mark = separator if len(separator.encode()) == 1 else _STAND_IN
        self._slot_count = max(slots) + 1
        self._dialect = delimited.Dialect(
            ord(self._mark),
            np.array(slots, np.int32),
            keeps_empty_cells,
            self._padded(header),
            self._padded(absent.encode()),
        )
        #: The distinct cells of the rows so far.
        self.cells = _empty_dictionary(0, 0, self._slot_count)

    def _padded(self, text: bytes) -> delimited.Bytes:
        if self._mark == " ":
            text = text.replace(b"\t", b" ")
        elif self._mark != self._separator:
            text = text.replace(self._separator.encode(), self._mark.encode())
        return np.frombuffer(text + PADDING, np.uint8)

    def rows(self, blocks: Iterable[bytes], keep: Callable[[int, int], Bools]) -> Iterator[Rows]:
        """The rows of each block. `keep(first, count)` says which of so many rows are wanted."""
        first = 0
        for cells, rows, _ in self._in_order(iter(blocks)):
            wanted = keep(first, len(rows.offsets) - 1)
            first += len(wanted)
            self.cells = _with_room(self.cells, *cells.used[[ENTRIES, TEXT_BYTES]].tolist())
            kept = delimited.adopt_rows(cells, rows, wanted, self.cells)
            yield Rows(rows.offsets[: kept + 1], rows.codes[: rows.offsets[kept]])

    def _in_order(self, blocks: Iterator[bytes]) -> Iterator[_Split]:
        """Threads split blocks as if each began a row, which only a quoted line end belies."""

        def next_group() -> list[bytes]:
            return list(islice(blocks, min(default_threads(), _MOST_BLOCKS_AT_ONCE)))

        group, rest = next_group(), b""
        while group:
            tasks: list[Callable[[], Any]] = [partial(self._split, block) for block in group]
            if len(group) == 1:
                following, splits = next_group(), [tasks[0]()]
            else:
                following, *splits = parallel_map(lambda task: task(), [next_group, *tasks])
            for block in group:
                split = splits.pop(0)
                split = self._split(rest + block) if rest else split
                rest = split.rest
                yield split
            group = following
        if rest:
            yield self._split(rest, is_last=True)

    def _split(self, block: bytes, is_last: bool = False) -> _Split:
        text = self._padded(block)
        # Room for the worst case costs nothing until it is written to.
        most = len(text) if self._dialect.keeps_empty_cells else len(text) // 2
        cells = _empty_dictionary(most, len(text), self._slot_count)
        rows = Rows(np.empty(len(text), np.int64), np.empty(most, np.int32))
        count, read = delimited.split_rows(text, is_last, self._dialect, cells, rows)
        rest = text[read : -len(PADDING)].tobytes()
        return _Split(cells, Rows(rows.offsets[: count + 1], rows.codes), rest)

    def spread(self, rows: Rows) -> Int32s:
        """For each slot and row, the rank of its cell among those of the slot, or -1."""
        columns = np.full((self._slot_count, len(rows.offsets) - 1), -1, np.int32)
        delimited.spread_rows(rows, self.cells.entries, columns)
        return columns

    @property
    def slots(self) -> Int32s:
        """The slot of each distinct cell."""
        return self.cells.entries[: self.cells.used[ENTRIES], delimited.SLOT]

    def texts(self) -> pl.Series:
        """The text of each distinct cell."""
        joined = str(self.cells.text[: self.cells.used[TEXT_BYTES]].data, "utf-8")
        if self._mark != self._separator:
            joined = joined.replace(self._mark, self._separator)
        texts = pl.Series([joined]).str.split("\0").explode().head(-1)
        if '"' in joined and len(quoted := texts.str.contains(_QUOTED).arg_true()):
            inside = texts[quoted].str.slice(1).str.head(-1)
            texts = texts.scatter(quoted, inside.str.replace_all('""', '"', literal=True))
        return texts


def all_rows(text: bytes, separator: str) -> list[list[str]]:
    """The cells of a short text that ends in a line end, trimmed."""
    splitter = Splitter(separator, [0], keeps_empty_cells=True)
    parts = list(splitter.rows([text], lambda _, count: np.ones(count, bool)))
    cells = np.array([cell.strip() for cell in splitter.texts().to_list()], object)
    rows = []
    for offsets, codes in parts:
        flat, ends = cells[codes].tolist(), offsets.tolist()
        rows += [flat[start:end] for start, end in pairwise(ends)]
    return rows


def _empty_dictionary(entries: int, text_bytes: int, slots: int) -> Dictionary:
    table = np.empty(max(4 * entries, _FIRST_TABLE_SIZE), np.int32)
    table[:_FIRST_TABLE_SIZE] = -1
    return Dictionary(
        table,
        np.empty((entries + 1, 4), np.int32),
        np.empty(text_bytes + len(PADDING), np.uint8),
        np.zeros(slots, np.int32),
        np.array([0, 0, _FIRST_TABLE_SIZE], np.int64),
    )


def _with_room(cells: Dictionary, more_entries: int, more_bytes: int) -> Dictionary:
    entries, text_bytes, table_size = cells.used[[ENTRIES, TEXT_BYTES, TABLE_SIZE]].tolist()
    needed_entries, needed_bytes = entries + more_entries, text_bytes + more_bytes
    if needed_bytes > _MOST_DISTINCT_BYTES:
        raise BasketryError(
            "The distinct cells of the columns to read are past the limit of 2 GiB for text. "
            "Split the file, or save it as Parquet."
        )
    if needed_entries < len(cells.entries) and needed_bytes + len(PADDING) <= len(cells.text):
        return cells
    larger = _empty_dictionary(4 * needed_entries, 4 * needed_bytes, 0)
    larger.table[:table_size] = cells.table[:table_size]
    larger.entries[: entries + 1] = cells.entries[: entries + 1]
    larger.text[:text_bytes] = cells.text[:text_bytes]
    return larger._replace(per_slot=cells.per_slot, used=cells.used)
