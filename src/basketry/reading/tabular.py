"""From a table to lines: filter the rows, form the baskets, net the quantities."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.core.basket_columns import BasketColumns
from basketry.core.cells.column import Column
from basketry.core.line_values import LineValues
from basketry.core.origin import Origin
from basketry.core.recoding import Merge, Recoding
from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from basketry.errors import BasketryError, NoBasketsError
from basketry.kernels.support.arrays import Bools, Int32s, Rows
from basketry.reading import identities
from basketry.reading.catalogue import Catalogue
from basketry.reading.detect.customers import known_customers, require_one_day, require_own_numbers
from basketry.reading.detect.details import OF_BASKETS
from basketry.reading.detect.overlaps import repeated_lines
from basketry.reading.detect.planning import make_plan
from basketry.reading.entries.layouts import allow_ragged_rows, find_entries
from basketry.reading.figures import Figures
from basketry.reading.grouping import basket_numbers, first_codes, group_rows, keys_of
from basketry.reading.lines import Lines, in_use
from basketry.reading.options import ReadOptions
from basketry.reading.rows import load_rows
from basketry.reading.source_columns import TableColumns
from basketry.reading.sources.folders import FilesTable
from basketry.reading.table import Table
from basketry.reading.where import Condition

_ROUNDING = 1e-12  # of the quantities netted: 0.1 + 0.2 - 0.3 is no purchase


def lines_of_table(table: Table, options: ReadOptions, catalogue: Catalogue | None = None) -> Lines:
    return _Reading(table, options, catalogue).lines()


class _Reading:
    """One pass over a table. `kept` marks the rows still in; `left_out` counts the rest."""

    def __init__(self, table: Table, options: ReadOptions, catalogue: Catalogue | None) -> None:
        self.table, self.options, self.formats = table, options, table.formats(options)
        self.condition = (
            Condition(options.where, table, options, catalogue) if options.where else None
        )
        self.plan = plan = make_plan(
            table, options, self.condition.positions if self.condition else []
        )
        if plan.layout != "long" and (
            misplaced := [r for r in plan.details if r not in OF_BASKETS]
        ):
            raise BasketryError(f"`{misplaced[0]}=` needs `layout='long'`: an item a row.")
        if options.liked is not None and "rating" not in plan.details:
            raise BasketryError("`liked=` needs ratings. Name their column with `rating=`.")
        if isinstance(table, FilesTable):
            table.require_in_each_file(plan)
        if plan.layout != "long":  # it takes several loads, whose rows go by position
            table.fix_order()
            allow_ragged_rows(table, plan)
        self.columns, passes, self.skipped, reasons = self._load()
        plan.reasons += reasons
        if plan.label is not None:
            item, names = plan.items[0], self.columns[plan.label]
            self.columns[item] = identities.with_codes_from_names(self.columns[item], names)
        self.entries, self.found = find_entries(table, plan, self.columns, options, passes)
        self.customers: Column | None = None
        self.kept = np.ones(len(self.entries.filled), bool)
        self.left_out = {"filtered out": self.skipped} if self.skipped else {}
        if table.is_text and not self.entries.filled.all():
            keyed = [self.columns[p].codes >= 0 for p in plan.basket if p not in table.labelling]
            self._keep(np.logical_or.reduce([self.entries.filled, *keyed]), "blank")
        if passes is not None:
            self._keep(passes, "filtered out")

    def _load(self) -> Any:
        table, plan = self.table, self.plan
        of_baskets = [plan.details[role] for role in OF_BASKETS if role in plan.details]
        of_baskets += [] if plan.clock is None else [plan.clock]
        of_lines = [position for role, position in plan.details.items() if role not in OF_BASKETS]
        of_lines += [position for position in (plan.label, plan.category) if position is not None]
        of_lines += plan.items if plan.layout in ("long", "table") else []
        of_lines += [table.file_column] if isinstance(table, FilesTable) and plan.basket else []
        return load_rows(table, plan, self.condition, of_lines, of_baskets)

    def _keep(self, keep: Bools, reason: str) -> Bools | None:
        """Leave out the other rows, and give those of them that were still in, if any."""
        if keep.all() or not (lost := self.kept & ~keep).any():
            return None
        self.left_out[reason] = self.left_out.get(reason, 0) + int(np.count_nonzero(lost))
        self.kept &= keep
        return lost

    def lines(self) -> Lines:
        plan, options = self.plan, self.options
        if plan.layout == "long":
            self._keep(self.entries.filled, "with no item")
        numbers = self._basket_numbers()
        self.figures = figures = Figures(self.columns, plan, options, self.formats, self.kept)
        # Each column is let go as soon as it can be, since together they may fill the memory.
        self._keep_columns(plan.label, plan.category)
        self.entries = self.entries._replace(filled=self.kept)
        bought = figures.test("quantity", lambda quantity: quantity > 0)
        if bought is not None:
            self._keep(figures.is_known("quantity"), "with no quantity")
        elif options.quantity is None:  # then only a negative total shows a refund
            bought = figures.test("amount", lambda amount: ~(amount < 0))
        recoding = self._items(bought)
        apart = {"returns": None if bought is None else self._net(numbers, bought)}
        if options.liked is not None:
            liked = figures.test("rating", lambda rating: ~(rating < options.liked))
            assert liked is not None
            apart["seen"] = self._keep(liked, f"rated below {options.liked:g}")
        del bought
        # Baskets are formed only now, so that one with no line left, as a credit note, is none.
        groups = {
            name: self._groups(numbers, rows) for name, rows in apart.items() if rows is not None
        }
        main = self._groups(numbers, self.kept)
        del numbers, apart
        if options.basket is None and plan.layout == "long" and "time" in plan.details:
            require_one_day(self.table, plan, figures.share_on_other_days(main))
        if (position := plan.details.get("customer")) is not None:
            self.customers = known_customers(self.columns[position], main)
        others = {name: self._lines_of(each, recoding, False) for name, each in groups.items()}
        lines = self._lines_of(main, recoding, True)
        lines.recoding, lines.origin = in_use(recoding, lines.rows.codes), self._origin()
        lines.apart = {
            name: replace(each, recoding=lines.recoding) for name, each in others.items()
        }
        return lines

    def _keep_columns(self, *others: int | None) -> None:
        plan = self.plan
        needed = {*plan.basket, plan.items[0], plan.details.get("customer"), *others}
        self.columns = {p: column for p, column in self.columns.items() if p in needed}

    def _basket_numbers(self) -> Int32s | None:
        if not self.plan.basket:
            return None
        numbers = basket_numbers([self.columns[position] for position in self.plan.basket])
        if numbers.min(initial=0) < 0:
            self._keep(numbers >= 0, "with no basket")
        if isinstance(self.table, FilesTable) and self.table.file_column not in self.plan.basket:
            files = self.columns[self.table.file_column]
            copies = repeated_lines(
                numbers, self.kept, files, self.columns, self.plan, self.options
            )
            if copies is not None:
                self._keep(~copies, "repeated from another file")
        return numbers

    def _items(self, bought: Bools | None) -> Recoding:
        plan, columns = self.plan, self.columns
        if plan.label is None:
            recoding = Recoding.of(self.entries.labels)
        else:  # a line that writes stock off may have a note in place of the name
            recoding = identities.named_items(
                columns[plan.items[0]],
                columns[plan.label],
                self.kept if bought is None else self.kept & bought,
            )
        if plan.category is not None:
            recoding = identities.with_category(
                recoding, columns[plan.items[0]], columns[plan.category]
            )
        self._keep_columns()
        return recoding

    def _net(self, numbers: Int32s | None, bought: Bools) -> Bools | None:
        """Leave out each basket's lines of an item unless their quantities add up to a purchase."""
        assert numbers is not None
        if len(with_returns := numbers[self.kept & ~bought]) == 0:
            return None
        has_return = np.zeros(int(numbers.max()) + 1, bool)
        has_return[with_returns] = True
        in_doubt = self.kept & has_return[numbers]
        offsets, rows = group_rows(numbers, in_doubt)
        items = self.columns[self.plan.items[0]]
        codes = np.arange(len(items.values), dtype=np.int32)
        lines = Rows(offsets, items.codes[rows].astype(np.int32))
        merge = Merge(lines, Recoding(Vocabulary.numbered(len(codes)), codes), tracked=True)
        if "quantity" in self.plan.details:
            quantities = self.figures.of_rows("quantity", rows)
        else:  # a line that was free, or has no total, is a purchase too
            quantities = np.nan_to_num(self.figures.of_rows("amount", rows))
            quantities[quantities == 0] = np.finfo(float).tiny
        is_purchase = merge.combine(quantities - _ROUNDING * np.abs(quantities)) > 0
        purchases = ~in_doubt
        purchases[rows[is_purchase[merge.entries] if len(merge.entries) else is_purchase]] = True
        return self._keep(purchases, "returned, or with a net quantity of 0")

    def _groups(self, numbers: Int32s | None, among: Bools) -> Rows:
        if numbers is not None:
            return group_rows(numbers, among)
        rows = np.arange(len(among), dtype=np.int32)
        return Sets.singletons(rows if among.all() else rows[among]).rows

    def _context(self, groups: Rows, is_main: bool) -> BasketColumns:
        plan, keys, customers, source = self.plan, None, None, None
        if plan.basket:
            keys = keys_of([self.columns[position] for position in plan.basket], groups)
        if is_main:
            self.columns.clear()
        if self.customers is not None:
            firsts, others = first_codes(groups, self.customers.codes)
            if is_main and others and self.options.basket is None and keys is not None:
                require_own_numbers(self.customers, keys.columns[0], groups, others)
            customers = replace(self.customers, codes=firsts).cells
        if is_main:
            self.customers = None
            baskets = groups.codes if keys is None else keys
            source = TableColumns(self.table, plan, self.condition, self.formats, baskets)
        return BasketColumns(keys, customers, self.figures.first_times(groups), source)

    def _lines_of(self, groups: Rows, recoding: Recoding, is_main: bool) -> Lines:
        """The baskets that these groups of rows make, with what is known of them."""
        context = self._context(groups, is_main)
        lines, sizes = self.entries.of_groups(groups)
        # Rows that are in order are held as a mask, in a quarter of the memory.
        in_order = is_main and (groups.codes[1:] > groups.codes[:-1]).all()
        makers = self.figures.line_values(self.kept if in_order else groups.codes, is_main)
        if sizes is not None:
            makers = {
                name: partial(_for_each_item, name, make, sizes) for name, make in makers.items()
            }
        return Lines(lines, recoding, None, LineValues(makers), context)

    def _origin(self) -> Origin:
        options = self.plan.options(self.table.names) | self.found | self.table.options
        lines = len(self.kept) + self.skipped
        origin = Origin(self.table.source, options, lines, self.left_out, tuple(self.plan.reasons))
        if not origin.kept and (self.table.is_text or origin.lines):
            raise NoBasketsError(f"No basket is left. {origin}")
        return origin


def _for_each_item(
    name: str, make: Callable[[], NDArray[Any]], sizes: NDArray[Any]
) -> NDArray[Any]:
    """The value of a row for each of its items. Money goes only to the first, to count once."""
    values = np.repeat(make(), sizes)
    if name in ("amount", "cost"):
        is_first = np.zeros(len(values) + 1, bool)
        is_first[np.cumsum(sizes) - sizes] = True
        values[~is_first[:-1]] = np.nan
    return values
