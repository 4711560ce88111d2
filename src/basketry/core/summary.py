"""What a person needs to know about baskets before mining them."""

import math
import time
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from basketry.core.column_specs import SPECS
from basketry.core.revenue import dominant_lines, fee_items
from basketry.core.sets import Sets
from basketry.kernels.itemsets.database import Source
from basketry.kernels.itemsets.depth_first import count_itemsets
from basketry.kernels.support.arrays import Int64s
from basketry.output.display import Page, View, counted, first_items
from basketry.runtime import progress
from basketry.runtime.forking import require_working_polars

if TYPE_CHECKING:
    from basketry.core.baskets import Baskets

_PERCENTS = (90, 80, 70, 50, 30, 20, 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01)
_MOST_ITEMSETS = 1_000_000
_LADDER_SECONDS = 2  # no rung starts later than this
_SHOWN = 10
_FEES_NOTE = "discover and related leave these out. For other commands, give `exclude=`."
_DOMINANT_NOTE = (
    "Findings are valued without what was returned, and no single line decides a value."
)


class Summary:
    """It prints as a report, and has the same figures as attributes."""

    def __init__(self, source: "Baskets") -> None:
        baskets, vocabulary, item_counts = source.sets, source.vocabulary, source.item_counts
        self.origin = source.origin
        self.baskets, self.items = len(baskets), len(vocabulary)
        sizes = baskets.sizes if len(baskets) else np.zeros(1, np.int64)
        #: The number of items in a basket.
        self.sizes: dict[str, float] = {
            "least": int(sizes.min()),
            "median": float(np.median(sizes)),
            "mean": float(sizes.mean()),
            "most": int(sizes.max()),
        }
        order = np.argsort(-item_counts, kind="stable")
        counts, names = item_counts[order], vocabulary.names[order]
        #: Every item, the commonest first.
        self.commonest = pl.DataFrame(
            {"item": names, "count": counts, "support": counts / max(len(baskets), 1)}
        )
        #: The items that are in more than half of the baskets.
        self.in_most_baskets: list[Any] = names.filter(2 * counts > len(baskets)).to_list()
        #: The items whose names are those of postage or fees, the commonest first.
        self.fees = self.commonest.filter(fee_items(vocabulary)[order])
        #: The lines that are more than half of their item's revenue, the largest first.
        self.dominant_lines = dominant_lines(source)
        #: What became of the lines read. The counts add up to their number.
        self.lines: dict[str, int] = (
            {"kept": self.origin.kept, **self.origin.left_out} if self.origin else {}
        )
        rungs, self._ladder_note = _ladder(baskets, item_counts)
        #: The number of itemsets at falling supports.
        schema = {"min_support": pl.Float64, "min_count": pl.Int64, "itemsets": pl.Int64}
        self.ladder = pl.DataFrame(rungs, schema, orient="row")

    def to_polars(self) -> pl.DataFrame:
        """Every figure, as rows of section, name and value."""
        require_working_polars()
        sections = {
            "total": {"baskets": self.baskets, "items": self.items}.items(),
            "basket size": self.sizes.items(),
            "lines": self.lines.items(),
            "itemsets at support": self.ladder.select("min_support", "itemsets").rows(),
            "baskets with fee": self.fees.select("item", "count").rows(),
            "dominant line of item": self.dominant_lines.select("item", "line_total").rows(),
            "baskets with item": self.commonest.select("item", "count").rows(),
        }
        rows = [(part, str(name), value) for part in sections for name, value in sections[part]]
        schema = {"section": pl.String, "name": pl.String, "value": pl.Float64}
        return pl.DataFrame(rows, schema, orient="row")

    def views(self, items: int = _SHOWN) -> list[View]:
        """The parts of the report, with so many of the commonest `items`."""
        title = f"{counted(self.baskets, 'basket')} of {counted(self.items, 'item')}"
        sizes = "Items in a basket: {least:,} to {most:,}, median {median:g}, mean {mean:.1f}."
        shown = self.commonest.head(items)
        views = [
            View(title, pl.DataFrame(), note=sizes.format(**self.sizes)),
            View("The commonest items", shown, self.items - len(shown), self._common_note(), SPECS),
            View("Itemsets at each support", self.ladder, note=self._ladder_note, specs=SPECS),
        ]
        for heading, table, note in (
            ("Lines that are most of an item's revenue", self.dominant_lines, _DOMINANT_NOTE),
            ("Postage and fees", self.fees, _FEES_NOTE),
        ):
            if len(table):
                shown = table.head(items)
                views.insert(2, View(heading, shown, len(table) - len(shown), note, SPECS))
        if self.origin:
            account = pl.DataFrame({"lines": self.lines.values(), "outcome": self.lines.keys()})
            views.insert(
                1, View(f"{counted(self.origin.lines, 'line')} read", account, specs=SPECS)
            )
        return views

    def _common_note(self) -> str:
        if not self.in_most_baskets:
            return ""
        return (
            f"In most baskets: {first_items(self.in_most_baskets, 5)}. Such items crowd the rules; "
            "leave out postage and the like with `exclude=`."
        )

    def __repr__(self) -> str:
        return Page(self.views()).to_text()

    def _repr_html_(self) -> str:
        return Page(self.views()).to_html()


def _ladder(baskets: Sets, item_counts: Int64s) -> tuple[list[tuple[float, int, int]], str]:
    """(support, count, itemsets) for each rung that has itemsets, and why the ladder ends early."""
    rungs: list[tuple[float, int, int]] = []
    source = Source(baskets.rows, item_counts)
    deadline, above = math.inf, int(item_counts.max(initial=0)) + 1
    for percent in _PERCENTS:
        support = Fraction(str(percent)) / 100
        least = math.ceil(support * len(baskets))
        if not 0 < least < above:
            continue
        if time.monotonic() > deadline:
            return rungs, f"Supports of {percent}% and less take longer, and were not counted."
        progress.report(f"Counting itemsets at a support of {percent}%")
        found = count_itemsets(source, least, _MOST_ITEMSETS)
        if found is None:
            return rungs, f"At {percent}% there are more than {_MOST_ITEMSETS:,}."
        rungs.append((float(support), least, found))
        # The clock starts after the first rung, which may have had to compile the kernels.
        deadline, above = min(deadline, time.monotonic() + _LADDER_SECONDS), least
    return rungs, ""
