"""Mine itemsets and rules from a Spark DataFrame: the driver's part."""

from functools import partial
from typing import Any

from pyspark.sql import DataFrame, functions
from pyspark.sql.types import DoubleType, LongType, StructField, StructType

from basketry.core.measures import MEASURES, STANDARD
from basketry.core.rule_options import RuleOptions
from basketry.core.thresholds import (
    DEFAULT_MAX_RESULTS,
    DEFAULT_MIN_CONFIDENCE,
    Threshold,
    least_confidence,
    least_count,
    least_lift,
    result_limit,
    size_limit,
    whole_number,
)
from basketry.core.vocabulary import as_list
from basketry.errors import require_choice
from basketry.reading.options import ReadOptions
from basketry.spark.blocks import counted_blocks
from basketry.spark.jobs import compute_results
from basketry.spark.parcels import send
from basketry.spark.partitioning import partition_items
from basketry.spark.prefixes import send_prefixes
from basketry.spark.tasks import GroupMiner


def mine_itemsets(
    df: DataFrame,
    *,
    item: str,
    basket: str | list[str] | None = None,
    quantity: str | None = None,
    where: str | None = None,
    exclude: Any = None,
    date_order: str | None = None,
    decimal: str | None = None,
    min_support: Threshold | None = None,
    min_count: int | None = None,
    min_size: int = 1,
    max_size: int | None = None,
    max_results: int | None = DEFAULT_MAX_RESULTS,
) -> DataFrame:
    """The rows of `basketry.mine_itemsets`, as a Spark DataFrame in no particular order.

    `df` has a row per `basket` and `item`, or a row per basket with an array in `item`. The other
    options are those of `basketry.read` and `basketry.mine_itemsets`, but `max_results` applies to
    each task. The result is computed at once, and stays on the executors until `unpersist()`.
    """
    least_count(min_support, min_count, basket_count=1)  # refuse a bad option before any job
    smallest, limit = whole_number(min_size, "min_size"), result_limit(max_results)
    largest = size_limit(max_size, "max_size", least=smallest)
    with counted_blocks(df, ReadOptions.among(locals())) as (blocks, totals):
        least = least_count(min_support, min_count, totals.basket_count)
        plan = partition_items(totals, totals.item_counts >= least, least, _cores(df))
        search, schema = GroupMiner(plan, smallest, largest, limit), _schema(blocks, ["items"])
        return compute_results(send_prefixes(blocks, plan), search.itemsets, schema)


def mine_rules(
    df: DataFrame,
    *,
    item: str,
    basket: str | list[str] | None = None,
    quantity: str | None = None,
    where: str | None = None,
    exclude: Any = None,
    date_order: str | None = None,
    decimal: str | None = None,
    min_support: Threshold | None = None,
    min_count: int | None = None,
    min_confidence: Threshold = DEFAULT_MIN_CONFIDENCE,
    min_lift: Threshold | None = None,
    max_size: int | None = None,
    max_consequent: int | None = None,
    antecedent: Any = None,
    consequent: Any = None,
    measures: Any = (),
    max_results: int | None = DEFAULT_MAX_RESULTS,
) -> DataFrame:
    """The rows of `basketry.mine_rules`, as a Spark DataFrame in no particular order.

    `measures` names further columns, or is "all". For the rest, see `mine_itemsets`.
    """
    least_count(min_support, min_count, basket_count=1)  # refuse a bad option before any job
    least_confidence(min_confidence)
    least_lift(min_lift)
    largest, limit = size_limit(max_size, "max_size", least=2), result_limit(max_results)
    measures = list(MEASURES) if as_list(measures) == ["all"] else as_list(measures)
    for name in measures:
        require_choice("measures", name, MEASURES)
    with counted_blocks(df, ReadOptions.among(locals())) as (blocks, totals):
        least = least_count(min_support, min_count, totals.basket_count)
        goal = RuleOptions.check(totals.vocabulary, totals.basket_count, locals()).goal
        kept = (totals.item_counts >= least) & (goal.on_left | goal.on_right)
        goal = goal._replace(on_left=goal.on_left[kept], on_right=goal.on_right[kept])
        plan = partition_items(totals, kept, least, _cores(df))
        search = GroupMiner(
            plan, 1, min(largest, int(goal.on_left.sum()) + goal.max_consequent), limit
        )

        questions = send(send_prefixes(blocks, plan), search.ask, plan.group_count)
        own_first = questions.sortWithinPartitions(functions.expr("sender != group"))
        answers = send(own_first, search.answer, plan.group_count)
        schema = _schema(blocks, ["antecedent", "consequent"], *STANDARD, *measures)
        return compute_results(answers, partial(search.rules, goal, measures), schema)


def _cores(df: DataFrame) -> int:
    return df.sparkSession.sparkContext.defaultParallelism


def _schema(blocks: DataFrame, sets: list[str], *measures: str) -> StructType:
    labels = blocks.schema["items"].dataType
    return StructType(
        [
            *(StructField(name, labels) for name in sets),
            StructField("count", LongType()),
            *(StructField(name, DoubleType()) for name in dict.fromkeys(["support", *measures])),
        ]
    )
