"""Seeded random files: the reader gives the right result or a BasketryError, and nothing else."""

import csv
import io
import random
from collections import defaultdict
from contextlib import contextmanager, suppress

import pytest

import basketry as bk

NAMES = [
    "tea",
    "whole milk",
    "Café",
    "007",
    "7",
    "NA",
    '7" PLATE',
    "salt, fine",
    "a;b",
    "x\ny",
    "=1+2",
]
SEEDS = range(60)


def written(rows, chance):
    """The rows as a CSV file in a random dialect."""
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=chance.choice(",;\t|"),
        quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=chance.choice(["\n", "\r\n"]),
    ).writerows(rows)
    return io.BytesIO(text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"])))


def random_baskets(chance):
    names = chance.sample(NAMES, 6)
    return [
        sorted(chance.sample(names, chance.randint(1, 4))) for _ in range(chance.randint(12, 30))
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_long_files_against_netting_by_hand(seed):
    chance = random.Random(seed)
    lines = [
        (
            str(chance.randint(1, 6)),
            chance.choice([*NAMES, "", " tea "]),
            chance.randint(-2, 4),
            chance.randint(1, 12),
        )
        for _ in range(chance.randint(20, 60))
    ]
    net, spend = defaultdict(int), defaultdict(int)
    for order, name, quantity, price in lines:
        if name and price > 2:
            net[order, name.strip()] += quantity
            spend[order, name.strip()] += quantity * price
    bought = [pair for pair in net if net[pair] > 0]
    file = written([("Order", "Item", "Quantity", "Price"), *lines], chance)
    baskets = bk.read(file, where="price > 2", exclude="NA")
    orders = baskets.context.keys["Order"].to_list()
    pairs = [
        (order, name) for order, basket in zip(orders, baskets, strict=True) for name in basket
    ]
    assert sorted(orders) == sorted({order for order, _ in bought})
    assert dict(zip(pairs, baskets.lines["amount"], strict=True)) == {
        p: spend[p] for p in bought if p[1] != "NA"
    }
    assert baskets.items == sorted({name for _, name in pairs})
    assert (baskets.origin.lines, baskets.origin.kept) == (len(lines), len(pairs))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_basket_on_each_line(seed, baskets_of):
    chance = random.Random(seed)
    baskets = random_baskets(chance)
    padded = [basket + [""] * (4 - len(basket)) * (seed % 2) for basket in baskets]
    assert baskets_of(written(padded, chance)) == baskets


@pytest.mark.parametrize("seed", SEEDS[:30])
def test_onehot_files(seed, baskets_of):
    chance = random.Random(seed)
    baskets = random_baskets(chance)
    names = sorted({name for basket in baskets for name in basket})
    marks = chance.choice([("0", "1"), ("False", "True"), ("0.0", "1.0"), ("", "1")])
    rows = [[marks[name in basket] for name in names] for basket in baskets]
    assert baskets_of(written([names, *rows], chance)) == baskets


@contextmanager
def raises_no_question():
    try:
        yield
    except bk.AmbiguousInputError as question:
        pytest.fail(str(question))


@pytest.mark.parametrize("seed", SEEDS)
def test_noise_is_read_or_refused(seed):
    chance = random.Random(seed)
    pieces = [*',,,;\t"" \n\n\n\r', "a", "b", "1", "0", "-1", "1,5", "é", "[", "]", "1/2/24"]
    header = ["", "order,item\n", "order,item,qty,date\n", "a,b,c\n", "items\n"]
    for layout in (None, chance.choice(["long", "baskets", "onehot", "table"])):
        text = chance.choice(header) + "".join(chance.choices(pieces, k=chance.randint(0, 40)))
        with suppress(bk.BasketryError):
            try:
                baskets = bk.read(io.StringIO(text), layout=layout)
            except bk.AmbiguousInputError as question:
                for choice in question.choices:  # each settles it
                    with suppress(bk.BasketryError), raises_no_question():
                        bk.read(io.StringIO(text), **{"layout": layout} | choice)
                continue
            assert all(len(set(basket)) == len(basket) for basket in baskets)
            assert baskets.items == sorted({name for basket in baskets for name in basket})
            assert 0 < baskets.origin.kept <= baskets.origin.lines
