"""Give each record of a search its whole path. A record holds only what differs from the last."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from basketry.kernels.support.arrays import Int32s, Int64s, Rows, as_int64, offsets_of
from basketry.kernels.support.jit import kernel
from basketry.runtime.threads import parallel_map

#: The numbers before a record's items; findings.py has the format.
RECORD_HEADER = 3


class Paths(NamedTuple):
    #: An item is twice its code, plus one if it is optional.
    rows: Rows
    counts: Int64s
    #: The number of optional items.
    optional: NDArray[np.uint8]


def list_paths(
    records: Sequence[Int32s], sizes: Sequence[tuple[int, int]], longest: int, threads: int | None
) -> Paths:
    """The paths of some batches of `records`, given the `sizes` that `measure_paths` would give."""
    first_path, first_code = map(offsets_of, np.array(sizes, np.int64).reshape(-1, 2).T)
    rows = Rows(np.zeros(first_path[-1] + 1, np.int64), np.empty(first_code[-1], np.int32))
    counts, optional = np.empty(first_path[-1], np.int64), np.empty(first_path[-1], np.uint8)

    def copy_batch(index: int) -> None:
        some = slice(*first_path[index : index + 2])
        part = Paths(Rows(rows.offsets[1:][some], rows.codes), counts[some], optional[some])
        path = np.empty(longest, np.int32)
        _copy_paths(records[index], path, first_code[index], part)

    parallel_map(copy_batch, range(len(records)), threads)
    return Paths(rows, counts, optional)


@kernel
def measure_paths(records: Int32s) -> tuple[int, int]:
    """The number of records, and of the items on their paths."""
    at = paths = codes = 0
    while at < len(records):
        shared, added = as_int64(records[at]), as_int64(records[at + 1])
        at, paths, codes = at + RECORD_HEADER + added, paths + 1, codes + shared + added
    return paths, codes


@kernel
def _copy_paths(records: Int32s, path: Int32s, end: int, paths: Paths) -> None:
    """Write the paths from `end` on. The offsets of `paths` are where they end."""
    at = 0
    for record in range(len(paths.counts)):
        shared, added, optional = as_int64(records[at]), as_int64(records[at + 1]), 0
        for index in range(added):
            item = records[at + RECORD_HEADER + index]
            path[shared + index] = 2 * ~item + 1 if item < 0 else 2 * item
        for index in range(shared + added):
            paths.rows.codes[np.uint64(end + index)] = path[index]
            optional += as_int64(path[index] & 1)
        end += shared + added
        paths.rows.offsets[record], paths.counts[record] = end, records[at + 2]
        paths.optional[record] = optional
        at += RECORD_HEADER + added
