"""The items of each row as codes, and how those of several columns or tables join."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.baskets import check_limit
from basketry.core.cells.column import Column
from basketry.core.sets import Sets
from basketry.kernels.support.arrays import Bools, Rows, as_contiguous, join_rows, offsets_of
from basketry.kernels.support.gathering import take_rows
from basketry.reading.grouping import codes_by_group


class Entries(NamedTuple):
    """Row `r` has the `labels` at `codes[offsets[r]:offsets[r + 1]]`. One not `filled` is blank."""

    #: None if each row has one code, which is -1 for no item.
    offsets: NDArray[Any] | None
    codes: NDArray[Any]
    labels: list[Any] | pl.Series
    filled: Bools

    @property
    def rows(self) -> Rows:
        if self.offsets is None:
            return Rows(offsets_of(self.codes >= 0), self.codes[self.codes >= 0].astype(np.int32))
        return Rows(self.offsets, as_contiguous(self.codes, np.int32))

    def of_groups(self, groups: Rows) -> tuple[Rows, NDArray[Any] | None]:
        """The entries of each group of rows; and unless it is one, how many each row gave."""
        if self.offsets is None:
            return codes_by_group(groups, self.codes), None
        is_whole = len(groups.codes) == len(groups.offsets) - 1 == len(self.filled)
        taken = (
            self.rows
            if is_whole and (np.diff(groups.codes) > 0).all()
            else take_rows(self.rows, groups.codes)
        )
        return Rows(taken.offsets[groups.offsets], taken.codes), np.diff(taken.offsets)


def of_column(column: Column) -> Entries:
    """One item in each cell."""
    return Entries(None, column.codes, column.values, column.codes >= 0)


def without_empty(offsets: NDArray[Any], codes: NDArray[Any]) -> Sets:
    """Rows of cells without those whose code is -1."""
    held = Sets(offsets, codes)
    return held if codes.min(initial=0) >= 0 else held.keep_entries(held.codes >= 0)


def beside(parts: Iterable[Entries]) -> Entries:
    """The entries of several columns, each of which gives a row at most one."""
    rows, codes = [], []
    labels: list[Any] = []
    filled: Any = False
    for part in parts:
        rows.append(np.flatnonzero(part.codes >= 0).astype(np.int32))
        codes.append(part.codes[rows[-1]] + np.int32(len(labels)))
        labels += list(part.labels)
        filled = filled | part.filled
    owners = np.concatenate(rows)
    check_limit(len(owners), "lines")
    by_row = Sets.singletons(owners).transposed(len(filled))
    return Entries(by_row.offsets, np.concatenate(codes)[by_row.codes], labels, filled)


def below(parts: list[Entries]) -> Entries:
    """The entries of several tables, one below another."""
    if len(parts) == 1:
        return parts[0]
    firsts = offsets_of(np.array([len(part.labels) for part in parts])).astype(np.int32)
    shifted = (
        Rows(part.rows.offsets, part.rows.codes + first)
        for part, first in zip(parts, firsts, strict=False)
    )
    offsets, codes = join_rows([*shifted])
    labels = [label for part in parts for label in part.labels]
    return Entries(offsets, codes, labels, np.concatenate([part.filled for part in parts]))
