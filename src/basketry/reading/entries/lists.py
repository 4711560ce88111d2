"""A basket in one cell, as a real list or as text."""

import ast
import json
import re
from contextlib import suppress

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import offsets_of
from basketry.kernels.support.gathering import take_rows
from basketry.reading.detect.separators import find_item_separator
from basketry.reading.entries.rows import Entries, without_empty
from basketry.reading.sources.memory import intern_baskets

MIXED_LISTS = "Column {!r} has lists in some rows, and text in others. Make them all one kind."
_COUNT = r"^\s*\d+ ?× "  # as in "2× Tea, 1× Jam"


def of_lists(cells: pl.Series) -> Entries:
    """A list in each cell."""
    filled = np.ones(len(cells), bool)
    if cells.dtype == pl.Object:
        rows, labels = intern_baskets(cells.to_list())
        return Entries(*rows, labels, filled)
    if cells.dtype not in (pl.List, pl.Array):  # a batch with no list at all has no type
        cells = cells.cast(pl.List(pl.String))
    lists = cells.arr.to_list() if cells.dtype == pl.Array else cells
    sizes = lists.list.len().fill_null(0).to_numpy()
    if (flat := lists.filter(sizes > 0).explode()).dtype.is_nested():
        raise BasketryError("An item must be a name or a number. Is a list nested too deep?")
    items = Column.of(flat)
    held = without_empty(offsets_of(sizes), items.codes[: sizes.sum()])
    return Entries(held.offsets, held.codes, items.values, filled)


def of_written_lists(column: Column, separator: str | None) -> tuple[Entries, str | None]:
    """A list written in each cell, as "a, b" or ["a", "b"]; and the separator that was used."""
    texts, mark = column.texts, separator or find_item_separator(column.texts)
    is_bracketed = separator is None and texts.str.contains(r"(?s)^(\[.*\]|\{.*\})$").all()
    if not is_bracketed and separator is None and texts.str.contains(r"""^\[["'].*\]$""").any():
        raise BasketryError(MIXED_LISTS.format(column.name))
    if is_bracketed and texts.str.contains(r"""^\[?\s*\{\s*["'][^"']*["']\s*:""").any():
        raise BasketryError(
            f"Column {column.name!r} holds records, not items. Give `item=` another column, or "
            "one of the records' own."
        )
    if is_bracketed:
        lists = pl.Series([_bracketed(text, mark) for text in texts], dtype=pl.List(pl.String))
    elif texts.str.contains(rf'(^|{pl.escape_regex(mark)}) *"').any():
        lists = pl.Series(
            [_split_around_quotes(each, mark) for each in texts], dtype=pl.List(pl.String)
        )
    elif texts.str.contains(_COUNT).all():  # the counts also show which marks are part of a name
        between = texts.str.replace(_COUNT, "").str.replace_all(
            pl.escape_regex(mark) + _COUNT[1:], "\0"
        )
        lists = between.str.split("\0")
    else:
        lists = texts.str.split(mark)
    distinct = of_lists(lists)
    offsets, codes = take_rows(distinct.rows, column.codes % np.int32(len(texts)))
    entries = Entries(offsets, codes, distinct.labels, column.codes >= 0)
    return entries, None if is_bracketed else mark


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
