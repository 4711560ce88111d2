"""The items that the rows of a table hold, in each layout."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.baskets import check_limit
from basketry.core.cells.column import Column
from basketry.core.cells.formats import NO, YES, CellFormats
from basketry.core.cells.numbers import unreadable
from basketry.core.sets import Sets
from basketry.core.vocabulary import clean_text
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools, Rows, as_contiguous, join_rows, offsets_of
from basketry.kernels.support.gathering import take_rows
from basketry.output.display import counted
from basketry.reading.detect.identity import need_prefixes
from basketry.reading.detect.plan import Plan
from basketry.reading.detect.separators import find_item_separator
from basketry.reading.grouping import codes_by_group
from basketry.reading.options import ReadOptions, log
from basketry.reading.sources.grid import GridTable
from basketry.reading.sources.memory import intern_baskets
from basketry.reading.sources.text import TextTable
from basketry.reading.sources.workbook import SheetTable
from basketry.reading.table import Table

_DEFAULT_BINS = 4
_MOST_UNCUT = 10  # unless `bins` is given, so few values are a scale or codes, as ratings are
_NOT_A_FLAG = "is not true, false or a number. Correct it, or give another `layout=`."
_MIXED_LISTS = "Column {!r} has lists in some rows, and text in others. Make them all one kind."
_COUNT = r"^\s*\d+ ?× "  # as in "2× Tea, 1× Jam"


class Entries(NamedTuple):
    """Row `r` has the `labels` at `codes[offsets[r]:offsets[r + 1]]`. One not `filled` is blank."""

    #: None if each row has one code, which is -1 for no item.
    offsets: NDArray[Any] | None
    codes: NDArray[Any]
    labels: list[Any] | pl.Series
    filled: Bools

    @property
    def rows(self) -> Rows:
        if self.offsets is None:
            return Rows(offsets_of(self.codes >= 0), self.codes[self.codes >= 0].astype(np.int32))
        return Rows(self.offsets, as_contiguous(self.codes, np.int32))

    def of_groups(self, groups: Rows) -> tuple[Rows, NDArray[Any] | None]:
        """The entries of each group of rows; and unless it is one, how many each row gave."""
        if self.offsets is None:
            return codes_by_group(groups, self.codes), None
        is_whole = len(groups.codes) == len(groups.offsets) - 1 == len(self.filled)
        taken = (
            self.rows
            if is_whole and (np.diff(groups.codes) > 0).all()
            else take_rows(self.rows, groups.codes)
        )
        return Rows(taken.offsets[groups.offsets], taken.codes), np.diff(taken.offsets)


def allow_ragged_rows(table: Table, plan: Plan) -> None:
    """A basket may run on past the last column. So may a list of items that has no quotes."""
    own = table.own_columns
    runs_on = plan.items == [len(own.names) - 1] and own.runs_on
    for part, _ in table.parts:
        part.is_ragged = (
            isinstance(part, GridTable)
            and plan.layout == "baskets"
            and (not plan.listed or runs_on)
        )


def find_entries(
    table: Table,
    plan: Plan,
    columns: Mapping[int, Column],
    options: ReadOptions,
    rows: Bools | None,
) -> tuple[Entries, dict[str, Any]]:
    """The entries, and any options that were found for them. Only `rows` need be readable."""
    formats = table.formats(options)
    if plan.layout == "long":
        return _of_item_columns([columns[position] for position in plan.items], plan), {}
    if plan.layout == "table" and table.has_attributes:  # whose formats write ? for "not known"
        columns = {
            p: each.with_values(each.texts.replace("?", None)) for p, each in columns.items()
        }
    if plan.layout == "table":
        return _beside(
            _of_attribute(columns[p], formats, options.bins, rows) for p in plan.items
        ), {}
    if (
        plan.listed
        and not any(part.is_ragged for part, _ in table.parts)
        and not table.holds_lists(plan.items[0])
    ):
        (column,) = table.load(plan.items).values()
        entries, separator = _of_written_lists(column, options.item_separator)
        return entries, {"item_separator": separator} if separator else {}
    if (
        plan.listed
        and len(
            {
                part.holds_lists(own[plan.items[0]])
                for part, own in table.parts
                if plan.items[0] in own and part.examples(own[plan.items[0]])
            }
        )
        > 1
    ):
        raise BasketryError(_MIXED_LISTS.format(table.names[plan.items[0]]))
    pieces: list[Entries] = []
    for part, own in table.parts:
        first = sum(len(each.filled) for each in pieces)
        names = {own[position]: table.names[position] for position in plan.items if position in own}
        pieces += _of_part(
            part, plan, names, formats, None if rows is None else rows[first:], options
        )
    return _below(pieces), {}


def _of_part(
    table: Table,
    plan: Plan,
    names: dict[int, Any],
    formats: CellFormats,
    rows: Bools | None,
    options: ReadOptions,
) -> Iterator[Entries]:
    positions = [*names]
    if not positions:
        raise BasketryError(f"{table.source} has no column of items. Give only files of one kind.")
    if isinstance(table, TextTable):
        yield (
            _of_flag_cells(table, names, formats, rows)
            if plan.layout == "onehot"
            else _of_cells(table, positions)
        )
        return
    if isinstance(table, SheetTable) and table.is_ragged:
        positions += table.further_columns
    first = 0
    for batch in table.batches(positions):
        if plan.layout == "onehot":
            some = None if rows is None else rows[first:]
            flags = (
                _of_flags(names[p], cells, formats, some, table, first)
                for p, cells in zip(positions, batch, strict=True)
            )
            entries = _beside(flags)
        elif plan.listed and not table.is_ragged:
            entries = _of_lists(next(iter(batch)))
        else:
            entries = _beside(_of_column(Column.of(cells)) for cells in batch)
        first += len(entries.filled)
        yield entries


def _of_column(column: Column) -> Entries:
    """One item in each cell."""
    return Entries(None, column.codes, column.values, column.codes >= 0)


def _of_item_columns(columns: list[Column], plan: Plan) -> Entries:
    if len(columns) == 1:
        return _of_column(columns[0])
    if not need_prefixes(columns):
        return _beside(map(_of_column, columns))
    plan.reasons.append("The item columns share values, so each item is named column=value.")
    return _beside(_of_attribute(column, CellFormats(), 0, None) for column in columns)


def _of_cells(table: TextTable, positions: Sequence[int]) -> Entries:
    """Each filled cell is an item."""
    offsets, column, _ = table.cells(positions)
    held = Sets(offsets, column.codes)
    held = held if held.codes.min(initial=0) >= 0 else held.keep_entries(held.codes >= 0)
    return Entries(held.offsets, held.codes, column.values, held.offsets[1:] > held.offsets[:-1])


def _beside(parts: Iterable[Entries]) -> Entries:
    """The entries of several columns, each of which gives a row at most one."""
    rows, codes = [], []
    labels: list[Any] = []
    filled: Any = False
    for part in parts:
        rows.append(np.flatnonzero(part.codes >= 0).astype(np.int32))
        codes.append(part.codes[rows[-1]] + np.int32(len(labels)))
        labels += list(part.labels)
        filled = filled | part.filled
    owners = np.concatenate(rows)
    check_limit(len(owners), "lines")
    by_row = Sets.singletons(owners).transposed(len(filled))
    return Entries(by_row.offsets, np.concatenate(codes)[by_row.codes], labels, filled)


def _below(parts: list[Entries]) -> Entries:
    """The entries of several tables, one below another."""
    if len(parts) == 1:
        return parts[0]
    firsts = offsets_of(np.array([len(part.labels) for part in parts])).astype(np.int32)
    shifted = (
        Rows(part.rows.offsets, part.rows.codes + first)
        for part, first in zip(parts, firsts, strict=False)
    )
    offsets, codes = join_rows([*shifted])
    labels = [label for part in parts for label in part.labels]
    return Entries(offsets, codes, labels, np.concatenate([part.filled for part in parts]))


def _of_lists(cells: pl.Series) -> Entries:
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
    held = Sets(offsets_of(sizes), items.codes[: sizes.sum()])
    held = held if held.codes.min(initial=0) >= 0 else held.keep_entries(held.codes >= 0)
    return Entries(held.offsets, held.codes, items.values, filled)


def _of_written_lists(column: Column, separator: str | None) -> tuple[Entries, str | None]:
    """A list written in each cell, as "a, b" or ["a", "b"]; and the separator that was used."""
    texts, mark = column.texts, separator or find_item_separator(column.texts)
    is_bracketed = separator is None and texts.str.contains(r"(?s)^(\[.*\]|\{.*\})$").all()
    if not is_bracketed and separator is None and texts.str.contains(r"""^\[["'].*\]$""").any():
        raise BasketryError(_MIXED_LISTS.format(column.name))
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
    distinct = _of_lists(lists)
    offsets, codes = take_rows(distinct.rows, column.codes % np.int32(len(texts)))
    return Entries(
        offsets, codes, distinct.labels, column.codes >= 0
    ), None if is_bracketed else mark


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


def _marks(column: Column, formats: CellFormats) -> tuple[Bools, pl.Series]:
    """Which values are true, ticked or above zero; and which are no kind of flag."""
    words = column.texts.str.to_lowercase()
    yes, no = words.is_in([*YES]), words.is_in([*NO])
    faulty = ~(yes | no)
    if faulty.any():
        numbers = formats.numbers(column)
        faulty, yes = faulty & unreadable(column, numbers), yes | (numbers > 0)
    return yes.fill_null(False).to_numpy(), faulty.fill_null(False)


def _of_flags(
    name: Any, cells: pl.Series, formats: CellFormats, rows: Bools | None, table: Table, first: int
) -> Entries:
    """The item `name` wherever a cell marks it. The cells start at row `first` of the table."""
    if cells.dtype == pl.Boolean or cells.dtype.is_numeric():
        held, filled = cells.cast(pl.Float32).to_numpy() > 0, np.ones(len(cells), bool)
    elif (plain_flags := _plain_flags(cells)) is not None:
        held, filled = plain_flags, np.ones(len(cells), bool)
    else:
        column = replace(
            Column.of(cells), name=str(name), place=lambda row: table.place(first + row)
        )
        yes, faulty = _marks(column, formats)
        column.refuse(faulty, None if rows is None else rows[: len(cells)], _NOT_A_FLAG)
        held, filled = yes[column.codes], column.codes >= 0
    return Entries(None, held.view(np.int8) - np.int8(1), [name], filled)


def _of_flag_cells(
    table: TextTable, names: dict[int, Any], formats: CellFormats, rows: Bools | None
) -> Entries:
    """Most cells of a one-hot file say no in the same way, and those are never held."""
    usual = Counter(cell for row in table.sample[:20] for cell in row if cell.casefold() in NO)
    offsets, column, positions = table.cells(
        [*names], max(usual, key=usual.__getitem__, default="")
    )
    yes, faulty = _marks(replace(column, name="flags"), formats)
    cells = Sets(offsets, column.codes)
    if faulty.any():
        owners, is_faulty = cells.owners, faulty.to_numpy()[column.codes]
        for cell in np.flatnonzero(is_faulty if rows is None else is_faulty & rows[owners])[:1]:
            name, text = names[positions[cell]], column.values[int(column.codes[cell])]
            place = f"{table.place(int(owners[cell]))} of {table.source}"
            raise BasketryError(f"Column {name!r} has {text!r} in {place}, which {_NOT_A_FLAG}")
    filled = cells.count_marked(column.values.is_not_null().to_numpy()) > 0
    held = Sets(offsets, positions).keep_entries(yes[column.codes])
    return Entries(held.offsets, held.codes, [*map(names.get, range(max(names) + 1))], filled)


def _plain_flags(cells: pl.Series) -> Bools | None:
    """Flags as a program writes them take two comparisons, and wide tables have many columns."""
    if cells.dtype != pl.String or len(cells) == 0 or cells.has_nulls():
        return None
    for yes, no in (("1", "0"), ("TRUE", "FALSE"), ("True", "False"), ("true", "false")):
        if cells[0] in (yes, no) and ((held := cells == yes) | (cells == no)).all():
            return held.to_numpy()
    return None


def _of_attribute(
    column: Column, formats: CellFormats, bins: int | None, rows: Bools | None
) -> Entries:
    """The item column=value for each cell, with numbers cut into ranges."""
    values = _ranges(column, formats, bins, rows) or column.texts.to_list()
    name = clean_text(column.name)
    return _of_column(column)._replace(labels=[value and f"{name}={value}" for value in values])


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
