"""Load columns of a table as its plan says: with each order's fields on all its lines, filtered."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from basketry.core.cells.column import Column
from basketry.kernels.support.arrays import Bools, Int32s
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
    # The rows that a filter drops may have an order's fields, or show how the dates are written.
    times = [plan.details["time"]] if "time" in plan.details else []
    day_first = [
        p
        for p in of_baskets
        if p in times and not re.match(r"\d{4}", "".join(table.examples(p)[:1]))
    ]
    early = [*plan.basket, *filtered_by, *(of_baskets if plan.fields_stand_once else day_first)]
    late = [position for position in (*of_baskets, *of_lines) if position not in early]
    in_two_passes = condition is not None and table.is_large and plan.layout == "long"
    columns = table.load(early if in_two_passes else [*early, *late], None, encode)
    reasons = []
    if plan.layout == "long":
        reasons += _fill_keys(columns, table, plan)
    if condition is None:
        return LoadedRows(columns, None, 0, reasons)
    if plan.layout == "long":
        fields = [
            p
            for p in (*of_baskets, *filtered_by)
            if p in columns and p not in (*plan.basket, *of_lines)
        ]
        reasons += _fill_fields(columns, fields, filtered_by, plan)
    passes = condition.passes(columns, plan)
    if not in_two_passes:
        return LoadedRows(columns, passes, 0, reasons)
    rows = np.flatnonzero(passes).astype(np.int32)
    columns = {position: columns.pop(position).at(rows) for position in [*columns]}
    columns |= table.load(late, passes, encode)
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
