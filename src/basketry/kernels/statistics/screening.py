"""Find the pairs and triples of items that are worth a test.

Items are ranked from commonest to rarest. A set is found from its rarest item, the anchor, by
counting the anchor's companions in the part of each of its baskets that comes before it.
"""

import math
from typing import NamedTuple

import numpy as np

from basketry.kernels.support.arrays import Bools, Floats, Int32s, Int64s, Rows, Words, as_int64
from basketry.kernels.support.intrinsics import popcount
from basketry.kernels.support.jit import allocating_kernel, subroutine

#: Triples are formed from this many of an anchor's companions.
CLOSEST = 64


class Ranked(NamedTuple):
    """Baskets and items, with each item known by its rank."""

    #: Per basket: its items, ascending. Only the part up to the anchors need be filled in.
    baskets: Rows
    #: Per basket: whether it can hold a set that is wanted.
    eligible: Bools
    #: Per rank and stratum: the share of the baskets that hold the item.
    shares: Floats


class Screen(NamedTuple):
    """What a set must reach."""

    least_count: int
    #: For pairs and for triples: about minus the log of the p-value, against independence.
    pair_surprise: float
    triple_surprise: float


@allocating_kernel
def screen_anchors(
    ranked: Ranked, first: int, holders: Rows, profiles: Floats, screen: Screen, out: Floats
) -> int:
    """Give the number of sets that pass. If it exceeds `len(out)`, call again with more room.

    The anchors start at rank `first`; `holders` has their baskets, and `profiles` the number of
    those in each stratum. A row of `out` is three ranks (for a pair the last is -1), the count,
    and the count expected of independent items.
    """
    item_count = first + len(profiles)
    tallies, slots = np.zeros(item_count, np.int32), np.full(item_count, CLOSEST, np.int32)
    frequent, closest = np.empty(item_count, np.int64), np.empty(CLOSEST + 1, np.int64)
    closeness, weights = np.empty(CLOSEST + 1), np.empty(profiles.shape[1])
    shares, found = ranked.shares, as_int64(0)
    for anchor in range(first, item_count):
        baskets = holders.codes[
            holders.offsets[anchor - first] : holders.offsets[anchor - first + 1]
        ]
        profile, rarity = profiles[anchor - first], 1 - len(baskets) / len(ranked.eligible)
        chosen = as_int64(0)
        for item in frequent[: _tally(ranked, anchor, baskets, screen, tallies, frequent)]:
            count, expected = as_int64(tallies[item]), _dot(profile, shares[item])
            if _surprise(count, expected, len(baskets), rarity) >= screen.pair_surprise:
                found = _record(out, found, (anchor, item, -1), count, expected)
            # Half, so that a common item is chosen even if it is no commoner here than elsewhere.
            chosen = _insert(closest, closeness, chosen, item, count - expected / 2)

        bitsets = np.zeros((chosen, len(baskets) // 64 + 1), np.uint64)
        _mark_closest(ranked, anchor, baskets, closest[:chosen], slots, tallies, bitsets)
        for one in range(chosen):
            for stratum in range(len(weights)):
                weights[stratum] = profile[stratum] * shares[closest[one], stratum]
            for other in range(one):
                count = _count_common(bitsets[one], bitsets[other])
                if count >= screen.least_count:
                    expected = _dot(weights, shares[closest[other]])
                    if _surprise(count, expected, len(baskets), rarity) >= screen.triple_surprise:
                        triple = anchor, closest[one], closest[other]
                        found = _record(out, found, triple, count, expected)
    return found


@subroutine
def _tally(
    ranked: Ranked, anchor: int, baskets: Int32s, screen: Screen, tallies: Int32s, frequent: Int64s
) -> int:
    """Count the anchor's companions, list those that reach the least count, and say how many."""
    codes, listed = ranked.baskets.codes.view(np.uint32), 0
    for basket in baskets:
        if ranked.eligible[basket]:
            for item in codes[ranked.baskets.offsets[basket] :]:
                if item == anchor:
                    break
                tallies[item] += 1
                if tallies[item] == screen.least_count:
                    frequent[listed] = item
                    listed += 1
    return listed


@subroutine
def _mark_closest(
    ranked: Ranked,
    anchor: int,
    baskets: Int32s,
    closest: Int64s,
    slots: Int32s,
    tallies: Int32s,
    bitsets: Words,
) -> None:
    """Give each of `closest` a bitset over the anchor's baskets, and set `tallies` back to zero."""
    codes = ranked.baskets.codes.view(np.uint32)
    for slot in range(len(closest)):
        slots[closest[slot]] = slot
    for place in range(len(baskets)):
        if ranked.eligible[baskets[place]]:
            word, bit = place >> 6, np.uint64(1) << np.uint64(place & 63)
            for item in codes[ranked.baskets.offsets[baskets[place]] :]:
                if item == anchor:
                    break
                tallies[item] = 0
                if slots[item] != CLOSEST:
                    bitsets[slots[item], word] |= bit
    for item in closest:
        slots[item] = CLOSEST


@subroutine
def _insert(items: Int64s, keys: Floats, size: int, item: int, key: float) -> int:
    """Put `item` in a list that descends by key and keeps `CLOSEST` items; give its new size."""
    place = size
    while place > 0 and (keys[place - 1], -items[place - 1]) < (key, -item):
        items[place], keys[place] = items[place - 1], keys[place - 1]
        place -= 1
    items[place], keys[place] = item, key
    return min(size + 1, CLOSEST)


@subroutine
def _surprise(count: int, expected: float, trials: int, rarity: float) -> float:
    """Half the Poisson deviance, scaled up because counts of common items vary less than that."""
    if count <= expected:
        return 0.0
    deviance = count * math.log(count / expected) - count + expected
    return deviance / ((1 - expected / trials) * rarity)


@subroutine
def _record(out: Floats, row: int, ranks: tuple[int, int, int], count: int, expected: float) -> int:
    if row < len(out):
        out[row, 0], out[row, 1], out[row, 2] = ranks
        out[row, 3], out[row, 4] = count, expected
    return row + 1


@subroutine
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for place in range(len(left)):
        total += left[place] * right[place]
    return total


@subroutine
def _count_common(left: Words, right: Words) -> int:
    count = 0
    for word in range(len(left)):
        count += popcount(left[word] & right[word])
    return count
