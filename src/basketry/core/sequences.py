"""Sequential patterns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import polars as pl
from numpy.typing import NDArray

from basketry.core.result import Result
from basketry.core.steps import Steps
from basketry.errors import BasketryError
from basketry.output.columns import readable
from basketry.output.display import join_items


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sequences(Result):
    """Steps in order, each of one or more items, with the number of customers who took them."""

    noun = "sequence"
    unit = "customer"
    set_columns = ("steps",)
    count_columns = ("count",)
    shown_measures = ("support",)
    _best_first = ("count",)
    set_type = Steps

    def _computed_columns(self) -> Sequence[str]:
        return "support", "size", "step_count"

    def _compute(self, name: str) -> NDArray[Any]:
        steps, counts = self.sets["steps"], self.counts["count"]
        if name == "step_count":
            return steps.keep_entries(steps.codes & 1 == 0).sizes
        if name == "size":
            return steps.sizes
        return counts if name == "count" else counts / self.basket_count

    def recount(self, baskets: Any) -> NoReturn:
        raise BasketryError(
            "recount() is for itemsets and rules. To count sequences in other data, give it to "
            "mine_sequences(), and join the two tables on `steps`."
        )

    def _for_reading(self, table: pl.DataFrame) -> pl.DataFrame:
        texts = [" → ".join(map(join_items, each)) for each in readable(table["steps"]).to_list()]
        return table.with_columns(steps=pl.Series(texts, dtype=pl.String))
