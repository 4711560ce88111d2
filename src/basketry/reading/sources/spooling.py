"""Tables that can be read only once, such as a query's result, set aside a batch at a time."""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from basketry.core.baskets import check_limit
from basketry.core.list_columns import label_column
from basketry.core.sets import Sets
from basketry.core.vocabulary import spelling
from basketry.kernels.support.arrays import offsets_of
from basketry.reading.sources.frames import LIST_TYPES, sample_rows
from basketry.reading.sources.stacking import StackedTable
from basketry.reading.sources.storage import Spool
from basketry.reading.table import Table, sample_size
from basketry.runtime import progress

#: How many rows of Python values to hold at once.
BATCH_ROWS = 100_000
_EXACT_IN_A_FLOAT = 2**53
_COLUMN_TYPES = {str: pl.String, int: pl.Int64, float: pl.Float64, bool: pl.Boolean, date: pl.Date}

Batch = tuple[Sequence[Any], Sequence[pl.Series]]


class _SpooledBatch(Table):
    def __init__(self, source: str, batch: Batch, spool: Spool) -> None:
        names, columns = batch
        super().__init__(source, names)
        frame = pl.DataFrame({str(position): cells for position, cells in enumerate(columns)})
        frame.write_ipc(stored := io.BytesIO(), compression="lz4")
        self._spool, self._span, self._dtypes = spool, (spool.size, stored.tell()), frame.dtypes
        spool.append(stored.getvalue())

    def batches(self, positions: Sequence[int]) -> Iterator[Iterable[pl.Series]]:
        names = [*map(str, positions)]
        frame = pl.read_ipc(io.BytesIO(self._spool.read(*self._span)), columns=names)
        yield map(frame.get_column, names)

    def peek(self) -> list[list[str]]:
        columns = next(self.batches(range(len(self.names))))
        return sample_rows(cells.head(sample_size(len(self.names))) for cells in columns)

    def holds_lists(self, position: int) -> bool:
        return self._dtypes[position] in (pl.List, pl.Array)


def spooled(source: str, batches: Iterable[Batch]) -> Table:
    """One table of `batches`, each of which has its names and its columns. There must be one."""
    spool, tables, rows = Spool(), [], 0
    for batch in batches:
        tables.append(_SpooledBatch(source, batch, spool))
        check_limit(rows := rows + (len(batch[1][0]) if batch[1] else 0), "lines")
        progress.report(f"Reading {source}: {rows:,} rows")
    return tables[0] if len(tables) == 1 else StackedTable(source, tables)


def typed(values: Sequence[Any]) -> pl.Series:
    """Python values as a column of their type, or as text if they have no one type."""
    types = set(map(type, values)) - {type(None)}
    if types == {datetime}:
        naive = [each and each.replace(tzinfo=None) for each in values]
        return pl.Series(naive, dtype=pl.Datetime("us"))
    if types <= {int, float, Decimal} and types - {int} and types != {float}:
        numbers = pl.Series([None if each is None else float(each) for each in values])
        if not (numbers.abs() >= _EXACT_IN_A_FLOAT).any():
            return numbers.cast(pl.Int64) if (numbers % 1 == 0).all() else numbers
    are_lists = bool(types) and all(issubclass(each, LIST_TYPES) for each in types)
    flat = [item for each in values if each is not None for item in each] if are_lists else []
    if are_lists and not any(isinstance(item, dict) for item in flat):
        items = typed(flat)
        sizes = np.array([0 if each is None else len(each) for each in values])
        return label_column(Sets(offsets_of(sizes), np.arange(len(items))), items)
    if len(types) == 1 and (dtype := _COLUMN_TYPES.get(next(iter(types)))):
        cells = pl.Series(values, dtype=dtype, strict=False)
        if dtype != pl.Int64 or cells.null_count() == values.count(None):  # else some are too long
            return cells
    texts = [None if each is None or each != each else _text(each) for each in values]
    return pl.Series(texts, dtype=pl.String)


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    return value if isinstance(value, str) else spelling(value)
