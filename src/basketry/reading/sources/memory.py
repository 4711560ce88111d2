"""Sources in memory: iterables of baskets, matrices, and whatever can be seen as a table."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import polars as pl

from basketry.core.basket_columns import BasketColumns
from basketry.core.baskets import check_limit
from basketry.core.cells.column import factorize
from basketry.core.origin import Origin
from basketry.core.recoding import Recoding
from basketry.core.sets import Sets
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import Rows
from basketry.kernels.support.objects import intern
from basketry.reading.detect.lists import are_lines, refuse_flags, require_flags
from basketry.reading.detect.nesting import records_within
from basketry.reading.detect.roles import roles_in
from basketry.reading.lines import Lines, in_use
from basketry.reading.options import ReadOptions
from basketry.reading.sources.flags import above_zero, scan_flags
from basketry.reading.sources.frames import (
    PandasTable,
    PolarsTable,
    QueryTable,
    table_of_columns,
)
from basketry.reading.sources.records import are_records, table_of_records
from basketry.reading.table import Table, check_names


def _is_instance(value: Any, module: str, *types: str) -> bool:
    """An `isinstance` that imports nothing: a library that is not loaded has made no value."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, t) for t in types))


def open_memory(source: Any, options: ReadOptions) -> Table | Lines:
    """The source as a table, or straight as lines if it has no columns to choose from."""
    if type(source) in (list, tuple):
        return _of_iterable(source, options)
    if isinstance(source, pl.Series) or _is_instance(source, "pyarrow", "Array", "ChunkedArray"):
        column = pl.Series(source)
        if column.dtype not in (pl.List, pl.Array):
            return _of_iterable(column.to_list(), options)
        return PolarsTable("the column", column.to_frame("items"))
    if isinstance(source, pl.DataFrame):
        return PolarsTable("the Polars frame", source)
    if isinstance(source, pl.LazyFrame):
        return QueryTable(source)
    if _is_instance(source, "pandas", "DataFrame"):
        return _of_pandas(source, options)
    if _is_instance(source, "pandas", "Series"):
        return _with_keys(_of_iterable(source.tolist(), options), source.index.name, source.index)
    if _is_instance(source, "scipy.sparse", "sparray", "spmatrix"):
        return _of_sparse(source, options)
    if isinstance(source, np.ndarray):
        return _of_array(np.asarray(source), options)
    if hasattr(source, "__arrow_c_stream__"):
        import pyarrow as pa

        from basketry.reading.sources import arrow

        if isinstance(source, pa.Table):
            return arrow.table_of_arrow(source)
        return arrow.table_of_stream("the Arrow stream", pa.RecordBatchReader.from_stream(source))
    if isinstance(source, Mapping):
        if (within := records_within(source)) is not source:
            return _of_iterable(within, options)
        if options.need_columns or options.layout == "onehot" or "item" in roles_in(list(source)):
            return table_of_columns("the dict", list(source), [*map(_listed, source.values())])
        return _with_keys(_of_iterable(source.values(), options), "basket", source)
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise BasketryError(
            f"Cannot read baskets from {type(source).__name__}. Give a path, a table, a matrix "
            'or lists such as [["tea", "jam"], ["tea"]].'
        )
    return _of_iterable(source, options)


def _with_keys(opened: Table | Lines, name: Any, keys: Iterable[Any]) -> Table | Lines:
    if isinstance(opened, Table) or name is None:
        return opened
    values = list(keys)
    plain_type = set(map(type, values)) in ({int}, {str})
    column = pl.Series(str(name), values if plain_type else [*map(str, values)], strict=False)
    return replace(opened, context=BasketColumns(column.to_frame()))


def _of_iterable(source: Iterable[Any], options: ReadOptions) -> Table | Lines:
    if not isinstance(source, list | tuple):
        # A generator may reuse its list, or yield iterators that expire, as groupby does.
        source = [b if isinstance(b, str | tuple | Mapping) else _listed(b) for b in source]
    if are_records(source):
        return table_of_records("the records", source, options)
    if (
        source
        and (names := _field_names(source[0]))
        and (options.need_columns or "item" in roles_in(names))
    ):
        return table_of_columns("the rows", names, list(zip_longest(*source)))
    if options.need_columns or options.layout == "onehot" or are_lines(source, options):
        columns = list(zip_longest(*map(_listed, source)))
        table = table_of_columns("the rows", range(len(columns)), columns)
        table.has_header = False
        return table
    if separator := options.item_separator:
        source = [b.split(separator) if isinstance(b, str) else b for b in source]
    rows, labels = intern_baskets(source)
    if not options.layout:
        refuse_flags(rows, labels)
    return Lines(rows, Recoding.of(labels), Origin("the lists", {"layout": "baskets"}, len(source)))


def _field_names(row: Any) -> list[str]:
    """Those of a named tuple, or of a row from a database."""
    return list(row.keys() if _is_instance(row, "sqlite3", "Row") else getattr(row, "_fields", ()))


def intern_baskets(baskets: Sequence[Any]) -> tuple[Rows, list[Any]]:
    """The baskets as rows of codes, and the distinct items by code."""
    try:
        interned = intern(baskets) or intern([*map(_listed, baskets)])
    except TypeError as error:
        raise BasketryError(
            f"An item must be a name, a number or a tuple ({error}). Is a list nested too deep?"
        ) from None
    assert interned is not None
    return interned


def _listed(basket: Any) -> list[Any]:
    if isinstance(basket, np.ndarray) and basket.ndim:
        return list(basket.tolist())
    if isinstance(basket, Iterable) and not isinstance(basket, str | bytes | Mapping | np.ndarray):
        return list(basket)
    if basket is None or (isinstance(basket, float) and basket != basket):
        return []
    split = " To split text into items, give `item_separator=`." if isinstance(basket, str) else ""
    raise BasketryError(
        f"A basket must be a list of items, but one is the {type(basket).__name__} "
        f'{basket!r:.60}. Give lists such as [["tea", "jam"], ["tea"]].{split}'
    )


def _of_pandas(frame: Any, options: ReadOptions) -> Table | Lines:
    """Frames of flags alone can be very wide, so they skip the search for roles."""
    dtypes = set(frame.dtypes)
    sparse = all(_is_instance(dtype, "pandas", "SparseDtype") for dtype in dtypes)
    sparse = sparse and all(
        t.subtype.kind in "biuf" and str(t.fill_value) in ("0", "0.0", "False", "nan")
        for t in dtypes
    )
    flags = dtypes == {np.dtype(bool)} or (sparse and bool(dtypes))
    if not flags or options.need_columns or options.layout == "baskets":
        return PandasTable(frame)
    names = frame.columns.tolist()
    check_names(names)
    lines = _of_flags("the pandas frame", scan_flags(frame, above_zero)[0], names)
    return _with_keys(lines, frame.index.name, frame.index)


def _of_sparse(matrix: Any, options: ReadOptions) -> Lines:
    if matrix.ndim != 2 or options.need_columns or options.layout == "baskets":
        raise BasketryError(
            "A sparse matrix needs a row for each basket and a column for each item, and takes "
            "no options about columns."
        )
    check_limit(matrix.shape[0], "baskets")
    check_limit(matrix.shape[1], "items")
    cells = matrix.tocsr(copy=True)
    cells.sum_duplicates()
    held = Sets(cells.indptr, cells.indices).keep_entries(cells.data > 0)
    codes, columns = factorize(pl.Series(held.codes))
    return _of_flags("the matrix", Sets(held.offsets, codes), columns.to_list())


def _of_array(array: Any, options: ReadOptions) -> Table | Lines:
    if array.dtype.names:
        return PolarsTable("the array", pl.DataFrame(array))
    if (
        array.ndim != 2
        or array.dtype.kind not in "biuf"
        or options.need_columns
        or options.layout == "baskets"
    ):
        return _of_iterable(np.atleast_1d(array).tolist(), options)
    check_limit(array.shape[0], "baskets")
    check_limit(array.shape[1], "items")
    if not options.layout:
        require_flags(array)
    return _of_flags("the array", scan_flags(array, above_zero)[0], list(range(array.shape[1])))


def _of_flags(source: str, held: Sets, names: list[Any]) -> Lines:
    origin = Origin(source, {"layout": "onehot"}, len(held))
    return Lines(held.rows, in_use(Recoding.of(names), held.codes), origin)
