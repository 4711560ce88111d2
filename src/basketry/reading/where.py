"""The option `where`: a condition on the columns of a table, and of the `labels` table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from basketry.core.baskets import Baskets
from basketry.core.cells.column import Column
from basketry.core.conditions.errors import ConditionError, explained
from basketry.core.recoding import Recoding
from basketry.errors import BasketryError, NoBasketsError
from basketry.kernels.support.arrays import Bools
from basketry.reading.catalogue import Catalogue
from basketry.reading.detect.plan import Plan
from basketry.reading.options import ReadOptions
from basketry.reading.table import Table

if TYPE_CHECKING:
    from basketry.core.conditions.evaluation import TextCondition

_ADVICE = "Put a value in 'single quotes', and a name with spaces or dots in \"double\" ones."


def _parsed(where: str, on_column: Any) -> "TextCondition":
    from basketry.core.conditions.evaluation import TextCondition  # sqlglot is slow to import

    return TextCondition(where, "`where=`", on_column, aggregates=False)


class Condition:
    """Where both tables have a column of one name, the source's is meant."""

    def __init__(
        self, where: str, table: Table, options: ReadOptions, catalogue: Catalogue | None = None
    ) -> None:
        def find(name: str) -> None:
            if catalogue and catalogue.has(name) and not table.matches(name):
                self._of_items.append(name)
            elif name not in self._named:
                self._named[name] = table.find(name, "where", _ADVICE)

        self._named: dict[str, int] = {}
        self._of_items: list[str] = []
        self._formats, self._catalogue = table.formats(options), catalogue
        self._condition = _parsed(where, find)
        #: The positions in the table of the columns that it names.
        self.positions = list(dict.fromkeys(self._named.values()))
        if not self.positions and not self._of_items:
            with explained("`where=`", where):
                raise ConditionError("it names no column")

    def needed(self, plan: Plan) -> list[int]:
        """The columns to load for it."""
        if self._of_items and (plan.layout != "long" or len(plan.items) > 1):
            raise BasketryError(
                f"`where=` names {self._of_items[0]!r}, which is about items, but a row here is "
                "not one item. Keep that in `where=`, and put the rest in filter()."
            )
        return self.positions + plan.items * bool(self._of_items)

    def passes(self, columns: Mapping[int, Column], plan: Plan | None = None) -> Bools:
        """For each row, whether it meets the condition."""

        def column(name: str) -> Column:
            if name in self._named:
                return columns[self._named[name]]
            assert plan is not None
            assert self._catalogue is not None
            items = columns[plan.items[0]]
            vocabulary, codes = Recoding.of(items.values)
            found = self._catalogue.column(name, vocabulary, items.name)
            return replace(
                items, name=found.name, codes=found.codes[codes][items.codes], values=found.values
            )

        row_count = len(next(iter(columns.values())).codes)
        return self._condition.passes(row_count, column, self._formats)


class ItemCondition:
    """A condition that may be about items alone, and then applies to baskets of any layout."""

    def __init__(self, where: str, catalogue: Catalogue) -> None:
        self.names: list[str] = []
        self._catalogue, self._condition = catalogue, _parsed(where, self.names.append)
        self.is_about_items = bool(self.names) and all(map(catalogue.has, self.names))

    def apply(self, baskets: Baskets, item_column: Any, options: ReadOptions) -> Baskets:
        """As with any `where`, a basket that has no line left is none."""
        vocabulary, table = baskets.vocabulary, self._catalogue.table
        assert table is not None
        passes = self._condition.passes(
            len(vocabulary) + 1,
            lambda name: self._catalogue.column(name, vocabulary, item_column),
            table.formats(options),
        )
        kept = baskets.recoded(
            Recoding.unchanged(vocabulary).keeping(np.array(passes[:-1]))
        ).without_empty()
        lost = len(baskets.sets.codes) - len(kept.sets.codes), len(baskets) - len(kept)
        origin = baskets.origin and baskets.origin.filtered(
            {"where": options.where}, *lost, "filtered out"
        )
        if len(kept) == 0:
            raise NoBasketsError(f"No basket is left. {origin or 'Check `where=`.'}")
        return replace(kept, origin=origin)
