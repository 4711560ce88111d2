"""What the user says about items: their names, their groups, and which to leave out."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.cells.column import Column
from basketry.core.matching import look_up
from basketry.core.names import fold, positions_named
from basketry.core.recoding import Recoding, clean_label, tell_apart
from basketry.core.vocabulary import Vocabulary, as_list
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Int32s
from basketry.output.display import counted
from basketry.reading.options import ReadOptions, log
from basketry.reading.sources.files import is_file, open_file
from basketry.reading.sources.memory import open_memory
from basketry.reading.table import Table

_NAME_HEADERS = re.compile(r".*(name|title|description|label)|item|product")
_GROUP_HEADERS = re.compile(r".*(category|group|department|aisle|family|class|type|section).*")
# The options that take groups, each with the option that names their column.
_COLUMN_OPTION = {"group_items": "group_column", "cross_category": "category_column"}


def labelled(recoding: Recoding, labels: Any, item_column: Any, column: Any) -> Recoding:
    """Name each id. Ids that share a name stay apart, each with its id in brackets."""
    old = recoding.vocabulary
    mapping, details = read_mapping(labels, "labels", old, item_column, column)
    found, entries = look_up(old, mapping, "labels", "name")
    ids = old.names if old.ids is None else old.ids
    if ids.dtype.is_float() and ids.equals(ids.cast(pl.Int64, strict=False).cast(ids.dtype)):
        ids = ids.cast(pl.Int64)  # pandas turns ids into floats beside a gap
    unnamed = ids if old.ids is None else old.labels
    names = [own if name is None else name for own, name in zip(unnamed, found, strict=True)]
    vocabulary, codes = Recoding.named(names, ids)
    if details is not None:
        details = details[pl.Series(entries[np.argsort(codes)]).replace(-1, None)]
    elif old.details is not None:
        details = old.details[np.argsort(codes)]
    uses = Counter(map(str, map(clean_label, mapping.values())))
    shared = frozenset(name for name, count in uses.items() if count > 1)
    return recoding.then(Recoding(replace(vocabulary, details=details, shared_names=shared), codes))


def without(recoding: Recoding, exclude: Any) -> Recoding:
    """Leave out items, given by label or id."""
    vocabulary = recoding.vocabulary
    keep = np.ones(len(vocabulary), bool)
    for item in as_list(exclude):
        if (code := vocabulary.find(item)) is None:  # no error: `where` may have left it out
            log.warning(f"`exclude=`: {vocabulary.describe_unknown(item)}")
        else:
            keep[code] = False
    return recoding.keeping(keep)


def look_alikes(vocabulary: Vocabulary) -> list[str]:
    """Some names that differ only in case, width, spacing or a full stop, if there are any."""
    names = vocabulary.names
    if names.dtype != pl.String:
        return []
    folded = names.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    folded = folded.str.replace_all(" ", "", literal=True)
    shared = folded.filter(folded.is_duplicated())
    return names.filter(folded == shared[0]).to_list() if len(shared) else []


def read_mapping(
    source: Any, option: str, vocabulary: Vocabulary, item_column: Any, column: Any = None
) -> tuple[Mapping[Any, Any], pl.DataFrame | None]:
    """A mapping as it is, or one from two columns of a file or a table.

    For `labels`, also the table's other columns that describe an item, with a row for each entry.
    """
    known = vocabulary.details
    names_column = isinstance(source, str) and not os.path.exists(source)
    if names_column and known is not None and (found := positions_named(source, known.columns)):
        return dict(zip(vocabulary.labels, known.to_series(found[0]), strict=True)), None
    options = ReadOptions(layout="table")
    opened = open_file(source, options) if is_file(source) else source
    if hasattr(opened, "items") and not hasattr(opened, "columns"):
        return dict(opened.items()), None
    in_rows = not isinstance(opened, list) or all(
        isinstance(r, dict | list | tuple) for r in opened
    )
    table = open_memory(opened, options) if in_rows and not isinstance(opened, Table) else opened
    if not isinstance(table, Table) or len(table.names) < 2:
        raise BasketryError(
            f"`{option}=` needs a dict, or a table with a column of items and another."
        )
    columns = [Column.of(cells) for cells in table.load(range(len(table.names)))]
    key = _key_column(table, columns, vocabulary, item_column)
    value = (
        _value_column(table, option, key)
        if column is None
        else table.find(column, _COLUMN_OPTION.get(option, "label_column"))
    )
    entries = _one_value_each(columns[key], columns[value], option)
    keys, values = (
        columns[p].values.gather(codes) for p, codes in zip((key, value), entries, strict=True)
    )
    mapping = dict(zip(keys.to_list(), values.to_list(), strict=True))
    if table.is_text and table.has_header:  # it may have been data, and does no harm otherwise
        mapping.setdefault(table.names[key], table.names[value])
    if option != "labels":
        return mapping, None
    names = tell_apart([str(name) for name in table.names], range(1, len(columns) + 1))
    details = {
        names[p]: replace(column, codes=np.append(codes[entries[0]], np.int32(-1))).cells
        for p, column in enumerate(columns)
        if p not in (key, value) and (codes := _constant_codes(column, columns[key])) is not None
    }
    return mapping, pl.DataFrame(details) if details else None


def _constant_codes(column: Column, key: Column) -> Int32s | None:
    """The column's code for each value of `key`, unless one of those has two."""
    filled = (column.codes >= 0) & (key.codes >= 0)
    codes = np.full(len(key.values), -1, np.int32)
    codes[key.codes[filled]] = column.codes[filled]
    return codes if (codes[key.codes] == column.codes)[filled].all() else None


def _key_column(
    table: Table, columns: list[Column], vocabulary: Vocabulary, item_column: Any
) -> int:
    """The column that has the name of the item column, or else the first that has most items."""
    if (
        item_column is not None
        and len(named := table.matches(item_column)) == 1
        and table.has_header
    ):
        return named[0]
    found = ({*map(vocabulary.find, column.values)} - {None} for column in columns)
    return int(np.argmax([*map(len, found)]))


def _value_column(table: Table, option: str, key: int) -> int:
    others = [p for p, name in enumerate(table.names) if p != key and table.examples(p)]
    chooser = _COLUMN_OPTION.get(option)
    headers = _GROUP_HEADERS if chooser else _NAME_HEADERS
    fitting = [p for p in others if headers.fullmatch(fold(table.names[p]))]
    if not fitting and len(others) != 1:
        fix = f"Give `{chooser}=`." if chooser else "Give `label_column=`."
        raise table.confusion(f"Cannot tell which column to take for `{option}=`.", fix)
    chosen, *rivals = fitting or others
    note = f"Took `{option}=` from the column {table.names[chosen]!r} of {table.source}."
    if rivals and chooser:
        note += f" For other groups, give `{chooser}={table.names[rivals[0]]!r}`."
    log.info(note)
    return chosen


def _one_value_each(key: Column, value: Column, option: str) -> NDArray[np.int32]:
    """The codes of each key and of its commonest value, as two rows."""
    pairs = pl.DataFrame({"key": key.codes, "value": value.codes}).filter(
        pl.min_horizontal(pl.all()) >= 0
    )
    pairs = pairs.group_by(pl.all(), maintain_order=True).len()
    pairs = pairs.sort("len", descending=True, maintain_order=True).drop("len")
    if len(several := pairs.filter(pl.col("key").is_duplicated())):
        first = several.filter(key=several["key"][0])
        names = " and ".join(map(repr, value.values.gather(first["value"].head(2))))
        example = f"{key.values[first['key'][0]]!r} has {names}"
        if option in _COLUMN_OPTION:
            raise BasketryError(f"`{option}=` must give an item one group, but {example}.")
        ids = counted(several["key"].n_unique(), "id")
        log.warning(f"Took the commonest name for {ids} with several: {example}.")
    return pairs.unique("key", keep="first", maintain_order=True).to_numpy().T
