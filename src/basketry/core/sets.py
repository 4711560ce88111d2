"""Many sets of items, held as two flat arrays."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from basketry.errors import BasketryError
from basketry.kernels.support.arrays import (
    Bools,
    Int32s,
    Int64s,
    Rows,
    as_contiguous,
    entries_of,
    join_rows,
    offsets_of,
)
from basketry.kernels.support.gathering import take_rows, tally, transpose


def checked_positions(indices: ArrayLike, length: int, noun: str) -> Int64s:
    """`indices` as positions from 0. A negative one counts from the end, as in a list."""
    given = np.asarray(indices)
    if given.size == 0:
        return np.empty(0, np.int64)
    if given.ndim == 1 and given.dtype.kind in "iu":
        least, most = int(given.min()), int(given.max())
        if -length <= least and most < length:
            return as_contiguous(given.astype(np.int64) % length if least < 0 else given, np.int64)
    raise BasketryError(
        f"Give a list of positions among the {length:,} {noun}s, counted from 0. "
        "To choose by true and false, use filter()."
    )


class Sets:
    """Set `i` is `codes[offsets[i]:offsets[i + 1]]`, which is also Arrow's list layout.

    No set repeats a code. In results the codes of a set ascend; in baskets they need not.
    The arrays are shared freely, so nothing may write to them.
    """

    def __init__(self, offsets: ArrayLike, codes: ArrayLike) -> None:
        self.offsets: Int64s = as_contiguous(offsets, np.int64)
        self.codes: Int32s = as_contiguous(codes, np.int32)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process may get read-only arrays, for which kernels would compile again."""
        return type(self), (self.offsets, self.codes)

    @staticmethod
    def from_lists(lists: Sequence[Sequence[int]]) -> "Sets":
        sizes = np.fromiter(map(len, lists), np.int64, len(lists))
        return Sets(offsets_of(sizes), np.fromiter(chain.from_iterable(lists), np.int32))

    @staticmethod
    def singletons(codes: NDArray[Any]) -> "Sets":
        return Sets(np.arange(len(codes) + 1), codes)

    @staticmethod
    def concatenate(parts: Iterable["Sets"]) -> "Sets":
        return Sets(*join_rows([part.rows for part in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Int32s:
        return self.codes[self.offsets[index] : self.offsets[index + 1]]

    @property
    def rows(self) -> Rows:
        """The arrays, as kernels take them."""
        return Rows(self.offsets, self.codes)

    @property
    def item_codes(self) -> Int32s:
        """The item of each entry. Only in `Steps` do the codes say more than that."""
        return self.codes

    @property
    def sizes(self) -> Int64s:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Int64s:
        """For each entry of `codes`, the set that it belongs to."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def entries_of(self, indices: NDArray[Any]) -> tuple[Int64s, Int64s]:
        """The offsets of the sets at `indices`, and where in `codes` their entries are."""
        return entries_of(self.offsets, indices)

    def take(self, indices: NDArray[Any]) -> "Sets":
        """The sets at `indices`, in that order."""
        return type(self)(*take_rows(self.rows, indices))

    def keep_entries(self, keep: Bools) -> "Sets":
        """The same sets with only the entries of `codes` that `keep` marks."""
        return Sets(offsets_of(keep)[self.offsets], self.codes[keep])

    def count_marked(self, marked: Bools) -> Int64s:
        """How many of each set's items are `marked`, which is indexed by code."""
        return np.diff(offsets_of(marked[self.codes])[self.offsets])

    def transposed(self, code_count: int, order: Int64s | None = None) -> "Sets":
        """For each code, the sets that hold it, ascending. With `order`, by their places in it."""
        offsets, holders = offsets_of(tally(self.codes, code_count)), np.empty_like(self.codes)
        transpose(
            self.rows, np.arange(len(self)) if order is None else order, 0, offsets.copy(), holders
        )
        return Sets(offsets, holders)

    def union(self, other: "Sets") -> "Sets":
        """Each set joined with its disjoint counterpart in `other`, in ascending order."""
        keys = np.concatenate([(side.owners << 32) | side.codes for side in (self, other)])
        keys.sort(kind="stable")
        return Sets(self.offsets + other.offsets, keys & 0xFFFFFFFF)

    def to_lists(self, labels: Sequence[Any] | NDArray[Any] | None = None) -> list[list[Any]]:
        """Each set as a list of codes, or of the `labels` at those codes."""
        if isinstance(labels, Sequence):
            labels = np.fromiter(labels, object)
        flat = (self.codes if labels is None else labels[self.codes]).tolist()
        with collector_paused():
            return [flat[start:stop] for start, stop in pairwise(self.offsets.tolist())]


@contextmanager
def collector_paused() -> Iterator[None]:
    """Making millions of containers is several times quicker if Python does not seek cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
