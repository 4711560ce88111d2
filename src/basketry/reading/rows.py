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
from basketry.reading.detect.roles import LINE, meaning
from basketry.reading.grouping import basket_numbers, first_codes, group_rows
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
    continued = (
        continued_rows([columns[p] for p in key], columns.get(plan.items[0])) if key else None
    )
    if continued is None:
        return []
    above = _latest(np.logical_or.reduce([columns[position].codes >= 0 for position in key]))
    if (customers := columns.get(plan.details.get("customer", -1))) is not None:
        continued &= (customers.codes < 0) | (customers.codes == customers.codes[above])
    for position in key:
        codes = columns[position].codes
        columns[position] = replace(
            columns[position], codes=np.where(continued, codes[above], codes)
        )
    reason = f"A line with no {columns[key[0]].name!r} belongs to the order above it."
    return [reason] if continued.any() else []


def _fill_fields(
    columns: dict[int, Column], fields: list[int], filtered_by: list[int], plan: Plan
) -> list[str]:
    """A condition on an order must not keep only its first line, nor one on items lose its date."""
    fields = [p for p in dict.fromkeys(fields) if columns[p].codes.min(initial=0) < 0]
    if not fields:
        return []
    reasons, numbers = [], basket_numbers([columns[position] for position in plan.basket])
    orders = group_rows(numbers, numbers >= 0)
    for position in fields:
        column = columns[position]
        filled = np.add.reduceat(
            (column.codes >= 0)[orders.codes], orders.offsets[:-1], dtype=np.int64
        )
        if is_order_field(filled, plan.fields_stand_once) and not meaning(column.name).startswith(
            LINE
        ):
            codes = column.codes.copy()
            codes[orders.codes] = np.repeat(first_codes(orders, codes)[0], np.diff(orders.offsets))
            columns[position] = replace(column, codes=codes)
            if position in filtered_by:
                reasons.append(f"{column.name!r} is on one line of an order, and holds for all.")
    return reasons


def _latest(marked: Bools) -> Int32s:
    """For each row, the last marked one up to it, or else the first."""
    return np.maximum.accumulate(np.arange(len(marked), dtype=np.int32) * marked)
