"""`related` and `trend`."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from statsmodels.stats.proportion import proportion_confint

import basketry as bk
from basketry import related, trend
from tests.analysis.made_up import adding, noise, planted, with_columns


def test_related_against_testing_every_pair():
    baskets = bk.read(planted(noise(1500, 0, items=25), 0, (["a", "b"], 0.05, [])))
    pairs = bk.adjust(bk.mine_rules(baskets, min_count=5, min_confidence=0, max_size=2), baskets)
    known = {(*rule.antecedent, *rule.consequent): rule for rule in pairs}
    table = related(baskets, top=3)
    for row in table.iter_rows(named=True):
        rule = known[row["item"], row["related"]]
        figures = row["count"], row["confidence"], row["adjusted_lift"]
        assert figures == pytest.approx((rule.count, rule.confidence, rule.adjusted_lift))
        assert row["significant"] == (rule.p_value <= 0.05 and rule.adjusted_lift_low > 1.1)
        assert rule.adjusted_lift > 1
    assert table.filter("significant").select("item", "rank", "related").rows() == [
        ("a", 1, "b"),
        ("b", 1, "a"),
    ]
    ranks = table.group_by("item").agg("rank")["rank"].to_list()
    assert all(each == [1, 2, 3][: len(each)] for each in ranks)


def test_related_has_ids_and_leaves_out_a_partner_in_few_baskets():
    rows = [[1, 2]] * 5 + [[3, 4]] * 4 + [[5, 6]] * 30
    names = {1: "gin", 2: "tonic", 3: "tea", 4: "jam", 5: "red teacup", 6: "blue teacup"}
    baskets = bk.read(rows, labels=names)
    table = related(baskets, same_range=False)
    assert table.select(table.columns[:6]).rows() == [
        ("gin", 1, 1, "tonic", 2, 5),
        ("tonic", 2, 1, "gin", 1, 5),
    ]
    assert related(baskets, same_range=True)["item_id"].to_list() == [6, 5]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("baskets", [[], [[]], [["a"]], [["a", "b"]] * 9])
def test_related_on_tiny_inputs(baskets):
    assert related(baskets).shape == (0, 10)


def test_related_says_which_departments_to_place_together(shops):
    table = related(bk.read(shops["Grocer"], group_items="department"), top=2).filter("significant")
    assert "MEAT" in table.filter(item="PRODUCE")["related"]
    assert "PASTRY" in table.filter(item="DELI")["related"]


def test_related_covers_the_common_items(shops):
    common = shops["Instacart"].item_table().filter(pl.col("count") >= 100)["item"]
    assert common.is_in(related(shops["Instacart"])["item"].implode()).mean() >= 0.9


@pytest.fixture(scope="module")
def fading():
    """a → b holds until the end of February, and a is not sold in April."""
    random = np.random.default_rng(0)
    days, stores = random.integers(120, size=4000), random.choice(["York", "Bath"], 4000)
    a = (random.random(4000) < 0.2) & (days < 90)
    b = random.random(4000) < np.where(a & (days < 59), 0.6, 0.1)
    return with_columns(adding(noise(4000, 0), a=a, b=b), day=days, store=stores)


def test_trend_by_month(fading):
    table = trend(bk.discover(fading), fading, by="month")
    assert table["month"].to_list() == [date(2025, month, 1) for month in (1, 2, 3, 4)]
    assert (table["adjusted_lift_low"] > 2).to_list() == [True, True, False, None]
    for row in table.head(3).iter_rows(named=True):
        month = fading.filter(pl.col("date").dt.month() == row["month"].month)
        counts = [len(month.filter(containing=items)) for items in (["a", "b"], ["a"], [])]
        assert [row["count"], row["antecedent_count"], row["baskets"]] == counts
        interval = proportion_confint(*counts[:2], method="wilson")
        assert (row["confidence_low"], row["confidence_high"]) == pytest.approx(interval)
    assert table.row(3, named=True)["confidence"] is None


def test_trend_by_a_column_or_a_weekday(fading):
    table = trend([("a", "b"), (["a", "n0"], ["b", "n1"])], fading, by="store")
    assert table["store"].to_list() == ["Bath", "York"] * 2
    assert table["count"][2:].sum() == len(fading.filter(containing=["a", "b", "n0", "n1"]))
    assert trend([("a", "b")], fading, by="weekday")["weekday"].to_list()[::6] == [
        "Monday",
        "Sunday",
    ]
    assert trend([], fading, by="store").schema == table.schema


@pytest.mark.parametrize("by", ["month", "store"])
def test_the_plot_of_a_trend(fading, by):
    table = trend([("a", "b"), ("b", "a")], fading, by=by)
    figure = bk.plot(table)
    assert [value for trace in figure.data[1::2] for value in trace.y] == table[
        "confidence"
    ].to_list()
    assert [each.text for each in figure.layout.annotations] == ["<b>a → b</b>", "<b>b → a</b>"]
    with pytest.raises(bk.BasketryError, match="give rules"):
        bk.plot(table, kind="network")


@pytest.mark.parametrize(
    ("rules", "by", "message"),
    [
        ("a", "month", "a list of pairs"),
        ([("a", "z")], "month", "no item 'z'"),
        ([], "hour", "weekday"),
    ],
)
def test_trend_refuses_mistakes(fading, rules, by, message):
    with pytest.raises(bk.BasketryError, match=message):
        trend(rules, fading, by=by)
