"""Sequential patterns by brute force, and histories to try them on."""

import random
from collections import Counter
from datetime import datetime, timedelta
from itertools import accumulate, combinations

import polars as pl
from hypothesis import strategies as st

import basketry as bk

START = datetime(2024, 1, 1)


def patterns_of(history, days, max_size, max_gap, within):
    """Every pattern in one history, found by trying each choice of steps and of their items."""

    def reaches(earlier, later, most):
        if isinstance(most, str):
            return days[later] - days[earlier] <= int(most.removesuffix("d"))
        return most is None or later - earlier <= most

    matches, waiting = set(), [((), None, -1)]
    while waiting:
        pattern, first, last = waiting.pop()
        room = max_size - sum(map(len, pattern))
        for step in range(last + 1, len(history) if room else 0):
            if pattern and not (reaches(last, step, max_gap) and reaches(first, step, within)):
                continue
            start = first if pattern and within else step
            for size in range(1, room + 1):
                for items in combinations(sorted(set(history[step])), size):
                    if (match := ((*pattern, items), start, step)) not in matches:
                        matches.add(match)
                        waiting.append(match)
    return {pattern for pattern, _, _ in matches}


def sequences(histories, days=None, *, min_count, min_size=1, max_size=None, min_steps=1, **reach):
    counts = Counter()
    for index, history in enumerate(histories):
        limits = max_size or 12, reach.get("max_gap"), reach.get("within")
        counts.update(patterns_of(history, days and days[index], *limits))
    return {
        pattern: count
        for pattern, count in counts.items()
        if count >= min_count and sum(map(len, pattern)) >= min_size and len(pattern) >= min_steps
    }


def as_dict(found):
    counts = {tuple(map(tuple, each.steps)): each.count for each in found}
    assert len(counts) == len(found)
    return counts


def as_baskets(histories, days, seed=0):
    """The histories as a table of lines in no order."""
    lines = [
        (f"{customer}-{step}", customer, START + timedelta(days=days[customer][step]), item)
        for customer, history in enumerate(histories)
        for step, basket in enumerate(history)
        for item in basket
    ]
    random.Random(seed).shuffle(lines)
    table = pl.DataFrame(lines, ["basket", "customer", "time", "item"], orient="row")
    return bk.read(table, basket="basket", item="item", customer="customer", time="time")


@st.composite
def short_histories(draw, least=0):
    """Few items, so that patterns repeat within a history. It has at most 12 lines."""
    basket = st.lists(st.integers(0, 3), min_size=least, max_size=draw(st.sampled_from([1, 2, 3])))
    history = st.lists(basket, min_size=least, max_size=7)
    history = history.filter(lambda steps: sum(map(len, steps)) <= 12)
    return draw(st.lists(history, min_size=1, max_size=7))


@st.composite
def long_histories(draw):
    """Enough steps for a history to cross words of a bitset, and all of them several vectors."""
    chance = random.Random(draw(st.integers(0, 999)))
    count, longest = draw(st.sampled_from([(3, 140), (10, 66), (150, 9)]))
    items, widest = draw(st.sampled_from([(3, 1), (4, 2), (8, 1)]))
    weights = [4.0**-item for item in range(items)]
    return [
        [
            chance.choices(range(items), weights, k=chance.randint(1, widest))
            for _ in range(chance.randint(longest // 2, longest))
        ]
        for _ in range(count)
    ]


@st.composite
def dates_for(draw, histories):
    waits = [draw(st.lists(st.integers(1, 4), min_size=len(h), max_size=len(h))) for h in histories]
    return [list(accumulate(each)) for each in waits]
