"""Choose how to find the items of each row, as the plan says."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from basketry.core.cells.column import Column
from basketry.core.cells.formats import CellFormats
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools
from basketry.reading.detect.identity import need_prefixes
from basketry.reading.detect.plan import Plan
from basketry.reading.entries.attributes import of_attribute
from basketry.reading.entries.flags import of_flag_cells, of_flags
from basketry.reading.entries.lists import MIXED_LISTS, of_lists, of_written_lists
from basketry.reading.entries.rows import Entries, below, beside, of_column, without_empty
from basketry.reading.options import ReadOptions
from basketry.reading.sources.grid import GridTable
from basketry.reading.sources.text import TextTable
from basketry.reading.sources.workbook import SheetTable
from basketry.reading.table import Table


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
    if plan.layout in ("long", "table"):
        items = [columns[position] for position in plan.items]
        if plan.layout == "long":
            return _of_item_columns(items, plan), {}
        if table.has_attributes:  # whose formats write ? for "not known"
            items = [each.with_values(each.texts.replace("?", None)) for each in items]
        return beside(of_attribute(each, formats, options.bins, rows) for each in items), {}
    if (
        plan.listed
        and not _has_real_lists(table, plan.items[0])
        and not table.parts[0][0].is_ragged
    ):
        (column,) = table.load(plan.items).values()
        entries, separator = of_written_lists(column, options.item_separator)
        return entries, {"item_separator": separator} if separator else {}
    pieces: list[Entries] = []
    first = 0
    for part, own in table.parts:
        names = {own[position]: table.names[position] for position in plan.items if position in own}
        for entries in _of_part(part, plan, names, formats, None if rows is None else rows[first:]):
            pieces.append(entries)
            first += len(entries.filled)
    return below(pieces), {}


def _has_real_lists(table: Table, position: int) -> bool:
    """Whether the column holds lists, and not text that spells them."""
    having = [(part, own[position]) for part, own in table.parts if position in own]
    if len(having) == 1:
        return table.holds_lists(position)
    kinds = {part.holds_lists(place) for part, place in having if part.examples(place)}
    if len(kinds) > 1:
        raise BasketryError(MIXED_LISTS.format(table.names[position]))
    return True in kinds


def _of_part(
    table: Table,
    plan: Plan,
    names: dict[int, Any],
    formats: CellFormats,
    rows: Bools | None,
) -> Iterator[Entries]:
    positions = [*names]
    if not positions:
        raise BasketryError(f"{table.source} has no column of items. Give only files of one kind.")
    if isinstance(table, TextTable):
        yield (
            of_flag_cells(table, names, formats, rows)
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
                of_flags(names[p], cells, formats, some, table, first)
                for p, cells in zip(positions, batch, strict=True)
            )
            entries = beside(flags)
        elif plan.listed and not table.is_ragged:
            entries = of_lists(next(iter(batch)))
        else:
            entries = beside(of_column(Column.of(cells)) for cells in batch)
        first += len(entries.filled)
        yield entries


def _of_item_columns(columns: list[Column], plan: Plan) -> Entries:
    if len(columns) == 1:
        return of_column(columns[0])
    if not need_prefixes(columns):
        return beside(map(of_column, columns))
    plan.reasons.append("The item columns share values, so each item is named column=value.")
    return beside(of_attribute(column, CellFormats(), 0, None) for column in columns)


def _of_cells(table: TextTable, positions: Sequence[int]) -> Entries:
    """Each filled cell is an item."""
    offsets, column, _ = table.cells(positions)
    held = without_empty(offsets, column.codes)
    return Entries(held.offsets, held.codes, column.values, held.offsets[1:] > held.offsets[:-1])
