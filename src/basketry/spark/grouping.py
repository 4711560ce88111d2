"""Bring the lines of each basket together, so that the local reader can do the rest in any task."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, functions, types

from basketry.core.baskets import Baskets
from basketry.core.cells.column import Column
from basketry.core.cells.numbers import require_numbers
from basketry.errors import BasketryError, NoBasketsError
from basketry.kernels.support.arrays import Int64s
from basketry.reading.detect.plan import Plan
from basketry.reading.detect.planning import make_plan
from basketry.reading.options import DETAILS, ReadOptions
from basketry.reading.sources.frames import PolarsTable
from basketry.reading.table import Table
from basketry.reading.tabular import lines_of_table
from basketry.reading.where import Condition
from basketry.spark.jobs import Batches, arrow_schema, as_batches, gathered, map_tasks

_SOURCE = "the Spark DataFrame"
_ITEM_TYPES = (types.StringType, types.NumericType, types.BooleanType, types.DateType)


def choose_columns(table: Table, options: ReadOptions) -> tuple[Plan, list[int]]:
    """The role of each column as `basketry.read` sees it, and the columns that `where` names."""
    filtered_by = Condition(options.where, table, options).positions if options.where else []
    unused: dict[str, Any] = {role: "" for role in DETAILS if role != "quantity"}
    roles = make_plan(table, replace(options, **unused), filtered_by)
    if roles.label is not None:  # no task sees all the lines, to find each code's usual name
        roles.items, roles.label = [roles.label], None
    if len(roles.items) > 1 and roles.layout == "long":
        raise BasketryError("On Spark, `item=` takes one column.")
    is_array = roles.listed and table.holds_lists(roles.items[0])
    if roles.layout != "long" and not is_array:
        raise BasketryError(
            "Spark takes a row for each basket and item, or a column of arrays, and "
            f"{table.source} has neither. Name the columns with `basket=` and `item=`, or "
            "reshape it."
        )
    if is_array and roles.details:
        raise BasketryError("On Spark, `quantity=` needs a row for each basket and item.")
    return roles, filtered_by


class Grouped(NamedTuple):
    """A row per basket: arrays of `items` and perhaps their `quantities`, and a struct `key`.

    The key has the basket columns or, where a row was a basket already, the row itself.
    """

    frame: DataFrame
    is_long: bool

    @property
    def label_type(self) -> types.DataType:
        return cast(types.ArrayType, self.frame.schema["items"].dataType).elementType


def group_lines(df: DataFrame, options: ReadOptions) -> Grouped:
    if not isinstance(df, DataFrame):
        raise BasketryError(
            f"basketry.spark takes a Spark DataFrame; got {type(df).__name__}. "
            "For any other source, use the calls in basketry itself."
        )
    names = df.columns
    df = df.toDF(*map(_at, range(len(names))))  # any name is safe, even one with a dot
    roles, filtered_by = choose_columns(_outline(df.schema, names), options)
    item, key, amount = roles.items[0], roles.basket, roles.details.get("quantity")
    if amount is not None and options.quantity is None and df.dropna(subset=_at(amount)).isEmpty():
        amount = None
    items = functions.col(_at(item)).cast(_checked_type(df.schema[item].dataType, names[item]))

    used, parsed = list(range(len(names))), key if amount is None else [*key, amount]
    if filtered_by or any(isinstance(df.schema[p].dataType, types.StringType) for p in parsed):
        used = sorted({item, *parsed, *filtered_by})
        df = _cleaned(df.select(*map(_at, used)), [names[p] for p in used], options, key, amount)

    carried = (functions.col(_at(p)).alias(names[p]) for p in key or used)
    keys = functions.struct(*carried).alias("key")
    if not key:
        return Grouped(df.select(keys, items.alias("items")), is_long=False)
    baskets = df.dropna(subset=list(map(_at, key))).groupBy(*map(_at, key))
    if amount is None:
        lists = functions.collect_list(items)
        merged = baskets.agg((functions.flatten(lists) if roles.listed else lists).alias("items"))
        return Grouped(merged.select(keys, "items"), is_long=not roles.listed)
    quantities = functions.col(_at(amount)).cast("double")
    line = functions.struct(items.alias("items"), quantities.alias("quantities"))
    lines = baskets.agg(functions.collect_list(line).alias("lines"))
    return Grouped(lines.select(keys, "lines.items", "lines.quantities"), is_long=True)


def _at(position: int) -> str:
    return f"c{position}"


def _outline(schema: types.StructType, names: list[str]) -> Table:
    """The columns without their cells, since even a sample could cost a job of any size."""
    kinds = {
        field.name: pl.List(pl.String) if isinstance(field.dataType, types.ArrayType) else pl.String
        for field in schema
    }
    return PolarsTable(_SOURCE, pl.DataFrame(schema=kinds), names)


def _checked_type(kind: types.DataType, name: str) -> types.DataType:
    """The type of an item column, without a collation that would merge different names."""
    label = kind.elementType if isinstance(kind, types.ArrayType) else kind
    if not isinstance(label, _ITEM_TYPES):
        raise BasketryError(
            f"Column {name!r} must hold names or numbers, or arrays of them; it has "
            f"{kind.simpleString()}. Cast it, or give another `item=`."
        )
    label = types.StringType() if isinstance(label, types.StringType) else label
    return types.ArrayType(label) if isinstance(kind, types.ArrayType) else label


def _cleaned(
    df: DataFrame, names: list[str], options: ReadOptions, key: list[int], amount: int | None
) -> DataFrame:
    """The rows that pass `where`, with keys trimmed and quantities parsed."""
    texts = [field.name for field in df.schema if isinstance(field.dataType, types.StringType)]
    keys = [_at(position) for position in key if _at(position) in texts]
    amounts = [_at(amount)] if amount is not None and _at(amount) in texts else []
    retyped = {
        **dict.fromkeys(keys, types.StringType()),
        **dict.fromkeys(amounts, types.DoubleType()),
    }
    schema = types.StructType(
        [types.StructField(f.name, retyped.get(f.name, f.dataType)) for f in df.schema]
    )
    task = partial(_clean_rows, names, options, keys, amounts, arrow_schema(df, schema))
    return map_tasks(df, task, schema)


def _clean_rows(
    names: list[str],
    options: ReadOptions,
    keys: list[str],
    amounts: list[str],
    schema: pa.Schema,
    batches: Batches,
) -> Batches:
    for rows in gathered(batches):
        frame = pl.DataFrame(rows)
        table = PolarsTable(_SOURCE, frame, names)
        columns = dict(zip(frame.columns, map(pl.Series.alias, frame, names), strict=True))
        passes = np.ones(len(frame), np.bool_)
        if options.where:
            condition, cells = Condition(options.where, table, options), list(columns.values())
            passes = condition.passes({p: Column.of(cells[p]) for p in condition.positions})
        for name in keys + amounts:
            column = Column.of(columns[name])
            values = column.values
            if name in amounts:
                values = table.formats(options).numbers(column)
                fix = "Correct it, or give `quantity=''` to do without."
                require_numbers(column, values, passes, fix)
            frame = frame.with_columns(values.gather(column.codes).alias(name))
        yield from as_batches(frame.filter(passes), schema)


def read_groups(batches: Batches, is_long: bool) -> Iterator[tuple[pa.Table, Baskets, Int64s]]:
    """Blocks of the rows that `group_lines` gave, each with its baskets and the row of each.

    From a long table, a row with no purchase makes no basket.
    """
    for rows in gathered(batches):
        lists = pl.DataFrame(rows.select([n for n in rows.column_names if n != "key"]))
        options = ReadOptions(layout="baskets", item="items", basket="")
        if is_long:
            amount = "quantities" if "quantities" in lists.columns else ""
            options = ReadOptions(layout="long", item="items", basket="row", quantity=amount)
            lists = lists.with_row_index("row").explode(lists.columns, empty_as_null=True)
        try:
            lines = lines_of_table(PolarsTable(_SOURCE, lists), options)
        except NoBasketsError:  # other blocks may have some
            continue
        places = (
            np.arange(len(rows)) if (keys := lines.context.keys) is None else keys["row"].to_numpy()
        )
        yield rows, lines.to_baskets(lines.recoding), places
