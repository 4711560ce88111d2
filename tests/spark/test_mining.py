"""The library on real Spark gives what the local calls give."""

import polars as pl
import pytest

import basketry as bk
from tests.spark.session import assert_same, marks

pytest.importorskip("pyspark")

from pyspark import TaskContext
from pyspark.sql import functions

from basketry import spark as bs

pytestmark = marks


def on(spark, frame, partitions=2):
    return spark.createDataFrame(frame.to_arrow()).repartition(partitions)


@pytest.mark.parametrize("partitions", [1, 5])
def test_arrays_of_numbers_with_nulls_repeats_and_empty_baskets(spark, partitions):
    lists = [[1, 2, 2, None], [], None, [10, 2, 1], [None], [2, 10, 7], [1, 2, 10]]
    frame = pl.DataFrame({"the.cart": lists})
    found = bs.mine_itemsets(on(spark, frame, partitions), item="the.cart", min_support="2/7")
    assert_same(found, bk.mine_itemsets(frame, min_count=2))
    assert found.schema.simpleString() == "struct<items:array<bigint>,count:bigint,support:double>"
    assert found.is_cached


def test_untidy_lines_are_read_as_on_one_machine(spark):
    lines = [
        *[("a", "Café", "1"), (" a", "Cafe\u0301 ", "1"), ("a", "jam", "2"), ("a", "jam", "-1")],
        *[("b", "Café", "0.1"), ("b", "Café", "0.2"), ("b", "Café", "-0.3"), ("b", "jam", "1")],
        *[("credit", "jam", "-1"), ("nothing", None, "1"), ("blank", " ", "1"), ("", "jam", "1")],
        *[(None, "jam", "1"), ("c", "bag", "1"), ("d", "jam", None), ("d", "007", "1")],
        *[("d", "7", "1"), ("d", "Cafe\u0301", "1")],
    ]
    frame = pl.DataFrame(lines, ["Order", "Name", "Quantity"], orient="row")
    reading = {"basket": "order", "item": "name", "exclude": "bag"}
    local = bk.mine_itemsets(bk.read(frame, **reading), min_count=1)
    assert local.basket_count == 4
    assert_same(bs.mine_itemsets(on(spark, frame, 3), **reading, min_count=1), local)


def test_rules_with_a_condition_a_key_of_two_columns_and_measures(spark, shop):
    where = """"region" = 'North' AND Date >= '2000-01-01' AND Price < 4"""
    reading = {"basket": ["Customer", "Date"], "item": "Item", "where": where}
    asked = {"min_count": 5, "min_confidence": 0.2, "min_lift": 1.1}
    local = bk.mine_rules(bk.read(shop, **reading), **asked).with_measures("zhang")
    assert local.consequents.sizes.max() > 1
    assert_same(bs.mine_rules(on(spark, shop), **reading, **asked, measures="zhang"), local)


def test_rules_with_chosen_sides_from_arrays_that_share_a_key(spark, shop):
    frame = shop.group_by("Invoice", "Category").agg("Item").drop("Category")
    asked = {
        "min_support": "0.2%",
        "min_confidence": 0.05,
        "max_consequent": 2,
        "antecedent": ["Tea", "Jam", "Milk"],
        "consequent": ["Scones", "Jam", "Clotted cream"],
    }
    assert_same(
        bs.mine_rules(on(spark, frame), item="Item", **asked), bk.mine_rules(frame, **asked)
    )


def test_a_condition_on_arrays_beside_columns_of_any_type(spark):
    df = spark.sql("""
        SELECT cart, timestamp(seen) seen, map(1, 2) other FROM VALUES
        (array('a', 'A'), '2024-01-01 23:00'), (array('a'), '2024-01-01'),
        (array('b'), '2024-01-02') AS carts(cart, seen)
    """).withColumn("cart", functions.col("cart").cast("array<string collate UTF8_LCASE>"))
    found = bs.mine_itemsets(df, item="cart", where="seen <= '2024-01-01'", min_count=1)
    assert_same(found, bk.mine_itemsets([["a", "A"], ["a"]], min_count=1))


def test_real_baskets(spark, data):
    path = data / "baskets" / "retail.dat"
    df = spark.read.text(str(path)).select(functions.split("value", " ").alias("items"))
    asked = {"min_count": 20, "min_size": 2, "max_size": 4}
    assert_same(bs.mine_itemsets(df, item="items", **asked), bk.mine_itemsets(path, **asked))


def test_no_frequent_item_gives_no_rows_but_all_columns(spark):
    df = on(spark, pl.DataFrame({"items": [[1.5], [2.5, float("nan")], [float("nan")]]}), 1)
    rules = bs.mine_rules(df, item="items", min_count=2)
    assert rules.columns == ["antecedent", "consequent", "count", "support", "confidence", "lift"]
    assert rules.isEmpty()


def test_a_result_that_explodes_is_refused_and_nothing_stays_cached(spark):
    spark.catalog.clearCache()
    df = on(spark, pl.DataFrame({"items": [list(range(40))] * 10}), 1)
    with pytest.raises(bk.TooManyResultsError) as refusal:
        bs.mine_itemsets(df, item="items", min_count=10)
    assert str(refusal.value).startswith("There are more than 20,000,000 itemsets")
    assert str(refusal.value).endswith("raise `max_results=`.")
    assert spark._jsparkSession.sharedState().cacheManager().isEmpty()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"item": "Thing"}, "there is no column 'Thing'"),
        ({"item": "Pairs"}, "must hold names or numbers"),
        ({"min_count": 0}, "`min_count=` must be"),
        ({"where": "Colour = 'red'"}, "there is no column 'Colour'"),
        ({"measures": "magic"}, "`measures=` must be one of"),
        ({"consequent": "tae"}, "Did you mean 'tea'"),
        ({"where": "Invoice > 5"}, "No basket is left"),
    ],
)
def test_mistakes_get_one_message(spark, options, message):
    df = spark.sql("SELECT 1 Invoice, 'tea' Item, map(1, 2) Pairs")
    with pytest.raises(bk.BasketryError, match=message):
        bs.mine_rules(df, **{"item": "Item", "min_count": 1} | options)


def test_failed_tasks_lose_and_double_nothing(spark, shop, monkeypatch, tmp_path):
    df = on(spark, shop.select("Invoice", "Item"))
    map_in_arrow, stages = type(df).mapInArrow, []

    def failing_once(frame, task, schema):
        stages.append(mark := tmp_path / str(len(stages)))

        def flaky(batches):
            for batch in task(batches):
                yield batch
                if TaskContext.get().attemptNumber() == 0 and not mark.exists():
                    mark.touch()
                    raise OSError("lost after part of the output")

        return map_in_arrow(frame, flaky, schema)

    monkeypatch.setattr(type(df), "mapInArrow", failing_once)
    rules = bs.mine_rules(df, item="Item", min_count=10)
    assert [mark.exists() for mark in stages] == [True] * 5
    assert_same(rules, bk.mine_rules(shop.select("Invoice", "Item"), min_count=10))


def test_recommendations_for_long_and_array_frames(spark, shop):
    model = bk.Recommender("confidence", min_count=10).fit(shop)
    lines = shop.head(300)
    baskets = bk.read(lines)
    local = model.recommend_many(baskets, 3, deny="Milk")
    local = local.with_columns(basket=baskets.context.keys["Invoice"].gather(local["basket"]))
    found = bs.recommend_many(model, on(spark, lines), 3, item="Item", deny="Milk")
    assert found.columns == ["Invoice", *local.columns[1:]]
    assert sorted(map(tuple, found.collect())) == sorted(local.rows())

    carts = pl.DataFrame({"who": [0, 1, 2], "cart": [["Tea", "Yak"], [], [" Pasta", None]]})
    carts = carts.with_columns(seen=pl.datetime(2024, 1, 1, time_zone="UTC"))
    with pytest.warns(UserWarning, match="Skipped 1 unknown item: 'Yak'"):
        found = bs.recommend_many(model, on(spark, carts), 2, item="cart")
    local = model.recommend_many([["Tea"], [], ["Pasta"]], 2)
    assert sorted(map(tuple, found.drop("cart", "seen").collect())) == local.rows()
