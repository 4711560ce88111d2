"""Count a rule's 2 × 2 table in each stratum, and test it.

Baskets are numbered by group and then by rising size, so a stratum is a run of bits in a bitset of
baskets. Only the strata that hold the antecedent are visited.
"""

import math
from typing import NamedTuple

import numpy as np

from basketry.kernels.statistics.mantel_haenszel import (
    BOTH,
    FIRST,
    SECOND,
    SUMS,
    TOTAL,
    add_up,
    normal_score,
)
from basketry.kernels.support.arrays import (
    Bools,
    Floats,
    Int32s,
    Int64s,
    Rows,
    UInt32s,
    Words,
    as_int64,
)
from basketry.kernels.support.intrinsics import popcount, trailing_zeros
from basketry.kernels.support.jit import allocating_kernel, inlined, kernel, subroutine

#: What `assess_rules` gives for each rule, in order.
FIELDS = ("consequent_count", "tail", "design_effect", *SUMS)

_ONE = np.uint64(1)
_ALL = ~np.uint64(0)
# The columns of `visits`, which has a row for each stratum: the last rule to meet it and its row
# in that rule's tables; then the rule for which its margins were counted, and those margins.
_MET_BY, _ROW, _COUNTED_FOR, _SECOND, _TOTAL = range(5)


class Index(NamedTuple):
    """Which baskets hold each item."""

    #: Per item: its baskets, ascending.
    holders: Rows
    #: Per item: its row in `bitsets`, or -1 if it is too rare to be worth one.
    bitset_of: Int32s
    bitsets: Words
    #: Per basket: its customer, from 0. Empty if customers are not known.
    customers: Int32s


class Layout(NamedTuple):
    """The strata. Each array has a row for baskets with 0, 1, ... of the consequent's items."""

    #: Where each stratum starts, and where the last one ends.
    bounds: Int64s
    #: The stratum of each basket.
    strata: Int32s
    leave_one_out: bool


class RulesToTest(NamedTuple):
    """Rules, each to be tested among the baskets that hold its `given` items."""

    given: Rows
    antecedents: Rows
    consequents: Rows
    #: Per rule: whether its consequent counts towards a basket's size.
    counted: Bools


@kernel
def fill_bitsets(index: Index) -> None:
    for item in range(len(index.bitset_of)):
        if index.bitset_of[item] >= 0:
            _mark(index.holders, item, index.bitsets[index.bitset_of[item]])


@allocating_kernel
def assess_rules(
    index: Index, layout: Layout, rules: RulesToTest, order: Int64s, band: Floats, out: Floats
) -> None:
    """Test the rules in `order`, and fill their rows of `out`.

    Neighbours with the same consequent share work. A z outside `band` is only a rough one.
    """
    words, strata = index.bitsets.shape[1], layout.bounds.shape[1] - 1
    scope, matching = np.empty(words, np.uint64), np.empty(words, np.uint64)
    spare, holding = np.empty(words, np.uint64), np.empty((len(layout.bounds), words), np.uint64)
    tables, visits = np.empty((strata, 4)), np.full((strata, 5), -1, np.int64)
    members, residuals = np.empty(64 * words, np.uint32), np.zeros(len(index.customers))
    leader, size, consequent_count = as_int64(-1), as_int64(0), as_int64(0)
    for rule in order:
        if leader < 0 or not (
            _is_same(rules.consequents, rule, leader) and _is_same(rules.given, rule, leader)
        ):
            for word in range(words):
                scope[word] = _ALL
            scope[-1] = ~(_ALL << np.uint64(layout.bounds[0, -1] & 63))
            narrow(index, rules.given, rule, scope, spare)
            size = _split_by_items_held(index, rules.consequents, rule, scope, holding, spare)
            leader = rule
            consequent_count = _count_run(holding[size], scope, 0, layout.bounds[0, -1])[0]
        split = _Split(holding[: size + 1], layout.bounds, layout.strata, int(rules.counted[rule]))

        start, stop = rules.antecedents.offsets[rule], rules.antecedents.offsets[rule + 1]
        item, listed = rules.antecedents.codes[start], as_int64(0)
        holders = index.holders.codes[index.holders.offsets[item] : index.holders.offsets[item + 1]]
        if stop - start == 1 and len(holders) <= words:
            for basket in holders:
                members[listed] = basket
                listed += has(scope, basket)
            rows = _tabulate_list(split, members[:listed], rule, leader, visits, tables)
        else:
            for word in range(words):
                matching[word] = scope[word]
            narrow(index, rules.antecedents, rule, matching, spare)
            rows = _tabulate_runs(split, matching, rule, visits, tables)
            if len(residuals):
                listed = _list_bits(matching, members)

        moments = add_up(tables[:rows], layout.leave_one_out, out[rule, 3:])
        design_effect, customers = 1.0, math.inf
        if len(residuals) and listed:
            design_effect, customers = _clustering(
                index.customers, split, members[:listed], visits, tables, residuals
            )
        inflation = math.sqrt(design_effect)
        score = normal_score(tables[:rows], moments, band[0] * inflation, band[1] * inflation)
        if score > 0:
            score /= inflation
            if customers < 2:
                score = min(score, math.sqrt(customers))
        out[rule, 0], out[rule, 2] = consequent_count, design_effect
        out[rule, 1] = math.erfc(score / math.sqrt(2)) / 2


class _Split(NamedTuple):
    """The baskets in scope by how many of a consequent's items they hold, and their strata."""

    holding: Words
    bounds: Int64s
    strata: Int32s
    #: How many rows down the layout each item held moves a basket: 1 or 0.
    step: int


@inlined
def has(bitset: Words, basket: int) -> int:
    return as_int64((bitset[basket >> 6] >> np.uint64(basket & 63)) & _ONE)


@inlined
def _items_held(holding: Words, basket: int) -> int:
    word, bit = np.uint64(basket >> 6), np.uint64(basket & 63)
    held = as_int64((holding[1, word] >> bit) & _ONE)
    for count in range(2, len(holding)):
        held += count * as_int64((holding[count, word] >> bit) & _ONE)
    return held


@subroutine
def _is_same(sets: Rows, one: int, other: int) -> bool:
    start, size = sets.offsets[one], sets.offsets[one + 1] - sets.offsets[one]
    same: bool = size == sets.offsets[other + 1] - sets.offsets[other]
    for place in range(size):
        same = same and sets.codes[start + place] == sets.codes[sets.offsets[other] + place]
    return same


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
def narrow(index: Index, sets: Rows, row: int, baskets: Words, spare: Words) -> None:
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
def _tabulate_list(
    split: _Split, members: UInt32s, rule: int, leader: int, visits: Int64s, tables: Floats
) -> int:
    """Make a table for each stratum that `members` are in, and say how many there are."""
    rows, size = as_int64(0), len(split.holding) - 1
    for basket in members:
        held = _items_held(split.holding, basket)
        stratum = split.strata[held * split.step, basket]
        if visits[stratum, _MET_BY] != rule:
            if visits[stratum, _COUNTED_FOR] != leader:
                _, _, second, total = _count_stratum(split, split.holding[0], stratum)
                visits[stratum, _COUNTED_FOR] = leader
                visits[stratum, _SECOND], visits[stratum, _TOTAL] = second, total
            visits[stratum, _MET_BY], visits[stratum, _ROW] = rule, rows
            tables[rows, BOTH] = tables[rows, FIRST] = 0
            tables[rows, SECOND] = visits[stratum, _SECOND]
            tables[rows, TOTAL] = visits[stratum, _TOTAL]
            rows += 1
        tables[visits[stratum, _ROW], FIRST] += 1
        tables[visits[stratum, _ROW], BOTH] += held == size
    return rows


@subroutine
def _tabulate_runs(
    split: _Split, matching: Words, rule: int, visits: Int64s, tables: Floats
) -> int:
    """The same from a bitset, which is quicker for many baskets."""
    rows = as_int64(0)
    for held in range(len(split.holding)):
        holding, start = split.holding[held], as_int64(0)
        while start >> 6 < len(matching):
            bits = (matching[start >> 6] & holding[start >> 6]) >> np.uint64(start & 63)
            if not bits:
                start = (start | 63) + 1
                continue
            stratum = split.strata[held * split.step, start + trailing_zeros(bits)]
            start = split.bounds[held * split.step, stratum + 1]
            if visits[stratum, _MET_BY] != rule:
                visits[stratum, _MET_BY], visits[stratum, _ROW] = rule, rows
                both, first, second, total = _count_stratum(split, matching, stratum)
                tables[rows, BOTH], tables[rows, FIRST] = both, first
                tables[rows, SECOND], tables[rows, TOTAL] = second, total
                rows += 1
    return rows


@inlined
def _count_stratum(split: _Split, matching: Words, stratum: int) -> tuple[int, int, int, int]:
    first = total = both = second = as_int64(0)
    for held in range(len(split.holding)):
        row = held * split.step
        start, stop = split.bounds[row, stratum], split.bounds[row, stratum + 1]
        second, both = _count_run(split.holding[held], matching, start, stop)
        first, total = first + both, total + second
    return both, first, second, total  # the last baskets counted had the whole consequent


@inlined
def _count_run(baskets: Words, matching: Words, start: int, stop: int) -> tuple[int, int]:
    """How many of `baskets` lie from `start` up to `stop`, and how many of those are `matching`."""
    # Unsigned indices cannot be negative, which lets the compiler use vector instructions.
    first, last = np.uint64(start >> 6), np.uint64(stop >> 6)
    before = baskets[first] & ~(_ALL << np.uint64(start & 63))
    after = baskets[last] & ~(_ALL << np.uint64(stop & 63))
    count = popcount(after) - popcount(before)
    both = popcount(after & matching[last]) - popcount(before & matching[first])
    for word in range(first, last):
        count += popcount(baskets[word])
        both += popcount(baskets[word] & matching[word])
    return count, both


@subroutine
def _list_bits(bitset: Words, members: UInt32s) -> int:
    listed = as_int64(0)
    for word in range(len(bitset)):
        bits = bitset[word]
        while bits:
            members[listed] = 64 * word + trailing_zeros(bits)
            bits &= bits - _ONE
            listed += 1
    return listed


@subroutine
def _clustering(
    customers: Int32s,
    split: _Split,
    members: UInt32s,
    visits: Int64s,
    tables: Floats,
    residuals: Floats,
) -> tuple[float, float]:
    """The design effect of customers, and in effect how many of them the excess comes from.

    A member's residual is whether it has the consequent, less the chance of that in its stratum.
    A habit makes one customer's residuals add up. `residuals` starts and ends as zeros.
    """
    excess = by_basket = by_customer = 0.0
    whole = len(split.holding) - 1
    for basket in members:
        held = _items_held(split.holding, basket)
        row = np.uint64(visits[np.uint32(split.strata[held * split.step, basket]), _ROW])
        residual = (held == whole) - tables[row, SECOND] / tables[row, TOTAL]
        residuals[np.uint32(customers[basket])] += residual
        excess, by_basket = excess + residual, by_basket + residual * residual
    for basket in members:
        customer = np.uint32(customers[basket])
        by_customer += residuals[customer] * residuals[customer]
        residuals[customer] = 0
    if by_customer == 0:
        return 1.0, 0.0
    return max(1.0, by_customer / by_basket), excess**2 / by_customer
