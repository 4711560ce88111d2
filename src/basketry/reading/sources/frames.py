"""Tables in memory that have their own column names and types: Polars, pandas and plain Python."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from basketry.errors import BasketryError
from basketry.reading.table import Table, sample_size

LIST_TYPES = (list, tuple, set, frozenset, np.ndarray)
#: What the libraries raise for a column that they cannot convert.
UNREADABLE = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    NotImplementedError,
    OverflowError,
    TypeError,
    ValueError,
)
BATCH_CELLS = 1 << 23


def sample_rows(columns: Iterable[pl.Series]) -> list[list[str]]:
    return [*map(list, zip(*map(_texts, columns), strict=True))]


def _texts(cells: pl.Series) -> list[str]:
    try:
        if cells.dtype.is_numeric() or cells.dtype in (pl.Date, pl.Datetime):
            cells = (cells.fill_nan(None) if cells.dtype.is_float() else cells).cast(pl.String)
        return ["" if cell is None else str(cell).strip() for cell in cells.to_list()]
    except UNREADABLE:  # it matters only if the column is used
        return [""] * len(cells)


def _first_is_list(cells: Any) -> bool:
    first = next((cell for cell in cells if not isinstance(cell, float | None)), 0)
    return isinstance(first, LIST_TYPES)


class PolarsTable(Table):
    def __init__(self, source: str, frame: pl.DataFrame, names: Sequence[Any] | None = None):
        super().__init__(source, frame.columns if names is None else names)
        self._frame = frame.clone()

    def batches(self, positions: Sequence[int]) -> Iterator[Iterable[pl.Series]]:
        yield map(self._frame.to_series, positions)

    def peek(self) -> list[list[str]]:
        return sample_rows(self._frame.head(sample_size(len(self.names))))

    def holds_lists(self, position: int) -> bool:
        cells = self._frame.to_series(position)
        return (
            _first_is_list(cells)
            if cells.dtype == pl.Object
            else cells.dtype in (pl.List, pl.Array)
        )


class QueryTable(Table):
    """A caller's lazy frame. After a join or a group-by, its rows come in no fixed order."""

    def __init__(self, frame: pl.LazyFrame) -> None:
        self._frame, self.source = frame, "the Polars frame"
        with self._explained():
            self._schema = frame.collect_schema()
        super().__init__(self.source, self._schema.names())

    def batches(self, positions: Sequence[int]) -> Iterator[Iterable[pl.Series]]:
        chosen = self._frame.select(pl.nth(positions))
        with self._explained():
            if any(dtype == pl.Object for dtype in chosen.collect_schema().dtypes()):
                yield chosen.collect().iter_columns()
                return
            batches = chosen.collect_batches(chunk_size=BATCH_CELLS // len(positions) + 1)
            yield next(batches, chosen.clear().collect()).iter_columns()
            yield from (batch.iter_columns() for batch in batches)

    def peek(self) -> list[list[str]]:
        with self._explained():
            return sample_rows(self._frame.head(sample_size(len(self.names))).collect())

    def holds_lists(self, position: int) -> bool:
        dtype = self._schema.dtypes()[position]
        if dtype == pl.Object:
            return _first_is_list(*next(self.batches([position])))
        return dtype in (pl.List, pl.Array)

    def fix_order(self) -> None:
        with self._explained():
            self._frame = self._frame.collect().lazy()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, OSError) as error:
            raise BasketryError(f"Cannot read {self.source}: {error}") from None


class PandasTable(Table):
    """Columns are converted one at a time, so a sparse frame never becomes a dense one."""

    def __init__(self, frame: Any) -> None:
        levels = [
            name for name in frame.index.names if name is not None and name not in frame.columns
        ]
        # Some columns are read later, and must not show what the caller does to them meanwhile.
        self._frame = frame.copy(deep=not _copies_on_write())
        self._levels, self.labelling = levels, frozenset(range(len(levels)))
        super().__init__("the pandas frame", [*levels, *frame.columns.tolist()])
        self.has_header = self.names != list(range(len(self.names)))

    def _cells(self, position: int) -> Any:
        if position < len(self._levels):
            return self._frame.index.get_level_values(self._levels[position]).to_series()
        return self._frame.iloc[:, position - len(self._levels)]

    def batches(self, positions: Sequence[int]) -> Iterator[Iterable[pl.Series]]:
        yield (_to_polars(self._cells(position)) for position in positions)

    def peek(self) -> list[list[str]]:
        heads = (self._cells(p).head(sample_size(len(self.names))) for p in range(len(self.names)))
        return sample_rows(map(_as_objects, heads))

    def holds_lists(self, position: int) -> bool:
        cells = self._cells(position)
        if cells.dtype.kind != "O" or cells.dtype == "string" or cells.dtype == "str":
            return False
        return _first_is_list(cells.dropna().head(1).tolist())


def _as_objects(cells: Any) -> pl.Series:
    try:
        values = _dense(cells).to_numpy(object, copy=True, na_value=None).tolist()
    except UNREADABLE:
        values = [None] * len(cells)
    return pl.Series(values, dtype=pl.Object)


def _copies_on_write() -> bool:
    import pandas as pd

    return not pd.__version__.startswith("2.") or pd.options.mode.copy_on_write is True


def _dense(cells: Any) -> Any:
    return cells.sparse.to_dense() if hasattr(cells, "sparse") else cells


def _to_polars(cells: Any) -> pl.Series:
    import pandas as pd
    import pyarrow as pa

    from basketry.reading.sources.arrow import to_polars

    cells = _dense(cells)
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.categories.dtype != "string":
        cells = cells.astype(object)
    if isinstance(cells.dtype, pd.PeriodDtype | pd.IntervalDtype) or (
        cells.dtype == object and pd.api.types.infer_dtype(cells) != "string"
    ):
        return pl.Series(cells.tolist(), dtype=pl.Object)
    if isinstance(cells.dtype, pd.DatetimeTZDtype | pd.ArrowDtype):
        return to_polars(pa.array(cells))
    if cells.dtype == object:  # pandas 2 lets any kind of NaN stand among text
        cells = cells.where(cells.notna(), None)
    return pl.Series(pl.from_pandas(cells.rename("")))


def table_of_columns(source: str, names: Sequence[Any], columns: Sequence[Sequence[Any]]) -> Table:
    """A table of Python values."""
    if len(set(map(len, columns))) > 1:
        raise BasketryError(f"The columns of {source} must all have one length.")
    frame = pl.DataFrame(
        {str(p): pl.Series(list(c), dtype=pl.Object) for p, c in enumerate(columns)}
    )
    return PolarsTable(source, frame, names)
