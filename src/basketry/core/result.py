"""What Itemsets and Rules share: filtering, sorting, showing and converting."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self, overload

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core import stored
from basketry.core.column_specs import SPECS, spec_of
from basketry.core.conditions.filtering import rows_passing
from basketry.core.list_columns import code_column
from basketry.core.record import Record
from basketry.core.sets import Sets
from basketry.core.thresholds import whole_number
from basketry.core.vocabulary import Vocabulary, as_list
from basketry.errors import BasketryError, missing_extra, require_choice
from basketry.kernels.support.arrays import Bools
from basketry.output import display, writers
from basketry.runtime.forking import require_working_polars
from basketry.runtime.threads import spans

_ROWS_PER_BATCH = 50_000
_ROWS_IN_A_VIEW = 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(ABC):
    """A table in which each row has one or two sets of items, and counts."""

    #: The columns that are sets of items.
    sets: Mapping[str, Sets]
    #: The columns that are counts of baskets. Measures are computed from them on demand.
    counts: Mapping[str, NDArray[np.int64]]
    vocabulary: Vocabulary
    #: The number of baskets that the counts are out of.
    basket_count: int
    #: The options that made this result.
    options: Mapping[str, Any] = field(default_factory=dict)
    #: Further columns, shown after the standard ones.
    extras: Mapping[str, pl.Series] = field(default_factory=dict)
    #: Whether the order of the rows means something. If not, views show the best rows first.
    ranked: bool = False
    #: Something that whoever looks at the result should know, such as why it is empty.
    note: str = ""

    noun: ClassVar[str]
    _standard_columns: ClassVar[tuple[str, ...]]
    _best_first: ClassVar[tuple[str, ...]]

    @abstractmethod
    def _computed_columns(self) -> Sequence[str]:
        """The names that `_compute` knows."""

    @abstractmethod
    def _compute(self, name: str) -> NDArray[Any]:
        """A column that follows from the counts."""

    def __len__(self) -> int:
        return len(self.counts["count"])

    def __iter__(self) -> Iterator[Record]:
        names, labels = self.columns, self.vocabulary.labels
        for span in spans(len(self), _ROWS_PER_BATCH):
            batch = self.take(np.arange(*span))
            columns = [
                batch.sets[name].to_lists(labels) if name in self.sets else batch[name].to_list()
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
        return next(iter(self.take(np.array([range(len(self))[key]]))))

    def _column(self, name: str) -> pl.Series:
        require_working_polars()
        if name in self.sets:
            return self.vocabulary.decode(self.sets[name]).alias(name)
        if name in self.extras:
            return self.extras[name].alias(name)
        if name in self.counts:
            return pl.Series(name, self.counts[name])
        if name in self._computed_columns():
            return pl.Series(name, self._compute(name))
        raise BasketryError(
            f"There is no column {name!r}. The columns are {', '.join(self._known_columns())}."
        )

    @property
    def columns(self) -> list[str]:
        """The names of the columns that are shown, converted and written."""
        return list(dict.fromkeys([*self._standard_columns, *self.extras]))

    def _known_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.columns, *self.counts, *self._computed_columns()]))

    def take(self, indices: NDArray[Any]) -> Self:
        """The rows at `indices`, in that order."""
        return replace(
            self,
            sets={name: sets.take(indices) for name, sets in self.sets.items()},
            counts={name: counts[indices] for name, counts in self.counts.items()},
            extras={name: extra.gather(indices) for name, extra in self.extras.items()},
        )

    def with_columns(self, **columns: Any) -> Self:
        """The same rows with further columns, each an array or Series with a value per row."""
        added = {name: pl.Series(name, values) for name, values in columns.items()}
        return replace(self, extras={**self.extras, **added})

    def head(self, n: int = 10) -> Self:
        """The first `n` rows. For the best ones, see `best`."""
        return self.take(np.arange(min(whole_number(n, "n", least=0), len(self))))

    def filter(
        self, *conditions: str | pl.Expr | Sequence[bool] | Bools, containing: Any = ()
    ) -> Self:
        """The rows that meet every condition, and have all the items in `containing`.

        A condition is SQL text such as "lift > 2 AND count >= 10", a Polars expression, or a
        boolean for each row. It may name any measure.
        """
        keep = np.ones(len(self), np.bool_)
        for condition in conditions:
            keep &= rows_passing(condition, len(self), self._column)
        if wanted := as_list(containing):
            marked = self.vocabulary.marks(wanted, "containing")
            keep &= sum(sets.count_marked(marked) for sets in self.sets.values()) == marked.sum()
        return replace(self.take(np.flatnonzero(keep)), note="")  # it spoke of all the rows

    def sort(
        self, by: str | Sequence[str] | None = None, *, descending: bool | None = None
    ) -> Self:
        """The rows in order of `by`, best first unless `descending` says otherwise.

        Ties fall to the usual order (lift for rules, count for itemsets), then to item names.
        """
        chosen = [] if by is None else as_list(by)
        for name in chosen:
            require_choice("sort", name, self._known_columns())
        names = list(dict.fromkeys([*chosen, *self._best_first, *self.sets]))
        falling = [name not in self.sets and spec_of(name).highest_is_best for name in names]
        if descending is not None:
            falling[: len(chosen) or 1] = [descending] * (len(chosen) or 1)
        keys = pl.DataFrame({name: self._sort_key(name) for name in names})
        order = keys.select(pl.arg_sort_by(names, descending=falling, nulls_last=True))
        return replace(self.take(order.to_series().to_numpy()), ranked=True)

    def _sort_key(self, name: str) -> pl.Series:
        if name in self.sets:
            return code_column(self.sets[name])
        column = self[name]
        return column.fill_nan(None) if column.dtype.is_float() else column

    def best(self, n: int = 10) -> Self:
        """The `n` best rows, best first; or the first `n`, if the result is sorted already."""
        if self.ranked:
            return self.head(n)
        contenders = self
        if 0 < whole_number(n, "n", least=0) < len(self):
            key = self._sort_key(self._best_first[0]).fill_null(-1).to_numpy()
            contenders = self.take(np.flatnonzero(key >= np.partition(key, -n)[-n]))
        return contenders.sort().head(n)

    def to_polars(self) -> pl.DataFrame:
        return pl.DataFrame([self[name] for name in self.columns])

    def to_pandas(self) -> Any:
        """A pandas frame, in which each set of items is a list."""
        try:
            import pandas as pd
        except ImportError:
            raise missing_extra("pandas", "to_pandas()") from None

        def column(name: str) -> Any:
            if name in self.sets:
                return pd.Series(self.sets[name].to_lists(self.vocabulary.labels), dtype=object)
            return self[name].to_pandas()

        return pd.DataFrame({name: column(name) for name in self.columns}, copy=False)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write a .csv, .jsonl, .xlsx or .parquet file. `basketry.load` reads Parquet back."""
        extension = writers.extension_of(path, len(self))
        if extension == ".parquet":
            stored.write(self, path)
        else:
            for_people = extension == ".xlsx" and not self.ranked
            table = (self.sort() if for_people else self).to_polars()
            writers.write_table(table, path, {"baskets": self.basket_count, **self.options}, SPECS)

    def view(self, rows: int = _ROWS_IN_A_VIEW) -> display.View:
        """The leading rows, for a person to read."""
        baskets = display.counted(self.basket_count, "basket")
        title = f"{display.counted(len(self), self.noun)} from {baskets}"
        shown = self.best(rows)
        if not self.ranked and len(self) > 1:
            title += f", highest {self._best_first[0]} first"
        return display.View(title, shown.to_polars(), len(self) - len(shown), self.note, SPECS)

    def __repr__(self) -> str:
        return self.view().to_text()

    def _repr_html_(self) -> str:
        return self.view().to_html()
