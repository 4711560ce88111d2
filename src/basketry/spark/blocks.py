"""Read the baskets once, into blocks of codes that stay on the executors, and count their items."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, functions, types

from basketry.core.baskets import check_limit
from basketry.core.recoding import Recoding
from basketry.core.vocabulary import Vocabulary
from basketry.errors import BasketryError
from basketry.kernels.support.arrays import CountedSets, as_contiguous
from basketry.reading.naming import without
from basketry.reading.options import ReadOptions, log
from basketry.runtime import progress
from basketry.spark.grouping import Grouped, group_lines, read_groups
from basketry.spark.jobs import Batches, arrow_schema, map_tasks, persisted, task_errors
from basketry.spark.parcels import pack
from basketry.spark.partitioning import ItemTotals


@contextmanager
def counted_blocks(df: DataFrame, options: ReadOptions) -> Iterator[tuple[DataFrame, ItemTotals]]:
    """Blocks of baskets, each with its own `items` and `sets` of their codes; and the sums."""
    with task_errors():
        progress.report("Counting items on Spark")
        blocks = persisted(_blocks(group_lines(df, options)), StorageLevel.DISK_ONLY)
        try:
            totals = _count_items(blocks, options.exclude)
            _check(totals, df)
            progress.report("Mining on Spark")
            yield blocks, totals
        finally:
            blocks.unpersist()


def _blocks(grouped: Grouped) -> DataFrame:
    numbers = types.ArrayType(types.LongType())
    schema = types.StructType().add("items", types.ArrayType(grouped.label_type))
    schema.add("counts", numbers).add("summed_sizes", numbers).add("baskets", "long").add(
        "sets", "binary"
    )
    task = partial(_encode, grouped.is_long, arrow_schema(grouped.frame, schema))
    return map_tasks(grouped.frame.drop("key"), task, schema)


def _encode(is_long: bool, schema: pa.Schema, batches: Batches) -> Batches:
    for _, baskets, _ in read_groups(batches, is_long):
        sets, names = baskets.sets, baskets.vocabulary.names
        summed_sizes = np.bincount(sets.codes, np.repeat(sets.sizes, sets.sizes), len(names))
        by_item = names.to_arrow(), baskets.item_counts, summed_sizes.astype(np.int64)
        lists = [pa.ListArray.from_arrays([0, len(names)], each) for each in by_item]
        data = pack(CountedSets(sets.rows, np.ones(len(sets), np.int64)))
        yield pa.record_batch([*lists, [len(sets)], [data]], schema.names).cast(schema)


def _count_items(blocks: DataFrame, exclude: Any) -> ItemTotals:
    # The number of baskets goes along as the count of a null item, which saves a job.
    zipped = functions.arrays_zip(
        "items", functions.array_append("counts", blocks["baskets"]), "summed_sizes"
    )
    by_item = blocks.select(functions.inline(zipped)).toDF("item", "count", "summed_sizes")
    sums = by_item.groupBy("item").sum("count", "summed_sizes").toDF(*by_item.columns)
    table = pl.DataFrame(sums.toArrow())
    basket_count = int(table.filter(pl.col("item").is_null())["count"].sum())
    table = table.drop_nulls("item").sort("item")
    if exclude is not None:
        recoding = without(Recoding.unchanged(Vocabulary(table["item"])), exclude)
        table = table.filter(recoding.codes >= 0)
    counts, summed_sizes = (
        as_contiguous(table[name].to_numpy(), np.int64) for name in ("count", "summed_sizes")
    )
    return ItemTotals(basket_count, Vocabulary(table["item"]), counts, summed_sizes)


def _check(totals: ItemTotals, df: DataFrame) -> None:
    check_limit(totals.basket_count, "baskets")
    if totals.basket_count == 0 and not df.isEmpty():
        raise BasketryError(
            "No basket is left: each line is filtered out, is returned, or lacks a basket or an "
            "item. Check `where=`, `quantity=`, `basket=` and `item=`."
        )
    if totals.basket_count > 3 and (totals.summed_sizes == totals.item_counts).all():
        log.warning("No basket has two items. If that is wrong, check `basket=` and `item=`.")
