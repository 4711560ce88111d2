"""Seeded baskets with known structure."""

import numpy as np
import polars as pl

import basketry as bk


def noise(count, seed, items=60, sizes=None):
    """Baskets of very different sizes, with skewed popularity and no association."""
    random = np.random.default_rng(seed)
    sizes = random.geometric(1 / 6, count) if sizes is None else random.choice(sizes, count)
    draws = np.argsort(random.exponential(size=(count, items)) * (np.arange(items) + 2), axis=1)
    return [[f"n{item}" for item in row[:size]] for row, size in zip(draws, sizes, strict=True)]


def planted(baskets, seed, *steps):
    """For each step (items, share, needs): add the items to that share of baskets with `needs`."""
    random, baskets = np.random.default_rng(seed), [list(basket) for basket in baskets]
    for items, share, needs in steps:
        for basket in baskets:
            if set(needs) <= set(basket) and random.random() < share:
                basket += items
    return baskets


def adding(baskets, **held):
    """The baskets, with each item added to those that its booleans mark."""
    return [
        [*basket, *(item for item, marks in held.items() if marks[row])]
        for row, basket in enumerate(baskets)
    ]


def with_columns(baskets, **columns):
    """Baskets with a value each in these columns. A `day` counts from the start of 2025."""
    table = pl.DataFrame({"item": baskets, **columns}).with_row_index("basket")
    roles = {"customer": "customer"} if "customer" in columns else {}
    if "day" in columns:
        table = table.with_columns(date=pl.date(2025, 1, 1) + pl.duration(days="day")).drop("day")
        roles["time"] = "date"
    return bk.read(table.explode("item"), basket="basket", item="item", **roles)


def with_customers(baskets, customers):
    return with_columns(baskets, customer=customers)


def itemsets(rules):
    """Each rule's items as one word, such as "ab"."""
    return ["".join(sorted(rule.antecedent + rule.consequent)) for rule in rules]
