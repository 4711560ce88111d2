"""Find the pairs and triples of items that are worth a test.

Items are ranked from commonest to rarest. A set is found from its rarest item, the anchor, by
counting the anchor's companions in the part of each of its baskets that comes before it.
"""

import math
from typing import NamedTuple

import numpy as np

from basketry.kernels.support.arrays import Bools, Floats, Int32s, Int64s, Rows, Words, as_int64
from basketry.kernels.support.intrinsics import popcount, prefetch
from basketry.kernels.support.jit import allocating_kernel, kernel, subroutine

#: Triples are formed from this many of an anchor's companions.
CLOSEST = 64
_BASKETS_AHEAD = 8


class Ranked(NamedTuple):
    """Baskets and items, with each item known by its rank."""

    #: Per basket: its items, ascending. Only the part up to the anchors need be filled in.
    baskets: Rows
    #: Per basket: whether it can hold a set that is wanted.
    eligible: Bools
    #: Per rank: its item; and per item, its baskets.
    items: Int64s
    holders: Rows
    #: Per rank and stratum of size: the share of the baskets that hold the item.
    shares: Floats
    #: Per rank and stratum: the item's baskets, by their size without it.
    profiles: Floats
    #: Per rank: its closest companions, and how many baskets it shares with each. A count of 0
    #: is no companion. With no columns, none are sought.
    closest: Int32s
    together: Int32s


class Screen(NamedTuple):
    """What a set must reach."""

    least_count: int
    #: About minus the log of the p-value, against independence.
    surprise: float


@kernel
def fill_profiles(ranked: Ranked, start: int, stop: int, strata: Int32s, totals: Floats) -> None:
    """`strata` has each basket's stratum by its whole size, and below that by its size less one."""
    for rank in range(start, stop):
        for basket in ranked.holders.codes[_holders(ranked, rank)]:
            ranked.shares[rank, strata[0, basket]] += 1
            ranked.profiles[rank, strata[1, basket]] += 1
        for stratum in range(len(totals)):
            ranked.shares[rank, stratum] /= totals[stratum]


@allocating_kernel
def screen_pairs(ranked: Ranked, start: int, stop: int, screen: Screen, out: Floats) -> int:
    """Give the number of pairs that pass. If it exceeds `len(out)`, call again with more room.

    The anchors are the ranks from `start` up to `stop`. A row of `out` is three ranks (for a pair
    the last is -1), the count, and the count expected of independent items.
    """
    tallies, frequent = np.zeros(stop, np.int32), np.empty(stop + 1, np.int64)
    closest, closeness = np.empty(CLOSEST + 1, np.int64), np.empty(CLOSEST + 1)
    found = as_int64(0)
    for anchor in range(start, stop):
        baskets = ranked.holders.codes[_holders(ranked, anchor)]
        rarity, chosen = 1 - len(baskets) / len(ranked.eligible), as_int64(0)
        # It is quicker to sweep the tallies than to walk the baskets again, unless those are few.
        sweep = _tally(ranked, anchor, baskets, tallies) * 8 > anchor
        listed = _list_frequent(ranked, anchor, sweep, screen.least_count, tallies, frequent)
        for entry in frequent[:listed]:
            item, count = entry >> 32, entry & 0xFFFFFFFF
            expected = _dot(ranked.profiles[anchor], ranked.shares[item])
            if _could_surprise(count, expected, len(baskets), rarity, screen.surprise):
                found = _record(out, found, (anchor, item, -1), count, expected)
            if ranked.closest.shape[1]:
                # Half, so that a common item is chosen even if it is no commoner here.
                chosen = _insert(closest, closeness, chosen, entry, count - expected / 2)
        for place in range(chosen):
            ranked.closest[anchor, place] = closest[place] >> 32
            ranked.together[anchor, place] = closest[place] & 0xFFFFFFFF
    return found


@allocating_kernel
def screen_triples(ranked: Ranked, start: int, stop: int, screen: Screen, out: Floats) -> int:
    """As `screen_pairs`, which must have run for these anchors."""
    slots, closest = np.full(stop, CLOSEST, np.int32), np.empty(CLOSEST, np.int64)
    shares, weights, found = ranked.shares, np.empty(ranked.shares.shape[1]), as_int64(0)
    for anchor in range(start, stop):
        chosen = as_int64(0)
        for place in range(CLOSEST):
            closest[chosen] = ranked.closest[anchor, place]
            chosen += ranked.together[anchor, place] >= screen.least_count
        if chosen < 2:
            continue
        baskets = ranked.holders.codes[_holders(ranked, anchor)]
        rarity = 1 - len(baskets) / len(ranked.eligible)
        bitsets = np.zeros((chosen, len(baskets) // 64 + 1), np.uint64)
        _mark_closest(ranked, baskets, closest[:chosen], slots, bitsets)
        for one in range(chosen):
            for stratum in range(len(weights)):
                weights[stratum] = ranked.profiles[anchor, stratum] * shares[closest[one], stratum]
            for other in range(one):
                count = _count_common(bitsets[one], bitsets[other])
                if count >= screen.least_count:
                    expected = _dot(weights, shares[closest[other]])
                    if _could_surprise(count, expected, len(baskets), rarity, screen.surprise):
                        triple = anchor, closest[one], closest[other]
                        found = _record(out, found, triple, count, expected)
    return found


@subroutine
def _holders(ranked: Ranked, rank: int) -> slice:
    """Where an item's baskets are in `ranked.holders.codes`."""
    item, offsets = ranked.items[rank], ranked.holders.offsets
    return slice(offsets[item], offsets[item + 1])


@subroutine
def _tally(ranked: Ranked, anchor: int, baskets: Int32s, tallies: Int32s) -> int:
    """Count the anchor's companions, and say how many there were in all."""
    codes, offsets, steps = ranked.baskets.codes.view(np.uint32), ranked.baskets.offsets, 0
    for place in range(len(baskets)):
        prefetch(
            ranked.baskets.codes, offsets[baskets[min(place + _BASKETS_AHEAD, len(baskets) - 1)]]
        )
        if ranked.eligible[baskets[place]]:
            for item in codes[offsets[baskets[place]] :]:
                if item == anchor:
                    break
                tallies[item] += 1
                steps += 1
    return steps


@subroutine
def _list_frequent(
    ranked: Ranked, anchor: int, sweep: bool, least_count: int, tallies: Int32s, frequent: Int64s
) -> int:
    """List each frequent companion above its count's 32 bits, and set `tallies` back to zero."""
    listed = as_int64(0)
    if sweep:
        for rank in range(anchor):
            frequent[listed] = as_int64(rank) << 32 | as_int64(tallies[rank])
            listed += tallies[rank] >= least_count
            tallies[rank] = 0
        return listed
    for basket in ranked.holders.codes[_holders(ranked, anchor)]:
        for item in ranked.baskets.codes.view(np.uint32)[ranked.baskets.offsets[basket] :]:
            if item == anchor:
                break
            frequent[listed] = as_int64(item) << 32 | as_int64(tallies[item])
            listed += tallies[item] >= least_count
            tallies[item] = 0
    return listed


@subroutine
def _mark_closest(
    ranked: Ranked, baskets: Int32s, closest: Int64s, slots: Int32s, bitsets: Words
) -> None:
    """Give each of `closest` a bitset over the anchor's baskets."""
    codes, last = ranked.baskets.codes.view(np.uint32), as_int64(0)
    for slot in range(len(closest)):
        slots[closest[slot]], last = slot, max(last, closest[slot])
    for place in range(len(baskets)):
        if ranked.eligible[baskets[place]]:
            word, bit = place >> 6, np.uint64(1) << np.uint64(place & 63)
            for item in codes[ranked.baskets.offsets[baskets[place]] :]:
                if item > last:  # the anchor itself, at the latest
                    break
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
def _could_surprise(count: int, expected: float, trials: int, rarity: float, least: float) -> bool:
    """By half the Poisson deviance, scaled up because counts of common items vary less."""
    if count <= expected:
        return least < 0
    least *= (1 - expected / trials) * rarity
    if (count - expected) ** 2 < 2 * expected * least:  # a bound, which spares the logarithm
        return False
    return least <= 0 or count * math.log(count / expected) - count + expected >= least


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
