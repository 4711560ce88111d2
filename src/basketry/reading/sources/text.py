"""Delimited text as a table."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basketry.core.baskets import check_limit
from basketry.core.cells.column import Column
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools, Int64s, offsets_of
from basketry.kernels.support.delimited import FORBIDDEN, PASSED_OVER
from basketry.reading.batching import GrowingCodes
from basketry.reading.detect.notation import rewrite_for
from basketry.reading.detect.separators import find_separator, has_lines_in_one_cell
from basketry.reading.options import ReadOptions, log
from basketry.reading.sources.decoding import Text
from basketry.reading.sources.grid import GridTable
from basketry.reading.sources.splitting import Block, Numbering, Splitter, all_rows
from basketry.reading.table import Encoder
from basketry.runtime import progress
from basketry.runtime.threads import parallel_map

_HEAD_BYTES = 1 << 15
_HEAD_LINES = 40  # at least
_FEW_ROWS = 10_000  # too few to be worth starting threads
_DECLARED_SEPARATOR = re.compile(rb'"?sep=([^\n"])"?[,;\t]*\n', re.IGNORECASE)
_CODE_FENCE = re.compile(rb"\s*```\w*\n(.*\n)```\s*", re.DOTALL)
_QUOTED_LINE = re.compile(rb'^ *"((?:[^"\n]|"")*)"[ ,;\t|]*$', re.MULTILINE)


class Cells(NamedTuple):
    """The filled cells of row `r` are `offsets[r]:offsets[r + 1]` of `column`."""

    offsets: Int64s
    column: Column
    #: The column of the file that each is from, where that was asked for.
    positions: NDArray[Any]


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
        slots = dict(zip(positions, range(len(positions)), strict=True))
        numberings = [Numbering(self._separator) for _ in positions]
        for blocks in self._blocks(self._splitter(slots, by_slot=True), keep):

            def number(slot: int, blocks: list[tuple[Block, Any]] = blocks) -> None:
                for block, rows in blocks:
                    numberings[slot].add(block.text, block.found.by_slot[slot, rows])

            threads = None if sum(block.rows for block, _ in blocks) > _FEW_ROWS else 1
            parallel_map(number, range(len(positions)), threads)
        return [Column.of_distinct("", *numberings.pop(0).finished()) for _ in positions]

    def cells(self, positions: Sequence[int], absent: str | None = None) -> Cells:
        """The cells of those columns, and of a ragged row's further ones.

        Given the text of an `absent` flag, it leaves most of those out, and tells the positions.
        """
        splitter = self._splitter({p: p for p in positions}, by_slot=False, absent=absent or "")
        numbering, sizes, slots = Numbering(self._separator), GrowingCodes(), GrowingCodes()
        for blocks in self._blocks(splitter, None):
            for block, rows in blocks:
                offsets = block.found.offsets[rows.start : rows.stop + 1]
                some = slice(offsets[0], offsets[-1])
                numbering.add(block.text, block.found.cells[some])
                sizes.append(counts := np.diff(offsets), counts.max(initial=0))
                if absent is not None:
                    slots.append(block.found.slots[some], self._heading.width)
        return Cells(
            offsets_of(sizes.array), Column.of_distinct("", *numbering.finished()), slots.array
        )

    def _splitter(self, slots: dict[int, int], by_slot: bool, absent: str = "") -> Splitter:
        known = [slots.get(position, PASSED_OVER) for position in range(self._heading.width)]
        further = PASSED_OVER if self.is_ragged else FORBIDDEN
        if self.is_ragged and not by_slot:
            known[len(self.names) :], further = [], 0
        return Splitter(self._separator, [*known, further], by_slot, self._header_line, absent)

    def _blocks(self, splitter: Splitter, keep: Bools | None) -> Iterator[list[tuple[Block, Any]]]:
        """Some blocks at a time, each with its rows that are below the header and in `keep`."""
        first = -self._heading.end
        for blocks in splitter.blocks(self._text.blocks()):
            wanted = []
            for block in blocks:
                if block.forbidden:
                    raise self._overflow(first + self._heading.end + block.rows, block.forbidden)
                skipped = min(max(-first, 0), block.rows)
                rows: Any = slice(skipped, block.rows)
                if keep is not None:
                    rows = skipped + np.flatnonzero(keep[first + skipped : first + block.rows])
                wanted.append((block, rows))
                check_limit(first := first + block.rows, "lines")
            yield wanted
            progress.report(f"Reading {self.source}", self._text.done)
        self.options["encoding"] = self._text.encoding
        if not self.is_ragged and self._heading.width > len(self.names) and self.runs_on:
            log.info("Cells to the right of the last named column are not read.")

    def _overflow(self, row: int, cell: str) -> BasketryError:
        return BasketryError(
            f"Row {row + 1:,} of {self.source} has {cell!r} beyond its {self._heading.width} "
            f"columns. Put quotes around any cell that holds {self._separator!r}, or give "
            "`separator=`."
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
