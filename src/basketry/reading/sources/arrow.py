"""Parquet files, and Arrow in files and in memory, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import polars as pl
import pyarrow as pa

from basketry.core.baskets import check_limit
from basketry.errors import BasketryError
from basketry.reading.sources.frames import BATCH_CELLS, UNREADABLE, sample_rows
from basketry.reading.sources.storage import File, Spool
from basketry.reading.table import Table, sample_size
from basketry.runtime import progress

LEAST_BATCH_ROWS = 1 << 13

#: Gives the columns at some positions, in batches of about so many rows.
BatchReader = Callable[[Sequence[int], int], Iterator[Sequence[Any]]]


def to_polars(cells: Any) -> pl.Series:
    """Times lose their zone, as everywhere: Polars knows none such as +05:30."""
    kind = cells.type
    if pa.types.is_timestamp(kind) and kind.tz:
        from pyarrow import compute

        cells = compute.local_timestamp(cells)
    elif pa.types.is_decimal256(kind):
        cells = cells.cast(pa.string())
    return pl.Series(cells)


class ArrowTable(Table):
    def __init__(self, source: str, schema: Any, read: BatchReader, rows: int = 0) -> None:
        super().__init__(source, schema.names)
        check_limit(rows, "lines")
        self.schema, self._read, self._rows = schema, read, rows
        self.is_large = rows > BATCH_CELLS

    def batches(self, positions: Sequence[int]) -> Iterator[Iterable[pl.Series]]:
        done = 0
        for columns in self._batches(
            positions, max(BATCH_CELLS // len(positions), LEAST_BATCH_ROWS)
        ):
            yield map(self._converted, positions, columns)
            done += len(columns[0])
            progress.report(f"Reading {self.source}", done / self._rows if self._rows else None)

    def _batches(self, positions: Sequence[int], rows: int) -> Iterator[Sequence[Any]]:
        try:
            batches = self._read(positions, rows)
            first = next(batches, None) or [pa.nulls(0, self.schema.types[p]) for p in positions]
            yield from chain([first], batches)
        except (pa.ArrowException, OSError) as error:
            raise BasketryError(f"Cannot read {self.source}: {error}. Export it again.") from None

    def _converted(self, position: int, cells: Any) -> pl.Series:
        try:
            return to_polars(cells)
        except UNREADABLE as error:
            name = self.names[position]
            raise BasketryError(f"Cannot read column {name!r}: {error}. Cast it to text.") from None

    def peek(self) -> list[list[str]]:
        size = sample_size(len(self.names))
        columns = next(self._batches(range(len(self.names)), size))
        return sample_rows(_if_readable(cells[:size]) for cells in columns)

    def holds_lists(self, position: int) -> bool:
        return hasattr(self.schema.types[position], "value_field")


def _if_readable(cells: Any) -> pl.Series:
    """Polars prints a panic for a type that it does not know, even within a list."""
    try:
        if cells.type.num_fields:
            return pl.Series(cells.to_pylist(), dtype=pl.Object)
        return to_polars(cells)
    except UNREADABLE:
        return pl.Series([None] * len(cells))


def table_of_arrow(table: Any) -> Table:
    def read(positions: Sequence[int], rows: int) -> Iterator[Sequence[Any]]:
        for start in range(0, table.num_rows, rows):
            yield [table.column(position).slice(start, rows) for position in positions]

    return ArrowTable("the Arrow table", table.schema, read, table.num_rows)


def table_of_stream(source: str, reader: Any) -> Table:
    """An Arrow stream can be read only once, so its batches are set aside as they come."""
    spool, spans, rows = Spool(), [], 0
    for batch in reader:
        spans.append((spool.size, len(stored := _serialized(batch))))
        spool.append(stored)
        check_limit(rows := rows + batch.num_rows, "lines")
        progress.report(f"Reading {source}: {rows:,} rows")

    def read(positions: Sequence[int], _: int) -> Iterator[Sequence[Any]]:
        for span in spans:
            yield pa.ipc.open_stream(spool.read(*span)).read_all().select(positions).columns

    return ArrowTable(source, reader.schema, read, rows)


def _serialized(batch: Any) -> bytes:
    sink, packing = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="lz4")
    with pa.ipc.new_stream(sink, batch.schema, options=packing) as writer:
        writer.write_batch(batch)
    return bytes(sink.getvalue())


def open_parquet(file: File) -> ArrowTable:
    from pyarrow import parquet

    with file.seekable("a packed Parquet file") as stream:
        opened = parquet.ParquetFile(stream)
        schema, metadata = opened.schema_arrow, opened.metadata

    def read(positions: Sequence[int], rows: int) -> Iterator[Sequence[Any]]:
        # Columns are chosen by name, and so those of one name come together.
        names = list(dict.fromkeys(schema.names[position] for position in positions))
        loaded = [position for name in names for position in schema.get_all_field_indices(name)]
        places = dict(zip(loaded, range(len(loaded)), strict=True))
        with file.seekable("a packed Parquet file") as stream:
            opened = parquet.ParquetFile(
                stream, metadata=metadata, buffer_size=1 << 20, pre_buffer=False
            )
            for batch in opened.iter_batches(rows, columns=names):
                yield [batch.column(places[position]) for position in positions]

    return ArrowTable(file.name, schema, read, metadata.num_rows)


def open_ipc(file: File) -> ArrowTable:
    with file.seekable("a packed Arrow file") as stream:
        schema = pa.ipc.open_file(stream).schema

    def read(positions: Sequence[int], _: int) -> Iterator[Sequence[Any]]:
        with file.seekable("a packed Arrow file") as stream:
            opened = pa.ipc.open_file(stream)
            for number in range(opened.num_record_batches):
                batch = opened.get_batch(number).select(positions)
                batch.validate(full=True)  # nothing else checks what the file says of itself
                yield batch.columns

    return ArrowTable(file.name, schema, read)
