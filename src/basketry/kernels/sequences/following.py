"""Count the customers for whom B follows A, and what chance would give.

A step is exposed if it lacks A and lies in the window after a step with A. For one customer, chance
deals the steps that have B among all their steps that lack A, and succeeds if one is exposed. So
neither how often they shop nor how much they like B counts as evidence, and nor does B beside A.

Evenly spaced purchases of B hit a window more often than dealt ones do. So a second kind of chance
leaves B where it is, and deals A. And if a customer has A often, either would nearly always
succeed. So a pair may be `single`: then just one of each customer's purchases of A has a window.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from basketry.kernels.sequences.database import Reach, last_in_reach
from basketry.kernels.support.arrays import Bools, Floats, Int32s, Int64s, Records, Rows, as_int64
from basketry.kernels.support.jit import allocating_kernel, inlined, kernel, subroutine

#: What is found of a pair. `log_p` is the logarithm of the chance of so high a `count`, and
#: `direction` the z-score by which the excess after A is greater than that before it. `twin` is
#: an item that cannot be told from `first` as the cause, or -1.
PAIR = np.dtype(
    (
        np.record,
        [(name, np.int64) for name in ("first", "later", "single", "twin", "count")]
        + [
            (name, float)
            for name in ("expected", "variance", "lag", "log_p", "direction", "p_value")
        ],
    )
)
_AFTER, _BEFORE = 1, 2
_EXCESS, _VARIANCE, _BESIDE, _FOLLOWS = range(4)
# Beyond this many steps with B, it makes next to no difference that their number is fixed.
_MOST_DEALT = 32


class Timelines(NamedTuple):
    #: The steps of each customer.
    offsets: Int64s
    #: Per step: the last step in its window; whether the data shows all of that window, and all of
    #: one before it; and its time or its number, for lags.
    window_ends: Int64s
    is_whole: Bools
    has_past: Bools
    clock: Int64s
    #: Per step: whether `assess` passes over it, unless it has A.
    is_taken: Bools
    #: A purchase is a customer and an item. Each item has its purchases, by rising customer, and
    #: each purchase has its steps.
    buyers: Rows
    purchases: Rows


@kernel
def find_window_ends(offsets: Int64s, reach: Reach, window_ends: Int64s) -> None:
    for customer in range(len(offsets) - 1):
        last = offsets[customer]
        for step in range(offsets[customer], offsets[customer + 1]):
            window_ends[step] = last = last_in_reach(reach, step, last, offsets[customer + 1])


@allocating_kernel
def screen(
    lines: Timelines,
    steps: Rows,
    bought: Rows,
    times_bought: Int32s,
    firsts: Int64s,
    bars: Any,
    single: bool,
) -> tuple[Int32s, Int32s, Floats]:
    """The pairs of one of `firsts` and a later item that may be significant, with their excess.

    `steps` and `bought` have the possible later items of each step and each customer. A pair passes
    if the exponent of Bennett's bound on its tail reaches the sum of its two items' `bars`.
    """
    first_bars, later_bars = bars
    sums, touched = np.zeros((len(later_bars), 4)), np.empty(len(later_bars) + 1, np.uint32)
    chances = np.zeros((np.diff(lines.offsets).max() if len(firsts) else 0) + 1)
    step_items, own_items = steps.codes.view(np.uint32), bought.codes.view(np.uint32)
    passed_firsts, passed_laters, excesses = [], [], []
    for first in firsts:
        touched_count = 0
        for purchase in range(lines.buyers.offsets[first], lines.buyers.offsets[first + 1]):
            customer, own = (
                lines.buyers.codes[purchase],
                lines.purchases.codes[_span(lines.purchases, purchase)],
            )
            others = lines.offsets[customer + 1] - lines.offsets[customer] - len(own)
            exposed, whole = as_int64(0), _count_whole(lines, own)
            since = customer % whole if single and whole else 0
            opening = since, min(since + 1, whole) if single else whole
            for index in range(len(own)):
                start, stop = _exposed_after(lines, own, index, opening)
                exposed += stop - start
            if exposed == 0 or exposed == others:  # chance could do nothing else
                continue
            for index in range(len(own)):
                start, stop = _exposed_after(lines, own, index, opening)
                for item in step_items[steps.offsets[start - 1] : steps.offsets[start]]:
                    sums[item, _BESIDE] += 1
                for item in step_items[steps.offsets[start] : steps.offsets[stop]]:
                    sums[item, _FOLLOWS] = 1
            misses, dealt = 1.0, 0
            while misses > 1e-9:
                misses *= (others - exposed - dealt) / (others - dealt)
                dealt += 1
                chances[dealt] = 1 - misses
            some = slice(bought.offsets[customer], bought.offsets[customer + 1])
            items, counts = own_items[some], times_bought[some]
            for index in range(len(items)):
                item = items[index]
                chance = chances[np.uint64(min(counts[index] - int(sums[item, _BESIDE]), dealt))]
                touched[np.uint64(touched_count)] = item
                touched_count += sums[item, _VARIANCE] == 0
                sums[item, _EXCESS] += sums[item, _FOLLOWS] - chance
                sums[item, _VARIANCE] += chance * (1 - chance) + 1e-12
                sums[item, _BESIDE] = sums[item, _FOLLOWS] = 0
        for item in touched[:touched_count]:
            excess, variance = sums[item, _EXCESS], sums[item, _VARIANCE]
            sums[item, _EXCESS] = sums[item, _VARIANCE] = 0
            bar = first_bars[first] + later_bars[item]
            may_pass = excess > 0.5 and excess**2 >= 2 * variance * bar
            if may_pass and (variance + excess) * math.log1p(excess / variance) - excess >= bar:
                passed_firsts.append(np.int32(first))
                passed_laters.append(np.int32(item))
                excesses.append(excess)
    return np.array(passed_firsts, np.int32), np.array(passed_laters, np.int32), np.array(excesses)


@inlined
def _span(rows: Rows, index: int) -> slice:
    return slice(rows.offsets[index], rows.offsets[index + 1])


@inlined
def _count_whole(lines: Timelines, own: Int32s) -> int:
    whole = as_int64(0)
    for step in own:
        whole += lines.is_whole[step]
    return whole


@inlined
def _exposed_after(
    lines: Timelines, own: Int32s, index: int, opening: tuple[int, int]
) -> tuple[int, int]:
    """The exposed steps between one of a customer's `own` steps with A and the next.

    Only those in the range `opening` have a window.
    """
    start, latest = as_int64(own[index]) + 1, min(index, opening[1] - 1)
    stop = lines.window_ends[own[latest]] + 1 if latest >= opening[0] else start
    return start, max(start, min(stop, as_int64(own[index + 1])) if index + 1 < len(own) else stop)


@allocating_kernel
def assess(lines: Timelines, rates: Floats, pairs: Records) -> None:
    """Fill in the figures of `pairs`, which all have the same later item.

    `rates` has the chance of that item in each step of its buyers. If it is empty, all are alike,
    and the figures are the less favourable of dealing B and of dealing A.
    """
    later = pairs[0].later
    buyers, first_purchase = (
        lines.buyers.codes[_span(lines.buyers, later)],
        lines.buyers.offsets[later],
    )
    longest = (lines.offsets[buyers + 1] - lines.offsets[buyers]).max()
    sides, own_rates = np.empty(longest, np.int8), np.empty(longest if len(rates) else 0)
    chances, lags, table = np.empty(len(buyers)), np.empty(len(buyers)), np.empty(_MOST_DEALT + 1)
    by_first = np.empty(len(buyers))
    for pair in pairs:
        theirs, shared, count = lines.buyers.codes[_span(lines.buyers, pair.first)], 0, 0
        lead = spread = 0.0
        for place in range(len(buyers)):
            their_place = np.searchsorted(theirs, buyers[place])
            if their_place == len(theirs) or theirs[their_place] != buyers[place]:
                continue
            with_first = lines.purchases.codes[
                _span(lines.purchases, lines.buyers.offsets[pair.first] + their_place)
            ]
            with_later = lines.purchases.codes[_span(lines.purchases, first_purchase + place)]
            opening = (
                with_first[_one_of(lines, with_first, buyers[place]) :][:1]
                if pair.single
                else with_first
            )
            own_steps = with_first, opening, with_later
            others, dealt, hits, lag = _walk(
                lines, buyers[place], own_steps, rates, sides, own_rates
            )
            if len(rates) == 0:
                by_first[shared] = _chance_by_first(lines, buyers[place], own_steps)
            after = _chance(sides[:others], _AFTER, own_rates[:others], dealt, table)
            before = _chance(sides[:others], _BEFORE, own_rates[:others], dealt, table)
            difference = (hits & _AFTER != 0) - after - ((hits & _BEFORE != 0) - before)
            lead, spread = lead + difference, spread + difference**2
            chances[shared], lags[count] = after, lag
            shared, count = shared + 1, count + (hits & _AFTER != 0)
        own = chances[:shared]
        pair.count, pair.expected, pair.variance = count, own.sum(), (own * (1 - own)).sum()
        pair.log_p, pair.direction = _log_tail(own, count), lead / math.sqrt(spread + 1e-9)
        pair.lag = np.median(lags[:count]) if count else np.nan
        if len(rates) == 0:
            pair.expected = max(pair.expected, by_first[:shared].sum())
            pair.log_p = max(pair.log_p, _log_tail(by_first[:shared], count))


@subroutine
def _one_of(lines: Timelines, own: Int32s, customer: int) -> int:
    """The place of one whole window. To take the first would find B after A in any phase."""
    skipped = customer % max(_count_whole(lines, own), 1)
    for index in range(len(own)):
        skipped -= lines.is_whole[own[index]]
        if skipped < 0:
            return index
    return len(own)


@subroutine
def _walk(
    lines: Timelines,
    customer: int,
    own_steps: tuple[Int32s, Int32s, Int32s],
    rates: Floats,
    sides: Any,
    own_rates: Floats,
) -> tuple[int, int, int, float]:
    """Mark which side of A each of a customer's other steps is on, if it is near enough.

    `own_steps` are those with A, those of them that may open a window, and those with B. Gives the
    number of other steps and of those with B; the sides that B is on; and the lag from A to the
    first B after it.
    """
    with_first, opening, with_later = own_steps
    others = dealt = hits = next_first = next_opening = next_later = 0
    exposed_until, lag = as_int64(-1), 0.0
    # The windows before A mirror those after it, or two regular habits would seem to have an order.
    first_with_past = 0
    while first_with_past < len(opening) - 1 and not lines.has_past[opening[first_with_past]]:
        first_with_past += 1
    for step in range(lines.offsets[customer], lines.offsets[customer + 1]):
        has_later = next_later < len(with_later) and with_later[next_later] == step
        next_later += has_later
        side = _AFTER if step <= exposed_until else 0
        if next_opening < len(opening):
            ahead = opening[max(next_opening, first_with_past)]
            side |= _BEFORE if ahead <= lines.window_ends[step] else 0
            if opening[next_opening] == step:
                exposed_until = lines.window_ends[step] if lines.is_whole[step] else exposed_until
                next_opening += 1
        has_first = next_first < len(with_first) and with_first[next_first] == step
        next_first += has_first
        if has_first or lines.is_taken[step]:
            continue
        if has_later:
            if side & ~hits & _AFTER:
                lag = float(lines.clock[step] - lines.clock[with_first[next_first - 1]])
            dealt, hits = dealt + 1, hits | side
        sides[others] = side
        if len(rates):
            own_rates[others] = rates[step]
        others += 1
    return others, dealt, hits, lag


@subroutine
def _chance_by_first(
    lines: Timelines, customer: int, own_steps: tuple[Int32s, Int32s, Int32s]
) -> float:
    """The chance of B in a window, if B stays put and the windows are dealt among the other steps.

    A step with both items keeps its window, so that B beside A is no evidence here either.
    And no window is dealt to where its only B would be in such a step, which could not count.
    """
    with_first, opening, with_later = own_steps
    first, opener, later = len(with_first) - 1, len(opening) - 1, len(with_later) - 1
    next_later = next_both = lines.offsets[-1]
    places = leading = dealt = 0
    for step in range(lines.offsets[customer + 1] - 1, lines.offsets[customer] - 1, -1):
        has_first = first >= 0 and with_first[first] == step
        opens = opener >= 0 and opening[opener] == step
        has_later = later >= 0 and with_later[later] == step
        first, opener, later = first - has_first, opener - opens, later - has_later
        leads = next_later <= lines.window_ends[step]
        is_free = not has_first and (leads or next_both > lines.window_ends[step])
        if lines.is_whole[step] and (opens or is_free):
            if not has_later:
                places, leading, dealt = places + 1, leading + leads, dealt + opens
            elif opens and leads:
                return 1.0
        if has_later and has_first:
            next_both = step
        elif has_later:
            next_later = step
    return _chance_of_any(places, leading, dealt)


@inlined
def _chance_of_any(places: int, marked: int, dealt: int) -> float:
    """That one of the `marked` places is among so many that are `dealt` without replacement."""
    misses = 1.0
    for index in range(dealt):
        misses *= max(places - marked - index, 0) / (places - index)
    return 1 - misses


@subroutine
def _chance(sides: Any, side: int, rates: Floats, dealt: int, table: Floats) -> float:
    """The chance that some step on `side` has B, given that `dealt` of all the steps do."""
    exposed = 0
    for each in sides:
        exposed += each & side != 0
    if dealt == 0 or exposed == 0:
        return 0.0
    if dealt + exposed > len(sides):
        return 1.0
    if len(rates) == 0:
        return _chance_of_any(len(sides), exposed, dealt)
    misses, total = 1.0, 0.0
    for index in range(len(sides)):
        total += rates[index]
        misses *= 1 - rates[index] if sides[index] & side else 1.0
    if dealt > _MOST_DEALT:
        return float(1 - misses ** (dealt / total))
    # The chance of each number of steps with B: among the unexposed steps, and then among all.
    table[: dealt + 1], table[0] = 0, 1
    for wanted in (0, side):
        for index in range(len(sides)):
            if sides[index] & side == wanted:
                for number in range(dealt, 0, -1):
                    table[number] += rates[index] * (table[number - 1] - table[number])
                table[0] *= 1 - rates[index]
        misses *= 1.0 if wanted else table[dealt]
    return float(max(0.0, 1 - misses / table[dealt])) if table[dealt] > 0 else 1.0


@subroutine
def _log_tail(chances: Floats, count: int) -> float:
    """The log of the chance of `count` successes or more: Chernoff's bound, with Bahadur and Rao's
    factor where that is below 1.
    """
    low, high = 0.0, 24.0
    for _ in range(18):  # find the tilt under which `count` is the mean
        tilt = (low + high) / 2
        odds, mean, variance = math.exp(tilt), 0.0, 0.0
        for chance in chances:
            tilted = chance * odds / (1 + chance * (odds - 1))
            mean, variance = mean + tilted, variance + tilted * (1 - tilted)
        low, high = (tilt, high) if mean < count else (low, tilt)
    bound = -tilt * count
    for chance in chances:
        bound += math.log1p(chance * (odds - 1))
    return min(
        0.0, bound - math.log(max(1.0, (1 - 1 / odds) * math.sqrt(2 * math.pi * abs(variance))))
    )
