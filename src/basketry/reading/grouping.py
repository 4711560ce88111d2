"""Bring the rows of each basket together, and find what they have in common."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from basketry.core.cells.column import Column, factorize
from basketry.core.recoding import NO_TIME, tell_apart
from basketry.kernels.support.arrays import Bools, Int32s, Rows, as_contiguous, offsets_of
from basketry.kernels.support.lines import count_marked, first_filled, least_known, order_marked
from basketry.runtime.threads import balanced_spans

#: Work on so many rows needs little memory beside the columns themselves.
ROWS_AT_ONCE = 1 << 18


def basket_numbers(key: Sequence[Column]) -> Int32s:
    """For each row, a number that it shares with the other rows of its basket; or -1 for none."""
    numbers = as_contiguous(key[0].codes, np.int32)
    for column in key[1:]:
        is_keyed = (numbers >= 0) & (column.codes >= 0)
        numbers = factorize(pl.Series((numbers.astype(np.int64) << 32) + column.codes))[0]
        numbers = np.where(is_keyed, numbers, np.int32(-1))
    return numbers


def group_rows(numbers: Int32s, marked: Bools) -> Rows:
    """The marked rows of each basket that has any. They must all have a number."""
    counts = np.zeros(int(numbers.max(initial=-1)) + 1, np.int64)
    count_marked(numbers, marked := as_contiguous(marked, np.bool_), counts)
    starts = offsets_of(counts)
    rows = np.empty(starts[-1], np.int32)
    order_marked(numbers, marked, starts, rows)
    return Rows(offsets_of(counts if counts.all() else counts[counts > 0]), rows)


def keys_of(key: Sequence[Column], groups: Rows) -> pl.DataFrame:
    """The key of each group of rows."""
    names = tell_apart([column.name for column in key], range(1, len(key) + 1))
    firsts = groups.codes[groups.offsets[:-1]]
    return pl.DataFrame(
        {name: each.at(firsts).cells for name, each in zip(names, key, strict=True)}
    )


def _cells(groups: Rows, codes: NDArray[Any]) -> Iterator[tuple[Rows, slice]]:
    """The codes of each group's rows, for some groups at a time."""
    for start, stop in balanced_spans(groups.offsets, ROWS_AT_ONCE):
        offsets = groups.offsets[start : stop + 1]
        cells = codes.take(groups.codes[offsets[0] : offsets[-1]])
        yield Rows(offsets - offsets[0], as_contiguous(cells, np.int32)), slice(start, stop)


def codes_by_group(groups: Rows, codes: NDArray[Any]) -> Rows:
    """For each group, the code of each of its rows."""
    found = np.empty(len(groups.codes), np.int32)
    for cells, some in _cells(groups, codes):
        found[groups.offsets[some.start] : groups.offsets[some.stop]] = cells.codes
    return Rows(groups.offsets, found)


def first_codes(groups: Rows, codes: NDArray[Any]) -> tuple[Int32s, int]:
    """The first filled cell of each group, and how many cells differ from that of their group."""
    firsts = np.empty(len(groups.offsets) - 1, np.int32)
    return firsts, sum(first_filled(cells, firsts[some]) for cells, some in _cells(groups, codes))


def earliest_times(groups: Rows, codes: NDArray[Any], times: NDArray[Any]) -> NDArray[Any]:
    """The earliest in each group, where a row has the one of `times` at its code."""
    ticks, least = (
        as_contiguous(times.view(np.int64), np.int64),
        np.empty(len(groups.offsets) - 1, np.int64),
    )
    for cells, some in _cells(groups, codes):
        least_known(cells, ticks, NO_TIME, least[some])
    return least.view(times.dtype)
