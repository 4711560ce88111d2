"""What is known of each basket besides its items."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import polars as pl

from basketry.core.cells.formats import CellFormats
from basketry.core.names import column_named, positions_named
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Int64s


class SourceColumns(Protocol):
    """The columns that reading had no use for. Each is read when it is first asked for."""

    names: list[str]
    #: The columns that gave the items, their quantities and their prices.
    line_names: list[str]
    formats: CellFormats

    def load(self, names: list[str]) -> list[pl.Series | None]:
        """For each name, a value for every basket that was read; None if some basket has two."""


@dataclass(frozen=True, eq=False)
class BasketColumns:
    """Each column has the name that it had in the source."""

    keys: pl.DataFrame | None = None
    customer: pl.Series | None = None
    #: That of the basket's earliest line.
    time: pl.Series | None = None
    source: SourceColumns | None = None
    #: Where these baskets are among all that were read, unless they are all of them.
    positions: Int64s | None = None

    def take(self, indices: Int64s) -> "BasketColumns":
        parts = {"keys": self.keys, "customer": self.customer, "time": self.time}
        taken = {name: part[indices] for name, part in parts.items() if part is not None}
        positions = indices if self.positions is None else self.positions[indices]
        return replace(self, positions=positions, **taken)  # type: ignore[arg-type]

    def related_to(self, other: "BasketColumns") -> Int64s:
        """The positions of the baskets that share a customer or a key with one of `other`."""
        found = [np.empty(0, np.int64)]
        if self.customer is not None and other.customer is not None:
            found.append(self.customer.is_in(other.customer.implode()).arg_true().to_numpy())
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

    def every_column(self) -> list[pl.Series]:
        others = self._from_source(self.source.names) if self.source else []
        return [*self.identity, *(each for each in others if each is not None)]

    def column(self, name: str, **computed: Callable[[], pl.Series]) -> pl.Series:
        """A column by its name in the source, by its role, or by its name in `computed`."""
        own = {each.name: each for each in self.identity}
        key = self.keys.to_series() if self.keys is not None and self.keys.width == 1 else None
        roles = {"basket": key, "customer": self.customer, "time": self.time}
        others = {role: each for role, each in roles.items() if each is not None}
        source_names = self.source.names if self.source else []
        of_lines = self.source is not None and positions_named(name, self.source.line_names)
        names = list(dict.fromkeys([*own, *source_names, *others, *computed]))
        if not of_lines or positions_named(name, names):
            name = column_named(name, names)
            if name not in source_names:
                return computed[name]() if name not in own | others else (others | own)[name]
            found = self._from_source([name])[0]
            if found is not None:
                return found
        raise BasketryError(
            f"Column {name!r} describes lines, not whole baskets. To keep some lines, give "
            "`where=` when reading; to keep the baskets with an item, give `containing=`."
        )

    def _from_source(self, names: list[str]) -> list[pl.Series | None]:
        assert self.source is not None
        return [
            each if each is None or self.positions is None else each.gather(self.positions)
            for each in self.source.load(names)
        ]
