"""Split itemsets into rules.

A consequent grows an item at a time, and stops when the confidence falls short, since moving a
further item across can only lower it. Each block of itemsets is walked twice: to size its rules,
so that too many are refused before any is built, and then to write them in place.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from basketry.kernels.support.arrays import (
    Bools,
    CountedSets,
    Int32s,
    Int64s,
    Rows,
    Words,
    as_int64,
    join_rows,
)
from basketry.kernels.support.gathering import take_rows
from basketry.kernels.support.intrinsics import atomic_load, product_at_least
from basketry.kernels.support.jit import inlined, kernel
from basketry.kernels.support.set_index import (
    ABSENT,
    build_index,
    find,
    find_all,
    fingerprint_of,
    key_of,
    minus,
    plus,
    prefetch_slot,
)
from basketry.runtime.threads import LimitExceededError, SharedLimit, balanced_spans, parallel_map

_CODES_PER_TASK = 1 << 16
_CODES_PER_SPLIT = 16  # a longer split that awaits counts is charged as several, for its memory
_PROBES, _PROBE_STEPS = 256, 32
# A split is a rule, or is undecided while the count of a side is unknown.
_RULE, _UNDECIDED, _NEITHER = range(3)

SetCounter = Callable[[Rows], Int64s]


class RuleGoal(NamedTuple):
    """Which rules to keep. Thresholds are (numerator, denominator), and `on_*` mark items."""

    basket_count: int
    min_confidence: tuple[int, int]
    min_lift: tuple[int, int]
    max_consequent: int
    on_left: Bools
    on_right: Bools


class Splits(NamedTuple):
    """Rules as arrays."""

    antecedents: Rows
    consequents: Rows
    counts: Int64s
    antecedent_counts: Int64s
    consequent_counts: Int64s


class _Work(NamedTuple):
    moved: Bools  # per item of the itemset: whether it is in the consequent
    movable: Int64s  # the places of the items that may be on either side
    picks: Int64s  # the indices in `movable` of those that are moved, ascending
    cursors: Int64s  # per kind of split: the splits, antecedent codes and consequent codes so far
    has_splits: Bools  # per itemset: whether measuring found any split to write
    stop: Int64s


def find_rules(
    itemsets: CountedSets,
    goal: RuleGoal,
    count_sets: SetCounter,
    limits: tuple[int, int],
    threads: int,
) -> Splits:
    """The rules whose two sides together make one of `itemsets`, which are distinct.

    `count_sets` is asked for the counts of any sides that are not among `itemsets` themselves.
    Raises `LimitExceededError` past `limits`: of the rules, or of the splits that await counts.
    """
    known = [itemsets]
    while True:
        walker = _Walker(itemsets, build_index(known, threads), goal, threads)
        sizes = walker.measure(limits)
        if not sizes[:, _UNDECIDED].any():
            return walker.write(sizes, _RULE)
        undecided = walker.write(sizes, _UNDECIDED)
        unknown = [
            take_rows(sides, np.flatnonzero(counts == ABSENT), threads)
            for sides, counts in zip(undecided[:2], undecided[3:], strict=True)
        ]
        wanted = _distinct(join_rows(unknown), threads)
        known.append(CountedSets(wanted, count_sets(wanted)))
        if len(known) == 2:  # later rounds could fill the memory before they reach a limit
            confident = _fewest_confident(itemsets, walker.has_splits, goal, count_sets, limits[0])
            # With no least lift these are rules. With one, each antecedent must still be counted.
            if max(confident) > limits[1] or (goal.min_lift[0] == 0 and sum(confident) > limits[0]):
                raise LimitExceededError


def _fewest_confident(
    itemsets: CountedSets, among: Bools, goal: RuleGoal, count_sets: SetCounter, limit: int
) -> list[int]:
    """For each of the longest itemsets, a lower bound on its confident splits.

    An antecedent takes the rarest items until it is confident; so is every one that contains it.
    Nothing is counted unless the bounds could add up to more than `limit`.
    """
    (offsets, codes), (numerator, denominator) = itemsets.rows, goal.min_confidence
    longest = np.argsort(-np.diff(offsets) * among, kind="stable")[: min(among.sum(), _PROBES)]
    wholes = [codes[offsets[index] : offsets[index + 1]] for index in longest]
    if sum(_subsets(len(whole), goal.max_consequent) for whole in wholes) <= limit:
        return [0]
    items = np.unique(np.concatenate(wholes))
    rank = np.zeros(len(goal.on_left), np.int64)  # items that must be on the left come first
    rank[items] = count_sets(Rows(np.arange(len(items) + 1), items)) * goal.on_right[items]
    chains = [whole[goal.on_left[whole]] for whole in wholes]
    chains = [chain[np.argsort(rank[chain], kind="stable")] for chain in chains]
    tried = [
        (probe, size)
        for probe, chain in enumerate(chains)
        for size in range(max(1, (~goal.on_right[chain]).sum()), len(chain))[:_PROBE_STEPS]
    ]
    sides = [Rows(np.array([0, size]), chains[probe][:size]) for probe, size in tried]
    bounds = [0] * len(chains)
    for (probe, size), left in zip(tried, count_sets(join_rows(sides)).tolist(), strict=True):
        count, chain = int(itemsets.counts[longest[probe]]), chains[probe]
        if not bounds[probe] and left > 0 and count * denominator >= left * numerator:
            room = goal.max_consequent - (len(wholes[probe]) - len(chain))
            bounds[probe] = _subsets(len(chain) - size, room)
    return bounds


def _subsets(item_count: int, max_size: int) -> int:
    """The number of nonempty subsets up to a size, or some number above 2**63."""
    return sum(math.comb(item_count, size + 1) for size in range(min(item_count, max_size, 64)))


def _distinct(sets: Rows, threads: int) -> Rows:
    positions = np.arange(len(sets.offsets) - 1)
    firsts = find_all(build_index([CountedSets(sets, positions)]), sets, threads)
    return take_rows(sets, np.flatnonzero(firsts == positions), threads)


def _empty_splits(count: int, antecedent_codes: int, consequent_codes: int) -> Splits:
    sides = [
        Rows(np.zeros(count + 1, np.int64), np.empty(codes, np.int32))
        for codes in (antecedent_codes, consequent_codes)
    ]
    return Splits(sides[0], sides[1], *(np.empty(count, np.int64) for _ in range(3)))


class _Walker:
    """Walks the splits of every itemset, in blocks, on several threads."""

    def __init__(self, itemsets: CountedSets, slots: Words, goal: RuleGoal, threads: int) -> None:
        self._itemsets, self._slots, self._goal, self._threads = itemsets, slots, goal, threads
        self._blocks = balanced_spans(itemsets.rows.offsets, _CODES_PER_TASK)
        self.has_splits = np.empty(len(itemsets.counts), np.bool_)
        self._stop = np.zeros(1, np.int64)

    def measure(self, limits: tuple[int, int]) -> Int64s:
        """Per block and kind of split: the number of splits, and of codes on each side."""
        sizes = np.zeros((len(self._blocks), 2, 3), np.int64)
        shared_limits, nowhere = [SharedLimit(limit) for limit in limits], _empty_splits(0, 0, 0)

        def measure_block(block: int) -> None:
            left = shared_limits[_RULE].left, shared_limits[_UNDECIDED].left
            self._walk(block, sizes[block], left, _NEITHER, nowhere)
            (rules, _, _), (undecided, *codes) = sizes[block].tolist()
            shared_limits[_RULE].spend(rules)
            shared_limits[_UNDECIDED].spend(max(undecided, sum(codes) // _CODES_PER_SPLIT))

        self._each_block(measure_block)
        return sizes

    def write(self, sizes: Int64s, kind: int) -> Splits:
        """The splits of one kind, given what `measure` gave."""
        totals = sizes.sum(axis=0)
        splits, starts = _empty_splits(*totals[kind]), np.cumsum(sizes, axis=0) - sizes
        limits = totals[_RULE, 0], totals[_UNDECIDED, 0]

        def write_block(block: int) -> None:
            if sizes[block, kind, 0]:
                self._walk(block, starts[block], limits, kind, splits)

        self._each_block(write_block)
        return splits

    def _each_block(self, work: Callable[[int], None]) -> None:
        try:
            parallel_map(work, range(len(self._blocks)), self._threads, "Making rules")
        except BaseException:
            self._stop[0] = 1  # a block of long itemsets could run on for minutes
            raise

    def _walk(
        self, block: int, cursors: Int64s, limits: tuple[int, int], wanted: int, output: Splits
    ) -> None:
        (offsets, codes), counts = self._itemsets
        start, stop = self._blocks[block]
        itemsets = CountedSets(Rows(offsets[start : stop + 1], codes), counts[start:stop])
        longest = np.diff(itemsets.rows.offsets).max(initial=0)
        moved, (movable, picks) = np.empty(longest, np.bool_), np.empty((2, longest), np.int64)
        own = cursors.copy()  # threads would slow each other by writing to neighbouring memory
        work = _Work(moved, movable, picks, own, self.has_splits[start:stop], self._stop)
        _walk_splits(itemsets, self._slots, self._goal, work, limits, wanted, output)
        cursors[:] = own


@kernel
def _walk_splits(
    itemsets: CountedSets,
    slots: Words,
    goal: RuleGoal,
    work: _Work,
    limits: tuple[int, int],
    wanted: int,
    output: Splits,
) -> None:
    """Advance the cursors for every split, and write those of the `wanted` kind."""
    (offsets, codes), total = itemsets.rows, goal.basket_count
    moved, movable, picks, cursors, _, stop = work
    for index in range(len(itemsets.counts)):
        items, count = codes[offsets[index] : offsets[index + 1]], itemsets.counts[index]
        if wanted != _NEITHER and not work.has_splits[index]:
            continue
        work.has_splits[index] = False
        if not product_at_least(total, goal.min_lift[1], goal.min_lift[0], count):
            continue  # no split can have a lift above total / count
        most = min(goal.max_consequent, len(items) - 1)
        consequent, size, choices = fingerprint_of(items[:0]), as_int64(0), 0
        for place in range(len(items)):
            item = as_int64(items[place])
            moved[place] = not goal.on_left[item]
            if moved[place]:
                consequent = plus(consequent, key_of(item))
                size += 1 if goal.on_right[item] else len(items)
            elif goal.on_right[item]:
                movable[choices] = place
                choices += 1
        if size > most:
            continue

        whole, depth, pick = fingerprint_of(items), 0, 0
        for choice in range(choices):
            prefetch_slot(
                slots, minus(minus(whole, consequent), key_of(as_int64(items[movable[choice]])))
            )
        while True:
            if size > 0:
                left = find(slots, minus(whole, consequent))
                confident = product_at_least(
                    count, goal.min_confidence[1], goal.min_confidence[0], left
                )
                if confident:
                    right = find(slots, consequent)
                    kind = _UNDECIDED if left == ABSENT or right == ABSENT else _RULE
                    if kind == _UNDECIDED or product_at_least(
                        count * total, goal.min_lift[1], goal.min_lift[0], left * right
                    ):
                        cursor, work.has_splits[index] = cursors[kind], True
                        if kind == wanted:
                            _write(items, moved, (count, left, right), cursor, output)
                        cursor[0] += 1
                        cursor[1] += len(items) - size
                        cursor[2] += size
                    if cursors[kind, 0] > limits[kind] or atomic_load(stop):
                        return
                if not confident or left == ABSENT or size == most:
                    pick = choices
            elif most == 0:
                break
            while pick == choices and depth > 0:  # take back items until one has a successor
                depth, size = depth - 1, size - 1
                place, pick = movable[picks[depth]], picks[depth] + 1
                moved[place], consequent = False, minus(consequent, key_of(as_int64(items[place])))
            if pick == choices:
                break
            place, picks[depth] = movable[pick], pick
            moved[place], consequent = True, plus(consequent, key_of(as_int64(items[place])))
            depth, size, pick = depth + 1, size + 1, pick + 1


@inlined
def _write(
    items: Int32s, moved: Bools, counts: tuple[int, int, int], cursor: Int64s, output: Splits
) -> None:
    rule, left_end, right_end = cursor[0], cursor[1], cursor[2]
    for place in range(len(items)):
        if moved[place]:
            output.consequents.codes[right_end] = items[place]
            right_end += 1
        else:
            output.antecedents.codes[left_end] = items[place]
            left_end += 1
    output.antecedents.offsets[rule + 1], output.consequents.offsets[rule + 1] = left_end, right_end
    output.counts[rule], output.antecedent_counts[rule], output.consequent_counts[rule] = counts
