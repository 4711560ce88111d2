"""Any chain of calls on a result gives what plain Python gives."""

import datetime
import math
import tempfile
import uuid
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import polars as pl
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import basketry as bk
from tests import oracle, strategies  # noqa: F401

ID_TYPES = {
    "int": lambda n: 7 * n - 8,
    "long": lambda n: 2**60 + n,
    "whole float": float,
    "float": lambda n: n / 4 + 0.125,
    "digits": lambda n: str(3 * n + 7),
    "text": lambda n: "Zébra,aB"[n],
    "date": lambda n: datetime.date(2024, 1, 9 - n),
    "tuple": lambda n: ("size", 3 * n),
    "uuid": lambda n: uuid.UUID(int=99 - n),
    "decimal": lambda n: Decimal(n) / 8,
    "mixed": lambda n: n if n % 2 else f"x{n}",
}
NAMES = ["Tea", "Jam", "300", "Éclair", "apple", "Tea, green"]
BASKETS = st.lists(st.sets(st.integers(0, len(NAMES) - 1), max_size=4), min_size=4, max_size=12)
MEASURES = {"rule": ["lift", "confidence", "count"], "itemset": ["count"]}


class Chain(RuleBasedStateMachine):
    """`self.rows` are the sides of each row, as sets of numbers, in the order that is expected."""

    @initialize(
        baskets=BASKETS,
        id_type=st.sampled_from(list(ID_TYPES)),
        named=st.booleans(),
        noun=st.sampled_from(["rule", "itemset"]),
        algorithm=st.sampled_from(["eclat", "apriori"]),
    )
    def mine(self, baskets, id_type, named, noun, algorithm):
        self.baskets = [*baskets, set(range(0, len(NAMES), 2)), set(range(1, len(NAMES), 2))]
        self.id_of, self.named, self.noun = ID_TYPES[id_type], named, noun
        has_own_type = id_type not in ("tuple", "uuid", "decimal", "mixed")
        self.name_of = NAMES.__getitem__ if named else self.id_of
        if not (named or has_own_type):
            self.name_of = lambda n: str(self.id_of(n))
        self.known, self.in_own_order, self.ranked = set(range(len(NAMES))), False, False
        wholes, source = oracle.itemsets(self.baskets, 1), self.read(self.baskets, named)
        if noun == "rule":
            self.result = bk.mine_rules(source, min_count=1, min_confidence=0, algorithm=algorithm)
            self.rows = list(oracle.rules(self.baskets, wholes, min_confidence=0))
        else:
            self.result = bk.mine_itemsets(source, min_count=1, algorithm=algorithm)
            self.rows = [(whole,) for whole in wholes]
        self.rows.sort(key=self.rank)

    def read(self, baskets, named):
        labels = {self.id_of(n): name for n, name in enumerate(NAMES)} if named else None
        return bk.read(
            [[*map(self.id_of, each)] for each in baskets], layout="baskets", labels=labels
        )

    def measure(self, row, name):
        """Exactly, or None where it divides by zero."""
        both, *sides = (sum(s <= b for b in self.baskets) for s in (frozenset.union(*row), *row))
        if name == "count":
            return both
        divisor = sides[0] * (1 if name == "confidence" else Fraction(sides[1], len(self.baskets)))
        return both / Fraction(divisor) if divisor else None

    def place(self, row, name, descending=True):
        value = self.measure(row, name)
        return math.inf if value is None else -value if descending else value

    def names(self, row):
        return [sorted(map(self.name_of, side)) for side in row]

    def rank(self, row):
        return [self.place(row, name) for name in MEASURES[self.noun]], self.names(row)

    @rule(data=st.data(), form=st.sampled_from(["text", "expression", "mask"]))
    def filter(self, data, form):
        name = data.draw(st.sampled_from(MEASURES[self.noun]))
        least = data.draw(st.sampled_from([0, 0.5, 1, 2]))
        values = (self.measure(row, name) for row in self.rows)
        mask = [value is not None and value >= least for value in values]
        forms = {"text": f"{name} >= {least}", "expression": pl.col(name) >= least, "mask": mask}
        self.result = self.result.filter(forms[form])
        self.rows = [row for row, keep in zip(self.rows, mask, strict=True) if keep]

    @rule(number=st.integers(0, len(NAMES) - 1), by_name=st.booleans())
    def filter_by_item(self, number, by_name):
        item = [NAMES[number] if by_name and self.named else self.id_of(number)]
        if number not in self.known:
            with pytest.raises(bk.BasketryError, match="no item"):
                self.result.filter(containing=item)
            return
        self.result = self.result.filter(containing=item)
        self.rows = [row for row in self.rows if number in frozenset.union(*row)]

    @rule(data=st.data(), descending=st.sampled_from([None, True, False]))
    def sort(self, data, descending):
        by = data.draw(st.sampled_from([None, *MEASURES[self.noun]]))
        name, falling = by or MEASURES[self.noun][0], descending is not False
        self.result = self.result.sort(by, descending=descending)
        self.rows.sort(key=lambda row: (self.place(row, name, falling), self.rank(row)))
        self.in_own_order = self.ranked = True

    @rule(baskets=BASKETS.filter(any), named=st.booleans())
    def recount(self, baskets, named):
        other = self.read(baskets, named)
        if self.known and self.known.isdisjoint(set().union(*baskets)):
            with pytest.raises(bk.BasketryError, match="No item is the same"):
                self.result.recount(other)
            return
        self.result, self.baskets, self.ranked = self.result.recount(other), baskets, False
        if not self.in_own_order:
            self.rows.sort(key=self.rank)

    @rule(count=st.integers(3, 40))
    def head(self, count):
        self.result, self.rows = self.result.head(count), self.rows[:count]

    @rule()
    def reverse(self):
        self.result, self.rows = self.result[::-1], self.rows[::-1]
        if len(self.rows) > 1:
            self.in_own_order, self.ranked = True, False

    @rule(sort=st.booleans())
    def write_and_load(self, sort):
        with tempfile.TemporaryDirectory() as folder:
            self.result.write(Path(folder, "result.parquet"), sort=sort)
            self.result = bk.load(Path(folder, "result.parquet"))
        self.known = {number for row in self.rows for side in row for number in side}

    def sides(self, table):
        return [list(row) for row in table.select(self.result.set_columns).rows()]

    @invariant()
    def every_view_agrees(self):
        table, expected = self.result.to_polars(), [*map(self.names, self.rows)]
        assert self.sides(table) == expected
        assert sorted(self.sides(self.result.to_polars(sort=False))) == sorted(expected)
        assert [row.count for row in self.result] == table["count"].to_list()
        for name in MEASURES[self.noun]:
            values = (self.measure(row, name) for row in self.rows)
            floats = [None if value is None else float(value) for value in values]
            assert self.result[name].cast(float).fill_nan(None).to_list() == floats
        best = self.rows if self.ranked else sorted(self.rows, key=self.rank)
        assert self.sides(self.result.best(20).to_polars()) == [*map(self.names, best[:20])]
        assert self.sides(self.result.view(3).table) == expected[:3]


TestChain = Chain.TestCase
TestChain.settings = settings(max_examples=200, stateful_step_count=12)
