"""Tables that have their own column names and types: Polars, Arrow and pandas."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from basketry.errors import BasketryError
from basketry.reading.table import Table, sample_size

LIST_TYPES = (list, tuple, set, frozenset, np.ndarray)


def _as_text(columns: Sequence[Sequence[Any]]) -> list[list[str]]:
    rows = zip(*columns, strict=True)
    return [["" if cell is None else str(cell).strip() for cell in row] for row in rows]


def _first_is_list(cells: Any) -> bool:
    return isinstance(
        next((cell for cell in cells if not isinstance(cell, float | None)), 0), LIST_TYPES
    )


class PolarsTable(Table):
    """A lazy frame, of which only the columns that are needed are ever computed."""

    def __init__(
        self, source: str, frame: pl.LazyFrame, names: Sequence[Any] | None = None
    ) -> None:
        self._frame, self._schema = frame, frame.collect_schema()
        super().__init__(source, self._schema.names() if names is None else names)

    def load(self, positions: Sequence[int]) -> Iterator[pl.Series]:
        return self._collect(self._frame.select(pl.nth(positions))).iter_columns()

    def peek(self) -> list[list[str]]:
        head = self._collect(self._frame.head(sample_size(len(self.names))))
        return _as_text([(c.fill_nan(None) if c.dtype.is_float() else c).to_list() for c in head])

    def holds_lists(self, position: int) -> bool:
        dtype = self._schema.dtypes()[position]
        if dtype == pl.Object:
            return _first_is_list(next(self.load([position])))
        return dtype in (pl.List, pl.Array)

    def _collect(self, frame: pl.LazyFrame) -> pl.DataFrame:
        try:
            return frame.collect()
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
        self._levels, self.index_width = levels, len(levels)
        super().__init__("the pandas frame", [*levels, *frame.columns.tolist()])
        self.has_header = self.names != list(range(len(self.names)))

    def _cells(self, position: int) -> Any:
        if position < self.index_width:
            return self._frame.index.get_level_values(self._levels[position]).to_series()
        return self._frame.iloc[:, position - self.index_width]

    def load(self, positions: Sequence[int]) -> Iterator[pl.Series]:
        return (_to_polars(self._cells(position)) for position in positions)

    def peek(self) -> list[list[str]]:
        heads = (self._cells(p).head(sample_size(len(self.names))) for p in range(len(self.names)))
        return _as_text(
            [head.to_numpy(object, copy=True, na_value=None) for head in map(_dense, heads)]
        )

    def holds_lists(self, position: int) -> bool:
        return _first_is_list(self._cells(position).dropna().head(1).tolist())


def _copies_on_write() -> bool:
    import pandas as pd

    return not pd.__version__.startswith("2.") or pd.options.mode.copy_on_write is True


def _dense(cells: Any) -> Any:
    return cells.sparse.to_dense() if hasattr(cells, "sparse") else cells


def _to_polars(cells: Any) -> pl.Series:
    import pandas as pd

    cells = _dense(cells)
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.categories.dtype != "string":
        cells = cells.astype(object)
    if isinstance(cells.dtype, pd.PeriodDtype | pd.IntervalDtype) or (
        cells.dtype == object and pd.api.types.infer_dtype(cells) != "string"
    ):
        return pl.Series(cells.tolist(), dtype=pl.Object)
    if cells.dtype == object:  # pandas 2 lets any kind of NaN stand among text
        cells = cells.where(cells.notna(), None)
    return pl.Series(pl.from_pandas(cells.rename("")))


class QueryTable(PolarsTable):
    """A caller's lazy frame. After a join or a group-by, its rows come in no fixed order."""

    def fix_order(self) -> None:
        self._frame = self._collect(self._frame).lazy()


def table_of_columns(source: str, names: Sequence[Any], columns: Sequence[Sequence[Any]]) -> Table:
    """A table of Python values."""
    if len(set(map(len, columns))) > 1:
        raise BasketryError(f"The columns of {source} must all have one length.")
    frame = pl.DataFrame(
        {str(p): pl.Series(list(c), dtype=pl.Object) for p, c in enumerate(columns)}
    )
    return PolarsTable(source, frame.lazy(), names)


def table_of_arrow(table: Any) -> Table:
    # Arrow allows two columns to have one name, and Polars does not.
    numbered = table.rename_columns([str(position) for position in range(table.num_columns)])
    return PolarsTable("the Arrow table", pl.DataFrame(numbered).lazy(), table.column_names)
