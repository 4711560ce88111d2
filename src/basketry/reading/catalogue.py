"""A user's table of items, which has their names, their groups, or anything else about them."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.core.matching import entries_for
from basketry.core.names import positions_named
from basketry.core.recoding import tell_apart
from basketry.core.vocabulary import Vocabulary
from basketry.errors import AmbiguousInputError, BasketryError
from basketry.output.display import counted
from basketry.reading.detect.mappings import key_column, value_column
from basketry.reading.identities import usual_values
from basketry.reading.options import ReadOptions, log
from basketry.reading.sources.memory import open_memory
from basketry.reading.sources.opening import open_stored
from basketry.reading.table import Table, any_cells

# Each option that takes such a table, with the option that names the column to use.
_COLUMN_OPTION = {
    "labels": "label_column",
    "group_items": "group_column",
    "cross_category": "category_column",
}


class Catalogue:
    """`source` is what `option` was given: a mapping, a file or a table."""

    def __init__(self, source: Any, option: str) -> None:
        options = ReadOptions(layout="table")
        try:
            opened = open_stored(source, options)
        except AmbiguousInputError as error:  # `sheet=` and `query=` are for the baskets
            problem = re.split(r"\.(?:\s|$)", str(error))[0]
            fix = "Give it just one table, as a file, a frame or a cursor."
            raise BasketryError(f"`{option}=`: {problem}. {fix}") from None
        self._option = option
        self._mapping: Mapping[Any, Any] | None = None
        self.table: Table | None = None
        if hasattr(opened, "items") and not hasattr(opened, "columns"):
            self._mapping = dict(opened.items())
            return
        in_rows = not isinstance(opened, list) or all(
            isinstance(r, dict | list | tuple) for r in opened
        )
        table = (
            open_memory(opened, options) if in_rows and not isinstance(opened, Table) else opened
        )
        if not isinstance(table, Table) or len(table.names) < 2:
            raise BasketryError(
                f"`{option}=` needs a dict, or a table with a column of items and another."
            )
        self.table, self._columns = table, _readable_columns(table)

    def has(self, name: Any) -> bool:
        return self.table is not None and bool(self.table.matches(name))

    def mapping(
        self,
        vocabulary: Vocabulary,
        item_column: Any,
        column: Any,
        option: str | None = None,
        may_lack_names: bool = False,
    ) -> tuple[Mapping[Any, Any], pl.DataFrame | None]:
        """From items to the values of one column, for `option` if that is not the table's own.

        For `labels`, also the other columns that describe an item, with a row for each entry.
        If it `may_lack_names` and does, the items keep theirs.
        """
        option, table = option or self._option, self.table
        if table is None:
            assert self._mapping is not None
            return self._mapping, None
        columns, chooser = self._columns, _COLUMN_OPTION[option]
        key = key_column(table, columns, vocabulary, item_column)
        value = (
            value_column(table, columns, key, option, chooser, may_lack_names)
            if column is None
            else table.find(column, chooser)
        )
        usual = _one_value_each(columns[key], columns[value], option)
        entries = np.flatnonzero(usual >= 0)
        keys, values = (
            columns[key].values.gather(entries),
            columns[value].values.gather(usual[entries]),
        )
        mapping = dict(zip(keys.to_list(), values.to_list(), strict=True))
        if value == key:
            found = {each: vocabulary.find(each) for each in mapping}
            mapping |= {k: vocabulary.labels[code] for k, code in found.items() if code is not None}
        elif (
            table.is_text and table.has_header
        ):  # it may have been data, and does no harm otherwise
            mapping.setdefault(table.names[key], table.names[value])
        if option != "labels":
            return mapping, None
        details = {}
        for position, name in enumerate(
            tell_apart(
                [*map(str, table.own_columns.names)], range(1, len(table.own_columns.names) + 1)
            )
        ):
            codes, _, others = usual_values(columns[key], columns[position])
            if position not in (key, value) and not others:
                details[name] = replace(
                    columns[position], codes=np.append(codes[entries], np.int32(-1))
                ).cells
        return mapping, pl.DataFrame(details) if details else None

    def column(self, name: str, vocabulary: Vocabulary, item_column: Any) -> Column:
        """A column, with a row for each item of `vocabulary` and then an empty one."""
        assert self.table is not None
        key = self._columns[key_column(self.table, self._columns, vocabulary, item_column)]
        column = self._columns[self.table.find(name, "where")]
        entries = np.append(entries_for(vocabulary, key.values.to_list()), -1)
        return Column(column.name, usual_values(key, column)[0][entries], column.values)


def _readable_columns(table: Table) -> list[Column]:
    """A column that cannot be read is empty, since it may well not be needed."""
    try:
        return [*table.load(range(len(table.names)), None, any_cells).values()]
    except BasketryError:
        readable = [position for position in range(len(table.names)) if table.examples(position)]
        loaded = table.load(readable or [0], None, any_cells)
        empty = Column.of(pl.Series([None] * len(next(iter(loaded.values())).codes)))
        return [loaded.get(position, empty) for position in range(len(table.names))]


def _one_value_each(key: Column, value: Column, option: str) -> Any:
    """For each value of `key`, the code of its commonest `value`."""
    usual, _, others = usual_values(key, value)
    if others:
        rows = np.flatnonzero(
            (usual[key.codes] != value.codes) & (value.codes >= 0) & (key.codes >= 0)
        )
        item = int(key.codes[rows[0]])
        both = " and ".join(map(repr, value.values.gather([usual[item], value.codes[rows[0]]])))
        example = f"{key.values[item]!r} has {both}"
        if option != "labels":
            raise BasketryError(f"`{option}=` must give an item one group, but {example}.")
        ids = counted(len(np.unique(key.codes[rows])), "id")
        log.warning(f"Took the commonest name for {ids} with several: {example}.")
    return usual


def known_column(source: Any, vocabulary: Vocabulary) -> Mapping[Any, Any] | None:
    """Each item's value, if `source` is no file but the name of a column of the item table."""
    details = vocabulary.details
    if details is None or not isinstance(source, str) or os.path.isfile(source):
        return None
    found = positions_named(source, details.columns)
    return dict(zip(vocabulary.labels, details.to_series(found[0]), strict=True)) if found else None
