"""Rules from an earlier item to a later one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl
from numpy.typing import NDArray

from basketry.core.measures import MEASURES
from basketry.core.rules import Rules
from basketry.core.windows import Window
from basketry.errors import BasketryError
from basketry.output.display import View


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FollowRules(Rules):
    """What `basketry.follows` finds. The counts are of customers.

    Lift and its like would compare a window with a whole history, so these rules have neither.
    """

    unit = "customer"
    shown_measures = ("confidence",)  # type: ignore[assignment]
    _best_first = ("excess", "count")  # type: ignore[assignment]

    def _computed_columns(self) -> Sequence[str]:
        return "support", "confidence"

    def _compute(self, name: str) -> NDArray[Any]:
        return self.extras[name].to_numpy() if name in self.extras else super()._compute(name)

    def _column(self, name: str) -> pl.Series:
        if name in MEASURES and name not in self._known_columns():
            raise BasketryError(
                f"The rules of follows() have no {name!r}, which measures rules within a basket. "
                "Use their `adjusted_lift` or `excess`; or for plots and reports, discover()."
            )
        return super()._column(name)

    def view(self, rows: int = 10) -> View:
        view = super().view(rows)
        title = view.title.replace(
            " from ", f" within {Window.of(self.options['within'], '')}, from "
        )
        return replace(view, title=title, table=view.table.drop("sentence"))

    def recount(self, baskets: Any) -> Self:
        raise not_of_baskets("recount()")

    def with_measures(self, *names: str) -> Self:
        raise not_of_baskets("with_measures()")


def not_of_baskets(tool: str) -> BasketryError:
    return BasketryError(
        f"{tool} is for rules within a basket, and those of follows() lead from one basket to a "
        "later one. Give it rules from mine_rules() or discover(). To measure these in other data, "
        "give that to follows(), with `antecedent=` and `consequent=`."
    )
