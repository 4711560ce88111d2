"""What every result shares: one order, and filtering, sorting, showing and converting.

Whatever is positional follows the printed order. Rows are kept as they were found, and only as
many are put in that order as a caller asks for.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Self, overload

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from basketry.core import stored
from basketry.core.column_specs import SPECS, spec_of
from basketry.core.conditions.filtering import by_position, rows_passing
from basketry.core.names import column_named
from basketry.core.record import Record
from basketry.core.result_rows import RecordedItemsets, ResultRows
from basketry.core.sets import Sets, checked_positions
from basketry.core.thresholds import whole_number
from basketry.core.vocabulary import Vocabulary, as_list
from basketry.errors import BasketryError, missing_extra, require_choice
from basketry.kernels.support.arrays import Bools, Int64s, Rows
from basketry.kernels.support.ordering import as_sortable, sorted_order
from basketry.output import display, writers
from basketry.runtime.forking import require_working_polars
from basketry.runtime.threads import spans

_ROWS_PER_BATCH = 50_000
_ROWS_IN_A_VIEW = 10
_FEWEST_TO_SORT = 100
_SORTED_GROWTH = 16  # so that a walk down the rows sorts them only a few times


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(ABC):
    """A table in which each row has one or two sets of items, and counts."""

    #: The rows as they are kept. `sets`, `counts` and `extras` have them in the printed order.
    rows: ResultRows | RecordedItemsets
    vocabulary: Vocabulary
    #: The number of baskets, or of whatever `unit` names, that the counts are out of.
    basket_count: int
    #: The options that made this result.
    options: Mapping[str, Any] = field(default_factory=dict)
    #: The source of the baskets, and the options that it was read with.
    source: Mapping[str, Any] = field(default_factory=dict)
    #: Whether `rows` stand in an order of their own, as after `sort`. If not, the best come first.
    ordered: bool = False
    #: Whether that order is a ranking by the present counts, so that `best` may follow it.
    ranked: bool = False
    #: Something that whoever looks at the result should know, such as why it is empty.
    note: str = ""

    noun: ClassVar[str]
    unit: ClassVar[str] = "basket"
    set_type: ClassVar[type[Sets]] = Sets
    set_columns: ClassVar[tuple[str, ...]]
    count_columns: ClassVar[tuple[str, ...]]
    shown_measures: ClassVar[tuple[str, ...]]
    _best_first: ClassVar[tuple[str, ...]]

    @abstractmethod
    def _computed_columns(self) -> Sequence[str]:
        """The names that `_compute` knows."""

    @abstractmethod
    def _compute(self, name: str) -> NDArray[Any]:
        """A column that follows from the counts."""

    def _for_reading(self, table: pl.DataFrame) -> pl.DataFrame:
        """The table of `to_polars`, as a view or a workbook shows it."""
        return table

    @property
    def sets(self) -> Mapping[str, Sets]:
        return self._leading(len(self)).sets

    @property
    def counts(self) -> Mapping[str, Int64s]:
        return self._leading(len(self)).counts

    @property
    def extras(self) -> Mapping[str, pl.Series]:
        return self._leading(len(self)).extras

    @property
    def _kept_rows(self) -> ResultRows:
        return self.rows if isinstance(self.rows, ResultRows) else self.rows.as_found

    def unsorted(self) -> Self:
        """The same result in the order in which its rows are kept, for work that needs no other."""
        return replace(self, rows=self._kept_rows, ordered=True)

    def _leading(self, wanted: int) -> ResultRows:
        """At least the first `wanted` rows, in the printed order."""
        if self.ordered or (isinstance(self.rows, ResultRows) and self.rows.best_first):
            return self._kept_rows
        known: ResultRows | None = vars(self).get("_sorted_so_far")
        if known is None or len(known) < min(wanted, len(self)):
            wanted = max(wanted, _FEWEST_TO_SORT, _SORTED_GROWTH * len(known or ()))
            wanted = wanted if 4 * wanted < len(self) else len(self)
            known = vars(self)["_sorted_so_far"] = self._best_rows(wanted)
        return known

    def _best_rows(self, wanted: int) -> ResultRows:
        if isinstance(self.rows, RecordedItemsets):
            return self.rows.leading(wanted)
        contenders = self.unsorted()
        if wanted < len(self):
            first_key = as_sortable(contenders._compute(self._best_first[0]), descending=True)
            worst = np.partition(first_key, wanted)[wanted]
            contenders = contenders.take(np.flatnonzero(first_key <= worst))
        return contenders._kept_rows.take(contenders._order_by([], None), best_first=True)

    def _order_by(self, chosen: list[str], descending: bool | None) -> Int64s:
        names = list(dict.fromkeys([*chosen, *self._best_first, *self.set_columns]))
        falling = [name not in self.sets and spec_of(name).highest_is_best for name in names]
        if descending is not None:
            falling[: len(chosen) or 1] = [descending] * (len(chosen) or 1)
        return sorted_order(
            [partial(self._sort_key, *each) for each in zip(names, falling, strict=True)], len(self)
        )

    def _sort_key(self, name: str, descending: bool) -> tuple[NDArray[Any] | Rows, bool]:
        if name in self.sets:
            return self.sets[name].rows, descending
        if name not in self.extras or name in self._computed_columns():
            return self._compute(name), descending
        column = self.extras[name]
        ranks = column if column.dtype.is_float() else column.rank("dense")
        return ranks.cast(pl.Float64).to_numpy(), descending

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Record]:
        names, labels = self.columns, self.vocabulary.label_array
        for span in spans(len(self), _ROWS_PER_BATCH):
            batch = self.take(np.arange(*span))
            columns = [
                batch.sets[name].to_lists(labels) if name in batch.sets else batch[name].to_list()
                for name in names
            ]
            for row in zip(*columns, strict=True):
                yield Record(**dict(zip(names, row, strict=True)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return self.basket_count == other.basket_count and self.to_polars().equals(
            other.to_polars()
        )

    @overload
    def __getitem__(self, key: str) -> pl.Series: ...
    @overload
    def __getitem__(self, key: int) -> Record: ...
    @overload
    def __getitem__(self, key: slice) -> Self: ...
    def __getitem__(self, key: str | int | slice) -> pl.Series | Record | Self:
        """A column, which may be any count or measure; or a row; or a slice of the rows."""
        if isinstance(key, str):
            return self._column(key)
        if isinstance(key, slice):
            return self.take(np.arange(*key.indices(len(self))))
        if not isinstance(key, int | np.integer):
            raise BasketryError("Give a column's name, a position or a slice; or use filter().")
        return next(iter(self.take([range(len(self))[key]])))

    def _column(self, name: str) -> pl.Series:
        require_working_polars()
        name = column_named(name, self._known_columns())
        if name in self.set_columns:
            return self.vocabulary.decode(self.sets[name]).alias(name)
        if name in self.extras:
            return self.extras[name].alias(name)
        return pl.Series(name, self._compute(name))

    @property
    def columns(self) -> list[str]:
        """The names of the columns that are shown, converted and written."""
        extras = self.rows.extras if isinstance(self.rows, ResultRows) else ()
        return list(dict.fromkeys([*self.set_columns, "count", *self.shown_measures, *extras]))

    def _known_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.columns, *self.count_columns, *self._computed_columns()]))

    def take(self, indices: ArrayLike) -> Self:
        """The rows at `indices`, in that order."""
        require_working_polars()
        indices = checked_positions(indices, len(self), self.noun)
        ascending = bool((indices[1:] > indices[:-1]).all())
        best_first = ascending and not self.ordered
        rows = self._leading(int(indices.max(initial=-1)) + 1).take(indices, best_first)
        return replace(self, rows=rows, ordered=not best_first, ranked=self.ranked and ascending)

    def with_columns(self, **columns: Any) -> Self:
        """The same rows with further columns, each an array or Series with a value per row."""
        rows, added = self._leading(len(self)), {}
        for name, values in columns.items():
            if name in (*self.set_columns, *self.count_columns, *self._computed_columns()):
                raise BasketryError(f"There is a column {name!r} already. Give another name.")
            if (
                isinstance(values, str)
                or not hasattr(values, "__len__")
                or len(values) != len(self)
            ):
                raise BasketryError(
                    f"`{name}=` must have a value for each of the {len(self):,} rows."
                )
            added[name] = pl.Series("", by_position(values))
        return replace(self, rows=replace(rows, extras={**rows.extras, **added}))

    def head(self, n: int = 10) -> Self:
        """The first `n` rows, as they print."""
        return self.take(np.arange(min(whole_number(n, "n", least=0), len(self))))

    def best(self, n: int = 10) -> Self:
        """The `n` best rows: by the ranking of `sort` or `discover`, or else in the usual way."""
        ranking = replace(self, ordered=False) if self.ordered and not self.ranked else self
        return replace(ranking.head(n), ordered=True, ranked=True)

    def filter(
        self, *conditions: str | pl.Expr | Sequence[bool] | Bools, containing: Any = ()
    ) -> Self:
        """The rows that meet every condition, and have all the items in `containing`.

        A condition is SQL text such as "lift > 2 AND count >= 10", a Polars expression, or a
        boolean for each row. It may name any measure.
        """
        needs_order = not all(isinstance(condition, str) for condition in conditions)
        require_working_polars()
        rows = self._leading(len(self)) if needs_order else self._kept_rows
        table, keep = replace(self, rows=rows, ordered=True), np.ones(len(self), np.bool_)
        for condition in conditions:
            keep &= rows_passing(condition, len(self), table._column)
        if containing is not None and (wanted := as_list(containing)):
            marked = self.vocabulary.marks(wanted, "containing")
            keep &= sum(sets.count_marked(marked) for sets in rows.sets.values()) == marked.sum()
        kept = rows.take(np.flatnonzero(keep), rows.best_first)
        return replace(self, rows=kept, note="")  # it spoke of all the rows

    def sort(
        self, by: str | Sequence[str] | None = None, *, descending: bool | None = None
    ) -> Self:
        """The rows in order of `by`, best first unless `descending` says otherwise.

        Ties fall to the usual order (lift for rules, count for itemsets), then to item names.
        """
        chosen = [] if by is None else as_list(by)
        for name in chosen:
            require_choice("sort", name, self._known_columns())
        if chosen or self.ordered or descending is False:
            rows = self._kept_rows.take(self.unsorted()._order_by(chosen, descending))
        else:
            rows = self._leading(len(self))
        return replace(self, rows=rows, ordered=True, ranked=True)

    def to_polars(self, *, sort: bool = True) -> pl.DataFrame:
        """The rows as they print; or with `sort=False` as they are kept, which is quickest."""
        table = self if sort else self.unsorted()
        return pl.DataFrame([table[name] for name in self.columns])

    def to_pandas(self, *, sort: bool = True) -> Any:
        """As `to_polars`, but a pandas frame, in which each set of items is a list."""
        try:
            import pandas as pd
        except ImportError:
            raise missing_extra("pandas", "to_pandas()") from None
        table = self if sort else self.unsorted()

        def column(name: str) -> Any:
            if name in self.set_columns:
                return pd.Series(
                    table.sets[name].to_lists(self.vocabulary.label_array), dtype=object
                )
            return table[name].to_pandas()

        return pd.DataFrame({name: column(name) for name in self.columns}, copy=False)

    def write(self, path: str | os.PathLike[str], *, sort: bool = True) -> None:
        """Write a .csv, .jsonl, .xlsx or .parquet file. `basketry.load` reads Parquet back."""
        if (extension := writers.extension_of(path, len(self))) == ".parquet":
            stored.write(self, path, sort)
        else:
            settings = {**self.source, f"{self.unit}s": self.basket_count, **self.options}
            table = self.to_polars(sort=sort)
            table = self._for_reading(table) if extension == ".xlsx" else table
            writers.write_table(table, path, settings, SPECS)

    def view(self, rows: int = _ROWS_IN_A_VIEW) -> display.View:
        """The leading rows, for a person to read."""
        baskets = display.counted(self.basket_count, self.unit)
        title = f"{display.counted(len(self), self.noun)} from {baskets}"
        shown = self.head(rows)
        if not self.ordered and len(self) > 1:
            title += f", highest {self._best_first[0]} first"
        table = self._for_reading(shown.to_polars())
        return display.View(title, table, len(self) - len(shown), self.note, SPECS)

    def __repr__(self) -> str:
        return self.view().to_text()

    def _repr_html_(self) -> str:
        return self.view().to_html()
