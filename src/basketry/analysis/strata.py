"""Group baskets by size, so that a rule is judged only among baskets that are alike.

A basket's stratum is its number of items *other than the consequent's*. If items are dealt at
random into baskets of any sizes, the consequent is exactly independent of which the others are
once their number is known. That holds for antecedents of any length, and for popular items.
"""

import numpy as np

from basketry.analysis.evidence import Evidence
from basketry.analysis.sizes import FINE, Sizing, measure_sizes, size_edges
from basketry.core.baskets import Baskets
from basketry.core.sets import Sets
from basketry.kernels.statistics.strata import (
    FIELDS,
    Index,
    RulesToTest,
    assess_rules,
    fill_bitsets,
)
from basketry.kernels.support.arrays import Floats, Int32s, Int64s, Rows, as_contiguous, offsets_of
from basketry.runtime.threads import parallel_map, spans

_BITSET_SHARE = 1 / 256  # a rarer item's bitset is made when needed, which bounds the memory
_STEPS_PER_TASK = 1 << 19


class Strata:
    """Baskets in order of size, indexed by item."""

    def __init__(self, baskets: Baskets, sizing: Sizing | None = None) -> None:
        self.baskets, self.sizing = baskets, sizing or measure_sizes(baskets)
        sizes = self.sizing.sizes
        # NumPy sorts 16-bit integers by radix, which is much quicker.
        keys = sizes.astype(np.uint16) if sizes.max(initial=0) < 2**16 else sizes
        self.order = np.argsort(keys, kind="stable")
        counts = baskets.item_counts
        self.holders = baskets.sets.transposed(len(counts), self.order)

        common = counts >= _BITSET_SHARE * len(baskets)
        bitset_of = as_contiguous(np.where(common, np.cumsum(common) - 1, -1), np.int32)
        bitsets = np.empty((common.sum(), len(baskets) // 64 + 1), np.uint64)
        self._index = Index(self.holders.rows, bitset_of, bitsets, self._customers())
        fill_bitsets(self._index)

    def _customers(self) -> Int32s:
        if self.baskets.customers is None:
            return np.empty(0, np.int32)
        known = self.baskets.customers[self.order]
        each_alone = np.where(known < 0, -1 - np.arange(len(known)), known)
        return as_contiguous(np.unique(each_alone, return_inverse=True)[1], np.int32)

    def bounds(self, most_held: int, growth: float | None = FINE) -> Int64s:
        """Where each stratum starts, among baskets that hold 0 to `most_held` consequent items."""
        # Sizes that vary no more than independent items make them, as in a table, explain nothing.
        if growth is None or self.sizing.covariance <= 0:
            return np.tile([0, len(self.baskets)], (most_held + 1, 1))
        frequencies = np.bincount(self.sizing.sizes)
        edges = size_edges(len(frequencies) - 1, growth)
        # Where sizes come in lumps, as with boxes of 5 or 50, no basket is one item smaller. The
        # comparison is then with baskets of the same size, which errs on the side of caution.
        others = np.arange(len(frequencies))
        lump = (frequencies > 10 * (np.roll(frequencies, 1) + 1)) & (others > 1)
        one_fewer = np.where(lump, others, np.maximum(others - 1, 0))
        starts, bounds = offsets_of(frequencies), []
        for _ in range(most_held + 1):
            bounds.append(starts[np.searchsorted(others, edges)])
            others = one_fewer[others]
        return np.array(bounds)

    def assess(
        self,
        antecedents: Sets,
        consequents: Sets,
        given: Sets | None = None,
        growth: float | None = FINE,
    ) -> Evidence:
        """Test each rule, among all baskets or among those that hold its `given` items.

        With no `growth` there is one stratum, which is the plain test.
        """
        if given is None:
            given = Sets(np.zeros(len(antecedents) + 1), [])
        bounds = self.bounds(int(consequents.sizes.max(initial=1)), growth)
        # A consequent that is left out of the sizes does not move its baskets to another stratum.
        layouts = np.stack([bounds, bounds[[0] * len(bounds)]])
        layout_of = consequents.count_marked(self.sizing.uncounted).clip(max=1)

        def assess_span(span: tuple[int, int]) -> Floats:
            start, stop = span
            scope, left, right = (
                Rows(side.offsets[start : stop + 1], side.codes)
                for side in (given, antecedents, consequents)
            )
            rules = RulesToTest(scope, left, right, layout_of[start:stop])
            fields = np.empty((len(FIELDS), stop - start))
            assess_rules(self._index, layouts, rules, fields)
            return fields

        tasks = spans(len(antecedents), 1 + _STEPS_PER_TASK // (len(self.baskets) // 64 + 512))
        parts = parallel_map(assess_span, tasks or [(0, 0)], activity="Testing rules")
        return Evidence(**dict(zip(FIELDS, np.hstack(parts), strict=True)))
