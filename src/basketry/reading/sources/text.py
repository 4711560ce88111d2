"""Delimited text: its encoding, its separator and its cells."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from basketry.core.baskets import check_limit
from basketry.core.cells.column import Column, factorize
from basketry.core.sets import Sets
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Int32s, Int64s
from basketry.kernels.support.quotes import quotes_are_regular
from basketry.reading.detect.headers import SEPARATORS, are_bracketed, header_by_name
from basketry.reading.options import ReadOptions
from basketry.reading.sources.grid import Cells, Grid

# With more encodings to choose from, chardet misreads files that are mostly ASCII.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
_HEAD_BYTES = 1 << 15
_HEAD_LINES = 40  # at least
_MOST_BYTES_TO_SPLIT = 2**31  # a Polars string must stay under twice this
_DECLARED_SEPARATOR = re.compile(rb'"?sep=([^\n"])"?[,;\t]*\n', re.IGNORECASE)
_CODE_FENCE = re.compile(rb"\s*```\w*\n(.*\n)```\s*", re.DOTALL)
_QUOTED = r' *"(?:[^"]|"")*" *'


def to_utf8(data: bytes, source: str, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8 with plain line ends, and the encoding that it had."""
    fix = "If it is a text file, name its encoding, such as `encoding='cp1250'`."
    detected = None
    if encoding is None:
        import chardet

        encoding = detected = chardet.detect(
            data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1, no_match_encoding=None
        )["encoding"]
    if encoding is None:
        raise BasketryError(f"{source} is not UTF-8, UTF-16 or cp1252 text. {fix}")
    try:
        if detected not in ("ascii", "utf-8"):  # those need no decoding
            data = data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except (UnicodeError, LookupError) as error:
        raise BasketryError(f"Cannot read {source} as {encoding}: {error}. {fix}") from None
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data, codecs.lookup(encoding).name


class TextGrid(Grid):
    """A quote is special only around a whole cell, so 7" PLATE is read as written."""

    def __init__(self, data: bytes, source: str, suffix: str, options: ReadOptions) -> None:
        if fenced := _CODE_FENCE.fullmatch(data):
            data = fenced[1]
        separator = options.separator
        if declared := _DECLARED_SEPARATOR.match(data):
            data, separator = data[declared.end() :], separator or declared[1].decode()
        lines = re.match(rb"\s*(?:.*\n?){0,%d}" % _HEAD_LINES, data)
        end = data.find(b"\n", max(_HEAD_BYTES, lines.end() if lines else 0))
        head = (data if end < 0 else data[:end]).decode()
        self._data, self._separator = data, separator or _find_separator(head, suffix, options)
        self._raw_head = _rows(head, self._separator)
        self.head = [[cell.strip() for cell in row] for row in self._raw_head]
        self.source, self.options = source, {"separator": self._separator}

    @cached_property
    def _cells(self) -> Cells:
        if len(self._data) > _MOST_BYTES_TO_SPLIT:
            raise BasketryError(
                f"{self.source} is past the limit of 2 GiB for text with a basket on each line or "
                "with irregular quotes. Save it as Parquet, or as a regular CSV file."
            )
        offsets, codes, values = _split(self._data.decode(), self._separator)
        check_limit(len(codes), "cells")
        cleaned = Column.of(values)
        return Cells(offsets, Column("", cleaned.codes[codes], cleaned.values))

    def cells(self, skip: int) -> Cells:
        return self._cells.below(skip)

    def columns(self, positions: Sequence[int], skip: int, width: int) -> list[pl.Series]:
        if (regular := self._regular_columns(positions, skip, width)) is not None:
            return regular
        cells = self.cells(skip)
        if len(extra := np.flatnonzero((cells.positions() >= width) & (cells.column.codes >= 0))):
            row = skip + np.searchsorted(cells.offsets, extra[0], "right")
            value = cells.column.values[int(cells.column.codes[extra[0]])]
            raise BasketryError(
                f"Row {row:,} of {self.source} has {value!r} beyond its {width} columns. Put "
                f"quotes around any cell that holds {self._separator!r}, or give `separator=`."
            )
        return [cells.at(position) for position in positions]

    def _regular_columns(
        self, positions: Sequence[int], skip: int, width: int
    ) -> list[pl.Series] | None:
        """The columns by Polars' much quicker reader, or None if the text is too irregular."""
        if self._separator == " ":
            return None
        text = np.frombuffer(self._data, np.uint8)
        if b'"' in self._data and not quotes_are_regular(text, ord(self._separator)):
            return None  # Polars would join the lines between two stray quotes
        # Asking for spare columns makes it check each row to the end, and shows any overflow.
        spare = [width, width + 1]
        try:
            frame = (
                pl.scan_csv(
                    self._data,
                    has_header=False,
                    separator=self._separator,
                    skip_lines=skip
                    + sum(cell.count("\n") for row in self._raw_head[:skip] for cell in row),
                    schema={str(position): pl.String for position in range(width + len(spare))},
                    missing_columns="insert",
                )
                .select(pl.nth([*positions, *spare]))
                .collect()
            )
        except pl.exceptions.PolarsError:
            return None
        columns = frame.get_columns()
        if any(cells.null_count() < len(cells) for cells in columns[len(positions) :]):
            return None
        return columns[: len(positions)]


def _split(text: str, separator: str) -> tuple[Int64s, Int32s, pl.Series]:
    """The offsets of the rows, a code for each cell, and the cells by code."""
    whole = pl.Series([text if text.endswith("\n") else text + "\n"])
    if separator == " " and ("  " in text or "\t" in text or "\n " in "\n" + text):
        whole = whole.str.replace_all(r"[ \t]+", " ").str.replace_all(r"(?m)^ ", "")
    mark = rf"\x{ord(separator):02x}"
    if '"' in text:
        pieces = whole.str.extract_all(rf"(?:{_QUOTED}|[^{mark}\n]*)[{mark}\n]").explode()
    else:
        ended = whole.str.replace_all("\n", "\n" + separator, literal=True)
        pieces = ended.str.split(separator).explode().head(-1)
    codes, values = factorize(pieces)  # the last piece of a row still has its line end
    row_ends = np.flatnonzero(values.str.ends_with("\n").to_numpy()[codes]) + 1
    cell = pl.first().str.replace(rf"[{mark}\n]$", "")
    inside = cell.str.strip_chars(" ").str.slice(1).str.head(-1).str.replace_all('""', '"')
    unquoted = pl.when(cell.str.contains(f"^{_QUOTED}$")).then(inside).otherwise(cell)
    return np.append(0, row_ends), codes, values.to_frame().select(unquoted).to_series()


def _rows(text: str, separator: str) -> list[list[str]]:
    offsets, codes, values = _split(text, separator)
    return Sets(offsets, codes).to_lists(values.to_list())


def _find_separator(head: str, suffix: str, options: ReadOptions) -> str:
    present = [separator for separator in SEPARATORS if separator in head]
    lines = [line for line in head.split("\n") if line.strip()]
    if are_bracketed([line.strip() for line in lines[1:] or lines]):
        return "\t"  # each line is one cell
    if suffix == ".dat":  # spaces or tabs, unless it is CSV by another name
        present = [
            s for s in present if s != "\t" and 2 * sum(s in line for line in lines) > len(lines)
        ]
    if not present:
        spaced = suffix not in (".csv", ".tsv") or re.fullmatch(r"[\d\s]*", head)
        return " " if spaced else ","
    if len(present) == 1:
        return present[0]
    return max(present, key=lambda separator: _merit(_rows(head, separator), options))


def _merit(rows: list[list[str]], options: ReadOptions) -> tuple[bool, int, float]:
    """The right separator gives a header, or rows of one length, or else cells that recur."""
    rows = [[cell.strip() for cell in row] for row in rows if any(row)] or [[""]]
    width, regular = Counter(map(len, rows)).most_common(1)[0]
    cells = [cell for row in rows for cell in row]
    return (
        header_by_name(rows, options) is not None and width > 1,
        regular if width > 1 and regular >= 0.8 * len(rows) else 0,
        (len(cells) - len(rows)) / len(set(cells)),
    )
