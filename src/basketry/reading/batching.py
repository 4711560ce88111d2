"""Put a column together from its batches, at a few bytes for each row."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.baskets import check_limit
from basketry.core.cells.column import Column, factorize
from basketry.core.vocabulary import spelling

_CODES_AT_ONCE = 1 << 20
_GROWTH = 8
# The allocator gives a piece of this size back to the system when it is freed, but not a smaller.
_SMALL_BYTES, _RETURNED_BYTES = 1 << 19, 1 << 26
_FEW_CODES = 1 << 20


def with_room(array: NDArray[Any], used: int, needed: int) -> NDArray[Any]:
    """The array, or a longer one with its `used` part. Room is free until it is written to."""
    if needed <= len(array):
        return array
    length = _GROWTH * needed if used else needed
    if used * array.itemsize > _SMALL_BYTES:
        length = max(length, _RETURNED_BYTES // array.itemsize)
    longer = np.empty(length, array.dtype)
    longer[:used] = array[:used]
    return longer


class GrowingCodes:
    """Codes in one piece of memory. Many are held in 16 bits, for as long as those will do."""

    def __init__(self) -> None:
        self._codes: NDArray[Any] = np.empty(0, np.int32)
        self._size = self._value_count = 0

    def append(self, codes: NDArray[Any], value_count: int) -> None:
        end = self._size + len(codes)
        check_limit(end, "lines")
        self._value_count = max(self._value_count, value_count)
        is_narrow = end > _FEW_CODES and self._value_count < np.iinfo(np.int16).max
        if self._codes.dtype != (dtype := np.int16 if is_narrow else np.int32):
            self._codes = self.array.astype(dtype)
        self._codes = with_room(self._codes, self._size, end)
        self._codes[self._size : end], self._size = codes, end

    @property
    def array(self) -> NDArray[Any]:
        return self._codes[: self._size]


class ColumnParts:
    """Each part has values of its own, and perhaps of a type of its own."""

    def __init__(self) -> None:
        self._codes, self._value_count = GrowingCodes(), 0
        self._values: list[pl.Series] = []
        self._only: Column | None = None

    def append(self, part: Column) -> None:
        if self._only is None and not self._values:
            self._only = part
            return
        for each in filter(None, (self._only, part)):
            first, self._value_count = self._value_count, self._value_count + len(each.values)
            codes = np.where(each.codes < 0, len(each.values) - 1, each.codes.astype(np.int32))
            self._codes.append(codes + np.int32(first), self._value_count)
            self._values.append(_detached(each))
        self._only = None

    def joined(self) -> Column:
        if self._only is not None:
            return self._only
        new_codes, values = factorize(pl.concat(_of_one_type(self._values)))
        codes = self._codes.array
        for start in range(0, len(codes), _CODES_AT_ONCE):
            some = codes[start : start + _CODES_AT_ONCE]
            some[:] = new_codes[some]
        return Column("", codes, values.extend_constant(None, 1))


def _detached(column: Column) -> pl.Series:
    """The values, as text if they have no one type. Text must not hold on to its whole batch."""
    values = column.texts if column.values.dtype == pl.Object else column.values
    return values + "" if values.dtype == pl.String else values


def _of_one_type(parts: list[pl.Series]) -> list[pl.Series]:
    """Numbers stay numbers. With text in any part all become text, where 7.0 is 7."""
    if any(part.dtype.is_integer() for part in parts):  # a float would round a long id
        parts = [_whole(part) if part.dtype.is_float() else part for part in parts]
    dtypes = {part.dtype for part in parts if part.count()} or {parts[0].dtype}
    common: pl.DataType = next(iter(dtypes)) if len(dtypes) == 1 else pl.String()
    are_dates = all(each in (pl.Date, pl.Datetime) for each in dtypes)
    if len(dtypes) > 1 and (are_dates or all(each.is_numeric() for each in dtypes)):
        empty = [pl.DataFrame(schema={"cells": each}) for each in dtypes]
        common = pl.concat(empty, how="vertical_relaxed").dtypes[0]
    return [_cast(part, common) for part in parts]


def _whole(floats: pl.Series) -> pl.Series:
    integers = floats.cast(pl.Int64, strict=False)
    return integers if integers.eq_missing(floats).all() else floats


def _cast(part: pl.Series, dtype: pl.DataType) -> pl.Series:
    if not part.count():
        return pl.Series(dtype=dtype).extend_constant(None, len(part))
    if dtype != pl.String or part.dtype == pl.String or part.dtype.is_integer():
        return part.cast(dtype)
    return pl.Series([None if each is None else spelling(each) for each in part.to_list()])
