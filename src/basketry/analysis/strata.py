"""Sort baskets into strata, so that a rule is judged only among baskets that are alike.

A stratum is a group, such as a month, and a number of items *other than the consequent's*. If items
are dealt at random into baskets of any sizes, the consequent is exactly independent of which the
others are once their number is known. That holds for antecedents of any length, and for popular
items.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from basketry.analysis.evidence import Evidence
from basketry.analysis.sizes import FINE, MEDIUM, Sizing, measure_sizes, size_edges
from basketry.core.baskets import Baskets
from basketry.core.sets import Sets
from basketry.core.vocabulary import Vocabulary
from basketry.kernels.statistics.strata import (
    FIELDS,
    Index,
    Layout,
    RulesToTest,
    assess_rules,
    fill_bitsets,
)
from basketry.kernels.support.arrays import Floats, Int32s, Int64s, as_contiguous
from basketry.runtime.threads import parallel_map, spans

_BITSET_SHARE = 1 / 256  # a rarer item's bitset is made when needed, which bounds the memory
_STEPS_PER_TASK = 1 << 18
_LEAST_FOR_FINE = 1000  # baskets in an average group


class Strata:
    """Baskets in order of group and size, indexed by item."""

    def __init__(
        self,
        baskets: Baskets,
        sizing: Sizing | None = None,
        groups: Int64s | None = None,
        threads: int | None = None,
    ) -> None:
        """`groups` has a number from 0 for each basket."""
        self.baskets, self.sizing, self.threads = baskets, sizing or measure_sizes(baskets), threads
        self.order = _stable_order(self.sizing.sizes)
        if groups is None:
            groups = np.zeros(len(baskets), np.int64)
        else:
            self.order = self.order[_stable_order(groups[self.order])]
        self._groups, self._sizes = groups[self.order], self.sizing.sizes[self.order]
        self._group_count = int(groups.max(initial=0)) + 1
        is_fine = self._group_count == 1 or len(baskets) >= _LEAST_FOR_FINE * self._group_count
        self._growth = FINE if is_fine else MEDIUM
        self._has_uncounted = bool(self.sizing.uncounted.any())
        self._layouts: dict[tuple[int, float | None], Layout] = {}

        counts = baskets.item_counts
        self.holders = baskets.sets.transposed(len(counts), self.order)
        common = counts >= _BITSET_SHARE * len(baskets)
        bitset_of = as_contiguous(np.where(common, np.cumsum(common) - 1, -1), np.int32)
        bitsets = np.empty((common.sum(), len(baskets) // 64 + 1), np.uint64)
        self.index = Index(self.holders.rows, bitset_of, bitsets, self._customers())
        fill_bitsets(self.index)

    def _customers(self) -> Int32s:
        if self.baskets.customers is None:
            return np.empty(0, np.int32)
        return as_contiguous(unknown_apart(self.baskets.customers)[self.order], np.int32)

    def size_classes(self, most_held: int, growth: float | None = FINE) -> Int32s:
        """Each basket's class of size, if it holds 0 to `most_held` of a consequent's items."""
        # Sizes that vary no more than independent items make them, as in a table, explain nothing.
        if growth is None or self.sizing.covariance <= 0:
            return np.zeros((most_held + 1, len(self.baskets)), np.int32)
        frequencies = np.bincount(self._sizes)
        edges = size_edges(len(frequencies) - 1, growth)
        # Where sizes come in lumps, as with boxes of 5 or 50, no basket is one item smaller. The
        # comparison is then with baskets of the same size, which errs on the side of caution.
        others = np.arange(len(frequencies))
        lump = (frequencies > 10 * (np.roll(frequencies, 1) + 1)) & (others > 1)
        one_fewer = np.where(lump, others, np.maximum(others - 1, 0))
        classes = []
        for _ in range(most_held + 1):
            classes.append((np.searchsorted(edges, others, "right") - 1).astype(np.int32))
            others = one_fewer[others]
        return np.array([each[self._sizes] for each in classes])

    def _layout(self, most_held: int, growth: float | None) -> Layout:
        if (most_held, growth) not in self._layouts:
            classes = self.size_classes(most_held, growth)
            cells = self._groups * (int(classes.max(initial=0)) + 1) + classes
            in_use = np.bincount(cells.ravel()) > 0
            strata = (np.cumsum(in_use, dtype=np.int32) - 1)[cells]
            bounds = np.zeros((most_held + 1, in_use.sum() + 1), np.int64)
            bounds[:, 1:] = [np.bincount(row, minlength=in_use.sum()).cumsum() for row in strata]
            self._layouts[most_held, growth] = Layout(bounds, strata, self._group_count > 1)
        return self._layouts[most_held, growth]

    def assess(
        self,
        antecedents: Sets,
        consequents: Sets,
        given: Sets | None = None,
        growth: float | None = FINE,
        *,
        levels: ArrayLike | None = None,
    ) -> Evidence:
        """Test each rule, among all baskets or among those that hold its `given` items.

        With no `growth`, size is not allowed for. If p-values will only be held against `levels`,
        say so: it is quicker, and those far from the levels are then rough.
        """
        if given is None:
            given = Sets(np.zeros(len(antecedents) + 1), [])
        layout = self._layout(
            int(consequents.sizes.max(initial=1)), growth and max(growth, self._growth)
        )
        # A consequent that is left out of the sizes does not move its baskets to another stratum.
        counted = np.ones(len(consequents), np.bool_)
        if self._has_uncounted:
            counted = consequents.count_marked(self.sizing.uncounted) == 0
        rules = RulesToTest(given.rows, antecedents.rows, consequents.rows, counted)
        order = _stable_order(consequents.codes[consequents.offsets[:-1]])
        fields, band = np.empty((len(order), len(FIELDS))), _doubtful_scores(levels)

        def assess_span(span: tuple[int, int]) -> None:
            assess_rules(self.index, layout, rules, order[slice(*span)], band, fields)

        steps = len(self.baskets) // 64 + 512 + 8 * min(layout.bounds.shape[1], 1000)
        tasks = spans(len(order), 32 + _STEPS_PER_TASK // steps)
        parallel_map(assess_span, tasks, self.threads, "Testing rules")
        evidence = Evidence(**dict(zip(FIELDS, fields.T, strict=True)))
        if not layout.leave_one_out:
            return evidence
        # Rare items may have no other basket in their strata, and nothing would be expected.
        plain = evidence.antecedent_count * evidence.consequent_count / len(self.baskets)
        with_own = evidence.count - evidence.concordant + evidence.discordant
        return evidence._replace(expected=evidence.expected.clip(np.minimum(plain, with_own)))


def _doubtful_scores(levels: ArrayLike | None) -> Floats:
    """The z below which none of `levels` is reached, and that above which all are."""
    if levels is None or np.size(levels) == 0:
        return np.array([0, math.inf])
    lenient, strict = (math.sqrt(-2 * math.log(pick(levels))) for pick in (np.max, np.min))
    return np.array([0.8 * lenient - 1, strict])


def unknown_apart(numbers: Int32s) -> Int64s:
    """Each basket's customer or day as a number from 0, with one of its own where that is -1."""
    unknown = numbers < 0
    return np.where(unknown, numbers.max(initial=-1) + np.cumsum(unknown), numbers)


def with_markers(baskets: Baskets, groups: Int64s) -> tuple[Baskets, Sizing]:
    """The baskets, each with a further item that names its group, and their sizes without it.

    The marker of group `g` has the code `len(baskets.vocabulary) + g`.
    """
    items, markers = len(baskets.vocabulary), int(groups.max(initial=0)) + 1
    offsets = baskets.sets.offsets
    codes = np.insert(baskets.sets.codes, offsets[1:], items + groups)
    sets, sizing = Sets(offsets + np.arange(len(offsets)), codes), measure_sizes(baskets)
    marked = Baskets(sets, Vocabulary.numbered(items + markers), context=baskets.context)
    return marked, sizing._replace(uncounted=np.append(sizing.uncounted, [True] * markers))


def _stable_order(keys: Int64s | Int32s) -> Int64s:
    """NumPy sorts 16-bit integers by radix, which is much quicker."""
    narrow = keys.astype(np.uint16) if keys.max(initial=0) < 2**16 else keys
    return np.argsort(narrow, kind="stable")
