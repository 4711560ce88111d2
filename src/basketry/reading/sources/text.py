"""Delimited text as a table."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from basketry.core.baskets import check_limit
from basketry.core.cells.column import Column
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools, Int32s, Rows, offsets_of
from basketry.reading.batching import GrowingCodes
from basketry.reading.detect.notation import rewrite_for
from basketry.reading.detect.separators import find_separator, has_lines_in_one_cell
from basketry.reading.options import ReadOptions, log
from basketry.reading.sources.decoding import Text
from basketry.reading.sources.grid import GridTable
from basketry.reading.sources.splitting import Splitter, all_rows
from basketry.reading.table import Encoder
from basketry.runtime import progress

_HEAD_BYTES = 1 << 15
_HEAD_LINES = 40  # at least
_DECLARED_SEPARATOR = re.compile(rb'"?sep=([^\n"])"?[,;\t]*\n', re.IGNORECASE)
_CODE_FENCE = re.compile(rb"\s*```\w*\n(.*\n)```\s*", re.DOTALL)
_QUOTED_LINE = re.compile(rb'^ *"((?:[^"\n]|"")*)"[ ,;\t|]*$', re.MULTILINE)


class Cells(NamedTuple):
    """The filled cells of each row, as codes for `texts`."""

    rows: Rows
    texts: pl.Series
    #: The column that each text is from, unless they were pooled.
    positions: Int32s


class TextTable(GridTable):
    """A quote is special only around a whole cell, so 7" PLATE is read as written."""

    def __init__(self, text: Text, suffix: str, options: ReadOptions) -> None:
        self._text, self.is_large = text, text.file.is_large
        declared = _DECLARED_SEPARATOR.match(text.first_block)
        if declared or _CODE_FENCE.fullmatch(text.first_block):
            text.rewrites.append(_without_wrapping)
        if rewrite := rewrite_for(_head_of(text), suffix, options):
            text.rewrites.append(rewrite)
        named = options.separator or (declared and declared[1].decode())
        separator = named or find_separator(_head_of(text), suffix, options)
        head = all_rows(_head_of(text), separator)
        if separator != " " and has_lines_in_one_cell(head, options):
            log.info("Each row is one cell that holds separators, so it was split at those.")
            text.rewrites.append(_unquoted_lines)
            separator = find_separator(_head_of(text), ".csv", options)
            head = all_rows(_head_of(text), separator)
        super().__init__(text.file.name, head, separator, options)
        self.options = {"separator": separator, "encoding": text.encoding} | self.options
        self._separator, self._header_line = separator, b""
        if self.has_header:
            lines, header = _head_of(text).splitlines(keepends=True), head[self._heading.start]
            found = (line for line in lines[self._heading.start :][:_HEAD_LINES])
            self._header_line = next((e for e in found if all_rows(e, separator) == [header]), b"")

    def encoded(
        self, positions: Sequence[int], keep: Bools | None, encode: Encoder
    ) -> list[Column]:
        splitter = self._splitter(dict(zip(positions, range(len(positions)), strict=True)))
        codes = [GrowingCodes() for _ in positions]
        for rows in self._rows(splitter, keep):
            for slot, ranks in enumerate(splitter.spread(rows)[: len(positions)]):
                codes[slot].append(ranks, splitter.cells.per_slot[slot])
        order, ends = np.argsort(splitter.slots, kind="stable"), offsets_of(splitter.cells.per_slot)
        texts = splitter.texts()
        del splitter
        return [
            Column.of_distinct("", codes.pop(0).array, texts[order[ends[slot] : ends[slot + 1]]])
            for slot in range(len(positions))
        ]

    def cells(self, positions: Sequence[int], pooled: bool, absent: str = "") -> Cells:
        """The cells of those columns, and of a ragged row's further ones, but for `absent` ones."""
        slots = {position: 0 if pooled else position for position in positions}
        splitter = self._splitter(slots, absent, takes_further_cells=self.is_ragged)
        sizes, codes = GrowingCodes(), GrowingCodes()
        for rows in self._rows(splitter, None):
            sizes.append(np.diff(rows.offsets), len(rows.codes))
            codes.append(rows.codes, 2**31 - 2)
        rows = Rows(offsets_of(sizes.array), codes.array.astype(np.int32, copy=False))
        return Cells(rows, splitter.texts(), splitter.slots)

    def _splitter(
        self, slots: dict[int, int], absent: str = "", takes_further_cells: bool = False
    ) -> Splitter:
        """Cells beyond the last column get the last slot, so that they can be refused."""
        known = [slots.get(position, -1) for position in range(self._heading.width)]
        further = -1 if self.is_ragged else max(known) + 1
        if takes_further_cells:
            known[len(self.names) :], further = [], 0
        return Splitter(self._separator, [*known, further], header=self._header_line, absent=absent)

    def _rows(self, splitter: Splitter, keep: Bools | None) -> Iterator[Rows]:
        count = strays = 0
        for rows in splitter.rows(self._text.blocks(), partial(self._wanted, keep)):
            if not self.is_ragged and strays < (strays := splitter.cells.per_slot[-1]):
                self._refuse_further_cells(splitter, rows, count)
            check_limit(count := count + len(rows.offsets) - 1, "lines")
            progress.report(f"Reading {self.source}", self._text.done)
            yield rows
        self.options["encoding"] = self._text.encoding
        if self.runs_on and not self.is_ragged:
            log.info("Cells to the right of the last named column are not read.")

    def _wanted(self, keep: Bools | None, first: int, count: int) -> Bools:
        wanted, first = np.zeros(count, bool), first - self._heading.end
        body = wanted[max(-first, 0) :]
        body[:] = True if keep is None else keep[max(first, 0) :][: len(body)]
        return wanted

    def _refuse_further_cells(self, splitter: Splitter, rows: Rows, first: int) -> None:
        texts = splitter.texts().str.strip_chars()
        is_stray = (splitter.slots == len(splitter.cells.per_slot) - 1) & (texts != "").to_numpy()
        if len(found := np.flatnonzero(is_stray[rows.codes])):
            row = self._heading.end + first + np.searchsorted(rows.offsets, found[0], "right")
            raise BasketryError(
                f"Row {row:,} of {self.source} has {texts[int(rows.codes[found[0]])]!r} beyond its "
                f"{self._heading.width} columns. Put quotes around any cell that holds "
                f"{self._separator!r}, or give `separator=`."
            )


def _head_of(text: Text) -> bytes:
    block = text.first_block
    lines = re.match(rb"\s*(?:.*\n?){0,%d}" % _HEAD_LINES, block)
    end = block.find(b"\n", max(_HEAD_BYTES, lines.end() if lines else 0))
    return block if end < 0 else block[: end + 1]


def _without_wrapping(block: bytes, is_first: bool) -> bytes:
    """Without a first line such as sep=; or the fence around text copied from a web page."""
    if is_first and (fenced := _CODE_FENCE.fullmatch(block)):
        return fenced[1]
    declared = _DECLARED_SEPARATOR.match(block) if is_first else None
    return block[declared.end() :] if declared else block


def _unquoted_lines(block: bytes, _: bool) -> bytes:
    return _QUOTED_LINE.sub(lambda line: line[1].replace(b'""', b'"'), block)
