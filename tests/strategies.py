"""Hypothesis strategies for baskets and options. Importing this loads the tests' profile."""

import random
from fractions import Fraction

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from basketry.kernels.support.jit import COMPILES

settings.register_profile(
    "basketry",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=80 if COMPILES else 25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("basketry")

#: Lengths on both sides of one, two and four steps of the vector loops.
LONG = (15, 16, 17, 20, 31, 32, 33, 36, 63, 64, 65, 70)


@st.composite
def few_baskets(draw):
    """Short baskets, some of them repeated, which shrink item by item."""
    basket = st.lists(st.integers(0, 8), max_size=8, unique=True)
    drawn = draw(st.lists(st.tuples(basket, st.sampled_from([1, 1, 2, 3, 70])), max_size=25))
    return [basket for basket, copies in drawn for _ in range(copies)]


@st.composite
def many_baskets(draw):
    """Enough short baskets to merge rows and to use both layouts. They shrink to fewer."""
    item_count, longest = draw(st.sampled_from([(8, 7), (40, 6), (90, 5), (300, 5)]))
    basket_count = draw(st.sampled_from([30, 150, 700, 2500] + [9000] * COMPILES))
    chance = random.Random(draw(st.integers(0, 999)))
    weights = [1 / (item + chance.choice([1, 10])) for item in range(item_count)]
    baskets = [
        list(
            dict.fromkeys(chance.choices(range(item_count), weights, k=chance.randint(0, longest)))
        )
        for _ in range(basket_count)
    ]
    if draw(st.booleans()):  # an item that always comes with another
        leader = draw(st.integers(0, item_count - 1))
        baskets = [basket + [item_count] * (leader in basket) for basket in baskets]
    if draw(st.booleans()):  # and one that is everywhere
        baskets = [[item_count + 1, *basket] for basket in baskets]
    return baskets


short_baskets = few_baskets() | many_baskets()


@st.composite
def long_baskets(draw):
    """Up to four baskets, each with all but a few of the same 15 to 70 items."""
    items = draw(st.permutations(range(draw(st.sampled_from(LONG)))))
    gaps = st.lists(st.sets(st.sampled_from(items), max_size=3), min_size=1, max_size=4)
    return [[item for item in items if item not in gap] for gap in draw(gaps)]


@st.composite
def baskets_and_count(draw):
    """Short baskets, perhaps with long ones, and a minimum count above the number of long ones."""
    short, long = draw(short_baskets), draw(st.just([]) | long_baskets())
    return short + long, len(long) + draw(st.sampled_from([1, 2, 3, 5, len(short) // 10 + 1]))


@st.composite
def rule_options(draw, baskets, max_consequents=(None, 1, 2)):
    """Options that `mine_rules`, `Itemsets.rules` and the oracle all take."""
    items = sorted({item for basket in baskets for item in basket})
    side = st.none()
    if items:
        some = st.lists(st.sampled_from(items[:12]), min_size=1, unique=True)
        side |= some | st.sampled_from([items[::2], items[len(items) // 2 :]])
    sides = draw(st.just((None, None)) | st.tuples(side, side))
    return {
        "min_confidence": Fraction(draw(st.integers(0, 6)), 6),
        "min_lift": draw(st.sampled_from([0, 1, Fraction(4, 3)])),
        "max_consequent": draw(st.sampled_from(max_consequents)),
        "antecedent": sides[0],
        "consequent": sides[1],
    }
