"""Value rules from the baskets that hold them."""

from functools import cached_property, partial

import numpy as np
import polars as pl

from basketry.analysis.controls import FEW_ANONYMOUS
from basketry.analysis.corrections import LEAST_COUNT
from basketry.analysis.evidence import Z_95, Evidence
from basketry.analysis.strata import Strata
from basketry.core.revenue import owners_of, share_kept
from basketry.core.sets import Sets
from basketry.kernels.statistics.money import usual_values
from basketry.kernels.support.arrays import Bools, Floats, Int64s, Rows
from basketry.runtime.threads import parallel_map, spans

_RULES_PER_TASK = 256
_DEAR = 0.9


class Takings:
    """The lines of the `wanted` items, net of returns: as "money", and with costs as "margin"."""

    def __init__(self, strata: Strata, wanted: Bools) -> None:
        baskets, self._strata = strata.baskets, strata
        entries = np.flatnonzero(wanted[baskets.sets.codes])
        kept, places = share_kept(baskets, entries), np.empty(len(baskets), np.int32)
        places[strata.order] = np.arange(len(baskets))
        by_item = Sets.singletons(baskets.sets.codes[entries]).transposed(len(wanted))
        self._lines = Sets(by_item.offsets, places[owners_of(baskets, entries)][by_item.codes])
        kept, entries = kept[by_item.codes], entries[by_item.codes]
        amounts = baskets.lines["amount"][entries]
        self._money = kept * amounts
        kept = np.where(self._are_typical(entries), kept, np.nan)
        self._values = {"money": kept * amounts}
        if "cost" in baskets.lines:
            self._values["margin"] = kept * (amounts - baskets.lines["cost"][entries])

    def _are_typical(self, entries: Int64s) -> Bools:
        """Where few baskets lack a customer they may be a reseller's, and set no item's value."""
        baskets, items = self._strata.baskets, self._lines.owners
        if baskets.customers is None or not 0 < (baskets.customers < 0).mean() < FEW_ANONYMOUS:
            return np.ones(len(entries), np.bool_)
        is_known = np.repeat(baskets.customers >= 0, baskets.sets.sizes)[entries]
        typical: Bools = is_known | (np.bincount(items, is_known) < LEAST_COUNT)[items]
        return typical

    @cached_property
    def revenues(self) -> Floats:
        """What each item sold for in all. A line with no price counts as an average one."""
        total = partial(np.bincount, self._lines.owners, minlength=len(self._lines))
        priced = total(np.isfinite(self._money)).clip(1)
        revenues: Floats = total(np.nan_to_num(self._money)) * self._lines.sizes / priced
        return revenues.clip(0)

    def dear_lines(self, measure: str) -> Floats:
        """Per item: a value that a rule's baskets are most unlikely to exceed on average."""
        lines = pl.DataFrame({"item": self._lines.owners, "value": self._values[measure]})
        value = pl.col("value").drop_nans()
        dear = lines.group_by("item").agg(
            pl.max_horizontal(value.quantile(_DEAR, "higher"), 2 * value.mean()).fill_null(0)
        )
        found = np.zeros(len(self._lines))
        found[dear["item"].to_numpy()] = dear["value"].to_numpy()
        return found.clip(0)

    def worth(
        self, measure: str, sides: tuple[Sets, Sets], evidence: Evidence
    ) -> tuple[Floats, Floats, Floats]:
        """Each rule's excess times what its baskets spend on the consequent, and a 95% range."""
        consequents, owners = sides[1], sides[1].owners
        itemsets, items = (
            sides[0].union(consequents).take(owners),
            consequents.codes.astype(np.int64),
        )
        found = np.empty((len(items), 2))

        def value_span(span: tuple[int, int]) -> None:
            some, lines = slice(*span), self._lines.rows
            rows = Rows(itemsets.offsets[some.start : some.stop + 1], itemsets.codes)
            usual_values(
                self._strata.index, lines, self._values[measure], rows, items[some], found[some]
            )

        parallel_map(value_span, spans(len(items), _RULES_PER_TASK), self._strata.threads)
        usual, error, sold = (
            np.bincount(owners, each, len(consequents)) for each in (*found.T, self.revenues[items])
        )
        worth = evidence.excess * usual
        from_value = Z_95 * error * np.sqrt(evidence.design_effect) * evidence.excess
        ends = [
            (each * evidence.antecedent_count - evidence.count) * usual
            for each in evidence.confidence_interval
        ]
        low = worth - np.hypot(np.minimum(*ends), from_value)
        high = worth + np.hypot(np.maximum(*ends), from_value)
        return worth.clip(-sold, sold), low.clip(-sold, sold), high.clip(-sold, sold)

    def columns(self, sides: tuple[Sets, Sets], evidence: Evidence) -> dict[str, Floats]:
        return {
            measure + end: figures
            for measure in self._values
            for end, figures in zip(
                ("", "_low", "_high"), self.worth(measure, sides, evidence), strict=True
            )
        }
