"""The items that the rows of a table hold, in each layout."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.cells.column import Column
from basketry.core.cells.formats import NO, YES, CellFormats
from basketry.core.cells.numbers import unreadable
from basketry.core.vocabulary import clean_text
from basketry.kernels.support.arrays import Bools, Int32s, Rows
from basketry.output.display import counted
from basketry.reading.detect.headers import SEPARATORS
from basketry.reading.options import log
from basketry.reading.sources.grid import Cells
from basketry.reading.sources.memory import intern_baskets

_DEFAULT_BINS = 4
_MOST_UNCUT = 10  # unless `bins` is given, so few values are a scale or codes, as ratings are


class Entries(NamedTuple):
    """Entry `e` puts `labels[codes[e]]` in row `rows[e]`. A row not `filled` is blank."""

    rows: NDArray[Any]
    codes: Int32s
    labels: list[Any] | pl.Series
    filled: Bools


def of_column(column: Column) -> Entries:
    """One item in each cell."""
    filled = column.codes >= 0
    rows, codes = np.arange(len(filled), dtype=np.int32), column.codes
    if not filled.all():
        rows, codes = rows[filled], codes[filled]
    return Entries(rows, codes, column.values, filled)


def of_cells(cells: Cells, not_items: list[int]) -> Entries:
    """Every cell of a file, but for those in the columns `not_items`."""
    sizes = np.diff(cells.offsets)
    keep = cells.column.codes >= 0
    if not_items:
        keep &= ~np.isin(cells.positions(), not_items)
    rows = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[keep]
    filled = np.zeros(len(sizes), bool)
    filled[rows] = True
    return Entries(rows, cells.column.codes[keep], cells.column.values, filled)


def of_several(parts: Iterable[Entries]) -> Entries:
    """The entries of several columns together."""
    rows, codes = [], []
    labels: list[Any] = []
    filled: Any = False
    for part in parts:
        rows.append(part.rows.astype(np.int32))
        codes.append(part.codes + len(labels))
        labels += list(part.labels)
        filled = filled | part.filled
    return Entries(np.concatenate(rows), np.concatenate(codes), labels, filled)


def of_lists(cells: pl.Series) -> Entries:
    """A list in each cell."""
    if cells.dtype == pl.Object:
        lines, labels = intern_baskets(cells.to_list())
        return _of_rows(lines, labels, np.ones(len(cells), bool))
    lists = cells.arr.to_list() if cells.dtype == pl.Array else cells
    sizes = lists.list.len().fill_null(0).to_numpy()
    items = of_column(Column.of(lists.filter(sizes > 0).explode()))
    rows = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[items.rows]
    return Entries(rows, items.codes, items.labels, np.ones(len(cells), bool))


def _of_rows(lines: Rows, labels: list[Any], filled: Bools) -> Entries:
    rows = np.repeat(np.arange(len(filled), dtype=np.int32), np.diff(lines.offsets))
    return Entries(rows, lines.codes, labels, filled)


def of_written_lists(column: Column, separator: str | None) -> tuple[Entries, str | None]:
    """A list written in each cell, as "a, b" or ["a", "b"]; and the separator that was used."""
    texts = column.texts
    if separator is None:
        uses = {mark: texts.str.contains(mark, literal=True).sum() for mark in SEPARATORS}
        # A comma may be part of a name; the other marks hardly ever are.
        separator = max(uses, key=lambda mark: uses[mark] * (1 if mark == "," else 3))
        if texts.str.contains(r"(?s)^(\[.*\]|\{.*\})$").all():
            lists = pl.Series(
                [_bracketed(text, separator) for text in texts], dtype=pl.List(pl.String)
            )
            return of_lists(lists.gather(column.codes))._replace(filled=column.codes >= 0), None
    lists = texts.str.split(separator)
    if texts.str.contains(rf'(^|{pl.escape_regex(separator)}) *"').any():
        lists = pl.Series(
            [_split_around_quotes(text, separator) for text in texts], dtype=lists.dtype
        )
    return of_lists(lists.gather(column.codes))._replace(filled=column.codes >= 0), separator


def _split_around_quotes(text: str | None, separator: str) -> list[str]:
    """An item that holds the separator stands in quotes, as in the workbooks that we write."""
    mark = re.escape(separator)
    parts = re.findall(
        rf'(?s) *("(?:[^"\\]|\\["\\])*") *(?:{mark}|$)|(.*?)(?:{mark}|$)', text or ""
    )
    return [json.loads(quoted, strict=False) if quoted else bare for quoted, bare in parts]


def _bracketed(text: str | None, separator: str) -> list[str | None]:
    """A JSON array, a Python list or set, or bare names in brackets."""
    if text is None:
        return []
    if '"' in text or "'" in text:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                return [None if item is None else str(item) for item in parse(text)]
    return [*text[1:-1].split(separator)]


def of_flags(name: Any, cells: pl.Series, formats: CellFormats, rows: Bools | None) -> Entries:
    """The item `name` wherever a cell is true, ticked or above zero."""
    if cells.dtype == pl.Boolean or cells.dtype.is_numeric():
        held, filled = cells.cast(pl.Float32).to_numpy() > 0, np.ones(len(cells), bool)
    elif (plain_flags := _plain_flags(cells)) is not None:
        held, filled = plain_flags, np.ones(len(cells), bool)
    else:
        column = Column.of(cells)
        words = column.texts.str.to_lowercase()
        yes, no = words.is_in([*YES]), words.is_in([*NO])
        if not (yes | no).all():
            numbers = formats.numbers(column)
            fix = "is not true, false or a number. Correct it, or give another `layout=`."
            column.refuse(unreadable(column, numbers) & ~(yes | no), rows, fix)
            yes |= numbers > 0
        held, filled = yes.fill_null(False).to_numpy()[column.codes], column.codes >= 0
    found = np.flatnonzero(held)
    return Entries(found, np.zeros(len(found), np.int32), [name], filled)


def _plain_flags(cells: pl.Series) -> Bools | None:
    """Flags as a program writes them take two comparisons, and wide tables have many columns."""
    if cells.dtype != pl.String or len(cells) == 0 or cells.has_nulls():
        return None
    for yes, no in (("1", "0"), ("TRUE", "FALSE"), ("True", "False"), ("true", "false")):
        if cells[0] in (yes, no) and ((held := cells == yes) | (cells == no)).all():
            return held.to_numpy()
    return None


def of_attribute(
    column: Column, formats: CellFormats, bins: int | None, rows: Bools | None
) -> Entries:
    """The item column=value for each cell, with numbers cut into ranges."""
    values = _ranges(column, formats, bins, rows) or column.texts.to_list()
    name = clean_text(column.name)
    return of_column(column)._replace(labels=[value and f"{name}={value}" for value in values])


def _ranges(
    column: Column, formats: CellFormats, bins: int | None, rows: Bools | None
) -> list[str | None]:
    """For each value its quantile range, such as 18..25; nothing if the column is not to be cut."""
    if bins == 0 or len(column.values) - 1 <= (bins or _MOST_UNCUT):
        return []
    if column.values.dtype.is_temporal() or column.texts.str.contains(r"^0\d").any():
        return []  # a leading zero marks a code
    parsed = formats.numbers(column)
    numbers = parsed.cast(pl.Float64).to_numpy()
    used = numbers[column.codes if rows is None else column.codes[rows]]
    used = np.sort(used[~np.isnan(used)])
    if len(used) == 0 or unreadable(column, parsed).any():
        return []
    bins = min(bins or _DEFAULT_BINS, len(used))
    tops = np.unique(used[-(-np.arange(1, bins + 1) * len(used) // bins) - 1])
    bottoms = used[np.append(0, np.searchsorted(used, tops[:-1], "right"))]
    names = [
        "..".join(dict.fromkeys(f"{end:.15g}" for end in ends))
        for ends in zip(bottoms, tops, strict=True)
    ]
    log.info(f"Cut {column.name!r} into {counted(len(names), 'range')}; `bins=` sets how many.")
    return [
        names[place] if place < len(names) else None for place in np.searchsorted(tops, numbers)
    ]
