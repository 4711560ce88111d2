"""The array types that kernels take."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Int32s: TypeAlias = NDArray[np.int32]
Int64s: TypeAlias = NDArray[np.int64]
UInt32s: TypeAlias = NDArray[np.uint32]
Words: TypeAlias = NDArray[np.uint64]
Floats: TypeAlias = NDArray[np.float64]
Bools: TypeAlias = NDArray[np.bool_]
#: An array with a structured dtype, whose elements kernels read and write by field name.
Records: TypeAlias = NDArray[Any]

#: Widens a value read from an array, so that a kernel's arithmetic stays signed and 64-bit.
as_int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def record_type(*fields: str) -> np.dtype[Any]:
    """A structured dtype of 64-bit integers. Its fields are attributes, compiled or not."""
    return np.dtype((np.record, np.dtype([(field, np.int64) for field in fields], align=True)))


class Rows(NamedTuple):
    """Sets of item codes, end to end: row `r` is `codes[offsets[r]:offsets[r + 1]]`."""

    offsets: Int64s
    codes: Int32s


class CountedSets(NamedTuple):
    """Itemsets, each with the number of baskets that hold it."""

    rows: Rows
    counts: Int64s


def as_contiguous(values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """`values` as a contiguous, writable array: each other kind would compile a kernel again."""
    if type(values) is np.ndarray and values.dtype == dtype and values.flags.carray:
        return values  # ten times as quickly
    return np.require(values, dtype, ["C", "W", "A", "E"])


def offsets_of(sizes: NDArray[Any]) -> Int64s:
    """Where each row starts, and the last one ends, given their sizes."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def entries_of(offsets: Int64s, indices: NDArray[Any]) -> tuple[Int64s, Int64s]:
    """The offsets of the rows at `indices`, and where among the old codes their entries are."""
    starts = offsets[indices]
    sizes = offsets[1:][indices] - starts
    new_offsets = offsets_of(sizes)
    entries = np.repeat(starts - new_offsets[:-1], sizes)
    entries += np.arange(len(entries))
    return new_offsets, entries


def join_rows(parts: Sequence[Rows]) -> Rows:
    """The rows of all `parts`, one after another."""
    offsets = np.zeros(1 + sum(len(part.offsets) - 1 for part in parts), np.int64)
    row = 0
    for part in parts:
        ends = offsets[row + 1 : row + len(part.offsets)]
        np.add(part.offsets[1:], offsets[row], out=ends)
        row += len(ends)
    return Rows(offsets, np.concatenate([np.empty(0, np.int32), *(part.codes for part in parts)]))
