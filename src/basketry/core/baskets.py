"""Baskets: the input to everything else."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from basketry.core.basket_columns import BasketColumns
from basketry.core.cells.column import factorize
from basketry.core.cells.formats import CellFormats
from basketry.core.conditions.filtering import rows_passing
from basketry.core.line_values import LineValues
from basketry.core.list_columns import beside, values_at
from basketry.core.matching import look_up, matching_codes
from basketry.core.origin import Origin
from basketry.core.recoding import Merge, Recoding
from basketry.core.sets import Sets, checked_positions
from basketry.core.summary import Summary
from basketry.core.vocabulary import Vocabulary, as_list, spelling
from basketry.errors import BasketryError, require_choice
from basketry.kernels.itemsets.counting import count_sets
from basketry.kernels.support.arrays import Bools, Int32s, Int64s, Rows
from basketry.kernels.support.gathering import tally
from basketry.kernels.support.sorting import sort_rows
from basketry.output import writers
from basketry.output.display import View, counted, first_items
from basketry.runtime.forking import require_working_polars

MAX_BASKETS = 2**31 - 1  # kernels count in 32 bits; the same limit holds for items and lines
_SHOWN = 10
_ITEMS_SHOWN = 5
_AMOUNT_DECIMALS = 8  # which hides the rounding errors of a sum


def check_limit(count: int, noun: str) -> None:
    """Refuse more baskets, items or lines than the kernels can count."""
    if count > MAX_BASKETS:
        raise BasketryError(
            f"The input has {count:,} {noun}, and the limit is {MAX_BASKETS:,}. Read a part of it."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Baskets:
    """Sets of items, with what is known of each item, basket and line. See `basketry.read`."""

    sets: Sets
    vocabulary: Vocabulary
    #: Per entry of `sets.codes`, where the source has them: the net "quantity", its "amount" and
    #: "cost", the mean "rating", and the first "time". NaN and NaT stand for what is unknown.
    lines: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    context: BasketColumns = field(default_factory=BasketColumns)
    #: The lines whose quantities add up to no purchase, such as those of credit notes.
    returns: "Baskets | None" = None
    #: How they were read.
    origin: Origin | None = None
    #: The items before any filter. To ask for one that a filter left out is no mistake.
    unfiltered: Vocabulary | None = None
    #: The lines that were rated below `liked`.
    seen: "Baskets | None" = None

    @staticmethod
    def from_lines(
        rows: Rows,
        recoding: Recoding,
        lines: Mapping[str, NDArray[Any]],
        **fields: Any,
    ) -> "Baskets":
        """Baskets from rows that may repeat an item. `lines` has values for each of their codes."""
        merge = Merge(rows, recoding, tracked=bool(lines))
        merged = LineValues.derived(lines, lambda name, each: merge.combine(each, name == "rating"))
        return Baskets(merge.sets, recoding.vocabulary, merged, **fields)

    def __len__(self) -> int:
        return len(self.sets)

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.sets.to_lists(self.vocabulary.label_array))

    def __repr__(self) -> str:
        return f"<Baskets: {len(self):,} baskets, {len(self.vocabulary):,} items>"

    def _repr_html_(self) -> str:
        return self.view().to_html()

    @property
    def items(self) -> list[Any]:
        """The item labels, in order."""
        return list(self.vocabulary.labels)

    @property
    def source(self) -> dict[str, Any]:
        """Where these baskets came from and how they were read, as results record it."""
        return self.origin.settings if self.origin else {}

    @cached_property
    def item_counts(self) -> Int64s:
        """The number of baskets that hold each item, by code."""
        return tally(self.sets.codes, len(self.vocabulary))

    @cached_property
    def customers(self) -> Int32s | None:
        """Per basket: a number for its customer, or -1 where that is unknown."""
        return None if self.context.customer is None else factorize(self.context.customer)[0]

    def count(self, sets: Rows, threads: int | None = None) -> Int64s:
        """How many baskets hold each of `sets`, whose codes are of this vocabulary."""
        return count_sets(self.sets.rows, len(self.vocabulary), sets, threads)

    def without_context(self) -> "Baskets":
        """Only the sets of items, for work that needs no more and must not hold the source."""
        return Baskets(self.sets, self.vocabulary)

    def take(self, indices: ArrayLike) -> "Baskets":
        """The baskets at `indices`, with the same vocabulary, and the returns that concern them."""
        require_working_polars()
        indices = checked_positions(indices, len(self), "basket")
        offsets, entries = self.sets.entries_of(indices)
        lines = LineValues.derived(self.lines, lambda _, values: values[entries])
        context = self.context.take(indices)
        apart = self._apart(lambda each: each.take(each.context.related_to(context)))
        sets = Sets(offsets, self.sets.codes[entries])
        return Baskets(sets, self.vocabulary, lines, context, **apart)

    def _apart(self, change: "Callable[[Baskets], Baskets]") -> dict[str, Any]:
        """The lines that are in no basket, after a `change`."""
        tables = {"returns": self.returns, "seen": self.seen}
        return {name: change(each) for name, each in tables.items() if each is not None}

    def without_empty(self) -> "Baskets":
        """Only the baskets that have an item."""
        sizes = self.sets.sizes
        return self if sizes.all() else self.take(np.flatnonzero(sizes))

    def recoded(self, recoding: Recoding) -> "Baskets":
        """The same baskets with their items renamed, merged or left out."""
        if recoding.changes_nothing(self.vocabulary):
            return self
        apart = self._apart(lambda each: each.recoded(recoding).without_empty())
        fields = {"context": self.context, "origin": self.origin, **apart}
        return Baskets.from_lines(self.sets.rows, recoding, self.lines, **fields)

    def group_items(self, mapping: Mapping[Any, Any]) -> "Baskets":
        """Roll items up to the groups that `mapping` gives for their labels or ids.

        A basket holds each group once. An item with no group stays as it is.
        """
        if not hasattr(mapping, "items"):
            raise BasketryError(
                "Give group_items() a dict from item to group. For a file or a table, use "
                "basketry.read(baskets, group_items=...)."
            )
        groups, _ = look_up(self.vocabulary, dict(mapping.items()), "group_items", "group")
        pairs = zip(self.vocabulary.labels, groups, strict=True)
        vocabulary, codes = Recoding.of([own if group is None else group for own, group in pairs])
        if self.vocabulary.ids is not None and None in groups:  # such an item keeps its id
            ids, merged = list(vocabulary.texts), np.bincount(codes)[codes] > 1
            for code, item_id in enumerate(self.vocabulary.ids):
                if groups[code] is None and not merged[code]:
                    ids[codes[code]] = spelling(item_id)
            vocabulary = replace(
                vocabulary,
                ids=pl.Series(ids),
                shared_names=self.vocabulary.shared_names - {*groups},
            )
        return self.recoded(Recoding(vocabulary, codes))

    def filter(
        self,
        *conditions: str | pl.Expr | Sequence[bool] | Bools,
        containing: Any = None,
        lacking: Any = None,
        per: str = "basket",
    ) -> "Baskets":
        """The baskets that meet every condition, with all of `containing` and none of `lacking`.

        A condition is SQL text, a Polars expression or a boolean for each basket. It may name the
        columns of `to_polars`, and `size`. With `per="customer"`, all a customer's baskets stay
        if one of them meets the conditions, and together they have and lack those items.

        >>> from basketry import read
        >>> list(read([["tea", "jam"], ["tea"], ["jam"]]).filter(containing="tea", lacking="jam"))
        [['tea']]
        """
        require_working_polars()
        require_choice("per", per, ("basket", "customer"))
        sides = {"containing": containing, "lacking": lacking}
        named = {option: as_list(items) for option, items in sides.items() if items is not None}
        every_item = self.unfiltered or self.vocabulary
        asked_for = [every_item.marks(named.get(each, []), each) for each in sides]
        wanted, unwanted = (
            marks[matching_codes(self.vocabulary, every_item)] for marks in asked_for
        )
        column = partial(
            self.context.column,
            computed={"size": lambda: pl.Series(self.sets.sizes), **self._own_columns},
        )
        formats = self.context.source.formats if self.context.source else CellFormats()
        keep = np.full(len(self), wanted.sum() == asked_for[0].sum())
        for condition in conditions:
            keep &= rows_passing(condition, len(self), column, formats)
        if per == "customer":
            keep = self._customers_passing(keep, wanted, unwanted)
        elif named:
            keep &= self.sets.count_marked(wanted) == wanted.sum()
            keep &= self.sets.count_marked(unwanted) == 0

        kept = self.take(np.flatnonzero(keep))
        kept = kept.recoded(Recoding.unchanged(self.vocabulary).keeping(kept.item_counts > 0))
        texts = [each if isinstance(each, str) else "(computed)" for each in conditions]
        asked = {"filter": texts, **named, "per": per == "customer" and per}
        lost = len(self.sets.codes) - len(kept.sets.codes), len(self) - len(kept)
        return replace(
            kept,
            unfiltered=every_item,
            origin=self.origin
            and self.origin.filtered(asked, *lost, "in baskets that a filter left out"),
        )

    def _customers_passing(self, passing: Bools, wanted: Bools, unwanted: Bools) -> Bools:
        """Per basket: whether its customer has a passing one, all `wanted` and no `unwanted`."""
        customers = self._known_customers("`per='customer'`") + 1  # the unknown one is 0
        entries = np.flatnonzero((wanted | unwanted)[self.sets.codes])
        buyers = customers[np.searchsorted(self.sets.offsets, entries, "right") - 1]
        buyers, items = np.divmod(
            np.unique(buyers.astype(np.int64) << 32 | self.sets.codes[entries]), 2**32
        )
        total = partial(np.bincount, minlength=len(self) + 1)
        passes = (total(customers, passing) > 0) & (total(buyers, unwanted[items]) == 0)
        passes &= total(buyers, wanted[items]) == wanted.sum()
        kept: Bools = passes[customers] & (customers > 0)
        return kept

    def _known_customers(self, purpose: str) -> Int32s:
        """`customers`, for a `purpose` that leaves out the baskets with none."""
        if self.customers is None:
            raise BasketryError(f"{purpose} needs customers. Name their column with `customer=`.")
        if unknown := int((self.customers < 0).sum()):
            logging.getLogger("basketry").warning(
                f"Left out {counted(unknown, 'basket')} with no customer."
            )
        return self.customers

    @property
    def _own_columns(self) -> dict[str, Callable[[], pl.Series]]:
        """The columns of the basket table that are not the source's."""
        numbers = {} if self.context.keys is not None else {"basket": self._numbers}
        amounts = {"amount": self._amounts} if "amount" in self.lines else {}
        return {**numbers, **amounts, "items": self._item_lists}

    def _numbers(self) -> pl.Series:
        """Where each basket was among those that were read, from 0."""
        positions = self.context.positions
        return pl.Series("basket", np.arange(len(self)) if positions is None else positions)

    def _amounts(self) -> pl.Series:
        """The sum of each basket's known amounts, or null where it has none."""
        amounts, total = (
            self.lines["amount"],
            partial(np.bincount, self.sets.owners, minlength=len(self)),
        )
        sums = np.where(total(np.isfinite(amounts)) > 0, total(np.nan_to_num(amounts)), np.nan)
        return pl.Series("amount", sums, nan_to_null=True).round(_AMOUNT_DECIMALS)

    def _identity(self) -> list[pl.Series]:
        return [*([self._numbers()] if self.context.keys is None else []), *self.context.identity]

    def _item_lists(self) -> pl.Series:
        rows = Rows(self.sets.offsets, self.sets.codes.copy())
        sort_rows(rows, np.arange(len(self.vocabulary), dtype=np.int32))
        return self.vocabulary.decode(Sets(*rows)).alias("items")

    def to_polars(self) -> pl.DataFrame:
        """A row for each basket: key, customer, time, other columns, `amount` and `items`."""
        require_working_polars()
        own = [make() for name, make in self._own_columns.items() if name != "basket"]
        return beside([*self._identity(), *self.context.others()], own)

    def customer_table(self) -> pl.DataFrame:
        """A row for each customer: their `baskets`, `first` and `last` time, and `amount`."""
        require_working_polars()
        known = self._known_customers("A table of customers") >= 0
        columns = {"customer": self.context.customer, "time": self.context.time}
        figures = {"baskets": pl.len().cast(pl.Int64)}
        if self.context.time is not None:
            figures |= {"first": pl.min("time"), "last": pl.max("time")}
        if "amount" in self.lines:
            columns["amount"], total = self._amounts(), pl.sum("amount").round(_AMOUNT_DECIMALS)
            figures["amount"] = pl.when(pl.count("amount") > 0).then(total)
        table = pl.DataFrame({name: each for name, each in columns.items() if each is not None})
        who, *own = table.filter(known).group_by("customer", maintain_order=True).agg(**figures)
        return beside([who.alias(getattr(self.context.customer, "name", ""))], own)

    def line_table(self) -> pl.DataFrame:
        """A row for each item in a basket: the basket, the item, its quantity, amount and time."""
        require_working_polars()
        which = [each for each in self._identity() if each is not self.context.time]
        owners, vocabulary = self.sets.owners, self.vocabulary
        items = {"item": vocabulary.names, "item_id": vocabulary.ids}
        own = [
            each[self.sets.codes].alias(name) for name, each in items.items() if each is not None
        ]
        own += [pl.Series(name, values, nan_to_null=True) for name, values in self.lines.items()]
        return beside([values_at(each, owners) for each in which], own)

    def item_table(self) -> pl.DataFrame:
        """A row for each item, commonest first: its name, id, count and `labels` columns."""
        require_working_polars()
        vocabulary = self.vocabulary
        own = {
            "item": vocabulary.names,
            "item_id": vocabulary.ids,
            "count": pl.Series(self.item_counts),
        }
        columns = [each.alias(name) for name, each in own.items() if each is not None]
        details = [] if vocabulary.details is None else vocabulary.details.get_columns()
        return beside([], columns, details).sort("count", descending=True, maintain_order=True)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the table of `to_polars` to a .csv, .jsonl, .xlsx or .parquet file."""
        writers.extension_of(path, len(self))
        writers.write_table(self.to_polars(), path, self.source)

    def view(self, rows: int = _SHOWN, every_column: bool = False) -> View:
        """The first baskets, for a person to read."""
        title = f"{counted(len(self), 'basket')} of {counted(len(self.vocabulary), 'item')}"
        if self.customers is not None:
            title += f", from {counted(int(self.customers.max(initial=-1)) + 1, 'customer')}"
        first = self.take(np.arange(min(len(self), rows)))
        items = [first_items(each, _ITEMS_SHOWN) for each in first._item_lists().to_list()]
        others = first.context.others() if every_column else []
        table = beside(first._identity(), [pl.Series("items", items, pl.String)], others)
        note = str(self.origin or "").replace("`", "").replace("\n", ". ")
        return View(title, table, len(self) - len(first), note)

    def summary(self) -> Summary:
        """Sizes, the commonest items, the lines left out, and itemsets at a ladder of supports."""
        require_working_polars()
        return Summary(self)
