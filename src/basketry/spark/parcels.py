"""How sets travel between tasks: many to a row, as bytes, so that the JVM only moves them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame

from basketry.core.sets import Sets
from basketry.kernels.support.arrays import CountedSets, Int64s, Rows, offsets_of
from basketry.runtime.threads import balanced_spans
from basketry.spark.jobs import Batches, map_tasks

_CODES_PER_PARCEL = 1 << 20
_SCHEMA = "group int, sender int, sets binary"
_ARROW_SCHEMA = pa.schema({"group": pa.int32(), "sender": pa.int32(), "sets": pa.binary()})


class Parcel(NamedTuple):
    """Sets on their way to the task of `group`, from that of `sender` (which may be the same)."""

    group: int
    sender: int
    sets: CountedSets


def pack(sets: CountedSets) -> bytes:
    """The sizes, codes and counts, each in the narrowest type that holds it, after a header."""
    (offsets, codes), counts = sets
    arrays = [
        array.astype(np.min_scalar_type(array.max(initial=0)).newbyteorder("<"))
        for array in (np.diff(offsets), codes[offsets[0] : offsets[-1]], counts)
    ]
    header = np.array([(len(array), array.itemsize) for array in arrays], "<u4")
    return b"".join(array.tobytes() for array in (header, *arrays))


def unpack(data: bytes) -> CountedSets:
    header = np.frombuffer(data, "<u4", 6).reshape(3, 2)
    arrays, start = [], header.nbytes
    for length, width in header.tolist():
        arrays.append(np.frombuffer(data, f"<u{width}", length, start))
        start += length * width
    sizes, codes, counts = arrays
    rows = Rows(offsets_of(sizes.astype(np.int64)), codes.astype(np.int32))
    return CountedSets(rows, counts.astype(np.int64))


def joined(parts: Iterable[CountedSets]) -> CountedSets:
    parts = list(parts)
    counts = np.concatenate([np.empty(0, np.int64), *(part.counts for part in parts)])
    return CountedSets(Sets.concatenate(Sets(*part.rows) for part in parts).rows, counts)


def by_group(groups: NDArray[Any]) -> Iterator[tuple[int, Int64s]]:
    """Each value in `groups`, with the places that hold it."""
    order = np.argsort(groups, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        if len(places):
            yield int(groups[places[0]]), places


def send(
    frame: DataFrame, task: Callable[[Batches], Iterable[Parcel]], group_count: int
) -> DataFrame:
    """Run `task` on each partition, and shuffle its parcels into a partition for each group."""

    def write(batches: Batches) -> Batches:
        for group, sender, ((offsets, codes), counts) in task(batches):
            for start, stop in balanced_spans(offsets, _CODES_PER_PARCEL):
                part = CountedSets(Rows(offsets[start : stop + 1], codes), counts[start:stop])
                yield pa.record_batch([[group], [sender], [pack(part)]], _ARROW_SCHEMA)

    return map_tasks(frame, write, _SCHEMA).repartitionById(group_count, "group")


def receive(batches: Batches) -> Iterator[Parcel]:
    """The parcels in one partition of what `send` gave."""
    for batch in batches:
        for group, sender, data in zip(*batch.columns, strict=True):
            yield Parcel(group.as_py(), sender.as_py(), unpack(data.as_py()))
