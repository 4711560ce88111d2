"""Recommend for every basket of a Spark DataFrame."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import Broadcast
from pyspark.sql import DataFrame, functions, types
from pyspark.sql.pandas.types import from_arrow_type

from basketry.core.matching import match_items, matching_codes
from basketry.core.recoding import Recoding
from basketry.core.vocabulary import Vocabulary
from basketry.errors import BasketryError
from basketry.reading.options import ReadOptions
from basketry.reading.reader import read
from basketry.recommend import Recommender
from basketry.recommend.inputs import item_list
from basketry.runtime.threads import spans
from basketry.spark.grouping import group_lines, read_groups
from basketry.spark.jobs import Batches, arrow_schema, map_tasks, task_errors, task_threads

_ROWS_PER_BATCH = 200_000


def recommend_many(
    model: Recommender,
    df: DataFrame,
    k: int = 10,
    *,
    item: str,
    basket: str | list[str] | None = None,
    quantity: str | None = None,
    allow: Any = None,
    deny: Any = None,
) -> DataFrame:
    """What `Recommender.recommend_many` gives, as a lazy Spark DataFrame.

    A basket is known by its `basket` columns or, if it has none, by all the columns of its row.
    After those come `rank`, `item`, `score` and `popular`.
    """
    choice = {"allow": allow, "deny": deny}
    choice = {
        name: item_list(items, model.vocabulary, name)
        for name, items in choice.items()
        if items is not None
    }
    with task_errors():
        grouped = group_lines(df, ReadOptions.among(locals()))
        # Asking once here checks the options, and warns of unknown items where the caller sees it.
        items = grouped.frame.select(functions.explode("items")).distinct().dropna().toArrow()
        distinct = read([items.column(0).to_pylist()])
        model.recommend_many(distinct, k, **choice)

    schema = types.StructType().add("key", grouped.frame.schema["key"].dataType).add("rank", "long")
    schema.add("item", from_arrow_type(model.vocabulary.names.to_arrow().type))
    added = schema.add("score", "double").add("popular", "boolean").names[1:]
    if taken := [name for name in grouped.frame.select("key.*").columns if name.lower() in added]:
        raise BasketryError(f"The result has its own column {taken[0]!r}. Rename yours.")
    shipped = df.sparkSession.sparkContext.broadcast((model.to_bytes(), distinct.vocabulary))
    task = partial(_recommend, shipped, int(k), choice, grouped.is_long, arrow_schema(df, schema))
    return map_tasks(grouped.frame, task, schema).select("key.*", *added)


def _recommend(
    shipped: "Broadcast[tuple[bytes, Vocabulary]]",
    k: int,
    choice: dict[str, Any],
    is_long: bool,
    schema: pa.Schema,
    batches: Batches,
) -> Batches:
    data, every_item = shipped.value
    model = Recommender.from_bytes(data)
    # Items are matched as a whole, so that the answers do not depend on the blocks.
    to_model = Recoding(model.vocabulary, matching_codes(every_item, model.vocabulary))
    for rows, block, places in read_groups(batches, is_long):
        baskets = block.recoded(match_items(block.vocabulary, every_item).then(to_model))
        keys = rows["key"].combine_chunks()
        for span in spans(len(baskets), max(1, _ROWS_PER_BATCH // k)):
            chosen = np.arange(*span)
            with warnings.catch_warnings(action="ignore"):  # the driver has given them
                best = model.recommend_many(
                    baskets.take(chosen), k, **choice, threads=task_threads()
                )
            table = best.select(schema.names[1:]).to_arrow().cast(schema.remove(0))
            owners = keys.take(places[chosen][best["basket"].to_numpy()])
            yield from table.add_column(0, "key", owners).to_batches()
