"""What is known of each basket besides its items."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from basketry.core.cells.formats import CellFormats
from basketry.core.list_columns import values_at
from basketry.core.names import column_named, fold, positions_named
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Int64s


class SourceColumns(Protocol):
    """The columns that reading had no use for. Each is read when it is first asked for."""

    names: list[str]
    #: The columns that gave the items, their quantities and their prices.
    line_names: list[str]
    formats: CellFormats

    def load(self, names: list[str], required: bool = False) -> list[pl.Series | None]:
        """For each name, a value for every basket that was read; None if some basket has two.

        A column that cannot be read is an error if it is `required`, and otherwise a warning.
        """


@dataclass(frozen=True, eq=False)
class BasketColumns:
    """Each column has the name that it had in the source."""

    keys: pl.DataFrame | None = None
    customer: pl.Series | None = None
    #: That of the basket's earliest line. Whole numbers give only an order, such as 1, 2, 3.
    time: pl.Series | None = None
    source: SourceColumns | None = None
    #: Where these baskets are among all that were read, unless they are all of them.
    positions: Int64s | None = None

    @property
    def is_dated(self) -> bool:
        """Whether the baskets have dates, and not just order numbers."""
        return self.time is not None and self.time.dtype.is_temporal()

    def take(self, indices: Int64s) -> "BasketColumns":
        customer, time = (
            None if each is None else values_at(each, indices)
            for each in (self.customer, self.time)
        )
        keys = None if self.keys is None else self.keys[indices]
        positions = indices if self.positions is None else self.positions[indices]
        return BasketColumns(keys, customer, time, self.source, positions)

    def related_to(self, other: "BasketColumns") -> Int64s:
        """The positions of the baskets that share a customer or a key with one of `other`."""
        found = [np.empty(0, np.int64)]
        if self.customer is not None and other.customer is not None:
            found.append(
                self.customer.alias("")
                .is_in(other.customer.alias("").implode())
                .arg_true()
                .to_numpy()
            )
        if self.keys is not None and other.keys is not None:
            ours, theirs = (keys.to_struct() for keys in (self.keys, other.keys))
            found.append(ours.is_in(theirs.implode()).arg_true().to_numpy())
        return np.unique(np.concatenate(found))

    @property
    def identity(self) -> list[pl.Series]:
        """The key, the customer and the time, where there are any. A column stands once."""
        keys = [] if self.keys is None else self.keys.get_columns()
        columns = [each for each in (*keys, self.customer, self.time) if each is not None]
        return list({each.name: each for each in columns}.values())

    def others(self) -> list[pl.Series]:
        """The source's other columns that have one value in every basket."""
        loaded = self._from_source(self.source.names) if self.source else []
        return [each for each in loaded if each is not None]

    def column(self, name: str, computed: dict[str, Callable[[], pl.Series]]) -> pl.Series:
        """A column by its name in the source; or else by its role, or by its name in `computed`."""
        own = {each.name: each for each in self.identity}
        in_source = [*own, *(self.source.names if self.source else ())]
        if found := positions_named(name, in_source):
            column = own.get(exact := in_source[found[0]])
            if (
                column := self._from_source([exact], True)[0] if column is None else column
            ) is not None:
                return column
        key = self.keys.to_series() if self.keys is not None and self.keys.width == 1 else None
        roles = {"basket": key, "customer": self.customer, "time": self.time}
        others = {role: each.clone for role, each in roles.items() if each is not None} | computed
        of_lines = found or (self.source and positions_named(name, self.source.line_names))
        if of_lines and fold(name) not in others:
            raise BasketryError(
                f"Column {name!r} describes lines, not whole baskets. To keep some lines, give "
                "`where=` when reading; to keep the baskets with an item, give `containing=`."
            )
        return others[fold(column_named(name, [*dict.fromkeys([*others, *in_source])]))]()

    def _from_source(self, names: list[str], required: bool = False) -> list[pl.Series | None]:
        assert self.source is not None
        return [
            each if each is None or self.positions is None else values_at(each, self.positions)
            for each in self.source.load(names, required)
        ]
