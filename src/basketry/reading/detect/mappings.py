"""Which columns of a table of items have their ids, names and groups."""

import re
from typing import Any

import numpy as np

from basketry.core.cells.column import Column
from basketry.core.cells.dates import is_dated
from basketry.core.cells.numbers import is_number
from basketry.core.names import fold
from basketry.core.vocabulary import Vocabulary
from basketry.reading.detect.questions import Choice, question
from basketry.reading.options import log
from basketry.reading.table import Table

_NAME_HEADERS = re.compile(r".*(name|title|description|label)|item|product")
_GROUP_HEADERS = re.compile(r".*(category|group|department|aisle|family|class|type|section).*")


def key_column(
    table: Table, columns: list[Column], vocabulary: Vocabulary, item_column: Any
) -> int:
    """The column that has the name of the item column, or else the first that has most items."""
    named = [] if item_column is None or not table.has_header else table.matches(item_column)
    if len(named) == 1:
        return named[0]
    found = (
        {*map(vocabulary.find, c.texts if c.values.dtype.is_nested() else c.values)} - {None}
        for c in columns
    )
    return int(np.argmax([*map(len, found)]))


def value_column(
    table: Table, columns: list[Column], key: int, option: str, chooser: str, may_lack_names: bool
) -> int:
    """The column of names for `labels`, or else of groups. The option `chooser` would name it.

    A table that only describes the items has none, and then this gives `key`.
    """
    others = [p for p in range(len(table.own_columns.names)) if p != key and table.examples(p)]
    headers = _NAME_HEADERS if option == "labels" else _GROUP_HEADERS
    fitting = [position for position in others if headers.fullmatch(fold(table.names[position]))]
    is_keyed_by_name = (
        table.has_header and _NAME_HEADERS.fullmatch(fold(table.names[key])) and len(others) > 1
    )
    if (
        not fitting
        and option == "labels"
        and table.has_header
        and (may_lack_names or is_keyed_by_name)
    ):
        return key
    if not fitting and option == "labels":
        fitting = [p for p in others if _could_be_names(table, p, columns[p], columns[key])]
        fitting = fitting[:1] if not table.has_header or len(fitting) == 1 else []
    if not fitting and len(others) != 1:
        words = [p for p in others if not all(map(is_number, table.examples(p)))]
        raise question(
            f"Cannot tell which column to take for `{option}=`. {table.described()}",
            [Choice({chooser: table.names[position]}) for position in words or others],
        )
    chosen, *rivals = fitting or others
    note = f"Took `{option}=` from the column {table.names[chosen]!r} of {table.source}."
    if rivals:
        note += f" For another, give `{chooser}={table.names[rivals[0]]!r}`."
    log.info(note)
    return chosen


def _could_be_names(table: Table, position: int, column: Column, key: Column) -> bool:
    """Names are words, and most items have one of their own."""
    is_worded = not all(map(is_number, table.examples(position))) and not is_dated(column)
    return is_worded and 10 * len(column.values) >= 9 * len(key.values)
