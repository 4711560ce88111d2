"""Give each record of a search its whole path. A record holds only what differs from the last."""

from typing import NamedTuple

import numpy as np

from basketry.kernels.itemsets.findings import RECORD_HEADER, Findings
from basketry.kernels.support.arrays import Int32s, Int64s, Rows, as_int64, offsets_of
from basketry.kernels.support.jit import kernel
from basketry.runtime.threads import parallel_map


class Paths(NamedTuple):
    #: An item is twice its code, plus one if it is optional.
    rows: Rows
    counts: Int64s
    #: The number of optional items.
    optional: Int64s


def list_paths(findings: Findings, threads: int | None) -> Paths:
    records = [batch.records for batch in findings.batches]
    sizes = np.array(parallel_map(_measure, records, threads), np.int64).reshape(-1, 2)
    first_path, first_code = offsets_of(sizes[:, 0]), offsets_of(sizes[:, 1])
    rows = Rows(np.zeros(first_path[-1] + 1, np.int64), np.empty(first_code[-1], np.int32))
    counts, optional = np.empty((2, first_path[-1]), np.int64)

    def copy_batch(index: int) -> None:
        some = slice(*first_path[index : index + 2])
        part = Paths(Rows(rows.offsets[1:][some], rows.codes), counts[some], optional[some])
        path = np.empty(findings.longest_path, np.int32)
        _copy_paths(records[index], path, first_code[index], part)

    parallel_map(copy_batch, range(len(records)), threads)
    return Paths(rows, counts, optional)


@kernel
def _measure(records: Int32s) -> tuple[int, int]:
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
