"""A column held as its distinct values, so that each is cleaned and parsed only once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.recoding import Recoding
from basketry.core.vocabulary import NO_BREAK_SPACE
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Bools, Int32s, Int64s, as_contiguous
from basketry.kernels.support.lines import number_by_hashing, number_in_order
from basketry.kernels.support.objects import intern

# What people and programs write for a number, date or customer that is not known. As items, these
# are names like any other.
UNKNOWN = ("na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "-", "?")
_LONG_COLUMN = 4096
_AS_INTEGERS = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt32, pl.Float64, pl.Date, pl.Datetime)
_MAY_NEED_CLEANING = r"^\s|\s$|^$|[^\x00-\x7f]"


def data_row(row: int) -> str:
    return f"data row {row + 1:,}"


@dataclass(frozen=True)
class Column:
    """Row `r` holds `values[codes[r]]`. The last value is null, so code -1 is an empty cell."""

    name: str
    #: Of 32 bits, or in a long column with few values, of 16.
    codes: NDArray[np.signedinteger[Any]]
    values: pl.Series
    #: Says where a row is in the source.
    place: Callable[[int], str] = data_row

    @staticmethod
    def of(cells: pl.Series) -> "Column":
        """Encode cells in order of first appearance. Text is cleaned as by `clean_text`."""
        if cells.dtype == pl.Object:
            return _of_objects(cells)
        name, cells = cells.name, cells.alias("")
        if cells.dtype in (pl.Categorical, pl.Enum, pl.Null):
            cells = cells.cast(pl.String)
        codes, values = factorize(cells.fill_nan(None) if cells.dtype.is_float() else cells)
        return Column.of_distinct(name, codes, values)

    @staticmethod
    def of_distinct(name: str, codes: NDArray[Any], values: pl.Series) -> "Column":
        """As `of`, for cells that have codes already."""
        column = Column(name, codes, values.extend_constant(None, 1))
        if values.dtype != pl.String or not values.str.contains(_MAY_NEED_CLEANING).any():
            return column
        spaced = column.values.str.strip_chars().str.replace_all(NO_BREAK_SPACE, " ", literal=True)
        return column.with_values(spaced.str.normalize("NFC").replace("", None))

    def with_values(self, values: pl.Series) -> "Column":
        """The column with each value replaced. Values that become equal are merged."""
        if values.equals(self.values):
            return self
        codes, distinct = factorize(values)
        narrow = codes.astype(self.codes.dtype)
        return replace(self, codes=narrow[self.codes], values=distinct.extend_constant(None, 1))

    @property
    def texts(self) -> pl.Series:
        """The values as text."""
        if (
            self.values.dtype in (pl.Object, pl.Duration, pl.Binary)
            or self.values.dtype.is_nested()
        ):
            values = self.values.to_list()
            return pl.Series([None if v is None else str(v) for v in values], dtype=pl.String)
        return self.values.cast(pl.String)

    @property
    def cells(self) -> pl.Series:
        """The value in each row, as text where no column type can hold the values."""
        values = self.texts if self.values.dtype == pl.Object else self.values
        return values.gather(self.codes).alias(self.name)

    def at(self, rows: NDArray[Any]) -> "Column":
        """Only the rows at these positions."""
        return replace(self, codes=self.codes[rows], place=lambda row: self.place(int(rows[row])))

    @property
    def known_texts(self) -> pl.Series:
        """The values as text, with null for a spelling of "not known"."""
        return self.texts.set(self.texts.str.to_lowercase().is_in(UNKNOWN).fill_null(False), None)

    def refuse(self, bad: pl.Series, rows: Bools | None, problem: str) -> None:
        """Raise an error that shows the first of `rows` whose value is marked as `bad`."""
        if not bad.any():
            return
        faulty = bad.fill_null(False).to_numpy()[self.codes]
        if len(found := np.flatnonzero(faulty if rows is None else faulty & rows)):
            value = self.texts[int(self.codes[found[0]])]
            place = self.place(int(found[0]))
            raise BasketryError(f"Column {self.name!r} has {value!r} in {place}, which {problem}")


def factorize(cells: pl.Series) -> tuple[Int32s, pl.Series]:
    """A code for each cell (-1 for null), and the distinct values in order of first appearance."""
    cells = cells.alias("")  # Polars would take a name such as ^a$ for a pattern
    if cells.dtype.is_nested():
        codes, _ = factorize(cells.hash().set(cells.is_null(), None))
        firsts = pl.Series(codes).arg_unique().to_numpy()
        return codes, cells[firsts[codes[firsts] >= 0]]
    if len(cells) < _LONG_COLUMN:
        return _factorize_in_polars(cells)
    if cells.dtype in _AS_INTEGERS:
        if not cells.has_nulls():
            return _factorize_numbers(cells)
        codes = np.full(len(cells), -1, np.int32)
        codes[cells.is_not_null().to_numpy()], values = _factorize_numbers(cells.drop_nulls())
        return codes, values
    # The lines of a basket mostly stand together, and repeat its number, date and customer.
    if 3 * len(cells.head(_LONG_COLUMN).rle()) < _LONG_COLUMN:
        runs = cells.rle().struct.unnest()
        codes, values = _factorize_in_polars(runs["value"])
        return np.repeat(codes, runs["len"].to_numpy()), values
    return _factorize_in_polars(cells)


def _factorize_numbers(cells: pl.Series) -> tuple[Int32s, pl.Series]:
    numbers, codes = cells.to_physical().to_numpy(), np.empty(len(cells), np.int32)
    is_float = cells.dtype.is_float()
    # Adding zero makes -0.0 the same bits as 0.0.
    numbers = (numbers + 0.0).view(np.int64) if is_float else numbers.astype(np.int64, copy=False)
    numbers.flags.writeable = False  # as Polars mostly gives it, so that one kernel serves
    is_dense = len(numbers) and int(numbers.max()) - int(numbers.min()) < 4 * len(numbers)
    values = (_number_dense if is_dense else _number_sparse)(numbers, codes)
    return codes, pl.Series(values.view(np.float64) if is_float else values).cast(cells.dtype)


def _number_dense(numbers: Int64s, codes: Int32s) -> Int64s:
    least = int(numbers.min())
    table = np.full(int(numbers.max()) - least + 1, -1, np.int32)
    number_in_order(numbers, least, table, codes)
    places = np.flatnonzero(table >= 0)
    values = np.empty(len(places), np.int64)
    values[table[places]] = places + least
    return values


def _number_sparse(numbers: Int64s, codes: Int32s) -> Int64s:
    values, done, room = numbers[:0], 0, _LONG_COLUMN
    while done < len(numbers):
        table, distinct = np.full(2 * room, -1, np.int32), np.empty(room, np.int64)
        number_by_hashing(values, table, distinct, 0, np.empty(len(values), np.int32))
        more, size = number_by_hashing(numbers[done:], table, distinct, len(values), codes[done:])
        values, done, room = distinct[:size], done + more, 4 * room
        values.flags.writeable = False
    return values


def _factorize_in_polars(cells: pl.Series) -> tuple[Int32s, pl.Series]:
    values = cells.unique(maintain_order=True).drop_nulls()
    if len(values) == 0:
        return np.full(len(cells), -1, np.int32), values
    if cells.dtype == pl.String:
        codes = cells.cast(pl.Enum(values)).to_physical().cast(pl.Int32)
    else:
        codes = cells.replace_strict(values, pl.Series(np.arange(len(values), dtype=np.int32)))
    return as_contiguous(codes.fill_null(-1).to_numpy(), np.int32), values


def _of_objects(cells: pl.Series) -> Column:
    try:
        interned = intern([cells.to_list()])
    except TypeError as error:
        raise BasketryError(f"Column {cells.name!r} must hold names or numbers: {error}.") from None
    assert interned is not None
    rows, labels = interned
    vocabulary, codes = Recoding.of(labels)
    values = vocabulary.names.extend_constant(None, 1)
    if vocabulary.objects is not None:
        values = pl.Series([*vocabulary.objects, None], dtype=pl.Object)
    return Column(cells.name, codes[rows.codes], values)
