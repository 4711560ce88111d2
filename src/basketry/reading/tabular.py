"""From a table to lines: filter the rows, form the baskets, net the quantities."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.basket_columns import BasketColumns
from basketry.core.baskets import check_limit
from basketry.core.cells.column import Column, factorize
from basketry.core.cells.dates import are_order_numbers
from basketry.core.cells.numbers import require_numbers, unreadable
from basketry.core.origin import Origin
from basketry.core.recoding import Merge, Recoding, earliest, tell_apart
from basketry.errors import BasketryError, NoBasketsError
from basketry.kernels.support.arrays import Bools, Floats, Int32s, Rows, as_contiguous
from basketry.kernels.support.gathering import gather
from basketry.kernels.support.lines import first_marked
from basketry.reading import entries as find
from basketry.reading.detect.layouts import make_plan
from basketry.reading.entries import Entries
from basketry.reading.lines import Lines, by_basket, in_use
from basketry.reading.options import ReadOptions, log
from basketry.reading.source_columns import TableColumns
from basketry.reading.sources.grid import GridTable
from basketry.reading.table import Table, check_names
from basketry.reading.where import Condition
from basketry.runtime.threads import parallel_map

_ROUNDING = 1e-12  # of the quantities netted: 0.1 + 0.2 - 0.3 is no purchase


def lines_of_table(table: Table, options: ReadOptions) -> Lines:
    return _Reading(table, options).lines()


class _Parsed(NamedTuple):
    """For each row of the table, where it has these columns."""

    quantity: Floats | None
    price: Floats | None
    amount: Floats | None
    cost: Floats | None
    time: NDArray[np.datetime64] | None


class _Reading:
    """One pass over a table. `kept` marks the rows still in; `left_out` counts the rest."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table, self.options = table, options
        self.formats = table.formats(options)
        self.condition = condition = (
            Condition(options.where, table, options) if options.where else None
        )
        filtered_by = condition.positions if condition else []
        self.plan = plan = make_plan(table, options, filtered_by)
        if not plan.items:
            raise table.confusion("No column is left to give the items.", "Check `layout=`.")
        if plan.layout != "long" and {"quantity", "price"} & {*plan.details}:
            raise BasketryError("`quantity=` and `price=` need `layout='long'`: an item a row.")
        if not plan.basket:  # its other columns, which are read later, go by position
            table.fix_order()
        self._has_only_days = False
        self.found: dict[str, Any] = {}
        item_cells = self._load([*plan.basket, *plan.details.values(), *filtered_by])
        passes = condition.passes(self.columns) if condition else None
        self.entries = self._entries(item_cells, passes)
        check_limit(len(self.entries.filled), "lines")
        self.kept = np.ones(len(self.entries.filled), bool)
        self.left_out: dict[str, int] = {}
        if table.is_text:
            keyed = [self.columns[position].codes >= 0 for position in plan.basket]
            self._keep(np.logical_or.reduce([self.entries.filled, *keyed]), "blank")
        if passes is not None:
            self._keep(passes, "filtered out")

    def _load(self, wanted: list[int]) -> Iterator[pl.Series]:
        """Encode the `wanted` columns, and give the cells of the item columns still to be read."""
        table, plan = self.table, self.plan
        if isinstance(table, GridTable) and plan.layout == "baskets":
            last = plan.items == [len(table.names) - 1]
            table.ragged = not plan.listed or (last and table.runs_on)
        wanted = list(dict.fromkeys(wanted + plan.items if plan.layout == "long" else wanted))
        positions = list(dict.fromkeys(wanted + plan.items))
        cells = (
            c.alias(str(table.names[p]))
            for p, c in zip(positions, table.load(positions), strict=True)
        )
        loaded = {position: next(cells) for position in wanted}
        self.columns = dict(zip(wanted, parallel_map(Column.of, [*loaded.values()]), strict=True))
        return (loaded[position] if position in loaded else next(cells) for position in plan.items)

    def _entries(self, cells: Iterator[pl.Series], rows: Bools | None) -> Entries:
        table, plan, options = self.table, self.plan, self.options
        if plan.layout == "long":
            return find.of_column(self.columns[plan.items[0]])
        if isinstance(table, GridTable) and table.ragged:
            return find.of_cells(table.cells(), sorted({*range(len(table.names))} - {*plan.items}))
        if plan.listed and table.holds_lists(plan.items[0]):
            return find.of_lists(next(cells))
        if plan.listed:
            entries, separator = find.of_written_lists(
                Column.of(next(cells)), options.item_separator
            )
            self.found = {"item_separator": separator} if separator else {}
            return entries
        if plan.layout == "baskets":
            return find.of_several(find.of_column(Column.of(each)) for each in cells)
        names = [table.names[position] for position in plan.items]
        check_names(names)
        if plan.layout == "table":
            return find.of_several(
                find.of_attribute(Column.of(each), self.formats, options.bins, rows)
                for each in cells
            )
        pairs = zip(names, cells, strict=True)
        return find.of_several(
            find.of_flags(name, each, self.formats, rows) for name, each in pairs
        )

    def _keep(self, keep: Bools, reason: str) -> None:
        if not keep.all() and (lost := int(np.count_nonzero(self.kept & ~keep))):
            self.left_out[reason] = lost
            self.kept &= keep

    def lines(self) -> Lines:
        if self.plan.layout == "long":
            self._keep(self.entries.filled, "with no item")
        basket_of_row = self._basket_numbers()
        quantity = self._quantities()
        recoding = Recoding.of(self.entries.labels)
        returned = None if quantity is None else self._net(basket_of_row, recoding, quantity)
        parsed = _Parsed(
            quantity,
            self._optional("price", self._numbers),
            self._optional("amount", self._numbers),
            self._optional("cost", self._numbers),
            self._optional("time", self._times),
        )
        # Baskets are formed only now, so that one with no line left, as a credit note, is none.
        lines = self._lines_among(self.kept, basket_of_row, parsed, recoding)
        lines.recoding, lines.origin = in_use(recoding, lines.rows.codes), self._origin()
        if returned is not None:
            lines.returns = self._lines_among(returned, basket_of_row, parsed, lines.recoding)
        return lines

    def _lines_among(
        self, among: Bools, basket_of_row: Int32s, parsed: _Parsed, recoding: Recoding
    ) -> Lines:
        """The baskets that the rows marked in `among` make, with what is known of them."""
        first_rows = _first_rows(basket_of_row, among)
        present = first_rows < len(among)
        (offsets, codes), rows = self._gather(among, basket_of_row)
        offsets, first_rows = np.append(offsets[:-1][present], len(codes)), first_rows[present]
        values: dict[str, NDArray[Any]] = {}
        if parsed.quantity is not None:
            values["quantity"] = parsed.quantity[rows]
        if parsed.price is not None:
            values["amount"] = parsed.price[rows] * values.get("quantity", 1)
        if parsed.amount is not None:
            values["amount"] = parsed.amount[rows]
        if parsed.cost is not None:
            values["cost"] = parsed.cost[rows] * values.get("quantity", 1)
        keys, customer, time = self._keys(first_rows), None, None
        if "customer" in self.plan.details:
            customer = self._customers(among, basket_of_row, present)
        if parsed.time is not None:
            values["time"] = parsed.time[rows]
            if among is self.kept and "quantity" in values:  # a return puts nothing in a basket
                values["time"][values["quantity"] <= 0] = np.datetime64("NaT", "us")
            starts = earliest(parsed.time[among], basket_of_row[among], len(present))[present]
            time = pl.Series(self.columns[self.plan.details["time"]].name, starts)
            if self._has_only_days:
                time = time.cast(pl.Date)
            if are_order_numbers(self.columns[self.plan.details["time"]]):
                time = time.dt.epoch("s")
        baskets = first_rows if keys is None else keys
        source = (
            TableColumns(self.table, self.plan, self.condition, self.formats, baskets)
            if among is self.kept
            else None
        )
        return Lines(
            Rows(offsets, codes),
            recoding,
            None,
            values,
            BasketColumns(keys, customer, time, source),
        )

    def _origin(self) -> Origin:
        options = self.plan.options(self.table.names) | self.found | self.table.options
        origin = Origin(self.table.source, options, len(self.kept), self.left_out)
        if not origin.kept and (self.table.is_text or origin.lines):
            raise NoBasketsError(f"No basket is left. {origin}")
        return origin

    def _basket_numbers(self) -> Int32s:
        """For each row, a number that it shares with the other rows of its basket."""
        if not self.plan.basket:
            return np.arange(len(self.kept), dtype=np.int32)
        first, *others = (self.columns[position].codes for position in self.plan.basket)
        self._keep(functools.reduce(np.minimum, others, first) >= 0, "with no basket")
        for codes in others:
            first, _ = factorize(pl.Series((first.astype(np.int64) << 32) + codes))
        return first

    def _gather(self, among: Bools, basket_of_row: Int32s) -> tuple[Rows, NDArray[Any]]:
        """The entries of the rows marked in `among` by basket, and the row that each is from."""
        rows, codes = self.entries.rows, self.entries.codes
        if not among.all():
            keep = among[rows]
            rows, codes = rows[keep], codes[keep]
        one_each = self.plan.layout == "long" and len(rows) == len(basket_of_row)
        owners = basket_of_row if one_each else gather(basket_of_row, as_contiguous(rows, np.int32))
        offsets, order = by_basket(owners, _count(basket_of_row))
        return Rows(offsets, as_contiguous(codes[order], np.int32)), rows[order]

    def _numbers(self, role: str) -> Floats:
        column = self.columns[self.plan.details[role]]
        numbers = self.formats.numbers(column)
        require_numbers(
            column, numbers, self.kept, f"Correct it, or give `{role}=''` to do without."
        )
        return numbers.cast(pl.Float64).to_numpy()[column.codes]

    def _quantities(self) -> Floats | None:
        if "quantity" not in self.plan.details:
            return None
        quantity = self._numbers("quantity")
        known = np.isfinite(quantity)
        if not known.any() and self.options.quantity is None:
            del self.plan.details["quantity"]
            return None
        self._keep(known, "with no quantity")
        return quantity

    def _net(self, basket_of_row: Int32s, recoding: Recoding, quantity: Floats) -> Bools | None:
        """Leave out each basket's lines of an item unless their quantities add up to a purchase.

        Gives the rows that this left out, if any.
        """
        with_returns = basket_of_row[self.kept & (quantity <= 0)]
        if len(with_returns) == 0:
            return None
        in_doubt = self.kept & np.isin(basket_of_row, with_returns, kind="table")
        lines, rows = self._gather(in_doubt, basket_of_row)
        merge, amounts = Merge(lines, recoding, tracked=True), quantity[rows]
        bought = merge.combine(amounts - _ROUNDING * np.abs(amounts)) > 0
        purchases = ~in_doubt
        purchases[rows[np.append(bought, False)[merge.entries]]] = True
        self._keep(purchases, "returned, or with a net quantity of 0")
        return ~purchases if not purchases.all() else None

    def _optional(self, role: str, parse: Callable[[str], NDArray[Any]]) -> NDArray[Any] | None:
        """A column that nobody asked for must not stop the reading."""
        try:
            return parse(role) if role in self.plan.details else None
        except BasketryError as error:
            if getattr(self.options, role) is not None:
                raise
            del self.plan.details[role]
            log.info(f"Read no {role}s. {error}")
            return None

    def _times(self, role: str) -> NDArray[Any]:
        column = self.columns[self.plan.details[role]]
        moments = self.formats.dates(column)
        fix = "is not a date. Write it as 2024-01-31, or give `time=''` to do without."
        column.refuse(unreadable(column, moments), self.kept, fix)
        self._has_only_days = moments.equals(moments.dt.truncate("1d"))
        return moments.to_numpy()[column.codes]

    def _customers(self, among: Bools, basket_of_row: Int32s, present: Bools) -> pl.Series:
        """The first customer that a line of each basket names."""
        column = self.columns[self.plan.details["customer"]]
        named = among & column.known_texts.is_not_null().to_numpy()[column.codes]
        first = column.at(_first_rows(basket_of_row, named))
        if among is self.kept and self.options.basket is None and self.plan.basket:
            others = named & (first.codes[basket_of_row] != column.codes)
            if 2 * np.count_nonzero(others) > np.count_nonzero(named):
                key = self.table.names[self.plan.basket[0]]
                raise BasketryError(
                    f"One {key!r} has the lines of several customers. If each customer numbers "
                    f"their own, give `basket={[column.name, key]!r}`; if not, give "
                    f"`basket={key!r}`."
                )
        return first.cells.filter(present)

    def _keys(self, first_rows: Int32s) -> pl.DataFrame | None:
        columns = [self.columns[position] for position in self.plan.basket]
        names = tell_apart([column.name for column in columns], self.plan.basket)
        cells = (column.at(first_rows).cells for column in columns)
        return pl.DataFrame(dict(zip(names, cells, strict=True))) if columns else None


def _count(basket_of_row: Int32s) -> int:
    return int(basket_of_row.max(initial=-1)) + 1


def _first_rows(basket_of_row: Int32s, among: Bools) -> Int32s:
    """For each basket, the first of its rows that `among` marks, or else one past the last."""
    first = np.full(_count(basket_of_row), len(among), np.int32)
    first_marked(basket_of_row, among, first)
    return first
