"""Load columns of a table as its plan says: with each order's fields on all its lines, filtered."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from basketry.core.cells.column import Column, factorize
from basketry.core.recoding import tell_apart
from basketry.kernels.support.arrays import Bools, Int32s, Rows, as_contiguous, offsets_of
from basketry.kernels.support.lines import count_marked, order_marked
from basketry.reading.detect.first_lines import continued_rows, is_order_field
from basketry.reading.detect.plan import Plan
from basketry.reading.table import Encoder, Table
from basketry.reading.where import Condition


class LoadedRows(NamedTuple):
    columns: dict[int, Column]
    #: Which of the rows meet the condition, unless all do.
    passes: Bools | None
    #: How many rows of a large table were not loaded, as they do not meet it.
    skipped: int
    reasons: list[str]


def load_rows(
    table: Table,
    plan: Plan,
    condition: Condition | None,
    of_lines: Sequence[int],
    of_baskets: Sequence[int],
    encode: Encoder = Column.of,
) -> LoadedRows:
    """The key and the columns at these positions."""
    filtered_by = [] if condition is None else condition.needed(plan)
    early = [*plan.basket, *of_baskets, *filtered_by]
    in_two_passes = condition is not None and table.is_large and plan.layout == "long"
    columns = table.load(early if in_two_passes else [*early, *of_lines], None, encode)
    reasons = []
    if plan.layout == "long":
        reasons += _fill_keys(columns, table, plan)
    if condition is None:
        return LoadedRows(columns, None, 0, reasons)
    if plan.layout == "long":
        fields = [p for p in (*of_baskets, *filtered_by) if p not in (*plan.basket, *of_lines)]
        reasons += _fill_fields(columns, fields, filtered_by, plan)
    passes = condition.passes(columns, plan)
    if not in_two_passes:
        return LoadedRows(columns, passes, 0, reasons)
    rows = np.flatnonzero(passes).astype(np.int32)
    columns = {position: columns.pop(position).at(rows) for position in [*columns]}
    columns |= table.load([p for p in of_lines if p not in columns], passes, encode)
    return LoadedRows(columns, None, len(passes) - len(rows), reasons)


def _fill_keys(columns: dict[int, Column], table: Table, plan: Plan) -> list[str]:
    key = [position for position in plan.basket if position not in table.labelling]
    if (
        not key
        or (continued := continued_rows([columns[p] for p in key], columns.get(plan.items[0])))
        is None
    ):
        return []
    above = _latest(np.logical_or.reduce([columns[position].codes >= 0 for position in key]))
    for position in key:
        codes = columns[position].codes
        columns[position] = replace(
            columns[position], codes=np.where(continued, codes[above], codes)
        )
    return [f"A line with no {columns[key[0]].name!r} belongs to the order above it."]


def _fill_fields(
    columns: dict[int, Column], fields: list[int], filtered_by: list[int], plan: Plan
) -> list[str]:
    """A condition on an order must not keep only its first line, nor one on items lose its date."""
    reasons = []
    for position in dict.fromkeys(fields):
        if (column := columns[position]).codes.min(initial=0) >= 0:
            continue
        changes = [np.diff(columns[p].codes, prepend=np.int16(-2)) != 0 for p in plan.basket]
        if is_order_field(column, starts := np.logical_or.reduce(changes), plan.fields_stand_once):
            columns[position] = replace(column, codes=column.codes[_latest(starts)])
            if position in filtered_by:
                reasons.append(
                    f"{column.name!r} is only on an order's first line, and holds for all."
                )
    return reasons


def _latest(marked: Bools) -> Int32s:
    """For each row, the last marked one up to it, or else the first."""
    return np.maximum.accumulate(np.arange(len(marked), dtype=np.int32) * marked)


def basket_numbers(key: Sequence[Column]) -> Int32s:
    """For each row, a number that it shares with the other rows of its basket; or -1 for none."""
    numbers = as_contiguous(key[0].codes, np.int32)
    for column in key[1:]:
        is_keyed = (numbers >= 0) & (column.codes >= 0)
        numbers = factorize(pl.Series((numbers.astype(np.int64) << 32) + column.codes))[0]
        numbers = np.where(is_keyed, numbers, np.int32(-1))
    return numbers


def group_rows(numbers: Int32s, marked: Bools) -> Rows:
    """The marked rows of each basket that has any. They must all have a number."""
    counts = np.zeros(int(numbers.max(initial=-1)) + 1, np.int64)
    count_marked(numbers, marked := as_contiguous(marked, np.bool_), counts)
    starts = offsets_of(counts)
    rows = np.empty(starts[-1], np.int32)
    order_marked(numbers, marked, starts, rows)
    return Rows(offsets_of(counts if counts.all() else counts[counts > 0]), rows)


def keys_of(key: Sequence[Column], groups: Rows) -> pl.DataFrame:
    """The key of each group of rows."""
    names = tell_apart([column.name for column in key], range(1, len(key) + 1))
    firsts = groups.codes[groups.offsets[:-1]]
    return pl.DataFrame(
        {name: each.at(firsts).cells for name, each in zip(names, key, strict=True)}
    )
