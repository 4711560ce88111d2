"""What the user says about items: their names, their groups, and which to leave out."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.core.recoding import Recoding, look_up, tell_apart
from basketry.core.vocabulary import Vocabulary, as_list, spelling
from basketry.errors import BasketryError
from basketry.output.display import counted, join_items
from basketry.reading.options import Options, log
from basketry.reading.sources.files import is_file, open_file
from basketry.reading.sources.memory import open_memory
from basketry.reading.table import Table, fold

_NAME_HEADERS = re.compile(r".*(name|title|description|label)|item|product")
_GROUP_HEADERS = re.compile(r".*(category|group|department|aisle|family|class|type|section).*")
# The options that take groups, each with the option that names their column.
_COLUMN_OPTION = {"group_items": "group_column", "cross_category": "category_column"}


def labelled(recoding: Recoding, labels: Any, item_column: Any) -> Recoding:
    """Name each id. Ids that share a name stay apart, each with its id in brackets."""
    old = recoding.vocabulary
    found = look_up(old, read_mapping(labels, "labels", old, item_column))
    if unnamed := [text for text, name in zip(old.texts, found, strict=True) if name is None]:
        if len(unnamed) == len(old):
            raise BasketryError(
                f"`labels=` names no item. The ids are such as {join_items(unnamed[:3])}."
            )
        log.warning(
            f"`labels=` has no name for {counted(len(unnamed), 'id')}, such as {unnamed[0]}."
        )
    ids = old.names if old.ids is None else old.ids
    texts = [
        text if name is None else str(name) for text, name in zip(old.texts, found, strict=True)
    ]
    vocabulary, codes = Recoding.of(tell_apart(texts, ids.to_list()))
    return recoding.then(Recoding(Vocabulary(vocabulary.names, ids=ids[np.argsort(codes)]), codes))


def without(recoding: Recoding, exclude: Any) -> Recoding:
    """Leave out items, given by label or id."""
    vocabulary = recoding.vocabulary
    keep = np.ones(len(vocabulary), bool)
    for item in as_list(exclude):
        code = vocabulary.find(item)
        if code is None:
            code = next(
                (
                    c
                    for c, label in enumerate(vocabulary.labels)
                    if spelling(label) == spelling(item)
                ),
                None,
            )
        if code is None:  # no error, since `where` may have left it out already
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
) -> Mapping[Any, Any]:
    """A mapping as it is, or one from two columns of a file or a table."""
    options = Options(layout="table")
    opened = open_file(source, options) if is_file(source) else source
    if hasattr(opened, "items") and not hasattr(opened, "columns"):
        return dict(opened.items())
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
        else table.find(column, _COLUMN_OPTION[option])
    )
    cells = (columns[p].values.gather(columns[p].codes).to_list() for p in (key, value))
    pairs = list(zip(*cells, strict=True))
    if table.is_text and table.has_header:  # it may have been data, and does no harm otherwise
        pairs.append((table.names[key], table.names[value]))
    return _one_value_each(pairs, option)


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
    items = {
        *map(spelling, vocabulary.labels),
        *map(spelling, [] if vocabulary.ids is None else vocabulary.ids),
    }
    return int(np.argmax([len(items.intersection(map(spelling, c.values))) for c in columns]))


def _value_column(table: Table, option: str, key: int) -> int:
    others = [p for p, name in enumerate(table.names) if p != key and table.examples(p)]
    chooser = _COLUMN_OPTION.get(option)
    headers = _GROUP_HEADERS if chooser else _NAME_HEADERS
    fitting = [p for p in others if headers.fullmatch(fold(table.names[p]))]
    if not fitting and len(others) != 1:
        fix = f"Give `{chooser}=`." if chooser else "Call that column name."
        raise table.confusion(f"Cannot tell which column to take for `{option}=`.", fix)
    chosen, *rivals = fitting or others
    note = f"Took `{option}=` from the column {table.names[chosen]!r} of {table.source}."
    if rivals and chooser:
        note += f" For other groups, give `{chooser}={table.names[rivals[0]]!r}`."
    log.info(note)
    return chosen


def _one_value_each(pairs: list[tuple[Any, Any]], option: str) -> dict[Any, Any]:
    values: dict[Any, list[Any]] = defaultdict(list)
    for (key, value), _ in Counter(pairs).most_common():
        if key is not None and value is not None:
            values[key].append(value)
    if several := [key for key in values if len(values[key]) > 1]:
        example = f"{several[0]!r} has {' and '.join(map(repr, values[several[0]][:2]))}"
        if option in _COLUMN_OPTION:
            raise BasketryError(f"`{option}=` must give an item one group, but {example}.")
        log.warning(
            f"Took the commonest name for {counted(len(several), 'id')} with several: {example}."
        )
    return {key: found[0] for key, found in values.items()}
