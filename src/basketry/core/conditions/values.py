"""A column, a constant or a result within a condition, and the ways to read it.

Each reading is made once, and goes cell by cell. So it does not matter whether the source had
types, nor which other rows are read at the same time.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from basketry.core.cells.column import Column
from basketry.core.cells.dates import is_dated, times_of_day
from basketry.core.cells.formats import NO, YES, CellFormats
from basketry.core.cells.numbers import unreadable
from basketry.core.conditions.errors import ConditionError, shortened
from basketry.kernels.support.arrays import Int32s

#: Only "cells" and "quoted" take their type from what they are compared with.
Kind = Literal["cells", "quoted", "number", "calculated", "truth"]

_EXACT_IN_A_FLOAT = 2.0**53
LARGEST_WHOLE = 1e38  # it fits in 128 bits
_NUMBER_WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "-inf": -np.inf}
_NOT_A = {
    "numbers": "is not a number. To compare text, put the value in 'quotes'",
    "dates": "is not a date such as '2024-01-31'",
    "times": "is not a time such as '09:30'",
    "truths": "is not true or false. Compare it with a value",
}


@dataclass(eq=False)
class Value:
    """Row `r` has `series[codes[r]]`. With no codes, `series` has each row, or a constant."""

    series: pl.Series
    kind: Kind = "cells"
    codes: Int32s | None = None
    #: The column that it comes from.
    name: str = ""
    formats: CellFormats = field(default_factory=CellFormats)
    #: The whole numbers in 128 bits, if a float would round any of them.
    exact: "Value | None" = None

    def holding(self, series: pl.Series) -> "Value":
        return replace(self, series=series, exact=None)

    @property
    def rows(self) -> pl.Series:
        return self.series if self.codes is None else self.series.gather(self.codes)

    @cached_property
    def column(self) -> Column:
        if self.series.dtype.is_nested():
            raise ConditionError(
                f"{self.name} holds lists. To keep rows with an item, give `containing=`"
            )
        rows = np.arange(len(self.series), dtype=np.int32) if self.codes is None else self.codes
        return Column(self.name, rows, self.series)

    @cached_property
    def texts(self) -> "Value":
        texts = self.column.texts
        if self.series.dtype.is_float():  # one gap makes pandas turn 7 into 7.0
            texts = texts.str.strip_suffix(".0")
        elif self.series.dtype.is_temporal():
            texts = texts.str.replace(r"\.0+$", "")
            if texts.str.ends_with(" 00:00:00").all():  # pandas has no type for dates alone
                texts = texts.str.strip_suffix(" 00:00:00")
        return self.holding(
            texts if self.exact is None else self.exact.column.texts.fill_null(texts)
        )

    @cached_property
    def known_texts(self) -> "Value":
        return self.holding(self.texts.column.known_texts)

    @cached_property
    def numbers(self) -> "Value":
        if self.kind in ("number", "calculated"):
            return self
        if self.series.dtype == pl.Float64 or self.series.dtype.is_integer():
            return self.with_floats(self.series.cast(pl.Float64))
        floats = self.formats.numbers(self.column).cast(pl.Float64)
        if floats.null_count() > self.series.null_count():
            words = self.texts.series.str.to_lowercase()
            floats = floats.fill_null(words.replace_strict(_NUMBER_WORDS, default=None))
        return self.with_floats(floats)

    def with_floats(self, floats: pl.Series) -> "Value":
        """These cells as `floats`, with the digits that those have lost."""
        numbers = self.holding(floats)
        if numbers.is_long:
            digits = self.texts.series.str.replace(r"\.0*$", "").cast(pl.Int128, strict=False)
            numbers.exact = self.holding(digits.fill_null(numbers.wholes.series))
        return numbers

    @property
    def is_long(self) -> bool:
        """Whether a float may have rounded one of these numbers."""
        ends = pl.Series([self.series.min(), self.series.max()], dtype=pl.Float64)
        return (ends.abs() >= _EXACT_IN_A_FLOAT).any() and (
            self.series.abs().is_between(_EXACT_IN_A_FLOAT, LARGEST_WHOLE).any()
        )

    @property
    def wholes(self) -> "Value":
        """These numbers as integers, or null where they are not exactly that."""
        return self.exact or apply(
            lambda x: pl.when(x == x.floor(), x.abs() < _EXACT_IN_A_FLOAT).then(x).cast(pl.Int128),
            self,
        )

    @property
    def is_percentage(self) -> bool:
        return self.series.dtype == pl.String and self.series.str.ends_with("%").any()

    @cached_property
    def is_dated(self) -> bool:
        return not self.series.dtype.is_numeric() and is_dated(self.column)

    @cached_property
    def dates(self) -> "Value":
        return self.holding(self.formats.dates(self.column))

    @cached_property
    def times(self) -> "Value":
        return self.holding(times_of_day(self.texts.series, after_dates=self.kind != "quoted"))

    @cached_property
    def truths(self) -> "Value":
        if self.series.dtype == pl.Boolean:
            return self
        if self.kind in ("number", "calculated"):
            raise ConditionError("a number is not true or false")
        words = self.texts.series.str.to_lowercase()
        meanings = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
        return self.holding(words.replace_strict(meanings, default=None))

    def failures(self, reading: str) -> pl.Series:
        """Which cells say something that `reading` cannot read."""
        parsed = getattr(self, reading).series
        if parsed.null_count() == self.series.null_count():
            return pl.Series([False])
        return unreadable(self.column, parsed)

    def read(self, reading: str) -> "Value":
        """The "texts", "numbers", "dates", "times" or "truths", which every filled cell must be."""
        if reading in _NOT_A and (failed := self.failures(reading)).any():
            if not self.name:
                cell = self.texts.series.filter(failed)[0]
                raise ConditionError(f"{shortened(cell)} {_NOT_A[reading]}")
            self.column.refuse(failed, None, f"{_NOT_A[reading]}.")
        result: Value = getattr(self, reading)
        return result


def apply(function: Callable[..., pl.Expr], *values: Value, kind: Kind = "cells") -> Value:
    """A Polars expression of `values`, run on distinct cells while they are of one column.

    Running each step by itself keeps expressions shallow and memory small, however many there are.
    """
    varying = [value for value in values if value.codes is not None or len(value.series) != 1]
    first = (varying or values)[0]
    codes = first.codes if all(value.codes is first.codes for value in varying) else None

    def operand(value: Value) -> pl.Expr:
        if value not in varying:
            return pl.lit(value.series).first()
        return pl.lit(value.rows if codes is None else value.series)

    series = pl.select(function(*map(operand, values)).alias("")).to_series()
    return Value(series, kind, codes, first.name, first.formats)


def without_rounding_error(number: pl.Expr) -> pl.Expr:
    """The first 15 digits, so that 1.1 * 3 is 3.3, as it is in decimals."""
    ordinary = number.abs().is_between(1e-14, 1e14)
    return pl.when(ordinary).then(number.round_sig_figs(15)).otherwise(number)
