"""A generated year of sales at an imaginary shop, to try things on.

Every name and number is made up here. Some products are planted together, two pairs are planted
as substitutes, and the regions differ in one habit. Two products lead to another a week or two
later, and some customers have a regular order, which a few of them give up.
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
# (Product, what runs out first): the least and the most days until a customer is back for that.
_REFILLS = {("Gin", "Tonic water"): (6, 16), ("Granola", "Yoghurt"): (3, 9)}
# Customer: their regular product, the days that it lasts them, and the day that they give it up.
_REGULARS = {
    customer: (("Coffee", "Oat milk")[customer // 2 % 2], 7 + customer % 3 * 7, last_day)
    for customer, last_day in enumerate([365] * 9 + [150, 200, 250])
}


def shop() -> pl.DataFrame:
    """The shop's invoice lines. They are the same on every call."""
    chance = random.Random(7).random  # the one method whose sequence Python keeps stable
    products = {
        name: (shelf, price) for shelf, on in _SHELVES.items() for name, price in on.items()
    }
    lines, customers = [], _Customers()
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
        customer = customers.buyer_of(basket, days := number * 365 // _BASKETS, customer)
        day = date(2025, 1, 1) + timedelta(days=days)
        sale = (10001 + number, day, f"C{customer:03}", ("North", "South")[region])
        for name in dict.fromkeys(basket):
            shelf, price = products.get(name, ("Household", 0.1))
            lines.append((*sale, name, shelf, 1 + int(3 * chance() ** 3), price))
    columns = ["Invoice", "Date", "Customer", "Region", "Item", "Category", "Quantity", "Price"]
    return pl.DataFrame(lines, columns, orient="row")


class _Customers:
    """Plants habits by choosing who buys a basket, so that they leave the baskets as they are."""

    def __init__(self) -> None:
        self._chance = random.Random(8).random
        #: Who will come back, for what, and from which day until which.
        self._errands = [
            (customer, product, customer, 365) for customer, (product, _, _) in _REGULARS.items()
        ]

    def buyer_of(self, basket: list[str], day: int, passer_by: int) -> int:
        """The first customer of the region who is back for one of its products, or `passer_by`."""
        self._errands = [errand for errand in self._errands if day <= errand[3]]
        buyer = passer_by
        for errand in self._errands:
            customer, product, first_day, _ = errand
            if first_day <= day and product in basket and customer % 2 == passer_by % 2:
                buyer = customer
                self._errands.remove(errand)
                break
        if buyer in _REGULARS and _REGULARS[buyer][0] in basket:
            product, interval, last_day = _REGULARS[buyer]
            self._errands = [errand for errand in self._errands if errand[:2] != (buyer, product)]
            self._errands.append((buyer, product, day + interval, last_day))
        for (product, refill), (soonest, latest) in _REFILLS.items():
            if product in basket and self._chance() < 0.3:
                self._errands.append((buyer, refill, day + soonest, day + latest))
        return buyer


def write_shop(path: str | os.PathLike[str]) -> None:
    """Write the shop's invoice lines to a file."""
    write_table(shop(), path)
