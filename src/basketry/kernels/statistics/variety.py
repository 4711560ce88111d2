"""Say which items are of one range, and pick a varied list of rules."""

from typing import NamedTuple

import numpy as np

from basketry.kernels.support.arrays import Bools, Floats, Int64s, Rows, Words, as_int64
from basketry.kernels.support.jit import allocating_kernel, inlined, kernel, subroutine


class Traits(NamedTuple):
    """Two items are of one range if the traits that they share weigh 1 or more."""

    #: Per item: its category, or the words of its name.
    of_items: Rows
    weights: Floats
    #: Per item: a bit for each trait, by which most pairs are told apart at once.
    signatures: Words


class Quotas(NamedTuple):
    top: int
    #: How many of the `top` may be rules within a range, if there are others.
    same_range: int
    #: Per item: the most rules that it may be in.
    of_items: Int64s
    #: The most rules that one range may give, and that may link the same two ranges.
    per_range: int
    per_link: int


@inlined
def _are_alike(traits: Traits, one: int, other: int) -> bool:
    if not traits.signatures[one] & traits.signatures[other]:
        return one == other
    offsets, codes, weight = traits.of_items.offsets, traits.of_items.codes, 0.0
    for ours in range(offsets[one], offsets[one + 1]):
        for theirs in range(offsets[other], offsets[other + 1]):
            if codes[ours] == codes[theirs]:
                weight += traits.weights[codes[ours]]
    return weight >= 1 or one == other


@kernel
def mark_alike(traits: Traits, left: Int64s, right: Int64s, alike: Bools) -> None:
    for pair in range(len(alike)):
        alike[pair] = _are_alike(traits, left[pair], right[pair])


@allocating_kernel
def admit_rules(
    traits: Traits, rules: Int64s, order: Int64s, firm: Bools, quotas: Quotas, admitted: Bools
) -> int:
    """Go down `order`, marking the rules that have room. Give the one that fills the list, or -1.

    A row of `rules` is a consequent, its antecedent, and then -1. Only a `firm` rule takes up room.
    """
    uses = np.zeros(len(quotas.of_items), np.int64)
    # The two items that each listed rule links: first for those across ranges, then within one.
    links, listed = np.empty((2, len(order), 2), np.int64), np.zeros(2, np.int64)
    for rule in order:
        items, has_room = rules[rule], True
        for item in items:
            has_room = has_room and (item < 0 or uses[item] < quotas.of_items[item])
        if not has_room:
            continue
        partner, within = items[1], as_int64(0)
        for item in items[1:]:
            if item >= 0 and _are_alike(traits, item, items[0]):
                partner, within = item, as_int64(1)
        most = quotas.per_range if within else quotas.per_link
        earlier = links[within, : listed[within]]
        if len(earlier) >= most and _repeats(traits, earlier, items, partner, within) >= most:
            continue
        admitted[rule] = True
        if firm[rule]:
            for item in items:
                uses[item] += item >= 0
            links[within, listed[within], 0], links[within, listed[within], 1] = items[0], partner
            listed[within] += 1
            if listed[0] + min(listed[1], quotas.same_range) >= quotas.top:
                return as_int64(rule)
    return -1


@subroutine
def _repeats(traits: Traits, links: Int64s, items: Int64s, partner: int, within: int) -> int:
    """How many of the earlier `links` are about the same range, or the same two, as a rule."""
    repeats = 0
    for link in range(len(links)):
        one, other = links[link, 0], links[link, 1]
        like_one, like_other = _are_alike(traits, items[0], one), _are_alike(traits, items[0], other)
        if within:
            repeats += (like_one and like_other) or (
                _are_alike(traits, partner, one) and _are_alike(traits, partner, other)
            )
        elif like_one or like_other:
            for item in items[1:]:
                if item >= 0 and _are_alike(traits, item, other if like_one else one):
                    repeats += 1
                    break
    return repeats
