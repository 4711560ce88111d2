"""Answers straight from the definitions, in exact fractions."""

from collections import defaultdict
from fractions import Fraction
from itertools import combinations


def subsets(items, sizes=None):
    items = sorted(items)
    for size in range(1, len(items) + 1) if sizes is None else sizes:
        yield from map(frozenset, combinations(items, size))


class Index:
    """Which baskets hold each item. A set of baskets is an int, with a bit for each."""

    def __init__(self, baskets):
        self.every_basket, self.holders = 2 ** len(baskets) - 1, defaultdict(int)
        for number, basket in enumerate(baskets):
            for item in basket:
                self.holders[item] |= 1 << number

    def count(self, itemset):
        rows = self.every_basket
        for item in itemset:
            rows &= self.holders.get(item, 0)
        return rows.bit_count()

    def grow(self, keeps, min_size, max_size, itemset=frozenset(), later=None):
        """The sets that `keeps`, which must also keep their subsets, built an item at a time."""
        if len(itemset) >= min_size:
            yield itemset
        if len(itemset) == max_size:
            return
        later = [i for i in (self.holders if later is None else later) if keeps(itemset | {i})]
        for place, item in enumerate(later):
            if len(itemset) + len(later) - place >= min_size:
                yield from self.grow(
                    keeps, min_size, max_size, itemset | {item}, later[place + 1 :]
                )

    def closed(self, min_count):
        """A closed set is all that the baskets holding some set of items have in common."""
        groups = {self.every_basket}
        for holders in self.holders.values():
            groups |= {
                rows & holders for rows in groups if (rows & holders).bit_count() >= min_count
            }
        return [
            frozenset(item for item, holders in self.holders.items() if rows & holders == rows)
            for rows in groups
            if rows.bit_count() >= min_count
        ]


def itemsets(baskets, min_count, kind="all", min_size=1, max_size=None):
    """{itemset: count}. The work follows the size of the answer, however long a basket is."""
    index = Index(baskets)

    def is_frequent(itemset):
        return index.count(itemset) >= min_count

    def is_generator(itemset):
        count = index.count(itemset)
        return count >= min_count and all(index.count(itemset - {item}) > count for item in itemset)

    def is_maximal(itemset):
        return not any(is_frequent(itemset | {item}) for item in index.holders.keys() - itemset)

    if kind in ("all", "generators"):
        found = index.grow(is_frequent if kind == "all" else is_generator, min_size, max_size)
    else:
        found = filter(is_maximal if kind == "maximal" else None, index.closed(min_count))
    return {
        each: index.count(each)
        for each in found
        if min_size <= len(each) <= (max_size or len(each))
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
    count, total, found = Index(baskets).count, len(baskets), {}
    for whole in wholes:
        for right in subsets(whole, range(1, min(len(whole) - 1, max_consequent or 99) + 1)):
            left = whole - right
            confidence = Fraction(count(whole), count(left))
            lift = confidence / Fraction(count(right), total)
            allowed = left <= set(antecedent or left) and right <= set(consequent or right)
            if allowed and confidence >= min_confidence and lift >= min_lift:
                found[left, right] = (
                    count(whole),
                    count(whole) / total,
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


def spelled(text):
    """Baskets from text such as "ab x2, c": two of a and b, then one of c."""
    baskets = []
    for part in text.split(","):
        letters, _, copies = part.strip().partition(" x")
        baskets += [list(letters)] * int(copies or 1)
    return baskets
