"""The array types that kernels take."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Int32s: TypeAlias = NDArray[np.int32]
Int64s: TypeAlias = NDArray[np.int64]
UInt32s: TypeAlias = NDArray[np.uint32]
Words: TypeAlias = NDArray[np.uint64]
Floats: TypeAlias = NDArray[np.float64]
Bools: TypeAlias = NDArray[np.bool_]


class Rows(NamedTuple):
    """Sets of item codes, end to end: row `r` is `codes[offsets[r]:offsets[r + 1]]`."""

    offsets: Int64s
    codes: Int32s


def plain(values: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
    """`values` as a contiguous, writable array: each other kind would compile a kernel again."""
    return np.require(values, dtype, ["C", "W", "A", "E"])


def offsets_of(sizes: NDArray[Any]) -> Int64s:
    """Where each row starts, and the last one ends, given their sizes."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets
