"""Find the rules that a basket fires, and rank the items that they recommend."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.recommend.shortlist import Shortlist, clear, offer, sort
from basketry.kernels.support.arrays import (
    Bools,
    Floats,
    Int32s,
    Int64s,
    Records,
    Rows,
    UInt32s,
    as_int64,
)
from basketry.kernels.support.intrinsics import trailing_zeros
from basketry.kernels.support.jit import kernel, subroutine

#: One place in a ranking. The item is -1 where there was nothing left to recommend.
RANKED_ITEM = np.dtype(
    [("item", np.int32), ("score", np.float64), ("popular", np.bool_)], align=True
)
_BLOCK = 64  # items, one for each bit of a word


class RuleIndex(NamedTuple):
    """Rules by antecedent: those of antecedent `a` run from `starts[a]` to `starts[a + 1]`."""

    antecedents: Rows
    #: Per item: the antecedents whose rarest item it is.
    triggers: Rows
    antecedent_counts: Int64s
    starts: Int64s
    consequents: UInt32s
    counts: Int32s
    weights: NDArray[np.float32]
    #: Whether an item scores the sum of its rules' weights, or else their best confidence.
    additive: bool
    #: Per item: what it scores before any rule fires. It falls along `by_popularity`.
    baseline: Floats
    by_popularity: Int32s
    #: Per item: its place in `by_popularity`, which breaks ties.
    popularity_rank: Int32s


class Workspace(NamedTuple):
    """Working arrays. `marks` and `sums` are by item, and are zero between baskets."""

    marks: NDArray[np.uint8]
    sums: Floats
    fired: Int32s


@kernel
def rank(
    index: RuleIndex,
    baskets: Rows,
    allowed: Bools,
    scratch: Workspace,
    shortlist: Shortlist,
    places: Records,
) -> None:
    """Fill in a row of `places` for each basket. `shortlist` is as long as such a row."""
    for row in range(len(places)):
        basket = baskets.codes[baskets.offsets[row] : baskets.offsets[row + 1]]
        fired = scratch.fired[: fire(index, basket, scratch)]
        rule_count = _apply(index, fired, scratch.sums)
        for item in basket:
            scratch.sums[item] = -np.inf
        clear(shortlist, -np.inf)
        if 4 * rule_count > len(allowed):
            _offer_every_item(index, allowed, scratch.sums, shortlist)
        else:
            _offer_candidates(index, fired, allowed, scratch.sums, shortlist)
        for item in basket:
            scratch.sums[item] = 0
        sort(shortlist)
        for position in range(len(shortlist.scores)):
            place, number = places[row, position], shortlist.numbers[position]
            place["item"] = index.by_popularity[number] if number >= 0 else -1
            place["score"] = shortlist.scores[position]
            place["popular"] = number >= 0 and place["score"] <= index.baseline[place["item"]]


@kernel
def fire(index: RuleIndex, basket: Int32s, scratch: Workspace) -> int:
    """List the antecedents that `basket` holds in `scratch.fired`, and give their number."""
    antecedents, triggers, marks = index.antecedents, index.triggers, scratch.marks
    for item in basket:
        marks[item] = 1
    found = 0
    for item in basket:
        if marks[item] == 2:  # named twice
            continue
        marks[item] = 2
        for trigger in range(triggers.offsets[item], triggers.offsets[item + 1]):
            antecedent = triggers.codes[trigger]
            entry, end = antecedents.offsets[antecedent], antecedents.offsets[antecedent + 1]
            while entry < end and marks[antecedents.codes[entry]]:
                entry += 1
            if entry == end:
                scratch.fired[found] = antecedent
                found += 1
    for item in basket:
        marks[item] = 0
    return found


@subroutine
def _apply(index: RuleIndex, fired: Int32s, sums: Floats) -> int:
    """Score the consequents of the fired rules, and give the number of those rules."""
    rule_count = 0
    for antecedent in fired:
        start, stop = index.starts[antecedent], index.starts[antecedent + 1]
        consequents = index.consequents[start:stop]
        rule_count += stop - start
        if index.additive:
            weights = index.weights[start:stop]
            for rule in range(len(consequents)):
                sums[consequents[rule]] += weights[rule]
        else:
            counts, total = index.counts[start:stop], index.antecedent_counts[antecedent]
            for rule in range(len(consequents)):
                sums[consequents[rule]] = max(sums[consequents[rule]], counts[rule] / total)
    return rule_count


@subroutine
def _offer_every_item(index: RuleIndex, allowed: Bools, sums: Floats, shortlist: Shortlist) -> None:
    worst = -np.inf
    for start in range(0, len(sums), _BLOCK):
        rule_sum, baseline = sums[start : start + _BLOCK], index.baseline[start : start + _BLOCK]
        candidates = np.uint64(0)
        for step in range(len(rule_sum)):  # free of branches, so that it runs on vectors
            candidates |= np.uint64(rule_sum[step] + baseline[step] >= worst) << np.uint64(step)
        while candidates:
            item = start + trailing_zeros(candidates)
            candidates &= candidates - np.uint64(1)
            if allowed[item]:
                score = sums[item] + index.baseline[item]
                worst = offer(shortlist, score, as_int64(index.popularity_rank[item]))
    for item in range(len(sums)):
        sums[item] = 0


@subroutine
def _offer_candidates(
    index: RuleIndex, fired: Int32s, allowed: Bools, sums: Floats, shortlist: Shortlist
) -> None:
    """Does what `_offer_every_item` does, in a time that does not grow with the catalogue.

    Once the list could be filled with popular items that no rule counts against, a less popular
    item can enter it only through a rule in its favour.
    """
    wanted, worst, most_baseline = len(shortlist.scores), -np.inf, 0.0
    for number in range(len(sums)):
        item = index.by_popularity[number]
        most_baseline = index.baseline[item]
        if allowed[item]:
            worst = offer(shortlist, sums[item] + most_baseline, number)
            wanted -= sums[item] >= 0
        sums[item] = 0
        if wanted == 0:
            break
    for antecedent in fired:
        for consequent in index.consequents[
            index.starts[antecedent] : index.starts[antecedent + 1]
        ]:
            rule_sum = sums[consequent]
            sums[consequent] = 0
            if (rule_sum > 0) & (rule_sum + most_baseline >= worst) and allowed[consequent]:
                score = rule_sum + index.baseline[consequent]
                worst = offer(shortlist, score, as_int64(index.popularity_rank[consequent]))
