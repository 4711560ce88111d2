"""A generated year of sales at an imaginary shop, to try things on.

Every name and number is made up here. Some products are planted together, two pairs are planted
as substitutes, and the regions differ in one habit.
"""

import os
import random
from datetime import date, timedelta

import polars as pl

from basketry.output.writers import write_table

_BASKETS = 4000
_CUSTOMERS = 600
# Category: {product: price}
_SHELVES = {
    "Bakery": {"Bread": 1.6, "Scones": 2.4, "Croissants": 2.2, "Burger buns": 1.5, "Wraps": 1.4},
    "Dairy": {"Milk": 1.2, "Oat milk": 1.8, "Butter": 2.1, "Clotted cream": 2.6, "Parmesan": 3.9},
    "Drinks": {"Tea": 2.8, "Coffee": 4.5, "Gin": 18.0, "Tonic water": 1.3, "Orange juice": 2.0},
    "Fresh": {"Bananas": 1.0, "Apples": 1.9, "Limes": 0.9, "Avocados": 1.7, "Basil": 0.8},
    "Chilled": {"Eggs": 2.3, "Bacon": 2.9, "Burgers": 4.2, "Yoghurt": 1.5, "Cheddar": 3.2},
    "Cupboard": {"Pasta": 1.1, "Tomato sauce": 1.6, "Jam": 2.0, "Salsa": 1.9, "Granola": 3.1},
    "Household": {"Charcoal": 6.0, "Firelighters": 2.5, "Soap": 1.4, "Candles": 3.5, "Foil": 1.8},
}
_STAPLES = ("Bread", "Milk", "Oat milk", "Tea", "Coffee", "Bananas", "Eggs", "Apples")
# The share of baskets in the North and in the South that shop for each occasion.
_OCCASIONS = {
    ("Scones", "Jam", "Clotted cream", "Tea"): (0.03, 0.11),
    ("Pasta", "Tomato sauce", "Parmesan", "Basil"): (0.10, 0.10),
    ("Gin", "Tonic water", "Limes"): (0.05, 0.05),
    ("Burgers", "Burger buns", "Charcoal", "Firelighters"): (0.05, 0.05),
    ("Wraps", "Salsa", "Avocados", "Limes"): (0.06, 0.06),
    ("Granola", "Yoghurt"): (0.07, 0.07),
    ("Bacon", "Eggs"): (0.12, 0.0),
}
_SUBSTITUTES = (("Milk", "Oat milk"), ("Tea", "Coffee"))


def shop() -> pl.DataFrame:
    """The shop's invoice lines. They are the same on every call."""
    chance = random.Random(7).random  # the one method whose sequence Python keeps stable
    products = {
        name: (shelf, price) for shelf, on in _SHELVES.items() for name, price in on.items()
    }
    lines = []
    for number in range(_BASKETS):
        customer = int(chance() * _CUSTOMERS)
        region = customer % 2
        appetite = 0.015 + 0.12 * chance() ** 2
        basket = [name for name in products if chance() < appetite * (4 if name in _STAPLES else 1)]
        for occasion, shares in _OCCASIONS.items():
            if chance() < shares[region]:
                basket += [name for name in occasion if chance() < 0.8]
        for pair in _SUBSTITUTES:
            if set(pair) <= set(basket) and chance() < 0.85:
                passed_over = pair[chance() < 0.5]
                basket = [name for name in basket if name != passed_over]
        if chance() < 0.55:
            basket.append("Carrier bag")
        day = date(2025, 1, 1) + timedelta(days=number * 365 // _BASKETS)
        sale = (10001 + number, day, f"C{customer:03}", ("North", "South")[region])
        for name in dict.fromkeys(basket):
            shelf, price = products.get(name, ("Household", 0.1))
            lines.append((*sale, name, shelf, 1 + int(3 * chance() ** 3), price))
    columns = ["Invoice", "Date", "Customer", "Region", "Item", "Category", "Quantity", "Price"]
    return pl.DataFrame(lines, columns, orient="row")


def write_shop(path: str | os.PathLike[str]) -> None:
    """Write the shop's invoice lines to a file."""
    write_table(shop(), path)
