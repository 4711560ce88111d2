"""How a source writes its numbers and dates."""

from typing import NamedTuple

import polars as pl

from basketry.core.cells.column import Column
from basketry.core.cells.dates import parse_dates
from basketry.core.cells.numbers import DecimalHint, parse_numbers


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
