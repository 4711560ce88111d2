"""How a source writes its numbers, dates and truth values."""

from typing import NamedTuple

import polars as pl

from basketry.core.cells.column import Column
from basketry.core.cells.dates import parse_dates
from basketry.core.cells.numbers import DecimalHint, parse_numbers

TRUE_WORDS = frozenset({"true", "1", "1.0", "wahr", "vrai", "verdadero"})
FALSE_WORDS = frozenset({"false", "0", "0.0", "falsch", "faux", "falso"})
TICKS = frozenset({"x", "t", "y", "yes", "✓", "✔"})
CROSSES = frozenset({"f", "n", "no"})
YES, NO = TRUE_WORDS | TICKS, FALSE_WORDS | CROSSES


def _no_hint(_written: str) -> None:
    """With no source to go by, a number such as 1,234 stays a question."""


class CellFormats(NamedTuple):
    """The options `decimal` and `date_order`, and what the source as a whole suggests."""

    decimal: str | None = None
    date_order: str | None = None
    decimal_hint: DecimalHint = _no_hint

    def numbers(self, column: Column) -> pl.Series:
        """Each value of `column` as a number, or null where it is none."""
        return parse_numbers(column, self.decimal, self.decimal_hint)

    def dates(self, column: Column) -> pl.Series:
        """Each value of `column` as a moment, or null where it is none."""
        return parse_dates(column, self.date_order)
