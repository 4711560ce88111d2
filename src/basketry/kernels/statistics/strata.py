"""Count a rule's 2 × 2 table in each stratum of basket size, and test it.

Baskets are numbered by rising size, so a stratum is a run of bits in a bitset of baskets.
"""

import math
from typing import NamedTuple

import numpy as np

from basketry.kernels.statistics.mantel_haenszel import (
    BOTH,
    FIRST,
    SECOND,
    TOTAL,
    moments,
    normal_score,
)
from basketry.kernels.support.arrays import Floats, Int32s, Int64s, Rows, Words
from basketry.kernels.support.intrinsics import popcount, trailing_zeros
from basketry.kernels.support.jit import allocating_kernel, kernel, subroutine

#: What `assess_rules` gives for each rule, in order.
FIELDS = ("count", "antecedent_count", "consequent_count", "expected", "tail", "design_effect")

_ONE = np.uint64(1)
_ALL = ~np.uint64(0)


class Index(NamedTuple):
    """Which baskets hold each item."""

    #: Per item: its baskets, ascending.
    holders: Rows
    #: Per item: its row in `bitsets`, or -1 if it is too rare to be worth one.
    bitset_of: Int32s
    bitsets: Words
    #: Per basket: its customer, from 0. Empty if customers are not known.
    customers: Int32s


class RulesToTest(NamedTuple):
    """Rules, each to be tested among the baskets that hold its `given` items."""

    given: Rows
    antecedents: Rows
    consequents: Rows
    layout_of: Int64s


@kernel
def fill_bitsets(index: Index) -> None:
    for item in range(len(index.bitset_of)):
        if index.bitset_of[item] >= 0:
            _mark(index.holders, item, index.bitsets[index.bitset_of[item]])


@allocating_kernel
def assess_rules(index: Index, layouts: Int64s, rules: RulesToTest, out: Floats) -> None:
    """Test each rule; `out` has a row per field.

    A layout holds bounds: of the baskets with `held` of the consequent's items, those in `stratum`
    are the ones from `bounds[held, stratum]` up to `bounds[held, stratum + 1]`.
    """
    words = index.bitsets.shape[1]
    scope, matching = np.empty(words, np.uint64), np.empty(words, np.uint64)
    spare = np.empty(words, np.uint64)
    holding = np.empty((layouts.shape[1], words), np.uint64)
    tables = np.empty((layouts.shape[2] - 1, 4))
    residuals = np.zeros(len(index.customers))
    for rule in range(len(rules.layout_of)):
        bounds = layouts[rules.layout_of[rule]]
        for word in range(words):
            scope[word] = _ALL
        scope[-1] = ~(_ALL << np.uint64(bounds[0, -1] & 63))
        _narrow(index, rules.given, rule, scope, spare)
        for word in range(words):
            matching[word] = scope[word]
        _narrow(index, rules.antecedents, rule, matching, spare)
        size = _split_by_items_held(index, rules.consequents, rule, scope, holding, spare)
        _tabulate(bounds, holding[: size + 1], matching, tables)

        score, design_effect = normal_score(tables), 1.0
        if len(residuals) and score > 0:
            design_effect, customers = _clustering(
                index.customers, bounds, holding[: size + 1], matching, tables, residuals
            )
            score /= math.sqrt(design_effect)
            if customers < 2:
                score = min(score, math.sqrt(customers))
        first = second = 0.0
        for stratum in range(len(tables)):
            first += tables[stratum, FIRST]
            second += tables[stratum, SECOND]
        out[0, rule], out[3, rule], _ = moments(tables)
        out[1, rule], out[2, rule] = first, second
        out[4, rule], out[5, rule] = math.erfc(score / math.sqrt(2)) / 2, design_effect


@subroutine
def _mark(holders: Rows, item: int, bitset: Words) -> None:
    for word in range(len(bitset)):
        bitset[word] = 0
    for entry in range(holders.offsets[item], holders.offsets[item + 1]):
        basket = holders.codes[entry]
        bitset[basket >> 6] |= _ONE << np.uint64(basket & 63)


@subroutine
def _load(index: Index, item: int, bitset: Words) -> None:
    if index.bitset_of[item] < 0:
        _mark(index.holders, item, bitset)
        return
    stored = index.bitsets[index.bitset_of[item]]
    for word in range(len(bitset)):
        bitset[word] = stored[word]


@subroutine
def _narrow(index: Index, sets: Rows, row: int, baskets: Words, spare: Words) -> None:
    """Keep those of `baskets` that hold every item of a set."""
    for entry in range(sets.offsets[row], sets.offsets[row + 1]):
        _load(index, sets.codes[entry], spare)
        for word in range(len(baskets)):
            baskets[word] &= spare[word]


@subroutine
def _split_by_items_held(
    index: Index, sets: Rows, row: int, scope: Words, holding: Words, spare: Words
) -> int:
    """Set `holding[n]` to the baskets of `scope` with just n items of a set, and give its size."""
    size: int = sets.offsets[row + 1] - sets.offsets[row]
    for word in range(len(scope)):
        holding[0, word] = scope[word]
    for seen in range(size):
        _load(index, sets.codes[sets.offsets[row] + seen], spare)
        for word in range(len(scope)):
            holding[seen + 1, word] = 0
        for held in range(seen, -1, -1):
            fewer, more = holding[held], holding[held + 1]
            for word in range(len(scope)):
                more[word] |= fewer[word] & spare[word]
                fewer[word] &= ~spare[word]
    return size


@subroutine
def _tabulate(bounds: Int64s, holding: Words, matching: Words, tables: Floats) -> None:
    for stratum in range(len(tables)):
        first = total = both = second = 0
        for held in range(len(holding)):
            start, stop = bounds[held, stratum], bounds[held, stratum + 1]
            second, both = _count_run(holding[held], matching, start, stop)
            first, total = first + both, total + second
        # The last baskets counted were those with the whole consequent.
        tables[stratum, BOTH], tables[stratum, SECOND] = both, second
        tables[stratum, FIRST], tables[stratum, TOTAL] = first, total


@subroutine
def _count_run(baskets: Words, matching: Words, start: int, stop: int) -> tuple[int, int]:
    """How many of `baskets` lie from `start` up to `stop`, and how many of those are `matching`."""
    # Slices let the compiler see that no index is negative, and so use vector instructions.
    run, matches = baskets[start >> 6 : stop >> 6], matching[start >> 6 : stop >> 6]
    count = both = 0
    for word in range(len(run)):
        count += popcount(run[word])
        both += popcount(run[word] & matches[word])
    for edge, sign in ((stop, 1), (start, -1)):
        before = baskets[edge >> 6] & ~(_ALL << np.uint64(edge & 63))
        count += sign * popcount(before)
        both += sign * popcount(before & matching[edge >> 6])
    return count, both


@subroutine
def _clustering(
    customers: Int32s,
    bounds: Int64s,
    holding: Words,
    matching: Words,
    tables: Floats,
    residuals: Floats,
) -> tuple[float, float]:
    """The design effect of customers, and in effect how many of them the excess comes from.

    A matching basket's residual is whether it has the consequent, less the chance of that in its
    stratum. A habit makes one customer's residuals add up. `residuals` starts and ends as zeros.
    """
    excess = by_basket = by_customer = 0.0
    for collecting in range(2):
        for held in range(len(holding)):
            stratum = 0
            for word in range(len(matching)):
                bits = holding[held, word] & matching[word]
                while bits:
                    basket = 64 * word + trailing_zeros(bits)
                    bits &= bits - _ONE
                    if collecting:
                        by_customer += residuals[customers[basket]] ** 2
                        residuals[customers[basket]] = 0
                        continue
                    while basket >= bounds[held, stratum + 1]:
                        stratum += 1
                    chance = tables[stratum, SECOND] / tables[stratum, TOTAL]
                    residual = (held == len(holding) - 1) - chance
                    residuals[customers[basket]] += residual
                    excess, by_basket = excess + residual, by_basket + residual**2
    return max(1.0, by_customer / by_basket), excess**2 / by_customer
