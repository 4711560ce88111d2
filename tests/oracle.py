"""Brute-force answers in exact fractions, and seeded baskets to ask about."""

import random
from collections import Counter
from fractions import Fraction
from itertools import combinations


def subsets(items, sizes=None):
    items = sorted(items)
    for size in range(1, len(items) + 1) if sizes is None else sizes:
        yield from map(frozenset, combinations(items, size))


def count_everything(baskets):
    """The count of every set of items that is in any basket."""
    counts = Counter()
    for basket, copies in Counter(map(frozenset, baskets)).items():
        for subset in subsets(basket):
            counts[subset] += copies
    return counts


def itemsets(baskets, min_count, kind="all", min_size=1, max_size=None):
    frequent = {each: n for each, n in count_everything(baskets).items() if n >= min_count}
    below = {frozenset(): len(baskets), **frequent}
    excluded = set()
    for whole, count in frequent.items():
        for part in (whole - {item} for item in whole):
            if kind == "maximal" or (kind == "closed" and below[part] == count):
                excluded.add(part)
            if kind == "generators" and below[part] == count:
                excluded.add(whole)
    return {
        each: count
        for each, count in frequent.items()
        if each not in excluded and min_size <= len(each) <= (max_size or len(each))
    }


def rules(
    baskets,
    wholes,
    min_confidence=Fraction(1, 2),
    min_lift=0,
    max_consequent=None,
    antecedent=None,
    consequent=None,
):
    """{(antecedent, consequent): (count, support, confidence, lift)} from the sets in `wholes`."""
    counts, total, found = count_everything(baskets), len(baskets), {}
    for whole in wholes:
        for right in subsets(whole, range(1, min(len(whole) - 1, max_consequent or 99) + 1)):
            left = whole - right
            confidence = Fraction(counts[whole], counts[left])
            lift = confidence / Fraction(counts[right], total)
            allowed = left <= set(antecedent or left) and right <= set(consequent or right)
            if allowed and confidence >= min_confidence and lift >= min_lift:
                found[left, right] = (
                    counts[whole],
                    counts[whole] / total,
                    float(confidence),
                    float(lift),
                )
    return found


def itemsets_as_dict(result):
    rows = result.to_polars().rows()
    assert all(items == sorted(set(items)) for items, *_ in rows)
    found = {frozenset(items): count for items, count, _ in rows}
    assert len(found) == len(rows)
    return found


def rules_as_dict(result):
    rows = result.to_polars().rows()
    found = {(frozenset(left), frozenset(right)): tuple(rest) for left, right, *rest in rows}
    assert len(found) == len(rows)
    return found


def random_baskets(seed):
    """Baskets whose shape depends on the seed, so that each layout and shortcut gets its turn."""
    chance = random.Random(seed)
    item_count, basket_count, longest = chance.choice(
        [
            (4, 6, 4),
            (7, 25, 6),
            (9, 90, 8),
            (8, 2500, 7),
            (40, 700, 6),
            (300, 2500, 5),
            (90, 9000, 5),
        ]
    )
    weights = [1 / (item + chance.choice([1, 10])) for item in range(item_count)]
    baskets = [
        set(chance.choices(range(item_count), weights, k=chance.randint(0, longest)))
        for _ in range(basket_count)
    ]
    if chance.random() < 0.5:  # an item that follows another, and one that is everywhere
        leader, everywhere = chance.randrange(item_count), chance.random() < 0.4
        for basket in baskets:
            basket |= {item_count} if leader in basket else set()
            basket |= {item_count + 1} if everywhere else set()
    baskets += baskets[: chance.choice([0, 3, 40])] * chance.randint(1, 9)
    return [chance.sample(sorted(basket), len(basket)) for basket in baskets], chance


def spelled(text):
    """Baskets from text such as "ab x2, c": two of a and b, then one of c."""
    baskets = []
    for part in text.split(","):
        letters, _, copies = part.strip().partition(" x")
        baskets += [list(letters)] * int(copies or 1)
    return baskets
