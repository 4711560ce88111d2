"""Say which items are of one range, and pick a varied list of rules."""

from typing import NamedTuple

import numpy as np

from basketry.kernels.support.arrays import Bools, Floats, Int64s, Rows, Words, as_int64
from basketry.kernels.support.jit import allocating_kernel, inlined, kernel, subroutine

#: Beyond this many, a rule between the same two ranges goes to the end of the list.
MOST_PER_LINK = 2


class Traits(NamedTuple):
    """Two items are of one range if the traits that they share weigh 1 or more."""

    #: Per item: its category, or the words of its name.
    of_items: Rows
    weights: Floats
    #: Per item: a bit for each trait, by which most pairs are told apart at once.
    signatures: Words
    #: The most traits that any item has.
    most: int


class Quotas(NamedTuple):
    top: int
    #: How many more to admit, as stand-ins for any that fail a later test.
    spare: int
    #: How many of the `top` may be rules within a range, if there are others.
    same_range: int
    #: Per item: the most rules that it may be in.
    of_items: Int64s
    #: Whether a range gives one rule only, and rules that repeat a link wait for the others.
    varied: bool


class _Listed(NamedTuple):
    """The rules listed so far, each as the two items that it links, indexed by their traits."""

    #: The ends of rule `r` are at `2 * r` and `2 * r + 1`.
    ends: Int64s
    #: For rules across ranges and then within one: the latest mention of each trait, or -1.
    latest: Int64s
    #: Per mention: the end that has the trait, and the mention before.
    mentions: Int64s
    #: Per listed rule: the last rule that was found to repeat it.
    repeated_by: Int64s
    #: Per item: whether its range has been found to be taken.
    taken: Bools


@inlined
def _are_alike(traits: Traits, one: int, other: int) -> bool:
    if not traits.signatures[one] & traits.signatures[other]:
        return False
    offsets, codes, weight = traits.of_items.offsets, traits.of_items.codes, 0.0
    for ours in range(offsets[one], offsets[one + 1]):
        for theirs in range(offsets[other], offsets[other + 1]):
            if codes[ours] == codes[theirs]:
                weight += traits.weights[codes[ours]]
    return weight >= 1


@kernel
def mark_alike(traits: Traits, left: Int64s, right: Int64s, alike: Bools) -> None:
    for pair in range(len(alike)):
        alike[pair] = _are_alike(traits, left[pair], right[pair])


@allocating_kernel
def admit_rules(
    traits: Traits, rules: Int64s, firm: Bools, quotas: Quotas, admitted: Int64s
) -> tuple[int, int, bool]:
    """Go down `rules`, putting those that have room in `admitted`.

    Give how many it took to fill the list; how many were admitted in all, with the spare ones; and
    whether the list filled with no rule that had to wait.
    A row of `rules` is a consequent, its antecedent, and then -1. Only a `firm` rule takes up room.
    """
    most = 1 + quotas.varied * firm.sum()
    listed = _Listed(
        np.empty(2 * most, np.int64),
        np.full((2, len(traits.weights)), -1, np.int64),
        np.empty((2 * most * traits.most, 2), np.int64),
        np.full(most, -1, np.int64),
        np.zeros(len(quotas.of_items), np.bool_),
    )
    uses, queue = np.zeros(len(quotas.of_items), np.int64), np.empty(2 * len(rules), np.int64)
    return _admit(traits, rules, firm, quotas, admitted, listed, uses, queue)


@subroutine
def _admit(
    traits: Traits,
    rules: Int64s,
    firm: Bools,
    quotas: Quotas,
    admitted: Int64s,
    listed: _Listed,
    uses: Int64s,
    queue: Int64s,
) -> tuple[int, int, bool]:
    """Apart from its caller, where each use of an array would count a reference."""
    (offsets, codes), queued = traits.of_items, len(rules)
    for place in range(len(rules)):
        queue[place] = place
    count = needed = across = inside = mentions = as_int64(0)
    is_full = False
    for place in range(len(queue)):
        if place == queued or (is_full and place == len(rules)):
            break
        rule, has_room, is_first_turn = queue[place], True, place < len(rules)
        for column in range(rules.shape[1]):
            item = rules[rule, column]
            has_room = has_room and (item < 0 or uses[item] < quotas.of_items[item])
        if not has_room:
            continue
        partner, within = rules[rule, 1], as_int64(0)
        for column in range(1, rules.shape[1]):
            if rules[rule, column] >= 0 and _are_alike(traits, rules[rule, column], rules[rule, 0]):
                partner, within = rules[rule, column], as_int64(1)
        if quotas.varied and _adds_a_variant(traits, listed, rules, rule):
            continue
        if quotas.varied and within:
            if _is_taken(traits, listed, rules[rule, 0]) or _is_taken(traits, listed, partner):
                continue
        elif (
            quotas.varied
            and is_first_turn
            and (
                _extends(listed, across + inside, rules, rule)
                or _repeats(traits, listed, rules, rule)
            )
        ):
            queue[queued], queued = rule, queued + 1
            continue
        admitted[count], count = rule, count + 1
        if not firm[rule]:
            continue
        for column in range(rules.shape[1]):
            uses[rules[rule, column]] += rules[rule, column] >= 0
        for side in range(2 * quotas.varied):
            end, item = 2 * (across + inside) + side, partner if side else rules[rule, 0]
            listed.ends[end] = item
            for entry in range(offsets[item], offsets[item + 1]):
                listed.mentions[mentions, 0] = end
                listed.mentions[mentions, 1] = listed.latest[within, codes[entry]]
                listed.latest[within, codes[entry]], mentions = mentions, mentions + 1
        across, inside = across + 1 - within, inside + within
        filled = across + min(inside, quotas.same_range)
        if filled >= quotas.top and not needed:
            needed, is_full = count, is_first_turn
        if filled >= quotas.top + quotas.spare:
            break
    return needed or count, count, is_full


@inlined
def _is_taken(traits: Traits, listed: _Listed, item: int) -> bool:
    """Whether a listed rule is about the item's range."""
    if listed.taken[item]:
        return True
    for entry in range(traits.of_items.offsets[item], traits.of_items.offsets[item + 1]):
        mention = listed.latest[1, traits.of_items.codes[entry]]
        while mention >= 0:
            end, mention = listed.mentions[mention, 0], listed.mentions[mention, 1]
            if _are_alike(traits, item, listed.ends[end]) and _are_alike(
                traits, item, listed.ends[end ^ 1]
            ):
                listed.taken[item] = True
                return True
    return False


@inlined
def _adds_a_variant(traits: Traits, listed: _Listed, rules: Int64s, rule: int) -> bool:
    """Whether a rule's antecedent has two items of a range that has given its rule."""
    for column in range(2, rules.shape[1]):
        item = rules[rule, column]
        for other in range(1, column * (item >= 0)):
            if _are_alike(traits, item, rules[rule, other]) and _is_taken(traits, listed, item):
                return True
    return False


@inlined
def _extends(listed: _Listed, count: int, rules: Int64s, rule: int) -> bool:
    """Whether a longer rule has a link that one of the `count` listed rules has already."""
    found = False
    for column in range(1, rules.shape[1] if rules.shape[1] > 2 and rules[rule, 2] >= 0 else 0):
        for end in range(2 * count):
            found |= (listed.ends[end] == rules[rule, 0]) & (
                listed.ends[end ^ 1] == rules[rule, column]
            )
    return found


@inlined
def _repeats(traits: Traits, listed: _Listed, rules: Int64s, rule: int) -> bool:
    """Whether enough listed rules link the same two ranges."""
    consequent, repeats = rules[rule, 0], 0
    for entry in range(
        traits.of_items.offsets[consequent], traits.of_items.offsets[consequent + 1]
    ):
        mention = listed.latest[0, traits.of_items.codes[entry]]
        while mention >= 0:
            end, mention = listed.mentions[mention, 0], listed.mentions[mention, 1]
            for column in range(1, rules.shape[1]):
                if (
                    rules[rule, column] >= 0
                    and listed.repeated_by[end >> 1] != rule
                    and _are_alike(traits, rules[rule, column], listed.ends[end ^ 1])
                    and _are_alike(traits, consequent, listed.ends[end])
                ):
                    listed.repeated_by[end >> 1], repeats = rule, repeats + 1
                    if repeats == MOST_PER_LINK:
                        return True
    return False
